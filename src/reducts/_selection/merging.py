"""Merging cells that predict alike, so that strata stay large however many columns are chosen.

A *cell* holds the rows of one stratum that have one value of the newly chosen column.
"""

import numpy as np

from .._backend.base import Array

_PRIOR_ROWS = 20
"""A cell's expected class shares weigh as much as this many of its rows."""


def merged(table: Array, most: int) -> Array:
    """Return the new stratum of each cell, of shape (values, strata), with at most `most` strata.

    `table` holds one column's counts, of shape (values, classes, strata). If the filled cells are
    few enough, each becomes a stratum. Otherwise they are clustered by the square roots of their
    class shares.
    """
    sizes = table.sum(1)
    lookup, is_filled = np.zeros(sizes.shape, int), sizes > 0
    if (cells := int(is_filled.sum())) <= most:
        lookup[is_filled] = np.arange(cells)
    else:
        points = np.sqrt(_shares(table, sizes).transpose(1, 0, 2)[:, is_filled])
        lookup[is_filled] = _halved(points, sizes[is_filled], most.bit_length() - 1)
    return lookup


def _shares(table: Array, sizes: Array) -> Array:
    """Return the smoothed class shares of each cell, of shape (values, classes, strata).

    Small cells are noisy, so each is shrunk towards the shares of its stratum, multiplied by the
    effect that its value has over all strata.
    """
    by_stratum = table.sum(0)
    overall = by_stratum.sum(1) / sizes.sum()
    parent = (by_stratum + overall[:, None]) / (sizes.sum(0) + 1)
    prior = _PRIOR_ROWS * overall / 4 + 1e-9
    effect = (table.sum(2) + prior) / (sizes @ parent.T + prior)
    expected = effect[:, :, None] * parent
    expected *= _PRIOR_ROWS / expected.sum(1, keepdims=True)
    return (table + expected) / (sizes[:, None, :] + _PRIOR_ROWS)


def _halved(points: Array, sizes: Array, times: int) -> Array:
    """Cluster cells by splitting every cluster in two, `times` times. Return each cell's cluster.

    `points` has the shape (classes, cells), and `sizes` weights the cells. A cluster is split at
    its mean, along the class in which it varies most. The numbers skip empty clusters.
    """
    classes, cells = points.shape
    stratum, everyone = np.zeros(cells, int), np.arange(cells)
    offsets, weighted = np.arange(classes)[:, None], points * sizes
    squared = (weighted * points).ravel()
    for level in range(times):
        strata = 1 << level
        keys = (offsets * strata + stratum).ravel()
        sums = np.bincount(keys, weighted.ravel(), classes * strata).reshape(classes, strata)
        means = sums / np.maximum(np.bincount(stratum, sizes, strata), 1e-9)
        scatter = (
            np.bincount(keys, squared, classes * strata).reshape(classes, strata) - sums * means
        )
        along = scatter.argmax(0)[stratum]
        stratum = 2 * stratum + (points[along, everyone] > means[along, stratum])
    return (np.cumsum(np.bincount(stratum) > 0) - 1)[stratum]
