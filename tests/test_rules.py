"""Inducing rules, judged by a plain reading of what each rule says."""

import operator
from itertools import combinations

import numpy as np
import pytest
import reference
from conftest import DATA
from optional import pd

import reducts
from reducts import Table, rules

METHODS = ["covering", "lem2", "local", "domlem"]
COMPARE = {"=": operator.eq, "!=": operator.ne, "<=": operator.le, ">": operator.gt}
COMPARE |= {">=": operator.ge, "within": lambda v, pair: (pair[0] < v) & (v <= pair[1])}


def holds(condition, frame, gaps_pass=False):
    values = frame[condition.column]
    gaps = values.isna().to_numpy()
    if condition.operator in ("missing", "known"):
        return gaps == (condition.operator == "missing")
    return np.where(gaps, gaps_pass, COMPARE[condition.operator](values, condition.value))


def as_training_knows_it(new, training):
    """With the typical value in the gaps of each column that had none in training."""

    def typical(column):
        is_ordered = column.dtype.kind in "if" and column.name != "word"
        return column.quantile(0.5, "lower") if is_ordered else column.mode()[0]

    return new.fillna({name: typical(it) for name, it in training.items() if it.notna().all()})


def cover(conditions, frame, gaps_pass=False):
    return np.all([np.ones(len(frame), bool), *(holds(c, frame, gaps_pass) for c in conditions)], 0)


def mixed(seed, rows=150, words=True):
    generator = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "size": generator.normal(size=rows).round(2),
            "count": generator.integers(5, size=rows).astype(float),
            "flag": generator.integers(2, size=rows),
            "word": generator.choice(list("abcd"), rows)
            if words
            else generator.integers(4, size=rows),
        }
    )
    y = (frame["size"] > 0.2).to_numpy(int) + (
        (frame["count"] > 1) & frame["word"].isin(["a", "b", 2, 3])
    )
    y = np.where(generator.random(rows) < 0.1, generator.integers(3, size=rows), y)
    for name in ("size", "count", "word")[: seed % 4]:
        frame[name] = frame[name].mask(generator.random(rows) < 0.1)
    return frame, y


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("seed", range(8))
def test_figures_and_rows_are_what_the_words_say(method, seed):
    frame, y = mixed(seed, words=method != "domlem")
    found = rules(frame, y, method=method)
    assert len(found) > 1
    rest = np.ones(len(y), bool)
    for rule in found:
        covered = cover(rule.conditions, frame, method == "domlem") & rest
        rest &= ~covered | (method != "covering")
        true = COMPARE[rule.relation](y, rule.decision)
        counts = covered.sum(), (covered & true).sum(), true.sum(), len(y)
        assert (rule.covered, rule.support, rule.members, rule.total) == counts
        assert found.rows(rule) == np.flatnonzero(covered).tolist()


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("seed", [0, 3])
def test_backends_agree(on, method, seed):
    frame, y = mixed(seed, rows=70, words=False)
    X, new = frame.to_numpy(float), mixed(seed + 4, words=False)[0].to_numpy(float)
    found, right = rules(on.array(X), y, method=method), rules(X, y, method=method)
    assert found == right
    assert np.array_equal(found.predict_proba(on.array(new)), right.predict_proba(new))


def test_backends_agree_where_empty_words_are_left_out(on):
    X, y = reducts.datasets.make_ordered(12_000, 8, relevant=2, noise=0.02)
    on.skip_if_slow()
    assert rules(X, y, max_length=2, **on.options) == rules(X, y, max_length=2)


def test_rules_from_a_sample_count_every_row():
    rows = np.arange(200_000)
    found = rules({"phase": rows % 3, "other": rows % 7}, rows % 3 == 1)
    assert list(map(str, found)) == ["IF phase = 1 THEN True (66,667 rows, 100%)"]


@pytest.mark.parametrize("method", ["lem2", "local"])
@pytest.mark.parametrize("kind", ["certain", "possible"])
@pytest.mark.parametrize("seed", range(12))
def test_the_four_conditions_of_a_local_covering(method, kind, seed):
    X, y = reference.random_table(seed, rows=70, columns=2 + seed % 4)
    frame, table = pd.DataFrame(X).add_prefix("x"), Table(X, y, nominal="all")
    found = rules(table, method=method, kind=kind)
    groups = frame.groupby(list(frame), dropna=False).ngroup().to_numpy()
    for label in set(y):
        upper, doubted = np.isin(groups, groups[y == label]), np.isin(groups, groups[y != label])
        target = upper if kind == "possible" else ~doubted
        own = [rule.conditions for rule in found if rule.decision == label]
        covers = np.array([cover(conditions, frame) for conditions in own], bool).reshape(
            -1, len(y)
        )
        assert covers.any(1).all()
        assert np.array_equal(covers.any(0), target)
        assert (covers & (covers.sum(0) == 1)).any(1).all()
        for conditions in filter(None, own):
            for fewer in combinations(conditions, len(conditions) - 1):
                assert (cover(fewer, frame) & ~target).any()
    if method == "local":
        assert set(found.columns) <= set(reducts.fsdh(table))


@pytest.mark.parametrize("seed", range(6))
def test_the_first_matching_rule_decides(seed):
    (frame, y), new = mixed(seed, 400), mixed(seed + 9, 300)[0]
    found, known = rules(frame, y), as_training_knows_it(new, frame)
    covers = np.array([cover(rule.conditions, known) for rule in [*found, found.default]])
    reasons = [[*found, found.default][first] for first in covers.argmax(0)]
    assert found.explain(new) == reasons
    assert found.predict(new).tolist() == [rule.decision for rule in reasons]
    assert found.predict_proba(new).argmax(1).tolist() == found.predict(new).tolist()


@pytest.mark.parametrize("seed", range(6))
def test_lers_voting_with_partial_matching(seed):
    (frame, y), new = mixed(seed, 60), mixed(seed + 9, 200)[0]
    found = rules(frame, y, method="lem2", kind="certain")
    known = as_training_knows_it(new, frame)
    met = np.array([np.sum([holds(c, known) for c in rule.conditions], 0) for rule in found])
    is_whole = met == np.array([[len(rule.conditions)] for rule in found])
    assert 0 < is_whole.any(0).mean() < 1
    weights = np.array([[r.support * (r.decision == label) for r in found] for label in range(3)])
    votes = weights @ np.where(is_whole.any(0), met * is_whole, met)
    right = (votes + np.bincount(y)[:, None] / len(y)).argmax(0)
    assert found.predict(new).tolist() == right.tolist()
    assert [rule.decision for rule in found.explain(new)] == right.tolist()


@pytest.mark.parametrize("seed", range(6))
def test_ordered_predictions_keep_within_their_bounds(seed):
    (frame, y), new = mixed(seed, words=False), mixed(seed + 9, words=False)[0]
    found = rules(Table(frame, y, cost="flag", nominal="word"), method="domlem")
    known = as_training_knows_it(new, frame)
    covers = np.array([cover(rule.conditions, known, True) for rule in found])
    classes = np.array([[rule.decision] for rule in found])
    is_upward = np.array([[rule.relation == ">="] for rule in found])
    low = np.where(covers & is_upward, classes, 0).max(0)
    high = np.where(covers & ~is_upward, classes, 2).min(0)
    predicted = found.predict(new)
    assert ((np.minimum(low, high) <= predicted) & (predicted <= np.maximum(low, high))).all()
    assert all(r.covered - r.support <= 0.01 * (r.total - r.members) for r in found)


@pytest.mark.parametrize(
    ("name", "counts"),
    [("ESL", (73, 161)), ("ERA", (25, 57)), ("LEV", (44, 126)), ("SWD", (31, 90))],
)
def test_domlem_gives_rulelearns_counts(name, counts):
    if not (DATA / f"{name}.csv").exists():
        pytest.skip("needs the benchmark tables")
    frame = pd.read_csv(DATA / f"{name}.csv")
    frame = frame.iloc[np.random.default_rng(0).permutation(len(frame))]
    found = rules(Table(frame, target=-1), method="domlem", threshold=0)
    assert (len(found), sum(len(rule.conditions) for rule in found)) == counts


@pytest.mark.parametrize("method", METHODS)
def test_limits_hold(method):
    frame, y = mixed(1, 600, words=False)
    limits = {"max_rules": 2, "max_length": 2, "min_support": 3}
    found = rules(frame, y, method=method, subset=["size", "count"], **limits)
    assert len(found) <= 2 < len(rules(frame, y, method=method))
    assert all(len(rule.conditions) <= 2 and rule.support >= 3 for rule in found)
    assert set(found.columns) <= {"size", "count"}
    nothing = rules(frame, y, method=method, subset=[], max_rules=0)
    assert set(nothing.predict(frame)) == {np.bincount(y).argmax()}


@pytest.mark.parametrize("seed", range(5))
def test_noise_and_postcodes_make_no_rules(seed):
    generator, rows = np.random.default_rng(seed), 3000
    debt, job = generator.integers(100, size=rows), generator.choice(["none", "a", "b"], rows)
    postcode = [f"P{code}" for code in generator.integers(300, size=rows)]
    frame = pd.DataFrame({"debt": debt, "job": job, "postcode": postcode})
    y = np.where(((debt > 65) & (job == "none")) ^ (generator.random(rows) < 0.08), "bad", "good")
    found = rules(frame, y)
    assert found.columns == ("debt", "job")
    assert sum(len(rule.conditions) for rule in found) <= 3
    assert len(rules(frame, generator.permutation(y))) == 0


@pytest.mark.parametrize(
    ("lower", "upper", "text"),
    [
        (30, 31, "a <= 30"),
        (31.2, 48.7, "a <= 40"),
        (0.1, 0.1 + 2**-56, "a <= 0.1"),
        (np.float32(0.3), np.float32(0.4), "a <= 0.35"),
        (1.5, np.inf, "a <= 1.5"),
        (np.datetime64("2024-03-01"), np.datetime64("2024-03-09"), "a <= 2024-03-01"),
    ],
)
def test_thresholds_are_round_and_exact(lower, upper, text):
    columns = {"a": np.array([lower - 1, lower, upper]).repeat([10, 10, 30])}
    y = [1] * 20 + [0] * 30
    found = rules(columns, y)
    assert (found[0].premise, found.predict(columns).tolist()) == (text, y)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "jrip"}, "method must be one of covering"),
        ({"max_length": 0}, "max_length must be"),
        ({"threshold": 0.1}, "threshold is for"),
        ({"kind": "certain"}, "kind is for"),
        ({"method": "domlem"}, "'word' has no order"),
        ({"subset": ["wrod"]}, "did you mean 'word'"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(ValueError, match=message):
        rules(*mixed(0), **options)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("noise", [0, 0.05])
def test_a_sharp_limit_is_found_between_the_quantiles(on, seed, noise):
    generator = np.random.default_rng(seed)
    X = generator.integers(200, size=(8000, 3)) + 0.5
    X[generator.random(X.shape) < 0.02] = np.nan
    y = ((X[:, 0] > 40) & (X[:, 1] <= 83)) ^ (generator.random(8000) < noise)
    (rule,) = rules(X, y, **on.options)
    assert sorted(map(str, rule.conditions)) == ["x0 > 40", "x1 <= 83"]


def test_moving_a_threshold_keeps_the_least_support():
    generator = np.random.default_rng(19)
    X = generator.random((generator.choice([150, 300, 600]), 2))
    found = rules(X, (X.sum(1) * 2).astype(int) % 2, min_support=20)
    assert min(rule.support for rule in found) >= 20
