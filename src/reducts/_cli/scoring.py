"""The command that scores a file of new rows."""

import sys
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TypeAlias

import numpy as np
import polars as pl

from .._backend.base import Array, fetch
from .._files.formats import open_file
from .._files.lines import open_lines
from .._files.loaded import Hints, Loaded
from .._files.new_rows import as_new_rows
from .._files.replacing import drafted
from .._files.writing import CodedColumn, as_text, separator_for, write_frame, write_lines
from .._models.inputs import rarer_of_two
from .._models.predictor import Scored
from .._models.ramps import tidy
from .._models.rule_set import RuleSet
from .._models.scorecard import Scorecard
from .._report.display import one_line
from .._table.columns import spelt
from .._table.new_rows.concerns import Concern
from .._table.source import Source

Score: TypeAlias = Callable[[Source], Scored]
_STEPS = 10_000


def score_file(
    model: RuleSet | Scorecard, path: Path, hints: Hints, destination: Path | None, score: Score
) -> int:
    """Write all cells as they are spelt, then the class, its reason and the probabilities.

    Without a destination they go to standard output. Gives the number of rows.
    """
    schema = model._model.schema
    hints = replace(hints, schema=schema)
    is_text = destination.suffix.lower() in (".csv", ".tsv") if destination else _is_redirected()
    # The lines of a regular text file are copied whole, which spares parsing its other columns.
    regular = open_lines(path.expanduser(), hints, schema) if is_text else None
    if (
        regular
        and separator_for(destination, reading := regular.in_use.reading) == reading.separator
    ):
        added = _added(model, score(as_new_rows(regular.in_use, schema)), regular.names)
        if destination:
            with drafted(destination) as file:
                write_lines(file, regular.names, regular.lines, added, reading)
        else:
            in_utf8 = replace(reading, encoding="utf-8")
            write_lines(sys.stdout.buffer, regular.names, regular.lines, added, in_utf8)
        return len(regular.lines)
    loaded = open_file(str(path), hints)
    added = _added(model, score(as_new_rows(loaded, schema)), loaded.names)
    frame = loaded.cells(loaded.names).with_columns(it.values.gather(it.positions) for it in added)
    if destination:
        write_frame(frame, loaded, destination)
    else:
        _print(frame, loaded)
    return len(frame)


def _is_redirected() -> bool:
    return hasattr(sys.stdout, "buffer") and not sys.stdout.isatty()


def _print(frame: pl.DataFrame, loaded: Loaded) -> None:
    text = as_text(frame, loaded.reading, separator_for(None, loaded.reading)).rstrip("\n")
    print("\n".join(map(one_line, text.split("\n"))) if sys.stdout.isatty() else text)


def _added(model: RuleSet | Scorecard, found: Scored, names: Sequence[str]) -> list[CodedColumn]:
    """The columns of results, under names that differ from the file's own `names`."""

    def column(name: str, values: Sequence[object], positions: Array) -> CodedColumn:
        while name in names:
            name += " (new)"
        return CodedColumn(pl.Series(name, values), positions)

    def numbers(name: str, values: Array) -> CodedColumn:
        distinct, positions = np.unique_inverse(values)
        return column(name, [float(tidy(it)) for it in fetch(distinct)], positions)

    def share(name: str, values: Array) -> CodedColumn:
        shares = [step / _STEPS for step in range(_STEPS + 1)]
        return column(name, shares, (values * _STEPS).round().astype("uint32"))

    predicted, classes = f"predicted {model.target}", list(map(spelt, model.classes))
    if not classes:
        return [numbers(predicted, found.predictions)]
    own = np.take_along_axis(found.probabilities, found.predictions[:, None], 1)[:, 0]
    if isinstance(model, RuleSet):
        reason = column("rule", [rule.text for rule in model._reasons()], found.reasons)
        totals = model._model.totals
        shown = [rarer_of_two(totals)] if len(classes) == 2 else list(range(len(classes)))
    else:
        reason, shown = numbers("points", found.reasons), model._model.labels
    return [
        column(predicted, classes, found.predictions),
        share("confidence", own),
        reason,
        *(share(f"probability of {classes[at]}", found.probabilities[:, at]) for at in shown),
    ]


def refuse_other_vocabularies(concerns: Sequence[Concern]) -> None:
    if texts := [concern.text for concern in concerns if concern.weight == "refusal"]:
        raise ValueError(f"{'; '.join(texts)}: spell them alike, or pass --allow-unknown")
