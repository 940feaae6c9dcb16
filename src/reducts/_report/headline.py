"""What a report says first: a sentence to act on, a few figures, and what to beware of."""

from typing import NamedTuple

import numpy as np

from .._search.result import Selection
from .._table.columns import percent, plural, rate
from .display import amount, up_to_one
from .figures import gains
from .findings import Findings
from .printing import leak_warnings

_TOP = 0.1
_MINORITY = 0.3
"""For a class below this share, ranking the rows says more than the share that is named right."""


class Headline(NamedTuple):
    sentence: str
    figures: list[tuple[str, str]]
    """Each with its meaning."""
    cautions: list[str]


def headline(found: Findings) -> Headline:
    chosen = found.models.chosen
    sentence, figures = _for_classes(found) if found.outcomes.classes else _for_number(found)
    others = len(found.models.columns.difference(chosen.names))
    added = f"; the models add {plural(others, 'stand-in')}" * bool(others)
    figures.append((f"{len(chosen)} of {len(found.table.names):,}", f"columns were chosen{added}"))
    cautions = leak_warnings(chosen) if isinstance(chosen, Selection) else []
    if not found.beats_chance:
        sentence = "No model is clearly better than a guess, so do not rely on them."
    return Headline(sentence, figures, cautions)


def _for_number(found: Findings) -> tuple[str, list[tuple[str, str]]]:
    best, target = found.scores[found.best], found.table.target
    error, guessed = amount(best["typical_error"]), amount(found.scores["guess"]["typical_error"])
    sentence = f"With the {found.best}, {target} is within {error} for half of the rows held back."
    return sentence, [
        (up_to_one(best["r2"]), "R², the share of the variance explained"),
        (error, "typical error"),
        (guessed, "typical error of guessing the mean"),
    ]


def _for_classes(found: Findings) -> tuple[str, list[tuple[str, str]]]:
    best, sizes, label = found.scores[found.best], found.outcomes.sizes, found.label
    auc = up_to_one(best["auc"]), "AUC, where 0.5 is chance and 1 is perfect"
    if label is None or sizes[label] > _MINORITY * sizes.sum():
        right, guessed = (percent(it["accuracy"], 1) for it in (best, found.scores["guess"]))
        sentence = f"With the {found.best}, {right} of the rows held back get the right class."
        guess = guessed, "right by always guessing the commonest"
        return sentence, [(right, "right on rows held back"), guess, auc]
    usual = sizes[label] / sizes.sum()
    (caught,) = gains(found.forecasts[found.best], label, np.array([_TOP]))
    sentence = (
        f"Ranked by the {found.best}, the top {percent(_TOP)} of the rows held back hold "
        f"{percent(caught)} of those with {found.sought}."
    )
    return sentence, [
        (rate(min(caught * usual / _TOP, 1)), f"of the top {percent(_TOP)} have {found.sought}"),
        (rate(usual), f"of all rows have {found.sought}"),
        auc,
    ]
