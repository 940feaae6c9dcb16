"""The figures of the web page: chosen columns, rules, and accuracy on rows held back."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from .._backend.base import HOST, Array, fetch, to_host
from .._methods.catalogue import reduce
from .._models.induction import rules
from .._models.rule_set import RuleSet
from .._search.result import Reduct
from .._table.changes import select_rows
from .._table.columns import Column, spelt
from .._table.cuts.bins import level_of
from .._table.encoded import Encoded, as_source
from .._table.expansion import with_counts_expanded
from .._table.partition import count_by_class
from .._table.placement import in_memory
from .._table.table import Table, table_in_classes, table_of
from .folds import fold_of_each_row

FOLDS, _BINS, _MOST_LEVELS = 5, 5, 10


@dataclass(frozen=True)
class Findings:
    table: Table
    chosen: Reduct
    rules: RuleSet
    rates: dict[str, list[tuple[str, list[int]]]]
    """For each chosen column, the rows of each class by level or bin."""
    confusion: Array
    """The rows held back, counted by their true class and by the class that the rules give."""
    guesses: Array
    """The same for always guessing the commonest class."""


def findings(table: Table, choosing: dict[str, Any], inducing: dict[str, Any]) -> Findings:
    """Fit on all rows, and again within each fold to measure the accuracy.

    `choosing` holds the options of `reduce`, and `inducing` those of `rules`.
    """

    def fit(rows: Table) -> tuple[Reduct, RuleSet]:
        chosen = reduce(rows, **choosing)
        return chosen, rules(rows, subset=chosen.indices, **inducing)

    table = table_in_classes(table)
    stored, classes = with_counts_expanded(in_memory(table._stored), "a report"), table.classes
    if stored.encoder.rows < 2 * FOLDS or len(classes) < 2:
        raise ValueError(f"a report needs at least {2 * FOLDS} rows and two classes to test on")
    chosen, model = fit(table)
    labels, label_of = to_host(stored.labels), {value: at for at, value in enumerate(classes)}
    folds = fold_of_each_row(stored, FOLDS, np.random.default_rng(0))
    confusion, guesses = np.zeros((2, len(classes), len(classes)), int)
    weights = (
        HOST.full(len(labels), 1) if stored.cases.weights is None else to_host(stored.cases.weights)
    )
    for fold in range(FOLDS):
        held, learnt = (folds == fold).nonzero()[0], (folds != fold).nonzero()[0]
        found = fit(table_of(select_rows(stored, learnt)))[1]
        predicted = found._score(as_source(stored), None, None, tell=lambda _: None).labels[held]
        places = np.array([label_of[value] for value in found.classes])
        np.add.at(confusion, (labels[held], places[predicted]), weights[held])
        np.add.at(guesses, (labels[held], label_of[found.default.decision]), weights[held])
    attributes = stored.encoder.find(chosen.indices, "subset")
    rates = {stored.encoder.name_of(a): _class_counts(stored, a) for a in attributes}
    return Findings(table, chosen, model, rates, confusion, guesses)


def _class_counts(table: Encoded, attribute: int) -> list[tuple[str, list[int]]]:
    column, classes = table.encoder.columns[attribute], table.encoder.decision.size
    codes, labels = HOST.wide(to_host(table.codes[attribute, :])), to_host(table.labels)
    counts = count_by_class(
        HOST, codes, column.size + 1, labels, classes, table.cases.each(to_host).weights
    ).T
    is_long = column.size > _MOST_LEVELS and table.encoder.is_ordinal(attribute)
    groups = [*(_by_bin if is_long else _by_level)(column, counts[:-1]), ("(missing)", counts[-1])]
    return [(name, fetch(rows)) for name, rows in groups if rows.any()]


def _by_level(column: Column, counts: Array) -> list[tuple[str, Array]]:
    """The class counts of the commonest levels, and of all others together."""
    commonest = (-counts.sum(1)).argsort(kind="stable")
    shown, rest = sorted(fetch(commonest[:_MOST_LEVELS])), commonest[_MOST_LEVELS:]
    groups = list(zip(map(spelt, column.values(shown)), counts[shown], strict=True))
    return [*groups, (f"({len(rest):,} others)", counts[rest].sum(0))]


def _by_bin(column: Column, counts: Array) -> list[tuple[str, Array]]:
    """The class counts of an ordered column, in bins of about equal size."""
    below = counts.sum(1).cumsum()
    tops = below.searchsorted(below[-1] * np.arange(1, _BINS) / _BINS)
    tops = sorted({min(top, column.size - 2) for top in fetch(tops)})
    cuts = [spelt(level_of(column, top)) for top in tops]
    inner = [f"over {low}, to {high}" for low, high in pairwise(cuts)]
    sums = np.add.reduceat(counts, [0, *(top + 1 for top in tops)])
    return list(zip([f"up to {cuts[0]}", *inner, f"over {cuts[-1]}"], sums, strict=True))
