"""Moving the thresholds of a rule list from their quantiles to where the classes really change.

If a threshold moves past a row, the row is *mended* if the list now gets it right, and *spoilt* if
the list now gets it wrong.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import cache

import numpy as np

from .._backend.base import HOST, Array, fetch, to_host
from .._backend.primitives import take
from .._table.encoder import Encoder
from .._table.partition import Codes
from .candidates import ConditionPool
from .space import Rows, flagged, flags_of, make_space
from .trimming import Draft

_STANDARD_ERRORS = 2
"""A move must beat chance by this many standard errors, unless it mends all that it could."""


def sharpened(
    encoder: Encoder, codes: Codes, pool: ConditionPool, drafts: Sequence[Draft], case: float
) -> ConditionPool:
    """Return a pool with better thresholds for these rules, or `pool` itself if none moves.

    Each threshold moves for all rules at once, and stays between its neighbours in the pool. `case`
    is the weight of one independent row.
    """
    space, highs = pool.space, pool.limits[:, 2].copy()
    column = cache(lambda a: to_host(take(codes.on, codes.columns[a, :], space.order)))
    covers = [pool.cover(draft.tests) for draft in drafts]
    right = _correct_rows(pool, drafts, covers)
    weights = space.weighing.weights if space.weighing else np.ones(space.size)
    users = defaultdict(list)
    for at, draft in enumerate(drafts):
        for own in set(map(pool.own, draft.tests)):
            users[own].append(at)
    for own, places in users.items():
        attribute, operator, _, high = pool.test(own)
        if operator != "<=":
            continue
        below, above = _neighbours(pool, own, encoder.columns[attribute].size)
        if above - below <= 2:
            continue
        values = column(attribute)
        near, crossed = flagged((values > below) & (values <= above)), list(covers)
        for at in places:
            sides = ((pool.passing(test), pool.own(test) == own) for test in drafts[at].tests)
            crossed[at] = space.meet(rows ^ near if is_own else rows for rows, is_own in sides)
        changed = right ^ _correct_rows(pool, drafts, crossed)
        if not changed & ~right:
            continue
        mended, spoilt = (
            np.bincount(values[flags] - np.int64(below), weights[flags], above - below + 1) / case
            for flags in (flags_of(changed & rows, space.size) for rows in (~right, right))
        )
        highs[own] = below + _best_place(mended, spoilt, high - below)
    if (highs == pool.limits[:, 2]).all():
        return pool
    limits = np.column_stack([pool.limits[:, :2], highs])
    return replace(pool, space=make_space(codes, limits), limits=limits)


def _correct_rows(pool: ConditionPool, drafts: Sequence[Draft], covers: Sequence[Rows]) -> Rows:
    """Return the rows that the list classifies correctly if its rules have these covers."""
    right = max(classes := pool.space.classes, key=pool.space.weight)
    for draft, cover in zip(reversed(drafts), reversed(covers), strict=True):
        right ^= (right ^ classes[draft.label]) & cover
    return right


def _neighbours(pool: ConditionPool, own: int, levels: int) -> tuple[int, int]:
    """Return the codes of the column's thresholds on either side of this one, or of its ends."""

    def high_of(other: int, otherwise: int) -> int:
        is_threshold = pool.operators[other : other + 1] == ["<="]
        is_alike = is_threshold and pool.limits[other, 0] == pool.limits[own, 0]
        return int(pool.limits[other, 2]) if is_alike else otherwise

    return high_of(own - 1, -1), high_of(own + 1, levels - 1)


def _best_place(mended: Array, spoilt: Array, now: int) -> int:
    """Return the best level for a threshold that is at `now`, which may be `now` itself.

    `mended` and `spoilt` count rows at each level, from one neighbouring threshold to the other.
    """
    net, involved = (mended - spoilt).cumsum(), (mended + spoilt).cumsum()
    gains = ((net - net[now]) * np.sign(HOST.arange(len(net)) - now))[1:-1]
    # Of places that do equally well, the middle one leaves the widest margins.
    ties = fetch((gains == (gain := gains.max())).nonzero()[0])
    place = 1 + int(ties[len(ties) // 2])
    is_sure = gain**2 >= _STANDARD_ERRORS**2 * abs(involved[place] - involved[now])
    return place if gain > 0 and (is_sure or np.isclose(gain, mended.sum())) else now
