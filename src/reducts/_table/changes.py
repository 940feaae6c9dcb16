"""Making a table from another: with fewer rows or attributes, more rows, or cells blanked."""

import operator
from collections import defaultdict
from collections.abc import Collection
from dataclasses import replace
from itertools import compress
from typing import Any

from .._backend.base import HOST, Array, Backend, to_host
from .._backend.choice import computing
from .._backend.host import plain
from .._backend.primitives import take
from .cases import totals_of
from .columns import Column, Ranks, code_dtype
from .encoded import Encoded, at_rows, check_decided, names_at, rank_decision, thinned
from .encoder import Encoder, conform, cut_classes, fit_classes
from .inputs import check_lengths, open_inputs
from .levels import locate, unite
from .new_rows.schema import find_columns
from .options import as_list
from .roles import find_measurements
from .text.reading import Reading


def row_positions(rows: object, table: Encoded, *, by_label: bool = False) -> list[int]:
    """Return the positions of the rows that a user asks for.

    Integers are positions, strings are row labels, and truth values are a mask. With `by_label`,
    every item is a row label.
    """
    items, size = as_list(rows), table.encoder.rows
    if items and not by_label and all(isinstance(plain(item), bool) for item in items):
        if len(items) != size:
            raise ValueError(f"rows is a mask of {len(items):,} values for {size:,} rows")
        return list(compress(range(size), items))
    labelled = defaultdict(list)
    if by_label or any(isinstance(item, str) for item in items):
        for position, label in enumerate(table.row_names):
            labelled[label].append(position)
    positions = []
    for item in items:
        if by_label or isinstance(item, str):
            if len(found := labelled[item]) != 1:
                raise ValueError(f"rows names {item!r}, which is the label of {len(found)} rows")
            item = found[0]
        elif isinstance(item, bool) or not hasattr(item, "__index__"):
            raise TypeError(f"rows takes positions, text labels or a mask, not {item!r}")
        elif not -size <= item < size:
            raise ValueError(f"rows holds position {item}, outside 0 to {size - 1}")
        positions.append(operator.index(item) % size)
    return positions


def select_rows(table: Encoded, rows: Array) -> Encoded:
    """Return the table of the rows at a host array of positions.

    Columns keep their roles, but lose the levels that none of these rows has.
    """
    with computing(near=table.codes) as on:
        ranks, classes = (at_rows(part, on.adopt(rows)) for part in _as_ranks(on, table))
        labels = on.wide(classes.codes[0, :])
        cases = table.cases_on(on).each(lambda vector: take(on, vector, on.adopt(rows)))
        totals = table.encoder.case_totals
        totals = totals and totals_of(on, cases, len(rows), totals.groups)
    encoder = replace(table.encoder, columns=ranks.columns, decision=classes.columns[0])
    encoder = replace(encoder, rows=len(rows), case_totals=totals)
    return Encoded(encoder, ranks.codes, labels, names_at(table.row_names, rows), cases)


def without_attributes(table: Encoded, unwanted: Collection[int]) -> Encoded:
    """Return the table without some attributes. The others are renumbered."""
    encoder = table.encoder
    kept = [attribute for attribute in encoder.everything if attribute not in unwanted]
    with computing(near=table.codes) as on:
        ranks = _as_ranks(on, table)[0].select(kept)
    positions = list(encoder.positions(kept))
    measurements = find_measurements(
        ranks.columns, positions, encoder.totals.cases, encoder.options
    )
    encoder = replace(
        encoder, attributes=positions, columns=ranks.columns, measurements=measurements
    )
    return replace(table, encoder=encoder, codes=ranks.codes)


def blank_cells(table: Encoded, blanked: Array) -> Encoded:
    """Return the table with gaps wherever a host mask of shape (attributes, rows) is set."""
    columns = [column._replace(has_missing=True) for column in table.encoder.columns]
    with computing(near=table.codes) as on:
        sizes = on.integers([column.size for column in columns])[:, None]
        ranks = thinned(on, on.xp.where(on.adopt(blanked), sizes, on.wide(table.codes)), columns)
    return replace(table, encoder=replace(table.encoder, columns=ranks.columns), codes=ranks.codes)


def append_rows(table: Encoded, X: object, y: object) -> Encoded:
    """Return the table with further rows, and with any levels and classes that those bring."""
    encoder, options = table.encoder, table.encoder.options
    if not options.decisions:
        raise ValueError("rows cannot be added to a table without a decision")
    with computing(near=table.codes) as on:
        old = _as_ranks(on, table)
        *new, row_names = _read_like(on, encoder, X, y)
        rows = encoder.rows + len(row_names)
        pairs = zip(encoder.columns, new[0].columns, encoder.names(encoder.everything), strict=True)
        columns = [unite(parts, name) for *parts, name in pairs]
        decision = unite([encoder.decision, *new[1].columns], options.target)
        if decision.kind == "text" and encoder.decision.is_numeric != new[1].columns[0].is_numeric:
            raise ValueError(f"the decision {options.target!r} would mix numbers and text")
        decision = fit_classes(decision, options, rows)
        codes = _joined_codes(old[0], new[0], columns)
        labels = on.wide(_joined_codes(old[1], new[1], [decision])[0, :])
    measurements = find_measurements(columns, encoder.attributes, rows, options)
    encoder = replace(encoder, columns=columns, measurements=measurements, decision=decision)
    numbered = isinstance(table.row_names, range) and isinstance(row_names, range)
    row_names = range(rows) if numbered else [*table.row_names, *row_names]
    return Encoded(replace(encoder, rows=rows, case_totals=None), codes, labels, row_names)


def _joined_codes(old: Ranks, new: Ranks, united: list[Column]) -> Array:
    """Return the codes of the old rows and then the new, in terms of the `united` columns.

    There may be millions of old levels. Where those are an array they are not looked up again:
    their codes only shift to make room for the new levels.
    """
    on, rows = old.on, old.codes.shape[1]
    codes = on.empty((len(united), rows + new.codes.shape[1]), code_dtype(on, united))
    codes[:, rows:] = added = conform(new, united).codes

    for at, (before, after) in enumerate(zip(old.columns, united, strict=True)):
        own = old.codes[at, :]
        if isinstance(after.levels, tuple):
            own = conform(old.select([at]), [after]).codes[0, :]
        elif after.size > before.size:
            is_old = HOST.full(after.size + 1, True, bool)
            is_fresh = locate(new.columns[at], before)[to_host(new.codes[at, :])] > before.size
            is_old[to_host(added[at, :])[is_fresh]] = False
            own = take(on, on.cast(on.adopt(is_old.nonzero()[0]), codes.dtype), own)
        codes[at, :rows] = on.cast(own, codes.dtype)
    return codes


def _as_ranks(on: Backend, table: Encoded) -> tuple[Ranks, Ranks]:
    """Return a table's attributes and its decision, each as `Ranks`."""
    (codes, labels), encoder = table.ranks(on), table.encoder
    return Ranks(on, codes, encoder.columns), Ranks(on, labels[None, :], [encoder.decision])


def _read_like(on: Backend, encoder: Encoder, X: object, y: object) -> tuple[Any, ...]:
    """Read rows to append as the table's were read: return their ranks, classes and row names."""
    options, everything = encoder.options, encoder.everything
    if isinstance(X, Encoded):
        if X.encoder.names(X.encoder.everything) != encoder.names(everything):
            raise ValueError("the new table must have the same attributes, in the same order")
        ranks, classes = _as_ranks(on, X)
        return encoder.read_like(ranks, Reading()), classes, X.row_names
    source, decision = open_inputs(X, y)
    check_lengths(source.rows, decision.rows if decision else None)
    needed = encoder.attributes + ([] if decision else options.decisions)
    place = find_columns(source, options.header, options.decisions, needed)
    decisions = [] if decision else [place[at] for at in options.decisions]
    classes = rank_decision(on, source, decision, options, decisions)
    check_decided(classes, options.target)
    if encoder.class_bins:
        classes = classes.recoded([cut_classes(classes.columns[0], encoder.class_bins)])
    ranks = source.rank(on, [place[at] for at in encoder.attributes])
    row_names = range(source.rows) if source.row_names is None else source.row_names
    if encoder.identifiers and encoder.identifiers[0] in place:
        row_names = source.rank(on, [place[encoder.identifiers[0]]]).cells(0)
    return encoder.read_like(ranks, Reading()), classes, row_names
