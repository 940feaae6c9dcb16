"""Lower and upper approximations of classes, and of unions of ordered classes."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any

from .._backend.base import Array, Backend, to_host
from .._backend.choice import BackendName, computing
from .._backend.primitives import take, unsort
from .._backend.tallies import count, scatter_add
from .._kernels.criteria import Criteria
from .._kernels.dominance import sizes_by_class
from .._kernels.partition import one_block, refine
from .._search.problem import decimal
from .._table.display import Report, Reporting, figure
from .._table.table import working
from .._table.views import Views, check_ordered_decision, direction_of, has_ordered_decision
from .scores import Subset, attributes_of


@dataclass(frozen=True, eq=False)
class Approximation:
    """Row masks: `lower` for the rows that certainly belong to a set, `upper` for the possible."""

    lower: Array
    upper: Array

    @property
    def boundary(self) -> Array:
        """The rows of `upper` that are not in `lower`."""
        with computing(near=self.upper):
            return self.upper & ~self.lower


@dataclass(frozen=True, eq=False)
class Approximations(Reporting):
    """Each mapping goes from a class to an `Approximation`, and is empty if it does not apply.

    Attributes
    ----------
    classes : dict
        For a nominal table, of the class itself.
    at_least, at_most : dict
        For an ordered table, of the class together with all better or all worse ones.
    """

    classes: dict[Any, Approximation] = field(default_factory=dict)
    at_least: dict[Any, Approximation] = field(default_factory=dict)
    at_most: dict[Any, Approximation] = field(default_factory=dict)

    def _report(self) -> Report:
        kinds = {"": self.classes, "at least ": self.at_least, "at most ": self.at_most}
        lines = [
            [
                f"{kind}{label}",
                *(figure(_size(mask)) for mask in (found.lower, found.upper, found.boundary)),
            ]
            for kind, sets in kinds.items()
            for label, found in sets.items()
        ]
        title = "Approximations of classes" if self.classes else "Approximations by dominance"
        return Report(title, ["rows in", "lower", "upper", "boundary"], lines)


def approximations(
    X: Any,
    y: Any = None,
    *,
    subset: Subset = None,
    ordered: bool | None = None,
    consistency: float = 1,
    backend: BackendName = None,
    device: Any = None,
    client: Any = None,
) -> Approximations:
    """Which rows certainly, and which possibly, belong to each class or union of classes.

    Parameters
    ----------
    ordered : bool, optional
        Whether to compare rows by dominance. The default is to do so if the decision has an order,
        every attribute has one or is listed in `nominal`, and not all of them are nominal.
    consistency : float
        A row of a set is in its lower approximation if at least this share of the rows that match
        it (or dominate it, or that it dominates) are in the set too. The upper approximation is
        all that is not in the lower approximation of the other rows.

    Examples
    --------
    >>> found = reducts.approximations([[1], [2], [3]], [1, 0, 1])
    >>> found.at_least[1].lower.tolist(), found.at_least[1].boundary.tolist()
    ([False, False, True], [True, True, False])
    """
    share = decimal(consistency, "consistency").limit_denominator(10**9)
    if not 0 < share <= 1:
        raise ValueError(f"consistency must be above 0 and at most 1, not {consistency!r}")
    with working("approximations", X, y, backend, device, client) as (views, on):
        attributes = attributes_of(views.schema, subset)
        if is_ordered(views) if ordered is None else ordered:
            return _of_unions(views, on, attributes, share)
        return _of_classes(views, on, attributes, share)


def is_ordered(views: Views) -> bool:
    schema = views.schema
    directions = {direction_of(schema, attribute) for attribute in range(len(schema.columns))}
    criteria = None not in directions and directions != {"match"}
    return criteria and has_ordered_decision(schema) and not schema.options.all_nominal


def _of_classes(
    views: Views, on: Backend, attributes: Sequence[int], share: Fraction
) -> Approximations:
    codes, rows = views.codes(on), views.schema.rows
    mixed = refine(one_block(codes), attributes)
    positions = mixed.positions(on.arange(mixed.size))
    sizes = take(on, count(on, mixed.block, mixed.blocks), mixed.block)
    found = {}
    for label, value in enumerate(views.schema.decision.values()):
        inside = mixed.label == label
        own = take(on, count(on, mixed.block[inside], mixed.blocks), mixed.block)
        alike = on.xp.where(inside, own, sizes - own)
        doubted = on.wide(alike * share.denominator < sizes * share.numerator)
        doubtful, member = scatter_add(on, positions, doubted, rows) > 0, codes.labels == label
        found[value] = Approximation(member & ~doubtful, member | doubtful)
    return Approximations(classes=found)


def _of_unions(
    views: Views, on: Backend, attributes: Sequence[int], share: Fraction
) -> Approximations:
    check_ordered_decision(views.schema)
    criteria, labels, classes = (
        views.criteria(on),
        views.ranks(on)[1],
        views.schema.decision.values(),
    )

    def consistent(relation: Criteria, upward: bool) -> list[Array]:
        """For each union, the rows whose cone lies within it closely enough."""
        cones = sizes_by_class(relation, attributes, ())[:, 0, :]
        total = on.xp.sum(cones, axis=0, dtype=on.xp.int64)
        masks, inside = [], on.full(criteria.rows, 0)
        for label in reversed(range(len(classes))) if upward else range(len(classes)):
            inside = inside + cones[label, :]
            enough = on.wide(inside * share.denominator >= total * share.numerator)
            member = labels >= label if upward else labels <= label
            masks.append(member & (unsort(on, enough, criteria.order) > 0))
        return masks[::-1] if upward else masks

    up, down = consistent(criteria, True), consistent(criteria.flipped(), False)
    nobody = labels < 0
    return Approximations(
        at_least={
            c: Approximation(*pair)
            for c, *pair in zip(classes, up, [~m for m in [nobody, *down[:-1]]], strict=True)
        },
        at_most={
            c: Approximation(*pair)
            for c, *pair in zip(classes, down, [~m for m in [*up[1:], nobody]], strict=True)
        },
    )


def _size(mask: Array) -> int:
    return int(to_host(mask).sum())
