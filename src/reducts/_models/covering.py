"""Sequential covering: a list of sure rules that tolerates noise.

1. For one class at a time, grow a rule by adding the condition of highest FOIL gain.
2. Cut the rule back to its prefix of highest merit, and drop the conditions that it does not need.
3. Set aside the rows of the class that it covers, and repeat until new rules are useless.
4. Sort these rules and their prefixes, the *drafts*, by merit, and keep the best (`trimming`).
5. Strike out the columns that tell no more than chance, and trim again.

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
import math
import operator
from collections.abc import Iterator, Sequence
from itertools import accumulate, chain

import numpy as np

from .._backend.base import Array
from .._backend.executor import checkpoint, run
from .._table.logarithms import Logarithms
from .candidates import ConditionPool, Tests
from .pricing import Pricing
from .recounting import Recounter
from .space import Rows, RuleLimits
from .trimming import Draft, trimmed, with_exceptions_first

_PRIOR_ROWS = 2
"""The m of the m-estimate, by which rules are cut back and ordered."""
_ERRORS_PER_CONDITION = 0.75
"""Each condition was the best of many, so it hides about this many errors."""
_NATS_PER_CONTEXT = 3.5
"""How much more a condition must gain, to be beyond chance, among the rows that another covers."""
_MOST_FAILURES = 2
"""Stop drafting rules for a class after this many useless ones in a row."""
_MOST_RULES_PER_CLASS = 1 << 11
"""A rule must cover at least the rows of its class divided by this number."""
_LARGE_CLASS, _NATS_PER_SHARE = 1 << 13, 1.5
"""In a large class, a measurement's threshold must gain so many nats per case of that least cover.

Thresholds could otherwise peel sliver after sliver off a noisy boundary. That takes most of the
time, and hardly any such rule outlives trimming.
"""
_MOST_FAILURES_IF_LARGE = 4
"""Rules that this stops short fail more often, so their class gets more tries."""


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
        cases = int(self.weight(self.members) / case)
        self.least_gains, self.most_failures = None, _MOST_FAILURES
        if cases >= _LARGE_CLASS and pool.are_measured.any():
            nats = _NATS_PER_SHARE * (cases // _MOST_RULES_PER_CLASS) * case
            self.least_gains = int(nats * logs.unit / math.log(2)) * pool.are_measured
            self.most_failures = _MOST_FAILURES_IF_LARGE
        self.in_favour = Recounter(pool.space, pool.counts)
        # Rows of other classes are never set aside, so their counts under a prefix can be cached.
        remembered = pool.space.on.large_tile // (4 * len(pool))
        self.against = functools.lru_cache(remembered)(self._against)

    def merit(self, right: int, wrong: int, length: int) -> float:
        """Return the merit of a rule with `length` conditions and these counts of covered rows."""
        return (right + self.prior) / (
            right + wrong + self.case * (_PRIOR_ROWS + _ERRORS_PER_CONDITION * length)
        )

    def drafts(self, most: float = math.inf) -> Iterator[Draft]:
        """Yield the rules of the class and their prefixes, if they are accurate and large enough.

        At most `most` rules are grown. The prefixes are included because on noisy data they are
        often all that holds up.
        """
        todo, failures, seen = self.members, 0, set[frozenset[int]]()
        is_binary = len(self.pool.space.classes) == 2
        while (
            failures < self.most_failures
            and (most := most - 1) >= 0
            and (tests := self._simplified(self._grow(todo)))
        ):
            checkpoint()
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
            in_favour, against = self.in_favour(tests, todo), self.against(tests)
            gains = logs.of_ratio(right + wrong, right) - logs.of_ratio(
                in_favour + against, in_favour
            )
            gains *= in_favour if self.least == 1 else in_favour * (in_favour >= self.least)
            if self.least_gains is not None:
                gains *= gains >= self.least_gains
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


def _learners(pricing: Pricing, sizes: RuleLimits) -> list[Learner]:
    pool, unit = pricing.pool, pricing.evidence.unit
    return [
        Learner(pool, pricing.logs, label, sizes, unit) for label in range(len(pool.space.classes))
    ]


def first_drafts(pricing: Pricing, sizes: RuleLimits) -> list[Tests]:
    """Return each class's first rule, and its prefixes. They show whether covering would pay."""
    learners = _learners(pricing, sizes)
    return [draft.tests for learner in learners for draft in learner.drafts(1)]


def covering(pricing: Pricing, sizes: RuleLimits, *, is_tested: bool) -> list[Tests]:
    """Return a list of sure rules. If `is_tested`, columns that only fit noise are struck out."""
    pool, evidence = pricing.pool, pricing.evidence
    on = pool.space.on.threaded(pool.space.size >= pool.space.on.tuning.rows_for_threads)
    drafts = list(chain(*run(on, lambda it: list(it.drafts()), _learners(pricing, sizes))))
    drafts.sort(key=lambda draft: -draft.merit)
    kept = trimmed(pool, drafts, sizes.rules, evidence)
    if is_tested and (weak := _weak_attributes(pricing, kept)):
        is_strong = ~np.isin(pool.attributes, weak)
        stripped = (it._replace(tests=tuple(t for t in it.tests if is_strong[t])) for it in kept)
        kept = trimmed(pool, [draft for draft in stripped if draft.tests], sizes.rules, evidence)
    lifted = with_exceptions_first(pool, kept, evidence)
    return [draft.tests for draft in lifted]


def _weak_attributes(pricing: Pricing, drafts: Sequence[Draft]) -> list[int]:
    """Return the attributes in use that neither alone nor in any rule tell more than chance.

    A condition is judged on the rows that the rule's other conditions cover.
    """
    pool, is_strong = pricing.pool, pricing.established.copy()
    for _, label, tests in drafts:
        members = pool.space.classes[label]
        for test in (test for test in tests if not is_strong[pool.attributes[test]]):
            wider = pool.cover([other for other in tests if other != test])
            totals, inside = (
                np.array([pool.space.weight(rows & members), pool.space.weight(rows & ~members)])
                for rows in (wider, wider & pool.passing(test))
            )
            bar = (
                pricing.bars[test]
                + (len(tests) - 1) ** 0.5 * _NATS_PER_CONTEXT
                + math.log(len(drafts))
            )
            is_strong[pool.attributes[test]] = pricing.gains(inside, totals) > bar
    used = {int(pool.attributes[test]) for draft in drafts for test in draft.tests}
    return [attribute for attribute in used if not is_strong[attribute]]
