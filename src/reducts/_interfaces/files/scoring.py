"""A file of new rows, with what some rules say about each."""

from dataclasses import replace

import polars as pl

from ..._backend.base import Device
from ..._backend.choice import BackendName
from ..._methods.rule_set import RuleSet
from ..._rules.rule import spelt
from ..._table.inputs import open_table
from ..._table.text import folded
from .loaded import Loaded
from .summaries import refuse_footnote, refuse_other_rows


def scored(model: RuleSet, loaded: Loaded, backend: BackendName, device: Device) -> pl.DataFrame:
    """All columns as they are spelt, then the class, its confidence and the rule."""
    cells, data, encoder = loaded.cells(loaded.names), loaded.data, model._model.encoder
    usual = {folded(name): name for name in model.columns if name not in loaded.names}
    names = [
        usual.pop(folded(name), name) if name not in model.columns else name
        for name in loaded.names
    ]
    if isinstance(data, pl.DataFrame) and loaded.typed_by_hand:
        refuse_other_rows(data, loaded, ())
        refuse_footnote(data)
        kinds = zip(model.columns, encoder.columns, strict=True)
        # Codes that were among words stay words, even if this file's all look like numbers.
        words = [name for name, column in kinds if column.kind == "text" and name in names]
        data = data.with_columns(cells[:, names.index(name)] for name in words)
    source = replace(open_table(data), names=names, labels=(), reading=loaded.reading)
    found = model._score(source, backend, device)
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
