"""Trimming a list of rules to those that correct more rows than they cost to write down.

This follows the principle of minimum description length. Naming a condition takes log2(number of
candidate conditions) bits, and listing an error takes bits too. Their ratio, scaled by how noisy
the table is, gives the *penalty*: the rows that a rule must correct for each of its conditions.
"""

import functools
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .candidates import ConditionPool, Evidence
from .space import Rows, Space

_CLEAN_PRICE, _NOISE_PRICE = 0.15, 0.9
"""The share of its bits that a condition must earn on a clean table, and the extra on noise."""
_READABILITY_MARGIN = 0.05
"""Prefer a list with no rule for the commonest class if it costs at most this share more."""
_PASSES = 3
_SURE_ODDS, _FEWEST_MENDED = 4, 2
_REMEMBERED_BITS = 1 << 30
"""Cache the covers of the drafts only if they fit in this many bits."""


class Draft(NamedTuple):
    """A candidate rule: its merit, its class, and its conditions as indices into the pool."""

    merit: float
    label: int
    tests: tuple[int, ...]


class Judgement(NamedTuple):
    """The outcome of one pass: the drafts that it keeps, and the rows that they get wrong."""

    worth: dict[int, float]
    """For the index of each kept draft, the rows that it corrects less its penalty."""
    errors: int


def trimmed(
    pool: ConditionPool, drafts: Sequence[Draft], most: int, evidence: Evidence
) -> list[Draft]:
    """Return the drafts that are worth keeping, at most `most`, in their given order of merit.

    Rows that no rule matches get the commonest class. Each pass builds the list from the bottom up,
    and judges a draft on the rows that the better rules of the previous pass leave to it. The
    errors of one pass set the penalty for the next.
    """
    space = pool.space
    totals = space.class_counts(space.everything)
    rows, default = sum(totals), space.classes[totals.index(max(totals))]
    remembered = len(drafts) if len(drafts) * space.size <= _REMEMBERED_BITS else 0
    cover_of = functools.lru_cache(remembered)(pool.cover)
    # A condition must correct more weight where the rows repeat each other's evidence.
    by_test = evidence.unit * evidence.effects[pool.limits[:, 0]]
    prices = np.concat([by_test, by_test[pool.opposed]]).tolist()
    lengths = [sum(map(prices.__getitem__, draft.tests)) for draft in drafts]

    def judge(among: Sequence[int], above: Sequence[int], penalty: float) -> Judgement:
        """Make one pass over the drafts in `among`, taking those in `above` to be in the list."""
        rests = [space.everything]
        for at in above:
            rests.append(rests[-1] & ~cover_of(drafts[at].tests))
        right, worth = default, {}
        for at in reversed(among):
            while len(rests) > 1 and above[len(rests) - 2] >= at:
                rests.pop()
            _, label, tests = drafts[at]
            changed = (right ^ space.classes[label]) & cover_of(tests)
            gain = _net_corrections(space, changed & rests[-1], right) - penalty * lengths[at]
            if gain > 0:
                right, worth[at] = right ^ changed, gain
        return Judgement(worth, rows - space.weight(right))

    def penalty_at(errors: int) -> float:
        """Return the penalty in rows: the bits of a condition over those of one more error."""
        unexplained = errors / max(1, rows - max(totals))
        price = (_CLEAN_PRICE + _NOISE_PRICE * unexplained) * math.log2(len(pool))
        odds = (rows - errors) / (errors + evidence.unit) * max(1, len(totals) - 1)
        return price / math.log2(max(odds, 2))

    everyone = range(len(drafts))
    verdict = judge(everyone, [], _CLEAN_PRICE)
    for _ in range(_PASSES):
        verdict = judge(everyone, sorted(verdict.worth), penalty_at(verdict.errors))
    # Rules for the commonest class act as exceptions, which make the rules below them hard to
    # read. So a list without them is tried too.
    if any(space.classes[drafts[at].label] == default for at in verdict.worth):
        others = [at for at in everyone if space.classes[drafts[at].label] != default]
        penalty = penalty_at(verdict.errors)
        plain = judge(others, others if len(others) <= remembered else [], penalty)
        plain = judge(others, sorted(plain.worth), penalty)
        costs = [
            it.errors + penalty * _size_in_conditions(it, lengths, evidence.unit)
            for it in (plain, verdict)
        ]
        verdict = plain if costs[0] <= costs[1] * (1 + _READABILITY_MARGIN) else verdict
    # A rule's worth depends on the others, so those over the limit go a few at a time.
    while True:
        size = min(len(verdict.worth), max(most, len(verdict.worth) * 7 // 8))
        kept = sorted(sorted(verdict.worth, key=verdict.worth.__getitem__, reverse=True)[:size])
        verdict = judge(kept, kept, penalty_at(verdict.errors) if size > most else 0)
        if len(verdict.worth) == size <= most:
            return [drafts[at] for at in kept]


def with_exceptions_first(
    pool: ConditionPool, drafts: Sequence[Draft], evidence: Evidence
) -> list[Draft]:
    """Move to the top each rule that is nearly always right where the rules above it overrule it.

    Merit favours large rules, so a small but certain exception would otherwise come too late.
    """
    space, rest, right = pool.space, pool.space.everything, 0
    first: list[Draft] = []
    others: list[Draft] = []
    for draft in drafts:
        cover, members = pool.cover(draft.tests), space.classes[draft.label]
        mended = space.weight(cover & ~rest & members & ~right)
        spoilt = space.weight(cover & right & ~members)
        is_exception = mended > _SURE_ODDS * spoilt + _FEWEST_MENDED * evidence.unit
        (first if is_exception else others).append(draft)
        right |= cover & rest & members
        rest &= ~cover
    return first + others


def _net_corrections(space: Space, changed: Rows, right: Rows) -> int:
    """Return the number of rows that a change corrects, less the number that it spoils."""
    return space.weight(changed) - 2 * space.weight(changed & right)


def _size_in_conditions(verdict: Judgement, lengths: Sequence[float], unit: float) -> float:
    """Return the size of a list in conditions, counting each conclusion as half of one."""
    return sum(lengths[at] + unit / 2 for at in verdict.worth)
