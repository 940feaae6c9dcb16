"""Repeating the rows of a weighted table, for the methods that compare single rows."""

from dataclasses import replace

import numpy as np

from .._backend.base import HOST, Array, to_host
from .._backend.choice import computing
from .._backend.primitives import prefix_sums, take
from .cases import totals_of
from .encoded import Encoded, names_at

MOST_EXPANDED_ROWS, MOST_EXPANDED_CELLS = 10_000_000, 500_000_000
_MOST_MEAN_REPEATS = 16
"""Sample weights count as repeats if they are whole numbers with at most this mean."""


def expanded(table: Encoded, method: str) -> Encoded:
    """Return the table with each row as often as its weight says. Errors name `method`."""
    totals = table.encoder.totals
    if totals.mean_importance > _MOST_MEAN_REPEATS:
        raise ValueError(
            f"{method} compares single rows, so it takes sample_weight only as repeats: small "
            "whole numbers such as 1, 2 and 3. Round the weights, or leave them out"
        )
    if table.cases.weights is None:
        return table
    return table.once("expanded", lambda: _repeated(table, method, keeps_importances=False))


def with_counts_expanded(table: Encoded, method: str) -> Encoded:
    """Return the table with one row for each case. Sample weights stay as they are."""
    if table.cases.counts is None:
        return table
    return _repeated(table, method, keeps_importances=True)


def first_repeats(table: Encoded) -> Array:
    """For each row of the table, the position of its first repeat in `expanded`, on the host."""
    if table.cases.weights is None:
        return HOST.arange(table.encoder.rows)
    return prefix_sums(HOST, to_host(table.cases.weights))[:-1]


def stored_rows(table: Encoded, positions: Array) -> Array:
    """Turn host positions in `expanded` into those of the rows that they repeat."""
    return np.searchsorted(first_repeats(table), positions, side="right") - 1


def _repeated(table: Encoded, method: str, *, keeps_importances: bool) -> Encoded:
    encoder, totals = table.encoder, table.encoder.totals
    size = totals.cases if keeps_importances else totals.weight
    if size > min(MOST_EXPANDED_ROWS, MOST_EXPANDED_CELLS // len(encoder.attributes)):
        raise ValueError(
            f"{method} needs one row for each case, and these counts stand for {size:,}. Its limit "
            f"is {MOST_EXPANDED_ROWS:,} rows and {MOST_EXPANDED_CELLS:,} cells: divide the counts "
            "by a common factor, or use select, rules or a nominal reducer"
        )
    repeats = table.cases.counts if keeps_importances else table.cases.weights
    rows = np.repeat(HOST.arange(encoder.rows), to_host(repeats))
    with computing(near=table.codes) as on:
        (codes, labels), index = table.ranks(on), on.adopt(rows)
        kept = replace(table.cases_on(on), counts=None)
        kept = kept if keeps_importances else replace(kept, importances=None)
        cases = kept.each(lambda vector: take(on, vector, index))
        encoder = replace(encoder, rows=size, case_totals=totals_of(on, cases, size, totals.groups))
        codes, labels = take(on, codes, index, 1), take(on, labels, index)
    return Encoded(encoder, codes, labels, names_at(table.row_names, rows), cases)
