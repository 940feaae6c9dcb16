"""The command that scores a file of new rows, or a folder of them."""

import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TypeAlias

import numpy as np
import polars as pl

from .._backend.base import Array, Device, fetch
from .._backend.choice import BackendName
from .._backend.progress import advance, watched
from .._files.folders import Folder, is_folder, open_folder
from .._files.formats import open_file
from .._files.lines import open_lines
from .._files.loaded import Hints, Loaded
from .._files.new_rows import as_new_rows
from .._files.replacing import drafted, drafted_folder
from .._files.writing import CodedColumn, as_text, separator_for, write_frame, write_lines
from .._models.inputs import rarer_of_two
from .._models.predictor import Scored
from .._models.ramps import tidy
from .._models.rule_set import RuleSet
from .._models.scorecard import Scorecard
from .._report.display import one_line
from .._table.columns import spelt
from .._table.new_rows.concerns import Concern
from .._table.placement import Client
from .._table.source import Source

Score: TypeAlias = Callable[[Source], Scored]
_STEPS, _MOST_NOTES = 10_000, 20


@dataclass(frozen=True)
class Scorer:
    """A model, with the options of the command."""

    model: RuleSet | Scorecard
    backend: BackendName
    device: Device
    allows_unknown: bool

    def __call__(self, note: Callable[[str], object], source: Source) -> Scored:
        def tell(concerns: list[Concern]) -> None:
            refusals = [concern.text for concern in concerns if concern.weight == "refusal"]
            if refusals and not self.allows_unknown:
                raise ValueError(
                    f"{'; '.join(refusals)}: spell them alike, or pass --allow-unknown"
                )
            for concern in concerns:
                note(concern.text)

        return self.model._score(source, self.backend, self.device, tell)


def score_folder(
    scorer: Scorer,
    name: str,
    hints: Hints,
    destination: Path,
    client: Client,
    note: Callable[[str], object],
) -> int:
    """Score each file of a folder into one of the same name in a new folder. Gives the rows."""
    folder, notes = open_folder(name), dict[str, None]()
    files = list(map(folder.only, range(len(folder.files))))
    with watched("scoring"), drafted_folder(destination) as draft:
        work = partial(_score_part, scorer, hints, draft)
        found = (
            map(work, files)
            if client is None
            else (it.result() for it in client.map(work, files, pure=False))
        )
        for done, own in enumerate(found):
            advance(done, len(files))
            notes |= dict.fromkeys(own)
    for text in list(notes)[:_MOST_NOTES]:
        note(text)
    if len(notes) > _MOST_NOTES:
        note(f"and {len(notes) - _MOST_NOTES:,} more")
    return folder.rows


def _score_part(scorer: Scorer, hints: Hints, draft: Path, part: Folder) -> list[str]:
    """Score the one file of `part` into the folder `draft`, and return any notes on its rows."""
    (path,), loaded, notes = part.files, part.read(), list[str]()
    loaded = replace(loaded, reading=hints.applied_to(loaded.reading))
    try:
        found = scorer(notes.append, as_new_rows(loaded, scorer.model._model.schema))
    except ValueError as error:
        raise ValueError(f"in {path}, {error}") from None
    added = (it.values.gather(it.positions) for it in _added(scorer.model, found, loaded.names))
    (target := draft / path.relative_to(part.root)).parent.mkdir(parents=True, exist_ok=True)
    # The columns that come from the folders' names stay in those.
    with path.open("rb") as own, target.open("xb") as file:
        pl.read_parquet(own).with_columns(added).write_parquet(file)
    return [f"in {path.name}, {text}" for text in notes]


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
    regular = (
        open_lines(path.expanduser(), hints, schema)
        if is_text and not is_folder(str(path))
        else None
    )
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
