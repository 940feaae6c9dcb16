"""Discretisation against a plain recursion."""

import numpy as np
import pytest
import reference

import reducts
from reducts._table.cuts import mdlp


def measurements(seed, rows=120):
    generator = np.random.default_rng(seed)
    y = generator.integers([2, 3, 7][seed % 3], size=rows)
    X = y[:, None] * [3, 1, 1, 0, 0, 2] + generator.normal(size=(rows, 6))
    X[:, 2] = X[:, 2].round() + 0.5
    X[:, 4] = np.nan if seed % 2 else 0.5
    X[generator.random(rows) < 0.2, 5] = np.nan
    return X, y


@pytest.mark.parametrize("seed", range(9))
def test_mdlp(on, seed):
    X, y = measurements(seed)
    X = np.column_stack([y, X])  # so that no conflicts remain, and no terciles are added
    with reducts.settings(tile=[None, 600][seed % 2]):
        cuts = reducts.Table(on.array(X), y, numeric=range(7)).cuts
    assert [list(found) for found in cuts.values()] == [reference.mdlp(x, y) for x in X.T]


@pytest.mark.parametrize(("classes", "jitter"), [(2, 0), (2, 2), (3, 1)])
def test_mdlp_peels_stripes_as_the_recursion_does(on, monkeypatch, classes, jitter):
    monkeypatch.setattr(mdlp, "DEEP_LEVELS", 3)
    monkeypatch.setattr(mdlp, "FEWEST_PEELED_ENTRIES", 4)
    generator = np.random.default_rng(jitter)
    y = np.repeat(np.arange(18) % classes, 24 + generator.integers(-jitter, jitter + 1, 18))
    y[generator.integers(len(y), size=2 * jitter)] = 0
    X = np.column_stack([y, np.arange(len(y)), -np.arange(len(y)) // 2]) + 0.5
    found = [list(cuts) for cuts in reducts.Table(on.array(X), y).cuts.values()]
    assert found == [reference.mdlp(x, y) for x in X.T]
    assert len(found[1]) > 6


@pytest.mark.parametrize("bins", [2, 3, 10, 500])
def test_quantiles(on, bins):
    X, y = measurements(bins, rows=50)
    X[:45, 3] = 0
    cuts = reducts.Table(on.array(X), y, numeric=range(6), discretize=bins).cuts
    assert [list(found) for found in cuts.values()] == [
        reference.quantile_cuts(x, bins) for x in X.T
    ]


def test_bins_are_what_the_reducers_see(on):
    X, y = measurements(0)
    table = reducts.Table(X, y, discretize={"x0": 4, "x1": [-9, 0, X[0, 1], 99]})
    cuts = [table.cuts[f"x{at}"] for at in range(6)]
    assert cuts[1] == tuple(sorted([-9, 0, X[0, 1], 99]))
    binned = np.column_stack(
        [np.searchsorted(c, x) + 0 * x for c, x in zip(cuts, X.T, strict=True)]
    )
    found = on.host(reducts.mfdr(table, **on.options), "float64")
    assert found.tolist() == [float(ratio) for ratio in reference.mfdr(binned, y)]


def test_terciles_only_where_mdlp_leaves_conflicts():
    X = np.random.default_rng(0).normal(size=(600, 3))
    interaction = reducts.Table(X, (X[:, 0] > 0) ^ (X[:, 1] > 0))
    assert [len(cuts) for cuts in interaction.cuts.values()] == [2, 2, 2]
    assert "terciles" in str(interaction)
    plain = reducts.Table(X, X[:, 0] > 0)
    assert [len(cuts) for cuts in plain.cuts.values()] == [1, 0, 0]
    assert "Discretised: x0, x1, x2. Override" in str(reducts.fsdh(plain))
    assert reducts.handr(plain).discretized == ()


def test_mdlp_cuts_of_wine(public):
    cuts = public("wine").cuts
    assert cuts["Alcohol"] == pytest.approx((12.185, 12.78))
    assert cuts["Proline"] == (468, 755, 987.5)


@pytest.mark.parametrize(
    ("values", "cut"),
    [
        ([2.5, np.inf], 2.5),
        ([-np.inf, np.inf], 0),
        ([-np.inf, 0.5], -0.5),
        ([1.5, np.nextafter(1.5, 2)], 1.5),
        (np.float32([1.5 + 2**-23, 1.5 + 2**-22]), 1.5 + 2**-23),
    ],
)
def test_a_cut_is_finite_and_parts_its_neighbours(values, cut):
    X = np.tile(values, 9)[:, None]
    table = reducts.Table(X, [0, 1] * 9)
    assert table.cuts == {"x0": (cut,)}
    assert table.encode(X).tolist() == table.codes.tolist() == [[0], [1]] * 9


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_value_equal_to_a_cut_falls_below_it(on, dtype):
    X = on.array(np.array([[0.1], [0.2]], dtype=dtype))
    table = reducts.Table(X, [0, 1], discretize=[0.1])
    assert on.host(table.codes).tolist() == on.host(table.encode(X)).tolist() == [[0], [1]]


def test_of_two_gaps_equally_near_a_quantile_the_lower_is_cut(on):
    X = on.array(np.array([[0.5], [1.5], [2.5]]))
    assert reducts.Table(X, [0, 1, 0], discretize=2).cuts == {"x0": (1,)}


@pytest.mark.parametrize("gaps", [0, 0.1])
def test_a_fine_column_is_still_cut_exactly_at_a_sharp_limit(on, gaps):
    on.skip_if_slow()
    generator = np.random.default_rng(0)
    X = generator.normal(size=(90_000, 3))
    X[generator.random(len(X)) < gaps, 1] = np.nan
    y = (X[:, 0] > 0.7123) | ((X[:, 1] > -0.3) & (X[:, 1] <= 0.41))
    table = reducts.Table(on.array(X), y)
    assert table.cuts["x0"] == pytest.approx([0.7123], abs=3e-4)
    assert table.cuts["x1"] == pytest.approx([-0.3, 0.41], abs=3e-4)
    found = reducts.fsdh(table)
    assert (sorted(found.names), found.score) == (["x0", "x1"], 0)


def test_quantiles_of_a_fine_column_are_within_a_cell_of_the_exact_ones():
    values = np.random.default_rng(0).lognormal(size=200_000)
    cuts = reducts.Table({"a": values}, values > 1, discretize=5).cuts["a"]
    assert np.mean(values[:, None] <= cuts, 0) == pytest.approx([0.2, 0.4, 0.6, 0.8], abs=2e-4)
