"""Nearest rivals on single attributes, for the first round of a search.

On one attribute the rows lie on a line, so a sort finds each row's nearest row of another class.
"""

from collections.abc import Sequence

from .._backend.base import Array
from .._backend.primitives import at_most, prefix_sums, run_edges, take
from .._backend.sorting import sort
from .points import Points


def nearest_on_lines(points: Points, attributes: Sequence[int]) -> Array:
    """Return the distances to the nearest rival on each attribute alone, capped at `metric.cap`.

    Once sorted, a row's nearest rivals lie just outside its run of rows of one class. The result
    has shape (attributes, rows), and each line is in its own sorted order, not the table's.
    """
    on, xp, metric, shape = points.on, points.on.xp, points.metric, (len(attributes), points.rows)
    values = on.wide(take(on, points.sides[0], on.integers(attributes)))
    bits = int(xp.max(points.labels)).bit_length()
    keys = sort(on, values << bits | points.labels)
    values, labels = keys >> bits, keys & ((1 << bits) - 1)
    # The lines are laid end to end, out of each other's reach, between two far points.
    stride = int(xp.max(values)) + metric.step
    placed = xp.reshape(values + stride * on.arange(shape[0])[:, None], (-1,))
    padded = xp.concat([on.full(1, -stride), placed, on.full(1, stride * (shape[0] + 1))])
    flat = xp.reshape(labels, (-1,))
    edges, run_of = run_edges(on, flat), prefix_sums(on, flat[1:] != flat[:-1])
    before, after = (take(on, take(on, padded, at), run_of) for at in (edges[:-1], edges[1:] + 1))
    steps = xp.reshape(at_most(on, xp.minimum(placed - before, after - placed), metric.step), shape)
    if metric.has_gaps:
        # Missing values sort last, by class, and are at distance 0 from every row. So on a line
        # that has any, a row keeps its distance only if they are all of its own class.
        is_gap = values >= metric.span
        lowest = xp.min(xp.where(is_gap, labels, labels[:, -1:]), axis=1, keepdims=True)
        is_apart = (labels == lowest) & (lowest == labels[:, -1:]) & ~is_gap
        steps *= on.wide(is_apart | ~is_gap[:, -1:] | (bits == 0))
    return steps * steps if metric.is_squared else steps
