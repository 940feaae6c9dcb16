"""Ramps: terms whose points grow with a number, between two limits.

A ramp says in one line what would take several thresholds. During the search it is a straight line
between two quantiles. On the finished card it is a staircase with round steps.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from .._backend.base import Array
from .._table.cuts.bins import numbers_of, weighted_quantiles
from .._table.encoder import Encoder
from .._table.partition import Codes
from .candidates import ConditionPool

_FEWEST_LEVELS = 4
_SPANS = [(0.025, 0.975), (0.025, 0.5), (0.5, 0.975)]
"""The quantiles between which a column offers a ramp."""
_FEWEST_STEPS, _MOST_STEPS = 4, 20


class Ramp(NamedTuple):
    attribute: int
    low: float
    high: float


class Staircase(NamedTuple):
    """A number's count of steps: how many of start, start + step, ... it exceeds, up to `steps`."""

    start: float
    step: float
    steps: int

    @property
    def thresholds(self) -> list[float]:
        return [tidy(self.start + at * self.step) for at in range(self.steps)]

    def of(self, numbers: Array) -> Array:
        """Count the steps of each number. A gap has none."""
        thresholds = np.array(self.thresholds, numbers.dtype)
        return thresholds.searchsorted(numbers) * ~np.isnan(numbers)


@dataclass(frozen=True)
class Ramps:
    """The ramps that a table offers."""

    ramps: list[Ramp]
    lines: Array
    """Each ramp's height at each row, of shape (ramps, rows), with a standard deviation of ½."""
    numbers: dict[int, Array]
    """The value of each of their attributes in each row, with NaN for a gap."""


def ramps_of(
    encoder: Encoder, codes: Codes, pool: ConditionPool, attributes: Sequence[int], weights: Array
) -> Ramps:
    """Return the ramps of those attributes that hold numbers, with rows in the pool's order."""
    ramps, lines, numbers = [], [], {}
    for attribute in attributes:
        column = encoder.columns[attribute]
        if (
            not (column.is_numeric and encoder.is_ordinal(attribute))
            or column.size < _FEWEST_LEVELS
        ):
            continue
        own, levels = pool.codes_of(codes, attribute), numbers_of(column)
        sizes = np.bincount(own, weights, column.size)[: column.size]
        limits = levels[weighted_quantiles(sizes, np.array(_SPANS))].tolist()
        numbers[attribute] = values = np.append(levels, levels.dtype.type(math.nan))[own]
        for low, high in dict.fromkeys(map(tuple, limits)):
            if -1e15 < low < high < 1e15 and np.diff(levels.searchsorted([low, high]))[0] > 1:
                ramps.append(Ramp(attribute, low, high))
                lines.append((np.fmin(np.fmax(values, low), high) - np.float64(low)) / (high - low))
    heights = np.array(lines).reshape(len(ramps), len(weights))
    shares = weights / weights.sum()
    spreads = np.sqrt(np.maximum(heights**2 @ shares - (heights @ shares) ** 2, 1e-6))
    return Ramps(ramps, heights / (2 * spreads[:, None]), numbers)


def staircases(ramp: Ramp, is_whole: bool) -> Iterator[Staircase]:
    """Yield the staircases with round steps that follow a ramp, the coarsest first."""
    span, power = ramp.high - ramp.low, math.floor(math.log10(ramp.high - ramp.low))
    sizes = [tidy(factor * 10.0**at) for at in range(power, power - 3, -1) for factor in (5, 2, 1)]
    sizes = [size for size in sizes if size >= 1 or not is_whole]
    fitting = [size for size in sizes if _FEWEST_STEPS <= span / size <= _MOST_STEPS]
    for step in fitting or sizes[-1:]:
        start = tidy(round(ramp.low / step) * step)
        yield Staircase(start, step, max(1, round((ramp.high - start) / step)))


def tidy(number: float) -> float:
    """Remove the noise of binary fractions, and give a whole number as an int."""
    rounded = float(f"{number:.15g}")
    return int(rounded) if rounded.is_integer() and abs(rounded) < 1e15 else rounded
