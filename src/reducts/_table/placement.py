"""Where a table's rows are kept and computed on: in this process, or on a Dask cluster.

The cluster's code is imported on first use.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any, TypeAlias

from .._backend.base import Array, Backend, Device, to_host
from .._backend.choice import BackendName, choose, computing
from .._backend.host import is_dask
from .._backend.tallies import count
from .cases import Cases
from .columns import Column, Ranks
from .cuts.binning import bins_of
from .cuts.bins import Bins
from .encoded import Encoded, Stored, as_source, encode, weighed
from .encoder import Encoder, with_quintiles

if TYPE_CHECKING:
    from .._cluster.plug_in import ClusterTable

Client: TypeAlias = Any
"""A `dask.distributed.Client`. Dask is not imported until it is used."""


@dataclass(frozen=True)
class LazyFrames:
    """A table in files that is to be read on a cluster, as one delayed frame per partition."""

    columns: list[str]
    parts: list[Any]
    client: Client


def store(
    X: object, y: object, backend: BackendName, device: Device, client: Client, **given: object
) -> Stored:
    """Encode the input where it is. `given` holds the options of `Table`."""
    if is_dask(X) or isinstance(X, LazyFrames):
        from .._cluster.plug_in import store_on_cluster

        return store_on_cluster(X, y, client, **given)
    if is_dask(y):
        raise TypeError("y is a Dask collection but X is not: pass y.compute()")
    # With a client, `backend` and `device` are meant for the workers, not for this process.
    backend, device = (backend, device) if client is None else (None, None)
    return encode(X, y, backend, device, **given)


def in_memory(table: Stored) -> Encoded:
    """Return the table if all of its rows are in this process, and otherwise raise an error."""
    if not isinstance(table, Encoded):
        raise ValueError(
            "this needs the whole table in one process, and its rows are on a cluster: use select, "
            "a nominal reducer, covering rules or a scorecard, or bring fewer rows into memory"
        )
    return table


def backend_for(table: Stored, backend: BackendName, device: Device, client: Client) -> Backend:
    """Return the backend to compute with. For a cluster, its `remote` is set."""
    if client is None and isinstance(table, Encoded):
        return choose(backend, device, table.codes)
    from .._cluster.plug_in import cluster_backend

    return cluster_backend(table, backend, device, client)


def on_cluster(table: Stored, on: Backend) -> "ClusterTable":
    """The table as the workers of `on.remote` hold it."""
    from .._cluster.plug_in import ClusterTable

    return ClusterTable(table, on)


def find_bins(table: Stored, on: Backend) -> dict[int, Bins]:
    """The bins of each measurement."""
    return bins_of(table, on) if isinstance(table, Encoded) else on_cluster(table, on).bins()


def find_missing(table: Stored, on: Backend) -> list[int]:
    """The number of cases with a gap, for each attribute."""
    if isinstance(table, Encoded):
        return count_missing(on, table.codes, table.cases, table.encoder.columns)
    return on_cluster(table, on).missing()


def summed_over_rows(table: Stored, on: Backend, task: Callable[..., Array]) -> Array:
    """Add up ``task(on, source, labels, weights)`` over the table, offered as new rows."""
    if not isinstance(table, Encoded):
        return on_cluster(table, on).summed_over_rows(task)
    return task(on, as_source(table), to_host(table.labels), table.cases.each(to_host).weights)


def lazily(score: Callable[[Any], Array], X: Any, sample: Array, names: list[Any]) -> Any:
    """Apply a model to each partition of a Dask collection. See `_cluster/scoring.py`."""
    from .._cluster.scoring import lazy_scores

    return lazy_scores(score, X, sample, names)


def count_missing(on: Backend, codes: Array, cases: Cases, columns: list[Column]) -> list[int]:
    """Count the cases with a gap in each attribute of some rows."""
    codes, counts = on.adopt(codes), cases.each(on.adopt).counts
    return [
        int(count(on, on.wide(codes[attribute, :] == column.size), 2, counts)[1])
        if column.has_missing
        else 0
        for attribute, column in enumerate(columns)
    ]


def relabelled(labels: Array, amounts: Column, encoder: Encoder) -> Array:
    """Turn labels that are ranks among `amounts` into the classes of `encoder`."""
    with computing(near=labels) as on:
        return on.wide(encoder.labels(Ranks(on, labels[None, :], [amounts])))


def in_classes(table: Stored) -> Stored:
    """Return the table with a continuous decision cut into quintiles, or else unchanged."""
    if not table.encoder.has_continuous_decision:
        return table

    def cut() -> Stored:
        with computing(backend_for(table, None, None, None)) as on:
            if not isinstance(table, Encoded):
                return on_cluster(table, on).in_quintiles()
            amounts = Ranks(on, table.ranks(on)[1][None, :], [table.encoder.decision])
            encoder = with_quintiles(table.encoder, partial(weighed, amounts, table.cases_on(on)))
            labels = relabelled(table.labels, table.encoder.decision, encoder)
            return replace(table, encoder=encoder, labels=labels)

    return table.once("in classes", cut)
