"""Timing, memory, and writing results into a docs page."""

import math
import os
import platform
import re
import time
import tracemalloc
from dataclasses import dataclass, field
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path

import numpy as np

DOCS = Path(__file__).parents[1] / "docs"


def timed(call, budget=1.5, least=3):
    """The result, and the best time of up to 25 calls. Only a call over 5 s is not repeated."""
    times, started = [], time.perf_counter()
    while len(times) < least or (len(times) < 25 and time.perf_counter() - started < budget):
        before = time.perf_counter()
        result = call()
        times.append(time.perf_counter() - before)
        if times[-1] > 5:
            break
    return result, min(times)


def peak(call):
    """The most memory that a call holds beyond its input, from a run of its own."""
    tracemalloc.start()
    try:
        call()
        return f"{tracemalloc.get_traced_memory()[1] / 2**20:,.0f} MiB"
    finally:
        tracemalloc.stop()


def seconds(value):
    if value is None:
        return "not run"
    return f"{value * 1000:.3g} ms" if value < 0.9995 else f"{value:.3g} s"


def times(ratio):
    if ratio is None:
        return "not run"
    return f"{ratio:,.0f}×" if ratio >= 100 else f"{ratio:.3g}×"


def over(theirs, ours):
    return None if theirs is None else theirs / ours


def geometric_mean(ratios):
    if not ratios or None in ratios:
        return None
    return math.exp(sum(map(math.log, ratios)) / len(ratios))


def machine():
    info = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", info.read_text()) if info.exists() else None
    processor = model[1] if model else platform.processor()
    versions = f"Python {platform.python_version()}, NumPy {np.__version__}"
    versions += f", Numba {version('numba')}" if find_spec("numba") else ""
    return f"{processor}, {os.cpu_count()} cores, {versions}"


@dataclass
class Section:
    """Markdown that is printed as it grows, and can replace a marked part of a page."""

    lines: list = field(default_factory=list)

    def text(self, text):
        self._add("", text)

    def table(self, *header):
        self._add("")
        self.row(*header)
        self.row(*["---"] * len(header))

    def row(self, *cells):
        self._add("| " + " | ".join(map(str, cells)) + " |")

    def write(self, page, name):
        path, body = DOCS / page, "\n".join(self.lines).strip()
        marked = re.compile(rf"(<!-- {name} -->\n).*?(<!-- /{name} -->)", re.DOTALL)
        text, found = marked.subn(
            lambda m: f"{m[1]}{body}\n{m[2]}", path.read_text(encoding="utf-8")
        )
        assert found == 1, f"{page} has no part marked {name}"
        path.write_text(text, encoding="utf-8")

    def _add(self, *lines):
        self.lines += lines
        print(*lines, sep="\n", flush=True)
