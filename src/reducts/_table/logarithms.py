"""Logarithms of counts in fixed point, so that entropies are sums of integers.

Unlike sums of floats, those do not depend on the order of adding, or on the backend.
"""

import math
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from .._backend.base import HOST, Array, Backend, to_host
from .._backend.primitives import take

_ALWAYS_TABULATED = 1 << 20
"""Up to this weight there is a table, however few the rows."""
_MOST_TABULATED = 1 << 24
"""Beyond this weight there is none. The rows may be on a cluster, and the table would be here."""


@dataclass(frozen=True)
class Logarithms:
    """Logarithms to base 2 of whole numbers, times `unit`. That of 0 counts as 0.

    They come from a table in which only the logarithms of primes are rounded, and all others are
    their sums. So entropies that are equal in exact arithmetic are equal here, whichever counts
    they come from.

    If the weight is very large, such a table would cost too much time or memory. Each
    logarithm is then rounded on its own, on the host, so that all backends still agree.
    """

    on: Backend
    table: Array | None
    unit: int

    def of(self, counts: Array) -> Array:
        if self.table is None:
            return self._rounded(np.log2(np.maximum(to_host(counts), 1)))
        return self.table[counts] if self.on is HOST else take(self.on, self.table, counts)

    def of_ratio(self, wholes: Array, parts: Array) -> Array:
        """The logarithm of ``wholes / parts``, which is the same for equal ratios."""
        if self.table is None:
            wholes, parts = (np.maximum(to_host(counts), 1) for counts in (wholes, parts))
            return self._rounded(np.log2(wholes / parts))
        return self.of(wholes) - self.of(parts)

    def k_log_k(self, counts: Array) -> Array:
        """Each count times its logarithm."""
        if self.table is None:
            counts = to_host(counts)
            return self._rounded(counts * np.log2(np.maximum(counts, 1)))
        return take(self.on, self._products, counts)

    @cached_property
    def _products(self) -> Array:
        assert self.table is not None
        return self.table * self.on.arange(self.table.shape[0])

    def on_host(self) -> "Logarithms":
        return Logarithms(HOST, None if self.table is None else to_host(self.table), self.unit)

    def _rounded(self, numbers: Array) -> Array:
        return self.on.adopt(np.rint(numbers * self.unit).astype(np.int64))


def logarithms(on: Backend, weight: int, rows: int) -> Logarithms:
    """Return the logarithms of the counts in a table of `rows` rows with this total weight.

    The unit is small enough that a sum of `weight` logarithms fits in int64.
    """
    unit = 1 << min(44, 56 - weight.bit_length())
    is_tabulated = weight <= min(max(rows, _ALWAYS_TABULATED), _MOST_TABULATED)
    return Logarithms(on, on.adopt(_tabulate(weight, unit)) if is_tabulated else None, unit)


@lru_cache(maxsize=2)
def _tabulate(most: int, unit: int) -> Array:
    """Build the table with a sieve that finds the smallest prime factor of each composite."""
    table = HOST.full(most + 1, 0)
    factor = HOST.full(most + 1, 0, np.int32)
    for number in range(math.isqrt(most), 1, -1):
        if all(number % divisor for divisor in range(2, math.isqrt(number) + 1)):
            factor[number * number :: number] = number
    primes = np.nonzero(factor == 0)[0][2:]
    table[primes] = HOST.wide(np.round(np.log2(np.astype(primes, np.float64)) * unit))
    # No proper factor exceeds half its number, so the entries between two powers of two need only
    # the entries below them.
    for start in (1 << power for power in range(2, most.bit_length())):
        numbers = start + np.nonzero(factor[start : 2 * start])[0]
        table[numbers] = table[factor[numbers]] + table[numbers // factor[numbers]]
    return table
