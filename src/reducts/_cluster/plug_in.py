"""The entry points through which the rest of the library uses a cluster.

Only `_table/placement.py` imports this module. A table reaches the workers in one of two ways: it
is a *Dask collection* (an array or data frame) whose rows are there already, or it is in this
process and its rows are sent.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from .._backend.base import HOST, Array, Backend, Device, to_host
from .._backend.choice import BackendName, choose
from .._nominal.measures import CellMeasure, Conflicts
from .._search.measure import Measure
from .._selection.coarse import Coarsening, with_fine_bins
from .._selection.start import Start
from .._selection.strata import Strata
from .._table.columns import Column, Ranks
from .._table.copies import copied_pairs, copy_notes, sampled_rows
from .._table.cuts.binning import choose_bins, codes_of
from .._table.cuts.bins import Bins, apply_bins, binned_widths
from .._table.cuts.grid import SAMPLED_CASES
from .._table.cuts.histograms import Histogram, Keys
from .._table.encoded import Encoded, Stored
from .._table.encoder import Encoder, with_quintiles
from .._table.partition import Codes
from .._table.placement import Client, count_missing, relabelled
from .._table.recognition import never_repeat, possible_counts
from .._table.samples import scattered
from .cluster import Cluster, current_client, open_cluster
from .partitions import MOST_LEVELS, Partitioned, encode_partitions
from .sharded import Sharded
from .shards import Rows, Shape, Shards, cut_into_shards
from .strata import ShardedStrata, coarsened_shards


def store_on_cluster(X: object, y: object, client: Client, **given: object) -> Partitioned:
    """Encode a Dask collection on the workers that hold its partitions."""
    cluster = open_cluster(current_client() if client is None else client, None, None)
    table = encode_partitions(cluster, X, y, **given)
    attribute = possible_counts(table.encoder, table.encoder.decision)
    if attribute is None or table.encoder.rows > MOST_LEVELS:
        return table
    # A table of counts is small, so it is gathered to see whether its rows repeat.
    encoder = table.encoder
    shards = list(cluster.results(table.shards))
    codes = np.hstack([np.vstack([to_host(it.codes), to_host(it.labels)]) for it in shards])
    everything = Ranks(HOST, codes, [*encoder.columns, encoder.decision])
    if not never_repeat(everything.select([a for a in range(len(codes)) if a != attribute])):
        return table
    at = encoder.attributes[attribute]
    table = encode_partitions(cluster, X, y, **given | {"counts": encoder.name_of(attribute)})
    recognised = {**table.encoder.recognised, "counts": at}
    return replace(table, encoder=replace(table.encoder, recognised=recognised))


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

    def start(self, bins: Mapping[int, Bins]) -> Start:
        """Bin and coarsen the columns, and return what `select` starts from."""
        encoder = self.table.encoder
        shards = self._binned(with_fine_bins(self.on, encoder, self, bins))
        plan = Coarsening.of(encoder, ShardedStrata(shards))
        strata = ShardedStrata(coarsened_shards(shards, plan))
        return Start(encoder, plan, strata, self.copies(), tuple(copy_notes(self.copies())))

    def copies(self) -> float:
        """Estimate from a sample how often a case occurs on average. It is 1 without copies.

        Merging the copies, as in memory, would mean moving every row.
        """
        encoder, totals = self.table.encoder, self.table.encoder.totals

        def estimate() -> float:
            strata = ShardedStrata(self._binned({}))
            if totals.groups or totals.has_importances:
                return 1
            sample = strata.sample(encoder.everything, sampled_rows(totals.cases))
            pairs = copied_pairs(sample[:-2], sample[-2], sample[-1], totals.cases)
            return 1 + 2 * pairs / totals.cases

        return self.table.once("copies", estimate)

    def bins(self) -> dict[int, Bins]:
        """The bins of each measurement, which this process finds from the workers' counts."""
        return self.table.once("bins", lambda: choose_bins(self.on, self.table.encoder, self))

    def histogram(self, attributes: Sequence[int], layout: Keys) -> Histogram:
        return self._binned({}).histogram(attributes, layout)

    def on_grid(self, attribute: int, grid: Array) -> Histogram:
        layout = Keys([len(grid) + 1], self.table.encoder.decision.size)
        cells = Bins("grid", grid.tolist(), [0] * len(grid))
        return self._binned({attribute: cells}).histogram([attribute], layout)

    def sampled(self, attribute: int) -> tuple[Array, Array]:
        places = scattered(self.table.encoder.totals.cases, SAMPLED_CASES)
        codes, _, cases = ShardedStrata(self._binned({})).sample([attribute], places)
        return codes, cases

    def case(self) -> float:
        return self.table.encoder.totals.evidence_unit * self.copies()

    def conflicts_under(self, bins: Mapping[int, Bins]) -> tuple[int, int]:
        measure = Sharded(Conflicts, self._binned(bins))
        return measure.empty.loss, measure.loss(self.table.encoder.everything)

    def missing(self) -> list[int]:
        """Count the missing values of each attribute."""
        # The levels can be many, and the workers do not need them.
        columns = [column._replace(levels=()) for column in self.table.encoder.columns]
        counts = self.cluster.map(_count_missing, self._collection.shards, columns=columns)
        return list(map(sum, zip(*self.cluster.results(counts), strict=True)))

    def in_quintiles(self) -> Partitioned:
        """The table with its continuous decision cut into classes."""
        amounts, shards = self.table.encoder.decision, self._collection.shards
        encoder = with_quintiles(self.table.encoder, lambda: self._binned({}).class_sizes)
        shards = self.cluster.map(_relabel, shards, encoder=encoder, amounts=amounts)
        return replace(self._collection, encoder=encoder, shards=shards)

    @property
    def _collection(self) -> Partitioned:
        assert isinstance(self.table, Partitioned)
        return self.table

    def _binned(self, bins: Mapping[int, Bins]) -> Shards:
        """Return the collection as shards, with the attributes in `bins` cut into their bins."""
        encoder, rows, cluster = self.table.encoder, self._collection.shards, self.cluster
        widths, sizes = binned_widths(encoder.columns, bins), [c.size for c in encoder.columns]
        if bins or cluster.place.backend != "numpy":
            rows = cluster.map(_prepare, rows, sizes=sizes, bins=bins, width=max(widths))
        shape = Shape(widths, encoder.decision.size, encoder.rows, encoder.totals)
        return Shards(cluster, shape, rows, self._collection.sizes)


def _prepare(on: Backend, rows: Rows, sizes: list[int], bins: dict[int, Bins], width: int) -> Rows:
    """Move a shard to the worker's backend, and cut its measurements into bins."""
    codes = apply_bins(on, on.adopt(rows.codes), sizes, bins, width)
    return Rows(codes, on.adopt(rows.labels), rows.cases.each(on.adopt))


def _count_missing(on: Backend, rows: Rows, columns: list[Column]) -> list[int]:
    return count_missing(on, rows.codes, rows.cases, columns)


def _relabel(_: Backend, rows: Rows, encoder: Encoder, amounts: Column) -> Rows:
    return rows._replace(labels=relabelled(rows.labels, amounts, encoder))
