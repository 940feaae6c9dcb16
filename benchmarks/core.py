"""The three reducers and their kernels, against the peers and across sizes and shapes."""

from functools import partial

import numpy as np
from matplotlib.figure import Figure
from sklearn.feature_selection import mutual_info_classif

import reducts
from reducts.datasets import make_nominal, make_ordered

from . import peers, plain, tables
from .timing import DOCS, geometric_mean, over, peak, seconds, timed, times

REDUCERS = (reducts.fsdh, reducts.mfdrrs)


def on_one_thread(call):
    with reducts.settings(threads=1):
        return timed(call)


def checked_time(reducer, X, y, **table_options):
    result, elapsed = timed(lambda: reducer(reducts.Table(X, y, **table_options)))
    plain.check_reduct(X, y, result.indices, result.measure)
    return result, elapsed


def reducers(out, options):
    out.table(
        "Table", "scikit-rough", "`fsdh`", "`mfdrrs`", "On one thread", "Attributes", "Peak memory"
    )
    ratios = []
    for name, X, y in [*tables.public(options.data, tables.PUBLIC), *tables.generated()]:
        theirs, peer = peers.scikit_rough(options.scikit_rough, X, y)
        if theirs is not None:
            assert plain.loss(X, y, theirs, "dependency") == plain.loss(
                X, y, range(X.shape[1]), "dependency"
            )
        results, elapsed = zip(*(checked_time(reducer, X, y) for reducer in REDUCERS), strict=True)
        alone, single = zip(
            *(on_one_thread(partial(reducer, X, y)) for reducer in REDUCERS), strict=True
        )
        assert alone == results
        ratios.append([over(peer, ours) for ours in elapsed + single])
        out.row(
            name,
            seconds(peer),
            *(f"{seconds(ours)} ({times(over(peer, ours))})" for ours in elapsed),
            ", ".join(map(seconds, single)),
            ", ".join(str(len(found)) for found in (theirs, *results) if found is not None),
            ", ".join(peak(partial(reducer, X, y)) for reducer in REDUCERS),
        )
    means = [times(geometric_mean(column)) for column in zip(*ratios, strict=True)]
    out.row(
        "**Geometric mean**", "", f"**{means[0]}**", f"**{means[1]}**", ", ".join(means[2:]), "", ""
    )


def small_tables(out, options):
    out.table("Table", "scikit-rough", "`fsdh`", "`mfdrrs`")
    shapes = [(150, 8, 2), (1000, 11, 3), (28_000, 6, 18)]
    made = [(f"{n:,} × {m}, {k} classes", *make_nominal(n, m, classes=k)) for n, m, k in shapes]
    for name, X, y in [*tables.public(options.data, ["tic-tac-toe", "car", "nursery"]), *made]:
        peer = peers.scikit_rough(options.scikit_rough, X, y)[1]
        elapsed = [checked_time(reducer, X, y)[1] for reducer in REDUCERS]
        out.row(name, seconds(peer), *(f"{seconds(t)} ({times(over(peer, t))})" for t in elapsed))


def counting(out, options):
    out.table("Table", "`mutual_info_classif`", "`mfdr`", "Ratio", "On one thread", "Peak memory")
    for name, X, y in tables.generated():
        _, peer = timed(partial(mutual_info_classif, X, y, discrete_features=True))
        ratios, ours = timed(call := partial(reducts.mfdr, X, y))
        np.testing.assert_allclose(ratios, plain.mfdr(X, y), rtol=1e-6)
        out.row(
            name,
            seconds(peer),
            seconds(ours),
            times(peer / ours),
            seconds(on_one_thread(call)[1]),
            peak(call),
        )


def hashing(out, options):
    out.table(
        "Table",
        "`discernibility_hash`",
        "Row by row",
        "Row by row, tuned",
        "On one thread",
        "Peak memory",
    )
    ratios = []
    for name, X, y in tables.public(options.data, ["mushroom", "kr-vs-kp", "letter"]):
        if X.shape[1] > 62 or X.max() > 63:
            continue
        found, ours = timed(call := partial(reducts.discernibility_hash, X, y))
        theirs = []
        for baseline in (plain.hash_by_rows, plain.hash_by_rows_tuned):
            (keys, counts), elapsed = timed(partial(baseline, X, y))
            assert np.array_equal(found.keys[:, 0], keys) and np.array_equal(found.counts, counts)
            theirs.append(elapsed)
        ratios.append([elapsed / ours for elapsed in theirs])
        versus = [f"{seconds(elapsed)} ({times(elapsed / ours)})" for elapsed in theirs]
        out.row(name, seconds(ours), *versus, seconds(on_one_thread(call)[1]), peak(call))
    means = [f"**{times(geometric_mean(column))}**" for column in zip(*ratios, strict=True)]
    out.row("**Geometric mean**", "", *means, "", "")


def dominance(out, options):
    X, y = make_ordered(20_000, 16, missing=0.03)
    right, dense = timed(partial(plain.dense_dominance_sums, X, y))
    sums, ours = timed(call := partial(reducts.dominance_sums, X, y))
    assert np.array_equal(sums, right)
    single = on_one_thread(call)[1]
    out.text(
        f"On {tables.size(X)} with ten ranks and 3% missing, the dense matrix takes "
        f"{seconds(dense)} and `dominance_sums` {seconds(ours)}: **{times(dense / ours)}** "
        f"({times(dense / single)} on one thread)."
    )
    out.table(
        "Table", "`dominance_sums`", "`handr`", "`quality`", "`drsa`", "Peak memory of `handr`"
    )
    for name, (X, y) in {  # noqa: B020
        "ten ranks, 3% missing": (X, y),
        "ten ranks": make_ordered(20_000, 60),
        "ten ranks, 3% missing ": make_ordered(100_000, 16, missing=0.03),
        "all-distinct floats": (np.random.default_rng(0).random((20_000, 16)), y),
        "200 classes": make_ordered(20_000, 16, ranks=300, classes=200),
        "very wide": make_ordered(200, 20_000),
    }.items():
        calls = reducts.dominance_sums, reducts.handr, reducts.quality, reducts.drsa
        (sums, handr, quality, drsa), (unit, *others) = zip(
            *(timed(partial(call, X, y)) for call in calls), strict=True
        )
        assert np.array_equal(sums, plain.check_ordered(X, y, handr))
        assert (quality == 1) == (np.tril(plain.check_ordered(X, y, drsa), -1).sum() == 0)
        relative = [f"{seconds(elapsed)} ({times(elapsed / unit)})" for elapsed in others]
        out.row(
            f"{tables.size(X)}, {name.strip()}",
            seconds(unit),
            *relative,
            peak(partial(reducts.handr, X, y)),
        )


def scaling(out, options):
    sizes, found = [1000, 10_000, 100_000, 1_000_000], {}
    for rows in sizes:
        X, y = make_nominal(rows, 50)
        for reducer in REDUCERS:
            found.setdefault(reducer.__name__, {})[rows] = checked_time(reducer, X, y)[1]
        if options.scikit_rough:
            found.setdefault("scikit-rough", {})[rows] = peers.scikit_rough(
                options.scikit_rough, X, y
            )[1]
    out.table("Rows × 50", *(f"{rows:,}" for rows in sizes), "Last step")
    for name, points in found.items():
        out.row(name, *map(seconds, points.values()), times(points[sizes[-1]] / points[sizes[-2]]))
    ordered = {}
    for rows in (1000, 3000, 10_000, 30_000):
        X, y = make_ordered(rows, 16, missing=0.03)
        calls = {"handr": reducts.handr, "dominance_sums": reducts.dominance_sums}
        right, ordered.setdefault("dense matrix", {})[rows] = timed(
            partial(plain.dense_dominance_sums, X, y)
        )
        for name, call in calls.items():
            result, ordered.setdefault(name, {})[rows] = timed(partial(call, X, y))
            assert result.is_reduct if name == "handr" else np.array_equal(result, right)
    figure = Figure(figsize=(9, 3.6), layout="constrained")
    for ax, title, lines in zip(
        figure.subplots(1, 2),
        ("50 nominal columns", "16 ordered columns"),
        (found, ordered),
        strict=True,
    ):
        for name, points in lines.items():
            ax.loglog(list(points), list(points.values()), marker="o", label=name)
        ax.set(title=title, xlabel="rows", ylabel="seconds")
        ax.grid(alpha=0.3)
        ax.legend(frameon=False)
    if options.write:
        figure.savefig(DOCS / "scaling.png", dpi=100)
        out.text("![Time against rows](scaling.png)")


def shapes(out, options):
    out.table("Shape", "Size", "`fsdh`", "`mfdrrs`", "Per million cells", "Peak memory")
    for name, X, y in tables.awkward():
        elapsed = [checked_time(reducer, X, y, nominal="all")[1] for reducer in REDUCERS]
        memory = peak(lambda X=X, y=y: reducts.mfdrrs(reducts.Table(X, y, nominal="all")))
        out.row(
            name,
            tables.size(X),
            *map(seconds, elapsed),
            seconds(max(elapsed) * 1e6 / X.size),
            memory,
        )


def torch_cpu(out, options):
    import torch

    out.table("Call", "Table", "NumPy", "Torch", "Ratio")
    for (X, y), calls in [
        (make_nominal(1_000_000, 50), (reducts.mfdr, *REDUCERS)),
        (make_nominal(2000, 5000), REDUCERS),
        (make_nominal(20_000, 16), [reducts.discernibility_hash]),
        (make_ordered(100_000, 16, missing=0.03), [reducts.dominance_sums]),
        (make_ordered(20_000, 60), [reducts.handr]),
    ]:
        for call in calls:
            right, ours = timed(partial(call, X, y))
            found, theirs = timed(partial(call, torch.asarray(X), torch.asarray(y)))
            assert plain.same(found, right)
            out.row(
                f"`{call.__name__}`",
                tables.size(X),
                seconds(ours),
                seconds(theirs),
                times(theirs / ours),
            )
