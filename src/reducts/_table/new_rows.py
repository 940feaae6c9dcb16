"""Encoding rows that the encoder has never seen, and saving all that this takes as JSON."""

import datetime
import math
from collections.abc import Mapping, Sequence
from decimal import Decimal
from typing import Any, get_args

from .._backend.base import Array, Backend
from .bins import Bins
from .columns import Column, Kind, Recoding, listing
from .encoder import Encoder
from .levels import locate
from .options import Header, Options
from .source import Source, default_names

ENCODER_FORMAT = 1
_TAGGED: dict[str, Any] = {name: getattr(datetime, name) for name in ("datetime", "date", "time")}


def find_columns(source: Source, options: Options, needed: Sequence[int]) -> dict[int, int]:
    """Where new rows hold the fitted columns: by name, or in an array by position."""
    names, width = options.header.names, len(source.names)
    if is_named := source.names != default_names(width) or source.labels == source.names:
        found = {name: index for index, name in enumerate(source.names)}
        place = {at: found[name] for at, name in enumerate(names) if name in found}
    else:
        undecided = [at for at in range(len(names)) if at not in options.decisions]
        held = {len(names): list(range(len(names))), len(undecided): undecided}.get(width, [])
        place = {at: index for index, at in enumerate(held)}
    if absent := [names[at] for at in needed if at not in place]:
        remedy = f"name their columns, or pass all {options.header.width:,} in the table's order"
        remedy = f"they have {listing(source.names)}" if is_named else remedy
        raise ValueError(f"the new rows lack {listing(absent)}: {remedy}")
    return place


def encode_new(on: Backend, encoder: Encoder, bins: Mapping[int, Bins], source: Source) -> Array:
    """Codes of shape (attributes, rows), as nominal methods see them.

    After an attribute's levels or bins comes the code for a gap, and then the one for any level
    that the encoder has not seen. A measurement always falls into some bin.
    """
    place = find_columns(source, encoder.options, encoder.attributes)
    ranks = source.rank(on, [place[at] for at in encoder.attributes])
    ranks = encoder.read_like(ranks, encoder.everything)
    recodings = []
    for attribute, (own, fitted) in enumerate(zip(ranks.columns, encoder.columns, strict=True)):
        codes = bins[attribute].locate(own) if attribute in bins else locate(own, fitted)
        recodings.append(Recoding(Column((), int(codes[-1]) + 1, "category", True), codes))
    return ranks.recoded(recodings).codes


def encoder_to_json(encoder: Encoder) -> dict[str, Any]:
    """Measurements are saved without their many levels."""
    header, measured = encoder.options.header, set(encoder.measurements)
    columns = [
        {"position": at, "kind": column.kind, "form": column.form}
        | ({} if a in measured else {"levels": to_json(column.values())})
        for a, (at, column) in enumerate(zip(encoder.attributes, encoder.columns, strict=True))
    ]
    return {
        "format": ENCODER_FORMAT,
        "names": header.names,
        "width": header.width,
        "decisions": encoder.options.decisions,
        "classes": to_json(encoder.decision.values()),
        "attributes": columns,
    }


def encoder_from_json(saved: Mapping[str, Any]) -> Encoder:
    if saved["format"] != ENCODER_FORMAT:
        raise ValueError(f"its encoder has format {saved['format']!r}, not {ENCODER_FORMAT}")

    def column(levels: object, kind: Kind, form: str = "") -> Column:
        if kind not in get_args(Kind):
            raise ValueError(f"it has a column of the unknown kind {kind!r}")
        values = from_json(levels)
        return Column(values, len(values), kind, form=form)

    entries = saved["attributes"]
    options = Options(Header(saved["names"], saved["width"]), saved["decisions"])
    measurements = [a for a, entry in enumerate(entries) if "levels" not in entry]
    columns = [column(entry.get("levels", [0]), entry["kind"], entry["form"]) for entry in entries]
    positions = [entry["position"] for entry in entries]
    classes = column(saved["classes"], "category")
    return Encoder(options, positions, columns, measurements, [], classes, 0)


def to_json(value: object) -> object:
    if isinstance(value, list | tuple):
        return list(map(to_json, value))
    if (
        value is None
        or isinstance(value, str | int)
        or (isinstance(value, float) and math.isfinite(value))
    ):
        return value
    if isinstance(value, float | Decimal):
        return {"number": str(value)}
    for tag, kind in _TAGGED.items():
        if isinstance(value, kind):
            return {tag: value.isoformat()}
    if isinstance(value, datetime.timedelta):
        return {"seconds": value.total_seconds()}
    raise TypeError(f"only text, numbers, truth values and dates can be saved, not {value!r}")


def from_json(value: object) -> Any:
    if not isinstance(value, dict):
        return tuple(map(from_json, value)) if isinstance(value, list) else value
    ((tag, text),) = value.items()
    if tag == "seconds":
        return datetime.timedelta(seconds=text)
    return Decimal(text) if tag == "number" else _TAGGED[tag].fromisoformat(text)
