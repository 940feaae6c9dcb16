"""The conditions that the "covering" learner may choose from.

An ordered column offers thresholds, at quantiles if it has many values. An ordered column of few
levels also offers ``=``, unless it is a measurement. Any other column offers ``=``, and with few
levels ``!=``. A column with *gaps*, or missing values, also offers "is missing" and "is known".
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from .._backend.base import HOST, Array, fetch
from .._backend.primitives import prefix_sums, take, take_cells
from .._selection.statistics import Moments, within_strata
from .._selection.strata import cases_by_value, rows_at, scattered
from .._table.cases import Cases
from .._table.encoder import Encoder
from .._table.partition import Codes, all_rows
from .._table.runs import sort_with_weights
from .rule import Operator
from .space import Rows, Space, Test, make_space

_MOST_THRESHOLDS, _SAMPLED_ROWS = 32, 1 << 13
_FEW_LEVELS, _MANY_LEVELS, _FEWEST_ROWS_PER_LEVEL = 8, 16, 5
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
    _passing: dict[int, Rows] = field(default_factory=dict, init=False)

    def __len__(self) -> int:
        return len(self.operators) + len(self.opposed)

    def own(self, test: int) -> int:
        """Return the index of the test with a bitset: this one, or the one that it negates."""
        return test if test < len(self.operators) else int(self.opposed[test - len(self.operators)])

    def test(self, index: int) -> Test:
        own = self.own(index)
        (attribute, low, high), how = fetch(self.limits[own]), self.operators[own]
        return Test(attribute, how if own == index else _OPPOSITE[how], low, high)

    def counts(self, rows: Rows) -> Array:
        """Return how many of the rows pass each condition, opposites included."""
        own = self.space.counts(rows)
        opposite = self.space.weight(rows) - own[self.opposed]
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
            highs = [high for high in thresholds.get(attribute, range(size)) if high < size - 1]
            add(attribute, "<=", highs, gap)
            is_code = size <= _FEW_LEVELS and attribute not in measured
            add(attribute, "=", range(1, size - 1) if is_code else (), None)
        else:
            highs = [level for level in levels.get(attribute, range(size)) if level < size]
            add(attribute, "=", highs, gap if 2 < size <= _FEW_LEVELS else None)
    table = HOST.integers(limits).reshape(-1, 3)
    lacking = HOST.integers(gaps) if any(gaps) else None
    return ConditionPool(
        make_space(codes, table), table, operators, HOST.integers(opposed), lacking
    )


def _quantiles(codes: Codes, attributes: list[int]) -> dict[int, list[int]]:
    """Return each attribute's distinct codes at evenly spaced quantiles of a sample of rows."""
    if not attributes:
        return {}
    on, (rows, cases) = codes.on, sampled_cases(codes, _SAMPLED_ROWS)
    values = take_cells(on, codes.columns, on.integers(attributes), rows)
    ordered, weights = sort_with_weights(on, values, cases.weights)
    total = rows.shape[0] if cases.weights is None else int(on.xp.sum(cases.weights))
    places = on.arange(_MOST_THRESHOLDS + 1)[1:] * total // (_MOST_THRESHOLDS + 1)
    places = places + on.arange(len(attributes))[:, None] * total
    if weights is not None:
        places = on.xp.searchsorted(prefix_sums(on, weights)[1:], places, side="right")
    found = fetch(take(on, ordered, places))
    return {a: list(dict.fromkeys(row)) for a, row in zip(attributes, found, strict=True)}


def sampled_cases(codes: Codes, most: int) -> tuple[Array, Cases]:
    """Return the rows of up to `most` cases that are spread over the table, and their `Cases`."""
    on, counts, rows = codes.on, codes.cases.counts, codes.labels.shape[0]
    if (total := rows if counts is None else int(on.xp.sum(counts))) <= most:
        return on.arange(rows), codes.cases
    chosen, times = rows_at(on, Cases(counts), scattered(total, most))
    cases = codes.cases.each(lambda vector: take(on, vector, chosen))
    return chosen, cases if counts is None else replace(cases, counts=on.adopt(times))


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
