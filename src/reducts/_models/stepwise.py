"""Stepwise choice of terms in a least-squares problem in which each term has a price.

It works on the normal equations with Goodnight's sweep operator. Sweeping a term puts it in or
takes it out. The last column then holds the coefficient of each term that is in, and the diagonal
and that column give what any term gains, without solving anything anew.

References
----------
Goodnight, J. H. (1979). A tutorial on the SWEEP operator. The American Statistician 33, 149–158.
"""

import math
from dataclasses import dataclass

import numpy as np

from .._backend.base import Array

_DIGITS = 2
"""Gains are rounded to this many decimals, so that equal terms tie and the first one wins."""
_LEAST_SWAP = 0.1


@dataclass(frozen=True)
class _Equations:
    matrix: Array
    """The normal equations, with their right-hand side as the last column."""
    is_in: Array
    prices: Array
    least: float
    """The least curvature that a new term must have beyond what the present ones explain."""

    def sweep(self, at: int) -> None:
        matrix, pivot = self.matrix, self.matrix[at, at]
        line, column = matrix[at] / pivot, matrix[:, at].copy()
        matrix -= column[:, None] * line
        matrix[at], matrix[:, at], matrix[at, at] = line, -column / pivot, 1 / pivot
        self.is_in[at] = not self.is_in[at]

    def worth(self) -> Array:
        """Return what each term gains, or would gain, beyond its price."""
        gains = self.matrix[:, -1] ** 2 / (2 * np.maximum(self.matrix.diagonal(), 1e-12))
        gains *= self.is_in | (self.matrix.diagonal() >= self.least)
        return (gains - self.prices).round(_DIGITS)

    def swap(self) -> bool:
        """Put one term in the place of another, if that pays. Return whether it did."""
        matrix = self.matrix
        inside, outside = np.flatnonzero(self.is_in)[1:], np.flatnonzero(~self.is_in)
        if not len(inside) or not len(outside):
            return False
        pivots, links = matrix.diagonal()[inside, None], matrix[np.ix_(inside, outside)]
        sides = matrix[outside, -1] + links * matrix[inside, -1:] / pivots
        curvatures = np.maximum(matrix.diagonal()[outside] + links**2 / pivots, 1e-12)
        gains = sides**2 / (2 * curvatures) * (curvatures >= self.least)
        net = (gains - self.prices[outside] - self.worth()[inside, None]).round(_DIGITS)
        if net.max() < _LEAST_SWAP:
            return False
        old, new = np.unravel_index(net.argmax(), net.shape)
        self.sweep(int(inside[old]))
        self.sweep(int(outside[new]))
        return True


def stepwise(
    curvature: Array,
    target: Array,
    present: int,
    prices: Array,
    lengths: Array,
    additions: int,
    most: float,
    least: float,
) -> tuple[list[int], Array]:
    """Return the terms to keep, and their coefficients. Term 0 is the base, which always stays.

    The first `present` terms start in. Up to `additions` are added or swapped in, those that do not
    pay are dropped, and at last the `lengths` are brought down to a total of `most`. `least` is
    as in `_Equations`.
    """
    is_in, lengths = np.zeros(len(target), bool), np.asarray(lengths)
    matrix = np.column_stack([curvature, target])
    equations = _Equations(matrix, is_in, np.r_[-math.inf, prices[1:]], least)
    per = np.maximum(lengths, 1) if most < math.inf else 1
    for at in range(present):
        equations.sweep(at)
    for _ in range(additions):
        if (gains := np.where(is_in, -math.inf, equations.worth())).max() > 0:
            equations.sweep(int((gains / per).argmax()))
        elif not equations.swap():
            break
        while (values := np.where(is_in, equations.worth(), math.inf)).min() < 0:
            equations.sweep(int(values.argmin()))
    while lengths[is_in].sum() > most:
        equations.sweep(int(np.where(is_in, equations.worth() / per, math.inf).argmin()))
    return np.flatnonzero(is_in).tolist(), equations.matrix[is_in, -1]
