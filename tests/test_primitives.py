"""Each native route and each portable twin against plain Python."""

from functools import reduce
from itertools import pairwise

import numpy as np
import pytest

import reducts
from reducts._backend import bits, distances, intersections, primitives, sorting, tallies
from reducts._backend.choice import computing
from reducts._table.logarithms import logarithms

EDGE_WORDS = [0, 1, -1, -(2**63), 2**63 - 1, 0x5555555555555555, -2]


def test_popcount_counts_the_sign_bit(on, here):
    words = [*EDGE_WORDS, *np.random.default_rng(0).integers(-(2**63), 2**63 - 1, 50).tolist()]
    sizes = [(word % 2**64).bit_count() for word in words]
    assert on.host(here.wide(bits.popcount(here, on.array(words)))).tolist() == sizes
    assert on.host(bits.count_bits(here, on.array([words]))).tolist() == [sum(sizes)]


@pytest.mark.parametrize("words", [1023, 1024, 3000])
def test_long_full_sets_do_not_overflow(on, here, words):
    assert on.host(bits.count_bits(here, on.array([[-1] * words]))).tolist() == [64 * words]


@pytest.mark.parametrize("length", [1, 7, 63, 64, 65, 200])
def test_pack_and_unpack(on, here, length):
    flags = np.random.default_rng(length).random((3, length)) < 0.5
    packed = bits.pack(here, on.array(flags))
    for row, words in zip(flags, on.host(packed).tolist(), strict=True):
        number = sum(word % 2**64 << 64 * at for at, word in enumerate(words))
        assert number == sum(1 << int(bit) for bit in np.flatnonzero(row))
    assert on.host(bits.set_bits(here, packed[1, :])).tolist() == np.flatnonzero(flags[1]).tolist()


@pytest.mark.parametrize("dtype", [np.uint8, np.int16, np.int32, np.int64])
def test_counting_and_gathering_take_any_index_type(on, here, dtype):
    keys = on.array(np.array([3, 0, 3, 3, 1], dtype=dtype))
    assert on.host(tallies.count(here, keys, 6)).tolist() == [1, 1, 0, 3, 0, 0]
    values = on.array([2**60, -1, 1, 1, 5])
    assert on.host(tallies.scatter_add(here, keys, values, 4)).tolist() == [
        -1,
        5,
        0,
        2**60 + 2,
    ]
    assert on.host(primitives.take(here, values, keys)).tolist() == [1, 2**60, 1, 1, -1]


@pytest.mark.parametrize("span", [5, 2**62])
def test_stable_sort_with_and_without_room_for_the_index(on, here, span):
    keys = (np.random.default_rng(0).integers(5, size=99) * (span // 5)).tolist()
    ordered, order = sorting.sort_stably(here, on.array(keys), span)
    assert on.host(order).tolist() == sorted(range(99), key=keys.__getitem__)
    assert on.host(sorting.unsort(here, ordered, order)).tolist() == keys


@pytest.mark.parametrize("shape", [(4000,), (2, 4000)])
@pytest.mark.parametrize(("name", "combine"), [("minimum", min), ("bitwise_or", int.__or__)])
def test_runs(on, here, name, combine, shape):
    values = np.random.default_rng(0).choice([*EDGE_WORDS[:2], 1 << 40, -(2**63)], shape)
    edges = [0, 1, 2, 5, 3990, 3999, 4000]
    run_of = np.repeat(np.arange(6), np.diff(edges))
    arrays = map(on.array, (values, edges[:-1], run_of))
    assert on.host(tallies.reduce_runs(here, *arrays, 3985, name)).reshape(-1, 6).tolist() == [
        [reduce(combine, row[a:b]) for a, b in pairwise(edges)]
        for row in values.reshape(-1, 4000).tolist()
    ]


@pytest.mark.parametrize("keys", [0, 5, 333, 20_011])
def test_counting_in_any_number_of_lanes(on, here, keys):
    generator = np.random.default_rng(keys)
    matrix = generator.integers(3, size=(2, keys), dtype=np.uint8)
    across = generator.integers(2, size=keys, dtype=np.int32)
    flat = (matrix * 4 + across + [[0], [2]]).ravel()
    right = np.bincount(flat, minlength=12).tolist()
    for found in (
        tallies.count(here, on.array(flat), 12),
        tallies.count_batches(here, map(on.array, np.array_split(flat, 3)), 12, len(flat)),
        tallies.count_grid(here, on.array(matrix), 4, on.array(across), 2, 12),
        tallies.scatter_add(here, on.array(flat), on.array(np.full(len(flat), -2)), 12) // -2,
    ):
        assert on.host(here.wide(found)).tolist() == right


def members(sets):
    return np.bitwise_count(sets.view(np.uint64)).sum(-1).tolist()


@pytest.mark.parametrize("layers", [1, 2, 7, 9, 20])
@pytest.mark.parametrize(("words", "own_sets"), [(1, 7), (5, 0), (300, 1)])
def test_gathered_sets_are_intersected_and_counted(on, here, layers, words, own_sets):
    generator = np.random.default_rng(layers)
    table = ~(1 << generator.integers(64, size=(30, words)))
    index = generator.integers(30, size=(layers, 3 if layers < 3 else 1, 7), dtype=np.int16)
    right = np.bitwise_and.reduce(table[index]) & (table[:own_sets] if own_sets else -1)
    within = on.array(table[:own_sets]) if own_sets else None
    found = intersections.common(here, on.array(table), on.array(index[:, 0]), within)
    assert on.host(found).tolist() == right[0].tolist()
    sizes = intersections.count_common(here, on.array(table), on.array(index), within)
    assert on.host(sizes).tolist() == members(right)


@pytest.mark.parametrize("layers", [1, 2])
def test_members_that_exactly_one_group_lacks(on, here, layers):
    generator = np.random.default_rng(layers)
    flags, index = generator.random((9, 200)) < 0.8, generator.integers(9, size=(layers, 4, 6))
    right = ((~flags[index].all(0)).sum(0) == 1) & flags[:6]
    table, within = (bits.pack(here, on.array(it)) for it in (flags, flags[:6]))
    found = intersections.common_but_one(here, table, on.array(index), within)
    assert on.host(bits.unpack(here, found), "bool")[:, :200].tolist() == right.tolist()


def test_members_before_edges_and_down_columns(on, here):
    sets, edges = np.random.default_rng(0).integers(-(2**63), 2**63 - 1, (3, 40)), [0, 3, 3, 40]
    found = bits.count_before(here, on.array(sets), on.array(edges))
    assert on.host(found).T.tolist() == [members(sets[:, :edge]) for edge in edges]
    found = intersections.count_down(here, *map(on.array, (sets, [2, 0], sets[1, :2])))
    assert on.host(found).tolist() == members(sets[[2, 0]].T & sets[1, :2])


def test_running_counts_and_counts_of_rows(on, here):
    generator = np.random.default_rng(0)
    keys, weights = generator.integers(5, size=(20, 3)), generator.integers(9, size=20)
    first = keys[:, 0].copy()
    earlier, totals = tallies.running_counts(here, on.array(first), 6, on.array(weights))
    assert on.host(earlier).tolist() == [weights[:i] @ (first[:i] == first[i]) for i in range(20)]
    assert on.host(totals).tolist() == np.bincount(first, weights, 6).tolist()
    found = tallies.count_rows(here, on.array(keys), on.array([4, 4, 1]), 6, on.array([1, 2, 7]))
    right = np.bincount(keys[[4, 4, 1]].ravel(), np.repeat([1, 2, 7], 3), 6)
    assert on.host(found).tolist() == right.tolist()


def awkward_values(generator, size):
    normal, whole = generator.normal(size=size), generator.integers(-(2**63), 2**63 - 1, size)
    specials = [0.0, -0.0, np.inf, -np.inf, 5e-324, -5e-324, 1.7e308, -1.7e308]
    yield from (normal, normal.astype(np.float32), normal.round(1), whole, whole.astype(np.int32))
    yield np.where(normal > 1, generator.choice(specials, size), normal)
    # Beside an outlier, these differ only in the bits that their positions take.
    yield np.append(-1e300, 1 + generator.integers(3000, size=size - 1) * 2.0**-52)
    yield np.append(-(2**63), generator.integers(1 << 20, size=size - 1))


def test_sorting_with_the_order(on, here):
    for values in awkward_values(np.random.default_rng(0), 40_000 if here.name == "numpy" else 60):
        matrix = values.reshape(2, -1)
        ordered, order = sorting.sort_with_order(here, on.array(matrix))
        assert np.array_equal(on.host(ordered, values.dtype.name), np.sort(matrix))
        assert np.array_equal(np.take_along_axis(matrix, on.host(order), 1), np.sort(matrix))
        assert (np.sort(on.host(order)) == np.arange(matrix.shape[1])).all()


@pytest.mark.parametrize("dtype", [np.int32, np.int64])
@pytest.mark.parametrize("form", [(90, 90, False, True), (20, 99, True, False)])
def test_distances(on, here, form, dtype):
    generator, form = np.random.default_rng(0), distances.Form(*form)
    lefts, rights = generator.integers(99, size=(2, 21, 3), dtype=dtype)
    differences = abs(lefts[:, None] - rights)
    terms = (np.minimum(differences, form.clip) * (differences < form.far)) ** (1 + form.is_squared)
    bounds = generator.integers(2 * np.median(terms.sum(2)), size=21, dtype=np.int32)
    allowed, sides = generator.random((21, 21)) < 0.8, (on.array(lefts), on.array(rights))
    by_axis = on.array(lefts.T.copy()), on.array(rights.T.copy())
    pairs = distances.close_pairs(here, by_axis, on.array(bounds), on.array(allowed), form)
    left, right = np.nonzero((terms.sum(2) < bounds[:, None]) & allowed)
    sums = terms.sum(2)[left, right]
    assert np.array_equal([on.host(here.wide(it)) for it in pairs], [left, right, sums])
    assert np.array_equal(
        on.host(here.wide(distances.pair_sums(here, sides, *pairs[:2], form))), sums
    )
    for both, most in ((False, 9999), (True, 9999), (True, 0)):
        least, values = np.full((21, 3), bounds.max() // 3), terms[left, right] + sums[:, None]
        found = distances.lower_by_pairs(
            here, on.array(least.astype(np.int32)), sides, pairs, both, most, form
        )
        values = np.where(values < least[0, 0], np.minimum(values, most), values)
        for rows in (left, right)[: 1 + both]:
            np.minimum.at(least, rows, values)
        assert on.host(found, "int32").tolist() == least.tolist()


def test_every_pair_of_sets_is_intersected(on, here):
    firsts, seconds = np.random.default_rng(0).random((2, 3, 130)) < 0.5
    packed = bits.pack(here, on.array(firsts)), bits.pack_equal(here, on.array(seconds[:2] * 7), 7)
    found = on.host(intersections.count_shared(here, *packed))
    assert found.tolist() == (firsts.astype(int) @ seconds[:2].T).tolist()


@pytest.mark.parametrize("dtype", [np.uint8, np.int32])
def test_rows_as_digits(on, here, dtype):
    matrix, rows = np.random.default_rng(0).integers(4, size=(5, 9), dtype=dtype), [4, 0, 0, 2]
    found = primitives.digits(here, on.array(matrix), on.array(rows)[:, None], 4)
    assert on.host(found, "uint8").tolist() == [([64, 16, 4, 1] @ matrix[rows]).tolist()]


@pytest.mark.parametrize("columns", [[5, 5, 0], list(range(0, 200, 3))])
def test_cells_at_rows_and_columns(on, columns):
    matrix, rows = np.arange(6000).reshape(30, 200), list(range(29, 0, -1))
    with reducts.settings(tile=50), computing(on.backend) as here:
        found = primitives.take_cells(here, *map(on.array, (matrix, rows, columns)))
    assert on.host(found).tolist() == matrix[np.ix_(rows, columns)].tolist()


def test_or_of_xors(on, here):
    lefts, rights = np.random.default_rng(0).integers(-(2**31), 2**31, (2, 3, 2, 5), dtype=np.int32)
    found = bits.or_of_xors(here, on.array(lefts), on.array(rights))
    right = np.bitwise_or.reduce(lefts[..., None] ^ rights[:, :, None, :])
    assert on.host(found, "int32").tolist() == right.tolist()


def test_logarithms_are_accurate_and_exactly_additive(on, here):
    logs = logarithms(here, 5000, 5000)
    table = on.host(logs.table)
    np.testing.assert_allclose(table[1:] / logs.unit, np.log2(np.arange(1, 5001)), atol=1e-11)
    a, b = np.meshgrid(np.arange(1, 71), np.arange(1, 71))
    assert (table[a * b] == table[a] + table[b]).all()
