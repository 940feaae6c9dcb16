"""Deciding from all training rows whether a column spells numbers, truth values or dates.

A column that could be read in several ways gets its likeliest reading together with a `Doubt`.
Here, a column's *words* are its levels other than those that mean "missing", such as NA.
"""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from numbers import Real
from typing import Any, Literal, NamedTuple, TypeAlias

from ..._backend.advice import typed
from ..columns import MOST_CATEGORY_NUMBERS, Doubt, Notation, listing, seldom_repeat
from .dates import ISO, date_in, forms_among, is_day_first
from .figures import Figure, figure_in
from .words import TRUTHS, is_blank, is_gap

Role: TypeAlias = Literal["open", "category", "measurement"]
"""What a column is known to be. "open" means that its text has to decide."""

_CODE = re.compile(r"0\d{2,}|\d{19,}")
"""Digits that are a code rather than an amount: padded with zeros, or very long."""
_BOUND = re.compile(r"[<>≤≥~]=? ?[\d.,]+")
"""A limit in place of a measurement, such as <0.5."""
_SAMPLED_LEVELS = 64


@dataclass(frozen=True)
class Reading:
    """What a file, or the user who opens it, says about its cells."""

    decimal: str | None = None
    usual_mark: str | None = "."
    """The decimal mark that the file shows or its separator implies. `decimal` overrides it."""
    dayfirst: bool | None = None
    verbatim: frozenset[str] = frozenset()
    """The names of the columns that are declared to be text."""
    text_cells: frozenset[str] = frozenset()
    """Columns of a workbook whose cells are all text."""
    categories: frozenset[str] = frozenset()
    """The names of the columns that are declared to be categories."""
    is_file: bool = False
    separator: str = ""
    encoding: str = ""
    """This and `separator` are empty unless the input is a text file."""
    notes: tuple[str, ...] = ()
    spelling_doubts: Mapping[str, str] = field(default_factory=dict)
    """For each column in which two spellings may or may not be one word, what to tell the user."""

    def __post_init__(self) -> None:
        if self.decimal not in (None, ".", ","):
            raise ValueError(f'decimal must be "." or ",", not {self.decimal!r}')

    @property
    def mark(self) -> str | None:
        """The decimal mark that the user states, or else the one that the file suggests."""
        return self.decimal or self.usual_mark


class Read(NamedTuple):
    """The values that some words stand for. With a doubt, they are only the likeliest guess."""

    values: Sequence[object]
    notation: Notation = Notation()
    note: str = ""
    doubt: Doubt | None = None


def read_levels(
    levels: Sequence[object], name: str, rows: int, reading: Reading, role: Role
) -> Read:
    """Return the value that each level stands for, with None for a gap.

    Text stays text unless all of it is truth values, all numbers or all dates.
    """
    words = [level for level in levels if not is_gap(level)]
    sample = words[:: 1 + len(words) // _SAMPLED_LEVELS]
    found = None
    if words and all(str(word).strip().lower() in TRUTHS for word in words):
        truths = [TRUTHS[str(word).strip().lower()] for word in words]
        found = None if role == "category" and len(set(truths)) < len(words) else Read(truths)
    elif role == "measurement" or any(figure_in(word).marks for word in sample):
        found = _read_numbers(words, name, rows, reading, role)
    if found is None and words:
        found = _read_dates(list(map(str, words)), name, reading.dayfirst, role)
    if found is None and role == "measurement":
        word = next((word for word in words if not figure_in(word).marks), None)
        if word is not None:
            raise ValueError(f"column {name!r} must hold numbers or dates, but it holds {word!r}")
        found = Read([])
    # A category that cannot be read in one way loses nothing by staying text.
    if found is None or (found.doubt and role == "category"):
        blanks = list(filter(is_blank, levels))
        return Read(
            [None if level in blanks else level for level in levels], note=_note_on_gaps(blanks)
        )
    value_of = dict(zip(words, found.values, strict=True))
    note = "; ".join(filter(None, [found.note, _note_on_gaps([it for it in levels if is_gap(it)])]))
    return found._replace(values=[value_of.get(level) for level in levels], note=note)


def _note_on_gaps(words: Sequence[object]) -> str:
    """Return a note that these words were read as missing, or nothing if there are none."""
    words = [word for word in words if word]
    return f"{listing(words)} read as missing" if words else ""


def _read_dates(texts: list[str], name: str, dayfirst: bool | None, role: Role) -> Read | None:
    """Read texts as dates of one form, or return None if they are not dates."""
    found = {form: [date_in(text, form) for text in texts] for form in forms_among(texts)}
    if not found:
        return None
    fitting = [form for form, dates in found.items() if None not in dates]
    if not fitting:
        dates = min(found.values(), key=lambda dates: dates.count(None))
        misfit = texts[dates.index(None)]
        why = (
            f"column {name!r} holds dates, but {misfit!r} is none of the same form: write all "
            "alike, or list the column in nominal"
        )
        return (
            Read(dates, doubt=Doubt(why, misfit)) if 2 * dates.count(None) <= len(texts) else None
        )
    if len(fitting) > 1 and found[fitting[0]] != found[fitting[1]] and dayfirst is None:
        why = (
            f"in column {name!r}, dates such as {texts[0].strip()!r} could start with the day or "
            f"the month: read the file with {typed('dayfirst', True)} or "
            f"{typed('dayfirst', False)}, convert them to dates, or list the column in nominal"
        )
        return Read(found[fitting[0]], doubt=Doubt(why))
    form = next((form for form in fitting if is_day_first(form) is dayfirst), fitting[0])
    if role == "category" and len(set(found[form])) < len(texts):
        return None
    note = f"read as dates or times ({'ISO 8601' if form == ISO else form})"
    return Read(found[form], Notation(date_form=form), note)


def _read_numbers(
    words: list[object], name: str, rows: int, reading: Reading, role: Role
) -> Read | None:
    """Read words as numbers with one decimal mark and one unit, or return None if they are not."""
    figures = {word: figure_in(word) for word in words}
    if not all(figure.marks for figure in figures.values()):
        return _read_numbers_among_words(figures, name, rows) if role == "open" else None
    mark, mark_doubt = _decimal_mark(figures, name, reading)
    unit, unit_doubt = _common_unit(figures, name)
    numbers = [
        word if isinstance(word, Real | Decimal) else figure.value(mark or ".")
        for word, figure in figures.items()
    ]
    doubt = mark_doubt or unit_doubt
    if role != "measurement" and not doubt:
        are_numbers, doubt = _are_numbers(figures, numbers, mark or ".", name, role)
        if not are_numbers:
            return None
    if role != "measurement" and name in reading.text_cells and not (unit or doubt):
        if role == "category" or not _are_measured(numbers, rows):
            return None
        doubt = Doubt(
            f"column {name!r} holds numbers stored as text, such as {words[0]!r}: list it in "
            "numeric to measure them, or in nominal if they are codes"
        )
    notes = [f"read as numbers of {unit}"] if unit else []
    if any("," in figure.bare for figure in figures.values()):
        notes.append(f"commas read as {'decimal marks' if mark == ',' else 'thousands'}")
    return Read(list(numbers), Notation(mark, unit), "; ".join(notes), doubt)


def _are_measured(numbers: Sequence[Any], rows: int) -> bool:
    """Whether distinct numbers look like a measurement: they seldom repeat, or have fractions."""
    return seldom_repeat(len(numbers), rows) or any(number % 1 for number in numbers)


def _read_numbers_among_words(
    figures: Mapping[object, Figure], name: str, rows: int
) -> Read | None:
    """Read a measurement that holds a few stray words, with a doubt, or else return None.

    Left as text, such a column would pass for an identifier or for many categories.
    """
    numbers = [it.value() for it in figures.values() if it.marks]
    words = [word for word, it in figures.items() if not it.marks]
    others = sum(not _BOUND.fullmatch(str(word).strip()) for word in words)
    # Tickets and part numbers also mix digits and letters, but they have many of both and repeat.
    is_spoilt = 5 * others <= len(numbers) or 10 * len(figures) >= 9 * rows
    is_spoilt = (is_spoilt and seldom_repeat(len(figures), rows)) or any(n % 1 for n in numbers)
    if not is_spoilt or 2 * others > len(figures):
        return None
    why = (
        f"column {name!r} holds numbers, but also {listing(words, 3)}: correct or empty such "
        "cells, or list the column in nominal"
    )
    guess = [it.value() if it.marks else None for it in figures.values()]
    return Read(guess, doubt=Doubt(why, words[0]))


def _decimal_mark(
    figures: Mapping[object, Figure], name: str, reading: Reading
) -> tuple[str, Doubt | None]:
    """Return the decimal mark, or "" if neither the cells nor the file show one, and any doubt."""
    misfits = {m: next((w for w, it in figures.items() if m not in it.marks), None) for m in ".,"}
    marks = [mark for mark, misfit in misfits.items() if misfit is None]
    if not marks:
        return "", Doubt(
            f"column {name!r} mixes decimal marks, as in {misfits[',']!r} and {misfits['.']!r}: "
            "correct it, or list the column in nominal"
        )
    if len(marks) == 1:
        return marks[0], None
    if stated := reading.mark:
        return stated, None
    if unclear := next((word for word, it in figures.items() if it.is_ambiguous), None):
        return "", Doubt(
            f"column {name!r} has {unclear!r}, which could be a decimal or a number of thousands: "
            f"pass {typed('decimal', '.')} or {typed('decimal', ',')}"
        )
    return "", None


def _common_unit(figures: Mapping[object, Figure], name: str) -> tuple[str, Doubt | None]:
    """Return the unit that the cells share, or "" if there is none, and a doubt if they differ."""
    example = {it.unit: word for word, it in figures.items() if it.unit or it.bare != "0"}
    # A bare amount is in the column's currency, but a bare 0.5 may well be 50%.
    units = [unit for unit in example if unit or "%" in example]
    if len(units) > 1:
        return "", Doubt(
            f"column {name!r} mixes units, as in {example[units[0]]!r} and {example[units[1]]!r}: "
            "convert them to one, or list the column in nominal"
        )
    return units[0] if units else "", None


def _are_numbers(
    figures: Mapping[object, Figure], numbers: Sequence[object], mark: str, name: str, role: Role
) -> tuple[bool, Doubt | None]:
    """Return whether the cells are numbers rather than codes, and any doubt about that.

    Codes are padded with zeros, are very long, or differ only in spelling, as 1.1 and 1.10 do.
    """
    texts = [figure.bare for figure in figures.values()]
    if any(map(_CODE.fullmatch, texts)) and not any(mark in text for text in texts):
        return False, None
    if (are_distinct := len(set(numbers)) == len(numbers)) or role == "category":
        return are_distinct, None
    spellings = defaultdict(set)
    for number, text in zip(numbers, texts, strict=True):
        # Nobody means 1, 1.0 and +1 as different codes, so such differences are removed.
        spellings[number].add(
            re.sub(rf"^\+|^-(?=0$)|[{mark}]0*$|[^\w{mark}-]|^0(?=[{mark}])", "", text)
        )
    clashes = [sorted(found) for found in spellings.values() if len(found) > 1]
    if not clashes or len(spellings) > MOST_CATEGORY_NUMBERS:
        return not any(re.fullmatch(r"0\d+", found[0]) for found in clashes), None
    if 4 * sum(map(len, clashes)) < len(numbers) and mark in clashes[0][0]:
        return True, Doubt(
            f"column {name!r} has both {listing(clashes[0])}: list it in numeric if those are one "
            "number, or in nominal to keep them apart"
        )
    return False, None
