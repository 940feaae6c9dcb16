"""How far the rows of one group repeat each other's evidence: the design effect of each column.

A test adds up the product of a column and a residual over the rows. If rows come in groups, the
variance of that sum is larger than for independent rows, by the *design effect*::

    1 + partners × ρ(column) × ρ(residual)

Here `partners` is the number of other cases in a case's group, on average, and each ρ is the
correlation between two cases of one group. So groups cost nothing unless both the column and what
is left of the decision are alike within them. Each statistic is divided by its design effect.

References
----------
Rao, J. N. K. and Scott, A. J. (1981). The analysis of categorical data from complex sample surveys.
Journal of the American Statistical Association 76, 221–230.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from .._backend.base import Array, slices, to_host
from .._backend.primitives import take, take_cells
from .._backend.tallies import count
from .._table.partition import Partition
from .strata import Strata

_MOST_SAMPLED_GROUPS = 1 << 12
"""The correlations are estimated from at most this many groups."""
_MOST_VALUES = 17
"""A column's codes are taken modulo this. For many levels, that leaves ρ about as it is."""
_COLUMNS_AT_ONCE = 32


@dataclass(frozen=True)
class Dependence:
    """What stays the same in every round: the size of the groups, and ρ of each column."""

    groups: int
    partners: float
    correlations: Array
    """ρ of each column for each of the three tests, of shape (tests, columns)."""

    @staticmethod
    def of(strata: Strata, groups: int, attributes: Sequence[int]) -> "Dependence":
        """Measure the groups of a table whose rows are all still in one stratum."""
        weights, squares = strata.summed(_group_sizes, groups=groups).astype(float)
        partners = ((weights[:-1] ** 2).sum() - squares[:-1].sum()) / squares.sum()
        found = []
        for part in slices(len(attributes), _COLUMNS_AT_ONCE):
            tables = strata.summed(_values_by_group, groups=groups, attributes=attributes[part])
            found += [_column_correlations(table.astype(float)) for table in tables]
        return Dependence(groups, float(partners), np.array(found).T)

    def design_effects(self, strata: Strata, shares: Array, weights: Array) -> Array:
        """Return the design effects, of shape (tests, columns).

        `shares` holds the class shares, of shape (classes, strata), and `weights` the class
        weights.
        """
        counts = strata.summed(_residuals_by_group, groups=self.groups).astype(float)
        classes = len(weights)
        by_class, by_stratum = counts[:, :classes], counts[:, classes:]
        sampled = len(counts) - classes
        own = (
            by_stratum[sampled:] * (weights[:, None] * (1 - 2 * shares) + weights @ shares**2)
        ).sum()
        sums = by_class[:sampled] - by_stratum[:sampled] @ shares.T
        sizes, squares = by_class[:sampled].sum(1), by_stratum[sampled:].sum()
        if (pairs := (sizes**2).sum() - squares) <= 0 or own <= 0:
            return np.ones(self.correlations.shape)
        # The residuals were centred on these very groups, which hides one group's worth of scatter.
        between = (sums**2 @ weights).sum() * sampled / max(sampled - 1, 1)
        correlation = min(max((between - own) / pairs * squares / own, 0), 1)
        return 1 + self.partners * self.correlations * correlation


def _group_sizes(partition: Partition, groups: int) -> Array:
    """Return the weight and the squares of each group, and last those of the rows without one."""
    on, cases = partition.codes.on, partition.codes.cases
    sums = (count(on, cases.groups, groups + 1, it) for it in (cases.weights, cases.squares))
    return np.array(list(map(to_host, sums)))


@dataclass(frozen=True)
class _Sample:
    """The rows of every so-manyth group."""

    rows: Array
    group: Array
    """The number of each row's group among the sampled ones."""
    groups: int
    weights: Array | None
    squares: Array | None


def _sampled_groups(partition: Partition, groups: int) -> _Sample:
    on = partition.codes.on
    cases = partition.codes.cases
    stride = -(-groups // _MOST_SAMPLED_GROUPS)
    assert cases.groups is not None
    rows = on.xp.nonzero((cases.groups % stride == 0) & (cases.groups < groups))[0]
    own = cases.each(lambda vector: take(on, vector, rows))
    assert own.groups is not None
    return _Sample(rows, own.groups // stride, -(-groups // stride), own.weights, own.squares)


def _values_by_group(partition: Partition, groups: int, attributes: Sequence[int]) -> Array:
    """Count each value in each sampled group, in shape (attributes, groups + 1, values).

    The last line of each attribute holds the squares of each value.
    """
    on, sample = partition.codes.on, _sampled_groups(partition, groups)
    width = len(attributes) * _MOST_VALUES
    values = on.wide(take_cells(on, partition.codes.columns, on.integers(attributes), sample.rows))
    values = values % _MOST_VALUES + on.arange(len(attributes))[:, None] * _MOST_VALUES
    counts = count(on, values + sample.group * width, sample.groups * width, sample.weights)
    both = np.concat([to_host(counts), to_host(count(on, values, width, sample.squares))])
    return both.reshape(-1, len(attributes), _MOST_VALUES).transpose(1, 0, 2)


def _residuals_by_group(partition: Partition, groups: int) -> Array:
    """Count the rows of each sampled group by class and by stratum, side by side.

    Below those lines, the columns of the strata hold the squares of each class.
    """
    on = partition.codes.on
    classes = partition.codes.classes
    sample = _sampled_groups(partition, groups)
    labels, strata = (
        on.wide(take(on, it, sample.rows)) for it in (partition.label, partition.block)
    )
    width = classes + partition.blocks
    size = (sample.groups + classes) * width
    keys = on.xp.stack([labels, classes + strata]) + sample.group * width
    below = (sample.groups + labels) * width + classes + strata
    counts = count(on, keys, size, sample.weights) + count(on, below, size, sample.squares)
    return to_host(counts).reshape(-1, width)


def _column_correlations(table: Array) -> tuple[float, float, float]:
    """Return a column's ρ for the tests within strata, pooled and for a trend.

    Each contrast between the values has a ρ of its own. The pooled test uses all contrasts, so it
    gets their root mean square. The other two use few, so they get at least the ρ of the trend.
    """
    table = table[:, table[-1] > 0]
    pairs = table[:-1].T @ table[:-1] - np.diag(table[-1])
    if table.shape[1] < 2 or pairs.sum() <= 0:
        return 0, 0, 0
    shares = table[:-1].sum(0) / table[:-1].sum()
    centring = np.eye(len(shares)) - shares[:, None]
    covariance = centring @ pairs @ centring.T / pairs.sum()
    typical = np.sqrt((covariance**2 / np.outer(shares, shares)).sum() / (len(shares) - 1))
    places = np.cumsum(shares) - shares / 2 - 0.5
    largest = max(typical, places @ covariance @ places / (shares @ places**2))
    return largest, typical, largest
