"""Which texts are dates or times, in one form throughout."""

import datetime
import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, Literal, NamedTuple, TypeAlias

Role: TypeAlias = Literal["open", "category", "measurement"]
"""What the user has called a column."""

_ISO = re.compile(r"\d{4}-\d\d-\d\d([T ]\d.*)?|\d\d:\d\d(:\d\d(\.\d+)?)?")
_DATELIKE = re.compile(r"\d+[-/.]\d+[-/.]\d|\d\d:\d\d|\d+[- ][A-Za-z]+[- ]\d|[A-Za-z]+ \d+, \d")
_DAYS = (
    "%d/%m/%Y", "%m/%d/%Y", "%d/%m/%y", "%m/%d/%y", "%d-%m-%Y", "%m-%d-%Y", "%d.%m.%Y", "%Y/%m/%d",
    "%Y-%m-%d", "%Y.%m.%d", "%d %b %Y", "%d %B %Y", "%d-%b-%Y", "%d-%b-%y", "%b %d, %Y",
    "%B %d, %Y",
)  # fmt: skip
_CLOCKS = ("", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p")


class Read(NamedTuple):
    values: Sequence[object]
    form: str = ""
    """The decimal mark or the date format, so that further rows are read alike."""
    note: str = ""


def read_dates(
    words: Sequence[object], name: str, dayfirst: bool | None, form: str | None, role: Role
) -> Read | None:
    """None unless they are dates. `form` is one that other rows of the column had."""
    sample = words[:: 1 + len(words) // 16]
    if 2 * sum(bool(_DATELIKE.match(str(word).strip())) for word in sample) < len(sample):
        return None
    texts = [str(word).strip() for word in words]
    forms = [f for f in ("ISO", *_DAYS) if any(_parsed(str(word).strip(), f) for word in sample)]
    found = {it: [_parsed(text, it) for text in texts] for it in forms}
    fitting = [it for it in forms if None not in found[it]]
    if len(fitting) > 1 and found[fitting[0]] != found[fitting[1]]:
        lead = {True: "%d", False: "%m", None: form or "?"}[dayfirst]
        if not (fitting := [it for it in fitting if it.startswith(lead)]) and role != "category":
            raise ValueError(
                f"in column {name!r}, dates such as {texts[0]!r} could start with the day or the "
                "month: pass dayfirst to read, convert them, or list the column in nominal"
            )
    if fitting and (role != "category" or len(set(found[fitting[0]])) == len(texts)):
        how = "ISO 8601" if fitting[0] == "ISO" else fitting[0]
        return Read(found[fitting[0]], fitting[0], f"read as dates or times ({how})")
    best = min(found.values(), key=lambda dates: dates.count(None), default=[None] * len(texts))
    if role != "category" and 2 * best.count(None) <= len(texts):
        raise ValueError(
            f"column {name!r} holds dates, but {texts[best.index(None)]!r} is none of the same "
            "form: write all alike, or list the column in nominal"
        )
    return None


def _parsed(text: str, form: str) -> object:
    if form == "ISO":
        kind: Any = datetime.time if text[2:3] == ":" else datetime.date
        with suppress(ValueError):
            kind = datetime.datetime if len(text) > 10 and kind is datetime.date else kind
            return kind.fromisoformat(text) if _ISO.fullmatch(text) else None
        return None
    for clock in _CLOCKS[1:] if ":" in text else _CLOCKS[:1]:
        with suppress(ValueError):
            found = datetime.datetime.strptime(text, form + clock)
            return found if clock else found.date()
    return None
