"""Lower and upper approximations of classes, and of unions of ordered classes.

The *lower approximation* of a set of rows is the rows that certainly belong to it, judged by their
attributes. The *upper approximation* is the rows that possibly do. A *union* is a class together
with all better classes, or with all worse ones.

Classes are judged by *blocks*: the rows that agree on the attributes. Unions are judged by *cones*:
the rows that dominate a row (are at least as good on every attribute), or those that it dominates.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction

from .._backend.base import Array, Backend, Device
from .._backend.choice import BackendName, computing
from .._backend.primitives import take
from .._backend.sorting import unsort
from .._backend.tallies import count, scatter_add
from .._ordered.criteria import Criteria, check_ordered_decision, criteria_of
from .._ordered.dominance import sizes_by_class
from .._search.job import Job, working
from .._search.result import LeftOut
from .._similarity.measures import Similarity
from .._table.columns import Value
from .._table.cuts.binning import codes_of
from .._table.encoded import Encoded
from .._table.encoder import Encoder
from .._table.expansion import first_repeats
from .._table.options import ColumnNames, exact_number
from .._table.partition import one_block, refine
from .._table.placement import Client
from .._table.shown import Shown
from .measures import RegionName, checked_options, measure_named, region_named


@dataclass(frozen=True, eq=False)
class Approximation:
    """The lower and the upper approximation of one set of rows.

    Attributes
    ----------
    lower : array of shape (rows,)
        A mask of the rows that certainly belong to the set.
    upper : array of shape (rows,)
        A mask of the rows that possibly belong to it. Under the fuzzy measure both arrays hold
        degrees from 0 to 1 instead.
    """

    lower: Array
    upper: Array

    @property
    def boundary(self) -> Array:
        """The rows of `upper` that are not in `lower`; for fuzzy degrees, their difference."""
        with computing(near=self.upper) as on:
            is_mask = self.upper.dtype == on.xp.bool
            return self.upper & ~self.lower if is_mask else self.upper - self.lower


@dataclass(frozen=True, eq=False)
class Approximations(LeftOut, Shown):
    """The result of `approximations`: an `Approximation` of each class and union of classes.

    Each mapping goes from a class to an `Approximation`, and is empty if it does not apply.

    Attributes
    ----------
    classes : dict
        The approximation of the class itself.
    at_least, at_most : dict
        For an ordered table, the approximation of the class together with all better classes, and
        together with all worse ones.
    """

    classes: dict[Value, Approximation] = field(default_factory=dict)
    at_least: dict[Value, Approximation] = field(default_factory=dict)
    at_most: dict[Value, Approximation] = field(default_factory=dict)


def approximations(
    X: object,
    y: object = None,
    *,
    subset: ColumnNames | None = None,
    ordered: bool | None = None,
    consistency: float = 1,
    measure: RegionName = "dependency",
    backend: BackendName = None,
    device: Device = None,
    client: Client = None,
    **measure_options: float | None,
) -> Approximations:
    """Find the rows that certainly, and that possibly, belong to each class or union of classes.

    A union is a class together with all better classes, or with all worse ones.

    Parameters
    ----------
    X : array, data frame or Table
        The attributes, in any form that `Table` takes, or a `Table`, which holds the decision too.
    y : array, optional
        The decision of each row. Leave it out if `X` is a `Table`.
    subset : columns, optional
        The attributes to use; by default all.
    ordered : bool, optional
        True gives the unions alone, and False the classes alone. The default gives the classes, and
        also the unions if the decision and every attribute outside `nominal` have an order.
    consistency : float, default 1
        A row of a set is in its lower approximation if at least this share of the rows that match
        it (for a union, that dominate it or that it dominates) are in the set too. It must be above
        0 and at most 1.
    measure : {"dependency", "neighbourhood", "fuzzy"}, default "dependency"
        With ``"neighbourhood"`` or ``"fuzzy"``, rows match if their measurements are near. These
        two give only the classes, and take no `consistency` below 1. The fuzzy approximations are
        degrees from 0 to 1, not masks.
    backend : {"numpy", "cupy", "torch"}, optional
        The array library to compute with; by default that of the input.
    device : str or device, optional
        Where to compute, such as ``"cuda:1"``; by default where the input is.
    client : dask.distributed.Client, optional
        A cluster to spread the work over.
    **measure_options
        The options of the measure. ``"neighbourhood"`` takes `radius`, a share of each column's
        range, which is 0.15 by default.

    Returns
    -------
    Approximations
        For each class and each union, the `lower` and `upper` approximation as row masks.

    Notes
    -----
    For a set S among the rows U, and the consistency c::

        lower(S) = {x in S : |R(x) ∩ S| >= c * |R(x)|}
        upper(S) = U - lower(U - S)

    For a class, R(x) is the rows that match x. For an at-least union it is the rows that dominate
    x, being at least as good on every attribute. For an at-most union it is the rows that x
    dominates.

    References
    ----------
    Z. Pawlak, "Rough sets", International Journal of Computer and Information Sciences 11, 1982.

    S. Greco, B. Matarazzo and R. Słowiński, "Rough sets theory for multicriteria decision
    analysis", European Journal of Operational Research 129, 2001.

    Examples
    --------
    >>> found = reducts.approximations([[1], [2], [3]], [1, 0, 1])
    >>> found.at_least[1].lower.tolist(), found.at_least[1].boundary.tolist()
    ([False, False, True], [True, True, False])
    """
    share = exact_number(consistency, "consistency").limit_denominator(10**9)
    if not 0 < share <= 1:
        raise ValueError(f"consistency must be above 0 and at most 1, not {consistency!r}")
    with working("approximations", X, y, backend, device, client) as job:
        attributes = job.encoder.subset(subset)
        kind = measure_named(region_named(measure))
        options = checked_options(measure, measure_options)
        if issubclass(kind, Similarity):
            near = kind(job.rows, job.on, **options)
            if ordered or share < 1:
                raise ValueError(f"measure={measure!r} takes neither ordered nor consistency")
            values = job.encoder.decision.values()
            sets = (Approximation(*near.memberships(attributes, k)) for k in range(len(values)))
            sets = (_of_stored_rows(job, it) for it in sets)
            return Approximations(dict(zip(values, sets, strict=True)), **job.encoder.left_out)
        found = Approximations()
        if ordered or (ordered is None and _is_ordered(job.encoder)):
            found = _of_unions(job.rows, job.on, attributes, share)
            for unions in (found.at_least, found.at_most):
                unions.update({value: _of_stored_rows(job, it) for value, it in unions.items()})
        classes = {} if ordered else _of_classes(job.weighted, job.on, attributes, share)
        return replace(found, classes=classes, **job.encoder.left_out)


def _of_stored_rows(job: Job, found: Approximation) -> Approximation:
    """Reduce an approximation over repeated rows to one entry for each row of the table."""
    if job.rows is job.weighted:
        return found
    with computing(near=found.lower) as on:
        firsts = on.adopt(first_repeats(job.weighted))
        return Approximation(take(on, found.lower, firsts), take(on, found.upper, firsts))


def _is_ordered(encoder: Encoder) -> bool:
    """Whether unions apply by default: the decision and all non-nominal attributes are ordered."""
    directions = set(map(encoder.direction_of, encoder.everything))
    criteria = None not in directions and directions != {"match"}
    return criteria and encoder.has_ordered_decision and not encoder.options.all_nominal


def _of_classes(
    table: Encoded, on: Backend, attributes: Sequence[int], share: Fraction
) -> dict[Value, Approximation]:
    """Approximate each class by the blocks of `attributes`. `share` is the consistency."""
    codes, rows = codes_of(table, on), table.encoder.rows
    # Only the blocks that hold several classes can put a row in doubt.
    mixed = refine(one_block(codes), attributes)
    positions = mixed.positions(on.arange(mixed.size))
    sizes = take(on, count(on, mixed.block, mixed.blocks, mixed.weights), mixed.block)
    found = {}
    for label, value in enumerate(table.encoder.decision.values()):
        inside = mixed.label == label
        weights = None if mixed.weights is None else mixed.weights[inside]
        own = take(on, count(on, mixed.block[inside], mixed.blocks, weights), mixed.block)
        # A row is in doubt if too few rows of its block are on its side, in the class or outside
        # it.
        alike = on.xp.where(inside, own, sizes - own)
        doubted = on.wide(alike * share.denominator < sizes * share.numerator)
        doubtful, member = scatter_add(on, positions, doubted, rows) > 0, codes.labels == label
        found[value] = Approximation(member & ~doubtful, member | doubtful)
    return found


def _of_unions(
    table: Encoded, on: Backend, attributes: Sequence[int], share: Fraction
) -> Approximations:
    """Approximate each at-least and at-most union by cones. `share` is the consistency."""
    check_ordered_decision(table.encoder)
    criteria, labels = criteria_of(table, on), table.ranks(on)[1]
    classes = table.encoder.decision.values()

    def lower_approximations(relation: Criteria, upward: bool) -> list[Array]:
        """Return the lower approximations of the upward or downward unions, worst class first."""
        cones = sizes_by_class(relation, attributes, ())[:, 0, :]
        total = on.xp.sum(cones, axis=0, dtype=on.xp.int64)
        masks, inside = [], on.full(criteria.rows, 0)
        for label in reversed(range(len(classes))) if upward else range(len(classes)):
            inside = inside + cones[label, :]
            enough = on.wide(inside * share.denominator >= total * share.numerator)
            member = labels >= label if upward else labels <= label
            masks.append(member & (unsort(on, enough, criteria.order) > 0))
        return masks[::-1] if upward else masks

    up, down = lower_approximations(criteria, True), lower_approximations(criteria.converse, False)
    # The upper approximation of a union is every row outside the lower approximation of its
    # complement. `labels < 0` is the empty complement of the union of all classes.
    at_least = map(Approximation, up, [~lower for lower in [labels < 0, *down[:-1]]])
    at_most = map(Approximation, down, [~lower for lower in [*up[1:], labels < 0]])
    return Approximations({}, *(dict(zip(classes, s, strict=True)) for s in (at_least, at_most)))
