"""MFDRRS: a greedy search for a reduct, guided by the modified Fisher discriminant ratio.

Equation numbers, and the line numbers of Algorithm 1, refer to the paper:

"MFDRRS: Modified Fisher Discriminant Ratio Based Rough Set Heuristic Attribute Reduction for
Nominal Data".

With U the rows, C the attributes, R those chosen so far, and POS(R) the positive region (the rows
that agree on R only with rows of their own class), it defines::

    γ(R)  = |POS(R)| / |U|                                    (5)   dependency
    C_sig = the attributes a of C with MFDR(a) ≥ θ            (16)  candidates
    best  = the candidate a outside R with highest γ(R + a)   (18)  next attribute

The search adds the best attribute again and again. It stops before one that raises γ by less than
τ (line 9), or whose MFDR is below α × Q3 (line 10), where Q3 is the third quartile of the ratios
in C_sig. Equation 18 also asks that γ rises, which τ ensures. The default search goes on past both
rules, and may then add an attribute that gains nothing until another joins it.

The code works with the *loss*, the number of rows outside POS(R), so that it compares integers. The
highest γ is the least loss, and a gain in γ of τ is a fall in the loss of τ × rows. The loss is
computed by `Dependency` in measures.py, and the ratios in mfdr.py.
"""

import math
from dataclasses import replace
from fractions import Fraction

from .._backend.advice import typed
from .._backend.base import Device
from .._backend.choice import BackendName
from .._search.greedy import Path
from .._search.job import Job, working
from .._search.problem import Problem
from .._search.result import Reduct, StopReason
from .._table.options import ColumnNames, exact_number
from .._table.placement import Client
from .measures import Conflicts, Dependency
from .mfdr import Ratios, find_ratios


def mfdrrs(
    X: object,
    y: object = None,
    *,
    as_published: bool = False,
    theta: float = 0,
    tau: float | None = None,
    alpha: float | None = None,
    include: ColumnNames | None = None,
    exclude: ColumnNames | None = None,
    epsilon: float = 0,
    max_attributes: int | None = None,
    backend: BackendName = None,
    device: Device = None,
    client: Client = None,
) -> Reduct:
    """Find a reduct that keeps the dependency γ, guided by the modified Fisher discriminant ratio.

    Each step adds the attribute that gives the highest γ, and among equals the one of higher MFDR.
    The paper's stopping rules often return too few attributes or none. So by default the search
    goes on until γ equals that of all attributes that pass `theta` and `exclude`, and then drops
    those that are not needed.

    Parameters
    ----------
    X : array, data frame or Table
        The attributes, in any form that `Table` takes, or a `Table`, which holds the decision too.
    y : array, optional
        The decision of each row. Leave it out if `X` is a `Table`.
    as_published : bool, default False
        Stop by the paper's rules, `tau` and `alpha`, and do not prune. The result may then not be
        a reduct.
    theta : float, default 0
        Exclude the attributes whose MFDR is below this, unless they are in `include`.
    tau : float, default 0.001
        Stop before an attribute that raises γ by less than this. It must be above 0, and may be
        given only with `as_published`.
    alpha : float, default 0.5
        Stop before an attribute whose MFDR is below `alpha` times the third quartile of the
        candidates' ratios. It must be from 0 to 1, and may be given only with `as_published`.
    include, exclude : columns, optional
        The attributes that are always chosen, and those that never are.
    epsilon : float, default 0
        Give up at most this share of what all attributes gain in γ over none. It is not the ε of
        the paper's equation 14.
    max_attributes : int, optional
        Stop at this many attributes, whatever the score.
    backend : {"numpy", "cupy", "torch"}, optional
        The array library to compute with; by default that of the input.
    device : str or device, optional
        Where to compute, such as ``"cuda:1"``; by default where the input is.
    client : dask.distributed.Client, optional
        A cluster to spread the work over.

    Returns
    -------
    Reduct
        The chosen attributes, with γ as their score. If the search went past the point where the
        paper would have stopped, a note in `steps` marks it.

    Notes
    -----
    The dependency of a set of attributes R is (equation 5 of the paper)::

        γ(R) = (rows that agree on R only with rows of their own class) / (all rows)

    `mfdr` gives the formula of the ratio.

    On very noisy tables γ can be 0 even with all attributes, although they do tell rows apart. An
    empty reduct would mislead, so without `as_published` this raises `ValueError`. Use `fsdh` on
    such tables.

    References
    ----------
    "MFDRRS: Modified Fisher Discriminant Ratio Based Rough Set Heuristic Attribute Reduction for
    Nominal Data", Algorithm 1.

    Examples
    --------
    >>> reducts.mfdrrs(reducts.datasets.weather()).names
    ('outlook', 'humidity', 'windy')
    """
    if not as_published and (tau is not None or alpha is not None):
        remedy = typed("as_published", True)
        raise ValueError(f"tau and alpha are the paper's stopping rules: pass {remedy}")
    least_ratio = exact_number(theta, "theta")
    least_gain = exact_number(0.001 if tau is None else tau, "tau")
    decay = exact_number(0.5 if alpha is None else alpha, "alpha")
    if least_ratio < 0 or least_gain <= 0 or not 0 <= decay <= 1:
        raise ValueError("theta must be at least 0, tau above 0, and alpha between 0 and 1")
    with working("mfdrrs", X, y, backend, device, client) as job:
        problem = job.make_problem(Dependency, include, exclude, epsilon, max_attributes)
        ratios = find_ratios(job.stored, job.on)  # Line 1.
        # Line 2 and equation 16: keep the attributes whose ratio reaches θ.
        if least_ratio:
            passed = [
                a for a in problem.allowed if ratios[a] >= least_ratio or a in problem.include
            ]
            problem = replace(problem, allowed=passed)
        if not as_published:
            _check_informative(job, problem)
        return _search(problem, ratios, least_gain, decay, as_published)


def _search(
    problem: Problem, ratios: Ratios, tau: Fraction, alpha: Fraction, as_published: bool
) -> Reduct:
    """Run Algorithm 1 from its sort in line 2 onwards, with `problem.allowed` as C_sig.

    Without `as_published`, the first stopping rule that applies only leaves a note on the step.
    """
    # A tie in γ goes to the earlier candidate, and so to the higher MFDR (section 4.3).
    ranking = ratios.descending(problem.allowed)
    least_ratio = alpha * _third_quartile(ratios, ranking)
    path, rows = Path(problem, ranking), problem.encoder.totals.weight
    least_gain = math.ceil(tau * rows)  # τ as a number of rows.
    paper_stop: StopReason | None = None
    # Line 5: the paper starts from γ = 0, which is a loss of all rows.
    previous_loss = path.loss if path.chosen else rows
    # Reaching the γ of all attributes does not end the paper's loop: only lines 6, 9 and 10 do.
    while path.is_open or (as_published and not problem.epsilon and not path.is_at_capacity):
        if not path.candidates:  # Lines 3 and 6.
            paper_stop = "no_candidates"
            break
        attribute, loss = path.best()  # Line 7 and equation 18.
        note = ""
        # Lines 8 to 10: the gain, and the two stopping rules.
        if not paper_stop and (
            previous_loss - loss < least_gain or ratios[attribute] < least_ratio
        ):
            paper_stop = "min_gain" if previous_loss - loss < least_gain else "low_mfdr"
            if as_published:
                break
            note = f"the paper stops before this ({paper_stop})"
        path.add([attribute], loss, note=note)  # Line 12.
        previous_loss = loss
    reason = paper_stop if as_published else None
    return path.finish("mfdrrs", None, prune=not as_published, stop_reason=reason)


def _third_quartile(ratios: Ratios, descending: list[int]) -> Fraction:
    """Q3 by linear interpolation, for attributes sorted by falling ratio; 0 if there are none."""
    if not descending:
        return Fraction(0)
    place, quarters = divmod(len(descending) - 1, 4)
    upper, lower = ratios[descending[place]], ratios[descending[place + (quarters > 0)]]
    return upper - (upper - lower) * quarters / 4


def _check_informative(job: Job, problem: Problem) -> None:
    """Raise an error where the reduct would be empty for a reason that the user should know."""
    if not problem.allowed:
        raise ValueError("theta and exclude leave no attributes to choose from")
    if problem.target == problem.encoder.totals.weight:
        empty = job.measure(Conflicts).empty
        if empty.add(problem.allowed).loss < empty.loss:
            raise ValueError(
                "γ is 0 even with all attributes: every row agrees with a row of another class, so "
                "the reduct would be empty although the attributes do tell rows apart. Use "
                "reducts.fsdh, which counts conflicting pairs"
            )
