"""The *strata* that `select` works on: sets of rows that the chosen columns predict alike.

The search sees the rows only through `Strata`, so they may be in memory or on a cluster.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Protocol

import numpy as np

from .._backend.base import Array, to_host
from .._backend.executor import in_pieces
from .._backend.primitives import take, take_cells
from .._nominal.counting import value_counts
from .._table.cases import Cases
from .._table.partition import Partition
from .._table.samples import rows_at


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

        def moved(part: slice) -> Array:
            cells = on.cast(partition.block[part], on.xp.int32) * lookup.shape[0]
            cells += partition.codes.columns[attribute, part]
            return take(on, flat, cells)

        block, blocks = in_pieces(on, moved, partition.size, on.xp.int32), int(lookup.max()) + 1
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
