"""The strata of `select`, for a table in shards.

`select` keeps the rows in *strata* that predict alike, and works from counts of rows by value,
class and stratum. The count tables of the shards can be added up, so no row has to move.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise
from typing import Any

import numpy as np

from .._backend.base import HOST, Array, Backend
from .._backend.primitives import take
from .._backend.tuning import CLUSTER_TABLE_ENTRIES
from .._selection.coarse import Coarsening
from .._selection.strata import LocalStrata, cases_by_value
from .._table.partition import Partition
from .shards import Members, Rows, Shape, Shards


@dataclass(frozen=True)
class ShardedStrata:
    """The `Strata` protocol on shards. Each stratum is one of their blocks."""

    shards: Shards

    @property
    def widths(self) -> list[int]:
        return self.shards.shape.widths

    def counts(self, attributes: Sequence[int]) -> Array:
        return np.concat([table for _, table in self.shards.value_counts(attributes)])

    def summed(self, work: Callable[..., Array], **arguments: Any) -> Array:
        return sum(self.shards.cluster.results(self.shards.map(work, **arguments)))

    def restratified(self, attribute: int, lookup: Array) -> "ShardedStrata":
        members = self.shards.map(_restratify, attribute=attribute, lookup=lookup)
        return ShardedStrata(replace(self.shards, members=members, blocks=int(lookup.max()) + 1))

    def sample(self, attributes: Sequence[int], places: Array) -> Array:
        shards, weights = self.shards, self.shards.sizes
        if shards.shape.totals.weight != shards.shape.rows:
            weights = list(shards.cluster.results(shards.map(_weight)))
        edges = pairwise([0, *accumulate(weights)])
        own = [places[(start <= places) & (places < stop)] - start for start, stop in edges]
        asked = {"shape": shards.shape, "attributes": attributes}
        parts = shards.cluster.map(_sample, shards.rows, own, **asked)
        return np.concat(list(shards.cluster.results(parts)), axis=1)


def coarsened_shards(shards: Shards, plan: Coarsening) -> Shards:
    """Recode the columns that have too many values for `select` to count."""
    widths, found = list(shards.shape.widths), {}
    for part in plan.batches(widths, CLUSTER_TABLE_ENTRIES // (max(widths) * shards.shape.classes)):
        own = shards.shape.of(part).widths
        table = ShardedStrata(shards).summed(cases_by_value, attributes=part)
        lookup, new = plan.lookups(HOST, table.sum((1, 2)), part, own)
        pieces = np.split(lookup.astype("int32"), list(accumulate(own[:-1])))
        for attribute, piece, width in zip(part, pieces, new, strict=True):
            found[attribute], widths[attribute] = piece, width
    if not found:
        return shards
    rows = shards.cluster.map(_recode, shards.rows, found=found, width=max(widths))
    return replace(shards, rows=rows, shape=replace(shards.shape, widths=widths))


def _weight(partition: Partition) -> int:
    return int(partition.codes.on.xp.sum(partition.codes.class_sizes))


def _recode(on: Backend, rows: Rows, found: Mapping[int, Array], width: int) -> Rows:
    """Recode a shard by the lookup tables in `found`. All new codes are below `width`."""
    codes = on.adopt(rows.codes)
    columns = (
        take(on, on.adopt(found[a]), codes[a, :]) if a in found else codes[a, :]
        for a in range(codes.shape[0])
    )
    return rows._replace(codes=on.xp.stack([on.cast(it, on.code_dtype(width)) for it in columns]))


def _restratify(partition: Partition, attribute: int, lookup: Array) -> Members:
    """Move each row of a shard to the stratum ``lookup[its value, its stratum]``."""
    on, moved = partition.codes.on, LocalStrata(partition).restratified(attribute, lookup).partition
    return None, on.cast(moved.block, on.code_dtype(moved.blocks))


def _sample(on: Backend, rows: Rows, own: Array, shape: Shape, attributes: list[int]) -> Array:
    """Do `Strata.sample` on one shard, for the places `own` along its weight."""
    return LocalStrata(shape.partition(on, rows, None, 1)).sample(attributes, own)
