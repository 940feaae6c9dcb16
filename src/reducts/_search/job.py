"""The common start of the public functions: encode the input, and choose where to compute.

A function enters `working` with its arguments and gets a `Job`, from which it makes its measure.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any, Literal

from .._backend.base import Backend, Device
from .._backend.choice import BackendName, computing
from .._backend.compiling import timed_job
from .._backend.progress import watched
from .._table.encoded import Encoded, Stored
from .._table.encoder import Encoder
from .._table.expansion import expanded
from .._table.options import ColumnNames, NeedsOption
from .._table.placement import Client, backend_for, in_memory, on_cluster
from .._table.table import Table, make_table, table_in_classes
from .measure import Measure
from .problem import Problem, make_problem


@dataclass(frozen=True)
class Job:
    """The table of one call, and the backend `on` which that call computes."""

    name: str
    """What errors call the work."""
    table: Table
    on: Backend

    @property
    def stored(self) -> Stored:
        """The encoded table, whether its rows are in this process or on a cluster."""
        return self.table._stored

    @property
    def encoder(self) -> Encoder:
        return self.stored.encoder

    @property
    def here(self) -> Backend:
        """The backend for work in this process, even if the table is on a cluster."""
        return replace(self.on, remote=None)

    @property
    def weighted(self) -> Encoded:
        """The encoded table in this process. For a Dask collection this raises an error."""
        return in_memory(self.stored)

    @property
    def rows(self) -> Encoded:
        """The same with rows repeated in place of weights, for work that cannot weigh rows."""
        return expanded(self.weighted, self.name)

    def measure(self, kind: type[Measure], **options: float) -> Measure:
        """Set up a measure of this kind on the job's table, on the cluster if there is one."""
        if not kind.sums_over_rows:
            return kind(self.rows, self.on, **options)
        if self.on.remote:
            return on_cluster(self.stored, self.on).measure(kind)
        return kind(self.weighted, self.on, **options)

    def make_problem(self, kind: type[Measure], *limits: Any, **named: Any) -> Problem:
        """Make the problem for a kind of measure. The limits are those of `limits_of`."""
        return make_problem(self.encoder, self.measure(kind), *limits, **named)

    def score(self, measure: Measure, subset: ColumnNames | None) -> float:
        """Return the figure that users see for some columns, or for all if `subset` is None."""
        return measure.score(measure.loss(self.encoder.subset(subset)))


@contextmanager
def working(
    name: str,
    X: object,
    y: object,
    backend: BackendName,
    device: Device,
    client: Client = None,
    continuous: Literal["refuse", "cut", "keep"] = "refuse",
) -> Iterator[Job]:
    """Encode the input, choose where to compute, and yield the `Job` under a progress bar.

    `name` labels the progress bar. `continuous` says whether a decision that holds amounts rather
    than classes is refused, cut into quintiles or kept.
    """
    if isinstance(X, Table) and y is not None:
        raise TypeError("a Table holds its decision already: leave y out, and name each option")
    with watched(name), timed_job():
        try:
            table = X if isinstance(X, Table) else make_table(X, y, backend, device, client)
            table = table_in_classes(table) if continuous == "cut" else table
            if continuous != "keep":
                table._stored.encoder.require_classes()
        except NeedsOption as error:
            if isinstance(X, Table):
                raise
            raise ValueError(
                f"{error}. Such options go to a Table, as in reducts.Table(X, y, {error.option}), "
                "which takes the place of X and y"
            ) from None
        with computing(backend_for(table._stored, backend, device, client)) as on:
            yield Job(name, table, on)
