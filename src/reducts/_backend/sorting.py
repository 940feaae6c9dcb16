"""Sorting, with or without the order that sorts.

Sorting values is several times faster than finding their order. So where it can, a value carries
its position in its low bits: it is *packed*.
"""

import numpy as np

from .base import Array, Backend, slices
from .executor import in_pieces, run
from .primitives import numpy_on_cpu, take
from .tuning import FEWEST_PACKED, PACKED_AT_ONCE

_PACKABLE = ("float32", "float64", "int32", "int64")


@numpy_on_cpu
def sort(on: Backend, array: Array) -> Array:
    """A copy that is sorted along the last axis. NumPy sorts a long vector on several threads."""
    if on.name != "numpy":
        return on.xp.sort(array, axis=-1, stable=False)
    pieces = [ordered := array.copy()]
    # Finding the median costs an eighth of a sort, and leaves two halves that sort on their own.
    while len(pieces) < on.threads and array.ndim == 1 and len(pieces[0]) > on.small_tile // 2:
        run(on, lambda piece: piece.partition(len(piece) // 2), pieces)
        pieces = [half for it in pieces for half in (it[: len(it) // 2], it[len(it) // 2 :])]
    run(on, on.xp.ndarray.sort, pieces)
    return ordered


@numpy_on_cpu
def argsort(on: Backend, array: Array, *, stable: bool) -> Array:
    return on.wide(on.xp.argsort(array, axis=-1, stable=stable))


def sort_stably(on: Backend, keys: Array, span: int) -> tuple[Array, Array]:
    """Sort keys that lie in 0 .. span - 1. Return them and their original positions, as int64."""
    bits = (size := keys.shape[0]).bit_length()
    if span << bits >= 1 << 63:
        order = argsort(on, keys, stable=True)
        return take(on, on.wide(keys), order), order
    dtype = on.key_dtype(span << bits)

    def with_index(part: slice) -> Array:
        packed = on.cast(keys[part], dtype) << bits
        packed |= on.xp.arange(part.start, part.stop, dtype=dtype, device=on.device)
        return packed

    packed = sort(on, in_pieces(on, with_index, size, dtype))
    order = in_pieces(on, lambda part: packed[part] & ((1 << bits) - 1), size, on.xp.int64)
    return in_pieces(on, lambda part: packed[part] >> bits, size, on.xp.int64), order


def sort_with_order(on: Backend, matrix: Array) -> tuple[Array, Array]:
    """Sort each row of a matrix without NaN, and say where in its row each value was.

    Equal values may come in any order.
    """
    rows, length = matrix.shape
    if on.name == "numpy" and length >= FEWEST_PACKED and matrix.dtype.name in _PACKABLE:
        ordered, order = np.empty((rows, length), matrix.dtype), on.empty((rows, length), np.int64)
        for row in range(rows):
            _sort_packed(
                np.ascontiguousarray(matrix[row], matrix.dtype.name), ordered[row], order[row]
            )
        return ordered, order
    order = argsort(on, matrix, stable=False)
    places = order + length * on.arange(rows)[:, None] if rows > 1 else order
    return take(on, on.xp.reshape(matrix, (-1,)), places), order


def _sort_packed(values: Array, ordered: Array, order: Array) -> None:
    """Fill `ordered` and `order` for one NumPy vector.

    The position takes the place of a value's last bits if there is no other room for it. The few
    values that differ only in those bits are put in order afterwards.
    """
    low, high = _as_integers(np.array([values.min(), values.max()])).tolist()
    bits, keys = len(values).bit_length(), np.empty(len(values), np.int64)
    dropped = max(0, (high - low).bit_length() + bits - 62)
    for part in slices(len(values), PACKED_AT_ONCE):
        own = np.right_shift(_as_integers(values[part]), dropped, out=keys[part])
        own -= low >> dropped
        own <<= bits
        own |= np.arange(part.start, part.stop)
    keys.sort()
    np.bitwise_and(keys, (1 << bits) - 1, out=order)
    values.take(order, out=ordered, mode="clip")
    if dropped and len(descents := np.flatnonzero(ordered[1:] < ordered[:-1])):
        shared = np.unique_counts(keys[descents] >> bits).values
        starts, stops = keys.searchsorted([shared << bits, shared + 1 << bits])
        sizes = stops - starts
        places = np.repeat(stops - sizes.cumsum(), sizes) + np.arange(sizes.sum())
        mended = places[ordered[places].argsort()]
        ordered[places], order[places] = ordered[mended], order[mended]


def _as_integers(values: Array) -> Array:
    """A vector of int64 whose order is that of the values."""
    if values.dtype.kind == "i":
        return values.astype(np.int64, copy=False)
    # Read as integers, positive floats ascend and negative ones descend, so those are flipped.
    raw = values.view(f"i{values.itemsize}")
    keys = raw >> 8 * values.itemsize - 1
    keys &= np.iinfo(raw.dtype).max
    keys ^= raw
    return keys.astype(np.int64, copy=False)


@numpy_on_cpu
def unsort(on: Backend, values: Array, order: Array) -> Array:
    """Return `original`, given ``values = take(original, order)`` for a permutation `order`."""
    if on.name not in ("numpy", "cupy", "torch"):
        return on.xp.take(values, on.xp.argsort(order))
    original = on.xp.empty_like(values)
    original[order] = values
    return original
