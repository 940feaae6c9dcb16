"""Finding two conditions that tell something only together, as in a parity.

No search that adds one condition at a time can see them. This one tries all pairs at once, by
matrix products on a sample of the rows.
"""

import numpy as np

from .._backend.base import Array
from .._table.samples import scattered
from .candidates import ConditionPool
from .space import flags_of

_MOST_CONDITIONS, _MOST_ROWS = 256, 1 << 12
_MARGIN = 3
"""The nats by which the best pair must exceed the logarithm of the number of pairs."""
_STEPS = 64
"""Residuals are rounded to this many steps on each side, so that the products are exact."""


def interacting(pool: ConditionPool, rows: Array, residuals: Array) -> list[int]:
    """Return the two conditions whose product best follows the residuals, if that beats chance.

    `rows` holds the positions in the pool's `Space` that count, and `residuals` one for each of
    all.
    """
    tests, space = pool.halves[:_MOST_CONDITIONS], pool.space
    times = np.ones(len(rows), int) if space.cases is None else space.cases[rows]
    if len(tests) < 2 or not np.abs(residuals[rows]).max(initial=0):
        return []
    if (total := times.sum()) > _MOST_ROWS:
        drawn = times.cumsum().searchsorted(scattered(total, _MOST_ROWS), side="right")
        drawn, times = np.unique_counts(drawn)
        rows = rows[drawn]
    steps = np.rint(residuals[rows] * (_STEPS / np.abs(residuals).max()))
    steps -= np.rint(steps @ times / times.sum())
    flags = np.array([flags_of(pool.passing(test), space.size) for test in tests])[:, rows]
    # Each flag is centred, so that a pair is not credited with what either tells alone.
    centres = np.rint(flags @ times * 8 / times.sum())
    centred = (8 * flags.astype(np.float32) - centres[:, None]).astype(np.float32)
    sums = (centred * (steps * times).astype(np.float32)) @ centred.T
    # Rounding left the residuals a small mean, which any two related flags would seem to follow.
    sums = sums - (centred * times.astype(np.float32)) @ centred.T * (steps @ times / times.sum())
    squares = (centred * centred).astype(float)
    spreads = squares @ times / times.sum()
    variances = np.outer(spreads, spreads) * ((steps * steps) @ times)
    # Sparse or related flags make the products larger than independent ones would be.
    variances = np.maximum(variances, (squares * (steps * steps * times)) @ squares.T)
    gains = np.triu(sums.astype(float) ** 2 / np.maximum(2 * variances, 1), 1)
    gains[pool.attributes[tests][:, None] == pool.attributes[tests]] = 0
    pair = np.unravel_index(gains.argmax(), gains.shape)
    return [tests[at] for at in pair] if gains[pair] > 2 * np.log(len(tests)) + _MARGIN else []
