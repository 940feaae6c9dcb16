"""All that a model keeps of its training table: enough to find and read its columns elsewhere."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from ..._backend.base import Backend, fetch
from ..._backend.primitives import prefix_sums
from ..._backend.tallies import count
from ..columns import Column, Value, listing
from ..cuts.bins import level_of, numbers_of
from ..encoded import Encoded
from ..encoder import Encoder
from ..options import Header
from ..source import Source, default_names
from ..text.words import GAPS_IN_PANDAS, is_summary_word
from .known import KnownColumn


@dataclass(frozen=True)
class Schema:
    """The header and the classes of a training table, and how to read the columns in use."""

    header: Header
    decisions: list[int]
    classes: tuple[Value, ...]
    columns: Mapping[int, KnownColumn]
    """The columns in use, by their position in the header."""
    numeric: list[int] = field(default_factory=list)
    """The positions of all columns of numbers. They help to recognise a row of units in a file."""
    summary_words: list[str] = field(default_factory=list)
    """Levels such as Total or Average, from any column. A row with one is data, not a summary."""
    encoding: str = ""
    separator: str = ""
    """This and `encoding` are those of the training file, if that was a text file."""
    identifiers: tuple[str, ...] = ()
    doubts: tuple[str, ...] = ()
    remarks: tuple[str, ...] = ()
    """These three tell of the columns that training left out, as in `Reduct`."""

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(known.name for known in self.columns.values())

    @property
    def words(self) -> dict[int, list[str]]:
        """For each column in use, those of its levels that are text."""
        levels = {at: known.column.levels for at, known in self.columns.items()}
        tuples = {at: found for at, found in levels.items() if isinstance(found, tuple)}
        return {at: [it for it in found if isinstance(it, str)] for at, found in tuples.items()}

    @property
    def target(self) -> str:
        return ", ".join(self.header.names[at] for at in self.decisions)


def schema_of_all(encoder: Encoder) -> Schema:
    """Return a schema that keeps every level of every attribute."""
    return _schema(
        encoder, {attribute: encoder.known(attribute) for attribute in encoder.everything}
    )


def schema_of(table: Encoded, on: Backend, are_measured: Mapping[int, bool]) -> Schema:
    """Return a schema for the attributes that are the keys of `are_measured`.

    An attribute is measured if only the size of its values matters. Just its range is then kept.
    """
    wanted = sorted(are_measured.items())
    return _schema(
        table.encoder, {a: _known(table, on, a, is_measured) for a, is_measured in wanted}
    )


def _schema(encoder: Encoder, columns: Mapping[int, KnownColumn]) -> Schema:
    kinds = zip(encoder.attributes, encoder.columns, strict=True)
    few_words = [it for it in encoder.columns if isinstance(it.levels, tuple) and it.size <= 1000]
    return Schema(
        replace(encoder.options.header, labels=()),
        encoder.options.decisions,
        tuple(encoder.decision.values()),
        {encoder.attributes[attribute]: known for attribute, known in columns.items()},
        [at for at, column in kinds if column.is_numeric and column.size],
        sorted({level for it in few_words for level in it.levels if is_summary_word(level)}),
        encoder.options.reading.encoding,
        encoder.options.reading.separator,
        **encoder.left_out,
    )


def _known(table: Encoded, on: Backend, attribute: int, is_measured: bool) -> KnownColumn:
    """Return what a model keeps of one attribute."""
    known, column = table.encoder.known(attribute), table.encoder.columns[attribute]
    if is_measured:
        levels, kind = _finite_extremes(column), column.kind
    else:
        levels, kind = column.order or tuple(column.values()), known.column.kind
    return KnownColumn(
        known.name,
        Column(levels, len(levels), kind, column.has_missing, notation=known.column.notation),
        is_measured,
        None if column.has_missing else _typical(table, on, attribute),
        is_measured and str(getattr(column.levels, "dtype", "")).endswith("float32"),
    )


def _finite_extremes(column: Column) -> tuple[Value, ...]:
    """Return a column's least and greatest finite levels, or nothing if it has none."""
    ends = column.extreme_ranks
    are_finite = np.isfinite(numbers_of(column, ends))
    finite = [rank for rank, is_finite in zip(ends, are_finite, strict=True) if is_finite]
    return (level_of(column, finite[0]), level_of(column, finite[-1])) if finite else ()


def _typical(table: Encoded, on: Backend, attribute: int) -> Value:
    """Return the value that a gap in new rows counts as, for an attribute that had no gaps.

    It is the median of ordered values, and the commonest of others. But if exactly one level is a
    word such as NA, which pandas turns into a gap, that level is used.
    """
    encoder, column = table.encoder, table.encoder.columns[attribute]
    rows = count(on, table.ranks(on)[0][attribute, :], column.size, table.cases_on(on).weights)
    if encoder.is_ordinal(attribute):
        rank = int(on.xp.count_nonzero(2 * prefix_sums(on, rows)[1:] < encoder.totals.weight))
        return level_of(column, rank)
    levels = column.values()
    gaps = [level for level in levels if isinstance(level, str) and level in GAPS_IN_PANDAS]
    typical: Value = gaps[0] if len(gaps) == 1 else levels[fetch(on.xp.argmax(rows))]
    return typical


def places_by_name(names: Sequence[str], header: Header) -> dict[int, int]:
    """Map positions in the header to indices in `names`. Case and spacing may differ."""
    place: dict[int, int] = {}
    for index, name in enumerate(names):
        if (at := header.find(name)) is not None and (at not in place or name == header.names[at]):
            place[at] = index
    return place


def find_columns(
    source: Source, header: Header, decisions: Sequence[int], needed: Sequence[int]
) -> dict[int, int]:
    """Map the positions of training columns to their positions in new rows.

    Columns are matched by name or, in an array, by position with or without the decision. It is an
    error if one of `needed` is absent.
    """
    names, width = header.names, len(source.names)
    if is_named := source.names != default_names(width) or source.labels == source.names:
        place = places_by_name(source.names, header)
    else:
        undecided = [at for at in range(len(names)) if at not in decisions]
        held = {len(names): list(range(len(names))), len(undecided): undecided}.get(width, [])
        place = {at: index for index, at in enumerate(held)}
    if absent := [names[at] for at in needed if at not in place]:
        remedy = f"name their columns, or pass all {header.width:,} in the table's order"
        remedy = f"they have {listing(source.names)}" if is_named else remedy
        raise ValueError(f"the new rows lack {listing(absent)}: {remedy}")
    return place
