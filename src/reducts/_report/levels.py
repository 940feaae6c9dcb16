"""Pooling a column's values into a few groups that differ in their outcome, for the bars."""

from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from .._backend.base import Array, fetch, to_host
from .._models.sharpening import round_between
from .._table.columns import Column, Value, spelt
from .._table.cuts.bins import level_of, numbers_of, weighted_quantiles
from .._table.encoded import Encoded
from .display import figure, some
from .held_back import Outcomes

_MOST_LEVELS, _POOLS = 10, 7
"""A column with more levels than the first of these is pooled into at most the second."""
_FEWEST_ROWS = 20
"""With fewer rows, a level's outcome is too uncertain to pool it by."""
_QUANTILES = [0.01, 0.03, *np.arange(1, 20) / 20, 0.97, 0.99]
_MOST_RUNS = 64


class Pool(NamedTuple):
    name: str
    rows: float
    sums: Array
    """Its rows of each class, or the sum of their numbers."""


def pools_of(
    table: Encoded, attribute: int, outcomes: Outcomes, label: int | None, limits: Iterable[Value]
) -> list[Pool]:
    """Return a column's groups. Only the class `label` counts in pooling, if one is given.

    `limits` are the thresholds at which the rules cut the column.
    """
    column, codes = table.encoder.columns[attribute], to_host(table.codes[attribute, :]).astype(int)
    size, weights = column.size + 1, outcomes.weights
    rows = np.bincount(codes, weights, size)
    if width := len(outcomes.classes):
        cells = codes * width + outcomes.values
        sums = np.bincount(cells, weights, size * width).reshape(size, width)
    else:
        sums = np.bincount(codes, weights * outcomes.values, size)[:, None]
    telling = sums[:-1] if label is None else sums[:-1, [label]]
    if column.size <= _MOST_LEVELS:
        groups = [(level_name(column, code), np.array([code])) for code in range(column.size)]
    elif table.encoder.is_ordinal(attribute):
        groups = _ranges(column, rows[:-1], telling, limits)
    else:
        groups = _by_outcome(column, rows[:-1], telling)
    groups.append(("(missing)", np.array([column.size])))
    pools = (Pool(name, float(rows[own].sum()), sums[own].sum(0)) for name, own in groups)
    return [pool for pool in pools if pool.rows]


def level_name(column: Column, code: int) -> str:
    """Spell a level, and a float with no more digits than people read."""
    value = level_of(column, code)
    return figure(value) if isinstance(value, float) and not value.is_integer() else spelt(value)


def _ranges(
    column: Column, rows: Array, sums: Array, limits: Iterable[Value]
) -> list[tuple[str, Array]]:
    """Cut an ordered column where its outcome changes most."""
    edges = _edges(column, rows, limits)
    starts = _merged([0, *sorted(top + 1 for top in edges)], rows, sums)
    cuts = [edges[start - 1] for start in starts[1:]]
    inner = [f"over {low}, to {high}" for low, high in pairwise(cuts)]
    names = [f"up to {cuts[0]}", *inner, f"over {cuts[-1]}"] if cuts else ["any"]
    ranges = zip(names, np.split(np.arange(column.size), starts[1:]), strict=True)
    return [
        (level_name(column, int(own[0])) if len(own) == 1 else name, own) for name, own in ranges
    ]


def _edges(column: Column, rows: Array, limits: Iterable[Value]) -> dict[int, str]:
    """Return the places at which to cut, each as the highest code below it and as text."""
    tops = np.unique(np.minimum(weighted_quantiles(rows, _QUANTILES), column.size - 2))
    if not column.is_numeric:
        return {top: level_name(column, top) for top in fetch(tops)}
    numbers, values = numbers_of(column), []
    # A cut may move halfway to its neighbours, to reach a round number.
    for below, top, above in zip([0, *tops], tops, [*tops[1:], column.size - 1], strict=False):
        low, high = numbers[[(below + top + 1) // 2, (top + above - 1) // 2 + 1]].tolist()
        value = round_between(low, high, float(numbers[top]), column.kind == "whole")
        values.append(level_of(column, int(top)) if value is None else value)
    values += [limit for limit in limits if isinstance(limit, int | float)]
    highest = numbers.searchsorted(np.array(values, numbers.dtype), side="right") - 1
    edges = zip(fetch(highest), map(spelt, values), strict=True)
    return {top: text for top, text in edges if 0 <= top < column.size - 1}


def _by_outcome(column: Column, rows: Array, sums: Array) -> list[tuple[str, Array]]:
    """Pool levels of like outcome, the highest first. Those with few rows form one last pool."""
    is_filled = rows >= min(_FEWEST_ROWS, np.sort(rows)[-_POOLS])
    filled, sparse = np.flatnonzero(is_filled), np.flatnonzero(~is_filled)
    means = sums[filled] / rows[filled, None]
    order = filled[np.lexsort((-means.max(1), means.argmax(1)))]
    starts = fetch(np.unique(np.arange(_MOST_RUNS) * len(order) // _MOST_RUNS))
    groups = []
    for codes in np.split(order, _merged(starts, rows[order], sums[order])[1:]):
        commonest = fetch(codes[(-rows[codes]).argsort(kind="stable")])
        names = [level_name(column, code) for code in sorted(commonest[:_MOST_LEVELS])]
        groups.append((some(names + commonest[_MOST_LEVELS:], _MOST_LEVELS), codes))
    few = [level_name(column, code) for code in fetch(sparse[:4])]
    return [*groups, (f"rare: {some([*few, *sparse[4:]], 4)}", sparse)]


def _merged(starts: list[int], rows: Array, sums: Array) -> list[int]:
    """Merge neighbouring runs by Ward's criterion until few are left, and return their starts."""
    starts = list(starts)
    sizes, totals = np.add.reduceat(rows, starts), np.add.reduceat(sums, starts)
    while len(starts) > 1:
        distances = (np.diff(totals / sizes[:, None], axis=0) ** 2).sum(1)
        costs = distances / (1 / sizes[:-1] + 1 / sizes[1:])
        if len(starts) <= _POOLS and costs.min() > 0:
            break
        at = int(costs.argmin())
        sizes[at] += sizes[at + 1]
        totals[at] += totals[at + 1]
        sizes, totals = np.delete(sizes, at + 1), np.delete(totals, at + 1, 0)
        del starts[at + 1]
    return starts
