"""Turning a table's measurements into bins."""

from bisect import bisect_right
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain, pairwise
from typing import TypeAlias

from .._backend.base import HOST, Array, Backend, even_slices
from .._backend.executor import run
from .._backend.host import seconds
from .._backend.primitives import take
from .._backend.progress import announce
from .columns import Column
from .cuts import Histogram, Keys, mdlp_thresholds, quantile_thresholds
from .encoder import Encoder
from .logarithms import logarithms
from .options import Binning


@dataclass(frozen=True)
class Bins:
    """A value equal to a cut falls into the bin below it."""

    how: str
    thresholds: list[int]
    """The lowest rank of each bin but the first."""
    cuts: list[float]

    def locate(self, column: Column) -> Array:
        """The bin of each code of any column. A gap comes after the bins."""
        numbers = HOST.xp.asarray(_numbers(column, range(column.size)), dtype=float)
        return HOST.xp.append(HOST.xp.searchsorted(self.cuts, numbers), len(self.cuts) + 1)


HistogramOf: TypeAlias = Callable[[Sequence[int], Keys], Histogram]


def cut_measurements(
    on: Backend, encoder: Encoder, attributes: Sequence[int], how: Binning, count: HistogramOf
) -> dict[int, Bins]:
    columns, classes = encoder.columns, encoder.decision.size
    if isinstance(how, tuple):
        return {attribute: _given(columns[attribute], how) for attribute in attributes}
    announce("finding cuts")
    logs = logarithms(on, encoder.rows if how == "mdlp" else 1)
    k_log_k = replace(logs, table=logs.table * on.arange(logs.table.shape[0]))

    def work(part: slice) -> list[list[int]]:
        counts = count(attributes[part], Keys([columns[a].size for a in attributes[part]], classes))
        if isinstance(how, str):
            return mdlp_thresholds(on, counts, k_log_k)
        return quantile_thresholds(on, counts, how)

    parts = even_slices(len(attributes), on.small_tile // max(encoder.rows, 2 * classes))
    found = chain.from_iterable(run(on, work, parts))
    name = "MDLP" if how == "mdlp" else "terciles" if how == 3 else "quantiles"
    return {a: _midway(columns[a], row, name) for a, row in zip(attributes, found, strict=True)}


def binned_widths(columns: Sequence[Column], bins: Mapping[int, Bins]) -> list[int]:
    sizes = (len(bins[a].cuts) + 1 if a in bins else c.size for a, c in enumerate(columns))
    return [size + column.has_missing for size, column in zip(sizes, columns, strict=True)]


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
            runs = [stop - start for start, stop in pairwise([0, *inner, size])]
            runs = runs if size or attribute in bins else []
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


def _numbers(column: Column, ranks: Sequence[int]) -> list[float]:
    values = column.values(ranks)
    return list(map(seconds, values)) if column.kind == "time" else values


def _midway(column: Column, thresholds: list[int], how: str) -> Bins:
    if not thresholds:
        return Bins(how, [], [])
    values = _numbers(column, [rank for upper in thresholds for rank in (upper - 1, upper)])
    pairs = zip(values[::2], values[1::2], strict=True)
    return Bins(how, thresholds, [float(lower) / 2 + float(upper) / 2 for lower, upper in pairs])


def _given(column: Column, cuts: tuple[float, ...]) -> Bins:
    ranks = range(column.size)
    found = [bisect_right(ranks, cut, key=lambda rank: _numbers(column, [rank])[0]) for cut in cuts]
    return Bins("given cuts", found, list(cuts))
