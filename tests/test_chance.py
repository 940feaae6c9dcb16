"""`select`'s tests of chance: against their definitions, and against shuffling the classes."""

import numpy as np
import pytest
import reference_chance as plain

import reducts
from reducts._selection import merging, statistics

WEIGHTS = np.array([1.0, 2, 4])


@pytest.mark.parametrize("seed", range(3))
def test_each_gain_is_its_scatter_less_the_mean_under_shuffling(seed):
    generator = np.random.default_rng(seed)
    strata, values = np.arange(300) // 100, generator.choice(8, 300, p=np.arange(8, 0, -1) / 36)
    labels = np.minimum((generator.random(300) * (1.2 + strata / 2 + values / 9)).astype(int), 2)

    def table_of(labels):
        table = np.zeros((8, 3, 3))
        np.add.at(table, (values, labels, strata), 1)
        return table

    one = np.array([True])
    column = statistics.Values.of([0], table_of(labels).sum((1, 2)), np.array([8]), one, ~one)
    moments = statistics.Moments.of(table_of(labels).sum(0), WEIGHTS)
    # The test within strata sees an ordered column in quartiles.
    ranks = np.array([(values < v).sum() + (values == v).sum() / 2 for v in values]) / 300
    definitions = [
        (plain.within_strata, (4 * ranks).astype(int)),
        (plain.pooled, values),
        (plain.trend, values),
    ]

    def gains_and_deviates(labels):
        found = statistics.all_tests(table_of(labels), column, moments)
        return np.array([found.gains(1), found.deviates(1)])[:, :, 0]

    def scatters(labels):
        return np.array([test(seen, labels, strata, WEIGHTS) for test, seen in definitions])

    shuffles = [generator.permuted(labels.reshape(3, 100), axis=1).ravel() for _ in range(1500)]
    gains, deviates = np.array(list(map(gains_and_deviates, shuffles))).transpose(1, 0, 2)
    subtracted = scatters(labels) - gains_and_deviates(labels)[0]
    for shuffled, found in zip(shuffles[:5], gains, strict=False):
        assert scatters(shuffled) - found == pytest.approx(subtracted)
    standard_errors = gains.std(0) / np.sqrt(len(shuffles))
    assert (np.abs(gains.mean(0)) < 4 * standard_errors).all()
    assert (deviates > 1.645).mean(0) == pytest.approx([0.05] * 3, abs=0.02)


@pytest.mark.parametrize(
    ("definition", "role", "effects"),
    [
        (plain.pooled, "nominal", [0, 0.15, 0, 0.15, 0, 0.1, 0.05, 0]),
        (plain.trend, "numeric", np.linspace(0, 0.15, 8)),
    ],
)
def test_a_p_value_is_the_share_of_shuffles_that_do_as_well(definition, role, effects):
    """Times three, for the three tests that each column gets."""
    values, strata = np.arange(800) // 100, np.zeros(800, int)
    labels = (np.arange(800) % 100 < np.round(100 * (0.3 + np.array(effects)))[values]).astype(int)
    weights = 1 / np.sqrt(np.bincount(labels) / 800)
    found = reducts.select(reducts.Table(values[:, None], labels, **{role: 0}), include=0)
    generator, observed = np.random.default_rng(0), definition(values, labels, strata, weights)
    shuffled = [
        definition(values, generator.permutation(labels), strata, weights) for _ in range(6000)
    ]
    share = np.mean(np.array(shuffled) >= observed - 1e-9)
    assert 0.002 < share < 0.1
    assert found.p_values[0] == pytest.approx(3 * share, rel=0.35)


@pytest.mark.parametrize(("strong_columns", "sharers"), [(0, 300), (3, 100)])
def test_each_column_found_eases_the_level_for_the_next(strong_columns, sharers):
    """A hundred columns make 300 tests. A column grows stronger until it is chosen."""
    generator = np.random.default_rng(1)
    X = generator.integers(2, size=(3000, 100))
    y = (generator.random(3000) < 0.3 + 0.12 * X[:, :strong_columns].sum(1)).astype(int)
    unlike = np.flatnonzero(X[:, 99] != y)
    low, high = 0, 300
    while high - low > 1:
        changed, X[:, 99] = (low + high) // 2, y
        X[unlike[changed:], 99] ^= 1
        if 99 in (found := reducts.select(X, y)).indices:
            high, weakest = changed, found
        else:
            low = changed
    assert sorted(weakest.indices) == [*range(strong_columns), 99]
    assert weakest.p_values[-1] / 3 == pytest.approx(0.05 / sharers, rel=0.3)


def test_a_cell_of_few_rows_is_merged_as_its_stratum_and_its_value_suggest():
    """Two rows of class 1, where the rest of their value and of their stratum are of class 0."""
    table = np.zeros((2, 2, 3))
    table[0, :, 0], table[1, :, 0] = (0, 2), (95, 5)
    table[0, :, 1], table[1, :, 1] = (95, 5), (95, 5)
    table[1, :, 2] = (5, 95)
    stratum = merging.merged(table, 2)
    assert stratum[0, 0] == stratum[1, 0] == stratum[0, 1] != stratum[1, 2]


def test_a_column_that_beat_chance_alone_need_only_show_that_it_is_no_stand_in():
    """Beside x0, both x1 and x2 add about 2.3 standard errors. Only x1 is strong on its own."""
    chosen = []
    for seed in range(12):
        generator = np.random.default_rng(seed)
        X = generator.integers(2, size=(3000, 40))
        X[:, 1] = X[:, 0] ^ (generator.random(3000) < 0.2)
        y = generator.random(3000) < 0.3 + X[:, :3] @ [0.15, 0.05, 0.04]
        chosen += reducts.select(X, y).names
    assert chosen.count("x1") >= 7
    assert chosen.count("x2") <= 4


@pytest.mark.parametrize("epsilon", [0.02, 0.05, 0.1, 0.2, 0.4])
def test_epsilon_keeps_the_fewest_columns_that_explain_enough(epsilon):
    generator = np.random.default_rng(0)
    X = generator.integers(2, size=(20_000, 8))
    y = generator.random(20_000) < X @ (0.25 * 0.75 ** np.arange(8))
    everything = reducts.select(X, y)
    explained = np.cumsum(everything.gains)
    needed = 1 + np.argmax(explained >= (1 - epsilon) * explained[-1])
    assert reducts.select(X, y, epsilon=epsilon).names == everything.names[:needed]
