"""Keeping freed memory in the process, so that the next tile can use it again.

By default glibc returns each large freed block to the system, and the next tile must fault its
pages in anew. That makes the kernels up to ten times slower. Two thresholds of glibc's allocator,
for trimming the heap and for using mmap, decide which blocks are returned.
"""

import ctypes
import os
import platform
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import numpy as np

_TRIM_THRESHOLD, _MMAP_THRESHOLD = -1, -3
"""The numbers by which `mallopt` knows the two thresholds."""
_KEPT_BYTES = 30 << 20
_LOCK = threading.Lock()
_SECONDS_BETWEEN_TRIMS = 0.3
_running_tasks, _last_trim = 0, 0.0


@cache
def keep_freed_memory() -> None:
    """Allocate and free one large block, since glibc raises its thresholds to the largest freed.

    The block is never written to, so it takes no real memory.
    """
    np.empty(_KEPT_BYTES, dtype=np.uint8)


@contextmanager
def unpinned_thresholds() -> Iterator[None]:
    """Raise the thresholds while one of our tasks runs. Dask pins them low in its workers."""
    pinned = os.environ.get("MALLOC_TRIM_THRESHOLD_", "")
    if not pinned.isdecimal() or not _has_glibc():
        yield
        return
    _set_thresholds(+1, 2 * _KEPT_BYTES, _KEPT_BYTES)
    try:
        yield
    finally:
        _set_thresholds(-1, int(pinned), int(os.environ.get("MALLOC_MMAP_THRESHOLD_", 128 << 10)))
        _return_free_pages()


def _return_free_pages() -> None:
    """Return the heap's holes to the system, now and then.

    Results lie on the heap too. Without this, spilling them frees nothing, so Dask spills them all.
    """
    global _last_trim
    if time.monotonic() - _last_trim > _SECONDS_BETWEEN_TRIMS:
        _last_trim = time.monotonic()
        ctypes.CDLL(None).malloc_trim(0)


@cache
def _has_glibc() -> bool:
    """Whether the C library is glibc. Cached, since a "no" takes reading the whole interpreter."""
    return platform.libc_ver()[0] == "glibc"


def _set_thresholds(change: int, trim: int, mmap: int) -> None:
    """Count a task in (+1) or out (-1). Set the thresholds on each entry, and on the last exit."""
    global _running_tasks
    with _LOCK:
        _running_tasks += change
        if change > 0 or not _running_tasks:
            ctypes.CDLL(None).mallopt(_TRIM_THRESHOLD, trim)
            ctypes.CDLL(None).mallopt(_MMAP_THRESHOLD, mmap)
