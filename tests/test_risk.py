"""What rule lists and scorecards must both find, and must both leave alone."""

import numpy as np
import pytest
from optional import pd

import reducts
from reducts import Condition, Table, rules, scorecard
from reducts._models.covering import Learner

both = pytest.mark.parametrize("learn", [rules, scorecard])


def rare(rows, seed):
    """One row in ten has a risk of 16%, and the others have 4%."""
    generator = np.random.default_rng(seed)
    X = {"age": generator.integers(100, size=rows), "noise": generator.normal(size=rows)}
    risk = np.where(X["age"] >= 90, 0.16, 0.04)
    return X, np.where(generator.random(rows) < risk, "bad", "good"), risk


def test_a_group_at_risk_is_a_rule_although_its_class_stays_a_minority():
    X, y, _ = rare(20_000, 0)
    rule, is_old = rules(X, y)[0], X["age"] >= 90
    inside, outside = (np.mean(y[rows] == "bad") for rows in (is_old, ~is_old))
    assert (rule.decision, rule.at_risk, rule.covered) == ("good", "bad", is_old.sum())
    assert (rule.risk, rule.relative_risk) == pytest.approx((inside, inside / outside))
    assert rule.text == f"IF age > 89 THEN {inside:.0%} bad, {inside / outside:.2g} times the rest"


@both
def test_the_probabilities_are_the_true_risks(learn):
    model, (new, _, risk) = learn(*rare(20_000, 1)[:2]), rare(5000, 2)
    assert abs(model.predict_proba(new)[:, 0] - risk).mean() < 0.008


@both
def test_prices_move_the_class_and_no_probability(learn):
    X, y, risk = rare(20_000, 3)
    plain, priced = learn(X, y), learn(X, y, class_weight={"bad": 10})
    shares = plain.predict_proba(X)
    assert np.array_equal(priced.predict_proba(X), shares)
    assert set(plain.predict(X)) == {"good"}
    assert np.array_equal(priced.predict(X) == "bad", 10 * shares[:, 0] > shares[:, 1])
    assert (
        np.mean((learn(X, y, class_weight="balanced").predict(X) == "bad") == (risk > 0.1)) > 0.95
    )


@both
@pytest.mark.parametrize(
    ("prices", "message"),
    [({"worse": 2}, "names 'worse'"), ({"bad": 0}, "above 0"), ("even", '"balanced"')],
)
def test_bad_prices_are_named(learn, prices, message):
    with pytest.raises(ValueError, match=message):
        learn(*rare(100, 0)[:2], class_weight=prices)


def test_the_least_support_holds_for_the_class_that_a_price_names():
    X, y, _ = rare(3000, 4)
    assert rules(X, y, class_weight="balanced")[0].support < 100
    assert all(it.support >= 100 for it in rules(X, y, class_weight="balanced", min_support=100))


@both
def test_an_exact_limit_in_the_tail(learn):
    generator = np.random.default_rng(0)
    X = {"amount": generator.lognormal(6.9, 1, 100_000), "other": generator.random(100_000)}
    model = learn(X, X["amount"] > 10_000)
    assert [it.conditions for it in model] == [(Condition("amount", ">", 10_000),)]


@both
def test_a_special_code(learn):
    generator = np.random.default_rng(0)
    months = np.where(generator.random(20_000) < 0.01, -8, generator.integers(200, size=20_000))
    X = {"months": months, "other": generator.random(20_000)}
    model = learn(X, months == -8)
    assert [len(it.conditions) for it in model] == [1]
    assert np.array_equal(model.predict(X), months == -8)


@both
def test_a_rare_exception_overrules_a_common_rule(learn):
    generator = np.random.default_rng(0)
    X = {"a": generator.integers(2, size=20_000), "flag": generator.random(20_000) < 0.005}
    y = np.where(X["flag"], "fraud", np.where(X["a"] == 1, "late", "fine"))
    assert np.array_equal(learn(X, y).predict(X), y)


@both
@pytest.mark.parametrize(("bits", "columns"), [(2, 20), (3, 8)])
@pytest.mark.parametrize("seed", range(3))
def test_a_parity(learn, bits, columns, seed):
    X = np.random.default_rng(seed).integers(2, size=(3000, columns))
    y = X[:, 1 : 1 + bits].sum(1) % 2
    assert np.array_equal(learn(X[:2000], y[:2000]).predict(X[2000:]), y[2000:])


@both
def test_sensors_that_report_in_turn(learn):
    """A sample of every tenth row, or of every fifth, would miss most sensors."""
    sensor, value = np.arange(163_840) % 10, np.random.default_rng(0).integers(2, size=163_840)
    X, y = {"sensor": sensor, "value": value}, (sensor < 5) ^ (value == 1)
    assert np.array_equal(learn(X, y).predict(X), y)


@both
def test_noise_seldom_gives_a_model(learn):
    def is_alarm(seed):
        generator = np.random.default_rng(seed)
        X = generator.normal(size=(400, 8)).round(seed % 3)
        return bool(learn(X, generator.random(400) < (0.5, 0.1)[seed % 2]))

    assert sum(map(is_alarm, range(120))) <= 8


@both
def test_few_noisy_rows_do_not_make_a_model_too_sure(learn):
    gaps = []
    for seed in range(30):
        generator = np.random.default_rng(seed)
        X = generator.normal(size=(1100, 6))
        y = X[:, 0] + X[:, 1] + generator.logistic(size=1100) > 0
        shares = learn(X[:100], y[:100]).predict_proba(X[100:])
        gaps.append(shares.max(1).mean() - np.mean(shares.argmax(1) == y[100:]))
    assert abs(np.mean(gaps)) < 0.05


@both
def test_the_order_of_the_rows_changes_nothing(learn):
    X, y = reducts.datasets.make_ordered(1500, 6, classes=2, noise=0.2)
    order = np.random.default_rng(0).permutation(len(y))
    assert learn(Table(X[order], y[order])) == learn(X, y)


@pytest.mark.parametrize("learn", [reducts.rules, reducts.scorecard])
def test_a_model_from_an_excerpt_knows_the_whole_table(learn, monkeypatch):
    monkeypatch.setattr("reducts._models.induction.CASES_TO_JUDGE", 1 << 14)
    generator = np.random.default_rng(0)
    frame = pd.DataFrame(generator.normal(size=(140_000, 3)), columns=list("abc"))
    frame = frame.assign(b=frame.b.where(frame.c < 1), kind=np.where(frame.c > 0, "up", "down"))
    frame.loc[1, ["a", "kind"]] = 1e4, "odd"
    y = np.where((frame.a > 0.5) | (frame.b > 1), 0.9, 0.1 + 0.3 * (frame.kind == "up"))
    y = generator.random(len(y)) < y
    model = learn(frame, y)
    # Any warning fails: the lone level and the outlier are no strangers.
    predicted = model.predict(frame)
    assert np.mean(predicted == y) > 0.77
    if learn is reducts.rules:
        deciding = model.explain(frame)
        for rule in model:
            rows = np.array([it == rule for it in deciding])
            assert (rule.covered, rule.support) == (rows.sum(), (y[rows] == rule.decision).sum())


def test_a_noisy_boundary_is_not_peeled_into_thousands_of_drafts(monkeypatch):
    generator, grown = np.random.default_rng(0), []
    X = generator.normal(size=(40_000, 8))
    y = np.digitize(X[:, :4].sum(1) + generator.normal(size=len(X)), [-1, 1])
    grow = Learner._grow
    monkeypatch.setattr(Learner, "_grow", lambda *args: grown.append(1) or grow(*args))
    model = reducts.rules(X[:30_000], y[:30_000])
    assert len(grown) < 400
    assert np.mean(model.predict(X[30_000:]) == y[30_000:]) > 0.67
