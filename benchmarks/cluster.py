"""Dask, on worker processes of this machine."""

import glob
import json
import re
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import dask.array as da
import dask.dataframe as dd
import numpy as np
import polars as pl
from distributed import Client, LocalCluster, wait

import reducts
from reducts.datasets import make_nominal, make_ordered

from . import plain, tables
from .timing import seconds, timed, times

ROWS, COLUMNS, PARTITIONS = 10_000_000, 100, 50
ROWS_PER_FILE, FILES = 1_000_000, 50


def local_cluster(workers, **options):
    return LocalCluster(
        n_workers=workers,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        silence_logs=40,
        **options,
    )


def partition(seed):
    return make_nominal(ROWS // PARTITIONS, COLUMNS, relevant=0, dtype=np.uint8, seed=seed)[0]


def decide(X):
    """Six columns decide, and two others scramble one label in sixteen."""
    return (X[:, :6] @ np.array([1, 2, 4, 7, 8, 10]) // 5 + (X[:, 50] + X[:, 51] == 0)) % 3


def cluster(out, options):
    X, y = make_ordered(200_000, 16, missing=0.03)
    right, elapsed = reducts.dominance_sums(X, y), []
    for workers in (1, 2):
        with local_cluster(workers) as nodes, Client(nodes) as client:
            sums, best = timed(partial(reducts.dominance_sums, X, y, client=client), budget=12)
            assert plain.same(sums, right)
            elapsed.append(best)
    out.text(
        f"`dominance_sums` of {tables.size(X)} takes {seconds(elapsed[0])} on one single-threaded "
        f"worker and {seconds(elapsed[1])} on two: **{times(elapsed[0] / elapsed[1])}**."
    )


def shards(out, options):
    X = np.vstack([partition(seed) for seed in range(PARTITIONS)])
    y, chunks = decide(X), ((ROWS // PARTITIONS,) * PARTITIONS, (COLUMNS,))
    out.table("Call", "Attributes", "One thread, in memory", "Two workers")
    with local_cluster(2, memory_limit="8GiB") as nodes, Client(nodes) as client:
        held = da.map_blocks(lambda block_id: partition(block_id[0]), chunks=chunks, meta=X[:0, :0])
        wait(stored := client.persist([held, held.map_blocks(decide, drop_axis=1, dtype=np.int64)]))
        for method in (reducts.select, reducts.fsdh):
            with reducts.settings(threads=1):
                right, alone = timed(partial(method, X, y))
            result, spread = timed(partial(method, *stored, client=client))
            assert result == right
            out.row(
                f"`{method.__name__}`",
                len(result),
                seconds(alone),
                f"{seconds(spread)} ({times(spread / alone)})",
            )


def loans(number):
    """One file of a table whose class depends on income, debt, job and late."""
    generator, size = np.random.default_rng(number), ROWS_PER_FILE

    def pick(words):
        return pl.Series(words).gather(generator.integers(len(words), size=size))

    frame = pl.DataFrame(
        {
            "loan_id": number * size + np.arange(size),
            "opened": np.datetime64("2015-01-01") + generator.integers(3650, size=size),
            "income": generator.lognormal(10, 0.5, size).round(2),
            "debt": generator.lognormal(size=size),
            "balance": np.where(generator.random(size) < 0.05, np.nan, generator.normal(size=size)),
            "usage": generator.random(size, np.float32),
            "age": generator.integers(18, 90, size),
            "late": generator.poisson(0.3, size),
            "job": pick(["clerk", "nurse", "pilot", "farmer", "teacher", None]),
            "town": pick([f"town {at}" for at in range(500)]),
            "owner": generator.random(size) < 0.6,
        }
    )
    risk = pl.col("debt").log() - 2 * (pl.col("income").log() - 10) + pl.col("late")
    risk += pl.col("job").eq_missing("pilot") + pl.Series(generator.logistic(size=size))
    return frame.with_columns(
        status=pl.when(risk > 3).then(pl.lit("bad")).otherwise(pl.lit("good"))
    )


def _in_fresh_process(job, pattern, address):
    """The seconds and the peak resident memory of a calling process."""
    command = sys.executable, "-m", "benchmarks.cluster", job, str(pattern), address
    return json.loads(subprocess.check_output(command, cwd=Path(__file__).parents[1]))


def _call(job, pattern, address):
    with Client(address) as client:
        started = time.perf_counter()
        if job == "read":
            dd.read_parquet(sorted(glob.glob(pattern))).map_partitions(
                lambda rows: len(rows), meta=(None, int)
            ).sum().compute()
        else:
            found = getattr(reducts, job)(reducts.read(pattern, client=client))
            names = set(found if job == "select" else found.columns)
            assert names == {"income", "debt", "job", "late"}, names
        elapsed = time.perf_counter() - started
    return elapsed, int(
        re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]
    ) >> 10


def parquet(out, options):
    out.table("Rows × 12", "Dask reads it", "`select`", "`rules`", "Memory of the calling process")
    with tempfile.TemporaryDirectory() as folder:
        for number in range(FILES):
            loans(number).write_parquet(Path(folder, f"{number:02}.parquet"), compression="snappy")
        with local_cluster(2, memory_limit="2GiB") as nodes:
            workers, patterns = set(nodes.scheduler.workers), {FILES // 10: "0[0-4]", FILES: "*"}
            call = partial(_in_fresh_process, address=nodes.scheduler_address)
            # The workers import their libraries in these first calls.
            for job in ("read", "select", "rules"):
                call(job, Path(folder, "0[0-4].parquet"))
            for files, pattern in patterns.items():
                (read, _), *ours = (
                    call(job, Path(folder, f"{pattern}.parquet"))
                    for job in ("read", "select", "rules")
                )
                cells = (f"{seconds(elapsed)} ({times(elapsed / read)})" for elapsed, _ in ours)
                memory = ", ".join(f"{size:,} MiB" for _, size in ours)
                out.row(f"{files * ROWS_PER_FILE:,}", seconds(read), *cells, memory)
            assert set(nodes.scheduler.workers) == workers, "a worker was restarted"


if __name__ == "__main__":
    print(json.dumps(_call(*sys.argv[1:])))
