"""Interfaces, exact searches, changing tables and the rankers."""

import copy
import json
import os
import statistics
import subprocess
import sys
import tempfile
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl

import reducts
from reducts.datasets import make_nominal, make_ordered

from . import peers, plain, tables
from .timing import geometric_mean, over, seconds, timed, times


def python(*arguments):
    return subprocess.run(
        [sys.executable, *arguments], stdout=subprocess.PIPE, text=True, check=True
    ).stdout


def interfaces(out, options):
    out.table("`fsdh` through", "14 × 4", "1,000,000 × 50", "Against arrays")
    columns = []
    for X, y in (make_nominal(14, 4, values=3), make_nominal(1_000_000, 50)):
        with tempfile.TemporaryDirectory() as folder:
            right, calls = reducts.fsdh(X, y).indices, routes(X, y, Path(folder))
            found = {name: timed(call) for name, call in calls.items()}
            assert all(tuple(indices) == right for indices, _ in found.values())
            columns.append({name: elapsed for name, (_, elapsed) in found.items()})
            own = timed(partial(pl.read_csv, Path(folder, "table.csv")))[1]
    small, large = columns
    for name in large:
        out.row(
            name, seconds(small[name]), seconds(large[name]), times(large[name] / large["arrays"])
        )
    script = "import numpy, timeit; print(timeit.timeit('import reducts', number=1))"
    importing = min(float(python("-c", script)) for _ in range(7))
    generator = np.random.default_rng(0)
    X, y = generator.normal(size=(100_000, 50)), generator.integers(3, size=100_000)
    X[:, :25] += y[:, None]
    cuts, cutting = timed(lambda: reducts.Table(X, y).cuts)
    assert [bool(found) for found in cuts.values()] == [True] * 25 + [False] * 25
    sorting = timed(partial(np.argsort, X, axis=0))[1]
    out.text(
        f"Polars' own read of that CSV takes {seconds(own)}. `import reducts` takes "
        f"{seconds(importing)} beyond NumPy. Encoding and discretising {tables.size(X)} floats, "
        f"half of them informative, takes {seconds(cutting)}, which is {times(cutting / sorting)} "
        "`np.argsort(X, axis=0)`."
    )


def routes(X, y, folder):
    frame = pl.DataFrame(X).with_columns(decision=y)
    frame.write_csv(folder / "table.csv")
    frame.write_parquet(folder / "table.parquet")
    frames = {
        "pandas": pd.DataFrame(X),
        "Polars": frame.drop("decision"),
        "Arrow": frame.drop("decision").to_arrow(),
        "Polars, as text": frame.drop("decision").cast(pl.String),
    }
    command = "-m", "reducts", "reduce", str(folder / "table.csv"), "--method=fsdh", "--json"
    return {
        "arrays": lambda: reducts.fsdh(X, y).indices,
        **{name: lambda held=held: reducts.fsdh(held, y).indices for name, held in frames.items()},
        "`ReductSelector`": lambda: reducts.ReductSelector("fsdh").fit(X, y).reduct_.indices,
        "CSV": lambda: reducts.fsdh(reducts.read(folder / "table.csv")).indices,
        "Parquet": lambda: reducts.fsdh(reducts.read(folder / "table.parquet")).indices,
        "command line, CSV": lambda: json.loads(python(*command))["indices"],
    }


def exact(out, options):
    out.table("Table", "Reducts", "`all_reducts`", "HyFD", "Ratio")
    ratios = []
    for name, X, y in tables.public(options.data, ["mushroom", "kr-vs-kp", "letter"]):
        found, ours = timed(lambda X=X, y=y: sorted(reducts.all_reducts(X, y)))
        runs = [peers.hyfd(X, y, threads) for threads in (1, os.cpu_count())]
        peer = runs[0][1] and min(elapsed for _, elapsed in runs)
        plain.check_reduct(X, y, found[0])
        assert peer is None or runs[0][0] == found or plain.loss(X, y, found[0], "conflicts")
        ratios.append(over(peer, ours))
        out.row(name, f"{len(found):,}", seconds(ours), seconds(peer), times(ratios[-1]))
    out.row("**Geometric mean**", "", "", "", f"**{times(geometric_mean(ratios))}**")
    out.table("Table", "Reducts", "`all_reducts`", "Minimum", "`minimum_reduct`")
    peer = None
    for name, X, y in tables.public(
        options.data, ["letter", "soybean-large", "connect-4", "dermatology"]
    ):
        found, listing = timed(lambda X=X, y=y: list(reducts.all_reducts(X, y)))
        result, proving = timed(partial(reducts.minimum_reduct, X, y))
        plain.check_reduct(X, y, result.indices)
        assert result.indices in found and result.lower_bound <= min(map(len, found)) <= len(result)
        proof = f"{len(result)}, " + (
            "proven" if result.is_optimal else f"at least {result.lower_bound}"
        )
        out.row(name, f"{len(found):,}", seconds(listing), proof, seconds(proving))
        peer = peers.scikit_rough(options.scikit_rough, X, y)[1] if name == "connect-4" else peer
    X, y = make_nominal(1_000_000, 30, noise=0)
    result, proving = timed(partial(reducts.minimum_reduct, X, y))
    assert (result.indices, result.is_optimal) == (tuple(range(6)), True)
    greedy = timed(partial(reducts.fsdh, X, y))[1]
    wide = make_nominal(3000, 60, noise=1)
    first, lazily = timed(lambda: list(islice(reducts.all_reducts(*wide), 100)))
    plain.check_reduct(*wide, first[-1])
    out.text(
        f"One reduct of connect-4 by scikit-rough: {seconds(peer)}. A planted minimum of six in "
        f"{tables.size(X)} is proven in {seconds(proving)}, {times(proving / greedy)} `fsdh`'s "
        f"time. The first hundred reducts of {tables.size(wide[0])} with random labels take "
        f"{seconds(lazily)}."
    )


def incremental(out, options):
    X, y = make_ordered(101_000, 16, missing=0.03)
    changing = reducts.IncrementalHANDR(X[:100_000], y[:100_000])

    def updated(change, *arguments):
        twin = copy.copy(changing)
        getattr(twin, change)(*arguments)
        return twin.result

    out.table(
        "Change to 100,000 × 16", "`IncrementalHANDR`, `result` included", "`handr` afresh", "Ratio"
    )
    for name, change, rows in [
        ("add 1%", ("add", X[100_000:], y[100_000:]), slice(101_000)),
        ("remove 1%", ("remove", range(50_000, 51_000)), np.r_[:50_000, 51_000:100_000]),
    ]:
        result, ours = timed(partial(updated, *change))
        fresh, again = timed(partial(reducts.handr, X[rows], y[rows]))
        assert (result.indices, result.score) == (fresh.indices, fresh.score)
        out.row(name, seconds(ours), seconds(again), times(again / ours))


def rankers(out, options):
    cases = [(method, threads) for method in ("jmi", "mrmr") for threads in (1, os.cpu_count())]
    out.table("Table", *(f"`{method}`, threads: {threads}" for method, threads in cases))
    ratios = []
    for name, X, y in [*tables.public(options.data, ["connect-4"]), *tables.generated()]:
        cells = []
        ratios.append([])
        for method, threads in cases:
            with reducts.settings(threads=threads):
                result, ours = timed(
                    partial(reducts.reduce, X, y, method=method, max_attributes=10)
                )
            theirs, peer = peers.praznik(options.rscript, method, X, y, threads)
            assert theirs in (None, result.indices)
            assert result.score == plain.loss(X, y, result.indices, "conflicts")
            ratios[-1].append(over(peer, ours))
            cells.append(f"{seconds(ours)} ({times(over(peer, ours))})")
        out.row(name, *cells)
    out.row(
        "**Geometric mean**",
        *(f"**{times(geometric_mean(c))}**" for c in zip(*ratios, strict=True)),
    )


def stability(out, options):
    def ranked(seed, shift):
        X, y = np.random.default_rng(seed).normal(size=(200, 20_000)), np.arange(200) % 2
        X[:, 1000::2000] += shift * y[:, None]
        return timed(partial(reducts.stable_ranking, X, y, seed=seed))

    planted = {f"x{at}" for at in range(1000, 20_000, 2000)}
    rankings, elapsed = zip(*(ranked(seed, 1) for seed in range(5)), strict=True)
    in_top = [len(planted.intersection(ranking.names[:20])) for ranking in rankings]
    above = [len(planted.intersection(ranking.above_chance)) for ranking in rankings]
    alarms = sum(bool(ranked(seed, 0)[0].above_chance) for seed in range(100, 120))
    out.text(
        "On 200 × 20,000 with ten columns shifted by one standard deviation, over five seeds, the "
        f"top twenty hold {in_top} of them (median {statistics.median(in_top)}), and {above} are "
        f"above chance (median {statistics.median(above)}). On pure noise, {alarms} of 20 runs put "
        f"anything above chance. A run takes {seconds(statistics.median(elapsed))}."
    )
