"""Formats that declare their columns: Weka's ARFF, KEEL's dialect of it, and jMAF's ISF."""

import re
from collections.abc import Iterable, Sequence

import polars as pl

from ..._table.roles import MOST_CATEGORY_NUMBERS
from ..._table.source import distinct_names
from .cells import trimmed, typed
from .loaded import Hints, Loaded

_QUOTED = r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*\""""
_CELL = re.compile(rf"\s*({_QUOTED}|[^,]*?)\s*(?:,|$|(?=\s%))")
_ATTRIBUTE = re.compile(rf"(?i)@attribute\s+({_QUOTED}|[^\s{{]+)\s*(.*)")
_SPARSE_CELL = re.compile(rf"(\d+)\s+({_QUOTED}|[^,]*)")
_NEEDS_CARE = re.compile(r"""['"%\t]""")
_JOINT = "\x1f"


def read_arff(text: str, hints: Hints) -> Loaded:
    parts = re.split(r"(?im)^[ \t]*@data\b.*$", text, maxsplit=1)
    if len(parts) < 2:
        raise ValueError("it has no @data line, which ARFF and KEEL files need")
    head = [line.strip() for line in parts[0].split("\n")]
    declared = [found for line in head if (found := _ATTRIBUTE.match(line))]
    if not declared:
        raise ValueError("it has no @attribute lines, which ARFF and KEEL files need")
    names = distinct_names([_unquote(found[1]) for found in declared])
    levels = [
        _cells(m[1]) if (m := re.match(r"\{(.*)\}", found[2])) else None for found in declared
    ]
    # In a sparse row an absent cell is the first level, or 0. Absent text has no stated value.
    zeros = [
        values[0] if values else "?" if found[2].lower().startswith(("string", "date")) else "0"
        for values, found in zip(levels, declared, strict=True)
    ]
    records = (
        (number, _arff_record(line, zeros))
        for number, line in enumerate(map(str.strip, parts[1].split("\n")), len(head))
        if line and not line.startswith("%")
    )
    cells = _frame(records, names).with_columns(pl.all().replace("<null>", None))
    enumerated = {name for name, values in zip(names, levels, strict=True) if values}
    frame = typed(cells, ".", enumerated | hints.categories(names), ".")
    frame = frame.with_columns(_as_category(frame[name], cells[name]) for name in enumerated)
    inputs, outputs = (
        [
            name
            for line in head
            if (m := re.match(rf"(?i)@{key}s?\s+(.*)", line))
            for name in _cells(m[1])
        ]
        for key in ("input", "output")
    )
    if unknown := [name for name in inputs + outputs if name not in names]:
        raise ValueError(f"@inputs or @outputs names {unknown[0]!r}, which is no @attribute")
    ignore = [name for name in names if inputs and name not in inputs + outputs[:1]]
    return Loaded(frame, next(iter(outputs), None), {"ignore": ignore}, as_typed=lambda: cells)


def read_isf(text: str, hints: Hints) -> Loaded:
    sections: dict[str, list[tuple[int, str]]] = {}
    current: list[tuple[int, str]] = []
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        if line.startswith("**"):
            current = sections.setdefault(line.strip("* ").upper(), [])
        elif line and not line.startswith(("#", "%", "//")):
            current.append((number, line))
    if absent := [name for name in ("ATTRIBUTES", "EXAMPLES") if name not in sections]:
        raise ValueError(f"it has no **{absent[0]} section, which ISF files need")
    names, ignore, order, target = [], [], {}, None
    for _, line in sections["ATTRIBUTES"]:
        label, _, domain = (part.strip() for part in line.partition(":"))
        if label.lower() == "decision":
            target = domain
            continue
        names.append(label.lstrip("+- \t"))
        ignore += names[-1:] if label.startswith("-") else []
        if listed := re.match(r"\[(.*)\]", domain):
            order[names[-1]] = _cells(listed[1])
    preferences: dict[str, list[str]] = {"gain": [], "cost": [], "none": []}
    for number, line in sections.get("PREFERENCES", []):
        name, _, direction = (part.strip() for part in line.partition(":"))
        if direction.lower() not in preferences or name not in names:
            raise ValueError(f"line {number} must give a declared attribute gain, cost or none")
        preferences[direction.lower()].append(name)
    records = (
        (number, re.sub(r"[\s,]+", _JOINT, line.rstrip(",")))
        for number, line in sections["EXAMPLES"]
    )
    cells = _frame(records, distinct_names(names))
    frame = typed(cells, ".", {*order, *hints.categories(names)}, ".")
    order = {name: values for name, values in order.items() if name not in preferences["none"]}
    roles = {"ignore": ignore, "cost": preferences["cost"], "nominal": preferences["none"]}
    return Loaded(frame, target, roles, order, as_typed=lambda: cells)


def _frame(records: Iterable[tuple[int, str]], names: Sequence[str]) -> pl.DataFrame:
    lines = []
    for number, record in records:
        if (cells := record.count(_JOINT) + 1) != len(names):
            raise ValueError(f"line {number:,} has {cells} values for {len(names)} attributes")
        lines.append(record)
    if not lines:
        raise ValueError("it declares attributes but has no rows")
    schema = dict.fromkeys(names, pl.String)
    source = "\n".join(lines).encode()
    return trimmed(
        pl.read_csv(source, has_header=False, separator=_JOINT, quote_char=None, schema=schema)
    )


def _arff_record(line: str, zeros: list[str]) -> str:
    if line.startswith("{"):
        cells = list(zeros)
        for index, value in _SPARSE_CELL.findall(line[1 : line.rfind("}")]):
            # An index past the end lengthens the record, which is then refused by its line.
            at = min(int(index), len(zeros))
            cells[at : at + 1] = [_unquote(value.strip())]
        return _JOINT.join(cells)
    if not _NEEDS_CARE.search(line):
        return line.removesuffix(",").replace(",", _JOINT)
    return _JOINT.join(_cells(line if "," in line else line.replace("\t", ",")))


def _cells(text: str) -> list[str]:
    cells, at = [], 0
    while at < len(text) and not text[at:].lstrip().startswith("%"):
        found = _CELL.match(text, at)
        assert found is not None
        cells.append(_unquote(found[1]))
        at = found.end()
    return cells


def _unquote(cell: str) -> str:
    return re.sub(r"""\\(['"\\%])""", r"\1", cell[1:-1]) if re.fullmatch(_QUOTED, cell) else cell


def _as_category(values: pl.Series, spelling: pl.Series) -> pl.Series:
    """Declared levels stay levels, even where they look like a measurement."""
    measured = values.dtype.is_float() or (
        values.dtype.is_numeric() and values.n_unique() > MOST_CATEGORY_NUMBERS
    )
    return spelling.cast(pl.Categorical) if measured else values
