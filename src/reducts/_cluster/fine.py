"""Cutting and counting the raw values of fine columns, on the workers that hold them.

A fine column has too many levels to gather, so its rows have no codes until it has bins.
`_table/cuts/grid.py` defines its grid and cells. Here a cell or a bin is given by its highest
value, its *top*.
"""

from collections.abc import Mapping

import numpy as np

from .._backend.base import HOST, Array, Backend, slices, to_host
from .._backend.sorting import sort_with_order, unsort
from .._backend.tuning import FEW_CODES, PACKED_AT_ONCE
from .._table.columns import Column, Kind
from .._table.cuts.bins import Bins, apply_bins, numbers_of
from .._table.partition import count_by_class
from .ranking import without_gaps
from .shards import Rows


def cells_by_tops(values: Array, tops: Array) -> Array:
    """Return for each value the number of ascending `tops` below it. A gap comes after all."""
    cells = HOST.full(len(values), 0, HOST.code_dtype(len(tops) + 2))
    is_gap = values != values
    if len(tops) <= FEW_CODES:
        for part in slices(len(values), 2 * PACKED_AT_ONCE):
            own, some = cells[part], values[part]
            for top in tops:
                own += (some > top).view(np.uint8)
    else:
        # Sorting the values is several times faster than searching for each.
        values = np.where(is_gap, tops[0], values) if is_gap.any() else values
        keys = values.view(np.int64) if values.dtype.kind in "mM" else values
        (ordered,), (order,) = sort_with_order(HOST, keys[None, :])
        sizes = np.diff(
            ordered.view(values.dtype).searchsorted(tops, "right"), prepend=0, append=len(values)
        )
        cells = unsort(HOST, np.repeat(np.arange(len(sizes), dtype=cells.dtype), sizes), order)
    np.putmask(cells, is_gap, len(tops) + 1)
    return cells


def binned(
    on: Backend,
    rows: Rows,
    coded: list[int],
    sizes: list[int],
    bins: Mapping[int, Bins],
    fine: Mapping[int, int],
    width: int,
) -> Rows:
    """Move a shard to the worker's backend with all attributes, and cut its measurements into bins.

    `fine` maps those that are cut by their raw values to their positions. Any other attribute that
    is not `coded` gets zeros.
    """
    # A fine column that has codes too counts as a single bin, until it is filled in below.
    own = {i: Bins("", [], []) if a in fine else bins[a] for i, a in enumerate(coded) if a in bins}
    codes = known = apply_bins(on, on.adopt(rows.codes), [sizes[a] for a in coded], own, width)
    if len(coded) < len(sizes):
        codes = on.full((len(sizes), known.shape[1]), 0, on.code_dtype(width))
        for index, attribute in enumerate(coded):
            codes[attribute, :] = on.cast(known[index, :], codes.dtype)
    for attribute, at in fine.items():
        codes[attribute, :] = on.cast(
            on.adopt(_bin_numbers(rows.values[at], bins[attribute])), codes.dtype
        )
    return Rows(codes, on.adopt(rows.labels), rows.cases.each(on.adopt))


def _bin_numbers(values: Array, bins: Bins) -> Array:
    if bins.tops is not None:
        return cells_by_tops(values, bins.tops)
    kind: Kind = "time" if values.dtype.kind in "mM" else "fractional"
    numbers = numbers_of(Column(values, len(values), kind))
    return np.where(np.isnan(numbers), len(bins.cuts) + 1, bins.of_numbers(numbers))


def count_on_grids(_: Backend, rows: Rows, grids: Mapping[int, Array], classes: int) -> Array:
    """Weigh the rows by class and cell, for the grids by position, whose cells lie end to end."""
    labels, weights, tables = to_host(rows.labels), rows.cases.each(to_host).weights, []
    for at, grid in grids.items():
        cells = HOST.wide(cells_by_tops(rows.values[at], grid))
        tables.append(count_by_class(HOST, cells, len(grid) + 2, labels, classes, weights)[:, :-1])
    return np.concat(tables, axis=1).astype(np.uint32)


def values_in_cells(
    _: Backend, rows: Rows, wanted: Mapping[int, tuple[Array, Array]]
) -> list[Array]:
    """For each position, with a grid and some of its cells, the distinct values in those cells."""
    found = []
    for at, (grid, cells) in wanted.items():
        values = without_gaps(rows.values[at])
        # Only the tops on either side of those cells matter.
        places = np.intersect1d([*(cells - 1), *cells], HOST.arange(len(grid)))
        is_wanted = np.isin(np.append(0, places + 1), cells)
        found.append(np.unique_counts(values[is_wanted[cells_by_tops(values, grid[places])]])[0])
    return found
