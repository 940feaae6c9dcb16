"""Turning a table's measurements into bins."""

from bisect import bisect_right
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

from .._backend.base import Array, Backend, even_slices
from .._backend.executor import run
from .._backend.host import seconds
from .._backend.primitives import take
from .._backend.progress import announce
from .._encoding.columns import Column
from .._encoding.schema import Binning, Schema
from .._kernels.logarithms import logarithms
from .._measures.cuts import Histogram, mdlp_thresholds, quantile_thresholds
from .._measures.protocol import State

_MOST_CONFLICTS = 20
"""After MDLP, at most one in this many pairs with different decisions may still be in conflict."""


@dataclass(frozen=True)
class Bins:
    """A value equal to a cut falls into the bin below it."""

    how: str
    thresholds: list[int]
    cuts: list[float]


def find_bins(
    on: Backend,
    schema: Schema,
    histogram_of: Callable[[Sequence[int]], Histogram],
    conflicts_under: Callable[[Mapping[int, Bins]], State],
) -> dict[int, Bins]:
    """The bins of each measurement. `conflicts_under` gives the empty set under some bins."""
    options, columns = schema.options, schema.columns
    wanted: dict[Binning, list[int]] = {}
    for attribute in schema.measurements:
        how = options.binnings.get(schema.attributes[attribute], options.binning)
        wanted.setdefault(how, []).append(attribute)

    def cut(attributes: Sequence[int], how: Binning) -> dict[int, Bins]:
        if isinstance(how, tuple):
            return {attribute: _given(columns[attribute], how) for attribute in attributes}
        announce("finding cuts")
        logs = logarithms(on, schema.rows if how == "mdlp" else 1)
        logs = replace(logs, table=logs.table * on.arange(logs.table.shape[0]))

        def work(part: slice) -> list[list[int]]:
            counts = histogram_of(attributes[part])
            if isinstance(how, str):
                return mdlp_thresholds(on, counts, logs)
            return quantile_thresholds(on, counts, how)

        most = on.small_tile // max(schema.rows, 2 * schema.decision.size)
        found = [row for rows in run(on, work, even_slices(len(attributes), most)) for row in rows]
        name = "MDLP" if how == "mdlp" else "terciles" if how == 3 else "quantiles"
        return {a: _midway(columns[a], row, name) for a, row in zip(attributes, found, strict=True)}

    bins = {a: found for how, group in wanted.items() for a, found in cut(group, how).items()}
    # MDLP looks at one column at a time, so it cuts nothing where only interactions decide.
    if uncut := [attribute for attribute in wanted.get("mdlp", []) if not bins[attribute].cuts]:
        empty = conflicts_under(bins)
        if _MOST_CONFLICTS * empty.add(range(len(columns))).loss > empty.loss:
            bins |= cut(uncut, 3)
    return dict(sorted(bins.items()))


def binned_widths(columns: Sequence[Column], bins: Mapping[int, Bins]) -> list[int]:
    return [
        len(bins[attribute].thresholds) + 1 + column.has_missing
        if attribute in bins
        else column.width
        for attribute, column in enumerate(columns)
    ]


def apply_bins(
    on: Backend, codes: Array, sizes: Sequence[int], bins: Mapping[int, Bins], width: int
) -> Array:
    """Rank codes as bin numbers below `width`; missing values get a bin of their own."""
    if not bins:
        return codes
    xp, dtype = on.xp, on.code_dtype(width)
    binned = on.empty(codes.shape, dtype)

    def fill(part: slice) -> None:
        ranks = codes[part, :]
        lengths: list[int] = []
        numbers: list[int] = []
        offsets = [0]
        for attribute in range(part.start, part.stop):
            size = sizes[attribute]
            inner = bins[attribute].thresholds if attribute in bins else range(1, size)
            runs = [stop - start for start, stop in pairwise([0, *inner, size])] if size else []
            lengths += [*runs, 1]
            numbers += range(len(runs) + 1)
            offsets.append(offsets[-1] + size + 1)
        lookup = xp.repeat(xp.astype(on.integers(numbers), dtype), on.integers(lengths))
        if len(offsets) > 2:
            starts = xp.astype(on.integers(offsets[:-1]), on.index_dtype(offsets[-1]))
            ranks = ranks + starts[:, None]
        binned[part, :] = take(on, lookup, ranks)

    run(on, fill, even_slices(codes.shape[0], on.tile // max(1, codes.shape[1])))
    return binned


def _numbers(column: Column, ranks: list[int]) -> list[Any]:
    return (
        list(map(seconds, column.values(ranks))) if column.kind == "time" else column.values(ranks)
    )


def _midway(column: Column, thresholds: list[int], how: str) -> Bins:
    if not thresholds:
        return Bins(how, [], [])
    values = _numbers(column, [rank for upper in thresholds for rank in (upper - 1, upper)])
    pairs = zip(values[::2], values[1::2], strict=True)
    return Bins(how, thresholds, [float(lower) / 2 + float(upper) / 2 for lower, upper in pairs])


def _given(column: Column, cuts: tuple[float, ...]) -> Bins:
    ranks = range(column.size)
    found = {bisect_right(ranks, cut, key=lambda rank: _numbers(column, [rank])[0]) for cut in cuts}
    return Bins("given cuts", sorted(found - {0, column.size}), list(cuts))
