"""The two losses of a scorecard, in nats, and the fitting of its points by Newton's method.

A row's *score* is the sum of its terms: the log-odds of a class, or the predicted number.
Everything here runs on the host, so it does not depend on the backend.
"""

from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from .._backend.base import Array

_MOST_STEPS, _SETTLED = 25, 0.5
"""Newton's method stops after a step that promised fewer nats than the second of these."""
_FEWEST_CASES = 5
_LEAST_VARIANCE = 1e-6
"""The variance that a number's residuals are taken to have at least, as a share of its own."""


class Loss(Protocol):
    @property
    def weights(self) -> Array:
        """Each row's weight in independent cases."""

    @property
    def fewest_cases(self) -> float:
        """The fewest cases in which a term must differ from what the others can express."""

    def by_row(self, scores: Array, present: Array) -> Array:
        """Return each row's loss under `scores`, up to a constant. `present` sets the scale."""

    def total(self, scores: Array) -> float: ...

    def derivatives(self, scores: Array) -> tuple[Array, Array]:
        """Return minus the first derivative, and the second, for one case of each row."""


@dataclass(frozen=True)
class Logistic:
    """Minus the log-likelihood of one class against the rest."""

    is_member: Array
    weights: Array
    fewest_cases: float = 0

    def by_row(self, scores: Array, present: Array) -> Array:
        softplus = np.maximum(scores, 0) + np.log1p(np.exp(-np.abs(scores)))
        return self.weights * (softplus - scores * self.is_member)

    def total(self, scores: Array) -> float:
        return float(self.by_row(scores, scores).sum())

    def derivatives(self, scores: Array) -> tuple[Array, Array]:
        chances = 1 / (1 + np.exp(-np.maximum(scores, -700)))
        return self.is_member - chances, chances * (1 - chances)


@dataclass(frozen=True)
class Squares:
    """Minus the log-likelihood of standardised numbers with normal errors of unknown variance."""

    numbers: Array
    weights: Array

    @property
    def fewest_cases(self) -> float:
        """Errors are seldom normal, so a few outliers would otherwise buy a term."""
        return min(_FEWEST_CASES, float(self.weights.sum()) / 10)

    def _variance(self, scores: Array) -> float:
        return (
            float(self.weights @ (self.numbers - scores) ** 2 / self.weights.sum())
            + _LEAST_VARIANCE
        )

    def by_row(self, scores: Array, present: Array) -> Array:
        return self.weights * (self.numbers - scores) ** 2 / (2 * self._variance(present))

    def total(self, scores: Array) -> float:
        return float(self.weights.sum() * np.log(self._variance(scores)) / 2)

    def derivatives(self, scores: Array) -> tuple[Array, Array]:
        precision = 1 / self._variance(scores)
        return (self.numbers - scores) * precision, np.full(len(scores), precision)


class Fit(NamedTuple):
    """Coefficients for the lines of a design, with the scores that they give."""

    coefficients: Array
    scores: Array
    loss: float
    """The loss, with the penalty of the ridge."""
    curvature: Array
    """The matrix of its second derivatives."""


def fitted(loss: Loss, design: Array, ridge: Array, start: Array, offset: Array = 0) -> Fit:
    """Minimise the loss plus ½ Σ ridge × coefficient², from the coefficients `start`.

    `design` has the shape (terms, rows), and `offset` is added to the scores.
    """

    def evaluated(coefficients: Array) -> tuple[Array, float]:
        scores = coefficients @ design + offset
        return scores, loss.total(scores) + float(ridge @ coefficients**2) / 2

    coefficients, (scores, value) = start, evaluated(start)
    for _ in range(_MOST_STEPS):
        first, second = loss.derivatives(scores)
        rooted = design * np.sqrt(second * loss.weights)
        curvature = rooted @ rooted.T + np.diag(ridge + 1e-9)
        gradient = design @ (first * loss.weights) - ridge * coefficients
        step = np.linalg.solve(curvature, gradient)
        promised = step @ gradient / 2
        # A full step can overshoot where a class is nearly absent.
        while (tried := evaluated(coefficients + step))[1] > value + 1e-6 and step @ step > 1e-12:
            step = step / 2
        coefficients, (scores, value) = coefficients + step, tried
        if promised < _SETTLED:
            break
    return Fit(coefficients, scores, value, curvature)
