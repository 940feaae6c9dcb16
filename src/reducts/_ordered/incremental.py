"""HANDR on a table that gains and loses rows. `repair.py` computes the updates."""

import threading
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from .._backend.base import HOST, Array, Device
from .._backend.choice import BackendName
from .._search.job import working
from .._search.problem import make_problem
from .._search.result import Reduct
from .._table.changes import append_rows, row_positions, select_rows
from .._table.columns import Value
from .._table.expansion import expanded
from .._table.options import WEIGHT_OPTIONS
from .._table.placement import in_memory
from .._table.table import Table, table_of
from .measures import Wind
from .repair import after_adding, after_removing, track


class IncrementalHANDR:
    """A reduct that keeps WIND, and is repaired instead of recomputed as rows come and go.

    `result` is always a true reduct of the current table, though not always the one that `handr`
    would choose from scratch. An update that fails changes nothing. Updates from several threads
    run one at a time.

    Parameters
    ----------
    X : array, data frame or Table
        The attributes, in any form that `Table` takes, or a `Table`, which holds the decision too.
    y : array, optional
        The decision of each row. Leave it out if `X` is a `Table`.
    backend : {"numpy", "cupy", "torch"}, optional
        The array library to compute with; by default that of the input.
    device : str or device, optional
        Where to compute, such as ``"cuda:1"``; by default where the input is.

    Notes
    -----
    The counts behind `wind` are updated from the pairs with a changed row alone. For each chosen
    attribute, one pair of rows is kept that proves it necessary. The whole table is searched again
    only for an attribute that is left without such a pair.

    References
    ----------
    "Attribute reduction based on classes in incomplete ordered decision systems",
    Scientific Reports, 2025. https://www.nature.com/articles/s41598-025-00419-2

    Examples
    --------
    >>> changing = reducts.IncrementalHANDR([[1, 1], [2, 2]], [0, 1])
    >>> changing.result.indices
    (0,)
    >>> changing.add([[3, 0]], [1])
    >>> changing.result.indices
    (0, 1)
    """

    def __init__(
        self, X: object, y: object = None, *, backend: BackendName = None, device: Device = None
    ) -> None:
        with working("IncrementalHANDR", X, y, backend, device) as job:
            self._where = backend, device
            self._tracked, self._lock = track(job.rows, job.on), threading.Lock()

    def __getstate__(self) -> dict[str, object]:
        return vars(self) | {"_lock": None}

    def __setstate__(self, state: dict[str, object]) -> None:
        vars(self).update(state, _lock=threading.Lock())

    def add(self, X: object, y: object = None) -> None:
        """Append rows to the table, and update the reduct.

        The rows may bring new values and new classes, but a word must be in its column's declared
        order.

        Parameters
        ----------
        X : array, data frame or Table
            The new rows. Columns are matched by name in a frame, and by position in an array.
        y : array, optional
            The decision of each new row. Leave it out if `X` holds the decision too.
        """
        with self._lock, working("adding rows", self.table, None, *self._where) as job:
            if isinstance(X, Table):
                X = expanded(in_memory(X._stored), "IncrementalHANDR")
            elif weighing := job.encoder.options.row_columns.keys() & WEIGHT_OPTIONS:
                raise ValueError(
                    f"this table has {min(weighing)}: add rows as a Table that has too"
                )
            rows = append_rows(job.rows, X, y)
            self._tracked = after_adding(self._tracked, rows, job.on)

    def remove(self, rows: Iterable[Value], *, by_label: bool = False) -> None:
        """Remove rows from the table, and update the reduct.

        Parameters
        ----------
        rows : iterable of int, str or bool
            Positions in the current table, row labels, or a mask. At least one row must remain.
        by_label : bool, default False
            Take integers as labels too, such as the IDs that reports show.
        """
        with self._lock, working("removing rows", self.table, None, *self._where) as job:
            removed = HOST.full(job.encoder.rows, False, np.bool)
            removed[row_positions(rows, job.rows, by_label=by_label)] = True
            if not len(kept := np.nonzero(~removed)[0]):
                raise ValueError("that would remove every row, and a table needs at least one")
            rest = select_rows(job.rows, kept)
            if isinstance(job.rows.row_names, range):
                rest = replace(rest, row_names=range(len(kept)))
            self._tracked = after_removing(self._tracked, rest, removed, job.on)

    @property
    def table(self) -> Table:
        """The current table."""
        return table_of(self._tracked.table)

    @property
    def dominance_sums(self) -> Array:
        """The counts of dominating pairs in the current table, as `dominance_sums` gives them."""
        with working("dominance_sums", self.table, None, *self._where) as job:
            return job.on.adopt(self._tracked.sums.copy())

    @property
    def result(self) -> Reduct:
        """A reduct of the current table, with its WIND."""
        tracked, chosen = self._tracked, list(self._tracked.witnesses)
        with working("result", table_of(tracked.table), None, None, None) as job:
            wind = Wind(job.rows, job.on)
            loss = wind.weights.loss(tracked.sums)
        problem = replace(make_problem(job.encoder, wind), known_target=loss)
        steps = [problem.step("select", chosen, loss)] if chosen else []
        method, core = "incremental_handr", sorted(tracked.core)
        return problem.result(method, chosen, loss, steps, "full_score", core=core, pruned=True)
