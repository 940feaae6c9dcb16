"""Running the search of `select` and turning its steps into a `Selection`.

A *stand-in* is a column that was left out because a related, chosen column tells most of what it
would. A *leak* is a column that gives the decision away, because it was recorded after it.
"""

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import accumulate

import numpy as np

from .._search.problem import Limits
from .._search.result import Selection, Step
from .._table.columns import listing
from .coarse import FEWEST_ROWS_PER_LEVEL, most_levels
from .forward import Choice, Forward
from .start import Start
from .statistics import TESTS

_COMPARED_ROWS = 1 << 11
"""The size of the sample on which two columns are tested for being related."""
_NEARLY_DECIDES, _DECIDES = 0.8, 0.95
"""Shares of the classes' scatter, by which a leak is recognised."""


def select_columns(limits: Limits, start: Start, significance: float) -> Selection:
    """Run the search, drop the last columns as far as `epsilon` allows, and report the result.

    A column that was taken more than once is listed once, with the sum of its gains.
    """
    encoder, search = limits.encoder, Forward(limits, start, significance)
    reason, choices = search.run(), dict[int, Choice]()
    for choice, share in zip(search.choices, search.shares, strict=True):
        earlier = choices.get(choice.attribute, replace(choice, gain=0.0))
        choices[choice.attribute] = replace(earlier, gain=earlier.gain + float(share))
    scores = [min(score, 1.0) for score in accumulate(it.gain for it in choices.values())]
    kept, full = list(choices.values()), scores[-1] if scores else 0.0
    while limits.epsilon and kept and kept[-1].action == "add":
        fewer = kept[: -1 if kept[-1].partner is None else -2]
        if sum(choice.gain for choice in fewer) < (1 - limits.epsilon) * full:
            break
        kept, reason = fewer, "epsilon"
    chosen, score = [choice.attribute for choice in kept], scores[len(kept) - 1] if kept else 0.0

    def step(choice: Choice, score: float) -> Step:
        note = "" if choice.partner is None else f"only with {encoder.name_of(choice.partner)}"
        one = [choice.attribute]
        return Step(choice.action, encoder.positions(one), encoder.names(one), score, note)

    described = limits.described(chosen)
    described["remarks"] += (*start.remarks, *_pooling_remarks(limits, start), *search.remarks)
    return Selection(
        **described,
        leaks=encoder.names(_leaks(search, start, chosen)),
        method="select",
        measure="explained",
        core=(),
        score=score,
        full_score=full,
        is_reduct=False,
        stop_reason=reason,
        steps=tuple(map(step, kept, scores)),
        given_up=1 - score / full if full else 0.0,
        discretized=(encoder.options.target,) * bool(encoder.class_bins),
        gains=tuple(choice.gain for choice in kept),
        p_values=tuple(min(1.0, TESTS * math.erfc(c.deviate / math.sqrt(2)) / 2) for c in kept),
        stand_ins=tuple(
            (encoder.name_of(a), encoder.name_of(b)) for a, b in _stand_ins(search, chosen)
        ),
    )


def _leaks(search: Forward, start: Start, chosen: list[int]) -> list[int]:
    """Return the columns that alone nearly decide the class, if all the others together do not."""
    limits, gains = search.limits, search.rounds[0].gains.max(0)
    best = int(gains.argmax())
    if gains[best] < _NEARLY_DECIDES or not search.passes(search.rounds[0])[best]:
        return []
    suspects = [limits.allowed[at] for at in sorted({best, *np.flatnonzero(gains > _DECIDES)})]
    others = [attribute for attribute in limits.allowed if attribute not in suspects]
    if not others or not set(suspects).intersection(chosen):
        return []
    enough = _NEARLY_DECIDES * gains[best]
    if gains[np.isin(limits.allowed, others)].max() >= enough:
        return []
    without = Forward(Limits(limits.encoder, others), start, search.level)
    return [] if without.run(enough) == "full_score" or sum(without.shares) >= enough else suspects


def _pooling_remarks(limits: Limits, start: Start) -> list[str]:
    """Tell of the columns with too many categories to keep all that are common enough to test."""
    plan, columns = start.coarsening, limits.encoder.columns
    crowded = [
        attribute
        for attribute in limits.allowed
        if columns[attribute].size > most_levels(limits.encoder) and not plan.ordinal[attribute]
    ]
    if not crowded or plan.least <= FEWEST_ROWS_PER_LEVEL:
        return []
    names = listing(limits.encoder.names(crowded))
    return [f"In {names}, the values with fewer than {plan.least:,} rows were taken together."]


def _stand_ins(search: Forward, chosen: list[int]) -> list[tuple[int, int]]:
    """Return the pairs of a stand-in and the chosen column that displaced it.

    The two must be related, since a column that explains nearly everything takes away the gain of
    unrelated columns too.
    """
    pairs = list(_displaced(search, chosen))
    attributes = sorted({attribute for pair in pairs for attribute in pair})
    if not pairs:
        return []
    sample = search.sample(attributes, _COMPARED_ROWS)
    return [pair for pair in pairs if sample.are_related(*map(attributes.index, pair))]


def _displaced(search: Forward, chosen: list[int]) -> Iterator[tuple[int, int]]:
    """Yield each unchosen column that lost most of its gain to one chosen column, with that one.

    Only columns that beat chance alone count, and the largest first gain comes first.
    """
    gains = np.array([round_.gains.max(0) for round_ in search.rounds])
    losses, alone = gains[:-1] - gains[1:], search.passes(search.rounds[0]).nonzero()[0]
    for slot in sorted(alone if chosen else (), key=lambda slot: -gains[0, slot]):
        attribute, step = search.limits.allowed[slot], losses[:, slot].argmax()
        taker = search.choices[step].attribute
        if attribute not in chosen and taker in chosen and 2 * losses[step, slot] > gains[0, slot]:
            yield attribute, taker
