"""The search for each row's nearest rival, which is a row of another class.

A *sweep* sorts the rows by one chosen attribute, the *lead*. It takes a run of them, a *tile*, and
compares it with a *window* of rivals that widens from the same place in that order. A row is
finished as soon as the lead alone puts all rivals outside the window at least as far away as its
nearest so far.

The chosen attributes are split in two. The *head* is compared for every pair of a tile and its
window, and the *tail* only for the pairs that the head leaves near enough to matter.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from .._backend.base import Array, Backend, even_slices, fetch
from .._backend.distances import close_pairs, terms
from .._backend.executor import checkpoint, spread
from .._backend.primitives import take, take_cells
from .._backend.sorting import argsort
from .._backend.tallies import count
from .pairs import RivalPairs, extended, joined, with_each
from .points import Metric, Points


class SortedRows(NamedTuple):
    """One side of a sweep: some rows of the table, sorted by the lead."""

    rows: Array
    """Their positions in the table."""
    labels: Array
    lead: Array
    """Their values of the lead, or zeros if every attribute of the head has missing values."""
    head: Array
    """Their values of the head, with shape (attributes, rows)."""
    tail: Array
    """Their values of the tail, with shape (rows, attributes), or None if it is empty."""
    trials: Array
    """Their values of the candidates, with shape (rows, candidates), or None if there are none."""


@dataclass(frozen=True)
class Sweep:
    """The rows whose rivals are sought, and the rows among which to seek them."""

    on: Backend
    metric: Metric
    own: SortedRows
    rivals: SortedRows
    among: Literal["less", "not_equal"] | None
    """The comparison that a pair's classes must pass, or None if the two sides share no class."""


class Plan(NamedTuple):
    """A split of the chosen attributes. It comes from a sample, and affects only the speed."""

    head: list[int]
    tail: list[int]
    share: float
    """The estimated share of the pairs of rivals that are within reach."""


def plan(points: Points, chosen: Sequence[int]) -> Plan:
    """Split the chosen attributes into a head and a tail, by a sample of pairs of rivals.

    The attributes that add most distance go first. The head ends once few pairs are within reach.
    """
    on, xp, metric, index = points.on, points.on.xp, points.metric, points.on.integers(chosen)
    if not (size := points.sample[0].shape[0]):
        return Plan(list(chosen), [], 1)
    lefts, rights = (
        take_cells(on, side, index, rows)
        for side, rows in zip(points.sides, points.sample, strict=True)
    )
    added = on.wide(terms(on, lefts, rights, metric.form))
    order = argsort(on, -xp.sum(added, axis=1), stable=True)
    left = fetch(
        xp.count_nonzero(xp.cumulative_sum(take(on, added, order), axis=0) < metric.cap, axis=1)
    )
    ordered = [chosen[at] for at in fetch(order)]
    dense = 1 + sum(on.tuning.terms_per_pair * pairs > size for pairs in left)
    return Plan(ordered[:dense], ordered[dense:], (left[-1] + 1) / size)


def _sweeps(
    points: Points, planned: Plan, candidates: Sequence[int], *, once: bool = False
) -> Iterator[Sweep]:
    """Yield a sweep for each class with at least a quarter of the rows, and one for the rest.

    With `once`, each pair of rivals is met in one direction only.
    """
    on, xp, labels = points.on, points.on.xp, points.labels
    leads = [attribute for attribute in planned.head if not points.has_gaps[attribute]]
    lead = points.sides[0][leads[0], :] if leads else xp.zeros_like(points.sides[0][0, :])
    order, head = argsort(on, lead, stable=False), on.integers(planned.head)
    tail, trials = (points.by_row(some) if some else None for some in (planned.tail, candidates))

    def side(flags: Array, which: int) -> SortedRows:
        rows = order[take(on, flags, order)]
        by_row = (sides and take(on, sides[which], rows) for sides in (tail, trials))
        values = take_cells(on, points.sides[which], head, rows)
        return SortedRows(rows, take(on, labels, rows), take(on, lead, rows), values, *by_row)

    sizes, is_small = fetch(count(on, labels, int(xp.max(labels)) + 1)), labels >= 0
    large = [label for label, size in enumerate(sizes) if 4 * size >= points.rows]
    for label in large:
        is_small = is_small & (is_rival := labels != label)
        if bool(xp.any(are_met := is_small if once else is_rival)):
            yield Sweep(on, points.metric, side(~is_rival, 0), side(are_met, 1), None)
    small = sum(size > 0 for size in sizes) - len(large)
    if small > once:
        rivals = side(is_small if once else labels >= 0 if small > 1 else ~is_small, 1)
        yield Sweep(on, points.metric, side(is_small, 0), rivals, "less" if once else "not_equal")


def _tiles(sweep: Sweep) -> list[slice]:
    return even_slices(
        sweep.own.rows.shape[0], max(1, sweep.on.tile // sweep.on.tuning.tiles_across)
    )


def nearest_rivals(
    points: Points, planned: Plan, candidates: Sequence[int]
) -> Iterator[tuple[Array, Array]]:
    """Yield batches of rows, with the distance from each to its nearest rival, up to the cap.

    The distances have shape (rows, candidates), for the planned attributes plus each candidate in
    turn. Without candidates there is one column.
    """
    for sweep in _sweeps(points, planned, candidates):
        yield from spread(_nearest_in_tile, sweep, _tiles(sweep))


def pairs_within_reach(points: Points, planned: Plan) -> list[RivalPairs]:
    """List each pair of rivals within reach once, in parts, by the rows' positions in the table."""
    sweeps = _sweeps(points, planned, (), once=True)
    return [part for sweep in sweeps for part in spread(_pairs_in_tile, sweep, _tiles(sweep))]


class Window:
    """The rivals that a tile has been compared with: those from `start` to `stop`, sorted."""

    def __init__(self, sweep: Sweep, tile: slice) -> None:
        middle = (tile.start + tile.stop) // 2
        at = sweep.on.xp.searchsorted(sweep.rivals.lead, sweep.own.lead[middle : middle + 1])
        self.sweep, self.start = sweep, int(at[0])
        self.stop, self.size = self.start, sweep.rivals.rows.shape[0]

    def has_more(self, rows: Array, bounds: Array) -> Array:
        """Flag the rows for which a rival outside the window could be nearer than their bound."""
        sweep, xp = self.sweep, self.sweep.on.xp
        own, leads = take(sweep.on, sweep.own.lead, rows), sweep.rivals.lead
        edges = [xp.minimum(own, leads[self.start - 1 : self.start])] if self.start else []
        if self.stop < self.size:
            edges.append(xp.maximum(own, leads[self.stop : self.stop + 1]))
        flags = bounds < 0
        for edge in edges:
            flags |= terms(sweep.on, own, edge, sweep.metric.form) < bounds
        return flags

    def widen(self, rows: Array, bounds: Array, by: int) -> RivalPairs:
        """Take in up to `by` more rivals at each end, and list the new pairs that may matter.

        These are the pairs within reach whose distance on the head is below their row's bound.
        Their `left` indexes `rows`, and their `right` indexes the sweep's rivals.
        """
        checkpoint()
        sweep = self.sweep
        on, xp, metric, own, rivals = sweep.on, sweep.on.xp, sweep.metric, sweep.own, sweep.rivals
        by = max(1, min(by, on.tile // (on.tuning.windows_per_tile * rows.shape[0])))
        start, stop = max(0, self.start - by), min(self.size, self.stop + by)
        met = on.arange(stop - start - (self.stop - self.start), xp.int32) + start
        met[self.start - start :] += self.stop - self.start
        self.start, self.stop = start, stop
        allowed, heads = None, (take(on, own.head, rows, 1), take(on, rivals.head, met, 1))
        if sweep.among:
            labels = take(on, own.labels, rows)[:, None], take(on, rivals.labels, met)
            allowed = getattr(xp, sweep.among)(*labels)
        left, right, distances = close_pairs(on, heads, bounds, allowed, metric.form)
        pairs = RivalPairs(left, take(on, met, right), distances)
        if own.tail is None:
            return pairs
        sides = take(on, own.tail, rows), rivals.tail
        parts = pairs.parts(on.tile // own.tail.shape[1])
        return joined(on, [extended(on, metric, part, sides) for part in parts])


def _nearest_in_tile(sweep: Sweep, tile: slice) -> tuple[Array, Array]:
    """Return one batch of `nearest_rivals`, widening the window until every row is finished."""
    on, xp, metric, trials = sweep.on, sweep.on.xp, sweep.metric, sweep.own.trials
    rows, window, done = on.arange(tile.stop - tile.start) + tile.start, Window(sweep, tile), []
    width, by = 1 if trials is None else trials.shape[1], on.tuning.first_rivals
    least = on.full((rows.shape[0], width), metric.cap, xp.int32)
    bounds = xp.max(least, axis=1)
    while rows.shape[0]:
        sides = None if trials is None else (take(on, trials, rows), sweep.rivals.trials)
        least = with_each(on, metric, least, window.widen(rows, bounds, by), sides, both=False)
        bounds, by = xp.max(least, axis=1), 3 * by
        is_open = window.has_more(rows, bounds)
        ended, open_ = xp.nonzero(~is_open)[0], xp.nonzero(is_open)[0]
        done.append((take(on, rows, ended), take(on, least, ended)))
        rows, least, bounds = (take(on, array, open_) for array in (rows, least, bounds))
    rows, least = map(xp.concat, zip(*done, strict=True))
    return take(on, sweep.own.rows, rows), least


def _pairs_in_tile(sweep: Sweep, tile: slice) -> RivalPairs:
    """Return one part of `pairs_within_reach`."""
    on, xp, window, parts = sweep.on, sweep.on.xp, Window(sweep, tile), []
    rows = on.arange(tile.stop - tile.start) + tile.start
    while rows.shape[0]:
        cap = on.full(rows.shape, sweep.metric.cap, xp.int32)
        pairs = window.widen(rows, cap, window.size)
        parts.append(pairs._replace(left=take(on, rows, pairs.left)))
        rows = rows[window.has_more(rows, cap)]
    pairs = joined(on, parts)
    left, right = take(on, sweep.own.rows, pairs.left), take(on, sweep.rivals.rows, pairs.right)
    return RivalPairs(on.cast(left, xp.int32), on.cast(right, xp.int32), pairs.distances)
