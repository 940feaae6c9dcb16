"""Deciding the role of each column, from the user's options and the column's levels.

An *identifier* only names the rows. It would make a perfect but meaningless reduct, so it is left
out. A *measurement* is cut into bins for the nominal methods, and any other attribute is a
*category*. A decision is *continuous* if it holds amounts rather than classes.
"""

import re
from collections.abc import Sequence

from .._backend.advice import typed
from .columns import MOST_CATEGORY_NUMBERS, Column, seldom_repeat
from .options import NeedsOption, Options

UNNAMED_FIRST_COLUMN = "(row)"
_SAVED_INDEX = re.compile(r"\(row\)|Unnamed: 0(\.\d+)?|__index_level_\d+__")
"""What a data frame's index is called once it has been saved as a column."""
ID_NAME = re.compile(r"(?i:(.*[\W_])?(id|uuid|guid|key|no|nr)\.?|id[\W_].*)|.*[a-z]I[dD]|id[A-Z].*")
"""Matches the names that suggest an identifier, such as ``id``, ``loan_no`` and ``userId``."""
_NUMBERED = re.compile(r"(\D+)\d+")
FEWEST_ROWS_WITH_IDENTIFIERS = 10
_FEWEST_ROWS_WITH_NAMED_IDENTIFIERS = 5
_MOST_NUMBERED_CLASSES = 2048


def is_identifier(column: Column, at: int, rows: int, options: Options) -> bool:
    """Whether the column at position `at` only names the rows.

    Unless it is a saved index, at least 90% of its values must be distinct. Its name or its values
    must then look like those of an identifier.
    """
    is_index = _SAVED_INDEX.fullmatch(name := options.header.names[at])
    filled = rows - column.gaps
    if not is_index and (
        10 * column.cardinality < 9 * filled or filled < _FEWEST_ROWS_WITH_NAMED_IDENTIFIERS
    ):
        return False
    if column.kind == "fractional" or at in options.named or options.is_category(at):
        return False
    if is_index or (column.kind in ("whole", "text") and ID_NAME.fullmatch(name)):
        return True
    if rows < FEWEST_ROWS_WITH_IDENTIFIERS:
        # In so few rows any text may be distinct, so only labels such as p1, p2, p3 count.
        labels = [_NUMBERED.fullmatch(str(level)) for level in column.values()]
        return column.kind == "text" and all(labels) and len({it and it[1] for it in labels}) == 1
    is_timestamp = "datetime" in str(getattr(column.levels, "dtype", ""))
    return column.kind == "text" or (column.is_serial and (column.kind == "whole" or is_timestamp))


def counts_by_one(unit_steps: int, rows: int) -> bool:
    """Whether whole numbers move mostly in steps of one. Some rows may have been deleted."""
    return 4 * unit_steps >= 3 * (rows - 1)


def is_continuous(column: Column, rows: int) -> bool:
    """Whether a decision holds amounts rather than classes.

    Fractions always count as amounts. Many whole numbers do if they seldom repeat, are too many for
    classes, or leave wide holes in their range, since classes are numbered with few holes.
    """
    if column.kind not in ("whole", "time") or column.cardinality <= MOST_CATEGORY_NUMBERS:
        return column.kind == "fractional"
    if column.kind == "time" or column.cardinality > min(rows // 2, _MOST_NUMBERED_CLASSES):
        return True
    first, last = column.values([0, column.size - 1])
    return bool(2 * abs(last - first) > 3 * column.size)


def holds_amounts(column: Column, at: int, rows: int, options: Options) -> bool:
    """Return whether a decision is continuous, and the user has not declared it a category."""
    return is_continuous(column, rows) and not options.is_category(at)


def check_decision(column: Column, at: int, rows: int, options: Options) -> None:
    """Refuse a continuous decision, unless it was declared to be nominal."""
    if holds_amounts(column, at, rows, options):
        raise continuous_decision(column, options.header.names[at], rows)


def continuous_decision(column: Column, name: str, rows: int) -> NeedsOption:
    """The error for a decision of amounts where classes are needed."""
    remedy = typed("discretize", (name, 4))
    return NeedsOption(
        f"the decision {name!r} is continuous ({column.spelt_cardinality} distinct values in "
        f"{rows:,} rows): group it into classes with {remedy}, choose another target, "
        "or list it in nominal if each value really is a class",
        remedy,
    )


def find_measurements(
    columns: Sequence[Column], positions: Sequence[int], rows: int, options: Options
) -> list[int]:
    """The indices of the columns that nominal methods see in bins."""

    def is_measured(column: Column, at: int) -> bool:
        many = column.kind in ("whole", "time") and seldom_repeat(column.cardinality, rows)
        if at not in options.numeric and not (many or column.kind == "fractional"):
            return False
        # MDLP needs classes. Without a decision, values stay as they are.
        can_cut = options.decisions or options.binnings.get(at, options.binning) != "mdlp"
        return bool(can_cut) and not options.is_category(at)

    return [index for index, column in enumerate(columns) if is_measured(column, positions[index])]
