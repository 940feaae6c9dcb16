"""Fayyad and Irani's discretisation by the minimum description length principle (MDLP).

U. M. Fayyad and K. B. Irani, "Multi-interval discretization of continuous-valued attributes for
classification learning", IJCAI, 1993.

An interval S of a column, with N rows, is cut into the halves S₁ and S₂ that leave the least class
entropy. The cut is accepted, and each half is treated in the same way, if::

    Gain > (log₂(N - 1) + Δ) / N

    Gain = H(S) - (N₁ H(S₁) + N₂ H(S₂)) / N
    Δ    = log₂(3^k - 2) - (k H(S) - k₁ H(S₁) - k₂ H(S₂))

Here H is the class entropy in bits, and k is the number of classes that occur in the interval.

There is no recursion here: each round cuts all open intervals of all columns at once. An interval
is *open* while it may still be cut. An *entry* is a key of the histogram, and its *weight* is that
of its rows. For class counts c, N H = N log₂ N - Σ c log₂ c. These terms are integers in fixed
point, so every backend finds the same cuts.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ..._backend.base import HOST, Array, Backend, fetch, to_host
from ..._backend.executor import checkpoint
from ..._backend.primitives import prefix_sums, run_edges, take
from ..._backend.tallies import reduce_runs, running_counts, scatter_add
from ..._backend.tuning import DEEP_LEVELS, FEWEST_PEELED_ENTRIES
from ..logarithms import Logarithms
from .histograms import Histogram, Keys

_INFINITE_COST = (1 << 63) - 1
"""The cost of a place where no cut is allowed."""


@dataclass(frozen=True)
class _Intervals:
    """The open intervals. All arrays but `totals` hold one value per entry, in order of key."""

    interval: Array
    """The index of the entry's interval."""
    key: Array
    cell: Array
    """The entry's index in the flattened `totals`: ``interval * classes + label``."""
    weight: Array
    seen: Array
    """The total weight of the earlier entries with the same interval and class."""
    totals: Array
    """Class counts of shape (intervals, classes)."""


def mdlp_thresholds(
    on: Backend, counts: Histogram, logs: Logarithms, case: float
) -> list[list[int]]:
    """Return each column's ascending thresholds, cutting until MDL accepts no further cut.

    `case` is the weight that counts as one of the N rows of the criterion.
    """
    xp, layout = on.xp, counts.layout
    cuts: list[int] = []
    intervals = _whole_columns(on, _merge_pure_runs(on, counts)) if counts.keys.shape[0] else None
    depth = 0
    while intervals is not None:
        checkpoint()
        if (depth := depth + 1) % DEEP_LEVELS == 0:
            intervals, keys = _cut_long_intervals(on, intervals, layout, logs, case)
            cuts += keys
        cut, is_above = _best_cuts(on, logs, intervals, layout)
        weight = xp.where(is_above, 0, intervals.weight)
        below = scatter_add(on, intervals.cell, weight, math.prod(intervals.totals.shape))
        below = xp.reshape(below, intervals.totals.shape)
        halves = xp.stack([below, intervals.totals - below], axis=1)
        accepted = _worth_cutting(on, logs, halves, case)
        cuts += fetch(to_host(take(on, intervals.key, cut))[accepted])
        # A half stays open if its cut was accepted and it holds at least two classes.
        is_mixed = xp.count_nonzero(halves, axis=2) > 1
        stays = xp.reshape(is_mixed & on.adopt(accepted)[:, None], (-1,))
        intervals = (
            _open_halves(on, intervals, is_above, halves, stays) if fetch(xp.any(stays)) else None
        )
    found: list[list[int]] = [[] for _ in layout.sizes]
    for key in sorted(cuts):
        found[key >> layout.column_shift].append(layout.ranks(key))
    return found


def _merge_pure_runs(on: Backend, counts: Histogram) -> Histogram:
    """Merge neighbouring levels whose rows are all of one class: no best cut lies between them."""
    layout, keys = counts.layout, counts.keys
    changes = keys[1:] ^ keys[:-1]
    # Two neighbouring keys that differ only in the class belong to a level of several classes.
    is_mixed = changes < 1 << layout.label_bits
    starts = on.full(keys.shape[0] + 1, True, on.xp.bool)
    starts[1:-1] = changes & ~layout.rank_mask != 0
    if keys.shape[0] > 2:
        starts[2:-1] |= is_mixed[:-1]
        starts[1:-2] |= is_mixed[1:]
    kept = on.xp.nonzero(starts)[0]
    return Histogram(layout, take(on, keys, kept[:-1]), take(on, counts.before, kept))


def _whole_columns(on: Backend, counts: Histogram) -> _Intervals:
    """Return the first intervals: one for each column that has any levels."""
    layout, keys = counts.layout, counts.keys
    filled = sum(map(bool, layout.sizes))
    dtype = on.index_dtype(int(counts.before[-1]) * layout.classes + 1)
    interval = on.cast(keys >> layout.column_shift, dtype)
    if filled < len(layout.sizes):
        interval = prefix_sums(on, interval[1:] != interval[:-1], dtype)
    weight = on.cast(counts.before[1:] - counts.before[:-1], dtype)
    return _intervals(on, layout, interval, filled, keys, weight)


def _intervals(
    on: Backend, layout: Keys, interval: Array, size: int, keys: Array, weight: Array
) -> _Intervals:
    """Build `size` intervals, given the interval, key and weight of each entry."""
    xp, dtype = on.xp, weight.dtype
    cell = interval * layout.classes
    cell += on.cast(keys & (1 << layout.label_bits) - 1, dtype)
    seen, totals = running_counts(on, cell, size * layout.classes, weight)
    totals = xp.reshape(on.wide(totals), (size, layout.classes))
    return _Intervals(interval, keys, cell, weight, seen, totals)


def _open_halves(
    on: Backend, intervals: _Intervals, is_above: Array, halves: Array, stays: Array
) -> _Intervals:
    """Return the halves that stay open, as the intervals of the next round.

    `halves` holds class counts of shape (intervals, 2, classes), and `stays` one flag per half. In
    an upper half, `seen` no longer counts the entries below the cut.
    """
    xp, classes, dtype = on.xp, halves.shape[2], intervals.cell.dtype
    side = 2 * intervals.interval + xp.astype(is_above, dtype)
    fields = [side, intervals.key, intervals.cell, intervals.weight, intervals.seen]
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


def _best_cuts(
    on: Backend, logs: Logarithms, intervals: _Intervals, layout: Keys
) -> tuple[Array, Array]:
    """Find the cut of least entropy in each interval, taking the lowest on a tie.

    The result is the index of the first entry above each cut, and a mask of all entries that lie
    above the cut of their interval. An interval of a single level is cut at its start, which the
    MDL test then rejects.
    """
    xp, interval, weight, seen = on.xp, intervals.interval, intervals.weight, intervals.seen
    totals = on.cast(intervals.totals, weight.dtype)
    ahead = take(on, xp.reshape(totals, (-1,)), intervals.cell)
    ahead -= seen
    # Moving a cut past one entry changes only two class counts, so the work does not grow with the
    # number of classes. The changes over a whole interval cancel, so one running sum serves all
    # intervals.
    change = logs.k_log_k(seen + weight)
    change -= logs.k_log_k(seen)
    change += logs.k_log_k(ahead - weight)
    change -= logs.k_log_k(ahead)
    running = prefix_sums(on, weight, weight.dtype)[:-1]
    limits = prefix_sums(on, xp.sum(totals, axis=1), weight.dtype)
    below = running - take(on, limits, interval)
    cost = logs.k_log_k(below)
    cost += logs.k_log_k(take(on, limits[1:], interval) - running)
    cost -= prefix_sums(on, change)[:-1]
    # A cut needs rows below it, and must lie between two different levels.
    can_cut = below > 0
    can_cut[1:] &= intervals.key[1:] ^ intervals.key[:-1] >= 1 << layout.label_bits
    cost, starts = xp.where(can_cut, cost, _INFINITE_COST), xp.searchsorted(running, limits[:-1])
    least = reduce_runs(on, cost, starts, interval, cost.shape[0], "minimum")
    best = xp.nonzero(cost == take(on, least, interval))[0]
    cut = take(on, best, xp.searchsorted(best, starts))
    return cut, running >= take(on, take(on, running, cut), interval)


def _worth_cutting(on: Backend, logs: Logarithms, halves: Array, case: float) -> Array:
    """Apply the MDL criterion to each cut, and return a host mask of those that pass.

    `halves` holds class counts of shape (cuts, 2, classes). Both sides of the criterion are
    multiplied by N. The floats are computed on the host from integers, so all backends agree.
    """
    xp = on.xp
    counts = xp.concat([halves, xp.sum(halves, axis=1, keepdims=True)], axis=1)
    sizes = xp.sum(counts, axis=2)
    n_entropy = logs.k_log_k(sizes) - xp.sum(logs.k_log_k(counts), axis=2)
    k = on.wide(xp.count_nonzero(counts, axis=2))
    # In each of these, rows 0 and 1 are the halves and row 2 is the whole interval.
    sizes, n_entropy, k = to_host(xp.stack([sizes.T, n_entropy.T, k.T]))
    k_entropy = k * n_entropy.astype(np.float64) / logs.unit / np.maximum(sizes, 1)
    # This is log₂(3^k - 2), in a form that cannot overflow.
    choices = k[2] * math.log2(3) + np.log2(1 - 2 * 3.0 ** -np.minimum(k[2], 64))
    price = np.log2(np.maximum(sizes[2] / case - 1, 1)) + choices - k_entropy[2]
    price = price + k_entropy[0] + k_entropy[1]
    gain = (n_entropy[2] - n_entropy[0] - n_entropy[1]) / logs.unit / case
    return (sizes[0] > 0) & (gain > 0) & (gain > price)


def _cut_long_intervals(
    on: Backend, intervals: _Intervals, layout: Keys, logs: Logarithms, case: float
) -> tuple[_Intervals, list[int]]:
    """Cut the long intervals repeatedly on the host. Return the new intervals and the cuts' keys.

    Where each cut takes only a sliver off an interval, there would otherwise be very many rounds.
    """
    keys, weights, interval = map(to_host, (intervals.key, intervals.weight, intervals.interval))
    edges, logs = run_edges(HOST, interval), logs.on_host()
    cuts = [
        start + cut
        for start, stop in pairwise(fetch(edges))
        if FEWEST_PEELED_ENTRIES <= stop - start <= on.large_tile // layout.classes
        for cut in _cuts_along_longer_halves(
            keys[start:stop], weights[start:stop], layout, logs, case
        )
    ]
    starts = HOST.full(len(keys), 0)
    starts[[*edges[1:-1], *cuts]] = 1
    interval, size = on.cast(on.adopt(starts.cumsum()), intervals.cell.dtype), int(starts.sum()) + 1
    return _intervals(on, layout, interval, size, intervals.key, intervals.weight), fetch(
        keys[cuts]
    )


def _cuts_along_longer_halves(
    keys: Array, weights: Array, layout: Keys, logs: Logarithms, case: float
) -> Iterator[int]:
    """Yield the accepted cuts of an interval, of its longer half, and so on, as entry indices.

    The longer half shares one end with its interval, so the costs measured from that end are
    reused. Cuts are tested in growing batches, until one is rejected.
    """
    places = run_edges(HOST, keys >> layout.label_bits)
    labels = keys & (1 << layout.label_bits) - 1
    by_class = prefix_sums(HOST, weights * (labels == HOST.arange(layout.classes)[:, None]))
    counts = np.vstack([by_class, by_class.sum(0)]).take(places, 1)

    def costs(between: Array) -> Array:
        terms = logs.k_log_k(between)
        return terms[-1] - terms[:-1].sum(0)

    low, high, steps = 0, len(places) - 1, 4
    below, above = costs(counts), costs(counts[:, -1:] - counts)
    while high - low > 1:
        checkpoint()
        tried: list[tuple[int, int, int]] = []
        while high - low > 1 and len(tried) < steps:
            cut = low + 1 + int((below[low + 1 : high] + above[low + 1 : high]).argmin())
            tried.append((low, cut, high))
            if high - cut >= cut - low:
                low, below[cut:high] = cut, costs(counts[:, cut:high] - counts[:, cut, None])
            else:
                high, above[low:cut] = cut, costs(counts[:, cut, None] - counts[:, low:cut])
        halves = np.diff(counts[:-1].T[HOST.integers(tried)], axis=1)
        for (_, cut, _), is_accepted in zip(
            tried, _worth_cutting(HOST, logs, halves, case), strict=True
        ):
            if not is_accepted:
                return
            yield int(places[cut])
        steps = min(2 * steps, DEEP_LEVELS)
