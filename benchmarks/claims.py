"""Whether what `select` says is true: its false alarms, its power, its certainty and its shares."""

import re
from functools import partial

import numpy as np
import pandas as pd

import reducts
from reducts import Table

from .null_tables import KINDS
from .selection_tables import is_junk, other_tables, real_tables
from .timing import seconds, timed, times

RUNS = 400
PUBLISHED_SEED = 1_000_000
"""Constants were set on smaller seeds."""


def alarm_rate(make, seeds):
    tables = (make(np.random.default_rng(seed)) for seed in seeds)
    return np.mean([bool(reducts.select(Table(X, y, **options))) for X, y, options in tables])


def false_alarms(out, options):
    out.table("Null table", "Runs that choose anything")
    seeds = range(PUBLISHED_SEED, PUBLISHED_SEED + RUNS)
    for title, make in KINDS.items():
        out.row(title, f"{alarm_rate(make, seeds):.1%}")
    plain, grouped = np.mean(list(map(_weak_effect, seeds)), axis=0)
    out.text(
        f"A weak effect in 1,000 rows is found in {plain:.1%} of the runs, and in {grouped:.1%} if "
        "the rows are put into 100 groups that mean nothing."
    )


def _weak_effect(seed):
    generator = np.random.default_rng(seed)
    X, groups = generator.normal(size=(1000, 10)), generator.integers(100, size=1000)
    y = X[:, 0] / 4 + generator.logistic(size=1000) > 0
    return ["x0" in reducts.select(Table(X, y, groups=it)) for it in (None, groups)]


def drawn_from_one_column(X, y, runs):
    """Yield the true column and the selection, for decisions drawn from one column's class rates.

    The columns are those that `select` takes first on the real table. A number's rates are those
    of its deciles. Columns that determine the true one, or that it determines, count as true too.
    """
    X, is_rare = X[[name for name in X if not is_junk(name)]], y == np.bincount(y).argmin()
    truths = reducts.select(X, is_rare, max_attributes=3).names
    for seed in range(runs):
        name = truths[seed % len(truths)]
        is_measured = X[name].dtype != "category" and X[name].nunique() > 10
        levels = pd.qcut(X[name], 10, duplicates="drop") if is_measured else X[name]
        rates = pd.Series(is_rare).groupby(pd.factorize(levels)[0]).transform("mean")
        yield name, reducts.select(X, np.random.default_rng(seed).random(len(X)) < rates)


def needless(name, found):
    """The chosen columns that add nothing: all but the true one, or else but the first."""
    true = name if name in found.names else next(iter(found), None)
    return [other for other in found if other != true]


def _very_sure(found):
    lines = zip(found, str(found).splitlines()[2:], strict=False)
    return [name for name, line in lines if re.search("very sure|beyond doubt", line)]


def extra_columns(out, options):
    out.table(
        "Tables",
        "Runs",
        "With a needless column",
        "The worst table",
        "Needless among the very sure",
    )
    for title, tables in (("The fifteen", real_tables), ("Eleven others", other_tables)):
        rates, sure = {}, []
        for table, X, y in tables(options.data):
            runs = [(needless(name, it), it) for name, it in drawn_from_one_column(X, y, 60)]
            rates[table] = np.mean([bool(extra) for extra, _ in runs])
            sure += [name in extra for extra, found in runs for name in _very_sure(found)]
        worst = max(rates, key=rates.get)
        cells = f"{np.mean(list(rates.values())):.1%}", f"{rates[worst]:.0%} ({worst})"
        out.row(title, 60 * len(rates), *cells, f"{sum(sure)} of {len(sure):,}")


def counted_rows(out, options):
    """1,000 stored rows, with and without counts that add up to 10⁹."""
    generator = np.random.default_rng(0)
    X, y = reducts.datasets.make_nominal(1000, 20)
    narrow = np.indices((5, 5, 5, 4, 2)).reshape(5, -1).T
    risks = 1 / (1 + np.exp(2 - narrow[:, :3].sum(1) / 3))
    shares = np.where(narrow[:, 4], risks, 1 - risks) * np.repeat(
        generator.exponential(size=500), 2
    )
    tables = {
        "20 codes": (X, y, generator.multinomial(10**9, generator.dirichlet(np.ones(1000)))),
        "A full cross table": (
            narrow[:, :4],
            narrow[:, 4],
            generator.multinomial(10**9, shares / shares.sum()),
        ),
    }
    calls = {"`select`": reducts.select, "`rules`": reducts.rules, "`fsdh`": reducts.fsdh}
    calls |= {f"`{it}`": partial(reducts.greedy, measure=it) for it in ("dependency", "entropy")}
    out.table("1,000 rows for 10⁹ cases", *calls)

    def job(call, X, y, counts):
        return call(Table(X, y, counts=counts))

    for title, (X, y, counts) in tables.items():
        pairs = [
            [timed(partial(job, call, X, y, it), 0.5)[1] for it in (counts, None)]
            for call in calls.values()
        ]
        out.row(title, *(f"{seconds(ours)} ({times(ours / plain)})" for ours, plain in pairs))
