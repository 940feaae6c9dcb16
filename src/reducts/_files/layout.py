"""Finding the header and the first row of data among the first rows of a file or a sheet.

For a training table, the layout is guessed by comparing the top rows with those below them, the
*body*. For new rows, the header is the row that holds training's column names.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from .._backend.advice import typed
from .._table.columns import listing, plural
from .._table.new_rows.schema import Schema, places_by_name
from .._table.roles import UNNAMED_FIRST_COLUMN
from .._table.source import default_names, distinct_names
from .._table.text.figures import figure_in
from .._table.text.words import is_gap
from .loaded import Hints

SAMPLE_ROWS, _MOST_TITLE_ROWS = 200, 40
ESCAPED = r"'*[=+@\t\r-][\s\S]"
"""Matches text that a spreadsheet would take for a formula. In a CSV it gets an apostrophe."""


@dataclass(frozen=True)
class Layout:
    """Where a table starts in a file, and the names of its columns if it has any."""

    start: int
    """The index of the first row of data."""
    header: list[str] | None
    titles: int = 0
    """The number of rows above the table that are not blank."""
    width: int = 0
    """The number of columns of new rows without a header, whose last columns may be empty."""

    def notes(self, repeats: int) -> tuple[str, ...]:
        """Notes on the titles and on the `repeats` copies of the header that were dropped."""
        left_out = (self.titles, "above the table"), (repeats, "that repeat the header")
        return tuple(f"Left out {plural(rows, 'row')} {why}." for rows, why in left_out if rows)


def find_layout(rows: Sequence[Sequence[str]], hints: Hints, usually_headed: bool) -> Layout:
    """Find the layout from the first rows, whose cells must be stripped of spaces."""
    if hints.schema:
        return _known_layout(rows, hints.header, usually_headed, hints.schema)
    return _guessed_layout(rows, hints.header, usually_headed)


def header_among(rows: Sequence[Sequence[str]], schema: Schema) -> tuple[int, int]:
    """The index of the first row with the most of training's column names, and their number."""
    best, most = 0, 0
    for index, row in enumerate(rows[:_MOST_TITLE_ROWS]):
        if sum(map(bool, row)) > most:
            place = places_by_name([cell.strip() for cell in row], schema.header)
            best, most = (index, len(place)) if len(place) > most else (best, most)
            # A title may well be the name of one column, but not of several.
            if len(place) > 1 and schema.columns.keys() <= place.keys():
                break
    return best, most


def _known_layout(
    rows: Sequence[Sequence[str]], header: bool | None, usually_headed: bool, schema: Schema
) -> Layout:
    """The layout of new rows. Their header is found by its names, never by the rows below it."""
    if not (filled := [index for index, row in enumerate(rows) if any(row)]):
        raise ValueError("it has no rows")
    first, known_names = header_among(rows, schema)
    if header is None and not usually_headed:
        # A class or a level may well be the name of a column too, but not a whole row of them.
        header = known_names == sum(map(bool, rows[first])) > 0
    if header is False or not known_names:
        first = next((index for index in filled if sum(map(bool, rows[index])) > 1), filled[0])
    if header is False:
        first = next(index for index in filled if len(rows[index]) == len(rows[first]))
        return Layout(first, None, width=min(len(rows[first]), len(schema.header.names)))
    if not known_names and schema.columns:
        raise ValueError(
            f"its rows lack {listing(schema.names)}, and none has any of training's column names: "
            f"pass {typed('header', False)} if it has no names"
        )
    names, body = list(rows[first]), [row for row in rows[first + 1 :] if any(row)]
    if schema.header.names[0] == UNNAMED_FIRST_COLUMN and _has_row_names(names, body):
        names.insert(0, "")
    return Layout(first + 1, names)


def _has_row_names(names: Sequence[str], body: Sequence[Sequence[str]]) -> bool:
    """Whether each row starts with a unique name that has no column in the header, as R writes."""
    is_one_longer = all(len(row) > len(names) and row[len(names)] for row in body)
    is_one_longer = is_one_longer and not any(any(row[len(names) + 1 :]) for row in body)
    return is_one_longer and len({row[0] for row in body}) == len(body) > 0


def _guessed_layout(
    rows: Sequence[Sequence[str]], header: bool | None, usually_headed: bool
) -> Layout:
    """The layout of a training table. Raises if it is unclear which row, if any, is the header."""
    used = [[at for at, cell in enumerate(row) if cell] for row in rows]
    if max(map(len, used), default=0) < 2:
        raise ValueError("it holds no table: there must be at least an attribute and a decision")
    spans = Counter(columns[-1] + 1 for columns in used if columns)
    width = max(spans, key=lambda span: (span > 1, spans[span]))
    margin = min(columns[0] for columns in used if columns)
    headed = usually_headed if header is None else header

    def is_title(index: int) -> bool:
        """Whether a row is a title or a note, which fills few columns or stops before the last."""
        row, filled = rows[index], len(used[index])
        if filled < 2 or (row[0].startswith("# ") and len(row) != width):
            return True
        short = headed and used[index][-1] < width - 1
        return short and (
            2 * filled <= width - margin or stands_apart(index) or len(row) < width - 1
        )

    def stands_apart(index: int) -> bool:
        """Whether a row is a comment or is followed by a blank one."""
        return rows[index][0].startswith("#") or (index + 1 < len(rows) and not used[index + 1])

    def body_below(index: int) -> list[Sequence[str]]:
        return [row for row in rows[index + 1 :] if any(row) and row != rows[index]]

    def is_names(index: int) -> bool:
        """Whether a row is so unlike those below it that it must hold names."""
        body = body_below(index)
        return len(body) >= 5 and not _looks_like_data(rows[index], body, width, strictly=False)

    def is_second_header(index: int) -> bool:
        """Whether a row holds names too. One that recurs more often than the first row is data."""
        return rows.count(rows[index]) <= rows.count(rows[first]) and is_names(index)

    first = next((index for index in range(len(rows)) if not is_title(index)), 0)
    second = next((index for index in range(first + 1, len(rows)) if len(used[index]) > 1), first)
    if header is None and headed and rows[second] != rows[first] and is_second_header(second):
        if not stands_apart(first):
            raise ValueError(
                f"rows {first + 1} and {second + 1} both look like column names: remove the title "
                f"or the units, or pass {typed('header', True)} if row {second + 1} is data"
            )
        first = second
    names, body = list(rows[first]), body_below(first)
    if (
        header is None
        and len(body) >= 2
        and (_looks_like_data(names, body, width, strictly=True) if headed else is_names(first))
    ):
        what = "data, not column names" if headed else "column names, not data"
        raise ValueError(
            f"row {first + 1} ({', '.join(names[:4])}, ...) looks like {what}: "
            f"pass {typed('header', False)} if the table has no names, or "
            f"{typed('header', True)} if it has"
        )
    if len(body) > 2 and _has_row_names(names, body):
        names.insert(0, "")
    return Layout(first + headed, names if headed else None, sum(map(any, rows[:first])))


def _looks_like_data(
    first: Sequence[str], body: Sequence[Sequence[str]], width: int, *, strictly: bool
) -> bool:
    """Whether the row `first` could be one more row of the body, judged by its outer columns.

    With `strictly`, most columns must say so. Without it, one is enough, and so is having too few
    columns that give any evidence.
    """
    if strictly and _is_numbering(first, width):
        return False
    verdicts, has_numbers = [], False
    shared = range(min(width, len(first)))
    for at in sorted({*shared[:6], *shared[-6:]}):
        values = [row[at] for row in body if at < len(row) and not is_gap(row[at])]
        if is_gap(first[at]) or not values:
            continue
        if all(figure_in(value).marks for value in values[:3]):
            has_numbers = True
            verdicts.append(_is_among(first[at], values, strictly))
        elif 4 * len(set(values)) <= len(values) or first[at] in values:
            verdicts.append(first[at] in values)
    if not strictly:
        # Among words alone, a row may well be the only one of its kind in two or three columns.
        return len(verdicts) < (2 if has_numbers else 4) or any(verdicts)
    # The last column need not agree, since the row may be the only one of its class.
    return (bool(verdicts[:-1]) and all(verdicts[:-1])) or 4 * sum(verdicts) > 3 * len(verdicts)


def _is_numbering(names: Sequence[str], width: int) -> bool:
    """Whether the names are consecutive years, or 0, 1, 2 and so on, as pandas numbers columns."""
    numbers = [int(name) for name in names if name.isdecimal() and len(name) == 4]
    are_years = len(numbers) > 2 and numbers == list(range(numbers[0], numbers[0] + len(numbers)))
    return are_years or list(names[: width - 1]) == [str(at) for at in range(width - 1)]


def _is_among(cell: str, values: Sequence[str], strictly: bool) -> bool:
    """Whether a cell is a number and, with `strictly`, one near the column's `values`.

    Years and wavelengths can be the names of columns, but they lie far from what the columns hold.
    """
    if not (own := figure_in(cell)).marks or not strictly:
        return bool(own.marks)
    numbers = [it.value(it.marks[0]) for it in map(figure_in, values) if it.marks]
    reach = 3 * max(max(numbers) - min(numbers), 1)
    return min(numbers) - reach <= own.value(own.marks[0]) <= max(numbers) + reach


def named(
    cells: pl.DataFrame, layout: Layout, padded: Sequence[int] | None = None
) -> tuple[pl.DataFrame, list[int]]:
    """Name the columns of the body, and drop blank rows and empty columns that are no part of it.

    Text is stripped of surrounding spaces, in all columns or only in those listed in `padded`.
    Returns the frame, and the position that each of its columns had in `cells`.
    """
    header, texts = layout.header, pl.selectors.string()
    stripped = texts if padded is None else texts & pl.selectors.by_index(padded)
    if cells.width == 1:
        # In a single column, a null is a blank line, and a gap is a quoted empty string.
        cells = cells.drop_nulls()
    cells = cells.with_columns(stripped.str.strip_chars()).with_columns(texts.replace("", None))
    if cells.width > 1 and all(cells.null_count().row(0)):
        cells = cells.filter(pl.any_horizontal(pl.all().is_not_null()))
    labels = [*(header or []), *[""] * cells.width][: cells.width]
    empty = [nulls == len(cells) for nulls in cells.null_count().row(0)]
    if cells.is_empty():
        raise ValueError("it has no rows")
    if header is None:
        last_filled = max((at + 1 for at in range(cells.width) if not empty[at]), default=0)
        used = list(range(max(last_filled, min(layout.width, cells.width))))
        names = default_names(len(used))
    else:
        used = [at for at, label in enumerate(labels) if label or not empty[at]]
        if unnamed := [at for at in used[1:] if not labels[at]]:
            value = cells[:, unnamed[0]].drop_nulls()[0]
            raise ValueError(
                f"column {unnamed[0] + 1} has values, such as {value!r}, but no name in the "
                "header: name it in a single header row, or quote the cells that hold a separator"
            )
        names = distinct_names([labels[at] or UNNAMED_FIRST_COLUMN for at in used])
    frame = cells[:, used]
    frame.columns = names
    return frame, used
