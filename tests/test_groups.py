"""Groups, copies and rising dates: recognising them, and what they change."""

import numpy as np
import pytest
from optional import pd

import reducts
from reducts import Table
from reducts._report.folds import fold_of_each_row


def visits(seed, patients=120, effect=0):
    """Each patient has one outcome, several visits, and columns that change little."""
    generator = np.random.default_rng(seed)
    patient = np.repeat(np.arange(patients), generator.integers(2, 12, patients))
    traits = generator.normal(size=(patients, 6))
    frame = pd.DataFrame(
        traits[patient] + generator.normal(size=(len(patient), 6)) * [0, 0, 0.3, 0.3, 1, 3]
    )
    outcome = effect * traits[:, 0] + generator.logistic(size=patients) > 0
    return frame.add_prefix("x").assign(patient_id=patient), outcome[patient]


def test_a_repeated_identifier_is_taken_for_groups():
    frame, y = visits(0)
    table = Table(frame, y)
    assert "patient_id" not in table.names
    assert "Took patient_id as the groups" in str(table)
    assert "patient_id" in Table(frame, y, nominal="patient_id").names
    assert "region_id" in Table(frame.assign(region_id=frame.patient_id % 5), y).names
    told = reducts.select(Table(frame.iloc[:, :6], y, groups=frame.patient_id), include=0)
    assert told.p_values == reducts.select(table, include=0).p_values


def test_a_coin_per_patient_is_not_predicted():
    tables = [Table(*visits(seed)) for seed in range(40)]
    assert sum(bool(reducts.select(table)) for table in tables) <= 4
    assert sum(bool(reducts.rules(table)) for table in tables[:20]) <= 2
    frame, y = visits(0)
    assert reducts.select(frame.iloc[:, :6], y)
    assert len(reducts.rules(frame.iloc[:, :6], y)) > 3


def test_a_real_effect_is_found_on_every_backend(on):
    frame, y = visits(1, 300, effect=2)
    table = Table(frame, y, **on.options)
    assert reducts.select(table) == reducts.select(frame, y)
    assert reducts.select(table).names == reducts.rules(table).columns == ("x0",)


def test_a_p_value_is_that_of_one_row_per_patient():
    generator = np.random.default_rng(0)
    x = generator.integers(2, size=400)
    y, patient = generator.random(400) < 0.4 + 0.18 * x, np.arange(2000) // 5
    once = reducts.select(x[:, None], y, include=0).p_values[0]
    five_times = reducts.select(Table(x[patient, None], y[patient], groups=patient), include=0)
    assert 0.0001 < once < 0.3
    assert five_times.p_values[0] == pytest.approx(once, rel=0.15)


def test_groups_that_mean_nothing_cost_nothing():
    generator = np.random.default_rng(0)
    X = generator.normal(size=(2000, 5))
    y = X[:, 0] / 5 + generator.logistic(size=2000) > 0
    plain, grouped = (
        reducts.select(Table(X, y, groups=it)) for it in (None, np.arange(2000) % 100)
    )
    assert grouped.names == plain.names == ("x0",)
    assert np.log(grouped.p_values) == pytest.approx(np.log(plain.p_values), rel=0.03)


def test_stable_ranking_shuffles_whole_groups():
    rankings = [
        reducts.stable_ranking(Table(*visits(seed, 60)), resamples=20, epsilon=0.5)
        for seed in range(8)
    ]
    assert sum(bool(ranking.above_chance) for ranking in rankings) <= 1


@pytest.mark.parametrize("rows", [300, 9000])
@pytest.mark.parametrize("values", [4, 1000])
def test_copies_are_one_case(on, rows, values):
    generator = np.random.default_rng(0)
    X = generator.integers(values, size=(rows, 12))
    y = generator.random(rows) < 0.3 + 0.4 * (X[:, 0] < values / 2)
    twice = generator.permutation(np.arange(2 * rows) // 2)
    table = Table(X[twice], y[twice], **on.options)
    found, expected = reducts.select(table), reducts.select(X, y)
    assert found.names == expected.names
    assert found.gains == pytest.approx(expected.gains, rel=0.02)
    assert np.log(found.p_values) == pytest.approx(np.log(expected.p_values), rel=0.15)
    assert "than chance would make them, 2 times on average" in str(found)
    assert reducts.rules(table).default.total == 2 * rows
    if values == 4:
        assert reducts.verify(table, subset=[0]).score == 4 * reducts.verify(X, y, subset=[0]).score


def test_a_few_copies_lower_the_evidence_in_proportion():
    generator = np.random.default_rng(0)
    X = generator.normal(size=(1000, 5))
    y, rows = X[:, 0] / 3 + generator.logistic(size=1000) > 0, np.r_[:1000, :150]
    found = reducts.select(X[rows], y[rows])
    told_apart = reducts.select(Table(X[rows], y[rows], groups=range(1150)))
    assert f"{1450 / 1150:.3g} times on average" in str(found)
    assert np.log(told_apart.p_values[0]) / np.log(found.p_values[0]) == pytest.approx(
        1.26, rel=0.08
    )


def test_rows_that_repeat_by_nature_are_no_copies(public):
    generator = np.random.default_rng(0)
    few = generator.integers(3, size=(2000, 4))
    idle = np.where(generator.random((2000, 1)) < 0.3, 0, generator.normal(size=(2000, 8)))
    adverts = generator.normal(size=(200, 8))[np.arange(2000) // 10]
    tables = [
        Table(few, few[:, 0]),
        Table(np.eye(3)[few].reshape(2000, -1), few[:, 0]),
        Table(idle, idle[:, 0] > 0),
        Table(adverts, adverts[:, 0] + generator.logistic(size=2000) > 0),
        *map(public, ["vote", "breast-cancer-wisconsin", "breast-cancer", "ERA", "LEV", "SWD"]),
    ]
    assert [at for at, table in enumerate(tables) if "Copies" in str(table)] == []


def folds_of(table):
    return fold_of_each_row(table._stored, 5, np.random.default_rng(0))


def test_folds_never_part_a_group_or_copies():
    frame, y = visits(2)
    copied = frame.iloc[:, :2]
    for table in (Table(frame, y), Table(copied, y)):
        folds = pd.Series(folds_of(table))
        assert (folds.groupby(frame.patient_id).nunique() == 1).all()
        assert folds.value_counts().min() > len(y) / 8


def test_folds_are_stretches_of_a_rising_date():
    generator = np.random.default_rng(0)
    day = pd.Timestamp("2026-01-01") + pd.to_timedelta(np.arange(600) // 7, "D")
    frame, y = pd.DataFrame({"day": day, "x": generator.normal(size=600)}), np.arange(600) % 2
    table = Table(frame, y)
    assert "sorted by day" in str(table)
    folds = pd.Series(folds_of(table))
    assert folds.is_monotonic_increasing
    assert (folds.groupby(day).nunique() == 1).all()
    assert "sorted by" not in str(Table(frame.sample(frac=1, random_state=0), y))


def test_compare_holds_back_whole_groups_and_takes_a_splitter():
    from sklearn.model_selection import GroupKFold, KFold
    from sklearn.neighbors import KNeighborsClassifier

    frame, y = visits(3, 200)
    table = Table(frame.drop(columns=["x4", "x5"]), y)

    def accuracy(folds):
        nearest = {"1nn": KNeighborsClassifier(1)}
        return (
            reducts.compare(["select"], table, folds=folds, classifiers=nearest)
            .summary()["1nn"]
            .iloc[-1]
        )

    assert max(accuracy(3), accuracy(GroupKFold(3))) < 0.62
    with pytest.warns(UserWarning, match="groups parameter is ignored"):
        assert accuracy(KFold(3, shuffle=True, random_state=0)) > 0.7
