"""Moving the thresholds in use from their quantiles to where the classes really change."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache

from .._backend.base import HOST, Array, fetch, to_host
from .._backend.primitives import take
from .._measures.equivalence.partition import Codes
from .._table.encoder import Encoder
from .candidates import Candidates
from .space import Rows, flagged, flags_of, make_space
from .trimming import Draft

xp = HOST.xp
_STANDARD_ERRORS = 2
"""By so many a move must beat chance, unless it leaves nothing to put right."""


def sharpened(
    encoder: Encoder, codes: Codes, pool: Candidates, drafts: Sequence[Draft]
) -> Candidates:
    """Each threshold moves for all rules at once, and stays between its neighbours."""
    space, highs = pool.space, pool.limits[:, 2].copy()
    column = cache(lambda a: to_host(take(codes.on, codes.columns[a, :], space.order)))
    covers = [pool.cover(draft.tests) for draft in drafts]
    right = _right(pool, drafts, covers)
    for own in {pool.own(test) for draft in drafts for test in draft.tests}:
        attribute, operator, _, high = pool.test(own)
        if operator != "<=":
            continue
        below, above = _neighbours(pool, own, encoder.columns[attribute].size)
        if above - below <= 2:
            continue
        near = flagged((column(attribute) > below) & (column(attribute) <= above))
        crossed = [
            space.meet(pool.passing(test) ^ near * (pool.own(test) == own) for test in draft.tests)
            if own in map(pool.own, draft.tests)
            else cover
            for draft, cover in zip(drafts, covers, strict=True)
        ]
        changed = right ^ _right(pool, drafts, crossed)
        mended, spoilt = (
            xp.bincount(values - below, minlength=above - below + 1)
            for rows in (changed & ~right, changed & right)
            for values in [HOST.wide(column(attribute)[flags_of(rows, space.order.shape[0])])]
        )
        highs[own] = below + _best_place(mended, spoilt, high - below)
    if (highs == pool.limits[:, 2]).all():
        return pool
    limits = xp.column_stack([pool.limits[:, :2], highs])
    return replace(pool, space=make_space(codes, limits), limits=limits)


def _right(pool: Candidates, drafts: Sequence[Draft], covers: Sequence[Rows]) -> Rows:
    """The rows that a list with these covers gets right."""
    right = max(classes := pool.space.classes, key=int.bit_count)
    for draft, cover in zip(reversed(drafts), reversed(covers), strict=True):
        right ^= (right ^ classes[draft.label]) & cover
    return right


def _neighbours(pool: Candidates, own: int, levels: int) -> tuple[int, int]:
    """The column's next thresholds on either side, or else its ends."""
    attribute = pool.test(own).attribute

    def high_of(other: int, otherwise: int) -> int:
        is_threshold = other < len(pool.operators) and pool.test(other)[:2] == (attribute, "<=")
        return pool.test(other).high if is_threshold else otherwise

    return high_of(own - 1, -1), high_of(own + 1, levels - 1)


def _best_place(mended: Array, spoilt: Array, now: int) -> int:
    """From the rows at each level that crossing the threshold would put right or wrong."""
    net, involved = (mended - spoilt).cumsum(), (mended + spoilt).cumsum()
    gains = ((net - net[now]) * xp.sign(HOST.arange(len(net)) - now))[1:-1]
    # Of places that do equally well, the middle one leaves the widest margins.
    ties = fetch((gains == (gain := gains.max())).nonzero()[0])
    place = 1 + int(ties[len(ties) // 2])
    is_sure = gain**2 >= _STANDARD_ERRORS**2 * abs(involved[place] - involved[now])
    return place if gain > 0 and (is_sure or gain == mended.sum()) else now
