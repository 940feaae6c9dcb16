"""The number of threads to use when the user has not chosen one."""

import math
import os
from contextlib import suppress
from functools import cache
from pathlib import Path

MOST_THREADS = 16
_CGROUP = Path("/sys/fs/cgroup")
_QUOTA_FILES = [("cpu.max",), ("cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us")]
"""Where versions 2 and 1 of Linux's control groups state a quota, and then its period."""


def default_threads() -> int:
    """The usable cores, within a container's quota, `OMP_NUM_THREADS` and `MOST_THREADS`."""
    affinity = getattr(os, "sched_getaffinity", None)
    cores = len(affinity(0)) if affinity else os.cpu_count() or 1
    # The variable may list a number for each level of nested threads, the outermost first.
    asked = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()
    allowed = int(asked) if asked.isdecimal() else 0
    return min(cores, allowed or cores, _quota(_CGROUP) or cores, MOST_THREADS)


@cache
def _quota(cgroup: Path) -> int:
    """The cores' worth of time that this container may use, rounded up, or 0 for no limit."""
    for names in _QUOTA_FILES:
        # No limit is written as "max" in version 2, and as -1 in version 1.
        with suppress(OSError, ValueError):
            quota, period = (
                int(it) for name in names for it in (cgroup / name).read_text().split()
            )
            return max(0, math.ceil(quota / period))
    return 0
