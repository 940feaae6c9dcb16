"""The "lem2" and "local" learners, whose rules cover the approximations of each class exactly.

The *target* is the lower approximation of a class for certain rules, and the upper one for possible
rules. Both learners build a *local covering* of it:

1. Add conditions ``column = value`` to a new rule until it covers no row outside the target.
2. Drop each condition without which the rule still stays inside the target.
3. Repeat with the rows of the target that are not yet covered, until none is left.
4. Drop each rule without which the target is still covered.

They differ in step 1. LEM2 takes the condition that the most uncovered rows pass. The local learner
takes one uncovered row, and chooses among that row's values by Johnson's heuristic. After step 2
these values are a local reduct of the row.

References
----------
Grzymala-Busse, J. W. (1992). LERS: a system for learning from examples based on rough sets. In
Intelligent Decision Support, 3–18. Kluwer.

Johnson, D. S. (1974). Approximation algorithms for combinatorial problems. Journal of Computer and
System Sciences 9, 256–278.
"""

import operator
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import accumulate
from typing import TypeAlias

import numpy as np

from .._backend.base import HOST, Array, to_host
from .._table.encoder import Encoder
from .._table.partition import Codes, one_block, refine
from .recounting import Recounter
from .rule import RuleKind
from .space import Found, Rows, Space, Test, check_bits, code_ranges, flagged, make_space

_RULES_PER_FORECAST = 64
Grow: TypeAlias = Callable[[Recounter, Rows, Rows], list[int]]
"""Gives a new rule's tests, from a counter, the rows still to cover and those to exclude."""


def local_covering(space: Space, grow: Grow, target: Rows) -> list[list[int]]:
    """Return rules that cover exactly the target, with no needless condition or rule."""
    outside, counts = space.everything ^ target, Recounter(space, space.counts)

    def next_rule(todo: Rows) -> list[int]:
        return shortened(space, grow(counts, todo, outside), lambda cover: not cover & outside)

    return irredundant(space, cover_all(space, target, next_rule), target)


def cover_all(space: Space, todo: Rows, next_rule: Callable[[Rows], list[int]]) -> list[list[int]]:
    """Return the rules that `next_rule` makes, one after another, until they cover `todo`."""
    rules, left = [], todo.bit_count()
    while todo:
        rules.append(next_rule(todo))
        todo &= ~space.cover(rules[-1])
        expected = len(rules)
        if len(rules) % _RULES_PER_FORECAST == 0:
            # Later rules cover fewer rows, so at the present pace this is the least that is needed.
            covered, left = left - todo.bit_count(), todo.bit_count()
            expected += left * _RULES_PER_FORECAST // covered
        check_bits(2 * expected, space.size, "row sets", 'so noisy a table needs method="covering"')
    return rules


def shortened(space: Space, tests: list[int], is_acceptable: Callable[[Rows], bool]) -> list[int]:
    """Drop in turn each condition without which the rule stays acceptable."""
    later = accumulate(map(space.passing, tests[:0:-1]), operator.and_, initial=space.everything)
    kept, cover = [], space.everything
    for test, rest in zip(tests, list(later)[::-1], strict=False):
        if not is_acceptable(cover & rest):
            kept.append(test)
            cover &= space.passing(test)
    return kept


def irredundant(space: Space, rules: list[list[int]], target: Rows) -> list[list[int]]:
    """Drop in turn each rule without which the target stays covered."""
    later = list(accumulate(map(space.cover, rules[:0:-1]), operator.or_, initial=0))
    kept = []
    for rule, rest in zip(rules, later[::-1], strict=False):
        if target & ~rest:
            kept.append(rule)
            target &= ~space.cover(rule)
    return kept


def by_lem2(space: Space, sizes: Array, counts: Recounter, todo: Rows, outside: Rows) -> list[int]:
    """Grow a rule as LEM2 does, until it covers no row of `outside`.

    Each step takes the test that the most rows of `todo` pass, among those that the rule still
    covers. A tie goes to the test that the fewest rows of the table pass, as counted in `sizes`.
    """
    tests, span = list[int](), space.weight(space.everything) + 1
    while outside:
        merits = counts(tests, todo) * span - sizes
        merits[tests] = 0
        tests.append(int(merits.argmax()))
        todo, outside = todo & space.passing(tests[-1]), outside & space.passing(tests[-1])
    return tests


def by_johnson(space: Space, counts: Recounter, todo: Rows, outside: Rows) -> list[int]:
    """Grow a rule for the first row of `todo`, until it covers no row of `outside`.

    Of the tests that this row passes, each step takes the one that keeps the fewest rows outside.
    """
    own, tests = space.passed_by((todo & -todo).bit_length() - 1).nonzero()[0], list[int]()
    while outside:
        tests.append(int(own[counts(tests, outside)[own].argmin()]))
        outside &= space.passing(tests[-1])
    return tests


def exact_rules(
    encoder: Encoder, codes: Codes, attributes: Sequence[int], is_local: bool, kind: RuleKind | None
) -> list[Found]:
    """Return the certain rules, the possible rules, or both if `kind` is None.

    The measurements in `codes` must be binned already. A possible rule that is also a certain one
    is given once.
    """
    tests = [
        Test(a, "missing" if is_gap else "=", code, code)
        for a in attributes
        for code in range(codes.widths[a])
        for is_gap in [encoder.columns[a].has_missing and code == codes.widths[a] - 1]
    ]
    space = make_space(codes, code_ranges(tests))
    sizes = space.counts(space.everything)
    grow = partial(by_johnson, space) if is_local else partial(by_lem2, space, sizes)
    found: dict[tuple[int, frozenset[int]], Found] = {}
    for label, boundary in enumerate(_boundaries(space, codes, attributes)):
        members = space.classes[label]
        targets: dict[RuleKind, Rows] = {}
        if kind != "possible":
            targets["certain"] = members & ~boundary
        if kind == "possible" or (kind is None and boundary):
            targets["possible"] = members | boundary
        for name, target in targets.items():
            for rule in local_covering(space, grow, target):
                counts = space.class_counts(space.cover(rule))
                made = Found([tests[test] for test in rule], label, counts, "=", name)
                found.setdefault((label, frozenset(rule)), made)
    return list(found.values())


def _boundaries(space: Space, codes: Codes, attributes: Sequence[int]) -> Iterator[Rows]:
    """Yield each class's boundary: the blocks of equal rows that it shares with another class."""
    mixed, order = refine(one_block(codes), attributes), to_host(space.order)
    positions = to_host(mixed.positions(codes.on.arange(mixed.size)))
    block, labels = to_host(mixed.block), to_host(mixed.label)
    for label in range(codes.classes):
        flags = HOST.full(len(order), 0, bool)
        flags[positions] = np.isin(block, block[labels == label])
        yield flagged(flags[order])
