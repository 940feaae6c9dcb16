"""Measures that follow from the sizes of blocks and of the classes within them."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from .._backend.base import HOST, Array, Backend, read
from .._backend.primitives import take
from .._backend.tallies import scatter_add
from .._kernels import pairs
from .._kernels.counting import Term, split_sums
from .._kernels.logarithms import Logarithms, logarithms
from .._kernels.partition import Codes, Grouping, Partition, group, one_block, refine
from .halving import indispensable
from .listed import WITNESSES_EXAMINED, evenly, flags, listed, smallest_witnesses
from .protocol import State, Witness, Witnesses

_MOST_REFINEMENTS = 64


def rivals(parts: Array, wholes: Array) -> Array:
    """Counts each conflict twice, once from either row."""
    terms = wholes - parts
    terms *= parts
    return terms


@dataclass(frozen=True)
class Rule:
    """How a measure is summed over cells, and over listed pairs if it can be."""

    on: Backend
    name: str
    logarithms: Logarithms | None = None

    def term(self, parts: Array, wholes: Array) -> Array:
        if self.logarithms is not None:
            table = self.logarithms.table
            return parts * (take(self.on, table, wholes) - take(self.on, table, parts))
        if self.name == "conflicts":
            return rivals(parts, wholes)
        return parts * self.on.xp.astype(parts != wholes, self.on.xp.uint8)


def rule_for(name: str, on: Backend, rows: int) -> Rule:
    return Rule(on, name, logarithms(on, rows) if name == "entropy" else None)


@dataclass(frozen=True)
class Blocks:
    """A set of attributes as the partition that it induces."""

    rule: Rule
    partition: Partition

    @cached_property
    def loss(self) -> int:
        return self._total(self.rule.term)

    def add(self, attributes: Sequence[int]) -> State:
        return Blocks(self.rule, refine(self.partition, attributes)) if attributes else self

    def losses(self, candidates: Sequence[int]) -> list[int]:
        return split_sums(self.partition, candidates, self.rule.term)

    def focus(self, attributes: Sequence[int]) -> State:
        rule, partition, xp = self.rule, self.partition, self.rule.on.xp
        if rule.logarithms is not None or len(attributes) <= 3 or not self.loss:
            return self
        # Listing pays once it costs no more than a round or two of counting.
        room = 4 * partition.size + (1 << 19) // (len(attributes) + 16)
        by_pair = rule.name == "conflicts"
        room -= self.loss // 2 if by_pair else self._total(rivals)
        if room >= 0 and not by_pair:
            # Rows are listed 64 at a time, each padded to the most rivals among them.
            room -= 64 * self._total(
                lambda parts, wholes: xp.max((wholes - parts) * xp.sign(parts))
            )
        if room < 0 or not _fits(partition, attributes):
            return self
        on, grouping = rule.on, group(partition)
        relation = pairs.equality(on, partition.codes.columns, attributes, grouping.rows)
        if by_pair:
            found = pairs.counted(on, *pairs.conflicting(on, grouping))
            return listed(on, found, relation, attributes, lambda conflicts: read(2 * conflicts))
        found = pairs.owned(
            on,
            pairs.rival_counts(grouping),
            lambda row, number: (row, pairs.rival(on, grouping, row, number)),
        )
        return listed(on, found, relation, attributes)

    def _total(self, term: Term) -> int:
        partition = self.partition
        if not partition.blocks:
            return 0
        return int(read(self.rule.on.xp.sum(term(partition.parts, partition.wholes))))


def _fits(partition: Partition, attributes: Sequence[int]) -> bool:
    """Whether a card has room to list pairs: two copies of the columns, and a few lists of rows."""
    columns = partition.codes.columns
    cell = partition.codes.on.xp.iinfo(columns.dtype).bits // 8
    return bool(
        3 * cell * len(attributes) * columns.shape[1] + 256 * partition.size
        < partition.codes.on.room()
    )


@dataclass(frozen=True)
class Nominal:
    """Conflicts, dependency or conditional entropy."""

    rule: Rule
    codes: Codes
    rows: Array | None = None
    """The rows to score on, if not all."""

    @cached_property
    def empty(self) -> State:
        return Blocks(self.rule, one_block(self.codes, self.rows))

    def score(self, loss: int) -> float:
        return nominal_score(self.rule, loss, self.codes.labels.shape[0])

    def core(self, attributes: Sequence[int], loss: int, among: Sequence[int]) -> list[int]:
        on = self.codes.on
        large = 16 * self.codes.labels.shape[0] > on.tile
        return indispensable(self.empty, attributes, loss, among, on if large else HOST)

    def witnesses(self, attributes: Sequence[int]) -> Witnesses:
        return _witness_finder(self.codes, attributes, per_block=self.rule.name == "conflicts")


def nominal_score(rule: Rule, loss: int, rows: int) -> float:
    if rule.logarithms is not None:
        return loss / (rows * rule.logarithms.unit)
    return loss // 2 if rule.name == "conflicts" else (rows - loss) / rows


def _witness_finder(codes: Codes, attributes: Sequence[int], *, per_block: bool) -> Witnesses:
    """Relabel the table so that it is consistent; then any conflict is a witness.

    Rows that all attributes leave in conflict get a class of their own: one per block to keep the
    conflicts, a common one to keep the positive region.
    """
    on, xp, size = codes.on, codes.on.xp, codes.labels.shape[0]
    full = refine(one_block(codes), attributes)
    labels, classes, twin = codes.labels, codes.classes, on.arange(size)
    if full.blocks:
        grouping, inside = group(full), on.arange(full.size)
        rows = full.positions(inside)
        fresh = classes + (full.block if per_block else 0) - full.label
        labels = labels + scatter_add(on, rows, fresh, size)
        classes += full.blocks if per_block else 1
        others = take(on, grouping.rows, pairs.rival(on, grouping, inside, xp.zeros_like(inside)))
        twin = twin + scatter_add(on, grouping.rows, others - grouping.rows, size)
    start = one_block(Codes(on, codes.columns, codes.widths, labels, classes))
    allowed = flags(on, attributes, len(codes.widths))

    def find(subset: Sequence[int]) -> list[Witness]:
        partition = refine(start, subset)
        if not partition.blocks:
            return []
        left, right = _sample_conflicts(on, group(_closest(partition, subset, attributes)))
        left, right = _of_two_classes(on, codes.labels, twin, left, right)
        telling = take(on, codes.columns, left, 1) != take(on, codes.columns, right, 1)
        return smallest_witnesses(on, left, right, telling.T & allowed)

    return find


def _closest(partition: Partition, subset: Sequence[int], attributes: Sequence[int]) -> Partition:
    """Refine while many conflicts are left: the last pairs differ on the fewest attributes."""
    rest = sorted(set(attributes).difference(subset))
    random.Random(sum(1 << attribute for attribute in subset)).shuffle(rest)
    for attribute in rest[:_MOST_REFINEMENTS]:
        if partition.size <= WITNESSES_EXAMINED:
            break
        finer = refine(partition, [attribute])
        partition = finer if finer.blocks else partition
    return partition


def _sample_conflicts(on: Backend, grouping: Grouping) -> tuple[Array, Array]:
    row = evenly(on, grouping.rows.shape[0])
    other = pairs.rival(on, grouping, row, row % take(on, pairs.rival_counts(grouping), row))
    return take(on, grouping.rows, row), take(on, grouping.rows, other)


def _of_two_classes(
    on: Backend, labels: Array, twin: Array, left: Array, right: Array
) -> tuple[Array, Array]:
    """Where relabelling alone set two rows apart, swap one for its twin of another class."""
    for _ in range(2):
        alike = take(on, labels, left) == take(on, labels, right)
        left, right = right, on.xp.where(alike, take(on, twin, left), left)
    return left, right
