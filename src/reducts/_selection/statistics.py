"""The three significance tests of `select`, computed from count tables on the host.

The rows are in strata, made by the columns chosen so far. The *residual* of row i for class k is::

    r[i, k] = (1 if row i is of class k, else 0) − (the share of class k in the stratum of row i)

A column's *scatter* is the part of the squared residuals that the column explains. It is MFDR's
between-class scatter, taken within the strata. With a weight w[k] for each class, the tests are::

    within strata:  Σ_c Σ_k w[k] (Σ_{i in c} r[i, k])² / |c|    c: one run of values in one stratum
    pooled:         Σ_v Σ_k w[k] (Σ_{i in v} r[i, k])² / |v|    v: one value, in all strata
    trend:          Σ_k w[k] (Σ_i t[i] r[i, k])² / Σ_i t[i]²

Here t[i] is the mid-rank of the row's value, less the mean mid-rank in its stratum. A *run* is a
set of adjacent values that the first test treats as one, so that its cells are not too small.

A column's *gain* is its scatter less the mean scatter when the classes are shuffled within the
strata, so that having many values is no advantage. Its *deviate* is the z-score of the scatter
under the same shuffling. The mean and the variance come from formulas; nothing is really shuffled.

If rows have unequal importances, |c| and |v| are weights, and the means and variances come from the
sums of the squared importances. `dependence` allows for groups.

Only integer counts come from the device, so the floats here do not depend on the backend.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from .._backend.base import Array
from .._nominal.chance import deviate

_COARSE_BINS, _MOST_CROSSED_LEVELS = 4, 32
"""The number of runs in an ordered column, and the most levels for the test within strata."""
TESTS = 3
_ENTRIES_PER_CALL = 512
_TINY = 1e-300
_SKEW_PER_KURTOSIS = 7
"""For a cell that expects λ rows of a rare class, χ² has the variance 2 + 1/λ and the third
cumulant 8 + 22/λ + …, where a gamma distribution has 8 + 8/λ + …. This is half of the
difference."""


@dataclass(frozen=True)
class Values:
    """The values of a batch of columns, laid end to end, and how the three tests see them.

    For the test within strata, an ordered column of more than four values is cut into quartiles. A
    column of too many levels is a single run, which that test ignores. Otherwise each value is a
    run of its own.
    """

    attributes: Sequence[int]
    starts: Array
    """For each column, the index of its first value."""
    rows: Array
    """For each value, the number of rows that have it."""
    coarse_starts: Array
    """For each run, the index of its first value."""
    coarse_columns: Array
    """For each column, the index of its first run."""
    coarse: Array
    """For each value, its run, counted from 0 within its column."""
    place: Array
    """For each ordered value, its mid-rank on a scale from −0.5 to 0.5. For other values, 0."""

    def by_run(self, table: Array) -> Array:
        """Add up the lines of a table, which has one per value, within each run."""
        if len(self.coarse_starts) == len(table):
            return table
        # Slices are summed several times faster than by `reduceat`, unless they are tiny.
        if table[0].size < _ENTRIES_PER_CALL:
            return np.add.reduceat(table, self.coarse_starts)
        edges = pairwise([*self.coarse_starts, len(table)])
        return np.array([table[start:stop].sum(0) for start, stop in edges])

    @staticmethod
    def of(
        attributes: Sequence[int], rows: Array, widths: Array, ordinal: Array, gaps: Array
    ) -> "Values":
        """Lay out columns, given the number of rows at each value.

        For each column, `widths` is its number of values, `ordinal` says whether they are ordered,
        and `gaps` says whether the last one stands for a missing value in an ordered column.
        """
        ends = np.cumsum(widths)
        starts, column = ends - widths, np.repeat(np.arange(len(widths)), widths)
        total = rows[: ends[0]].sum()
        known = np.maximum(total - rows[ends - 1] * gaps, 1)[column]
        middle = (np.cumsum(rows) - rows / 2 - total * column) / known
        is_ranked = ordinal[column]
        is_ranked[(ends - 1)[gaps]] = False
        is_binned = is_ranked & (widths - gaps > _COARSE_BINS)[column]
        is_new = ((widths <= _MOST_CROSSED_LEVELS)[column]) & ~is_binned
        quarter = np.minimum(middle * _COARSE_BINS, _COARSE_BINS - 1).astype(int)
        is_new[1:] |= is_binned[1:] & (quarter[1:] != quarter[:-1])
        is_new[starts] = True
        run = np.cumsum(is_new) - 1
        place = np.where(is_ranked, middle - 0.5, 0)
        return Values(
            attributes,
            starts,
            rows,
            is_new.nonzero()[0],
            run[starts],
            run - run[starts][column],
            place,
        )


@dataclass(frozen=True)
class Moments:
    """The moments of the weighted class indicators in each stratum, for the means and variances.

    Arrays have the shape (strata,) unless another is given.
    """

    weights: Array
    """The weight of each class, of shape (classes,)."""
    rows: Array
    """The number of rows in each stratum."""
    shares: Array
    """The share of each class in each stratum, of shape (classes, strata)."""
    purity: Array
    """The weighted sum of the squared shares."""
    spread: Array
    """The trace of the indicators' covariance matrix, unbiased."""
    squared: Array
    """The trace of the square of that matrix."""
    kurtosis: Array
    """The fourth moment of the indicators, less what it would be if they were normal."""
    freedom: float
    """The effective number of independent directions in which the classes vary, at least 1."""

    @staticmethod
    def of(counts: Array, weights: Array, squares: Array | None = None) -> "Moments":
        """Compute the moments from counts of shape (classes, strata), and the strata's squares."""
        rows, w = counts.sum(0), weights[:, None]
        p = counts / np.maximum(rows, _TINY)
        wp = w * p
        purity = (wp * p).sum(0)
        cases = rows if squares is None else rows * rows / np.maximum(squares, _TINY)
        trace, unbiased = wp.sum(0) - purity, cases / np.maximum(cases - 1, 1)
        squared = (wp * wp * (1 - 2 * p)).sum(0) + purity**2
        kurtosis = (p * (w - 2 * wp + purity) ** 2).sum(0) - trace**2 - 2 * squared
        # The covariance matrix of all strata together is diag(d) − r rᵀ. It is never formed, since
        # it would grow with the square of the classes.
        d, r = wp @ rows, np.sqrt(w * rows) * p
        own, gram = (r * r).sum(1), r @ r.T if len(r) <= len(rows) else r.T @ r
        norm = (d * (d - 2 * own)).sum() + (gram * gram).sum()
        freedom = float((d - own).sum() ** 2 / norm) if norm > 1e-12 else 1
        scaled = trace * unbiased, squared * unbiased**2, kurtosis * unbiased**2
        return Moments(weights, rows, p, purity, *scaled, max(freedom, 1))


class Scatter(NamedTuple):
    """A test's statistic for each column, and its moments under shuffling."""

    scatter: Array
    mean: Array
    variance: Array
    kurtosis: Array
    """The part of the variance that comes from the kurtosis of small cells."""

    def gains(self, design_effects: Array) -> Array:
        return self.scatter - self.mean * design_effects

    def deviates(self, design_effects: Array) -> Array:
        kurtosis = np.maximum(self.kurtosis, 0)
        skew = (self.variance - kurtosis) / np.maximum(self.mean, 1e-9) * kurtosis
        # Rows that repeat each other make the cells that much smaller.
        variance = self.variance + kurtosis * (design_effects - 1)
        skew = _SKEW_PER_KURTOSIS * design_effects * np.maximum(skew, 0)
        return deviate(self.scatter / design_effects, self.mean, variance, skew)


def all_tests(
    table: Array, values: Values, moments: Moments, squares: Array | None = None
) -> Scatter:
    """Return the tests within strata, pooled and for a trend, in arrays of shape (3, columns).

    `table` holds counts of shape (values, classes, strata). If rows have importances, `squares`
    holds the sums of their squares, of shape (values, strata).
    """
    table = table.astype(float, copy=False)
    sizes, runs = table.sum(1), values.by_run(table)
    excess = table.sum(2) - sizes @ moments.shares.T
    if squares is None:
        within = within_strata(runs, values.coarse_columns, moments)
    else:
        run_squares = values.by_run(squares)
        within = _within_weighted_strata(runs, run_squares, values.coarse_columns, moments)
    cells = _Cells.of(sizes, squares, values.starts, moments)
    others = _pooled(cells, excess, values, moments), _trend(cells, excess, values, moments)
    return Scatter(*np.array([within, *others]).transpose(1, 0, 2))


class _Cells(NamedTuple):
    """What the weights say of each value in each stratum, in arrays of shape (values, strata)."""

    sizes: Array
    squares: Array
    """The sum of the squared importances."""
    fourths: Array
    """The sum of their fourth powers, as it would be if they were equal within the cell."""
    free: Array
    """The variance of the sum of the cell's residuals, in units of that of one residual."""

    @staticmethod
    def of(sizes: Array, squares: Array | None, starts: Array, moments: Moments) -> "_Cells":
        share = sizes / np.maximum(moments.rows, _TINY)
        if squares is None:
            return _Cells(sizes, sizes, sizes, sizes - sizes * share)
        in_stratum = squares[: starts[1] if len(starts) > 1 else None].sum(0)
        free = np.maximum(squares * (1 - 2 * share) + share * share * in_stratum, 0)
        return _Cells(sizes, squares, squares * (squares / np.maximum(sizes, _TINY)) ** 2, free)


def within_strata(table: Array, starts: Array, moments: Moments) -> Scatter:
    """Return each column's scatter within strata.

    `table` holds counts of shape (runs, classes, strata), and `starts` each column's first run.
    Every cell has a mean of its own, so this test finds interactions. The variance includes the
    kurtosis of small cells, since otherwise rare classes raise false alarms.
    """
    sizes, rows = table.sum(1), np.maximum(moments.rows, 1)
    is_filled = np.minimum(sizes, 1)
    inverse = is_filled / np.maximum(sizes, 1)
    present = np.add.reduceat(is_filled, starts)
    freedom = np.maximum(present - 1, 0)
    finite = 2 * freedom * (rows - present) / (rows + 1)
    uneven = np.add.reduceat(inverse, starts) - (present * present + finite) / rows
    kurtosis = uneven @ moments.kurtosis
    scatter = _scatter_of_cells(table, inverse, starts, moments)
    return Scatter(scatter, freedom @ moments.spread, finite @ moments.squared + kurtosis, kurtosis)


def _within_weighted_strata(
    table: Array, squares: Array, starts: Array, moments: Moments
) -> Scatter:
    """Do what `within_strata` does, with approximate moments, for rows with importances."""
    cells = _Cells.of(table.sum(1), squares, starts, moments)
    inverse = (cells.sizes > 0) / np.maximum(cells.sizes, 1e-100)
    means, rest = cells.free * inverse, 1 - cells.sizes / np.maximum(moments.rows, _TINY)
    parts = means, means**2 / np.maximum(rest, 1e-9), means**2 * cells.squares * inverse**2
    freedom, normal, uneven = (np.add.reduceat(part, starts) for part in parts)
    kurtosis = uneven @ moments.kurtosis
    scatter = _scatter_of_cells(table, inverse, starts, moments)
    return Scatter(
        scatter, freedom @ moments.spread, 2 * normal @ moments.squared + kurtosis, kurtosis
    )


def _scatter_of_cells(table: Array, inverse: Array, starts: Array, moments: Moments) -> Array:
    by_run = np.einsum("vkg,vkg,k,vg->v", table, table, moments.weights, inverse)
    return np.add.reduceat(by_run, starts) - moments.rows @ moments.purity


def _pooled(cells: _Cells, excess: Array, values: Values, moments: Moments) -> Scatter:
    """Return each column's pooled scatter.

    The residuals are added over the strata before squaring, to find effects that are alike in all.
    `excess` holds their sums, in shape (values, classes).
    """
    rows, starts = cells.sizes.sum(1), values.starts
    inverse = (rows > 0) / np.maximum(rows, 1e-100)
    means = cells.free @ moments.spread * inverse
    parts = [excess**2 @ moments.weights * inverse, means, means * means, means > 0]
    # A value that most rows have can hardly vary, however skewed the classes.
    rest = (1 - rows / moments.rows.sum()) ** 2
    parts.append(np.maximum(cells.fourths @ moments.kurtosis, 0) * inverse**2 * rest)
    scatter, mean, squares, present, kurtosis = np.add.reduceat(np.array(parts), starts, axis=1)
    squares = np.maximum(squares, mean * mean / np.maximum(present - 1, 1))
    return Scatter(scatter, mean, 2 * squares / moments.freedom + kurtosis, kurtosis)


def _trend(cells: _Cells, excess: Array, values: Values, moments: Moments) -> Scatter:
    """Return each column's scatter along a line.

    The test spends one degree of freedom on an ordered column, so it finds weak effects that rise
    or fall. The arguments are those of `_pooled`.
    """
    place, starts = values.place[:, None], values.starts

    def sums(sizes: Array) -> list[Array]:
        return [np.add.reduceat(sizes * power, starts) for power in (place, place * place)]

    first, second = sums(cells.sizes)
    centre = first / np.maximum(moments.rows, _TINY)
    within = free = second - first * centre
    if cells.squares is not cells.sizes:
        first, second = sums(cells.squares)
        free = second - 2 * centre * first + centre**2 * np.add.reduceat(cells.squares, starts)
    inverse = 1 / np.maximum(within.sum(1), 1e-6)
    scatter = np.add.reduceat(excess * place, starts) ** 2 @ moments.weights * inverse
    mean = free @ moments.spread * inverse
    fourth = np.maximum(cells.fourths @ moments.kurtosis, 0) * values.place**4
    kurtosis = np.add.reduceat(fourth, starts) * inverse**2
    return Scatter(scatter, mean, 2 * mean * mean / moments.freedom + kurtosis, kurtosis)
