"""Writing a model as JSON, and reading it back.

Reading checks the whole file, and each fault raises a ValueError that says what is wrong.
"""

import hashlib
import json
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
from .._table.options import exact_number
from .model import Model
from .rule import ORDERING, Condition, Operator, Relation, Rule, RuleKind, RuleMethod, concluded

RULES_FORMAT = 2
"""The version of the layout that is written. Format 1 can still be read."""


def model_to_json(model: Model) -> str:
    """Return the model as JSON text, with one line for each rule."""
    rules = list(map(_rule_to_json, model.rules))
    saved = {
        "format": RULES_FORMAT,
        "method": model.method,
        "rules": rules,
        "totals": model.totals,
        "tallies": model.tallies,
        "prior": model.prior,
        "encoder": schema_to_json(model.schema),
    }
    parts = {key: _text(part) for key, part in (saved | {"checksum": _checksum(saved)}).items()}
    parts["rules"] = "[" + ",".join(f"\n  {_text(rule)}" for rule in rules) + "\n ]"
    return "{" + ",".join(f'\n "{key}": {part}' for key, part in parts.items()) + "\n}\n"


def _rule_to_json(rule: Rule) -> dict[str, Any]:
    return {
        "if": to_json([[it.column, it.operator, it.value] for it in rule.conditions]),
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


def model_from_json(content: str | bytes) -> Model:
    """Return the model that the JSON describes, or raise a ValueError that names the fault."""
    try:
        saved = json.loads(content)
    except (ValueError, RecursionError) as error:
        raise ValueError(f"it is cut short, or is not JSON ({error})") from None
    if not isinstance(saved, dict) or not saved.keys() & {"rules", "tallies"}:
        raise ValueError("it holds no rules")
    try:
        if (version := saved["format"]) not in (1, RULES_FORMAT):
            raise ValueError(
                f"it has format {version!r}, and this release reads up to {RULES_FORMAT}: "
                "upgrade reducts"
            )
        if version == 1:
            saved |= {"encoder": from_format_1(saved["encoder"]), "prior": 1}
        model = _parsed(saved, schema_from_json(saved["encoder"]))
        # The checksum comes last, since the other checks name the cause more precisely.
        if version != 1 and saved["checksum"] != _checksum(saved):
            raise ValueError("it was changed after it was saved, so its checksum is wrong")
        _ = model.decide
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
    cases = {"covering": len(saved["rules"]) + 1, "domlem": classes**2}.get(method, 0)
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
    return Model(method, rules, schema, totals, tallies, _rows(saved["prior"], "the prior"))


def _rows(number: Any, what: str, least: float = 0) -> float:
    """Check a number of rows, which is a float if the rows had sample weights."""
    if exact_number(number, what) < exact_number(least, what):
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
