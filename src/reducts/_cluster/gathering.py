"""Bringing a bounded sample of a partitioned table's rows into this process."""

from collections.abc import Callable, Sequence
from dataclasses import astuple, replace
from itertools import accumulate, pairwise

import numpy as np

from .._backend.base import HOST, Array, Backend, to_host
from .._table.cases import Cases
from .._table.columns import Column, Ranks, stack
from .._table.cuts.grid import levels_at
from .._table.encoded import Encoded
from .._table.encoder import Encoder
from .._table.excerpts import excerpt_from
from .._table.numbers import rank_numbers, rank_times
from .._table.samples import cases_at
from .._table.source import Source
from .cluster import Cluster
from .partitions import Partitioned, coded_attributes
from .shards import Rows


def gathered(cluster: Cluster, table: Partitioned, samples: Sequence[Array | None]) -> list[Rows]:
    """Return the rows of each sample, given as ascending places along the cases. None is all."""
    edges = pairwise([0, *accumulate(table.cases)])
    own = [
        tuple(it if it is None else it[slice(*it.searchsorted(span))] - span[0] for it in samples)
        for span in edges
    ]
    pieces = cluster.results(cluster.map(_sample, table.shards, own))
    return [_joined(parts) for parts in zip(*pieces, strict=True)]


def _sample(_: Backend, rows: Rows, samples: Sequence[Array | None]) -> list[Rows]:
    codes, labels, found = to_host(rows.codes), to_host(rows.labels), []
    for places in samples:
        cases = rows.cases.each(to_host)
        kept, cases = (slice(None), cases) if places is None else cases_at(HOST, cases, places)
        values = {at: column[kept] for at, column in rows.values.items()}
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
    columns = {at: np.concat([own[at] for own in values]) for at in values[0]}
    return Rows(np.concat(codes, axis=1), np.concat(labels), Cases(*vectors), values=columns)


def as_table(on: Backend, encoder: Encoder, rows: Rows) -> Encoded:
    """Make a table in memory of gathered rows. It equals the excerpt of one that was in memory."""
    values, cases = rows.values, rows.cases
    codes = dict(zip(coded_attributes(encoder), rows.codes, strict=True))
    attributes = [
        _ranked_with_extremes(on, values[encoder.attributes[a]], column)
        if a in encoder.fine
        else Ranks(on, codes[a][None, :], [column])
        for a, column in enumerate(encoder.columns)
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
    ends = HOST.integers(column.extreme_ranks)
    ranks = _ranked(on, np.concat([values, levels_at(column, ends)]), column)
    column = column._replace(levels=ranks.columns[0].levels, size=ranks.columns[0].size, distinct=0)
    return Ranks(on, ranks.codes[:, : len(values)], [column])


def on_rows(on: Backend, rows: Rows, encoder: Encoder, task: Callable[..., Array]) -> Array:
    """Return ``task(on, source, labels, weights)`` for a shard, offered as a source of new rows."""
    fine = {attribute: rows.values[encoder.attributes[attribute]] for attribute in encoder.fine}
    slots = {attribute: slot for slot, attribute in enumerate(coded_attributes(encoder))}

    def column(on: Backend, attribute: int) -> Ranks:
        own = encoder.columns[attribute]
        if attribute in fine:
            return _ranked(on, fine[attribute], own)
        return Ranks(on, on.adopt(rows.codes[slots[attribute], :])[None, :], [own])

    def rank(on: Backend, attributes: Sequence[int]) -> Ranks:
        return stack(on, (column(on, attribute) for attribute in attributes), len(attributes))

    def numbers(attribute: int) -> Array | None:
        return fine.get(attribute) if encoder.columns[attribute].is_numeric else None

    names, reading = list(encoder.names(encoder.everything)), encoder.options.reading
    source = Source(None, names, rows.labels.shape[0], rank, None, names, numbers, reading)
    return task(on, source, to_host(rows.labels), rows.cases.each(to_host).weights)
