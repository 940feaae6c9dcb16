"""Gathering and running sums that the array API standard lacks or makes slow.

Each function uses a library's own operation where there is one, and otherwise falls back on code
written with the standard alone. Only `pick`, `comparable` and `run_edges` wait for a device.
"""

from collections.abc import Callable, Sequence
from functools import wraps
from typing import Any, Concatenate, ParamSpec

from . import cuda
from .base import HOST, Array, Backend, DType, fetch, slices
from .choice import computing
from .compiling import loops_for

Arguments = ParamSpec("Arguments")


def numpy_on_cpu(
    primitive: Callable[Concatenate[Backend, Arguments], Array],
) -> Callable[Concatenate[Backend, Arguments], Array]:
    """Decorate a primitive so that Torch's CPU tensors go through NumPy, without a copy.

    This is for operations that Torch lacks, or runs far more slowly on a CPU.
    """

    @wraps(primitive)
    def routed(*args: Any, **options: Any) -> Array:
        if (on := args[0]).name != "torch" or on.is_gpu:
            return primitive(*args, **options)
        return on.xp.asarray(
            primitive(on.host, *map(_for_numpy, args[1:]), **options), device=on.device
        )

    return routed


def _for_numpy(argument: Any) -> Any:
    """An argument in the form that NumPy takes: a tensor as a view, and a dtype by its name."""
    if type(argument).__name__ == "dtype":
        return str(argument).removeprefix("torch.")
    if isinstance(argument, list):
        return list(map(_for_numpy, argument))
    return argument.numpy() if hasattr(argument, "numpy") else argument


@numpy_on_cpu
def take(on: Backend, array: Array, index: Array, axis: int = 0) -> Array:
    """Gather along an axis by a non-negative index of any shape and integer type."""
    if on.name in ("numpy", "cupy"):
        return array.take(index, axis=axis)
    xp = on.xp
    flat = xp.reshape(index, (-1,))
    if on.name == "torch":
        taken = array.index_select(axis, flat if flat.element_size() >= 4 else flat.int())
    else:
        taken = xp.take(array, flat, axis=axis)
    return xp.reshape(taken, (*array.shape[:axis], *index.shape, *array.shape[axis + 1 :]))


@numpy_on_cpu
def take_cells(on: Backend, matrix: Array, rows: Array, columns: Array) -> Array:
    """The submatrix at these rows and columns, without first copying all those rows in full."""
    length, wanted = matrix.shape[1], columns.shape[0]
    if loops := loops_for(on, rows.shape[0] * wanted):
        cells = on.empty((rows.shape[0], wanted), matrix.dtype)
        loops.take_cells(cells, matrix, rows, columns)
        return cells
    is_sparse = on.tuning.cells_per_gather * wanted < length
    parts = slices(rows.shape[0], on.tile // max(1, wanted) if is_sparse else 8 * on.tile // length)
    flat = on.xp.reshape(matrix, (-1,))
    if is_sparse:
        found = [take(on, flat, rows[part, None] * length + columns) for part in parts]
    else:
        found = [take(on, take(on, matrix, rows[part]), columns, 1) for part in parts]
    return found[0] if len(found) == 1 else on.xp.concat(found)


@numpy_on_cpu
def digits(on: Backend, matrix: Array, rows: Array, base: int) -> Array:
    """Combine rows of a matrix as the digits of uint8 numbers in `base`.

    `rows` has shape (digits, numbers), with the most significant digit first. The result has shape
    (numbers, columns of the matrix).
    """
    if on.name == "cupy":
        return cuda.digits(on, matrix, rows, base)
    if loops := loops_for(on, rows.shape[1] * matrix.shape[1]):
        numbers = on.xp.zeros((rows.shape[1], matrix.shape[1]), on.xp.uint8)
        loops.digits(numbers, matrix, rows, base)
        return numbers
    numbers = on.cast(take(on, matrix, rows[0, :]), on.xp.uint8)
    for place in range(1, rows.shape[0]):
        digit = on.cast(take(on, matrix, rows[place, :]), on.xp.uint8)
        if on.name == "torch":
            numbers = digit.add_(numbers, alpha=base)
        else:
            numbers *= base
            numbers += digit
    return numbers


def pick(array: Array, index: Sequence[int]) -> list[Any]:
    """Some elements of a vector on any device, as Python values."""
    if isinstance(array, HOST.xp.ndarray):
        return list(array[list(index)].tolist())
    with computing(near=array) as on:
        return list(fetch(take(on, array, on.integers(index))))


def take_columns(matrix: Array, index: Sequence[int]) -> Array:
    """Some columns of a matrix, on whatever device it is."""
    with computing(near=matrix) as on:
        return take(on, matrix, on.integers(index), 1)


@numpy_on_cpu
def all_octets(on: Backend, integers: Array) -> Array:
    """Whether all values lie in 0 .. 255, as an array of one flag."""
    xp = on.xp
    if on.name == "numpy":
        # Any other value has a high bit set, which one pass finds.
        return xp.asarray([0 <= xp.bitwise_or.reduce(integers, axis=None) < 256])
    extremes = on.wide(xp.stack([xp.min(integers), xp.max(integers)]))
    return xp.all((extremes >= 0) & (extremes < 256), keepdims=True)


@numpy_on_cpu
def transpose(on: Backend, matrix: Array) -> Array:
    """The transpose, copied so that its rows are contiguous."""
    if on.name in ("numpy", "cupy"):
        return on.xp.ascontiguousarray(matrix.T)
    return matrix.T.contiguous() if on.name == "torch" else matrix.T


@numpy_on_cpu
def prefix_sums(on: Backend, array: Array, dtype: DType = None) -> Array:
    """The sums of the first 0, 1, ... n elements of the last axis, by default as int64."""
    sums = on.empty((*array.shape[:-1], array.shape[-1] + 1), dtype or on.xp.int64)
    sums[..., 0] = 0
    if on.name == "cupy" and array.ndim == 1 and array.size:
        array.cumsum(dtype=sums.dtype, out=sums[1:])
    elif on.name == "numpy":
        # Accumulating is several times faster without a cast on the way.
        sums[..., 1:] = array
        on.xp.add.accumulate(sums, -1, sums.dtype, sums)
    elif on.name == "torch":
        # CUDA gives each row of a matrix a single block of threads, so all rows are scanned as one.
        sums[..., 1:] = array
        sums.view(-1).cumsum_(0)
        if array.ndim > 1:
            sums -= sums[..., :1].clone()
    else:
        terms = on.cast(array, sums.dtype)
        sums[..., 1:] = on.xp.cumulative_sum(terms, axis=-1, dtype=sums.dtype)
    return sums


def at_most(on: Backend, values: Array, most: int) -> Array:
    """Clip non-negative integers at `most`. NumPy's `minimum` would take three times as long."""
    return (
        on.xp.clip(values, 0, most)
        if on.name not in ("numpy", "cupy", "torch")
        else values.clip(0, most)
    )


@numpy_on_cpu
def row_sums(on: Backend, matrix: Array, most: int) -> Array:
    """Sum each row of integers up to `most`, in a type that has room for one more such term."""
    dtype = on.xp.result_type(matrix.dtype, on.key_dtype(most * (matrix.shape[1] + 1)))
    if on.name == "numpy":
        return on.xp.einsum("ij->i", matrix, dtype=dtype)
    return on.xp.sum(matrix, axis=1, dtype=dtype)


def comparable(on: Backend, values: Array) -> Array:
    """The same numbers, in a type in which this backend tells all of them apart."""
    flushes = on.name == "cupy" and values.dtype == on.xp.float32
    return cuda.without_subnormals(on, values) if flushes else values


def run_edges(on: Backend, ordered: Array) -> Array:
    """The start of each run of equal values in a non-empty vector, and then the vector's length."""
    changes = on.full(ordered.shape[0] + 1, True, on.xp.bool)
    changes[1:-1] = ordered[1:] != ordered[:-1]
    return on.xp.nonzero(changes)[0]


@numpy_on_cpu
def places(on: Backend, flags: Array) -> Array:
    """The positions of the true flags in a vector whose last flag is true.

    Except on the host, the last position is repeated until the result is as long as `flags`. Its
    size is then known without waiting for the device.
    """
    if on.name == "numpy":
        return flags.nonzero()[0]
    return on.xp.searchsorted(prefix_sums(on, flags[:-1])[1:], on.arange(flags.shape[0]) + 1)
