"""Blocks of rows that agree on some attributes, refined step by step.

A *cell* is the rows of one class within a block. A block with a single cell is settled: no
attribute can change what it contributes to any measure, so its rows are dropped.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TypeAlias

from ..._backend.base import HOST, Array, Backend, DType, even_slices, fetch
from ..._backend.bits import count_bits, pack
from ..._backend.executor import run
from ..._backend.primitives import prefix_sums, run_edges, sort_stably, take
from ..._backend.tallies import count

Term: TypeAlias = Callable[[Array, Array], Array]
"""What a cell adds to a measure, from its size and its block's; 0 if it is empty or settled."""


def rivals(parts: Array, wholes: Array) -> Array:
    """The term that counts each conflict twice, once from either row."""
    terms = wholes - parts
    terms *= parts
    return terms


@dataclass(frozen=True)
class Codes:
    """A nominal table: `columns[a, i]` is below `widths[a]`, and `labels[i]` below `classes`."""

    on: Backend
    columns: Array
    widths: list[int]
    labels: Array
    classes: int
    value_bits: dict[int, tuple[Array, Array]] = field(default_factory=dict, repr=False)
    """For a value, the rows that have it in each column and their number, once they are needed."""

    @cached_property
    def widest(self) -> int:
        return max(self.widths)

    @cached_property
    def narrowest(self) -> int:
        return min(self.widths)


@dataclass(frozen=True)
class Partition:
    """The unsettled rows, each with its block number and class."""

    codes: Codes
    rows: Array | None
    """Positions in the table, or None while these are all its rows in their order."""
    block: Array
    label: Array
    """Both may be int32."""
    blocks: int
    parts: Array
    """Cell sizes. Empty and settled cells may be among them."""
    wholes: Array
    """The size of each cell's block, broadcastable to `parts`."""
    _cells: dict[int, Array] = field(default_factory=dict, init=False, repr=False)

    @property
    def size(self) -> int:
        return int(self.label.shape[0])

    @property
    def is_sparse(self) -> bool:
        """Whether picking out its rows first is cheaper than working on whole columns."""
        return bool(self.codes.on.tuning.cells_per_gather * self.size < self.codes.labels.shape[0])

    def cells(self, class_stride: int) -> Array:
        """Each row's ``class * class_stride + block`` as int32, kept for the next batch."""
        if (cells := self._cells.get(class_stride)) is None:
            on, xp = self.codes.on, self.codes.on.xp
            cells = on.cast(self.label, xp.int32) * class_stride
            cells += on.cast(self.block, xp.int32)
            self._cells[class_stride] = cells
        return cells

    @cached_property
    def cell_bits(self) -> tuple[Array, Array]:
        """The members of each cell, as a bitset, and their number."""
        on, classes = self.codes.on, self.codes.classes
        cells = on.xp.astype(self.label, on.xp.uint8) * self.blocks
        if self.blocks > 1:
            cells += on.xp.astype(self.block, on.xp.uint8)
        bits = pack(on, cells == on.arange(classes * self.blocks, on.xp.uint8)[:, None])
        return bits, count_bits(on, bits)

    def total(self, term: Term) -> int:
        return int(self.codes.on.xp.sum(term(self.parts, self.wholes))) if self.blocks else 0

    def positions(self, index: Array) -> Array:
        return index if self.rows is None else take(self.codes.on, self.rows, index)


def suits_counting(on: Backend, table_size: int, rows: int) -> bool:
    return table_size <= min(on.tuning.table_per_row * rows + on.tuning.free_table, 1 << 30)


def one_block(codes: Codes, rows: Array | None = None) -> Partition:
    """The partition by no attributes."""
    partition = all_rows(codes, rows)
    return _settled(codes) if max(fetch(partition.parts)) == partition.size else partition


def all_rows(codes: Codes, rows: Array | None = None) -> Partition:
    """One block, kept even if it is settled."""
    on = codes.on
    label = codes.labels if rows is None else take(on, codes.labels, rows)
    size = label.shape[0]
    if size * codes.widest * codes.classes >= 1 << 63:
        raise ValueError("rows × classes × distinct values of a column must stay below 2**63")
    label = on.cast(label, on.index_dtype(codes.classes))
    parts = count(on, label, codes.classes)
    return Partition(codes, rows, on.full(size, 0, label.dtype), label, 1, parts, on.full(1, size))


def _settled(codes: Codes) -> Partition:
    nothing = codes.on.full(0, 0)
    return Partition(codes, nothing, nothing, nothing, 0, nothing, nothing)


def refine(partition: Partition, attributes: Sequence[int]) -> Partition:
    """Split the blocks by further attributes, as many at a time as fit one sort key."""
    codes = partition.codes
    done = 0
    while done < len(attributes) and partition.blocks:
        room = (1 << 62 - partition.size.bit_length()) // codes.classes
        span, stop = partition.blocks * codes.widths[attributes[done]], done + 1
        while stop < len(attributes) and span * codes.widths[attributes[stop]] <= room:
            span *= codes.widths[attributes[stop]]
            stop += 1
        by_counting = suits_counting(codes.on, span * codes.classes, partition.size)
        partition = (_by_counting if by_counting else _by_sorting)(
            partition, attributes[done:stop], span
        )
        done = stop
    return partition


def block_keys(partition: Partition, attributes: Sequence[int], part: slice = slice(None)) -> Array:
    """Each row's block and values as the digits of one number, with room for its class."""
    codes, rows, span = partition.codes, partition.rows, part
    on, widths = codes.on, codes.widths
    if rows is not None and part != slice(None):
        # These rows ascend only until they have been sorted by block.
        rows = rows[part]
        span = slice(int(on.xp.min(rows)), int(on.xp.max(rows)) + 1)
        rows = rows - span.start
    columns = codes.columns[:, span]
    digits = [(columns[a, :], widths[a]) for a in attributes if widths[a] > 1]
    # Digits merge in the narrowest type that holds them, at a fraction of the cost of int64.
    if rows is None or on.tuning.cells_per_gather * rows.shape[0] >= columns.shape[1]:
        digits = _merged(on, digits, codes.columns.dtype, 1 << 8)
    if rows is not None:
        digits = [(take(on, digit, rows), width) for digit, width in digits]
    if len(digits) > 2:
        digits = _merged(on, digits, on.xp.int32, 1 << 30)
    most = math.prod(width for _, width in digits) * partition.blocks * codes.classes
    keys = on.cast(partition.block[part], on.index_dtype(most))
    for digit, width in digits:
        keys = keys * width
        keys += digit
    return keys


def _merged(
    on: Backend, digits: list[tuple[Array, int]], dtype: DType, limit: int
) -> list[tuple[Array, int]]:
    merged = digits[:1]
    for digit, width in digits[1:]:
        high, high_width = merged[-1]
        if high_width * width > limit:
            merged.append((digit, width))
        else:
            high = on.cast(high, dtype) * width
            high += digit
            merged[-1] = high, high_width * width
    return merged


def _by_counting(partition: Partition, attributes: Sequence[int], span: int) -> Partition:
    codes, on, xp = partition.codes, partition.codes.on, partition.codes.on.xp
    # Each run of rows has a table of its own, which should be small beside it.
    most = max(on.small_tile, 2 * codes.classes * span)
    runs = even_slices(partition.size, most) if partition.size > most else [slice(None)]

    def counted(part: slice) -> tuple[Array, Array]:
        keys = block_keys(partition, attributes, part)
        cells = _cells(on.cast(partition.label[part], keys.dtype), span, keys)
        return keys, count(on, cells, codes.classes * span)

    keys, tables = zip(*run(on, counted, runs), strict=True)
    parts = xp.reshape(sum(tables[1:], tables[0]), (codes.classes, span))
    del tables
    wholes = xp.sum(parts, axis=0)
    mixed = xp.max(parts, axis=0) < wholes
    numbers = prefix_sums(on, mixed, on.index_dtype(span))
    blocks = fetch(numbers[-1])
    all_stay = blocks == int(xp.count_nonzero(wholes))

    def renumbered(at: int) -> list[Array]:
        if all_stay:
            return [take(on, numbers, keys[at])]
        kept = xp.nonzero(take(on, mixed, keys[at]))[0]
        block = take(on, numbers, take(on, keys[at], kept))
        kept += runs[at].start or 0
        return [block, partition.positions(kept), take(on, partition.label, kept)]

    fields = list(zip(*run(on, renumbered, range(len(runs))), strict=True))
    keys = ()
    block, *rest = run(on if runs[1:] else HOST, lambda a: xp.concat(a) if a[1:] else a[0], fields)
    rows, label = rest or (partition.rows, partition.label)
    return Partition(codes, rows, block, label, blocks, parts, wholes)


def _cells(high: Array, base: int, low: Array) -> Array:
    cells = high * base
    cells += low
    return cells


def _by_sorting(partition: Partition, attributes: Sequence[int], span: int) -> Partition:
    codes, classes = partition.codes, partition.codes.classes
    on, label = codes.on, partition.label
    cells, order = sort_stably(
        on, _cells(block_keys(partition, attributes), classes, label), span * classes
    )
    if not (kept := _in_mixed_blocks(on, cells, classes)).shape[0]:
        return _settled(codes)
    cells = take(on, cells, kept)
    order = partition.positions(take(on, order, kept))
    edges, keys = run_edges(on, cells), cells // classes
    block = prefix_sums(on, keys[1:] != keys[:-1])
    blocks = fetch(block[-1]) + 1
    keys *= classes
    cells -= keys
    del keys, kept
    wholes = take(on, count(on, block, blocks), take(on, block, edges[:-1]))
    return Partition(codes, order, block, cells, blocks, edges[1:] - edges[:-1], wholes)


def _in_mixed_blocks(on: Backend, cells: Array, classes: int) -> Array:
    """The places, among sorted cells, of those whose block holds two classes."""
    keys = cells // classes
    new_block = keys[1:] != keys[:-1]
    del keys
    clashes = on.xp.nonzero((cells[1:] != cells[:-1]) & ~new_block)[0]
    if not clashes.shape[0]:
        return clashes
    block = prefix_sums(on, new_block)
    mixed = count(on, take(on, block, clashes), cells.shape[0]) > 0
    return on.xp.nonzero(take(on, mixed, block))[0]
