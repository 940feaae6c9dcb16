"""Recognising row columns that the user did not name: counts, groups and a rising date.

`weights.py` says what a row column is. Columns to which the user gave a role are never taken.
"""

import re

from .._backend.host import is_date
from .columns import Column, Ranks
from .encoder import Encoder
from .numbers import distinct_rows
from .roles import ID_NAME

COUNT_NAME = re.compile(r"(?i)freq(uency)?|counts?|cnt|n|n_(cases|obs|rows)")
"""Matches the names of a column of counts. A column named "weight" may be anything."""
_FEWEST_GROUPS, _MOST_CASES_PER_GROUP = 20, 50
"""With fewer or larger groups than these, a column such as `region_id` is an ordinary category."""
_FEWEST_DATES = 10
_FEW_LEVELS = 16


def _is_open(encoder: Encoder, attribute: int) -> bool:
    """Whether an attribute may be taken for a row column. At least one other must remain."""
    at, options = encoder.attributes[attribute], encoder.options
    has_role = at in options.named or options.is_category(at)
    return not has_role and len(encoder.attributes) > 1


def possible_counts(encoder: Encoder, decision: Column) -> int | None:
    """Return the attribute whose name and levels are those of counts, if there is just one.

    Rows with raw measurements never repeat, so there a `count` is one more measurement.
    """
    if "counts" in encoder.options.row_columns:
        return None
    names = encoder.names(encoder.everything)
    found = [attribute for attribute, name in enumerate(names) if COUNT_NAME.fullmatch(name)]
    if len(found) != 1 or not _is_open(encoder, found[0]):
        return None
    column = encoder.columns[found[0]]
    if column.kind != "whole" or column.has_missing or column.values([0])[0] < 0:
        return None
    others = (it for it in (*encoder.columns, decision) if it is not column and it.is_numeric)
    has_measurements = any(
        it.cardinality > _FEW_LEVELS
        and (it.kind == "fractional" or it.cardinality > encoder.rows // 2)
        for it in others
    )
    return None if has_measurements or not column.values([column.size - 1])[0] else found[0]


def never_repeat(*parts: Ranks) -> bool:
    """Whether no two rows agree on all columns of these parts."""
    return bool(distinct_rows(*parts).columns[0].size == parts[0].codes.shape[1])


def find_groups(encoder: Encoder, cases: int) -> int | None:
    """Return the attribute that is named like an identifier, yet has each value on a few rows.

    Of several, the one with the fewest values is taken, since the others may be nested in it.
    """
    if "groups" in encoder.options.row_columns:
        return None
    found = [
        attribute
        for attribute, column in enumerate(encoder.columns)
        if column.cardinality >= _FEWEST_GROUPS
        and column.kind in ("whole", "text", "category")
        and cases - column.gaps <= _MOST_CASES_PER_GROUP * column.cardinality
        and ID_NAME.fullmatch(encoder.name_of(attribute))
        and _is_open(encoder, attribute)
    ]
    return min(found, key=lambda attribute: encoder.columns[attribute].cardinality, default=None)


def find_dates(ranks: Ranks) -> int | None:
    """Return the index of the first column of dates by which the rows are sorted, either way."""
    on = ranks.on
    for index, column in enumerate(ranks.columns):
        if holds_dates(column):
            steps = on.xp.diff(on.wide(ranks.codes[index, :]))
            if bool(on.xp.all(steps >= 0)) or bool(on.xp.all(steps <= 0)):
                return index
    return None


def holds_dates(column: Column) -> bool:
    is_full = column.cardinality >= _FEWEST_DATES and not column.has_missing
    return column.kind == "time" and is_full and is_date(column.values([0])[0])
