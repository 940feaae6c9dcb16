"""The terms that one round of a scorecard's search considers.

A term's *line* is its value in each row: 1 where its conditions hold, times the height of its ramp
if it has one. With G and H the sums of the loss's first and second derivatives over a line, adding
the term gains about G² / 2H. That estimate is cheap for all conditions at once, and picks a short
list: single conditions, ramps, rules from a beam search, and the present terms made longer or
shorter.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from .._backend.base import Array
from .candidates import ConditionPool, Tests
from .losses import Loss
from .ramps import Ramps
from .space import flags_of

RIDGE = 2
"""The penalty on the square of each coefficient during the search. It keeps tiny groups out."""
_FURTHER_FACTOR = 3
"""What each part of a term but the dearest pays, as a multiple of its price."""
_SINGLES, _BEAM, _DEEPEST = 12, 3, 3
"""How many single conditions and ramps are offered, and the width and depth of the beam."""


class Piece(NamedTuple):
    """A term in the making: its conditions, and the index of its ramp if it has one."""

    tests: Tests
    ramp: int | None = None

    @property
    def length(self) -> int:
        return len(self.tests) + (self.ramp is not None)


@dataclass(frozen=True)
class Material:
    """What terms are made of, and the price of each part in nats."""

    pool: ConditionPool
    ramps: Ramps
    prices: Array
    ramp_prices: Array
    novelties: Array
    """For each attribute, what using it costs on top, because it is not established."""

    def line(self, piece: Piece) -> Array:
        if not piece.tests:
            return self.ramps.lines[piece.ramp]
        flags = flags_of(self.pool.cover(piece.tests), self.pool.space.size)
        return flags if piece.ramp is None else flags * self.ramps.lines[piece.ramp]

    def price(self, piece: Piece) -> float:
        """A term pays for its dearest part once, and more for each other, being one of far more."""
        prices = [self.prices[test] for test in piece.tests]
        attributes = {self.pool.attributes[test] for test in piece.tests}
        if piece.ramp is not None:
            prices.append(self.ramp_prices[piece.ramp])
            attributes.add(self.ramps.ramps[piece.ramp].attribute)
        novelty = sum(self.novelties[attribute] for attribute in attributes)
        return float(max(prices) + _FURTHER_FACTOR * (sum(prices) - max(prices)) + novelty)


@dataclass(frozen=True)
class Derivatives:
    """The derivatives of the loss at each row, packed so that one histogram sums both.

    They are rounded to whole numbers for each case, so the sums are the same on every backend.
    """

    pool: ConditionPool
    packed: Array
    """The first derivative in the high 32 bits, and the second in the low ones."""
    scales: tuple[float, float]

    @staticmethod
    def of(pool: ConditionPool, first: Array, second: Array) -> "Derivatives":
        """Pack derivatives that are already multiplied by the rows' weights."""
        cases = 1 if pool.space.cases is None else pool.space.cases
        scales = [2.0 ** (29 - math.frexp(np.abs(it).sum() + 1e-9)[1]) for it in (first, second)]
        high, low = (
            np.rint(it * scale / cases).astype(np.int64)
            for it, scale in zip((first, second), scales, strict=True)
        )
        return Derivatives(pool, ((high << 32) + low) * cases, (scales[0], scales[1]))

    def under(self, tests: Tests) -> tuple[Array, Array]:
        """Return G and H for the rows that pass `tests` and each further condition in turn.

        A last entry holds them for `tests` alone.
        """
        rows = flags_of(self.pool.cover(tests), len(self.packed)).nonzero()[0] if tests else None
        values = self.packed if rows is None else self.packed[rows]
        sums = np.append(self.pool.sums(rows, values), values.sum())
        return (sums >> 32) / self.scales[0], (sums & 0xFFFFFFFF) / self.scales[1]


def _split_gains(first: Array, second: Array) -> Array:
    """Return what each condition gains beside a term for all the rows that were summed."""
    share = second[:-1] / max(second[-1], 1e-12)
    return (first[:-1] - share * first[-1]) ** 2 / (2 * (second[:-1] * (1 - share) + RIDGE))


def _best_by_column(pool: ConditionPool, worth: Array, most: int) -> list[int]:
    """Return the best condition of each of the `most` best columns."""
    order = np.argpartition(-worth, min(40 * most, len(worth) - 1))[: 40 * most]
    order = order[np.lexsort((order, -worth[order]))]
    firsts = np.unique(pool.attributes[order], return_index=True)[1]
    return [int(test) for test in order[np.sort(firsts)[:most]] if test]


def shortlist(
    material: Material,
    loss: Loss,
    scores: Array,
    present: Sequence[Piece],
    parents: Sequence[Piece],
) -> list[Piece]:
    """Return new terms that are worth a closer look. `parents` are the terms to lengthen."""
    pool = material.pool
    first, second = (it * loss.weights for it in loss.derivatives(scores))
    derivatives = Derivatives.of(pool, first, second)
    prices = material.prices + material.novelties[pool.attributes]
    at_root = derivatives.under(())
    worth = _split_gains(*at_root) - prices
    singles = _best_by_column(pool, worth, _SINGLES)
    found = [Piece((test,)) for test in singles]
    found += _ramps(material, first, second, present)
    found += _by_beam(material, derivatives, at_root)
    for tests, ramp in parents:
        own = derivatives
        if ramp is not None:
            line = material.ramps.lines[ramp]
            own = Derivatives.of(pool, first * line, second * line * line)
        worth = (
            _split_gains(*own.under(tests))
            - _FURTHER_FACTOR * material.prices
            - material.novelties[pool.attributes]
        )
        for test in _best_by_column(pool, worth, 2):
            found += [Piece((*tests, it), ramp) for it in (test, *pool.complements(test))]
    found += [variation for piece in present for variation in _shortened(piece)]
    found += [variation for piece in present for variation in _turned(pool, piece, present)]
    known = {(frozenset(tests), ramp) for tests, ramp in present}
    distinct = {(frozenset(it.tests), it.ramp): it for it in found[::-1]}
    return [piece for key, piece in distinct.items() if key not in known][::-1]


def _ramps(
    material: Material, first: Array, second: Array, present: Sequence[Piece]
) -> list[Piece]:
    lines, ramps = material.ramps.lines, material.ramps.ramps
    if not ramps:
        return []
    centre = lines @ second / max(second.sum(), 1e-12)
    gains = (lines @ first - centre * first.sum()) ** 2 / (second.sum() / 2 + 2 * RIDGE)
    used = {material.pool.attributes[test] for piece in present for test in piece.tests}
    best = np.argsort(-gains.round(6), kind="stable")[:_SINGLES]
    # A ramp may replace a threshold on its column, and then shows little gain beside it.
    rivals = [at for at, ramp in enumerate(ramps) if ramp.attribute in used and at not in best]
    return [Piece((), int(at)) for at in (*best, *rivals[:_SINGLES])]


def _by_beam(
    material: Material, derivatives: Derivatives, at_root: tuple[Array, Array]
) -> Iterator[Piece]:
    """Yield the rules of a beam search, which lengthens them while the best one improves."""
    pool, best = material.pool, -math.inf
    prices = _FURTHER_FACTOR * material.prices + material.novelties[pool.attributes]
    beam: list[tuple[Tests, float]] = [((), 0.0)]
    for length in range(_DEEPEST):
        children = {}
        for tests, paid in beam:
            first, second = derivatives.under(tests) if tests else at_root
            worth = first[:-1] ** 2 / (2 * (second[:-1] + RIDGE)) - prices - paid
            worth[list(tests)] = -math.inf
            for test in _best_by_column(pool, worth, _BEAM if not length else 2):
                children[frozenset((*tests, test))] = (
                    worth[test],
                    (*tests, test),
                    paid + prices[test],
                )
        ranked = sorted(children.values(), key=lambda child: -child[0])
        yield from (Piece(tests) for _, tests, _ in ranked if length)
        if not ranked or ranked[0][0] <= best:
            return
        best, beam = ranked[0][0], [(tests, paid) for _, tests, paid in ranked[:_BEAM]]


def _shortened(piece: Piece) -> Iterator[Piece]:
    """Yield the term without each of its conditions, if anything is then left."""
    for at in range(len(piece.tests) if piece.length > 1 else 0):
        yield Piece((*piece.tests[:at], *piece.tests[at + 1 :]), piece.ramp)


def _turned(pool: ConditionPool, piece: Piece, present: Sequence[Piece]) -> Iterator[Piece]:
    """Yield "a and not b" for "a and b", if "a" is a term too. It may take the place of both."""
    singles = (it.tests[0] for it in present if it.length == 1 and it.tests)
    # Beside the base, a single condition does the same as its complement.
    implied = {*present, *(Piece((it,)) for test in singles for it in pool.complements(test))}
    for shorter, test in zip(_shortened(piece), piece.tests, strict=False):
        if shorter in implied:
            yield from (Piece((*shorter.tests, it), piece.ramp) for it in pool.complements(test))
