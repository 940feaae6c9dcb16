"""Numba loops, each of which does in one pass what takes NumPy several, without Python's lock.

Each serves the primitive of the same name in another module of this folder, which describes
it. That primitive allocates the result, which the loop takes as its first argument.
`compiling` decides when the loops are used.

Indices are cast to `unsigned`, since Numba would otherwise check each one for being negative. An
argument that may be None costs nothing: Numba compiles a loop of its own for that case.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.extending import intrinsic

from .base import Array
from .distances import Form, ListedPairs, Sides

Function = TypeVar("Function", bound=Callable[..., Any])
unsigned = np.uint64


def compiled(loop: Function) -> Function:
    try:
        return cast(Function, numba.njit(loop, nogil=True, cache=True))
    except RuntimeError:  # Neither the installation nor the user's cache folder can be written to.
        return cast(Function, numba.njit(loop, nogil=True))


def inlined(step: Function) -> Function:
    return cast(Function, numba.njit(step, forceinline=True))


def _population_count(_: object, word: Any) -> Any:
    return word(word), lambda context, builder, signature, operands: builder.ctpop(*operands)


popcount = intrinsic(_population_count)


@compiled
def count(table: Array, keys: Array, weights: Array | None) -> None:
    for i in range(keys.shape[0]):
        table[unsigned(keys[i])] += 1 if weights is None else weights[i]


@compiled
def count_grid(
    table: Array, matrix: Array, scale: int, across: Array, step: int, weights: Array | None
) -> None:
    for i in range(matrix.shape[0]):
        row, own = matrix[i], table[i * step :]
        for j in range(row.shape[0]):
            own[unsigned(row[j] * scale + across[j])] += 1 if weights is None else weights[j]


@compiled
def count_rows(table: Array, keys: Array, rows: Array, weights: Array | None) -> None:
    for i in range(rows.shape[0]):
        row, weight = keys[unsigned(rows[i])], 1 if weights is None else weights[i]
        for j in range(row.shape[0]):
            table[unsigned(row[j])] += weight


@compiled
def running_counts(earlier: Array, table: Array, keys: Array, weights: Array) -> None:
    for i in range(keys.shape[0]):
        earlier[i] = table[unsigned(keys[i])]
        table[unsigned(keys[i])] += weights[i]


@compiled
def take_cells(cells: Array, matrix: Array, rows: Array, columns: Array) -> None:
    for i in range(rows.shape[0]):
        source, target = matrix[unsigned(rows[i])], cells[i]
        for j in range(columns.shape[0]):
            target[j] = source[unsigned(columns[j])]


@compiled
def digits(numbers: Array, matrix: Array, rows: Array, base: int) -> None:
    for i in range(rows.shape[1]):
        number = numbers[i]
        for place in range(rows.shape[0]):
            digit = matrix[rows[place, i]]
            for j in range(number.shape[0]):
                number[j] = number[j] * np.uint8(base) + np.uint8(digit[j])


@compiled
def common(sets: Array, table: Array, index: Array, within: Array | None) -> None:
    for i in range(sets.shape[0]):
        words, first = sets[i], table[unsigned(index[0, i])]
        second = first if within is None else within[min(i, within.shape[0] - 1)]
        for word in range(words.shape[0]):
            words[word] = first[word] & second[word]
        for k in range(1, index.shape[0]):
            other = table[unsigned(index[k, i])]
            for word in range(words.shape[0]):
                words[word] &= other[word]


@compiled
def count_common(
    sizes: Array, table: Array, layers: tuple[Array, ...], within: Array | None
) -> None:
    for i in range(sizes.shape[1]):
        for group in range(sizes.shape[0]):
            size = 0
            for word in range(table.shape[1]):
                bits = -1 if within is None else within[min(i, within.shape[0] - 1), word]
                for k in range(len(layers)):
                    bits &= table[unsigned(layers[k][group, i]), word]
                size += popcount(bits)
            sizes[group, i] = size


@compiled
def common_but_one(once: Array, table: Array, index: Array, within: Array) -> None:
    for i in range(index.shape[2]):
        for group in range(index.shape[1]):
            first, last = table[unsigned(index[0, group, i])], table[unsigned(index[-1, group, i])]
            for word in range(table.shape[1]):
                holds = first[word] & last[word]
                once[i, word] = once[i, word] & holds | within[i, word]
                within[i, word] &= holds


@compiled
def count_before(sizes: Array, sets: Array, edges: Array) -> None:
    for i in range(sets.shape[0]):
        size = 0
        for k in range(edges.shape[0]):
            run = sets[i, edges[k - 1] if k else 0 : edges[k]]
            for word in range(run.shape[0]):
                size += popcount(run[word])
            sizes[i, k] = size


@compiled
def count_shared(sizes: Array, firsts: Array, seconds: Array) -> None:
    for j in range(seconds.shape[0]):
        for i in range(firsts.shape[0]):
            first, second, size = firsts[i], seconds[j], 0
            for word in range(first.shape[0]):
                size += popcount(first[word] & second[word])
            sizes[i, j] = size


@compiled
def count_down(sizes: Array, table: Array, rows: Array, words: Array) -> None:
    for i in range(rows.shape[0]):
        row, word = table[unsigned(rows[i])], words[i]
        for j in range(row.shape[0]):
            sizes[j] += popcount(row[j] & word)


@compiled
def or_of_xors(bits: Array, lefts: Array, rights: Array) -> None:
    for word, i in np.ndindex(bits.shape[:2]):
        found = bits[word, i]
        for plane in range(lefts.shape[0]):
            left, right = lefts[plane, word, i], rights[plane, word]
            for j in range(found.shape[0]):
                found[j] = (found[j] if plane else 0) | (left ^ right[j])


@compiled
def pair_sums(sums: Array, sides: Sides, left: Array, right: Array, form: Form) -> None:
    for k in range(left.shape[0]):
        own, other, total = sides[0][unsigned(left[k])], sides[1][unsigned(right[k])], 0
        for axis in range(own.shape[0]):
            total += _term(own[axis], other[axis], form)
        sums[k] = total


@compiled
def close_pairs(
    found: Array,
    sides: Sides,
    start: int,
    stop: int,
    bounds: Array,
    allowed: Array | None,
    form: Form,
) -> int:
    (lefts, rights), size = sides, 0
    sums = np.empty(rights.shape[1], rights.dtype)
    flags = np.zeros(sums.shape[0] // 8 * 8 + 8, np.uint8)
    for i in range(start, stop):
        sums[:], bound = 0, sums.dtype.type(bounds[i])
        for axis in range(lefts.shape[0]):
            own = lefts[axis, i]
            for j in range(sums.shape[0]):
                sums[j] = min(type(own)(sums[j] + _term(own, rights[axis, j], form)), bound)
        for j in range(sums.shape[0]):
            flags[j] = (sums[j] < bound) & (True if allowed is None else allowed[i, j])
        # Few pairs are close, so the flags are searched eight at a time.
        for word, eight in enumerate(flags.view(np.int64)):
            while eight:
                j = 8 * word + (popcount(~eight & (eight - 1)) >> 3)
                found[0, size], found[1, size], found[2, size] = i, j, sums[j]
                size, eight = size + 1, eight & (eight - 1)
    return size


@compiled
def lower_by_pairs(least: Array, sides: Sides, pairs: ListedPairs, most: int, form: Form) -> None:
    (lefts, rights), (left, right, distances) = sides, pairs
    for k in range(left.shape[0]):
        i, j, is_lower = unsigned(left[k]), unsigned(right[k]), False
        # Few pairs lower anything, and a loop without branches finds that out faster.
        for axis in range(least.shape[1]):
            value = np.int32(distances[k] + _term(lefts[i, axis], rights[j, axis], form))
            is_lower |= value < least[i, axis]
        for axis in range(least.shape[1] if is_lower else 0):
            value = np.int32(distances[k] + _term(lefts[i, axis], rights[j, axis], form))
            least[i, axis] = min(value, most) if value < least[i, axis] else least[i, axis]


@inlined
def _term(left: Any, right: Any, form: Form) -> Any:
    # The casts undo Numba's widening to 64 bits, so that twice as many terms fit a register.
    own_type = type(left)
    difference = abs(own_type(left - right))
    difference = (
        min(difference, own_type(form.clip)) if difference < own_type(form.far) else own_type(0)
    )
    return own_type(difference * (difference if form.is_squared else own_type(1)))
