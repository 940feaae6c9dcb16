"""A table that lies in several Parquet files: all those of a folder, or all that match a pattern.

A folder named like ``year=2026`` gives the files within it a column of that value, as in Hive.
"""

import glob
import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import polars as pl

from .._table.columns import listing
from .loaded import Loaded
from .parquet import PARQUET_ENDINGS, as_loaded, described_by_pandas

_BYTES_PER_CELL = 32
"""About what a cell takes in memory while it is read and ranked."""


@dataclass(frozen=True)
class Folder:
    """Files that have been checked to hold the same columns."""

    root: Path
    files: list[Path]
    schema: dict[str, pl.DataType]
    """The columns that are stored in the files."""
    keys: pl.DataFrame
    """The columns that the folders' names give, with one row for each file."""
    rows: int
    described: dict[str, Any]
    """What pandas noted in the first file."""

    @property
    def bytes_in_memory(self) -> int:
        return self.rows * (len(self.schema) + self.keys.width) * _BYTES_PER_CELL

    def completed(self, frame: pl.DataFrame, file: int) -> pl.DataFrame:
        """Give rows of one file the common order and types, and the columns of its folders."""
        own = pl.DataFrame([frame.get_column(name).cast(it) for name, it in self.schema.items()])
        return own.hstack([key.new_from_index(file, len(own)) for key in self.keys])

    def loaded(self, frame: pl.DataFrame) -> Loaded:
        """Present completed rows as a file's. By default the last stored column is the decision."""
        loaded = as_loaded(frame, self.described)
        stored = [name for name in self.schema if name not in loaded.row_names]
        return replace(loaded, last=stored[-1])

    def only(self, file: int) -> "Folder":
        """Return the folder of just one of the files."""
        return replace(self, files=self.files[file : file + 1], keys=self.keys.slice(file, 1))

    def read_file(self, file: int) -> pl.DataFrame:
        with self.files[file].open("rb") as data:
            return self.completed(pl.read_parquet(data), file)

    def read(self) -> Loaded:
        return self.loaded(pl.concat(map(self.read_file, range(len(self.files)))))


def is_folder(name: str) -> bool:
    """Whether a name stands for several files. A file's own name may hold brackets too."""
    path = Path(name).expanduser()
    return path.is_dir() or (not path.exists() and glob.escape(name) != name)


def open_folder(name: str) -> Folder:
    """Find the files in natural order, and refuse any whose columns differ from the first's."""
    path = Path(name).expanduser()
    root = next(folder for folder in (path, *path.parents) if folder.is_dir())
    pattern = glob.escape(path.name) if path.is_file() else str(path.relative_to(root))
    matches = [root] if path.is_dir() else root.glob(pattern)
    found = {it for match in matches for it in (match, *match.rglob("*"))}
    files = sorted((it for it in found if _is_data(it, root)), key=_natural_order)
    if not files:
        raise ValueError(f"found no Parquet files in {name}: only those can be read together")
    schemas, lengths = zip(*map(_schema_and_rows, files), strict=True)
    common: dict[str, tuple[pl.DataType, Path]] = {}
    for file, schema in zip(files, schemas, strict=True):
        _check_names(file, list(schema), files[0], list(schemas[0]))
        for column, dtype in schema.items():
            # A column that is empty throughout a file may have been saved without a type.
            if column not in common or common[column][0] == pl.Null:
                common[column] = dtype, file
            elif dtype not in (common[column][0], pl.Null):
                usual, other = common[column]
                raise ValueError(f"column {column!r} is {dtype} in {file}, but {usual} in {other}")
    stored = {column: dtype for column, (dtype, _) in common.items()}
    return Folder(
        root, files, stored, _keys(files, root, stored), sum(lengths), described_by_pandas(files[0])
    )


def _is_data(file: Path, root: Path) -> bool:
    """Whether this is a Parquet file, other than the hidden and unfinished ones of Spark."""
    parts = file.relative_to(root).parts
    is_hidden = any(part.startswith(("_", ".")) and "=" not in part for part in parts)
    return file.suffix.lower() in PARQUET_ENDINGS and file.is_file() and not is_hidden


def _natural_order(file: Path) -> list[int | str]:
    """A key by which part.2 comes before part.10."""
    pieces = re.split(r"([0-9]+)", file.as_posix())
    return [int(piece) if at % 2 else piece for at, piece in enumerate(pieces)]


def _schema_and_rows(file: Path) -> tuple[pl.Schema, int]:
    try:
        scan = pl.scan_parquet(file, glob=False, hive_partitioning=False)
        return scan.collect_schema(), scan.select(pl.len()).collect().item()
    except pl.exceptions.PolarsError as error:
        raise ValueError(f"cannot read {file}: {error}") from error


def _check_names(file: Path, names: list[str], first: Path, usual: list[str]) -> None:
    for has, lacks, own, others in ((first, file, usual, names), (file, first, names, usual)):
        if extra := sorted(set(own).difference(others)):
            raise ValueError(f"{lacks} lacks the column {listing(extra)}, which {has} has")


def _keys(files: list[Path], root: Path, stored: dict[str, pl.DataType]) -> pl.DataFrame:
    """Return the columns that the names of the files' folders give, unless the files hold them."""
    folders = (file.relative_to(root).parts[:-1] for file in files)
    splits = ([name.partition("=") for name in names if "=" in name] for names in folders)
    pairs = [{unquote(key): unquote(value) for key, _, value in own} for own in splits]
    for file, own in zip(files, pairs, strict=True):
        _check_names(file, list(own), files[0], list(pairs[0]))
    columns = {
        name: [None if own[name] == "__HIVE_DEFAULT_PARTITION__" else own[name] for own in pairs]
        for name in pairs[0]
        if name not in stored
    }
    return pl.DataFrame(columns, dict.fromkeys(columns, pl.String))
