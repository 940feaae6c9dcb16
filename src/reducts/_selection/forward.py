"""The search of `select`: add the column of best gain for as long as one beats chance.

1. Take the columns that the user included.
2. Test every candidate within the current strata of rows, and take the largest significant gain.
3. If that column makes an earlier, similar one needless, go back and take it in that one's place.
4. Split the strata by the column, merge those that predict alike, and go back to step 2.
5. If no column passes, look for a pair that passes together. If there is none, stop.

The *bar* is the deviate that a test must exceed. The full bar divides the significance level among
all tests of a round, as Bonferroni's correction does. A candidate is *proven* once it has passed
the full bar in any round. `statistics` defines gains and deviates.
"""

import math
from dataclasses import dataclass, replace
from itertools import compress
from statistics import NormalDist

import numpy as np

from .._backend.base import Array
from .._backend.progress import announce
from .._search.problem import Limits
from .._search.result import Action, StopReason
from .pairs import Sample
from .rounds import Round
from .start import Start
from .statistics import TESTS

_LEAST_SHARE = 0.007
"""A new gain must exceed this share of the gain so far.

On very many rows, even effects that are too small to matter are significant.
"""
_MOST_REPEATS = 2
"""How many steps in a row may take a column that is chosen already.

Merging strata loses some of a column's information, which taking it again can recover.
"""
_REPEAT_FIRST = 0.3
"""A chosen column is taken again if it offers this share of the best gain.

Otherwise a related column would be chosen for the information that merging lost.
"""
_RIVAL_SHARE = 0.6
"""A column is a *rival* of the one taken if it offered this share of its gain, and lost most."""
_FEWEST_TESTS = 100
"""However many columns are found, divide the level among at least this many tests, or all."""
_FEWEST_STRATA, _MOST_STRATA, _MOST_CELLS = 8, 256, 1 << 15
"""Limits on the number of strata after merging, and on strata × classes."""
_MOST_PAIRED_VALUES, _PAIRED_ROWS = 600, 1 << 14
"""The most runs of values in all, and the most rows, that the search for a pair looks at."""
_MOST_PAIRED_CLASSES = 64


@dataclass(frozen=True)
class Choice:
    """One step of the search: the column that was taken, and the evidence for it."""

    attribute: int
    gain: float
    """The gain, as a share of the total scatter of the classes."""
    deviate: float
    action: Action = "add"
    partner: int | None = None
    """The other column, if this one was taken as half of a pair."""


class Forward:
    """The state of one search. `run` fills `choices`, and adds a round after each choice."""

    def __init__(self, limits: Limits, start: Start, significance: float) -> None:
        rows, classes = start.encoder.totals.effective_size, limits.encoder.decision.size
        most = min(max(_FEWEST_STRATA, math.sqrt(rows * classes) / 2), _MOST_STRATA)
        self.most_strata = 1 << round(math.log2(min(most, max(2, _MOST_CELLS // classes))))
        self.limits, self.level = limits, significance
        self.tests = TESTS * len(limits.allowed)
        self.rounds = [Round.first(start, limits.allowed, self.most_strata)]
        self.choices: list[Choice] = []
        self.is_proven = self.passes(self.rounds[0])
        self.rivals: dict[int, int] = {}
        """For each rival, the step at which it lost. The round of that step keeps its strata."""
        self.replaced: list[int] = []
        """The columns that gave way to a rival, and so are not taken again."""
        self.remarks: list[str] = []

    @property
    def chosen(self) -> list[int]:
        """The distinct attributes taken so far, in the order in which they were first taken."""
        return list(dict.fromkeys(choice.attribute for choice in self.choices))

    @property
    def shares(self) -> list[float]:
        return self._shares(self.choices)

    def _shares(self, choices: list[Choice]) -> list[float]:
        """Return what each step explains of the classes' scatter. Their sum is at most 1.

        Merging the strata loses some of what earlier steps explained, and a later gain may only win
        that back. So a gain is discounted where the strata leave more than those steps did.
        """
        shares, left = [], 1.0
        for choice, round_ in zip(choices, self.rounds, strict=False):
            discount = min(1, left / max(round_.left, 1e-12)) ** 2
            shares.append(min(choice.gain * discount, left))
            left -= shares[-1]
        return shares

    def passes(self, round_: Round) -> Array:
        """Return a flag for each candidate: whether any of its tests passes the full bar."""
        return (round_.deviates > self._bar(self.tests)).any(0)

    def sample(self, attributes: list[int], most: int) -> Sample:
        now = self.rounds[-1]
        return Sample.of(now.strata, now.columns.totals, attributes, most)

    def run(self, enough: float = math.inf) -> StopReason:
        """Search to the end, or until the shares add up to `enough`. Return why it stopped."""
        most = self.limits.max_attributes
        for attribute in self.limits.include:
            self._take(Choice(attribute, *self.rounds[-1].surest(attribute), "include"))
        while room := math.inf if most is None else most - len(self.chosen):
            announce(f"choosing attribute {len(self.chosen) + 1}")
            if choice := self._best():
                if enough <= 1 and sum(self._shares([*self.choices, choice])) >= enough:
                    return "full_score"
                if not self._take_in_place_of_another(choice.attribute):
                    self._take(choice)
            elif room < 2 or not self._take_pair():
                return "chance"
        return "max_attributes"

    def _bar(self, tests: float) -> float:
        """Return the deviate to exceed if the level is divided among this many tests."""
        return -NormalDist().inv_cdf(min(self.level / tests, 0.5))

    def _take(self, choice: Choice, following: Round | None = None) -> None:
        """Record a choice and the round after it, which is computed unless it is given."""
        following = following or self.rounds[-1].after(choice.attribute, self.most_strata)
        now, step = self.rounds[-1], len(self.choices)
        before, after = now.gains.max(0), following.gains.max(0)
        is_rival = (before > _RIVAL_SHARE * choice.gain) & (2 * after < before)
        is_rival[now.columns.slot[choice.attribute]] = False
        is_open = (
            choice.action == "add"
            and choice.partner is None
            and choice.attribute not in self.chosen
        )
        rivals = list(compress(self.limits.allowed, is_rival)) if is_open else []
        self.rivals = dict.fromkeys(rivals, step) | self.rivals
        # Other earlier rounds keep only their gains and deviates, so their strata are freed.
        self.rounds[-1:] = (
            replace(now, strata=now.strata if rivals else following.strata, table=None),
            following,
        )
        self.is_proven |= self.passes(following)
        self.choices.append(choice)

    def _take_in_place_of_another(self, attribute: int) -> bool:
        """Take a rival at the step where it lost, if the winner then adds nothing. Say if so."""
        if (step := self.rivals.pop(attribute, None)) is None or attribute in self.chosen:
            return False
        then, winner = self.rounds[step], self.choices[step].attribute
        instead = then.after(attribute, self.most_strata)
        if instead.surest(winner)[1] > self._bar(TESTS):
            return False
        self.rounds, self.choices = self.rounds[: step + 1], self.choices[:step]
        self.rivals = {rival: lost for rival, lost in self.rivals.items() if lost < step}
        self.replaced.append(winner)
        self._take(Choice(attribute, *then.surest(attribute)), instead)
        return True

    def _best(self) -> Choice | None:
        """Return the choice with the largest significant gain, or None.

        Each column found makes another likelier, so the bar falls, as in Benjamini and Hochberg's
        rule. A proven column is not noise, and need only show that it adds to the chosen ones. So
        for those, the level is divided only among the other proven columns.
        """
        now, chosen = self.rounds[-1], self.chosen
        own, barred = ([now.columns.slot[a] for a in it] for it in (chosen, self.replaced))
        found = sum(choice.action == "add" for choice in self.choices)
        bars = np.full(
            len(self.is_proven),
            self._bar(max(self.tests / (1 + found), min(self.tests, _FEWEST_TESTS))),
        )
        if chosen:
            waiting = int(self.is_proven.sum()) - len(chosen)
            bars[self.is_proven] = self._bar(max(1, TESTS * max(1, waiting) / len(chosen)))
            is_spent = len(chosen) == len({it.attribute for it in self.choices[:-_MOST_REPEATS]})
            bars[own], bars[barred] = math.inf if is_spent else self._bar(1), math.inf
        least = max(_LEAST_SHARE * sum(choice.gain for choice in self.choices), 1e-12)
        gains = np.where((now.deviates > bars) & (now.gains > least), now.gains, 0)
        if not gains.any():
            return None
        if gains[:, own].max(initial=0) > _REPEAT_FIRST * gains.max():
            gains[:, np.isin(np.arange(len(bars)), own, invert=True)] = 0
        at = divmod(int(gains.argmax()), gains.shape[1])
        return Choice(self.limits.allowed[at[1]], float(gains[at]), float(now.deviates[at]))

    def _take_pair(self) -> bool:
        """Take two columns that predict only together, as in a parity. Return whether any did.

        The best pair is found on a sample of the rows, and then confirmed on all of them.
        """
        now = self.rounds[-1]
        if len(runs := self._runs_to_pair()) < 2:
            return False
        widths = [int(run[-1]) + 1 for run in runs.values()]
        sample = self.sample(list(runs), _PAIRED_ROWS)
        codes = [run[codes] for run, codes in zip(runs.values(), sample.codes, strict=True)]
        left, right, deviate = replace(sample, codes=np.array(codes)).best_pair(
            widths, now.columns.weights
        )
        first, second, bar = list(runs)[left], list(runs)[right], self._bar(4 * len(runs) ** 2)
        if deviate <= bar:
            return False
        between = now.after(first, _MOST_PAIRED_VALUES, by_runs=True)
        gain, confirmed = between.surest(second)
        if confirmed > bar:
            self._take(Choice(first, 0.0, confirmed, partner=second), between)
            self._take(Choice(second, gain, confirmed, partner=first))
        return confirmed > bar

    def _runs_to_pair(self) -> dict[int, Array]:
        """Return the runs of the columns among which to seek a pair, or remark that none is sought.

        If the quartiles of the ordered columns are too many, their halves are used.
        """
        columns = self.rounds[-1].columns
        unproven = sorted(
            set(compress(self.limits.allowed, ~self.is_proven)).difference(self.chosen)
        )
        if len(unproven) < 2:
            return {}
        if len(columns.weights) <= _MOST_PAIRED_CLASSES and len(unproven) <= _MOST_PAIRED_VALUES:
            for halves in (False, True):
                runs = {a: run for a in unproven if (run := columns.runs(a, halves=halves))[-1]}
                if sum(run[-1] + 1 for run in runs.values()) <= _MOST_PAIRED_VALUES:
                    return runs
        self.remarks = [
            "Pairs of columns that predict only together were not sought. That is done for up to "
            f"{_MOST_PAIRED_VALUES // 2} unrelated columns of two values or of numbers, fewer of "
            f"more values, and up to {_MOST_PAIRED_CLASSES} classes."
        ]
        return {}
