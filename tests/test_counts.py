"""With `counts`, every result is that of the table with its rows repeated."""

from dataclasses import replace

import numpy as np
import pytest
from optional import pd

import reducts
from reducts import Table
from reducts._backend.base import to_host


def counted(seed, rows=120, floats=True):
    """A noisy table with gaps, its counts from 0 up, and the same with its rows repeated."""
    generator = np.random.default_rng(seed)
    X = generator.integers([2, 3, 3, 4, 9, 30], size=(rows, 6)).astype(float)
    X[:, 5] = generator.normal(size=rows) if floats else X[:, 5] % 2
    y = np.digitize(X[:, 0] + X[:, 1] + X[:, 5] + generator.normal(size=rows) / 2, [1, 2.5])
    X[generator.random(rows) < 0.05, 3] = np.nan
    counts = generator.integers(6, size=rows)
    return X, y, counts, Table(np.repeat(X, counts, 0), np.repeat(y, counts))


@pytest.mark.parametrize("tile", [None, 256])
@pytest.mark.parametrize(("seed", "floats"), [(0, True), (1, False)])
def test_the_nominal_results_and_rules(on, seed, floats, tile):
    X, y, counts, expanded = counted(seed, floats=floats)
    with reducts.settings(tile=tile):
        table = Table(X, y, counts=counts, **on.options)
        assert table.cuts == expanded.cuts
        assert to_host(reducts.mfdr(table)).tolist() == reducts.mfdr(expanded).tolist()
        for function in (reducts.fsdh, reducts.mfdrrs, reducts.select, reducts.core, reducts.rules):
            assert function(table) == function(expanded)
        assert reducts.greedy(table, measure="entropy") == reducts.greedy(
            expanded, measure="entropy"
        )


@pytest.mark.parametrize("method", reducts.METHODS)
def test_every_method(method):
    X, y, counts, expanded = counted(2, 60)
    assert reducts.reduce(Table(X, y, counts=counts), method=method) == reducts.reduce(
        expanded, method=method
    )


@pytest.mark.parametrize("method", ["covering", "lem2", "local", "domlem"])
@pytest.mark.parametrize("floats", [False, True])
def test_every_kind_of_rule(method, floats):
    X, y, counts, expanded = counted(3, floats=floats)
    found, expected = (
        reducts.rules(it, method=method, min_support=3)
        for it in (Table(X, y, counts=counts), expanded)
    )
    assert list(found) == list(expected)
    assert (found.predict_proba(X) == expected.predict_proba(X)).all()


def test_the_other_functions():
    X, y, counts, expanded = counted(4, 60)
    table, kept = Table(X, y, counts=counts), counts[counts > 0]
    for function in (reducts.wind, reducts.quality, reducts.dependency):
        assert function(table, subset=[0, 1]) == function(expanded, subset=[0, 1])
    assert sorted(reducts.all_reducts(table)) == sorted(reducts.all_reducts(expanded))
    assert (reducts.dominance_sums(table) == reducts.dominance_sums(expanded)).all()
    assert reducts.IncrementalHANDR(table).result == reducts.IncrementalHANDR(expanded).result
    ours, theirs = map(reducts.discernibility_hash, (table, expanded))
    assert (ours.counts.tolist(), ours.compression_rate) == (
        theirs.counts.tolist(),
        theirs.compression_rate,
    )
    ours, theirs = (reducts.stable_ranking(it, resamples=5, shuffles=2) for it in (table, expanded))
    assert (ours.frequencies, ours.chance_level) == (theirs.frequencies, theirs.chance_level)
    for options in ({"consistency": 0.7}, {"measure": "fuzzy"}):
        ours, theirs = (
            reducts.approximations(it, subset=[0, 5], **options) for it in (table, expanded)
        )
        for kind in ("classes", "at_least", "at_most"):
            for label, found in getattr(ours, kind).items():
                assert (np.repeat(found.lower, kept) == getattr(theirs, kind)[label].lower).all()
    ours, theirs = (reducts.conflict_report(it, subset=[0, 1]) for it in (table, expanded))
    assert replace(ours, worst=()) == replace(theirs, worst=())
    assert len({conflict.row for conflict in ours.worst}) == len(ours.worst)
    assert all(y[conflict.row] == conflict.decision for conflict in ours.worst)
    for measure in ("conflicts", "inversions"):
        first, second = reducts.verify(table, subset=[0], measure=measure).witness
        assert X[first, 0] >= X[second, 0]
        assert y[first] != y[second]


def test_samples_of_a_large_table_are_samples_of_its_cases():
    X, y, counts, _ = counted(5, 400, floats=False)
    counts = counts * 150 + 1
    table, expanded = (
        Table(X, y, counts=counts),
        Table(np.repeat(X, counts, 0), np.repeat(y, counts)),
    )
    assert len(expanded) > 1 << 17
    assert reducts.select(table) == reducts.select(expanded)
    assert reducts.rules(table) == reducts.rules(expanded)


def test_a_continuous_decision_is_cut_by_cases():
    X, _, counts, _ = counted(6)
    y, counts = X[:, 5] + X[:, 0], counts * (1 + 5 * (X[:, 0] == 1))
    expanded = Table(np.repeat(X, counts, 0), np.repeat(y, counts))
    assert reducts.rules(Table(X, y, counts=counts)) == reducts.rules(expanded)


def test_a_billion_cases_are_never_expanded(on):
    X, y, counts, expanded = counted(7, floats=False)
    factor = 10**9 // counts.sum()
    table = Table(X, y, counts=counts * factor, **on.options)
    assert (
        reducts.fsdh(table, exclude=[4]).score
        == reducts.fsdh(expanded, exclude=[4]).score * factor**2
    )
    assert reducts.dependency(table, subset=[0, 1]) == reducts.dependency(expanded, subset=[0, 1])
    ours, theirs = (reducts.greedy(it, measure="entropy", exclude=[4]) for it in (table, expanded))
    assert (ours.names, ours.score) == (theirs.names, pytest.approx(theirs.score))
    assert reducts.rules(table).default.total == counts.sum() * factor
    assert {"x0", "x1"} <= set(reducts.select(table))
    with pytest.raises(ValueError, match="handr needs one row for each case"):
        reducts.handr(table)
    with pytest.raises(ValueError, match="the limit is 2,147,483,648"):
        Table(X, y, counts=counts * factor * 3)


def test_evidence_grows_with_counts_but_not_with_weights():
    X, y = [[0], [0], [1], [1]], [0, 1, 0, 1]
    times = np.array([11, 9, 9, 11])
    assert not reducts.select(Table(X, y, counts=times))
    assert reducts.select(Table(X, y, counts=100 * times))
    assert not reducts.select(Table(X, y, sample_weight=100 * times))


def passengers():
    """Two classes of passenger, as R's `as.data.frame` writes a frequency table."""
    frame = pd.MultiIndex.from_product(
        [["1st", "2nd", "3rd"], ["male", "female"], ["no", "yes"]],
        names=["Class", "Sex", "Survived"],
    ).to_frame(index=False)
    return frame.assign(Freq=[118, 62, 0, 141, 154, 25, 13, 93, 422, 88, 106, 90])


def test_a_frequency_table_is_recognised(tmp_path):
    frame = passengers()
    frame.to_csv(tmp_path / "t.csv")
    expanded = Table(frame.loc[frame.index.repeat(frame.Freq)].iloc[:, :3], target="Survived")
    for table in (Table(frame, target="Survived"), reducts.read(tmp_path / "t.csv")):
        assert (table.names, table.target, len(table)) == (("Class", "Sex"), "Survived", 11)
        assert reducts.select(table).gains == reducts.select(expanded).gains
        assert "11 rows for 1,312 cases" in str(table)
        for shown in (table, reducts.select(table), reducts.fsdh(table), reducts.rules(table)):
            assert "Took Freq as the number of cases" in str(shown)
        assert table.to_frame()["Freq"].sum() == 1312


def test_what_is_no_frequency_table():
    frame = passengers()
    kept = Table(frame, target="Survived", numeric="Freq")
    repeated = Table(pd.concat([frame, frame[:1]]), target="Survived")
    assert "Freq" in kept.names
    assert "Freq" in repeated.names
    assert "weight" in Table(frame.rename(columns={"Freq": "weight"}), target="Survived").names
    X, y, counts, _ = counted(8)
    assert Table({"age": X[:, 5], "n": counts}, y).names == ("age", "n")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"counts": [1, -1, 2]}, "counts is negative at positions 1,"),
        ({"counts": [1, 1.5, 2]}, "counts is not a whole number at positions 1,.*sample_weight"),
        ({"sample_weight": [1, 2, None]}, "sample_weight is missing at positions 2,"),
        ({"sample_weight": [np.inf, 2, 1]}, "sample_weight is infinite at positions 0,"),
        ({"sample_weight": "word"}, "column 'word'"),
        ({"sample_weight": [0, 0, 0]}, "weight of zero"),
        ({"groups": [1, 2]}, "X has 3 rows but groups has 2"),
        ({"groups": "wrd"}, "groups names 'wrd'.*did you mean 'word'"),
        ({"counts": "y"}, "'y' is in both counts and target"),
        ({"counts": "a", "groups": "a"}, "'a' is in both groups and counts"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(ValueError, match=message):
        Table({"a": [1, 2, 3], "word": list("abb"), "y": [0, 1, 1]}, target="y", **options)


@pytest.mark.parametrize("measured", ["size", "y"])
def test_a_count_beside_measurements_is_an_attribute(measured):
    """The rows never repeat, but only because of those measurements."""
    rows = np.arange(900)
    X = {"count": rows % 5, "word": [f"w{it % 3}" for it in rows]}
    if measured == "size":
        table = Table(X | {"size": rows // 3 / 10}, rows % 2)
    else:
        table = Table(X, rows * 1.5)
    assert "count" in table.names
