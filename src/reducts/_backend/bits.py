"""Operations on bitsets.

A set is a vector of int64 *words*, with member j in bit ``j % 64`` of word ``j // 64``. In an array
of sets, the words run along the last axis unless a function says otherwise. Words are signed
because Torch can neither shift nor sort uint64. An *octet* is a uint8 that holds eight members.
"""

import math
from functools import cache
from typing import Any

from . import cuda
from .base import HOST, Array, Backend, Device
from .compiling import loops_for
from .primitives import numpy_on_cpu, prefix_sums, take


def words_for(bits: int) -> int:
    """The number of words that hold this many bits."""
    return -(-bits // 64)


@numpy_on_cpu
def popcount(on: Backend, words: Array) -> Array:
    """The number of set bits in each word. The integer type depends on the backend."""
    xp = on.xp
    if on.name in ("numpy", "cupy"):
        # Signed input would be counted by its absolute value.
        return xp.bitwise_count(words.view(xp.uint64))
    if on.name == "torch":
        # Looking up each 16 bits moves a quarter of the bytes that the shifts below do.
        quarters = words.reshape(-1).contiguous().view(xp.uint16).int()
        found = _counts_of_16_bits(xp, on.device).index_select(0, quarters)
        return found.view(*words.shape, 4).sum(-1, dtype=xp.uint8)
    counts = words - ((words >> 1) & 0x5555555555555555)
    counts = (counts & 0x3333333333333333) + ((counts >> 2) & 0x3333333333333333)
    counts += counts >> 4
    counts &= 0x0F0F0F0F0F0F0F0F
    counts *= 0x0101010101010101
    counts >>= 56
    return counts


@numpy_on_cpu
def count_bits(on: Backend, words: Array) -> Array:
    """The number of members of each set, as int64: shape (..., words) becomes (...)."""
    xp, (*outer, length) = on.xp, words.shape
    if on.name == "cupy" and words.size:
        sets = words.reshape(-1, length)
        return cuda.count_common(on, sets, on.arange(len(sets))[None, None], None).reshape(outer)
    counts = popcount(on, words)
    if on.name != "numpy":
        return on.wide(xp.sum(counts, axis=-1, dtype=on.key_dtype(64 * length)))
    # A narrower accumulator sums faster, and on short sets einsum has the least overhead.
    if words.shape[-1] < 256 and counts.size > 4096:
        return on.wide(xp.einsum("...i->...", counts, dtype=xp.uint16))
    narrowest = xp.min_scalar_type(max(64 * words.shape[-1], 256))
    return xp.add.reduce(counts, axis=-1, dtype=narrowest).astype(xp.int64)


@numpy_on_cpu
def count_before(on: Backend, sets: Array, edges: Array) -> Array:
    """For each row of a matrix of sets, its members in the words before each of the `edges`.

    The edges must ascend.
    """
    if loops := loops_for(on, math.prod(sets.shape)):
        sizes = on.empty((sets.shape[0], edges.shape[0]), on.xp.int64)
        loops.count_before(sizes, sets, edges)
        return sizes
    return take(on, prefix_sums(on, popcount(on, sets)), edges, 1)


@cache
def _counts_of_16_bits(xp: Any, device: Device) -> Array:
    """A look-up table of the number of set bits in each 16-bit value."""
    counts = HOST.xp.bitwise_count(HOST.arange(1 << 16))
    return xp.asarray(counts, dtype=xp.uint8, device=device)


@numpy_on_cpu
def or_of_xors(on: Backend, lefts: Array, rights: Array) -> Array:
    """An array whose entry [w, i, j] is the OR of ``lefts[k, w, i] ^ rights[k, w, j]`` over k."""
    shape = *lefts.shape[1:], rights.shape[2]
    if loops := loops_for(on, math.prod(shape)):
        bits = on.empty(shape, lefts.dtype)
        loops.or_of_xors(bits, *map(on.xp.ascontiguousarray, (lefts, rights)))
        return bits
    lefts, rights = lefts[:, :, :, None], rights[:, :, None, :]
    if on.name == "cupy":
        return cuda.or_of_xors(lefts, rights)
    bits = lefts[0, ...] ^ rights[0, ...]
    for plane in range(1, lefts.shape[0]):
        bits |= lefts[plane, ...] ^ rights[plane, ...]
    return bits


def first_bits(on: Backend, size: int) -> Array:
    """The set of the numbers 0 .. size - 1."""
    words = on.full(words_for(size), -1)
    if size % 64:
        words[-1] = (1 << size % 64) - 1
    return words


@numpy_on_cpu
def pack(on: Backend, flags: Array) -> Array:
    """Pack the last axis of a boolean array into words, padded with zeros."""
    xp = on.xp
    *outer, length = flags.shape
    if on.name == "numpy":
        octets = packed = xp.packbits(flags, axis=-1, bitorder="little")
        if length % 64:
            octets = xp.zeros((*outer, 8 * words_for(length)), dtype=xp.uint8)
            octets[..., : packed.shape[-1]] = packed
        return octets_to_words(on, octets)
    if on.name == "cupy" and flags.size:
        return pack_equal(on, flags, True)
    padded = on.full((*outer, 64 * words_for(length)), 0, xp.bool)
    padded[..., :length] = flags
    lanes = xp.reshape(padded, (*outer, 8 * words_for(length), 8))
    return octets_to_words(on, lanes_to_octets(on, xp.moveaxis(lanes, -1, 0)))


@numpy_on_cpu
def unpack(on: Backend, words: Array) -> Array:
    """Unpack words into 64 booleans each. This undoes `pack`, but keeps its padding."""
    xp = on.xp
    if on.name == "numpy":
        octets = xp.ascontiguousarray(words, dtype="<i8").view(xp.uint8)
        return xp.unpackbits(octets, axis=-1, bitorder="little").view(xp.bool)
    *outer, length = words.shape
    return xp.reshape((words[..., None] >> on.arange(64)) & 1 != 0, (*outer, 64 * length))


@numpy_on_cpu
def pack_equal(on: Backend, array: Array, value: int) -> Array:
    """The same as ``pack(on, array == value)``, in one pass on CuPy."""
    if on.name == "cupy" and array.size:
        *outer, length = array.shape
        return cuda.pack_equal(on, array.reshape(-1, length), value).reshape(*outer, -1)
    return pack(on, array == value)


@numpy_on_cpu
def pack_at_least(on: Backend, matrix: Array, levels: int) -> Array:
    """Sets of shape (rows, levels, words): set [i, r] holds each j with ``matrix[i, j] >= r``."""
    return pack(on, matrix[:, None, :] >= on.xp.astype(on.arange(levels), matrix.dtype)[:, None])


@numpy_on_cpu
def lanes_to_octets(on: Backend, lanes: Array) -> Array:
    """Merge eight boolean arrays into one uint8 array, whose bit k comes from ``lanes[k]``."""
    xp = on.xp
    if on.name == "cupy":
        rows = xp.arange(7, -1, -1)[:, None]
        return cuda.digits(on, lanes.reshape(8, -1), rows, 2).reshape(lanes.shape[1:])
    native = on.name in ("numpy", "torch")
    lanes = lanes.view(xp.uint8) if native else xp.astype(lanes, xp.uint8)
    octets = lanes[7, ...] + lanes[7, ...]
    for lane in range(6, 0, -1):
        octets += lanes[lane, ...]
        octets += octets
    octets += lanes[0, ...]
    return octets


def octets_to_words(on: Backend, octets: Array) -> Array:
    """Join every eight octets of the last axis into a word, least significant first."""
    xp = on.xp
    *outer, length = octets.shape
    if on.name in ("numpy", "cupy"):
        return xp.ascontiguousarray(octets).view("<i8")
    if on.name == "torch" and length:
        return xp.reshape(octets.reshape(-1).view(xp.int64), (*outer, length // 8))
    grouped = on.wide(xp.reshape(octets, (*outer, length // 8, 8)))
    return xp.sum(grouped << (8 * on.arange(8)), axis=-1)


@numpy_on_cpu
def set_bits(on: Backend, words: Array) -> Array:
    """The members of one set, in ascending order. Empty octets or words are not unpacked."""
    xp = on.xp
    if on.name == "numpy":
        units, shift = xp.ascontiguousarray(words, dtype="<i8").view(xp.uint8), 3
        filled = xp.nonzero(units != 0)[0]
        flags = xp.unpackbits(units.take(filled), bitorder="little").view(xp.bool)
    else:
        filled, shift = xp.nonzero(words != 0)[0], 6
        flags = unpack(on, take(on, words, filled))
    found = xp.nonzero(flags)[0]
    members = take(on, filled << shift, found >> shift)
    members |= found & ((1 << shift) - 1)
    return members
