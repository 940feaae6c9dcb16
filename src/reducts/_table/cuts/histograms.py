"""Counting the rows of measurements by rank and class, and finding quantiles from the counts.

A *key* packs a column, a rank and a class into one integer, so one sorted array holds the
histograms of many columns. A cut is given as a *threshold*: the lowest rank of the bin above it.
"""

from dataclasses import dataclass
from functools import cached_property

from ..._backend.base import Array, Backend, fetch
from ..._backend.primitives import prefix_sums, run_edges, take
from ..._backend.tallies import count
from ..runs import sort_with_weights, weight_before


@dataclass(frozen=True)
class Keys:
    """The layout of a key. From the high bits down: a column's index, a rank and a class."""

    sizes: list[int]
    """The number of levels in each column, which is also its code for a gap."""
    classes: int

    @property
    def label_bits(self) -> int:
        return (self.classes - 1).bit_length()

    @cached_property
    def column_shift(self) -> int:
        return self.label_bits + max(self.sizes).bit_length()

    @property
    def rank_mask(self) -> int:
        return (1 << self.column_shift) - (1 << self.label_bits)

    def ranks(self, keys: Array) -> Array:
        """Extract the rank from each key."""
        return (keys & self.rank_mask) >> self.label_bits


@dataclass(frozen=True)
class Histogram:
    """The number of cells with each key, as running totals. Gaps are not counted."""

    layout: Keys
    keys: Array
    """The keys that occur, ascending."""
    before: Array
    """For each key, the number of cells with a lower key. One more entry holds the total."""


def histogram(
    on: Backend, codes: Array, labels: Array, weights: Array | None, layout: Keys
) -> Histogram:
    """Count `codes`, of shape (columns, rows), by column, rank and class."""
    xp, columns = on.xp, len(layout.sizes)
    dtype = on.key_dtype(columns << layout.column_shift)
    keys = on.cast(codes, dtype) << layout.label_bits
    keys |= xp.astype(labels, dtype)
    if columns > 1:
        keys |= on.arange(columns, dtype)[:, None] << layout.column_shift
    if (size := columns << layout.column_shift) <= columns * codes.shape[1] // 2:
        table = count(on, keys, size, weights)
        keys = xp.nonzero(table != 0)[0]
        before = prefix_sums(on, take(on, table, keys))
        return without_gaps(on, Histogram(layout, on.cast(keys, dtype), before))
    keys, weights = sort_with_weights(on, keys, weights)
    edges = run_edges(on, keys)
    before = weight_before(on, edges, weights)
    return without_gaps(on, Histogram(layout, take(on, keys, edges[:-1]), before))


def without_gaps(on: Backend, counts: Histogram) -> Histogram:
    """Return the histogram without the keys that stand for gaps."""
    xp, layout, keys = on.xp, counts.layout, counts.keys
    sizes, numbers = on.integers(layout.sizes), on.arange(len(layout.sizes))
    # A gap sorts last in its column, so each column's last key shows whether it has any.
    ends = xp.searchsorted(keys, xp.astype(numbers + 1 << layout.column_shift, keys.dtype)) - 1
    if fetch(xp.all(on.wide(layout.ranks(take(on, keys, ends))) < sizes)):
        return counts
    known = on.wide(layout.ranks(keys)) < take(on, sizes, keys >> layout.column_shift)
    return Histogram(layout, keys[known], prefix_sums(on, xp.diff(counts.before)[known]))


def quantile_thresholds(on: Backend, counts: Histogram, bins: int) -> list[list[int]]:
    """Return each column's thresholds for at most `bins` bins of about equal size.

    Equal values are never separated. Each quantile moves to the nearest boundary between two
    levels, or to the lower one on a tie.
    """
    xp, layout = on.xp, counts.layout
    if not counts.keys.shape[0]:
        return [[] for _ in layout.sizes]
    edges = run_edges(on, counts.keys >> layout.label_bits)
    below, keys = take(on, counts.before, edges), on.wide(take(on, counts.keys, edges[:-1]))
    limits = xp.searchsorted(keys, on.arange(len(layout.sizes) + 1) << layout.column_shift)
    first, stop = limits[:-1, None], limits[1:, None]
    start, bins = take(on, below, first), min(bins, int(fetch(below[-1])))
    # Counts are multiplied by `bins`, so that the quantiles are exact integers.
    goal = start * bins + (take(on, below, stop) - start) * on.arange(bins)[1:]
    upper = xp.clip(xp.searchsorted(below * bins, goal), min=1)
    nearer = goal - take(on, below, upper - 1) * bins <= take(on, below, upper) * bins - goal
    level = xp.minimum(xp.maximum(upper - on.wide(nearer), first + 1), stop - 1)
    ranks = xp.where(level > first, layout.ranks(take(on, keys, xp.clip(level, min=0))), 0)
    return [sorted(set(row) - {0}) for row in fetch(ranks)]
