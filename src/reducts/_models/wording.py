"""Restating rules on codes as rules in the user's own column names and values.

A *level* is one of a column's distinct values, and its *code* is its index among them.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction
from functools import cache

import numpy as np

from .._table.columns import Column, Value
from .._table.cuts.bins import Bins, level_of, midway, numbers_of
from .._table.encoder import Encoder
from .rule import ORDERING, Condition, Relation, Rule, concluded
from .space import Found, Test


def worded(
    encoder: Encoder, bins: Mapping[int, Bins], found: Sequence[Found], totals: Sequence[float]
) -> list[Rule]:
    """Return a `Rule` for each found rule. `bins` holds the bins of any binned attributes."""
    classes, rows = encoder.decision.values(), sum(totals)
    # At-least and at-most rules are defined on observed values, so theirs are not rounded.
    is_observed = any(rule.relation != "=" for rule in found)
    condition = cache(
        lambda test: condition_of(encoder, bins.get(test.attribute), test, is_observed)
    )

    def figures(label: int, counts: list[int], relation: Relation) -> tuple[float, ...]:
        true = concluded(relation, label)
        covered, support = map(encoder.totals.in_rows, (sum(counts), sum(counts[true])))
        return covered, support, sum(totals[true]), rows

    return [
        Rule(
            tuple(map(condition, f.tests)), classes[f.label], f.relation, f.kind, *figures(*f[1:4])
        )
        for f in found
    ]


def condition_of(encoder: Encoder, bins: Bins | None, test: Test, is_observed: bool) -> Condition:
    """Return the `Condition` for a test.

    With `is_observed`, a threshold is a value that some row has, not a round number between two.
    """
    attribute, operator, low, high, value = test
    name, column = encoder.name_of(attribute), encoder.columns[attribute]
    if operator in ("missing", "known"):
        return Condition(name, operator)
    if bins is not None:
        return _in_bin(name, column, bins, low)
    if operator in ("<=", ">") and not is_observed:
        return Condition(name, operator, threshold(column, high) if value is None else value)
    if operator in ("=", "!=") and not _is_continuous(encoder, attribute):
        return Condition(name, operator, column.values([low])[0])
    return Condition(name, operator, level_of(column, low if operator == ">=" else high))


def _is_continuous(encoder: Encoder, attribute: int) -> bool:
    """Return whether even ``=`` compares numbers, since new rows may have another precision."""
    kind = encoder.columns[attribute].kind
    return kind == "time" or (kind == "fractional" and encoder.is_ordinal(attribute))


def _in_bin(name: str, column: Column, bins: Bins, index: int) -> Condition:
    """Return the condition that a value lies in the bin with this index."""

    def cut(at: int) -> Value:
        is_given = bins.how == "given cuts"
        return bins.cuts[at] if is_given else threshold(column, bins.thresholds[at] - 1)

    if index == len(bins.cuts):
        return Condition(name, ">", cut(index - 1)) if index else Condition(name, "known")
    if index == 0:
        return Condition(name, "<=", cut(0))
    return Condition(name, "within", (cut(index - 1), cut(index)))


def threshold(column: Column, code: int) -> Value:
    """Return a round number that is at least the level with this code, and below the next level.

    A level that is no number, such as a date, is returned as it is, and so is the last level.
    """
    if not column.is_numeric or code + 1 == column.size:
        return level_of(column, code)
    lower, upper = column.values([code, code + 1])
    if max(abs(lower), abs(upper)) >= 1 << 53 and type(lower) is type(upper) is int:
        # Floats could not tell these apart.
        digits = len(str((upper - lower) // 2)) - 1
        return int(round(Fraction(lower + upper, 2), -digits)) if upper - lower > 1 else lower
    pair = numbers_of(column, [code, code + 1])
    lower, upper = pair.tolist()
    if column.kind == "whole" and upper - lower <= 1:
        return level_of(column, code)
    if 0 < (half := upper / 2 - lower / 2) < math.inf:
        # The roundest number between the two, which at last is as fine as half their distance.
        finest = -math.floor(math.log10(half))
        for cut in (round(lower + half, digits) for digits in range(finest - 2, finest + 1)):
            if pair[0] < np.asarray(cut, pair.dtype) < pair[1]:
                return int(cut) if cut.is_integer() and abs(cut) < 1e15 else cut
    return midway(column, [code + 1], "").cuts[0]


def measured_or_not(encoder: Encoder, conditions: Iterable[Condition]) -> dict[int, bool]:
    """Return, for each attribute in use, whether it is compared by number rather than by level."""
    by_name = defaultdict(set)
    for condition in conditions:
        by_name[condition.column].add(condition.operator)
    operators = dict(zip(encoder.find(list(by_name), "subset"), by_name.values(), strict=True))

    def needs_no_levels(attribute: int) -> bool:
        used, column = operators[attribute], encoder.known(attribute).column
        return column.is_numeric and bool(used & ORDERING or not used & {"=", "!="})

    return {a: needs_no_levels(a) or _is_continuous(encoder, a) for a in operators}
