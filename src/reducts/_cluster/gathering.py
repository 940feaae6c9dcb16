"""Bringing a bounded sample of a partitioned table's rows into this process."""

from collections.abc import Callable, Sequence
from dataclasses import astuple, replace
from itertools import accumulate, pairwise

import numpy as np

from .._backend.base import HOST, Array, Backend, to_host
from .._table.cases import Cases
from .._table.columns import Column, Ranks, stack
from .._table.cuts.grid import levels_at
from .._table.encoded import Encoded, as_source
from .._table.encoder import Encoder
from .._table.excerpts import excerpt_from
from .._table.numbers import rank_numbers, rank_times
from .._table.samples import cases_at
from .._table.source import Source
from .cluster import Cluster
from .fine import raw_values
from .partitions import Partitioned
from .ranking import Raw
from .shards import Rows


def gathered(cluster: Cluster, table: Partitioned, samples: Sequence[Array | None]) -> list[Rows]:
    """Return the rows of each sample, given as ascending places along the cases. None is all."""
    edges = pairwise([0, *accumulate(table.cases)])
    own = [
        tuple(it if it is None else it[slice(*it.searchsorted(span))] - span[0] for it in samples)
        for span in edges
    ]
    pieces = cluster.results(cluster.map(_sample, table.shards, table.raw, own))
    return [_joined(parts) for parts in zip(*pieces, strict=True)]


def _sample(_: Backend, rows: Rows, raw: Raw, samples: Sequence[Array | None]) -> list[Rows]:
    codes, labels, found = to_host(rows.codes), to_host(rows.labels), []
    for places in samples:
        cases = rows.cases.each(to_host)
        kept, cases = (slice(None), cases) if places is None else cases_at(HOST, cases, places)
        values = {at: column[kept] for at, column in raw_values(rows, raw).items()}
        found.append(Rows(codes[:, kept], labels[kept], cases, values=values))
    return found


def _joined(parts: Sequence[Rows]) -> Rows:
    codes, labels, cases, _, values = zip(*parts, strict=True)

    def vector(pieces: Sequence[Array | None]) -> Array | None:
        """Join one vector of the cases, which a shard lacks if it would hold only ones."""
        if all(piece is None for piece in pieces):
            return None
        sides = zip(pieces, labels, strict=True)
        return np.concat([HOST.full(len(own), 1) if it is None else it for it, own in sides])

    vectors = map(vector, zip(*map(astuple, cases), strict=True))
    shared = set.intersection(*map(set, values))
    columns = {at: np.concat([own[at] for own in values]) for at in shared}
    return Rows(np.concat(codes, axis=1), np.concat(labels), Cases(*vectors), values=columns)


def as_table(on: Backend, encoder: Encoder, rows: Rows) -> Encoded:
    """Make a table in memory of gathered rows. It equals the excerpt of one that was in memory."""
    values, cases = rows.values or {}, rows.cases
    attributes = [
        _ranked_with_extremes(on, values[at], column)
        if attribute in encoder.fine
        else Ranks(on, rows.codes[attribute : attribute + 1], [column])
        for attribute, (at, column) in enumerate(
            zip(encoder.attributes, encoder.columns, strict=True)
        )
    ]
    classes = Ranks(on, rows.labels[None, :], [encoder.decision])
    if encoder.has_fine_decision:
        classes = _ranked_with_extremes(on, values[encoder.options.decisions[0]], encoder.decision)
    if (at := encoder.recognised.get("dates")) is not None:
        cases = replace(cases, dates=on.wide(rank_times(on, values[at]).codes[0, :]))
    return excerpt_from(encoder, attributes, classes, cases)


def _ranked(on: Backend, values: Array, like: Column) -> Ranks:
    if like.kind == "time":
        return rank_times(on, values, like.notation.has_zone)
    return rank_numbers(on, values[:, None])


def _ranked_with_extremes(on: Backend, values: Array, column: Column) -> Ranks:
    ends = np.clip([0, 1, column.size - 2, column.size - 1], 0, column.size - 1)
    ranks = _ranked(on, np.concat([values, levels_at(column, ends)]), column)
    column = column._replace(levels=ranks.columns[0].levels, size=ranks.columns[0].size, distinct=0)
    return Ranks(on, ranks.codes[:, : len(values)], [column])


def on_rows(
    on: Backend, rows: Rows, raw: Raw, encoder: Encoder, task: Callable[..., Array]
) -> Array:
    """Return ``task(on, source, labels, weights)`` for a shard, offered as a source of new rows."""
    values = raw_values(rows, raw)
    own = replace(encoder, rows=rows.labels.shape[0], identifiers=[])
    source = as_source(Encoded(own, rows.codes, rows.labels, ()))
    fine = {a: values[encoder.attributes[a]] for a in encoder.fine}

    def rank(on: Backend, positions: Sequence[int]) -> Ranks:
        parts = (
            _ranked(on, fine[a], encoder.columns[a]) if a in fine else source.rank(on, [a])
            for a in positions
        )
        return stack(on, parts, len(positions))

    def numbers(attribute: int) -> Array | None:
        return fine.get(attribute) if encoder.columns[attribute].is_numeric else None

    offered: Source = replace(source, rank=rank, numbers=numbers)
    return task(on, offered, to_host(rows.labels), rows.cases.each(to_host).weights)
