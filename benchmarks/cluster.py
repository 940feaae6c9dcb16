"""Dask, on worker processes of this machine."""

from functools import partial

import dask
import dask.array as da
import numpy as np
from distributed import Client, LocalCluster

import reducts
from reducts.datasets import make_nominal, make_ordered

from . import plain, tables
from .timing import seconds, timed, times

ROWS, COLUMNS, PARTITIONS, MEMORY_LIMIT = 10_000_000, 100, 50, 800 * 10**6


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


def traffic(client):
    """Bytes that workers have fetched from one another."""

    def fetched(dask_worker):
        return sum(transfer["total"] for transfer in dask_worker.transfer_incoming_log)

    return sum(client.run(fetched).values())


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


def out_of_core(method):
    """The result, the time on four small workers, their traffic, and one thread's time."""
    dask.config.set({"distributed.admin.low-level-log-length": None})
    chunks = (ROWS // PARTITIONS,) * PARTITIONS, (COLUMNS,)
    held = da.map_blocks(
        lambda block_id: partition(block_id[0]), chunks=chunks, meta=np.empty((0, 0), np.uint8)
    )
    labels = held.map_blocks(decide, drop_axis=1, dtype=np.int64)
    with local_cluster(4, memory_limit=MEMORY_LIMIT) as nodes, Client(nodes) as client:
        workers = set(client.nthreads())
        result, spread = timed(partial(method, held, labels, client=client))
        moved = traffic(client)
        assert set(client.nthreads()) == workers, "a worker was restarted"
    X = np.vstack([partition(seed) for seed in range(PARTITIONS)])
    with reducts.settings(threads=1):
        right, alone = timed(partial(method, X, decide(X)))
    assert result == right
    return result, spread, moved, alone


def shards(out, options):
    out.table("Call", "Attributes", "Four workers", "Between workers", "One thread, in memory")
    for method in (reducts.select, reducts.fsdh):
        result, spread, moved, alone = out_of_core(method)
        cells = f"{seconds(spread)} ({times(spread / alone)})", f"{moved / 10**6:,.0f} MB"
        out.row(f"`{method.__name__}`", len(result), *cells, seconds(alone))
