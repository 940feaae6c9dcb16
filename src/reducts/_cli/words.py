"""Turning the words of a command line into the options of a table and of a method."""

import csv
import json
from argparse import Namespace
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .._methods.catalogue import METHOD_OPTIONS
from .._table.options import ROW_OPTIONS

_PLAIN_OPTIONS = (
    *(option.name for option in METHOD_OPTIONS if option.kind),
    *("backend", "device", "measure", "max_size", "top"),
    *("max_rules", "max_length", "min_support", "kind", "threshold", "max_conditions"),
)
"""Those whose values go from the parser to the library as they are."""


@dataclass(frozen=True)
class Words:
    """Parses arguments that name columns.

    It needs the table's names, since a name may itself hold a comma or be a number.
    """

    names: Sequence[str]

    def column(self, word: str) -> str | int:
        return int(word) if word not in self.names and word.removeprefix("-").isdecimal() else word

    def columns(self, values: list[str] | None) -> list[str | int] | None:
        if values is None:
            return None
        lists = ([value] if value in self.names else _split(value) for value in values)
        return [self.column(word) for words in lists for word in words]

    def nominal(self, values: list[str] | None) -> Any:
        return "all" if values == ["all"] else self.columns(values)

    def assignment(self, value: str, flag: str) -> tuple[str | int, str]:
        """The column and the rest of an argument of the form COLUMN=TEXT."""
        name = next((n for n in self.names if value.startswith(f"{n}=")), value.partition("=")[0])
        if name == value:
            raise ValueError(f"{flag} takes COLUMN=..., not {value!r}")
        return self.column(name.strip()), value[len(name) + 1 :]

    def table_options(self, arguments: Namespace) -> dict[str, Any]:
        order: dict[Any, Any] = {}
        for value in arguments.order or []:
            if value.lower().endswith(".json") and "=" not in value:
                order |= json.loads(Path(value).read_bytes())
            else:
                column, levels = self.assignment(value, "--order")
                order[column] = _split(levels)
        return {
            "target": False if arguments.no_target else self.columns(arguments.target),
            "nominal": self.nominal(arguments.nominal),
            **{key: getattr(arguments, key, None) for key in ("backend", "device")},
            "drop_unlabelled": arguments.drop_unlabelled,
            **{key: self.column(it) for key in ROW_OPTIONS if (it := getattr(arguments, key))},
            "order": order or None,
            "discretize": self.discretize(arguments.discretize),
            **{key: self.columns(getattr(arguments, key)) for key in ("numeric", "ignore", "cost")},
        }

    def discretize(self, values: list[str] | None) -> Any:
        def how(text: str) -> Any:
            if text.isdecimal() or text == "mdlp":
                return text if text == "mdlp" else int(text)
            return [_number(cut, "--discretize") for cut in _split(text)]

        if values is None or (len(values) == 1 and "=" not in values[0]):
            return values and how(values[0])
        pairs = (self.assignment(value, "--discretize") for value in values)
        return {column: how(text) for column, text in pairs}

    def method_options(self, arguments: Namespace) -> dict[str, Any]:
        given = vars(arguments)
        options = {key: given.get(key) for key in _PLAIN_OPTIONS}
        options |= {key: self.columns(given.get(key)) for key in ("include", "exclude", "subset")}
        if (prices := given.get("class_weight")) not in (None, "balanced"):
            named = (it.rpartition("=") for it in _split(prices))
            prices = {value.strip(): _number(price, "--class-weight") for value, _, price in named}
        options["class_weight"] = prices
        if given.get("weights"):
            if arguments.weights[0] in self.names:
                raise ValueError(
                    "--weights is the cost of each column: to weight the rows, use --sample-weight"
                )
            pairs = [self.assignment(p, "--weights") for v in arguments.weights for p in _split(v)]
            options["weights"] = {column: _number(weight, "--weights") for column, weight in pairs}
        return {key: value for key, value in options.items() if value is not None}


def _split(text: str) -> list[str]:
    return list(filter(None, map(str.strip, next(csv.reader([text], skipinitialspace=True)))))


def _number(text: str, flag: str) -> float:
    try:
        return float(text)
    except ValueError:
        raise ValueError(f"{flag} needs a number where it has {text!r}") from None
