"""Finishing a card: exact or round thresholds, round steps, and points that a person can add."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from .._backend.base import Array
from .._table.encoder import Encoder
from .._table.partition import Codes
from .card_candidates import Material, Piece
from .card_search import Card, without_idle_terms
from .losses import Loss, fitted
from .ramps import Ramp, Staircase, staircases
from .sharpening import best_threshold
from .space import Test

_LEAST_RIDGE, _PULL = 0.05, 4.5
"""The final ridge of a term is the first of these, plus the second over its coefficient squared."""


class Line(NamedTuple):
    """A finished term, in terms of codes."""

    tests: list[Test]
    points: int
    stairs: tuple[int, Staircase] | None
    """The attribute along which the points are given in steps, if any, and those steps."""


class Finished(NamedTuple):
    base: float
    lines: list[Line]
    totals: Array
    """The sum of each row's points, without the base."""


@dataclass(frozen=True)
class Finisher:
    encoder: Encoder
    codes: Codes
    material: Material
    loss: Loss
    point: float
    """The score that one point is worth."""

    def finished(self, card: Card) -> Finished:
        if not card.pieces:
            return Finished(
                card.fit.coefficients[0] / self.point, [], np.zeros(card.design.shape[1])
            )
        card = self._with_positive_points(card)
        design = card.design.copy()
        sharper = {
            piece: self._sharpened(piece, design, card.fit.coefficients, at)
            for at, piece in enumerate(card.pieces, 1)
        }
        if not np.array_equal(design, card.design):
            card = without_idle_terms(self.loss, card._replace(design=design))
        design, coefficients = card.design.copy(), card.fit.coefficients
        tests = [sharper[piece] for piece in card.pieces]
        # A sure term is held back less than a small one, which may be large by luck.
        ridge = np.array([0, *(_LEAST_RIDGE + _PULL / np.maximum(coefficients[1:] ** 2, 0.5))])
        coefficients = fitted(self.loss, design, ridge, coefficients).coefficients
        stairs: dict[int, tuple[int, Staircase]] = {}
        for at, piece in enumerate(card.pieces, 1):
            if piece.ramp is not None:
                ramp = self.material.ramps.ramps[piece.ramp]
                heights = self.material.ramps.lines[piece.ramp]
                per_unit = coefficients[at] * heights.max() / (ramp.high - ramp.low)
                stairs[at] = ramp.attribute, (own := self._staircase(ramp, per_unit))
                flags = self._flags(tests[at - 1])
                design[at] = flags * own.of(self.material.ramps.numbers[ramp.attribute])
                ridge[at] /= (heights.max() * own.step / (ramp.high - ramp.low)) ** 2
                coefficients[at] = per_unit * own.step
        points, base = self._rounded(design, ridge, coefficients, list(stairs))
        lines = [
            Line(own, int(points[at]), stairs.get(at))
            for at, own in enumerate(tests, 1)
            if points[at]
        ]
        return Finished(base, lines, points[1:] @ design[1:])

    def _with_positive_points(self, card: Card) -> Card:
        """Turn a single condition round if it then adds points, which are easier to sum."""
        pool, pieces = self.material.pool, list(card.pieces)
        design, coefficients = card.design.copy(), card.fit.coefficients.copy()
        for at, piece in enumerate(pieces, 1):
            if piece.ramp is None and piece.length == 1 and coefficients[at] < 0:
                for other in pool.complements(piece.tests[0]):
                    is_plain = pool.test(other).operator not in ("!=", "known")
                    if (
                        is_plain
                        and pool.passing(other) ^ pool.passing(piece.tests[0])
                        == pool.space.everything
                    ):
                        pieces[at - 1], design[at] = Piece((other,)), 1 - design[at]
                        coefficients[0] += coefficients[at]
                        coefficients[at] *= -1
        return Card(pieces, design, card.fit._replace(coefficients=coefficients))

    def _sharpened(self, piece: Piece, design: Array, coefficients: Array, at: int) -> list[Test]:
        """Return a term's tests with their thresholds at their best places, and update its line."""
        pool, tests = self.material.pool, list(map(self.material.pool.test, piece.tests))
        heights = 1 if piece.ramp is None else self.material.ramps.lines[piece.ramp]
        for index, own in enumerate(map(pool.own, piece.tests)):
            if not pool.can_move(own):
                continue
            test, scores = tests[index], coefficients @ design
            values, (below, above) = pool.codes_of(self.codes, test.attribute), pool.bands[own]
            others = self._flags([*tests[:index], *tests[index + 1 :]])
            rows = np.flatnonzero(others & (values > below) & (values <= above))
            without = scores - coefficients[at] * design[at]
            within = without + coefficients[at] * heights
            benefits = self.loss.by_row(without, scores) - self.loss.by_row(within, scores)
            benefits = benefits[rows] * (1 if test.operator == "<=" else -1)
            high, value = best_threshold(
                self.encoder.columns[test.attribute],
                (below, above),
                test.high,
                values[rows],
                benefits,
            )
            moved = [*tests[:index], test._replace(high=high, value=value), *tests[index + 1 :]]
            flags, weights = self._flags(moved), self.loss.weights
            if min(weights @ flags, weights @ ~flags) >= self.loss.fewest_cases:
                tests, design[at] = moved, flags * heights
        return tests

    def _flags(self, tests: list[Test]) -> Array:
        """Return whether each row passes all these tests."""
        pool = self.material.pool
        flags = np.ones(pool.space.size, bool)
        for attribute, operator, low, high, _ in tests:
            values = pool.codes_of(self.codes, attribute)
            inside = (values >= low) & (values <= high)
            is_known = values < self.encoder.columns[attribute].size
            flags &= ~inside & is_known if operator in ("!=", ">", "known") else inside
        return flags

    def _staircase(self, ramp: Ramp, per_unit: float) -> Staircase:
        """Return the staircase whose steps come closest to a whole number of points."""

        def error(staircase: Staircase) -> float:
            points = abs(per_unit) * staircase.step / self.point
            return abs(max(round(points), 1) / max(points, 1e-9) - 1) + 1 / staircase.steps

        return min(
            staircases(ramp, self.encoder.columns[ramp.attribute].kind == "whole"), key=error
        )

    def _rounded(
        self, design: Array, ridge: Array, start: Array, stairs: list[int]
    ) -> tuple[Array, float]:
        """Round the points one at a time, letting the others make up for it. Return the base too.

        Staircases go first, since their errors add up over the steps.
        """
        fit = fitted(self.loss, design, ridge, start)
        points, inverse = fit.coefficients / self.point, np.linalg.inv(fit.curvature)
        for at in [*stairs, *(it for it in range(1, len(points)) if it not in stairs)]:
            points += inverse[at] / inverse[at, at] * (round(points[at]) - points[at])
            inverse -= np.outer(inverse[at], inverse[at] / inverse[at, at])
        points[1:] = points[1:].round()
        base = fitted(
            self.loss,
            design[:1],
            ridge[:1],
            points[:1] * self.point,
            self.point * points[1:] @ design[1:],
        )
        return points, base.coefficients[0] / self.point
