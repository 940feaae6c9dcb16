"""When text stands for a number or a gap."""

import re
from decimal import Decimal
from numbers import Real

from .columns import Column, Value

GAPS_AMONG_NUMBERS = frozenset(
    {"", "?", "-", "na", "n/a", "nan", "null", "none", "<null>"}
    | {"#n/a", "#div/0!", "#name?", "#null!", "#num!", "#ref!", "#value!"}
)
"""Words, in lower case, that mean "missing" where all other values are numbers."""

_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")


def is_gap(value: Value) -> bool:
    return isinstance(value, str) and value.strip().lower() in GAPS_AMONG_NUMBERS


def number_in(value: Value) -> Real | Decimal | float | None:
    if isinstance(value, Real | Decimal):
        return value
    if not isinstance(value, str) or not _NUMBER.fullmatch(text := value.strip()):
        return None
    return int(text) if text.lstrip("+-").isdigit() else float(text)


def spells_fractions(column: Column) -> bool:
    """Whether text is really a measurement, as after reading "1.5" and "?" into one column."""
    if any(number_in(value) is None and not is_gap(value) for value in column.levels):
        return False
    return any((number_in(value) or 0) % 1 for value in column.levels)


def spelling(value: Value) -> object:
    if (text := str(value)).lower() in ("true", "false"):
        return text.lower()
    return text if (number := number_in(value)) is None else number
