"""The neighbourhood and the fuzzy positive region, as measures of a set of attributes.

A *rival* of a row is a row of another class. Both measures depend only on the distance from each
row to its nearest rival. For a set B of attributes and n rows::

    neighbourhood   d(x, y) = √(Σ ((a(x) − a(y)) / range(a))²), summed over a in B
                    score   = |{x : d(x, y) > radius for every rival y}| / n

    fuzzy           d(x, y) = Σ |a(x) − a(y)| / std(a), summed over a in B
                    score   = Σ min(1, d(x, the nearest rival of x)) / n, summed over x

A rival is *within reach* if it is near enough to lower the score: within the radius, or nearer than
1. Rows with different categories are out of reach, and a missing value is at distance 0 from any
other. `points.py` holds the values in fixed point, so that losses are integers.

More attributes never bring two rows nearer. So while many pairs are within reach, each question is
answered by a *sweep*, which searches the sorted rows for their nearest rivals (`sweep.py`). Once
few are, they are listed and only the list is examined (`pairs.py`). Single attributes need only a
sort (`lines.py`).

References
----------
Q. Hu, D. Yu, J. Liu and C. Wu, "Neighborhood rough set based heterogeneous feature subset
selection", Information Sciences 178(18), 2008.

R. Jensen and Q. Shen, "New approaches to fuzzy-rough feature selection", IEEE Transactions on Fuzzy
Systems 17(4), 2009.
"""

import functools
from abc import abstractmethod
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from .._backend.base import Array, Backend, even_slices, fetch
from .._backend.distances import Sides
from .._backend.executor import checkpoint, run
from .._backend.tallies import scatter_add
from .._search.measure import Measure, State
from .._search.options import Option
from .._table.encoded import Encoded
from .._table.options import exact_number
from .lines import nearest_on_lines
from .pairs import RivalPairs, extended, joined, with_each, without_each
from .points import SAMPLED_PAIRS, Metric, Points, points_of
from .sweep import Plan, nearest_rivals, pairs_within_reach, plan

RADIUS = 0.15


class Similarity(Measure):
    """A measure whose loss is the sum of the rows' shortfalls.

    A row's *shortfall* is 0 if no rival is within reach. Otherwise it is 1 under a crisp metric,
    and under a fuzzy one the amount by which the distance to the nearest rival is below the cap.
    """

    metric: Metric
    unit: int
    """The integer that stands for a difference of `scale` in one attribute."""

    # See `Scale` in `points.py`.
    @abstractmethod
    def scale(self, numbers: Array, rows: Array) -> float: ...

    @cached_property
    def points(self) -> Points:
        make = partial(points_of, self.table, self.on, self.metric, self.unit, self.scale)
        key = self.name, *self.option_values.values(), self.on.place
        return replace(self.table.once(key, make), on=self.on)

    @property
    def whole(self) -> int:
        """The greatest shortfall: that of a row with a rival at distance 0."""
        return 1 if self.metric.is_crisp else self.metric.cap

    def shortfalls(self, distances: Array) -> Array:
        cap, on = self.metric.cap, self.on
        return on.cast(distances < cap, on.xp.int32) if self.metric.is_crisp else cap - distances

    def total(self, parts: Iterable[Array], width: int) -> list[int]:
        """Sum the shortfalls in each column, from nearest distances of shape (rows, width).

        A row that is in none of the parts has no rival within reach.
        """
        xp, sums = self.on.xp, self.on.full(width, 0)
        for distances in parts:
            sums += xp.sum(self.shortfalls(distances), axis=0, dtype=xp.int64)
        return list(fetch(sums))

    @cached_property
    def empty(self) -> State:
        return Swept(self, ())

    def loss(self, attributes: Sequence[int]) -> int:
        # Finding the core will need the pairs within reach on this half, and they include those
        # within reach on all the attributes.
        half = self.empty.add(attributes[len(attributes) // 2 :]).focus(attributes)
        return half.add(attributes[: len(attributes) // 2]).loss

    @cached_property
    def listings(self) -> deque[tuple[frozenset[int], "RivalListState"]]:
        """The latest short lists of pairs within reach, each with its set of attributes.

        The pairs of any superset are among them, so it needs no sweep.
        """
        return deque(maxlen=2)

    def score(self, loss: int) -> float:
        return 1 - loss / (self.whole * self.points.rows)

    def memberships(self, attributes: Sequence[int], label: int) -> tuple[Array, Array]:
        """Return each row's membership in the lower and the upper approximation of a class.

        Both have shape (rows,). They are masks under a crisp metric, and otherwise degrees from 0
        to 1.
        """
        on, xp, is_member = self.on, self.on.xp, self.points.labels == label
        points = replace(self.points, labels=on.wide(is_member))
        doubt = on.full(points.rows, 0)
        if not attributes:
            doubt += self.empty.loss // points.rows
        elif found := list(nearest_rivals(points, plan(points, attributes), ())):
            rows, distances = map(xp.concat, zip(*found, strict=True))
            doubt = scatter_add(on, rows, self.shortfalls(distances[:, 0]), points.rows)
        inside = points.labels * self.whole
        degrees = inside - doubt * points.labels, xp.maximum(inside, doubt)
        if self.metric.is_crisp:
            return degrees[0] > 0, degrees[1] > 0
        floats = on.for_float64
        lower, upper = (
            floats.cast(floats.adopt(d), floats.xp.float64) / self.whole for d in degrees
        )
        return lower, upper


class Neighbourhood(Similarity):
    """The share of rows with no rival within the radius (Hu, Yu, Liu and Wu, 2008).

    Distances are Euclidean, with each column scaled by its range.
    """

    name, unit = "neighbourhood", 1 << 13
    # The step has some slack for rounding, so that a rival at exactly the radius is within it.
    metric = Metric(unit + 2, is_squared=True, is_crisp=True)
    options = (Option("radius", float, f"a share of each column's range, {RADIUS} by default"),)

    def __init__(self, table: Encoded, on: Backend, radius: float = RADIUS) -> None:
        if not 1e-9 <= exact_number(radius, "radius") <= 1000:
            raise ValueError(f"radius is a share of each column's range above 0, not {radius!r}")
        super().__init__(table, on)
        self.radius = float(radius)

    def scale(self, numbers: Array, rows: Array) -> float:
        return self.radius * float(numbers[-1] - numbers[0])


class Fuzzy(Similarity):
    """The fuzzy positive region under Łukasiewicz's operators (Jensen and Shen, 2009).

    The score is the mean of min(1, Manhattan distance to the nearest rival), with each column
    scaled by its population standard deviation.
    """

    name, unit = "fuzzy", 1 << 16
    metric = Metric(unit, is_squared=False, is_crisp=False)

    def scale(self, numbers: Array, rows: Array) -> float:
        size = rows.sum()
        deviations = numbers - (numbers * rows).sum() / size
        return float(np.sqrt((deviations * deviations * rows).sum() / size))


@dataclass(frozen=True)
class Swept(State):
    """A set of attributes whose losses come from sweeps, as many pairs may be within reach."""

    measure: Similarity
    chosen: tuple[int, ...]

    @cached_property
    def plan(self) -> Plan:
        return plan(self.measure.points, self.chosen)

    @cached_property
    def rival_list(self) -> "RivalListState | None":
        """The same set with its pairs within reach listed, or None if they look too many."""
        points, on = self.measure.points, self.measure.on
        if not self.chosen:
            return None
        for attributes, known in self.measure.listings:
            if attributes.issubset(self.chosen):
                return known.add([a for a in self.chosen if a not in attributes])
        # Estimate the number of pairs within reach from the sample.
        pairs = self.plan.share * points.rows**2 * points.sample[0].shape[0] / (2 * SAMPLED_PAIRS)
        most = points.rows * (
            on.tuning.rivals_per_row + points.rows // on.tuning.terms_per_pair // 2
        )
        if not 0 < pairs <= min(most, on.tuning.rival_tiles * min(on.tile, 1 << 22)):
            return None
        found = RivalListState(self.measure, joined(on, pairs_within_reach(points, self.plan)))
        if found.pairs.size <= points.rows * on.tuning.rivals_per_row:
            self.measure.listings.append((frozenset(self.chosen), found))
        return found

    @cached_property
    def loss(self) -> int:
        measure = self.measure
        if not self.chosen:
            return measure.whole * measure.points.rows * (measure.table.encoder.decision.size > 1)
        return self.rival_list.loss if self.rival_list else self._sweep(())[0]

    def add(self, attributes: Sequence[int]) -> State:
        return Swept(self.measure, (*self.chosen, *attributes)) if attributes else self

    def focus(self, attributes: Sequence[int]) -> State:
        return self.rival_list or self

    def losses(self, candidates: Sequence[int]) -> list[int]:
        on, rows = self.measure.on, self.measure.points.rows
        if self.chosen:
            batches = even_slices(len(candidates), on.tuning.trials_per_sweep)
            return [loss for part in batches for loss in self._sweep(candidates[part])]
        batches = even_slices(len(candidates), on.small_tile // rows)
        found = run(on, lambda part: self._losses_alone(candidates[part]), batches)
        return [loss for part in found for loss in part]

    def _sweep(self, candidates: Sequence[int]) -> list[int]:
        """Return the loss with each candidate, or of the chosen attributes if there are none."""
        found = nearest_rivals(self.measure.points, self.plan, candidates)
        return self.measure.total((distances for _, distances in found), len(candidates) or 1)

    def _losses_alone(self, attributes: Sequence[int]) -> list[int]:
        """Return the loss of each of these attributes on its own."""
        return self.measure.total(
            [nearest_on_lines(self.measure.points, attributes).T], len(attributes)
        )


@dataclass(frozen=True)
class RivalListState(State):
    """A set of attributes, held as the list of the pairs of rivals still within reach."""

    measure: Similarity
    pairs: RivalPairs

    @cached_property
    def loss(self) -> int:
        return self._losses(with_each, None, 1)[0]

    def add(self, attributes: Sequence[int]) -> "RivalListState":
        if not attributes or not self.pairs.size:
            return self
        on, points = self.measure.on, self.measure.points
        sides = points.by_row(attributes)
        parts = self.pairs.parts(on.small_tile // len(attributes))
        kept = run(on, lambda part: extended(on, points.metric, part, sides), parts)
        return RivalListState(self.measure, joined(on, kept))

    def losses(self, candidates: Sequence[int]) -> list[int]:
        on, points = self.measure.on, self.measure.points
        batches = [
            candidates[part] for part in even_slices(len(candidates), 4 * on.tile // points.rows)
        ]
        return [
            loss
            for some in batches
            for loss in self._losses(with_each, points.by_row(some), len(some))
        ]

    def losses_without(self, attributes: Sequence[int]) -> list[int]:
        points = self.measure.points
        if max(self.pairs.size, points.rows) * len(attributes) > points.on.small_tile:
            return []
        return self._losses(without_each, points.by_row(attributes), len(attributes))

    def _losses(self, lowered: Callable[..., Array], sides: Sides | None, width: int) -> list[int]:
        """Return `width` losses, one for each column of the distances that `lowered` finds."""
        on, points = self.measure.on, self.measure.points
        parts = self.pairs.parts(
            min(on.tile, max(4 * on.small_tile // width, -(-self.pairs.size // on.threads)))
        )

        def nearest(some: slice) -> Array:
            least = on.full((points.rows, width), points.metric.cap, on.xp.int32)
            for part in parts[some]:
                checkpoint()
                least = lowered(on, points.metric, least, part, sides)
            return least

        found = run(on, nearest, even_slices(len(parts), -(-len(parts) // on.threads)))
        return self.measure.total([functools.reduce(on.xp.minimum, found)] if found else [], width)
