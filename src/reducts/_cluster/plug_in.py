"""The entry points through which the rest of the library uses a cluster.

Only `_table/placement.py` imports this module. A table reaches the workers in one of two ways: it
is a *Dask collection* (an array or data frame) whose rows are there already, or it is in this
process and its rows are sent.
"""

from bisect import bisect_left
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import accumulate
from typing import Any

import numpy as np

from .._backend.base import HOST, Array, Backend, Device, slices
from .._backend.choice import BackendName, choose
from .._backend.primitives import prefix_sums
from .._backend.progress import announce
from .._backend.tuning import CLUSTER_TABLE_ENTRIES
from .._nominal.measures import CellMeasure, Conflicts
from .._search.measure import Measure
from .._selection.coarse import Coarsening, with_fine_bins
from .._selection.strata import Strata
from .._table.columns import Column, Ranks
from .._table.copies import copied_pairs, evidence_unit, sampled_rows
from .._table.cuts.binning import choose_bins, codes_of
from .._table.cuts.bins import Bins, binned_widths
from .._table.cuts.grid import SAMPLED_CASES, tallied
from .._table.cuts.histograms import Histogram, Keys
from .._table.encoded import Encoded, Stored
from .._table.encoder import Encoder, with_decision, with_quintiles
from .._table.partition import Codes
from .._table.placement import Client, LazyFrames, count_missing, relabelled
from .._table.recognition import never_repeat, possible_counts
from .._table.samples import scattered
from .cluster import Cluster, current_client, open_cluster
from .fine import binned, count_on_grids, values_in_cells
from .gathering import as_table, gathered, on_rows
from .partitions import Partitioned, class_counts, encode_partitions
from .sharded import Sharded
from .shards import Rows, Shape, Shards, cut_into_shards
from .strata import ShardedStrata, coarsened_shards

_MOST_GATHERED = 1 << 21
"""Up to this many rows, a table that may hold counts or copies is gathered to find out."""


def store_on_cluster(X: Any, y: object, client: Client, **given: object) -> Stored:
    """Encode a Dask collection on the workers that hold its partitions."""
    client = X.client if isinstance(X, LazyFrames) else client or current_client()
    cluster = open_cluster(client, None, None)
    on = replace(choose("numpy"), remote=cluster)
    table = encode_partitions(cluster, X, y, **given)
    if (attribute := _counts_in(table, on)) is not None:
        name, at = table.encoder.name_of(attribute), table.encoder.attributes[attribute]
        table = encode_partitions(cluster, X, y, **given | {"counts": name})
        recognised = {**table.encoder.recognised, "counts": at}
        table = replace(table, encoder=replace(table.encoder, recognised=recognised))
    announce("sampling")
    encoder, cases = table.encoder, table.encoder.totals.cases
    places = scattered(cases, SAMPLED_CASES) if cases > SAMPLED_CASES else None
    for_grids, for_copies = gathered(cluster, table, [places, sampled_rows(cases)])
    table = replace(table, sample=for_grids._replace(codes=None))
    # Only with that sample can a fine decision be cut into the classes that `discretize` asks for.
    if encoder.has_fine_decision and encoder.options.decisions[0] in encoder.options.binnings:
        spread, uncut = ClusterTable(table, on), replace(encoder, has_continuous_decision=False)
        table = spread.relabelled(with_decision(uncut, encoder.decision, spread.weighed))
        for_copies = _relabel(on, for_copies, table.encoder, encoder)
    return _with_copies(table, on, for_copies)


def _counts_in(table: Partitioned, on: Backend) -> int | None:
    """Return the attribute that holds counts, if its name says so and the rows never repeat."""
    encoder = table.encoder
    if (
        attribute := possible_counts(encoder, encoder.decision)
    ) is None or encoder.rows > _MOST_GATHERED:
        return None
    whole = ClusterTable(table, on).excerpt(encoder.totals.cases)
    others = [other for other in encoder.everything if other != attribute]
    classes = Ranks(HOST, whole.labels[None, :], [whole.encoder.decision])
    ranks = Ranks(HOST, whole.codes, whole.encoder.columns).select(others)
    return attribute if never_repeat(ranks, classes) else None


def _with_copies(table: Partitioned, on: Backend, sample: Rows) -> Stored:
    """Estimate the table's copies from a sample. A small one that may have some is gathered.

    Merging the copies of a large one, as in memory, would mean moving every row.
    """
    totals = table.encoder.totals
    if totals.groups:
        return table
    some = as_table(HOST, table.encoder, sample)
    pairs_of = partial(copied_pairs, some.codes, some.labels, some.cases.counts, totals.cases)
    if not pairs_of(margin=4):
        return table
    if table.encoder.rows <= _MOST_GATHERED:
        return ClusterTable(table, on).excerpt(totals.cases)
    return replace(table, estimated_copies=1 + 2 * pairs_of() / totals.cases)


def cluster_backend(table: Stored, backend: BackendName, device: Device, client: Client) -> Backend:
    """Return the backend of a job on a cluster, whose `remote` is that cluster.

    This process plans and merges on NumPy, while the workers compute on `backend`.
    """
    if isinstance(table, Partitioned):
        if client not in (None, table.client):
            raise ValueError("this Table lives on the cluster of another client")
        client = table.client
    here, cluster = choose("numpy"), open_cluster(client, backend, device)
    return replace(here, tuning=replace(here.tuning, tile=cluster.place.tile), remote=cluster)


@dataclass(frozen=True)
class ClusterTable:
    """A table whose work goes to a cluster: a Dask collection, or rows that are sent from here."""

    table: Stored
    on: Backend

    @property
    def cluster(self) -> Cluster:
        assert isinstance(self.on.remote, Cluster)
        return self.on.remote

    def measure(self, kind: type[Measure]) -> Measure:
        """Set up a measure that needs only counts of rows, so that it works on shards."""
        assert issubclass(kind, CellMeasure)
        return Sharded(kind, self.shards())

    def shards(self) -> Shards:
        """Return the rows in shards, with measurements in bins. They are sent only once."""

        def make() -> Shards:
            if isinstance(self.table, Encoded):
                return cut_into_shards(
                    self.cluster, codes_of(self.table, self.on), self.table.encoder.totals
                )
            return self._binned(self.bins())

        return self.table.once(("shards", self.cluster.client.id, self.cluster.place), make)

    def strata_from(self, codes: Codes) -> Strata:
        """Return the strata that `select` starts from, for codes coarsened in this process."""
        return ShardedStrata(cut_into_shards(self.cluster, codes, self.table.encoder.totals))

    # The remaining methods are for a Dask collection, whose rows only the workers have.

    def start(self, bins: Mapping[int, Bins]) -> tuple[Coarsening, Strata]:
        """Bin and coarsen the columns, and return what `select` starts from."""
        encoder = self.table.encoder
        shards = self._binned(with_fine_bins(self.on, encoder, self, bins))
        plan = Coarsening.of(encoder, ShardedStrata(shards))
        return plan, ShardedStrata(coarsened_shards(shards, plan))

    def bins(self) -> dict[int, Bins]:
        """The bins of each measurement, which this process finds from the workers' counts."""
        return self.table.once("bins", lambda: choose_bins(self.on, self.table.encoder, self))

    def excerpt(self, cases: int) -> Encoded:
        """Gather an even sample of this many cases."""
        announce("sampling")
        total = self.table.encoder.totals.cases
        (rows,) = gathered(
            self.cluster, self._collection, [scattered(total, cases) if cases < total else None]
        )
        return as_table(replace(self.on, remote=None), self.table.encoder, rows)

    def summed_over_rows(self, task: Callable[..., Array]) -> Array:
        announce("counting all rows")
        table = self._collection
        return self.cluster.summed(on_rows, table.shards, encoder=table.encoder, task=task)

    def missing(self) -> list[int]:
        """Count the missing values of each attribute."""
        encoder = self.table.encoder
        shards = self._binned(
            {a: Bins("", [], []) for a in encoder.fine if encoder.columns[a].has_missing}
        )
        # The levels can be many, and the workers do not need them.
        columns = [
            Column((), width - column.has_missing, "whole", column.has_missing)
            for column, width in zip(encoder.columns, shards.shape.widths, strict=True)
        ]
        counts = self.cluster.map(_count_missing, shards.rows, columns=columns)
        return list(map(sum, zip(*self.cluster.results(counts), strict=True)))

    def in_quintiles(self) -> Partitioned:
        """The table with its continuous decision cut into classes."""
        return self.relabelled(with_quintiles(self.table.encoder, self.weighed))

    def weighed(self) -> tuple[Array, Array]:
        """The `Weighing` of the continuous decision."""
        encoder, sample = self.table.encoder, self._sample
        if encoder.has_fine_decision:
            return tallied(sample.values[encoder.options.decisions[0]], sample.cases.weights)
        return encoder.decision.levels, HOST.integers(self.table.class_sizes(self.on))

    def relabelled(self, encoder: Encoder) -> Partitioned:
        """The table with the classes of `encoder` in place of its continuous decision."""
        shared = {"encoder": encoder, "before": self.table.encoder}
        shards = self.cluster.map(_relabel, self._collection.shards, **shared)
        return replace(
            self._collection,
            encoder=encoder,
            shards=shards,
            by_class=class_counts(self.cluster, shards, encoder),
        )

    # These six make it a `RowCounter`.

    def histogram(self, attributes: Sequence[int], layout: Keys) -> Histogram:
        table = self._collection
        widths = [table.encoder.columns[attribute].width for attribute in table.coded]
        shape = Shape(widths, layout.classes, table.encoder.rows, table.encoder.totals)
        slots = [bisect_left(table.coded, attribute) for attribute in attributes]
        return Shards(self.cluster, shape, table.shards, table.sizes).histogram(slots, layout)

    def sampled(self, attribute: int) -> tuple[Array, Array]:
        values = self._sample.values[self.table.encoder.attributes[attribute]]
        counts, is_known = self._sample.cases.counts, values == values
        return tallied(values[is_known], None if counts is None else counts[is_known])

    def on_grids(self, grids: Mapping[int, Array]) -> Callable[[int], Histogram]:
        table, classes = self._collection, self.table.encoder.decision.size
        found: dict[int, Array] = {}
        attributes, widest = list(grids), max(map(len, grids.values())) + 1
        for part in slices(len(grids), CLUSTER_TABLE_ENTRIES // (widest * classes)):
            own = {table.encoder.attributes[a]: grids[a] for a in attributes[part]}
            counts = self.cluster.summed(count_on_grids, table.shards, grids=own, classes=classes)
            edges = list(accumulate(len(grid) + 1 for grid in own.values()))
            found |= dict(zip(attributes[part], np.split(counts.T, edges[:-1]), strict=True))

        def counts_of(attribute: int) -> Histogram:
            cells, labels = found[attribute].nonzero()
            layout = Keys([len(found[attribute])], classes)
            before = prefix_sums(HOST, found[attribute][cells, labels])
            return Histogram(layout, cells << layout.label_bits | labels, before)

        return counts_of

    def values_in(self, cells: Mapping[int, tuple[Array, Array]]) -> list[Array]:
        table = self._collection
        wanted = {table.encoder.attributes[attribute]: own for attribute, own in cells.items()}
        found = self.cluster.map(values_in_cells, table.shards, wanted=wanted)
        return [np.concat(parts) for parts in zip(*self.cluster.results(found), strict=True)]

    def case(self) -> float:
        return evidence_unit(self.table, self.on)

    def conflicts_under(self, bins: Mapping[int, Bins]) -> tuple[int, int]:
        measure = Sharded(Conflicts, self._binned(bins))
        return measure.empty.loss, measure.loss(self.table.encoder.everything)

    @property
    def _collection(self) -> Partitioned:
        assert isinstance(self.table, Partitioned)
        return self.table

    @property
    def _sample(self) -> Rows:
        assert self._collection.sample is not None
        return self._collection.sample

    def _binned(self, bins: Mapping[int, Bins]) -> Shards:
        """Return the collection as shards, with the attributes in `bins` cut into their bins.

        Fine attributes that have no bins hold only zeros.
        """
        table, encoder, cluster = self._collection, self.table.encoder, self.cluster
        rows, widths = table.shards, binned_widths(encoder.columns, bins)
        if bins or cluster.place.backend != "numpy" or len(table.coded) < len(widths):
            fine = {a: encoder.attributes[a] for a in encoder.fine if a in bins}
            shared = {"sizes": [column.size for column in encoder.columns], "width": max(widths)}
            rows = cluster.map(binned, rows, coded=table.coded, bins=bins, fine=fine, **shared)
        shape = Shape(widths, encoder.decision.size, encoder.rows, encoder.totals)
        return Shards(cluster, shape, rows, table.sizes)


def _count_missing(on: Backend, rows: Rows, columns: list[Column]) -> list[int]:
    return count_missing(on, rows.codes, rows.cases, columns)


def _relabel(_: Backend, rows: Rows, encoder: Encoder, before: Encoder) -> Rows:
    """Give rows the classes of `encoder`, in place of the amounts that they had `before`."""
    labels, amounts, values = rows.labels, before.decision, dict(rows.values)
    if before.has_fine_decision:
        own = values.pop(before.options.decisions[0])
        labels, amounts = HOST.arange(len(own)), amounts._replace(levels=own, size=len(own))
    labels = relabelled(labels, amounts, encoder)
    return rows._replace(labels=labels, values=values)
