"""An ordered table, in the form in which dominance is counted.

A *criterion* is a column of ranks in which higher is better. A *gain* attribute gives one with its
ranks as they are, and a *cost* attribute one with its ranks reversed. An attribute on which rows
must *match* gives both, since two values are equal if each is at least the other.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate, pairwise

from .._backend.advice import typed
from .._backend.base import Array, Backend, even_slices, fetch
from .._backend.executor import run
from .._backend.primitives import take, transpose
from .._backend.sorting import sort_stably
from .._backend.tallies import count
from .._search.pairs import Relation
from .._table.columns import listing
from .._table.encoded import Encoded
from .._table.encoder import Direction, Encoder

MOST_ORDERED_CLASSES = 2048


@dataclass(frozen=True)
class Criteria:
    """The ranks of a table's rows on each criterion, with the rows sorted by class.

    Row x dominates row y on criterion c when ``high[c, x] >= low[c, y]``. Both arrays have shape
    (criteria, rows) and hold the rank, except that a missing value is the top rank in `high` and 0
    in `low`. It therefore passes the test on either side, as Definition 3 (Eq. 4) of the HANDR
    paper requires.
    """

    on: Backend
    high: Array
    low: Array
    widths: list[int]
    """The number of ranks of each criterion."""
    members: Sequence[tuple[int, ...]]
    """The criteria of each attribute: the one with its own index, and a second if it must match."""
    class_edges: list[int]
    """The row at which each class starts, and then the number of rows."""
    order: Array
    """Each row's position in the table."""

    @property
    def rows(self) -> int:
        return self.class_edges[-1]

    @property
    def classes(self) -> list[slice]:
        """The rows of each class."""
        return [slice(start, stop) for start, stop in pairwise(self.class_edges)]

    def of(self, attributes: Sequence[int]) -> list[int]:
        """Return the criteria of these attributes."""
        return [criterion for attribute in attributes for criterion in self.members[attribute]]

    @cached_property
    def converse(self) -> "Criteria":
        """The same rows with all ranks reversed, so that x dominates y if y dominates x here."""
        top = _tops(self.on, self.widths, self.high)
        high = top - self.low
        return replace(self, high=high, low=high if self.low is self.high else top - self.high)

    def relation(self, attributes: Sequence[int]) -> Relation:
        """Return a function that compares listed pairs of rows on each of these attributes.

        It takes two vectors of rows, and returns flags of shape (pairs, attributes) that are true
        where the right row dominates the left one.
        """
        on = self.on
        sides = [[self.members[attribute][side] for attribute in attributes] for side in (0, -1)]
        indices = [on.integers(side) for side in sides[: 1 + (sides[0] != sides[1])]]
        tables = [[transpose(on, take(on, t, i)) for t in (self.low, self.high)] for i in indices]

        def related(left: Array, right: Array) -> Array:
            first, *second = (take(on, high, right) >= take(on, low, left) for low, high in tables)
            return first & second[0] if second else first

        return related


def criteria_of(
    table: Encoded, on: Backend, apart: Array | None = None, among: Collection[int] | None = None
) -> Criteria:
    """Return the criteria of a table.

    The rows flagged in the mask `apart` form a second set of classes, after the first. If `among`
    is given, only those attributes need to have an order.
    """
    (codes, labels), encoder = table.ranks(on), table.encoder
    directions, classes = _directions(encoder, among), countable_classes(encoder)
    compared = encoder.rows if apart is None else int(on.xp.count_nonzero(apart))
    # Building the tables of `bitsets.py` costs as much as looking up a thousand rows in them.
    work = (compared + 1024) * encoder.rows * len(directions)
    on = on.threaded(work >= on.tuning.comparisons_for_threads)
    if apart is not None:
        labels, classes = labels + classes * on.wide(apart), 2 * classes
    sizes = [column.size for column in encoder.columns]
    has_gaps = any(column.has_missing for column in encoder.columns)
    return make_criteria(on, codes, sizes, directions, labels, classes, has_gaps=has_gaps)


def countable_classes(encoder: Encoder) -> int:
    """Return the number of classes, or raise an error if there are too many to count by pairs."""
    if encoder.decision.size > MOST_ORDERED_CLASSES:
        raise ValueError(
            f"dominance is counted for up to {MOST_ORDERED_CLASSES:,} classes, and the decision "
            f"has {encoder.decision.size:,}: group its values"
        )
    return encoder.decision.size


def _directions(encoder: Encoder, among: Collection[int] | None) -> list[Direction]:
    """Return each attribute's direction, or raise an error if one of `among` has no order."""
    used = set(encoder.everything if among is None else among)
    found = [encoder.direction_of(a) if a in used else "gain" for a in encoder.everything]
    if lacking := [attribute for attribute, direction in enumerate(found) if direction is None]:
        (name, *others), values = encoder.names(lacking), encoder.columns[lacking[0]].values()
        raise ValueError(
            f"column {name!r} has no order: give its values ({listing(values)}) from worst to best "
            f"with {typed('order')}, list it in nominal to require a match, or ignore it"
            + (f". The same goes for {listing(others)}" if others else "")
        )
    return [direction for direction in found if direction is not None]


def check_ordered_decision(encoder: Encoder) -> None:
    """Raise an error if the decision has several classes and no order."""
    if encoder.decision.size > 1 and not encoder.has_ordered_decision:
        raise ValueError(
            f"the decision {encoder.options.target!r} has no order: give its classes "
            f"({listing(encoder.decision.values())}) from worst to best with {typed('order')}"
        )


def make_criteria(
    on: Backend,
    codes: Array,
    sizes: Sequence[int],
    directions: Sequence[Direction],
    labels: Array,
    classes: int,
    *,
    has_gaps: bool = True,
) -> Criteria:
    """Build criteria from rank codes of shape (attributes, rows).

    Attribute a has ``sizes[a]`` values, and the code ``sizes[a]`` marks a missing one.
    """
    xp = on.xp
    order = sort_stably(on, labels, classes)[1]
    matched = [attribute for attribute, way in enumerate(directions) if way == "match"]
    twin = {attribute: len(sizes) + offset for offset, attribute in enumerate(matched)}
    members = [(a, twin[a]) if a in twin else (a,) for a in range(len(sizes))]
    sizes = [*sizes, *(sizes[attribute] for attribute in matched)]
    costs = [way == "cost" for way in directions] + [True] * len(matched)
    if matched:
        codes = xp.concat([codes, take(on, codes, on.integers(matched))])
    widths = [max(size, 1) for size in sizes]
    tops, reversed_ = _tops(on, widths, codes), xp.asarray(costs, device=on.device)[:, None]
    high = on.empty(codes.shape, codes.dtype)
    low = on.empty(codes.shape, codes.dtype) if has_gaps else high

    def fill(part: slice) -> None:
        own, top = take(on, codes[part, :], order, 1), tops[part, :]
        ranks = xp.where(reversed_[part, :], top - own, own) if any(costs[part]) else own
        if has_gaps:
            # A column without values has code 0 throughout, which is the right rank for it as well.
            known = xp.astype(own <= top, own.dtype)
            low[part, :] = ranks = ranks * known
            ranks += top * (1 - known)
        high[part, :] = ranks

    run(on, fill, even_slices(len(widths), on.tile // codes.shape[1]))
    edges = [0, *accumulate(fetch(count(on, labels, classes)))]
    return Criteria(on, high, low, widths, members, edges, order)


def _tops(on: Backend, widths: Sequence[int], like: Array) -> Array:
    """Return each criterion's top rank, with shape (criteria, 1) and the dtype of `like`."""
    return on.xp.astype(on.integers(widths) - 1, like.dtype)[:, None]
