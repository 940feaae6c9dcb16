"""Ranking columns of numbers and times.

There are three ways, from the fastest to the most general. Integers from 0 to 255, or *octets*, are
checked and narrowed in one pass. Other whole numbers in a short range are ranked by finding which
values of the range occur. Anything else is sorted.

The input has shape (rows, columns). It is transposed early, so `values` and `codes` have shape
(columns, rows). `absent` is the mask of the gaps in that shape, or None if there are none.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache, partial

import numpy as np

from .._backend import tuning
from .._backend.base import (
    HOST,
    Array,
    Backend,
    DType,
    even_slices,
    fetch,
    library_of,
    slices,
    to_host,
)
from .._backend.choice import computing
from .._backend.executor import run
from .._backend.host import is_complex, portable
from .._backend.primitives import all_octets, comparable, prefix_sums, take
from .._backend.sorting import sort_with_order, unsort
from .._backend.tallies import count
from .columns import Column, Notation, Ranks, Recoding, code_dtype, stack

_FIRST_ROWS = 256


def rank_numbers(on: Backend, matrix: Array) -> Ranks:
    """Rank each column of a (rows, columns) matrix, which may be on any device. NaN is a gap.

    If `on` is a GPU, the values move there to be ranked, provided it can hold them exactly.
    Otherwise they are ranked where they are, and only their codes move.
    """
    rows, width = matrix.shape
    if is_complex(matrix):
        raise ValueError("Complex data not supported: complex numbers have no order")
    if (numbers := _for_ranking_on(on, matrix)) is None:
        with computing(near=matrix) as home:
            ranks = rank_numbers(home, matrix)
        return Ranks(on, on.adopt(ranks.codes), ranks.columns)
    matrix = numbers
    # A GPU that is short of memory gets the values piece by piece, and keeps only their codes.
    fits_in_memory = tuning.BYTES_PER_RANKED_CELL * rows * width < on.room()
    matrix = on.adopt(matrix) if fits_in_memory else matrix
    xp, dtype = on.xp, on.adopt(matrix[:1, :1]).dtype
    if (octets := _as_octets(on, matrix, dtype)) is not None:
        ranks = _rank_whole(on, octets, None, xp.min(octets, axis=1), xp.max(octets, axis=1))
        if dtype != xp.bool:
            return ranks
        truths = [it._replace(levels=tuple(map(bool, it.levels))) for it in ranks.columns]
        return Ranks(on, ranks.codes, truths)
    batch = max(1, on.tile // rows)

    def parts() -> Iterator[Ranks]:
        at_once = (
            max(tuning.CACHE_LINE_COLUMNS, 4 * on.threads * batch) if fits_in_memory else batch
        )
        for group in slices(width, at_once):
            columns = _transposed(on, on.adopt(matrix[:, group]))
            tiles = [columns[part, :] for part in even_slices(columns.shape[0], batch)]
            for it in run(on, partial(_rank_columns, on), tiles):
                yield (
                    it if fits_in_memory else replace(it, columns=[c.on_host() for c in it.columns])
                )

    return stack(on, parts(), width)


def _for_ranking_on(on: Backend, matrix: Array) -> Array | None:
    """Return the matrix in a type that `on` ranks exactly, or None to rank it where it is."""
    if not on.has_float64 and str(matrix.dtype).endswith("float64"):
        return None
    if library_of(matrix) == on.name:
        return matrix
    if not on.is_gpu:
        return None
    with computing(near=matrix):
        return portable(matrix)


def rank_times(on: Backend, times: Array, has_zone: bool = False) -> Ranks:
    """Rank a host vector of dates or durations by their int64 ticks. NaT is a gap."""
    notation = Notation(has_zone=has_zone)
    ranks = rank_numbers(on, times.view("int64")[:, None])
    levels = np.asarray(ranks.columns[0].on_host().levels, dtype="int64").view(times.dtype)
    if not np.isnat(levels[0]):
        return replace(ranks, columns=[Column(levels, len(levels), "time", notation=notation)])
    # NaT is the least int64, so it took rank 0. It has to move to the last code, as a gap.
    column = Column(levels[1:], len(levels) - 1, "time", True, notation=notation)
    return ranks.recoded([Recoding(column, np.roll(HOST.arange(len(levels)), 1))])


def _rectangles(on: Backend, matrix: Array, cells: int) -> list[tuple[slice, slice]]:
    """Split a matrix into pieces that stay in cache while transposed, in either memory order."""
    rows, width = matrix.shape
    across = even_slices(width, max(tuning.TRANSPOSED_COLUMNS, on.tile // rows))
    down = even_slices(rows, max(64, cells // across[0].stop))
    return [(part, columns) for part in down for columns in across]


def _transposed(on: Backend, matrix: Array) -> Array:
    """Transpose a matrix into an array of shape (columns, rows)."""
    if matrix.shape[1] == 1:
        return matrix.T
    columns = on.empty(matrix.shape[::-1], matrix.dtype)

    def copy(block: tuple[slice, slice]) -> None:
        columns[block[::-1]] = matrix[block].T

    run(on, copy, _rectangles(on, matrix, on.tile))
    return columns


def _as_octets(on: Backend, matrix: Array, dtype: DType) -> Array | None:
    """Return the transposed matrix as uint8, or None unless it holds integers from 0 to 255.

    Such small codes are the usual input, so one pass checks, narrows and transposes them.
    """
    xp = on.xp
    if not xp.isdtype(dtype, ("bool", "integral")):
        return None
    fits, blocks = dtype in (xp.bool, xp.uint8), _rectangles(on, matrix, on.small_tile)
    # The first row often shows that the values are too large, which saves the whole pass.
    if len(blocks) > 1 and not (fits or fetch(all_octets(on, on.adopt(matrix[:1, :])))[0]):
        return None
    octets = on.empty(matrix.shape[::-1], xp.uint8)

    def narrow(block: tuple[slice, slice]) -> Array:
        values = on.adopt(matrix[block])
        octets[block[::-1]] = on.cast(values, xp.uint8).T
        return None if fits else all_octets(on, values)

    checks = run(on, narrow, blocks)
    return octets if fits or all(fetch(xp.concat(checks))) else None


def _rank_columns(on: Backend, values: Array) -> Ranks:
    """Rank a batch of columns: without sorting if all are whole numbers in a short range."""
    xp = on.xp
    values = comparable(on, values)
    absent, whole = None, xp.isdtype(values.dtype, "integral")
    if not whole and fetch(xp.any(gaps := xp.isnan(values))):
        absent = gaps
    if not whole and any(
        _have_fractions(on, values[:, :1], None if absent is None else absent[:, :1])
    ):
        return _rank_by_sorting(on, values, absent)
    low = xp.min(values if absent is None else xp.where(absent, xp.inf, values), axis=1)
    high = xp.max(values if absent is None else xp.where(absent, -xp.inf, values), axis=1)
    # Whole numbers in a short range are ranked by counting. The limit of 2**23 keeps them within
    # the range in which float32 is exact.
    short = all(
        -(1 << 23) < bottom <= top < min(1 << 23, bottom + max(values.shape[1], 256))
        for bottom, top in zip(fetch(low), fetch(high), strict=True)
    )
    if short:
        filled = values if absent is None else xp.where(absent, low[:, None], values)
        integers = xp.astype(filled, xp.int32)
        if whole or fetch(xp.all(xp.astype(integers, values.dtype) == filled)):
            low, high = xp.astype(low, xp.int32), xp.astype(high, xp.int32)
            return _rank_whole(on, integers, absent, low, high)
    return _rank_by_sorting(on, values, absent)


def _rank_whole(on: Backend, values: Array, absent: Array, low: Array, high: Array) -> Ranks:
    """Rank whole numbers by subtracting each column's minimum. This may overwrite `values`.

    `low` and `high` hold the minimum and the maximum of each column.
    """
    bottoms, tops = fetch(low), fetch(high)
    span = max(top - bottom for bottom, top in zip(bottoms, tops, strict=True)) + 1
    if any(bottoms):
        values -= low[:, None]
    codes = on.cast(values, on.code_dtype(span + (absent is not None)))
    columns = list(map(_range_column, bottoms, tops))
    if span > 2:
        _drop_unused_levels(on, codes, columns, span)
    if absent is None:
        return Ranks(on, codes, columns)
    return _with_missing(on, codes, columns, absent)


@lru_cache(maxsize=1024)
def _range_column(bottom: int, top: int) -> Column:
    """Return the column whose levels are all whole numbers from `bottom` to `top`."""
    return Column(range(bottom, top + 1), top + 1 - bottom, "whole")


def _present(on: Backend, codes: Array, span: int) -> Array:
    """Return a host mask of shape (columns, span) of the codes that occur in each column."""
    xp, (width, rows) = on.xp, codes.shape

    def compared(part: slice) -> Array:
        return xp.any(codes[part, None, :] == on.arange(span, codes.dtype)[:, None], axis=2)

    def counted(part: slice) -> Array:
        batch = part.stop - part.start
        keys = on.wide(codes[part, :]) + span * on.arange(batch)[:, None]
        return xp.reshape(count(on, keys, batch * span) > 0, (batch, span))

    work = compared if span <= tuning.FEW_CODES and span * rows <= on.large_tile else counted
    return to_host(xp.concat(run(on, work, slices(width, on.tile // max(rows, span)))))


def _drop_unused_levels(on: Backend, codes: Array, columns: list[Column], span: int) -> None:
    """Drop the levels that no row has, and renumber. `codes` and `columns` change in place."""
    rows, doubtful = codes.shape[1], list(range(len(columns)))
    # The first few rows usually show every value of a column's range, which saves a full pass.
    if 16 * (few := tuning.SAMPLED_ROWS_PER_VALUE * span) < rows:
        found = fetch(_present(on, codes[:, :few], span).sum(1))
        doubtful = [index for index in doubtful if found[index] < columns[index].size]
    for part in slices(len(doubtful), on.large_tile // rows):
        present = _present(on, take(on, codes, on.integers(doubtful[part])), span)
        for index, seen, size in zip(doubtful[part], present, fetch(present.sum(1)), strict=True):
            if size < columns[index].size:
                columns[index] = Column(seen.nonzero()[0] + columns[index].levels[0], size, "whole")
                lookup = on.cast(on.adopt(seen.cumsum() - seen), codes.dtype)
                codes[index, :] = take(on, lookup, codes[index, :])


def _rank_by_sorting(on: Backend, values: Array, absent: Array) -> Ranks:
    """Rank a batch of columns of any real numbers by sorting each one."""
    xp = on.xp
    batch, rows = values.shape
    if absent is not None:
        values = xp.where(absent, xp.inf, values)
    ordered, order = sort_with_order(on, values)
    if batch > 1:
        order += rows * on.arange(batch)[:, None]
    is_new = on.full((batch, rows), True, xp.bool)
    is_new[:, 1:] = ordered[:, 1:] != ordered[:, :-1]
    are_distinct, dtype = fetch(xp.all(is_new)), on.key_dtype(rows + 1)
    ranks = (
        xp.broadcast_to(on.arange(rows, dtype), (batch, rows))
        if are_distinct
        else prefix_sums(on, is_new[:, 1:], dtype)
    )
    codes = xp.reshape(unsort(on, xp.reshape(ranks, (-1,)), xp.reshape(order, (-1,))), values.shape)
    levels = xp.reshape(ordered, (-1,))
    if not are_distinct:
        levels = take(on, levels, xp.nonzero(xp.reshape(is_new, (-1,)))[0])
    stored = on.wide(ranks[:, -1]) + 1
    # Gaps were sorted as infinity, which is a level only if the column really holds it.
    sizes = stored if absent is None else xp.max(xp.where(absent, 0, on.wide(codes) + 1), axis=1)
    fractional = _have_fractions(on, values, absent)
    starts = fetch(prefix_sums(on, stored))
    columns = [
        Column(levels[start : start + size], size, "fractional" if odd else "whole")
        for start, size, odd in zip(starts, fetch(sizes), fractional, strict=False)
    ]
    if absent is None:
        return Ranks(on, on.cast(codes, code_dtype(on, columns)), columns)
    return _with_missing(on, codes, columns, absent)


def _have_fractions(on: Backend, values: Array, absent: Array) -> list[bool]:
    """Whether each column holds a value that is not a whole number, such as an infinity."""
    xp, (batch, rows) = on.xp, values.shape
    found = [False] * batch
    # The first few rows usually settle it, which saves a full pass.
    for some in sorted({min(rows, _FIRST_ROWS), rows}):
        if xp.isdtype(values.dtype, "real floating") and not all(found):
            odd = (xp.floor(first := values[:, :some]) != first) | xp.isinf(first)
            found = fetch(xp.any(odd if absent is None else odd & ~absent[:, :some], axis=1))
    return found


def _with_missing(on: Backend, codes: Array, columns: list[Column], absent: Array) -> Ranks:
    """Give the cells in `absent` the code of a gap, and mark the columns that have any."""
    xp = on.xp
    flags = zip(columns, fetch(xp.any(absent, axis=1)), strict=True)
    columns = [column._replace(has_missing=flag) for column, flag in flags]
    sizes = xp.astype(on.integers([column.size for column in columns]), codes.dtype)
    codes = xp.where(absent, sizes[:, None], codes)
    return Ranks(on, on.cast(codes, code_dtype(on, columns)), columns)


def distinct_rows(*parts: Ranks) -> Ranks:
    """Return one column whose codes are equal exactly where the rows of all parts are equal."""
    on, rows = parts[0].on, parts[0].codes.shape[1]
    keys, span = on.full(rows, 0), 1
    for part, index in ((it, index) for it in parts for index in range(len(it.columns))):
        width = part.columns[index].width
        # Each key is a mixed-radix number below `span`. Ranking the keys makes them small again
        # before they would overflow int64.
        if span * width >= 1 << 63:
            folded = rank_numbers(on, keys[:, None])
            keys, span = on.wide(folded.codes[0, :]), folded.columns[0].size
            if span == rows:
                break
        keys, span = keys * width + on.wide(part.codes[index, :]), span * width
    folded = rank_numbers(on, keys[:, None])
    size = folded.columns[0].size
    return Ranks(on, folded.codes, [Column(range(size), size, "category")])
