"""Bringing separately encoded rows onto common levels."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate, pairwise
from typing import Any

from .._backend.base import HOST, Array, Backend, to_host
from .._backend.choice import computing
from .._backend.host import as_array, holds_numbers
from .._backend.primitives import take
from .columns import Column, Ranks, code_dtype
from .encoded import Encoded, as_classes, as_declared, cell_values, check_lengths
from .numbers import rank_numbers
from .schema import find_measurements
from .sources import Source, check_aligned, default_names, open_decision, open_table
from .words import in_order, listing, rank_values


def unite(parts: Sequence[Column], name: str) -> tuple[Column, list[Array]]:
    """One column with the levels of all parts, and each part's new codes by old code."""
    first = parts[0]
    if isinstance(first.levels, range) and all(
        isinstance(p.levels, range) and p.levels == first.levels for p in parts
    ):
        column = first._replace(has_missing=any(part.has_missing for part in parts))
        return column, [HOST.arange(first.size + 1)] * len(parts)
    levels = [_host_levels(part) for part in parts]
    edges = [0, *accumulate(part.size for part in parts)]
    filled = [array for array in levels if array is None or len(array)]
    if filled and all(array is not None and array.dtype == filled[0].dtype for array in filled):
        ranks = rank_numbers(HOST, HOST.xp.concat(filled)[:, None])
    else:
        values = [value for part in parts for value in part.values()]
        categorical = any(part.kind == "category" for part in parts)
        ranks = rank_values(HOST, values, HOST.arange(len(values)), categorical=categorical)
    if order := next((part.order for part in parts if part.order), None):
        ranks = in_order(ranks, order, name)
    column = ranks.columns[0]._replace(has_missing=any(part.has_missing for part in parts))
    codes, missing = HOST.wide(ranks.codes[0, :]), HOST.full(1, column.size)
    return column, [HOST.xp.concat([codes[start:stop], missing]) for start, stop in pairwise(edges)]


def _host_levels(column: Column) -> Array:
    """Numeric levels as an array, since a measurement may have millions; else None."""
    if not column.is_numeric:
        return None
    levels = (
        as_array(list(column.levels))
        if isinstance(column.levels, range | tuple)
        else to_host(column.levels)
    )
    return levels if holds_numbers(levels) else None


def append_rows(encoded: Encoded, X: Any, y: Any) -> Encoded:
    """A table with further rows, which have the columns that the table was made from."""
    with computing(near=encoded.codes) as on:
        return _appended(on, encoded, *_encode_like(on, encoded, X, y))


def _appended(
    on: Backend, encoded: Encoded, ranks: Ranks, classes: Ranks, row_names: Sequence[Any]
) -> Encoded:
    schema = encoded.schema
    united = [
        unite([old, new], schema.name_of(attribute))
        for attribute, (old, new) in enumerate(zip(schema.columns, ranks.columns, strict=True))
    ]
    columns, added = [column for column, _ in united], on.adopt(ranks.codes)
    codes = on.empty((len(columns), schema.rows + len(row_names)), code_dtype(on, columns))
    for attribute, (column, (old, new)) in enumerate(united):
        kept = encoded.codes[attribute, :]
        if column.size > schema.columns[attribute].size:
            kept = _recoded(on, old, kept, codes.dtype)
        codes[attribute, : schema.rows] = on.cast(kept, codes.dtype)
        codes[attribute, schema.rows :] = _recoded(on, new, added[attribute, :], codes.dtype)
    classes = _appended_classes(on, encoded, classes)
    rows = codes.shape[1]
    measurements = find_measurements(columns, schema.attributes, rows, schema.options)
    schema = replace(
        schema, columns=columns, measurements=measurements, decision=classes.columns[0], rows=rows
    )
    numbered = isinstance(encoded.row_names, range) and isinstance(row_names, range)
    row_names = range(rows) if numbered else [*encoded.row_names, *row_names]
    return Encoded(schema, codes, on.wide(classes.codes[0, :]), row_names)


def _appended_classes(on: Backend, encoded: Encoded, added: Ranks) -> Ranks:
    schema, at = encoded.schema, encoded.schema.decision_at
    name, known = schema.names[at], schema.decision
    # A cost decision is stored backwards, and `as_classes` will turn it around again.
    known = known._replace(order=known.order[::-1]) if at in schema.options.cost else known
    decision, (old, new) = unite([known, added.columns[0]], name)
    if decision.kind == "text" and known.is_numeric != added.columns[0].is_numeric:
        raise ValueError(f"the decision {name!r} would mix numbers and text: use one of the two")
    parts = (old, encoded.labels), (new, on.adopt(added.codes[0, :]))
    labels = on.xp.concat([_recoded(on, lookup, codes, on.xp.int64) for lookup, codes in parts])
    united = Ranks(on, labels[None, :], [decision])
    return as_classes(united, at, name, labels.shape[0], schema.options)


def _recoded(on: Backend, lookup: Array, codes: Array, dtype: Any) -> Array:
    return take(on, on.xp.astype(on.adopt(lookup), dtype), codes)


def _encode_like(
    on: Backend, encoded: Encoded, X: Any, y: Any
) -> tuple[Ranks, Ranks, Sequence[Any]]:
    """The attributes, the decision and the labels of new rows."""
    schema = encoded.schema
    if isinstance(X, Encoded):
        if list(map(X.schema.name_of, range(len(X.schema.columns)))) != list(
            map(schema.name_of, range(len(schema.columns)))
        ):
            raise ValueError("the new table must have the same attributes, in the same order")
        return (
            Ranks(on, X.codes, X.schema.columns),
            Ranks(on, X.labels[None, :], [X.schema.decision]),
            X.row_names,
        )
    source, decision = open_table(X), None if y is None else open_decision(y)
    check_aligned([X, y])
    check_lengths(source.rows, decision.rows if decision else None)
    expected = [at for at in range(len(schema.names)) if y is None or at != schema.decision_at]
    if source.names != default_names(len(source.names)):
        place = {
            at: source.names.index(schema.names[at])
            for at in expected
            if schema.names[at] in source.names
        }
    else:
        place = {
            at: index for index, at in enumerate(expected) if len(expected) == len(source.names)
        }
    needed = schema.attributes + [schema.decision_at] * (y is None)
    if absent := [schema.names[at] for at in needed if at not in place]:
        raise ValueError(
            f"the new rows lack {listing(absent)}: they need the table's {len(expected)} columns"
            + (", or a separate y" if y is None else "")
        )
    ranks = _ranked(on, source, [place[at] for at in schema.attributes])
    classes = decision.rank(on, [0]) if decision else source.rank(on, [place[schema.decision_at]])
    row_names = range(source.rows) if source.row_names is None else source.row_names
    if schema.identifiers and schema.identifiers[0] in place:
        row_names = cell_values(source.rank(on, [place[schema.identifiers[0]]]), 0)
    return as_declared(ranks, schema.attributes, schema.names, schema.options), classes, row_names


def _ranked(on: Backend, source: Source, positions: list[int]) -> Ranks:
    slot = {at: index for index, at in enumerate(sorted(positions))}
    return source.rank(on, list(slot)).select([slot[at] for at in positions])
