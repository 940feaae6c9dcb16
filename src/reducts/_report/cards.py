"""A scorecard in words, for its printed form and for the web page."""

import math

import numpy as np

from .._models.scorecard import Scorecard
from .._table.columns import rate, spelt

_MOST_TOTALS = 8
"""The most columns in the table from points to probability."""


def card_lines(card: Scorecard) -> list[list[str]]:
    """Return each term's points and premise, after its class if there are several cards."""
    units = {it.name: it.column.notation.unit or "" for it in card._model.schema.columns.values()}
    lines, has_classes = [], len(card.base) > 1
    for decision, base in card.base.items():
        own = [[f"{base:,}", "to start with"]] * (len(card.classes) != 2)
        terms = (term for term in card if term.decision == decision)
        own += [[f"{term.points:+,}", term._clause(units)] for term in terms]
        lines += [
            [spelt(decision) * (not at), *line] if has_classes else line
            for at, line in enumerate(own)
        ]
    width = max((len(line[-2]) for line in lines), default=0)
    return [[*line[:-2], line[-2].rjust(width), line[-1]] for line in lines]


def how_points_add(card: Scorecard) -> str:
    """Tell the reader what to do with the points."""
    steps = " A part of a step counts as a whole one." * any(term.step is not None for term in card)
    if not card:
        return f"No column predicts {card.target} better than chance would."
    if not card.classes:
        return f"The points add up to the predicted {card.target}.{steps}"
    if len(card.classes) != 2:
        return f"Add up the points of each class. The highest total is the likeliest.{steps}"
    (decision,) = card.base
    return f"Add up the points.{steps} The chance that {card.target} is {spelt(decision)}:"


def points_table(card: Scorecard) -> list[tuple[str, str]]:
    """For two classes, return round totals that training rows reach, with their chances."""
    if len(card.classes) != 2 or not card:
        return []
    model = card._model
    (low, high), (base,), (label,) = model.usual, model.bases, model.labels
    # Beyond these totals the chance is under one in a thousand, or that close to certain.
    near = max(low, -100 - base), min(high, 100 - base)
    low, high = near if near[0] < near[1] else (low, high)
    step = next((it for it in (1, 2, 5, 10, 20) if high - low < it * (_MOST_TOTALS - 1)), 30)
    totals = np.arange(math.floor(low / step), math.ceil(high / step) + 1) * step
    chances = model.probabilities(totals[:, None] + base)[:, label]
    return [(f"{total:,}", rate(it)) for total, it in zip(totals, chances, strict=True)]
