"""Intersecting bitsets that are gathered from a table, and counting what they have in common.

A `table` has shape (sets, words), as in `bits`. An `index` picks rows of it, and its first axis
runs over the *layers*: the sets that are intersected to give one result.
"""

import math

from . import cuda
from .base import Array, Backend
from .bits import count_bits, popcount
from .compiling import loops_for
from .primitives import numpy_on_cpu, take

_MOST_LAYERS = 8
"""The most layers for one fused pass, since that is compiled for each number of them."""


@numpy_on_cpu
def common(on: Backend, table: Array, index: Array, within: Array | None = None) -> Array:
    """Intersect sets: row i of the result is the AND of ``table[index[k, i]]`` over all k.

    If `within` is given, its row i or its only row is included too.
    """
    shape = index.shape[1], table.shape[1]
    if on.name == "cupy":
        return cuda.common(on, table, *_few_layers(on, table, index, within))
    if loops := loops_for(on, math.prod(shape)):
        sets = on.empty(shape, on.xp.int64)
        loops.common(sets, table, on.xp.ascontiguousarray(index), within)
        return sets
    sets = take(on, table, index[0, :])
    for layer in range(1, index.shape[0]):
        sets &= take(on, table, index[layer, :])
    if within is not None:
        sets &= within
    return sets


@numpy_on_cpu
def count_common(on: Backend, table: Array, index: Array, within: Array | None = None) -> Array:
    """A matrix whose row g holds the sizes of the sets that `common` gives for ``index[:, g]``.

    There may be many layers, or many such groups, but not both.
    """
    sizes = on.empty(index.shape[1:], on.xp.int64)
    loops = loops_for(on, math.prod(sizes.shape) * table.shape[1])
    if not loops and on.name != "cupy":
        for group in range(sizes.shape[0]):
            sizes[group, :] = count_bits(on, common(on, table, index[:, group, :], within))
        return sizes
    index, within = _few_layers(on, table, index, within)
    if on.name == "cupy":
        return cuda.count_common(on, table, index, within)
    # Numba unrolls a loop over a tuple. Repeating a layer halves the lengths to compile it for.
    layers = tuple(on.xp.ascontiguousarray(index))
    loops.count_common(sizes, table, layers + layers[1:2] * (len(layers) % 2), within)
    return sizes


@numpy_on_cpu
def common_but_one(on: Backend, table: Array, index: Array, within: Array) -> Array:
    """The members of each set of `within` that are missing from exactly one group's `common`.

    `index` has shape (layers, groups, sets), with one or two layers. `within` is overwritten.
    """
    if on.name == "cupy":
        return cuda.common_but_one(on, table, index, within)
    # `within` keeps those that no group has lacked so far, and `once` those that one has at most.
    once = on.xp.asarray(within, copy=True)
    if loops := loops_for(on, math.prod(within.shape)):
        loops.common_but_one(once, table, on.xp.ascontiguousarray(index), within)
    else:
        for group in range(index.shape[1]):
            holds = common(on, table, index[:, group, :])
            once &= holds
            once |= within
            within &= holds
    once ^= within
    return once


def _few_layers(
    on: Backend, table: Array, index: Array, within: Array | None
) -> tuple[Array, Array | None]:
    """Intersect the leading layers into `within`, until one fused pass can take the others."""
    if len(index) > _MOST_LAYERS:
        within = common(on, table, index[:-_MOST_LAYERS].reshape(-1, index.shape[-1]), within)
        index = index[-_MOST_LAYERS:]
    return index, within


@numpy_on_cpu
def count_shared(on: Backend, firsts: Array, seconds: Array) -> Array:
    """A matrix whose entry [i, j] counts the members common to ``firsts[i]`` and ``seconds[j]``."""
    shape = firsts.shape[0], seconds.shape[0]
    if on.name == "cupy":
        index = on.xp.broadcast_to(on.arange(shape[0])[None, :, None], (1, *shape))
        return cuda.count_common(on, firsts, index, seconds)
    if loops := loops_for(on, math.prod(shape) * firsts.shape[1]):
        sizes = on.empty(shape, on.xp.int64)
        loops.count_shared(sizes, firsts, seconds)
        return sizes
    return count_bits(on, firsts[:, None, :] & seconds)


@numpy_on_cpu
def count_down(on: Backend, table: Array, rows: Array | None, words: Array) -> Array:
    """For each column of ``table[rows]``, count the members that it shares with the set `words`.

    Here the words of each set run down a column. If `rows` is None, the whole table is used.
    """
    if loops := loops_for(on, words.shape[0] * table.shape[1]):
        sizes = on.xp.zeros(table.shape[1], on.xp.int64)
        loops.count_down(sizes, table, on.arange(len(words)) if rows is None else rows, words)
        return sizes
    if on.name != "numpy":
        shared = (table if rows is None else take(on, table, rows)) & words[:, None]
        return on.xp.sum(popcount(on, shared), axis=0, dtype=on.xp.int64)
    if rows is None:
        shared = table & words[:, None]
    else:
        shared = table.take(rows, 0)
        shared &= words[:, None]
    counts = on.xp.bitwise_count(shared.view("uint64"))
    return on.xp.add.reduce(counts, 0, "uint16" if len(words) < 1024 else "uint32").astype("int64")
