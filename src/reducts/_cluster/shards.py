"""Counting and regrouping the rows of a table that lies in shards on a cluster's workers.

A *shard* is a run of the table's rows. A *block* is the rows that agree on the attributes chosen so
far, and may have rows in many shards. *Refining* splits the blocks by more attributes. A block is
*pure* if it holds one class only, and its rows can then be dropped. Each worker counts its own
shards, and this process adds up the count tables.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate, pairwise
from typing import NamedTuple, TypeAlias

import numpy as np

from .._backend.base import HOST, Array, Backend, even_slices, fetch, slices, to_host
from .._backend.primitives import prefix_sums, take, take_cells
from .._backend.sorting import sort_stably
from .._backend.tallies import count
from .._backend.tuning import CLUSTER_TABLE_ENTRIES
from .._nominal.counting import value_counts
from .._table.cases import ONE_EACH, Cases, Totals
from .._table.cuts.histograms import Histogram, Keys, without_gaps
from .._table.partition import Codes, Partition, block_keys, count_by_class
from .cluster import Cluster, Future, total

_LARGEST_TABLE = 1 << 26
"""The most entries in one count table."""
_BYTES_PER_GROUP = 1 << 27
_ENTRY_COST, _ROW_COST = 16, 8
"""Sending and adding up a count costs as much as moving so many cells, and so does a moved row."""


class Rows(NamedTuple):
    """Some rows of a table."""

    codes: Array
    """Of shape (attributes, rows)."""
    labels: Array
    cases: Cases
    blocks: Array | None = None
    """For rows that were moved, the block that each was in when it moved."""
    values: Mapping[int, Array] = {}
    """The raw values of fine columns on the host, by position. NaN and NaT are gaps."""


Members: TypeAlias = tuple[Array, Array]
"""Among some `Rows`, the indices of those in mixed blocks (None for all), and their blocks."""


@dataclass(frozen=True)
class Shape:
    """The dimensions of the whole table: all that a worker needs to know besides its rows."""

    widths: list[int]
    """The number of codes of each attribute."""
    classes: int
    rows: int
    totals: Totals

    def of(self, attributes: Sequence[int]) -> "Shape":
        """Return the shape of the table that has only these attributes."""
        return replace(self, widths=[self.widths[attribute] for attribute in attributes])

    def partition(self, on: Backend, rows: Rows, members: Members | None, blocks: int) -> Partition:
        """Make the `Partition` of some rows on a worker's backend.

        Without `members`, moved rows are in the blocks that they came with, and others in block 0.
        """
        labels, cases = on.adopt(rows.labels), rows.cases.each(on.adopt)
        codes = Codes(on, on.adopt(rows.codes), self.widths, labels, self.classes, cases)
        index, block = members or (None, rows.blocks)
        index = None if index is None else on.wide(on.adopt(index))
        label = codes.labels if index is None else take(on, codes.labels, index)
        dtype = on.key_dtype(blocks * self.classes)
        block = (
            on.full(label.shape[0], 0, dtype) if block is None else on.cast(on.adopt(block), dtype)
        )
        return Partition(codes, index, block, label, blocks)


@dataclass(frozen=True)
class Shards:
    """A table's rows in their original shards, in blocks that have the same numbers on all."""

    cluster: Cluster
    shape: Shape
    rows: list[Future]
    """The `Rows` of each shard."""
    sizes: list[int]
    """The number of rows in each shard."""
    members: list[Future] | None = None
    """The `Members` of each shard, or None while all rows are in one block."""
    blocks: int = 1

    @cached_property
    def class_sizes(self) -> Array:
        return self.key_counts([], 1)[:, 0]

    def suits_counting(self, blocks: int, attributes: Sequence[int]) -> bool:
        """Whether count tables for so many blocks are much less to send than these columns."""
        entries = blocks * self.shape.classes * sum(self.shape.of(attributes).widths)
        return _ENTRY_COST * entries <= self.shape.rows // len(self.rows) * (
            len(attributes) + _ROW_COST
        )

    def rows_per_group(self, columns: int) -> int:
        """Few groups mean few pieces to send, but each thread needs some, and they must fit."""
        most = min(
            self.shape.rows // (4 * self.cluster.threads), _BYTES_PER_GROUP // (columns + 64)
        )
        return max(most, *self.sizes)

    def key_counts(self, attributes: Sequence[int], span: int) -> Array:
        """Count the rows by class and by the block that refining by `attributes` would give.

        The result has shape (classes, span), where `span` is the number of blocks times the product
        of the attributes' widths.
        """
        _check_table(span * self.shape.classes)
        return total(self.cluster.results(self.map(_count_keys, attributes=attributes, span=span)))

    def value_counts(self, attributes: Sequence[int]) -> Iterator[tuple[Sequence[int], Array]]:
        """Yield batches of the attributes, each with counts of shape (values, classes, blocks).

        The first axis runs over the values of each attribute of the batch in turn.
        """
        widest = max(self.shape.of(attributes).widths) * self.shape.classes * self.blocks
        _check_table(widest)
        for part in slices(len(attributes), CLUSTER_TABLE_ENTRIES // widest):
            tables = self.cluster.results(self.map(_count_values, attributes=attributes[part]))
            yield attributes[part], total(tables)

    def row_counts(self, attributes: Sequence[int], span: int) -> Array:
        """Count the rows of each block of `key_counts`, whatever their weights."""
        return sum(self.cluster.results(self.map(_count_rows, attributes=attributes, span=span)))

    def sum_by_attribute(self, attributes: Sequence[int], by_value: Array) -> Array:
        """Sum the last axis, which has an entry per value of each attribute, by attribute."""
        edges = HOST.integers([0, *accumulate(self.shape.of(attributes).widths)])
        return np.diff(take(HOST, prefix_sums(HOST, by_value), edges, -1), axis=-1)

    def squared_counts(self, wanted: Sequence[int]) -> list[list[int]]:
        """Return each attribute's sum of squared value counts: in each class, then overall."""
        found = []
        for attributes, table in self.value_counts(wanted):
            counts = np.concat([table, np.sum(table, axis=1, keepdims=True)], axis=1)[:, :, 0]
            found += fetch(self.sum_by_attribute(attributes, (counts * counts).T).T)
        return found

    def histogram(self, attributes: Sequence[int], layout: Keys) -> Histogram:
        """Count the rows by value and class, in the form from which cuts are found."""
        tables = np.concat([table[..., 0] for _, table in self.value_counts(attributes)])
        widths = enumerate(self.shape.of(attributes).widths)
        ranks = [HOST.arange(n) << layout.label_bits | a << layout.column_shift for a, n in widths]
        keys = np.concat(ranks)[:, None] | HOST.arange(self.shape.classes)
        before = prefix_sums(HOST, tables[tables > 0])
        return without_gaps(HOST, Histogram(layout, keys[tables > 0], before))

    def regroup(
        self,
        attributes: Sequence[int],
        staying: Array,
        moving: Sequence[Array],
        carried: Sequence[int],
    ) -> tuple["Shards", list[Future]]:
        """Refine the blocks by `attributes`, and move some of the new blocks into groups.

        The new blocks are numbered as in `key_counts`. Those flagged in `staying` remain in their
        shards. Each array in `moving` lists the blocks of one group, whose rows are brought
        together with only the `carried` columns. All other blocks are dropped.

        Returns the shards of the blocks that stay, and the future `Rows` of each group.
        """
        # A destination is a group's number. The next two numbers mean staying and being dropped.
        destination = np.where(staying, len(moving), len(moving) + 1)
        number = prefix_sums(HOST, staying)[:-1]
        for group, blocks in enumerate(moving):
            destination[blocks], number[blocks] = group, HOST.arange(len(blocks))
        route = {"attributes": attributes, "destination": destination, "number": number}
        if moving:
            dealt = self.map(_deal, carried=carried, groups=len(moving), **route)
            *pieces, members = self.cluster.unpack(dealt, len(moving) + 1)
        else:
            pieces, members = [], self.map(_refined_in_place, **route)
        rest = replace(self, members=members, blocks=int(np.sum(staying)))
        return rest, self.cluster.map(_join, pieces)

    def map(self, work: Callable[..., object], **shared: object) -> list[Future]:
        """Start ``work(partition, **shared)`` on each shard's `Partition`; return the futures."""
        members = self.members or [None] * len(self.rows)
        shared |= {"task": work, "shape": self.shape, "blocks": self.blocks}
        return self.cluster.map(_on_shard, self.rows, members, **shared)


def cut_into_shards(cluster: Cluster, codes: Codes, totals: Totals) -> Shards:
    """Send a table from this process to the cluster, each row once."""
    rows = codes.labels.shape[0]
    parts = even_slices(rows, min(-(-rows // (2 * cluster.threads)), 2 * codes.on.tile))

    labels = codes.on.cast(codes.labels, codes.on.code_dtype(codes.classes))

    def shard(part: slice) -> Future:
        cases = codes.cases.each(lambda vector: vector[part])
        return cluster.put(Rows(codes.columns[:, part].copy(), labels[part], cases))

    shape = Shape(codes.widths, codes.classes, rows, totals)
    return Shards(cluster, shape, list(map(shard, parts)), [it.stop - it.start for it in parts])


def _check_table(size: int) -> None:
    """Refuse a count table of `size` entries if it is too large to send from every shard."""
    if size > _LARGEST_TABLE:
        raise ValueError(
            f"on a cluster, a column's values × classes × shards must stay below {_LARGEST_TABLE:,}"
            ": ignore or bin the columns with most values"
        )


def _on_shard(
    on: Backend,
    rows: Rows,
    members: Members | None,
    task: Callable[..., object],
    shape: Shape,
    blocks: int,
    **shared: object,
) -> object:
    return task(shape.partition(on, rows, members, blocks), **shared)


def _count_values(partition: Partition, attributes: Sequence[int]) -> Array:
    return to_host(value_counts(partition, attributes)).astype(np.uint32)


def _count_keys(partition: Partition, attributes: Sequence[int], span: int) -> Array:
    on, classes = partition.codes.on, partition.codes.classes
    keys = block_keys(partition, attributes)
    return to_host(count_by_class(on, keys, span, partition.label, classes, partition.weights))


def _count_rows(partition: Partition, attributes: Sequence[int], span: int) -> Array:
    return to_host(count(partition.codes.on, block_keys(partition, attributes), span))


def _refined_in_place(
    partition: Partition, attributes: Sequence[int], destination: Array, number: Array
) -> Members:
    """Do what `_deal` does if no block moves, so that the destination of those that stay is 0."""
    on, keys, rows = partition.codes.on, block_keys(partition, attributes), partition.rows
    block = take(on, on.cast(on.adopt(number), on.code_dtype(len(number))), keys)
    if not bool(on.xp.all(stays := take(on, on.adopt(destination == 0), keys))):
        kept = on.xp.nonzero(stays)[0]
        rows, block = partition.positions(kept), take(on, block, kept)
    return None if rows is None else on.cast(rows, on.xp.int32), block


def _deal(
    partition: Partition,
    attributes: Sequence[int],
    carried: Sequence[int],
    destination: Array,
    number: Array,
    groups: int,
) -> list[Rows | Members]:
    """Split a shard for `Shards.regroup`: the `Rows` for each group, then the staying `Members`.

    For each refined block, `destination` says where it goes and `number` is its number there.
    """
    codes, keys = partition.codes, block_keys(partition, attributes)
    on, xp = codes.on, codes.on.xp
    where, order = sort_stably(on, take(on, on.adopt(destination), keys), groups + 2)
    edges = fetch(xp.searchsorted(where, on.arange(groups + 2)))
    index, block = partition.positions(order), take(on, on.adopt(number), take(on, keys, order))
    wanted = on.integers(carried)
    labels = xp.astype(codes.labels, on.code_dtype(codes.classes))
    index, block = on.cast(index, xp.int32), on.cast(block, xp.int32)
    *moving, (stays, its_block) = ((index[a:b], block[a:b]) for a, b in pairwise(edges))

    def piece(rows: Array, block: Array) -> Rows:
        weights = codes.cases.weights
        cases = ONE_EACH if weights is None else Cases(take(on, weights, rows))
        return Rows(
            take_cells(on, codes.columns, wanted, rows), take(on, labels, rows), cases, block
        )

    return [*(piece(*members) for members in moving), (stays, its_block)]


def _join(on: Backend, pieces: Sequence[Rows]) -> Rows:
    """Concatenate the pieces that the shards dealt to one group."""

    def joined(parts: Sequence[Array]) -> Array:
        return on.xp.concat(list(map(on.adopt, parts)), axis=-1)

    codes, labels, cases, blocks, _ = zip(*pieces, strict=True)
    weights = None if cases[0].weights is None else joined([it.weights for it in cases])
    return Rows(joined(codes), joined(labels), Cases(weights), joined(blocks))
