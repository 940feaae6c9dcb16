"""Reading a Parquet file, with what pandas noted in it about its columns."""

import json
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl

from .._table.text.reading import Reading
from .loaded import Loaded, columns_of

PARQUET_ENDINGS = (".parquet", ".pq")


def read_parquet(path: Path) -> Loaded:
    with path.open("rb") as file:
        return as_loaded(pl.read_parquet(file), described_by_pandas(path))


def described_by_pandas(path: Path) -> dict[str, Any]:
    with path.open("rb") as file:
        return dict(json.loads(pl.read_parquet_metadata(file).get("pandas", "{}")))


def as_loaded(frame: pl.DataFrame, described: dict[str, Any]) -> Loaded:
    # Only pandas' metadata says which numbers were categories. Their order is not stored.
    categorical = [
        frame.get_column(it["field_name"]).cast(pl.String).cast(pl.Categorical)
        for it in described.get("columns", [])
        if it["pandas_type"] == "categorical" and it["field_name"] in frame.columns
    ]
    frame = frame.with_columns(categorical)
    # pandas stores its index after the columns, where it would pass for the decision.
    index = [name for name in described.get("index_columns", []) if isinstance(name, str)]
    columns = [name for name in frame.columns if name not in index]
    return Loaded(
        frame,
        partial(columns_of, frame),
        Reading(),
        columns[-1:] if index else (),
        {"ignore": index},
        row_names=index,
    )
