"""The papers' worked examples, and the right answers for the public tables."""

import numpy as np
import pytest
import reference

import reducts
from reducts import datasets

NOMINAL = """toy1 weather.nominal contact-lenses zoo breast-cancer vote tic-tac-toe mushroom
kr-vs-kp soybean-large splice car nursery letter connect-4 glass wine wdbc
ionosphere""".split()  # noqa: SIM905
ORDERED = """handr-example car ERA ESL LEV SWD breast-cancer-wisconsin winequality-red dermatology
wine glass wdbc ionosphere""".split()  # noqa: SIM905


def test_fsdh_table_4():
    found = reducts.discernibility_hash(datasets.toy1())
    spelt = [
        "".join(n for bit, n in enumerate("abcd") if key >> bit & 1) for key in found.keys[:, 0]
    ]
    assert dict(zip(spelt, found.counts, strict=True)) == {
        "ab": 2, "abc": 1, "abcd": 4, "abd": 1, "b": 1, "bc": 1, "bcd": 2, "cd": 3,
    }  # fmt: skip
    assert found.compression_rate == 8 / 21


@pytest.mark.parametrize(
    ("table", "rows", "keys"),
    [
        (datasets.weather, 14, 13),
        (datasets.contact_lenses, 24, 15),
        (datasets.tic_tac_toe, 958, 501),
    ],
)
def test_fsdh_table_6(table, rows, keys):
    assert (len(table()), len(reducts.discernibility_hash(table()))) == (rows, keys)


def test_mfdrrs_fever():
    # Frequencies 2/3 and 1/3 against 1/2 give S_B = 1/3 and S_W = 8/3.
    fever = [["High"], ["High"], ["Normal"], ["Normal"], ["High"], ["Normal"]]
    assert reducts.mfdr(fever, ["Flu"] * 3 + ["Healthy"] * 3)[0] == pytest.approx(1 / 8, rel=1e-9)


@pytest.mark.parametrize("name", datasets.SYNTHETIC)
def test_mfdrrs_takes_one_attribute_of_each_synthetic_table(name):
    result = reducts.mfdrrs(datasets.synthetic(name), as_published=True)
    assert (result.indices, result.score) == ((0,), 1)


def test_handr_examples_4_to_8():
    table = datasets.handr_example()
    sums = reducts.dominance_sums(table)
    assert [sums[np.ix_(pair, pair)].sum() for pair in ([0, 1], [0, 2], [1, 2])] == [17, 15, 21]
    full = reducts.wind(table)
    inner = [full - reducts.wind(table, subset=[b for b in range(4) if b != a]) for a in range(4)]
    assert np.round([full, *inner], 4).tolist() == [0.3789, 0.0452, 0.0678, 0.0226, 0]
    assert reducts.handr(table).names == ("a1", "a2", "a3")


def test_handr_as_published_prunes_too():
    tables = (datasets.make_ordered(6, 12, ranks=3, seed=seed) for seed in range(200))
    X, y = next(pair for pair in tables if reducts.handr(*pair).steps[-1].action == "drop")
    loss = reference.loss_function("wind", X.astype(float), y)
    pruned, whole = (reference.greedy(loss, list(range(12)), pruning=p) for p in (True, False))
    assert list(reducts.handr(X, y, as_published=True).indices) == pruned != whole


def test_every_expected_entry_is_tested(expected):
    assert (list(expected["nominal"]), list(expected["ordered"])) == (NOMINAL, ORDERED)


@pytest.mark.parametrize("name", NOMINAL)
def test_nominal_tables(on, public, expected, name):
    table, right = public(name, nominal="all"), expected["nominal"][name]
    if len(table) > 1000:
        on.skip_if_slow()
    for method in ("fsdh", "mfdrrs"):
        published = getattr(reducts, method)(table, as_published=True, **on.options)
        assert list(published.names) == right[f"{method}_as_published"]
        assert list(getattr(reducts, method)(table, **on.options).names) == right[method]
    result = reducts.fsdh(table, **on.options)
    assert [table.names[at] for at in result.core] == right["core"]
    assert result.full_score == right["conflicts"]
    assert reducts.dependency(table, **on.options) == right["positive_region"] / len(table)
    ratios = on.host(reducts.mfdr(table, **on.options), "float64")
    assert ratios[:3] == pytest.approx(right["mfdr_first_three"], rel=1e-12, abs=1e-9)
    # Without a real GPU, its routes would take many minutes over connect-4's billion pairs.
    # Numba and Torch on the CPU sort those keys with NumPy's code, so they would add nothing.
    if name != "connect-4" or not (on.is_emulated or on.name in ("numba", "torch")):
        assert len(reducts.discernibility_hash(table, **on.options)) == right["hash_keys"]


@pytest.mark.parametrize("name", ORDERED)
def test_ordered_tables(on, public, expected, name):
    table, right = public(name), expected["ordered"][name]
    result = reducts.handr(table, **on.options)
    assert list(result.names) == right["handr"]
    assert [table.names[at] for at in result.core] == right["core"]
    assert (
        result.score == reducts.wind(table, **on.options) == pytest.approx(right["wind"], abs=1e-12)
    )
    sums = on.host(reducts.dominance_sums(table, **on.options))
    assert sums.sum() == right["dominating_pairs"]
    if "inversions" in right:
        result = reducts.greedy(table, measure="inversions", **on.options)
        assert result.score == np.tril(sums, -1).sum() == right["inversions"]
        assert reducts.quality(table, **on.options) == right["consistent_rows"] / len(table)


def test_nursery_is_monotone(public):
    assert reducts.quality(public("nursery")) == 1


def test_mfdrrs_points_to_fsdh_on_era(public):
    with pytest.raises(ValueError, match=r"γ is 0.*reducts\.fsdh"):
        reducts.mfdrrs(public("ERA"))


@pytest.mark.parametrize(
    ("name", "table"),
    [
        ("toy1", datasets.toy1),
        ("weather.nominal", datasets.weather),
        ("contact-lenses", datasets.contact_lenses),
        ("tic-tac-toe", datasets.tic_tac_toe),
    ],
)
def test_embedded_tables_match_the_published_ones(public, name, table):
    ours, theirs = (reducts.discernibility_hash(t) for t in (table(), public(name)))
    assert (ours.keys.tolist(), ours.counts.tolist()) == (
        theirs.keys.tolist(),
        theirs.counts.tolist(),
    )
