"""A table's rows as points with integer coordinates, and the distance between them.

Measurements are scaled and rounded to fixed point, and categories are placed out of each other's
reach. A *gap* is a missing value, which is at distance 0 from any value. `measures.py` defines
rivals and reach.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeAlias

import numpy as np

from .._backend.base import HOST, Array, Backend, to_host
from .._backend.distances import Form
from .._backend.primitives import take, transpose
from .._table.cuts.bins import numbers_of
from .._table.encoded import Encoded

Scale: TypeAlias = Callable[[Array, Array], float]
"""From a column's ascending values and their counts, the difference at which reach ends."""
SAMPLED_PAIRS = 2048
_UNCLIPPED = 1 << 26
"""Differences up to this size can be summed without being clipped first."""
_OUTLIER_RANGES = 100
"""An outlier lies beyond the middle 98% of its column by this many times their range."""


@dataclass(frozen=True)
class Metric:
    """A distance that is a sum of one term per attribute: the difference, or its square.

    No root is taken. Two rows are within reach if the sum is below `cap`, and larger sums need not
    be exact.
    """

    step: int
    """The least difference in one attribute that puts two rows out of reach."""
    is_squared: bool
    is_crisp: bool
    """Whether it matters only that a rival is within reach, and not how near it is."""
    span: int = 0
    """All values lie from 0 to below this, so a difference as large must involve a gap."""
    has_gaps: bool = False

    @property
    def cap(self) -> int:
        """The least distance that is out of reach."""
        return self.step**2 if self.is_squared else self.step

    @property
    def most_kept(self) -> int:
        """The most to record of a nearest distance. Under a crisp metric, any settles a row."""
        return 0 if self.is_crisp else self.cap

    @cached_property
    def form(self) -> Form:
        """How a difference becomes a term. Unsquared terms are not worth clipping while small."""
        needs_clipping = self.is_squared or self.span > _UNCLIPPED
        clip = min(self.step, self.span) if needs_clipping else self.span
        return Form(clip, self.span, self.is_squared, self.has_gaps)


@dataclass(frozen=True)
class Points:
    """The coordinates and the class of each row."""

    on: Backend
    metric: Metric
    sides: tuple[Array, Array]
    """The coordinates for the left and the right row of a pair, of shape (attributes, rows).

    The two differ only at gaps, which lie far above all values on the left and far below on the
    right. Any difference with a gap, even between two gaps, is then at least `metric.span`.
    """
    labels: Array
    has_gaps: list[bool]
    """Whether each attribute has a missing value."""

    @property
    def rows(self) -> int:
        return int(self.labels.shape[0])

    def by_row(self, attributes: Sequence[int]) -> tuple[Array, Array]:
        """Return both sides with shape (rows, attributes), so that gathering a row is one copy."""
        on, index = self.on, self.on.integers(attributes)
        left = transpose(on, take(on, self.sides[0], index))
        return left, transpose(on, take(on, self.sides[1], index)) if self.metric.has_gaps else left

    @cached_property
    def sample(self) -> tuple[Array, Array]:
        """The left and right rows of a fixed, scattered sample of pairs of rivals, for `plan`."""
        steps = self.on.arange(SAMPLED_PAIRS)
        left, right = steps * 7919 % self.rows, (steps * steps + steps) // 2 * 104_729 % self.rows
        are_rivals = take(self.on, self.labels, left) != take(self.on, self.labels, right)
        return left[are_rivals], right[are_rivals]


def points_of(table: Encoded, on: Backend, metric: Metric, unit: int, scale: Scale) -> Points:
    """Return a table's rows as points, on which a difference of `scale` becomes `unit`.

    The distinct values are converted on the host, so that all backends round alike.
    """
    encoder, (codes, labels), places = table.encoder, table.ranks(on), []
    for at, column, ranks in zip(
        encoder.attributes, encoder.columns, to_host(table.codes), strict=True
    ):
        is_measured = column.is_numeric or column.kind == "time"
        if is_measured and column.size > 1 and not encoder.options.is_category(at):
            rows = np.bincount(ranks, minlength=column.size)[: column.size]
            places.append(
                _coordinates(numbers_of(column).astype(float), rows, metric.step, unit, scale)
            )
        else:
            places.append(HOST.arange(column.size) * metric.step)
    span = 1 + max((int(levels[-1]) for levels in places if len(levels)), default=0)
    has_gaps, dtype = [column.has_missing for column in encoder.columns], on.key_dtype(4 * span)

    def side(gap: int) -> Array:
        values = on.empty(codes.shape, dtype)
        for attribute, levels in enumerate(places):
            lookup = on.cast(on.adopt(np.concat((levels, [gap]))), dtype)
            values[attribute, :] = take(on, lookup, codes[attribute, :])
        return values

    left = side(2 * span)
    right = side(-2 * span) if any(has_gaps) else left
    metric = replace(metric, span=span, has_gaps=any(has_gaps))
    return Points(on, metric, (left, right), labels, has_gaps)


def _coordinates(numbers: Array, rows: Array, step: int, unit: int, scale: Scale) -> Array:
    """Return the coordinate of each of a column's ascending values, whose counts are `rows`.

    Infinities and outliers do not affect the scale, and are placed out of reach of all else.
    """
    first, stop = numbers.searchsorted(-np.inf, "right"), numbers.searchsorted(np.inf)
    inner = np.zeros(stop - first, int)
    if stop - first > 1:
        # Scale the numbers to below 1 in size, so that no square or difference overflows.
        exponent = np.frexp(max(-numbers[first], numbers[stop - 1]))[1]
        numbers = np.ldexp(numbers, -exponent)
        below = rows[first:stop].cumsum()
        trimmed = max(1, below[-1] // 100)
        low, high = numbers[first + below.searchsorted([trimmed + 1, below[-1] - trimmed])]
        if (margin := _OUTLIER_RANGES * (high - low)) > 0:
            first, stop = numbers.searchsorted([low - margin, high + margin])
        shares = (numbers[first:stop] - numbers[first]) / (numbers[stop - 1] - numbers[first] or 1)
        inner = np.rint(shares * (unit / (scale(shares, rows[first:stop]) or 1))).astype(int)
    top = first * step + (inner[-1] if len(inner) else -step)
    above = top + step * (1 + HOST.arange(len(numbers) - stop))
    return np.concat((step * HOST.arange(first), first * step + inner, above))
