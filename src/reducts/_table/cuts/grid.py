"""The grid on which a measurement with very many values is cut.

Such a column is *fine*. Its grid is the ascending values that it takes in a fixed sample of the
cases. A *cell* holds the rows above one of these values, up to and including the next, and a last
cell holds those above all. Cuts are sought between cells. So the work does not grow with the number
of levels, and a cluster finds the same cuts without ever gathering them.
"""

import numpy as np

from ..._backend.base import HOST, Array, Backend, to_host
from ..._backend.choice import computing
from ..._backend.primitives import prefix_sums, take
from ..columns import Column
from .bins import Bins, numbers_of
from .histograms import Histogram, Keys, quantile_thresholds

SAMPLED_CASES = 32_000
"""The size of the sample. With it, the number of a cell fits in int16."""


def levels_at(column: Column, ranks: Array) -> Array:
    """Return some levels of a column as a host array, in the type in which they came."""
    if isinstance(column.levels, range):
        return ranks + column.levels.start
    with computing(near=column.levels) as on:
        return to_host(take(on, column.levels, on.adopt(ranks)))


def ranks_above(column: Column, values: Array) -> Array:
    """Return for each of some ascending values the rank of the column's next higher level."""
    if isinstance(column.levels, range):
        return values + 1 - column.levels.start
    with computing(near=column.levels) as on:
        return to_host(on.xp.searchsorted(column.levels, on.adopt(values), side="right"))


def tallied(values: Array, weights: Array | None) -> tuple[Array, Array]:
    """Return the distinct values of a host vector without gaps, and the weight of each."""
    if weights is None:
        distinct, sizes = np.unique_counts(values)
        return distinct, sizes
    distinct, inverse = np.unique_inverse(values)
    return distinct, HOST.wide(np.bincount(inverse, weights))


def sampled_levels(column: Column, codes: Array, weights: Array | None) -> tuple[Array, Array]:
    """Return a column's grid and the weight of each of its values, from the sample's codes."""
    ranks, sizes = tallied(HOST.wide(codes), weights)
    return levels_at(column, ranks[ranks < column.size]), sizes[ranks < column.size]


def cells_of(on: Backend, codes: Array, column: Column, grid: Array) -> Array:
    """Return the cell of each code of a column. A gap comes after all cells."""
    ends = [column.size, column.size + 1]
    lengths = on.adopt(np.diff(ranks_above(column, grid), prepend=0, append=ends))
    numbers = on.cast(on.arange(len(grid) + 2), on.code_dtype(len(grid) + 2))
    return take(on, on.xp.repeat(numbers, lengths), codes)


def bins_on_grid(column: Column, grid: Array, cells: list[int], how: str) -> Bins:
    """Return the bins that start at these cells. Each cut is the highest value below it."""
    tops = grid[HOST.integers(cells) - 1]
    cuts = numbers_of(column._replace(levels=tops)).tolist()
    return Bins(how, ranks_above(column, tops).tolist(), cuts, tops)


def sampled_quantiles(column: Column, grid: Array, sizes: Array, bins: int) -> Bins:
    """Return quantile bins from the sample alone, given the weight of each value of its grid."""
    counts = Histogram(Keys([len(grid)], 1), HOST.arange(len(grid)), prefix_sums(HOST, sizes))
    return bins_on_grid(column, grid, quantile_thresholds(HOST, counts, bins)[0], "quantiles")
