"""`select` on rows that it has not seen, beside LightGBM and Boruta."""

import os
from functools import partial

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import roc_auc_score

import reducts
from reducts.datasets import make_nominal

from .selection_tables import folds, is_junk, other_tables, real_tables
from .timing import geometric_mean, seconds, timed, times


def boosted(X, y):
    from lightgbm import LGBMClassifier

    settings = {"n_estimators": 60, "num_leaves": 15, "learning_rate": 0.12, "reg_lambda": 1}
    model = LGBMClassifier(**settings, importance_type="gain", n_jobs=os.cpu_count(), verbose=-1)
    return model.fit(X, y)


def numbered(X):
    """LightGBM refuses some characters in names."""
    return X.set_axis(range(X.shape[1]), axis=1)


def auc(X, y, train, test, names):
    if not names:
        return 0.5
    X = numbered(X[[name for name in X if name in names]])
    model = boosted(X[train], y[train])
    shares = zip(model.classes_, model.predict_proba(X[test]).T, strict=True)
    return np.mean([roc_auc_score(y[test] == label, share) for label, share in shares])


def one_fold(X, y, train, test):
    chosen = reducts.select(X[train], y[train]).names
    order = np.argsort(-boosted(numbered(X[train]), y[train]).feature_importances_, kind="stable")
    sets = (
        [name for name in X if not is_junk(name)],
        chosen,
        list(X.columns[order[: len(chosen)]]),
        reducts.fsdh(X[train], y[train]).names,
    )
    return [*(auc(X, y, train, test, it) for it in sets), len(chosen), sum(map(is_junk, chosen))]


def _held_back(out, tables):
    aucs = "All real columns", "`select`", "LightGBM's ranking", "`fsdh`"
    out.table("Table", *aucs, "Columns", "Junk")
    found, alarms = [], []
    for name, X, y in tables:
        found.append(np.mean([one_fold(X, y, *fold) for fold in folds(len(y))], axis=0))
        out.row(name, *cells(found[-1]))
        shuffles = (np.random.default_rng(seed).permutation(y) for seed in range(10))
        alarms += [bool(reducts.select(X, shuffled)) for shuffled in shuffles]
    out.row("**Mean**", *(f"**{cell}**" for cell in cells(np.mean(found, axis=0))))
    out.text(
        f"The worst table is {max(row[0] - row[1] for row in found):.3f} below all real columns. "
        f"With shuffled labels, {sum(alarms)} of {len(alarms)} runs choose anything."
    )


def selection_others(out, options):
    _held_back(out, other_tables(options.data))


def selection(out, options):
    _held_back(out, real_tables(options.data))
    parities, shifts = zip(*map(planted, range(10)), strict=True)
    right, wrong = zip(*shifts, strict=True)
    out.text(
        "A two-column "
        f"parity among 50 columns of 5,000 rows, with 10% noise, is found in {sum(parities)} of 10 "
        "runs. Of ten columns shifted by one standard deviation in 200 × 20,000, ten runs find "
        f"{min(right)} to {max(right)}, with {min(wrong)} to {max(wrong)} false ones."
    )


def cells(row):
    return *(f"{value:.3f}" for value in row[:4]), f"{row[4]:.1f}", f"{row[5]:.2f}"


def planted(seed):
    generator = np.random.default_rng(seed)
    X = generator.integers(2, size=(5000, 50))
    parity = reducts.select(X, X[:, 7] ^ X[:, 31] ^ (generator.random(5000) < 0.1))
    X, y = generator.normal(size=(200, 20_000)), np.arange(200) % 2
    X[:, :10] += y[:, None]
    found = np.array(reducts.select(X, y).indices)
    return {7, 31} <= set(parity.indices), (sum(found < 10), sum(found >= 10))


def boruta(X, y):
    from boruta import BorutaPy

    codes = X.apply(lambda column: column.cat.codes if column.dtype == "category" else column)
    forest = RandomForestClassifier(max_depth=7, n_jobs=os.cpu_count())
    model = BorutaPy(forest, n_estimators=100, max_iter=30, random_state=0)
    return model.fit(codes.fillna(-1).to_numpy(float), y)


def selection_speed(out, options):
    out.table("Table", "`select`", "One LightGBM fit", "BorutaPy")
    ratios = []
    for name, X, y in real_tables(options.data):
        train = next(folds(len(y)))[0]
        X, y = numbered(X[train]), y[train]
        ours, light = (timed(partial(call, X, y), 0.5)[1] for call in (reducts.select, boosted))
        slow = timed(partial(boruta, X, y), 0, least=1)[1]
        ratios.append((light / ours, slow / ours))
        out.row(name, seconds(ours), *(f"{seconds(t)} ({times(t / ours)})" for t in (light, slow)))
    X, y = make_nominal(1_000_000, 50)
    (found, ours), (_, light) = (timed(partial(call, X, y)) for call in (reducts.select, boosted))
    assert sorted(found.indices) == list(range(6))
    out.row("1,000,000 × 50", seconds(ours), f"{seconds(light)} ({times(light / ours)})", "")
    lights, slows = zip(*ratios, strict=True)
    means = geometric_mean([*lights, light / ours]), geometric_mean(slows)
    out.row("**Geometric mean**", "", *(f"**{times(mean)}**" for mean in means))
