"""What a cluster reports of a column while it is encoded: its levels, or a *digest* if too many.

The digest of a fine column of numbers or times holds its extremes. One that may be an identifier
also has a *sketch*: the lowest hashes of its values, from which their number is estimated. Digests
merge to the same result however the rows are partitioned.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from .._backend.base import Array
from .._backend.choice import require
from .._table.columns import MOST_COARSE_LEVELS, Column
from .._table.cuts.bins import given_bins
from .._table.levels import unite
from .._table.options import Options
from .._table.roles import ID_NAME

MOST_LEVELS, MOST_GROUPS = 1 << 20, 1 << 23
"""The most levels of a category, and of the groups. This process must hold them all."""
_SKETCHED = MOST_COARSE_LEVELS + 1
_EXAMPLES = 1000
"""The levels that the digest of a text column keeps, to tell words from numbers and dates."""


class Digest(NamedTuple):
    column: Column
    """Its `distinct` is set, to at least 1, if its levels are only some of them."""
    sketch: Array | None = None


@dataclass(frozen=True)
class Role:
    """What a digest must keep of one column."""

    name: str
    most_levels: int = 0
    """If this is set, all levels are needed, and more than so many are refused."""
    cuts: Sequence[float] = ()
    """A level is kept from each of the bins between these."""
    keeps_values: bool = False
    """Whether it is known to be no identifier, though it is named like one."""

    @staticmethod
    def of(at: int, options: Options) -> "Role":
        is_exact = options.is_category(at) or at in options.order
        how = options.binnings.get(at) if at in options.decisions else None
        cuts = how if isinstance(how, tuple) else ()
        return Role(options.header.names[at], MOST_LEVELS * is_exact, cuts, at in options.named)


def digest_of(column: Column, role: Role) -> Digest:
    """Return the digest of a column that has all its levels."""
    if column.size > role.most_levels > 0:
        raise too_many_levels(role)
    if role.most_levels or not (column.is_fine or column.size > MOST_LEVELS):
        return Digest(column)
    return Digest(_abridged(column, role), sketch_for(column.levels, column, role))


def merged(parts: Sequence[Digest], role: Role) -> Digest:
    """Return the digest of the rows of all parts."""
    column = unite([part.column for part in parts], role.name)
    if not any(part.column.distinct for part in parts):
        return digest_of(column, role)
    if not _needs_sketch(column, role):
        return Digest(_abridged(column, role))
    sketches = (sketch_for(own.levels, column, role) if it is None else it for own, it in parts)
    return Digest(_abridged(column, role), _lowest(np.concat(list(sketches))))


def finished(digest: Digest) -> Column:
    """Return the column, with the number of its values if it holds only some of them."""
    column, sketch = digest
    if not column.distinct:
        return column
    if sketch is None or len(sketch) < _SKETCHED:
        return column._replace(distinct=_SKETCHED if sketch is None else max(1, len(sketch)))
    return column._replace(distinct=max(_SKETCHED, ((_SKETCHED - 1) << 64) // int(sketch[-1])))


def sketch_for(values: Any, column: Column, role: Role) -> Array | None:
    """Return the sketch of some values of a column, or None if it cannot be an identifier."""
    if not _needs_sketch(column, role):
        return None
    polars = require("polars", "dask")
    if column.kind == "whole":
        values = np.asarray(values, dtype=float if isinstance(values, tuple) else None)
        values = values.astype(np.int64)
    elif not isinstance(values, polars.Series):
        values = polars.Series(list(map(str, values)), dtype=polars.String)
    return _lowest(polars.Series(values).hash().to_numpy())


def too_many_levels(role: Role) -> ValueError:
    return ValueError(
        f"column {role.name!r} has over {role.most_levels or MOST_LEVELS:,} distinct values, the "
        "most for a cluster unless they are an identifier, or stored as numbers or times and not "
        "nominal: convert the column, or ignore it"
    )


def _needs_sketch(column: Column, role: Role) -> bool:
    if column.kind in ("fractional", "time"):
        return False
    return column.kind != "whole" or bool(ID_NAME.fullmatch(role.name))


def _lowest(hashes: Array) -> Array:
    """Return the lowest distinct hashes. Most lie far above those, and need no sorting."""
    if len(hashes) > 4 * _SKETCHED:
        low = np.unique_counts(hashes[hashes < (2 * _SKETCHED << 64) // len(hashes)]).values
        hashes = low if len(low) >= _SKETCHED else hashes
    return np.unique_counts(hashes).values[:_SKETCHED]


def _abridged(column: Column, role: Role) -> Column:
    """Return the column with only those of its levels that a digest keeps."""
    if isinstance(column.levels, tuple):
        return column._replace(
            levels=column.levels[:_EXAMPLES], size=min(column.size, _EXAMPLES), distinct=1
        )
    ranks = {*column.extreme_ranks, *given_bins(column, role.cuts).thresholds}
    kept = sorted(rank for rank in ranks if 0 <= rank < column.size)
    is_range = isinstance(column.levels, range)
    levels = np.array(column.values(kept)) if is_range else column.levels[kept]
    return column._replace(levels=levels, size=len(kept), distinct=1)


class Trend(NamedTuple):
    """How a column without gaps moves down some rows. It may rise and fall at once, if constant."""

    first: Any
    last: Any
    rises: bool
    falls: bool
    repeats: bool
    unit_steps: int


def trend_of(values: Array) -> Trend | None:
    """Return the trend of a vector, or None if it goes both up and down."""
    # The first rows usually show that already.
    for some in (values[:_EXAMPLES], values):
        rises, falls = bool((some[1:] >= some[:-1]).all()), bool((some[1:] <= some[:-1]).all())
        if not rises and not falls:
            return None
    steps = np.diff(values)
    units = 0 if values.dtype.kind in "mM" else np.count_nonzero(abs(steps) == 1)
    return Trend(values[0], values[-1], rises, falls, not steps.all(), int(units))


def joined_trend(parts: Sequence[Trend | None]) -> Trend | None:
    """Return the trend of the rows of all parts, in their order."""
    known = [part for part in parts if part is not None]
    seams = [trend_of(np.array([above.last, below.first])) for above, below in pairwise(known)]
    every = [*known, *(seam for seam in seams if seam is not None)]
    rises, falls = all(it.rises for it in every), all(it.falls for it in every)
    if len(every) < 2 * len(parts) - 1 or not (rises or falls):
        return None
    repeats, units = any(it.repeats for it in every), sum(it.unit_steps for it in every)
    return Trend(known[0].first, known[-1].last, rises, falls, repeats, units)
