"""The catalogue of methods by name, and `reduce`, which runs any of them.

It holds FSDH, MFDRRS and HANDR, the methods that their papers compare them with, and the library's
own. Many entries are just a measure paired with a search. Each entry lists the options that it
takes, so that `reduce` can check them and the command line can offer them.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import partial
from typing import Any, Literal, TypeAlias

from .._backend.base import Device
from .._backend.choice import BackendName
from .._nominal.fsdh import fsdh
from .._nominal.measures import Conflicts, Dependency, Entropy
from .._nominal.mfdrrs import mfdrrs
from .._nominal.rankers import by_relevance, joint_information, least_redundancy
from .._ordered.drsa import drsa
from .._ordered.entropies import DominanceEntropy, ToleranceEntropy, ToleranceInformation
from .._ordered.handr import handr
from .._search.greedy import Path, greedy_reduct
from .._search.job import working
from .._search.measure import Measure
from .._search.options import Option, names_of
from .._search.problem import FEWEST_ROWS_TO_TEST, Problem, make_problem
from .._search.result import Reduct
from .._selection.select import check_significance, select
from .._similarity.measures import Fuzzy, Neighbourhood
from .._table.copies import without_copies
from .._table.encoded import Encoded
from .._table.placement import Client
from .exact import minimum_reduct
from .greedy import greedy
from .measures import MEASURE_OPTIONS, MEASURES, measure_for

_MEASURE, _WEIGHTS, _CLIENT = Option("measure"), Option("weights"), Option("client")
_COLUMNS = Option("include"), Option("exclude")
_EPSILON = Option("epsilon", float, "give up at most this share of the gain")
_MAX_ATTRIBUTES = Option("max_attributes", int, "choose at most so many columns")
_SIGNIFICANCE = Option("significance", float, "how often to choose from noise, 0.05 by default")
_AS_PUBLISHED = Option("as_published", bool, "follow the paper to the letter")
_THRESHOLDS = (
    Option("theta", float, "exclude columns of a lower MFDR"),
    Option("tau", float, "stop at a lower gain"),
    Option("alpha", float, "stop at an MFDR below this share of the third quartile"),
)
_TIME_LIMIT = Option("time_limit", float, "seconds after which the best so far is given")
_GREEDY = *_COLUMNS, _EPSILON, _MAX_ATTRIBUTES, _CLIENT
_RANKING = *_COLUMNS, _MAX_ATTRIBUTES
_EXACT = _MEASURE, _WEIGHTS, _TIME_LIMIT, *_COLUMNS

Search: TypeAlias = Callable[[Problem, str], Reduct]
"""A function that solves a problem, and labels the result with the given method name."""


@dataclass(frozen=True)
class Method:
    """All that `reduce`, the selector and the command line know about a method."""

    run: Callable[..., Reduct]
    """The function that runs it. It takes `X`, `y`, `backend`, `device` and the options."""
    options: tuple[Option, ...]


def _composed(
    name: str, kind: type[Measure], search: Search, options: tuple[Option, ...] = _GREEDY
) -> dict[str, Method]:
    """Make the catalogue entry, keyed by `name`, of a method that runs `search` on a measure."""

    def run(
        X: object,
        y: object,
        backend: BackendName,
        device: Device,
        client: Client = None,
        **limits: Any,
    ) -> Reduct:
        own = {option.name: limits.pop(option.name, None) for option in kind.options}
        with working(name, X, y, backend, device, client) as job:
            measure = measure_for(job, kind.name, own)
            return search(make_problem(job.encoder, measure, **limits), name)

    return {name: Method(run, (*options, *kind.options))}


def _forward(problem: Problem, name: str) -> Reduct:
    """Add the best attribute, starting from none, until the score is full. Do not prune."""
    return greedy_reduct(problem, name, from_core=False, prune=False)


def _backward(problem: Problem, name: str) -> Reduct:
    """Start from all attributes, and drop those that are not needed, the rightmost first."""
    path = Path(problem)
    path.add(list(path.candidates), action="select")
    return path.finish(name, None, prune=True)


def _auto(X: object, y: object, backend: BackendName, device: Device, **options: Any) -> Reduct:
    """Run `select`, unless the options or the table call for `greedy` or `fsdh` instead."""
    where: dict[str, Any] = {"backend": backend, "device": device}
    options = {name: value for name, value in options.items() if value is not None}
    as_published = options.pop("as_published", False)
    # An option of a measure, such as `radius`, implies that measure.
    implied = [name for name, kind in MEASURES.items() if options.keys() & names_of(kind.options)]
    if "measure" in options or implied:
        if as_published:
            raise TypeError("as_published is for the papers' methods, which take no other measure")
        if implied:
            options.setdefault("measure", implied[0])
        return reduce(X, y, method="greedy", **where, **options)
    if as_published:
        return reduce(X, y, method="fsdh", as_published=True, **where, **options)
    with working("auto", X, y, backend, device, options.get("client"), continuous="cut") as job:
        table = job.stored
        table = without_copies(table, job.on)[0] if isinstance(table, Encoded) else table
        if table.encoder.totals.cases >= FEWEST_ROWS_TO_TEST and job.encoder.options.decisions:
            return select(job.table, **where, **options)
        # `fsdh` has no use for `significance`. It is checked and dropped, not refused, so that the
        # same options serve tables of any size.
        if "significance" in options:
            check_significance(options.pop("significance"))
        return fsdh(job.table, **where, **options)


CATALOGUE: dict[str, Method] = {
    "auto": Method(_auto, (_AS_PUBLISHED, _MEASURE, *MEASURE_OPTIONS, _SIGNIFICANCE, *_GREEDY)),
    "select": Method(select, (_SIGNIFICANCE, *_GREEDY)),
    "fsdh": Method(fsdh, (_AS_PUBLISHED, *_GREEDY)),
    "mfdrrs": Method(mfdrrs, (_AS_PUBLISHED, *_THRESHOLDS, *_GREEDY)),
    "handr": Method(handr, (_AS_PUBLISHED, *_GREEDY)),
    "drsa": Method(drsa, _GREEDY),
    "greedy": Method(greedy, (_MEASURE, *MEASURE_OPTIONS, *_GREEDY)),
    "minimum": Method(minimum_reduct, _EXACT),
    "exhaustive": Method(
        partial(minimum_reduct, measure="dependency", time_limit=math.inf), _EXACT
    ),
    **_composed("greedy_forward", Dependency, _forward),
    **_composed("quickreduct", Dependency, _forward),
    **_composed("greedy_backward", Dependency, _backward, (*_COLUMNS, _EPSILON, _CLIENT)),
    **_composed("pawlak", Dependency, greedy_reduct),
    **_composed("johnson", Conflicts, partial(greedy_reduct, prune=False)),
    **_composed("ebar", Entropy, _forward),
    **_composed("mi_ranking", Conflicts, partial(by_relevance, share=Fraction(9, 10)), _RANKING),
    **_composed("max_relevance", Conflicts, partial(by_relevance, share=Fraction(1)), _RANKING),
    **_composed("jmi", Conflicts, joint_information, _RANKING),
    **_composed("mrmr", Conflicts, least_redundancy, _RANKING),
    **_composed("dominance_entropy", DominanceEntropy, greedy_reduct),
    **_composed("tolerance_entropy", ToleranceEntropy, greedy_reduct),
    **_composed("tolerance_mi", ToleranceInformation, partial(greedy_reduct, from_core=False)),
    **_composed("neighbourhood", Neighbourhood, greedy_reduct),
    **_composed("fuzzy", Fuzzy, greedy_reduct),
}
METHOD_OPTIONS = tuple(dict.fromkeys(it for method in CATALOGUE.values() for it in method.options))
METHODS = tuple(CATALOGUE)
MethodName: TypeAlias = Literal[
    "auto", "select",
    "fsdh", "mfdrrs", "handr", "drsa", "greedy", "minimum", "exhaustive", "greedy_forward",
    "quickreduct", "greedy_backward", "pawlak", "johnson", "ebar", "mi_ranking", "max_relevance",
    "jmi", "mrmr", "dominance_entropy", "tolerance_entropy", "tolerance_mi", "neighbourhood",
    "fuzzy",
]  # fmt: skip


def reduce(
    X: object,
    y: object = None,
    *,
    method: MethodName = "auto",
    backend: BackendName = None,
    device: Device = None,
    **options: Any,
) -> Reduct:
    """Choose attributes by any method, given by its name.

    Parameters
    ----------
    X : array, data frame or Table
        The attributes, in any form that `Table` takes, or a `Table`, which holds the decision too.
    y : array, optional
        The decision of each row. Leave it out if `X` is a `Table`.
    method : str, default "auto"
        One of `reducts.METHODS`. ``"auto"`` runs `select`, with two exceptions. Given a `measure`
        or a `radius`, it runs `greedy`. It runs `fsdh` if `as_published` is set, if the table has
        no decision, or if it has fewer than 30 rows, which are too few for a statistical test.
    backend : {"numpy", "cupy", "torch"}, optional
        The array library to compute with; by default that of the input.
    device : str or device, optional
        Where to compute, such as ``"cuda:1"``; by default where the input is.
    **options
        The options of the method, such as `include`, `exclude`, `epsilon`, `max_attributes` or
        `client`. One that the method does not take raises a `TypeError` that lists those it does.

    Returns
    -------
    Reduct
        The chosen attributes and their score. If `select` chose them, it is a `Selection`.

    Examples
    --------
    >>> reducts.reduce(reducts.datasets.weather(), method="mrmr", max_attributes=2).names
    ('outlook', 'humidity')
    """
    record = method_named(method)
    known = names_of(record.options)
    if unknown := [option for option in options if option not in known]:
        raise TypeError(
            f"method {method!r} takes no option {unknown[0]!r}, only {', '.join(known)}"
        )
    found = record.run(X, y, backend=backend, device=device, **options)
    return found if method == "auto" else replace(found, method=method)


def method_named(name: str) -> Method:
    if name not in METHODS:
        raise ValueError(f"method must be one of {', '.join(METHODS)}, not {name!r}")
    return CATALOGUE[name]
