"""`select` against its definitions, and on tables whose truth is known."""

import json
import pickle
import tracemalloc

import numpy as np
import pytest
from optional import pd

import reducts
from benchmarks.null_tables import KINDS
from reducts._report.printing import sureness
from reducts._selection import statistics


def loans(rows=3000, seed=0):
    generator = np.random.default_rng(seed)
    debt, job = generator.normal(size=rows), generator.choice(["none", "part", "full", None], rows)
    frame = pd.DataFrame(
        {
            "postcode": [f"P{code}" for code in generator.integers(300, size=rows)],
            "debt": np.where(generator.random(rows) < 0.02, np.nan, debt),
            "debt_last_year": debt + generator.normal(size=rows) / 2,
            "job": job,
            "noise": generator.normal(size=rows),
            "same": 1,
        }
    )
    return frame, 2 * debt + 2 * (job == "none") + generator.logistic(size=rows)


def scatter(values, labels, strata, weights):
    total = 0
    for stratum in set(strata):
        inside = strata == stratum
        for value in set(values[inside]):
            cell = inside & (values == value)
            for label, weight in enumerate(weights):
                expected = cell.sum() * np.mean(labels[inside] == label)
                total += weight * ((labels[cell] == label).sum() - expected) ** 2 / cell.sum()
    return total


@pytest.mark.parametrize("seed", range(3))
def test_the_scatter_and_its_moments_under_shuffling(seed):
    generator = np.random.default_rng(seed)
    labels, strata = generator.choice(3, 150, p=[0.8, 0.15, 0.05]), np.arange(150) // 50
    values, weights = (
        generator.choice(6, 150, p=[0.5, 0.3, 0.1, 0.05, 0.03, 0.02]),
        np.ones(3) * [1, 2, 4],
    )

    def within(labels):
        table = np.zeros((6, 3, 3))
        np.add.at(table, (values, labels, strata), 1)
        moments = statistics.Moments.of(table.sum(0), weights)
        return np.ravel(statistics.within_strata(table, [0], moments))

    found, mean, variance, _ = within(labels)
    assert found == pytest.approx(scatter(values, labels, strata, weights))
    shuffled = [
        within(generator.permuted(labels.reshape(3, 50), axis=1).ravel())[0] for _ in range(3000)
    ]
    assert mean == pytest.approx(np.mean(shuffled), rel=0.03)
    assert variance == pytest.approx(np.var(shuffled), rel=0.25)


def test_a_mixed_table_and_its_report(on):
    frame, risk = loans()
    result = reducts.select(frame, risk > 1, **on.options)
    assert result == reducts.select(frame, risk > 1)
    assert (result.names, result.stand_ins) == (("debt", "job"), (("debt_last_year", "debt"),))
    assert (result.method, result.stop_reason) == ("select", "chance")
    assert result.score == sum(result.gains) > 0.3
    line = str(result).splitlines()[2].split()
    assert (line[0], line[2:]) == ("debt", ["beyond", "doubt", "debt_last_year"])
    assert pickle.loads(pickle.dumps(result)) == result
    assert json.loads(json.dumps(result.to_dict()))["stand_ins"] == [["debt_last_year", "debt"]]


@pytest.mark.parametrize("shares", [[0.5, 0.5], [0.99, 0.01], [0.9, 0.09, 0.007, 0.003]])
def test_noise_is_seldom_chosen(shares):
    frame, generator = loans(1000)[0], np.random.default_rng(0)
    results = [
        reducts.select(frame, generator.choice(len(shares), 1000, p=shares)) for _ in range(100)
    ]
    assert sum(map(bool, results)) <= 10
    assert "none of 6 columns predicts y better than chance" in str(min(results, key=len))


@pytest.mark.parametrize("values", [2, 3, "floats"])
@pytest.mark.parametrize("with_another", [False, True])
def test_a_parity_is_found(values, with_another):
    generator = np.random.default_rng(0)
    X = generator.integers(2 if values == "floats" else values, size=(5000, 50))
    y = (X[:, 7] + X[:, 31]) % (X.max() + 1) == 0
    y ^= generator.random(5000) < 0.1
    y |= (X[:, 40] == 0) & with_another & (generator.random(5000) < 0.5)
    X = X + generator.random(X.shape) if values == "floats" else X
    assert sorted(reducts.select(X, y).indices) == [7, 31, 40][: 2 + with_another]


def test_a_rare_class_and_a_column_of_many_values():
    generator = np.random.default_rng(0)
    X = generator.integers([2, 200, 150, 200], size=(8000, 4))
    y = np.where(X[:, 1] == 0, 2, X[:, 0] ^ (generator.random(8000) < 0.1))
    assert reducts.select(reducts.Table(X, y, nominal="all")).indices == (0, 1)


def test_a_numeric_decision_through_every_interface(tmp_path, capsys):
    from reducts._cli.commands import main

    frame, risk = loans()
    frame.assign(risk=risk).to_csv(tmp_path / "t.csv", index=False)
    assert main(["reduce", str(tmp_path / "t.csv"), "--target", "risk", "--json"]) == 0
    found = [
        tuple(json.loads(capsys.readouterr().out)["names"]),
        reducts.reduce(frame, risk).names,
        reducts.select(frame, risk).names,
        reducts.ReductSelector().fit(frame, risk).reduct_.names,
    ]
    assert len(set(found)) == 1
    assert found[0][:2] == ("debt", "job")


def test_the_options():
    frame, risk = loans()
    table = reducts.Table(frame, risk > 1)
    assert reducts.select(table, exclude="debt").names == ("debt_last_year", "job")
    result = reducts.select(table, include=["noise", "postcode"])
    assert result.names[:2] == ("noise", "postcode")
    assert min(result.p_values[:2]) > 0.01
    for option, value in (("epsilon", 0.3), ("max_attributes", 1)):
        result = reducts.select(table, **{option: value})
        assert (result.names, result.stop_reason) == (("debt",), option)
    assert 0 < reducts.select(table, epsilon=0.3).given_up <= 0.3
    few = table.take(range(100))
    assert len(reducts.select(few, significance=1e-30)) == 0 < len(reducts.select(few))
    assert reducts.verify(table, subset=reducts.select(table)).measure == "conflicts"
    uncut = reducts.Table(frame, risk > 1, discretize={"debt": [99]})
    assert "debt" not in reducts.select(uncut)
    for bad, message in (
        ({"significance": 1}, "between 0 and 1"),
        ({"exclude": range(6)}, "no columns"),
    ):
        with pytest.raises(ValueError, match=message):
            reducts.select(table, **bad)


@pytest.mark.parametrize(
    ("X", "y"), [([[1]], [0]), ([[1], [2]] * 20, [0] * 40), ([[None]] * 4, range(4))]
)
def test_nothing_to_find(X, y):
    assert reducts.select(X, y).names == ()


def test_auto_says_what_ran():
    frame, risk = loans(200)
    assert reducts.reduce(reducts.datasets.weather()) == reducts.fsdh(reducts.datasets.weather())
    assert reducts.reduce(frame, risk > 1).method == "select"
    assert reducts.reduce(frame, risk > 1, as_published=True).method == "fsdh"
    assert reducts.reduce(frame, risk > 1, measure="entropy").method == "greedy"


@pytest.mark.parametrize("reducer", [reducts.fsdh, reducts.mfdrrs])
def test_exact_reducers_point_out_what_chance_would_do_as_well(reducer):
    frame, risk = loans()
    result = reducer(frame, risk > 1)
    assert result.by_chance == ("postcode",)
    assert "no better than a random column of as many values: postcode" in str(result)


def test_a_stand_in_is_related_to_the_column_that_displaced_it():
    generator = np.random.default_rng(0)
    wind, *noise = generator.normal(size=(3, 20_000))
    table = {"wind": wind, "gusts": wind + noise[0], "hour": wind / 15 + noise[1]}
    assert reducts.select(table, wind > 0, exclude=["wind", "gusts"]).names == ("hour",)
    assert reducts.select(table, wind > 0).stand_ins == (("gusts", "wind"),)


def test_a_decision_that_was_cut_is_said_to_be():
    X = np.random.default_rng(0).normal(size=(300, 2))
    assert "y was cut into classes" in str(reducts.select(X, X[:, 0]))
    assert not reducts.select(X, X[:, 0] > 0).discretized


def test_the_shares_add_up_to_what_is_stated():
    from sklearn.datasets import load_digits

    found = reducts.select(*load_digits(return_X_y=True))
    assert 0.8 < sum(found.gains) == pytest.approx(found.score)
    assert found.score < 0.99
    assert f"explain about {found.score:.0%} of" in str(found)


def test_a_share_is_the_true_one():
    generator = np.random.default_rng(0)
    X = generator.integers(2, size=(50_000, 5))
    risk = 0.1 + X[:, :2] @ [0.5, 0.3]
    assert reducts.select(X, generator.random(50_000) < risk).gains == pytest.approx(
        [0.25, 0.09], abs=0.015
    )


@pytest.mark.parametrize(
    ("p_value", "candidates", "words"),
    [
        (1 / 7, 1, "could be chance (chance: 1 in 7)"),
        (1e-4, 1, "very sure (chance: 1 in 10,000)"),
        (1e-4, 100, "fairly sure (chance: 1 in 100)"),
        (0.01, 100, "could well be chance"),
        (0, 100, "beyond doubt"),
    ],
)
def test_sureness_allows_for_the_columns_tried(p_value, candidates, words):
    assert sureness(p_value, candidates) == words


def test_a_proxy_gives_way_to_the_column_that_it_stands_for():
    """The proxy has fewer values, so it often comes first. The truth then adds to it."""
    chosen = []
    for seed in range(30):
        generator = np.random.default_rng(seed)
        truth = generator.integers(60, size=3000)
        risk = 0.2 + 0.4 * (truth % 2) + 0.14 * np.sin(truth)
        proxy = truth % 2
        table = reducts.Table(np.c_[proxy, truth], generator.random(3000) < risk, nominal=1)
        chosen.append(reducts.select(table).names)
    assert chosen.count(("x1",)) >= 28


def test_thousands_of_levels_and_numbers_that_are_names():
    generator = np.random.default_rng(0)
    shop, noise = generator.integers(3000, size=(2, 60_000))
    y = generator.random(60_000) < 0.2 + 0.6 * (shop % 2)
    assert reducts.select({"shop": shop, "noise": noise}, y, max_attributes=1).names == ("shop",)
    assert reducts.select(
        {"shop": shop.astype(str), "noise": noise.astype(str)}, y
    ).gains == pytest.approx([0.36], abs=0.02)


def test_limits_that_narrow_the_search_are_told():
    generator = np.random.default_rng(0)
    X = generator.normal(size=(2000, 301))
    y = X[:, 7] * X[:, 150] > 0
    assert sorted(reducts.select(X[:, :151], y).indices) == [7, 150]
    assert "Pairs of columns that predict only together were not sought" in str(
        reducts.select(X, y)
    )
    crowded = reducts.Table(
        generator.integers(2000, size=(20_000, 1)), np.arange(20_000) % 40, nominal=0
    )
    assert "In 'x0', the values with fewer than 20 rows" in str(reducts.select(crowded))


def test_memory_is_linear_in_the_classes():
    X, y = np.random.default_rng(0).integers(3, size=(45_000, 4)), np.arange(45_000) % 15_000
    table = reducts.Table(np.c_[X, y % 2], y, nominal="all")
    tracemalloc.start()
    found = reducts.select(table)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert found.names == ("x4",)
    assert peak < 15_000**2 // 2


def test_a_leak_is_pointed_out(public):
    frame, risk = loans()
    y = risk > 1
    leaky = frame.assign(written_off=np.where(y, np.abs(risk), 0), chased=y ^ (np.arange(3000) < 9))
    found = reducts.select(leaky, y)
    assert found.leaks == ("written_off", "chased")
    assert "Check chased: alone it nearly decides y" in str(found)
    assert not reducts.select(frame, y).leaks
    assert not reducts.select(public("mushroom")).leaks


@pytest.mark.parametrize("title", KINDS)
def test_null_tables_seldom_raise_an_alarm(title):
    tables = (KINDS[title](np.random.default_rng(seed)) for seed in range(30))
    assert sum(bool(reducts.select(reducts.Table(X, y, **it))) for X, y, it in tables) <= 4
