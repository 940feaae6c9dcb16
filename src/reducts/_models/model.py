"""The model inside a `RuleSet`: the rules, and all else that is needed to score new rows.

A *label* is the index of a class. A *case* is one of the outcomes of matching that prediction tells
apart, and its *tally* counts the training rows of each class that had that outcome.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from .._backend.base import HOST, Array, fetch
from .._table.columns import Value
from .._table.new_rows.schema import Schema
from .deciding import Ballot, Decide, between_bounds, bounded, by_vote, in_order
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
    are the pairs of a lower and an upper bound. Rules that vote have tallies only if limits left
    some out: for the rows that a rule matches, and for the others.
    """
    priors: list[float]
    """For each case, or for all, the rows added to its tally, split like `totals`."""
    class_weights: list[float]
    """The price of getting a row of each class wrong."""
    otherwise: int
    """The label of the rows that no rule matches."""
    at_risk: list[int | None]
    """For each case of a list, the label that it singles out although that is a minority."""

    @cached_property
    def matcher(self) -> Matcher:
        return matcher_of(
            self.schema, [it.conditions for it in self.rules], self.method == "domlem"
        )

    @cached_property
    def labels(self) -> Array:
        """The label in each rule's conclusion, of shape (rules,)."""
        label_of = {value: label for label, value in enumerate(self.schema.classes)}
        return HOST.integers([label_of[rule.decision] for rule in self.rules])

    @cached_property
    def decide(self) -> Decide:
        """The function that classifies a tile of rows, in the way that suits the method."""
        if self.method == "covering":
            return in_order(self.matcher, self.scores, np.append(self.labels, self.otherwise))
        if self.method == "domlem":
            return between_bounds(self.matcher, self.labels, self.rules, *self.within_bounds)
        return by_vote(self.matcher, self.labels, self.rules, self.ballot)

    @cached_property
    def _prior(self) -> Array:
        return np.outer(self.priors, self.totals) / sum(self.totals)

    @cached_property
    def scores(self) -> Array:
        """The tallies with their priors, in shape (cases, classes). A commoner class wins ties."""
        return np.array(self.tallies) + self._prior

    @cached_property
    def within_bounds(self) -> tuple[Array, Array]:
        """For "domlem", the scores and the label of each pair of bounds."""
        return bounded(self.scores, np.array(self.class_weights))

    @cached_property
    def ballot(self) -> Ballot:
        unmatched = np.array(self.tallies[-1]) if self.tallies else None
        return Ballot(self._prior[0], np.array(self.class_weights), unmatched)

    def with_risks(self) -> "Model":
        """Return the model with the risks of `at_risk` stated in its rules."""
        rules = (self._with_risk(rule, case) for case, rule in enumerate(self.rules))
        return replace(self, rules=tuple(rules)) if self.at_risk else self

    def _with_risk(self, rule: Rule, case: int) -> Rule:
        if not self.at_risk or (label := self.at_risk[case]) is None or not rule.covered:
            return rule
        own, others = self.tallies[case][label], rule.total - rule.covered
        elsewhere = (self.totals[label] - own) / others if others else 0
        risk = own / rule.covered
        relative = risk / elsewhere if elsewhere > 1e-12 else math.inf
        return replace(rule, at_risk=self.schema.classes[label], risk=risk, relative_risk=relative)

    def with_classes(self, classes: tuple[Value, ...]) -> "Model":
        """Return the same model with these objects as its classes, in the same order."""
        labelled = zip(self.rules, fetch(self.labels), strict=True)
        rules = tuple(replace(rule, decision=classes[label]) for rule, label in labelled)
        return replace(self, rules=rules, schema=replace(self.schema, classes=classes)).with_risks()

    def default(self, label: int) -> Rule:
        """Return the default rule for rows that get this class although no rule concludes it."""
        rest = (
            self.tallies[-1] if self.tallies and self.method != "domlem" else [0] * len(self.totals)
        )
        figures = sum(rest), rest[label], self.totals[label], sum(self.totals)
        return self._with_risk(Rule((), self.schema.classes[label], "=", "default", *figures), -1)
