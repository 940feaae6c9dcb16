"""Finding which rules hold for which new rows, with bitsets.

Rows are handled a *tile* at a time. Each distinct condition is evaluated once per tile, giving a
bitset of the rows that pass it. A rule's *premise* lists the indices of its conditions, and holds
where all their bitsets do. A *gap* is a missing value, and is NaN here.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeVar

import numpy as np

from .._backend.base import HOST, Array, Backend, even_slices, to_host
from .._backend.bits import first_bits, pack, unpack
from .._backend.executor import run
from .._backend.intersections import common
from .._backend.primitives import take
from .._table.new_rows.known import KnownColumn
from .._table.new_rows.reader import NewColumn, NewRows, as_number
from .._table.new_rows.schema import Schema
from .rule import Condition, Operator

Result = TypeVar("Result")
_ROWS_PER_TILE = 1 << 15
_HOLDS: dict[Operator, Callable[[Array, Array, Array], Array]] = {
    "=": lambda values, value, _: values == value,
    "<=": lambda values, value, _: values <= value,
    ">=": lambda values, value, _: values >= value,
    "within": lambda values, low, high: (values > low) & (values <= high),
    "missing": lambda values, *_: values != values,
}
_OPPOSITES: dict[Operator, Operator] = {"!=": "=", ">": "<=", "known": "missing"}
"""Each of these holds where the other fails, except at gaps, so the two share one comparison."""


class Comparisons(NamedTuple):
    """All comparisons of one column by one operator, which are evaluated together."""

    column: str
    operator: Operator
    exact_limits: list[tuple[Any, Any]]
    """The two limits of each comparison. They differ only for "within"."""
    limits: Array
    """The same limits as floats, of shape (2, comparisons, 1)."""

    def limits_for(self, column: NewColumn) -> Array:
        """Return the limits on the scale of a new column, whose values may be given as ranks."""
        if column.rank_of is None:
            return self.limits
        return _as_floats([list(map(column.rank_of, pair)) for pair in self.exact_limits])


class Tile(NamedTuple):
    """A stretch of new rows, with every condition evaluated on it."""

    on: Backend
    rows: int
    bits: Array
    """The rows that pass each condition and last all rows, of shape (conditions + 1, words)."""

    def covers(self, premises: Array) -> Array:
        """Return the bitset of the rows that meet each premise, of shape (premises, words)."""
        return common(self.on, self.bits, self.on.adopt(premises.T))

    def first_match(self, premises: Array) -> Array:
        """Return the index of each row's first premise that holds, or the number of premises.

        Neighbouring premises meet in a knockout, in which the earlier one wins wherever it holds.
        Each round gives one binary digit of the winner's index. The padding holds for all rows, so
        its first entry wins where no real premise does.
        """
        on, xp, size = self.on, self.on.xp, 2 << max(len(premises).bit_length() - 1, 0)
        padding = HOST.full((size - len(premises), premises.shape[1]), self.bits.shape[0] - 1)
        holds, digits = self.covers(np.concat((premises, padding))), None
        while holds.shape[0] > 1:
            won = holds[0::2, :]
            holds, top = won | holds[1::2, :], ~won[None, ...]
            if digits is not None:
                top = xp.concat((top, (digits[:, 0::2, :] & won) | (digits[:, 1::2, :] & top)))
            digits = top
        assert digits is not None
        flags, index = unpack(on, digits[:, 0, :]), 0
        for digit in range(flags.shape[0]):
            index = index + index + xp.astype(flags[digit, : self.rows], on.code_dtype(size))
        return to_host(index)


@dataclass(frozen=True)
class Matcher:
    """The conditions of a set of rules, arranged to be evaluated on many rows at once."""

    comparisons: list[Comparisons]
    comparison_of: Array
    """For each condition, its index among all comparisons."""
    column_of: Array
    """For each condition, the index of its column in the schema."""
    is_opposite: Array
    """For each condition, a word with all bits set if it negates its comparison, and else 0."""
    gap_passes: Array
    """For each condition, a word with all bits set if a gap passes it, and else 0."""
    premises: Array
    """Each rule's indices into `Tile.bits`, padded with the last, of shape (rules, longest)."""

    def over(self, new: NewRows, work: Callable[[Tile], Result]) -> list[Result]:
        """Evaluate the conditions tile by tile, and return the result of `work` on each tile."""
        on, xp = new.on, new.on.xp
        if not new.rows:
            return []
        limits = [on.adopt(it.limits_for(new.columns[it.column])) for it in self.comparisons]
        comparison_of, column_of, is_opposite, gap_passes = map(
            on.adopt, (self.comparison_of, self.column_of, self.is_opposite, self.gap_passes)
        )

        def passing(part: slice) -> Array:
            columns = {name: column.floats(part)[None, :] for name, column in new.columns.items()}
            holding = []
            for (name, operator, *_), pair in zip(self.comparisons, limits, strict=True):
                # A threshold of 0.1 is meant to equal float32's 0.1 too.
                pair = on.cast(pair, columns[name].dtype)
                holding.append(
                    pack(on, _HOLDS[operator](columns[name], pair[0, ...], pair[1, ...]))
                )
            bits = take(on, xp.concat(holding), comparison_of) ^ is_opposite[:, None]
            gaps = pack(on, xp.concat([xp.isnan(values) for values in columns.values()]))
            if bool(xp.any(gaps != 0)):
                bits ^= (bits ^ gap_passes[:, None]) & take(on, gaps, column_of)
            return bits

        def on_tile(part: slice) -> Result:
            rows = part.stop - part.start
            everyone = first_bits(on, rows)[None, :]
            bits = xp.concat([passing(part) & everyone, everyone]) if new.columns else everyone
            return work(Tile(on, rows, bits))

        most = min(
            max(_ROWS_PER_TILE, on.tile // 8), 32 * on.large_tile // (len(self.premises) + 1)
        )
        with np.errstate(over="ignore"):
            return run(on, on_tile, even_slices(new.rows, max(most, 64), multiple=64))


def matcher_of(schema: Schema, rules: Sequence[Sequence[Condition]], gaps_pass: bool) -> Matcher:
    """Build the `Matcher` of some rules, each given by its conditions.

    `gaps_pass` says whether a gap passes every condition, in a column that had gaps in training.
    """
    columns = {known.name: known for known in schema.columns.values()}
    conditions = list(dict.fromkeys(c for rule in rules for c in rule))
    tests = [_comparison(columns[condition.column], condition) for condition in conditions]
    limits_by_kind = defaultdict(list)
    for name, operator, limits in dict.fromkeys(tests):
        limits_by_kind[name, operator].append(limits)
    in_order = [(*kind, limits) for kind, group in limits_by_kind.items() for limits in group]
    place_of_test, place_of_column, row_of = map(_places, (in_order, columns, conditions))
    longest = max([1, *(len(rule) for rule in rules)])
    premises = HOST.full((len(rules), longest), len(conditions))
    for premise, rule in zip(premises, rules, strict=True):
        premise[: len(rule)] = [row_of[condition] for condition in rule]
    return Matcher(
        [Comparisons(*kind, group, _as_floats(group)) for kind, group in limits_by_kind.items()],
        HOST.integers([place_of_test[test] for test in tests]),
        HOST.integers([place_of_column[condition.column] for condition in conditions]),
        -HOST.integers([condition.operator in _OPPOSITES for condition in conditions]),
        -HOST.integers(
            [gap_passes_condition(columns[it.column], it, gaps_pass) for it in conditions]
        ),
        premises,
    )


def _places(items: Iterable[Hashable]) -> dict[Hashable, int]:
    return {item: place for place, item in enumerate(items)}


def _comparison(known: KnownColumn, condition: Condition) -> tuple[str, Operator, tuple[Any, Any]]:
    """Return the column, operator and limits of the comparison that a condition is, or negates."""
    limits = [as_number(known, value) for value in condition.limits] or [0]
    operator = _OPPOSITES.get(condition.operator, condition.operator)
    return known.name, operator, (limits[0], limits[-1])


def gap_passes_condition(known: KnownColumn, condition: Condition, gaps_pass: bool) -> bool:
    """Return whether a gap passes a condition. It counts as the typical value, if there is one."""
    if known.typical is None:
        return gaps_pass or condition.operator == "missing"
    return passes(known, condition, as_number(known, known.typical))


def passes(known: KnownColumn, condition: Condition, number: Any) -> bool:
    """Return whether a known value passes a condition, given its `as_number`."""
    _, operator, limits = _comparison(known, condition)
    holds = _HOLDS[operator](number, *limits)
    return bool(holds) != (condition.operator in _OPPOSITES)


def _as_floats(limits: Sequence[Sequence[Any]]) -> Array:
    return np.asarray(limits, dtype=float).T[:, :, None]
