"""Judging a scatter against chance, for `select` and for the remarks on a reduct."""

from collections.abc import Sequence

import numpy as np

from .._backend.base import Array
from .._table.cases import Totals

_ONE_IN_A_HUNDRED = 2.33
"""The deviate that chance exceeds once in a hundred times."""
_LARGEST_CORRECTION = 1.5
"""The approximation overshoots near the mean of a very skewed distribution, so it is capped."""


def deviate(scatter: Array, mean: Array, variance: Array, skew: Array = 0) -> Array:
    """Return the z-score of each scatter, or 0 where chance could not make it vary.

    The scatter is taken to follow a gamma distribution, such as a scaled chi-square, with this mean
    and variance. `skew` is what its third cumulant has beyond such a distribution's, and shifts the
    distribution to match. For a shape α and a value x in units of the scale, the saddlepoint
    approximation (Barndorff-Nielsen, 1986) gives::

        z = r + ln(q / r) / r,    r = ±√(2 (x − α − α ln(x / α))),    q = (x − α) / √α
    """
    is_testable = (mean > 1e-9) & (variance > 1e-12)
    mean, variance = np.where(is_testable, mean, 1), np.where(is_testable, variance, 1)
    scale = variance / mean + skew / (2 * variance)
    shape = variance / scale**2
    # This is x / α − 1. It is kept away from 0, where the formula divides 0 by 0.
    excess = np.maximum((scatter - mean) / (shape * scale), -0.999)
    excess = np.where(np.abs(excess) < 1e-4, 1e-4, excess)
    root = np.copysign(np.sqrt(2 * shape * (excess - np.log1p(excess))), excess)
    correction = np.log(excess * np.sqrt(shape) / root) / root
    return np.where(is_testable, root + np.minimum(correction, _LARGEST_CORRECTION), 0)


def no_better_than_chance(
    attributes: Sequence[int], squares: list[list[int]], class_sizes: list[int], totals: Totals
) -> list[int]:
    """The attributes whose S_B a shuffled column would reach more than once in a hundred times.

    mfdr.py defines S_B, and `squares` holds the attributes' `squared_counts`.
    """
    sums, rows = np.array(squares, float), totals.effective_size
    between = (sums[:, :-1] / class_sizes).sum(1) - sums[:, -1] / totals.weight
    # `agreeing` is the chance that two random rows share a value. S_B then varies as it would for a
    # column of 1 / agreeing equally common values.
    agreeing = sums[:, -1] / totals.weight**2
    mean = (len(class_sizes) - 1) * (1 - agreeing) * rows / max(rows - 1, 1)
    found = deviate(between / totals.evidence_unit, mean, 2 * agreeing * mean)
    return [
        attribute for attribute, z in zip(attributes, found, strict=True) if z <= _ONE_IN_A_HUNDRED
    ]
