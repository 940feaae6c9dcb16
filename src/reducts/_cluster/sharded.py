"""The nominal measures on a table in shards. `shards` defines shards, blocks and refining.

These measures are sums over *cells*, the rows of one class within a block. While blocks are few
they stay *spread*: their rows lie where they started, and the count tables of the shards are added
up. Once they are many, the rows of the small ones move into *groups* of whole blocks. A group is
scored by the ordinary code on one worker, and the losses of the groups are added up. Large blocks
stay spread, so no task needs more than a bounded number of rows, however skewed the table.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate, groupby, takewhile
from operator import attrgetter, mul
from typing import Any

import numpy as np

from .._backend.base import HOST, Array, Backend, fetch
from .._backend.primitives import prefix_sums
from .._backend.tuning import CLUSTER_CELLS_PER_STEP
from .._nominal.chance import no_better_than_chance
from .._nominal.measures import Blocks, CellMeasure
from .._search.measure import Measure, State
from .._table.partition import Codes, refine
from .cluster import Future
from .shards import Members, Shape, Shards


class Sharded(Measure):
    """Any `CellMeasure`, computed on a table in shards."""

    def __init__(self, kind: type[CellMeasure], shards: Shards) -> None:
        self.name, self.is_monotone, self.sees_bins = kind.name, kind.is_monotone, kind.sees_bins
        self.sums_over_rows = True
        shape, self.shards = shards.shape, shards
        no_rows = Codes(HOST, None, shape.widths, None, shape.classes)
        self.local = kind.of_codes(no_rows, shape.rows, shape.totals)
        """The same measure without rows, which supplies `term` and `score` in this process."""

    @cached_property
    def empty(self) -> State:
        shards = self.shards
        loss = int(
            self.local.term(shards.class_sizes, HOST.full(1, shards.shape.totals.weight)).sum()
        )
        return _Scattered(self.local, shards, loss, [], range(len(shards.shape.widths)))

    def loss(self, attributes: Sequence[int]) -> int:
        return self.empty.focus(attributes).add(attributes).loss

    def score(self, loss: int) -> float:
        return self.local.score(loss)

    def by_chance(self, attributes: Sequence[int]) -> list[int]:
        squares = self.shards.squared_counts(attributes)
        return no_better_than_chance(
            attributes, squares, fetch(self.shards.class_sizes), self.local.totals
        )


@dataclass(frozen=True)
class _Group:
    """Some whole blocks whose rows have been brought together, and their part of the loss."""

    rows: Future
    carried: Sequence[int]
    """The attributes that its rows hold, in the order of their codes."""
    members: Future | None
    """Its `Members`, or None until it is refined for the first time."""
    blocks: int
    loss: int


@dataclass(frozen=True)
class _Scattered(State):
    """A set of attributes, as its mixed blocks: the spread ones and those in groups."""

    measure: CellMeasure
    spread: Shards
    spread_loss: int
    groups: list[_Group]
    wanted: Sequence[int]
    """The attributes that may still be added."""

    @property
    def loss(self) -> int:
        return self.spread_loss + sum(group.loss for group in self.groups)

    def add(self, attributes: Sequence[int]) -> State:
        widths, classes = self.spread.shape.widths, self.spread.shape.classes
        attributes = [attribute for attribute in attributes if widths[attribute] > 1]
        if (solved := self._solved_by_a_few(attributes)) is not None:
            return solved
        groups = self._refined(self.groups, attributes)
        if not attributes or not self.spread_loss:
            return replace(self, groups=groups)
        # Refine by as many attributes at once as keep the count table small.
        span, used = self.spread.blocks * widths[attributes[0]], 1
        most = CLUSTER_CELLS_PER_STEP // classes
        while used < len(attributes) and span * widths[attributes[used]] <= most:
            span, used = span * widths[attributes[used]], used + 1
        first, rest = attributes[:used], attributes[used:]
        counted = _Counted(self, first, self.spread.key_counts(first, span), groups)
        if not rest:
            return counted
        done = set(first)
        wanted = [attribute for attribute in self.wanted if attribute not in done]
        return _joined(replace(counted, groups=[]).focus(wanted).add(rest), groups)

    def _solved_by_a_few(self, attributes: Sequence[int]) -> State | None:
        """Return the state with only the first attributes, if those leave no loss at all.

        In a wide table they usually do, and then the other columns need not move.
        """
        shape = self.spread.shape
        spans = accumulate((shape.widths[attribute] for attribute in attributes), mul)
        few = attributes[
            : 1 + sum(1 for _ in takewhile(lambda span: span < 64 * shape.rows**2, spans))
        ]
        if not self.spread_loss or 3 * len(few) > len(self.wanted) or len(few) >= len(attributes):
            return None
        state = self.focus(few).add(few)
        return None if state.loss else state

    def losses(self, candidates: Sequence[int]) -> list[int]:
        spread = self.spread
        of_groups = self._on_groups(_score, self.groups, candidates)
        of_spread = []
        for part, table in spread.value_counts(candidates) if self.spread_loss else ():
            terms = self.measure.term(table, np.sum(table, axis=1, keepdims=True))
            of_spread += fetch(spread.sum_by_attribute(part, np.sum(terms, axis=(1, 2))))
        found = [of_spread or [0] * len(candidates), *spread.cluster.results(of_groups)]
        return list(map(sum, zip(*found, strict=True)))

    def focus(self, attributes: Sequence[int]) -> State:
        return replace(self, wanted=list(attributes))

    def _on_groups(
        self, work: Callable[..., object], groups: Sequence[_Group], attributes: Sequence[int]
    ) -> list[Future]:
        """Start `work` on each group, with `attributes` as indices among those it carries."""
        futures = []
        for carried, run in groupby(groups, attrgetter("carried")):
            slot, alike = {attribute: at for at, attribute in enumerate(carried)}, list(run)
            parts = zip(*((it.rows, it.members, it.blocks) for it in alike), strict=True)
            asked = {"shape": self.spread.shape.of(carried), "kind": type(self.measure)}
            slots = [slot[attribute] for attribute in attributes]
            futures += self.spread.cluster.map(work, *map(list, parts), attributes=slots, **asked)
        return futures

    def _refined(self, groups: list[_Group], attributes: Sequence[int]) -> list[_Group]:
        """Refine the groups by `attributes`, and drop those that have no mixed block left."""
        if not attributes or not groups:
            return list(groups)
        cluster = self.spread.cluster
        members, outcomes = cluster.unpack(self._on_groups(_refine, groups, attributes), 2)
        found = zip(groups, members, cluster.results(outcomes), strict=True)
        return [_Group(it.rows, it.carried, left, *after) for it, left, after in found if after[0]]


@dataclass(frozen=True)
class _Counted(State):
    """A set of attributes whose spread blocks have been counted, but not yet refined or moved.

    Often only its loss is wanted. Otherwise `focus` says which columns have to move.
    """

    before: _Scattered
    attributes: Sequence[int]
    table: Array
    """The result of `Shards.key_counts` for those attributes."""
    groups: list[_Group]
    """The earlier groups, which are refined already."""

    @cached_property
    def _losses(self) -> Array:
        return np.sum(self.before.measure.term(self.table, np.sum(self.table, axis=0)), axis=0)

    @property
    def loss(self) -> int:
        return int(np.sum(self._losses)) + sum(group.loss for group in self.groups)

    @cached_property
    def _unfocused(self) -> _Scattered:
        return self.focus(self.before.wanted)

    def add(self, attributes: Sequence[int]) -> State:
        return self._unfocused.add(attributes) if attributes else self

    def losses(self, candidates: Sequence[int]) -> list[int]:
        return self._unfocused.losses(candidates)

    def focus(self, attributes: Sequence[int]) -> _Scattered:
        """Refine the spread blocks, and move the small ones into groups if they are many."""
        measure, spread, losses = self.before.measure, self.before.spread, self._losses
        sizes, capacity = np.sum(self.table, axis=0), spread.rows_per_group(len(attributes))
        staying = losses > 0
        if not spread.suits_counting(int(staying.sum()), attributes):
            if measure.totals.weight != measure.rows:
                sizes = spread.row_counts(self.attributes, len(sizes))
            staying &= sizes > capacity
        small = np.nonzero((losses > 0) & ~staying)[0]
        group = prefix_sums(HOST, sizes[small])[:-1] // capacity
        moving = [small[group == number] for number in np.unique_counts(group)[0]]
        wanted = list(attributes)
        spread, moved = spread.regroup(self.attributes, staying, moving, wanted)
        groups = [
            _Group(rows, wanted, None, len(blocks), int(np.sum(losses[blocks])))
            for rows, blocks in zip(moved, moving, strict=True)
        ]
        return _Scattered(
            measure, spread, int(np.sum(losses[staying])), self.groups + groups, wanted
        )


def _joined(state: State, groups: list[_Group]) -> State:
    """Return a state with some further groups."""
    assert isinstance(state, _Scattered | _Counted)
    return replace(state, groups=groups + state.groups)


def _state(on: Backend, *group: Array, shape: Shape, kind: type[CellMeasure]) -> Blocks:
    """Make the ordinary state of a group on a worker, from its rows, members and block count."""
    partition = shape.partition(on, *group)
    return Blocks(kind.of_codes(partition.codes, shape.rows, shape.totals), partition)


def _score(on: Backend, *group: Array, attributes: Sequence[int], **table: Any) -> list[int]:
    """Return a group's loss after adding each of the attributes on its own."""
    return _state(on, *group, **table).losses(attributes)


def _refine(
    on: Backend, *group: Array, attributes: Sequence[int], **table: Any
) -> tuple[Members, tuple[int, int]]:
    """Refine a group. Return its new `Members`, and its number of blocks with its loss."""
    state = _state(on, *group, **table)
    refined = refine(state.partition, attributes)
    rows = None if refined.rows is None else on.cast(refined.rows, on.xp.int32)
    block = on.cast(refined.block, on.xp.int32)
    return (rows, block), (refined.blocks, refined.total(state.measure.term))
