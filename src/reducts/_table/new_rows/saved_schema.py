"""Saving a `Schema` as JSON, and loading it.

Loading checks each part, and reports a fault as a ValueError that names it.
"""

import codecs
from collections.abc import Mapping, Sequence
from decimal import Decimal
from numbers import Real
from typing import Any, get_args

from ..._backend.host import is_time
from ..columns import Column, Kind, Notation, Value
from ..options import Header
from ..text.dates import FORMS
from .known import KnownColumn
from .saved_values import from_json, to_json
from .schema import Schema


def schema_to_json(schema: Schema) -> dict[str, Any]:
    return {
        "names": schema.header.names,
        "width": schema.header.width,
        "decisions": schema.decisions,
        "classes": to_json(schema.classes),
        "numeric": schema.numeric,
        "summary_words": schema.summary_words,
        "encoding": schema.encoding,
        "separator": schema.separator,
        "identifiers": schema.identifiers,
        "doubts": schema.doubts,
        "remarks": schema.remarks,
        "attributes": [_column_to_json(at, known) for at, known in schema.columns.items()],
    }


def _column_to_json(position: int, known: KnownColumn) -> dict[str, Any]:
    return {
        "position": position,
        "kind": known.column.kind,
        "range" if known.is_measured else "levels": to_json(known.column.levels),
        "has_gaps": known.column.has_missing,
        "typical": to_json(known.typical),
        "is_float32": known.is_float32,
        "notation": known.column.notation._asdict(),
    }


def from_format_1(saved: Mapping[str, Any]) -> dict[str, Any]:
    """Bring a schema that was saved in format 1 to the current format.

    Format 1 kept no unit, range or typical value, so any unit is accepted and a gap stays a gap.
    """

    def column(entry: dict[str, Any]) -> dict[str, Any]:
        form = entry["form"]
        decimal, date_form = (form if form in forms else "" for forms in ((".", ","), FORMS))
        notation = Notation(decimal, None, date_form, has_zone=form == "UTC")._asdict()
        lacking = {"has_gaps": False, "typical": None, "is_float32": False, "notation": notation}
        return entry | lacking | ({} if "levels" in entry else {"range": []})

    lists = {
        key: list[object]()
        for key in ("numeric", "summary_words", "identifiers", "doubts", "remarks")
    }
    return {
        **saved,
        **lists,
        "encoding": "",
        "separator": "",
        "attributes": list(map(column, saved["attributes"])),
    }


def schema_from_json(saved: Mapping[str, Any]) -> Schema:
    names, width = _texts(saved["names"], "column names"), saved["width"]
    if type(width) is not int or not 0 <= len(names) - width <= 1:
        raise ValueError(f"its width of {width!r} does not fit its {len(names):,} column names")
    decisions = _positions(saved["decisions"], len(names), "its decision")
    entries = saved["attributes"]
    positions = _positions([entry["position"] for entry in entries], width, "a column in use")
    if not decisions or set(decisions) & set(positions):
        raise ValueError("it has no decision, or uses the decision in its conditions")
    if saved["encoding"]:
        codecs.lookup(saved["encoding"])
    return Schema(
        Header(names, width),
        decisions,
        _levels(saved["classes"], "its classes"),
        {at: _column(names[at], entry) for at, entry in zip(positions, entries, strict=True)},
        _positions(saved["numeric"], width, "a column of numbers"),
        _texts(saved["summary_words"], "words for totals"),
        saved["encoding"],
        saved["separator"],
        tuple(_texts(saved["identifiers"], "identifiers")),
        tuple(_texts(saved["doubts"], "doubts")),
        tuple(_texts(saved["remarks"], "remarks")),
    )


def _column(name: str, entry: Mapping[str, Any]) -> KnownColumn:
    """Load and check one column in use."""
    kind, notation = entry["kind"], Notation(**entry["notation"])
    if kind not in get_args(Kind):
        raise ValueError(f"column {name!r} is of the unknown kind {kind!r}")
    if notation.decimal not in ("", ".", ",") or notation.date_form not in ("", *FORMS):
        raise ValueError(f"column {name!r} has an unknown decimal mark or form of dates")
    if is_measured := "range" in entry:
        levels = from_json(entry["range"])
    else:
        levels = _levels(entry["levels"], f"the levels of column {name!r}")
    column = Column(levels, len(levels), kind, entry["has_gaps"], notation=notation)
    known = KnownColumn(name, column, is_measured, from_json(entry["typical"]), entry["is_float32"])
    if is_measured and len(levels) not in (0, 2):
        raise ValueError(f"the range of column {name!r} is not a pair")
    for value in (*levels * is_measured, *[known.typical] * (known.typical is not None)):
        check_value(known, value)
    return known


def check_value(known: KnownColumn, value: Value) -> None:
    """Refuse a value that the column could not have held."""
    if not known.is_measured:
        if known.position_of(value) is None:
            raise ValueError(f"column {known.name!r} has no level {value!r}")
        return
    is_number = isinstance(value, Real | Decimal)
    fits = (is_time(value) or isinstance(value, float)) if known.is_time else is_number
    if not fits or value != value:
        raise ValueError(f"column {known.name!r} has a value of the wrong kind, {value!r}")


def _levels(saved: object, what: str) -> tuple[Value, ...]:
    """Load a list of levels, which must be distinct and not missing. `what` names it in errors."""
    levels: tuple[Value, ...] = from_json(saved)
    if not isinstance(saved, list) or any(level is None or level != level for level in levels):
        raise ValueError(f"one of {what} is missing")
    if len(set(levels)) < len(levels):
        raise ValueError(f"two of {what} are alike")
    return levels


def _positions(saved: Sequence[Any], limit: int, what: str) -> list[int]:
    """Load a list of distinct positions below `limit`."""
    for at in saved:
        if type(at) is not int or not 0 <= at < limit:
            raise ValueError(f"{what} is at position {at!r}, outside 0 to {limit - 1}")
    if len(set(saved)) < len(saved):
        raise ValueError(f"{what} is listed twice")
    return list(saved)


def _texts(saved: object, what: str) -> list[str]:
    if not isinstance(saved, list) or not all(isinstance(text, str) for text in saved):
        raise ValueError(f"its {what} are not a list of texts")
    return saved
