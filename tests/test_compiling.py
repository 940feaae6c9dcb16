"""When Numba is loaded, where its loops are cached, and how many threads are used."""

import importlib
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import reducts
from reducts._backend import choice, compiling, cores
from reducts._backend.choice import SETTINGS, Settings
from reducts._backend.progress import setting

LARGE = compiling.FEWEST_ELEMENTS


@pytest.fixture
def clock(monkeypatch):
    """A process that has done nothing yet, under the default settings, with a clock to set."""
    now = [0.0]
    monkeypatch.setattr(compiling, "_HISTORY", compiling._History())
    monkeypatch.setattr(compiling, "monotonic", lambda: now[0])
    monkeypatch.setattr(compiling, "_loops", lambda: "loops")
    with setting(SETTINGS, Settings()):
        yield now


def is_compiled(elements):
    return bool(compiling.loops_for(choice.choose("numpy"), elements))


def test_a_first_job_switches_only_once_it_is_long(clock):
    with compiling.timed_job():
        with compiling.timed_job():
            clock[0] = 0.9 * compiling.LONG_JOB_SECONDS
            assert not is_compiled(LARGE)
        assert not is_compiled(LARGE)
        clock[0] = compiling.LONG_JOB_SECONDS
        assert is_compiled(LARGE)


@pytest.mark.parametrize("elements", [LARGE - 1, LARGE])
def test_later_jobs_switch_if_earlier_ones_were_large(clock, elements):
    for _ in range(2):
        with compiling.timed_job():
            assert not is_compiled(elements)
            clock[0] += 0.6 * compiling.EARLIER_JOBS_SECONDS
        clock[0] += 1000
    with compiling.timed_job():
        assert not is_compiled(LARGE)
        clock[0] += 2 * compiling.SHORT_JOB_SECONDS
        assert is_compiled(LARGE) == (elements == LARGE)
    # Once the loops are loaded, they serve short jobs too.
    assert is_compiled(LARGE) == (elements == LARGE)
    assert not is_compiled(LARGE - 1)
    with reducts.settings(numba=False), reducts.settings(threads=1):
        assert not is_compiled(LARGE)


def run(script, **variables):
    own = {name: value for name, value in os.environ.items() if not name.startswith("NUMBA_")}
    script = "import sys, reducts; table = reducts.datasets.make_nominal(3000, 8)\n" + script
    command = [sys.executable, "-B", "-W", "error", "-c", script]
    done = subprocess.run(command, capture_output=True, text=True, env=own | variables)
    assert not done.returncode, done.stderr
    return done.stdout.strip()


COMPILED_MFDR = """
plain = reducts.mfdr(*table).tolist()
with reducts.settings(numba=True):
    assert reducts.mfdr(*table).tolist() == plain
statistics = sys.modules["reducts._backend.loops"].count_grid.stats
print(len(statistics.cache_hits), len(statistics.cache_misses))
"""


def test_a_read_only_installation_caches_elsewhere_or_not_at_all(tmp_path):
    importlib.import_module("numba")
    ignored = shutil.ignore_patterns("__pycache__")
    copy = shutil.copytree(Path(reducts.__file__).parent, tmp_path / "reducts", ignore=ignored)
    # A file in the place of a folder stops even root, whom permissions do not.
    (blocked := copy / "_backend" / "__pycache__").touch()
    places = {"PYTHONPATH": str(tmp_path), "HOME": str(blocked), "XDG_CACHE_HOME": str(blocked)}
    assert run(COMPILED_MFDR, **places) == "0 1"
    places |= {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    assert [run(COMPILED_MFDR, **places) for _ in range(2)] == ["0 1", "1 0"]


def test_everything_works_without_numba_unless_it_is_demanded():
    script = """
sys.modules["numba"] = None
reducts._backend.compiling._HISTORY.has_switched = True
print(reducts.fsdh(*table).is_reduct)
try:
    reducts.settings(numba=True).__enter__()
except ImportError as error:
    print('"numba" extra' in str(error))
"""
    assert run(script).split() == ["True", "True"]
    with pytest.raises(ValueError, match="numba must be True, False or None"):
        reducts.settings(numba="no").__enter__()


@pytest.mark.parametrize(
    ("files", "variable", "threads"),
    [
        ({}, "", 16),
        ({"cpu.max": "max 100000\n"}, "0", 16),
        ({"cpu.max": "250000 100000\n"}, "many", 3),
        ({"cpu.max": "20000 100000\n"}, "8", 1),
        ({"cpu/cpu.cfs_quota_us": "-1\n", "cpu/cpu.cfs_period_us": "100000\n"}, "5,2", 5),
        ({"cpu/cpu.cfs_quota_us": "400000\n", "cpu/cpu.cfs_period_us": "100000\n"}, "64", 4),
    ],
)
def test_default_threads(tmp_path, monkeypatch, files, variable, threads):
    (tmp_path / "cpu").mkdir()
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    monkeypatch.setattr(cores, "_CGROUP", tmp_path)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(48), raising=False)
    monkeypatch.setenv("OMP_NUM_THREADS", variable)
    assert choice.choose("numpy").threads == threads
    with reducts.settings(threads=7):
        assert choice.choose("numpy").threads == 7
