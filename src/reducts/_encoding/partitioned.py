"""Encoding a Dask array or data frame where its partitions are. Only levels come together."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress, islice
from typing import Any

from .._backend.base import HOST, Array, Backend, read
from .._backend.choice import computing, require
from .._backend.cluster import Cluster, Future
from .._backend.primitives import take
from .columns import Column, Ranks, code_dtype
from .encoded import (
    as_classes,
    as_declared,
    attribute_positions,
    check_columns,
    check_lengths,
    describe,
)
from .growing import unite
from .schema import Schema, read_options
from .sources import default_names, distinct_names, open_decision, open_table

MOST_LEVELS = 1 << 20


@dataclass(frozen=True)
class Partitioned:
    schema: Schema
    shards: list[Future]
    """Each gives the codes and the labels of some rows."""
    sizes: list[int]


def encode_partitions(cluster: Cluster, X: Any, y: Any, **table_options: Any) -> Partitioned:
    is_frame = hasattr(X, "columns")
    if not is_frame and X.ndim != 2:
        raise ValueError(f"X must have two dimensions, rows by columns, not {X.ndim}")
    names = distinct_names(list(X.columns)) if is_frame else default_names(X.shape[1])
    names += (
        []
        if y is None
        else [str(y.name or "y") if hasattr(y, "index") and hasattr(y, "name") else "y"]
    )
    options = read_options(names, **table_options)
    check_columns(names, options, has_y=y is not None)
    positions, decision_at = attribute_positions(names, options)
    local, found = cluster.unpack(_rank_partitions(cluster, X, y, positions, decision_at), 2)
    sizes, raw = _common_levels(cluster, found, [names[at] for at in (*positions, decision_at)])
    check_lengths(sum(sizes), None)
    if raw[-1].has_missing:
        raise ValueError(
            f"the decision {names[decision_at]!r} is missing in some rows: drop or label them"
        )
    # Each level once stands in for the column, so that options act as on a table in memory.
    *levels, decision = (
        Ranks(HOST, HOST.arange(column.width)[None, :], [column]) for column in raw
    )
    declared = [
        as_declared(ranks, [at], names, options)
        for ranks, at in zip(levels, positions, strict=True)
    ]
    declared.append(as_classes(decision, decision_at, names[decision_at], sum(sizes), options))
    *columns, classes = (ranks.columns[0] for ranks in declared)
    schema, kept = describe(names, options, columns, classes, sum(sizes))
    plan = [(index, raw[index], declared[index].codes[0, :]) for index in (*kept, len(positions))]
    filled = (list(compress(futures, sizes)) for futures in (local, found))
    shards = cluster.map(_recode, *filled, plan=plan, columns=schema.columns)
    return Partitioned(schema, shards, [size for size in sizes if size])


def _rank_partitions(
    cluster: Cluster, X: Any, y: Any, positions: list[int], decision_at: int
) -> list[Future]:
    """Reading a partition and ranking it are one graph, so that raw values never pile up."""
    parts = _partitions(X)
    decisions = [None] * len(parts) if y is None else _aligned(cluster, X, parts, y)
    rank = require("dask", "dask").delayed(_rank)
    pairs = zip(parts, decisions, strict=True)
    return list(cluster.client.compute([rank(*pair, positions, decision_at) for pair in pairs]))


def _partitions(data: Any) -> list[Any]:
    if hasattr(data, "divisions"):
        # The optimiser would merge files, and differently for X and y.
        return list(data.to_delayed(optimize_graph=False))
    return list((data.rechunk({1: -1}) if data.ndim == 2 else data).to_delayed().ravel())


def _aligned(cluster: Cluster, X: Any, parts: list[Any], y: Any) -> list[Any]:
    """The decisions of each partition of X."""
    dask, arrays = require("dask", "dask"), require("dask.array", "dask")
    if hasattr(X, "divisions") and hasattr(y, "divisions") and y.npartitions == X.npartitions:
        return _partitions(y)
    if hasattr(X, "divisions") or math.isnan(X.shape[0]):
        lengths = cluster.client.compute([dask.delayed(len)(part) for part in parts], sync=True)
    else:
        lengths = X.chunks[0]
    y = y.to_dask_array(lengths=True) if hasattr(y, "divisions") else arrays.asarray(y)
    if math.isnan(y.shape[0]):
        y = y.copy().compute_chunk_sizes()
    check_lengths(sum(lengths), y.shape[0])
    return _partitions(y.rechunk({0: tuple(lengths)}))


def _rank(X: Any, y: Any, positions: list[int], decision_at: int) -> tuple[Any, Any]:
    """A partition's codes and labels by its own levels, and then its size and those levels."""
    source, decision = open_table(X), None if y is None else open_decision(y)
    if decision is not None and decision.rows != source.rows:
        raise ValueError(
            "X and y are partitioned differently: repartition them alike, or use target"
        )
    if not source.rows:
        return None, (0, [])
    with computing(near=source.near) as on:
        ranks = source.rank(on, positions)
        classes = decision.rank(on, [0]) if decision else source.rank(on, [decision_at])
    columns = [column.on_host() for column in ranks.columns + classes.columns]
    return (ranks.codes, classes.codes[0, :]), (source.rows, columns)


def _common_levels(
    cluster: Cluster, described: Sequence[Future], names: list[str]
) -> tuple[list[int], list[Column]]:
    sizes: list[int] = []
    common: list[Column] = []
    found = cluster.results(described)
    while wave := list(islice(found, 8)):
        sizes += [size for size, _ in wave]
        parts = [columns for columns in (common, *(columns for _, columns in wave)) if columns]
        common = [
            unite(versions, name)[0]
            for name, *versions in zip(names, *parts, strict=False)
            if versions
        ]
        for name, column in zip(names, common, strict=False):
            if column.size > MOST_LEVELS:
                raise ValueError(
                    f"column {name!r} has over {MOST_LEVELS:,} distinct values, the most for a "
                    "Dask collection: round it, or ignore it if it is an identifier"
                )
    return sizes, common


def _recode(
    _: Backend,
    local: tuple[Array, Array],
    described: tuple[int, list[Column]],
    plan: Sequence[tuple[int, Column, Array]],
    columns: list[Column],
) -> tuple[Array, Array]:
    with computing(near=local[0]) as on:
        return _recoded(on, *local, described[1], plan, columns)


def _recoded(
    on: Backend,
    codes: Array,
    labels: Array,
    own: list[Column],
    plan: Sequence[tuple[int, Column, Array]],
    columns: list[Column],
) -> tuple[Array, Array]:
    recoded = []
    for index, common, declared in plan:
        lookup = take(HOST, declared, unite([common, own[index]], "")[1][1][: own[index].width])
        is_decision = index == len(own) - 1
        values, dtype = (
            (on.adopt(labels), on.code_dtype(common.size))
            if is_decision
            else (codes[index, :], code_dtype(on, columns))
        )
        unchanged = own[index].width <= 256 and read(lookup) == list(range(own[index].width))
        recoded.append(
            on.cast(values, dtype)
            if unchanged
            else take(on, on.xp.astype(on.adopt(lookup), dtype), values)
        )
    return on.xp.stack(recoded[:-1]), recoded[-1]
