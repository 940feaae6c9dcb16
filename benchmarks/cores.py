"""Large jobs on two threads, with and without Numba, against version 0.2.0 from the git history.

Each timing is made in a process of its own, which runs this module.
"""

import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np

import reducts
from reducts.datasets import make_nominal, make_ordered

from .timing import over, peak, seconds, timed, times

ROOT, RELEASE, FRESH_PROCESSES = Path(__file__).parents[1], "f30446b", 3


def floats(rows, columns, relevant=5, classes=2):
    generator = np.random.default_rng(0)
    X = generator.normal(size=(rows, columns))
    sums = X[:, :relevant].sum(1) + generator.normal(size=rows)
    return X, np.digitize(sums, np.quantile(sums, np.arange(1, classes) / classes))


CODES, FLOATS = partial(make_nominal, 1_000_000, 50), partial(floats, 1_000_000)
JOBS = {
    "`fsdh`, 1,000,000 × 50 codes": ("fsdh", CODES, {}),
    "`mfdrrs`, the same": ("mfdrrs", CODES, {}),
    "`select`, the same": ("select", CODES, {}),
    "`fsdh`, 1,000,000 × 30 floats": ("fsdh", partial(FLOATS, 30), {}),
    "`select`, the same floats": ("select", partial(FLOATS, 30), {}),
    "`rules`, 1,000,000 × 20 floats": ("rules", partial(FLOATS, 20), {}),
    "`scorecard`, the same": ("scorecard", partial(FLOATS, 20), {}),
    "`rules`, 100,000 × 24 floats, three classes": (
        "rules",
        partial(floats, 100_000, 24, 6, 3),
        {},
    ),
    "The hash, 20,000 × 16": ("discernibility_hash", partial(make_nominal, 20_000, 16), {}),
    "Dominance, 100,000 × 16": (
        "dominance_sums",
        partial(make_ordered, 100_000, 16, missing=0.03),
        {},
    ),
    "`handr`, 20,000 × 60": ("handr", partial(make_ordered, 20_000, 60), {}),
    "Fuzzy, 20,000 × 12": ("greedy", partial(floats, 20_000, 12), {"measure": "fuzzy"}),
    "Neighbourhood, the same": (
        "greedy",
        partial(floats, 20_000, 12),
        {"measure": "neighbourhood"},
    ),
}


def _lock_share(call):
    """The share of py-spy's samples in which the one thread holds Python's lock."""
    if not (spy := shutil.which("py-spy")):
        return None
    samples = []
    for which in ("--gil", "--idle"):
        with tempfile.NamedTemporaryFile("r") as file:
            options = "--nonblocking", "--threads", "--rate=400", "--duration=3", "--format=raw"
            command = spy, "record", which, *options, f"--pid={os.getpid()}", "-o", file.name
            with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
                while process.poll() is None:
                    call()
            lines = Path(file.name).read_text().splitlines()
            samples.append(sum(int(line.split()[-1]) for line in lines if "cores.py" in line))
    return samples[0] / samples[1] if samples[1] else None


def _measure(job, mode):
    """The figures of one job. The mode is "first", "plain", "release" or "numba"."""
    function, make, options = JOBS[job]
    if not hasattr(reducts, function):
        return {}
    call = partial(getattr(reducts, function), *make(), **options)
    numba = {"numba": mode == "numba"} if mode in ("plain", "numba") else {}
    with reducts.settings(threads=2, **numba):
        found = {"first": timed(call, budget=0, least=1)[1]}
        if mode != "first":
            found["warm"] = timed(call)[1] if found["first"] < 10 else found["first"]
        if mode in ("release", "numba"):
            found["peak"] = peak(call)
    if mode == "numba":
        with reducts.settings(threads=1, numba=True):
            found |= {"alone": timed(call)[1], "lock": _lock_share(call)}
    return found


def _in_process(job, mode, source=ROOT / "src"):
    command = sys.executable, "-m", "benchmarks.cores", job, mode
    variables = os.environ | {"PYTHONPATH": str(source)}
    return json.loads(subprocess.check_output(command, cwd=ROOT, env=variables))


def cores(out, options):
    header = "Warm", "Without Numba", "First call", "The same, without", "Two threads against one"
    out.table("Job", "0.2.0", *header, "Lock held", "Peak memory, and 0.2.0's")
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(
            ["git", "archive", "-o", f"{folder}.tar", RELEASE, "src"], cwd=ROOT, check=True
        )
        shutil.unpack_archive(f"{folder}.tar", folder, filter="data")
        os.remove(f"{folder}.tar")
        for job in JOBS:
            old, new = _in_process(job, "release", Path(folder, "src")), _in_process(job, "numba")
            fresh = [
                (_in_process(job, "first"), _in_process(job, "plain"))
                for _ in range(FRESH_PROCESSES)
            ]
            first, plain_first = (
                statistics.median(it["first"] for it in side) for side in zip(*fresh, strict=True)
            )
            plain = statistics.median(without["warm"] for _, without in fresh)
            beside = (
                f"{seconds(it)} ({times(over(old.get('warm'), it))})" if old else seconds(it)
                for it in (new["warm"], plain)
            )
            out.row(
                job,
                seconds(old.get("warm")),
                *beside,
                *map(seconds, (first, plain_first)),
                times(new["alone"] / new["warm"]),
                "not run" if new["lock"] is None else f"{new['lock']:.0%}",
                ", ".join(it["peak"] for it in (new, old) if it),
            )


def exact_rule_scaling(out, options):
    sizes = 2000, 20_000
    out.table("Method", *(f"{rows:,} rows" for rows in sizes), "Growth", "Growth of the rules")
    nominal, ordered = (
        partial(make_nominal, columns=20),
        partial(make_ordered, columns=10, noise=0.05),
    )
    for method, make in (("lem2", nominal), ("local", nominal), ("domlem", ordered)):
        (few, short), (many, long) = (
            timed(partial(reducts.rules, *make(rows), method=method)) for rows in sizes
        )
        out.row(
            f'`"{method}"`',
            seconds(short),
            seconds(long),
            times(long / short),
            times(len(many) / len(few)),
        )


if __name__ == "__main__":
    print(json.dumps(_measure(*sys.argv[1:])))
