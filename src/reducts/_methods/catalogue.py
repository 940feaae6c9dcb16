"""Every method by name: the papers' own, and those that they compare with."""

import inspect
import math
from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction
from functools import partial
from typing import Any, Literal, TypeAlias

from .._backend.base import Device
from .._backend.choice import BackendName
from .._measures.registry import MeasureName
from .._search.greedy import Path, greedy_reduct
from .._search.problem import Problem
from .._search.rankers import by_relevance, joint_information, least_redundancy
from .._search.result import Reduct
from .exact import minimum_reduct
from .job import working
from .reducers import drsa, fsdh, greedy, handr, mfdrrs

Method = Callable[..., Reduct]
_SEARCH_OPTIONS = ("include", "exclude", "epsilon", "max_attributes", "client")
_RANKER_OPTIONS = ("include", "exclude", "max_attributes")


def _forward(problem: Problem, name: str) -> Reduct:
    return greedy_reduct(problem, name, from_core=False, prune=False)


def _backward(problem: Problem, name: str) -> Reduct:
    path = Path(problem)
    path.add(list(path.candidates), action="select")
    return path.finish(name, None, prune=True)


# A measure, a search, and the options that the search honours.
_RIVALS: dict[str, tuple[MeasureName, Callable[[Problem, str], Reduct], tuple[str, ...]]] = {
    "greedy_forward": ("dependency", _forward, _SEARCH_OPTIONS),
    "quickreduct": ("dependency", _forward, _SEARCH_OPTIONS),
    "greedy_backward": ("dependency", _backward, ("include", "exclude", "epsilon", "client")),
    "pawlak": ("dependency", greedy_reduct, _SEARCH_OPTIONS),
    "johnson": ("conflicts", partial(greedy_reduct, prune=False), _SEARCH_OPTIONS),
    "ebar": ("entropy", _forward, _SEARCH_OPTIONS),
    "mi_ranking": ("conflicts", partial(by_relevance, share=Fraction(9, 10)), _RANKER_OPTIONS),
    "max_relevance": ("conflicts", partial(by_relevance, share=Fraction(1)), _RANKER_OPTIONS),
    "jmi": ("conflicts", joint_information, _RANKER_OPTIONS),
    "mrmr": ("conflicts", least_redundancy, _RANKER_OPTIONS),
    "dominance_entropy": ("dominance_entropy", greedy_reduct, _SEARCH_OPTIONS),
    "tolerance_entropy": ("tolerance_entropy", greedy_reduct, _SEARCH_OPTIONS),
    "tolerance_mi": ("tolerance_mi", partial(greedy_reduct, from_core=False), _SEARCH_OPTIONS),
}


_FUNCTIONS: dict[str, Method] = {
    "fsdh": fsdh,
    "mfdrrs": mfdrrs,
    "handr": handr,
    "drsa": drsa,
    "greedy": greedy,
    "minimum": minimum_reduct,
    "exhaustive": partial(minimum_reduct, measure="dependency", time_limit=math.inf),
}

METHODS = (*_FUNCTIONS, *_RIVALS)
MethodName: TypeAlias = Literal[
    "fsdh", "mfdrrs", "handr", "drsa", "greedy", "minimum", "exhaustive", "greedy_forward",
    "quickreduct", "greedy_backward", "pawlak", "johnson", "ebar", "mi_ranking", "max_relevance",
    "jmi", "mrmr", "dominance_entropy", "tolerance_entropy", "tolerance_mi",
]  # fmt: skip


def reduce(
    X: object,
    y: object = None,
    *,
    method: MethodName = "fsdh",
    backend: BackendName = None,
    device: Device = None,
    **options: Any,
) -> Reduct:
    """Run any method by its name, one of `reducts.METHODS`, with the options that it takes.

    Examples
    --------
    >>> reducts.reduce(reducts.datasets.weather(), method="mrmr", max_attributes=2).names
    ('outlook', 'humidity')
    """
    known = options_of(method)
    only = ", ".join(known)
    if unknown := [option for option in options if option not in known]:
        raise TypeError(f"method {method!r} takes no option {unknown[0]!r}, only {only}")
    if method in _FUNCTIONS:
        found = _FUNCTIONS[method](X, y, backend=backend, device=device, **options)
        return replace(found, method=method)
    measure, search, _ = _RIVALS[method]
    with working(method, X, y, backend, device, options.pop("client", None)) as job:
        return search(job.pose(measure, **options), method)


def options_of(method: str) -> list[str]:
    if method not in METHODS:
        raise ValueError(f"method must be one of {', '.join(METHODS)}, not {method!r}")
    if method in _RIVALS:
        return list(_RIVALS[method][2])
    parameters = inspect.signature(_FUNCTIONS[method]).parameters
    return [name for name in parameters if name not in ("X", "y", "backend", "device")]
