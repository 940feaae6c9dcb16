"""Adding up a number over some rows, for all conditions at once.

Bitsets only count rows. Weights and gradients need a histogram instead. The limits of the tests cut
each attribute's codes into *segments*, and a test passes a run of them. So one histogram of the
rows by segment, summed up, serves all tests.
"""

from dataclasses import dataclass

import numpy as np

from .._backend.base import HOST, Array, Backend, to_host
from .._backend.primitives import prefix_sums, take_cells, transpose
from .._backend.tallies import count_rows
from .._table.partition import Codes


@dataclass(frozen=True)
class Segments:
    on: Backend
    of_cells: Array
    """The segment of each cell, of shape (rows, attributes in use)."""
    runs: Array
    """For each test, its first segment and the one after its last, of shape (2, tests)."""
    size: int
    """The number of segments."""

    def sums(self, rows: Array | None, values: Array) -> Array:
        """For each test, add up the int64 `values` of those `rows` that pass it. None is all rows.

        The arguments and the result are on the host, and `values` has an entry for each of `rows`.
        """
        on = self.on
        rows = on.arange(len(values)) if rows is None else on.adopt(rows)
        histogram = count_rows(on, self.of_cells, rows, self.size, on.adopt(values))
        before = prefix_sums(HOST, to_host(histogram))
        return before[self.runs[1]] - before[self.runs[0]]


def segments_of(codes: Codes, order: Array, tests: Array) -> Segments:
    """Build the segments for `tests`, as `make_space` takes them, with the rows in this `order`."""
    on, stride, attributes = codes.on, codes.widest + 2, np.unique(tests[:, 0])
    # Each attribute has a range of keys of its own, so that one search finds all segments.
    ends = np.maximum(tests[:, 2] + 1, tests[:, 1])
    limits = tests[:, 0] * stride + np.array([tests[:, 1], ends])
    edges = np.unique(limits)
    keys = on.wide(take_cells(on, codes.columns, on.adopt(attributes), order))
    keys += on.adopt(attributes * stride)[:, None]
    found = on.xp.searchsorted(on.adopt(edges), keys, side="right")
    of_cells = transpose(on, on.cast(found, on.index_dtype(len(edges) + 1)))
    return Segments(on, of_cells, edges.searchsorted(limits) + 1, len(edges) + 1)
