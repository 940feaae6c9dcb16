"""The neighbourhood and fuzzy measures, against the same search on SciPy."""

import io
import subprocess
from functools import partial

import numpy as np
import pandas as pd
from scipy.spatial import cKDTree
from scipy.spatial.distance import cdist

import reducts

from .accuracy import cross_validated
from .timing import geometric_mean, over, peak, seconds, timed, times

MEASURES = "neighbourhood", "fuzzy"
FRFS = """
import io, sys, time, numpy as np
from frlearn.feature_preprocessors import FRFS
table, times = np.load(io.BytesIO(sys.stdin.buffer.read())), []
for _ in range(3):
    started = time.perf_counter()
    FRFS(n_features=5)(table[:, :-1], table[:, -1].astype(int))
    times.append(time.perf_counter() - started)
print(min(times))
"""


def by_cdist(own, rivals, norm):
    squared = norm == 2
    blocks = np.array_split(own, 1 + len(own) * len(rivals) // 2**20)
    metric = "sqeuclidean" if squared else "cityblock"
    return np.concatenate([cdist(block, rivals, metric).min(1) for block in blocks]) ** (1 / norm)


def by_tree(own, rivals, norm):
    return cKDTree(rivals).query(own, p=norm, distance_upper_bound=1, workers=-1)[0]


def scipy_greedy(nearest, X, y, measure):
    """The core, the best gain, and pruning. Only rows of different classes are compared."""
    is_fuzzy = measure == "fuzzy"
    X = X / (X.std(0) if is_fuzzy else 0.15 * np.ptp(X, axis=0))
    sides, columns = [(X[y == k], X[y != k]) for k in np.unique(y)], range(X.shape[1])

    def score(subset):
        if not subset:
            return 0
        found = [nearest(own[:, subset], rest[:, subset], 2 - is_fuzzy) for own, rest in sides]
        found = np.concatenate(found)
        return np.minimum(found, 1).sum() if is_fuzzy else (found > 1).sum()

    full = score(list(columns)) - 1e-9
    core = [a for a in columns if score([b for b in columns if b != a]) < full]
    chosen, best = list(core), score(core)
    while best < full:
        scores = {a: score([*chosen, a]) for a in columns if a not in chosen}
        chosen.append(max(scores, key=scores.get))
        best = scores[chosen[-1]]
    for a in chosen[len(core) :][::-1]:
        rest = [b for b in chosen if b != a]
        chosen = rest if score(rest) >= full else chosen
    return chosen


def generated(rows, columns):
    generator = np.random.default_rng(0)
    X = generator.normal(size=(rows, columns))
    return X, (X[:, :5].sum(1) + generator.normal(size=rows) > 0).astype(int)


def numeric(folder, names):
    for name in names:
        if (path := folder / f"{name}.csv").exists():
            table = pd.read_csv(path)
            yield name, table.iloc[:, :-1].to_numpy(float), table.iloc[:, -1].factorize()[0]


def _race(out, name, X, y, measure, nearest):
    found, elapsed = timed(partial(reducts.greedy, X, y, measure=measure), least=1)
    right, theirs = timed(partial(scipy_greedy, nearest, X, y, measure), least=1)
    memory = peak(partial(reducts.greedy, X, y, measure=measure))
    cells = seconds(elapsed), memory, f"{seconds(theirs)} ({times(theirs / elapsed)})"
    out.row(name, measure, f"{len(found)}, {len(right)}", *cells)
    return theirs / elapsed


def similarity(out, options):
    public = list(numeric(options.data, ["wdbc", "winequality-red"]))
    out.table("Table", "Measure", "Columns, and SciPy's", "`greedy`", "Its memory", "On `cdist`")
    for measure in MEASURES:
        cases = [*public, ("5,000 × 30", *generated(5000, 30))]
        ratio = geometric_mean([_race(out, *case, measure, by_cdist) for case in cases])
        out.row("**Geometric mean**", measure, "", "", "", f"**{times(ratio)}**")
    out.table("Five columns of", "`fuzzy`", "fuzzy-rough-learn's FRFS")
    for name, X, y in public:
        call = partial(reducts.greedy, X, y, measure="fuzzy", max_attributes=5)
        elapsed, theirs = timed(call)[1], None
        if options.frlearn:
            np.save(table := io.BytesIO(), np.column_stack([X, y]))
            command = [options.frlearn, "-c", FRFS]
            theirs = float(subprocess.check_output(command, input=table.getvalue()))
        out.row(name, seconds(elapsed), f"{seconds(theirs)} ({times(over(theirs, elapsed))})")


def similarity_tall(out, options):
    out.table("Table", "Measure", "Columns, and SciPy's", "`greedy`", "Its memory", "On `cKDTree`")
    for measure in MEASURES:
        _race(out, "50,000 × 20", *generated(50_000, 20), measure, by_tree)


def similarity_accuracy(out, options):
    methods = [*MEASURES, "fsdh", "select"]
    out.table("Table", *(f"`{method}`" for method in methods), "All attributes")
    for name in ("wine", "glass", "wdbc", "ionosphere", "winequality-red"):
        if (path := options.data / f"{name}.csv").exists():
            means = cross_validated(methods, path, 3)
            out.row(name, *(f"{100 * row[:2].mean():.1f} ({row[2]:.1f})" for row in means))
