"""HANDR on a table that changes."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from .._backend.base import HOST, Array
from .._backend.choice import BackendName, computing
from .._encoding.encoded import select_rows
from .._encoding.growing import append_rows
from .._measures.wind import WindWeights
from .._search.incremental import after_adding, after_removing, track
from .._search.result import Reduct, Step
from .._table.table import Table, row_positions, table_of, views_of, working
from .._table.views import Views


class IncrementalHANDR:
    """A WIND reduct that is repaired, not recomputed, as rows come and go.

    `result` is always a true reduct of the current table, though not always the one that `handr`
    would choose from scratch. An update that fails changes nothing.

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
        self, X: Any, y: Any = None, *, backend: BackendName = None, device: Any = None
    ) -> None:
        with working("IncrementalHANDR", X, y, backend, device) as (views, on):
            self._where = backend, device
            self._tracked = track(views, on)

    def add(self, X: Any, y: Any = None) -> None:
        """Append rows with the table's columns: by name in a frame, by position in an array.

        Without `y` the decision is among them. New values and new classes are welcome, but a word
        must be in its column's declared order.
        """
        before = self._tracked
        with working("adding rows", self.table, None, *self._where) as (_, on):
            rows = views_of(X, y).encoded if isinstance(X, Table) else X
            views = Views(append_rows(before.views.encoded, rows, y))
            self._tracked = after_adding(before, views, on)

    def remove(self, rows: Iterable[Any], *, by_label: bool = False) -> None:
        """Remove rows. Strings are labels, and integers are positions in the current table.

        With `by_label`, integers are labels too, such as the IDs that reports show.
        """
        before = self._tracked
        encoded = before.views.encoded
        removed = HOST.full(encoded.schema.rows, False, HOST.xp.bool)
        removed[row_positions(rows, encoded, by_label=by_label)] = True
        kept = HOST.xp.nonzero(~removed)[0]
        if not len(kept):
            raise ValueError("that would remove every row, and a table needs at least one")
        with working("removing rows", self.table, None, *self._where) as (_, on):
            rest = select_rows(encoded, kept)
            if isinstance(encoded.row_names, range):
                rest = replace(rest, row_names=range(len(kept)))
            self._tracked = after_removing(before, Views(rest), removed, on)

    @property
    def table(self) -> Table:
        """The current table."""
        return table_of(self._tracked.views)

    @property
    def dominance_sums(self) -> Array:
        """The current class-pair counts, as `dominance_sums` gives them."""
        return self._tracked.views.backend(*self._where).adopt(self._tracked.sums.copy())

    @property
    def result(self) -> Reduct:
        """A reduct of the current table, with its WIND."""
        tracked = self._tracked
        schema = tracked.views.schema
        with computing(tracked.views.backend()) as home:
            weights = WindWeights.of(tracked.views.class_sizes(home))
        score = weights.score(weights.loss(tracked.sums))
        indices = tuple(schema.attributes[attribute] for attribute in tracked.witnesses)
        names = tuple(schema.names[at] for at in indices)
        return Reduct(
            indices=indices,
            names=names,
            target=schema.names[schema.decision_at],
            method="incremental_handr",
            measure="wind",
            core=tuple(schema.attributes[attribute] for attribute in sorted(tracked.core)),
            score=score,
            full_score=score,
            is_reduct=True,
            stop_reason="full_score",
            steps=(Step("select", indices, names, score),) if indices else (),
            given_up=0.0,
            candidates=len(schema.attributes),
            excluded=(),
            discretized=(),
            identifiers=tuple(schema.names[at] for at in schema.identifiers),
        )
