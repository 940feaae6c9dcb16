"""Reading the options `counts`, `sample_weight` and `groups` into a table's `Cases`.

Each option gives a *row column*: a column of the input or a separate vector, which says something
about its row and is no attribute. It is ranked like any other column, so that numbers are checked
and converted only once per level.
"""

import math
from collections.abc import Mapping
from fractions import Fraction
from typing import TypeAlias

import numpy as np

from .._backend.base import HOST, Array, Backend, fetch, to_host
from .._backend.primitives import take
from .cases import MOST_WEIGHT, ONE_EACH, Cases, too_many_cases
from .columns import Column, Ranks, listing
from .cuts.bins import numbers_of
from .inputs import check_lengths, open_vector
from .levels import reread
from .options import WEIGHT_OPTIONS, Options
from .source import Source

RowColumns: TypeAlias = dict[str, Ranks]
"""The ranked row columns, by the name of their option."""

_FEWEST_STEPS = 16
"""The mean importance is at least this, if sample weights have to be rounded."""
_LARGEST_DENOMINATOR = 1 << 12
STEPS = 1 << 31


def rank_row_columns(
    on: Backend, source: Source, vectors: Mapping[str, object], options: Options
) -> RowColumns:
    """Rank the row columns. `vectors` holds the value of each option that names no column."""
    found = {}
    for option, at in options.row_columns.items():
        owner = open_vector(vectors[option], option) if at is None else source
        check_lengths(source.rows, owner.rows, option)
        ranks = owner.rank(on, [at or 0])
        if option in WEIGHT_OPTIONS and ranks.columns[0].kind in ("text", "category"):
            name = option if at is None else source.names[at]
            numbers = reread(ranks.columns[0], name, owner.rows, options.reading, "measurement")
            if numbers and numbers.column.doubt:
                raise ValueError(numbers.column.doubt.message)
            ranks = ranks.recoded([numbers])
        found[option] = ranks
    return found


def rows_with_weight(columns: RowColumns, options: Options) -> Array | None:
    """Check the weights, and return the positions of the rows to keep. None means all.

    A row is left out if its count or its sample weight is 0.
    """
    keep = None
    for option in (option for option in WEIGHT_OPTIONS if option in columns):
        ranks = columns[option]
        if _checked_numbers(ranks, option, options)[0] == 0:
            on, is_positive = ranks.on, ranks.codes[0, :] != 0
            keep = is_positive if keep is None else keep & is_positive
    return None if keep is None else on.xp.nonzero(keep)[0]


def _checked_numbers(ranks: Ranks, option: str, options: Options) -> Array:
    """Return the levels of a column of weights, or raise an error that shows the faulty rows."""
    (column,), at = ranks.columns, options.row_columns[option]
    name = option if at is None else f"{option} (column {options.header.names[at]!r})"
    if column.size and not column.is_numeric:
        raise ValueError(f"{name} must hold numbers, but it has {listing(column.values(), 3)}")
    numbers = np.append(numbers_of(column), [math.nan] * column.has_missing)
    faults = {
        "missing": np.isnan(numbers),
        "negative": numbers < 0,
        "infinite": np.isinf(numbers),
    }
    if option == "counts":
        faults["not a whole number"] = numbers != np.floor(numbers)
    for fault, is_faulty in faults.items():
        if is_faulty.any():
            rows = fetch(is_faulty[to_host(ranks.codes[0, :])].nonzero()[0])
            hint = "; for shares, use sample_weight" * (fault == "not a whole number")
            raise ValueError(f"{name} is {fault} at positions {listing(rows)}, from 0{hint}")
    if option == "counts" and numbers[-1] > MOST_WEIGHT:
        raise too_many_cases(numbers[-1])
    return numbers


def counts_of(columns: RowColumns) -> Array | None:
    """Return each row's count, or None if every count is 1."""
    if (ranks := columns.get("counts")) is None:
        return None
    return _looked_up(ranks, HOST.wide(numbers_of(ranks.columns[0])))


def cases_of(columns: RowColumns, importances: Array | None) -> Cases:
    """Build the `Cases` of some rows. `importances` is what `fixed_point` returned."""
    if not columns:
        return ONE_EACH
    return Cases(
        counts_of(columns),
        None if importances is None else _looked_up(columns["sample_weight"], importances),
        *(
            it.on.wide(it.codes[0, :]) if (it := columns.get(option)) else None
            for option in ("groups", "dates")
        ),
    )


def _looked_up(ranks: Ranks, by_level: Array) -> Array | None:
    return (
        None
        if (by_level == 1).all()
        else take(ranks.on, ranks.on.adopt(by_level), ranks.codes[0, :])
    )


def fixed_point(column: Column, cases: Array) -> Array:
    """Return the importance of each level of a column of positive sample weights.

    Weights in simple ratios, such as 1.5 and 2, become the smallest whole numbers in those ratios.
    Others are rounded as finely as `MOST_WEIGHT` allows. Neither depends on the weights' scale.
    `cases` holds the number of cases at each level.
    """
    weights = numbers_of(column).astype(float)
    weights /= weights[-1]
    if column.is_fine:
        return rounded_weights(weights, total_in_steps(weights, cases) / STEPS, int(cases.sum()))
    total = float((weights * cases).sum())
    exact = _in_simple_ratios(weights, MOST_WEIGHT / total)
    return rounded_weights(weights, total, int(cases.sum())) if exact is None else exact


def total_in_steps(weights: Array, cases: Array) -> int:
    """Add up weights of at most 1, each rounded up to whole `STEPS`, so that any order will do."""
    return int(HOST.wide(np.ceil(weights * STEPS)) @ cases)


def rounded_weights(weights: Array, total: float, cases: int) -> Array:
    """Round some weights of a table with this total and this many cases, as finely as it allows."""
    if (room := MOST_WEIGHT - cases) < _FEWEST_STEPS * cases:
        raise ValueError(
            f"sample_weight is for up to {MOST_WEIGHT // (_FEWEST_STEPS + 1):,} cases, unless it "
            f"holds small whole numbers, and this table has {cases:,}"
        )
    return np.maximum(HOST.wide(np.round(weights * (room / total))), 1)


def _in_simple_ratios(weights: Array, most: float) -> Array | None:
    """Return whole numbers up to `most` in the ratios of ascending weights, if there are any."""
    if weights[0] * most < 1:
        return None
    ratios, scale = weights / weights[0], 1
    while scale <= _LARGEST_DENOMINATOR and ratios[-1] * scale <= most:
        scaled = ratios * scale
        is_off = np.abs(scaled - np.round(scaled)) > 1e-12 * scaled
        if not is_off.any():
            return HOST.wide(np.round(scaled))
        nearest = Fraction(scaled[is_off.argmax()]).limit_denominator(_LARGEST_DENOMINATOR)
        scale *= max(nearest.denominator, 2)
    return None
