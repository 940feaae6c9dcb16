"""CSV, TSV and headerless UCI files."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice, zip_longest

import polars as pl

from ..._table.text import GAPS_AMONG_NUMBERS
from .cells import PLAIN_FRACTIONAL, PLAIN_WHOLE, typed
from .layout import SAMPLE_ROWS, find_layout, named
from .loaded import Hints, Loaded

_SAMPLE_CHARACTERS = 1 << 18
_WHOLE = re.compile(PLAIN_WHOLE)
_FRACTIONAL = {mark: re.compile(PLAIN_FRACTIONAL.replace(r"\.", f"[{mark}]")) for mark in ".,"}
_NOT_THOUSANDS = re.compile(r"-?(?:0([.,])\d+|\d{4,}([.,])\d+|\d+([.,])(?:\d\d?|\d{4,}))")


@dataclass(frozen=True)
class _Body:
    """The records of `text` from character `start` on, which follows `skipped` lines."""

    text: str
    start: int
    skipped: int
    separator: str
    width: int


def read_delimited(text: str, hints: Hints, *, usually_headed: bool) -> Loaded:
    if announced := re.match(r'"?sep=(.)"?[,;]*\n', text):
        text, separator = "\n" + text[announced.end() :], announced[1]
    else:
        separator = max("\t;,| ", key=partial(_regularity, _head(text)))
    if separator == " ":
        text = re.sub(r"(?m)^ +| +$| +(?= )", "", text)
    sample = list(islice(_records(_head(text), separator), SAMPLE_ROWS))
    rows = [[cell.strip() for cell in row] for row, _ in sample]
    layout = find_layout(rows, hints.header, usually_headed)
    first = next((at for at in range(layout.start, len(rows)) if any(rows[at])), len(rows))
    start, skipped = 0, sample[first - 1][1] if first else 0
    for _ in range(skipped):
        start = text.find("\n", start) + 1 or len(text)
    body = _Body(text, start, skipped, separator, max(map(len, rows)))

    def as_typed() -> pl.DataFrame:
        return named(_text_cells(body), layout.header)

    # Plain numbers are parsed on the way in, which is several times faster than from text.
    columns = [
        set(cells) for cells in zip_longest(*(row for row, _ in sample[first:]), fillvalue="")
    ]
    mark = hints.decimal or _evident_mark(columns) or ("." if separator in ", " else None)
    cells = _parse(body, *_plain_types(columns, mark), mark)
    frame = as_typed() if cells is None else named(cells, layout.header)
    categories = hints.categories(frame.columns)
    if '"' in text:
        _refuse_swallowed_rows(frame, body, categories)
    if any(frame[name].dtype.is_float() for name in categories):
        frame = as_typed()
    frame = typed(frame, hints.decimal, categories, mark)
    return Loaded(frame, as_typed=as_typed, separator=separator, typed_by_hand=True)


def _refuse_swallowed_rows(frame: pl.DataFrame, body: _Body, verbatim: set[str]) -> None:
    """Between two stray quotes, whole lines of the table become one cell."""
    edge = rf"\x{ord(body.separator):02x}"
    line = rf"\n([^\n{edge}]*{edge}){{{min(frame.width - 1, 20)}}}[^\n]*\n"
    verdicts = frame.select(pl.col(pl.String).exclude(verbatim).str.contains(line).any()).to_dicts()
    if names := [name for row in verdicts for name, found in row.items() if found]:
        row = frame[names[0]].str.contains(line).arg_true()[0] + 1
        raise ValueError(
            f"in column {names[0]!r}, data row {row:,} has a quoted cell that holds whole rows: "
            "close the quote, or list the column in nominal"
        )


def _head(text: str) -> str:
    """Whole lines from the start: a fixed amount, and at least a few however long they are."""
    end = _SAMPLE_CHARACTERS
    for _ in range(12):
        end = text.find("\n", end) + 1 or len(text)
    return text[:end]


def _records(text: str, separator: str) -> Iterator[tuple[list[str], int]]:
    """Each record, and the line on which it ends."""
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    try:
        for row in reader:
            yield row, reader.line_num
    except csv.Error as error:
        raise ValueError(
            f"a quote is left open before line {reader.line_num:,} ({error})"
        ) from None


def _regularity(text: str, separator: str) -> tuple[bool, int]:
    """How many of the first records have the same number of cells, more than one."""
    try:
        rows = [row for row, _ in islice(_records(text, separator), SAMPLE_ROWS)]
    except ValueError:
        return False, 0
    widths = Counter(len(row) for row in rows if len(row) > 1)
    agreeing = max(widths.values(), default=0)
    # Spaces separate only where nothing else does.
    return separator != " " and 2 * widths.total() > sum(map(any, rows)), agreeing


def _evident_mark(columns: list[set[str]]) -> str | None:
    """The decimal mark, if some cells could not be thousands and they all agree."""
    matches = filter(None, map(_NOT_THOUSANDS.fullmatch, islice(chain(*columns), 20_000)))
    marks = {match[match.lastindex or 0] for match in matches}
    return marks.pop() if len(marks) == 1 else None


def _plain_types(columns: list[set[str]], mark: str | None) -> tuple[list[pl.DataType], str]:
    """What each column's first cells suggest, and the word that stands for a gap among numbers."""
    gaps: Counter[str] = Counter()
    dtypes: list[pl.DataType] = []
    for cells in columns:
        numbers = {cell for cell in cells if cell.lower() not in GAPS_AMONG_NUMBERS}
        if numbers and all(map(_WHOLE.fullmatch, numbers)):
            dtypes.append(pl.Int64())
        elif numbers and mark and all(map(_FRACTIONAL[mark].fullmatch, numbers)):
            dtypes.append(pl.Float64())
        else:
            dtypes.append(pl.String())
            continue
        gaps.update(cells - numbers - {""})
    return dtypes, max(gaps, key=gaps.__getitem__, default="?")


def _parse(
    body: _Body, dtypes: list[pl.DataType], gap: str = "?", mark: str | None = None
) -> pl.DataFrame | None:
    """None where Polars refuses the text, or would read its quotes in another way than people."""
    text, separator, edge = body.text, body.separator, re.escape(body.separator)
    if (
        '"' in text
        and (' "' in text or '" ' in text)
        and re.search(rf'(?m)(^|{edge}) +"|" +({edge}|$)', text)
    ):
        return None
    schema = {str(at): dtypes[at] if at < len(dtypes) else pl.String() for at in range(body.width)}
    # Polars takes the number of columns from the first line, so a short one needs one before it.
    line = text[body.start : text.find("\n", body.start) + 1]
    whole = '"' not in line and line.count(separator) == body.width - 1
    try:
        return pl.read_csv(
            (text if whole else separator.join(schema) + "\n" + text[body.start :]).encode(),
            has_header=not whole,
            skip_lines=body.skipped if whole else 0,
            separator=separator,
            schema=schema,
            null_values={name: gap for name, dtype in schema.items() if dtype != pl.String} or None,
            decimal_comma=mark == ",",
        )
    except pl.exceptions.PolarsError:
        return None


def _text_cells(body: _Body) -> pl.DataFrame:
    if (cells := _parse(body, [])) is not None:
        return cells
    rows, width = [], body.width
    for row, line in _records(body.text[body.start :], body.separator):
        if any(cell.strip() for cell in row[width:]):
            raise ValueError(
                f"line {line + body.skipped:,} has {len(row)} cells, where the table has {width}: "
                f"put quotes around cells that hold {body.separator!r}"
            )
        rows.append([*row, *[""] * (width - len(row))][:width])
    return pl.DataFrame(rows, schema={str(at): pl.String for at in range(width)}, orient="row")
