"""Learning a scorecard: the cards that a decision needs, the prices of their terms, and the result.

`card_search` chooses the terms of one card, and `card_points` gives them their points. `pricing`
defines search costs and established columns.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from .._backend.base import Array, Backend, to_host
from .._backend.primitives import take
from .._backend.progress import announce
from .._table.columns import Value
from .._table.cuts.binning import with_bins
from .._table.encoded import Encoded
from .._table.new_rows.schema import schema_of
from .candidates import Evidence, Tests, candidates
from .card_candidates import RIDGE, Material, Piece
from .card_model import DOUBLING, CardModel
from .card_points import Finished, Finisher, Line
from .card_search import Card, empty_card, paired, searched
from .covering import covering, first_drafts
from .first_match import any_beyond_chance
from .inputs import rarer_of_two
from .losses import Logistic, Loss, Squares
from .pricing import Pricing
from .ramps import Ramps, ramps_of, tidy
from .rule import Condition
from .space import RuleLimits
from .term import Term
from .wording import condition_of, measured_or_not

_SEARCH_SHARE, _NOVELTY = 0.3, 3.5
"""The share of its search cost that a condition pays, and the nats added for a new column."""
_LEAST_SHARE = 0.0014
"""A condition pays at least this share of the loss without terms, however many rows there are."""
_SURE_SHARE = 0.05
"""A rule without errors that explains this share of the entropy suggests that there are more."""
_TREND_MARGIN = 3
_POINTS_PER_DEVIATION = 100
"""A number's standard deviation is at least this many whole points, each a power of ten."""
_SEED_LIMITS = RuleLimits(rules=64, length=6, support=1)


class _Aim(NamedTuple):
    """What the cards of a table are to predict."""

    labels: list[int]
    """The class of each card, or none for a number."""
    losses: list[Loss]
    point: float
    """The score that one whole point is worth."""
    unit: float = 1
    centre: float = 0
    """For a number, one whole point and a score of 0, in its own terms."""


def learn_card(
    table: Encoded,
    on: Backend,
    target: Array | list[int],
    attributes: Sequence[int],
    evidence: Evidence,
    most: float,
    class_weights: list[float],
) -> CardModel:
    """Learn a scorecard from an excerpt without copies, with at most `most` conditions in all.

    `target` lists the weight of each class in the whole table. If the decision is a number, it is
    an array of that number in each row instead, and the excerpt's classes are bins.
    """
    encoder, sample = table.encoder, with_bins(table, on, {})
    pool = candidates(encoder, sample, attributes, evidence)
    pricing, space = Pricing(pool, evidence), pool.space
    weights = (np.ones(space.size) if space.weights is None else space.weights) / evidence.unit
    ramps = ramps_of(encoder, sample, pool, attributes, weights)
    if isinstance(target, list):
        aim = _classes(target, to_host(take(on, sample.labels, space.order)), weights)
    else:
        aim = _number(target[to_host(space.order)], weights)
    cards, seeds = [], None
    for number, loss in enumerate(aim.losses):
        announce(f"card {number + 1} of {len(aim.losses)}")
        card, left = empty_card(loss), len(aim.losses) - number
        at_first = card.fit.loss if aim.labels else weights.sum() / 2
        # With a card for each class, every row is counted on both sides of a boundary.
        material = _material(pricing, ramps, at_first / (2 if len(aim.labels) > 1 else 1))
        if not number and len(pool) > 1:
            seeds = _seeds(pricing, material, loss, card)
        if seeds is not None and most:
            card = searched(
                material, loss, card, seeds, most if most == math.inf else -(-most // left)
            )
        most -= sum(piece.length for piece in card.pieces)
        cards.append(Finisher(encoder, sample, material, loss, aim.point).finished(card))
    return _model(table, on, aim, cards, class_weights)


def _classes(sizes: list[int], labels: Array, weights: Array) -> _Aim:
    """Two classes need one card, which is for the rarer."""
    cards = [rarer_of_two(sizes)] if len(sizes) == 2 else list(range(len(sizes)))
    return _Aim(
        cards, [Logistic(labels == label, weights) for label in cards], math.log(2) / DOUBLING
    )


def _number(numbers: Array, weights: Array) -> _Aim:
    centre = float(np.average(numbers, weights=weights))
    spread = math.sqrt(np.average((numbers - centre) ** 2, weights=weights)) or 1
    unit = 10.0 ** math.floor(math.log10(spread / _POINTS_PER_DEVIATION))
    return _Aim([], [Squares((numbers - centre) / spread, weights)], unit / spread, unit, centre)


def _material(pricing: Pricing, ramps: Ramps, at_first: float) -> Material:
    """Price the conditions and the ramps for a card whose loss is `at_first` without terms."""
    effects, least = pricing.evidence.effects, _LEAST_SHARE * at_first
    prices = np.maximum(_SEARCH_SHARE * pricing.search_costs * pricing.effects, least)
    own = effects[[ramp.attribute for ramp in ramps.ramps]]
    ramp_prices = np.maximum(_SEARCH_SHARE * pricing.search_costs.min() * own, least)
    return Material(
        pricing.pool, ramps, prices, ramp_prices, _NOVELTY * ~pricing.established * effects
    )


def _seeds(pricing: Pricing, material: Material, loss: Loss, card: Card) -> list[Piece] | None:
    """Return terms to start the search with, or None if nothing in the table beats chance.

    If no column does so alone, a pair of them may, or the rules that covering finds in a parity.
    Covering also knows best what to do with a table that follows exact rules.
    """
    is_real = pricing.beats_chance or _has_trend(pricing, material.ramps, loss, card)
    if not is_real and (pair := paired(material, loss, card)):
        return pair
    drafts = first_drafts(pricing, _SEED_LIMITS) if len(pricing.pool.space.classes) == 2 else []
    if _has_sure_rule(pricing, drafts) if is_real else any_beyond_chance(pricing, drafts, []):
        return [Piece(tests) for tests in covering(pricing, _SEED_LIMITS, is_tested=True)]
    return [] if is_real else None


def _has_trend(pricing: Pricing, ramps: Ramps, loss: Loss, card: Card) -> bool:
    """Whether a ramp beats chance, as a weak but steady effect may where no threshold does."""
    first, second = (it * loss.weights for it in loss.derivatives(card.fit.scores))
    effects = pricing.evidence.effects[[ramp.attribute for ramp in ramps.ramps]]
    gains = (ramps.lines @ first) ** 2 / (second.sum() / 2 + 2 * RIDGE) / effects
    return bool((gains > pricing.search_costs.min() + _TREND_MARGIN).any())


def _has_sure_rule(pricing: Pricing, drafts: Sequence[Tests]) -> bool:
    pool, space = pricing.pool, pricing.pool.space
    totals = np.array(space.class_counts(space.everything))
    covered = (
        np.array(space.class_counts(pool.cover(tests))) for tests in drafts if len(tests) > 1
    )
    enough = _SURE_SHARE * pricing.entropy(totals)
    return any(not inside.min() and pricing.gains(inside, totals) > enough for inside in covered)


def _model(
    table: Encoded, on: Backend, aim: _Aim, cards: list[Finished], class_weights: list[float]
) -> CardModel:
    """Restate the finished cards in the user's values."""
    encoder, decisions = table.encoder, table.encoder.decision.values(aim.labels) or [None]
    terms = tuple(
        _term(table, line, decision, aim.unit)
        for decision, card in zip(decisions, cards, strict=True)
        for line in _in_order(card)
    )
    schema = schema_of(
        table, on, measured_or_not(encoder, (it for term in terms for it in term.conditions))
    )
    # The base of a single class is never added by hand, so it keeps its decimals.
    digits = 2 if len(aim.labels) == 1 else 0
    bases = [tidy(round(card.base + aim.centre / aim.unit, digits) * aim.unit) for card in cards]
    low, high = (tidy(it * aim.unit) for it in (cards[0].totals.min(), cards[0].totals.max()))
    schema = schema if aim.labels else replace(schema, classes=())
    return CardModel(terms, schema, aim.labels, bases, class_weights, (low, high))


def _in_order(card: Finished) -> list[Line]:
    """Put the terms that can give the most points first."""
    return sorted(
        card.lines, key=lambda it: -abs(it.points) * (it.stairs[1].steps if it.stairs else 1)
    )


def _term(table: Encoded, line: Line, decision: Value, unit: float) -> Term:
    conditions = tuple(condition_of(table.encoder, None, test, False) for test in line.tests)
    points = tidy(line.points * unit)
    if line.stairs is None:
        return Term(conditions, points, decision)
    attribute, (start, step, steps) = line.stairs
    above = Condition(table.encoder.name_of(attribute), ">", start)
    return Term((*conditions, above), points, decision, step, steps)
