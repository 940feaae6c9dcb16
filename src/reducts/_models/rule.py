"""The public `Rule` and `Condition`, stated in the user's own column names and values."""

import math
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

from .._table.columns import Value, percent, plural, rate, spelt

Operator: TypeAlias = Literal["=", "!=", "<=", ">", ">=", "within", "missing", "known"]
Relation: TypeAlias = Literal["=", ">=", "<="]
RuleKind: TypeAlias = Literal["likely", "certain", "possible", "default"]
RuleMethod: TypeAlias = Literal["covering", "lem2", "local", "domlem"]
ORDERING = frozenset({"<=", ">", ">=", "within"})
"""The operators that need a column with an order."""
_RELATIONS = {"=": "", ">=": "at least ", "<=": "at most "}


@dataclass(frozen=True)
class Condition:
    """A test of the value in one column, such as ``debt > 40``.

    Attributes
    ----------
    column : str
        The name of the column.
    operator : str
        ``"="``, ``"!="``, ``"<="``, ``">"``, ``">="``, ``"within"``, ``"missing"`` or ``"known"``.
    value : object
        The value to compare with, in the column's own terms. For ``"within"`` it is a pair, and the
        test is ``low < x <= high``. For ``"missing"`` and ``"known"`` it is None.
    """

    column: str
    operator: Operator
    value: Any = None

    @property
    def limits(self) -> tuple[Value, ...]:
        """The values that the condition compares with: none, one, or for ``"within"`` two."""
        if self.operator in ("missing", "known"):
            return ()
        return tuple(self.value) if self.operator == "within" else (self.value,)

    def worded(self, unit: str) -> str:
        """Write the condition with a unit.

        Parameters
        ----------
        unit : str
            The unit of the column's numbers, such as ``"kg"``, or an empty string.

        Returns
        -------
        str
            The text, such as ``weight > 60 kg``.
        """
        limits = [with_unit(limit, unit) for limit in self.limits]
        if not limits:
            return f"{self.column} is {self.operator}"
        if self.operator == "within":
            return f"{limits[0]} < {self.column} <= {limits[1]}"
        return f"{self.column} {self.operator} {limits[0]}"

    def __str__(self) -> str:
        return self.worded("")


def with_unit(value: Value, unit: str) -> str:
    """Write a value with its unit, as in 60 kg, 5% or $20."""
    if unit in ("$", "£", "¥"):
        return unit + spelt(value)
    return spelt(value) + " " * unit[:1].isalpha() + unit


@dataclass(frozen=True)
class Rule:
    """A decision rule: if all its conditions hold for a row, it concludes a class.

    Its figures count training rows, and in a list only those that no earlier rule decides. With
    `counts` they count cases. With `sample_weight` they are floats: weights with a mean of 1.

    Attributes
    ----------
    conditions : tuple of Condition
        The tests that a row must all pass.
    decision : object
        The class in the conclusion.
    relation : str
        ``"="``, or for an ordered table ``">="`` (that class or better) or ``"<="`` (or worse).
    kind : str
        ``"certain"`` for a rule that covers part of a lower approximation without error, and
        ``"possible"`` for one that covers part of an upper approximation. ``"likely"`` for a rule
        that is allowed errors, and ``"default"`` for the one that applies if no other does.
    covered : number
        The number of rows that meet the conditions.
    support : number
        The number of covered rows for which the conclusion is true.
    members : number
        The number of rows for which the conclusion is true, whether covered or not.
    total : number
        The number of training rows.
    at_risk : object
        The class that the rule singles out although it stays a minority, or else None.
    risk, relative_risk : float or None
        The share of that class among the covered rows, and its ratio to the share among all others.
    """

    conditions: tuple[Condition, ...]
    decision: Value
    relation: Relation
    kind: RuleKind
    covered: float
    support: float
    members: float
    total: float
    at_risk: Value = None
    risk: float | None = None
    relative_risk: float | None = None

    @property
    def confidence(self) -> float:
        """The precision, ``support / covered``, or ``members / total`` if no row is covered."""
        return self.support / self.covered if self.covered else self.members / self.total

    @property
    def recall(self) -> float:
        """The share of the conclusion's rows that the rule covers, ``support / members``."""
        return self.support / self.members

    @property
    def lift(self) -> float:
        """The confidence divided by the base rate of the conclusion, ``members / total``."""
        return self.confidence * self.total / self.members

    @property
    def premise(self) -> str:
        """The conditions as text."""
        return " AND ".join(map(str, self.conditions))

    @property
    def conclusion(self) -> str:
        """The class as text, after "at least" or "at most" if that applies, or else the risk."""
        if self.risk is None or self.relative_risk is None:
            return _RELATIONS[self.relation] + spelt(self.decision)
        risk = f"{rate(self.risk)} {spelt(self.at_risk)}"
        times = float(f"{self.relative_risk:.2g}")
        if self.kind != "default" and times not in (0, 1, math.inf):
            risk += f", {times:,g} times the rest"
        return f"{spelt(self.decision)}: {risk}" if self.decision == self.at_risk else risk

    @property
    def text(self) -> str:
        """The rule as text, without its figures."""
        if self.kind == "default":
            return f"OTHERWISE {self.conclusion}"
        then = "THEN possibly" if self.kind == "possible" else "THEN"
        return f"IF {self.premise or 'anything'} {then} {self.conclusion}"

    def __str__(self) -> str:
        if not self.covered:
            return self.text
        right = f", {percent(self.confidence)}" * (self.risk is None)
        return f"{self.text} ({spelt_rows(self.covered)}{right})"


def spelt_rows(rows: float) -> str:
    """Write a number of rows. A float is a sum of sample weights."""
    return plural(rows, "row") if isinstance(rows, int) else f"{rows:,.1f} weighted rows"


def concluded(relation: Relation, label: int) -> slice:
    """Return the slice of class labels for which a conclusion is true."""
    return slice(0 if relation == "<=" else label, None if relation == ">=" else label + 1)
