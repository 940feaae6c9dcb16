"""What a condition must earn to be more than chance, in nats of log-likelihood.

A condition is the best of many, so even on noise it gains about the logarithm of their number. That
is its *search cost*. A column is *established* once there is good evidence that it matters. Each
learner charges a part of the search cost for such a column, and more than all of it for any other.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .._backend.base import HOST, Array
from .._nominal.chance import deviate
from .._table.logarithms import Logarithms, logarithms
from .candidates import ConditionPool, Evidence
from .space import Rows

SAFETY_MARGIN = 1.5
"""The nats beyond its search cost by which a condition establishes its column."""
FIRST_MARGIN = 0.5
"""The further nats that a table's best condition needs, before a model may have any."""
_NATS_PER_CLASS = 0.75
"""What chance adds to a gain for each class beyond the second."""


def entropy(logs: Logarithms, counts: Array, case: float) -> Array:
    """Return the nats that it takes to name the classes, from counts with the class first."""
    scaled = logs.k_log_k(counts.sum(0)) - logs.k_log_k(counts).sum(0)
    return scaled * (math.log(2) / logs.unit / case)


@dataclass(frozen=True)
class Pricing:
    """The likelihood of the classes under the conditions of a pool, and the cost of each."""

    pool: ConditionPool
    evidence: Evidence

    @cached_property
    def effects(self) -> Array:
        """For each condition, the design effect of its column."""
        return self.evidence.effects[self.pool.attributes]

    @cached_property
    def search_costs(self) -> Array:
        """For each condition, the logarithm of the independent choices among which it stands."""
        pool, attributes = self.pool, self.pool.attributes
        operators, own = np.array(pool.operators), pool.limits[:, 0]
        size = attributes.max() + 1
        thresholds, levels = (
            np.bincount(own[operators == it], minlength=size) for it in ("<=", "=")
        )
        # Neighbouring thresholds pass nearly the same rows, so they are fewer choices than levels.
        choices = np.maximum(np.maximum(np.sqrt(thresholds), levels - 1), 1)
        return np.log(2 * max(len(np.unique(attributes[1:])), 1) * choices[attributes])

    @cached_property
    def bars(self) -> Array:
        """For each condition, the gain by which it would establish its column."""
        return (self.search_costs + SAFETY_MARGIN) * self.effects

    @cached_property
    def logs(self) -> Logarithms:
        space = self.pool.space
        return logarithms(HOST, space.weight(space.everything), space.size)

    def entropy(self, counts: Array) -> Array:
        return entropy(self.logs, counts, self.evidence.unit)

    def gains(self, inside: Array, totals: Array) -> Array:
        """Return what is gained by setting some rows apart, from class counts with the class first.

        With more classes, chance alone gains more, which is subtracted.
        """
        whole = totals.reshape(-1, *[1] * (inside.ndim - 1))
        gains = self.entropy(totals) - self.entropy(inside) - self.entropy(whole - inside)
        return gains - _NATS_PER_CLASS * max(int(np.count_nonzero(totals)) - 2, 0)

    def counts(self, rows: Rows) -> Array:
        """Count the rows that pass each condition, in shape (classes, conditions)."""
        return np.array([self.pool.counts(rows & members) for members in self.pool.space.classes])

    @cached_property
    def overall(self) -> Array:
        """The `counts` of all rows."""
        return self.counts(self.pool.space.everything)

    @cached_property
    def _excess(self) -> Array:
        """By how many nats each condition alone passes its bar."""
        space = self.pool.space
        gains = self.gains(self.overall, np.array(space.class_counts(space.everything)))
        return (gains - self.bars) / self.effects

    @property
    def beats_chance(self) -> bool:
        """Whether one column alone tells more than any would in nineteen of twenty shuffles."""
        if self.pool.telling:
            return True
        best = int(self._excess.argmax())
        nats = float(self._excess[best] + self.search_costs[best] + SAFETY_MARGIN)
        if (further := len(self.pool.space.classes) - 2) > 0:
            # With many classes the gains of chance have a longer tail, which this allows for.
            statistic = 2 * (nats + _NATS_PER_CLASS * further / self.effects[best])
            freedom = np.array([further + 1.0])
            nats = max(deviate(np.array([statistic]), freedom, 2 * freedom)[0], 0) ** 2 / 2
        return bool(nats > self.search_costs[best] + SAFETY_MARGIN + FIRST_MARGIN)

    @cached_property
    def established(self) -> Array:
        """For each attribute, whether one of its conditions alone passes its bar."""
        flags = np.zeros(len(self.evidence.effects), bool)
        flags[self.pool.attributes[self._excess > 0]] = True
        flags[self.pool.telling] = True
        return flags
