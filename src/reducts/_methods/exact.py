"""The exact answers: the core, every reduct, a cheapest reduct, and the check of a subset.

A set of attributes is *sufficient* if it scores as well as all attributes. A *reduct* is a
sufficient set from which nothing can be dropped, and the *core* is what all reducts have in common.
The searches behind these functions are in `_search`.
"""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any, TypeAlias

from .._backend.base import Device, fetch
from .._backend.choice import BackendName, computing
from .._backend.progress import watched
from .._search.difference_sets import DifferenceSets, members
from .._search.enumeration import enumerate_reducts
from .._search.job import Job, working
from .._search.minimum import cheapest_reduct
from .._search.problem import Problem, make_problem
from .._search.result import LeftOut, Reduct, Selection
from .._table.columns import Value
from .._table.encoder import Encoder
from .._table.expansion import stored_rows
from .._table.options import ColumnNames, as_list, exact_number, whole_number
from .._table.placement import Client
from .._table.shown import Shown
from .measures import MEASURES, MeasureName, UserMeasure, measure_for

Weights: TypeAlias = Mapping[Any, float] | Iterable[float] | None


def core(
    X: object,
    y: object = None,
    *,
    measure: MeasureName | UserMeasure = "conflicts",
    exclude: ColumnNames | None = None,
    backend: BackendName = None,
    device: Device = None,
    client: Client = None,
    **measure_options: float | None,
) -> tuple[int, ...]:
    """Find the core: the attributes that every reduct holds.

    An attribute is in the core if all the others together score worse without it.

    Parameters
    ----------
    X : array, data frame or Table
        The attributes, in any form that `Table` takes, or a `Table`, which holds the decision too.
    y : array, optional
        The decision of each row. Leave it out if `X` is a `Table`.
    measure : str or function, default "conflicts"
        What scores a set of attributes: a name that `greedy` takes, or a function ``f(table,
        subset)`` that scores a list of column positions, where higher is better.
    exclude : columns, optional
        The attributes to leave out. The result is then the core of the rest.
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
    tuple of int
        The column positions of the core, in ascending order. It may be empty.

    References
    ----------
    Z. Pawlak, "Rough sets", International Journal of Computer and Information Sciences 11, 1982.

    Examples
    --------
    >>> reducts.core(reducts.datasets.weather())
    (0, 3)
    """
    with working("core", X, y, backend, device, client) as job:
        problem = make_problem(
            job.encoder, measure_for(job, measure, measure_options), None, exclude
        )
        return problem.encoder.positions(problem.core())


def all_reducts(
    X: object,
    y: object = None,
    *,
    measure: MeasureName = "conflicts",
    max_size: int | None = None,
    include: ColumnNames | None = None,
    exclude: ColumnNames | None = None,
    backend: BackendName = None,
    device: Device = None,
) -> Iterator[tuple[int, ...]]:
    """List every reduct of a table, one at a time.

    Each reduct is found only when it is asked for, so the first few can be taken even from a table
    that has too many to list.

    Parameters
    ----------
    X : array, data frame or Table
        The attributes, in any form that `Table` takes, or a `Table`, which holds the decision too.
    y : array, optional
        The decision of each row. Leave it out if `X` is a `Table`.
    measure : str, default "conflicts"
        What scores a set of attributes, such as ``"conflicts"``, ``"dependency"``, ``"wind"``,
        ``"inversions"`` or ``"quality"``. It must be a measure that can name the pairs of rows on
        which a subset fails.
    max_size : int, optional
        List only the reducts of at most this many attributes.
    include : columns, optional
        The attributes that are always chosen. The results are then the sets that hold these, score
        as well as all attributes, and can spare no other attribute.
    exclude : columns, optional
        The attributes that are never chosen.
    backend : {"numpy", "cupy", "torch"}, optional
        The array library to compute with; by default that of the input.
    device : str or device, optional
        Where to compute, such as ``"cuda:1"``; by default where the input is.

    Returns
    -------
    iterator of tuple of int
        Each reduct once, as column positions in ascending order. The reducts come in a fixed order,
        but not by size.

    Notes
    -----
    Each pair of rows that must be told apart has a difference set: the attributes that tell it
    apart. The reducts are the minimal sets that share an attribute with every difference set. They
    are listed by the MMCS algorithm, which here learns the difference sets as it needs them.

    References
    ----------
    K. Murakami and T. Uno, "Efficient algorithms for dualizing large-scale hypergraphs", Discrete
    Applied Mathematics 170, 2014.

    Examples
    --------
    >>> sorted(reducts.all_reducts(reducts.datasets.weather()))
    [(0, 1, 3), (0, 2, 3)]
    """
    if max_size is not None:
        whole_number(max_size, "max_size")
    with working("all_reducts", X, y, backend, device) as job:
        problem = make_problem(job.encoder, measure_for(job, measure), include, exclude)
        known = DifferenceSets(problem.witnesses())
    found = enumerate_reducts(problem, known, max_size)

    is_broken = False

    def next_reduct() -> tuple[int, ...] | None:
        """Return the next reduct, or None after the last."""
        nonlocal is_broken
        if is_broken:
            raise RuntimeError("this listing was interrupted, so it is incomplete: start it again")
        # An exception ends the generator, which would then look as if it had listed everything.
        is_broken = True
        with watched("all_reducts"), computing(job.on):
            reduct = next(found, None)
        is_broken = False
        return None if reduct is None else problem.encoder.positions(reduct)

    return iter(next_reduct, None)


def minimum_reduct(
    X: object,
    y: object = None,
    *,
    measure: MeasureName = "conflicts",
    weights: Weights = None,
    time_limit: float = 60,
    include: ColumnNames | None = None,
    exclude: ColumnNames | None = None,
    backend: BackendName = None,
    device: Device = None,
) -> Reduct:
    """Find the reduct with the fewest attributes or the least total weight, and prove it so.

    This needs SciPy, which the ``exact`` extra installs.

    Parameters
    ----------
    X : array, data frame or Table
        The attributes, in any form that `Table` takes, or a `Table`, which holds the decision too.
    y : array, optional
        The decision of each row. Leave it out if `X` is a `Table`.
    measure : str, default "conflicts"
        What scores a set of attributes, such as ``"conflicts"``, ``"dependency"``, ``"wind"``,
        ``"inversions"`` or ``"quality"``. It must be a measure that can name the pairs of rows on
        which a subset fails.
    weights : mapping from column to number, or one number for each of `Table.attributes`, optional
        The cost of each attribute, from 0 up. A column that is not listed costs 1.
    time_limit : float, default 60
        The seconds after which to return the best reduct so far, or ``math.inf``. A first reduct is
        always found, however long that takes.
    include, exclude : columns, optional
        The attributes that are always chosen, and those that never are.
    backend : {"numpy", "cupy", "torch"}, optional
        The array library to compute with; by default that of the input.
    device : str or device, optional
        Where to compute, such as ``"cuda:1"``; by default where the input is.

    Returns
    -------
    Reduct
        The attributes in column order, with their total weight as `cost`. If time ran out,
        `is_optimal` is False and `lower_bound` says what any reduct costs at least.

    Notes
    -----
    Each pair of rows that must be told apart has a difference set: the attributes that tell it
    apart. With weights w, the chosen attributes solve the integer programme::

        minimise    sum of w[a] * x[a] over all attributes a, where each x[a] is 0 or 1
        subject to  sum of x[a] over a in D >= 1, for every difference set D

    The difference sets are learnt as they are needed. The problem is NP-hard, so a table with very
    many reducts of similar cost may not finish in time.

    Examples
    --------
    >>> result = reducts.minimum_reduct(reducts.datasets.weather(), weights={"temperature": 5})
    >>> result.names, result.is_optimal
    (('outlook', 'humidity', 'windy'), True)
    """
    with working("minimum_reduct", X, y, backend, device) as job:
        problem = make_problem(job.encoder, measure_for(job, measure), include, exclude)
        return cheapest_reduct(
            problem, "minimum", _checked_weights(job.encoder, weights), time_limit
        )


def _checked_weights(encoder: Encoder, weights: Weights) -> dict[int, Fraction]:
    """Check the user's weights, and return the exact weight of every attribute."""
    prices = dict.fromkeys(encoder.everything, Fraction(1))
    if weights is None:
        return prices
    # A pandas series with an entry per row is a vector, whatever its index.
    if hasattr(weights, "items") and not _is_per_row(weights, encoder):
        given = {encoder.find([column], "weights")[0]: weight for column, weight in weights.items()}
    else:
        given = dict(enumerate(as_list(weights)))
        if _is_per_row(given, encoder):
            raise ValueError(
                "weights is the cost of each column, and it has one number per row: to weight the "
                "rows, pass sample_weight to a Table or to an estimator's fit"
            )
        if len(given) != len(prices):
            raise ValueError(
                f"weights has {len(given)} entries for {len(prices)} attributes: give one for each "
                "of Table.attributes, or a mapping from column to weight"
            )
    for attribute, weight in given.items():
        what = f"the weight of column {encoder.name_of(attribute)!r}"
        prices[attribute] = exact_number(weight, what)
        if weight < 0:
            raise ValueError(f"{what} must not be negative")
    return prices


def _is_per_row(weights: Any, encoder: Encoder) -> bool:
    return bool(len(weights) == encoder.rows > len(encoder.options.header.names))


@dataclass(frozen=True)
class Verdict(LeftOut, Shown):
    """The answer of `verify`: whether a subset is a reduct, and if not, why.

    As a truth value it is the same as `is_reduct`.

    Attributes
    ----------
    is_reduct : bool
        Whether the subset is sufficient and none of its attributes can be dropped.
    is_sufficient : bool
        Whether the subset scores as well as all attributes.
    measure : str
        The name of the measure that the verdict refers to.
    score, full_score : number
        The score of the subset, and that of all attributes that were not excluded.
    removable, removable_names : tuple
        For a sufficient subset, the positions and the names of the columns that can be dropped,
        each on its own.
    witness, witness_positions : pair or None
        For an insufficient subset, two rows that it fails on, by label and by position. For an
        ordered measure the first dominates the second on the subset, but not on all attributes.
        They are None if the measure cannot name such a pair.
    remedies : tuple of str
        The attributes that would tell those two rows apart.
    """

    is_reduct: bool
    is_sufficient: bool
    measure: str
    score: float
    full_score: float
    removable: tuple[int, ...] = ()
    removable_names: tuple[str, ...] = ()
    witness: tuple[Value, ...] | None = None
    witness_positions: tuple[int, int] | None = None
    remedies: tuple[str, ...] = ()

    def __bool__(self) -> bool:
        return self.is_reduct


def verify(
    X: object,
    y: object = None,
    *,
    subset: ColumnNames | None = None,
    measure: MeasureName | UserMeasure | None = None,
    exclude: ColumnNames | None = None,
    backend: BackendName = None,
    device: Device = None,
    **measure_options: float | None,
) -> Verdict:
    """Check whether a subset of the attributes is a reduct.

    Parameters
    ----------
    X : array, data frame or Table
        The attributes, in any form that `Table` takes, or a `Table`, which holds the decision too.
    y : array, optional
        The decision of each row. Leave it out if `X` is a `Table`.
    subset : columns or Reduct, optional
        The attributes to check; by default all that are not excluded. A `Reduct` supplies the
        defaults of `measure`, `exclude` and the measure's options. If its measure was a function,
        pass that function again.
    measure : str or function, optional
        What scores a set of attributes: a name that `greedy` takes, or a function ``f(table,
        subset)`` that scores a list of column positions, where higher is better. The default is the
        measure of a `Reduct`. For plain columns or a `Selection` it is ``"conflicts"``.
    exclude : columns, optional
        The attributes to leave out. The subset must then score as well as the rest.
    backend : {"numpy", "cupy", "torch"}, optional
        The array library to compute with; by default that of the input.
    device : str or device, optional
        Where to compute, such as ``"cuda:1"``; by default where the input is.
    **measure_options
        The options of the measure. ``"neighbourhood"`` takes `radius`, a share of each column's
        range, which is 0.15 by default.

    Returns
    -------
    Verdict
        True only for a reduct. Otherwise it lists the attributes that can be dropped, or, where the
        measure can, names two rows that the subset fails on.

    Examples
    --------
    >>> verdict = reducts.verify(reducts.datasets.weather(), subset=["outlook", "windy"])
    >>> verdict.is_reduct, verdict.witness, verdict.remedies
    (False, (0, 8), ('temperature', 'humidity'))
    """
    is_exact = isinstance(subset, Reduct) and not isinstance(subset, Selection)
    which: str | UserMeasure = measure or (
        getattr(subset, "measure", "") if is_exact else "conflicts"
    )
    if isinstance(subset, Reduct) and which == subset.measure and which in MEASURES:
        for option in MEASURES[subset.measure].options:
            if measure_options.get(option.name) is None:
                measure_options[option.name] = getattr(subset, option.name)
    with working("verify", X, y, backend, device) as job:
        if isinstance(subset, Reduct) and exclude is None:
            exclude = [job.encoder.options.header.names[at] for at in subset.excluded]
        problem = make_problem(job.encoder, measure_for(job, which, measure_options), None, exclude)
        chosen = problem.allowed if subset is None else list(job.encoder.subset(subset))
        if barred := set(chosen).difference(problem.allowed):
            name = job.encoder.name_of(min(barred))
            raise ValueError(f"column {name!r} is in both subset and exclude")
        return replace(_verdict(job, problem, chosen), **job.encoder.left_out)


def _verdict(job: Job, problem: Problem, chosen: list[int]) -> Verdict:
    """Judge `chosen`: list its spare attributes if it is sufficient, else look for a witness."""
    measure, encoder, loss = problem.measure, job.encoder, problem.measure.loss(chosen)
    scores = measure.name, measure.score(loss), measure.score(problem.target)
    if loss <= problem.target:
        spare = sorted(set(chosen).difference(measure.core(chosen, problem.target, chosen)))
        return Verdict(not spare, True, *scores, encoder.positions(spare), encoder.names(spare))
    rows, finder = job.weighted, measure.witnesses(problem.allowed)
    if not (witnesses := finder(chosen) if finder else []):
        return Verdict(False, False, *scores)
    pair, remedies = witnesses[0].rows, encoder.names(members(witnesses[0].attributes))
    if not measure.sums_over_rows:
        first, second = fetch(stored_rows(rows, pair))
        pair = first, second
    return Verdict(False, False, *scores, (), (), tuple(rows.name_rows(pair)), pair, remedies)
