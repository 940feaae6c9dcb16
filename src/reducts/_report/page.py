"""One HTML file that needs no network, for a reader who has never heard of rough sets.

This module words the findings, and `templates/page.html` lays them out.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from .._backend.base import fetch
from .._models.rule import Condition, Rule
from .._search.result import Selection
from .._table.columns import percent, plural, rate, spelt
from .._version import __version__
from .bars import Bar, Painter
from .cards import card_lines, how_points_add, points_table
from .description import describe_reading
from .display import amount, some, up_to_one
from .figures import calibration, confusion, gains
from .findings import Findings
from .headline import headline
from .held_back import FOLDS, Fitted, rule_means
from .levels import Pool, level_name, pools_of
from .printing import HOW_RULES_DECIDE, sureness
from .rendering import rendered

_WORDS = {"=": "is", "!=": "is not", "<=": "is at most", ">": "is over", ">=": "is at least"}
_KINDS = {"whole": "number", "fractional": "number", "time": "date or time", "ordered": "grade"}
_MODELS = {"rules": "Rules", "scorecard": "Scorecard", "guess": "A guess"}
_FIGURES: dict[str, tuple[str, Callable[[float], str]]] = {
    "accuracy": ("Right, of all rows", lambda it: percent(it, 1)),
    "balanced_accuracy": ("Right, averaged over the classes", lambda it: percent(it, 1)),
    "auc": ("AUC: how often a row of a class ranks above another row", up_to_one),
    "r2": ("R²: the share of the variance explained", up_to_one),
    "typical_error": ("Typical error: half of the errors are smaller", amount),
}


class Grid(NamedTuple):
    """A table of text."""

    header: list[str]
    lines: list[list[str]]
    numbers: range
    """The columns that are aligned as numbers."""


class Panel(NamedTuple):
    column: str
    note: str
    bars: list[Bar]


def page(found: Findings, source: str) -> str:
    """Return the whole document. `source` is the name of the table's file, if it has one."""
    table, card, outcomes = found.table, found.models.scorecard, found.outcomes
    painter, overall, panels = _panels(found)
    models = [name for name in found.scores if name != "guess"]
    reading, notes = _reading(found)
    size = f"{plural(found.cases, 'row')}, {plural(len(table.names), 'column')}"
    return rendered(
        "page.html",
        target=table.target,
        size=f"{source}: {size}" if source else size,
        headline=headline(found),
        is_number=not outcomes.classes,
        sought=found.sought,
        folds=FOLDS,
        sampled=f"{len(outcomes.values):,}" * (len(outcomes.values) < found.cases),
        scores=_scores(found),
        curves={_MODELS[name]: _curve(found, name) for name in models if found.label is not None},
        calibrations={_MODELS[name]: _calibration(found, name) for name in models},
        by_class=_by_class(found) if outcomes.classes else None,
        best=found.best,
        card=None if card is None else _card(found),
        how_rules_decide=HOW_RULES_DECIDE[found.models.rules.method],
        rules=_rules(found),
        legend=painter.legend,
        is_stacked=painter.is_stacked,
        overall=overall,
        panels=panels,
        reading=reading,
        notes=notes,
        version=__version__,
    )


def _scores(found: Findings) -> Grid:
    lines = [
        [words, *(text(scores[figure]) for scores in found.scores.values())]
        for figure, (words, text) in _FIGURES.items()
        if figure in found.scores["rules"]
    ]
    return Grid(["", *map(_MODELS.__getitem__, found.scores)], lines, range(1, 4))


def _curve(found: Findings, model: str) -> str:
    """The points of a gains curve, in per cent."""
    shares = np.r_[np.arange(20) / 200, np.arange(10, 101) / 100]
    caught = gains(found.forecasts[model], found.label or 0, shares)
    return " ".join(f"{100 * x:.1f},{100 * y:.1f}" for x, y in zip(shares, caught, strict=True))


def _calibration(found: Findings, model: str) -> Grid:
    text = rate if found.outcomes.classes else amount
    bands = calibration(found.forecasts[model], found.label)
    lines = [[f"{band.rows:,.0f}", text(band.said), text(band.happened)] for band in bands]
    return Grid(["Rows", "Predicted", "Happened"], lines, range(3))


def _by_class(found: Findings) -> Grid:
    counts = confusion(found.forecasts[found.best])
    columns = map(fetch, (counts.diagonal(), counts.sum(1), counts.sum(0)))
    lines = [
        [spelt(value), f"{rows:,.0f}", rate(right / rows), rate(right / said) if said else "never"]
        for value, right, rows, said in zip(found.outcomes.classes, *columns, strict=True)
    ]
    return Grid([found.table.target, "Rows", "Found", "Right when named"], lines, range(1, 4))


def _card(found: Findings) -> dict[str, object]:
    card = found.models.scorecard
    assert card is not None
    header = [card.target] * (len(card.base) > 1) + ["Points", "When"]
    terms = Grid(header, card_lines(card), range(len(header) - 2, len(header) - 1))
    return {"terms": terms, "how": how_points_add(card), "chances": points_table(card)}


def _in_words(condition: Condition) -> str:
    if (words := _WORDS.get(condition.operator)) is None:
        return str(condition)
    return f"{condition.column} {words} {spelt(condition.value)}"


def _premise(rule: Rule) -> str:
    return " and ".join(map(_in_words, rule.conditions)) or "nothing above applies"


def _rules(found: Findings) -> Grid:
    model = found.models.rules
    shown = [*model, *[model.default] * (model.method == "covering")]
    if not found.outcomes.classes:
        means, reasons = rule_means(model, found.rows), model._reasons()
        places = [*range(len(model)), reasons.index(model.default)]
        lines = [
            [_premise(rule), amount(means[at]), f"{rule.covered:,.0f}"]
            for rule, at in zip(shown, places, strict=False)
        ]
        return Grid(["If", f"Mean {model.target}", "Rows"], lines, range(1, 3))

    def outcome(rule: Rule) -> str:
        if rule.risk is not None or not rule.covered:
            return rule.conclusion
        return (
            "possibly " * (rule.kind == "possible") + f"{rule.conclusion}: {rate(rule.confidence)}"
        )

    lines = [[_premise(rule), outcome(rule), f"{rule.covered:,.0f}"] for rule in shown]
    return Grid(["If", "Then", "Rows"], lines, range(2, 3))


def _panels(found: Findings) -> tuple[Painter, Bar, list[Panel]]:
    """Return the bar of all rows, and the bars of each column that matters."""
    outcomes, encoder = found.outcomes, found.rows.encoder
    conditions = [it for rule in found.models.rules for it in rule.conditions]
    notes, pools = _notes_on_columns(found.models), {}
    for name, attribute in zip(notes, encoder.find(list(notes), "subset"), strict=True):
        limits = [limit for it in conditions if it.column == name for limit in it.limits]
        pools[name] = pools_of(found.rows, attribute, outcomes, found.label, limits)
    sums = outcomes.sizes if outcomes.classes else np.array([outcomes.weights @ outcomes.values])
    overall = Pool("All rows", outcomes.weights.sum(), sums)
    is_ordered = encoder.decision.kind == "ordered" or encoder.decision.is_numeric
    drawn = [overall, *(pool for own in pools.values() for pool in own)]
    painter = Painter(outcomes.classes, found.label, is_ordered, drawn)
    panels = [Panel(name, notes[name], list(map(painter.bar, pools[name]))) for name in notes]
    return painter, painter.bar(overall), panels


def _notes_on_columns(models: Fitted) -> dict[str, str]:
    """What `select` says of each chosen column, and then of each stand-in that a model uses."""
    chosen = models.chosen
    notes = dict.fromkeys(chosen.names, "")
    if not isinstance(chosen, Selection):
        return notes
    for at, name in enumerate(chosen.names):
        share = percent(chosen.gains[at], 1) + " more" * bool(at)
        sure = sureness(chosen.p_values[at], chosen.candidates)
        others = some([other for other, taker in chosen.stand_ins if taker == name], 4)
        notes[name] = f"Explains {share} of the differences; {sure}."
        notes[name] += f" Stands in for {others}." * bool(others)
    for name, taker in chosen.stand_ins:
        if name in models.columns:
            notes[name] = f"Adds little to {taker}, but a model uses it."
    return notes


def _reading(found: Findings) -> tuple[Grid, list[str]]:
    """How each column was read. The models choose their own thresholds, so ranges replace cuts."""
    (columns, notes), encoder = describe_reading(found.table), found.table._stored.encoder
    lines = [[it.name, it.role, it.values, it.missing] for it in columns]
    for attribute, (at, column) in enumerate(zip(encoder.attributes, encoder.columns, strict=True)):
        if encoder.is_ordinal(attribute) and column.size > 2:
            first, last = (level_name(column, code) for code in (0, column.size - 1))
            lines[at][1:3] = _KINDS[column.kind], f"{first} to {last}"
    if not found.outcomes.classes:
        first, last = (level_name(encoder.decision, at) for at in (0, encoder.decision.size - 1))
        lines[encoder.options.decisions[0]][2] = f"{first} to {last}"
    return Grid(["Column", "Read as", "Values", "Gaps"], lines, range(3, 4)), notes
