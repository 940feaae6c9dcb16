"""The views of a table whose rows stay on a cluster."""

from collections.abc import Mapping, Sequence
from typing import Any

from .._backend.base import HOST, Backend, read
from .._backend.choice import BackendName
from .._backend.cluster import on_cluster
from .._backend.primitives import prefix_sums
from .._encoding.columns import Column
from .._encoding.encoded import Encoded
from .._encoding.partitioned import Partitioned
from .._kernels.shards import Rows, Shape, Shards
from .._measures.cuts import Histogram, Keys, without_gaps
from .binning import Bins, apply_bins, binned_widths
from .views import Views, count_missing


class PartitionedViews(Views):
    def __init__(self, partitioned: Partitioned, client: Any) -> None:
        self.partitioned, self.client = partitioned, client
        self.schema = partitioned.schema
        self._bins, self._arrays = None, {}

    @property
    def encoded(self) -> Encoded:  # type: ignore[override]
        raise ValueError(
            "this needs the whole table in one process, and a Dask collection's rows stay apart: "
            "use mfdr, mfdrrs, fsdh or another nominal search, or compute() it first"
        )

    def backend(
        self, backend: BackendName = None, device: Any = None, client: Any = None
    ) -> Backend:
        if client not in (None, self.client):
            raise ValueError("this Table lives on the cluster of another client")
        return on_cluster(self.client, backend, device)

    def missing_counts(self, on: Backend) -> list[int]:
        columns = [column._replace(levels=()) for column in self.schema.columns]
        counts = on.cluster.map(_count_missing, self.partitioned.shards, columns=columns)
        return list(read(sum(map(HOST.integers, on.cluster.results(counts)))))

    def _histogram(self, on: Backend, attributes: Sequence[int]) -> Histogram:
        xp, classes = HOST.xp, self.schema.decision.size
        sizes = [self.schema.columns[attribute].size for attribute in attributes]
        layout = Keys(sizes, classes)
        counts = HOST.full((len(sizes), 1 << max(sizes).bit_length(), 1 << layout.label_bits), 0)
        for part, table in self._shards(on, {}).value_counts(attributes):
            start = 0
            for attribute in part:
                width = self.schema.columns[attribute].width
                counts[attributes.index(attribute), :width, :classes] = table[
                    start : start + width, :, 0
                ]
                start += width
        keys = xp.nonzero(xp.reshape(counts, (-1,)))[0]
        before = prefix_sums(HOST, xp.reshape(counts, (-1,))[keys])
        return without_gaps(HOST, Histogram(layout, keys, before))

    def _shards(self, on: Backend, bins: Mapping[int, Bins]) -> Shards:
        schema, rows = self.schema, self.partitioned.shards
        widths = binned_widths(schema.columns, bins)
        if bins or on.cluster.place.backend != "numpy":
            sizes = [column.size for column in schema.columns]
            rows = on.cluster.map(_prepare, rows, sizes=sizes, bins=bins, width=max(widths))
        return Shards(
            on.cluster,
            Shape(widths, schema.decision.size, schema.rows),
            rows,
            max(self.partitioned.sizes),
        )


def _prepare(
    on: Backend, rows: Rows, sizes: list[int], bins: Mapping[int, Bins], width: int
) -> Rows:
    return apply_bins(on, on.adopt(rows[0]), sizes, bins, width), on.adopt(rows[1])


def _count_missing(on: Backend, rows: Rows, columns: list[Column]) -> list[int]:
    return count_missing(on, on.adopt(rows[0]), columns)
