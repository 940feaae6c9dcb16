"""A file of new rows, with what some rules say about each."""

from dataclasses import replace

import polars as pl

from ..._backend.base import Device
from ..._backend.choice import BackendName
from ..._methods.rule_set import RuleSet
from ..._rules.rule import spelt
from ..._table.inputs import open_table
from .loaded import Loaded
from .summaries import refuse_swallowed_rows


def scored(model: RuleSet, loaded: Loaded, backend: BackendName, device: Device) -> pl.DataFrame:
    """All columns as they are spelt, then the class, its confidence and the rule."""
    cells, data, encoder = loaded.cells(loaded.names), loaded.data, model._model.encoder
    if isinstance(data, pl.DataFrame):
        kinds = zip(model.columns, encoder.columns, strict=True)
        words = {name for name, column in kinds if column.kind == "text"} & {*loaded.names}
        if loaded.typed_by_hand:
            refuse_swallowed_rows(data, loaded.separator, set())
            # Codes that were among words stay words, even if this file's all look like numbers.
            data = data.with_columns(cells[name] for name in words)
    found = model._score(replace(open_table(data), reading=loaded.reading), backend, device)
    added = {
        f"predicted {model.target}": pl.Series(map(spelt, model.classes)).gather(found.labels),
        "confidence": pl.Series(found.confidences.round(4)),
        "rule": pl.Series(rule.text for rule in model._reasons()).gather(found.reasons),
    }
    for name, column in added.items():
        while name in cells.columns:
            name += " (new)"
        cells = cells.with_columns(column.alias(name))
    return cells
