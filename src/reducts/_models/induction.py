"""The public `rules`: it checks the options, runs a learner and builds the `RuleSet`."""

import sys
from dataclasses import replace
from typing import Literal, get_args

import numpy as np

from .._backend.base import HOST, Device, fetch, to_host
from .._backend.choice import BackendName
from .._nominal.fsdh import fsdh
from .._search.job import Job, working
from .._selection.start import design_effects
from .._table.copies import evidence_unit, without_copies
from .._table.cuts.binning import bins_of, codes_of, with_bins
from .._table.encoded import as_source
from .._table.new_rows.reader import read_new_rows
from .._table.new_rows.schema import schema_of
from .._table.options import ColumnNames, exact_number, whole_number
from .._table.partition import count_by_class
from .candidates import Evidence
from .covering import covering
from .deciding import bounds
from .domlem import MOST_ORDERED_CLASSES, domlem
from .exact import exact_rules
from .model import Model
from .rule import RuleMethod, concluded
from .rule_set import RuleSet
from .space import Found, RuleLimits
from .wording import measured_or_not, worded

_MOST_CLASSES = 1000
_DEFAULT_THRESHOLD = 0.01


def rules(
    X: object,
    y: object = None,
    *,
    method: RuleMethod = "covering",
    subset: ColumnNames | None = None,
    max_rules: int | None = None,
    max_length: int | None = None,
    min_support: int = 1,
    kind: Literal["certain", "possible"] | None = None,
    threshold: float | None = None,
    backend: BackendName = None,
    device: Device = None,
) -> RuleSet:
    """Induce decision rules that explain a table and classify new rows.

    A continuous `y` is cut into quintiles.

    Parameters
    ----------
    X : array, data frame or Table
        The attributes, in any form that `Table` takes, or a `Table`, which holds the decision too.
    y : array, optional
        The decision of each row. Leave it out if `X` is a `Table`.
    method : {"covering", "lem2", "local", "domlem"}, default "covering"
        ``"covering"`` gives a short list that tolerates noise, in which the first matching rule
        decides. ``"lem2"`` and ``"local"`` cover the approximations of each class exactly, and
        their rules vote. ``"domlem"`` gives at-least and at-most rules for an ordered table.
    subset : columns or Reduct, optional
        The attributes to use; by default all, or for ``"local"`` the reduct that `fsdh` finds.
    max_rules : int, optional
        The most rules to keep.
    max_length : int, optional
        The most conditions in one rule.
    min_support : int, default 1
        The fewest training rows that a rule must get right.
    kind : {"certain", "possible"}, optional
        For ``"lem2"`` and ``"local"``, cover only the lower or only the upper approximations of the
        classes. By default both are covered.
    threshold : float, optional
        For ``"domlem"``, the share of the rows outside a union of classes that a rule may cover:
        0.01 by default, and 0 for classical rules.
    backend : {"numpy", "cupy", "torch"}, optional
        The array library to compute with; by default that of the input.
    device : str or device, optional
        Where to compute, such as ``"cuda:1"``; by default where the input is.

    Returns
    -------
    RuleSet
        The rules, best first. Print it to read them, and call `RuleSet.predict` to apply them.

    Notes
    -----
    ``"covering"`` grows each rule by FOIL gain, cuts it back to its best m-estimate of precision,
    and keeps it only if it corrects enough rows to pay for its conditions. ``"lem2"`` is LEM2, and
    ``"domlem"`` is VC-DomLEM. ``"local"`` builds each rule from the values of one row, which it
    picks by Johnson's heuristic. ``"lem2"`` and ``"local"`` explain every row, noise included, so
    they suit clean tables.

    `max_rules`, `max_length` and `min_support` always hold. All methods but ``"covering"`` meet
    them by leaving rules out, so some rows may then be left uncovered.

    References
    ----------
    Grzymala-Busse, J. W. (1992). LERS: a system for learning from examples based on rough sets. In
    Intelligent Decision Support, 3–18. Kluwer.

    Błaszczyński, J., Słowiński, R. and Szeląg, M. (2011). Sequential covering rule induction
    algorithm for variable consistency rough set approaches. Information Sciences 181, 987–1002.

    Quinlan, J. R. (1990). Learning logical definitions from relations. Machine Learning 5, 239–266.

    Johnson, D. S. (1974). Approximation algorithms for combinatorial problems. Journal of Computer
    and System Sciences 9, 256–278.

    Examples
    --------
    >>> print(reducts.rules(reducts.datasets.weather(), method="lem2")[0])
    IF humidity = high AND outlook = sunny THEN no (3 rows, 100%)
    """
    _check_options(method, kind, threshold)
    most = (
        sys.maxsize if max_rules is None else whole_number(max_rules, "max_rules"),
        sys.maxsize if max_length is None else whole_number(max_length, "max_length", 1),
    )
    least = whole_number(min_support, "min_support", 1)
    with working(f"rules by {method}", X, y, backend, device, continuous="cut") as job:
        table, on = job.rows if method == "domlem" else job.weighted, job.on
        encoder, distinct = table.encoder, without_copies(table, on)[0]
        _check_classes(job, MOST_ORDERED_CLASSES if method == "domlem" else _MOST_CLASSES)
        if subset is None and method == "local":
            subset = fsdh(job.table, backend=backend, device=device).indices
        # Any row is support enough by default, however little it weighs.
        sizes = RuleLimits(*most, 1 if least == 1 else int(least * encoder.totals.mean_importance))
        attributes, bins = sorted(encoder.subset(subset)), {}
        weights, tallies = table.class_sizes(on), list[list[int]]()
        unit = evidence_unit(table, on)
        if method == "covering":
            codes, evidence = with_bins(distinct, on, {}), Evidence(unit, design_effects(table, on))
            found, tallies = covering(distinct.encoder, codes, attributes, sizes, evidence)
        elif method == "domlem":
            share = exact_number(
                _DEFAULT_THRESHOLD if threshold is None else threshold, "threshold"
            )
            found = _best_within_limits(domlem(table, on, attributes, share), sizes, weights)
        else:
            codes, bins = codes_of(table, on), bins_of(table, on)
            found = _best_within_limits(
                exact_rules(encoder, codes, attributes, method == "local", kind), sizes, weights
            )
        totals, *in_rows = (list(map(encoder.totals.in_rows, it)) for it in (weights, *tallies))
        stated = tuple(worded(encoder, bins, found, totals))
        schema = schema_of(table, on, measured_or_not(encoder, found, stated))
        model = Model(
            method, stated, schema, totals, in_rows, unit / encoder.totals.mean_importance
        )
        return RuleSet(_with_bounds(job, model) if method == "domlem" else model, job.table)


def _check_options(method: str, kind: str | None, threshold: float | None) -> None:
    if method not in get_args(RuleMethod):
        raise ValueError(f"method must be one of {', '.join(get_args(RuleMethod))}, not {method!r}")
    if kind not in (None, "certain", "possible"):
        raise ValueError(f'kind must be "certain" or "possible", not {kind!r}')
    if kind is not None and method not in ("lem2", "local"):
        raise ValueError(f"kind is for the methods lem2 and local, not {method}")
    if threshold is not None and method != "domlem":
        raise ValueError(f"threshold is for the method domlem, not {method}")
    if threshold is not None and not 0 <= exact_number(threshold, "threshold") < 1:
        raise ValueError(f"threshold must be from 0 up to below 1, not {threshold!r}")


def _check_classes(job: Job, most: int) -> None:
    if not job.encoder.options.decisions:
        raise ValueError("rules need a decision: name its column with target")
    if (classes := job.encoder.decision.size) > most:
        raise ValueError(
            f"these rules are for up to {most:,} classes, and {job.table.target!r} has "
            f"{classes:,}: group its values"
        )


def _best_within_limits(found: list[Found], sizes: RuleLimits, totals: list[int]) -> list[Found]:
    """Return the rules that meet the user's limits, best first.

    A rule ranks by how many more rows it gets right than a random choice of as many rows would.
    Possible rules come after all others.
    """

    def support(rule: Found) -> int:
        return sum(rule.counts[concluded(rule.relation, rule.label)])

    def rank(rule: Found) -> tuple[bool, int]:
        members = sum(totals[concluded(rule.relation, rule.label)])
        return rule.kind != "possible", support(rule) * sum(totals) - sum(rule.counts) * members

    allowed = [r for r in found if len(r.tests) <= sizes.length and support(r) >= sizes.support]
    return sorted(allowed, key=rank, reverse=True)[: sizes.rules]


def _with_bounds(job: Job, model: Model) -> Model:
    """Return a VC-DomLEM model with its tallies filled in.

    They count the training rows of each class that get each pair of lower and upper bounds.
    """
    classes = len(model.totals)
    find = bounds(model.matcher, model.labels, classes, model.rules)
    training = read_new_rows(job.on, model.schema, as_source(job.rows))
    cases = np.concat(model.matcher.over(training, lambda tile: find(tile)[0]))
    counts = count_by_class(
        HOST, HOST.wide(cases), classes**2, to_host(job.rows.labels), classes, None
    )
    return replace(model, tallies=fetch(counts.T))
