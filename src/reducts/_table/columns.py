"""The basic types of an encoded table.

A `Column` describes the levels of one column and holds no rows. `Ranks` joins several columns to
the codes of their rows. A `Recoding` translates the codes of one column into those of another.
"""

import datetime
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np

from .._backend.base import Array, Backend, DType, fetch, to_host
from .._backend.host import python_times
from .._backend.primitives import pick, take

Kind: TypeAlias = Literal["whole", "fractional", "text", "time", "category", "ordered"]
"""What the levels are. "ordered" has a declared order; "text" and "category" have no order."""
Value: TypeAlias = Hashable
"""What a cell holds."""
MOST_CATEGORY_NUMBERS = 64
"""An attribute with more distinct numbers than this is a measurement by default."""
MOST_COARSE_LEVELS = 1 << 16
"""A column of numbers or times with more levels than this is *fine*. See `cuts/grid.py`."""


class Notation(NamedTuple):
    """How a column's values were written. A field is empty if the training rows did not show it."""

    decimal: str = ""
    """The decimal mark: a point or a comma."""
    unit: str | None = ""
    """A unit such as kg or %, or None if it is not known whether there was one."""
    date_form: str = ""
    """One of `FORMS` in `text/dates.py`."""
    has_zone: bool = False
    """Whether its times had a zone, and so are in UTC."""
    separator: str = ""
    """The separator between cells in the file from which the decimal mark was learnt."""


class Doubt(NamedTuple):
    """Why a column's text cannot be read in just one way, and how the user can settle that."""

    message: str
    cell: Value = None
    """The value that causes the doubt, if a single one stands out."""


class Column(NamedTuple):
    """The levels of a column. Code k stands for ``levels[k]``, and code `size` for a gap."""

    levels: Array
    """A range, a tuple or an array. An array of numbers may be on a device."""
    size: int
    """The number of levels."""
    kind: Kind
    has_missing: bool = False
    order: tuple[Value, ...] = ()
    """All values of a declared order, also those that no row has."""
    notation: Notation = Notation()
    note: str = ""
    """A remark for the printed table on what was merged or reinterpreted."""
    is_serial: bool = False
    """Whether it only rises or only falls down the rows, as a counter or a timestamp does."""
    gaps: int = 0
    """The number of missing cells. It is counted only if the name suggests an identifier."""
    doubt: Doubt | None = None
    """If this is set, the levels are only the likeliest reading of the column's text."""
    distinct: int = 0
    """On a cluster, if `levels` holds only the extremes or some examples: the number of values.

    It is an estimate for what may be an identifier, and otherwise the least that makes it fine.
    """

    @property
    def cardinality(self) -> int:
        """The number of distinct values, also of those that `levels` leaves out."""
        return self.distinct or self.size

    @property
    def extreme_ranks(self) -> list[int]:
        """The ranks of its two lowest and two highest levels. The outer ones may be infinite."""
        ends = {0, 1, self.size - 2, self.size - 1}
        return sorted(rank for rank in ends if 0 <= rank < self.size)

    @property
    def is_fine(self) -> bool:
        is_array = (self.is_numeric or self.kind == "time") and not isinstance(self.levels, tuple)
        return is_array and self.cardinality > MOST_COARSE_LEVELS

    @property
    def spelt_cardinality(self) -> str:
        """The number of values for people. That of a fine column is not known on a cluster."""
        return f"over {MOST_COARSE_LEVELS:,}" if self.is_fine else f"{self.cardinality:,}"

    @property
    def width(self) -> int:
        """The number of codes in use: one per level, and one more if there are gaps."""
        return self.size + self.has_missing

    @property
    def is_numeric(self) -> bool:
        return self.kind in ("whole", "fractional")

    @property
    def has_order(self) -> bool:
        return self.kind not in ("text", "category")

    def on_host(self) -> "Column":
        """Return the column with its levels moved off any device."""
        is_array = not isinstance(self.levels, range | tuple)
        return self._replace(levels=to_host(self.levels)) if is_array else self

    def values(self, ranks: Sequence[int] | None = None) -> list[Any]:
        """The levels, or those of the given ranks, as Python values."""
        if isinstance(self.levels, range | tuple):
            return list(self.levels) if ranks is None else [self.levels[rank] for rank in ranks]
        if self.kind == "time":
            times = self.levels if ranks is None else self.levels[list(ranks)]
            return python_times(times, self.notation.has_zone)
        found = fetch(self.levels) if ranks is None else pick(self.levels, ranks)
        return [int(value) for value in found] if self.kind == "whole" else list(found)


class Recoding(NamedTuple):
    """A translation from the codes of an old column to those of a new one."""

    column: Column
    """The new column."""
    codes: Array
    """The new code for each old code, on the host. The last entry is for a gap."""

    def then(self, other: "Recoding | None") -> "Recoding":
        """Compose this recoding with a later one, keeping this one's note and doubt."""
        if other is None:
            return self
        column = other.column._replace(note=self.column.note, doubt=self.column.doubt)
        return Recoding(column, np.asarray(other.codes)[self.codes])


@dataclass(frozen=True)
class Ranks:
    """Several columns and the codes of their cells, of shape (columns, rows)."""

    on: Backend
    codes: Array
    columns: list[Column]

    def select(self, indices: Sequence[int]) -> "Ranks":
        """Return the columns at these indices, in the order given."""
        if list(indices) == list(range(len(self.columns))):
            return self
        on, columns = self.on, [self.columns[index] for index in indices]
        is_run = list(indices) == list(range(indices[0], indices[-1] + 1))
        # A view saves a copy but keeps the other columns in memory, so it is used only if most
        # columns stay.
        if is_run and 2 * len(indices) > len(self.columns):
            codes = self.codes[indices[0] : indices[-1] + 1, :]
        else:
            codes = take(on, self.codes, on.integers(indices))
        return Ranks(on, on.cast(codes, code_dtype(on, columns)), columns)

    def recoded(self, recodings: Sequence[Recoding | None]) -> "Ranks":
        """Apply one recoding to each column. None leaves its column as it is."""
        if not any(recodings):
            return self
        parts = (
            recode(self.on, self.codes[index, :], recoding)
            if recoding
            else Ranks(self.on, self.codes[index : index + 1, :], [self.columns[index]])
            for index, recoding in enumerate(recodings)
        )
        return stack(self.on, parts, len(recodings))

    def first_row(self, index: int, value: Value) -> int:
        """Return the first row in which column `index` holds `value`, one of its levels."""
        code = self.columns[index].values().index(value)
        return int(self.on.xp.nonzero(self.on.wide(self.codes[index, :]) == code)[0][0])

    def cells(self, index: int) -> list[Value]:
        """Return the value of column `index` in each row, with None for a gap."""
        values = [*self.columns[index].values(), None]
        return [values[code] for code in fetch(self.codes[index, :])]


def code_dtype(on: Backend, columns: Sequence[Column]) -> DType:
    """Return an integer type that holds the codes of all these columns."""
    return on.code_dtype(max((column.width for column in columns), default=1))


def stack(on: Backend, parts: Iterable[Ranks], width: int) -> Ranks:
    """Join groups of columns, `width` columns in all, into one `Ranks`.

    Each group is copied as it arrives, so lazily made groups are never all held twice.
    """
    codes, columns = None, list[Column]()
    for part in parts:
        if len(part.columns) == width:
            return part
        dtype = code_dtype(on, part.columns)
        if codes is None:
            codes = on.empty((width, part.codes.shape[1]), dtype)
        codes = on.cast(codes, on.xp.result_type(codes.dtype, dtype))
        codes[len(columns) : len(columns) + len(part.columns), :] = on.cast(part.codes, codes.dtype)
        columns += part.columns
    return Ranks(on, codes, columns)


def recode(on: Backend, codes: Array, recoding: Recoding) -> Ranks:
    """Apply a recoding to the codes of one column, which may be on any device."""
    column, lookup = recoding
    lookup = on.cast(on.adopt(np.asarray(lookup)), on.code_dtype(column.width))
    return Ranks(on, take(on, lookup, on.xp.reshape(on.adopt(codes), (1, -1))), [column])


def spelt(value: Value) -> str:
    """Format a value for people: 3 for 3.0, a date for a plain midnight, and text for bytes."""
    if isinstance(value, datetime.datetime) and value.time() == datetime.time.min:
        return str(value) if value.tzinfo else str(value.date())
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)


def listing(values: Sequence[object], most: int = 6) -> str:
    """List the first `most` values for a message, and say how many more there are."""
    shown = ", ".join(repr(value) for value in values[:most])
    return shown if len(values) <= most else f"{shown} and {len(values) - most:,} more"


def plural(number: int, noun: str, nouns: str = "") -> str:
    """Write a count with its noun, such as "1 row" or "2 rows". `nouns` is an irregular plural."""
    return f"{number:,} {noun if number == 1 else nouns or noun + 's'}"


def percent(share: float, digits: int = 0) -> str:
    """A share in per cent, with more digits if it would otherwise pass for none or for all."""
    while 0 < share < 1 and round(100 * share, digits) in (0, 100) and digits < 6:
        digits += 1
    return f"{share:.{digits:d}%}"


def rate(share: float) -> str:
    """A share in per cent, with a decimal if it is small."""
    return percent(share, int(0 < share < 0.095))


def seldom_repeat(values: int, rows: int) -> bool:
    """Whether this many distinct numbers, taken as categories, would tell rows apart by chance."""
    if values > 16:
        return values > MOST_CATEGORY_NUMBERS or 4 * values > rows
    return rows >= 8 and 4 * values >= 3 * rows
