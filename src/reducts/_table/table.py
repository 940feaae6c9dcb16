"""The public `Table`, and the way into every computation."""

import operator
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from .._backend.base import HOST, Backend
from .._backend.choice import BackendName, computing
from .._backend.cluster import as_current, current_client, on_cluster
from .._backend.host import is_dask
from .._backend.progress import watched
from .._encoding.encoded import Encoded, encode, select_rows
from .._encoding.partitioned import encode_partitions
from .._encoding.schema import ColumnName, ColumnNames
from .display import Report, Reporting
from .partitioned import PartitionedViews
from .summary import summarize
from .views import Views


class Table(Reporting):
    """A decision table, encoded once for every method. Print it to see how it was understood.

    Columns are given by name (a string) or by position (an integer). The columns of an array are
    named ``x0``, ``x1`` and so on, and a decision without a name is called ``y``.

    Parameters
    ----------
    X : array, list of rows, dict of columns, sparse matrix or data frame
        NumPy, CuPy, Torch or Dask arrays, and pandas, Polars, Arrow or Dask frames.
        NaN, None and null are
        missing. It is never modified.
    y : array, list or series, optional
        The decision. Give either this or `target`.
    target : column, optional
        The column of `X` that holds the decision.
    nominal : columns or "all", optional
        Categories: never discretised or taken for identifiers, and ordered methods require a match
        on them. ``"all"`` only turns off discretisation and identifier detection.
    numeric : columns, optional
        Measurements, even with few distinct values or if written as text.
    ignore : columns, optional
        Left out. They still count in positions.
    order : mapping from column to list, optional
        A column's values from worst to best, for ordered methods.
    cost : columns, optional
        Where less is better.
    discretize : "mdlp", int, list of cuts, or a mapping from column to those
        How nominal methods see measurements: cut by MDLP, into that many quantile bins, or at the
        given cuts. A value equal to a cut falls below it.
    backend, device
        Where to encode and keep it, as for `greedy`. Later calls compute there by default.

    Examples
    --------
    >>> table = reducts.Table([[1, "a", "no"], [2, "a", "yes"]], target=2)
    >>> table.attributes, table.classes
    ((0, 1), ('no', 'yes'))
    """

    def __init__(
        self,
        X: Any,
        y: Any = None,
        *,
        target: ColumnName | None = None,
        nominal: ColumnNames | None = None,
        numeric: ColumnNames | None = None,
        ignore: ColumnNames | None = None,
        order: Mapping[Any, Sequence[Any]] | None = None,
        cost: ColumnNames | None = None,
        discretize: Any = "mdlp",
        backend: BackendName = None,
        device: Any = None,
    ) -> None:
        options: dict[str, Any] = {
            "target": target,
            "nominal": nominal,
            "numeric": numeric,
            "ignore": ignore,
        }
        options |= {"order": order, "cost": cost, "discretize": discretize}
        with watched("encoding"):
            if is_dask(X):
                cluster = on_cluster(current_client(), None, None).cluster
                self._views: Views = PartitionedViews(
                    encode_partitions(cluster, X, y, **options), cluster.client
                )
            elif is_dask(y):
                raise TypeError("y is a Dask collection but X is not: pass y.compute()")
            else:
                self._views = Views(encode(X, y, backend, device, **options))

    def __len__(self) -> int:
        return self._views.schema.rows

    def __repr__(self) -> str:
        return f"<Table of {len(self):,} rows and {len(self.attributes):,} attributes>"

    @property
    def attributes(self) -> tuple[int, ...]:
        """The positions of the columns in use."""
        return tuple(self._views.schema.attributes)

    @property
    def names(self) -> tuple[str, ...]:
        """The names of the columns in use."""
        schema = self._views.schema
        return tuple(schema.names[at] for at in schema.attributes)

    @property
    def target(self) -> str:
        """The name of the decision."""
        return self._views.schema.names[self._views.schema.decision_at]

    @property
    def classes(self) -> tuple[Any, ...]:
        """The decision's values in their declared order, else sorted; reversed if it is a cost."""
        return tuple(self._views.schema.decision.values())

    @property
    def identifiers(self) -> tuple[str, ...]:
        """The names of the columns that were left out as identifiers."""
        return tuple(self._views.schema.names[at] for at in self._views.schema.identifiers)

    @property
    def cuts(self) -> dict[str, tuple[float, ...]]:
        """Where each measurement is cut."""
        with working("finding cuts", self, None, None, None) as (views, on):
            return {views.schema.name_of(a): tuple(bins.cuts) for a, bins in views.bins(on).items()}

    def take(self, rows: Iterable[int | str]) -> "Table":
        """The table of some rows, by position or text label. Roles stay; cuts are found anew."""
        positions = row_positions(rows, self._views.encoded)
        if not positions:
            raise ValueError("rows is empty, and a table needs at least one row")
        return table_of(Views(select_rows(self._views.encoded, HOST.integers(positions))))

    def _report(self) -> Report:
        return summarize(self._views)


def table_of(views: Views) -> Table:
    table = Table.__new__(Table)
    table._views = views
    return table


def row_positions(rows: Iterable[Any], encoded: Encoded, *, by_label: bool = False) -> list[int]:
    """Integers are positions, and strings are row labels."""
    rows = rows.tolist() if hasattr(rows, "tolist") else rows
    items: list[Any] = (
        list(rows) if isinstance(rows, Iterable) and not isinstance(rows, str) else [rows]
    )
    labelled: dict[Any, list[int]] = {}
    if by_label or any(isinstance(item, str) for item in items):
        for position, label in enumerate(encoded.row_names):
            labelled.setdefault(label, []).append(position)
    positions = []
    for item in items:
        if by_label or isinstance(item, str):
            if len(found := labelled.get(item, [])) != 1:
                raise ValueError(f"rows names {item!r}, which is the label of {len(found)} rows")
            item = found[0]
        elif isinstance(item, bool) or not hasattr(item, "__index__"):
            raise TypeError(f"rows takes positions from 0 or text labels, not {item!r}")
        elif not 0 <= item < encoded.schema.rows:
            raise ValueError(f"rows holds position {item}, outside 0 to {encoded.schema.rows - 1}")
        positions.append(operator.index(item))
    return positions


def views_of(X: Any, y: Any, backend: BackendName = None, device: Any = None) -> Views:
    if not isinstance(X, Table):
        return Table(X, y, backend=backend, device=device)._views
    if y is not None:
        raise TypeError("a Table holds its decision already: leave y out, and name each option")
    return X._views


@contextmanager
def working(
    job: str, X: Any, y: Any, backend: BackendName, device: Any, client: Any = None
) -> Iterator[tuple[Views, Backend]]:
    """Encode the input and settle where to compute, under a progress bar."""
    with watched(job):
        with as_current(client):
            views = views_of(X, y) if client is not None else views_of(X, y, backend, device)
        with computing(views.backend(backend, device, client)) as on:
            yield views, on
