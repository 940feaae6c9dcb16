"""An encoded table as plain data, and `encode`, which makes one from the user's input.

The data are an `Encoder`, the code of every cell, and the label of every row.
"""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, NamedTuple, TypeVar, cast

import numpy as np

from .._backend.advice import typed
from .._backend.base import Array, Backend, Device, fetch, to_host
from .._backend.choice import BackendName, computing
from .._backend.host import plain
from .._backend.primitives import run_edges, take
from .._backend.sorting import sort_stably
from .._backend.tallies import count
from .cases import ONE_EACH, Cases, totals_of
from .columns import Column, Ranks, Recoding, Value, listing, recode, stack
from .cuts.grid import SAMPLED_CASES, sampled_levels
from .encoder import (
    Encoder,
    fit,
    interpret,
    with_decision,
    with_row_column,
    with_signs_of_identifiers,
    with_totals,
)
from .inputs import check_aligned, check_lengths, open_inputs
from .levels import sort_levels
from .numbers import distinct_rows, rank_numbers
from .options import ROW_OPTIONS, Header, NeedsOption, Options, read_options
from .recognition import find_dates, find_groups, never_repeat, possible_counts
from .roles import check_decision, holds_amounts
from .samples import sampled_cases
from .source import Source, rank_objects
from .text.figures import figure_in
from .weights import (
    RowColumns,
    cases_of,
    counts_of,
    fixed_point,
    rank_row_columns,
    rows_with_weight,
)

Derived = TypeVar("Derived")


@dataclass(frozen=True)
class Stored:
    """A table whose rows are in memory or on a cluster, with a cache of what is derived from it."""

    encoder: Encoder
    estimated_copies: float = field(default=1, kw_only=True)
    """On a cluster, the `copy_factor` as a sample shows it."""
    _derived: dict[Hashable, Any] = field(default_factory=dict, init=False, repr=False)

    def once(self, key: Hashable, make: Callable[[], Derived]) -> Derived:
        """Return the value cached under `key`, calling `make` for it the first time."""
        if key not in self._derived:
            self._derived[key] = make()
        return cast(Derived, self._derived[key])

    def class_sizes(self, on: Backend) -> list[int]:
        """The weight of each class."""
        raise NotImplementedError

    def class_cases(self, on: Backend) -> list[int]:
        """The number of cases in each class, whatever their importance."""
        raise NotImplementedError

    def __getstate__(self) -> dict[str, object]:
        # The cache is left out of pickles, since it can be computed again.
        return vars(self) | {"_derived": {}}


@dataclass(frozen=True)
class Encoded(Stored):
    """A table whose rows are all in this process."""

    codes: Array
    """The code of each cell before any binning, of shape (attributes, rows)."""
    labels: Array
    """Each row's class as int64, of shape (rows,). Class 0 is the worst."""
    row_names: Sequence[Value]
    """What reports call each row: its first identifier, else its index label or position."""
    cases: Cases = ONE_EACH

    def ranks(self, on: Backend) -> tuple[Array, Array]:
        """Return `codes` and `labels` on a backend. They are moved to each device only once."""
        return self.once(("ranks", on.place), lambda: (on.adopt(self.codes), on.adopt(self.labels)))

    def cases_on(self, on: Backend) -> Cases:
        return self.once(("cases", on.place), lambda: self.cases.each(on.adopt))

    def class_sizes(self, on: Backend) -> list[int]:
        labels, weights = self.ranks(on)[1], self.cases_on(on).weights
        return list(fetch(count(on, labels, self.encoder.decision.size, weights)))

    def class_cases(self, on: Backend) -> list[int]:
        labels, counts = self.ranks(on)[1], self.cases_on(on).counts
        return list(fetch(count(on, labels, self.encoder.decision.size, counts)))

    def name_rows(self, rows: Sequence[int]) -> list[Value]:
        return [plain(self.row_names[row]) for row in rows]


class _Rows(NamedTuple):
    """The rows of a table while it is being encoded."""

    attributes: Ranks
    classes: Ranks
    row_columns: RowColumns
    names: Sequence[Value]

    def at(self, kept: Array) -> "_Rows":
        """Select rows by position."""
        others = {option: at_rows(ranks, kept) for option, ranks in self.row_columns.items()}
        ranks, classes = at_rows(self.attributes, kept), at_rows(self.classes, kept)
        return _Rows(ranks, classes, others, names_at(self.names, to_host(kept)))


def encode(X: object, y: object, backend: BackendName, device: Device, **given: Any) -> Encoded:
    """Encode an input in this process. `given` holds the options of `Table`.

    The columns are ranked, their text is interpreted, identifiers are set aside, the rows get their
    weights and groups, and the decision becomes labels.
    """
    check_aligned([X, *map(given.get, ROW_OPTIONS)])
    source, decision = open_inputs(X, y)
    names = source.names + (decision.names if decision else [])
    options = read_options(Header(names, len(source.names), source.labels), **given)
    check_lengths(source.rows, decision.rows if decision else None)
    with computing(backend, device, near=source.near) as on:
        ranks, positions = source.rank(on, options.candidates), range(source.rows)
        rows = _Rows(
            ranks,
            rank_decision(on, source, decision, options, options.decisions)
            if options.decisions
            else Ranks(on, on.full((1, source.rows), 0), [Column(range(1), 1, "category")]),
            rank_row_columns(on, source, given, options),
            positions if source.row_names is None else source.row_names,
        )
        if options.drop_unlabelled and (own := rows.classes.columns[0]).has_missing:
            kept = on.xp.nonzero(on.wide(rows.classes.codes[0, :]) < own.size)[0]
            check_lengths(kept.shape[0], None)
            rows, positions = rows.at(kept), to_host(kept)
        check_decided(rows.classes, options.target)
        encoder, rows = _with_roles(rows, options, positions, source.rows - len(positions))
        encoder, rows, cases = _with_cases(encoder, rows)
        classes = rows.classes if options.decisions else distinct_rows(rows.attributes)
        encoder = with_decision(encoder, classes.columns[0], partial(weighed, classes, cases))
        labels = on.wide(encoder.labels(classes))
        return Encoded(encoder, rows.attributes.codes, labels, rows.names, cases)


def weighed(classes: Ranks, cases: Cases) -> tuple[Array, Array]:
    """The `Weighing` of a decision in memory."""
    on, (column,) = classes.on, classes.columns
    if not column.is_fine:
        return column.levels, to_host(count(on, classes.codes, column.width, cases.weights))
    rows, cases = sampled_cases(on, cases, classes.codes.shape[1], SAMPLED_CASES)
    codes = to_host(take(on, classes.codes[0, :], rows))
    return sampled_levels(column, codes, cases.each(to_host).weights)


def _with_roles(
    rows: _Rows, options: Options, positions: Sequence[int], dropped: int
) -> tuple[Encoder, _Rows]:
    """Interpret the candidates, and keep those that are attributes."""
    ranks, size = rows.attributes, len(positions)
    pairs = zip(ranks.columns, options.candidates, strict=True)
    recodings = [interpret(column, at, size, options) for column, at in pairs]
    doubts = _doubts(ranks, recodings, options, positions)
    ranks = with_signs_of_identifiers(ranks.recoded(recodings), options)
    encoder = replace(fit(options, ranks.columns, size, dropped), doubts=doubts)
    if encoder.identifiers:
        rows = rows._replace(names=ranks.cells(encoder.slots(encoder.identifiers)[0]))
    if (index := find_dates(ranks)) is not None:
        encoder = replace(encoder, recognised={"dates": options.candidates[index]})
        rows = rows._replace(row_columns=rows.row_columns | {"dates": ranks.select([index])})
    return encoder, rows._replace(attributes=ranks.select(encoder.slots(encoder.attributes)))


def _with_cases(encoder: Encoder, rows: _Rows) -> tuple[Encoder, _Rows, Cases]:
    """Recognise counts and groups, drop the rows without weight, and weigh the others."""
    on = rows.attributes.on
    if (attribute := possible_counts(encoder, rows.classes.columns[0])) is not None:
        counted = _recognised(encoder, rows, "counts", attribute)
        if never_repeat(counted[1].attributes, rows.classes):
            encoder, rows = counted
    if (kept := rows_with_weight(rows.row_columns, encoder.options)) is not None:
        if not kept.shape[0]:
            raise ValueError("every row has a weight of zero, so none is left")
        rows = rows.at(kept)
        encoder = replace(encoder, columns=rows.attributes.columns, rows=kept.shape[0])
    counts = counts_of(rows.row_columns)
    size = encoder.rows if counts is None else int(on.xp.sum(counts))
    if (attribute := find_groups(encoder, size)) is not None:
        encoder, rows = _recognised(encoder, rows, "groups", attribute)
    if not rows.row_columns:
        return encoder, rows, ONE_EACH
    importances = None
    if weights := rows.row_columns.get("sample_weight"):
        (column,) = weights.columns
        importances = fixed_point(column, to_host(count(on, weights.codes, column.size, counts)))
    cases, groups = cases_of(rows.row_columns, importances), rows.row_columns.get("groups")
    totals = totals_of(on, cases, encoder.rows, groups.columns[0].size if groups else 0)
    return with_totals(encoder, totals), rows, cases


def _recognised(
    encoder: Encoder, rows: _Rows, option: str, attribute: int
) -> tuple[Encoder, _Rows]:
    """Move an attribute to the row columns, as if `option` had named it."""
    others = rows.attributes.select([other for other in encoder.everything if other != attribute])
    row_columns = rows.row_columns | {option: rows.attributes.select([attribute])}
    moved = rows._replace(attributes=others, row_columns=row_columns)
    return with_row_column(encoder, option, attribute), moved


def _doubts(
    ranks: Ranks, recodings: Sequence[Recoding | None], options: Options, positions: Sequence[int]
) -> dict[int, str]:
    """Return the message for each unclear column, by the column's position.

    `positions` holds each row's place in the input, so that a message can point to a row.
    """
    doubts = {}
    for index, (recoding, at) in enumerate(zip(recodings, options.candidates, strict=True)):
        if recoding and (doubt := recoding.column.doubt):
            doubts[at] = doubt.message
            if doubt.cell in ranks.columns[index].levels:
                row = positions[ranks.first_row(index, doubt.cell)]
                doubts[at] += f" (data row {row + 1:,} has {doubt.cell!r})"
    return doubts


def refuse_doubt(recoding: Recoding | None) -> Recoding | None:
    """Return the recoding, or raise its doubt as an error, for a column that cannot be left out."""
    if recoding and recoding.column.doubt:
        raise ValueError(recoding.column.doubt.message)
    return recoding


def as_source(table: Encoded) -> Source:
    """Present a table's own rows as a source of new rows.

    Its decision and its first identifier are offered as columns too, since those roles may have
    been guessed.
    """
    encoder, options = table.encoder, table.encoder.options
    names = [*encoder.names(encoder.everything), *encoder.identifier_names[:1]]
    names += [options.target] * (len(options.decisions) == 1 and options.target not in names)

    def column(on: Backend, at: int) -> Ranks:
        codes, labels = table.ranks(on)
        if at < len(encoder.columns):
            return Ranks(on, codes[at : at + 1, :], [encoder.columns[at]])
        if at == len(encoder.columns) and encoder.identifiers:
            return rank_objects(on, np.fromiter(table.row_names, object), names[at])
        return Ranks(on, labels[None, :], [encoder.decision])

    def rank(on: Backend, positions: Sequence[int]) -> Ranks:
        return stack(on, (column(on, at) for at in positions), len(positions))

    return Source(table.codes, names, encoder.rows, rank, labels=names, reading=options.reading)


def at_rows(ranks: Ranks, rows: Array) -> Ranks:
    """Select rows by position, and drop the levels that none of them has."""
    return thinned(ranks.on, take(ranks.on, ranks.codes, rows, 1), ranks.columns)


def names_at(names: Array, rows: Array) -> Array:
    """Select the names of the rows at a host array of positions."""
    if isinstance(names, range):
        return rows
    return [names[row] for row in fetch(rows)] if isinstance(names, list) else names[rows]


def thinned(on: Backend, codes: Array, columns: Sequence[Column]) -> Ranks:
    """Drop the levels that no row has, and renumber `codes`, of shape (columns, rows), to match."""
    ranks = rank_numbers(on, codes.T)
    found = []
    for old, new in zip(columns, ranks.columns, strict=True):
        if new.size < old.width:
            kept = np.asarray(new.on_host().levels)
            kept = kept[kept < old.size]
            is_array = not isinstance(old.levels, range | tuple)
            levels = to_host(old.levels)[kept] if is_array else tuple(old.values(fetch(kept)))
            old = old._replace(levels=levels, size=len(kept), has_missing=len(kept) < new.size)
        found.append(old)
    return Ranks(on, ranks.codes, found)


def rank_decision(
    on: Backend, source: Source, decision: Source | None, options: Options, positions: list[int]
) -> Ranks:
    """Rank the decision as a single column.

    It comes from `decision` if that is given, and otherwise from `source` at `positions`. For
    several decisions, the levels are the combinations that occur, as tuples.
    """
    ranks = decision.rank(on, [0]) if decision else source.rank(on, positions)
    # A file can only give text, so that is interpreted. Labels from Python stay as they were,
    # unless they are to be cut.
    ranks = ranks.recoded(
        [
            interpret_decision(column, at, source.rows, options)
            if options.reading.is_file or at in options.binnings
            else None
            for column, at in zip(ranks.columns, options.decisions, strict=True)
        ]
    )
    if len(ranks.columns) == 1:
        return ranks
    for column, at in zip(ranks.columns, options.decisions, strict=True):
        check_decision(column, at, source.rows, options)
    joint = distinct_rows(ranks)
    ordered, rows = sort_stably(on, on.wide(joint.codes[0, :]), source.rows)
    firsts = take(on, ranks.codes, take(on, rows, run_edges(on, ordered)[:-1]), 1)
    cells = map(replace(ranks, codes=firsts).cells, range(len(ranks.columns)))
    levels = [None if None in level else level for level in zip(*cells, strict=True)]
    return recode(on, joint.codes, sort_levels(levels, categorical=True))


def interpret_decision(column: Column, at: int, rows: int, options: Options) -> Recoding | None:
    """Read a decision's text as what it spells, or return None if it stays as it is.

    Classes such as 01 or 5% stay as they were typed, in the order of their numbers.
    """
    found = refuse_doubt(interpret(column, at, rows, replace(options, order={})))
    if not found or not found.column.is_numeric or at in options.numeric:
        return found
    if holds_amounts(found.column, at, rows, options):
        return found
    typed = dict(zip(found.codes, column.values(), strict=False))
    levels = tuple(typed[code] for code in range(found.column.size))
    if not any(figure.is_padded or figure.unit for figure in map(figure_in, levels)):
        return found
    return Recoding(Column(levels, len(levels), "ordered", found.column.has_missing), found.codes)


def check_decided(classes: Ranks, target: str) -> None:
    """Refuse a decision with gaps, and say which rows have them."""
    on, (column,), rows = classes.on, classes.columns, classes.codes.shape[1]
    if column.has_missing:
        undecided = fetch(on.xp.nonzero(on.wide(classes.codes[0, :]) == column.size)[0])
        raise NeedsOption(
            f"the decision {target!r} is missing in {len(undecided):,} of {rows:,} rows (positions "
            f"{listing(undecided)}, from 0): label them, pass {typed('drop_unlabelled', True)}, or "
            "choose another target",
            "drop_unlabelled=True",
        )
