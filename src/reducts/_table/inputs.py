"""Opening arrays, lists, dicts, sparse matrices and data frames, each as a `Source`."""

from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from typing import Any

from .._backend.base import Array, Backend, slices
from .._backend.executor import run
from .._backend.host import as_array, holds_numbers, is_foreign_array, is_sparse
from .._backend.primitives import take_columns
from .columns import Ranks, stack
from .numbers import rank_numbers
from .source import Source, default_names, distinct_names, if_real, rank_objects

MAX_SPARSE_CELLS = 1 << 32


def open_inputs(X: object, y: object) -> tuple[Source, Source | None]:
    """Open `X`, and `y` if it is given."""
    check_aligned([X, y])
    return open_table(X), None if y is None else open_vector(y, "y")


def open_table(data: Any) -> Source:
    """Open any table in memory. Its columns are not ranked until they are asked for."""
    if isinstance(data, Source):
        return data
    if is_frame(data):
        from .frames import open_frame

        return open_frame(data)
    if isinstance(data, list) and data and all(isinstance(row, Mapping) for row in data):
        keys = dict.fromkeys(key for row in data for key in row)
        data = {key: [row.get(key) for row in data] for key in keys}
    elif fields := getattr(getattr(data, "dtype", None), "names", None):
        data = {name: data[name] for name in fields}
    if isinstance(data, Mapping) and not is_sparse(data):
        return _open_mapping(data)
    if isinstance(data, str) or hasattr(data, "__fspath__"):
        raise TypeError(f"X is a path: open it with reducts.read({str(data)!r})")
    matrix = data if is_sparse(data) else as_array(data)
    if matrix.ndim != 2:
        raise ValueError(
            f"X must have two dimensions, rows by columns, but its shape is {tuple(matrix.shape)}. "
            "Reshape your data, or pass a data frame"
        )
    names = default_names(matrix.shape[1])
    if not is_sparse(matrix):
        rank = partial(_rank_array, matrix, names)
        return Source(
            matrix, names, matrix.shape[0], rank, numbers=lambda at: if_real(matrix[:, at])
        )
    check_sparse_size(*matrix.shape)
    return Source(None, names, matrix.shape[0], partial(_rank_sparse, matrix.tocsc()))


def check_sparse_size(rows: int, width: int) -> None:
    """Refuse a sparse matrix that would be too large as dense codes."""
    if rows * width > MAX_SPARSE_CELLS:
        raise ValueError(
            f"a sparse table is held as one byte per cell, up to {MAX_SPARSE_CELLS:,} cells, and "
            f"this one is {rows:,} × {width:,}: drop its rarest columns first"
        )


def open_vector(data: object, option: str) -> Source:
    """Open the value of an option, such as `y`, as a source of exactly one column."""
    if is_frame(data):
        source = open_table(data)
    else:
        array = as_array(data)
        if array.ndim == 0 and option == "y":
            raise TypeError(
                f"y must hold one decision per row, not {data!r}; to name a column of X, "
                "pass reducts.Table(X, target=...)"
            )
        if array.ndim == 0:
            raise TypeError(f"{option} takes a column, or one value per row, not {data!r}")
        matrix = array[:, None] if array.ndim == 1 else array
        names = [option] * matrix.shape[1]
        source = Source(matrix, names, matrix.shape[0], partial(_rank_array, matrix, names))
    if len(source.names) != 1:
        hint = ": see target" * (option == "y")
        raise ValueError(f"{option} must be a single column, but it has {len(source.names)}{hint}")
    return source


def _open_mapping(data: Mapping[object, object]) -> Source:
    """Open a mapping from names to columns."""
    check_aligned(data.values())
    names = distinct_names(list(data))
    columns = [as_array(values) for values in data.values()]
    if not columns:
        raise ValueError("the table has no columns")
    for name, column in zip(names, columns, strict=True):
        if column.ndim != 1 or column.shape != columns[0].shape:
            raise ValueError(
                f"column {name!r} has shape {tuple(column.shape)}: each column must hold one "
                f"value per row, like {names[0]!r}"
            )

    def rank(on: Backend, positions: Sequence[int]) -> Ranks:
        parts = (_rank_array(columns[at][:, None], [names[at]], on, [0]) for at in positions)
        return stack(on, parts, len(positions))

    near = next(filter(is_foreign_array, columns), None)
    return Source(
        near, names, columns[0].shape[0], rank, None, list(data), lambda at: if_real(columns[at])
    )


def check_lengths(rows: int, length: int | None, option: str = "y") -> None:
    """Refuse a table without rows, or a separate vector of another length."""
    if length is not None and length != rows:
        what = "decision" if option == "y" else "value"
        raise ValueError(
            f"X has {rows:,} rows but {option} has {length:,}: give one {what} per row"
        )
    if rows == 0:
        raise ValueError("the table has no rows")


def check_aligned(parts: Iterable[Any]) -> None:
    """Refuse pandas inputs that have the same row labels in different orders.

    Rows are paired by position. Where pandas would pair them otherwise, that is surely a mistake.
    """
    indexes = [part.index for part in parts if hasattr(part, "iloc")]
    for index in indexes[1:]:
        first = indexes[0]
        if len(index) == len(first) and not index.equals(first) and index.isin(first).all():
            raise ValueError(
                "the pandas inputs have the same row labels in different orders: align them, as "
                "with y.loc[X.index], or pass y.to_numpy() to pair the rows by position"
            )


def is_frame(data: object) -> bool:
    """Whether the data comes from a data frame library. The test does not import narwhals."""
    libraries = {kind.__module__.partition(".")[0] for kind in type(data).__mro__}
    return not libraries.isdisjoint({"pandas", "polars", "pyarrow", "narwhals"})


def _rank_array(matrix: Array, names: list[str], on: Backend, positions: Sequence[int]) -> Ranks:
    """Rank the columns of a dense matrix that are at `positions`."""
    if not holds_numbers(matrix):
        parts = (rank_objects(on, matrix[:, at], names[at]) for at in positions)
        return stack(on, parts, len(positions))
    first, last = min(positions), max(positions)
    if 2 * len(positions) <= last - first:
        return rank_numbers(on, take_columns(matrix, positions))
    # Encoding a few columns too many is cheaper than copying all the others.
    return rank_numbers(on, matrix[:, first : last + 1]).select([at - first for at in positions])


def _rank_sparse(matrix: Array, on: Backend, positions: Sequence[int]) -> Ranks:
    """Rank the columns of a sparse matrix, making only a batch of them dense at a time."""
    batches = slices(len(positions), 4 * on.tile // matrix.shape[0])
    parts = run(on, lambda part: rank_numbers(on, matrix[:, positions[part]].toarray()), batches)
    return stack(on, parts, len(positions))
