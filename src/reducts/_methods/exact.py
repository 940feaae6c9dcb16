"""The core, every reduct, a proven cheapest one, and a verdict on any subset."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from fractions import Fraction
from numbers import Real
from typing import Any

from .._backend.choice import BackendName, computing
from .._backend.progress import watched
from .._encoding.schema import ColumnNames, Schema
from .._search.enumeration import enumerate_reducts
from .._search.family import members
from .._search.minimum import cheapest_reduct
from .._search.problem import Problem, decimal, known_measure, pose, whole
from .._search.result import Reduct
from .._table.display import Report, Reporting, figure, some
from .._table.table import working
from .scores import Subset, attributes_of


def core(
    X: Any,
    y: Any = None,
    *,
    measure: str = "conflicts",
    exclude: ColumnNames | None = None,
    backend: BackendName = None,
    device: Any = None,
    client: Any = None,
) -> tuple[int, ...]:
    """The positions of the attributes that every reduct holds. Parameters are as for `greedy`.

    Examples
    --------
    >>> reducts.core(reducts.datasets.weather())
    (0, 3)
    """
    with working("core", X, y, backend, device, client) as (views, on):
        problem = pose(views, on, known_measure(measure), exclude=exclude)
        return problem.positions(problem.core())


def all_reducts(
    X: Any,
    y: Any = None,
    *,
    measure: str = "conflicts",
    max_size: int | None = None,
    include: ColumnNames | None = None,
    exclude: ColumnNames | None = None,
    backend: BackendName = None,
    device: Any = None,
) -> Iterator[tuple[int, ...]]:
    """Each reduct once, as ascending positions, lazily and in a fixed order (not by size).

    Parameters
    ----------
    max_size : int, optional
        Only reducts of at most this many attributes.
    include : columns, optional
        Gives the sets that hold these, score in full, and can spare nothing else. See `greedy` for
        the other parameters.

    Examples
    --------
    >>> sorted(reducts.all_reducts(reducts.datasets.weather()))
    [(0, 1, 3), (0, 2, 3)]
    """
    if max_size is not None:
        whole(max_size, "max_size")
    with working("all_reducts", X, y, backend, device) as (views, on):
        problem = pose(views, on, known_measure(measure), include, exclude)
    found = enumerate_reducts(problem, max_size)

    def following() -> tuple[int, ...] | None:
        with watched("all_reducts"), computing(on):
            reduct = next(found, None)
        return None if reduct is None else problem.positions(reduct)

    return iter(following, None)


def minimum_reduct(
    X: Any,
    y: Any = None,
    *,
    measure: str = "conflicts",
    weights: Any = None,
    time_limit: float = 60,
    include: ColumnNames | None = None,
    exclude: ColumnNames | None = None,
    backend: BackendName = None,
    device: Any = None,
) -> Reduct:
    """The reduct with the fewest attributes or the least total weight, with a proof.

    Parameters
    ----------
    weights : mapping from column to number, or one number for each of `Table.attributes`, optional
        Costs from 0 up. A column that is not listed costs 1.
    time_limit : float
        Seconds, or ``math.inf``. When they are up, the result is the best reduct so far,
        `is_optimal` is False, and `lower_bound` says what any reduct costs at least. See `greedy`
        for the other parameters.

    Examples
    --------
    >>> result = reducts.minimum_reduct(reducts.datasets.weather(), weights={"temperature": 5})
    >>> result.names, result.is_optimal
    (('outlook', 'humidity', 'windy'), True)
    """
    if not isinstance(time_limit, Real) or math.isnan(time_limit) or time_limit < 0:
        raise ValueError(f"time_limit must be a number of seconds, not {time_limit!r}")
    with working("minimum_reduct", X, y, backend, device) as (views, on):
        problem = pose(views, on, known_measure(measure), include, exclude)
        return cheapest_reduct(problem, "minimum", _prices(views.schema, weights), time_limit)


def _prices(schema: Schema, weights: Any) -> dict[int, Fraction]:
    prices = dict.fromkeys(range(len(schema.columns)), Fraction(1))
    if weights is None:
        return prices
    if isinstance(weights, Mapping) or hasattr(weights, "items"):
        given = {schema.find([column], "weights")[0]: weight for column, weight in weights.items()}
    else:
        given = dict(enumerate(weights.tolist() if hasattr(weights, "tolist") else weights))
        if len(given) != len(prices):
            raise ValueError(
                f"weights has {len(given)} entries for {len(prices)} attributes: give one for each "
                "of Table.attributes, or a mapping from column to weight"
            )
    for attribute, weight in given.items():
        what = f"the weight of column {schema.name_of(attribute)!r}"
        prices[attribute] = decimal(weight, what)
        if weight < 0:
            raise ValueError(f"{what} must not be negative")
    return prices


@dataclass(frozen=True)
class Verdict(Reporting):
    """Whether a subset is a reduct, and if not, why. It is true only for a reduct.

    Attributes
    ----------
    is_reduct, is_sufficient : bool
        The latter is whether it scores as well as all attributes.
    measure, score, full_score
        As in `Reduct`.
    removable, removable_names : tuple
        Of a sufficient subset, the columns that can go, each on its own.
    witness, witness_positions : pair or None
        Of an insufficient subset, two rows that it fails on, by label and by position. For an
        ordered measure the first dominates the second on the subset, but not on all attributes.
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
    witness: tuple[Any, ...] | None = None
    witness_positions: tuple[int, int] | None = None
    remedies: tuple[str, ...] = ()

    def __bool__(self) -> bool:
        return self.is_reduct

    def _report(self) -> Report:
        scores = (
            f"{self.measure.capitalize()}: {figure(self.score)}, and {figure(self.full_score)} "
            "with all attributes."
        )
        if self.witness:
            first, second = self.witness
            title = (
                f"Not a reduct: it fails on rows {first} and {second}, which {some(self.remedies)} "
                "would tell apart."
            )
        elif self.removable:
            title = f"Not a reduct: any one of {some(self.removable_names, 20)} can go."
        else:
            title = "A reduct." if self.is_reduct else "Not a reduct: it scores too low."
        return Report(title, [], [], [scores])


def verify(
    X: Any,
    y: Any = None,
    *,
    subset: Subset = None,
    measure: str | None = None,
    exclude: ColumnNames | None = None,
    backend: BackendName = None,
    device: Any = None,
) -> Verdict:
    """Check whether `subset` is a reduct.

    Parameters
    ----------
    subset : columns or Reduct
        A `Reduct` brings its own measure and exclusions.
    measure : str, default "conflicts"
        See `greedy`, also for the other parameters.

    Examples
    --------
    >>> verdict = reducts.verify(reducts.datasets.weather(), subset=["outlook", "windy"])
    >>> verdict.is_reduct, verdict.witness, verdict.remedies
    (False, (0, 8), ('temperature', 'humidity'))
    """
    if measure is not None:
        known_measure(measure)
    if isinstance(subset, Reduct):
        measure, exclude = (
            measure or subset.measure,
            subset.excluded if exclude is None else exclude,
        )
    with working("verify", X, y, backend, device) as (views, on):
        problem = pose(views, on, measure or "conflicts", exclude=exclude)
        chosen = problem.allowed if subset is None else list(attributes_of(views.schema, subset))
        if barred := set(chosen).difference(problem.allowed):
            raise ValueError(
                f"column {problem.names(sorted(barred))[0]!r} is in both subset and exclude"
            )
        return _verdict(problem, chosen)


def _verdict(problem: Problem, chosen: list[int]) -> Verdict:
    measure, loss = problem.measure, problem.loss_of(chosen)
    scores = problem.measure_name, measure.score(loss), measure.score(problem.target)
    if loss <= problem.target:
        spare = sorted(set(chosen).difference(measure.core(chosen, problem.target, chosen)))
        return Verdict(not spare, True, *scores, problem.positions(spare), problem.names(spare))
    if not (witnesses := measure.witnesses(problem.allowed)(chosen)):
        return Verdict(False, False, *scores)
    witness = witnesses[0]
    return Verdict(
        False,
        False,
        *scores,
        witness=tuple(problem.views.encoded.name_rows(witness.rows)),
        witness_positions=witness.rows,
        remedies=problem.names(list(members(witness.attributes))),
    )
