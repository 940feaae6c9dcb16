"""A decision table as rank codes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import Any

from .._backend.base import Array, Backend, read
from .._backend.choice import BackendName, computing
from .._backend.host import plain
from .._backend.primitives import take
from .columns import Column, Ranks, join, recode
from .numbers import rank_numbers
from .schema import (
    Options,
    Schema,
    check_decision,
    check_positions,
    find_measurements,
    is_identifier,
    read_options,
)
from .sources import Source, check_aligned, open_decision, open_table
from .words import as_numbers, in_order, listing, spells_fractions


@dataclass(frozen=True)
class Encoded:
    schema: Schema
    codes: Array
    """Shape (attributes, rows)."""
    labels: Array
    """Each row's class as int64, from the worst class up."""
    row_names: Sequence[Any]

    def name_rows(self, rows: Sequence[int]) -> list[Any]:
        return [plain(self.row_names[row]) for row in rows]


def encode(X: Any, y: Any, backend: BackendName, device: Any, **table_options: Any) -> Encoded:
    source = open_table(X)
    decision = None if y is None else open_decision(y)
    names = source.names + (decision.names if decision else [])
    check_aligned([X, y])
    check_positions(source.labels, table_options)
    options = read_options(names, **table_options)
    check_columns(names, options, has_y=y is not None)
    check_lengths(source.rows, decision.rows if decision else None)
    with computing(backend, device, near=source.near) as on:
        return _encode_sources(on, source, decision, names, options)


def check_columns(names: list[str], options: Options, *, has_y: bool) -> None:
    if has_y == (options.target is not None):
        raise ValueError(
            "a table needs exactly one decision: pass y, or name a column with "
            "reducts.Table(X, target=...)"
        )
    if len(names) == 1:
        raise ValueError("the table has no columns besides the decision")


def check_lengths(rows: int, decisions: int | None) -> None:
    if decisions is not None and decisions != rows:
        raise ValueError(f"X has {rows:,} rows but y has {decisions:,}: give one decision per row")
    if rows == 0:
        raise ValueError("the table has no rows")


def attribute_positions(names: list[str], options: Options) -> tuple[list[int], int]:
    """The columns that may be attributes, and the decision's position."""
    decision_at = len(names) - 1 if options.target is None else options.target
    skipped = options.ignore | {decision_at}
    positions = [at for at in range(len(names)) if at not in skipped]
    if not positions:
        raise ValueError("ignore leaves no columns besides the decision")
    return positions, decision_at


def _encode_sources(
    on: Backend, source: Source, decision: Source | None, names: list[str], options: Options
) -> Encoded:
    rows = source.rows
    positions, decision_at = attribute_positions(names, options)
    classes = source.rank(on, [decision_at]) if decision is None else decision.rank(on, [0])
    classes = as_classes(classes, decision_at, names[decision_at], rows, options)
    ranks = as_declared(source.rank(on, positions), positions, names, options)
    schema, kept = describe(names, options, ranks.columns, classes.columns[0], rows)
    row_names = range(rows) if source.row_names is None else source.row_names
    if schema.identifiers:
        row_names = cell_values(ranks, positions.index(schema.identifiers[0]))
    return Encoded(schema, ranks.select(kept).codes, on.wide(classes.codes[0, :]), row_names)


def describe(
    names: list[str], options: Options, columns: list[Column], decision: Column, rows: int
) -> tuple[Schema, list[int]]:
    """The schema, and which of the columns are attributes rather than identifiers."""
    positions, decision_at = attribute_positions(names, options)
    flags = [
        is_identifier(c, at, names[at], rows, options)
        for at, c in zip(positions, columns, strict=True)
    ]
    kept = [index for index, flag in enumerate(flags) if not flag]
    if not kept:
        raise ValueError(
            f"only identifiers are left ({listing([names[at] for at in positions])}): list a "
            "column in nominal or numeric to use it"
        )
    attributes, columns = [positions[index] for index in kept], [columns[index] for index in kept]
    schema = Schema(
        names=names,
        options=options,
        attributes=attributes,
        columns=columns,
        measurements=find_measurements(columns, attributes, rows, options),
        identifiers=list(compress(positions, flags)),
        decision_at=decision_at,
        decision=decision,
        rows=rows,
    )
    return schema, kept


def cell_values(ranks: Ranks, index: int) -> list[Any]:
    values = [*ranks.columns[index].values(), None]
    return [values[code] for code in read(ranks.codes[index, :])]


def as_classes(ranks: Ranks, at: int, name: str, rows: int, options: Options) -> Ranks:
    (column,) = ranks.columns
    if column.has_missing:
        undecided = ranks.on.xp.nonzero(ranks.on.wide(ranks.codes[0, :]) == column.size)[0]
        raise ValueError(
            f"the decision {name!r} is missing in {undecided.shape[0]:,} of {rows:,} rows "
            f"(positions {listing(read(undecided))}, from 0): drop or label those rows, or "
            "choose another target"
        )
    if at in options.order:
        ranks = in_order(ranks, options.order[at], name)
    (column,) = ranks.columns
    check_decision(column, at, name, rows, options)
    if at not in options.cost:
        return ranks
    backwards = column._replace(levels=tuple(column.values()[::-1]), order=column.order[::-1])
    return recode(ranks.on, ranks.codes, range(column.size - 1, -1, -1), backwards)


def as_declared(ranks: Ranks, positions: list[int], names: list[str], options: Options) -> Ranks:
    """Apply declared orders, and read text as numbers where it is declared or plainly so."""
    changed = {}
    for index, (at, column) in enumerate(zip(positions, ranks.columns, strict=True)):
        if at in options.order:
            changed[index] = in_order(ranks.select([index]), options.order[at], names[at])
        elif not column.is_numeric and (at in options.numeric or _is_spelt(column, at, options)):
            changed[index] = as_numbers(ranks.select([index]), names[at])
    if not changed:
        return ranks
    slot = {index: len(positions) + offset for offset, index in enumerate(changed)}
    both = join(ranks.on, [ranks, *changed.values()])
    return both.select([slot.get(index, index) for index in range(len(positions))])


def _is_spelt(column: Column, at: int, options: Options) -> bool:
    open_to_us = column.kind == "text" and not options.all_nominal and at not in options.nominal
    return open_to_us and spells_fractions(column)


def select_rows(encoded: Encoded, rows: Array) -> Encoded:
    """The rows at a host array of positions. Roles stay; levels that no row has any more go."""
    schema, names = encoded.schema, encoded.row_names
    with computing(near=encoded.codes) as on:
        index = on.adopt(rows)
        ranks = _reranked(on, take(on, encoded.codes, index, 1), schema.columns)
        classes = _reranked(on, take(on, encoded.labels, index)[None, :], [schema.decision])
        labels = on.wide(classes.codes[0, :])
    schema = replace(schema, columns=ranks.columns, decision=classes.columns[0], rows=len(rows))
    if not isinstance(names, range):
        rows = [names[row] for row in read(rows)] if isinstance(names, list) else names[rows]
    return Encoded(schema, ranks.codes, labels, rows)


def blank_cells(encoded: Encoded, blanked: Array) -> Encoded:
    """The table with the cells of a host mask of shape (attributes, rows) made missing."""
    schema = encoded.schema
    columns = [column._replace(has_missing=True) for column in schema.columns]
    with computing(near=encoded.codes) as on:
        sizes = on.integers([column.size for column in columns])[:, None]
        ranks = _reranked(
            on, on.xp.where(on.adopt(blanked), sizes, on.wide(encoded.codes)), columns
        )
    return replace(encoded, schema=replace(schema, columns=ranks.columns), codes=ranks.codes)


def _reranked(on: Backend, codes: Array, columns: Sequence[Column]) -> Ranks:
    ranks = rank_numbers(on, codes.T)
    thinned = []
    for old, new in zip(columns, ranks.columns, strict=True):
        if new.size < old.width:
            kept = [code for code in new.values() if code < old.size]
            levels = tuple(old.values(kept))
            old = old._replace(levels=levels, size=len(kept), has_missing=len(kept) < new.size)
        thinned.append(old)
    return Ranks(on, ranks.codes, thinned)
