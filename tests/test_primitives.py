"""Each native route and each portable twin against plain Python."""

from functools import reduce
from itertools import pairwise

import numpy as np
import pytest

import reducts
from reducts._backend import bits, primitives, tallies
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
    ordered, order = primitives.sort_stably(here, on.array(keys), span)
    assert on.host(order).tolist() == sorted(range(99), key=keys.__getitem__)
    assert on.host(primitives.unsort(here, ordered, order)).tolist() == keys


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


@pytest.mark.parametrize("operands", [1, 2, 8, 9, 20])
@pytest.mark.parametrize("words", [1, 5, 300])
def test_gathered_sets_are_intersected_and_counted(on, here, operands, words):
    generator = np.random.default_rng(operands)
    tables = list(~(1 << generator.integers(64, size=(operands, 7, words))))
    indices = [generator.integers(7, size=7, dtype=[np.uint8, np.int16][k % 2]) for k in range(20)]
    indices = indices[:operands]
    right = reduce(np.bitwise_and, map(np.ndarray.__getitem__, tables, indices)) & tables[0][:1]
    arguments = [*map(on.array, tables), on.array(tables[0][:1])], [*map(on.array, indices), None]
    assert on.host(bits.common(here, *arguments)).tolist() == right.tolist()
    sizes = [sum((word % 2**64).bit_count() for word in row) for row in right.tolist()]
    assert on.host(bits.count_common(here, *arguments)).tolist() == sizes


def test_every_pair_of_sets_is_intersected(on, here):
    firsts, seconds = np.random.default_rng(0).random((2, 3, 130)) < 0.5
    packed = bits.pack(here, on.array(firsts)), bits.pack_equal(here, on.array(seconds[:2] * 7), 7)
    found = on.host(bits.count_shared(here, *packed))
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
    lefts, rights = np.random.default_rng(0).integers(-(2**31), 2**31, (2, 3, 5), dtype=np.int32)
    found = bits.or_of_xors(
        here, [on.array(left[:, None]) for left in lefts], list(map(on.array, rights))
    )
    right = np.bitwise_or.reduce(lefts[:, :, None] ^ rights[:, None, :])
    assert on.host(found, "int32").tolist() == right.tolist()


def test_logarithms_are_accurate_and_exactly_additive(on, here):
    logs = logarithms(here, 5000, 5000)
    table = on.host(logs.table)
    np.testing.assert_allclose(table[1:] / logs.unit, np.log2(np.arange(1, 5001)), atol=1e-11)
    a, b = np.meshgrid(np.arange(1, 71), np.arange(1, 71))
    assert (table[a * b] == table[a] + table[b]).all()
