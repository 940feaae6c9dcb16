"""The public `scorecard`, and the `Scorecard` that it returns."""

import math
from collections.abc import Sequence
from typing import Any, overload

import numpy as np

from .._backend.base import Array, Device, fetch, to_host
from .._backend.choice import BackendName, require
from .._search.job import working
from .._table.columns import Value
from .._table.copies import without_copies
from .._table.cuts.bins import numbers_of
from .._table.excerpts import CASES_TO_LEARN, excerpt_of
from .._table.options import ColumnNames, whole_number
from .._table.placement import in_classes, in_memory
from .card_learner import learn_card
from .card_model import CardModel
from .inputs import ClassWeight, check_classes, class_weights_of, evidence_of
from .matching import Tile
from .predictor import Predictor, Scored
from .ramps import tidy
from .term import Term

MOST_CARD_CLASSES = 100
_CONDITIONS_FOR_A_NUMBER = 20


class Scorecard(Predictor[CardModel], Sequence[Term]):
    """A sequence of `Term`, whose points add up to a prediction. Print it to read the card.

    Get one from `scorecard` or `load`, rather than by calling this class.

    Parameters
    ----------
    model : CardModel
        The terms in their internal form, with what is needed to read new rows.

    Notes
    -----
    A row's total is `base` plus the points of the terms that it meets. For a number, that is the
    prediction. For two classes, the points speak for the rarer one, whose probability is::

        1 / (1 + 2 ** (−total / 10))

    With more classes each has terms and a base of its own, and those probabilities are scaled to
    add up to 1. New rows are read as the notes on `RuleSet` say.
    """

    def __init__(self, model: CardModel) -> None:
        self._model = model

    def __len__(self) -> int:
        return len(self._model.terms)

    @overload
    def __getitem__(self, index: int) -> Term: ...

    @overload
    def __getitem__(self, index: slice) -> Sequence[Term]: ...

    def __getitem__(self, index: int | slice) -> Term | Sequence[Term]:
        return self._model.terms[index]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Scorecard) and self._identity() == other._identity()

    def __hash__(self) -> int:
        return hash(self._model.terms)

    def __repr__(self) -> str:
        return f"<Scorecard of {len(self):,} terms for {self.target!r}>"

    @property
    def base(self) -> dict[Value, float]:
        """The points to start from, for each class that has terms. For a number the key is None."""
        decisions = [self.classes[label] for label in self._model.labels] or [None]
        return dict(zip(decisions, self._model.bases, strict=True))

    def explain(
        self, X: object, *, backend: BackendName = None, device: Device = None, **options: Any
    ) -> list[list[Term]]:
        """Find the terms behind each row's score.

        Parameters
        ----------
        X : array, data frame, Table or path
            The new rows. The notes on `RuleSet` say how they are read.
        backend : {"numpy", "cupy", "torch"}, optional
            The array library to compute with; by default that of the input.
        device : str or device, optional
            Where to compute, such as ``"cuda:1"``; by default where the input is.
        **options
            `decimal` and `dayfirst`, and with a path the other file options of `read`.

        Returns
        -------
        list of list of Term
            For each row, the terms that give it points, which add up to its total less the base. A
            term with steps appears as its highest step that the row reaches, with all its points.
        """
        reached = [
            [
                Term(it, tidy(term.points * times), term.decision)
                for times, it in enumerate(term.stairs, 1)
            ]
            for term in self
        ]
        parts = self._over(self._open(X, options), self._model.times, backend, device)
        rows = (row for part in parts for row in fetch(part.T))
        return [
            [own[times - 1] for own, times in zip(reached, row, strict=True) if times]
            for row in rows
        ]

    def to_frame(self) -> Any:
        """Tabulate the terms. This needs pandas.

        Returns
        -------
        pandas.DataFrame
            A row for each term. The columns are ``premise``, ``points``, ``decision``, ``step`` and
            ``steps``, as in `Term`, and ``length``, the number of conditions.
        """
        names = "premise", "points", "decision", "step", "steps"
        cells = {name: [getattr(term, name) for term in self] for name in names}
        lengths = [len(term.conditions) for term in self]
        return require("pandas", "pandas").DataFrame(cells | {"length": lengths})

    def _identity(self) -> tuple[object, ...]:
        model = self._model
        return self.target, self.classes, model.terms, model.bases, model.class_weights

    def _predictions(self, tile: Tile) -> Array:
        return self._scored(tile).predictions

    def _probabilities(self, tile: Tile) -> Array:
        return self._model.probabilities(self._model.totals(tile))

    def _scored(self, tile: Tile) -> Scored:
        model, totals = self._model, self._model.totals(tile)
        if not self.classes:
            return Scored(totals[:, 0], np.zeros((tile.rows, 0)), totals[:, 0] - model.bases[0])
        probabilities = model.probabilities(totals)
        labels = (probabilities * model.class_weights).argmax(1)
        cards = labels if len(model.bases) > 1 else 0
        return Scored(labels, probabilities, (totals - model.bases)[np.arange(tile.rows), cards])


def scorecard(
    X: object,
    y: object = None,
    *,
    subset: ColumnNames | None = None,
    max_conditions: int | None = None,
    class_weight: ClassWeight = None,
    backend: BackendName = None,
    device: Device = None,
) -> Scorecard:
    """Learn a few lines of points that add up to the risk of a class, or to a number.

    It needs no tuning. If nothing beats chance, the card has no terms.

    Parameters
    ----------
    X : array, data frame or Table
        The attributes, in any form that `Table` takes, or a `Table`, which holds the decision too.
    y : array, optional
        The decision of each row: classes, or a continuous number. Leave it out if `X` is a `Table`.
    subset : columns or Reduct, optional
        The attributes to use; by default all.
    max_conditions : int, optional
        The most conditions in all terms together, where a term with steps counts its column once.
        By default there are as many as pay for themselves, and for a number at most 20.
    class_weight : "balanced" or mapping from class to number, optional
        The price of getting a row of each class wrong; 1 by default. ``"balanced"`` gives all
        classes the same total. It moves the class that `predict` names, and no probability.
    backend : {"numpy", "cupy", "torch"}, optional
        The array library to compute with; by default that of the input.
    device : str or device, optional
        Where to compute, such as ``"cuda:1"``; by default where the input is.

    Returns
    -------
    Scorecard
        The terms. Print it to read them, and call `Scorecard.predict_proba` to rank new rows.

    Notes
    -----
    The log-odds of a class, or the number, is a sum of points for short rules and for steps along
    single columns. Terms are added and dropped to minimise::

        minus the log-likelihood + a price for each condition

    The price grows with the number of conditions that there were to choose from.

    References
    ----------
    Friedman, J. H. and Popescu, B. E. (2008). Predictive learning via rule ensembles. Annals of
    Applied Statistics 2, 916–954.

    Examples
    --------
    >>> X, y = reducts.datasets.make_ordered(2000, 6, classes=2, relevant=2, noise=0.1)
    >>> reducts.scorecard(X, y).columns
    ('x0', 'x1')
    """
    return learn_scorecard(
        X, y, subset, max_conditions, class_weight, backend, device, as_number=False
    )


def learn_scorecard(
    X: object,
    y: object,
    subset: ColumnNames | None,
    max_conditions: int | None,
    class_weight: ClassWeight,
    backend: BackendName,
    device: Device,
    *,
    as_number: bool,
) -> Scorecard:
    """Do what `scorecard` does. With `as_number`, even a decision of few numbers is no classes."""
    most = math.inf if max_conditions is None else whole_number(max_conditions, "max_conditions")
    with working("scorecard", X, y, backend, device, continuous="keep") as job:
        on, decision, name = job.on, job.encoder.decision, job.table.target
        table, evidence = without_copies(job.stored, on)[0], evidence_of(job.stored, on)
        attributes = sorted(job.encoder.subset(subset))
        if not as_number and not (job.encoder.has_continuous_decision and decision.is_numeric):
            check_classes((table := in_classes(table)).encoder, "a scorecard", MOST_CARD_CLASSES)
            weights, sizes = class_weights_of(table, on, class_weight), table.class_sizes(on)
            excerpt = excerpt_of(table, on, CASES_TO_LEARN)
            return Scorecard(
                learn_card(excerpt, job.here, sizes, attributes, evidence, most, weights)
            )
        if class_weight is not None:
            raise ValueError(f"class_weight is for classes, and {name!r} is a number")
        check_classes(table.encoder, "a scorecard", math.inf)
        excerpt = excerpt_of(table, on, CASES_TO_LEARN)
        if not np.isfinite(numbers := numbers_of(excerpt.encoder.decision).astype(float)).all():
            raise ValueError(f"the decision {name!r} is infinite in some rows")
        most = _CONDITIONS_FOR_A_NUMBER if max_conditions is None else most
        numbers, excerpt = numbers[to_host(excerpt.labels)], in_memory(in_classes(excerpt))
        return Scorecard(learn_card(excerpt, job.here, numbers, attributes, evidence, most, []))
