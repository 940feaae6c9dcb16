"""The ``reducts`` command."""

import io
import json
import os
import sys
from argparse import Namespace
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from functools import partial
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .._backend.advice import advising_flags
from .._backend.choice import require
from .._files import FILE_OPTIONS, load
from .._files.read import as_table
from .._files.replacing import check_destination
from .._methods.catalogue import MethodName, reduce
from .._methods.exact import all_reducts, core, verify
from .._models.induction import rules
from .._models.loading import load as load_model
from .._models.rule_set import RuleSet
from .._models.saving import model_to_json
from .._models.scorecard import Scorecard, scorecard
from .._ordered.conflict_report import conflict_report
from .._report.description import left_out
from .._report.display import one_line
from .._report.report import Report, report
from .._search.result import FORMAT_VERSION, as_json
from .._table.columns import plural
from .._table.options import whole_number
from .._table.placement import Client, LazyFrames
from .._table.table import Table
from .arguments import parser
from .demo import demo
from .words import Words

if TYPE_CHECKING:
    from .._files.loaded import Loaded

_TABLE_ENDINGS = (".csv", ".tsv", ".csv.gz", ".tsv.gz", ".xlsx", ".parquet")
_ENDINGS = {"rules": (".json",), "scorecard": (".json",), "report": (".html", ".htm")}


def main(argv: Sequence[str] | None = None) -> int:
    arguments = parser().parse_args(argv)
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A terminal shows only its own encoding. A file or a pipe must not lose letters.
        encoding = None if sys.stdout.isatty() else "utf-8"
        sys.stdout.reconfigure(encoding=encoding, errors="backslashreplace")
    try:
        with advising_flags(), _connected(getattr(arguments, "scheduler", None)) as client:
            return _run(arguments, client)
    except BrokenPipeError:
        return 0
    except (ImportError, MemoryError, OSError, TypeError, ValueError) as error:
        message = one_line(" ".join(str(error).split())) or type(error).__name__
        print(f"reducts: error: {message}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("reducts: interrupted", file=sys.stderr)
        return 130


def _connected(address: str | None) -> AbstractContextManager[Client]:
    if address is None:
        return nullcontext()
    client: AbstractContextManager[Client] = require("distributed", "dask").Client(
        address, timeout=10
    )
    return client


def _print(result: object) -> None:
    with _until_the_pipe_closes():
        print(result)


@contextmanager
def _until_the_pipe_closes() -> Iterator[None]:
    try:
        yield
        sys.stdout.flush()
    except BrokenPipeError:
        # Python flushes once more at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        raise


def _note(text: str) -> None:
    print(one_line(f"reducts: note: {text}"), file=sys.stderr)


def _run(arguments: Namespace, client: Client) -> int:
    if arguments.command == "demo":
        demo(arguments.backend, arguments.device)
        return 0
    given = vars(arguments)
    inputs = [Path(given[key]) for key in ("file", "rules") if key in given]
    if arguments.command == "predict" and _writes_a_folder(arguments):
        _predict(arguments, client, to_folder=True)
        return 0
    if destination := given.get("output") or given.get("save"):
        check_destination(
            Path(destination), inputs, _ENDINGS.get(arguments.command, _TABLE_ENDINGS)
        )
    if arguments.command == "predict":
        _predict(arguments, client, to_folder=False)
        return 0
    loaded = load(arguments.file, client, may_spread=True, **_file_options(arguments))
    words = Words(loaded.names)
    table = as_table(loaded, words.table_options(arguments))
    options = words.method_options(arguments)
    if arguments.command == "describe":
        _print(table)
    elif arguments.command == "reduce":
        _reduce(arguments, loaded, table, options)
    elif arguments.command in ("rules", "scorecard"):
        _model(arguments, table, options)
    elif arguments.command == "report":
        _report(arguments, table, options)
    elif arguments.command == "conflicts":
        conflicts = conflict_report(table, **options)
        _print(_json(conflicts.to_dict()) if arguments.json else conflicts)
    elif arguments.command == "verify":
        verdict = verify(table, **options)
        with suppress(BrokenPipeError):
            _print(_json(as_json(verdict)) if arguments.json else verdict)
        return 0 if verdict else 1
    else:
        limit = getattr(arguments, "limit", None)
        limit = None if limit is None else whole_number(limit, "--limit")
        for note in left_out(**table._stored.encoder.left_out):
            _note(note)
        is_core = arguments.command == "core"
        sets = [core(table, **options)] if is_core else all_reducts(table, **options)
        for indices in islice(sets, limit):
            names = [words.names[at] for at in indices]
            record = {"format": FORMAT_VERSION, "indices": indices, "names": names}
            _print(_json(record) if arguments.json else one_line(", ".join(names)))
    return 0


def _file_options(arguments: Namespace) -> dict[str, Any]:
    separator = arguments.separator and arguments.separator.replace("\\t", "\t")
    return {key: getattr(arguments, key) for key in FILE_OPTIONS} | {"separator": separator}


def _method(arguments: Namespace) -> MethodName:
    implied: MethodName = "drsa" if arguments.conflicts and not arguments.measure else "auto"
    return arguments.method or implied


def _reduce(arguments: Namespace, loaded: "Loaded", table: Table, options: dict[str, Any]) -> None:
    from .._files.writing import write_frame

    if arguments.output and isinstance(loaded.data, LazyFrames):
        raise ValueError("--output writes one file, and these rows are on a cluster: leave it out")
    result = reduce(table, method=_method(arguments), **options)
    where = {"backend": arguments.backend, "device": arguments.device}
    conflicts = conflict_report(table, **where) if arguments.conflicts else None
    if arguments.output:
        names = loaded.names
        decisions = table._stored.encoder.options.decisions
        labels = map(names.index, {*table.identifiers, *loaded.row_names})
        row_columns = table._stored.encoder.row_columns
        kept = sorted({*result.indices, *labels, *row_columns}.difference(decisions))
        cells = loaded.cells([names[at] for at in kept + decisions])
        write_frame(cells, loaded, Path(arguments.output))
    if arguments.json:
        _print(_json(result.to_dict() | ({"conflicts": conflicts.to_dict()} if conflicts else {})))
    else:
        _print(f"{result}\n\n{conflicts}" if conflicts else result)


def _model(arguments: Namespace, table: Table, options: dict[str, Any]) -> None:
    """Learn rules or a scorecard."""
    if arguments.sql and arguments.json:
        raise ValueError("give --sql or --json, not both")
    if arguments.dialect and not arguments.sql:
        raise ValueError("--dialect is for --sql")
    if arguments.select:
        if arguments.subset:
            raise ValueError("give --subset or --select, not both")
        options["subset"] = reduce(table).indices
    model: RuleSet | Scorecard
    if arguments.command == "scorecard":
        model = scorecard(table, **options)
    else:
        model = rules(table, method=arguments.method or "covering", **options)
    if arguments.save:
        model.save(arguments.save)
    if arguments.sql:
        query = model.to_sql(arguments.sql, dialect=arguments.dialect) + ";"
        _print("\n".join(map(one_line, query.split("\n"))) if sys.stdout.isatty() else query)
    else:
        _print(model_to_json(model._model).rstrip() if arguments.json else model)


def _writes_a_folder(arguments: Namespace) -> bool:
    """Whether several files are scored, and the output is not named like a single one."""
    require("polars", "files")
    from .._files.folders import is_folder

    is_file = not arguments.output or arguments.output.lower().endswith(_TABLE_ENDINGS)
    return is_folder(arguments.file) and not is_file


def _predict(arguments: Namespace, client: Client, *, to_folder: bool) -> None:
    from .._files.loaded import Hints
    from .scoring import Scorer, score_file, score_folder

    if client is not None and not to_folder:
        raise ValueError(
            "--scheduler is for scoring a folder into a folder: name one with --output"
        )
    model, hints = load_model(arguments.rules), Hints(**_file_options(arguments))
    scorer = Scorer(model, arguments.backend, arguments.device, arguments.allow_unknown)
    destination = Path(arguments.output) if arguments.output else None
    if destination and to_folder:
        rows = score_folder(scorer, arguments.file, hints, destination, client, _note)
    else:
        with _until_the_pipe_closes():
            rows = score_file(
                model, Path(arguments.file), hints, destination, partial(scorer, _note)
            )
    if destination:
        _print(f"Scored {plural(rows, 'row')}.")


def _report(arguments: Namespace, table: Table, options: dict[str, Any]) -> None:
    found = report(table, method=arguments.method or "covering", **options)
    Report(found._found, Path(arguments.file).name).save(arguments.output)
    _print(one_line(f"Wrote {arguments.output}."))


def _json(value: object) -> str:
    return json.dumps(value, default=str)
