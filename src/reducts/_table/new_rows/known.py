"""Reading a column of new rows by what was decided about it in training.

Each cell is read on its own, so a row gets the same values in any batch. The other rows can only
cause the batch to be refused, by showing that it is written differently from the training table.
"""

import datetime
import math
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from numbers import Real
from typing import Any

from ..._backend.advice import typed
from ..._backend.base import fetch
from ..._backend.host import is_duration, is_time
from ..columns import Column, Ranks, Recoding, Value, listing
from ..cuts.bins import numbers_of
from ..levels import locate, sort_levels
from ..text.dates import first_reading, is_ambiguous, is_day_first, preferred_forms
from ..text.figures import CURRENCIES, Figure, figure_in
from ..text.reading import Reading
from ..text.spellings import Spellings
from ..text.words import GAPS_IN_PANDAS, TRUTHS, is_blank, is_gap, yes_or_no


class _Unreadable(ValueError):
    """An error about one cell. `KnownColumn.read` adds the number of its row."""

    def __init__(self, message: str, cell: Value) -> None:
        super().__init__(message)
        self.cell = cell


@dataclass(frozen=True)
class KnownColumn:
    """A column as training saw it.

    If its kind is a number or a time, new cells must be one too. Under any other kind they are
    labels, and one that matches no level is simply unknown.
    """

    name: str
    column: Column
    is_measured: bool = False
    """Whether only a value's size matters. The levels are then just the least and the greatest."""
    typical: Value = None
    """What a gap counts as, if training had none."""
    is_float32: bool = False

    def read(self, ranks: Ranks, index: int, reading: Reading) -> Recoding | None:
        """Recode column `index` of new rows as training would read it. None means no change."""
        own = ranks.columns[index]
        try:
            if not own.size:
                return None
            if self.column.is_numeric:
                values = self._as_numbers(own, reading)
            else:
                values = self._as_times(own, reading) if self.is_time else self._as_labels(own)
        except _Unreadable as error:
            row = ranks.first_row(index, error.cell)
            raise ValueError(f"{error} (data row {row + 1:,})") from None
        if values is None:
            return None
        return sort_levels([*values, *[None] * own.has_missing], categorical=own.kind == "category")

    @property
    def is_time(self) -> bool:
        return self.column.kind == "time"

    @property
    def is_percent(self) -> bool:
        return self.column.notation.unit == "%" and self.column.size > 0

    @cached_property
    def plausible_range(self) -> tuple[float, float]:
        """The range in which new values of a measurement are expected. Times are in seconds.

        It extends the training range by at most its own length at either end.
        """
        least, most = fetch(numbers_of(self.column)) or (0, 0)
        if least == most:
            return -math.inf, math.inf
        low, high = least - (most - least), most + (most - least)
        # Values in too large a unit, such as kilograms for grams, lie near zero. The extended range
        # often includes zero, so a positive one stops at a tenth of its least value.
        return max(low, least / 10) if least > 0 and not self.is_time else low, high

    def position_of(self, level: Value) -> int | None:
        """Return the index of the level that a value stands for in any spelling, or None."""
        return self._spellings.find(level)

    def fraction_mark(self, reading: Reading) -> str | None:
        """The mark that makes a fraction of a cell such as 1.415 or 1,415, if either does."""
        mark = self._decimal_mark(reading)
        return mark if self._trusts_mark(reading) or self.column.kind == "fractional" else None

    def _decimal_mark(self, reading: Reading) -> str:
        return reading.decimal or self.column.notation.decimal or "."

    def _trusts_mark(self, reading: Reading) -> bool:
        """Whether the expected decimal mark can be assumed for these rows.

        A file with another separator than the training file's may have another mark too.
        """
        trained = self.column.notation
        if reading.decimal or not reading.separator:
            return True
        if trained.separator:
            return reading.separator == trained.separator
        return trained.decimal == "," or reading.separator in (",", " ")

    def _as_numbers(self, own: Column, reading: Reading) -> list[Any] | None:
        """Return the number for each level of `own`, or None if they are numbers already."""
        if own.is_numeric:
            # Numbers that come from a Table may have had a unit, which their notation keeps.
            self._check_units({own.notation.unit or "": own.values([0])[0]})
            if not own.notation.unit and self.is_percent:
                self._check_percentages(own.values())
            return None
        cells = own.values()
        figures = {cell: figure_in(cell) for cell in cells if isinstance(cell, str)}
        figures = {cell: figure for cell, figure in figures.items() if figure.marks}
        self._check_units({figure.unit: cell for cell, figure in figures.items()})
        mark = self._decimal_mark(reading)
        if self.is_percent and not any(figure.unit for figure in figures.values()):
            self._check_percentages(cells)
        if not reading.decimal:
            self._check_marks(figures, mark, reading)
        return [
            figures[it].value(mark) if it in figures else self._other_number(it) for it in cells
        ]

    def _other_number(self, cell: Value) -> object:
        """Read a cell that is not a number in text: a real number, a gap or a truth value."""
        if isinstance(cell, Real | Decimal):
            return cell
        if is_gap(cell):
            return None
        is_flag = (
            self.column.kind == "whole" and self.column.size == 2 and self.column.values() == [0, 1]
        )
        answer = yes_or_no(cell) if is_flag else TRUTHS.get(str(cell).strip().lower())
        if answer is None:
            raise self._of_another_kind(cell, "numbers")
        return answer

    def _check_units(self, examples: dict[str, Any]) -> None:
        """Refuse a unit other than training's. `examples` holds one cell for each unit.

        A number without a unit is taken to be in training's. If training had none, a currency sign
        is only formatting, so any single one passes.
        """
        trained, units = self.column.notation.unit, [unit for unit in examples if unit]
        if trained is None or (not trained and units and units[0] in CURRENCIES):
            trained = units[0] if units else ""
        if other := next((unit for unit in units if unit != trained), None):
            expected = f"numbers of {trained}" if trained else "numbers without a unit"
            raise _Unreadable(
                f"column {self.name!r} should hold {expected}, but {examples[other]!r} is in "
                f"{other}: convert the column",
                examples[other],
            )

    def _check_percentages(self, cells: Sequence[Value]) -> None:
        """Refuse cells without a % sign that may be shares of 1: a spreadsheet shows 0.5 as 50%."""
        numbers = {cell: it.value() for cell in cells if (it := figure_in(cell)).marks}
        fractions = [cell for cell, number in numbers.items() if 0 < number < 1]
        if fractions and max(numbers.values()) <= 1 < self.column.values([self.column.size - 1])[0]:
            raise _Unreadable(
                f"column {self.name!r} held percentages in training, and {fractions[0]!r} could be "
                "one or a share of 1: write each with a % sign",
                fractions[0],
            )

    def _check_marks(self, figures: dict[str, Figure], mark: str, reading: Reading) -> None:
        """Refuse a cell such as 1,200 if it is unclear which decimal mark these rows use."""
        is_contradicted = any(mark not in figure.marks for figure in figures.values())
        is_trusted, fraction_mark = self._trusts_mark(reading), self.fraction_mark(reading)
        for cell, figure in figures.items():
            if figure.is_ambiguous:
                is_clear = is_trusted or (fraction_mark is not None and mark in figure.bare)
                if is_contradicted or not is_clear:
                    raise _Unreadable(
                        f"column {self.name!r} has {cell!r}, which could be a decimal or a number "
                        f"of thousands: pass {typed('decimal', '.')} or {typed('decimal', ',')}",
                        cell,
                    )

    def _as_times(self, own: Column, reading: Reading) -> list[Any] | None:
        """Return the time for each level of `own`, or None if they are times already."""
        are_durations = bool(self.column.size) and is_duration(self.column.values([0])[0])
        cells = own.values([0]) if own.kind == "time" else own.values()
        texts = [cell for cell in cells if isinstance(cell, str) and not is_gap(cell)]
        dates = {} if are_durations else self._dates(texts, reading)

        def time_in(cell: Value) -> object:
            if is_gap(cell) or cell in dates:
                return dates.get(cell)
            if is_time(cell) and (is_duration(cell) == are_durations or not self.column.size):
                return cell
            # A CSV that reducts wrote has its durations as numbers of seconds.
            if are_durations and (figure := figure_in(cell)).marks and not figure.unit:
                return datetime.timedelta(seconds=figure.value(self._decimal_mark(reading)))
            raise self._of_another_kind(cell, "durations" if are_durations else "dates")

        times = list(map(time_in, cells))
        return None if own.kind == "time" else times

    def _dates(self, texts: Sequence[str], reading: Reading) -> dict[Value, object]:
        """Map the texts that are dates to those dates. Refuse an unclear order of day and month."""
        trained = self.column.notation.date_form
        dayfirst = is_day_first(trained) if reading.dayfirst is None else reading.dayfirst
        forms = preferred_forms(trained, dayfirst)
        found = {text: both for text in texts if (both := first_reading(text, forms))}
        orders = {is_day_first(form) for _, form in found.values()}
        if reading.dayfirst is None and (dayfirst is None or (not dayfirst) in orders):
            for text, (_, form) in found.items():
                if is_ambiguous(text, form):
                    raise _Unreadable(
                        f"in column {self.name!r}, {text!r} could start with the day or the month: "
                        f"pass {typed('dayfirst', True)} or {typed('dayfirst', False)}",
                        text,
                    )
        return {text: date for text, (date, _) in found.items()}

    def _of_another_kind(self, cell: Value, kind: str) -> _Unreadable:
        return _Unreadable(
            f"column {self.name!r} held {kind} in training, and now has {listing([cell])}: correct "
            "or empty such cells",
            cell,
        )

    def _as_labels(self, own: Column) -> list[Any] | None:
        """Return the label for each level of `own`, or None if all are training levels already."""
        unmatched = fetch((locate(own, self.column)[:-1] > self.column.size).nonzero()[0])
        if not unmatched:
            return None
        labels = own.values()
        for rank in unmatched:
            labels[rank] = self._label_for(labels[rank])
        return labels

    def _label_for(self, cell: Value) -> Value:
        """The level that a cell stands for, None for a gap, or else the cell as it is."""
        if (code := self.position_of(cell)) is not None:
            level: Value = self.column.values([code])[0]
            return level
        # Among words, "none" is one more word, unless training shows that the column has gaps.
        first = self.column.values([0])[0] if self.column.size else None
        takes_any_gap_word = self.column.has_missing or not isinstance(first, str)
        # A row must get the same class from a file as from the frame that pandas makes of it.
        is_gap_in_pandas = self.typical is not None and cell in GAPS_IN_PANDAS
        if is_blank(cell) or is_gap_in_pandas or (takes_any_gap_word and is_gap(cell)):
            return None
        figure = figure_in(cell)
        is_number = isinstance(first, Real) and isinstance(cell, str) and figure.marks
        if is_number and figure.unit in ("", self.column.notation.unit):
            return figure.value(self.column.notation.decimal or ".")
        return cell

    @cached_property
    def _spellings(self) -> Spellings:
        return Spellings(self.column.values(), self.column.notation)
