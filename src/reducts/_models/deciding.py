"""Turning the rules that match a row into its class: in order, by vote, or between two bounds.

`in_order`, `by_vote` and `between_bounds` each return a function that decides a tile of rows.
`labels` holds the class of each rule. Rows that are decided alike form a *case*.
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
    """The scores, of shape (cases, classes), in proportion to the probabilities."""
    labels: Array
    """The class that each case is given."""
    cases: Array
    """The case of each row."""
    reasons: Array
    """For each row, the index of the deciding rule, or the number of rules if there is none."""


Decide: TypeAlias = Callable[[Tile], Decided]


def in_order(matcher: Matcher, scores: Array, labels: Array) -> Decide:
    """Decide by the first rule that matches. The last case is that none does."""

    def decide(tile: Tile) -> Decided:
        return Decided(scores, labels, first := tile.first_match(matcher.premises), first)

    return decide


class Ballot(NamedTuple):
    """What a vote needs besides its rules, as arrays of shape (classes,)."""

    prior: Array
    """Votes that every row gets, so that ties go to the commoner class."""
    class_weights: Array
    unmatched: Array | None
    """The votes for a row that no rule matches. If None, the rules that match in part vote."""


def by_vote(matcher: Matcher, labels: Array, rules: Sequence[Rule], ballot: Ballot) -> Decide:
    """Decide by the vote of Grzymala-Busse's LERS system.

    Each matching rule gives its class support × length votes. If no rule matches a row, each rule
    gives its support once for each of its conditions that holds. That is unsound if limits have
    left rules out, so the classes of the training rows that no rule matched are used then.
    """
    prior = ballot.prior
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
        unmatched = np.flatnonzero(~votes.any(1))
        if ballot.unmatched is not None:
            votes[unmatched] = ballot.unmatched
        elif len(unmatched):
            passing = to_host(unpack(on, tile.bits))[:-1, unmatched]
            votes[unmatched] = passing.T @ partial[:-1]
        scores, reasons = votes + prior, HOST.full(tile.rows, len(rules))
        winners = (scores * ballot.class_weights).argmax(1)
        agrees = labels[rule] == winners[row]
        np.minimum.at(reasons, row[agrees], rule[agrees])
        return Decided(scores, winners, HOST.arange(tile.rows), reasons)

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


def bounded(scores: Array, class_weights: Array) -> tuple[Array, Array]:
    """Return the scores and the label of each pair of bounds, from their tallies with the prior.

    The label is the best class within the bounds. If they contradict each other, the classes
    between them still count as within.
    """
    classes = HOST.arange(len(class_weights))
    low, high = np.divmod(HOST.arange(len(scores))[:, None], len(classes))
    inside = (classes >= np.minimum(low, high)) & (classes <= np.maximum(low, high))
    # Classes beyond the bounds keep some probability, but never the largest.
    capped = np.minimum(scores, (scores * inside).max(1, keepdims=True) / 2)
    return np.where(inside, scores, capped), (scores * inside * class_weights).argmax(1)


def between_bounds(
    matcher: Matcher, labels: Array, rules: Sequence[Rule], scores: Array, best: Array
) -> Decide:
    """Decide by the bounds that the matching rules set. `scores` and `best` come from `bounded`."""
    find = bounds(matcher, labels, scores.shape[1], rules)
    low, high = np.divmod(HOST.arange(len(scores))[:, None], scores.shape[1])

    def decide(tile: Tile) -> Decided:
        cases, (at_least, at_most) = find(tile)
        is_capped = (best == high[:, 0])[cases] & (at_most < len(rules))
        uses_cap = (at_least == len(rules)) | (is_capped & (best != low[:, 0])[cases])
        return Decided(scores, best, cases, np.where(uses_cap, at_most, at_least))

    return decide
