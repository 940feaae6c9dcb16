"""Choosing the reader for a file, by the ending of its name and, for text, by how it starts."""

import gzip
import re
import zlib
from dataclasses import replace
from pathlib import Path

import polars as pl

from .._table.placement import Client
from .arff import read_arff
from .delimited import read_delimited
from .encodings import find_encoding
from .folders import Folder, is_folder, open_folder
from .isf import read_isf
from .limits import gunzip
from .loaded import Hints, Loaded
from .parquet import PARQUET_ENDINGS, read_parquet
from .workbook import read_workbook

_WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
_TEXT = (".csv", ".tsv", ".tab", ".txt", ".data", ".dat", ".arff", ".isf", "")
_ALWAYS_IN_MEMORY = 1 << 28
"""A folder that needs at most this many bytes is read without asking how much memory there is."""
_ARFF = re.compile(r"(?i)(\s*%.*\n)*\s*@(relation|attribute)\s")
_FAULTS = ValueError, LookupError, EOFError, gzip.BadGzipFile, zlib.error, pl.exceptions.PolarsError
"""The errors that mean that a file is malformed. They are raised again with the file's name."""


def open_file(name: str, hints: Hints, client: Client = None, may_spread: bool = False) -> Loaded:
    """Open a file or a folder. If `may_spread`, a folder may go to a cluster, such as `client`."""
    if client is not None and not is_folder(name) and not name.lower().endswith(PARQUET_ENDINGS):
        raise ValueError(f"only Parquet files can be read on a cluster, and {name} is none")
    if client is None and not is_folder(name):
        loaded = _open_by_ending(name, hints)
    else:
        loaded = _load_folder(open_folder(name), client, may_spread)
    return replace(loaded, reading=hints.applied_to(loaded.reading))


def _load_folder(folder: Folder, client: Client, may_spread: bool) -> Loaded:
    if client is None and (not may_spread or folder.bytes_in_memory <= _ALWAYS_IN_MEMORY):
        return folder.read()
    from .._cluster.folders import fits_in_memory, on_a_cluster

    return (
        folder.read() if client is None and fits_in_memory(folder) else on_a_cluster(folder, client)
    )


def _open_by_ending(name: str, hints: Hints) -> Loaded:
    path = Path(name).expanduser()
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    try:
        if suffix in PARQUET_ENDINGS:
            return read_parquet(path)
        if suffix in _WORKBOOKS:
            return read_workbook(path, hints)
        if suffix not in _TEXT:
            known = ", ".join([*_TEXT[:-1], *_WORKBOOKS, ".parquet"])
            raise ValueError(f"its ending is none of {known}")
        text, encoding = _decoded_text(path, hints)
        loaded = _read_text(text, suffix, hints)
    except _FAULTS as error:
        raise ValueError(f"cannot read {name}: {error}") from error
    is_guess = not (hints.encoding or encoding.lower().startswith("utf"))
    notes = (f"Read as {encoding}; if letters look wrong, name its encoding.",) * is_guess
    reading = replace(loaded.reading, encoding=encoding, notes=notes + loaded.reading.notes)
    return replace(loaded, reading=reading)


def _read_text(text: str, suffix: str, hints: Hints) -> Loaded:
    if suffix == ".isf":
        return read_isf(text)
    if suffix == ".arff" or _ARFF.match(text):
        return read_arff(text)
    if re.search(r"(?m)^\\beginheader", text[:99999]):
        raise ValueError(
            "it is in Rseslib's format, which is not supported: save it as ARFF or CSV"
        )
    return read_delimited(text, hints, usually_headed=suffix not in (".data", ".dat"))


def _decoded_text(path: Path, hints: Hints) -> tuple[str, str]:
    """The file's text, unpacked and with plain line breaks, and the name of its encoding."""
    data = gunzip(path) if path.suffix.lower() == ".gz" else path.read_bytes()
    text = data.decode(encoding := hints.encoding or find_encoding(data, hints.schema))
    text = text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text
    return text.removeprefix("\ufeff").removesuffix("\x1a"), encoding
