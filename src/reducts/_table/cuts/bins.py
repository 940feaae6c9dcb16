"""The bins of a measurement, and the conversions between its ranks, numbers and bins."""

import math
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np

from ..._backend.base import Array, Backend, even_slices, fetch, to_host
from ..._backend.executor import run
from ..._backend.host import seconds
from ..._backend.primitives import take
from ..columns import Column, Value


@dataclass(frozen=True)
class Bins:
    """The bins of one column. A value equal to a cut falls into the bin below it."""

    how: str
    """The name of the method that gave the cuts, for reports."""
    thresholds: list[int]
    """The lowest rank of each bin but the first."""
    cuts: list[float]
    """The ascending numbers at which the bins meet. Times are in seconds."""
    tops: Array | None = field(default=None, compare=False)
    """For bins on a grid, the cuts in the column's own type, in which they are exact."""

    def locate(self, column: Column) -> Array:
        """Return the bin for each code of any column. A gap gets the number after the last bin."""
        return np.append(self.of_numbers(numbers_of(column)), len(self.cuts) + 1)

    def of_numbers(self, numbers: Array) -> Array:
        """Return the bin of each number in a host array."""
        return np.searchsorted(_rounded(self.cuts, numbers), numbers)

    def labels(self) -> list[str]:
        """Return a name for each bin, such as ``(1.5, 4]``."""
        cuts = [f"{cut:.15g}" for cut in self.cuts]
        inner = [f"({low}, {high}]" for low, high in pairwise(cuts)]
        return [f"≤ {cuts[0]}", *inner, f"> {cuts[-1]}"] if cuts else ["any"]


def binned_widths(columns: Sequence[Column], bins: Mapping[int, Bins]) -> list[int]:
    """Return the number of codes that each attribute has once the bins are applied."""
    sizes = (len(bins[a].cuts) + 1 if a in bins else c.size for a, c in enumerate(columns))
    return [size + column.has_missing for size, column in zip(sizes, columns, strict=True)]


def apply_bins(
    on: Backend, codes: Array, sizes: Sequence[int], bins: Mapping[int, Bins], width: int
) -> Array:
    """Replace ranks by bin numbers in `codes`, of shape (attributes, rows).

    `sizes` holds each attribute's number of levels, and all new codes are below `width`. Gaps get a
    bin of their own. An attribute without bins keeps its codes.
    """
    if not bins:
        return codes
    xp, dtype = on.xp, on.code_dtype(width)
    binned = on.empty(codes.shape, dtype)

    def fill(part: slice) -> None:
        # One lookup table serves all these attributes, each from its own offset.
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


def numbers_of(column: Column, ranks: Sequence[int] | None = None) -> Array:
    """Return the levels, or those of the given ranks, as floats on the host.

    Floats keep the precision that they came in. Times become seconds, since 1970 for dates.
    """
    if column.kind == "time" and not isinstance(column.levels, tuple):
        times = column.levels if ranks is None else column.levels[list(ranks)]
        since = times - np.datetime64(0, "s") if times.dtype.kind == "M" else times
        return since / np.timedelta64(1, "s")
    if ranks is None and not isinstance(column.levels, range | tuple):
        levels = to_host(column.levels)
        return levels if levels.dtype.kind == "f" else levels.astype(float)
    kind = str(getattr(column.levels, "dtype", "")).rpartition(".")[2]
    values = column.values(ranks)
    values = list(map(seconds, values)) if column.kind == "time" else values
    return np.asarray(values, dtype=kind if kind in ("float16", "float32") else float)


def weighted_quantiles(weights: Array, shares: Sequence[float] | Array) -> Array:
    """Return the first level at which the running sum of `weights` reaches each share of it all."""
    below = weights.cumsum()
    return below.searchsorted(np.array(shares) * below[-1])


def level_of(column: Column, code: int) -> Value:
    """Return the value of a code. A float32 gets its shortest spelling: 0.1, not 0.100000001."""
    if column.kind == "fractional" and (number := numbers_of(column, [code])).dtype == "float32":
        return float(str(number[0]))
    value: Value = column.values([code])[0]
    return value


def _rounded(cuts: Sequence[float], like: Array) -> Array:
    """Round cuts to the type of `like`, so that a cut at 0.1 equals a float32 value of 0.1."""
    with np.errstate(over="ignore"):
        return np.asarray(cuts, dtype=float).astype(like.dtype)


def midway(column: Column, thresholds: list[int], how: str) -> Bins:
    """Return the bins for some thresholds, each cut lying halfway between two adjacent levels."""
    if not thresholds:
        return Bins(how, [], [])
    values = numbers_of(column, [rank for upper in thresholds for rank in (upper - 1, upper)])
    cuts = []
    for lower, upper in zip(fetch(values[::2]), fetch(values[1::2]), strict=True):
        if lower == -math.inf:
            cut = 0.0 if upper == math.inf else max(upper - max(1, abs(upper)), -sys.float_info.max)
        else:
            cut = lower / 2 + upper / 2
        # The cut must stay below the upper level, which rounding or an infinity can prevent.
        cuts.append(cut if _rounded([cut], values)[0] < upper else lower)
    return Bins(how, thresholds, cuts)


def given_bins(column: Column, cuts: Sequence[float]) -> Bins:
    """Return the bins that the user's ascending cuts make of a column."""
    numbers = numbers_of(column)
    found = np.searchsorted(numbers, _rounded(cuts, numbers), side="right")
    return Bins("given cuts", fetch(found), list(cuts))
