"""The risk list: rules that set apart groups of rows with unusual class shares.

Among the rows that are left, a beam search finds the rule of the highest::

    score = (fall in the entropy of the classes − the price of its conditions) / (its rows) ^ 0.6

Its rows are taken out, and the search goes on while some rule pays its price. Dividing by
the rows puts small and extreme groups first, which a larger rule would otherwise dilute. A rule
need not change the likeliest class. `pricing` defines search costs and established columns.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from .._backend.base import Array, fetch
from .candidates import Tests
from .interactions import interacting
from .pricing import Pricing
from .space import Rows, RuleLimits, flags_of

_ESTABLISHED_SHARE, _SHARE_BELOW_SURE_RULES = 0.55, 0.8
"""The share of its search cost that a condition on an established column pays, in each list."""
_NOVEL_FACTOR = 1.3
"""A condition on any other column pays its bar times this."""
_FURTHER_FACTOR = 2.3
"""Each condition after the first pays this many times as much, since it has more to choose from."""
_LEAST_SHARE = 0.002
"""A condition pays at least this share of the table's entropy, however many rows there are."""
_SIZE_POWER = 0.6
_BEAM, _MOST_CONDITIONS = 4, 3


class _Candidate(NamedTuple):
    tests: Tests
    rows: Rows
    price: float
    score: float


def risk_list(pricing: Pricing, above: Sequence[Tests], sizes: RuleLimits) -> Iterator[Tests]:
    """Yield rules for the rows that those `above` leave, until none pays or the list is full."""
    pool, space = pricing.pool, pricing.pool.space
    rest, is_established = space.everything, pricing.established.copy()
    for tests in above:
        rest &= ~pool.cover(tests)
        is_established[pool.attributes[list(tests)]] = True
    least = _LEAST_SHARE * pricing.entropy(np.array(space.class_counts(space.everything)))
    share = _SHARE_BELOW_SURE_RULES if above else _ESTABLISHED_SHARE
    usual = np.maximum(share * pricing.search_costs * pricing.effects, least)
    novel = np.maximum(_NOVEL_FACTOR * pricing.bars, least)
    for _ in range(sizes.rules - len(above)):
        prices = np.where(is_established[pool.attributes], usual, novel)
        if not (tests := _best_rule(pricing, rest, prices, sizes)):
            return
        yield tests
        rest &= ~pool.cover(tests)
        is_established[pool.attributes[list(tests)]] = True


def _best_rule(pricing: Pricing, rest: Rows, prices: Array, sizes: RuleLimits) -> Tests:
    """Return the rule of the highest score among the rows `rest`, or none if no rule pays."""
    pool, totals = pricing.pool, np.array(pricing.pool.space.class_counts(rest))
    if np.count_nonzero(totals) < 2:
        return ()
    start = _Candidate((), rest, 0.0, 0.0)
    best = _search(pricing, totals, prices, sizes, start)
    if not best.tests and sizes.length > 1:
        space = pool.space
        residuals = (
            flags_of(space.classes[totals.argmax()], space.size) - totals.max() / totals.sum()
        )
        if pair := interacting(pool, flags_of(rest, space.size).nonzero()[0], residuals):
            first = _Candidate((pair[0],), rest & pool.passing(pair[0]), prices[pair[0]], 0.0)
            best = _search(pricing, totals, prices, sizes, first)
    return _without_needless(pricing, best) if best.score > 0 else ()


def _search(
    pricing: Pricing, totals: Array, prices: Array, sizes: RuleLimits, start: _Candidate
) -> _Candidate:
    """Lengthen a rule by beam search. Return the best that is found, or `start` if none pays."""
    pool, beam, best = pricing.pool, [start], start
    for length in range(len(start.tests), min(sizes.length, _MOST_CONDITIONS)):
        is_first = not length and start.rows == pool.space.everything
        inside = np.stack(
            [pricing.overall if is_first else pricing.counts(it.rows) for it in beam], 1
        )
        paid = np.array([it.price for it in beam])[:, None] + prices * (
            _FURTHER_FACTOR if length else 1
        )
        net, rows = pricing.gains(inside, totals) - paid, inside.sum(0)
        net[(inside.max(0) < sizes.support) | (rows == 0)] = -np.inf
        scores = net / np.maximum(rows / pricing.evidence.unit, 1) ** _SIZE_POWER
        # Of thresholds that do equally well, the middle one leaves the widest margins.
        ties = np.flatnonzero(scores == scores.max())
        promising = _promising(pool.attributes, np.where(net > 0, scores, net))
        parents, tests = np.divmod([ties[len(ties) // 2], *promising], len(prices))
        top, *beam = [
            _Candidate(
                (*beam[at].tests, test),
                beam[at].rows & pool.passing(test),
                paid[at, test],
                scores[at, test],
            )
            for at, test in zip(fetch(parents), fetch(tests), strict=True)
        ]
        if top.score > best.score:
            best = top
        elif length > len(start.tests):
            break
        if not beam:
            break
    return best


def _promising(attributes: Array, worth: Array) -> list[int]:
    """Return the flat indices of the best rules to lengthen, each ending in another column."""
    found = list[int]()
    while len(found) < _BEAM and worth.max() > -np.inf:
        found.append(int(worth.argmax()))
        worth[:, attributes == attributes[found[-1] % len(attributes)]] = -np.inf
    return found


def _without_needless(pricing: Pricing, found: _Candidate) -> Tests:
    """Drop each condition that a later one on the same column implies."""
    pool, tests = pricing.pool, list(found.tests)
    for test in found.tests[:-1]:
        others = [other for other in tests if other != test]
        if pool.cover(others) == pool.cover(tests):
            tests = others
    return tuple(tests)
