"""The conditions that the "covering" learner may choose from.

An ordered column offers thresholds, at quantiles and in the tails if it has many values. An ordered
column of few levels also offers ``=``, unless it is a measurement. Any other column offers ``=``,
and with few levels ``!=``. A column with *gaps*, or missing values, also offers "is missing" and
"is known".
"""

from bisect import bisect_left
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import groupby
from typing import TypeAlias

import numpy as np

from .._backend.base import HOST, Array, fetch, to_host
from .._backend.primitives import prefix_sums, take, take_cells
from .._selection.statistics import Moments, within_strata
from .._selection.strata import cases_by_value
from .._table.columns import Value
from .._table.encoder import Encoder
from .._table.partition import Codes, all_rows
from .._table.runs import sort_with_weights
from .._table.samples import sampled_cases
from .rule import Operator
from .sharpening import Threshold
from .space import Rows, Space, Test, make_space

Tests: TypeAlias = tuple[int, ...]
"""A rule's conditions, as indices into a `ConditionPool`."""

_MOST_THRESHOLDS, _SAMPLED_ROWS = 32, 1 << 13
_TAILS = (128, 512, 2048)
"""There are further thresholds for one row in so many at either end, if that is a few rows."""
_FEW_LEVELS, _MANY_LEVELS, _FEWEST_ROWS_PER_LEVEL = 8, 16, 2
_OPPOSITE: dict[Operator, Operator] = {"=": "!=", "<=": ">", "missing": "known"}


@dataclass(frozen=True)
class Evidence:
    """How much the rows of a table prove. Learners price conditions in independent cases."""

    unit: float
    """The weight that is as much evidence as one independent case."""
    effects: Array
    """The design effect of each attribute, by which groups multiply that weight."""


@dataclass(frozen=True)
class ConditionPool:
    """The candidate conditions, numbered from 0.

    The first ones have bitsets in `space`. The *opposites* of some of them follow, such as ``>``
    for ``<=``. These need no bitsets, because they are counted by subtraction.
    """

    space: Space
    limits: Array
    """The attribute, low code and high code of each test with a bitset, of shape (tests, 3)."""
    operators: list[Operator]
    opposed: Array
    """For each opposite, the index of the test that it negates."""
    gaps: Array | None
    """For each opposite, the test for a gap in its column, since a gap fails both of a pair.

    It is test 0, which passes nothing, if there is no gap to exclude. None if that holds for all.
    """
    bands: Array
    """For each threshold with a bitset, the codes of its neighbours, of shape (tests, 2)."""
    telling: list[int]
    """The attributes of many levels that beat chance as a whole."""
    values: Mapping[int, Value] = field(default_factory=dict)
    """The round number of each threshold that was moved to one."""
    _passing: dict[int, Rows] = field(default_factory=dict, init=False)
    _codes: dict[int, Array] = field(default_factory=dict, init=False)

    def __len__(self) -> int:
        return len(self.operators) + len(self.opposed)

    def own(self, test: int) -> int:
        """Return the index of the test with a bitset: this one, or the one that it negates."""
        return test if test < len(self.operators) else int(self.opposed[test - len(self.operators)])

    def test(self, index: int) -> Test:
        own = self.own(index)
        (attribute, low, high), how = fetch(self.limits[own]), self.operators[own]
        return Test(
            attribute, how if own == index else _OPPOSITE[how], low, high, self.values.get(own)
        )

    def counts(self, rows: Rows) -> Array:
        """Return how many of the rows pass each condition, opposites included."""
        return self._with_opposites(self.space.counts(rows), self.space.weight(rows))

    def sums(self, rows: Array | None, values: Array) -> Array:
        """Do what `Segments.sums` does, opposites included."""
        return self._with_opposites(self.space.segments.sums(rows, values), values.sum())

    def _with_opposites(self, own: Array, total: int) -> Array:
        opposite = total - own[self.opposed]
        return np.concat((own, opposite if self.gaps is None else opposite - own[self.gaps]))

    def passing(self, test: int) -> Rows:
        space, at = self.space, test - len(self.operators)
        if at < 0:
            return space.passing(test)
        if test not in self._passing:
            gap = 0 if self.gaps is None else space.passing(int(self.gaps[at]))
            self._passing[test] = space.everything ^ (space.passing(int(self.opposed[at])) | gap)
        return self._passing[test]

    def cover(self, tests: Sequence[int]) -> Rows:
        return self.space.meet(map(self.passing, tests))

    @cached_property
    def attributes(self) -> Array:
        """The attribute of each condition."""
        return np.concat([self.limits[:, 0], self.limits[self.opposed, 0]])

    @cached_property
    def halves(self) -> list[int]:
        """A few conditions that divide each column: its middle threshold, or its first levels."""
        found = []
        for (_, how), tests in groupby(range(1, len(self.operators)), self._kind):
            own = list(tests)
            found += own[len(own) // 2 :][:1] if how == "<=" else own[:-1][:4] * (how == "=")
        return found

    def _kind(self, test: int) -> tuple[int, Operator]:
        return self.limits[test, 0], self.operators[test]

    def complements(self, test: int) -> list[int]:
        """Return the condition that the other known values of a column pass, if there is one."""
        if (own := self.own(test)) != test:
            return [own]
        at = bisect_left(self.opposed, test)
        if at < len(self.opposed) and self.opposed[at] == test:
            return [len(self.operators) + at]
        alike = [
            it
            for it in range(max(test - 2, 1), min(test + 3, len(self.operators)))
            if self._kind(it) == self._kind(test)
        ]
        return [it for it in alike if it != test] if len(alike) == 2 else []

    def can_move(self, own: int) -> bool:
        """Whether a test is a threshold with other places between its neighbours."""
        return self.operators[own] == "<=" and bool(self.bands[own, 1] - self.bands[own, 0] > 2)

    @cached_property
    def are_measured(self) -> Array:
        """For each condition, whether it is a threshold that `can_move`, or the opposite of one."""
        own = np.array([self.can_move(test) for test in range(len(self.operators))])
        return np.concat([own, own[self.opposed]])

    def codes_of(self, codes: Codes, attribute: int) -> Array:
        """Return an attribute's codes on the host, in the order of `space`."""
        if attribute not in self._codes:
            column = take(codes.on, codes.columns[attribute, :], self.space.order)
            self._codes[attribute] = to_host(column).astype(np.int32)
        return self._codes[attribute]

    def only(self, rules: Sequence[Tests], codes: Codes) -> tuple["ConditionPool", list[Tests]]:
        """Return a pool of just the conditions of some rules, on `codes`, and the rules in it."""
        size, used = len(self.operators), sorted({test for tests in rules for test in tests})
        negated = [test - size for test in used if test >= size]
        gaps = [] if self.gaps is None else fetch(self.gaps[negated])
        kept = sorted({0, *map(self.own, used), *gaps})
        number = {test: at for at, test in enumerate([*kept, *(size + it for it in negated)])}
        pool = ConditionPool(
            make_space(codes, self.limits[kept]),
            self.limits[kept],
            [self.operators[test] for test in kept],
            HOST.integers([number[test] for test in self.opposed[negated]]),
            HOST.integers([number[test] for test in gaps]) if gaps else None,
            self.bands[kept],
            self.telling,
        )
        return pool, [tuple(map(number.__getitem__, tests)) for tests in rules]

    def with_thresholds(self, codes: Codes, moved: Mapping[int, Threshold]) -> "ConditionPool":
        limits = self.limits.copy()
        limits[list(moved), 2] = [threshold.high for threshold in moved.values()]
        values = {own: threshold.value for own, threshold in moved.items()}
        return replace(self, space=make_space(codes, limits), limits=limits, values=values)


def candidates(
    encoder: Encoder, codes: Codes, attributes: Sequence[int], evidence: Evidence
) -> ConditionPool:
    """Build the pool of conditions on these attributes."""
    ordinal = {a for a in attributes if encoder.is_ordinal(a) and encoder.columns[a].size > 2}
    columns = encoder.columns
    thresholds = _quantiles(
        codes, [a for a in sorted(ordinal) if columns[a].size > _MOST_THRESHOLDS + 1]
    )
    levels = _telling_levels(
        codes,
        evidence,
        [a for a in attributes if a not in ordinal and columns[a].size > _MANY_LEVELS],
    )
    measured = set(encoder.measurements)
    # The first test passes nothing, and stands for the gap of a column that has none.
    limits, opposed, gaps = [0, 1, 0], list[int](), list[int]()
    operators: list[Operator] = ["missing"]
    bands: dict[int, tuple[int, int]] = {}

    def add(attribute: int, how: Operator, highs: Sequence[int], gap: int | None) -> None:
        """Add a test for each code in `highs`, and its opposite too unless `gap` is None."""
        if gap is not None:
            opposed.extend(range(len(operators), len(operators) + len(highs)))
            gaps.extend([gap] * len(highs))
        operators.extend([how] * len(highs))
        for high in highs:
            limits.extend((attribute, 0 if how == "<=" else high, high))

    for attribute in attributes:
        size, gap = columns[attribute].size, len(operators) * columns[attribute].has_missing
        add(attribute, "missing", [size] * bool(gap), 0)
        if attribute in ordinal:
            # The first and the last level may be special codes, such as -8 for "refused".
            highs = sorted(
                {0, size - 2, *thresholds.get(attribute, range(size))} - {size - 1, size}
            )
            edges = [-1, *highs, size - 1]
            bands |= {len(operators) + at: (edges[at], edges[at + 2]) for at in range(len(highs))}
            add(attribute, "<=", highs, gap)
            is_code = size <= _FEW_LEVELS and attribute not in measured
            add(attribute, "=", range(1, size - 1) if is_code else (), None)
        else:
            highs = [level for level in levels.get(attribute, range(size)) if level < size]
            add(attribute, "=", highs, gap if 2 < size <= _FEW_LEVELS else None)
    table = HOST.integers(limits).reshape(-1, 3)
    lacking = HOST.integers(gaps) if any(gaps) else None
    around = HOST.integers([bands.get(test, (0, 0)) for test in range(len(operators))])
    telling = [attribute for attribute, found in levels.items() if found]
    space = make_space(codes, table)
    return ConditionPool(space, table, operators, HOST.integers(opposed), lacking, around, telling)


def _quantiles(codes: Codes, attributes: list[int]) -> dict[int, list[int]]:
    """Return each attribute's distinct codes at evenly spaced quantiles of a sample of rows."""
    if not attributes:
        return {}
    on = codes.on
    rows, cases = sampled_cases(on, codes.cases, codes.labels.shape[0], _SAMPLED_ROWS)
    values = take_cells(on, codes.columns, on.integers(attributes), rows)
    ordered, weights = sort_with_weights(on, values, cases.weights)
    size = rows.shape[0] if cases.counts is None else int(on.xp.sum(cases.counts))
    total = rows.shape[0] if cases.weights is None else int(on.xp.sum(cases.weights))
    tails = [total // share for share in _TAILS if size >= 4 * share]
    middle = [at * total // (_MOST_THRESHOLDS + 1) for at in range(1, _MOST_THRESHOLDS + 1)]
    places = on.integers([*tails, *middle, *(total - 1 - tail for tail in tails)])
    places = places + on.arange(len(attributes))[:, None] * total
    if weights is not None:
        places = on.xp.searchsorted(prefix_sums(on, weights)[1:], places, side="right")
    found = fetch(take(on, ordered, places))
    return {a: list(dict.fromkeys(row)) for a, row in zip(attributes, found, strict=True)}


def _telling_levels(
    codes: Codes, evidence: Evidence, attributes: list[int]
) -> dict[int, list[int]]:
    """Return the levels of each attribute that are common enough to be used in conditions.

    Among many levels some always look pure, so an attribute gets none unless it beats chance as a
    whole.
    """
    found = {}
    for attribute in attributes:
        table = cases_by_value(all_rows(codes), [attribute]).astype(float)
        moments = Moments.of(table.sum(0), np.ones(codes.classes))
        is_telling = within_strata(table, [0], moments).deviates(evidence.effects[attribute])[0] > 4
        is_common = table.sum((1, 2)) >= max(_FEWEST_ROWS_PER_LEVEL, table.sum() // 4096)
        found[attribute] = fetch(is_common.nonzero()[0]) if is_telling else []
    return found
