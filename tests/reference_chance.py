"""The statistics of `select`'s three tests, row by row.

Each asks how much of the classes' scatter a column explains within strata of rows. `weights` has
one weight per class.
"""

import numpy as np


def residuals(labels, strata, classes):
    """Whether each row is of each class, less that class's share in the row's stratum."""
    indicators = (labels[:, None] == np.arange(classes)).astype(float)
    return (
        indicators - np.array([indicators[strata == g].mean(0) for g in np.unique(strata)])[strata]
    )


def _between(cells, labels, strata, weights):
    left = residuals(labels, strata, len(weights))
    members = (cells == cell for cell in np.unique(cells))
    return sum(left[inside].sum(0) ** 2 @ weights / inside.sum() for inside in members)


def within_strata(runs, labels, strata, weights):
    """Each run of values in each stratum has a mean of its own, so this sees interactions."""
    return _between(runs * (strata.max() + 1) + strata, labels, strata, weights)


def pooled(values, labels, strata, weights):
    """Each value has one mean over all strata."""
    return _between(values, labels, strata, weights)


def trend(values, labels, strata, weights):
    """What a line through the values' mid-ranks explains, with one slope for all strata."""
    ranks = np.array(
        [(values < v).sum() + (values == v).sum() / 2 for v in range(values.max() + 1)]
    )
    ranks = ranks[values]
    centred = ranks - np.array([ranks[strata == g].mean() for g in np.unique(strata)])[strata]
    return (centred @ residuals(labels, strata, len(weights))) ** 2 @ weights / (centred @ centred)
