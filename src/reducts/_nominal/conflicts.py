"""Listing and sampling conflicts: the pairs of rows that share a block but not a class.

A row's *rivals* are the rows that it is in conflict with. A *witness* against a set of attributes
is a conflict that the set would have to resolve to score as well as all attributes; the exact
searches are driven by witnesses. See _table/partition.py for blocks and cells.
"""

import random
from collections.abc import Sequence
from dataclasses import dataclass

from .._backend.base import Array, Backend, even_slices
from .._backend.executor import joined, run
from .._backend.primitives import prefix_sums, run_edges, take, take_cells
from .._backend.sorting import sort_stably
from .._backend.tallies import scatter_add
from .._search.measure import Witness, Witnesses
from .._search.pair_lists import WITNESSES_EXAMINED, evenly, flags, smallest_witnesses
from .._search.pairs import Relation
from .._table.partition import Codes, Partition, cell_keys, one_block, refine
from .._table.runs import whole_blocks

_MOST_REFINEMENTS = 64
"""The most attributes that `_closest_conflicts` tries."""


@dataclass(frozen=True)
class Grouping:
    """A partition's rows, sorted by block and then by class.

    Every field has one entry per row. `rows` holds its position in the table, and the others hold
    the range of indices into `rows` that its cell and its block take up.
    """

    rows: Array
    cell_start: Array
    cell_stop: Array
    block_start: Array
    block_stop: Array


def group(partition: Partition) -> Grouping:
    """Sort a partition's rows into a `Grouping`."""
    on, bits = partition.codes.on, partition.codes.label_bits
    keys, order = sort_stably(on, cell_keys(partition), partition.blocks << bits)

    fields = on.empty((5, partition.size), on.key_dtype(partition.codes.labels.shape[0]))

    def limits(ordered: Array, offset: int) -> list[Array]:
        edges = on.cast(run_edges(on, ordered) + offset, fields.dtype)
        run = prefix_sums(on, ordered[1:] != ordered[:-1])
        return [take(on, edges, run), take(on, edges[1:], run)]

    def fill(part: slice) -> None:
        cells, blocks = limits(keys[part], part.start), limits(keys[part] >> bits, part.start)
        for at, field in enumerate([partition.positions(order[part]), *cells, *blocks]):
            fields[at, part] = on.cast(field, fields.dtype)

    run(on, fill, whole_blocks(on, keys, bits))
    return Grouping(*on.xp.unstack(fields))


def equality(on: Backend, columns: Array, attributes: Sequence[int], rows: Array) -> Relation:
    """A function that tells whether pairs of rows agree on each of `attributes`.

    It takes two vectors of indices into `rows`, and gives flags of shape (pairs, attributes).
    """
    index = on.integers(attributes)
    values = on.empty((rows.shape[0], len(attributes)), columns.dtype)

    def gather(part: slice) -> None:
        values[:, part] = take_cells(on, columns, index[part], rows).T

    run(on, gather, even_slices(len(attributes), on.large_tile // columns.shape[1]))
    return lambda left, right: take(on, values, left) == take(on, values, right)


def conflicting(on: Backend, grouping: Grouping) -> list[Array]:
    """Every conflict once, as two vectors of indices into ``grouping.rows``."""

    def pairs_from(part: slice) -> list[Array]:
        """Pair each row with all rows of the later cells in its block."""
        later = grouping.block_stop[part] - grouping.cell_stop[part]
        left = on.xp.repeat(on.arange(later.shape[0]), later)
        right = take(on, grouping.cell_stop[part] - prefix_sums(on, later)[:-1], left)
        right += on.arange(left.shape[0])
        left += part.start
        return [left, right]

    return joined(on, run(on, pairs_from, even_slices(grouping.rows.shape[0], on.small_tile)))


def rival(on: Backend, grouping: Grouping, row: Array, number: Array) -> Array:
    """The `number`-th rival of each `row`, counted from 0. Rows are indices into the grouping."""
    start, stop = take(on, grouping.cell_start, row), take(on, grouping.cell_stop, row)
    other = take(on, grouping.block_start, row) + number
    return other + on.wide(other >= start) * (stop - start)


def rival_counts(grouping: Grouping) -> Array:
    """The number of rivals of each row."""
    return grouping.block_stop - grouping.block_start - (grouping.cell_stop - grouping.cell_start)


def witness_finder(codes: Codes, attributes: Sequence[int], *, per_block: bool) -> Witnesses:
    """A function that gives some witnesses against a subset of `attributes`.

    Conflicts that even all `attributes` leave are no witnesses. So the rows in them are relabelled,
    which makes the table consistent, and then any conflict is a witness. With `per_block`, each
    mixed block gets a new class of its own, which suits the measure of conflicts. Without it, they
    all share one new class, which suits the positive region.
    """
    on, xp, size = codes.on, codes.on.xp, codes.labels.shape[0]
    full = refine(one_block(codes), attributes)
    # A relabelled row's twin has the same values and another class. Any other row is its own twin.
    labels, classes, twin = codes.labels, codes.classes, on.arange(size)
    if full.blocks:
        grouping, inside = group(full), on.arange(full.size)
        rows = full.positions(inside)
        label_shift = classes + (full.block if per_block else 0) - full.label
        labels = labels + scatter_add(on, rows, label_shift, size)
        classes += full.blocks if per_block else 1
        others = take(on, grouping.rows, rival(on, grouping, inside, xp.zeros_like(inside)))
        twin = twin + scatter_add(on, grouping.rows, others - grouping.rows, size)
    start = one_block(Codes(on, codes.columns, codes.widths, labels, classes))
    allowed = flags(on, attributes, len(codes.widths))

    def find(subset: Sequence[int]) -> list[Witness]:
        partition = refine(start, subset)
        if not partition.blocks:
            return []
        left, right = _sample_conflicts(
            on, group(_closest_conflicts(partition, subset, attributes))
        )
        left, right = _of_two_classes(on, codes.labels, twin, left, right)
        differing = take(on, codes.columns, left, 1) != take(on, codes.columns, right, 1)
        return smallest_witnesses(on, left, right, differing.T & allowed)

    return find


def _closest_conflicts(
    partition: Partition, subset: Sequence[int], attributes: Sequence[int]
) -> Partition:
    """Narrow many conflicts down to a few, by refining with attributes outside `subset`.

    The pairs that are left tend to differ on the fewest attributes, which makes them the best
    witnesses. An attribute that would resolve all of them is skipped.
    """
    rest = sorted(set(attributes).difference(subset))
    # The subset is the seed, so the order varies between subsets but not between runs.
    random.Random(sum(1 << attribute for attribute in subset)).shuffle(rest)
    for attribute in rest[:_MOST_REFINEMENTS]:
        if partition.size <= WITNESSES_EXAMINED:
            break
        finer = refine(partition, [attribute])
        partition = finer if finer.blocks else partition
    return partition


def _sample_conflicts(on: Backend, grouping: Grouping) -> tuple[Array, Array]:
    """Pair evenly spaced rows with one rival each, as two vectors of positions in the table."""
    row = evenly(on, grouping.rows.shape[0])
    other = rival(on, grouping, row, row % take(on, rival_counts(grouping), row))
    return take(on, grouping.rows, row), take(on, grouping.rows, other)


def _of_two_classes(
    on: Backend, labels: Array, twin: Array, left: Array, right: Array
) -> tuple[Array, Array]:
    """Make each pair differ in its original `labels`.

    Where only the relabelling set two rows apart, one of them is replaced by its twin.
    """
    for _ in range(2):
        same_class = take(on, labels, left) == take(on, labels, right)
        left, right = right, on.xp.where(same_class, take(on, twin, left), left)
    return left, right
