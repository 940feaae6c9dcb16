"""Partitions of a table's rows by the values of some attributes.

- A *block* is a group of rows that agree on all those attributes: an equivalence class of the
  indiscernibility relation. Adding an attribute *refines* the partition, by splitting its blocks.
- A *cell* is the rows of one class within a block.
- A block is *pure* if all its rows have one class, and *mixed* otherwise. The pure blocks together
  are the positive region.
- The *width* of an attribute is the number of codes that its values may take.
- The *size* of a cell or a block is the total weight of its rows (see cases.py).

The nominal measures are sums over cells, to which a pure block adds nothing. It can only split into
pure blocks, so its rows can be removed for good, and a search has fewer rows at each step.

Cell sizes are found by counting into a table of classes × blocks if that is small enough, and
otherwise by sorting the rows (see runs.py).
"""

import math
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeAlias

from .._backend.base import Array, Backend, DType, even_slices, fetch
from .._backend.bits import count_bits, pack
from .._backend.executor import in_pieces, joined, run
from .._backend.primitives import prefix_sums, run_edges, take
from .._backend.sorting import sort_stably
from .._backend.tallies import count
from .cases import ONE_EACH, Cases
from .runs import (
    CellSizes,
    cell_runs,
    in_mixed_blocks,
    sort_with_weights,
    weight_before,
    whole_blocks,
)

Term: TypeAlias = Callable[[Array, Array], Array]
"""What each cell adds to a measure, given the sizes of the cells and the sizes of their blocks.

It must be 0 for an empty cell, and for the cell of a pure block.
"""


def rivals(parts: Array, wholes: Array) -> Array:
    """The `Term` for conflicts: the size of a cell times the number of other rows in its block.

    A conflict is a pair of rows with the same block and different classes. The sum over all cells
    counts each one twice, once from either row.
    """
    terms = wholes - parts
    terms *= parts
    return terms


@dataclass(frozen=True)
class Codes:
    """A nominal table whose values and classes are coded as integers from 0.

    `columns` has shape (attributes, rows), and ``columns[a, i]`` is below ``widths[a]``. `labels`
    holds each row's class, which is below `classes`.
    """

    on: Backend
    columns: Array
    widths: list[int]
    labels: Array
    classes: int
    cases: Cases = ONE_EACH
    value_bits: dict[int, tuple[Array, Array]] = field(default_factory=dict, repr=False)
    """A cache by value: for each column, a bitset of the rows with that value, and their number."""

    tables: dict[int, tuple[dict[int, int], Array]] = field(default_factory=dict, init=False)
    """A cache by width: some attributes' places in a count table over all rows, and that table."""

    @cached_property
    def label_bits(self) -> int:
        """The number of bits that a class takes in a key."""
        return (self.classes - 1).bit_length()

    @cached_property
    def class_sizes(self) -> Array:
        return count(self.on, self.labels, self.classes, self.cases.weights)

    @cached_property
    def widest(self) -> int:
        return max(self.widths)

    @cached_property
    def narrowest(self) -> int:
        return min(self.widths)


@dataclass(frozen=True)
class Partition:
    """Some rows of a table, each with its block number and its class.

    It holds every row of every mixed block. The rows of pure blocks may have been removed.
    """

    codes: Codes
    rows: Array | None
    """The rows' positions in the table, or None if these are all its rows in their order."""
    block: Array
    label: Array
    """Each row's class. This and `block`, each row's block number, may be int32."""
    blocks: int
    """All block numbers are below this, though some may be unused."""
    sizes: CellSizes | None = None
    """The cells' sizes, set once pure blocks and unused numbers are removed, or by `all_rows`."""
    _derived: dict[Hashable, Any] = field(default_factory=dict, init=False, repr=False)
    """A cache of what the methods below have computed."""

    @property
    def size(self) -> int:
        """The number of rows that it holds."""
        return int(self.label.shape[0])

    @cached_property
    def weights(self) -> Array | None:
        """The weight of each row that it holds, or None if each counts once."""
        weights = self.codes.cases.weights
        return (
            weights
            if weights is None or self.rows is None
            else take(self.codes.on, weights, self.rows)
        )

    @property
    def is_sparse(self) -> bool:
        """Whether picking out its rows first is cheaper than working on whole columns."""
        return bool(self.codes.on.tuning.cells_per_gather * self.size < self.codes.labels.shape[0])

    def cells(self, class_stride: int) -> Array:
        """Each row's ``class * class_stride + block`` as int32, cached for later batches."""
        if (cells := self._derived.get(class_stride)) is None:
            on, xp = self.codes.on, self.codes.on.xp

            def cells_of(part: slice) -> Array:
                own = on.cast(self.label[part], xp.int32) * class_stride
                own += on.cast(self.block[part], xp.int32)
                return own

            cells = self._derived[class_stride] = in_pieces(on, cells_of, self.size, xp.int32)
        return cells

    @cached_property
    def cell_bits(self) -> tuple[Array, Array]:
        """Each cell's rows as bitsets of shape (cells, words), and the cells' sizes.

        Cell ``class * blocks + block`` is numbered in one byte, so the cells must be few.
        """
        on, classes = self.codes.on, self.codes.classes
        cells = on.xp.astype(self.label, on.xp.uint8) * self.blocks
        if self.blocks > 1:
            cells += on.xp.astype(self.block, on.xp.uint8)
        bits = pack(on, cells == on.arange(classes * self.blocks, on.xp.uint8)[:, None])
        return bits, count_bits(on, bits)

    def total(self, term: Term) -> int:
        """The sum of `term` over all cells."""
        if (total := self._derived.get(term)) is None:
            total = int(self.codes.on.xp.sum(term(*self._sizes()))) if self.blocks else 0
            self._derived[term] = total
        return total

    def without_pure_blocks(self) -> "Partition":
        """The partition of the rows in mixed blocks, with the blocks numbered without gaps."""
        if self.sizes:
            return self
        if (mixed := self._derived.get("mixed")) is None:
            mixed = (
                _remove_pure_by_counting(self, self._sizes())
                if self._is_dense
                else _remove_pure_by_sorting(self)
            )
            self._derived.update(mixed=mixed, sizes=mixed.sizes)
        return mixed

    def positions(self, index: Array) -> Array:
        """Turn indices into this partition's rows into positions in the table."""
        return index if self.rows is None else take(self.codes.on, self.rows, index)

    @property
    def _is_dense(self) -> bool:
        """Whether its cells are few enough to count in a table, rather than by sorting."""
        return suits_counting(self.codes.on, self.blocks * self.codes.classes, self.size)

    def _sizes(self) -> CellSizes:
        if (sizes := self.sizes or self._derived.get("sizes")) is None:
            sizes = self._derived["sizes"] = (
                _sizes_by_counting if self._is_dense else _sizes_by_sorting
            )(self)
        return sizes


def suits_counting(on: Backend, table_size: int, rows: int) -> bool:
    """Whether counting `rows` keys into a table of `table_size` entries beats sorting them."""
    return table_size <= min(on.tuning.table_per_row * rows + on.tuning.free_table, 1 << 30)


def one_block(codes: Codes, rows: Array | None = None) -> Partition:
    """The partition by no attributes: one block of `rows` (by default all), or none if pure."""
    partition = all_rows(codes, rows)
    class_sizes = fetch(partition._sizes().parts)
    return _empty_partition(codes) if max(class_sizes) == sum(class_sizes) else partition


def all_rows(codes: Codes, rows: Array | None = None) -> Partition:
    """One block of `rows` (by default all). Unlike `one_block`, it keeps the block if pure."""
    on = codes.on
    label = codes.labels if rows is None else take(on, codes.labels, rows)
    size = label.shape[0]
    if size * codes.widest << codes.label_bits >= 1 << 63:
        raise ValueError("rows × classes × distinct values of a column must stay below 2**62")
    label = on.cast(label, on.index_dtype(codes.classes))
    weights = codes.cases.weights
    weights = weights if weights is None or rows is None else take(on, weights, rows)
    parts = codes.class_sizes if rows is None else count(on, label, codes.classes, weights)
    whole = on.integers([size]) if weights is None else on.xp.sum(parts, keepdims=True)
    block = on.xp.zeros(size, dtype=label.dtype, device=on.device)
    return Partition(codes, rows, block, label, 1, CellSizes(parts, whole))


def _empty_partition(codes: Codes) -> Partition:
    """The partition without rows, which is what is left when every block is pure."""
    nothing = codes.on.integers([])
    return Partition(codes, nothing, nothing, nothing, 0, CellSizes(nothing, nothing))


def refine(partition: Partition, attributes: Sequence[int]) -> Partition:
    """Split the blocks by `attributes`, and remove the pure ones."""
    return split(partition, attributes).without_pure_blocks()


def split(partition: Partition, attributes: Sequence[int]) -> Partition:
    """Split the blocks by `attributes`. Pure blocks and unused block numbers may remain.

    Each attribute's code is appended to the block number as one more digit. Only when the numbers
    would grow too large are the pure blocks removed and the others renumbered.
    """
    codes, widths, done = partition.codes, partition.codes.widths, 0
    # A block number must leave room in int64 for a class, and for a row's index or one more digit.
    most_blocks = 1 << 62 - codes.label_bits - max(partition.size, codes.widest).bit_length()
    while done < len(attributes) and partition.blocks:
        span, stop = partition.blocks * widths[attributes[done]], done + 1
        if span > most_blocks and not partition.sizes:
            partition = partition.without_pure_blocks()
            continue
        while stop < len(attributes) and span * widths[attributes[stop]] <= most_blocks:
            span, stop = span * widths[attributes[stop]], stop + 1
        block = block_keys(partition, attributes[done:stop])
        partition, done = Partition(codes, partition.rows, block, partition.label, span), stop
    return partition.without_pure_blocks() if partition.blocks > most_blocks else partition


def block_keys(partition: Partition, attributes: Sequence[int]) -> Array:
    """Each row's block number, with its codes for `attributes` appended as digits.

    An attribute's digit has its width as the base. The integer type leaves room for a class too.
    """
    codes, rows, on = partition.codes, partition.rows, partition.codes.on
    digits = [(codes.columns[a, :], codes.widths[a]) for a in attributes if codes.widths[a] > 1]
    dtype = on.index_dtype(math.prod([w for _, w in digits]) * partition.blocks * codes.classes)
    # Combining digits in the narrowest type that holds them costs far less than in int64.
    if rows is not None and len(digits) > 1 and not partition.is_sparse:
        digits = _merge_digits(on, digits, codes.columns.dtype, 1 << 8)

    def keys_of(part: slice) -> Array:
        part_digits = [
            (column[part] if rows is None else take(on, column, rows[part]), w)
            for column, w in digits
        ]
        if len(part_digits) > 1:
            part_digits = _merge_digits(on, part_digits, codes.columns.dtype, 1 << 8)
            part_digits = (
                _merge_digits(on, part_digits, on.xp.int32, 1 << 30)
                if len(part_digits) > 2
                else part_digits
            )
        keys = on.cast(partition.block[part], dtype)
        for digit, width in part_digits:
            keys = keys * width
            keys += digit
        return keys

    return in_pieces(on, keys_of, partition.size, dtype)


def _merge_digits(
    on: Backend, digits: list[tuple[Array, int]], dtype: DType, limit: int
) -> list[tuple[Array, int]]:
    """Combine neighbouring (codes, width) digits into larger ones, of width up to `limit`."""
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


def count_by_class(
    on: Backend, keys: Array, span: int, labels: Array, classes: int, weights: Array | None
) -> Array:
    """Count rows by class and by a key below `span`, into a table of shape (classes, span).

    The type of `keys` must hold classes × span.
    """
    cells = on.cast(labels, keys.dtype) * span
    cells += keys
    return on.xp.reshape(count(on, cells, classes * span, weights), (classes, span))


def _part_of(weights: Array | None, part: slice) -> Array | None:
    return None if weights is None else weights[part]


def _sizes_by_counting(partition: Partition) -> CellSizes:
    """Count the sizes of the cells, of shape (classes, blocks), and those of the blocks."""
    on, span, classes = partition.codes.on, partition.blocks, partition.codes.classes

    def table_of(part: slice) -> Array:
        keys, labels = partition.block[part], partition.label[part]
        return count_by_class(on, keys, span, labels, classes, _part_of(partition.weights, part))

    # Each piece of the rows is counted into its own table, so it should be larger than that table.
    first, *rest = run(
        on, table_of, even_slices(partition.size, max(on.small_tile, 2 * classes * span))
    )
    parts = sum(rest, first)
    return CellSizes(parts, on.xp.sum(parts, axis=0))


def _remove_pure_by_counting(partition: Partition, sizes: CellSizes) -> Partition:
    """Remove the pure blocks and renumber the others, given `_sizes_by_counting`."""
    codes, keys = partition.codes, partition.block
    on, xp = codes.on, codes.on.xp
    mixed = xp.max(sizes.parts, axis=0) < sizes.wholes
    if not (blocks := int(xp.count_nonzero(mixed))):
        return _empty_partition(codes)
    if blocks == partition.blocks:
        return Partition(codes, partition.rows, keys, partition.label, blocks, sizes)
    numbers = prefix_sums(on, mixed, on.index_dtype(partition.blocks))
    if blocks == int(xp.count_nonzero(sizes.wholes)):
        # No block is pure, so all rows stay, and only the gaps in the numbering are closed.
        block = in_pieces(on, lambda at: take(on, numbers, keys[at]), partition.size, numbers.dtype)
        return Partition(codes, partition.rows, block, partition.label, blocks, sizes)

    def mixed_rows(part: slice) -> list[Array]:
        kept = xp.nonzero(take(on, mixed, keys[part]))[0]
        kept += part.start
        block = take(on, numbers, take(on, keys, kept))
        return [partition.positions(kept), block, take(on, partition.label, kept)]

    rows, block, label = joined(on, run(on, mixed_rows, even_slices(partition.size, on.small_tile)))
    return Partition(codes, rows, block, label, blocks, sizes)


def cell_keys(partition: Partition) -> Array:
    """A key for each row's cell: its block in the high bits, and its class in the low bits."""
    on, bits = partition.codes.on, partition.codes.label_bits
    dtype = on.key_dtype(partition.blocks << bits)

    def keys_of(part: slice) -> Array:
        keys = on.cast(partition.block[part], dtype) << bits
        keys |= on.cast(partition.label[part], dtype)
        return keys

    return in_pieces(on, keys_of, partition.size, dtype)


def _sizes_by_sorting(partition: Partition) -> CellSizes:
    """Find the sizes of the cells and of their blocks from the runs of sorted `cell_keys`."""
    on, bits = partition.codes.on, partition.codes.label_bits
    keys, weights = sort_with_weights(on, cell_keys(partition), partition.weights)

    def sizes_in(part: slice) -> list[Array]:
        return [
            *cell_runs(on, keys[part], _part_of(weights, part), bits, part.stop - part.start)[1]
        ]

    return CellSizes(*joined(on, run(on, sizes_in, whole_blocks(on, keys, bits))))


def _remove_pure_by_sorting(partition: Partition) -> Partition:
    """Remove the pure blocks and renumber the others. The rows come out sorted by cell."""
    codes, on, bits = partition.codes, partition.codes.on, partition.codes.label_bits
    keys, order = sort_stably(on, cell_keys(partition), partition.blocks << bits)

    def mixed_rows(part: slice) -> list[Array]:
        if not (kept := in_mixed_blocks(on, keys[part], bits)).shape[0]:
            return []
        cells, rows = take(on, keys[part], kept), partition.positions(take(on, order[part], kept))
        edges, numbers = run_edges(on, cells), cells >> bits
        block = prefix_sums(on, numbers[1:] != numbers[:-1])
        cells &= (1 << bits) - 1
        weights = None if codes.cases.weights is None else take(on, codes.cases.weights, rows)
        wholes = take(on, count(on, block, kept.shape[0], weights), take(on, block, edges[:-1]))
        before = weight_before(on, edges, weights)
        return [rows, block, cells, before[1:] - before[:-1], wholes]

    if not (pieces := list(filter(None, run(on, mixed_rows, whole_blocks(on, keys, bits))))):
        return _empty_partition(codes)
    keys = order = None  # Free their memory before the pieces are joined.
    # Each piece numbered its blocks from 0, so shift it past the pieces before it.
    blocks = 0
    for piece in pieces:
        piece[1] += blocks
        blocks = fetch(piece[1][-1]) + 1
    rows, block, label, *sizes = joined(on, pieces)
    return Partition(codes, rows, block, label, blocks, CellSizes(*sizes))
