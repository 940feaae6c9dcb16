"""The nominal measures: conflicts, dependency and conditional entropy.

A set of attributes splits the rows into *blocks* that agree on all of them. A *cell* is the rows of
one class in a block, and a block with one class is *pure* (see _table/partition.py). Each measure
has an integer *loss*, which searches minimise. It is a sum over the cells, where a cell has p rows
and its block has w::

    Conflicts    Σ p (w − p)         twice the pairs with the same block and different classes
    Dependency   Σ p, where p < w    the rows outside the positive region
    Entropy      Σ p log2(w / p)     rows × H(decision | attributes), in fixed point

In the code, `parts` holds the sizes p and `wholes` the sizes w. If rows have weights, a size is
their total weight.
"""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

from .._backend.base import Array, Backend, fetch
from .._search.measure import Measure, State, Witnesses, indispensable
from .._search.pair_lists import pair_list_state
from .._search.pairs import counted, owned
from .._table.cases import Totals
from .._table.cuts.binning import codes_of
from .._table.encoded import Encoded
from .._table.logarithms import Logarithms, logarithms
from .._table.partition import Codes, Partition, one_block, rivals, split
from .chance import no_better_than_chance
from .conflicts import conflicting, equality, group, rival, rival_counts, witness_finder
from .counting import split_sums, sums_without
from .mfdr import squared_counts


class CellMeasure(Measure):
    """A measure whose loss is a sum over cells.

    A subclass gives the `term` of that sum, and needs nothing more to work on a cluster.
    """

    sees_bins = sums_over_rows = True

    def __init__(self, table: Encoded, on: Backend) -> None:
        self.codes, self.on, self.totals = codes_of(table, on), on, table.encoder.totals
        self.rows = table.encoder.rows

    @classmethod
    def of_codes(cls, codes: Codes, rows: int, totals: Totals) -> Self:
        """Build the measure on given codes, which may be just a shard of a table of `rows` rows."""
        measure = cls.__new__(cls)
        measure.codes, measure.on, measure.rows, measure.totals = codes, codes.on, rows, totals
        return measure

    @abstractmethod
    def term(self, parts: Array, wholes: Array) -> Array:
        """What each cell adds to the loss, given the sizes of the cells and of their blocks.

        It must be 0 for a cell that is empty or fills its block, and positive otherwise.
        """

    def as_pairs(self, state: "Blocks", attributes: Sequence[int]) -> State:
        """The same state as a list of conflicting pairs, if that is faster; else `state` itself.

        Only `attributes` may be added to the result.
        """
        return state

    @cached_property
    def empty(self) -> "Blocks":
        return Blocks(self, one_block(self.codes))

    def loss(self, attributes: Sequence[int]) -> int:
        return self.empty.add(attributes).loss

    def core(self, attributes: Sequence[int], loss: int, among: Sequence[int]) -> list[int]:
        # If one of these measures has a loss of 0, all have, and so they share their core.
        # Conflicts are then used, as they are the cheapest to list.
        measure = self if loss else Conflicts.of_codes(self.codes, self.rows, self.totals)
        # On more rows than a tile, a single refinement already uses all threads. Running them one
        # at a time then saves memory.
        threads = self.on.threaded(self.on.tuning.rows_for_threads <= self.rows <= self.on.tile)
        return indispensable(
            Blocks(measure, self.empty.partition), attributes, loss, among, threads
        )

    def by_chance(self, attributes: Sequence[int]) -> list[int]:
        codes = self.codes
        return no_better_than_chance(
            attributes, squared_counts(codes, attributes), fetch(codes.class_sizes), self.totals
        )


@dataclass(frozen=True)
class Blocks(State):
    """The state of a search: a set of attributes, held as the partition that it induces."""

    measure: CellMeasure
    partition: Partition

    @property
    def loss(self) -> int:
        return self.partition.total(self.measure.term)

    def add(self, attributes: Sequence[int]) -> State:
        return Blocks(self.measure, split(self.partition, attributes)) if attributes else self

    def losses(self, candidates: Sequence[int]) -> list[int]:
        return split_sums(self.partition, candidates, self.measure.term)

    def losses_without(self, attributes: Sequence[int]) -> list[int]:
        on, partition = self.measure.on, self.partition
        partition = partition if self._is_small(attributes) else partition.without_pure_blocks()
        if not partition.blocks:
            return [0] * len(attributes)
        is_cheap = partition.size * len(attributes) <= on.tile // on.tuning.batch_share
        return sums_without(partition, attributes, self.measure.term) if is_cheap else []

    def focus(self, attributes: Sequence[int]) -> State:
        """Remove the pure blocks, and list the conflicts if the other blocks are small."""
        if self._is_small(attributes):
            return self
        mixed = Blocks(self.measure, self.partition.without_pure_blocks())
        if self.partition.weights is not None:  # Listed pairs have no weights.
            return mixed
        tuning, rows, blocks = self.measure.on.tuning, mixed.partition.size, mixed.partition.blocks
        has_small_blocks = rows < tuning.rows_per_listed_block * (blocks + 1) and blocks > 0
        has_few_attributes = len(attributes) < tuning.fewest_listed_attributes
        return (
            self.measure.as_pairs(mixed, attributes)
            if has_small_blocks and not has_few_attributes
            else mixed
        )

    def _is_small(self, attributes: Sequence[int]) -> bool:
        """Whether so little work is left that removing pure blocks would not pay."""
        on, width = self.measure.on, len(attributes)
        is_narrow = width <= on.tuning.small_partition_attributes
        return (
            is_narrow and self.partition.size * width <= on.tile // on.tuning.small_partition_share
        )

    def most_pairs(self, attributes: int) -> int:
        """The most conflicting pairs that are worth listing for this many attributes.

        It is 0 if there is no room for the rows' indices and a copy of their columns.
        """
        on, partition, columns = self.measure.on, self.partition, self.partition.codes.columns
        if partition.size > on.tuning.most_listed_rows:
            return 0
        if on.is_gpu:
            copy = on.xp.iinfo(columns.dtype).bits // 8 * attributes * columns.shape[1]
            if 3 * copy + 256 * partition.size > on.room():
                return 0
        return on.tuning.pairs_per_row * partition.size + on.tuning.free_pairs // (attributes + 16)


class Conflicts(CellMeasure):
    """The number of pairs of rows that agree on the attributes but differ in class.

    This is the measure of FSDH. The loss counts each pair twice, once from either row.
    """

    name, has_shrinking_gains = "conflicts", True
    term = staticmethod(rivals)

    def score(self, loss: int) -> float:
        return self.totals.in_rows(loss // 2, 2)

    def as_pairs(self, state: Blocks, attributes: Sequence[int]) -> State:
        if state.loss // 2 > state.most_pairs(len(attributes)):
            return state
        on, grouping = self.on, group(state.partition)
        relation = equality(on, self.codes.columns, attributes, grouping.rows)
        pairs = counted(on, *conflicting(on, grouping))
        return pair_list_state(
            on, pairs, relation, attributes, lambda conflicts: fetch(2 * conflicts)
        )

    def witnesses(self, attributes: Sequence[int]) -> Witnesses:
        return witness_finder(self.codes, attributes, per_block=True)


class Dependency(CellMeasure):
    """The dependency γ: the share of rows in pure blocks (equations 4 and 5 of the MFDRRS paper).

    The loss is the number of the other rows.
    """

    name = "dependency"

    def term(self, parts: Array, wholes: Array) -> Array:
        return parts * self.on.xp.astype(parts != wholes, self.on.xp.uint8)

    def score(self, loss: int) -> float:
        return (self.totals.weight - loss) / self.totals.weight

    def as_pairs(self, state: Blocks, attributes: Sequence[int]) -> State:
        on, xp, total = self.on, self.on.xp, state.partition.total
        room = 2 * state.most_pairs(len(attributes)) - total(rivals)
        # A row's rivals are the rows of other classes in its block. Rows are listed 64 at a time,
        # each padded to the most rivals among them, so the padding needs room too.
        if room < 0 or room < 64 * total(
            lambda part, whole: xp.max((whole - part) * xp.sign(part))
        ):
            return state
        grouping = group(state.partition)
        relation = equality(on, self.codes.columns, attributes, grouping.rows)
        pairs = owned(on, rival_counts(grouping), lambda row, k: (row, rival(on, grouping, row, k)))
        return pair_list_state(on, pairs, relation, attributes)

    def witnesses(self, attributes: Sequence[int]) -> Witnesses:
        return witness_finder(self.codes, attributes, per_block=False)


class Entropy(CellMeasure):
    """The conditional entropy of the decision given the attributes, in bits."""

    name = "entropy"

    @cached_property
    def logs(self) -> Logarithms:
        return logarithms(self.on, self.totals.weight, self.rows)

    def term(self, parts: Array, wholes: Array) -> Array:
        return parts * self.logs.of_ratio(wholes, parts)

    def score(self, loss: int) -> float:
        return loss / (self.totals.weight * self.logs.unit)
