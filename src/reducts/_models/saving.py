"""Writing a model as JSON, and reading it back.

Reading checks the whole file, and each fault raises a ValueError that says what is wrong.
"""

import hashlib
import json
from collections.abc import Sequence
from typing import Any, cast, get_args

import numpy as np

from .._table.new_rows.known import KnownColumn
from .._table.new_rows.reader import as_number
from .._table.new_rows.saved_schema import (
    check_value,
    from_format_1,
    schema_from_json,
    schema_to_json,
)
from .._table.new_rows.saved_values import from_json, to_json
from .._table.new_rows.schema import Schema
from .._table.options import exact_number, whole_number
from .card_model import CardModel
from .model import Model
from .rule import ORDERING, Condition, Operator, Relation, Rule, RuleKind, RuleMethod, concluded
from .term import Term

RULES_FORMAT = 2
"""The version of the layout that is written. Format 1 can still be read."""
_RULE_FIGURES = "totals", "tallies", "priors", "otherwise", "at_risk"
_CARD_FIGURES = "labels", "bases", "usual"


def model_to_json(model: Model | CardModel) -> str:
    """Return the model as JSON text, with one line for each rule or term."""
    if isinstance(model, Model):
        key, lines = "rules", list(map(_rule_to_json, model.rules))
        own = {name: getattr(model, name) for name in ("method", *_RULE_FIGURES)}
    else:
        key, lines = "terms", list(map(_term_to_json, model.terms))
        own = {"method": "scorecard"} | {name: getattr(model, name) for name in _CARD_FIGURES}
    saved = {"format": RULES_FORMAT, "method": own["method"], key: lines, **own}
    saved |= {"class_weights": model.class_weights, "encoder": schema_to_json(model.schema)}
    parts = {name: _text(part) for name, part in (saved | {"checksum": _checksum(saved)}).items()}
    parts[key] = "[" + ",".join(f"\n  {_text(line)}" for line in lines) + "\n ]"
    return "{" + ",".join(f'\n "{name}": {part}' for name, part in parts.items()) + "\n}\n"


def _conditions_to_json(conditions: Sequence[Condition]) -> object:
    return to_json([[it.column, it.operator, it.value] for it in conditions])


def _term_to_json(term: Term) -> dict[str, Any]:
    steps = {} if term.step is None else {"step": term.step, "steps": term.steps}
    return {
        "if": _conditions_to_json(term.conditions),
        "points": term.points,
        "for": to_json(term.decision),
        **steps,
    }


def _rule_to_json(rule: Rule) -> dict[str, Any]:
    return {
        "if": _conditions_to_json(rule.conditions),
        "then": to_json([rule.relation, rule.decision]),
        "kind": rule.kind,
        "covered": rule.covered,
        "support": rule.support,
    }


def _text(value: object) -> str:
    # Half of a surrogate pair, which UTF-8 cannot hold, becomes JSON's own escape.
    text = json.dumps(value, ensure_ascii=False, allow_nan=False)
    return text.encode(errors="backslashreplace").decode()


def _checksum(saved: dict[str, Any]) -> str:
    """Hash the content alone, so that spacing, line endings and the order of keys may change."""
    content = {key: part for key, part in saved.items() if key != "checksum"}
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()


def model_from_json(content: str | bytes) -> Model | CardModel:
    """Return the model that the JSON describes, or raise a ValueError that names the fault."""
    try:
        saved = json.loads(content)
    except (ValueError, RecursionError) as error:
        raise ValueError(f"it is cut short, or is not JSON ({error})") from None
    if not isinstance(saved, dict) or not saved.keys() & {"rules", "tallies", "terms"}:
        raise ValueError("it holds no rules")
    try:
        if (version := saved["format"]) not in (1, RULES_FORMAT):
            raise ValueError(
                f"it has format {version!r}, and this release reads up to {RULES_FORMAT}: "
                "upgrade reducts"
            )
        if version == 1:
            saved = _from_format_1(saved)
        parse = _parsed_card if saved["method"] == "scorecard" else _parsed
        model = parse(saved, schema_from_json(saved["encoder"]))
        # The checksum comes last, since the other checks name the cause more precisely.
        if version != 1 and saved["checksum"] != _checksum(saved):
            raise ValueError("it was changed after it was saved, so its checksum is wrong")
        _ = model.decide if isinstance(model, Model) else model.matcher
    except KeyError as error:
        raise ValueError(f"it lacks {error}") from None
    except (TypeError, AttributeError, LookupError, ArithmeticError, RecursionError) as error:
        raise ValueError(f"a value is of the wrong kind ({error})") from None
    return model


def _parsed(saved: dict[str, Any], schema: Schema) -> Model:
    """Build the model from decoded JSON, and check that its counts and rules fit together."""
    method, classes = _one_of(saved["method"], RuleMethod), len(schema.classes)
    totals = [_rows(rows, "each total") for rows in saved["totals"]]
    tallies = [[_rows(rows, "each tally") for rows in case] for case in saved["tallies"]]
    cases = {"covering": len(saved["rules"]) + 1, "domlem": classes**2}.get(
        method, 2 * bool(tallies)
    )
    if len(tallies) != cases or {len(row) for row in (totals, *tallies)} != {classes}:
        raise ValueError("its tallies do not fit its rules and classes: one was added or removed")
    if not all(totals):
        raise ValueError("each total must be above 0")
    if not totals or (tallies and not np.allclose(np.sum(tallies, 0), totals, 1e-12, 0)):
        raise ValueError("its tallies do not add up to its totals")
    columns = {known.name: known for known in schema.columns.values()}

    def rule(number: int, entry: dict[str, Any]) -> Rule:
        conditions = tuple(_condition(number, columns, parts) for parts in from_json(entry["if"]))
        relation, decision = from_json(entry["then"])
        is_ordered = _one_of(relation, Relation) != "="
        if decision not in schema.classes or is_ordered != (method == "domlem"):
            raise ValueError(f"rule {number} has an unknown conclusion, {relation} {decision!r}")
        support = _rows(entry["support"], f"the support of rule {number}")
        covered = _rows(entry["covered"], f"the rows of rule {number}", support)
        members = sum(totals[concluded(relation, schema.classes.index(decision))])
        if max(support / members, covered / sum(totals)) > 1 + 1e-12:
            raise ValueError(f"rule {number} counts more rows than training had")
        kind = _one_of(entry["kind"], RuleKind)
        return Rule(conditions, decision, relation, kind, covered, support, members, sum(totals))

    rules = tuple(rule(*numbered) for numbered in enumerate(saved["rules"], 1))
    priors = [_rows(prior, "each prior", 1e-9) for prior in saved["priors"]]
    at_risk = [label if label is None else _label(label, classes) for label in saved["at_risk"]]
    if len(priors) not in (1, cases) or len(at_risk) not in (0, cases):
        raise ValueError("its priors or its risks do not fit its rules")
    weights, otherwise = _class_weights(saved, classes), _label(saved["otherwise"], classes)
    return Model(
        method, rules, schema, totals, tallies, priors, weights, otherwise, at_risk
    ).with_risks()


def _from_format_1(saved: dict[str, Any]) -> dict[str, Any]:
    """Add what format 1 lacks. It had no prices or risks, and its default was the commonest."""
    totals = saved["totals"]
    added = {"priors": [1], "class_weights": [1.0] * len(totals), "at_risk": []}
    otherwise = max(range(len(totals)), key=totals.__getitem__, default=0)
    return saved | added | {"otherwise": otherwise, "encoder": from_format_1(saved["encoder"])}


def _parsed_card(saved: dict[str, Any], schema: Schema) -> CardModel:
    """Build a scorecard's model from decoded JSON, and check that its parts fit together."""
    classes, columns = len(schema.classes), {known.name: known for known in schema.columns.values()}
    labels = [_label(label, classes) for label in saved["labels"]]
    bases, (low, high) = ([_number(it, key) for it in saved[key]] for key in ("bases", "usual"))
    is_complete = len(labels) == 1 if classes == 2 else labels == list(range(classes))
    if not is_complete or len(bases) != max(len(labels), 1):
        raise ValueError("its cards do not fit its classes")

    def term(number: int, entry: dict[str, Any]) -> Term:
        conditions = tuple(_condition(number, columns, parts) for parts in from_json(entry["if"]))
        points, decision = _number(entry["points"], "points"), from_json(entry["for"])
        if decision not in ([schema.classes[label] for label in labels] or [None]):
            raise ValueError(f"term {number} is for an unknown class, {decision!r}")
        if "step" not in entry:
            return Term(conditions, points, decision)
        step, steps = _rows(entry["step"], "each step"), whole_number(entry["steps"], "steps", 1)
        if not step or steps > 255 or conditions[-1].operator != ">":
            raise ValueError(f"term {number} has steps that make no sense")
        return Term(conditions, points, decision, step, steps)

    terms = tuple(term(*numbered) for numbered in enumerate(saved["terms"], 1))
    return CardModel(terms, schema, labels, bases, _class_weights(saved, classes), (low, high))


def _label(label: object, classes: int) -> int:
    if (found := whole_number(label, "the index of a class")) >= classes:
        raise ValueError(f"it refers to class {found}, and has only {classes}")
    return found


def _class_weights(saved: dict[str, Any], classes: int) -> list[float]:
    weights = [_rows(weight, "each class weight") for weight in saved["class_weights"]]
    if len(weights) != classes or not all(weights):
        raise ValueError("it needs one class weight above 0 for each class")
    return weights


def _number(number: Any, what: str) -> float:
    exact_number(number, what)
    return cast(float, number)


def _rows(number: Any, what: str, least: float = 0) -> float:
    """Check a number of rows, which is a float if the rows had sample weights."""
    if _number(number, what) < least:
        raise ValueError(f"{what} must be at least {least}, not {number!r}")
    return cast(float, number)


def _condition(number: int, columns: dict[str, KnownColumn], parts: Any) -> Condition:
    """Build and check one saved condition. `number` identifies its rule in error messages."""
    name, operator, value = parts
    if name not in columns:
        raise ValueError(f"rule {number} names an unknown column, {name!r}")
    known, condition = columns[name], Condition(name, _one_of(operator, Operator), value)
    if operator in ORDERING and not known.column.has_order:
        raise ValueError(f"rule {number} has {operator} for column {name!r}, which has no order")
    for limit in condition.limits:
        check_value(known, limit)
    if operator == "within" and as_number(known, value[0]) > as_number(known, value[1]):
        raise ValueError(f"rule {number} has an empty range for column {name!r}")
    return condition


def _one_of(word: Any, choices: object) -> Any:
    """Return `word` if the `Literal` type `choices` allows it, or else raise a ValueError."""
    if word not in get_args(choices):
        raise ValueError(f"it has {word!r} in place of one of {', '.join(get_args(choices))}")
    return word
