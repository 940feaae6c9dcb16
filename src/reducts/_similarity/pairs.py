"""Lists of the pairs of rivals that are within reach, each with its distance so far.

`sides` holds the coordinates of some further attributes, as two arrays of shape (rows, attributes):
one for the left rows of the pairs, and one for the right. See `Points.by_row`.
"""

from collections.abc import Sequence
from typing import NamedTuple

from .._backend.base import Array, Backend, even_slices
from .._backend.distances import Sides, lower_by_pairs, lower_rows, pair_sums, pair_terms
from .._backend.primitives import row_sums, take
from .points import Metric


class RivalPairs(NamedTuple):
    """Pairs of rows of different classes and their distances, as three vectors."""

    left: Array
    right: Array
    distances: Array

    @property
    def size(self) -> int:
        return int(self.left.shape[0])

    def parts(self, most: int) -> list["RivalPairs"]:
        """Split the list into parts of at most `most` pairs."""
        return [RivalPairs(*(it[part] for it in self)) for part in even_slices(self.size, most)]


def joined(on: Backend, parts: Sequence[RivalPairs]) -> RivalPairs:
    """Concatenate any number of lists of pairs."""
    if len(parts) == 1:
        return parts[0]
    nothing = RivalPairs(*[on.full(0, 0, on.xp.int32)] * 3)
    return RivalPairs(*map(on.xp.concat, zip(nothing, *parts, strict=True)))


def extended(on: Backend, metric: Metric, pairs: RivalPairs, sides: Sides) -> RivalPairs:
    """Add all attributes of `sides` to the distances, and keep the pairs still within reach."""
    distances = pair_sums(on, sides, pairs.left, pairs.right, metric.form) + pairs.distances
    near = on.xp.nonzero(distances < metric.cap)[0]
    distances = on.cast(take(on, distances, near), on.xp.int32)
    return RivalPairs(take(on, pairs.left, near), take(on, pairs.right, near), distances)


def with_each(
    on: Backend,
    metric: Metric,
    least: Array,
    pairs: RivalPairs,
    sides: Sides | None,
    both: bool = True,
) -> Array:
    """Return each row's least distance so far, with each attribute of `sides` added in turn.

    `least` has shape (rows, attributes), and is lowered by some more pairs: for their left rows,
    or for `both`. If `sides` is None, its one column is for the distances as they are.
    """
    if sides is None:
        return lower_rows(on, least, pairs[: 1 + both], pairs.distances[:, None], metric.most_kept)
    return lower_by_pairs(on, least, sides, pairs, both, metric.most_kept, metric.form)


def without_each(
    on: Backend, metric: Metric, least: Array, pairs: RivalPairs, sides: Sides
) -> Array:
    """Do what `with_each` does, but with all attributes except each one added."""
    terms = pair_terms(on, sides, pairs.left, pairs.right, metric.form)
    distances = (row_sums(on, terms, metric.form.most) + pairs.distances)[:, None] - terms
    return lower_rows(on, least, pairs[:2], distances, metric.most_kept)
