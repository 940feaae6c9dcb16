"""The model inside a `Scorecard`: its terms, and all else that is needed to score new rows.

A scorecard has one *card* for a number or for two classes, and otherwise one for each class. A
row's *total* on a card is the card's base plus the points of its terms.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from .._backend.base import Array, to_host
from .._backend.bits import unpack
from .._table.columns import Value
from .._table.new_rows.schema import Schema
from .matching import Matcher, Tile, matcher_of
from .term import Term

DOUBLING = 10
"""The points that double the odds. A total of 0 gives even odds."""


@dataclass(frozen=True)
class CardModel:
    terms: tuple[Term, ...]
    schema: Schema
    labels: list[int]
    """The class that each card speaks for. It is empty if the decision is a number."""
    bases: list[float]
    """The base of each card."""
    class_weights: list[float]
    """The price of getting a row of each class wrong."""
    usual: tuple[float, float]
    """The least and the greatest sum of points that a training row has on the first card."""

    @cached_property
    def matcher(self) -> Matcher:
        return matcher_of(self.schema, [it for term in self.terms for it in term.stairs], False)

    @cached_property
    def cards(self) -> list[int]:
        """The card of each term."""
        card_of = {self.schema.classes[label]: card for card, label in enumerate(self.labels)}
        return [card_of.get(term.decision, 0) for term in self.terms]

    def times(self, tile: Tile) -> Array:
        """Return how often each row gets the points of each term, in shape (terms, rows)."""
        times = np.empty((len(self.terms), tile.rows), np.uint8)
        if not self.terms:
            return times
        covers, first = tile.covers(self.matcher.premises), 0
        for at, term in enumerate(self.terms):
            flags = to_host(unpack(tile.on, covers[first : first + term.steps, :]))
            times[at] = flags[:, : tile.rows].view(np.uint8).sum(0, np.uint8)
            first += term.steps
        return times

    def totals(self, tile: Tile) -> Array:
        """Return each row's total on each card, in shape (rows, cards)."""
        totals = np.zeros((len(self.bases), tile.rows))
        for term, card, times in zip(self.terms, self.cards, self.times(tile), strict=True):
            totals[card] += float(term.points) * times
        return totals.T + self.bases

    def probabilities(self, totals: Array) -> Array:
        """Return the probability of each class, in shape (rows, classes), from `totals`."""
        chances = 1 / (1 + np.exp2(np.clip(-totals / DOUBLING, -1000, 1000)))
        if len(self.labels) == len(self.schema.classes):
            return chances / chances.sum(1, keepdims=True)
        return np.hstack([1 - chances, chances] if self.labels[0] else [chances, 1 - chances])

    def with_classes(self, classes: tuple[Value, ...]) -> "CardModel":
        """Return the same model with these objects as its classes, in the same order."""
        renamed = dict(zip(self.schema.classes, classes, strict=True))
        terms = tuple(replace(term, decision=renamed.get(term.decision)) for term in self.terms)
        return replace(self, terms=terms, schema=replace(self.schema, classes=classes))
