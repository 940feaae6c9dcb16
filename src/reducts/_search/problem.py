"""`Problem`, which holds all that a search needs: a table, a measure and the user's limits.

The limits are `include`, `exclude`, `epsilon` and `max_attributes`. A problem also turns what a
search found into the `Step` and `Reduct` objects that users see.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any

from .._backend.progress import announce
from .._table.encoder import Encoder
from .._table.options import ColumnNames, exact_number, whole_number
from .measure import Measure, Witnesses
from .result import Action, Reduct, Step, StopReason

FEWEST_ROWS_TO_TEST = 30
"""Smaller tables are not tested against chance."""


@dataclass(frozen=True)
class Limits:
    """The user's limits on a search, checked against the table and given as attributes."""

    encoder: Encoder
    allowed: list[int]
    """The attributes that are not excluded, in column order."""
    include: Sequence[int] = ()
    epsilon: Fraction = Fraction(0)
    max_attributes: int | None = None

    def described(self, chosen: Sequence[int]) -> dict[str, Any]:
        """Return the fields of a `Reduct` that need no measure: names, positions and counts."""
        encoder = self.encoder
        return {
            "indices": encoder.positions(chosen),
            "names": encoder.names(chosen),
            "target": encoder.options.target,
            "candidates": len(self.allowed),
            "excluded": encoder.positions(sorted(set(encoder.everything).difference(self.allowed))),
            **encoder.left_out,
        }


@dataclass(frozen=True, kw_only=True)
class Problem(Limits):
    """The limits of a search together with its measure."""

    measure: Measure
    known_target: int | None = None
    """The value of `target`, from a caller that has a cheaper way to it than scoring afresh."""

    @cached_property
    def target(self) -> int:
        """The loss of all allowed attributes."""
        if self.known_target is not None:
            return self.known_target
        announce("scoring all attributes")
        return self.measure.loss(self.allowed)

    @cached_property
    def limit(self) -> int:
        """The highest loss that is good enough: the target, plus what `epsilon` gives up."""
        if not self.epsilon:
            return self.target
        gain = max(0, self.measure.empty.loss - self.target)
        return self.target + math.floor(self.epsilon * gain)

    def witnesses(self) -> Witnesses:
        """Return the measure's finder of witnesses, or raise an error if it has none."""
        if (finder := self.measure.witnesses(self.allowed)) is None:
            raise ValueError(
                f"exact searches go by pairs of rows, which the measure {self.measure.name!r} "
                "cannot name here: use greedy, or another measure on a table in one process"
            )
        return finder

    def core(self, among: Sequence[int] | None = None) -> list[int]:
        """Return the core of the allowed attributes, in column order.

        `among` may be any set that scores in full. Under a monotone measure such a set holds the
        core, so only its attributes need to be tried.
        """
        target = self.target
        announce("finding the core")
        is_narrowed = among is not None and self.measure.is_monotone
        among = sorted(among or ()) if is_narrowed else self.allowed
        return self.measure.core(self.allowed, target, among)

    def step(self, action: Action, attributes: Sequence[int], loss: int, note: str = "") -> Step:
        """Make the record of one step, with a note if it adds what looks like an identifier."""
        score, encoder = self.measure.score(loss), self.encoder
        if len(attributes) == 1 and action != "drop" and self.measure.sees_bins:
            unique = 2 < encoder.totals.cases == encoder.columns[attributes[0]].size
            if unique and attributes[0] not in encoder.measurements:
                note = f"{note} no two rows share a value: an ID to ignore?".strip()
        return Step(action, encoder.positions(attributes), encoder.names(attributes), score, note)

    def result(
        self,
        method: str,
        chosen: Sequence[int],
        loss: int,
        steps: Sequence[Step],
        stop_reason: StopReason,
        *,
        core: Sequence[int],
        pruned: bool,
    ) -> Reduct:
        """Make the `Reduct` for the chosen attributes, and check whether they are a reduct.

        `pruned` promises that nothing outside `include` can be dropped without the loss passing
        `limit`, so that only the attributes of `include` need checking.
        """
        encoder, in_full = self.encoder, loss <= self.target
        needed = core if self.measure.is_monotone else ()
        doubtful = sorted(set(self.include if pruned else chosen).difference(needed))
        is_reduct = in_full and self.measure.core(chosen, self.target, doubtful) == doubtful
        gain = 0 if in_full else self.measure.empty.loss - self.target
        binned = encoder.measurements if self.measure.sees_bins else []
        is_testable = (
            chosen and encoder.totals.cases >= FEWEST_ROWS_TO_TEST and encoder.options.decisions
        )
        return Reduct(
            **self.described(chosen),
            method=method,
            measure=self.measure.name,
            core=encoder.positions(core),
            score=self.measure.score(loss),
            full_score=self.measure.score(self.target),
            is_reduct=is_reduct,
            stop_reason=stop_reason,
            steps=tuple(steps),
            given_up=(loss - self.target) / gain if gain > 0 else float(not in_full),
            discretized=encoder.names(binned),
            **self.measure.option_values,
            by_chance=encoder.names(self.measure.by_chance(chosen) if is_testable else ()),
        )


def make_problem(encoder: Encoder, measure: Measure, *limits: Any, **named: Any) -> Problem:
    """Make the problem for a measure. The other arguments are those of `limits_of`."""
    return Problem(**vars(limits_of(encoder, *limits, **named)), measure=measure)


def limits_of(
    encoder: Encoder,
    include: ColumnNames | None = None,
    exclude: ColumnNames | None = None,
    epsilon: float = 0,
    max_attributes: int | None = None,
) -> Limits:
    """Check the user's limits against the table."""
    included = encoder.find(include, "include")
    excluded = set(encoder.find(exclude, "exclude", unused_too=True))
    if both := excluded.intersection(included):
        raise ValueError(f"column {encoder.name_of(min(both))!r} is in both include and exclude")
    share = exact_number(epsilon, "epsilon")
    if not 0 <= share < 1:
        raise ValueError(f"epsilon must be at least 0 and below 1, not {epsilon!r}")
    most = math.inf if max_attributes is None else whole_number(max_attributes, "max_attributes")
    if most < len(included):
        raise ValueError(f"max_attributes is {max_attributes}, but include lists {len(included)}")
    allowed = [attribute for attribute in encoder.everything if attribute not in excluded]
    return Limits(encoder, allowed, included, share, max_attributes)
