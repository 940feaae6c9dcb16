"""The grid on which a measurement with very many values is cut.

Such a column is *fine*. Its grid is the values that it takes in a fixed sample of the cases. A
*cell* holds the rows above one of these values, up to and including the next, and a last cell holds
those above all. Cuts are sought between cells, and so the work does not grow with the number of
levels.

A grid is given as thresholds, like bins: the lowest rank of each cell but the first.
"""

import numpy as np

from ..._backend.base import HOST, Array, Backend
from ..._backend.primitives import prefix_sums, take
from ..columns import Column
from .bins import Bins, numbers_of
from .histograms import Histogram, Keys, quantile_thresholds

MOST_COARSE_LEVELS = 1 << 16
SAMPLED_CASES = 32_000
"""The size of the sample. With it, the number of a cell fits in int16."""


def is_fine(column: Column) -> bool:
    return column.size > MOST_COARSE_LEVELS and column.kind in ("whole", "fractional", "time")


def grid_of(column: Column, sampled: Array) -> Array:
    """Return a column's grid, from its codes in the sample."""
    return np.unique_counts(HOST.wide(sampled[sampled < column.size])).values + 1


def opened(column: Column, grid: Array, thresholds: list[int]) -> Array:
    """Return a finer grid, in which each level of the cells beside some thresholds is a cell.

    This lets a cut reach a sharp limit between two classes, wherever that lies.
    """
    edges, places = np.concat([[0], grid, [column.size]]), grid.searchsorted(thresholds) + 1
    ranks = [np.arange(edges[at - 1] + 1, edges[at + 1]) for at in places]
    return np.unique_counts(np.concat([grid, *ranks])).values


def cells_of(on: Backend, codes: Array, size: int, grid: Array) -> Array:
    """Return the cell of each code of a column with `size` levels. A gap comes after all cells."""
    lengths = on.adopt(np.diff(grid, prepend=0, append=[size, size + 1]))
    numbers = on.cast(on.arange(len(grid) + 2), on.code_dtype(len(grid) + 2))
    return take(on, on.xp.repeat(numbers, lengths), codes)


def bins_on_grid(column: Column, grid: Array, cells: list[int], how: str) -> Bins:
    """Return the bins that start at these cells. Each cut is the highest value below it."""
    thresholds = [int(grid[cell - 1]) for cell in cells]
    return Bins(how, thresholds, numbers_of(column, [rank - 1 for rank in thresholds]).tolist())


def sampled_quantiles(column: Column, sampled: Array, cases: Array, bins: int) -> Bins:
    """Return quantile bins from the sample alone, given each row's code and its sampled cases."""
    ranks, sizes = np.unique_counts(np.repeat(sampled, cases))
    grid, sizes = HOST.wide(ranks[ranks < column.size]) + 1, sizes[ranks < column.size]
    counts = Histogram(Keys([len(grid)], 1), HOST.arange(len(grid)), prefix_sums(HOST, sizes))
    return bins_on_grid(column, grid, quantile_thresholds(HOST, counts, bins)[0], "quantiles")
