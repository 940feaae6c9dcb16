"""From cells of text to columns of numbers, truth values or words."""

import re
from collections.abc import Collection
from dataclasses import dataclass

import polars as pl

from ..._table.roles import MOST_CATEGORY_NUMBERS
from ..._table.text import GAPS_AMONG_NUMBERS

PLAIN_WHOLE = r"-?(?:0|[1-9][0-9]{0,17})"
PLAIN_FRACTIONAL = rf"{PLAIN_WHOLE}(?:\.[0-9]+)?(?:[eE][+-]?[0-9]+)?"
_NO_WORDS = GAPS_AMONG_NUMBERS | {"true", "false"}
_DIGIT = re.compile(r"\d")
_ORNAMENTS = "[$€£¥%'\u2019\\s]"
_PATTERNS = {
    mark: rf"(?i)^[+-]?((([1-9]\d{{0,2}}([{other}]\d{{3}})+|\d+)([{mark}]\d*)?|[{mark}]\d+)"
    r"(e[+-]?\d+)?|inf|infinity)$"
    for mark, other in (".,", ",.")
}


@dataclass(frozen=True)
class _Figures:
    """A column whose cells all read as numbers under each decimal mark in `marks`."""

    text: pl.Series
    marks: tuple[str, ...]


def trimmed(frame: pl.DataFrame) -> pl.DataFrame:
    """Without stray spaces, with missing cells as nulls, and without blank rows."""
    frame = frame.with_columns(pl.col(pl.String).str.strip_chars().replace("", None))
    if all(frame.null_count().row(0)):
        frame = frame.filter(pl.any_horizontal(pl.all().is_not_null()))
    return frame.with_columns(pl.col(pl.String).replace("?", None))


def typed(
    frame: pl.DataFrame, decimal: str | None, categories: Collection[str], usual_mark: str | None
) -> pl.DataFrame:
    """Give each text column the type of its values. `usual_mark` has the last word on 1,234."""
    frame = _plainly_typed(frame, categories, points=decimal == ".")
    # Each call on a column costs a tenth of a millisecond, so the first cells rule out most work.
    heads = frame.select(pl.col(pl.String).drop_nulls().head(100).unique().implode()).to_dicts()
    words = {name: {cell.lower() for cell in cells} for row in heads for name, cells in row.items()}
    texts = [
        frame[name]
        for name, cells in words.items()
        if cells <= _NO_WORDS or _DIGIT.search("".join(cells))
    ]
    figures = {c.name: found for c in texts if (found := _figures(c, c.name in categories))}
    evident = {found.marks[0] for found in figures.values() if len(found.marks) == 1}
    mark = decimal or (evident.pop() if len(evident) == 1 else usual_mark)
    converted = []
    for column in texts:
        if column.name in figures:
            numbers = _numbers(figures[column.name], mark)
            spelt_apart = numbers.n_unique() < figures[column.name].text.n_unique()
            converted += [] if column.name in categories and spelt_apart else [numbers]
        elif column.str.to_lowercase().is_in(["true", "false"]).all():
            converted.append(column.str.to_lowercase() == "true")
    return frame.with_columns(converted)


def is_number(cell: str) -> bool:
    return any(re.match(pattern, re.sub(_ORNAMENTS, "", cell)) for pattern in _PATTERNS.values())


def _plainly_typed(
    frame: pl.DataFrame, categories: Collection[str], *, points: bool
) -> pl.DataFrame:
    """Convert the columns of unadorned numbers, all in one call."""
    for pattern, dtype in [(PLAIN_WHOLE, pl.Int64), *[(PLAIN_FRACTIONAL, pl.Float64)] * points]:
        texts = pl.col(pl.String).exclude(categories)
        verdicts = frame.select(texts.str.contains(f"^(?:{pattern})$").all()).to_dicts()
        frame = frame.cast(
            {name: dtype for row in verdicts for name, plain in row.items() if plain}
        )
    return frame


def _bare(text: pl.Series) -> pl.Series:
    text = (
        text.str.normalize("NFKC")
        .str.replace_all(_ORNAMENTS, "")
        .str.replace("−", "-", literal=True)
    )
    return text.str.replace(r"^\((.*)\)$", "-$1")


def _readable(bare: pl.Series) -> pl.Series:
    return bare.str.contains("|".join(_PATTERNS.values()))


def _figures(column: pl.Series, is_category: bool) -> _Figures | None:
    distinct = column.unique(maintain_order=True).drop_nulls()
    gap = distinct.str.to_lowercase().is_in(list(GAPS_AMONG_NUMBERS))
    gaps, distinct = distinct.filter(gap), distinct.filter(~gap)
    bare = _bare(distinct)
    readable = _readable(bare)
    if not readable.any():
        return None
    if not readable.all():
        if not is_category:
            _refuse_spoilt_measurement(column, distinct.filter(~readable), bare.filter(readable))
        return None
    units = distinct.str.extract("([$€£¥%])")
    # A bare amount is in the column's currency, but a bare 0.5 may well be 50%.
    kinds = units.filter(distinct != "0") if "%" in units else units.drop_nulls()
    if kinds.n_unique() > 1:
        if is_category:
            return None
        first, second = distinct.filter(units.is_first_distinct())[:2]
        raise ValueError(
            f"column {column.name!r} mixes units, as in {first!r} and {second!r}: convert them to "
            "one, or list the column in nominal"
        )
    marks = tuple(mark for mark, pattern in _PATTERNS.items() if bare.str.contains(pattern).all())
    if not marks and not is_category:
        comma, point = (distinct.filter(~bare.str.contains(p))[0] for p in _PATTERNS.values())
        raise ValueError(
            f"column {column.name!r} mixes decimal marks, as in {point!r} and {comma!r}: correct "
            "the file, or list the column in nominal"
        )
    # Padded or very long digits are codes, such as postcodes and account numbers.
    padded = bare.str.contains(r"^0\d{2,}$|^\d{19,}$").any() and not bare.str.contains("[.,]").any()
    return _Figures(column.replace(gaps, None), marks) if marks and not padded else None


def _refuse_spoilt_measurement(column: pl.Series, words: pl.Series, numbers: pl.Series) -> None:
    """One stray word would turn a measurement into text, and so into an identifier."""
    measured = len(numbers) > MOST_CATEGORY_NUMBERS or numbers.str.contains(r"[.,]\d").any()
    spoilt = column.is_in(words.implode())
    if measured and 5 * len(words) <= len(numbers) and 4 * spoilt.sum() <= len(column):
        raise ValueError(
            f"column {column.name!r} holds numbers, but data row {spoilt.arg_true()[0] + 1:,} has "
            f"{words[0]!r}: correct or empty such cells, or list the column in nominal"
        )


def _numbers(figures: _Figures, mark: str | None) -> pl.Series:
    bare = figures.text
    if bare.str.contains("[^0-9.,eE+-]").any():
        bare = _bare(bare)
    if len(figures.marks) == 1:
        mark = figures.marks[0]
    elif mark is None:
        # Where every cell has the same mark, either reading ranks them alike.
        marked = bare.str.contains("[.,]")
        mark = "," if bare.str.contains(",").any() else "."
        if marked.any() and not bare.str.contains(mark, literal=True).all():
            raise ValueError(
                f"in column {bare.name!r}, {bare.filter(marked)[0]!r} could be a decimal or a "
                'number of thousands: pass decimal="." or decimal=","'
            )
    bare = bare.str.replace_all("," if mark == "." else ".", "", literal=True)
    bare = bare.str.replace(",", ".", literal=True)
    whole = bare.cast(pl.Int64, strict=False)
    return whole if whole.null_count() == bare.null_count() else bare.cast(pl.Float64)
