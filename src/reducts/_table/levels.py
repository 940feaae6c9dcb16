"""Sorting, ordering, uniting and matching the levels of columns.

All of this runs on the host and looks only at levels, never at rows.
"""

import math
import operator
from collections import Counter
from collections.abc import Sequence
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np

from .._backend.base import HOST, Array, fetch
from .._backend.host import exceeds_floats, is_time, numpy_times, plain
from .._backend.primitives import run_edges
from .columns import Column, Kind, Notation, Recoding, Value, listing
from .text.reading import Reading, Role, read_levels
from .text.spellings import Spellings


def sort_levels(distinct: Sequence[object], *, categorical: bool = False) -> Recoding:
    """Make a column from values in any order, which may repeat or be missing.

    The recoding gives the code of each of those values, followed by the code of a gap.
    """
    values = [None if _is_missing(value) else plain(value) for value in distinct]
    if not categorical and (found := numpy_times([it for it in values if it is not None])):
        times, codes = np.unique_inverse(found[0])
        notation, ranks = Notation(has_zone=found[1]), iter(fetch(codes))
        column = Column(times, len(times), "time", len(codes) < len(values), notation=notation)
        return Recoding(
            column, [len(times) if it is None else next(ranks) for it in [*values, None]]
        )
    levels = sorted({value for value in values if value is not None}, key=_sort_key)
    kind: Kind = "category" if categorical else _kind_of(levels)
    rank = {value: code for code, value in enumerate(levels)}
    column = Column(tuple(levels), len(levels), kind, any(value is None for value in values))
    return Recoding(column, [*(rank.get(value, len(levels)) for value in values), len(levels)])


def in_order(column: Column, order: Sequence[object], name: str) -> Recoding:
    """Recode a column to follow a declared order, which must list each of its levels once."""
    order, values = [plain(value) for value in order], column.values()
    if twice := [value for value, times in Counter(order).items() if times > 1]:
        raise ValueError(f"the order of column {name!r} lists {twice[0]!r} twice")
    places = _places_in_order(column, order)
    if unknown := [value for value, index in zip(values, places, strict=True) if index < 0]:
        raise ValueError(
            f"the order of column {name!r} leaves out {listing(unknown)}: list every value, "
            "from worst to best"
        )
    value_at = dict(zip(places, values, strict=True))
    rank = {index: code for code, index in enumerate(sorted(value_at))}
    levels = tuple(value_at[index] for index in rank)
    whole_order = tuple(value_at.get(index, value) for index, value in enumerate(order))
    ordered = Column(
        levels, len(levels), "ordered", column.has_missing, whole_order, column.notation
    )
    return Recoding(ordered, [*(rank[index] for index in places), len(levels)])


def reread(column: Column, name: str, rows: int, reading: Reading, role: Role) -> Recoding | None:
    """Recode a column of text as the values that it spells. None means that nothing changes."""
    levels = column.values()
    values, notation, note, doubt = read_levels(levels, name, rows, reading, role)
    if all(map(operator.is_, values, levels)) and not doubt:
        return None
    found, codes = sort_levels([*values, *[None] * column.has_missing])
    notation = notation._replace(has_zone=found.notation.has_zone)
    return Recoding(found._replace(notation=notation, note=note, doubt=doubt), codes)


def unite(parts: Sequence[Column], name: str) -> Column:
    """Return one column with the levels of all `parts`, which describe batches of its rows."""
    first, has_missing = parts[0], any(part.has_missing for part in parts)
    if all(isinstance(part.levels, range) and part.levels == first.levels for part in parts):
        column = first
    elif arrays := _comparable_arrays([part for part in parts if part.size]):
        # Each part is sorted already, and a stable sort only has to merge such runs.
        levels = np.sort(np.concat(arrays), stable=True)
        levels = levels[run_edges(HOST, levels)[:-1]]
        is_whole = all(part.kind == "whole" for part in parts if part.size)
        kind: Kind = "time" if levels.dtype.kind in "mM" else "whole" if is_whole else "fractional"
        column = Column(levels, len(levels), kind)
    else:
        values = [value for part in parts for value in part.values()]
        column = sort_levels(values, categorical=any(p.kind == "category" for p in parts)).column
    if order := next((part.order for part in parts if part.order), None):
        column = in_order(column, order, name).column
    # A part without levels does not show how they are written.
    shown = next((part for part in parts if part.size), first)
    return column._replace(has_missing=has_missing, notation=shown.notation, note=first.note)


def locate(column: Column, among: Column) -> Array:
    """Return the code in `among` of each code of `column`, or ``among.size + 1`` if it has none."""
    unseen = among.size + 1
    if among.size and (arrays := _comparable_arrays([column, among])):
        places = np.minimum(np.searchsorted(arrays[1], arrays[0]), among.size - 1)
        return np.append(np.where(arrays[1][places] == arrays[0], places, unseen), among.size)
    code_of = {value: code for code, value in enumerate(among.values())}
    return HOST.integers([*(code_of.get(value, unseen) for value in column.values()), among.size])


def _comparable_arrays(columns: Sequence[Column]) -> list[Array]:
    """Return the columns' levels as ascending arrays, or [] unless they all compare exactly.

    There may be millions of levels, so arrays are preferred to Python values.
    """
    if any(isinstance(column.levels, tuple) for column in columns):
        return []
    arrays = [np.asarray(column.on_host().levels) for column in columns]
    if len({array.dtype.kind if array.dtype.kind in "mM" else "" for array in arrays}) > 1:
        return []
    is_mixed = len({array.dtype for array in arrays}) > 1
    return [] if is_mixed and any(map(exceeds_floats, arrays)) else arrays


def _places_in_order(column: Column, order: Sequence[Value]) -> list[int]:
    """Return the index of each level in a declared order, or -1 if it is not there.

    The order may be typed as text although the column has been read as numbers or dates.
    """
    spellings, values = Spellings(order, column.notation), column.values()
    places = list(map(spellings.find, values))
    users = Counter(places)
    # Two levels may not share a place. If several match one entry, only an exact match counts.
    return [
        -1 if place is None or (users[place] > 1 and order[place] != value) else place
        for value, place in zip(values, places, strict=True)
    ]


def _is_missing(value: object) -> bool:
    try:
        return value is None or bool(value != value)
    except TypeError:  # pandas.NA has no truth value
        return True


def _sort_key(value: Value) -> tuple[str, Any]:
    """Sort numbers first and other values by type, so that a column of mixed types has an order."""
    if isinstance(value, Real | Decimal):
        return "", value
    if isinstance(value, tuple):
        return "tuple", list(map(_sort_key, value))
    return type(value).__name__, value if isinstance(value, str) or is_time(value) else repr(value)


def _kind_of(levels: Sequence[Any]) -> Kind:
    """Return the kind of a column from its sorted levels."""
    if all(isinstance(value, Real | Decimal) for value in levels):
        whole = all(abs(value) != math.inf and value == int(value) for value in levels)
        return "whole" if whole else "fractional"
    one_type = type(levels[0]) is type(levels[-1])
    return "time" if one_type and is_time(levels[0]) else "text"
