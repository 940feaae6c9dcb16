"""What tables and results print: one function for each type, which makes a `Printout` of it."""

import math
from collections.abc import Sequence
from functools import singledispatch

from .._backend.base import to_host
from .._methods.approximations import Approximations
from .._methods.exact import Verdict
from .._models.rule_set import RuleSet
from .._models.scorecard import Scorecard
from .._nominal.stability import StableRanking
from .._ordered.conflict_report import Conflict, ConflictReport
from .._search.result import Reduct, Selection
from .._table.columns import Value, percent, plural
from .._table.table import Table
from .cards import card_lines, how_points_add, points_table
from .description import describe, left_out
from .display import Printout, figure, some

_STOP_REASONS = {
    "epsilon": "it is within epsilon of the full score",
    "max_attributes": "it reached max_attributes",
    "min_gain": "the next gain is below tau",
    "low_mfdr": "the next attribute's MFDR is below alpha × Q3",
    "no_candidates": "no candidates were left",
    "relevance": "the remaining attributes add too little information",
    "time_limit": "time ran out",
}
_VOTING = "Matching rules vote; if none matches a row, those that match in part do."
HOW_RULES_DECIDE = {
    "covering": "The first rule that matches a row decides.",
    "lem2": _VOTING,
    "local": _VOTING,
    "domlem": "A row gets a class between the highest and the lowest that its rules allow.",
}


@singledispatch
def printout_of(result: object) -> Printout:
    """What a result prints. The functions below give it for each type of result."""
    raise TypeError(f"there is no report for a {type(result).__name__}")


@printout_of.register
def _table(table: Table) -> Printout:
    found = describe(table)
    header = ["column", "role", "if ordered", "missing", "levels or cuts"]
    lines = [[it.name, it.role, it.direction, it.missing, it.values] for it in found.columns]
    return Printout(found.size, header, lines, [*found.notes, found.consistency])


@printout_of.register
def _reduct(result: Reduct) -> Printout:
    verdict = "a reduct" if result.is_reduct else "not a reduct"
    title = f"{result.method}: {len(result)} of {plural(result.candidates, 'attribute')}, {verdict}"
    lines = [[s.action, some(s.names, 4), figure(s.score), s.note] for s in result.steps]
    notes = [
        f"{f'Deciding {result.target}' if result.target else 'Telling rows apart'}, "
        f"{result.measure}: {figure(result.score)}, and {figure(result.full_score)} with all "
        f"attributes. The core has {plural(len(result.core), 'attribute')}."
    ]
    if result.stop_reason in _STOP_REASONS:
        notes.append(f"Stopped because {_STOP_REASONS[result.stop_reason]}.")
    if result.given_up > 0:
        share = f"{100 * result.given_up:.3g}%"
        notes.append(f"Gives up {share} of what all attributes gain over none.")
    elif not result.is_reduct:
        notes.append("It scores in full, but some attributes could go: see reducts.verify.")
    elif not result.names:
        notes.append("By this measure all attributes together decide no better than none.")
    if result.cost is not None and result.lower_bound is not None:
        bound = f"at least {figure(result.lower_bound)} is needed"
        proof = "proven optimal" if result.is_optimal else bound
        notes.append(f"Cost {figure(result.cost)}: {proof}.")
    if names := some(result.by_chance):
        notes.append(
            f"On their own, no better than a random column of as many values: {names}. To predict "
            "new rows, use select."
        )
    if names := some(result.discretized):
        notes.append(f"Discretised: {names}. Override with nominal or discretize.")
    notes += left_out(result.identifiers, result.doubts, result.remarks)
    title += f": {', '.join(result.names)}" if result.names else ""
    return Printout(title, ["step", "attributes", result.measure, ""], lines, notes)


@printout_of.register
def _selection(result: Selection) -> Printout:
    candidates, notes = plural(result.candidates, "column"), []
    title = f"select: {len(result)} of {candidates} for {result.target}: {', '.join(result)}"
    if not result.names:
        title = f"select: none of {candidates} predicts {result.target} better than chance"
        title = "select: no columns, as asked" if result.stop_reason != "chance" else title
    else:
        notes.append(
            f"Together they explain about {percent(result.score)} of the differences in "
            f"{result.target} in these rows. Each share allows for chance, and for the columns "
            "above it."
        )
        notes += leak_warnings(result)
    if result.names and result.stop_reason == "chance" and len(result) < result.candidates:
        notes.append("No other column adds enough to tell from chance.")
    elif result.stop_reason in _STOP_REASONS:
        notes.append(f"Stopped because {_STOP_REASONS[result.stop_reason]}.")
    notes += [f"{name} was cut into classes first." for name in result.discretized]
    notes += left_out(result.identifiers, result.doubts, result.remarks)
    lines = []
    for name, gain, chance, step in zip(
        result, result.gains, result.p_values, result.steps, strict=True
    ):
        remarks = (
            sureness(chance, result.candidates),
            step.note,
            "asked for" * (step.action == "include"),
        )
        others = [other for other, taker in result.stand_ins if taker == name]
        lines.append([name, percent(gain, 1), "; ".join(filter(None, remarks)), some(others, 4)])
    return Printout(
        title, ["column", "adds", "how sure", "left out as its stand-ins"], lines, notes
    )


def sureness(p_value: float, candidates: int) -> str:
    """In words, the chance that any of so many columns of noise would reach this p-value."""
    chance = 1.0 if p_value >= 1 else -math.expm1(candidates * math.log1p(-p_value))
    if chance < 1e-6:
        return "beyond doubt"
    if chance > 0.4:
        return "could well be chance"
    words = "very sure" if chance < 1e-3 else "fairly sure" if chance < 0.05 else "could be chance"
    return f"{words} (chance: 1 in {float(f'{1 / chance:.1g}'):,.0f})"


def leak_warnings(result: Selection) -> list[str]:
    return [
        f"Check {name}: alone it nearly decides {result.target}, which the other columns do not. "
        f"If it is only known after {result.target}, exclude it."
        for name in result.leaks
    ]


@printout_of.register
def _rules(found: RuleSet) -> Printout:
    conditions = plural(sum(len(rule.conditions) for rule in found), "condition")
    title = f"{found.method}: {plural(len(found), 'rule')} for {found.target}, {conditions}"
    lines = [[str(number), str(rule)] for number, rule in enumerate(found, 1)]
    lines += [["", str(found.default)]] * (found.method == "covering" or not found)
    note = HOW_RULES_DECIDE[found.method] if found else "No rule does better than that."
    schema = found._model.schema
    return Printout(
        title, [], lines, [note, *left_out(schema.identifiers, schema.doubts, schema.remarks)]
    )


@printout_of.register
def _scorecard(card: Scorecard) -> Printout:
    conditions = plural(sum(len(term.conditions) for term in card), "condition")
    title = f"scorecard: {plural(len(card), 'term')} for {card.target}, {conditions}"
    notes, schema = [how_points_add(card)], card._model.schema
    if table := points_table(card):
        rows = ["points", *(it[0] for it in table)], ["chance", *(it[1] for it in table)]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        notes += ["  " + "  ".join(map(str.rjust, row, widths)) for row in rows]
    notes += left_out(schema.identifiers, schema.doubts, schema.remarks)
    return Printout(title, [], card_lines(card), notes)


@printout_of.register
def _verdict(verdict: Verdict) -> Printout:
    if verdict.witness:
        (first, second), remedies = verdict.witness, some(verdict.remedies)
        why = f"it fails on rows {first} and {second}, which {remedies} would tell apart"
    elif verdict.removable:
        why = f"any one of {some(verdict.removable_names, 20)} can go"
    else:
        why = "it scores too low"
    scores = f"{figure(verdict.score)}, and {figure(verdict.full_score)} with all attributes."
    title = "A reduct." if verdict else f"Not a reduct: {why}."
    notes = (
        f"{verdict.measure.capitalize()}: {scores}",
        *left_out(verdict.identifiers, verdict.doubts, verdict.remarks),
    )
    return Printout(title, [], [], notes)


@printout_of.register
def _approximations(found: Approximations) -> Printout:
    kinds = {"": found.classes, "at least ": found.at_least, "at most ": found.at_most}
    lines = [
        [
            f"{kind}{label}",
            *(figure(to_host(m).sum().item()) for m in (s.lower, s.upper, s.boundary)),
        ]
        for kind, sets in kinds.items()
        for label, s in sets.items()
    ]
    notes = left_out(found.identifiers, found.doubts, found.remarks)
    return Printout("Approximations", ["rows in", "lower", "upper", "boundary"], lines, notes)


@printout_of.register
def _conflicts(report: ConflictReport) -> Printout:
    def rivals(number: int, examples: Sequence[Value]) -> str:
        more = ", ..." if number > len(examples) else ""
        return f"{figure(number)} ({some(examples)}{more})" if number else ""

    def line(c: Conflict) -> list[str]:
        sides = rivals(c.better_than, c.better_than_rows), rivals(c.worse_than, c.worse_than_rows)
        return [str(c.row), str(c.decision), *sides]

    advice = "looks reversed: its better values go with lower classes. Check cost and order."
    sides = "as good as these, yet rated lower", "no better than these, yet rated higher"
    title = f"{plural(report.inversions, 'inversion')} among {plural(report.rows_involved, 'row')}"
    notes = [f"{name!r} {advice}" for name in report.reversed]
    notes += left_out(report.identifiers, report.doubts, report.remarks)
    lines = list(map(line, report.worst))
    return Printout(
        f"{title}; quality {figure(report.quality)}", ["row", "class", *sides], lines, notes
    )


@printout_of.register
def _ranking(ranking: StableRanking) -> Printout:
    above, level = len(ranking.above_chance), ranking.chance_level
    shown = zip(ranking.names[: max(20, above)], ranking.frequencies, strict=False)
    lines = [[name, figure(share), "above chance" * (share > level)] for name, share in shown]
    title = f"{plural(above, 'attribute')} above the chance level of {figure(level)}"
    notes = left_out(ranking.identifiers, ranking.doubts, ranking.remarks)
    return Printout(title, ["attribute", "frequency", ""], lines, notes)
