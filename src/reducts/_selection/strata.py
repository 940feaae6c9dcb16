"""The *strata* that `select` works on: sets of rows that the chosen columns predict alike.

The search sees the rows only through `Strata`, so they may be in memory or on a cluster.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Protocol

import numpy as np

from .._backend.base import HOST, Array, Backend, to_host
from .._backend.primitives import prefix_sums, run_edges, take, take_cells
from .._nominal.counting import value_counts
from .._table.cases import Cases
from .._table.partition import Partition


class Strata(Protocol):
    """The rows of a table, each assigned to a stratum."""

    @property
    def widths(self) -> list[int]: ...

    def counts(self, attributes: Sequence[int]) -> Array:
        """Return host counts of shape (values, classes, strata), attribute after attribute."""

    def summed(self, work: Callable[..., Array], **arguments: Any) -> Array:
        """Return ``work(partition, **arguments)``, a host array that is a sum over the rows."""

    def restratified(self, attribute: int, lookup: Array) -> "Strata":
        """Return new strata, in which each row has moved to ``lookup[its value, its stratum]``."""

    def sample(self, attributes: Sequence[int], places: Array) -> Array:
        """Return the rows that lie at some ascending `places` along the table's total weight.

        The host array has the shape (attributes + 2, rows): the codes, then the classes, and last
        the number of places that fell on each row.
        """


@dataclass(frozen=True)
class LocalStrata:
    """`Strata` in this process, held as the blocks of a partition."""

    partition: Partition

    @cached_property
    def widths(self) -> list[int]:
        return self.partition.codes.widths

    def counts(self, attributes: Sequence[int]) -> Array:
        return to_host(value_counts(self.partition, attributes))

    def summed(self, work: Callable[..., Array], **arguments: Any) -> Array:
        return work(self.partition, **arguments)

    def restratified(self, attribute: int, lookup: Array) -> "LocalStrata":
        partition, on = self.partition, self.partition.codes.on
        flat = on.cast(on.adopt(lookup.T.ravel()), on.xp.int32)
        cells = on.wide(partition.block) * lookup.shape[0] + partition.codes.columns[attribute, :]
        block, blocks = take(on, flat, cells), int(lookup.max()) + 1
        return LocalStrata(replace(partition, block=block, blocks=blocks, sizes=None))

    def sample(self, attributes: Sequence[int], places: Array) -> Array:
        codes, on = self.partition.codes, self.partition.codes.on
        rows, times = rows_at(on, codes.cases, places)
        values = take_cells(on, codes.columns, on.integers(attributes), rows)
        return np.vstack([to_host(values), to_host(take(on, codes.labels, rows)), times])


def squares_by_value(partition: Partition, attributes: Sequence[int]) -> Array:
    """Do what `Strata.counts` does, but add up the squares of the importances."""
    return _sums_by_value(partition, attributes, partition.codes.cases.squares)


def cases_by_value(partition: Partition, attributes: Sequence[int]) -> Array:
    """Do what `Strata.counts` does, but count each case once, whatever its importance."""
    return _sums_by_value(partition, attributes, partition.codes.cases.counts)


def _sums_by_value(partition: Partition, attributes: Sequence[int], terms: Array | None) -> Array:
    codes = replace(partition.codes, cases=Cases(terms))
    return to_host(value_counts(replace(partition, codes=codes, sizes=None), attributes))


def rows_at(on: Backend, cases: Cases, places: Array) -> tuple[Array, Array]:
    """Return the rows at ascending places along the total weight, and how many places each has.

    The rows are on the device, and the numbers of places on the host.
    """
    if cases.weights is None or not len(places):
        return on.adopt(places), HOST.full(len(places), 1)
    ends = prefix_sums(on, cases.weights)[1:]
    rows = to_host(on.xp.searchsorted(ends, on.adopt(places), side="right"))
    edges = run_edges(HOST, rows)
    return on.adopt(rows[edges[:-1]]), np.diff(edges)


def scattered(total: int, size: int) -> Array:
    """Return `size` ascending places below `total`, one from each of as many equal stretches.

    The offset within a stretch varies, so that the sample follows no period in the table.
    """
    runs = HOST.arange(size)
    starts = runs * total // size
    return starts + runs * runs % 1_000_003 % ((runs + 1) * total // size - starts)
