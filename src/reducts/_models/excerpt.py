"""The rows that a model learns from, which on a large table are an evenly spread *excerpt*.

More rows give more rules, each slower to find, but hardly better ones. An excerpt is larger if the
second largest class is rare.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from .._backend.base import HOST, Array, Backend, fetch, to_host
from .._backend.executor import run
from .._backend.primitives import prefix_sums, take
from .._backend.tallies import count
from .._table.cases import totals_of
from .._table.columns import Column, Ranks, stack
from .._table.cuts.binning import with_bins
from .._table.cuts.grid import is_fine
from .._table.encoded import Encoded
from .._table.partition import Codes
from .._table.samples import sampled_cases

CASES_TO_LEARN, CASES_TO_SHARPEN = 1 << 16, 1 << 18
"""The fewest cases on which to choose conditions, and then to place their thresholds."""
_ENOUGH_OF_A_CLASS, _MOST_CASES = 1 << 10, 1 << 21
"""An excerpt keeps about the first number of the second class, if that takes at most the second."""


def excerpt_size(class_cases: Sequence[int], enough: int) -> int:
    """Return the number of cases in the excerpt of a table with these cases in each class."""
    cases, runner_up = sum(class_cases), sorted([0, *class_cases])[-2]
    stride = min(cases // enough, runner_up // _ENOUGH_OF_A_CLASS)
    return cases // max(1, stride, cases // _MOST_CASES)


def excerpt_of_codes(codes: Codes, enough: int) -> tuple[Codes, Array | None]:
    """Return the excerpt of some codes with its rows, or the same codes and None if it is all."""
    on, counts = codes.on, codes.cases.counts
    if counts is None and codes.labels.shape[0] < 2 * enough:
        return codes, None
    class_cases = fetch(count(on, codes.labels, codes.classes, counts))
    if (size := excerpt_size(class_cases, enough)) == sum(class_cases):
        return codes, None
    rows, cases = sampled_cases(codes, size)
    columns, labels = take(on, codes.columns, rows, 1), take(on, codes.labels, rows)
    return Codes(on, columns, codes.widths, labels, codes.classes, cases), rows


def excerpt_of(table: Encoded, on: Backend, enough: int) -> tuple[Encoded, Array | None]:
    """Do what `excerpt_of_codes` does, for a table.

    A fine column keeps only the levels of those rows, and its two lowest and highest.
    """
    codes, rows = excerpt_of_codes(with_bins(table, on, {}), enough)
    if rows is None:
        return table, None
    encoder, size = table.encoder, rows.shape[0]
    parts = run(
        on,
        lambda a: _thinned(on, codes.columns[a : a + 1, :], encoder.columns[a]),
        encoder.everything,
    )
    ranks, totals = (
        stack(on, parts, len(parts)),
        totals_of(on, codes.cases, size, encoder.totals.groups),
    )
    encoder = replace(encoder, columns=ranks.columns, rows=size, case_totals=totals)
    return Encoded(encoder, ranks.codes, codes.labels, range(size), codes.cases), rows


def _thinned(on: Backend, codes: Array, column: Column) -> Ranks:
    if not is_fine(column):
        return Ranks(on, codes, [column])
    is_kept = HOST.full(column.size + 1, False, bool)
    is_kept[to_host(codes)] = is_kept[:2] = is_kept[-3:] = True
    kept = np.flatnonzero(is_kept[:-1])
    column = column._replace(levels=np.asarray(column.on_host().levels)[kept], size=len(kept))
    return Ranks(on, take(on, on.adopt(prefix_sums(HOST, is_kept, np.int32)), codes), [column])
