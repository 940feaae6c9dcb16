"""Tests on two columns at a time, which `select` makes on a sample of the rows."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from .._backend.base import Array
from .._table.cases import Totals
from .._table.samples import scattered
from .statistics import Moments, Scatter
from .strata import Strata


@dataclass(frozen=True)
class Sample:
    """Some rows of a table, drawn in proportion to their weights, as host arrays."""

    codes: Array
    """The codes of some attributes, of shape (attributes, rows)."""
    labels: Array
    times: Array
    """How often each row was drawn."""
    unit: float
    """The number of draws that are as much evidence as one independent case."""

    @staticmethod
    def of(strata: Strata, totals: Totals, attributes: Sequence[int], most: int) -> "Sample":
        found = strata.sample(attributes, scattered(totals.weight, min(totals.weight, most)))
        times = found[-1]
        unit = float(times @ times / times.sum()) if totals.has_importances else 1
        return Sample(found[:-2], found[-2], times, unit)

    def are_related(self, one: int, other: int) -> bool:
        """Return whether two columns are associated more strongly than a correlation of 1/4.

        Pearson's χ² must exceed rows / 16 by more than its mean and two standard deviations under
        independence.
        """
        first, second = self.codes[one], self.codes[other]
        width = int(second.max()) + 1
        cells, inverse = np.unique_inverse(first * width + second)
        joint, left, right = (np.bincount(it, self.times) for it in (inverse, first, second))
        shared = (joint * joint / (left[cells // width] * right[cells % width])).sum() - 1
        freedom = (np.count_nonzero(left) - 1) * (np.count_nonzero(right) - 1)
        rows = self.times.sum() / self.unit
        return bool((shared - 1 / 16) * rows > freedom + 2 * np.sqrt(2 * freedom))

    def best_pair(self, widths: Sequence[int], weights: Array) -> tuple[int, int, float]:
        """Return the two columns that are most significant together, and their deviate.

        `weights` are those of the classes. The matrix products only count draws, so they are exact
        in spite of float32.
        """
        starts, rows = np.cumsum([0, *widths[:-1]]), len(self.labels)
        indicators = np.zeros((rows, sum(widths)), np.float32)
        indicators[np.arange(rows), self.codes + starts[:, None]] = 1
        sizes = squares = np.zeros((1, 1))
        for label in np.unique(self.labels):
            members = drawn = indicators[is_member := self.labels == label]
            if (times := self.times[is_member]).sum() > len(times):
                drawn = members * times.astype(np.float32)[:, None]
            joint = (drawn.T @ members).astype(float)
            sizes, squares = sizes + joint, squares + weights[label] * joint * joint
        cells = np.array([squares, sizes, sizes > 0]) / np.maximum(sizes, 1)
        scatter, present, inverse = np.add.reduceat(np.add.reduceat(cells, starts, 1), starts, 2)
        moments = Moments.of(np.bincount(self.labels, self.times, len(weights))[:, None], weights)
        kurtosis = inverse * self.unit * np.maximum(moments.kurtosis, 0)
        found = Scatter(
            (scatter - moments.rows * moments.purity) / self.unit,
            (present - 1) * moments.spread,
            2 * (present - 1) * moments.squared + kurtosis,
            kurtosis,
        ).deviates(1)
        first, second = divmod(int(np.triu(found, 1).argmax()), len(widths))
        return first, second, float(found[first, second]) if first < second else 0.0
