"""One HTML file that needs no network, for a reader who has never heard of rough sets."""

from collections.abc import Iterable, Sequence
from importlib.resources import files
from xml.etree.ElementTree import Element, tostring

from .._backend.base import Array, fetch
from .._models.rule import Condition, Rule
from .._search.result import Selection
from .._table.columns import plural, spelt
from .._table.cuts.bins import level_of
from .._version import __version__
from .description import describe
from .display import one_line, some
from .figures import FOLDS, Findings
from .printing import HOW_RULES_DECIDE, leak_warnings, sureness

_COLOURS = 8
_MOST_LINES = 200
_WORDS = {"=": "is", "!=": "is not", "<=": "is at most", ">": "is over", ">=": "is at least"}
_KINDS = {"whole": "number", "fractional": "number", "time": "date or time", "ordered": "grade"}


def tag(
    name: str, *content: str | Element | Iterable[Element], css: str = "", **attributes: str
) -> Element:
    """An HTML element. All text enters the page here, so the serialiser escapes all of it."""
    element = Element(name, attributes | ({"class": css} if css else {}))
    for part in content:
        if isinstance(part, str):
            element.text = one_line(part)
        else:
            element.extend([part] if isinstance(part, Element) else list(part))
    return element


def page(found: Findings, source: str) -> str:
    """The whole document. `source` is the name of the table's file."""
    table, title = found.table, f"What predicts {found.table.target}"
    style = Element("style")
    style.text = files(__package__).joinpath("page.css").read_text(encoding="utf-8")
    viewport = Element("meta", name="viewport", content="width=device-width, initial-scale=1")
    head = tag("head", tag("meta", charset="utf-8"), viewport, tag("title", title), style)
    columns = plural(len(table.names), "column")
    size = f"{source}: {plural(len(table), 'row')}, {columns} to choose from."
    body = tag(
        "body",
        tag("h1", title),
        tag("p", size, css="quiet"),
        *(_summary(found), _columns(found), _rules(found), _performance(found), _reading(found)),
        tag("p", f"Made by reducts {__version__}.", css="quiet"),
    )
    html = tostring(tag("html", head, body, lang="en"), encoding="unicode", method="html")
    return f"<!DOCTYPE html>\n{html}\n"


def _accuracy(confusion: Array) -> float:
    return float(confusion.trace() / confusion.sum())


def _balanced_accuracy(confusion: Array) -> float:
    return float((confusion.diagonal() / confusion.sum(1)).mean())


def _summary(found: Findings) -> Element:
    right, guessed = _accuracy(found.confusion), _accuracy(found.guesses)
    cards = [
        (f"{len(found.chosen)} of {len(found.table.names):,}", "columns were chosen"),
        (
            f"{len(found.rules):,}",
            "rule sums them up" if len(found.rules) == 1 else "rules sum them up",
        ),
        (f"{right:.1%}", "right on rows held back"),
        (f"{guessed:.1%}", f"right by always guessing {spelt(found.rules.default.decision)}"),
    ]
    shown = [tag("div", tag("b", figure), tag("span", words)) for figure, words in cards]
    # The rules count as better if they lead by two standard errors of their accuracy.
    is_better = right - guessed > 2 * (right * (1 - right) / len(found.table)) ** 0.5
    caution = "The rules are not clearly better than that guess, so do not rely on them."
    notes = [caution] * (not is_better)
    notes += leak_warnings(found.chosen) if isinstance(found.chosen, Selection) else []
    return tag("section", tag("div", shown, css="cards"), [tag("p", note) for note in notes])


def _columns(found: Findings) -> Element:
    chosen, names = found.chosen, list(map(spelt, found.table.classes))
    heading = tag("h2", "The columns that matter")
    if not chosen.names:
        return tag("section", heading, tag("p", "No column predicts better than chance would."))
    totals = fetch(found.confusion.sum(1))
    # Beyond the colours that can be told apart, the rarer classes share one.
    commonest = sorted(range(len(names)), key=lambda label: -totals[label])
    alone = sorted(commonest[: _COLOURS - (len(names) > _COLOURS)])
    groups = [(names[label], [label]) for label in alone]
    groups += [("other classes", commonest[len(alone) :])] * (len(alone) < len(names))

    def bar(level: str, counts: Sequence[int]) -> Element:
        shares = [sum(counts[label] for label in labels) / sum(counts) for _, labels in groups]
        parts = [
            tag(
                "i",
                f"{share:.0%}" * (share >= 0.22),
                css=f"c{at}",
                style=f"width:{share:.2%}",
                title=f"{one_line(groups[at][0])}: {share:.1%}",
            )
            for at, share in enumerate(shares)
        ]
        rows = tag("span", f"{sum(counts):,}", css="quiet number")
        return tag("div", tag("span", level), tag("div", parts, css="bar"), rows, css="level")

    def panel(at: int, name: str) -> Element:
        note = ""
        if isinstance(chosen, Selection):
            share = f"{chosen.gains[at]:.1%}{' more' * bool(at)}"
            sure = sureness(chosen.p_values[at], chosen.candidates)
            note = f"Explains {share} of the differences; {sure}."
            others = some([other for other, taker in chosen.stand_ins if taker == name], 4)
            note += f" Stands in for {others}." * bool(others)
        bars = [bar(*level) for level in found.rates[name]]
        return tag("div", tag("h3", name), tag("p", note, css="quiet"), bars, css="panel")

    words = (
        "Each column tells something that those before it do not. A bar shows how the rows with "
        f"that value divide by {found.table.target}, with their number beside it. A pattern is not "
        "proof of a cause."
    )
    legend = [tag("span", name, css=f"key k{at}") for at, (name, _) in enumerate(groups)]
    panels = tag("div", [panel(*numbered) for numbered in enumerate(chosen.names)], css="panels")
    return tag(
        "section", heading, tag("p", words), tag("p", legend), bar("All rows", totals), panels
    )


def _grid(header: Sequence[str], lines: Sequence[Sequence[str]], numbers: int = 0) -> Element:
    """An HTML table, of which the last `numbers` columns are aligned as numbers."""

    def row(name: str, cells: Sequence[str]) -> Element:
        first = len(cells) - numbers
        return tag(
            "tr", [tag(name, cell, css="number" * (at >= first)) for at, cell in enumerate(cells)]
        )

    shown = tag("table", row("th", header), [row("td", line) for line in lines[:_MOST_LINES]])
    more = tag("p", f"And {len(lines) - _MOST_LINES:,} more.", css="quiet")
    return tag("div", shown, [more] * (len(lines) > _MOST_LINES), css="scroll")


def _in_words(condition: Condition) -> str:
    if (words := _WORDS.get(condition.operator)) is None:
        return str(condition)
    return f"{condition.column} {words} {spelt(condition.value)}"


def _rules(found: Findings) -> Element:
    def line(rule: Rule) -> list[str]:
        premise = " and ".join(map(_in_words, rule.conditions)) or "nothing above applies"
        conclusion = "possibly " * (rule.kind == "possible") + rule.conclusion
        return [premise, conclusion, f"{rule.covered:,}", f"{rule.confidence:.1%}"]

    model = found.rules
    shown = [*model, *[model.default] * (model.method == "covering")]
    words = (
        f"{HOW_RULES_DECIDE[model.method]} These figures count the rows that the rules were learnt "
        "from, so they are somewhat flattering."
    )
    grid = _grid(["If", "Then", "Rows", "Right"], list(map(line, shown)), 2)
    return tag("section", tag("h2", "The rules"), tag("p", words), grid)


def _performance(found: Findings) -> Element:
    words = (
        f"The rows were split into {FOLDS} parts. For each part, columns and rules were found "
        "afresh from the other parts alone, and then tried on it."
    )
    overall = [
        [name, f"{measure(found.confusion):.1%}", f"{measure(found.guesses):.1%}"]
        for name, measure in (
            ("Right, of all rows", _accuracy),
            ("Right, averaged over the classes", _balanced_accuracy),
        )
    ]
    counts = found.confusion.diagonal(), found.confusion.sum(1), found.confusion.sum(0)
    by_class = [
        [
            spelt(value),
            f"{rows:,}",
            f"{right / rows:.1%}",
            f"{right / said:.1%}" if said else "never said",
        ]
        for value, right, rows, said in zip(found.table.classes, *map(fetch, counts), strict=True)
    ]
    return tag(
        "section",
        tag("h2", "How well it predicts new rows"),
        tag("p", words),
        _grid(["", "The rules", "Guessing the commonest"], overall, 2),
        _grid([found.table.target, "Rows", "Found", "Right when said"], by_class, 3),
    )


def _reading(found: Findings) -> Element:
    """How each column was read. Rules choose their own thresholds, so ranges replace the cuts."""
    read = describe(found.table)
    lines = [[it.name, it.role, it.values, it.missing] for it in read.columns]
    encoder = found.table._stored.encoder
    for attribute, (at, column) in enumerate(zip(encoder.attributes, encoder.columns, strict=True)):
        if encoder.is_ordinal(attribute) and column.size > 2:
            first, last = (spelt(level_of(column, code)) for code in (0, column.size - 1))
            lines[at][1:3] = _KINDS[column.kind], f"{first} to {last}"
    notes = [tag("p", note) for note in read.notes]
    grid = _grid(["Column", "Read as", "Values", "Gaps"], lines, 1)
    return tag("section", tag("h2", "How the table was read"), grid, notes)
