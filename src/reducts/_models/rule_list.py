"""The "covering" method: a list of rules in which the first match decides.

Two learners propose a list. The `risk_list` finds groups with unusual class shares, which is what a
noisy table or a rare class needs. `covering` finds the many sure rules of a clean table, and a risk
list then divides the rows that those leave. The list that describes the classes more briefly wins.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from .._backend.base import HOST, Array, fetch
from .._search.problem import FEWEST_ROWS_TO_TEST
from .._table.encoder import Encoder
from .._table.excerpts import CASES_TO_LEARN, excerpt_of_codes
from .._table.logarithms import logarithms
from .._table.partition import Codes
from .candidates import Evidence, Tests, candidates
from .covering import covering, first_drafts
from .first_match import any_beyond_chance, decided_rows, entropy_left, tallies_of
from .list_sharpening import sharpened
from .pricing import Pricing, entropy
from .risk_list import risk_list
from .space import RuleLimits, Test

_NOISY = 0.5
"""A table is noisy if its risk list leaves more than this share of the entropy."""
_LENGTH_SHARE = 0.5
"""The share of its search cost that a condition counts for, when the two lists are compared."""
_MOST_RULES_TO_RETRY, _IDLE_NATS = 32, 3
"""In a list of up to so many rules, each must still gain so many nats in the end."""
_LUCK_PER_CONDITION = 4
"""The nats of a rule's gain that each condition is taken to owe to luck, on pure noise."""


class RuleList(NamedTuple):
    premises: list[list[Test]]
    tallies: Array
    """The weight of each class that each rule decides, and last that of the other rows."""
    priors: Array
    """For each tally, the weight that it gains, split like all rows, to give probabilities."""
    labels: list[int]
    """For each tally, the class of least expected price."""


def rule_list(
    encoder: Encoder,
    codes: Codes,
    attributes: Sequence[int],
    sizes: RuleLimits,
    evidence: Evidence,
    class_weights: list[float],
    recount: Callable[[list[list[Test]]], Array] | None,
) -> RuleList:
    """Learn a list. If `codes` is an excerpt, `recount` gives some rules' tallies on all rows."""
    sample = excerpt_of_codes(codes, CASES_TO_LEARN)
    pool, rules = candidates(encoder, sample, attributes, evidence), []
    if len(pool) > 1:
        rules = _better_list(Pricing(pool, evidence), sizes, encoder.totals.cases)
    pool, rules = pool.only(rules, codes)
    pricing = Pricing(sharpened(encoder, codes, pool, rules, evidence), evidence)
    rules = _without_idle(pricing, rules)
    while True:
        premises = [list(map(pricing.pool.test, tests)) for tests in rules]
        tallies = recount(premises) if recount else tallies_of(pricing.pool, rules)
        priors = _priors(pricing, rules, tallies)
        scores = tallies + np.outer(priors, tallies.sum(0) / tallies.sum())
        labels = fetch((scores * class_weights).argmax(1))
        supports = tallies[np.arange(len(rules)), labels[:-1]]
        if sizes.support == 1 or (supports >= sizes.support).all():
            return RuleList(premises, tallies, priors, labels)
        # The rows of a rule that is too small pass down the list, and may save a later one.
        del rules[(supports < sizes.support).argmax()]


def _better_list(pricing: Pricing, sizes: RuleLimits, cases: int) -> list[Tests]:
    """Return the risk list or covering's list. With many classes only the second is tried."""
    is_binary, is_tested = len(pricing.pool.space.classes) == 2, cases >= FEWEST_ROWS_TO_TEST

    def is_real(rules: list[Tests]) -> bool:
        return not is_tested or pricing.beats_chance or any_beyond_chance(pricing, rules, [])

    risks = list(risk_list(pricing, [], sizes)) if is_binary else []
    risks = risks if is_real(risks) else []
    is_noisy = (
        is_binary
        and is_tested
        and entropy_left(pricing, risks) > _NOISY * entropy_left(pricing, [])
    )
    # Covering is slow on noise and finds little there, so its first drafts have to speak for it.
    is_lookup = bool(pricing.pool.telling) and not risks
    if (
        is_noisy
        and not is_lookup
        and not any_beyond_chance(pricing, first_drafts(pricing, sizes), risks)
    ):
        return risks
    sure = covering(pricing, sizes, is_tested=is_tested)
    if is_binary and not sure:
        return risks
    both = [*sure, *risk_list(pricing, sure, sizes)]

    def length(rules: list[Tests]) -> float:
        costs = sum(pricing.search_costs[list(tests)].sum() for tests in rules)
        return float(entropy_left(pricing, rules) + _LENGTH_SHARE * costs)

    return risks if not is_real(both) or (risks and length(risks) < length(both)) else both


def _without_idle(pricing: Pricing, rules: list[Tests]) -> list[Tests]:
    """Drop the rules that decide no row, or that only made up for a threshold that has moved."""
    rules = [
        tests for tests, rows in zip(rules, decided_rows(pricing.pool, rules), strict=False) if rows
    ]
    if len(rules) > _MOST_RULES_TO_RETRY:
        return rules
    left = entropy_left(pricing, rules)
    least_gain = min(_IDLE_NATS, 0.01 * entropy_left(pricing, []))
    for tests in rules[::-1]:
        others = [other for other in rules if other is not tests]
        if (without := entropy_left(pricing, others)) < left + least_gain:
            rules, left = others, without
    return rules


def _priors(pricing: Pricing, rules: Sequence[Tests], tallies: Array) -> Array:
    """Return how much to pull each tally towards the shares of all rows.

    A rule was chosen for being extreme, so new rows will be less so. The less that it gains for
    each of its conditions, and the noisier the table, the more of that is luck.
    """
    totals, unit = tallies.sum(0), pricing.evidence.unit
    # The tallies may be of more rows than the pool has.
    logs = logarithms(HOST, int(totals.sum()), pricing.pool.space.size)
    at_first, inside, outside = (
        entropy(logs, it.T, unit) for it in (totals, tallies, totals - tallies)
    )
    noise, gains = inside.sum() / max(at_first, 1e-9), at_first - inside - outside
    lengths = np.array([*(pricing.effects[list(it)].sum() for it in rules), len(rules) > 0])
    luck = np.minimum(_LUCK_PER_CONDITION * noise * lengths / np.maximum(gains, 1e-9), 0.5)
    return unit + tallies.sum(1) * luck / (1 - luck)
