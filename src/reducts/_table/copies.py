"""Finding copies: rows that repeat others because of a bad join or of oversampling.

A copy is no new evidence, so whatever tests against chance sees each distinct row once, with the
weight of all its copies. The exact reducers go on counting every row.

Rows also repeat by chance, when their columns have few values. A table has copies only if

- its pairs of equal rows are far more than independent columns would give;
- they are far more than the *near* pairs, which differ in just one column, would suggest. This
  allows for columns that are related;
- rows that agree on all attributes almost always agree on the class.

Row hashes serve only these statistics. Which rows are merged is decided exactly.
"""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import TypeVar

import numpy as np

from .._backend.base import HOST, Array, Backend, to_host
from .._backend.primitives import run_edges, take
from .._backend.sorting import sort_stably
from .._backend.tallies import count
from .cases import Cases, totals_of
from .columns import Ranks
from .encoded import Encoded, Stored, names_at
from .numbers import distinct_rows

Kept = TypeVar("Kept", bound=Stored)

_TIMES_CHANCE = 4
"""Equal rows must be this many times as common as chance would make them."""
_FEWEST_REPEATED = 5
_PAIRS_PER_CASE = 0.02
"""Fewer pairs of copies than this, per case, overstate the evidence by under 4%."""
_WORTH_MERGING = 1.5
_COLUMNS_TRIED = 12
"""Near pairs are counted for at most this many columns, of which the decision is one."""
_COMMONPLACE = 10
"""A row that repeats this many times as often as is usual among repeated rows is left out of the
test. Such a row is typically the blank one of customers who never came."""
_SAMPLED_PAIRS_PER_ROW = 1500
"""A sample of √(this × rows) rows holds about 30 pairs of copies, if they are enough to matter."""


def copy_factor(table: Stored, on: Backend) -> float:
    """Return how often a case occurs in the table, on average over its cases. 1 means no copies.

    A table with groups has none, since the groups say which rows belong together.
    """
    if not isinstance(table, Encoded):
        return table.estimated_copies
    return table.once(
        "copies", lambda: 1 + 2 * _pairs_of_copies(table, on) / table.encoder.totals.cases
    )


def without_copies(table: Kept, on: Backend) -> tuple[Kept | Encoded, float]:
    """Return the table with its copies merged into weighted rows, and a factor of 1.

    Weighted rows are slower to count. So a few copies stay, and their `copy_factor` is returned
    instead, by which the evidence must be divided. So do those on a cluster, where merging them
    would move every row.
    """
    if (factor := copy_factor(table, on)) < _WORTH_MERGING or not isinstance(table, Encoded):
        return table, factor
    return table.once(("without copies", on.place), partial(_merged, table, on)), 1


def evidence_unit(table: Stored, on: Backend) -> float:
    """Return the weight that is as much evidence as one independent case, allowing for copies."""
    distinct, factor = without_copies(table, on)
    return distinct.encoder.totals.evidence_unit * factor


def copy_notes(factor: float) -> list[str]:
    """Tell the user of any copies, given their `copy_factor`."""
    note = (
        f"Copies: rows repeat far more often than chance would make them, {factor:.3g} times on "
        "average, so repeats count as no new evidence. If they are separate cases, give each row a "
        "group of its own."
    )
    return [note] * (factor > 1)


def related_rows(table: Encoded, on: Backend) -> Array | None:
    """Number the sets of rows that no fold or resample may part: the groups, or else the copies.

    The result is a host array with numbers from 0, none unused. It is None if all rows are apart.
    """
    if groups := table.encoder.totals.groups:
        own = to_host(table.cases.groups)
        return np.unique_inverse(np.where(own < groups, own, groups + HOST.arange(len(own))))[1]
    return None if copy_factor(table, on) == 1 else to_host(_equal_rows(table, on))


def _equal_rows(table: Encoded, on: Backend) -> Array:
    """Return a number for each row, which is the same exactly for rows that are equal."""
    (codes, labels), encoder = table.ranks(on), table.encoder
    parts = Ranks(on, codes, encoder.columns), Ranks(on, labels[None, :], [encoder.decision])
    return on.wide(distinct_rows(*parts).codes[0, :])


def sampled_rows(rows: int) -> Array:
    """Return the ascending positions of a random sample in which copies would show."""
    size = math.isqrt(_SAMPLED_PAIRS_PER_ROW * rows)
    if 2 * size > rows:
        return HOST.arange(rows)
    drawn = np.sort(_scrambled(size) % rows)
    return drawn[run_edges(HOST, drawn)[:-1]]


def _pairs_of_copies(table: Encoded, on: Backend) -> float:
    encoder, totals = table.encoder, table.encoder.totals
    if totals.groups or not encoder.options.decisions:
        return 0
    (codes, labels), counts = table.ranks(on), table.cases.counts
    if counts is None:
        if max(column.width for column in encoder.columns) > encoder.rows - _FEWEST_REPEATED:
            return 0
        if len(rows := sampled_rows(encoder.rows)) < encoder.rows:
            some = (
                to_host(take(on, codes, on.adopt(rows), 1)),
                to_host(take(on, labels, on.adopt(rows))),
            )
            # The margin leaves every close call to the whole table.
            if not copied_pairs(*some, None, totals.cases, margin=4):
                return 0
    counts = None if counts is None else to_host(counts)
    return copied_pairs(to_host(codes), to_host(labels), counts, totals.cases)


def copied_pairs(
    codes: Array, labels: Array, counts: Array | None, cases: int, margin: float = 1
) -> float:
    """Estimate the pairs of copies among a table's `cases`, or return 0 if it has no copies.

    The host arrays may hold a random sample of its rows. A `margin` above 1 eases every test.
    """
    factors = _scrambled(len(codes) + 1) | 1
    keys = np.einsum("a,ar->r", factors[:-1], codes) + factors[-1] * labels
    if counts is None and np.count_nonzero(np.diff(np.sort(keys)) == 0) * margin < _FEWEST_REPEATED:
        return 0
    _, firsts, inverse = np.unique(keys, return_index=True, return_inverse=True)
    times = np.bincount(inverse, counts).astype(float)
    if len(repeated := times[times > 1]) * margin < _FEWEST_REPEATED:
        return 0
    in_table = (cases / times.sum()) ** 2
    commonplace = _COMMONPLACE * np.median(repeated) * margin
    pairs = sum(repeated[repeated <= commonplace] ** 2 - repeated[repeated <= commonplace]) / 2
    if pairs * in_table * margin < _PAIRS_PER_CASE * cases:
        return 0
    cells = np.array([*_without_indicators(codes[:, firsts]), labels[firsts]])
    if not _beats_chance(pairs * margin, cells, np.minimum(times, commonplace)):
        return 0
    return float((repeated**2 - repeated).sum() / 2 * in_table)


def _without_indicators(codes: Array) -> Iterator[Array]:
    """Yield the columns, with neighbouring flags that exclude each other as one category."""
    category, levels = None, 0
    for column, is_flag in zip(codes, codes.max(1) == 1, strict=True):
        if category is not None and not (is_flag and not category[column == 1].any()):
            yield category
            category, levels = None, 0
        if is_flag:
            levels += 1
            category = HOST.wide(column) * levels + (0 if category is None else category)
        else:
            yield column
    yield from [] if category is None else [category]


def _beats_chance(pairs: float, cells: Array, times: Array) -> bool:
    """Whether this many pairs of equal rows pass the module's three tests.

    `cells` holds the distinct rows, of shape (attributes + 1, rows) with the classes last.
    `times` says how often each occurs.
    """
    total = times.sum()
    agreeing = np.array([(np.bincount(column, times) ** 2).sum() for column in cells]) / total**2
    if pairs < _TIMES_CHANCE * total**2 / 2 * agreeing.prod():
        return False
    # By chance, the near pairs of a column are to the equal pairs as its odds of differing.
    tried = np.unique(np.linspace(0, len(cells) - 1, _COLUMNS_TRIED).astype(int))
    odds, factors = np.minimum(1 / agreeing[tried] - 1, 1), _scrambled(len(cells)) | 1
    near = _pairs_sharing(
        np.einsum("a,ar->r", factors, cells) - cells[tried] * factors[tried, None], times
    )
    is_beyond_near = pairs * odds.sum() >= _TIMES_CHANCE * near.sum()
    return bool(is_beyond_near and pairs * odds[-1] >= _TIMES_CHANCE * near[-1])


def _pairs_sharing(keys: Array, times: Array) -> Array:
    """For each line of keys, count the pairs of cases from different rows that share a key."""
    order = keys.argsort(1)
    ordered = np.take_along_axis(keys, order, 1)
    opens = np.ones(keys.shape, bool)
    opens[:, 1:] = ordered[:, 1:] != ordered[:, :-1]
    starts = np.flatnonzero(opens)
    squares = np.add.reduceat(times[order].ravel(), starts) ** 2
    return (np.bincount(starts // keys.shape[1], squares) - (times * times).sum()) / 2


def _scrambled(size: int) -> Array:
    """Return fixed, non-negative numbers that pass for random, by the SplitMix64 generator."""
    state = np.arange(1, size + 1, dtype=np.uint64) * 0x9E3779B97F4A7C15
    state = (state ^ state >> 30) * 0xBF58476D1CE4E5B9
    state = (state ^ state >> 27) * 0x94D049BB133111EB
    return ((state ^ state >> 31) >> 1).astype(np.int64)


def _merged(table: Encoded, on: Backend) -> Encoded:
    """Return the first of each set of equal rows, with the weight of all as its importance."""
    (codes, labels), cases, rows = table.ranks(on), table.cases_on(on), table.encoder.rows
    groups = _equal_rows(table, on)
    ordered, order = sort_stably(on, groups, rows)
    firsts = on.xp.sort(take(on, order, run_edges(on, ordered)[:-1]))
    weights = take(on, count(on, groups, rows, cases.weights), take(on, groups, firsts))
    merged = Cases(None, weights, None, cases.each(lambda it: take(on, it, firsts)).dates)
    size = firsts.shape[0]
    encoder = replace(table.encoder, rows=size, case_totals=totals_of(on, merged, size, 0))
    names = names_at(table.row_names, to_host(firsts))
    return Encoded(encoder, take(on, codes, firsts, 1), take(on, labels, firsts), names, merged)
