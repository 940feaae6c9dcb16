"""The examples run, and the API reference matches the docstrings. Run this file to rewrite it."""

import dataclasses
import doctest
import inspect
import re
import textwrap
from collections import Counter
from itertools import zip_longest
from operator import attrgetter
from pathlib import Path
from types import FunctionType

import pytest
from docstring_parser import numpydoc

import reducts

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# The one list of public names: the site takes its reference from the headings of api.md.
CONTENTS = {
    "Tables": "Table read",
    "Choosing columns": "select Selection reduce ReductSelector",
    "Rules": "rules RuleSet Rule Condition load NewRowsWarning RuleClassifier",
    "Scorecards and reports": (
        "scorecard Scorecard Term ScorecardClassifier ScorecardRegressor report Report"
    ),
    "Exact reducers": "greedy fsdh mfdrrs handr drsa Reduct Step",
    "Exact answers": "core all_reducts minimum_reduct verify Verdict",
    "Scores and kernels": (
        "mfdr dependency wind quality dominance_sums discernibility_hash DiscernibilityHash"
    ),
    "Ordered data": (
        "approximations Approximations Approximation conflict_report ConflictReport Conflict "
        "IncrementalHANDR"
    ),
    "Studies": "compare Comparison Friedman stable_ranking StableRanking",
    "Settings": "settings",
    "Datasets": " ".join(f"datasets.{name}" for name in reducts.datasets.__all__ if name.islower()),
}
SHARED = ("X", "y", "backend", "device", "client")
# Each section as it is written, since the parser's own readers drop defaults and prose.
PARSER = numpydoc.NumpydocParser(
    [numpydoc.Section(known.title, known.title) for known in numpydoc.DEFAULT_SECTIONS]
)
LISTS = ("Parameters", "Attributes", "Returns", "Yields", "Raises", "Warns", "See Also")
NAMES = " ".join(CONTENTS.values()).split()


def parameters(function):
    return [it for it in inspect.signature(function).parameters.values() if it.name != "self"]


def signature(function):
    bare = [it.replace(annotation=it.empty) for it in parameters(function)]
    return re.sub(r"<class 'numpy\.(\w+)'>", r"numpy.\1", str(inspect.Signature(bare)))


def is_called(item):
    """False for results and warnings, which only the library constructs."""
    if dataclasses.is_dataclass(item):
        return hasattr(item, "fit")
    return not (inspect.isclass(item) and issubclass(item, Warning))


def members(item):
    """A class's own public methods and properties, by name."""
    return {
        name: value
        for name, value in (vars(item).items() if inspect.isclass(item) else ())
        if not name.startswith("_") and isinstance(value, property | FunctionType)
    }


def sections(item):
    """The text of a docstring under each title, and the description under the empty one."""
    parsed = PARSER.parse(inspect.getdoc(item))
    return {"": parsed.description or ""} | {it.args[0]: it.description or "" for it in parsed.meta}


def fields(section):
    """The names, the type and the description of each item of a section."""
    for head, body in re.findall(r"(?m)^(\S.*)((?:\n+ .*)*)", section):
        names, _, kind = head.partition(" : ")
        yield names, kind, textwrap.dedent(body).strip()


def prose(text):
    """reStructuredText as Markdown, with its literal blocks and examples fenced."""
    parts = []
    blocks = r"(?m)::\n((?:\n+ +.*)+)|^(>>> .*(?:\n.+)*)"
    pieces = re.split(blocks, text)
    for words, literal, example in zip_longest(pieces[::3], pieces[1::3], pieces[2::3]):
        if literal and words[-1:].strip():
            words += ":"
        parts.append(textwrap.dedent(words).replace("``", "`").strip())
        if literal:
            parts.append("```text\n" + textwrap.dedent(literal).strip("\n") + "\n```")
        if example:
            # The blank line ends the expected output for doctest.
            parts.append(f"```python\n{example}\n\n```")
    return "\n\n".join(filter(None, parts))


def bullet(names, kind, description):
    line = f"`{names}`" + f" ({prose(kind)})" * bool(kind) + ": " * bool(description)
    first, gap, rest = prose(description).partition("\n\n")
    return f"- {line}{' '.join(first.split())}{gap}{textwrap.indent(rest, '  ')}"


def markdown(item, without=()):
    parts = []
    for title, text in sections(item).items():
        if title in LISTS:
            left_out = set(without if title == "Parameters" else ())
            kept = [it for it in fields(text) if not set(it[0].split(", ")) <= left_out]
            body = "\n".join(bullet(*it) for it in kept)
        else:
            body = prose(text)
        if body:
            parts.append(f"**{title}**\n\n{body}" if title else body)
    return "\n\n".join(parts)


def entry(name):
    item = attrgetter(name)(reducts)
    lines = [f"### {name}", *([f"`{name}{signature(item)}`"] if is_called(item) else [])]
    # `Table` says what X and y may be, and a method's rows are not the table to be reduced.
    lines.append(markdown(item, without=() if item is reducts.Table else SHARED))
    for member, value in members(item).items():
        if isinstance(value, property):
            lines.append(f"`.{member}`: {markdown(value)}")
        else:
            # Not a heading, because the site would lack its anchor.
            lines += ["---", f"`{name}.{member}{signature(value)}`"]
            lines.append(markdown(value, without=set(SHARED) - {"X", "y"}))
    return "\n\n".join(lines)


def api_reference():
    of_greedy = fields(sections(reducts.greedy)["Parameters"])
    parts = [
        "# API reference",
        "These parameters are shared, so the entries below leave them out.",
        "\n".join(bullet(*it) for it in of_greedy if set(it[0].split(", ")) <= set(SHARED)),
    ]
    for title, names in CONTENTS.items():
        parts += [f"## {title}", *map(entry, names.split())]
    return "\n\n".join(parts) + "\n"


def callables():
    """The name of every public function, constructor and method."""
    for name in NAMES:
        item = attrgetter(name)(reducts)
        if is_called(item):
            yield name
        yield from (f"{name}.{key}" for key, it in members(item).items() if callable(it))


def test_the_reference_is_current_and_complete():
    assert (ROOT / "docs/api.md").read_text(encoding="utf-8") == api_reference()
    assert set(dir(reducts)) - set(NAMES) == {"METHODS", "datasets"}


def test_every_parameter_is_documented():
    wrong = {}
    for name in callables():
        item = attrgetter(name)(reducts)
        stars = {inspect.Parameter.VAR_POSITIONAL: "*", inspect.Parameter.VAR_KEYWORD: "**"}
        taken = Counter(stars.get(it.kind, "") + it.name for it in parameters(item))
        listed = fields(sections(item).get("Parameters", ""))
        documented = Counter(it for names, _, _ in listed for it in names.split(", "))
        if documented != taken:
            wrong[name] = f"lacks {list(taken - documented)}, has extra {list(documented - taken)}"
    assert not wrong, "\n".join(f"{name} {fault}" for name, fault in wrong.items())


def test_every_return_value_is_documented():
    silent = []
    for name in callables():
        item = attrgetter(name)(reducts)
        if inspect.isclass(item) or inspect.signature(item).return_annotation in (None, "None"):
            continue
        if not {"Returns", "Yields"} & set(sections(item)):
            silent.append(name)
    assert not silent, ", ".join(silent)


def test_results_document_their_attributes():
    for name in NAMES:
        item = attrgetter(name)(reducts)
        if not is_called(item) and dataclasses.is_dataclass(item):
            assert "Attributes" in sections(item), name
            assert "Parameters" not in sections(item), name


@pytest.mark.parametrize(
    "page", [p for p in PAGES if ">>>" in p.read_text("utf-8")], ids=lambda p: p.name
)
def test_examples(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    outcome = doctest.testfile(
        str(page), module_relative=False, globs={"reducts": reducts}, encoding="utf-8"
    )
    assert outcome.attempted > outcome.failed == 0


def anchors(page):
    """As GitHub and the site make them: without punctuation, and numbered where they repeat."""
    seen = Counter()
    for heading in re.findall(r"(?m)^#+ (.*)", page.read_text("utf-8")):
        slug = re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")
        yield f"{slug}-{seen[slug]}" if seen[slug] else slug
        seen[slug] += 1


def test_links_lead_somewhere():
    for page in [*PAGES, ROOT / "CHANGELOG.md"]:
        for target, anchor in re.findall(r"\]\(([\w./-]*)#?([\w-]*)\)", page.read_text("utf-8")):
            path = page.parent / (target or page.name)
            assert path.exists(), f"{page.name}: {target}"
            assert not anchor or anchor in anchors(path), f"{page.name}: {target}#{anchor}"


if __name__ == "__main__":
    (ROOT / "docs/api.md").write_text(api_reference(), encoding="utf-8")
