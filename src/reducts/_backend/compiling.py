"""Deciding when the Numba loops of `loops` take the place of NumPy's operations.

Importing Numba and starting its compiler take over half a second, even when every loop is cached on
disk. So a process starts without them, and switches once its work has shown that it will repay
that. A *job* is one call of a public function, with all that it calls in turn.
"""

import importlib
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache
from time import monotonic
from typing import Any

from .base import Backend

FEWEST_ELEMENTS = 1 << 13
"""A smaller operation stays with NumPy, so that a small job never waits for the compiler."""
LONG_JOB_SECONDS = 7.0
"""A job that has run this long switches midway. If it then ends at once, it has lost a tenth."""
EARLIER_JOBS_SECONDS = 0.4
"""Once jobs with large operations have taken this long in all, more of them are likely to come."""
SHORT_JOB_SECONDS = 0.1
"""A job that ends sooner never waits for the switch, whatever came before it."""


@dataclass
class _History:
    """What the jobs of this process have done so far. Jobs that overlap in time count as one."""

    running: int = 0
    started: float = 0
    is_large: bool = False
    """Whether the present job has had an operation that a loop could have done."""
    earlier_seconds: float = 0
    has_switched: bool = False
    lock: threading.Lock = field(default_factory=threading.Lock)

    @property
    def repays_numba(self) -> bool:
        is_busy = self.earlier_seconds >= EARLIER_JOBS_SECONDS
        patience = SHORT_JOB_SECONDS if is_busy else LONG_JOB_SECONDS
        return self.running > 0 and monotonic() - self.started >= patience


_HISTORY = _History()


@contextmanager
def timed_job() -> Iterator[None]:
    """Count the block as a job in the history that decides when to switch."""
    history = _HISTORY
    with history.lock:
        if not history.running:
            history.started, history.is_large = monotonic(), False
        history.running += 1
    try:
        yield
    finally:
        with history.lock:
            history.running -= 1
            if history.is_large and not history.running:
                history.earlier_seconds += monotonic() - history.started


def loops_for(on: Backend, elements: int) -> Any:
    """Return the module `loops` if it should do an operation of this size, and otherwise None."""
    if on.numba is False or on.name != "numpy" or not elements:
        return None
    if on.numba:
        return _loops()
    if elements < FEWEST_ELEMENTS:
        return None
    _HISTORY.is_large = True
    if _HISTORY.repays_numba:
        _HISTORY.has_switched = True
    return _loops() if _HISTORY.has_switched else None


def has_switched(numba: bool | None) -> bool:
    """Whether a job that starts now will use the loops, if `numba` is its setting."""
    return bool(numba or (numba is None and _HISTORY.has_switched and "numba" in sys.modules))


@cache
def _loops() -> Any:
    """Import the loops. The result is None if Numba is absent, or has been told not to compile."""
    try:
        numba = importlib.import_module("numba")
    except ImportError:
        return None
    return None if numba.config.DISABLE_JIT else importlib.import_module(".loops", __package__)
