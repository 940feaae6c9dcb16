"""The encoding of a Dask array or data frame on the workers that hold its partitions.

A *partition* here is one of Dask's chunks of rows, and the *levels* of a column are its distinct
values. Encoding takes three steps, in which only levels and counts come to this process:

1. Each worker codes its partitions by their own levels (`_rank`).
2. This process unites the levels (`_common_levels`), and fits one encoder to them.
3. Each worker recodes its partitions by the common levels (`_conform`).
"""

import math
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import astuple, dataclass
from functools import partial
from itertools import chain, compress, islice
from typing import Any

from .._backend.base import Array, Backend, to_host
from .._backend.choice import computing, require
from .._backend.tallies import count
from .._table.cases import MOST_WEIGHT, ONE_EACH, Cases, Totals, too_many_cases, totals_of
from .._table.columns import Column, Ranks
from .._table.encoded import Stored, at_rows, rank_decision, refuse_doubt
from .._table.encoder import (
    Encoder,
    conform,
    fit,
    interpret,
    with_decision,
    with_row_column,
    with_signs_of_identifiers,
    with_totals,
)
from .._table.inputs import check_lengths, open_inputs
from .._table.levels import unite
from .._table.new_rows.known import KnownColumn
from .._table.options import Header, Options, read_options
from .._table.placement import Client
from .._table.recognition import find_groups
from .._table.source import default_names, distinct_names
from .._table.text.reading import Reading
from .._table.weights import (
    RowColumns,
    cases_of,
    counts_of,
    fixed_point,
    rank_row_columns,
    rows_with_weight,
)
from .cluster import Cluster, Future
from .shards import Rows

MOST_LEVELS = 1 << 20
"""The most distinct values in a column. This process must hold them all."""


@dataclass(frozen=True)
class Partitioned(Stored):
    """An encoded table whose rows stay on a cluster, as one shard per non-empty partition."""

    client: Client
    shards: list[Future]
    """Each future gives the `Rows` of one shard."""
    sizes: list[int]
    """The number of rows in each shard."""


def encode_partitions(cluster: Cluster, X: Array, y: Array, **given: Any) -> Partitioned:
    """Encode a Dask collection on the cluster. `given` holds the options of `Table`."""
    is_frame = hasattr(X, "columns")
    if not is_frame and X.ndim != 2:
        raise ValueError(f"X must have two dimensions, rows by columns, not {X.ndim}")
    names = distinct_names(list(X.columns)) if is_frame else default_names(X.shape[1])
    is_series = hasattr(y, "index") and hasattr(y, "name")
    separate = [] if y is None else [str(y.name or "y") if is_series else "y"]
    header = Header(names + separate, len(names), X.columns if is_frame else ())
    options = read_options(header, **given)
    if not options.decisions or options.drop_unlabelled:
        raise ValueError("a Dask collection needs a decision in every row: drop the others first")
    parts = _partitions(X)
    vectors = {"y": y} | {it: given[it] for it, at in options.row_columns.items() if at is None}
    aligned = {
        key: _aligned(cluster, X, parts, it, key) for key, it in vectors.items() if it is not None
    }
    # Reading a partition and ranking it are one graph, so that raw values never pile up.
    rank = require("dask", "dask").delayed(partial(_rank, options), name="rank")
    tasks = [
        rank(part, **{key: it[at] for key, it in aligned.items()}) for at, part in enumerate(parts)
    ]
    local, found = cluster.unpack(cluster.client.compute(tasks), 2)
    names = [*(names[at] for at in options.candidates), options.target, *options.row_columns]
    sizes, levels = _common_levels(cluster, found, names)
    rows, pairs = sum(sizes), zip(levels, options.candidates, strict=False)
    columns = [_interpreted(column, at, rows, options) for column, at in pairs]
    classes, *others = levels[len(columns) :]
    row_levels = dict(zip(options.row_columns, others, strict=True))
    ranked = list(compress(local, sizes))
    encoder, cases = _with_cases(cluster, ranked, fit(options, columns, rows), row_levels)

    def counts() -> Array:
        return sum(cluster.results(cluster.map(_count_classes, ranked, cases, classes=classes)))

    encoder = with_decision(encoder, classes, counts)
    shards = cluster.map(_conform, ranked, cases, encoder=encoder, candidates=options.candidates)
    return Partitioned(encoder, cluster.client, shards, [size for size in sizes if size])


def _with_cases(
    cluster: Cluster, ranked: list[Future], encoder: Encoder, levels: dict[str, Column]
) -> tuple[Encoder, list[Future]]:
    """Recognise groups, and return the encoder with its totals and each partition's `Cases`.

    `levels` holds the common levels of each row column.
    """

    def cases_by_level(option: str) -> Array:
        asked = {"option": option, "common": levels[option]}
        return sum(cluster.results(cluster.map(_count_cases, ranked, **asked)))

    size = int(cases_by_level("counts").sum()) if "counts" in levels else encoder.rows
    grouping = None
    if (attribute := find_groups(encoder, size)) is not None:
        levels = levels | {"groups": encoder.columns[attribute]}
        grouping = encoder.slots(encoder.positions([attribute]))[0], encoder.known(attribute)
        encoder = with_row_column(encoder, "groups", attribute)
    if not levels:
        return encoder, [ONE_EACH] * len(ranked)
    importances = None
    if "sample_weight" in levels:
        importances = fixed_point(levels["sample_weight"], cases_by_level("sample_weight"))
    asked = {"levels": levels, "importances": importances, "grouping": grouping}
    cases = cluster.map(_cases, ranked, **asked)
    sums = [astuple(totals) for totals in cluster.results(cluster.map(_totals, ranked, cases))]
    size, weight, squares, _ = map(sum, zip(*sums, strict=True))
    if weight > MOST_WEIGHT:
        raise too_many_cases(weight)
    groups = levels["groups"].size if "groups" in levels else 0
    return with_totals(encoder, Totals(size, weight, squares, groups)), cases


def _interpreted(column: Column, at: int, rows: int, options: Options) -> Column:
    """Interpret the common levels of the column at position `at`. Ambiguous text is an error."""
    found = refuse_doubt(interpret(column, at, rows, options))
    return found.column._replace(gaps=column.gaps) if found else column


def _partitions(data: Array) -> list[Future]:
    """Return the partitions of a Dask collection as delayed objects, each with all columns."""
    if hasattr(data, "divisions"):
        # The optimiser would merge files, and differently for X and y.
        return list(data.to_delayed(optimize_graph=False))
    return list((data.rechunk({1: -1}) if data.ndim == 2 else data).to_delayed().ravel())


def _aligned(
    cluster: Cluster, X: Array, parts: list[Future], y: Array, option: str
) -> list[Future]:
    """Return `y`, the vector of an option, in pieces that match `parts`, the partitions of `X`."""
    dask, arrays = require("dask", "dask"), require("dask.array", "dask")
    if hasattr(X, "divisions") and hasattr(y, "divisions") and y.npartitions == X.npartitions:
        return _partitions(y)
    if hasattr(X, "divisions") or math.isnan(X.shape[0]):
        lengths = cluster.client.compute([dask.delayed(len)(part) for part in parts], sync=True)
    else:
        lengths = X.chunks[0]
    with cluster.client.as_current():
        y = y.to_dask_array(lengths=True) if hasattr(y, "divisions") else arrays.asarray(y)
        y = y.copy().compute_chunk_sizes() if math.isnan(y.shape[0]) else y
    check_lengths(sum(lengths), y.shape[0], option)
    return _partitions(y.rechunk({0: tuple(lengths)}))


@dataclass(frozen=True)
class _Ranked:
    """One partition, coded by its own levels. It names no backend, so that it can travel."""

    codes: list[Array]
    columns: list[list[Column]]
    """These two lists hold the candidates, then the decision, and then each row column."""
    row_options: list[str]

    def on(self, on: Backend) -> tuple[Ranks, Ranks, RowColumns]:
        """Return the candidates, the decision and the row columns, where their codes are."""
        parts = zip(self.codes, self.columns, strict=True)
        ranks, classes, *others = (Ranks(on, codes, columns) for codes, columns in parts)
        return ranks, classes, dict(zip(self.row_options, others, strict=True))


def _rank(
    options: Options, X: object, y: object = None, **vectors: object
) -> tuple[_Ranked | None, tuple[int, list[Column]]]:
    """Code one partition by its own levels, less its rows without weight.

    The first result stays on the cluster. The second is its number of rows and all its levels.
    """
    source, decision = open_inputs(X, y)
    if decision is not None and decision.rows != source.rows:
        raise ValueError("X and y are partitioned differently: repartition them, or use target")
    if not source.rows:
        return None, (0, [])
    with computing(near=source.near) as on:
        ranks = with_signs_of_identifiers(source.rank(on, options.candidates), options)
        classes = rank_decision(on, source, decision, options, options.decisions)
        others = rank_row_columns(on, source, vectors, options)
        parts = [ranks, classes, *others.values()]
        if (kept := rows_with_weight(others, options)) is not None:
            if not kept.shape[0]:
                return None, (0, [])
            parts = [at_rows(part, kept) for part in parts]
    columns = [[column.on_host() for column in part.columns] for part in parts]
    ranked = _Ranked([part.codes for part in parts], columns, list(others))
    return ranked, (parts[0].codes.shape[1], list(chain(*columns)))


def _common_levels(
    cluster: Cluster, described: Sequence[Future], names: list[str]
) -> tuple[list[int], list[Column]]:
    """Return the size of each partition, and each column's levels over all partitions.

    The partitions are merged a few at a time, so that their levels never pile up.
    """
    sizes: list[int] = []
    common: list[Column] = []
    found = cluster.results(described)
    while wave := list(islice(found, 8)):
        sizes += [size for size, _ in wave]
        parts = [columns for columns in (common, *(columns for _, columns in wave)) if columns]
        common = [unite(each, name) for name, *each in zip(names, *parts, strict=False) if each]
        for name, column in zip(names, common, strict=False):
            if column.size > MOST_LEVELS:
                raise ValueError(
                    f"column {name!r} has over {MOST_LEVELS:,} distinct values, the most for a "
                    "Dask collection: round it, or ignore it if it is an identifier"
                )
    check_lengths(sum(sizes), None)
    return sizes, common


def _count_cases(_: Backend, ranked: _Ranked, option: str, common: Column) -> Array:
    """Count one partition's cases at each of the common levels of a row column."""
    with computing(near=ranked.codes[0]) as on:
        row_columns = ranked.on(on)[2]
        codes = conform(row_columns[option], [common]).codes
        return to_host(count(on, codes, common.size, counts_of(row_columns)))


def _cases(
    _: Backend,
    ranked: _Ranked,
    levels: dict[str, Column],
    importances: Array | None,
    grouping: tuple[int, KnownColumn] | None,
) -> Cases:
    """Return a partition's `Cases`. `grouping` is the candidate that was recognised as groups."""
    with computing(near=ranked.codes[0]) as on:
        ranks, _classes, row_columns = ranked.on(on)
        if grouping:
            own = ranks.select([grouping[0]])
            row_columns["groups"] = own.recoded([grouping[1].read(own, 0, Reading())])
        common = {option: conform(it, [levels[option]]) for option, it in row_columns.items()}
        return cases_of(common, importances)


def _totals(_: Backend, ranked: _Ranked, cases: Cases) -> Totals:
    with computing(near=ranked.codes[0]) as on:
        return totals_of(on, cases, ranked.codes[0].shape[1], 0)


def _count_classes(_: Backend, ranked: _Ranked, cases: Cases, classes: Column) -> Array:
    """Weigh one partition's rows in each of the common `classes`."""
    with computing(near=ranked.codes[0]) as on:
        codes = conform(ranked.on(on)[1], [classes]).codes
        return to_host(count(on, codes, classes.width, cases.weights))


def _conform(
    _: Backend, ranked: _Ranked, cases: Cases, encoder: Encoder, candidates: list[int]
) -> Rows:
    """Recode one partition from its own levels to the encoder's, and return it as a shard."""
    with computing(near=ranked.codes[0]) as on:
        ranks, classes, _others = ranked.on(on)
        ranks = ranks.select([bisect_left(candidates, at) for at in encoder.attributes])
        ranks = conform(encoder.read_like(ranks, Reading()), encoder.columns)
        return Rows(ranks.codes, encoder.labels(classes), cases)
