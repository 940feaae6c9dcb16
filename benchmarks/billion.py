"""python -m benchmarks.billion [ROWS]: `select` and `fsdh` on generated rows, with 8 GiB in all.

This is no part of the suite. It needs about 30 bytes of temporary disk space for each row.
"""

import sys
import threading
import time

import dask.array as da
import numpy as np
import psutil
from distributed import Client

import reducts

from .cluster import local_cluster

ROWS_PER_PARTITION, COLUMNS, PLANTED = 4_000_000, 10, ("x1", "x3", "x4", "x8")


def partition(block_id):
    generator = np.random.default_rng(block_id[0])
    return generator.integers(4, size=(ROWS_PER_PARTITION, COLUMNS), dtype=np.uint8)


def decide(X):
    return (X[:, 1] + X[:, 3] + X[:, 4] + X[:, 8]) // 5


def watch_memory(peaks):
    """Keep raising the last peak to the resident bytes of this process and its workers."""
    while True:
        family = [psutil.Process(), *psutil.Process().children(recursive=True)]
        peaks[-1] = max(peaks[-1], sum(process.memory_info().rss for process in family))
        time.sleep(0.2)


def main(rows):
    chunks, peaks = ((ROWS_PER_PARTITION,) * (rows // ROWS_PER_PARTITION), (COLUMNS,)), [0]
    X = da.map_blocks(partition, chunks=chunks, meta=np.empty((0, 0), np.uint8))
    y = X.map_blocks(decide, drop_axis=1, dtype=np.uint8)
    with local_cluster(2, memory_limit="3.5GiB") as nodes, Client(nodes) as client:
        threading.Thread(target=watch_memory, args=[peaks], daemon=True).start()
        for method in (reducts.select, reducts.fsdh):
            peaks.append(0)
            started, found = time.perf_counter(), method(X, y, client=client)
            assert tuple(sorted(found.names)) == PLANTED, found.names
            elapsed, peak = time.perf_counter() - started, peaks[-1] / 2**30
            print(f"{method.__name__}: {elapsed:.0f} s, {peak:.1f} GiB", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 10**9)
