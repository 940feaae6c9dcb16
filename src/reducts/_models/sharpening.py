"""Moving a threshold from its quantile to where the classes really change, or to a round number.

A threshold may move within its *band*: the rows between its neighbours in the pool. Each of those
rows has a *benefit*, the log-likelihood that the model gains if the row lies below the threshold
rather than above it.
"""

import math
from typing import NamedTuple

import numpy as np

from .._backend.base import Array
from .._table.columns import Column, Value
from .._table.cuts.bins import numbers_of

_WORTH_MOVING = 3
"""The nats by which a place must beat the quantile, or else it may be better only by chance."""
_ROUNDING_COST = 1
"""The most nats to give up for a round number."""


class Threshold(NamedTuple):
    """The highest code below a threshold, and the number to print if it is a round one."""

    high: int
    value: Value = None


def best_threshold(
    column: Column, band: tuple[int, int], now: int, codes: Array, benefits: Array
) -> Threshold:
    """Return the best place for a threshold whose highest code is `now`.

    `band` holds the highest codes of its neighbours. `codes` and `benefits` are those of the rows
    between them on which the place has any effect.
    """
    levels, inverse = np.unique_inverse(codes)
    # Place k puts the first k of these levels below. It is any code from starts[k] to stops[k].
    worth = np.concat([[0.0], np.bincount(inverse, benefits, len(levels)).cumsum()]).round(6)
    starts = np.maximum(np.concat([[band[0]], levels]), band[0] + 1)
    stops = np.concat([levels, [band[1]]]) - 1
    worth[starts > stops] = -np.inf
    present, best = int(levels.searchsorted(now, side="right")), int(worth.argmax())
    # At a sharp limit, every row is on the side that suits it. That is not rounded past any row.
    is_sharp = worth[best] >= benefits[benefits > 0].sum() - 1e-5
    is_better = worth[best] > worth[present] + (0 if is_sharp else _WORTH_MOVING)
    place = best if is_better else present
    is_poor = worth < worth[place] - (0 if is_sharp else _ROUNDING_COST)
    first = 1 + np.flatnonzero(is_poor[:place]).max(initial=-1)
    last = place + np.flatnonzero(is_poor[place:]).min(initial=len(worth) - place) - 1
    middle = Threshold(int(starts[place] + stops[place]) // 2)
    if not column.is_numeric:
        return middle
    return _roundest(column, int(starts[first]), int(stops[last]), middle.high) or middle


def _roundest(column: Column, first: int, last: int, near: int) -> Threshold | None:
    """Return the roundest threshold whose highest code lies from `first` to `last`, if any."""
    low, high, *around = numbers_of(column, [first, last + 1, near, near + 1]).tolist()
    value = round_between(low, high, sum(around) / 2, column.kind == "whole")
    if first == last or value is None:
        return None
    return Threshold(_code_below(column, value, first, last), value)


def round_between(low: float, high: float, aim: float, is_whole: bool) -> float | None:
    """Return the roundest number from `low` to just under `high` that is near `aim`, if any."""
    if not 0 < high - low < math.inf or max(-low, high) > 1e15:
        return None
    power = math.ceil(math.log10(high - low)) + 1
    for step in (factor * 10.0 ** (power - at) for at in range(4) for factor in (1, 0.5)):
        multiples = round(aim / step) + np.array([0, -1, 1])
        for value in (float(f"{step * it:.15g}") for it in multiples):
            if low <= value < high and (not is_whole or value.is_integer()):
                return int(value) if value.is_integer() else value
    return None


def _code_below(column: Column, value: float, first: int, last: int) -> int:
    """Return the highest code from `first` to `last` whose level is at most `value`."""
    numbers = numbers_of(column, range(first, last + 1))
    return first + int(numbers.searchsorted(numbers.dtype.type(value), side="right")) - 1
