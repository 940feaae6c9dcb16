"""The "domlem" learner, VC-DomLEM: at-least and at-most rules for ordered tables.

A *union* is a class together with all better ones, and a row's *cone* holds the rows that are at
least as good on every attribute. At-most rules mirror all of this. The consistency of a cone, or of
the rows that a rule covers, is measured by::

    epsilon = (its rows outside the union) / (all rows outside the union)

The lower approximation holds the rows of the union whose cone has epsilon <= threshold. A rule is
*acceptable* if its epsilon is within the threshold too, and each row that it wrongly covers is in
the cone of a row of the lower approximation. For each union, from the smallest:

1. Add the condition of least epsilon to a new rule, until the rule is acceptable.
2. Drop each condition without which it stays acceptable.
3. Repeat until the lower approximation is covered, and then drop needless rules, weakest first.
4. Drop a rule if a smaller union has one that is at least as general and has no larger epsilon.

References
----------
Błaszczyński, J., Słowiński, R. and Szeląg, M. (2011). Sequential covering rule induction algorithm
for variable consistency rough set approaches. Information Sciences 181, 987–1002.
"""

from bisect import bisect_right
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cache

import numpy as np

from .._backend.base import HOST, Array, Backend, fetch, to_host
from .._ordered.criteria import Criteria, check_ordered_decision, criteria_of
from .._ordered.dominance import sizes_by_class
from .._table.cuts.binning import with_bins
from .._table.encoded import Encoded
from .._table.encoder import Encoder
from .exact import cover_all, irredundant, shortened
from .recounting import Recounter
from .rule import Relation
from .space import (
    Found,
    Rows,
    Space,
    Test,
    check_conditions,
    code_ranges,
    flagged,
    flags_of,
    make_space,
)

MOST_ORDERED_CLASSES = 64
"""The model keeps a count for each class and each pair of bounds, which makes classes³ counts."""


@dataclass(frozen=True)
class OneWayConditions:
    """The conditions for at-least rules, or those for at-most rules. A missing value passes all."""

    space: Space
    tests: list[Test]
    attributes: Array
    """The attribute of each test."""
    stricter: Array
    """For each test, the test that passes the same rows except those with exactly its value."""

    def met_by(self, counts: Array) -> Array:
        """Given the counts of some rows, flag each test whose value one of them has exactly."""
        return counts > counts[self.stricter]

    def grower(self, union: Rows, is_acceptable: "Acceptable") -> Callable[[Rows], list[int]]:
        """Return a function from the rows still to cover to the tests of an acceptable rule.

        The tests are values of those rows. Each step takes, on an attribute not yet used, the one
        that leaves the fewest rows outside the union. A tie goes to that which keeps most inside.
        """
        space, outside = self.space, self.space.everything ^ union

        def merits_of(cover: Rows) -> Array:
            return space.counts(cover & union) - space.counts(cover & outside) * (1 << 32)

        merits, counts = Recounter(space, merits_of), Recounter(space, space.counts)

        def grow(todo: Rows) -> list[int]:
            tests, cover, is_open = list[int](), space.everything, np.ones(len(self.tests), bool)
            while not is_acceptable(cover):
                offered = (self.met_by(counts(tests, todo & cover)) & is_open).nonzero()[0]
                tests.append(int(offered[merits(tests, cover)[offered].argmax()]))
                is_open &= self.attributes != self.attributes[tests[-1]]
                cover &= space.passing(tests[-1])
            return shortened(space, sorted(tests), is_acceptable)

        return grow

    def cones(self, rows: Rows) -> Rows:
        """Return all rows that are in the cone of one of these rows."""
        found = 0
        for row in fetch(flags_of(rows, self.space.size).nonzero()[0]):
            found |= self.space.cover(fetch(self.met_by(self.space.passed_by(row)).nonzero()[0]))
        return found


@dataclass(frozen=True)
class Acceptable:
    """A predicate that says whether a rule with a given cover is acceptable for one union."""

    space: Space
    outside: Rows
    """The rows outside the union, of which a rule may cover `most_errors`."""
    forbidden: Rows
    """Those of them that a rule may never cover."""
    most_errors: int

    def __call__(self, cover: Rows) -> bool:
        return not cover & self.forbidden and self.errors(cover) <= self.most_errors

    def errors(self, cover: Rows) -> int:
        return self.space.weight(cover & self.outside)


def domlem(
    table: Encoded, on: Backend, attributes: Sequence[int], threshold: Fraction
) -> list[Found]:
    """Return the at-least rules, and then the at-most rules."""
    check_ordered_decision(table.encoder)
    # The limit on conditions is checked first, since comparing all rows takes long.
    check_conditions(sum(table.encoder.columns[a].size + 1 for a in attributes), table.encoder.rows)
    criteria, found = criteria_of(table, on, among=attributes), []
    halves: dict[Relation, Criteria] = {">=": criteria, "<=": criteria.converse}
    for name, relation in halves.items():
        cones = to_host(sizes_by_class(relation, attributes, ())[:, 0, :])
        found += _rules_one_way(
            _one_way_conditions(table, on, attributes, name == ">="), cones, name, threshold
        )
    return found


def _rules_one_way(
    side: OneWayConditions, cones: Array, relation: Relation, threshold: Fraction
) -> list[Found]:
    """Return the rules of all unions in one direction, from the smallest union to the largest.

    `cones` has the shape (classes, rows), and counts the rows of each class in each row's cone.
    """
    space, labels = side.space, range(len(side.space.classes))
    union, cone_errors, kept = 0, cones.sum(0), list[tuple[Found, Fraction]]()
    for label in labels[:0:-1] if relation == ">=" else labels[:-1]:
        union, cone_errors = union | space.classes[label], cone_errors - cones[label]
        outside, stronger = space.everything ^ union, _Stronger(kept)
        most = int(threshold * space.weight(outside))
        lower = union & flagged(cone_errors <= most)
        forbidden = outside & ~side.cones(lower & flagged(cone_errors > 0))
        is_acceptable = Acceptable(space, outside, forbidden, most)
        for tests in _union_rules(side, lower, union, is_acceptable):
            errors = is_acceptable.errors(cover := space.cover(tests))
            epsilon, own = Fraction(errors, space.weight(outside)), [side.tests[t] for t in tests]
            if not stronger.cover(own, epsilon):
                counts, is_sure = space.class_counts(cover), not errors
                rule = Found(own, label, counts, relation, "certain" if is_sure else "likely")
                kept.append((rule, epsilon))
    return [rule for rule, _ in kept]


def _union_rules(
    side: OneWayConditions, lower: Rows, union: Rows, is_acceptable: Acceptable
) -> list[list[int]]:
    """Return rules that cover the lower approximation of one union, none of them needless."""

    def merit(tests: list[int]) -> tuple[int, int]:
        cover = side.space.cover(tests)
        return side.space.weight(cover & union), -is_acceptable.errors(cover)

    rules = cover_all(side.space, lower, side.grower(union, is_acceptable))
    return irredundant(side.space, sorted(rules, key=merit), lower)


class _Stronger:
    """The rules of the smaller unions. A set of them is an integer, with one bit for each."""

    def __init__(self, rules: Sequence[tuple[Found, Fraction]]) -> None:
        rules = sorted(rules, key=lambda it: it[1])
        self.epsilons = [epsilon for _, epsilon in rules]
        self.users: dict[int, dict[Test, int]] = {}
        """For each attribute, the rules that have each test on it."""
        for at, (rule, _) in enumerate(rules):
            for test in rule.tests:
                own = self.users.setdefault(test.attribute, {})
                own[test] = own.get(test, 0) | 1 << at
        self.narrower = cache(self._narrower)

    def cover(self, tests: Sequence[Test], epsilon: Fraction) -> bool:
        """Whether one of them is at least as general as a rule, and has no larger epsilon."""
        left, own = (1 << bisect_right(self.epsilons, epsilon)) - 1, {t.attribute: t for t in tests}
        for attribute in self.users:
            left &= ~self.narrower(attribute, own.get(attribute))
        return bool(left)

    def _narrower(self, attribute: int, own: Test | None) -> int:
        """Return the rules with a test on this attribute that does not follow from `own`."""
        users = self.users[attribute].items()
        return sum(
            rules for it, rules in users if not (own and it.low <= own.low and own.high <= it.high)
        )


def _one_way_conditions(
    table: Encoded, on: Backend, attributes: Sequence[int], is_upward: bool
) -> OneWayConditions:
    """Build the conditions for at-least rules if `is_upward`, and else for at-most rules."""
    tests, stricter = list[Test](), list[int]()
    for attribute in attributes:
        own = _tests_of(table.encoder, attribute, is_upward)
        # Each column ends with a test that only its missing values pass.
        last = len(tests) + len(own)
        stricter += [last if t.operator == "=" else at for at, t in enumerate(own, len(tests) + 1)]
        stricter.append(last)
        tests += [*own, Test(attribute, "missing", 1, 0)]
    limits = code_ranges(tests)
    gaps = HOST.integers([column.size for column in table.encoder.columns])[limits[:, 0]]
    space = make_space(with_bins(table, on, {}), limits, gaps)
    return OneWayConditions(space, tests, limits[:, 0], HOST.integers(stricter))


def _tests_of(encoder: Encoder, attribute: int, is_upward: bool) -> list[Test]:
    """Return a test for each value of an attribute, with thresholds from laxest to strictest."""
    direction, codes = encoder.direction_of(attribute), range(encoder.columns[attribute].size)
    if direction == "match":
        return [Test(attribute, "=", code, code) for code in codes]
    if (direction == "gain") == is_upward:
        return [Test(attribute, ">=", code, codes[-1]) for code in codes]
    return [Test(attribute, "<=", 0, code) for code in reversed(codes)]
