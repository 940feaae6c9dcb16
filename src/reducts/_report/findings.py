"""All that a report finds in a table, before any of it is put into words."""

import math
from dataclasses import dataclass
from functools import cached_property

from .._backend.base import HOST, Backend
from .._models.inputs import rarer_of_two
from .._table.changes import select_rows
from .._table.columns import spelt
from .._table.encoded import Encoded
from .._table.excerpts import CASES_TO_JUDGE, excerpt_of
from .._table.expansion import with_counts_expanded
from .._table.placement import in_classes
from .._table.table import Table
from .figures import scores_of
from .held_back import FOLDS, Fitted, Forecast, Options, Outcomes, fitted, forecasts, outcomes_of

_RARE = 0.2
"""Of three or four classes, one is rare if it has under this share of their mean size."""
_FEWEST_TO_RANK = 20
"""Such a class needs this many rows for the report to lead with it."""


@dataclass(frozen=True)
class Findings:
    table: Table
    rows: Encoded
    """The table or its excerpt, with one row for each case."""
    models: Fitted
    """Those that were learnt from all rows."""
    forecasts: dict[str, list[Forecast]]

    @property
    def cases(self) -> int:
        """The number of cases in the whole table."""
        return self.table._stored.encoder.totals.cases

    @cached_property
    def outcomes(self) -> Outcomes:
        return outcomes_of(self.rows)

    @cached_property
    def scores(self) -> dict[str, dict[str, float]]:
        return {name: scores_of(folds) for name, folds in self.forecasts.items()}

    @cached_property
    def label(self) -> int | None:
        """The class to look out for: the rarer of two, or one that is far rarer than the others."""
        if not self.outcomes.classes:
            return None
        sizes = self.outcomes.sizes
        if len(sizes) == 2:
            return rarer_of_two(sizes)
        is_rare = _FEWEST_TO_RANK <= sizes.min() < _RARE * sizes.mean()
        return int(sizes.argmin()) if is_rare and len(sizes) <= 4 else None

    @property
    def sought(self) -> str:
        """Words for the rows of that class, or nothing. A class such as 1 means little alone."""
        if self.label is None:
            return ""
        return f"{self.table.target} = {spelt(self.outcomes.classes[self.label])}"

    @property
    def best(self) -> str:
        """The model that did better."""
        figure = "accuracy" if self.label is None else "auc"
        figure = figure if self.outcomes.classes else "r2"
        names = [name for name in self.scores if name != "guess"]
        return max(names, key=lambda name: self.scores[name][figure])

    @property
    def beats_chance(self) -> bool:
        """Whether that model leads a guess by about two standard errors."""
        scores, size = self.scores[self.best], self.rows.encoder.totals.effective_size
        if not self.outcomes.classes:
            return scores["r2"] > 4 / size
        shares = self.outcomes.sizes / self.outcomes.sizes.sum()
        variance = (1 / (12 * size * shares * (1 - shares))).mean() / (len(shares) - 1)
        return scores["auc"] > 0.5 + 2 * math.sqrt(variance)


def findings(table: Table, on: Backend, options: Options) -> Findings:
    """Fit on the whole table, and again without each fold of it, or of a large table's excerpt."""
    # A continuous decision that is no number, such as a date, can only be told in bands.
    stored = (
        table._stored if table._stored.encoder.decision.is_numeric else in_classes(table._stored)
    )
    if (excerpt := excerpt_of(stored, on, CASES_TO_JUDGE)) is not stored:
        # This drops the levels and the classes that none of its rows has.
        excerpt = select_rows(excerpt, HOST.arange(excerpt.encoder.rows))
    rows = with_counts_expanded(excerpt, "a report")
    if rows.encoder.rows < 2 * FOLDS or rows.encoder.decision.size < 2:
        raise ValueError(f"a report needs at least {2 * FOLDS} rows and two classes to test on")
    models = fitted(stored, options)
    return Findings(table, rows, models, forecasts(rows, options, models.scorecard is not None))
