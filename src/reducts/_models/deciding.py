"""Turning the rules that match a row into its class: in order, by vote, or between two bounds.

`in_order`, `by_vote` and `between_bounds` each return a function that decides a tile of rows. They
take `labels`, the class of each rule, and `prior`, one row split like the training classes. Adding
that to the counts makes ties go to the commoner class. Rows
that are decided alike form a *case*, and `tallies` counts the training rows, in shape (cases,
classes).
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np

from .._backend.base import HOST, Array, to_host
from .._backend.bits import set_bits, unpack
from .matching import Matcher, Tile
from .rule import Rule


class Decided(NamedTuple):
    """The decisions for the rows of one tile, as host arrays."""

    scores: Array
    """The scores, of shape (cases, classes). The class with the highest score is predicted."""
    cases: Array
    """The case of each row."""
    reasons: Array
    """For each row, the index of the deciding rule, or the number of rules if there is none."""


Decide: TypeAlias = Callable[[Tile], Decided]


def in_order(matcher: Matcher, labels: Array, prior: Array, tallies: Array) -> Decide:
    """Decide by the first rule that matches.

    The scores count the training rows that the same rule decided. The score of the rule's own class
    is raised if it would not otherwise win.
    """
    scores = tallies + prior
    own = HOST.arange(len(scores)), np.append(labels, prior.argmax())
    scores[own] += (scores.max(1) - scores[own] + prior.sum()) * (scores.argmax(1) != own[1])

    def decide(tile: Tile) -> Decided:
        return Decided(scores, first := tile.first_match(matcher.premises), first)

    return decide


def by_vote(matcher: Matcher, labels: Array, prior: Array, rules: Sequence[Rule]) -> Decide:
    """Decide by the vote of Grzymala-Busse's LERS system.

    Each matching rule gives its class support × length votes. If no rule matches a row, each rule
    gives its support once for each of its conditions that holds.
    """
    supports = np.array([rule.support for rule in rules], float)
    weights = supports * HOST.integers([len(rule.conditions) for rule in rules])
    conditions = len(matcher.comparison_of)
    partial = np.zeros((conditions + 1, len(prior)))
    np.add.at(partial, (matcher.premises, labels[:, None]), supports[:, None])

    def decide(tile: Tile) -> Decided:
        on, votes = tile.on, np.zeros((tile.rows, len(prior)))
        pairs = set_bits(on, on.xp.reshape(tile.covers(matcher.premises), (-1,)))
        rule, row = np.divmod(to_host(pairs), 64 * tile.bits.shape[1])
        np.add.at(votes, (row, labels[rule]), weights[rule])
        if len(unmatched := np.flatnonzero(~votes.any(1))):
            passing = to_host(unpack(on, tile.bits))[:-1, unmatched]
            votes[unmatched] = passing.T @ partial[:-1]
        scores, reasons = votes + prior, HOST.full(tile.rows, len(rules))
        agrees = labels[rule] == scores.argmax(1)[row]
        np.minimum.at(reasons, row[agrees], rule[agrees])
        return Decided(scores, HOST.arange(tile.rows), reasons)

    return decide


def bounds(
    matcher: Matcher, labels: Array, classes: int, rules: Sequence[Rule]
) -> Callable[[Tile], tuple[Array, Array]]:
    """Return a function that finds the bounds which the matching rules set on each row's class.

    `low` is the highest at-least class and `high` the lowest at-most class. The function returns
    each row's case, ``low * classes + high``, and the indices of the two rules, of shape (2, rows).
    A bound that no rule sets is the extreme class, and its index is the number of rules.
    """
    is_upward = np.asarray([rule.relation == ">=" for rule in rules], dtype=bool)
    strongest = np.where(is_upward, -labels, labels).argsort(kind="stable")
    sides = strongest[is_upward[strongest]], strongest[~is_upward[strongest]]

    def find(tile: Tile) -> tuple[Array, Array]:
        found = [np.append(s, len(rules))[tile.first_match(matcher.premises[s])] for s in sides]
        low, high = np.append(labels, 0)[found[0]], np.append(labels, classes - 1)[found[1]]
        return low * classes + high, np.stack(found)

    return find


def between_bounds(
    matcher: Matcher, labels: Array, prior: Array, rules: Sequence[Rule], tallies: Array
) -> Decide:
    """Decide on the class within the bounds that is commonest in training rows with those bounds.

    If the bounds contradict each other, the classes between them still count as within.
    """
    classes, find = HOST.arange(len(prior)), bounds(matcher, labels, len(prior), rules)
    low, high = np.divmod(HOST.arange(len(tallies))[:, None], len(classes))
    scores = tallies + prior
    inside = (classes >= np.minimum(low, high)) & (classes <= np.maximum(low, high))
    # Classes beyond the bounds keep some probability, but never the largest.
    scores = np.where(
        inside, scores, np.minimum(scores, (scores * inside).max(1, keepdims=True) / 2)
    )
    best = scores.argmax(1)

    def decide(tile: Tile) -> Decided:
        cases, (at_least, at_most) = find(tile)
        is_capped = (best == high[:, 0])[cases] & (at_most < len(rules))
        uses_cap = (at_least == len(rules)) | (is_capped & (best != low[:, 0])[cases])
        return Decided(scores, cases, np.where(uses_cap, at_most, at_least))

    return decide
