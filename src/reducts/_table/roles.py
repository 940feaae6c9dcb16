"""What each column is for, from the user's options and the column's levels."""

import re
from collections.abc import Sequence

from .columns import Column
from .options import Options

UNNAMED_FIRST_COLUMN = "(row)"
_SAVED_INDEX = re.compile(r"\(row\)|Unnamed: 0(\.\d+)?|__index_level_\d+__")
"""What a data frame's index is called once it has been saved as a column."""
MOST_CATEGORY_NUMBERS = 64
_MOST_SPARSE_CATEGORIES = 16
FEWEST_ROWS_WITH_IDENTIFIERS = 10


def is_identifier(column: Column, at: int, rows: int, options: Options) -> bool:
    if options.all_nominal or at in options.named:
        return False
    if _SAVED_INDEX.fullmatch(options.header.names[at]) and column.kind != "fractional":
        return True
    if 10 * column.size < 9 * rows or rows < FEWEST_ROWS_WITH_IDENTIFIERS:
        return False
    if column.kind == "whole" and column.size == rows:
        first, last = column.values([0, rows - 1])
        return bool(last - first == rows - 1)
    return column.kind in ("text", "time")


def check_decision(column: Column, at: int, rows: int, options: Options) -> None:
    many, name = column.size > max(MOST_CATEGORY_NUMBERS, rows // 2), options.header.names[at]
    continuous = column.kind == "fractional" or (column.kind == "whole" and many)
    if continuous and not options.is_category(at):
        raise ValueError(
            f"the decision {name!r} is continuous ({column.size:,} distinct numbers in {rows:,} "
            f"rows): group it into classes, choose another target, or pass nominal=[{name!r}] "
            "to Table if each value really is a class"
        )


def find_measurements(
    columns: Sequence[Column], positions: Sequence[int], rows: int, options: Options
) -> list[int]:
    """The indices of the columns that nominal methods see in bins."""

    def is_measured(column: Column, at: int, most: int) -> bool:
        many = column.size > most and column.kind in ("whole", "time")
        if at not in options.numeric and not (many or column.kind == "fractional"):
            return False
        # MDLP needs classes. Without a decision, values stay as they are.
        can_cut = options.decisions or options.binnings.get(at, options.binning) != "mdlp"
        return bool(can_cut) and (at in options.numeric or not options.is_category(at))

    def with_more_values_than(most: int) -> list[int]:
        return [i for i, column in enumerate(columns) if is_measured(column, positions[i], most)]

    found = with_more_values_than(MOST_CATEGORY_NUMBERS)
    if 2 * len(found) <= len(columns):
        return found
    # Among measurements, whole numbers that seldom repeat are one too. As categories they would
    # tell rows apart by chance, and beat the binned columns.
    sparse = max(_MOST_SPARSE_CATEGORIES, rows // 4)
    return with_more_values_than(min(MOST_CATEGORY_NUMBERS, sparse))
