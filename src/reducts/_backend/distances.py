"""Distances between points with integer coordinates, as sums of one *term* for each axis.

`sides` holds the left and the right points of some pairs, as two matrices of shape (points, axes)
unless a function says otherwise.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

from . import cuda
from .base import Array, Backend, slices
from .compiling import loops_for
from .executor import checkpoint
from .primitives import at_most, row_sums, take, transpose
from .tallies import scatter_min

Sides: TypeAlias = tuple[Array, Array]
ListedPairs: TypeAlias = tuple[Array, Array, Array]
"""Three vectors: each pair's index into the left side, into the right side, and its distance."""

_TERMS_PER_SUM = 16
"""Sums are clipped after this many terms, so that they fit into 32 bits."""


class Form(NamedTuple):
    """How a difference on one axis becomes a term, which may be up to about 2²⁶."""

    clip: int
    """Larger differences count as this one."""
    far: int
    """A difference of this size or more counts as none."""
    is_squared: bool
    has_far: bool
    """Whether such differences occur."""

    @property
    def most(self) -> int:
        """An upper bound on one term."""
        return self.clip**2 if self.is_squared else self.clip


def terms(on: Backend, left: Array, right: Array, form: Form) -> Array:
    """The terms between two arrays of coordinates, with broadcasting."""
    found = on.xp.abs(left - right)
    if form.has_far:
        found *= on.xp.astype(found < form.far, found.dtype)
    if form.clip < form.far:
        found = at_most(on, found, form.clip)
    if form.is_squared:
        found *= found
    return found


def pair_terms(on: Backend, sides: Sides, left: Array, right: Array, form: Form) -> Array:
    """The terms of listed pairs, of shape (pairs, axes)."""
    return terms(on, take(on, sides[0], left), take(on, sides[1], right), form)


def pair_sums(on: Backend, sides: Sides, left: Array, right: Array, form: Form) -> Array:
    """The distances of listed pairs, in a type that has room for one more term."""
    if on.name == "cupy":
        return cuda.pair_sums(on, sides, left, right, form)
    if loops := loops_for(on, left.shape[0] * sides[0].shape[1]):
        sums = on.empty(left.shape, on.xp.int64)
        loops.pair_sums(sums, sides, left, right, form)
        return sums
    return row_sums(on, pair_terms(on, sides, left, right, form), form.most)


def close_pairs(
    on: Backend, sides: Sides, bounds: Array, allowed: Array | None, form: Form
) -> ListedPairs:
    """List the pairs of any left and right point whose distance is below the left one's bound.

    Here the sides have shape (axes, points). `allowed` is a mask of the pairs to consider, or None.
    No bound may exceed 2²⁷.
    """
    xp, (lefts, rights), shape = on.xp, sides, (sides[0].shape[1], sides[1].shape[1])
    if loops := loops_for(on, math.prod(shape) * lefts.shape[0]):
        # The loop needs room for every pair, so it gets a few left points at a time.
        step, pieces = max(1, on.small_tile // shape[1]), []
        room = on.empty((3, step * shape[1]), xp.int32)
        for part in slices(shape[0], step):
            size = loops.close_pairs(room, sides, part.start, part.stop, bounds, allowed, form)
            pieces.append(room[:, :size].copy())
        return tuple(xp.concat(pieces, axis=1))
    if on.name == "cupy":
        by_point = transpose(on, lefts), transpose(on, rights)
        sums = cuda.pair_sums(on, by_point, on.arange(shape[0])[:, None], on.arange(shape[1]), form)
    else:
        sums = terms(on, lefts[0, :, None], rights[0, :], form)
        for axis in range(1, lefts.shape[0]):
            sums += terms(on, lefts[axis, :, None], rights[axis, :], form)
            if axis % _TERMS_PER_SUM == 0:
                sums = at_most(on, sums, 1 << 27)
    is_close = sums < bounds[:, None]
    if allowed is not None:
        is_close &= allowed
    cells = xp.nonzero(xp.reshape(is_close, (-1,)))[0]
    left = cells // shape[1]
    return (
        left,
        cells - left * shape[1],
        on.cast(take(on, xp.reshape(sums, (-1,)), cells), xp.int32),
    )


def lower_by_pairs(
    on: Backend, least: Array, sides: Sides, pairs: ListedPairs, both: bool, most: int, form: Form
) -> Array:
    """Do what `lower_rows` does, with each pair's distance plus its term on each axis in turn.

    The left points' rows of `least` are lowered, and with `both` the right points' rows too.
    """
    left, right, distances = pairs
    if on.name == "cupy":
        return cuda.lower_by_pairs(on, least, sides, pairs, both, most, form)
    if loops := loops_for(on, left.shape[0] * least.shape[1]):
        left, right, distances = (on.xp.ascontiguousarray(it, on.xp.int32) for it in pairs)
        loops.lower_by_pairs(least, sides, (left, right, distances), most, form)
        if both:
            loops.lower_by_pairs(least, sides[::-1], (right, left, distances), most, form)
        return least
    # The parts are interleaved, so that the first few already leave little for the others to lower.
    step = -(-left.shape[0] // max(1, on.small_tile // least.shape[1]))
    for start in range(step):
        checkpoint()
        ends = left[start::step], right[start::step]
        values = pair_terms(on, sides, *ends, form)
        values += distances[start::step, None]
        least = lower_rows(on, least, ends[: 1 + both], values, most)
    return least


def lower_rows(on: Backend, least: Array, ends: Sequence[Array], values: Array, most: int) -> Array:
    """Lower ``least[rows[i], j]`` to ``values[i, j]``, for each vector of rows in `ends`.

    An entry that is lowered at all is lowered to `most` or less. `least` is int32, and may be
    changed in place.
    """
    xp, width = on.xp, least.shape[1]
    for rows in ends:
        cells = xp.nonzero(xp.reshape(values < take(on, least, rows), (-1,)))[0]
        pair = cells // width
        places = cells + (on.wide(take(on, rows, pair)) - pair) * width
        lower = at_most(on, take(on, xp.reshape(values, (-1,)), cells), most)
        flat = scatter_min(on, xp.reshape(least, (-1,)), places, on.cast(lower, least.dtype))
        least = xp.reshape(flat, least.shape)
    return least
