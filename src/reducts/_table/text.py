"""The one place where text becomes a number, a truth value, a date or a gap."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from numbers import Real
from typing import Any, NamedTuple

from .columns import MOST_CATEGORY_NUMBERS, listing, seldom_repeat
from .dates import Read, Role, read_dates

BLANKS = frozenset({"", "?"})
GAPS = BLANKS.union(
    [".", "-", "--", "–", "—", "na", "n/a", "n.a.", "nan", "nat", "null", "none", "<null>", "<na>"],
    ["#n/a", "#div/0!", "#name?", "#null!", "#num!", "#ref!", "#value!"],
)
"""Words, in lower case, that mean "missing" where all other values are numbers or dates."""

PLAIN_WHOLE = r"-?(?:0|[1-9][0-9]{0,17})"
PLAIN_FRACTIONAL = rf"{PLAIN_WHOLE}(?:\.[0-9]+)?(?:[eE][+-]?[0-9]{{1,2}})?"
"""What means the same to everyone, so that a file's parser may convert it on the way in."""

_UNIT = re.compile(r"[$€£¥₹%]|(?<=\d) [^\W\d][^\s\d]{0,5}$")
_FIGURES = {
    mark: re.compile(
        rf"[+-]?(((([1-9]\d?({other}\d\d)+|[1-9]\d{{0,2}})([{other} '\u2019]\d{{3}})+|\d+)"
        rf"([{mark}]\d*)?|[{mark}]\d+)(e[+-]?(\d\d?|[0-2]\d\d))?|inf|infinity)",
        re.I | re.A,
    )
    for mark, other in ((".", ","), (",", r"\."))
}
_EVIDENT = re.compile(r"-?\d+(\.(\d\d?|\d{4,}))?", re.A)
"""Most cells: whole, or with a point that cannot stand for thousands."""
_CODE = re.compile(r"0\d{2,}|\d{19,}")
_BOUND = re.compile(r"[<>≤≥~]=? ?[\d.,]+")
_TRUTHS = {"true": True, "false": False}
_SAMPLED_LEVELS = 64


@dataclass(frozen=True)
class Reading:
    """What a file, or the user who opens it, says about its cells."""

    decimal: str | None = None
    usual_mark: str | None = "."
    """Has the last word on 1,234."""
    dayfirst: bool | None = None
    verbatim: frozenset[str] = frozenset()
    """Columns that are declared to be text."""
    text_cells: frozenset[str] = frozenset()
    """Columns of a workbook whose cells are all text."""
    categories: frozenset[str] = frozenset()
    is_file: bool = False
    notes: tuple[str, ...] = ()


class Figure(NamedTuple):
    bare: str
    unit: str
    marks: str
    """The decimal marks under which it is a number."""

    def value(self, mark: str) -> int | float:
        text = re.sub(rf"[^\w{mark}+-]", "", self.bare).replace(",", ".")
        return int(text) if text.lstrip("+-").isdigit() else float(text)


def figure_in(cell: object) -> Figure:
    if isinstance(cell, str) and _EVIDENT.fullmatch(cell):
        return Figure(cell, "", "." if "." in cell else ".,")
    text = unicodedata.normalize("NFKC", str(cell)).strip().replace("−", "-")
    unit = "".join(_UNIT.findall(text)).strip()
    bare = re.sub(r"^\((.*)\)$", r"-\1", _UNIT.sub("", text).strip()).replace("- ", "-")
    return Figure(bare, unit, "".join(m for m, it in _FIGURES.items() if it.fullmatch(bare)))


def is_gap(cell: object) -> bool:
    return isinstance(cell, str) and cell.strip().lower() in GAPS


def is_blank(cell: object) -> bool:
    return isinstance(cell, str) and cell.strip() in BLANKS


def evident_mark(cells: Iterable[str]) -> str | None:
    """The decimal mark, if some cells could not be thousands and they all agree."""
    marks = {figure_in(cell).marks for cell in cells if "." in cell or "," in cell} & {".", ","}
    return marks.pop() if len(marks) == 1 else None


def folded(word: str) -> str:
    """The same for a word in any case, spacing or width, and with a final full stop."""
    plain = " ".join(unicodedata.normalize("NFKC", word).split())
    return word if figure_in(word).marks else plain.lower().removesuffix(".") or plain


def spelling(value: object) -> object:
    """The same for a number or a truth value as for its text."""
    if (text := str(value)).lower() in _TRUTHS:
        return text.lower()
    figure = figure_in(text)
    return figure.value(".") if "." in figure.marks and figure.bare == text else text


def read_levels(
    levels: Sequence[object], name: str, rows: int, reading: Reading, role: Role
) -> Read:
    """What each level stands for. Text stays text unless all of it is one other kind of thing."""
    words = [level for level in levels if not is_gap(level)]
    sample = words[:: 1 + len(words) // _SAMPLED_LEVELS]
    found = None
    if words and all(str(word).strip().lower() in _TRUTHS for word in words):
        truths = [_TRUTHS[str(word).strip().lower()] for word in words]
        found = None if role == "category" and len(set(truths)) < len(words) else Read(truths)
    elif role == "measurement" or any(figure_in(word).marks for word in sample):
        found = _numbers(words, name, rows, reading, role)
    if found is None and words:
        found = read_dates(words, name, reading.dayfirst, reading.decimal, role)
    if found is None and role == "measurement":
        word = next((word for word in words if not figure_in(word).marks), None)
        if word is not None:
            raise ValueError(f"column {name!r} must hold numbers or dates, but it holds {word!r}")
        found = Read([])
    if found is None:
        blanks = list(filter(is_blank, levels))
        return Read([None if level in blanks else level for level in levels], "", _gaps(blanks))
    value_of = dict(zip(words, found.values, strict=True))
    note = "; ".join(filter(None, [found.note, _gaps([it for it in levels if is_gap(it)])]))
    return Read([value_of.get(level) for level in levels], found.form, note)


def _gaps(words: Sequence[object]) -> str:
    words = [word for word in words if word]
    return f"{listing(words)} read as missing" if words else ""


def _numbers(
    words: list[object], name: str, rows: int, reading: Reading, role: Role
) -> Read | None:
    figures = {word: figure_in(word) for word in words}
    try:
        if not all(figure.marks for figure in figures.values()):
            if role == "open":
                _refuse_words_among_numbers(figures, rows)
            return None
        mark, unit = _mark(figures, reading), _unit(figures)
    except ValueError as error:
        if role == "category":
            return None
        raise ValueError(f"column {name!r} {error}") from None
    numbers = [w if isinstance(w, Real | Decimal) else it.value(mark) for w, it in figures.items()]
    if role != "measurement" and not _are_numbers(figures, numbers, mark, name, role):
        return None
    if role != "measurement" and name in reading.text_cells and not unit:
        if role == "open" and _are_measured(numbers, rows):
            raise ValueError(
                f"column {name!r} holds numbers stored as text, such as {words[0]!r}: list it in "
                "numeric to measure them, or in nominal if they are codes"
            )
        return None
    notes = [f"read as numbers of {unit}"] if unit else []
    if any("," in figure.bare for figure in figures.values()):
        notes.append(f"commas read as {'decimal marks' if mark == ',' else 'thousands'}")
    return Read(list(numbers), mark, "; ".join(notes))


def _are_measured(numbers: Sequence[Any], rows: int) -> bool:
    return seldom_repeat(len(numbers), rows) or any(number % 1 for number in numbers)


def _refuse_words_among_numbers(figures: Mapping[object, Figure], rows: int) -> None:
    """As text, a measurement would pass for an identifier, or for very many categories."""
    numbers = [it.value(it.marks[0]) for it in figures.values() if it.marks]
    words = [word for word, it in figures.items() if not it.marks]
    others = sum(not _BOUND.fullmatch(str(word).strip()) for word in words)
    # Tickets and part numbers also mix digits and letters, but they have many of both and repeat.
    is_spoilt = 5 * others <= len(numbers) or 10 * len(figures) >= 9 * rows
    is_spoilt = (is_spoilt and seldom_repeat(len(figures), rows)) or any(n % 1 for n in numbers)
    if is_spoilt and 2 * others <= len(figures):
        raise ValueError(
            f"holds numbers, but also {listing(words, 3)}: correct or empty such cells, or list "
            "the column in nominal"
        )


def _mark(figures: Mapping[object, Figure], reading: Reading) -> str:
    misfits = {m: next((w for w, it in figures.items() if m not in it.marks), None) for m in ".,"}
    marks = [mark for mark, misfit in misfits.items() if misfit is None]
    if not marks:
        raise ValueError(
            f"mixes decimal marks, as in {misfits[',']!r} and {misfits['.']!r}: correct it, or "
            "list the column in nominal"
        )
    if stated := next((m for m in (reading.decimal, reading.usual_mark) if m in marks), None):
        return stated
    marked = [word for word, it in figures.items() if "." in it.bare or "," in it.bare]
    if len(marks) > 1 and marked:
        raise ValueError(
            f"has {marked[0]!r}, which could be a decimal or a number of thousands: pass "
            'decimal="." or decimal=","'
        )
    return marks[0]


def _unit(figures: Mapping[object, Figure]) -> str:
    example = {it.unit: word for word, it in figures.items() if it.unit or it.bare != "0"}
    # A bare amount is in the column's currency, but a bare 0.5 may well be 50%.
    units = [unit for unit in example if unit or "%" in example]
    if len(units) > 1:
        raise ValueError(
            f"mixes units, as in {example[units[0]]!r} and {example[units[1]]!r}: convert them to "
            "one, or list the column in nominal"
        )
    return units[0] if units else ""


def _are_numbers(
    figures: Mapping[object, Figure], numbers: Sequence[object], mark: str, name: str, role: Role
) -> bool:
    """Not if they are codes: padded, very long, or different only in how they are spelt."""
    texts = [figure.bare for figure in figures.values()]
    if any(map(_CODE.fullmatch, texts)) and not any(mark in text for text in texts):
        return False
    if len(set(numbers)) == len(numbers):
        return True
    if role == "category":
        return False
    spellings = defaultdict(set)
    for number, text in zip(numbers, texts, strict=True):
        # No one tells 1 from 1.0 or from +1.
        spellings[number].add(
            re.sub(rf"^\+|^-(?=0$)|[{mark}]0*$|[^\w{mark}-]|^0(?=[{mark}])", "", text)
        )
    clashes = [sorted(found) for found in spellings.values() if len(found) > 1]
    if not clashes or len(spellings) > MOST_CATEGORY_NUMBERS:
        return not any(re.fullmatch(r"0\d+", found[0]) for found in clashes)
    if 4 * sum(map(len, clashes)) < len(numbers) and mark in clashes[0][0]:
        raise ValueError(
            f"column {name!r} has both {listing(clashes[0])}: list it in numeric if those are one "
            "number, or in nominal to keep them apart"
        )
    return False
