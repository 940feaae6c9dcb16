"""Fitting the report's models, and trying them on rows that they have not seen."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from .._backend.base import Array, to_host
from .._methods.catalogue import reduce
from .._models.induction import rules
from .._models.predictor import Scored
from .._models.rule_set import RuleSet
from .._models.scorecard import MOST_CARD_CLASSES, Scorecard, scorecard
from .._search.result import Reduct, Selection
from .._table.changes import select_rows
from .._table.columns import Value
from .._table.cuts.bins import numbers_of
from .._table.encoded import Encoded, Stored, as_source
from .._table.table import table_in_classes, table_of
from .folds import fold_of_each_row

FOLDS = 5


class Options(NamedTuple):
    """The options of `reduce`, of `rules` and of `scorecard`."""

    choosing: dict[str, Any]
    rules: dict[str, Any]
    scorecard: dict[str, Any]


class Fitted(NamedTuple):
    chosen: Reduct
    rules: RuleSet
    scorecard: Scorecard | None
    """None if the classes are too many for a scorecard."""

    @property
    def columns(self) -> set[str]:
        """Those that either model uses."""
        return {*self.rules.columns, *(self.scorecard.columns if self.scorecard else ())}


@dataclass(frozen=True)
class Outcomes:
    """The decision of each row, on the host."""

    values: Array
    """Each row's number, or the index of its class."""
    weights: Array
    """The rows that each stands for."""
    classes: list[Value]
    """The classes. There are none if the decision is a number."""

    @property
    def sizes(self) -> Array:
        return np.bincount(self.values, self.weights, len(self.classes))

    def at(self, rows: Array) -> "Outcomes":
        return Outcomes(self.values[rows], self.weights[rows], self.classes)


class Forecast(NamedTuple):
    """What a model said about the rows of one fold, which it had not seen."""

    truth: Outcomes
    predictions: Array
    """A number, or the index of a class, for each row."""
    probabilities: Array
    """Of shape (rows, classes)."""


def outcomes_of(table: Encoded) -> Outcomes:
    """Read the decision of a table without counts. It is a number if it is continuous."""
    encoder, labels, weights = table.encoder, to_host(table.labels), table.cases.weights
    weights = np.ones(len(labels)) if weights is None else to_host(weights).astype(float)
    weights /= float(encoder.totals.mean_importance)
    if encoder.has_continuous_decision:
        return Outcomes(numbers_of(encoder.decision).astype(float)[labels], weights, [])
    return Outcomes(labels, weights, encoder.decision.values())


def fitted(stored: Stored, options: Options) -> Fitted:
    """Choose columns, and learn both models from them.

    A stand-in tells the same as a chosen column, and may do so in fewer conditions. So the models
    get those too, unless the columns are limited in number.
    """
    table, encoder = table_of(stored), stored.encoder
    chosen = reduce(table_in_classes(table), **options.choosing)
    subset = list(chosen.names)
    if isinstance(chosen, Selection) and "max_attributes" not in options.choosing:
        subset += [name for name, _ in chosen.stand_ins]
    found = rules(table, subset=subset, **options.rules)
    if encoder.decision.size > MOST_CARD_CLASSES and not encoder.has_continuous_decision:
        return Fitted(chosen, found, None)
    return Fitted(chosen, found, scorecard(table, subset=subset, **options.scorecard))


def forecasts(table: Encoded, options: Options, has_card: bool) -> dict[str, list[Forecast]]:
    """Fit afresh without each fold, and return for each model what it says about that fold.

    The model "guess" always says the commonest class, or the mean.
    """
    outcomes = outcomes_of(table)
    folds = fold_of_each_row(table, FOLDS, np.random.default_rng(0))
    found: dict[str, list[Forecast]] = {}
    for is_held in (folds == fold for fold in range(FOLDS)):
        learnt, held = (select_rows(table, np.flatnonzero(it)) for it in (~is_held, is_held))
        models, truth = fitted(learnt, options), outcomes.at(is_held)
        own = {"rules": _by_rules(models.rules, learnt, held, truth)}
        if has_card and models.scorecard is not None:
            own["scorecard"] = _forecast(models.scorecard, held, truth)
        own["guess"] = _guess(outcomes.at(~is_held), truth)
        for name, forecast in own.items():
            found.setdefault(name, []).append(forecast)
    return found


def rule_means(model: RuleSet, table: Encoded) -> Array:
    """Return the mean decision of the rows that each rule decides, indexed by `Scored.reasons`.

    A rule that decides no row gets the mean of all rows.
    """
    outcomes, reasons = outcomes_of(table), _scored(model, table).reasons
    size = len(model) + len(model.classes)
    sums = np.bincount(reasons, outcomes.weights * outcomes.values, size)
    weights = np.bincount(reasons, outcomes.weights, size)
    overall = np.full(size, sums.sum() / weights.sum())
    return np.divide(sums, weights, out=overall, where=weights > 0)


def _scored(model: RuleSet | Scorecard, table: Encoded) -> Scored:
    return model._score(as_source(table), None, None, tell=lambda _: None)


def _by_rules(model: RuleSet, learnt: Encoded, held: Encoded, truth: Outcomes) -> Forecast:
    if truth.classes:
        return _forecast(model, held, truth)
    numbers = rule_means(model, learnt)[_scored(model, held).reasons]
    return Forecast(truth, numbers, np.zeros((len(numbers), 0)))


def _forecast(model: RuleSet | Scorecard, held: Encoded, truth: Outcomes) -> Forecast:
    predictions, own, _ = _scored(model, held)
    if not truth.classes:
        return Forecast(truth, predictions, own)
    # A rare class may be absent from the rows that the model learnt from.
    label_of = {value: at for at, value in enumerate(truth.classes)}
    labels = np.array([label_of[value] for value in model.classes])
    probabilities = np.zeros((len(own), len(truth.classes)))
    probabilities[:, labels] = own
    return Forecast(truth, labels[predictions], probabilities)


def _guess(learnt: Outcomes, truth: Outcomes) -> Forecast:
    rows = len(truth.values)
    if not truth.classes:
        mean = np.average(learnt.values, weights=learnt.weights)
        return Forecast(truth, np.full(rows, mean), np.zeros((rows, 0)))
    shares = learnt.sizes / learnt.sizes.sum()
    every_row = np.broadcast_to(shares, (rows, len(shares)))
    return Forecast(truth, np.full(rows, shares.argmax()), every_row)
