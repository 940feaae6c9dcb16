"""The "covering" learner: a short list of rules that tolerates noise.

1. For one class at a time, grow a rule by adding the condition of highest FOIL gain.
2. Cut the rule back to its prefix of highest merit, and drop the conditions that it does not need.
3. Set aside the rows of the class that it covers, and repeat until new rules are useless.
4. Sort these rules and their prefixes, the *drafts*, by merit, and keep the best (`trimming`).
5. Move the thresholds in use to where the classes change (`sharpening`).

Let a rule cover p rows of its class and n other rows, and p' and n' with one more condition. Then::

    FOIL gain = p' (log(p' / (p' + n')) − log(p / (p + n)))
    merit     = (p + m × the share of the class) / (p + n + m + 0.75 × conditions),    m = 2

While a rule grows, p counts only rows that are not yet set aside. The merit is an m-estimate of
precision, with a charge for each condition.

References
----------
Quinlan, J. R. (1990). Learning logical definitions from relations. Machine Learning 5, 239–266.

Cestnik, B. (1990). Estimating probabilities: a crucial task in machine learning. Proceedings of the
European Conference on Artificial Intelligence, 147–149.
"""

import functools
import operator
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import accumulate
from typing import TypeAlias

from .._backend.base import HOST, Array, fetch
from .._backend.primitives import take
from .._backend.tallies import count
from .._table.encoder import Encoder
from .._table.logarithms import Logarithms, logarithms
from .._table.partition import Codes
from .candidates import ConditionPool, Evidence, candidates, sampled_cases
from .sharpening import sharpened
from .space import Found, Induced, Rows, RuleLimits, make_space
from .trimming import Draft, trimmed

_PRIOR_ROWS = 2
"""The m of the m-estimate, by which rules are cut back and ordered."""
_ERRORS_PER_CONDITION = 0.75
"""Each condition was the best of many, so it hides about this many errors."""
_MOST_FAILURES = 2
"""Stop drafting rules for a class after this many useless ones in a row."""
_MOST_RULES_PER_CLASS = 1 << 11
"""A rule must cover at least the rows of its class divided by this number."""
_ENOUGH_ROWS, _ENOUGH_OF_A_CLASS = 1 << 16, 1 << 10
"""A sample keeps at least this many rows in all, and about this many of the second class."""
Tests: TypeAlias = tuple[int, ...]
"""A rule's conditions, as indices into a `ConditionPool`."""


class Learner:
    """Drafts the rules of one class. `case` is the weight of one independent row."""

    def __init__(
        self, pool: ConditionPool, logs: Logarithms, label: int, sizes: RuleLimits, case: float
    ) -> None:
        self.pool, self.logs, self.label, self.sizes = pool, logs, label, sizes
        self.case = case
        self.members = pool.space.classes[label]
        self.others = pool.space.everything ^ self.members
        self.weight = pool.space.weight
        self.prior = (
            case * _PRIOR_ROWS * self.weight(self.members) / self.weight(pool.space.everything)
        )
        self.least = max(sizes.support, self.weight(self.members) // _MOST_RULES_PER_CLASS)
        # Rows of other classes are never set aside, so their counts under a prefix can be cached.
        remembered = pool.space.on.large_tile // (4 * len(pool))
        self.against = functools.lru_cache(remembered)(self._against)

    def merit(self, right: int, wrong: int, length: int) -> float:
        """Return the merit of a rule with `length` conditions and these counts of covered rows."""
        return (right + self.prior) / (
            right + wrong + self.case * (_PRIOR_ROWS + _ERRORS_PER_CONDITION * length)
        )

    def drafts(self) -> Iterator[Draft]:
        """Yield the rules of the class and their prefixes, if they are accurate and large enough.

        The prefixes are included because on noisy data they are often all that holds up.
        """
        todo, failures, seen = self.members, 0, set[frozenset[int]]()
        is_binary = len(self.pool.space.classes) == 2
        while failures < _MOST_FAILURES and (tests := self._simplified(self._grow(todo))):
            covers = accumulate(map(self.pool.passing, tests), operator.and_)
            for length, cover in enumerate(covers, 1):
                if (prefix := frozenset(tests[:length])) not in seen or length == len(tests):
                    right, wrong = self._right_and_wrong(cover)
                    is_likely = right * (1 if is_binary else 2) > wrong
                    if is_likely and right >= self.least and prefix not in seen:
                        yield Draft(self.merit(right, wrong, length), self.label, tests[:length])
                    seen.add(prefix)
            new, todo = self.weight(todo & cover), todo & ~cover
            is_useful = new >= 2 * self.case and new + 2 * self.prior > wrong + self.case
            failures = 0 if is_useful else failures + 1

    def _right_and_wrong(self, cover: Rows) -> tuple[int, int]:
        """Return how many of the rows are in the class, and how many are not."""
        return self.weight(cover & self.members), self.weight(cover & self.others)

    def _against(self, tests: Tests) -> Array:
        """Return, for each condition, how many rows of other classes pass both it and `tests`."""
        return self.pool.counts(self.others & self.pool.cover(tests))

    def _grow(self, todo: Rows) -> Tests:
        """Grow a rule for `todo` by FOIL gain, and return its best prefix by merit."""
        logs, tests, best, length = self.logs, tuple[int, ...](), 0.0, 0
        right, wrong = self.weight(todo), self.weight(self.others)
        # Stop once dropping every wrong row could not beat the best prefix.
        while len(tests) < self.sizes.length and self.merit(right, 0, len(tests) + 1) > best:
            in_favour, against = self.pool.counts(todo), self.against(tests)
            gains = logs.of_ratio(right + wrong, right) - logs.of_ratio(
                in_favour + against, in_favour
            )
            gains *= in_favour if self.least == 1 else in_favour * (in_favour >= self.least)
            if (most := gains[gains.argmax()]) <= 0:
                break
            # Of thresholds that do equally well, the middle one leaves the widest margins.
            ties = (gains == most).nonzero()[0]
            test = int(ties[len(ties) // 2])
            tests, right, wrong = (*tests, test), int(in_favour[test]), int(against[test])
            todo &= self.pool.passing(test)
            if (merit := self.merit(right, wrong, len(tests))) > best:
                best, length = merit, len(tests)
        return tests[:length]

    def _simplified(self, tests: Tests) -> Tests:
        """Drop conditions one at a time, for as long as that does not lower the merit."""
        while len(tests) > 1:
            passing = list(map(self.pool.passing, tests))
            before = list(accumulate(passing, operator.and_, initial=self.pool.space.everything))
            after = list(accumulate(passing[:0:-1], operator.and_))[::-1]
            # Dropping the last condition gives a prefix, and those have been judged already.
            shorter = map(operator.and_, before, after)
            merits = [
                self.merit(*self._right_and_wrong(cover), len(tests) - 1) for cover in shorter
            ]
            if max(merits) < self.merit(*self._right_and_wrong(before[-1]), len(tests)):
                break
            worst = merits.index(max(merits))
            tests = tests[:worst] + tests[worst + 1 :]
        return tests


def covering(
    encoder: Encoder, codes: Codes, attributes: Sequence[int], sizes: RuleLimits, evidence: Evidence
) -> Induced:
    """Induce a list of rules in which the first match decides.

    Each rule's tally counts the rows that it is the first to match. One more tally follows, for the
    rows that no rule matches.
    """
    sample = _sample(codes, encoder.totals.cases)
    pool = candidates(encoder, sample, attributes, evidence)
    logs = logarithms(HOST, pool.space.weight(pool.space.everything), pool.space.size)
    labels = range(codes.classes)
    drafts = [
        draft
        for label in labels
        for draft in Learner(pool, logs, label, sizes, evidence.unit).drafts()
    ]
    drafts.sort(key=lambda draft: -draft.merit)
    kept = trimmed(pool, drafts, sizes.rules, evidence)
    if (sharper := sharpened(encoder, sample, pool, kept, evidence.unit)) is not pool:
        supports = (sharper.cover(it.tests) & pool.space.classes[it.label] for it in kept)
        if min(map(pool.space.weight, supports)) >= sizes.support:
            # Trim again, since some rules only made up for a threshold that was slightly off.
            pool, kept = sharper, trimmed(sharper, kept, sizes.rules, evidence)
    if sample is not codes:
        pool = replace(pool, space=make_space(codes, pool.limits))
    space, rest, found, tallies = pool.space, pool.space.everything, [], []
    for draft in kept:
        cover = pool.cover(draft.tests)
        found.append(Found([*map(pool.test, draft.tests)], draft.label, space.class_counts(cover)))
        tallies.append(space.class_counts(rest & cover))
        rest &= ~cover
    return Induced(found, [*tallies, space.class_counts(rest)])


def _sample(codes: Codes, rows: int) -> Codes:
    """Return an evenly spread sample of a large table, or else the table itself.

    More rows give more rules, each slower to find, but hardly better ones. The sample is larger, up
    to the whole table, if the second largest class is rare. `rows` is the number of cases.
    """
    on = codes.on
    if rows < 2 * _ENOUGH_ROWS:
        return codes
    runner_up = sorted([0, *fetch(count(on, codes.labels, codes.classes, codes.cases.counts))])[-2]
    if (stride := min(rows // _ENOUGH_ROWS, runner_up // _ENOUGH_OF_A_CLASS)) < 2:
        return codes
    some, cases = sampled_cases(codes, rows // stride)
    columns, labels = take(on, codes.columns, some, 1), take(on, codes.labels, some)
    return Codes(on, columns, codes.widths, labels, codes.classes, cases)
