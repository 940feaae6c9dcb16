"""Reading `counts`, `sample_weight` and `groups` on a cluster, as `_table/weights.py` does here."""

from collections.abc import Callable
from dataclasses import astuple
from functools import partial

from .._backend.base import Array, Backend, to_host
from .._backend.choice import computing
from .._backend.tallies import count
from .._table.cases import MOST_WEIGHT, ONE_EACH, Cases, Totals, too_many_cases, totals_of
from .._table.columns import Column
from .._table.cuts.bins import numbers_of
from .._table.encoder import Encoder, conform, with_row_column, with_totals
from .._table.levels import locate
from .._table.new_rows.known import KnownColumn
from .._table.recognition import find_groups
from .._table.weights import (
    STEPS,
    cases_of,
    counts_of,
    fixed_point,
    rounded_weights,
    total_in_steps,
)
from .cluster import Cluster, Future
from .ranking import Ranked


def with_cases(
    cluster: Cluster, ranked: list[Future], encoder: Encoder, levels: dict[str, Column]
) -> tuple[Encoder, list[Future], list[int]]:
    """Recognise groups, and return the encoder with its totals and each partition's `Cases`.

    `levels` holds the common levels of each row column. The last result is each partition's number
    of cases, or is empty if rows are single cases.
    """

    def cases_by_level(option: str) -> Array:
        return cluster.summed(_count_cases, ranked, option=option, common=levels[option])

    size = int(cases_by_level("counts").sum()) if "counts" in levels else encoder.rows
    groups, grouping = levels.get("groups"), None
    if (attribute := find_groups(encoder, size)) is not None:
        groups = encoder.columns[attribute]
        grouping = encoder.slots(encoder.positions([attribute]))[0], encoder.known(attribute)
        encoder = with_row_column(encoder, "groups", attribute)
    if not levels and groups is None:
        return encoder, [ONE_EACH] * len(ranked), []
    importances = None
    if (weights := levels.get("sample_weight")) and weights.distinct:
        most = float(numbers_of(weights)[-1])
        total = cluster.summed(_total_in_steps, ranked, most=most) / STEPS
        importances = partial(_rounded, most, total, size)
    elif weights:
        importances = partial(
            _looked_up, weights, fixed_point(weights, cases_by_level("sample_weight"))
        )
    cases = cluster.map(_cases, ranked, groups=groups, importances=importances, grouping=grouping)
    own = [astuple(totals) for totals in cluster.results(cluster.map(_totals, ranked, cases))]
    size, weight, squares, _ = map(sum, zip(*own, strict=True))
    if weight > MOST_WEIGHT:
        raise too_many_cases(weight)
    totals = Totals(size, weight, squares, groups.size if groups else 0)
    return with_totals(encoder, totals), cases, [it[0] for it in own]


def _rounded(most: float, total: float, cases: int, own: Column) -> Array:
    return rounded_weights(numbers_of(own).astype(float) / most, total, cases)


def _looked_up(common: Column, importances: Array, own: Column) -> Array:
    return importances[locate(own, common)[:-1]]


def _count_cases(_: Backend, ranked: Ranked, option: str, common: Column) -> Array:
    """Count one partition's cases at each of the common levels of a row column."""
    with computing(near=ranked.codes[0]) as on:
        row_columns = ranked.on(on)[1]
        codes = conform(row_columns[option], [common]).codes
        return to_host(count(on, codes, common.size, counts_of(row_columns)))


def _total_in_steps(on: Backend, ranked: Ranked, most: float) -> int:
    own = ranked.columns[2 + ranked.row_options.index("sample_weight")][0]
    cases = _count_cases(on, ranked, "sample_weight", own)
    return total_in_steps(numbers_of(own).astype(float) / most, cases)


def _cases(
    _: Backend,
    ranked: Ranked,
    groups: Column | None,
    importances: Callable[[Column], Array] | None,
    grouping: tuple[int, KnownColumn] | None,
) -> Cases:
    """Return a partition's `Cases`. `grouping` is the candidate that was recognised as groups."""
    with computing(near=ranked.codes[0]) as on:
        row_columns = ranked.on(on)[1]
        if grouping:
            row_columns["groups"] = ranked.read(on, *grouping)
        if groups:
            row_columns["groups"] = conform(row_columns["groups"], [groups])
        return cases_of(
            row_columns, importances and importances(row_columns["sample_weight"].columns[0])
        )


def _totals(_: Backend, ranked: Ranked, cases: Cases) -> Totals:
    with computing(near=ranked.codes[0]) as on:
        return totals_of(on, cases, ranked.codes[0].shape[1], 0)
