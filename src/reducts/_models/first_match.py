"""What a list of rules makes of the training rows, when the first rule that matches decides."""

from collections.abc import Sequence

import numpy as np

from .._backend.base import Array
from .candidates import ConditionPool, Tests
from .pricing import Pricing
from .space import Rows

_MOST_TRIED = 32
_SHARE_OF_BARS, _MARGIN = 0.8, 2
"""A rule is beyond chance if it gains this share of its conditions' bars, and so many nats more."""


def decided_rows(pool: ConditionPool, rules: Sequence[Tests]) -> list[Rows]:
    """Return the rows that each rule decides, and last those that none does."""
    rest, found = pool.space.everything, []
    for tests in rules:
        found.append(rest & pool.cover(tests))
        rest ^= found[-1]
    return [*found, rest]


def tallies_of(pool: ConditionPool, rules: Sequence[Tests]) -> Array:
    return np.array(list(map(pool.space.class_counts, decided_rows(pool, rules))))


def entropy_left(pricing: Pricing, rules: Sequence[Tests]) -> float:
    """Return the nats that it takes to name the classes, given the rule that decides each row."""
    return float(pricing.entropy(tallies_of(pricing.pool, rules).T).sum())


def any_beyond_chance(pricing: Pricing, tried: Sequence[Tests], rules: Sequence[Tests]) -> bool:
    """Whether any of the rules `tried`, put on top of `rules`, gains more than chance could."""
    left = entropy_left(pricing, rules)
    return any(
        left - entropy_left(pricing, [tests, *rules])
        > _SHARE_OF_BARS * pricing.bars[list(tests)].sum() + _MARGIN
        for tests in tried[:_MOST_TRIED]
    )
