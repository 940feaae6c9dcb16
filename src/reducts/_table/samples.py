"""Samples of rows that depend on nothing but their positions, and so are the same on a cluster."""

from dataclasses import replace

import numpy as np

from .._backend.base import HOST, Array, Backend, to_host
from .._backend.primitives import prefix_sums, run_edges, take
from .cases import Cases


def sampled_cases(on: Backend, cases: Cases, rows: int, most: int) -> tuple[Array, Cases]:
    """Return the rows of up to `most` cases that are spread over the table, and their `Cases`."""
    if (total := rows if cases.counts is None else int(on.xp.sum(cases.counts))) <= most:
        return on.arange(rows), cases
    return cases_at(on, cases, scattered(total, most))


def cases_at(on: Backend, cases: Cases, places: Array) -> tuple[Array, Cases]:
    """Return the rows at ascending places along the cases, each counting once for each place."""
    rows, times = rows_at(on, Cases(cases.counts), places)
    own = cases.each(lambda vector: take(on, vector, rows))
    return rows, own if cases.counts is None else replace(own, counts=on.adopt(times))


def rows_at(on: Backend, cases: Cases, places: Array) -> tuple[Array, Array]:
    """Return the rows at ascending places along the total weight, and how many places each has.

    The rows are on the device, and the numbers of places on the host.
    """
    if cases.weights is None or not len(places):
        return on.adopt(places), HOST.full(len(places), 1)
    ends = prefix_sums(on, cases.weights)[1:]
    rows = to_host(on.xp.searchsorted(ends, on.adopt(places), side="right"))
    edges = run_edges(HOST, rows)
    return on.adopt(rows[edges[:-1]]), np.diff(edges)


def scattered(total: int, size: int) -> Array:
    """Return `size` ascending places below `total`, one from each of as many equal stretches.

    The offset within a stretch varies, so that the sample follows no period in the table.
    """
    runs = HOST.arange(size)
    starts = runs * total // size
    return starts + runs * runs % 1_000_003 % ((runs + 1) * total // size - starts)
