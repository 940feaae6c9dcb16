"""The public `RuleSet`, which applies rules to new rows."""

from collections.abc import Sequence
from typing import Any, overload

import numpy as np

from .._backend.base import Array, Device, fetch, to_host
from .._backend.bits import unpack
from .._backend.choice import BackendName, require
from .._table.table import Table
from .matching import Tile
from .model import Model
from .predictor import Predictor, Scored
from .rule import Rule, RuleMethod


class RuleSet(Predictor[Model], Sequence[Rule]):
    """A sequence of `Rule`, best first, that classifies new rows. Print it to read the rules.

    Get one from `rules` or `load`, rather than by calling this class.

    Parameters
    ----------
    model : Model
        The rules in their internal form, with what is needed to read new rows.
    training : Table, optional
        The training table, which `rows` searches by default.

    Notes
    -----
    New rows may be anything that `Table` takes, a `Table`, or the path of a file. With named
    columns they need only those in `columns`, in any order; an array needs all columns of the
    training table. Each cell is read in the way that its column was read in training. If a cell is
    still ambiguous, pass `decimal` or `dayfirst`. With a path, the methods also take the other file
    options of `read`.

    A missing value in a column that had none in training counts as the column's typical value, or
    as a level such as ``NA`` that pandas takes for missing. Any other missing value fails every
    condition but ``is missing``, except that it passes every ``"domlem"`` condition.

    A level that training did not have passes only ``!=`` and ``is known``; in an ordered column it
    counts as missing. A column whose values are mostly unknown or out of range gives a
    `NewRowsWarning`.
    """

    _training: Table | None = None

    def __init__(self, model: Model, training: Table | None = None) -> None:
        self._model, self._training = model, training

    def __len__(self) -> int:
        return len(self._model.rules)

    @overload
    def __getitem__(self, index: int) -> Rule: ...

    @overload
    def __getitem__(self, index: slice) -> Sequence[Rule]: ...

    def __getitem__(self, index: int | slice) -> Rule | Sequence[Rule]:
        return self._model.rules[index]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, RuleSet) and self._identity() == other._identity()

    def __hash__(self) -> int:
        return hash(self._model.rules)

    def __repr__(self) -> str:
        return f"<RuleSet of {len(self):,} {self.method} rules for {self.target!r}>"

    @property
    def method(self) -> RuleMethod:
        """The method that induced the rules, such as ``"covering"``."""
        return self._model.method

    @property
    def default(self) -> Rule:
        """The rule for rows that no other rule applies to."""
        return self._model.default(self._model.otherwise)

    def explain(
        self, X: object, *, backend: BackendName = None, device: Device = None, **options: Any
    ) -> list[Rule]:
        """Find the rule behind the prediction for each row.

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
        list of Rule
            One rule for each row. Where rules vote, it is the best matching rule of the winning
            class. If no rule accounts for the prediction, it is a rule of kind ``"default"``.
        """
        found = self._score(self._open(X, options), backend, device)
        return list(map(self._reasons().__getitem__, fetch(found.reasons)))

    def rows(self, rule: Rule | int, X: object = None, **options: Any) -> list[int]:
        """Find the rows that a rule covers.

        Parameters
        ----------
        rule : Rule or int
            One of these rules, or its index.
        X : array, data frame, Table or path, optional
            The rows to search; by default the training rows. Saved or pickled rules hold no
            training rows, so they need `X`.
        **options
            `decimal` and `dayfirst`, and with a path the other file options of `read`.

        Returns
        -------
        list of int
            The positions of the rows, ascending. In a list they are those that the rule decides.
        """
        if X is None and self._training is None:
            raise ValueError("saved rules hold no training rows: pass the table as X")
        if isinstance(rule, Rule) and rule not in self:
            raise ValueError(f"{rule.text!r} is not one of these rules")
        index = self.index(rule) if isinstance(rule, Rule) else range(len(self))[rule]
        premises = self._model.matcher.premises

        def flags(tile: Tile) -> Array:
            if self.method == "covering":
                return tile.first_match(premises[: index + 1]) == index
            return to_host(unpack(tile.on, tile.covers(premises[[index]])))[0, : tile.rows]

        parts = self._over(
            self._open(self._training if X is None else X, options), flags, None, None
        )
        return list(fetch(np.concat([[], *parts]).nonzero()[0]))

    def to_frame(self) -> Any:
        """Tabulate the rules and their figures. This needs pandas.

        Returns
        -------
        pandas.DataFrame
            A row for each rule. The columns are ``premise``, ``relation``, ``decision``, ``kind``,
            ``covered``, ``support``, ``confidence``, ``recall`` and ``lift``, as in `Rule`, and
            ``length``, the number of conditions. If any rule states a risk, ``at_risk``, ``risk``
            and ``relative_risk`` follow.
        """
        names = "premise", "relation", "decision", "kind", "covered", "support", "confidence"
        cells = {n: [getattr(rule, n) for rule in self] for n in (*names, "recall", "lift")}
        lengths = [len(rule.conditions) for rule in self]
        stated = ("at_risk", "risk", "relative_risk") * any(rule.risk is not None for rule in self)
        risks = {name: [getattr(rule, name) for rule in self] for name in stated}
        return require("pandas", "pandas").DataFrame(cells | {"length": lengths} | risks)

    def _identity(self) -> tuple[object, ...]:
        return (
            self.method,
            self.target,
            self.classes,
            self._model.rules,
            self._model.tallies,
            self._model.class_weights,
        )

    def _reasons(self) -> list[Rule]:
        """Return the rules and then a default rule for each class, which `Scored.reasons` index."""
        return [*self, *map(self._model.default, range(len(self.classes)))]

    def _predictions(self, tile: Tile) -> Array:
        decided = self._model.decide(tile)
        return decided.labels.take(decided.cases)

    def _probabilities(self, tile: Tile) -> Array:
        scores, _, cases, _ = self._model.decide(tile)
        return (scores / scores.sum(1, keepdims=True)).take(cases, 0)

    def _scored(self, tile: Tile) -> Scored:
        scores, labels, cases, reasons = self._model.decide(tile)
        labels, shares = labels[cases], scores / scores.sum(1, keepdims=True)
        return Scored(labels, shares[cases], reasons + labels * (reasons == len(self)))
