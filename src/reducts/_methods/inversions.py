"""Which rows contradict the order of the decision, and which criteria look reversed."""

import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from statistics import NormalDist
from typing import Any

from .._backend.base import HOST, Array, read, to_host
from .._backend.choice import BackendName
from .._backend.primitives import sort_stably, take, unsort
from .._backend.tallies import count
from .._kernels.criteria import Criteria
from .._kernels.dominance import candidate_batches, class_sums
from .._measures.ordered import Ordered
from .._search.problem import whole
from .._search.result import FORMAT_VERSION, with_lists
from .._table.display import Report, Reporting, figure, plural, some
from .._table.table import working
from .._table.views import check_ordered_decision
from .scores import Subset, attributes_of

_EXAMPLES = 3
_FALSE_ALARMS = 0.01


@dataclass(frozen=True)
class Conflict:
    """A row that takes part in inversions.

    Attributes
    ----------
    row, position, decision
        Its label, its position and its class.
    better_than : int
        The rows of higher classes that it is at least as good as on everything.
    worse_than : int
        The rows of lower classes that are at least as good as it on everything.
    better_than_rows, worse_than_rows : tuple
        The labels of up to three of each, from the furthest classes.
    """

    row: Any
    position: int
    decision: Any
    better_than: int
    worse_than: int
    better_than_rows: tuple[Any, ...]
    worse_than_rows: tuple[Any, ...]


@dataclass(frozen=True)
class ConflictReport(Reporting):
    """The inversions of an ordered table. Print it.

    Attributes
    ----------
    inversions, rows_involved : int
    quality : float
    worst : tuple of Conflict
        The rows with the most inversions first.
    reversed : tuple of str
        The criteria on which better values go with lower classes, beyond chance.
    """

    inversions: int
    rows_involved: int
    quality: float
    worst: tuple[Conflict, ...]
    reversed: tuple[str, ...]

    def to_dict(self) -> dict[str, Any]:
        """All fields, and the version of this layout under ``"format"``."""
        return {"format": FORMAT_VERSION, **asdict(self, dict_factory=with_lists)}

    def _report(self) -> Report:
        def rivals(number: int, examples: Sequence[Any]) -> str:
            more = ", ..." if number > len(examples) else ""
            return f"{figure(number)} ({some(examples)}{more})" if number else ""

        return Report(
            f"{plural(self.inversions, 'inversion')} among {plural(self.rows_involved, 'row')}; "
            f"quality {figure(self.quality)}",
            [
                "row",
                "class",
                "as good as these, yet rated lower",
                "no better than these, yet rated higher",
            ],
            [
                [
                    str(c.row),
                    str(c.decision),
                    rivals(c.better_than, c.better_than_rows),
                    rivals(c.worse_than, c.worse_than_rows),
                ]
                for c in self.worst
            ],
            [
                f"{name!r} looks reversed: its better values go with lower classes. Check cost and "
                "order."
                for name in self.reversed
            ],
        )


def conflict_report(
    X: Any,
    y: Any = None,
    *,
    subset: Subset = None,
    top: int | None = 10,
    backend: BackendName = None,
    device: Any = None,
    client: Any = None,
) -> ConflictReport:
    """The rows that are at least as good as others on everything, yet rated lower.

    Parameters
    ----------
    top : int or None
        How many of the worst rows to list; None lists all that take part in an inversion.

    Examples
    --------
    >>> report = reducts.conflict_report([[1], [2], [3], [4]], [1, 2, 2, 0])
    >>> report.inversions, report.worst[0].row, report.worst[0].better_than_rows
    (3, 3, (2, 1, 0))
    """
    with working("conflict_report", X, y, backend, device, client) as (views, on):
        schema, xp = views.schema, on.xp
        check_ordered_decision(schema)
        attributes, criteria = attributes_of(schema, subset), views.criteria(on)
        measure = Ordered("inversions", criteria)
        worse, better = (
            unsort(on, sizes[0, :], criteria.order)
            for sizes in measure.inversions_by_row(attributes)
        )
        involved = int(xp.count_nonzero(worse + better))
        listed = involved if top is None else min(involved, whole(top, "top"))
        worst = sort_stably(on, schema.rows - worse - better, schema.rows + 1)[1][:listed]
        places = unsort(on, on.arange(schema.rows), criteria.order)
        fields = [
            worst,
            *(take(on, values, worst) for values in (places, views.ranks(on)[1], better, worse)),
        ]
        classes, name_rows, conflicts = schema.decision.values(), views.encoded.name_rows, []
        for row, place, label, better_than, worse_than in read(xp.stack(fields, axis=1)):
            above, below = (
                tuple(name_rows(rows)) for rows in _examples(criteria, attributes, place, label)
            )
            conflicts.append(
                Conflict(
                    name_rows([row])[0], row, classes[label], better_than, worse_than, above, below
                )
            )
        return ConflictReport(
            inversions=int(xp.sum(worse)),
            rows_involved=involved,
            quality=(schema.rows - involved) / schema.rows,
            worst=tuple(conflicts),
            reversed=tuple(map(schema.name_of, _reversed(criteria, attributes))),
        )


def _examples(
    criteria: Criteria, attributes: Sequence[int], place: int, label: int
) -> list[list[int]]:
    """Some rows of higher classes that one row dominates, and of lower ones that dominate it."""
    on, xp, own = criteria.on, criteria.on.xp, criteria.classes[label]
    index = on.integers(criteria.of(attributes))
    high, low = take(on, criteria.high, index), take(on, criteria.low, index)
    dominated = xp.all(high[:, place : place + 1] >= low, axis=0) & (
        on.arange(criteria.rows) >= own.stop
    )
    dominating = xp.all(high >= low[:, place : place + 1], axis=0) & (
        on.arange(criteria.rows) < own.start
    )
    found = xp.flip(criteria.order[dominated]), criteria.order[dominating]
    return [read(rows[: min(_EXAMPLES, rows.shape[0])]) for rows in found]


def _reversed(criteria: Criteria, attributes: Sequence[int]) -> list[int]:
    """Kendall's test of each criterion against the decision, at 1% for all of them together."""
    on, xp = criteria.on, HOST.xp
    ordered = [attribute for attribute in attributes if len(criteria.members[attribute]) == 1]
    if not ordered:
        return []
    limit = NormalDist().inv_cdf(_FALSE_ALARMS / len(ordered))
    classes = HOST.arange(len(criteria.classes))
    sign = xp.sign(classes - classes[:, None])
    agreement = [
        excess
        for batch in candidate_batches(criteria, ordered)
        for excess in read(
            xp.sum(to_host(class_sums(criteria, (), batch, "all")) * sign, axis=(1, 2))
        )
    ]
    of_classes = _spread(xp.diff(HOST.integers(criteria.class_edges)))
    suspects = []
    for attribute, excess in zip(ordered, agreement, strict=True):
        if excess < 0:
            ranks = criteria.high[attribute, :]
            ties = to_host(
                count(on, ranks[ranks == criteria.low[attribute, :]], criteria.widths[attribute])
            )
            deviation = math.sqrt(_spread(ties) * of_classes * int(xp.sum(ties)) ** 3 / 9)
            suspects += [attribute] if excess < limit * deviation else []
    return suspects


def _spread(ties: Array) -> float:
    """The share of the variance of ranks that ties of these sizes leave."""
    return float(1 - HOST.xp.sum((ties / HOST.xp.sum(ties)) ** 3))
