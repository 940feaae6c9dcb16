"""From a path to its reader."""

import gzip
import io
import json
import re
import zlib
from pathlib import Path
from typing import Any

import polars as pl

from ..._backend.choice import require
from ..._table.levels import listing
from .arff import read_arff, read_isf
from .cells import typed
from .delimited import read_delimited
from .layout import SAMPLE_ROWS, find_layout, named
from .loaded import Hints, Loaded

_WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
# A table has too few words to tell code pages apart, so the Western one stands for them all.
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")
_TEXT = (".csv", ".tsv", ".tab", ".txt", ".data", ".dat", ".arff", ".isf", "")


def open_file(name: str, hints: Hints) -> Loaded:
    path = Path(name).expanduser()
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    try:
        if suffix in (".parquet", ".pq"):
            return _read_parquet(path)
        if suffix in _WORKBOOKS:
            return _read_workbook(path, hints)
        if suffix not in _TEXT:
            known = ", ".join([*_TEXT[:-1], *_WORKBOOKS, ".parquet"])
            raise ValueError(f"its ending is none of {known}")
        text = _text(path, hints.encoding)
        if suffix == ".isf":
            return read_isf(text, hints)
        if suffix == ".arff" or (
            suffix == ".dat" and re.search(r"(?im)^\s*@attribute", text[:99999])
        ):
            return read_arff(text, hints)
        return read_delimited(text, hints, usually_headed=suffix not in (".data", ".dat"))
    except (
        ValueError,
        LookupError,
        EOFError,
        gzip.BadGzipFile,
        zlib.error,
        pl.exceptions.PolarsError,
    ) as error:
        raise ValueError(f"cannot read {name}: {error}") from error


def _text(path: Path, encoding: str | None) -> str:
    data = path.read_bytes()
    data = gzip.decompress(data) if path.suffix.lower() == ".gz" else data
    text = data.decode(encoding or _detect(data))
    text = text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text
    return text.removeprefix("\ufeff").removesuffix("\x1a")


def _detect(data: bytes) -> str:
    chardet = require("chardet", "files")
    found = chardet.detect(data, max_bytes=len(data) + 1, include_encodings=_ENCODINGS)
    return str(found["encoding"] or "utf-8")


def _read_parquet(path: Path) -> Loaded:
    data = path.read_bytes()
    frame = pl.read_parquet(io.BytesIO(data))
    described = json.loads(pl.read_parquet_metadata(io.BytesIO(data)).get("pandas", "{}"))
    # Only this note says which numbers were categories. Their order is not stored.
    categorical = [
        c["field_name"] for c in described.get("columns", []) if c["pandas_type"] == "categorical"
    ]
    frame = frame.with_columns(pl.col(categorical).cast(pl.String).cast(pl.Categorical))
    # pandas stores its index after the columns, where it would pass for the decision.
    index = [name for name in described.get("index_columns", []) if isinstance(name, str)]
    columns = [name for name in frame.columns if name not in index]
    return Loaded(frame, columns[-1] if columns else None, {"ignore": index}, row_names=index)


def _read_workbook(path: Path, hints: Hints) -> Loaded:
    calamine = require("python_calamine", "files")
    try:
        with path.open("rb") as file:
            workbook = calamine.CalamineWorkbook.from_filelike(file)
        values = _sheet(workbook, hints.sheet, has_merges=path.suffix.lower() != ".ods")
    except calamine.CalamineError as error:
        raise ValueError(f"it is not a readable workbook ({error})") from error
    rows = [[_spelt(value) for value in row] for row in values]
    layout = find_layout(rows[:SAMPLE_ROWS], hints.header, True)
    schema = {str(at): pl.String for at in range(len(rows[0]))}
    frame = named(pl.DataFrame(rows[layout.start :], schema=schema, orient="row"), layout.header)
    frame = typed(frame, hints.decimal or ".", hints.categories(frame.columns), ".")
    return Loaded(frame, typed_by_hand=True)


def _sheet(workbook: Any, wanted: str | int | None, *, has_merges: bool) -> Any:
    names = workbook.sheet_names
    if wanted is not None:
        if wanted not in [*names, *range(len(names))]:
            raise ValueError(f"it has no sheet {wanted!r}, only {listing(names)}")
        names = [wanted if isinstance(wanted, str) else names[wanted]]
    sheets = {
        name: workbook.get_sheet_by_name(name, load_merged_cells=has_merges) for name in names
    }
    tables = [name for name, sheet in sheets.items() if min(sheet.width, sheet.height) > 1]
    if len(tables) > 1:
        raise ValueError(f"several sheets hold a table ({listing(tables)}): name one with sheet")
    sheet = sheets[(tables or names)[0]]
    rows, (top, left) = sheet.to_python(), sheet.start or (0, 0)
    # A cell that is merged down a column holds for each of its rows.
    for (first, column), (last, last_column) in sheet.merged_cell_ranges or ():
        if column == last_column and first >= top and 0 <= column - left < sheet.width:
            for row in rows[first - top + 1 : last - top + 1]:
                row[column - left] = rows[first - top][column - left]
    return rows


def _spelt(value: Any) -> str:
    whole = isinstance(value, float) and value.is_integer() and abs(value) < 1e18
    return str(int(value) if whole else value).strip()
