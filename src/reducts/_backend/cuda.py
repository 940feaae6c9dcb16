"""CuPy kernels, each of which does in one pass what takes the array API several.

Most serve the function of the same name in this folder. The CUDA source of a kernel is
put together for the number of its operands, and compiled on first use.
"""

import sys
from collections.abc import Sequence
from functools import cache
from itertools import chain
from string import ascii_uppercase
from typing import Any, Literal, TypeAlias

from .base import Array, Backend
from .tuning import WORDS_PER_THREAD

Operation: TypeAlias = Literal["add", "minimum", "bitwise_or"]

_ATOMICS = {"add": "atomicAdd", "minimum": "atomicMin", "bitwise_or": "atomicOr"}
_WORDS_PER_SECTOR = 4
"""A GPU reads memory in sectors of 32 bytes, so at least this many threads share one set."""


@cache
def _kernel(name: str, inputs: str, outputs: str, body: str) -> Any:
    return sys.modules["cupy"].ElementwiseKernel(inputs, outputs, body, f"reducts_{name}")


def scatter(
    operation: Operation, lanes: Array, values: Array | None, *terms: tuple[Array, int]
) -> None:
    """Combine values into a table with atomic operations, in place. None stands for ones.

    A value's position is the sum of ``array * factor`` over the `terms`. `lanes` holds a power of
    two of copies of the table, one in each row, and consecutive values go to consecutive copies.
    """
    slots = range(len(terms))
    inputs = "".join(f"{ascii_uppercase[k]} term{k}, int64 factor{k}, " for k in slots)
    at = "(i & last_lane) * stride" + "".join(f" + term{k} * factor{k}" for k in slots)
    inputs += f"{'int64' if values is None else 'V'} value, int64 last_lane, int64 stride"
    body = f"{_ATOMICS[operation]}(&lanes[{at}], (T)value)"
    kernel = _kernel(f"scatter_{operation}", inputs, "raw T lanes", body)
    count, stride = lanes.shape
    kernel(*chain(*terms), 1 if values is None else values, count - 1, stride, lanes.reshape(-1))


def or_of_xors(lefts: Sequence[Array], rights: Sequence[Array]) -> Array:
    """The OR of ``left ^ right`` over the pairs of arrays."""
    slots = range(len(lefts))
    inputs = ", ".join(f"T {side}{slot}" for side in ("left", "right") for slot in slots)
    body = "bits = " + " | ".join(f"(left{slot} ^ right{slot})" for slot in slots)
    return _kernel("or_of_xors", inputs, "T bits", body)(*lefts, *rights)


def common(on: Backend, table: Array, index: Array, within: Array | None) -> Array:
    """The AND of the rows of a table that each column of `index` lists, and of `within`."""
    inputs, intersect, operands = _intersection(on, table, index[:, None, :], within)
    kernel = _kernel("common", f"{inputs}, int64 word", "int64 bits", intersect)
    return kernel(*operands, on.arange(table.shape[1]))[0]


def count_common(on: Backend, table: Array, index: Array, within: Array | None) -> Array:
    """The number of set bits in each row of `common`. Adjacent threads read adjacent words."""
    inputs, intersect, operands = _intersection(on, table, index, within)
    threads = max(_WORDS_PER_SECTOR, -(-table.shape[1] // WORDS_PER_THREAD))
    body = f"""size = 0;
        for (long long word = first, bits; word < words; word += step) {{
            {intersect}
            size += __popcll(bits);
        }}"""
    kernel = _kernel("count_common", f"{inputs}, int64 first, int64 step", "int16 size", body)
    return kernel(*operands, on.arange(threads), threads).sum(axis=2, dtype=on.xp.int64)


def _intersection(
    on: Backend, table: Array, index: Array, within: Array | None
) -> tuple[str, str, list[Array]]:
    """The parts of a kernel that gathers rows of a table and ANDs them.

    Returns its parameter declarations, its C statement that sets `bits` for one `word`, and its
    arguments. The kernel has the axes of ``index[0]``, and a last one that the caller adds.
    """
    rows = list(index[..., None])
    inputs = "".join(f"I row{k}, " for k in range(len(rows))) + "raw int64 table, int64 words"
    terms = [f"table[row{k} * words + word]" for k in range(len(rows))]
    operands = [*rows, _flat(on, table), table.shape[1]]
    if within is not None:
        inputs, terms = f"{inputs}, raw int64 within, int64 own", [*terms, "within[own + word]"]
        starts = on.xp.arange(0, within.size, table.shape[1])[:, None]
        operands += [_flat(on, within), starts]
    return inputs, f"bits = {' & '.join(terms)};", operands


def common_but_one(on: Backend, table: Array, index: Array, within: Array) -> Array:
    """The members of `within` that exactly one of the groups lacks."""
    inputs = "int64 within, int64 set, int64 word, raw int64 table, raw I index"
    body = """long long never = within, last = (layers - 1) * groups * sets;
        once = within;
        for (long long at = set; at < groups * sets; at += sets) {
            long long holds = table[index[at] * words + word];
            holds &= table[index[last + at] * words + word];
            once = (once & holds) | never;
            never &= holds;
        }
        once ^= never;"""
    shape = "int64 layers, int64 groups, int64 sets, int64 words"
    kernel = _kernel("common_but_one", f"{inputs}, {shape}", "int64 once", body)
    sets, words = on.arange(len(within))[:, None], on.arange(table.shape[1])
    return kernel(within, sets, words, _flat(on, table), _flat(on, index), *index.shape, len(words))


_POINTS = "raw T lefts, raw T rights, int64 axes, L left, R right"
_FORM = "int64 clip, int64 far, bool is_squared"
_TERM = """T term = abs(lefts[left * axes + axis] - rights[right * axes + axis]);
    term = term < far ? min(term, (T)clip) : 0;
    term *= is_squared ? term : 1;"""


def pair_sums(
    on: Backend, sides: Sequence[Array], left: Array, right: Array, form: Sequence[int]
) -> Array:
    """The distances between the rows `left` and `right` of two matrices, with broadcasting."""
    body = f"total = 0; for (int axis = 0; axis < axes; ++axis) {{ {_TERM} total += term; }}"
    kernel = _kernel("pair_sums", f"{_POINTS}, {_FORM}", "int64 total", body)
    return kernel(*(_flat(on, side) for side in sides), sides[0].shape[1], left, right, *form[:3])


def lower_by_pairs(
    on: Backend,
    least: Array,
    sides: Sequence[Array],
    pairs: Sequence[Array],
    both: bool,
    most: int,
    form: Sequence[int],
) -> Array:
    """Lower entries with atomic operations. Few need one, since each is first compared."""
    inputs = f"{_POINTS}, D distance, int64 axis, bool both, int64 most, {_FORM}"
    body = f"""{_TERM}
        for (int side = 0; side <= both; ++side) {{
            int *entry = &least[(side ? right : left) * axes + axis];
            if (distance + term < *entry) atomicMin(entry, min((int)(distance + term), (int)most));
        }}"""
    kernel, axes = _kernel("lower_by_pairs", inputs, "raw int32 least", body), least.shape[1]
    points, flat = [_flat(on, side) for side in sides], _flat(on, least)
    kernel(
        *points, axes, *(it[:, None] for it in pairs), on.arange(axes), both, most, *form[:3], flat
    )
    return flat.reshape(least.shape)


def _flat(on: Backend, array: Array) -> Array:
    return on.xp.ascontiguousarray(array).reshape(-1)


def pack_equal(on: Backend, matrix: Array, value: int) -> Array:
    """For each row of a matrix, the bitset of the columns that hold `value`."""
    rows, length = matrix.shape
    inputs = "raw T cells, int64 row, int64 first, int64 length, int64 value"
    body = """word = 0;
        for (long long at = min(first + 64, length) - 1; at >= first; --at)
            word = word << 1 | (cells[row * length + at] == value);"""
    kernel = _kernel("pack_equal", inputs, "int64 word", body)
    cells, firsts = _flat(on, matrix), on.xp.arange(0, length, 64)
    return kernel(cells, on.arange(rows)[:, None], firsts, length, value)


def digits(on: Backend, matrix: Array, rows: Array, base: int) -> Array:
    """As uint8, the numbers in `base` whose k-th digits are ``matrix[rows[k]]``, highest first."""
    slots, length = range(rows.shape[0]), matrix.shape[1]
    inputs = "".join(f"int64 row{slot}, " for slot in slots)
    steps = (f"number = number * base + cells[row{slot} * length + i % length];" for slot in slots)
    inputs += "raw T cells, int64 length, int64 base"
    kernel = _kernel("digits", inputs, "uint8 number", f"number = 0; {' '.join(steps)}")
    cells = _flat(on, matrix)
    return kernel(*rows[..., None], cells, length, base, on.empty((rows.shape[1], length), "uint8"))


def without_subnormals(on: Backend, values: Array) -> Array:
    """float32 values as they are, or as float64 if any of them is subnormal.

    CuPy's kernels take float32 subnormals for zero, so those are rebuilt from their bits.
    """
    xp, bits = on.xp, values.view(on.xp.int32)
    body = "flag = !(bits & 0x7F800000) && bits << 9"
    is_subnormal = _kernel("is_subnormal", "int32 bits", "bool flag", body)(bits)
    if not is_subnormal.any():
        return values
    tiny = (bits & 0x7FFFFF).astype(xp.float64) * 2.0**-149
    return xp.where(is_subnormal, xp.where(bits < 0, -tiny, tiny), values.astype(xp.float64))
