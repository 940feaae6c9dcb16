"""`Hints`, which go into the reader of a format, and `Loaded`, which comes out of it."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

import polars as pl

from .._backend.base import Array
from .._table.new_rows.schema import Schema
from .._table.placement import LazyFrames
from .._table.source import Source
from .._table.text.reading import Reading

_PIECE_CHARACTERS = 1 << 22


@dataclass(frozen=True)
class Hints:
    """What the user says about a file, as in `read`. What is None is left to the reader."""

    header: bool | None = None
    decimal: str | None = None
    encoding: str | None = None
    sheet: str | int | None = None
    separator: str | None = None
    dayfirst: bool | None = None
    schema: Schema | None = None
    """For new rows, the schema of the training table, which takes the place of every guess."""

    def __post_init__(self) -> None:
        if self.separator is not None and len(self.separator.encode()) != 1:
            raise ValueError(f"separator must be one ASCII character, not {self.separator!r}")

    def applied_to(self, reading: Reading) -> Reading:
        return replace(reading, decimal=self.decimal, dayfirst=self.dayfirst, is_file=True)


@dataclass(frozen=True)
class Loaded:
    """The contents of a file, with what the file declares about its columns."""

    data: pl.DataFrame | Source | LazyFrames
    cells: Callable[[Sequence[str]], pl.DataFrame]
    """Given the names of some columns, returns them as they are spelt in the file."""
    reading: Reading = field(default_factory=Reading)
    target: Sequence[str] = ()
    """The columns that the file declares to be the decision, if any."""
    roles: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """The columns that the file puts under ``ignore``, ``cost``, ``nominal`` or ``numeric``."""
    order: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """For each column whose order the file declares, its values in that order."""
    row_names: Sequence[str] = ()
    """Ignored columns that a reduced table keeps, so that its rows can be traced."""
    sample_weight: str | Array | None = None
    """The weights that the file gives its rows: the name of a column, or a vector."""
    typed_by_hand: bool = False
    """Whether a person may have typed it, so that it may hold totals, notes or varied spellings."""
    has_header: bool = True
    may_span_lines: bool = False
    """Whether quotes could have joined lines of the file into one cell."""
    last: str | None = None
    """The last column that the file holds, if others have been added after it."""

    @property
    def names(self) -> list[str]:
        return self.data.names if isinstance(self.data, Source) else self.data.columns


def columns_of(frame: pl.DataFrame, names: Sequence[str]) -> pl.DataFrame:
    """Select columns by their exact names. Polars' `select` would take some names for patterns."""
    return pl.DataFrame([frame.get_column(name) for name in names])


def whole_lines(text: str, start: int, stop: int) -> Iterator[slice]:
    """Cut a range of text into slices of a few megabytes that end at line breaks.

    Working piece by piece, Polars never holds a copy of all the text.
    """
    while start < stop:
        end = text.find("\n", start + _PIECE_CHARACTERS, stop) + 1 or stop
        yield slice(start, end)
        start = end
