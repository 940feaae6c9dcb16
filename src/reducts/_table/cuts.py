"""Where to cut measurements: Fayyad and Irani's MDLP, and quantiles.

A cut is a *threshold*: the lowest rank of the bin above it.
"""

import math
from dataclasses import dataclass
from functools import cached_property

from .._backend.base import HOST, Array, Backend, fetch, to_host
from .._backend.executor import checkpoint
from .._backend.primitives import prefix_sums, run_edges, sort, sort_stably, take, unsort
from .._backend.tallies import reduce_runs, scatter_add
from .logarithms import Logarithms

_NEVER = (1 << 63) - 1


@dataclass(frozen=True)
class Keys:
    """A column's number, a rank and a class as the fields of one integer, from the top down."""

    sizes: list[int]
    """Each column's levels. That rank stands for a missing value."""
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
        return (keys & self.rank_mask) >> self.label_bits


@dataclass(frozen=True)
class Histogram:
    """The ascending keys that occur, without missing values, and the rows before each."""

    layout: Keys
    keys: Array
    before: Array
    """It ends with the number of all rows."""


def histogram(on: Backend, codes: Array, labels: Array, layout: Keys) -> Histogram:
    xp, columns = on.xp, len(layout.sizes)
    dtype = on.key_dtype(columns << layout.column_shift)
    keys = on.cast(codes, dtype) << layout.label_bits
    keys |= xp.astype(labels, dtype)
    if columns > 1:
        keys |= on.arange(columns, dtype)[:, None] << layout.column_shift
    keys = xp.reshape(sort(on, keys), (-1,))
    edges = run_edges(on, keys)
    return without_gaps(on, Histogram(layout, take(on, keys, edges[:-1]), edges))


def without_gaps(on: Backend, counts: Histogram) -> Histogram:
    xp, layout, keys = on.xp, counts.layout, counts.keys
    sizes, numbers = on.integers(layout.sizes), on.arange(len(layout.sizes))
    # Missing values sort last in their column.
    ends = xp.searchsorted(keys, xp.astype(numbers + 1 << layout.column_shift, keys.dtype)) - 1
    if fetch(xp.all(on.wide(layout.ranks(take(on, keys, ends))) < sizes)):
        return counts
    known = on.wide(layout.ranks(keys)) < take(on, sizes, keys >> layout.column_shift)
    return Histogram(layout, keys[known], prefix_sums(on, xp.diff(counts.before)[known]))


def quantile_thresholds(on: Backend, counts: Histogram, bins: int) -> list[list[int]]:
    """The gaps between values that lie nearest to each quantile, the lower one on a tie."""
    xp, layout = on.xp, counts.layout
    if not counts.keys.shape[0]:
        return [[] for _ in layout.sizes]
    edges = run_edges(on, counts.keys >> layout.label_bits)
    below, keys = take(on, counts.before, edges), on.wide(take(on, counts.keys, edges[:-1]))
    limits = xp.searchsorted(keys, on.arange(len(layout.sizes) + 1) << layout.column_shift)
    first, stop = limits[:-1, None], limits[1:, None]
    start, bins = take(on, below, first), min(bins, int(fetch(below[-1])))
    goal = start * bins + (take(on, below, stop) - start) * on.arange(bins)[1:]
    upper = xp.clip(xp.searchsorted(below * bins, goal), min=1)
    nearer = goal - take(on, below, upper - 1) * bins <= take(on, below, upper) * bins - goal
    level = xp.minimum(xp.maximum(upper - on.wide(nearer), first + 1), stop - 1)
    ranks = xp.where(level > first, layout.ranks(take(on, keys, xp.clip(level, min=0))), 0)
    return [sorted(set(row) - {0}) for row in fetch(ranks)]


@dataclass(frozen=True)
class _Intervals:
    """The entries of the intervals that may still be cut, in order."""

    interval: Array
    key: Array
    cell: Array
    """``interval * classes + label``"""
    weight: Array
    seen: Array
    """The weight of the earlier entries of the same cell."""
    totals: Array
    """Class counts of shape (intervals, classes)."""


def mdlp_thresholds(on: Backend, counts: Histogram, k_log_k: Logarithms) -> list[list[int]]:
    """Split all open intervals of all columns at once, until MDL accepts no further cut."""
    xp, layout = on.xp, counts.layout
    found: list[list[int]] = [[] for _ in layout.sizes]
    open_ = _whole_columns(on, _boundaries(on, counts)) if counts.keys.shape[0] else None
    while open_ is not None:
        checkpoint()
        cut, is_above = _best_cuts(on, k_log_k.table, open_, layout)
        weight = xp.where(is_above, 0, open_.weight)
        below = scatter_add(on, open_.cell, weight, math.prod(open_.totals.shape))
        below = xp.reshape(below, open_.totals.shape)
        halves = xp.stack([below, open_.totals - below], axis=1)
        accepted = _worth_cutting(on, k_log_k.table, halves, k_log_k.unit)
        for key in fetch(to_host(take(on, open_.key, cut))[accepted]):
            found[key >> layout.column_shift].append(layout.ranks(key))
        # A half stays open if it holds two classes.
        is_mixed = xp.count_nonzero(halves, axis=2) > 1
        stays = xp.reshape(is_mixed & on.adopt(accepted)[:, None], (-1,))
        open_ = _halved(on, open_, is_above, halves, stays) if fetch(xp.any(stays)) else None
    return [sorted(thresholds) for thresholds in found]


def _boundaries(on: Backend, counts: Histogram) -> Histogram:
    """Join neighbouring values that hold one and the same class: no best cut lies between them."""
    layout, keys = counts.layout, counts.keys
    changes = keys[1:] ^ keys[:-1]
    is_mixed = changes < 1 << layout.label_bits
    starts = on.full(keys.shape[0] + 1, True, on.xp.bool)
    starts[1:-1] = changes & ~layout.rank_mask != 0
    if keys.shape[0] > 2:
        starts[2:-1] |= is_mixed[:-1]
        starts[1:-2] |= is_mixed[1:]
    kept = on.xp.nonzero(starts)[0]
    return Histogram(layout, take(on, keys, kept[:-1]), take(on, counts.before, kept))


def _whole_columns(on: Backend, counts: Histogram) -> _Intervals:
    xp, layout, keys = on.xp, counts.layout, counts.keys
    filled = sum(map(bool, layout.sizes))
    dtype = on.index_dtype(max(int(counts.before[-1]), filled * layout.classes) + 1)
    interval = on.cast(keys >> layout.column_shift, dtype)
    if filled < len(layout.sizes):
        interval = prefix_sums(on, interval[1:] != interval[:-1], dtype)
    cell = interval * layout.classes
    cell += on.cast(keys & (1 << layout.label_bits) - 1, dtype)
    weight = on.cast(counts.before[1:] - counts.before[:-1], dtype)
    cells, order = sort_stably(on, cell, filled * layout.classes)
    running = prefix_sums(on, take(on, weight, order), dtype)
    limits = take(on, running, xp.searchsorted(cells, on.arange(filled * layout.classes + 1)))
    seen = unsort(on, running[:-1], order)
    seen -= take(on, limits, cell)
    totals = xp.reshape(on.wide(xp.diff(limits)), (filled, layout.classes))
    return _Intervals(interval, keys, cell, weight, seen, totals)


def _halved(
    on: Backend, open_: _Intervals, is_above: Array, halves: Array, stays: Array
) -> _Intervals:
    """The halves that stay open. Entries above a cut forget those below it."""
    xp, classes, dtype = on.xp, halves.shape[2], open_.cell.dtype
    side = 2 * open_.interval + xp.astype(is_above, dtype)
    fields = [side, open_.key, open_.cell, open_.weight, open_.seen]
    if not fetch(xp.all(stays)):
        kept = xp.nonzero(take(on, stays, side))[0]
        fields = [take(on, field, kept) for field in fields]
    side, key, cell, weight, seen = fields
    below = xp.astype(xp.reshape(halves[:, 0, :], (-1,)), dtype)
    seen = seen - take(on, below, cell) * (side & 1)
    interval = take(on, prefix_sums(on, stays, dtype), side)
    cell = cell + (interval - (side >> 1)) * classes
    totals = take(on, xp.reshape(halves, (-1, classes)), xp.nonzero(stays)[0])
    return _Intervals(interval, key, cell, weight, seen, totals)


def _best_cuts(on: Backend, k_log_k: Array, open_: _Intervals, layout: Keys) -> tuple[Array, Array]:
    """The first entry above each interval's cut of least entropy, and which entries lie above.

    An interval of a single value is cut at its start, which MDL then rejects.
    """
    xp, interval, weight, seen = on.xp, open_.interval, open_.weight, open_.seen
    totals = on.cast(open_.totals, weight.dtype)
    ahead = take(on, xp.reshape(totals, (-1,)), open_.cell)
    ahead -= seen
    # Moving a cut past one entry changes two class counts, so the cost is free of the number of
    # classes. The changes over a whole interval cancel, so one running sum serves them all.
    change = take(on, k_log_k, seen + weight)
    change -= take(on, k_log_k, seen)
    change += take(on, k_log_k, ahead - weight)
    change -= take(on, k_log_k, ahead)
    running = prefix_sums(on, weight, weight.dtype)[:-1]
    limits = prefix_sums(on, xp.sum(totals, axis=1), weight.dtype)
    below = running - take(on, limits, interval)
    cost = take(on, k_log_k, below)
    cost += take(on, k_log_k, take(on, limits[1:], interval) - running)
    cost -= prefix_sums(on, change)[:-1]
    is_gap = below > 0
    is_gap[1:] &= open_.key[1:] ^ open_.key[:-1] >= 1 << layout.label_bits
    cost, starts = xp.where(is_gap, cost, _NEVER), xp.searchsorted(running, limits[:-1])
    least = reduce_runs(on, cost, starts, interval, cost.shape[0], "minimum")
    best = xp.nonzero(cost == take(on, least, interval))[0]
    cut = take(on, best, xp.searchsorted(best, starts))
    return cut, running >= take(on, take(on, running, cut), interval)


def _worth_cutting(on: Backend, k_log_k: Array, halves: Array, unit: int) -> Array:
    """The MDL test. Its floats are computed on the host, from integers, for every backend."""
    xp = on.xp
    counts = xp.concat([halves, xp.sum(halves, axis=1, keepdims=True)], axis=1)
    sizes = xp.sum(counts, axis=2)
    spreads = take(on, k_log_k, sizes) - xp.sum(take(on, k_log_k, counts), axis=2)
    kinds = on.wide(xp.count_nonzero(counts, axis=2))
    sizes, spreads, kinds = to_host(xp.stack([sizes.T, spreads.T, kinds.T]))
    xp = HOST.xp
    described = kinds * spreads.astype(xp.float64) / unit / xp.maximum(sizes, 1)
    choices = kinds[2] * math.log2(3) + xp.log2(1 - 2 * 3.0 ** -xp.minimum(kinds[2], 64))
    price = xp.log2(xp.maximum(sizes[2] - 1, 1)) + choices - described[2]
    price = price + described[0] + described[1]
    gain = (spreads[2] - spreads[0] - spreads[1]) / unit
    return (sizes[0] > 0) & (gain > 0) & (gain > price)
