"""Reading the header of an Orange file.

The header gives each column a name, a type and a flag, either in three rows or as a prefix of the
name, such as ``cD#name`` for a discrete class.
"""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import zip_longest
from typing import NamedTuple

from .._table.placement import LazyFrames
from .._table.source import Source
from .loaded import Loaded

_TYPES = {"d": "discrete", "c": "continuous", "s": "string", "t": "time", "text": "string"}
_FLAGS = {"c": "class", "m": "meta", "i": "ignore", "w": "weight"}
_PREFIX = re.compile(r"(?=\w+#)([cmiw]?)([DCST]?)#(.+)")


class Declared(NamedTuple):
    """What the header says of one column: its name, and its type and flag, which may be empty."""

    name: str
    kind: str
    flag: str


def find_orange_header(rows: Sequence[Sequence[str]]) -> tuple[int, list[Declared]] | None:
    """The number of header rows and the columns they declare; None if it is not Orange's."""
    if any(prefixes := [_PREFIX.fullmatch(name) for name in rows[0]]):
        pairs = zip(rows[0], prefixes, strict=True)
        return 1, [
            _declared(m[3], m[2].lower(), m[1]) if m else Declared(n, "", "") for n, m in pairs
        ]
    if len(rows) < 3 or not any(rows[1]):
        return None
    columns = [_declared(*cells) for cells in zip_longest(*rows[:3], fillvalue="") if cells[0]]
    kinds, flags = {"", *_TYPES.values()}, {"", *_FLAGS.values()}
    # Rows of data could hold only letters such as c and d too, but a row of flags is short, or has
    # a blank cell or a whole word.
    is_typed = any(cell in _TYPES or cell in _TYPES.values() for cell in rows[1])
    is_flagged = len(rows[2]) < len(columns) or any(len(flag) != 1 for flag in rows[2])
    fits = all(column.kind in kinds and column.flag in flags for column in columns)
    return (3, columns) if fits and is_flagged and (is_typed or "class" in rows[2]) else None


def as_declared(loaded: Loaded, columns: Sequence[Declared]) -> Loaded:
    """Apply the header's types and flags to the loaded file."""

    def having(*words: str) -> list[str]:
        return [it.name for it in columns if it.kind in words or it.flag in words]

    if len(weights := having("weight")) > 1:
        raise ValueError(f"both {weights[0]!r} and {weights[1]!r} weight the rows: remove one")
    reading = replace(
        loaded.reading,
        verbatim=frozenset(having("string")),
        categories=frozenset(having("discrete")),
    )
    frame, left_out = loaded.data, having("meta", "ignore", "weight")
    assert not isinstance(frame, Source | LazyFrames)
    spelt = [name for name in having("continuous", "time") if not frame[name].dtype.is_numeric()]
    roles = {"ignore": left_out, "numeric": [name for name in spelt if name not in left_out]}
    loaded = replace(loaded, reading=reading, roles=roles, typed_by_hand=False)
    return replace(
        loaded,
        target=having("class"),
        row_names=having("meta"),
        sample_weight=next(iter(weights), None),
    )


def _declared(name: str, kind: str, flags: str) -> Declared:
    """Read one column's header cells. A type with spaces is a list of levels, so it is discrete."""
    flag = next((word for word in flags.split() if "=" not in word), "")
    kind = "discrete" if " " in kind else _TYPES.get(kind, kind)
    return Declared(name, kind, _FLAGS.get(flag, flag))
