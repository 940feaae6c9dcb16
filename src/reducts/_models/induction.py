"""The public `rules`: it checks the options, runs a learner and builds the `RuleSet`."""

import sys
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import Literal, get_args

import numpy as np

from .._backend.base import HOST, Array, Backend, Device, fetch
from .._backend.choice import BackendName
from .._nominal.fsdh import fsdh
from .._search.job import Job, working
from .._table.copies import evidence_unit, without_copies
from .._table.cuts.binning import bins_of, codes_of, with_bins
from .._table.cuts.bins import Bins
from .._table.encoded import Encoded, Stored
from .._table.excerpts import CASES_TO_JUDGE, excerpt_of
from .._table.new_rows.reader import read_new_rows
from .._table.new_rows.schema import Schema, schema_of
from .._table.options import ColumnNames, exact_number, whole_number
from .._table.partition import count_by_class
from .._table.placement import in_memory, summed_over_rows
from .._table.source import Source
from .deciding import bounds
from .domlem import MOST_ORDERED_CLASSES, domlem
from .exact import exact_rules
from .inputs import ClassWeight, check_classes, class_weights_of, evidence_of
from .matching import Matcher, Tile, matcher_of
from .model import Model
from .rule import RuleMethod, concluded
from .rule_list import rule_list
from .rule_set import RuleSet
from .space import Found, RuleLimits, Test
from .wording import condition_of, measured_or_not, worded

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
    class_weight: ClassWeight = None,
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
        decides. It also finds groups at risk of a class that stays a minority. ``"lem2"`` and
        ``"local"`` cover the approximations of each class exactly, and their rules vote.
        ``"domlem"`` gives at-least and at-most rules for an ordered table.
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
    class_weight : "balanced" or mapping from class to number, optional
        The price of getting a row of each class wrong; 1 by default. ``"balanced"`` gives all
        classes the same total. It moves the class that a rule names, and no probability.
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
    ``"covering"`` learns two lists, and keeps the one that describes the classes more briefly. One
    takes rules by how much they lower the entropy of the classes. The other grows sure rules by
    FOIL gain, and keeps those that correct enough rows to pay for their conditions.
    ``"lem2"`` is LEM2, and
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
        stored, on = job.rows if method == "domlem" else job.stored, job.on
        encoder = stored.encoder
        check_classes(
            encoder, "these rules", MOST_ORDERED_CLASSES if method == "domlem" else _MOST_CLASSES
        )
        prices = class_weights_of(stored, on, class_weight)
        if subset is None and method == "local":
            subset = fsdh(job.table, backend=backend, device=device).indices
        # Any row is support enough by default, however little it weighs.
        sizes = RuleLimits(*most, 1 if least == 1 else int(least * encoder.totals.mean_importance))
        attributes, bins = sorted(encoder.subset(subset)), {}
        if method == "covering":
            return RuleSet(_listed(job, attributes, sizes, prices), job.table)
        table, weights = in_memory(stored), stored.class_sizes(on)
        if method == "domlem":
            share = exact_number(
                _DEFAULT_THRESHOLD if threshold is None else threshold, "threshold"
            )
            found = domlem(table, on, attributes, share)
        else:
            codes, bins = codes_of(table, on), bins_of(table, on)
            found = exact_rules(encoder, codes, attributes, method == "local", kind)
        kept = _best_within_limits(found, sizes, weights)
        commonest = int(np.multiply(weights, prices).argmax())
        model = _model(
            table, on, method, kept, bins, [], [evidence_unit(table, on)], prices, commonest
        )
        if method == "domlem" or len(kept) < len(found):
            model = _with_tallies(table, on, model)
        return RuleSet(model, job.table)


def _model(
    table: Stored,
    on: Backend,
    method: RuleMethod,
    found: list[Found],
    bins: Mapping[int, Bins],
    tallies: list[list[int]],
    priors: list[float],
    class_weights: list[float],
    otherwise: int,
    excerpt: Encoded | None = None,
) -> Model:
    """Restate what a learner found, in the user's values and with weights as numbers of rows.

    If the learner saw only an `excerpt` of the table, its tests are on the levels of that.
    """
    excerpt = excerpt or in_memory(table)
    encoder = replace(table.encoder, columns=excerpt.encoder.columns)
    totals, *in_rows = (
        list(map(encoder.totals.in_rows, it)) for it in (table.class_sizes(on), *tallies)
    )
    stated = tuple(worded(encoder, bins, found, totals))
    conditions = (condition for rule in stated for condition in rule.conditions)
    schema = schema_of(excerpt, replace(on, remote=None), measured_or_not(encoder, conditions))
    priors = [round(prior / encoder.totals.mean_importance, 9) for prior in priors]
    return Model(method, stated, schema, totals, in_rows, priors, class_weights, otherwise, [])


def _listed(
    job: Job, attributes: list[int], sizes: RuleLimits, class_weights: list[float]
) -> Model:
    """Learn the list of the method "covering"."""
    table, on = job.stored, job.on
    distinct = without_copies(table, on)[0]
    excerpt = excerpt_of(distinct, on, CASES_TO_JUDGE)
    is_all = excerpt.encoder.totals.cases == distinct.encoder.totals.cases

    def recount(premises: list[list[Test]]) -> Array:
        encoder = excerpt.encoder
        stated = [[condition_of(encoder, None, test, False) for test in it] for it in premises]
        schema = schema_of(excerpt, job.here, measured_or_not(encoder, chain(*stated)))
        matcher = matcher_of(schema, stated, gaps_pass=False)
        first_match = partial(Tile.first_match, premises=matcher.premises)
        return summed_over_rows(
            distinct, on, partial(_tallies, schema, matcher, first_match, len(stated) + 1)
        )

    codes, evidence = with_bins(excerpt, job.here, {}), evidence_of(table, on)
    premises, tallies, priors, (*labels, otherwise) = rule_list(
        excerpt.encoder,
        codes,
        attributes,
        sizes,
        evidence,
        class_weights,
        None if is_all else recount,
    )
    found = list(map(Found, premises, labels, fetch(tallies)))
    figures = fetch(tallies), fetch(priors), class_weights, otherwise
    model = _model(
        table, on, "covering", found, {}, *figures, None if excerpt is distinct else excerpt
    )
    return replace(model, at_risk=_at_risk(tallies, [*labels, otherwise])).with_risks()


def _tallies(
    schema: Schema,
    matcher: Matcher,
    cases_of: Callable[[Tile], Array],
    cases: int,
    on: Backend,
    source: Source,
    labels: Array,
    weights: Array | None,
) -> Array:
    """Weigh some rows by case and class. `cases_of` gives a tile's rows a number below `cases`."""
    own = HOST.wide(np.concat(matcher.over(read_new_rows(on, schema, source), cases_of)))
    return count_by_class(HOST, own, cases, labels, len(schema.classes), weights).T


def _at_risk(tallies: Array, labels: list[int]) -> list[int | None]:
    """Return for each case of a list the minority class by which it is best described, if any.

    A rule that names the same class as no rule would is there for the risk of another class. So is
    one that names a minority because of its price.
    """
    totals, sizes = tallies.sum(0), np.maximum(tallies.sum(1, keepdims=True), 1)
    shares, usual = tallies / sizes, totals / totals.sum()
    raised = (shares - usual).argmax(1)
    found: list[int | None] = [
        label if label != likeliest else int(up) if up != label == labels[-1] else None
        for label, likeliest, up in zip(labels, shares.argmax(1), raised, strict=True)
    ]
    rare = int(usual.argmin())
    if len(totals) != 2 or len(labels) == 1:
        return [*found[:-1], None]
    # With two classes, a list that speaks of risks at all does so throughout.
    speaks_of_risks = rare in found[:-1] or rare not in labels
    is_named = (shares[:, rare] >= 0.5) & (np.array(labels) == rare)
    return [rare if speaks_of_risks and not it else None for it in is_named]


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


def _with_tallies(table: Encoded, on: Backend, model: Model) -> Model:
    """Return a model of rules that are no list, with its tallies filled in.

    For "domlem" they count the training rows of each class that get each pair of bounds. Otherwise
    they count those that some rule matches, and those that none does.
    """
    classes, premises = len(model.totals), model.matcher.premises
    find = bounds(model.matcher, model.labels, classes, model.rules)

    def cases_of(tile: Tile) -> Array:
        is_ordered = model.method == "domlem"
        return find(tile)[0] if is_ordered else tile.first_match(premises) == len(premises)

    size = classes**2 if model.method == "domlem" else 2
    counts = summed_over_rows(
        table, on, partial(_tallies, model.schema, model.matcher, cases_of, size)
    )
    model = replace(
        model, tallies=[list(map(table.encoder.totals.in_rows, it)) for it in fetch(counts)]
    )
    if model.method == "domlem":
        return model
    return replace(model, otherwise=int((model.scores[-1] * model.class_weights).argmax()))
