"""Sharpening the thresholds of a rule list. `sharpening` defines bands and benefits."""

from collections.abc import Sequence

import numpy as np

from .._backend.base import Array, to_host
from .._backend.primitives import take
from .._table.encoder import Encoder
from .._table.partition import Codes
from .candidates import ConditionPool, Evidence, Tests
from .first_match import decided_rows, tallies_of
from .sharpening import Threshold, best_threshold
from .space import Rows, flagged, flags_of


def sharpened(
    encoder: Encoder, codes: Codes, pool: ConditionPool, rules: Sequence[Tests], evidence: Evidence
) -> ConditionPool:
    """Return the pool with each threshold at its best place, for all rules that use it at once."""
    space = pool.space
    if not (movable := [test for test in range(len(pool.operators)) if pool.can_move(test)]):
        return pool
    decided, tallies = decided_rows(pool, rules), tallies_of(pool, rules)
    shares = tallies + evidence.unit * tallies.sum(0) / tallies.sum()
    logs = np.log(shares / shares.sum(1, keepdims=True)) / evidence.unit
    labels = to_host(take(codes.on, codes.labels, space.order))
    covers, moved = [pool.cover(tests) for tests in rules], dict[int, Threshold]()
    users = {own: list[int]() for own in movable}
    for at, tests in enumerate(rules):
        for own in set(map(pool.own, tests)).intersection(users):
            users[own].append(at)
    for own in movable:
        attribute, _, _, high, _ = pool.test(own)
        values, (below, above) = pool.codes_of(codes, attribute), pool.bands[own]
        near, crossed = flagged((values > below) & (values <= above)), list(covers)
        for at in users[own]:
            sides = ((pool.passing(test), pool.own(test) == own) for test in rules[at])
            crossed[at] = space.meet(rows ^ near if is_own else rows for rows, is_own in sides)
        rows, before, after = _changes(decided, crossed, near, space.size)
        benefits = logs[before, labels[rows]] - logs[after, labels[rows]]
        benefits *= np.where(values[rows] <= high, 1, -1) / evidence.effects[attribute]
        benefits *= 1 if space.weights is None else space.weights[rows]
        moved[own] = best_threshold(
            encoder.columns[attribute], (below, above), high, values[rows], benefits
        )
    return pool.with_thresholds(codes, moved)


def _changes(
    decided: list[Rows], covers: list[Rows], near: Rows, size: int
) -> tuple[Array, Array, Array]:
    """Return the rows of `near` that other `covers` give to another rule, with both rules."""
    lost, won, rest = {}, {}, near
    for at, cover in enumerate([*covers, near]):
        now, was = rest & cover, decided[at] & near
        rest ^= now
        if now != was:
            lost[at], won[at] = was & ~now, now & ~was
    rows = flags_of(sum(lost.values()), size).nonzero()[0]
    before, after = np.zeros((2, len(rows)), int)
    for rule, changed in ((before, lost), (after, won)):
        for at, members in changed.items():
            if members:
                rule[flags_of(members, size)[rows]] = at
    return rows, before, after
