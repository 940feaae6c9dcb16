"""Choosing the terms of one card.

Each round takes a short list of new terms from `card_candidates`. Under the quadratic approximation
of the loss it adds those that gain more than their price, beside the present terms, and drops those
that no longer do. All points are then fitted again. The round is kept only if the true loss plus
the prices falls.
"""

from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from .._backend.base import Array
from .._backend.progress import advance
from .card_candidates import RIDGE, Material, Piece, shortlist
from .interactions import interacting
from .losses import Fit, Loss, fitted
from .ramps import Ramp
from .stepwise import stepwise

_MOST_ROUNDS, _ADDITIONS, _PARENTS = 48, 12, 6
"""The most rounds, and in each the most terms that are added and that are lengthened."""
_WEAK_RIDGE, _WORTH_A_CONDITION = 0.005, 2
"""At the end, under this ridge, a term must still gain so many nats for each of its conditions."""


class Card(NamedTuple):
    """Some terms, and their fit. The first line of the design, and coefficient, is the base."""

    pieces: list[Piece]
    design: Array
    fit: Fit


def empty_card(loss: Loss) -> Card:
    design = np.ones((1, len(loss.weights)))
    return Card([], design, fitted(loss, design, np.zeros(1), np.zeros(1)))


def searched(
    material: Material, loss: Loss, card: Card, seeds: Sequence[Piece], most: float
) -> Card:
    """Improve a card of at most `most` conditions. `seeds` are further terms to consider."""
    lengthened: dict[Piece, int] = {}
    has_paired = False
    card = _improved(material, loss, card, seeds, most) or card
    for number in range(_MOST_ROUNDS):
        advance(0, 1)
        # Each round lengthens those terms that have waited longest for it.
        parents = sorted(card.pieces, key=lambda it: lengthened.get(it, -1))[:_PARENTS]
        lengthened |= dict.fromkeys(parents, number)
        offered = [seed for seed in seeds if seed not in card.pieces]
        offered += shortlist(material, loss, card.fit.scores, card.pieces, parents)
        better = _improved(material, loss, card, offered, most)
        if better is None and not has_paired:
            has_paired = True
            better = _improved(material, loss, card, paired(material, loss, card), most)
        if better is None:
            break
        card = better
    return _with_ramps_joined(material, loss, without_idle_terms(loss, card))


def paired(material: Material, loss: Loss, card: Card) -> list[Piece]:
    """Return the terms for two conditions that tell something only together, if there are any."""
    pool, cases = material.pool, material.pool.space.cases
    residuals = (
        loss.derivatives(card.fit.scores)[0] * loss.weights / (1 if cases is None else cases)
    )
    if not (pair := interacting(pool, np.arange(len(residuals)), residuals)):
        return []
    lefts, rights = ([test, *pool.complements(test)] for test in pair)
    return [Piece((left, right)) for left in lefts for right in rights]


def _ridge(terms: int, strength: float) -> Array:
    return np.array([0, *[strength] * terms], float)


def _improved(
    material: Material, loss: Loss, card: Card, offered: Sequence[Piece], most: float
) -> Card | None:
    """Return a better card from the present terms and those offered, or None."""
    if not offered:
        return None
    pieces, present = [*card.pieces, *offered], len(card.design)
    design = np.empty((1 + len(pieces), card.design.shape[1]), np.float32)
    design[:present] = card.design
    for at, piece in enumerate(offered, present):
        design[at] = material.line(piece)
    first, second = (it * loss.weights for it in loss.derivatives(card.fit.scores))
    rooted = design * np.sqrt(second).astype(np.float32)
    curvature = (rooted @ rooted.T).astype(float)
    # The approximation is a least-squares problem, with this as its right-hand side.
    target = design @ first.astype(np.float32) + curvature[:, :present] @ card.fit.coefficients
    curvature += np.diag(_ridge(len(pieces), RIDGE) + 1e-9)
    prices, lengths = np.array([(0, 0), *((material.price(it), it.length) for it in pieces)]).T
    # Two terms that differ in only a few rows would do what no term may do alone.
    least = loss.fewest_cases * curvature[0, 0] / loss.weights.sum()
    before = card.fit.loss + prices[:present].sum()
    for additions in (_ADDITIONS, 1):
        kept, start = stepwise(curvature, target, present, prices, lengths, additions, most, least)
        if kept == list(range(present)):
            return None
        own = design[kept].astype(float)
        fit = fitted(loss, own, _ridge(len(kept) - 1, RIDGE), start)
        if fit.loss + prices[kept].sum() < before - 1e-3:
            return Card([pieces[at - 1] for at in kept[1:]], own, fit)
    return None


def without_idle_terms(loss: Loss, card: Card) -> Card:
    """Drop the terms that only made up for the ridge, or for a threshold that has moved."""
    pieces, design, fit = card
    while pieces:
        fit = fitted(loss, design, _ridge(len(pieces), _WEAK_RIDGE), fit.coefficients)
        worth = fit.coefficients[1:] ** 2 / (2 * np.linalg.inv(fit.curvature).diagonal()[1:])
        bars = _WORTH_A_CONDITION * np.array([piece.length for piece in pieces])
        # The estimate is far too low for a term that is never wrong, so it is checked.
        for at in (it for it in np.argsort(worth - bars, kind="stable") if worth[it] < bars[it]):
            others = np.delete(design, at + 1, 0)
            without = fitted(
                loss,
                others,
                _ridge(len(pieces) - 1, _WEAK_RIDGE),
                np.delete(fit.coefficients, at + 1),
            )
            if without.loss < fit.loss + bars[at]:
                pieces, design, fit = [*pieces[:at], *pieces[at + 1 :]], others, without
                break
        else:
            break
    return Card(pieces, design, fit)


def _with_ramps_joined(material: Material, loss: Loss, card: Card) -> Card:
    """Put one ramp in the place of two along the same column, unless the bend between them pays."""
    ramps = material.ramps.ramps
    plain = {it: ramps[it.ramp] for it in card.pieces if it.ramp is not None and not it.tests}
    for (left, a), (right, b) in combinations(plain.items(), 2):
        span = Ramp(a.attribute, min(a.low, b.low), max(a.high, b.high))
        if a.attribute != b.attribute or span not in ramps or not {left, right} <= {*card.pieces}:
            continue
        kept = [at for at, piece in enumerate([None, *card.pieces]) if piece not in (left, right)]
        joined = Piece((), ramps.index(span))
        design = np.vstack([card.design[kept], material.line(joined)])
        start = np.append(card.fit.coefficients[kept], 0)
        fit = fitted(loss, design, _ridge(len(kept), _WEAK_RIDGE), start)
        if fit.loss < card.fit.loss + _WORTH_A_CONDITION:
            card = Card([*(card.pieces[at - 1] for at in kept[1:]), joined], design, fit)
    return card
