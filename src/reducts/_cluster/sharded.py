"""The nominal measures on a table in shards. `shards` defines shards, blocks and refining.

These measures are sums over *cells*, the rows of one class within a block. A block larger than a
shard stays *spread*: its rows lie where they started, and the count tables of the shards are added
up. There are few such blocks. Once refining makes a block smaller, its rows move into a *group* of
whole blocks. A group is scored by the ordinary code on one worker, and the losses of the groups are
added up. So no task needs more than two shards' worth of rows, however skewed the table.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby
from operator import attrgetter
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
        return self.empty.add(attributes).loss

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
        state, groups = self, self._refined(self.groups, attributes)
        while attributes and state.spread_loss:
            # Refine by as many attributes at once as keep the count table small.
            span, used = state.spread.blocks * widths[attributes[0]], 1
            most = CLUSTER_CELLS_PER_STEP // classes
            while used < len(attributes) and span * widths[attributes[used]] <= most:
                span, used = span * widths[attributes[used]], used + 1
            state, attributes = state._split(attributes[:used], span), attributes[used:]
            groups += self._refined(state.groups, attributes)
        return replace(state, groups=groups)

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

    def _split(self, attributes: Sequence[int], span: int) -> "_Scattered":
        """Refine the spread blocks, and move those that have become small into new groups.

        The state that is returned holds only the new groups. `span` is as in `Shards.key_counts`.
        """
        capacity = max(self.spread.sizes)
        table = self.spread.key_counts(attributes, span)
        sizes = np.sum(table, axis=0)
        losses = np.sum(self.measure.term(table, sizes), axis=0)
        if self.measure.totals.weight != self.measure.rows:
            sizes = self.spread.row_counts(attributes, span)
        large = (losses > 0) & (sizes > capacity)
        small = np.nonzero((losses > 0) & ~large)[0]
        group = prefix_sums(HOST, sizes[small])[:-1] // capacity
        moving = [small[group == number] for number in np.unique_counts(group)[0]]
        spread, moved = self.spread.regroup(attributes, large, moving, self.wanted)
        groups = [
            _Group(rows, self.wanted, None, len(blocks), int(np.sum(losses[blocks])))
            for rows, blocks in zip(moved, moving, strict=True)
        ]
        return replace(self, spread=spread, spread_loss=int(np.sum(losses[large])), groups=groups)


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
