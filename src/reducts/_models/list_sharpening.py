"""Sharpening the thresholds of a rule list. `sharpening` defines bands and benefits."""

import functools
import operator
from collections.abc import Sequence

import numpy as np

from .._backend.base import Array, to_host
from .._backend.executor import run
from .._backend.primitives import take
from .._table.encoder import Encoder
from .._table.partition import Codes
from .candidates import ConditionPool, Evidence, Tests
from .first_match import tallies_of
from .sharpening import Threshold, best_threshold
from .space import Rows, flagged, flags_of, octets_of


def sharpened(
    encoder: Encoder, codes: Codes, pool: ConditionPool, rules: Sequence[Tests], evidence: Evidence
) -> ConditionPool:
    """Return the pool with each threshold at its best place, for all rules that use it at once."""
    space = pool.space
    if not (movable := [test for test in range(len(pool.operators)) if pool.can_move(test)]):
        return pool
    tallies = tallies_of(pool, rules)
    # A very rare class may have no row in an excerpt.
    shares = tallies + evidence.unit * np.maximum(tallies.sum(0), 1) / tallies.sum()
    logs = np.log(shares / shares.sum(1, keepdims=True)) / evidence.unit
    labels = to_host(take(codes.on, codes.labels, space.order))
    covers = [*(pool.cover(tests) for tests in rules), space.everything]
    octets = np.array([octets_of(cover, space.size) for cover in covers], order="F")
    users = {own: list[int]() for own in movable}
    for at, tests in enumerate(rules):
        for own in set(map(pool.own, tests)).intersection(users):
            users[own].append(at)

    def placed(own: int) -> Threshold:
        attribute, _, _, high, _ = pool.test(own)
        values, (below, above) = pool.codes_of(codes, attribute), pool.bands[own].tolist()
        near, flips = flagged((values > below) & (values <= above)), {}
        for at in users[own]:
            sides = ((pool.passing(test), pool.own(test) == own) for test in rules[at])
            flips[at] = covers[at] ^ space.meet(it ^ near if is_own else it for it, is_own in sides)
        rows, before, after = _changes(octets, flips, space.size)
        benefits = logs[before, labels[rows]] - logs[after, labels[rows]]
        benefits *= np.where(values[rows] <= high, 1, -1) / evidence.effects[attribute]
        benefits *= 1 if space.weights is None else space.weights[rows]
        column = encoder.columns[attribute]
        return best_threshold(column, (below, above), high, values[rows], benefits)

    on = space.on.threaded(space.size >= space.on.tuning.rows_for_threads)
    return pool.with_thresholds(codes, dict(zip(movable, run(on, placed, movable), strict=True)))


def _changes(covers: Array, flips: dict[int, Rows], size: int) -> tuple[Array, Array, Array]:
    """Return the rows that go to another rule if some covers change, with both rules.

    `covers` holds each rule's rows as octets, and `flips` the rows that a rule gains or loses.
    """
    rows = flags_of(functools.reduce(operator.or_, flips.values(), 0), size).nonzero()[0]
    places, bits = rows >> 3, (1 << (rows & 7)).astype(np.uint8)
    holds = covers.T[places] & bits[:, None] != 0
    before = holds.argmax(1)
    for at, flipped in flips.items():
        holds[:, at] ^= octets_of(flipped, size)[places] & bits != 0
    after = holds.argmax(1)
    return rows[before != after], before[before != after], after[before != after]
