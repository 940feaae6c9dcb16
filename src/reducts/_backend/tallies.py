"""Counting and combining values by key, where a *key* is a position in a table of results.

As in `primitives`, each library's own operation comes first, and portable code is the fallback.

On a GPU, neighbouring threads add into different copies of a small table, its *lanes*, so that they
do not queue at the commonest key. The lanes are combined at the end.
"""

import math
from collections.abc import Iterable
from typing import Literal

from . import cuda
from .base import Array, Backend, DType
from .compiling import loops_for
from .primitives import numpy_on_cpu, prefix_sums, take
from .sorting import sort_stably, unsort
from .tuning import KEYS_PER_LANE_ENTRY, MOST_LANE_ENTRIES, MOST_LANES

_LARGEST = (1 << 63) - 1


@numpy_on_cpu
def count(on: Backend, keys: Array, size: int, weights: Array | None = None) -> Array:
    """How often each of 0 .. size - 1 occurs among `keys`, as int64.

    If `weights` is given, it is broadcast against `keys`, and says how much each counts for.
    """
    if weights is not None and on.name == "numpy":
        # Repeating the weights first is several times faster than having `add.at` broadcast them.
        repeated = on.empty(keys.shape, on.xp.int64)
        repeated[...] = weights
        return _add_on_host(on, on.xp.zeros(size, on.xp.int64), keys.ravel(), repeated.ravel())
    if weights is not None:
        keys, weights = (on.xp.reshape(it, (-1,)) for it in on.xp.broadcast_arrays(keys, weights))
        return scatter_add(on, keys, weights, size)
    if on.name == "numpy":
        return _add_on_host(on, on.xp.zeros(size, on.xp.int64), keys.ravel(), None)
    # On a GPU, bincount would read the keys' range back first.
    return on.wide(count_batches(on, [keys], size, math.prod(keys.shape)))


def count_batches(on: Backend, batches: Iterable[Array], size: int, total: int) -> Array:
    """Like `count`, for `total` keys that arrive in batches. The counts may be int32."""
    lanes = _lanes(on, size, total, 0, on.key_dtype(total))
    for keys in batches:
        _add(on, lanes, on.xp.reshape(keys, (-1,)), None)
    return _added_up(on, lanes, size)


@numpy_on_cpu
def count_grid(
    on: Backend,
    matrix: Array,
    scale: int,
    across: Array,
    step: int,
    size: int,
    weights: Array | None = None,
) -> Array:
    """Count the keys ``matrix[i, j] * scale + across[j] + i * step``, which lie below `size`.

    `across` must be int32. The counts may be int32 too, where that holds their sum. With
    `weights`, the keys of column j count for ``weights[j]``.
    """
    xp, cells = on.xp, math.prod(matrix.shape)
    if loops := loops_for(on, cells):
        table = xp.zeros(size, on.key_dtype(cells) if weights is None else xp.int64)
        loops.count_grid(table, xp.ascontiguousarray(matrix), scale, across, step, weights)
        return table
    down = xp.arange(0, matrix.shape[0] * step, step, dtype=xp.int32, device=on.device)[:, None]
    if on.name == "cupy":
        lanes = _lanes(on, size, cells, 0, on.key_dtype(cells) if weights is None else xp.int64)
        cuda.scatter("add", lanes, weights, (matrix, scale), (across, 1), (down, 1))
        return _added_up(on, lanes, size)
    if is_fused := on.name == "torch" and weights is None:
        lanes = _lanes(on, size, cells, 0, on.key_dtype(cells))
        keys = _in_lanes(on, lanes, across).add(matrix, alpha=scale)
    else:
        keys = xp.astype(matrix, xp.int32)
        keys *= scale
        keys += across
    if matrix.shape[0] > 1:
        keys += down
    if not is_fused:
        return count(on, keys, size, weights)
    _add(on, lanes.view(1, -1), keys.reshape(-1), None)
    return _added_up(on, lanes, size)


@numpy_on_cpu
def count_rows(on: Backend, keys: Array, rows: Array, size: int, weights: Array | None) -> Array:
    """Like `count`, for the keys in some rows of a matrix. `weights` has an entry for each row."""
    if loops := loops_for(on, rows.shape[0] * keys.shape[1]):
        table = on.full(size, 0)
        loops.count_rows(table, keys, rows, weights)
        return table
    return count(on, take(on, keys, rows), size, None if weights is None else weights[:, None])


def running_counts(on: Backend, keys: Array, size: int, weights: Array) -> tuple[Array, Array]:
    """For each key, the weight of the equal keys before it; and the table of all their weights.

    Both have the type of `weights`, which must hold their sum.
    """
    if loops := loops_for(on, keys.shape[0]):
        earlier, table = on.xp.empty_like(weights), on.full(size, 0, weights.dtype)
        loops.running_counts(earlier, table, keys, weights)
        return earlier, table
    ordered, order = sort_stably(on, keys, size)
    running = prefix_sums(on, take(on, weights, order), weights.dtype)
    limits = take(on, running, on.xp.searchsorted(ordered, on.arange(size + 1)))
    earlier = unsort(on, running[:-1], order)
    earlier -= take(on, limits, keys)
    return earlier, on.xp.diff(limits)


@numpy_on_cpu
def scatter_add(on: Backend, index: Array, values: Array, size: int) -> Array:
    """For each k in 0 .. size - 1, the int64 sum of the values whose `index` is k."""
    if on.name == "numpy":
        return _add_on_host(on, on.full(size, 0), index, on.wide(values))
    lanes = _lanes(on, size, index.shape[0], 0, on.xp.int64)
    _add(on, lanes, index, on.wide(values) if on.name != "cupy" else values)
    return _added_up(on, lanes, size)


@numpy_on_cpu
def scatter_min(on: Backend, table: Array, index: Array, values: Array) -> Array:
    """Lower each ``table[index[i]]`` to ``values[i]`` where that is smaller, and return the table.

    The table is an int32 vector, and may be changed in place. The values must not be negative.
    """
    xp = on.xp
    if on.name in ("numpy", "cupy"):
        xp.minimum.at(table, index, values)
        return table
    if on.name == "torch":
        return table.scatter_reduce_(0, index, values, "amin")
    own = on.arange(table.shape[0]) << 31
    keys = xp.sort(xp.concat([own | on.wide(table), index << 31 | on.wide(values)]))
    return xp.astype(xp.take(keys, xp.searchsorted(keys, own)) - own, table.dtype)


@numpy_on_cpu
def reduce_runs(
    on: Backend,
    array: Array,
    starts: Array,
    run_of: Array,
    longest: int,
    operation: Literal["bitwise_or", "minimum"],
) -> Array:
    """Reduce consecutive runs of int64 values on the last axis: (..., length) to (..., runs).

    `starts` holds the first position of each run, and `run_of` the run of each position. No run may
    be empty or longer than `longest`.
    """
    xp, (*outer, length), runs = on.xp, array.shape, starts.shape[0]
    combine = getattr(xp, operation)
    if on.name == "numpy":
        return combine.reduceat(array, starts, axis=-1)
    if on.name == "cupy":
        sets, is_or = math.prod(outer), operation == "bitwise_or"
        lanes = _lanes(on, sets * runs, 0 if is_or else array.size, 0 if is_or else _LARGEST)
        terms = (run_of, 1), (on.arange(sets)[:, None], runs)
        cuda.scatter(operation, lanes, array.reshape(sets, length), *terms)
        return (lanes[0] if is_or else lanes.min(axis=0))[: sets * runs].reshape(*outer, runs)
    if on.name == "torch" and operation == "minimum" and not outer:
        lanes = _lanes(on, runs, length, _LARGEST)
        lanes.view(-1).scatter_reduce_(0, on.wide(_in_lanes(on, lanes, run_of)), array, "amin")
        return lanes.amin(0)[:runs]
    # Doubling: after each pass an element covers twice as much of the rest of its run.
    position = on.arange(length)
    last = take(on, xp.concat([starts[1:], on.full(1, length)]) - 1, run_of)
    for power in range((longest - 1).bit_length()):
        ahead = xp.minimum(position + (1 << power), last)
        array = combine(array, take(on, array, ahead, len(outer)))
    return take(on, array, starts, len(outer))


def _lanes(on: Backend, size: int, keys: int, fill: int, dtype: DType = None) -> Array:
    """Make the lanes for a table of `size` entries that will receive `keys` keys.

    Each lane is a row. Their number is a power of two, and 1 on a CPU. Several lanes are padded, so
    that they fall on different memory banks.
    """
    entries = min(keys // KEYS_PER_LANE_ENTRY, MOST_LANE_ENTRIES) if on.is_gpu else 0
    lanes = 1 << min(MOST_LANES, max(1, entries // max(size, 1))).bit_length() - 1
    return on.full((lanes, size if lanes == 1 else (size + 7) // 16 * 16 + 8), fill, dtype)


def _added_up(on: Backend, lanes: Array, size: int) -> Array:
    """Sum the lanes into one table, without their padding."""
    if lanes.shape[0] == 1:
        return lanes[0, :]
    return on.xp.sum(lanes, axis=0, dtype=lanes.dtype)[:size]


def _add(on: Backend, lanes: Array, index: Array, values: Array | None) -> None:
    """Add the values into the lanes at `index`, in place. None stands for ones."""
    xp, size = on.xp, lanes.shape[1]
    if on.name == "cupy":
        cuda.scatter("add", lanes, values, (index, 1))
    elif on.name == "torch" and on.is_gpu:
        ones = on.full(1, 1, lanes.dtype).expand(index.shape)
        values = ones if values is None else values
        lanes.view(-1).index_add_(0, _in_lanes(on, lanes, index), values)
    elif on.name in ("numpy", "torch"):
        _add_on_host(on, lanes[0, :], index, values)
    else:
        order = xp.argsort(index)
        edges = xp.searchsorted(on.wide(xp.take(index, order)), on.arange(size + 1))
        if values is not None:
            edges = xp.take(xp.cumulative_sum(xp.take(values, order), include_initial=True), edges)
        lanes[0, :] += xp.astype(xp.diff(edges), lanes.dtype)


@numpy_on_cpu
def _add_on_host(on: Backend, table: Array, index: Array, values: Array | None) -> Array:
    if loops := loops_for(on, index.shape[0]):
        loops.count(table, index, values)
    else:
        # bincount takes a third longer, since it finds the keys' range first.
        on.xp.add.at(table, on.wide(index), table.dtype.type(1) if values is None else values)
    return table


def _in_lanes(on: Backend, lanes: Array, index: Array) -> Array:
    """For Torch, turn an index into one into the flattened lanes, using the lanes in turn."""
    (count, stride), size = lanes.shape, index.shape[0]
    if count == 1:
        return index if index.element_size() >= 4 else index.int()
    offsets, whole = on.arange(count, on.key_dtype(count * stride)) * stride, size - size % count
    moved = on.empty((size,), offsets.dtype)
    on.xp.add(index[:whole].reshape(-1, count), offsets, out=moved[:whole].view(-1, count))
    moved[whole:] = index[whole:]
    return moved
