"""Counting values by class within the blocks of a partition, for many attributes at once.

A *block* is a group of rows that agree on the attributes chosen so far, and a *cell* is the rows of
one class within a block (see _table/partition.py). To score a candidate attribute, a search needs
the number of rows in each cell that have each of its values, since these are the cells that adding
it would give. An attribute's *width* is the number of codes that its values may take.

`plan` groups the candidates into batches, and picks one of three *routes* for each. All three give
the same scores.

- ``"bits"`` is for few cells and few values, while the partition still holds all rows and they have
  no weights. The rows of each cell and the rows with each value are bitsets, and a count is the
  number of bits they share.
- ``"table"`` is the usual route. Each row's value, class and block make one key, and the keys are
  counted into a *count table* with an entry for every possible key.
- ``"sort"`` is for when that table would be mostly empty. The keys are sorted, and the counts are
  the lengths of the runs of equal keys.

A *tile* is the number of elements that one temporary array should hold.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import accumulate, chain
from operator import mul
from typing import Literal, NamedTuple, TypeAlias

from .._backend.base import Array, Backend, even_slices, fetch
from .._backend.bits import count_bits, pack_equal, words_for
from .._backend.executor import run
from .._backend.intersections import count_shared
from .._backend.primitives import digits, prefix_sums, take, take_cells
from .._backend.tallies import count_grid
from .._table.partition import Codes, Partition, Term, cell_keys, suits_counting
from .._table.runs import cell_runs, sort_with_weights

Route: TypeAlias = Literal["bits", "table", "sort"]
"""How a batch is counted, as the module's docstring explains."""


class Batch(NamedTuple):
    """Attributes that are counted in one call, as if all had `width` values."""

    attributes: Sequence[int]
    width: int
    route: Route
    merges: int = 0
    """How often columns are merged in pairs before counting, so that 2**merges share one key."""


def plan(
    partition: Partition, attributes: Sequence[int], *, always_dense: bool = False
) -> list[Batch]:
    """Cut attributes into batches of similar width and bounded size, and pick a route for each.

    With `always_dense` no batch takes the sorting route, so each gives a count table.
    """
    codes, rows = partition.codes, partition.size
    cells, tile = partition.blocks * codes.classes, codes.on.tile
    tuning = codes.on.tuning
    batches, per_call = [], tile * tuning.tiles_per_count
    for width, similar in _by_width(codes, attributes, rows):
        route: Route = "table"
        merges, merged_width = 0, width
        if _suits_bits(partition, len(similar), width):
            _find_value_bits(codes, width - 1)
            route, batch_size = "bits", per_call // (cells * words_for(rows))
        elif always_dense or suits_counting(codes.on, cells * width, rows):
            # Merging two columns halves the keys to count but squares the width. Do so while a
            # merged code fits in a byte and the table stays small beside the rows.
            is_large = rows * len(similar) >= min(tuning.cells_for_merging, tile)
            while (
                is_large
                and 2 << merges <= len(similar)
                and 1 < merged_width <= 16
                and 2 * merged_width**2 * cells <= rows
            ):
                merges, merged_width = merges + 1, merged_width**2
            batch_size = max(1, per_call // max(rows, cells * merged_width)) << merges
        else:
            route, batch_size = "sort", tile // rows
        for part in even_slices(len(similar), batch_size, multiple=1 << merges):
            batches.append(Batch(similar[part], width, route, merges))
    return batches


def _suits_bits(partition: Partition, attributes: int, width: int) -> bool:
    """Whether the bits route applies, and pays, for this many attributes of this width."""
    codes, on = partition.codes, partition.codes.on
    cells = partition.blocks * codes.classes
    if partition.rows is not None or cells < 2 or partition.weights is not None:
        return False
    if not 1 < width <= 8 or cells * (width - 1) > on.tuning.most_popcounts:
        return False
    # The bitsets are built for all columns at once, which pays only if most of them are wanted.
    is_worth_building = (
        2 * attributes > len(codes.widths) and partition.size * attributes > on.small_tile
    )
    return width - 2 in codes.value_bits or (
        is_worth_building and 2 * partition.size * attributes < on.room()
    )


def _by_width(
    codes: Codes, attributes: Sequence[int], rows: int
) -> Iterator[tuple[int, Sequence[int]]]:
    """Yield groups of attributes of similar width, each after a width that covers them all."""
    # Treating a narrow column as wider is cheaper than another call, up to a factor of `slack`.
    slack = 2 if rows * len(attributes) > codes.on.tuning.cells_per_call else 16
    if slack * codes.narrowest > codes.widest:
        yield codes.widest, attributes
        return
    pending = sorted(attributes, key=codes.widths.__getitem__, reverse=True)
    while pending:
        width = codes.widths[pending[0]]
        similar = [attribute for attribute in pending if slack * codes.widths[attribute] > width]
        pending = pending[len(similar) :]
        yield width, similar


def per_attribute(
    partition: Partition, attributes: Sequence[int], work: Callable[[Batch], Array]
) -> list[Array]:
    """Run `work` on each planned batch, and return its results in the order of `attributes`.

    `work` gives an array with one entry or row per attribute of its batch. These are read back from
    the device in one transfer, as Python values.
    """
    on = partition.codes.on
    batches = plan(partition, attributes)
    if len(batches) == 1 and batches[0].attributes == attributes:
        return list(fetch(work(batches[0])))
    values = fetch(on.xp.concat(run(_threads(partition, attributes), work, batches)))
    counted = chain.from_iterable(batch.attributes for batch in batches)
    return list(map(dict(zip(counted, values, strict=True)).__getitem__, attributes))


def _threads(partition: Partition, attributes: Sequence[int]) -> Backend:
    """The backend to count with, which uses threads only if there is enough work for them."""
    on = partition.codes.on
    return on.threaded(2 * partition.size * len(attributes) > on.tile)


def split_sums(partition: Partition, attributes: Sequence[int], term: Term) -> list[int]:
    """For each attribute, the sum of `term` over the cells that refining by it would give."""
    if not partition.blocks:
        return [0] * len(attributes)
    on, bits = partition.codes.on, partition.codes.label_bits

    def work(batch: Batch) -> Array:
        if batch.route != "sort":
            return _table_sums(on, count_table(partition, batch), term)
        span = partition.blocks << bits
        keys = on.xp.astype(batch_values(partition, batch), on.key_dtype(span * batch.width))
        keys *= span
        keys += cell_keys(partition)
        return _sorted_sums(partition, keys, term)

    return per_attribute(partition, attributes, work)


def sums_without(partition: Partition, attributes: Sequence[int], term: Term) -> list[int]:
    """For each attribute, the sum of `term` over the cells that refining by all the others gives.

    The list is empty if a row's cell and all its values do not fit in one int64 key.
    """
    codes, on, xp = partition.codes, partition.codes.on, partition.codes.on.xp
    widths = (codes.widths[attribute] for attribute in attributes)
    *places, span = accumulate(widths, mul, initial=partition.blocks << codes.label_bits)
    if span >= 1 << 63:
        return []
    dtype = on.key_dtype(span)
    keys = xp.astype(_columns(partition, on.integers(attributes)), dtype)
    keys *= xp.asarray(places, dtype=dtype, device=on.device)[:, None]
    # Each attribute is one digit of the full key, so subtracting that digit leaves it out.
    full_keys = xp.sum(keys, axis=0, dtype=dtype) + cell_keys(partition)
    return list(fetch(_sorted_sums(partition, full_keys - keys, term)))


def _sorted_sums(partition: Partition, keys: Array, term: Term) -> Array:
    """For each row of a matrix of keys, the sum of `term` over its cells, found by sorting."""
    on, bits, (lists, length) = partition.codes.on, partition.codes.label_bits, keys.shape
    edges, sizes = cell_runs(on, *sort_with_weights(on, keys, partition.weights), bits, length)
    limits = on.xp.searchsorted(edges, on.arange(lists + 1) * length)
    sums = take(on, prefix_sums(on, term(*sizes)), limits)
    return sums[1:] - sums[:-1]


def value_counts(partition: Partition, attributes: Sequence[int]) -> Array:
    """The counts of each value by class and block, of shape (sum of widths, classes, blocks).

    The first axis runs over the values of the first attribute, then those of the second, and so on.
    """
    on, widths, tables = partition.codes.on, partition.codes.widths, dict[int, Array]()
    batches = plan(partition, attributes, always_dense=True)
    found = run(_threads(partition, attributes), partial(count_table, partition), batches)
    for batch, table in zip(batches, found, strict=True):
        tables |= {a: table[: widths[a], :, slot, :] for slot, a in enumerate(batch.attributes)}
    return on.xp.concat([tables[attribute] for attribute in attributes])


def _table_sums(on: Backend, table: Array, term: Term) -> Array:
    """For each attribute of a count table, the sum of `term` over its cells."""
    xp = on.xp
    terms = term(table, xp.sum(table, axis=1, keepdims=True))
    return xp.sum(xp.sum(terms, axis=(0, 1)), axis=1)


def count_table(partition: Partition, batch: Batch) -> Array:
    """A batch's counts, of shape (values, classes, attributes, blocks).

    Values and classes come first because they are summed over later, which is faster on outer axes.
    """
    codes = partition.codes
    count_batch = _count_by_bits if batch.route == "bits" else _count_by_keys
    if partition.blocks > 1 or partition.rows is not None:
        return count_batch(partition, batch)
    # Counts over the whole table are cached, because the MFDR, the first round of a search and the
    # test against chance all need them.
    slots, table = codes.tables.get(batch.width, ({}, None))
    if all(map(slots.__contains__, batch.attributes)):
        return take(codes.on, table, codes.on.integers([slots[a] for a in batch.attributes]), 2)
    table = count_batch(partition, batch)
    codes.tables[batch.width] = {a: slot for slot, a in enumerate(batch.attributes)}, table
    return table


def _count_by_keys(partition: Partition, batch: Batch) -> Array:
    """`count_table` by the table route."""
    on, xp, classes = partition.codes.on, partition.codes.on.xp, partition.codes.classes
    values, blocks = batch_values(partition, batch), partition.blocks
    columns, width = values.shape[0], batch.width ** (1 << batch.merges)
    stride = classes * columns * blocks
    cells = partition.cells(columns * blocks)
    table = count_grid(on, values, stride, cells, blocks, width * stride, partition.weights)
    # Undo the merges: summing a pair's joint counts over one column gives those of the other.
    for merge in range(batch.merges - 1, -1, -1):
        width = batch.width ** (1 << merge)
        pair = xp.reshape(table, (width, width, classes, columns, blocks))
        halves = [xp.sum(pair, axis=axis, dtype=pair.dtype) for axis in (1, 0)]
        table, columns = xp.concat(halves, axis=3), 2 * columns
    table = xp.reshape(on.wide(table), (width, classes, columns, blocks))
    return table[:, :, : len(batch.attributes), :]


def _count_by_bits(partition: Partition, batch: Batch) -> Array:
    """`count_table` by the bits route. The last cell and the last value follow by subtraction."""
    codes, (cells, sizes) = partition.codes, partition.cell_bits
    on, xp, index = codes.on, codes.on.xp, codes.on.integers(batch.attributes)
    counts = on.empty((batch.width, sizes.shape[0], index.shape[0]), xp.int64)
    for value in range(batch.width - 1):
        bits, totals = codes.value_bits[value]
        found = count_shared(on, cells[:-1, :], take(on, bits, index))
        counts[value, :-1, :] = found
        counts[value, -1, :] = take(on, totals, index) - xp.sum(found, axis=0)
    counts[-1, ...] = sizes[:, None] - xp.sum(counts[:-1, ...], axis=0)
    return xp.moveaxis(xp.reshape(counts, (batch.width, codes.classes, partition.blocks, -1)), 3, 2)


def _find_value_bits(codes: Codes, values: int) -> None:
    """Make sure that `codes.value_bits` holds the bitsets of all codes below `values`."""
    on, (columns, rows) = codes.on, codes.columns.shape
    lacking = [value for value in range(values) if value not in codes.value_bits]
    found = {
        v: (on.empty((columns, words_for(rows)), on.xp.int64), on.full(columns, 0)) for v in lacking
    }

    def fill(part: slice) -> None:
        for value, (bits, totals) in found.items():
            bits[part, :] = pack_equal(on, codes.columns[part, :], value)
            totals[part] = count_bits(on, bits[part, :])

    if lacking:
        run(on, fill, even_slices(columns, 2 * on.tile * on.tuning.tiles_per_count // rows))
    codes.value_bits.update(found)


def _columns(partition: Partition, index: Array) -> Array:
    """The codes of the attributes in `index`, of shape (attributes, the partition's rows)."""
    on, columns, rows = partition.codes.on, partition.codes.columns, partition.rows
    return take(on, columns, index) if rows is None else take_cells(on, columns, index, rows)


def batch_values(partition: Partition, batch: Batch) -> Array:
    """The batch's codes, of shape (merged columns, the partition's rows).

    Each merged column holds ``2**batch.merges`` attributes as digits in base `batch.width`. The
    first attribute is repeated as padding if they do not divide evenly.
    """
    on, columns = partition.codes.on, partition.codes.columns
    padding = [batch.attributes[0]] * (-len(batch.attributes) % (1 << batch.merges))
    index = on.integers([*batch.attributes, *padding])
    rows = partition.rows
    if not batch.merges:
        return _columns(partition, index)
    if partition.is_sparse:
        columns, index, rows = _columns(partition, index), on.arange(index.shape[0]), None
    values = digits(on, columns, on.xp.reshape(index, (-1, 1 << batch.merges)).T, batch.width)
    return values if rows is None else take(on, values, rows, 1)
