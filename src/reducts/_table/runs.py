"""Finding cells and blocks in sorted keys.

A row's key holds its block number in the high bits and its class in the low `bits` bits. Once the
keys are sorted, each block is a contiguous *run*, and so is each cell (the rows of one class in a
block). The *edges* of runs are the indices at which they start, followed by the end of the last.
See partition.py for blocks and cells.
"""

from itertools import pairwise
from typing import NamedTuple

from .._backend.base import Array, Backend, even_slices, fetch
from .._backend.primitives import places, prefix_sums, take
from .._backend.sorting import sort, sort_with_order
from .._backend.tallies import count


class CellSizes(NamedTuple):
    """The sizes of cells and of their blocks, from which a measure is summed."""

    parts: Array
    """The size of each cell. Empty cells and those of pure blocks may be among them."""
    wholes: Array
    """The size of each cell's block, broadcastable to `parts`."""


def sort_with_weights(
    on: Backend, keys: Array, weights: Array | None
) -> tuple[Array, Array | None]:
    """Sort keys along their last axis, which has an entry per row, and flatten them.

    The second result holds the weight of each sorted key, or is None without weights.
    """
    if weights is None:
        return on.xp.reshape(sort(on, keys), (-1,)), None
    ordered, order = sort_with_order(on, on.xp.reshape(keys, (-1, keys.shape[-1])))
    return on.xp.reshape(ordered, (-1,)), on.xp.reshape(take(on, weights, order), (-1,))


def weight_before(on: Backend, edges: Array, weights: Array | None) -> Array:
    """The weight of the sorted keys before each edge. The size of a run is a difference of two."""
    return edges if weights is None else take(on, prefix_sums(on, weights), edges)


def cell_runs(
    on: Backend, keys: Array, weights: Array | None, bits: int, length: int
) -> tuple[Array, CellSizes]:
    """The edges and sizes of the cells in `keys`: sorted lists of one `length`, laid end to end.

    Neighbouring blocks of a single row are reported as one pure block. That changes no measure, and
    saves an edge for each of them.
    """
    # The XOR of neighbouring keys is non-zero at a new cell, and has a high bit at a new block.
    changes = on.empty((keys.shape[0] + 1,), keys.dtype)
    changes[1:-1] = keys[1:] ^ keys[:-1]
    changes[::length] = 1 << bits
    opens_block, opens_cell = changes >= 1 << bits, changes != 0
    # Three block starts in a row enclose two single rows, so drop the edge between those.
    opens_cell[1:-1] ^= opens_block[:-2] & opens_block[1:-1] & opens_block[2:]
    opens_cell[::length] = True
    edges = places(on, opens_cell)
    opens_block = take(on, opens_block, edges)
    before = weight_before(on, edges, weights)
    limits = take(on, before, places(on, opens_block))
    wholes = take(on, limits[1:] - limits[:-1], prefix_sums(on, opens_block[1:-1]))
    return edges, CellSizes(before[1:] - before[:-1], wholes)


def in_mixed_blocks(on: Backend, keys: Array, bits: int) -> Array:
    """The indices of the sorted keys whose block holds more than one class."""
    changes = keys[1:] ^ keys[:-1]
    opens_block = changes >= 1 << bits
    class_changes = on.xp.nonzero((changes != 0) ^ opens_block)[0]
    if not class_changes.shape[0]:
        return class_changes
    block = prefix_sums(on, opens_block)
    mixed = count(on, take(on, block, class_changes), keys.shape[0]) > 0
    return on.xp.nonzero(take(on, mixed, block))[0]


def whole_blocks(on: Backend, keys: Array, bits: int) -> list[slice]:
    """Cut sorted keys into slices of about a small tile, for threads, without cutting a block."""
    size = keys.shape[0]
    if size <= on.small_tile:
        return [slice(0, size)]
    pivots = take(on, keys, on.integers([part.start for part in even_slices(size, on.small_tile)]))
    edges = sorted({*fetch(on.xp.searchsorted(keys, pivots >> bits << bits)), size})
    return [slice(*pair) for pair in pairwise(edges)]
