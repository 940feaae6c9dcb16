"""Choosing attributes by their mutual information with the decision: ranking, JMI and mRMR.

I(a; b) is the mutual information of a and b. The *relevance* of an attribute a is I(a; decision),
and its *redundancy* with a chosen attribute s is I(a; s). Both are differences of `Entropy` losses,
so they are integers and compare exactly. None of these methods prunes its result.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from fractions import Fraction
from operator import add

from .._backend.progress import announce
from .._search.greedy import Path
from .._search.problem import Problem
from .._search.result import Reduct, StopReason
from .measures import CellMeasure, Entropy

_CONTENDERS = 64
"""How many candidates mRMR computes the redundancy of at first."""


def by_relevance(problem: Problem, method: str, share: Fraction) -> Reduct:
    """Add attributes by falling relevance, until they hold `share` of the summed relevance."""
    path = Path(problem)
    relevance = _information(_entropy(problem), problem.allowed)
    goal, held = share * sum(relevance.values()), sum(relevance[a] for a in path.chosen)
    for attribute in sorted(path.candidates, key=lambda a: -relevance[a]):
        if held >= goal or path.is_at_capacity:
            break
        path.add([attribute])
        held += relevance[attribute]
    reason: StopReason = "relevance" if held >= goal else "max_attributes"
    return path.finish(method, None, prune=False, stop_reason=reason)


def joint_information(problem: Problem, method: str) -> Reduct:
    """JMI: add the attribute a with the highest sum, over the chosen s, of I(a, s; decision).

    That is the lowest sum of H(decision | a, s), which the code keeps as a running total. The first
    attribute is the most relevant one.
    """
    entropy, allowed = _entropy(problem), _non_constant(problem)
    totals: list[float] = [0] * len(allowed)
    counted = 0

    def best(path: Path) -> int:
        nonlocal totals, counted
        if not path.chosen:
            losses = entropy.empty.losses(allowed)
            return allowed[losses.index(min(losses))]
        for chosen in path.chosen[counted:]:
            totals = list(map(add, totals, entropy.empty.add([chosen]).losses(allowed)))
            totals[allowed.index(chosen)] = math.inf
        counted = len(path.chosen)
        return allowed[totals.index(min(totals))]

    return _forward(problem, method, best)


def least_redundancy(problem: Problem, method: str) -> Reduct:
    """mRMR: add the attribute a with the highest relevance less mean redundancy.

    That is I(a; decision) less the mean, over the chosen s, of I(a; s). The code multiplies it by
    the number of chosen attributes, to stay in integers.
    """
    entropy = _entropy(problem)
    relevance = _information(entropy, problem.allowed)
    # Redundancy is never negative, so relevance bounds a candidate's merit. Its redundancy need not
    # be computed until that bound reaches the best merit so far.
    waiting = sorted(_non_constant(problem), key=relevance.__getitem__)
    redundancy: dict[int, int] = {}
    chosen_entropies: list[Entropy] = []

    def add_redundancy(about: Entropy, attributes: Sequence[int]) -> None:
        for attribute, shared in _information(about, attributes).items():
            redundancy[attribute] = redundancy.get(attribute, 0) + shared

    def best(path: Path) -> int:
        codes, weight = entropy.codes, max(1, len(path.chosen))
        for chosen in path.chosen[len(chosen_entropies) :]:
            # With the chosen attribute s as the decision, `_information` gives I(a; s).
            labels = codes.on.wide(codes.columns[chosen, :])
            about = replace(codes, labels=labels, classes=codes.widths[chosen])
            chosen_entropies.append(Entropy.of_codes(about, entropy.rows, entropy.totals))
            add_redundancy(chosen_entropies[-1], [a for a in redundancy if a not in path.chosen])
        while True:
            contenders = sorted(redundancy.keys() - path.chosen)
            merits = {a: weight * relevance[a] - redundancy[a] for a in contenders}
            if merits and not (waiting and weight * relevance[waiting[-1]] >= max(merits.values())):
                return max(merits, key=merits.__getitem__)
            batch_size = max(_CONTENDERS, len(redundancy))
            admitted = [waiting.pop() for _ in range(min(len(waiting), batch_size))]
            redundancy.update(dict.fromkeys(admitted, 0))
            for other in chosen_entropies:
                add_redundancy(other, admitted)

    return _forward(problem, method, best)


def _forward(problem: Problem, method: str, best: Callable[[Path], int]) -> Reduct:
    """Add the attribute that `best` picks, again and again, up to `max_attributes`.

    Without `max_attributes`, stop once the problem's own measure is good enough.
    """
    path = Path(problem, _non_constant(problem))
    while path.candidates and (
        path.is_open if problem.max_attributes is None else not path.is_at_capacity
    ):
        announce(f"choosing attribute {len(path.chosen) + 1}")
        path.add([best(path)])
    if problem.max_attributes is not None:
        # Refining the present state is a cheaper way to score all attributes than starting afresh.
        path.problem = replace(problem, known_target=path.state.add(path.candidates).loss)
    reason: StopReason | None = "max_attributes" if path.is_at_capacity else None
    return path.finish(method, None, prune=False, stop_reason=reason)


def _non_constant(problem: Problem) -> list[int]:
    """The allowed attributes, less the constant ones that are not in `include`.

    A constant has no redundancy, so it could otherwise beat the informative columns.
    """
    widths = _entropy(problem).codes.widths
    return [a for a in problem.allowed if widths[a] > 1 or a in problem.include]


def _entropy(problem: Problem) -> Entropy:
    """The entropy measure on the problem's table."""
    assert isinstance(problem.measure, CellMeasure)
    return Entropy.of_codes(problem.measure.codes, problem.measure.rows, problem.measure.totals)


def _information(entropy: Entropy, attributes: Sequence[int]) -> dict[int, int]:
    """Each attribute's mutual information with the labels of `entropy`, in units of its loss."""
    whole, losses = entropy.empty.loss, entropy.empty.losses(attributes) if attributes else []
    return {attribute: whole - loss for attribute, loss in zip(attributes, losses, strict=True)}
