"""The ``reducts`` command."""

import csv
import io
import json
import os
import sys
from argparse import Namespace
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .._methods.catalogue import MethodName, reduce
from .._methods.exact import all_reducts, core, verify
from .._methods.inversions import conflict_report
from .._methods.table import Table
from .._search.result import FORMAT_VERSION, as_json
from .._table.options import whole_number
from .arguments import parser
from .demo import demo
from .display import one_line
from .files import as_table, load

if TYPE_CHECKING:
    from .files.loaded import Loaded

_METHOD_OPTIONS = (
    "measure", "epsilon", "max_attributes", "as_published", "theta", "tau", "alpha", "time_limit",
    "max_size", "top", "significance",
)  # fmt: skip


def main(argv: Sequence[str] | None = None) -> int:
    arguments = parser().parse_args(argv)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        return _run(arguments)
    except BrokenPipeError:
        return 0
    except (ImportError, MemoryError, OSError, TypeError, ValueError) as error:
        message = one_line(" ".join(str(error).split())) or type(error).__name__
        print(f"reducts: error: {message}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("reducts: interrupted", file=sys.stderr)
        return 130


def _print(result: object) -> None:
    try:
        print(result, flush=True)
    except BrokenPipeError:
        # Python flushes once more at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        raise


def _run(arguments: Namespace) -> int:
    if arguments.command == "demo":
        demo(arguments.backend, arguments.device)
        return 0
    loaded = _load(arguments)
    words = _Words(loaded.names)
    given = vars(arguments)
    is_exact = any(map(given.get, ("measure", "as_published", "conflicts")))
    predicts = given.get("method", "") in (None, "auto", "select") and not is_exact
    table = as_table(loaded, words.table_options(arguments), cuts_decision=predicts)
    options = words.method_options(arguments)
    if arguments.command == "describe":
        _print(table)
    elif arguments.command == "reduce":
        _reduce(arguments, loaded, table, options)
    elif arguments.command == "conflicts":
        report = conflict_report(table, **options)
        _print(_json(report.to_dict()) if arguments.json else report)
    elif arguments.command == "verify":
        verdict = verify(table, **options)
        with suppress(BrokenPipeError):
            _print(_json(as_json(verdict)) if arguments.json else verdict)
        return 0 if verdict else 1
    else:
        limit = getattr(arguments, "limit", None)
        limit = None if limit is None else whole_number(limit, "--limit")
        is_core = arguments.command == "core"
        sets = [core(table, **options)] if is_core else all_reducts(table, **options)
        for indices in islice(sets, limit):
            names = [words.names[at] for at in indices]
            record = {"format": FORMAT_VERSION, "indices": indices, "names": names}
            _print(_json(record) if arguments.json else one_line(", ".join(names)))
    return 0


def _load(arguments: Namespace) -> "Loaded":
    separator = arguments.separator and arguments.separator.replace("\\t", "\t")
    hints = arguments.header, arguments.decimal, arguments.encoding, arguments.sheet
    return load(arguments.file, *hints, separator, arguments.dayfirst)


def _reduce(arguments: Namespace, loaded: "Loaded", table: Table, options: dict[str, Any]) -> None:
    from .files.writing import check_destination, write_frame

    if arguments.output:
        check_destination(Path(arguments.output).expanduser(), Path(arguments.file).expanduser())
    implied: MethodName = "drsa" if arguments.conflicts and not arguments.measure else "auto"
    result = reduce(table, method=arguments.method or implied, **options)
    where = {"backend": arguments.backend, "device": arguments.device}
    report = conflict_report(table, **where) if arguments.conflicts else None
    if arguments.output:
        names = loaded.names
        decisions = table._stored.encoder.options.decisions
        labels = map(names.index, {*table.identifiers, *loaded.row_names})
        kept = sorted({*result.indices, *labels}.difference(decisions))
        cells = loaded.cells([names[at] for at in kept + decisions])
        write_frame(cells, loaded, Path(arguments.output))
    if arguments.json:
        _print(_json(result.to_dict() | ({"conflicts": report.to_dict()} if report else {})))
    else:
        _print(f"{result}\n\n{report}" if report else result)


@dataclass(frozen=True)
class _Words:
    """Reads arguments against a table's names, which may hold commas or be numbers themselves."""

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
        options = {key: given.get(key) for key in ("backend", "device", *_METHOD_OPTIONS)}
        options |= {key: self.columns(given.get(key)) for key in ("include", "exclude", "subset")}
        if given.get("weights"):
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


def _json(value: object) -> str:
    return json.dumps(value, default=str)
