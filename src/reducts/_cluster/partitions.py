"""The encoding of a Dask array or data frame on the workers that hold its partitions.

A *partition* here is one of Dask's chunks of rows, and the *levels* of a column are its distinct
values. Encoding takes three steps, in which only levels and counts come to this process:

1. Each worker codes its partitions by their own levels, and sets fine columns aside (`ranking`).
2. The workers merge the levels (`digests`), and this process fits one encoder to them.
3. Each worker recodes its partitions by the common levels (`_conform`).
"""

import math
from bisect import bisect_left
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import compress
from typing import Any

from .._backend.advice import typed
from .._backend.base import Array, Backend, fetch, slices, to_host
from .._backend.choice import computing, require
from .._backend.progress import announce
from .._backend.tallies import count
from .._table.cases import Cases
from .._table.columns import MOST_COARSE_LEVELS, Column, Recoding
from .._table.encoded import Stored, interpret_decision, refuse_doubt
from .._table.encoder import Encoder, conform, fit, interpret, with_decision
from .._table.inputs import check_lengths
from .._table.new_rows.known import KnownColumn
from .._table.options import Header, NeedsOption, Options, read_options
from .._table.placement import Client, LazyFrames
from .._table.recognition import find_groups, holds_dates
from .._table.roles import ID_NAME, counts_by_one
from .._table.source import default_names, distinct_names
from .._table.text.reading import Reading
from .cluster import Cluster, Future, total
from .digests import (
    MOST_GROUPS,
    MOST_LEVELS,
    Digest,
    Role,
    finished,
    joined_trend,
    merged,
    too_many_levels,
)
from .ranking import Ranked, Signs, rank_partition, signs_of_text, values_of
from .shards import Rows
from .weights import with_cases

_MERGED_AT_ONCE = 8


@dataclass(frozen=True)
class Partitioned(Stored):
    """An encoded table whose rows stay on a cluster, as one shard per non-empty partition."""

    client: Client
    shards: list[Future]
    """Each future gives the `Rows` of one shard, with codes only for the attributes `coded`."""
    by_class: list[Future]
    """Each gives a shard's weight in each class, and below that its cases."""
    sizes: list[int]
    """The number of rows in each shard."""
    cases: list[int]
    """The number of cases in each shard."""
    sample: Rows | None = None
    """The cases from which the grids of fine columns come."""

    def class_sizes(self, on: Backend) -> list[int]:
        return self._by_class(on)[0]

    def class_cases(self, on: Backend) -> list[int]:
        return self._by_class(on)[1]

    @property
    def coded(self) -> list[int]:
        return coded_attributes(self.encoder)

    def _by_class(self, on: Backend) -> list[list[int]]:
        cluster = on.remote
        assert isinstance(cluster, Cluster)
        return list(self.once("by class", lambda: fetch(total(cluster.results(self.by_class)))))


def coded_attributes(encoder: Encoder) -> list[int]:
    """Return the attributes whose levels are all known, so that their rows have codes."""
    return [attribute for attribute, column in enumerate(encoder.columns) if not column.distinct]


def encode_partitions(cluster: Cluster, X: Any, y: Array, **given: Any) -> Partitioned:
    """Encode a Dask collection on the cluster. `given` holds the options of `Table`.

    A fine decision is left continuous, whatever `discretize` says.
    """
    is_frame = hasattr(X, "columns")
    if not is_frame and X.ndim != 2:
        raise ValueError(f"X must have two dimensions, rows by columns, not {X.ndim}")
    names = distinct_names(list(X.columns)) if is_frame else default_names(X.shape[1])
    is_series = hasattr(y, "index") and hasattr(y, "name")
    separate = [] if y is None else [str(y.name or "y") if is_series else "y"]
    header = Header(names + separate, len(names), X.columns if is_frame else ())
    options = read_options(header, **given)
    if not options.decisions:
        raise ValueError("a table on a cluster needs a decision: name its column with target")
    parts = X.parts if isinstance(X, LazyFrames) else _partitions(X)
    vectors = {"y": y} | {it: given[it] for it, at in options.row_columns.items() if at is None}
    aligned = {
        key: _aligned(cluster, X, parts, it, key) for key, it in vectors.items() if it is not None
    }
    return _encoded(cluster, options, {"X": parts} | aligned, {})


def _encoded(
    cluster: Cluster,
    options: Options,
    inputs: Mapping[str, list[Future]],
    known: Mapping[int, Role],
) -> Partitioned:
    """Encode delayed partitions. `known` holds the roles that an earlier attempt has shown."""
    announce("reading")
    roles = _roles(options, known)
    # Reading a partition and ranking it are one graph, so that the frames never pile up.
    rank = require("dask", "dask").delayed(partial(rank_partition, options, roles), name="rank")
    tasks = [
        rank(**dict(zip(inputs, own, strict=True))) for own in zip(*inputs.values(), strict=True)
    ]
    ranked, digests, lengths, signs = cluster.unpack(cluster.client.compute(tasks), 4)
    digests = _merged_on(cluster, digests, roles)
    sizes, dropped = zip(*cluster.results(lengths), strict=True)
    check_lengths(rows := sum(sizes), None)
    ranked, signs = (list(compress(futures, sizes)) for futures in (ranked, signs))
    by_column: list[Sequence[Signs]] = list(zip(*cluster.results(signs), strict=True))
    announce("encoding")
    levels = list(map(finished, *cluster.results(digests)))
    columns = [
        _interpreted(it, at, rows, options)
        for it, at in zip(levels, options.candidates, strict=False)
    ]
    classes, *others = levels[len(columns) :]
    by_column = _with_signs_of_text(cluster, ranked, by_column, levels, columns, roles)
    columns, dates = _with_signs(columns, by_column, roles, rows)
    encoder = fit(options, columns, rows, sum(dropped))
    if lacking := _corrected_roles(encoder, levels, columns, by_column):
        del ranked
        return _encoded(cluster, options, inputs, {**known, **lacking})
    if dates is not None:
        encoder = replace(encoder, recognised={"dates": options.candidates[dates]})
    row_levels = dict(zip(options.row_columns, others, strict=True))
    encoder, cases, totals = with_cases(cluster, ranked, encoder, row_levels)
    encoder, recoding = _with_decision(cluster, ranked, cases, encoder, classes)
    shared = {
        "encoder": encoder,
        "classes": classes,
        "recoding": recoding,
        "dates": None if dates is None else KnownColumn(roles[dates].name, columns[dates]),
    }
    shards = cluster.map(_conform, ranked, cases, candidates=options.candidates, **shared)
    filled = [size for size in sizes if size]
    return Partitioned(
        encoder,
        cluster.client,
        shards,
        class_counts(cluster, shards, encoder),
        filled,
        totals or filled,
    )


def _roles(options: Options, known: Mapping[int, Role]) -> list[Role]:
    """Return the role of each candidate, then of the decision, and then of each row column."""
    limits = {"counts": MOST_LEVELS, "groups": MOST_GROUPS, "sample_weight": 0}
    decision = Role.of(options.decisions[0], options)
    return [
        *(known.get(at) or Role.of(at, options) for at in options.candidates),
        decision if len(options.decisions) == 1 else Role(options.target, MOST_LEVELS),
        *(Role(option, limits[option]) for option in options.row_columns),
    ]


def _merged_on(cluster: Cluster, digests: list[Future], roles: Sequence[Role]) -> list[Future]:
    """Merge the partitions' digests a few at a time, until one future holds them all."""
    while len(digests) > 1:
        groups = [digests[part] for part in slices(len(digests), _MERGED_AT_ONCE)]
        digests = cluster.map(_merge, groups, roles=roles)
    return digests


def _merge(_: Backend, parts: Sequence[list[Digest]], roles: Sequence[Role]) -> list[Digest]:
    return list(map(merged, zip(*filter(None, parts), strict=True), roles))


def _interpreted(column: Column, at: int, rows: int, options: Options) -> Column:
    """Interpret the common levels of the column at position `at`. Ambiguous text is an error."""
    found = interpret(column, at, rows, options)
    found = found if column.distinct else refuse_doubt(found)
    return found.column._replace(distinct=column.distinct) if found else column


def _with_signs_of_text(
    cluster: Cluster,
    ranked: list[Future],
    signs: list[Sequence[Signs]],
    levels: list[Column],
    columns: list[Column],
    roles: Sequence[Role],
) -> list[Sequence[Signs]]:
    """Find the signs again of the text that has been read as numbers, times or gaps."""
    wanted = {
        index: KnownColumn(roles[index].name, column)
        for index, column in enumerate(columns)
        if levels[index].kind == "text" and not column.distinct
        if column.kind in ("whole", "time") or ID_NAME.fullmatch(roles[index].name)
    }
    parts = cluster.results(cluster.map(signs_of_text, ranked, wanted=wanted)) if wanted else ()
    found = dict(zip(wanted, zip(*parts, strict=True), strict=True))
    return [found.get(index, own) for index, own in enumerate(signs)]


def _with_signs(
    columns: list[Column], signs: Sequence[Sequence[Signs]], roles: Sequence[Role], rows: int
) -> tuple[list[Column], int | None]:
    """Do what `with_signs_of_identifiers` and `find_dates` do, from the signs of each partition."""
    found, dates = [], list[int]()
    for index, (column, own) in enumerate(zip(columns, signs, strict=True)):
        trend = joined_trend([it.trend for it in own]) if column.kind in ("whole", "time") else None
        if ID_NAME.fullmatch(roles[index].name):
            column = column._replace(gaps=sum(it.gaps for it in own))
        if trend and not trend.repeats:
            is_serial = column.kind == "time" or counts_by_one(trend.unit_steps, rows)
            column = column._replace(is_serial=is_serial, distinct=column.distinct and rows)
        dates += [index] if trend and holds_dates(column) else []
        found.append(column)
    return found, min(dates, default=None)


def _corrected_roles(
    encoder: Encoder, levels: list[Column], columns: list[Column], signs: Sequence[Sequence[Signs]]
) -> dict[int, Role]:
    """Return by position the roles of the columns of which the workers kept too little."""
    options, roles = encoder.options, {}
    groups = find_groups(encoder, encoder.rows)
    for at, digest, column, own in zip(options.candidates, levels, columns, signs, strict=False):
        role = Role.of(at, options)
        if not column.distinct or (
            at in encoder.identifiers and column.distinct > MOST_COARSE_LEVELS
        ):
            continue
        if groups is not None and encoder.attributes[groups] == at:
            roles[at] = replace(role, most_levels=MOST_GROUPS)
        elif not digest.is_fine:
            roles[at] = replace(role, most_levels=MOST_LEVELS)
        elif any(it.is_dropped for it in own):
            roles[at] = replace(role, keeps_values=True)
        if at in roles and column.distinct > 1.1 * roles[at].most_levels > 0:
            raise too_many_levels(roles[at])
    return roles


def _with_decision(
    cluster: Cluster, ranked: list[Future], cases: list[Future], encoder: Encoder, classes: Column
) -> tuple[Encoder, Recoding | None]:
    """Complete the encoder. The recoding is from `classes`, if their text had to be read."""
    options, recoding = encoder.options, None
    at = options.decisions[0]
    if classes.distinct and not classes.is_fine:
        raise too_many_levels(Role(options.target))
    if len(options.decisions) == 1 and (options.reading.is_file or at in options.binnings):
        recoding = interpret_decision(classes, at, encoder.rows, options)
    column = recoding.column if recoding else classes
    if column.has_missing:
        raise NeedsOption(
            f"the decision {options.target!r} is missing in some rows: label them, pass "
            f"{typed('drop_unlabelled', True)}, or choose another target",
            "drop_unlabelled=True",
        )
    if column.is_fine and (column.distinct or at in options.binnings):
        return replace(encoder, decision=column, has_continuous_decision=True), recoding

    def counts() -> tuple[Array, Array]:
        shared = {"classes": classes, "recoding": recoding}
        return column.levels, cluster.summed(_count_classes, ranked, cases, **shared)

    return with_decision(encoder, column, counts), recoding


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
    if hasattr(X, "columns") or math.isnan(X.shape[0]):
        lengths = cluster.client.compute([dask.delayed(len)(part) for part in parts], sync=True)
    else:
        lengths = X.chunks[0]
    with cluster.client.as_current():
        y = y.to_dask_array(lengths=True) if hasattr(y, "divisions") else arrays.asarray(y)
        y = y.copy().compute_chunk_sizes() if math.isnan(y.shape[0]) else y
    check_lengths(sum(lengths), y.shape[0], option)
    return _partitions(y.rechunk({0: tuple(lengths)}))


def _count_classes(
    _: Backend, ranked: Ranked, cases: Cases, classes: Column, recoding: Recoding | None
) -> Array:
    """Weigh one partition's rows in each of the common `classes`."""
    with computing(near=ranked.codes[0]) as on:
        own = conform(ranked.on(on)[0], [classes]).recoded([recoding])
        return to_host(count(on, own.codes, own.columns[0].width, cases.weights))


def class_counts(cluster: Cluster, shards: list[Future], encoder: Encoder) -> list[Future]:
    """Start counting the classes now, while the shards are still in the workers' memory."""
    return cluster.map(_count_labels, shards, classes=encoder.decision.size)


def _count_labels(on: Backend, rows: Rows, classes: int) -> Array:
    """Return one shard's weight in each class, and below that its cases."""
    labels, cases = on.adopt(rows.labels), rows.cases.each(on.adopt)
    return to_host(
        on.xp.stack([count(on, labels, classes, it) for it in (cases.weights, cases.counts)])
    )


def _conform(
    _: Backend,
    ranked: Ranked,
    cases: Cases,
    encoder: Encoder,
    candidates: list[int],
    classes: Column,
    recoding: Recoding | None,
    dates: KnownColumn | None,
) -> Rows:
    """Recode one partition from its own levels to the encoder's, and return it as a shard."""
    fine = {encoder.attributes[attribute]: encoder.known(attribute) for attribute in encoder.fine}
    fine |= {encoder.recognised["dates"]: dates} if dates else {}
    with computing(near=ranked.codes[0]) as on:
        own_classes, rows = ranked.on(on)[0], ranked.codes[0].shape[1]
        values = {
            at: ranked.raw[at]
            if at in ranked.raw
            else values_of(ranked.read(on, bisect_left(candidates, at), known), 0, known.column)
            for at, known in fine.items()
        }
        codes = on.empty((0, rows), on.xp.uint8)
        if coded := coded_attributes(encoder):
            ranks = ranked.candidates(
                on, [bisect_left(candidates, at) for at in encoder.positions(coded)]
            )
            ranks = ranks.recoded(
                [encoder.known(a).read(ranks, i, Reading()) for i, a in enumerate(coded)]
            )
            codes = conform(ranks, [encoder.columns[attribute] for attribute in coded]).codes
        if not classes.distinct:
            own_classes = conform(own_classes, [classes]).recoded([recoding])
        if encoder.has_fine_decision:
            values[encoder.options.decisions[0]] = values_of(own_classes, 0, encoder.decision)
            return Rows(codes, on.full(rows, 0, on.xp.uint8), cases, values=values)
        return Rows(codes, encoder.labels(own_classes), cases, values=values)
