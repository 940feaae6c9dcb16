"""Scorecards, judged by adding up their printed terms by hand."""

import json
import math
import pickle

import numpy as np
import pytest
from optional import pd
from test_rules import as_training_knows_it, cover, mixed

import reducts
from reducts import Table, scorecard
from reducts._cli.commands import main
from reducts._models.stepwise import stepwise


def example(kind, seed, rows=900):
    """A frame with gaps, and a decision of this kind that has a slope, a level and a rule."""
    frame, _ = mixed(seed, rows)
    noise = np.random.default_rng(seed).logistic(size=rows)
    signal = 1.5 * frame["size"].fillna(0) + 2 * (frame["word"] == "a") + noise
    signal = (signal + 3 * ((frame["count"] > 2) & (frame["flag"] == 1))).to_numpy()
    classes = {"two": np.where(signal > 2.5, "bad", "good"), "three": np.digitize(signal, [0, 2])}
    return frame, classes.get(kind, 1000 * signal)


def by_hand(card, frame, decision):
    total = np.full(len(frame), float(card.base[decision]))
    for term in (it for it in card if it.decision == decision):
        times = 1
        if term.step is not None:
            over = frame[term.conditions[-1].column].fillna(0) - term.conditions[-1].value
            times = np.ceil((over / term.step).round(9)).clip(0, term.steps).to_numpy()
        total += term.points * times * cover(term.conditions, frame)
    return total


@pytest.mark.parametrize("kind", ["two", "three", "number"])
@pytest.mark.parametrize("seed", range(4))
def test_predictions_and_explanations_are_the_sums_of_the_points(kind, seed):
    frame, y = example(kind, seed)
    card, new = scorecard(frame, y), mixed(seed + 7)[0]
    assert any(term.step for term in card)
    totals = np.array([by_hand(card, as_training_knows_it(new, frame), it) for it in card.base]).T
    explained = [
        [
            base + sum(it.points for it in terms if it.decision == own)
            for own, base in card.base.items()
        ]
        for terms in card.explain(new)
    ]
    assert np.allclose(explained, totals)
    if kind == "number":
        assert np.allclose(card.predict(new), totals[:, 0])
        return
    assert all(isinstance(term.points, int) for term in card)
    chances = 1 / (1 + 2 ** (-totals / 10))
    chances = np.hstack([chances, 1 - chances]) if kind == "two" else chances
    assert np.allclose(card.predict_proba(new), chances / chances.sum(1, keepdims=True))
    assert card.predict(new).tolist() == [card.classes[it] for it in chances.argmax(1)]


def test_the_printed_table_of_chances_is_true():
    card = scorecard(*example("two", 0))
    points, chances = (line.split()[1:] for line in str(card).splitlines()[-2:])
    assert len(points) > 3
    for total, chance in zip(points, chances, strict=True):
        true = 100 / (1 + 2 ** (-(int(total) + card.base["bad"]) / 10))
        assert chance == f"{true:.{len(chance[:-1].partition('.')[2])}f}%"


def test_the_points_recover_a_planted_model():
    generator = np.random.default_rng(0)
    X = {name: generator.integers(2, size=40_000) for name in ("a", "b", "c", "junk")}
    log_odds = math.log(2) * (-4 + 2 * X["a"] + X["b"] * X["c"] * 3)
    card = scorecard(X, generator.logistic(size=40_000) < log_odds)
    assert sorted(card.columns) == ["a", "b", "c"]
    assert sorted(term.points for term in card) == pytest.approx([20, 30], abs=1)


def test_steps_are_round_and_carry_the_unit():
    generator = np.random.default_rng(0)
    weight = generator.uniform(51.3, 118.9, 2000)
    X = {"weight": [f"{it:.3f} kg" for it in weight]}
    card = scorecard(X, 3 * weight + generator.normal(0, 20, 2000))
    assert card[0].step in (2, 5, 10)
    assert f"per {card[0].step} kg of weight over {card[0].conditions[0].value} kg" in str(card)


def test_a_straight_trend_takes_one_line():
    generator = np.random.default_rng(0)
    age = generator.integers(20, 90, 5000)
    assert len(scorecard({"age": age}, generator.logistic(size=5000) < (age - 60) / 10)) == 1


def test_two_outliers_get_no_term_of_their_own():
    generator = np.random.default_rng(0)
    X = generator.normal(size=(1000, 4))
    y = X[:, 0] + generator.normal(size=1000) / 3
    y[X[:, 1].argsort()[-2:]] += 40
    assert abs(scorecard(X, y).predict(X) - X[:, 0]).max() < 25


@pytest.mark.parametrize("kind", ["two", "three", "number"])
@pytest.mark.parametrize("most", [0, 1, 4])
def test_the_most_conditions(kind, most):
    card = scorecard(*example(kind, 0), max_conditions=most)
    assert min(most, 1) <= sum(len(term.conditions) for term in card) <= most


@pytest.mark.parametrize("kind", ["two", "three", "number"])
def test_backends_agree(on, kind):
    frame, y = example(kind, 1, rows=300)
    X = frame.drop(columns="word").to_numpy(float)
    found, right = scorecard(on.array(X), y), scorecard(X, y)
    assert found == right
    assert len(found)
    assert np.array_equal(found.predict(on.array(X)), right.predict(X))


@pytest.mark.parametrize("kind", ["two", "three", "number"])
def test_counts_equal_repeated_rows(kind):
    frame, y = example(kind, 2, rows=300)
    counts = np.random.default_rng(0).integers(1, 4, size=300)
    rows = np.repeat(np.arange(300), counts)
    assert scorecard(Table(frame, y, counts=counts)) == scorecard(frame.iloc[rows], y[rows])


def test_weights_set_the_probabilities():
    frame, y = example("two", 0)
    weights = np.where(y == "bad", 0.25, 1)
    shares = scorecard(Table(frame, y, sample_weight=weights)).predict_proba(frame)[:, 0]
    means = (np.average(it, weights=weights) for it in (shares, y == "bad"))
    assert next(means) == pytest.approx(next(means), abs=0.005)


def test_the_visits_of_one_patient_are_not_separate_evidence():
    def alarms(has_groups):
        for seed in range(10):
            generator, patient = np.random.default_rng(seed), np.arange(600) // 10
            X = generator.normal(size=(60, 5))[patient] + generator.normal(size=(600, 5)) / 20
            y = generator.integers(2, size=60)[patient]
            yield bool(scorecard(Table(X, y, groups=patient if has_groups else None)))

    assert sum(alarms(True)) <= 2 < 8 <= sum(alarms(False))


@pytest.mark.parametrize("kind", ["two", "three", "number"])
def test_a_card_survives_saving_and_pickling(kind, tmp_path):
    frame, y = example(kind, 3)
    card = scorecard(frame, y, class_weight=None if kind == "number" else "balanced")
    card.save(tmp_path / "card.json")
    for copy in (reducts.load(tmp_path / "card.json"), pickle.loads(pickle.dumps(card))):
        assert (copy, str(copy)) == (card, str(card))
        assert np.array_equal(copy.predict(frame), card.predict(frame))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"points": ', '"points": 1', "checksum|cut short"),
        ('"for": "bad"', '"for": "good"', "unknown class"),
        ('"steps": ', '"steps": 999', "steps that make no sense"),
        ('"labels": [0]', '"labels": [0, 1]', "cards do not fit"),
    ],
)
def test_a_damaged_card_is_refused_by_cause(old, new, message, tmp_path):
    scorecard(*example("two", 0)).save(path := tmp_path / "card.json")
    path.write_text(path.read_text().replace(old, new))
    with pytest.raises(ValueError, match=message):
        reducts.load(path)


def test_what_a_number_cannot_have():
    frame, y = example("number", 0)
    with pytest.raises(ValueError, match="class_weight is for classes"):
        scorecard(frame, y, class_weight="balanced")
    with pytest.raises(ValueError, match="is a number, so it has no probabilities"):
        scorecard(frame, y).predict_proba(frame)
    with pytest.raises(ValueError, match="limit for a scorecard is 100 classes"):
        scorecard(frame, [f"c{row % 101}" for row in range(len(y))])


def test_one_class_and_a_constant_column():
    assert scorecard({"a": [1, 2] * 20}, ["x"] * 40).predict({"a": [1]}).tolist() == ["x"]
    shares = scorecard({"a": [1] * 40}, [0, 1, 1, 1] * 10).predict_proba({"a": [1]})
    assert shares[0] == pytest.approx([0.25, 0.75], abs=0.005)


@pytest.mark.parametrize("levels", [4, 300])
def test_the_regressor_takes_whole_numbers_as_numbers(levels):
    X = np.random.default_rng(0).random((3000, 3))
    y = (X[:, 0] * levels).astype(int)
    assert reducts.ScorecardRegressor().fit(X, y).score(X, y) > 0.97


@pytest.mark.parametrize("kind", ["two", "three", "number"])
def test_from_a_file_to_a_queue(kind, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    frame, y = example(kind, 1)
    frame.assign(y=y).to_csv("past.csv", index=False)
    assert main(["scorecard", "past.csv", "--target", "y", "--save", "card.json", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["method"] == "scorecard"
    assert main(["predict", "card.json", "past.csv", "--output", "queue.csv"]) == 0
    card, queue = reducts.load("card.json"), pd.read_csv("queue.csv")
    assert queue["predicted y"].tolist() == pytest.approx(card.predict(frame).tolist())
    for at, value in enumerate(card.classes[:1] if kind == "two" else card.classes):
        shares = card.predict_proba(frame)[:, at]
        assert np.allclose(queue[f"probability of {value}"], shares, atol=1e-4)


@pytest.mark.parametrize("seed", range(10))
def test_stepwise_ends_where_no_single_change_pays(seed):
    generator = np.random.default_rng(seed)
    design = np.vstack([np.ones(60), generator.normal(size=(8, 60)) + generator.normal(size=60)])
    y = design[1:4].sum(0) + generator.normal(size=60)
    prices = np.r_[0, generator.uniform(1, 4, 8)]

    def solved(terms):
        coefficients = np.linalg.lstsq(design[terms].T, y)[0]
        return coefficients, ((y - coefficients @ design[terms]) ** 2).sum() / 2 + prices[
            terms
        ].sum()

    kept, found = stepwise(design @ design.T, design @ y, 1, prices, np.ones(9), 50, math.inf, 0)
    coefficients, cost = solved(kept)
    assert np.allclose(found, coefficients)
    assert all(solved(sorted(set(kept) ^ {at}))[1] > cost - 0.01 for at in range(1, 9))
