"""The public `Table`: a wrapper around rows that are encoded in memory or on a Dask cluster."""

from collections.abc import Iterable
from contextlib import AbstractContextManager
from typing import Any

from .._backend.base import HOST, Array, Backend, Device, to_host
from .._backend.choice import BackendName, computing, require
from .._backend.progress import watched
from .changes import row_positions, select_rows
from .columns import Value
from .cuts.binning import codes_of
from .encoded import Encoded, Stored
from .new_rows.reader import encode_new
from .new_rows.schema import schema_of_all
from .options import ColumnNames, Discretize, Orders
from .placement import Client, backend_for, find_bins, in_classes, in_memory, store
from .shown import Shown


class Table(Shown):
    """A decision table, encoded once for every method. Print it to see how it was understood.

    A decision table has one row per case, some columns of attributes, and a decision that gives
    each row its class.

    Columns are given by name (a string) or by position (an integer; negative from the end). The
    columns of an array are named ``x0``, ``x1`` and so on, and an unnamed decision is ``y``.

    The decision may be continuous. `select` and `rules` then cut it into quintiles. Anything else
    that needs classes, such as the exact reducers, `classes`, `cuts` and `codes`, raises an error.

    Parameters
    ----------
    X : array, list of rows, dict of columns, sparse matrix or data frame
        The data. Arrays may be from NumPy, CuPy, Torch or Dask, and frames from pandas, Polars,
        Arrow or Dask. NaN, None and null are missing values. The data is never modified.
    y : array, list or series, optional
        The decision of each row. Give either this or `target`.
    target : column, list of columns or False, optional
        The column of `X` that holds the decision. With several, each combination of their values is
        a class. With False, each distinct row is a class, so a reduct tells all those rows apart.
    nominal : columns or "all", optional
        The columns to treat as categories. They are never discretised or taken for identifiers,
        and ordered methods compare two rows only if they are equal on these. ``"all"`` only turns
        off discretisation and identifier detection.
    numeric : columns, optional
        The columns to treat as measurements, even with few distinct values or if written as text.
    ignore : columns, optional
        The columns to leave out. The other columns keep their positions.
    order : mapping from column to list, optional
        A column's values from worst to best, for ordered methods.
    cost : columns, optional
        The columns in which a lower value is better, for ordered methods.
    discretize : "mdlp", int, list of cuts, or a mapping from column to those, default "mdlp"
        How to cut measurements into bins for nominal methods: by Fayyad and Irani's minimum
        description length principle (MDLP), into that many quantile bins, or at the given cuts.
        A value equal to a cut falls below it. A mapping may name the decision, which is then cut
        into classes.
    drop_unlabelled : bool, default False
        Leave out the rows whose decision is missing, rather than raise an error.
    counts : column, or one whole number per row, optional
        How many separate cases each row stands for, as in a frequency table. Results are those of
        the table with each row repeated so often. A column named like ``Freq``, ``count`` or ``n``
        is taken for this if the other columns never repeat a combination.
    sample_weight : column, or one number per row, optional
        The importance of each row, or its share of a population. Only the ratios matter, and
        unequal weights are less evidence than equal ones. A weight or a count of 0 drops its row.
    groups : column, or one label per row, optional
        The person, firm or day that each row belongs to. The rows of a group are evidence only as
        far as they differ, and no fold parts them. A column named like ``patient_id``, with many
        values that each have a few rows, is taken for this.
    backend : {"numpy", "cupy", "torch"}, optional
        The array library to compute with; by default that of the input.
    device : str or device, optional
        Where to compute, such as ``"cuda:1"``; by default where the input is. The table is kept
        there, and later calls compute there by default.

    References
    ----------
    U. M. Fayyad and K. B. Irani, "Multi-interval discretization of continuous-valued attributes
    for classification learning", IJCAI, 1993.

    Examples
    --------
    >>> table = reducts.Table([[1, "a", "no"], [2, "a", "yes"]], target=2)
    >>> table.attributes, table.classes
    ((0, 1), ('no', 'yes'))
    """

    _stored: Stored

    def __init__(
        self,
        X: object,
        y: object = None,
        *,
        target: ColumnNames | None = None,
        nominal: ColumnNames | None = None,
        numeric: ColumnNames | None = None,
        ignore: ColumnNames | None = None,
        order: Orders | None = None,
        cost: ColumnNames | None = None,
        discretize: Discretize = "mdlp",
        drop_unlabelled: bool = False,
        counts: object = None,
        sample_weight: object = None,
        groups: object = None,
        backend: BackendName = None,
        device: Device = None,
    ) -> None:
        roles = {"target": target, "nominal": nominal, "numeric": numeric, "ignore": ignore}
        ranking = {"order": order, "cost": cost, "discretize": discretize}
        ranking["drop_unlabelled"] = drop_unlabelled
        cases = {"counts": counts, "sample_weight": sample_weight, "groups": groups}
        with watched("encoding"):
            table = make_table(X, y, backend, device, None, **roles, **ranking, **cases)
        self._stored = table._stored

    def __len__(self) -> int:
        return self._stored.encoder.rows

    def __repr__(self) -> str:
        return f"<Table of {len(self):,} rows and {len(self.attributes):,} attributes>"

    @property
    def attributes(self) -> tuple[int, ...]:
        """The positions of the attributes among the columns of the input."""
        return tuple(self._stored.encoder.attributes)

    @property
    def names(self) -> tuple[str, ...]:
        """The names of the attributes, in the order of `attributes`."""
        return self._stored.encoder.names(self._stored.encoder.everything)

    @property
    def target(self) -> str:
        """The name of the decision. The names of several decisions are joined by commas."""
        return self._stored.encoder.options.target

    @property
    def classes(self) -> tuple[Value, ...]:
        """The decision's values, in their declared order or else sorted. A cost reverses them."""
        self._stored.encoder.require_classes()
        return tuple(self._stored.encoder.decision.values())

    @property
    def identifiers(self) -> tuple[str, ...]:
        """The names of the columns that were left out as identifiers."""
        return self._stored.encoder.identifier_names

    @property
    def cuts(self) -> dict[str, tuple[float, ...]]:
        """The ascending cuts between the bins of each measurement, by the name of its column."""
        with watched("finding cuts"), self._on_own_backend() as on:
            found = find_bins(self._stored, on)
        return {self._stored.encoder.name_of(a): tuple(bins.cuts) for a, bins in found.items()}

    @property
    def codes(self) -> Array:
        """The table as nominal methods see it, as an int64 array of shape (rows, attributes).

        A cell holds the index of its value among the column's ordered values or, in a measurement,
        the index of its bin. A missing value has the next code after those.
        """
        with self._on_own_backend() as on:
            return on.xp.astype(codes_of(in_memory(self._stored), on).columns.T, on.xp.int64)

    @property
    def labels(self) -> Array:
        """Each row's class as its index in `classes`, in an int64 array of shape (rows,)."""
        with self._on_own_backend() as on:
            return on.xp.asarray(in_memory(self._stored).labels, copy=True)

    def encode(self, X: object, **options: Any) -> Array:
        """Encode new rows with the values and bins of this table.

        Parameters
        ----------
        X : array, data frame, Table or path
            The new rows. Named columns are matched by name and must include every attribute. An
            array must have every column of the original input, with or without the decision.
        **options
            How to read text: `decimal` and `dayfirst` and, with a path, the other file options of
            `read`.

        Returns
        -------
        int64 array of shape (rows, attributes)
            The codes, numbered as in `codes`. A category that this table lacks gets the code after
            that of a missing value.
        """
        from .._files.opening import open_new_rows

        encoder = self._stored.encoder
        source = open_new_rows(X, lambda: schema_of_all(encoder), options)
        with self._on_own_backend() as on:
            bins = find_bins(self._stored, on)
            return on.wide(encode_new(on, encoder, bins, source).T)

    def to_frame(self) -> Any:
        """Convert the table to a pandas data frame.

        Returns
        -------
        pandas.DataFrame
            The attributes and then the decision, with their values rather than codes or bins. A
            decision that `discretize` has cut appears as its classes. Before the decision come any
            counts, sample weights (with a mean of 1) and groups (numbered from 0).
        """
        pandas, rows = require("pandas", "pandas"), in_memory(self._stored)
        encoder, labels = rows.encoder, to_host(rows.labels)
        columns = [
            pandas.Series(column.values() + [None] * column.has_missing).take(codes).array
            for column, codes in zip(encoder.columns, to_host(rows.codes), strict=True)
        ]
        names = [encoder.options.header.names[at] for at in encoder.options.decisions]
        values = encoder.decision.values()
        classes = values if len(names) > 1 else list(zip(values))
        frame = pandas.DataFrame(dict(zip(self.names, columns, strict=True)), rows.row_names)
        decided = [pandas.DataFrame(classes, columns=names).take(labels)] if names else []
        added = [pandas.DataFrame(_row_columns(rows)), *decided] if encoder.case_totals else decided
        added = [part.set_axis(frame.index) for part in added if len(part.columns)]
        return pandas.concat([frame, *added], axis=1)

    def take(self, rows: Iterable[int | str]) -> "Table":
        """Make a table of some of the rows.

        Parameters
        ----------
        rows : iterable of int, str or bool
            The rows to keep: positions (negative from the end), text labels, or a mask with one
            truth value per row.

        Returns
        -------
        Table
            Those rows, in the order given. Columns keep their roles, and cuts are found anew.
        """
        if not (positions := row_positions(rows, in_memory(self._stored))):
            raise ValueError("rows is empty, and a table needs at least one row")
        return table_of(select_rows(in_memory(self._stored), HOST.integers(positions)))

    def _on_own_backend(self) -> AbstractContextManager[Backend]:
        """Compute on the backend that holds the table. A continuous decision is refused."""
        self._stored.encoder.require_classes()
        return computing(backend_for(self._stored, None, None, None))


def _row_columns(table: Encoded) -> dict[str, Array]:
    """Return the counts, sample weights and groups as host vectors, by their columns' names."""
    cases, totals, options = table.cases.each(to_host), table.encoder.totals, table.encoder.options
    ones = HOST.full(table.encoder.rows, 1)
    importances = ones if cases.importances is None else cases.importances
    vectors = {
        "counts": ones if cases.counts is None else cases.counts,
        "sample_weight": importances / float(totals.mean_importance),
        "groups": cases.groups,
    }
    return {
        option if at is None else options.header.names[at]: vectors[option]
        for option, at in options.row_columns.items()
    }


def make_table(
    X: object, y: object, backend: BackendName, device: Device, client: Client, **options: object
) -> Table:
    """Build a `Table`, also accepting a client and the options that only the library passes."""
    # `select` decides whether an unclear column matters. It depends on this module, so the import
    # has to wait until now.
    from .._selection.doubts import with_doubts_settled

    return table_of(with_doubts_settled(store(X, y, backend, device, client, **options)))


def table_of(stored: Stored) -> Table:
    """Wrap rows that are already encoded in a `Table`."""
    table = Table.__new__(Table)
    table._stored = stored
    return table


def table_in_classes(table: Table) -> Table:
    """Return the table with a continuous decision cut into quintiles, or else unchanged."""
    is_continuous = table._stored.encoder.has_continuous_decision
    return table_of(in_classes(table._stored)) if is_continuous else table
