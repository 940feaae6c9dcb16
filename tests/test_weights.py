"""Sample weights: against plain weighted sums, and through every interface."""

import json
from itertools import combinations

import numpy as np
import pytest
from optional import pd
from test_counts import counted

import reducts
from reducts import Table
from reducts._cli.commands import main


def survey(seed, rows=150):
    X, y, _, _ = counted(seed, rows, floats=False)
    return np.nan_to_num(X, nan=7), y, np.random.default_rng(seed).lognormal(size=rows)


@pytest.mark.parametrize("tile", [None, 128])
@pytest.mark.parametrize("subset", [[0], [0, 1, 2], [1, 2, 3, 4]])
def test_the_measures_are_weighted_sums(on, subset, tile):
    X, y, weights = survey(0)
    weights, block = (
        weights / weights.mean(),
        np.unique(X[:, subset], axis=0, return_inverse=True)[1],
    )
    pairs = combinations(range(len(y)), 2)
    conflicts = sum(
        weights[i] * weights[j] for i, j in pairs if block[i] == block[j] and y[i] != y[j]
    )
    own = np.array([weights[(block == b) & (y == k)].sum() for b, k in zip(block, y, strict=True)])
    share = own / np.bincount(block, weights)[block]
    expected = {
        "conflicts": conflicts,
        "dependency": np.average(share > 1 - 1e-12, weights=weights),
        "entropy": np.average(-np.log2(share), weights=weights),
    }
    with reducts.settings(tile=tile):
        table = Table(X, y, sample_weight=weights, **on.options)
        for measure, score in expected.items():
            found = reducts.verify(table, subset=subset, measure=measure).score
            assert found == pytest.approx(score, rel=1e-5, abs=1e-6)


@pytest.mark.parametrize("whole", [False, True])
def test_the_scale_of_the_weights_changes_nothing(on, whole):
    X, y, counts, _ = counted(1, 300)
    weights = counts if whole else counts * np.random.default_rng(0).random(300)
    table, scaled = (
        Table(X, y, sample_weight=weights),
        Table(X, y, sample_weight=weights * 0.37, **on.options),
    )
    assert table.cuts == scaled.cuts
    for function in (reducts.select, reducts.fsdh, reducts.mfdrrs, reducts.rules):
        assert function(table) == function(scaled)


def test_equal_weights_are_none_and_zero_drops_a_row():
    X, y, counts, _ = counted(2, 300)
    weighted, plain = (
        Table(X, y, sample_weight=2.5 * (counts > 0)),
        Table(X[counts > 0], y[counts > 0]),
    )
    for function in (reducts.select, reducts.fsdh, reducts.handr, reducts.rules):
        assert function(weighted) == function(plain)


def test_weights_decide_which_column_matters():
    generator = np.random.default_rng(0)
    X, is_heavy = generator.integers(2, size=(4000, 4)), generator.random(4000) < 0.2
    y = np.where(is_heavy, X[:, 1], X[:, 0])
    table = Table(X, y, sample_weight=np.where(is_heavy, 100, 1))
    assert (reducts.select(X, y).names[0], reducts.select(table).names[0]) == ("x0", "x1")
    assert [reducts.rules(it)[0].conditions[0].column for it in (Table(X, y), table)] == [
        "x0",
        "x1",
    ]


def test_quantiles_and_mdlp_follow_the_weights():
    x = np.arange(100.0)[:, None] + 0.5
    heavy_top = np.where(x[:, 0] > 80, 4, 1)
    assert Table(x, x[:, 0] > 30, sample_weight=heavy_top, discretize=2).cuts == {"x0": (80,)}
    # Three rows that hold nearly all the weight are too few to justify a cut.
    X, y = np.c_[x, np.arange(100) % 10 < 5], x[:, 0] > 50
    assert Table(X, y).cuts["x0"] == (50,)
    few = np.where(np.isin(np.arange(100), [0, 1, 2, 99]), [1e4] * 99 + [1], 1)
    assert "MDLP: 50" not in str(Table(X, y, sample_weight=few))


@pytest.mark.parametrize("method", ["covering", "lem2"])
def test_a_rules_figures_are_weighted(method, tmp_path):
    X, y, weights = survey(3, 600)
    found = reducts.rules(Table(X, y, sample_weight=weights), method=method)
    weights /= weights.mean()
    assert "weighted rows" in str(found[0])
    for rule in found[:5]:
        rows = found.rows(rule)
        assert rule.covered == pytest.approx(weights[rows].sum(), rel=1e-4)
        assert rule.confidence == pytest.approx(
            np.average(y[rows] == rule.decision, weights=weights[rows]), rel=1e-4
        )
    found.save(tmp_path / "r.json")
    assert (reducts.load(tmp_path / "r.json").predict_proba(X) == found.predict_proba(X)).all()


@pytest.mark.parametrize(
    "call",
    [
        reducts.handr,
        reducts.drsa,
        reducts.wind,
        reducts.dominance_sums,
        reducts.conflict_report,
        reducts.discernibility_hash,
        reducts.IncrementalHANDR,
        reducts.approximations,
        lambda table: reducts.reduce(table, method="fuzzy"),
        lambda table: reducts.rules(table, method="domlem"),
        lambda table: reducts.compare(["fsdh"], table),
    ],
)
def test_what_cannot_weigh_rows_says_so(call):
    X, y, weights = survey(4)
    with pytest.raises(ValueError, match="sample_weight"):
        call(Table(X, y, sample_weight=weights))


def test_weights_is_for_columns():
    X, y, weights = survey(5)
    for given in (weights, pd.Series(weights)):
        with pytest.raises(ValueError, match=r"cost of each column.*sample_weight"):
            reducts.minimum_reduct(X, y, weights=given)


FILES = {
    "t.arff": "@relation r\n@attribute a {x,'y, {2}'}\n@attribute c {p,q}\n@data\n"
    "x,p,{3}\nx,q % one\n'y, {2}',q, {0.5e1} % five\n{0 'y, {2}'} {1}\n{}, {0}\n",
    "t.tab": "w\ta\tc\nc\td\td\nweight\t\tclass\n3\tx\tp\n1\tx\tq\n5\ty\tq\n1\ty\tp\n0\tx\tp\n",
}


@pytest.mark.parametrize("name", FILES)
def test_the_weights_of_a_file_are_read(name, tmp_path):
    (tmp_path / name).write_text(FILES[name])
    table = reducts.read(tmp_path / name)
    assert (table.names, table.target) == (("a",), "c")
    assert table.to_frame().iloc[:, 1].tolist() == pytest.approx([1.2, 0.4, 2, 0.4])


@pytest.mark.parametrize("option", ["counts", "sample_weight", "groups"])
def test_the_command_line_and_a_last_column(option, tmp_path, capsys):
    X, y, counts, _ = counted(6, 300)
    frame = pd.DataFrame(X).add_prefix("x").assign(y=y, w=counts + np.arange(300) // 9)
    frame.to_csv(tmp_path / "t.csv", index=False)
    flag, output = "--" + option.replace("_", "-"), str(tmp_path / "out.csv")
    assert main(["reduce", str(tmp_path / "t.csv"), flag, "w", "--json", "--output", output]) == 0
    expected = reducts.reduce(Table(frame, target="y", **{option: "w"}))
    assert json.loads(capsys.readouterr().out) == expected.to_dict()
    assert "w" in pd.read_csv(output)
    assert (
        main(["report", str(tmp_path / "t.csv"), flag, "w", "--output", str(tmp_path / "r.html")])
        == 0
    )


def test_metadata_is_routed_to_both_estimators():
    import sklearn
    from sklearn.model_selection import GroupKFold, cross_validate
    from sklearn.pipeline import make_pipeline

    X, y, weights = survey(7, 600)
    given = {"sample_weight": weights, "groups": np.arange(600) // 3}
    with sklearn.config_context(enable_metadata_routing=True):
        wanted = dict.fromkeys(given, True)
        pipeline = make_pipeline(
            reducts.ReductSelector().set_fit_request(**wanted),
            reducts.RuleClassifier()
            .set_fit_request(**wanted)
            .set_score_request(sample_weight=True),
        )
        found = cross_validate(
            pipeline,
            X,
            y,
            cv=GroupKFold(2),
            params=given,
            return_estimator=True,
            return_indices=True,
        )
    rows, (selector, classifier) = found["indices"]["train"][0], found["estimator"][0]
    own = {key: vector[rows] for key, vector in given.items()}
    assert selector.reduct_ == reducts.select(Table(X[rows], y[rows], **own))
    assert classifier.rules_ == reducts.rules(Table(selector.transform(X[rows]), y[rows], **own))
