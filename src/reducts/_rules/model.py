"""Rules with all that it takes to score new rows, and their saved form."""

import json
from dataclasses import dataclass
from functools import cached_property
from typing import Any, get_args

from .._backend.base import HOST, Array
from .._table.encoder import Encoder
from .._table.new_rows import encoder_from_json, encoder_to_json, from_json, to_json
from .._table.options import whole_number
from .deciding import Decide, between_bounds, by_vote, in_order
from .matching import Matcher, matcher_of
from .rule import Condition, Operator, Relation, Rule, RuleKind, RuleMethod, concluded

RULES_FORMAT = 1


@dataclass(frozen=True)
class Model:
    method: RuleMethod
    rules: tuple[Rule, ...]
    encoder: Encoder
    totals: list[int]
    """The training rows of each class."""
    tallies: list[list[int]]
    """The same for each rule of a list and then the rest, or for each pair of bounds."""

    @cached_property
    def matcher(self) -> Matcher:
        return matcher_of(self.encoder, self.rules, self.method == "domlem")

    @cached_property
    def labels(self) -> Array:
        label_of = {value: label for label, value in enumerate(self.encoder.decision.levels)}
        return HOST.integers([label_of[rule.decision] for rule in self.rules])

    @cached_property
    def decide(self) -> Decide:
        given = self.matcher, self.labels, HOST.integers(self.totals)
        if self.method == "covering":
            return in_order(*given, HOST.integers(self.tallies))
        if self.method == "domlem":
            return between_bounds(*given, self.rules, HOST.integers(self.tallies))
        return by_vote(*given, self.rules)

    def default(self, label: int) -> Rule:
        """For the rows of a class that no rule speaks for."""
        rest = self.tallies[-1] if self.method == "covering" else [0] * len(self.totals)
        figures = sum(rest), rest[label], self.totals[label], sum(self.totals)
        return Rule((), self.encoder.decision.levels[label], "=", "default", *figures)


def model_to_json(model: Model) -> str:
    """With a line for each rule."""

    def entry(rule: Rule) -> dict[str, Any]:
        conditions = [[c.column, c.operator, c.value] for c in rule.conditions]
        stated = {"if": conditions, "then": [rule.relation, rule.decision], "kind": rule.kind}
        return {key: to_json(value) for key, value in stated.items()} | {
            "covered": rule.covered,
            "support": rule.support,
        }

    def text(value: object) -> str:
        return json.dumps(value, ensure_ascii=False, allow_nan=False)

    lines = ",".join(f"\n  {text(entry(rule))}" for rule in model.rules)
    parts = {"format": text(RULES_FORMAT), "method": text(model.method), "rules": f"[{lines}\n ]"}
    parts |= {"totals": text(model.totals), "tallies": text(model.tallies)}
    parts["encoder"] = text(encoder_to_json(model.encoder))
    return "{" + ",".join(f'\n "{key}": {part}' for key, part in parts.items()) + "\n}\n"


def model_from_json(content: str | bytes) -> Model:
    """Each fault is a ValueError that says what is wrong."""
    try:
        saved = json.loads(content)
    except (ValueError, RecursionError) as error:
        raise ValueError(f"it is cut short, or is not JSON ({error})") from None
    if not isinstance(saved, dict) or not saved.keys() & {"rules", "tallies"}:
        raise ValueError("it holds no rules")
    try:
        if saved["format"] != RULES_FORMAT:
            raise ValueError(
                f"it has format {saved['format']!r}, and this release reads {RULES_FORMAT}: "
                "upgrade reducts"
            )
        model = _parsed(saved)
        _ = model.decide
    except KeyError as error:
        raise ValueError(f"it lacks {error}") from None
    except (TypeError, AttributeError, IndexError, ArithmeticError) as error:
        raise ValueError(f"a value is of the wrong kind ({error})") from None
    return model


def _parsed(saved: dict[str, Any]) -> Model:
    method, encoder = _one_of(saved["method"], RuleMethod), encoder_from_json(saved["encoder"])
    classes, names = encoder.decision.values(), encoder.names(encoder.everything)
    totals = [whole_number(rows, "each total", 1) for rows in saved["totals"]]
    tallies = [[whole_number(rows, "each tally") for rows in case] for case in saved["tallies"]]
    cases = {"covering": len(saved["rules"]) + 1, "domlem": len(classes) ** 2}.get(method, 0)
    if len(tallies) != cases or {len(row) for row in (totals, *tallies)} != {len(classes)}:
        raise ValueError("its tallies do not fit its rules and classes: one was added or removed")

    def rule(number: int, entry: dict[str, Any]) -> Rule:
        conditions = [
            Condition(n, _one_of(how, Operator), v) for n, how, v in from_json(entry["if"])
        ]
        relation, decision = from_json(entry["then"])
        if unknown := [c.column for c in conditions if c.column not in names]:
            raise ValueError(f"rule {number} names an unknown column, {unknown[0]!r}")
        if decision not in classes or (_one_of(relation, Relation) == "=") == (method == "domlem"):
            raise ValueError(f"rule {number} has an unknown conclusion, {relation} {decision!r}")
        support = whole_number(entry["support"], f"the support of rule {number}")
        covered = whole_number(entry["covered"], f"the rows of rule {number}", support)
        members = sum(totals[concluded(relation, classes.index(decision))])
        kind, figures = _one_of(entry["kind"], RuleKind), (covered, support, members, sum(totals))
        return Rule(tuple(conditions), decision, relation, kind, *figures)

    rules = tuple(rule(*numbered) for numbered in enumerate(saved["rules"], 1))
    return Model(method, rules, encoder, totals, tallies)


def _one_of(word: Any, choices: object) -> Any:
    if word not in get_args(choices):
        raise ValueError(f"it has {word!r} in place of one of {', '.join(get_args(choices))}")
    return word
