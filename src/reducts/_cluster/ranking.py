"""What a worker does with one partition while a Dask collection is encoded.

It codes most columns by the partition's own levels. A column with very many values is *set aside*
instead: numbers and times stay as they are, *raw*, and of distinct text only a digest is kept.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

import narwhals as nw
import numpy as np

from .._backend.allocator import unpinned_thresholds
from .._backend.base import HOST, Array, Backend, to_host
from .._backend.choice import computing, require
from .._backend.host import as_array
from .._table.columns import MOST_COARSE_LEVELS, Column, Notation, Ranks, stack
from .._table.cuts.grid import levels_at
from .._table.encoded import at_rows, rank_decision
from .._table.frames import unranked
from .._table.inputs import is_frame, open_inputs
from .._table.levels import sort_levels
from .._table.new_rows.known import KnownColumn
from .._table.options import Options
from .._table.source import Source, if_real
from .._table.text.reading import Reading
from .._table.weights import RowColumns, rank_row_columns, rows_with_weight
from .digests import Digest, Role, Trend, digest_of, sketch_for, trend_of

Raw: TypeAlias = Mapping[int, Array]
"""The values of some columns on the host, by position. NaN and NaT are gaps."""
_PLACEHOLDER = Column((), 0, "whole", has_missing=True)
"""Stands among a partition's codes for the columns that were set aside."""
_FIRST_ROWS = 1 << 11
"""So many rows show whether a column is likely to have very many values."""


class Signs(NamedTuple):
    """What only the rows of a column show: see `with_signs_of_identifiers`."""

    trend: Trend | None
    gaps: int
    is_dropped: bool = False
    """Whether its raw values were not kept."""


@dataclass(frozen=True)
class Ranked:
    """One partition, coded by its own levels. It names no backend, so that it can travel."""

    codes: list[Array]
    columns: list[list[Column]]
    """These two lists hold the candidates, then the decision, and then each row column."""
    row_options: list[str]
    slots: list[int]
    """Each candidate's row in the first codes. Those that were set aside share a placeholder."""
    raw: Raw

    def on(self, on: Backend) -> tuple[Ranks, RowColumns]:
        """Return the decision and the row columns, where their codes are."""
        parts = zip(self.codes[1:], self.columns[1:], strict=True)
        classes, *others = (Ranks(on, codes, columns) for codes, columns in parts)
        return classes, dict(zip(self.row_options, others, strict=True))

    def candidates(self, on: Backend, indices: Sequence[int]) -> Ranks:
        return Ranks(on, self.codes[0], self.columns[0]).select([self.slots[i] for i in indices])

    def read(self, on: Backend, index: int, known: KnownColumn) -> Ranks:
        """Return one candidate, with its text read as that of the whole column was."""
        own = self.candidates(on, [index])
        return own.recoded([known.read(own, 0, Reading())])


class Outcome(NamedTuple):
    ranked: Ranked | None
    digests: list[Digest]
    """Of the candidates, the decision and the row columns."""
    sizes: tuple[int, int]
    """The rows that were kept, and those that were dropped for lack of a decision."""
    signs: list[Signs]
    """Of each candidate, as it stands before any text is read."""


def rank_partition(
    options: Options, roles: Sequence[Role], X: object, y: object = None, **vectors: object
) -> Outcome:
    """Code one partition, less its rows without weight. `roles` is in the order of the digests."""
    source, decision = open_inputs(X, y)
    if decision is not None and decision.rows != source.rows:
        raise ValueError("X and y are partitioned differently: repartition them, or use target")
    if not source.rows:
        return Outcome(None, [], (0, 0), [])
    with computing(near=source.near) as on, unpinned_thresholds():
        classes = _own_classes(on, source, decision, options)
        others = rank_row_columns(on, source, vectors, options)
        kept, dropped = _rows_to_keep(on, source, decision, others, options)
        if kept is not None and not len(kept):
            return Outcome(None, [], (0, dropped), [])
        aside = {
            index: found
            for index, (at, role) in enumerate(zip(options.candidates, roles, strict=False))
            if not role.most_levels and (found := _set_aside(X, at, kept, role))
        }
        ranks, slots = _other_candidates(on, source, options.candidates, aside)
        parts = [ranks, classes, *others.values()]
        parts = parts if kept is None else [at_rows(part, on.adopt(kept)) for part in parts]
        columns = [[column.on_host() for column in part.columns] for part in parts]
        signs = [
            aside[i].signs if i in aside else _signs(parts[0], at) for i, at in enumerate(slots)
        ]
    every = [*(columns[0][slot] for slot in slots), *(column for (column,) in columns[1:])]
    pairs = enumerate(zip(every, roles, strict=True))
    raw = {options.candidates[i]: it.values for i, it in aside.items() if it.values is not None}
    return Outcome(
        Ranked([part.codes for part in parts], columns, list(others), slots, raw),
        [aside[index].digest if index in aside else digest_of(*pair) for index, pair in pairs],
        (parts[0].codes.shape[1], dropped),
        signs,
    )


def _own_classes(on: Backend, source: Source, decision: Source | None, options: Options) -> Ranks:
    """Rank the decision. The text of a single one is read later, from all its levels."""
    if len(options.decisions) > 1:
        return rank_decision(on, source, decision, options, options.decisions)
    return decision.rank(on, [0]) if decision else source.rank(on, options.decisions)


def _rows_to_keep(
    on: Backend, source: Source, decision: Source | None, others: RowColumns, options: Options
) -> tuple[Array | None, int]:
    """Return the positions of the rows to keep, or None for all, and how many lack a decision."""
    kept = None
    if options.drop_unlabelled:
        classes = rank_decision(on, source, decision, options, options.decisions)
        kept = np.flatnonzero(HOST.wide(to_host(classes.codes[0, :])) < classes.columns[0].size)
        if not len(kept):
            return kept, source.rows
        others = {option: at_rows(ranks, on.adopt(kept)) for option, ranks in others.items()}
    dropped = 0 if kept is None else source.rows - len(kept)
    if (weighty := rows_with_weight(others, options)) is None:
        return kept if dropped else None, dropped
    return to_host(weighty) if kept is None else kept[to_host(weighty)], dropped


class _Aside(NamedTuple):
    values: Array | None
    digest: Digest
    signs: Signs


def _other_candidates(
    on: Backend, source: Source, candidates: list[int], aside: Mapping[int, _Aside]
) -> tuple[Ranks, list[int]]:
    """Rank the candidates that were not set aside, and return `Ranked.slots` with them."""
    others = [index for index in range(len(candidates)) if index not in aside]
    parts = [source.rank(on, [candidates[index] for index in others])] if others else []
    parts += [Ranks(on, on.full((1, source.rows), 0, on.xp.uint8), [_PLACEHOLDER])] * bool(aside)
    slot = {index: at for at, index in enumerate(others)}
    slots = [slot.get(index, len(others)) for index in range(len(candidates))]
    return stack(on, parts, len(others) + bool(aside)), slots


def _set_aside(X: Any, at: int, kept: Array | None, role: Role) -> _Aside | None:
    """Set one column aside, if its first rows suggest that it has very many values."""
    if not is_frame(X):
        values = if_real(as_array(X)[:, at])
        return None if values is None else _raw(to_host(values), False, kept, role)
    series = nw.from_native(X, eager_only=True)[:, at]
    if series.dtype == nw.String:
        first = series.head(_FIRST_ROWS).drop_nulls()
        is_distinct = 10 * first.n_unique() > 9 * len(first) > 0
        return _text(series if kept is None else series[kept], role) if is_distinct else None
    found = unranked(series)
    return found and _raw(*found, kept, role)


def _raw(values: Array, has_zone: bool, kept: Array | None, role: Role) -> _Aside | None:
    if values.itemsize < 4 or 4 * len(np.unique_counts(values[:_FIRST_ROWS])[0]) < _FIRST_ROWS:
        return None
    values = values if kept is None else values[kept]
    known = without_gaps(values)
    if len(np.unique_counts(known[: 2 * MOST_COARSE_LEVELS])[0]) <= MOST_COARSE_LEVELS:
        return None
    # Only the values beyond the second lowest and highest of a sample can be among the extremes.
    some = np.unique_counts(np.append(known[:: len(known) // _FIRST_ROWS], known[:_FIRST_ROWS]))[0]
    extremes = np.unique_counts(known[(known <= some[:2][-1]) | (known >= some[-2:][0])])[0]
    extremes = np.unique_counts(np.append(extremes[:2], extremes[-2:]))[0]
    gaps, notation = len(values) - len(known), Notation(has_zone=has_zone)
    column = Column(extremes, len(extremes), "whole", gaps > 0, notation=notation, distinct=1)
    if values.dtype.kind in "mM":
        column = column._replace(kind="time")
    elif values.dtype.kind == "f" and (_has_fractions(some) or _has_fractions(known)):
        column = column._replace(kind="fractional")
    trend = None if gaps or column.kind == "fractional" else trend_of(values)
    digest, signs = Digest(column, sketch_for(known, column, role)), Signs(trend, gaps)
    # The values of a likely identifier are dropped, to be read again if it proves to be none.
    is_likely_identifier = digest.sketch is not None and not role.keeps_values
    return _Aside(
        None if is_likely_identifier else np.array(values),
        digest,
        signs._replace(is_dropped=is_likely_identifier),
    )


def _has_fractions(values: Array) -> bool:
    return bool(((np.floor(values) != values) | np.isinf(values)).any())


def _text(series: Any, role: Role) -> _Aside:
    known = require("polars", "dask").Series(series.to_polars()).drop_nulls()
    column = sort_levels(known.head(_FIRST_ROWS).to_list()).column
    gaps = len(series) - len(known) + int((known == "").sum())
    column = column._replace(kind="text", has_missing=gaps > 0, distinct=1)
    return _Aside(None, Digest(column, sketch_for(known, column, role)), Signs(None, gaps))


def without_gaps(values: Array) -> Array:
    if values.dtype.kind in "iu" or (is_known := values == values).all():
        return values
    return values.compress(is_known)


def values_of(ranks: Ranks, index: int, like: Column) -> Array:
    """Return the raw values of a ranked column, which holds numbers or times like `like`."""
    column, codes = ranks.columns[index], to_host(ranks.codes[index, :])
    is_time = like.kind == "time" and not isinstance(like.levels, tuple)
    gap = np.array(["NaT"], like.levels.dtype) if is_time else np.array([np.nan], np.float32)
    if isinstance(column.levels, tuple):
        levels = np.array(column.levels) if column.size else gap[:0]
    else:
        levels = levels_at(column, HOST.arange(column.size))
    return (np.concat([levels, gap]) if column.has_missing else levels)[codes]


def _signs(ranks: Ranks, index: int) -> Signs:
    column, codes = ranks.columns[index], ranks.codes[index, :]
    if column.has_missing:
        return Signs(None, int(ranks.on.xp.count_nonzero(codes == column.size)))
    # The codes of the first rows usually show that there is no trend.
    is_plain = column.kind == "whole" or (
        column.kind == "time" and not isinstance(column.levels, tuple)
    )
    has_trend = is_plain and trend_of(HOST.wide(to_host(codes[:64])))
    return Signs(trend_of(values_of(ranks, index, column)) if has_trend else None, 0)


def signs_of_text(_: Backend, ranked: Ranked, wanted: Mapping[int, KnownColumn]) -> list[Signs]:
    """Return the signs of some candidates of text, by index, once that has been read."""
    with computing(near=ranked.codes[0]) as on:
        return [_signs(ranked.read(on, index, known), 0) for index, known in wanted.items()]
