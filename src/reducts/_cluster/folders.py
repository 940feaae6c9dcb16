"""Reading a folder of Parquet files on a cluster, which is started here if there is none."""

import logging
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from typing import Any

import polars as pl

from .._backend.choice import choose, require
from .._files.folders import Folder
from .._files.loaded import Loaded
from .._table.placement import Client, LazyFrames
from .cluster import current_client

_BYTES_PER_PARTITION = 1 << 27
"""A file is read in several partitions if it holds more than this."""


def fits_in_memory(folder: Folder) -> bool:
    """Whether a table takes at most half of the memory that this process may use."""
    return bool(2 * folder.bytes_in_memory <= require("distributed.system", "dask").MEMORY_LIMIT)


def on_a_cluster(folder: Folder, client: Client) -> Loaded:
    """Open a folder for the workers of a client to read. None is the current one, or a new one."""
    parts = [part for file in range(len(folder.files)) for part in _partitions(folder.only(file))]
    empty = folder.loaded(folder.completed(pl.DataFrame(schema=folder.schema), 0))
    data = LazyFrames(empty.names, parts, client or _any_client())
    return replace(empty, data=data)


def _partitions(file: Folder) -> list[Any]:
    """Return the delayed partitions of the one file of a folder."""
    frame = require("dask.dataframe", "dask").read_parquet(
        str(file.files[0]),
        index=False,
        dtype_backend="pyarrow",
        dataset={"partitioning": None},
        blocksize=_BYTES_PER_PARTITION,
    )
    convert = require("dask", "dask").delayed(partial(_as_read_in_memory, file), name="convert")
    return list(map(convert, frame.to_delayed()))


def _as_read_in_memory(file: Folder, rows: Any) -> Any:
    """Convert a partition from pandas, so that its types mean what they do in memory."""
    return file.loaded(file.completed(pl.from_pandas(rows), 0)).data


def _any_client() -> Client:
    with suppress(ValueError):
        return current_client()
    return _local_client()


@cache
def _local_client() -> Client:
    """Start one worker on this process's threads, which spills to the temporary folder.

    Unlike worker processes, it does not import the user's script again. Its status pages are open
    only to this machine.
    """
    distributed = require("distributed", "dask")
    options = {"n_workers": 1, "threads_per_worker": choose("numpy").threads, "processes": False}
    addresses = dict.fromkeys(("dashboard_address", "worker_dashboard_address"), "127.0.0.1:0")
    cluster = distributed.LocalCluster(silence_logs=logging.ERROR, **options, **addresses)
    return distributed.Client(cluster, set_as_default=False)
