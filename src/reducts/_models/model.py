"""The model inside a `RuleSet`: the rules, and all else that is needed to score new rows.

A *label* is the index of a class. A *case* is one of the outcomes of matching that prediction tells
apart, and its *tally* counts the training rows of each class that had that outcome.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from .._backend.base import HOST, Array, fetch
from .._table.columns import Value
from .._table.new_rows.schema import Schema
from .deciding import Decide, between_bounds, by_vote, in_order
from .matching import Matcher, matcher_of
from .rule import Rule, RuleMethod


@dataclass(frozen=True)
class Model:
    method: RuleMethod
    rules: tuple[Rule, ...]
    schema: Schema
    totals: list[float]
    """The number of training rows in each class."""
    tallies: list[list[float]]
    """The same counts for each case.

    For "covering" the cases are each rule as the first match, and then no match. For "domlem" they
    are the pairs of a lower and an upper bound. Rules that vote have no tallies.
    """
    prior: float = 1
    """The rows that are as much evidence as one independent one. Each tally gains so many."""

    @cached_property
    def matcher(self) -> Matcher:
        return matcher_of(self.schema, self.rules, self.method == "domlem")

    @cached_property
    def labels(self) -> Array:
        """The label in each rule's conclusion, of shape (rules,)."""
        label_of = {value: label for label, value in enumerate(self.schema.classes)}
        return HOST.integers([label_of[rule.decision] for rule in self.rules])

    @cached_property
    def decide(self) -> Decide:
        """The function that classifies a tile of rows, in the way that suits the method."""
        given = self.matcher, self.labels, self.prior * np.array(self.totals) / sum(self.totals)
        if self.method == "covering":
            return in_order(*given, np.array(self.tallies))
        if self.method == "domlem":
            return between_bounds(*given, self.rules, np.array(self.tallies))
        return by_vote(*given, self.rules)

    def with_classes(self, classes: tuple[Value, ...]) -> "Model":
        """Return the same model with these objects as its classes, in the same order."""
        labelled = zip(self.rules, fetch(self.labels), strict=True)
        rules = tuple(replace(rule, decision=classes[label]) for rule, label in labelled)
        return replace(self, rules=rules, schema=replace(self.schema, classes=classes))

    def default(self, label: int) -> Rule:
        """Return the default rule for rows that get this class although no rule concludes it."""
        rest = self.tallies[-1] if self.method == "covering" else [0] * len(self.totals)
        figures = sum(rest), rest[label], self.totals[label], sum(self.totals)
        return Rule((), self.schema.classes[label], "=", "default", *figures)
