"""A report of the rows that contradict the order of the decision, and of reversed criteria.

An *inversion* is a pair in which a row of a lower class dominates a row of a higher class. A
criterion looks *reversed* if its better values go with lower classes, as when a cost is taken for a
gain.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress
from statistics import NormalDist
from typing import Any

import numpy as np

from .._backend.base import HOST, Array, Device, even_slices, fetch, to_host
from .._backend.choice import BackendName
from .._backend.executor import run
from .._backend.primitives import prefix_sums, take
from .._backend.sorting import sort_stably, unsort
from .._backend.tallies import count
from .._search.job import working
from .._search.result import LeftOut, as_json
from .._table.columns import Value
from .._table.expansion import first_repeats
from .._table.options import ColumnNames, whole_number
from .._table.placement import Client
from .._table.shown import Shown
from .criteria import Criteria, check_ordered_decision, criteria_of
from .dominance import inversions

_EXAMPLES = 3
_FALSE_ALARMS = 0.01
"""The significance level of the test for reversed criteria, over all criteria together."""


@dataclass(frozen=True)
class Conflict:
    """A row that takes part in inversions, as listed in `ConflictReport.worst`.

    Attributes
    ----------
    row : label
        The row's label.
    position : int
        Its position in the table.
    decision : label
        Its class.
    better_than : int
        The number of rows of higher classes that it is at least as good as on every attribute.
    worse_than : int
        The number of rows of lower classes that are at least as good as it on every attribute.
    better_than_rows, worse_than_rows : tuple
        The labels of up to three rows of each kind, from the classes furthest from its own.
    """

    row: Value
    position: int
    decision: Value
    better_than: int
    worse_than: int
    better_than_rows: tuple[Value, ...]
    worse_than_rows: tuple[Value, ...]


@dataclass(frozen=True)
class ConflictReport(LeftOut, Shown):
    """The inversions of an ordered table, as `conflict_report` finds them. Print it to read it.

    Attributes
    ----------
    inversions : int
        The number of pairs in which a row of a lower class dominates a row of a higher class.
    rows_involved : int
        The number of rows that take part in at least one inversion.
    quality : float
        The share of rows that take part in none.
    worst : tuple of Conflict
        The rows with the most inversions, the worst first.
    reversed : tuple of str
        The attributes on which better values go with lower classes more than chance explains.
    identifiers, doubts, remarks : tuple of str
        As in `Reduct`.
    """

    inversions: int
    rows_involved: int
    quality: float
    worst: tuple[Conflict, ...]
    reversed: tuple[str, ...]

    def to_dict(self) -> dict[str, Any]:
        """Convert the report to plain values, for JSON.

        Returns
        -------
        dict
            All fields, and the version of this layout under ``"format"``.
        """
        return as_json(self)


def conflict_report(
    X: object,
    y: object = None,
    *,
    subset: ColumnNames | None = None,
    top: int | None = 10,
    backend: BackendName = None,
    device: Device = None,
    client: Client = None,
) -> ConflictReport:
    """Find the rows that are at least as good as others on every attribute, yet rated lower.

    Each such pair of rows is an inversion. The decision must have an order.

    Parameters
    ----------
    X : array, data frame or Table
        The attributes, in any form that `Table` takes, or a `Table`, which holds the decision too.
    y : array, optional
        The decision of each row. Leave it out if `X` is a `Table`.
    subset : columns, optional
        The attributes to use; by default all.
    top : int or None, default 10
        How many of the worst rows to list; None lists all that take part in an inversion.
    backend : {"numpy", "cupy", "torch"}, optional
        The array library to compute with; by default that of the input.
    device : str or device, optional
        Where to compute, such as ``"cuda:1"``; by default where the input is.
    client : dask.distributed.Client, optional
        A cluster to spread the work over.

    Returns
    -------
    ConflictReport
        The number of inversions, the rows with the most, and the attributes that look reversed.

    Notes
    -----
    An attribute looks reversed if Kendall's rank correlation with the decision is significantly
    negative. The test is one-sided, at 1% for all attributes together by Bonferroni's correction.

    Examples
    --------
    >>> report = reducts.conflict_report([[1], [2], [3], [4]], [1, 2, 2, 0])
    >>> report.inversions, report.worst[0].row, report.worst[0].better_than_rows
    (3, 3, (2, 1, 0))
    """
    with working("conflict_report", X, y, backend, device, client) as job:
        table, encoder, on, xp = job.rows, job.rows.encoder, job.on, job.on.xp
        check_ordered_decision(encoder)
        attributes, criteria = encoder.subset(subset), criteria_of(table, on)
        sides = inversions(criteria, attributes)
        worse, better = (unsort(on, sizes[0, :], criteria.order) for sizes in sides)
        involved = int(xp.count_nonzero(worse + better))
        # A row that stands for several cases is listed once, by the first of its repeats.
        firsts = on.adopt(first_repeats(job.weighted))
        totals = take(on, worse + better, firsts)
        listed = int(xp.count_nonzero(totals))
        listed = listed if top is None else min(listed, whole_number(top, "top"))
        stored = sort_stably(on, encoder.rows - totals, encoder.rows + 1)[1][:listed]
        worst = take(on, firsts, stored)
        places = unsort(on, on.arange(encoder.rows), criteria.order)
        fields = [take(on, values, worst) for values in (places, table.ranks(on)[1], better, worse)]
        classes, conflicts = encoder.decision.values(), []
        for row, place, label, *sizes in fetch(xp.stack([stored, *fields], axis=1)):
            examples = map(table.name_rows, _example_rows(criteria, attributes, place, label))
            (name,), (above, below) = job.weighted.name_rows([row]), map(tuple, examples)
            conflicts.append(Conflict(name, row, classes[label], sizes[0], sizes[1], above, below))
        quality = (encoder.rows - involved) / encoder.rows
        suspects = encoder.names(_reversed_attributes(criteria, attributes))
        left_out = encoder.left_out
        # The first identifier, such as a firm's name, labels the rows here and has no order to be
        # judged by, so it is not reported as left out.
        if encoder.identifiers and isinstance(job.rows.name_rows([0])[0], str):
            left_out["identifiers"] = encoder.identifier_names[1:]
        inverted = int(xp.sum(worse))
        return ConflictReport(inverted, involved, quality, tuple(conflicts), suspects, **left_out)


def _example_rows(
    criteria: Criteria, attributes: Sequence[int], place: int, label: int
) -> list[list[int]]:
    """Return a few rows of higher classes that one row dominates, and of lower that dominate it.

    The row is given by its `place` in the order of `criteria`, and its class `label`. The results
    are positions in the table.
    """
    on, xp, own = criteria.on, criteria.on.xp, criteria.classes[label]
    index = on.integers(criteria.of(attributes))
    high, low = take(on, criteria.high, index), take(on, criteria.low, index)
    rows = on.arange(criteria.rows)
    dominated = xp.all(high[:, place : place + 1] >= low, axis=0) & (rows >= own.stop)
    dominating = xp.all(high >= low[:, place : place + 1], axis=0) & (rows < own.start)
    found = xp.flip(criteria.order[dominated]), criteria.order[dominating]
    return [fetch(rows[: min(_EXAMPLES, rows.shape[0])]) for rows in found]


def _reversed_attributes(criteria: Criteria, attributes: Sequence[int]) -> list[int]:
    """Return the attributes whose better values go with lower classes, by Kendall's test.

    The test uses the normal approximation with ties. Attributes that must match are left out.
    """
    ordered = [attribute for attribute in attributes if len(criteria.members[attribute]) == 1]
    if not ordered:
        return []
    on, limit = criteria.on, NormalDist().inv_cdf(_FALSE_ALARMS / len(ordered))
    of_classes = _tie_correction(np.diff(HOST.integers(criteria.class_edges)))

    def suspects(part: slice) -> list[int]:
        excess, ties = _concordance(criteria, ordered[part])
        deviations = np.sqrt(
            _tie_correction(ties) * of_classes * ties.sum(-1, dtype=float) ** 3 / 9
        )
        return list(compress(ordered[part], excess < limit * deviations))

    parts = even_slices(len(ordered), on.small_tile // criteria.rows)
    return [attribute for found in run(on, suspects, parts) for attribute in found]


def _concordance(criteria: Criteria, attributes: Sequence[int]) -> tuple[Array, Array]:
    """Return Kendall's statistic for each attribute, and the number of rows at each rank.

    The statistic is the number of pairs that the attribute orders as the classes do, less the
    number that it orders the other way. Missing values are left out. Both results are on the host,
    with shapes (attributes,) and (attributes, ranks).
    """
    on, xp, index = criteria.on, criteria.on.xp, criteria.on.integers(attributes)
    width = max(criteria.widths[attribute] for attribute in attributes)
    high, shape = on.wide(take(on, criteria.high, index)), (len(attributes), width + 1)
    ranks = xp.where(high == on.wide(take(on, criteria.low, index)), high, width)
    ranks += on.arange(shape[0])[:, None] * shape[1]
    lower, excess = on.full((shape[0], width), 0), on.full(shape[0], 0)
    for members in criteria.classes:
        own = xp.reshape(count(on, ranks[:, members], math.prod(shape)), shape)[:, :width]
        below = prefix_sums(on, lower)
        excess += xp.sum(own * (below[:, :-1] + below[:, 1:] - below[:, -1:]), axis=1)
        lower += own
    return to_host(excess), to_host(lower)


def _tie_correction(ties: Array) -> Array:
    """Return the share of the variance of ranks that is left with ties of these sizes."""
    return 1 - ((ties / ties.sum(-1, keepdims=True).clip(1)) ** 3).sum(-1)
