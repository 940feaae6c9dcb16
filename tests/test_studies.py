"""Comparisons, stable rankings and plots."""

import matplotlib
import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from scipy import stats
from sklearn.feature_selection import SelectKBest
from sklearn.neighbors import KNeighborsClassifier

import reducts

matplotlib.use("agg")
KNN = {"knn": KNeighborsClassifier(1)}


def comparison_of(accuracy):
    rows = [
        {"table": f"t{t}", "method": f"${m}_", "classifier": "knn", "accuracy": value}
        for (t, m), value in np.ndenumerate(accuracy)
    ]
    return reducts.Comparison(pd.DataFrame(rows))


def test_every_kind_of_method_with_its_controls():
    def broken(table):
        raise RuntimeError("no luck")

    methods = {
        "name": "drsa",
        "callable": reducts.drsa,
        "selector": SelectKBest(k=2),
        "ours": reducts.ReductSelector("drsa"),
        "columns & 100%": lambda table: ["x0", 1],
        "nothing": lambda table: [],
        "broken": broken,
    }
    X, y = reducts.datasets.make_ordered(150, 10, ranks=3, relevant=2, classes=2)
    study = reducts.compare(
        methods, {"a": (X, y), "b": (X[::-1], y[::-1])}, folds=3, classifiers=KNN
    )
    summary = study.summary().loc["a"]
    assert list(summary.index) == [*methods, "all attributes"]
    assert summary["size"].fillna(-1).tolist() == [2, 2, 2, 2, 2, 0, -1, 10]
    assert summary["knn"].tolist()[:5] == [1] * 5
    assert summary.loc["name", "random"] < 0.9
    assert summary.loc["nothing", "knn"] == pytest.approx(np.bincount(y).max() / 150, abs=0.01)
    assert (summary.loc["nothing", "empty"], summary.loc["broken", "failed"]) == (3, 3)
    assert study.friedman().ranks["broken"] == 7
    assert "broken failed on a: RuntimeError: no luck" in str(study)
    assert r"a & columns \& 100\% & 2.0" in study.to_latex()


def test_selection_inside_the_folds_finds_nothing_in_noise():
    generator = np.random.default_rng(0)
    X, y = generator.normal(size=(120, 1500)), np.arange(120) % 2
    summary = reducts.compare(["fsdh"], [(X, y)], folds=5).summary()
    assert summary[["knn", "svm", "rf"]].iloc[0].mean() < 0.6


def test_all_methods_see_the_same_blanked_folds():
    seen = []
    table = reducts.Table(*reducts.datasets.make_nominal(200, 10, classes=40))
    methods = [lambda rows: seen.append(rows.to_frame()) or [0]] * 2
    reducts.compare(methods, [table], folds=2, classifiers=KNN, blank=True)
    names = [list(frame.index) for frame in seen]
    assert (names[0], names[2], sorted(names[0] + names[2])) == (
        names[1],
        names[3],
        list(range(200)),
    )
    gaps = pd.concat(seen[::2]).drop(columns="y").isna().sum()
    assert sorted(gaps) == [0] * 7 + [20] * 3


def test_text_and_gaps_reach_the_classifiers():
    columns = {"word": ["a", "b", None] * 10, "size": [0.5, None, np.inf] * 10, "void": [None] * 30}
    summary = reducts.compare(["fsdh"], [(columns, [0, 1, 2] * 10)], folds=2).summary()
    assert summary.loc[("table 1", "all attributes"), "rf"] == 1


def test_other_scores_show_what_accuracy_hides():
    X = np.random.default_rng(0).integers(20, size=(400, 3))
    methods = {"right": lambda rows: [0], "nothing": lambda rows: []}
    study = reducts.compare(
        methods, [(X, X[:, 0] == 0)], folds=2, classifiers=KNN, scoring="roc_auc"
    )
    means = study.results.groupby("method", sort=False)[["accuracy", "balanced_accuracy"]].mean()
    assert means.loc["nothing"].tolist() == pytest.approx([0.95, 0.5], abs=0.02)
    assert study.summary()["knn"].tolist()[:2] == [1, 0.5]
    assert "balanced accuracy" in str(study)


def test_rank_tests():
    accuracy = np.random.default_rng(0).random((12, 5)) + np.arange(5) / 4
    test = comparison_of(accuracy).friedman("knn")
    assert test.critical_difference == pytest.approx(1.447, abs=5e-4)
    assert (test.chi_squared, test.p_value) == pytest.approx(stats.friedmanchisquare(*accuracy.T))
    assert test.f == pytest.approx(11 * test.chi_squared / (48 - test.chi_squared))
    assert {"$0_", "$1_"} <= set(test.differing_from("$4_")) <= {"$0_", "$1_", "$2_"}
    ax = comparison_of(accuracy).plot(ax=Figure().subplots())
    ax.figure.draw_without_rendering()
    assert "1.447" in ax.get_title()


def test_the_plot_of_a_result():
    result = reducts.mfdrrs({"$\\a$": [0, 0, 1, 1], "b": [0, 1, 0, 1]}, [0, 1, 1, 0])
    ax = result.plot(Figure().subplots())
    ax.figure.draw_without_rendering()
    assert list(ax.lines[0].get_ydata()) == [0, 1]
    assert [label.get_text() for label in ax.get_xticklabels()] == ["+ $\\a$", "+ b"]


def test_stable_ranking_finds_shifted_columns_and_nothing_in_noise():
    X, y = np.random.default_rng(0).normal(size=(200, 500)), np.arange(200) % 2
    assert reducts.stable_ranking(X, y, resamples=100).above_chance == ()
    X[:, 200:203] += 1.5 * y[:, None]
    ranking = reducts.stable_ranking(X, y, resamples=100)
    assert set(ranking.above_chance) == {"x200", "x201", "x202"}
    assert (len(ranking.names), ranking.frequencies[0]) == (500, 1)
    assert "3 attributes above" in str(ranking)
