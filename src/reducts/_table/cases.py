"""What each row of a table stands for, if it is not simply one independent case.

count
    The number of separate cases that a row stands for, as in a frequency table.
importance
    A row's `sample_weight` in fixed point: a whole number from 1 up.
weight
    Count times importance. Wherever a plain table counts rows, any other sums their weights.
group
    The person, firm or day that a row belongs to. Rows of one group may be alike.

Unequal weights carry less evidence than as many equal ones. With w the importance of each case,
Kish's *effective size* of a table is (Σ w)² / Σ w².
"""

from collections.abc import Callable
from dataclasses import dataclass, fields
from fractions import Fraction
from functools import cached_property

from .._backend.base import Array, Backend

MOST_WEIGHT = 1 << 31
"""The most weight in a table, so that the weight of all its pairs of rows fits in int64."""


@dataclass(frozen=True)
class Cases:
    """Vectors of int64 with one entry per row. Each is None if the table has no such thing."""

    counts: Array | None = None
    importances: Array | None = None
    groups: Array | None = None
    """The index of each row's group. A row without one has the number of groups."""
    dates: Array | None = None
    """The rank of each row's date, if the rows came in order of time."""

    @cached_property
    def weights(self) -> Array | None:
        return _product(self.counts, self.importances)

    @cached_property
    def squares(self) -> Array | None:
        """The sum of the squared importances of each row's cases."""
        return _product(self.weights, self.importances)

    def each(self, change: Callable[[Array], Array]) -> "Cases":
        """Apply a function to every vector, for example to select rows or to move to a device."""
        if self is ONE_EACH:
            return self
        vectors = (getattr(self, field.name) for field in fields(self))
        return Cases(*(None if vector is None else change(vector) for vector in vectors))


ONE_EACH = Cases()


def _product(first: Array | None, second: Array | None) -> Array | None:
    return second if first is None else first if second is None else first * second


@dataclass(frozen=True)
class Totals:
    """The sums of a table's `Cases`. In a plain table the first three equal its number of rows."""

    cases: int
    weight: int
    squares: int
    groups: int = 0
    """The number of groups, some of which may have no rows left. It is 0 without groups."""

    @property
    def has_importances(self) -> bool:
        return self.weight != self.cases

    @property
    def mean_importance(self) -> Fraction:
        """The weight that figures report as one row."""
        return Fraction(self.weight, self.cases)

    @property
    def evidence_unit(self) -> float:
        """The weight that carries as much evidence as one independent case."""
        return self.squares / self.weight

    @property
    def effective_size(self) -> float:
        return self.weight / self.evidence_unit

    def in_rows(self, weight: int, power: int = 1) -> float:
        """Convert a weight to the rows that users see, or with a `power` of 2 to pairs of rows."""
        return float(weight / self.mean_importance**power) if self.has_importances else weight


def totals_of(on: Backend, cases: Cases, rows: int, groups: int) -> Totals:
    """Add up the cases of `rows` rows, and refuse more than `MOST_WEIGHT`."""

    def total(vector: Array | None) -> int:
        return rows if vector is None else int(on.xp.sum(vector))

    if (weight := total(cases.weights)) > MOST_WEIGHT and cases.weights is not None:
        raise too_many_cases(weight)
    return Totals(total(cases.counts), weight, total(cases.squares), groups)


def too_many_cases(cases: float) -> ValueError:
    return ValueError(
        f"the rows stand for {cases:,.0f} cases, and the limit is {MOST_WEIGHT:,}: "
        "divide the counts by a common factor"
    )
