"""The public `Term`: one line of a scorecard."""

from dataclasses import dataclass

from .._table.columns import Value
from .ramps import Staircase
from .rule import Condition, with_unit


@dataclass(frozen=True)
class Term:
    """One line of a `Scorecard`: the points that a row gets if all its conditions hold.

    Attributes
    ----------
    conditions : tuple of Condition
        The tests that a row must all pass.
    points : number
        What the row gets. For classes they are whole, and ten more double the odds. For a number
        they are in its own unit.
    decision : object
        The class that the points speak for, or None if the decision is a number.
    step : number or None
        If set, the last condition is ``column > start``, and the points are given once for each
        `step`, or part of one, by which the value exceeds that start.
    steps : int
        The most times that the points are given.
    """

    conditions: tuple[Condition, ...]
    points: float
    decision: Value = None
    step: float | None = None
    steps: int = 1

    @property
    def stairs(self) -> list[tuple[Condition, ...]]:
        """The conditions for each time that the points are given. Each implies those before it."""
        if self.step is None:
            return [self.conditions]
        *others, last = self.conditions
        thresholds = Staircase(last.value, self.step, self.steps).thresholds
        return [(*others, Condition(last.column, ">", value)) for value in thresholds]

    @property
    def premise(self) -> str:
        """When the points are given, as text."""
        return self._worded({})

    def _worded(self, units: dict[str, str]) -> str:
        """Return `premise` with the unit of each column that has one."""
        words = [condition.worded(units.get(condition.column, "")) for condition in self.conditions]
        if self.step is None:
            return " AND ".join(words)
        column, start = self.conditions[-1].column, self.conditions[-1].value
        end = Staircase(start, self.step, self.steps + 1).thresholds[-1]
        step, low, high = (with_unit(it, units.get(column, "")) for it in (self.step, start, end))
        staircase = f"per {step} of {column} over {low}, up to {high}"
        return f"{' AND '.join(words[:-1])}: {staircase}" if words[:-1] else staircase

    def _clause(self, units: dict[str, str]) -> str:
        """Return the words that follow the points."""
        is_conditional = self.step is None or len(self.conditions) > 1
        return "if " * is_conditional + self._worded(units)

    def __str__(self) -> str:
        return f"{self.points:+,} {self._clause({})}"
