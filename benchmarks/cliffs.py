"""Tables of kinds on which a search could turn out far slower than their size suggests."""

from functools import partial
from itertools import islice

import numpy as np
from scipy import sparse

import reducts
from reducts import Table
from reducts.datasets import make_nominal

from .timing import peak, seconds, timed, times


def _once(call):
    return timed(call, budget=0.2, least=1)[1]


def first_reducts(generator):
    X, y = generator.random((150, 150)) < 0.03, generator.integers(2, size=150)
    for count in (1, 100):
        ours = partial(lambda count: list(islice(reducts.all_reducts(X, y), count)), count)
        yield (
            f"`all_reducts`, up to number {count}, 150 × 150 bits",
            ours,
            "`fsdh`",
            partial(reducts.fsdh, X, y),
        )


def sparse_table(generator):
    X = sparse.random(2000, 20_000, 0.001, "csr", rng=generator, data_rvs=np.ones)
    y = generator.integers(2, size=2000)
    yield (
        "`fsdh`, sparse 2,000 × 20,000",
        partial(reducts.fsdh, X, y),
        "encoding it",
        partial(Table, X, y),
    )


def mappings(generator):
    def calls(width):
        X, y = generator.integers(3, size=(20, width)), generator.integers(2, size=20)
        X[:, 0], names = y, [f"x{at}" for at in range(width)]
        return {
            "weights": partial(reducts.minimum_reduct, X, y, weights=dict.fromkeys(names, 2)),
            "order": partial(Table, X, y, order={name: [2, 0, 1] for name in names}),
            "discretize": lambda: Table(X, y, discretize={name: [0.5] for name in names}).cuts,
        }

    for (option, wide), narrow in zip(calls(10_000).items(), calls(1000).values(), strict=True):
        yield f"`{option}` for 10,000 columns", wide, "1,000 columns", narrow


def dates(generator):
    numbers, y = generator.integers(10**9, size=10**6), generator.integers(2, size=10**6)
    calls = [partial(reducts.fsdh, {"a": a}, y) for a in (numbers.view("M8[s]"), numbers)]
    yield "`fsdh`, 1,000,000 dates", calls[0], "integers", calls[1]


def stripes(generator):
    X, rows = np.arange(200_000)[:, None] + 0.5, np.arange(200_000)
    calls = [partial(lambda y: Table(X, y).cuts, rows // run % 2) for run in (50, 50_000)]
    yield "MDLP, 200,000 rows, a new class every 50", calls[0], "every 50,000", calls[1]


def wide_conflicts(generator):
    X, y = generator.random((500, 100_000)), generator.integers(3, size=500)
    calls = [partial(call, X, y) for call in (reducts.conflict_report, reducts.drsa)]
    yield "`conflict_report`, 500 × 100,000 floats", calls[0], "`drsa`", calls[1]


def growing(generator):
    floats = generator.normal(size=(75_000, 1)) + generator.normal(size=(75_000, 14)) / 2
    y = np.digitize(floats.mean(1), [-0.5, 0.5])
    for name, X, step in (
        ("600 rows of ranks", floats.round(), 600),
        ("a row of floats", floats, 1),
    ):
        changing, starts = (
            reducts.IncrementalHANDR(X[:60_000], y[:60_000]),
            iter(range(60_000, 75_000, step)),
        )

        def add(changing=changing, starts=starts, X=X, step=step):
            start = next(starts)
            changing.add(X[start : start + step], y[start : start + step])

        afresh = partial(reducts.handr, X[: 60_000 + step], y[: 60_000 + step])
        yield f"`IncrementalHANDR`, {name} onto 60,000 × 14", add, "afresh", afresh


def cliffs(out, options):
    out.table("Job", "Time", "Beside", "Its time")
    for jobs in (first_reducts, sparse_table, mappings, dates, stripes, wide_conflicts, growing):
        for name, call, other, reference in jobs(np.random.default_rng(0)):
            elapsed, theirs = _once(call), _once(reference)
            out.row(name, seconds(elapsed), other, f"{seconds(theirs)} ({times(theirs / elapsed)})")


def tall_memory(out, options):
    generator = np.random.default_rng(0)
    floats = generator.normal(size=(2_000_000, 30))
    cases = {
        "10,000,000 × 20 bytes": make_nominal(10_000_000, 20),
        "2,000,000 × 30 floats": (
            floats,
            floats[:, :6].sum(1) + generator.normal(size=len(floats)) > 0,
        ),
    }
    peaks = (f"{peak(partial(reducts.fsdh, *case))} for {name}" for name, case in cases.items())
    out.text(f"Beyond its input, `fsdh` holds at most {' and '.join(peaks)}.")
