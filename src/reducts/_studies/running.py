"""`compare`, which runs every method on the same cross-validation folds of every table."""

import inspect
import os
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, clone
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import get_scorer
from sklearn.model_selection import PredefinedSplit
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC

from .._backend.base import Device, to_host
from .._backend.choice import BackendName
from .._backend.progress import advance, announce, unwatched, watched
from .._files.read import read
from .._methods.catalogue import method_named, reduce
from .._methods.greedy import dependency, greedy
from .._report.folds import fold_of_each_row
from .._search.result import Reduct
from .._sklearn.selector import ReductSelector, split_options
from .._table.expansion import with_counts_expanded
from .._table.options import whole_number
from .._table.placement import backend_for, in_memory
from .._table.table import Table, table_of
from .comparison import ALL_ATTRIBUTES, Comparison
from .features import Features, blanked

_NEIGHBOURS = 5
Splitter: TypeAlias = Any
"""A scikit-learn cross-validator: an object with ``split(X, y, groups)``."""
_Scorer: TypeAlias = tuple[str, Callable[..., float]]
"""The name of a score's column in the results, and the scikit-learn scorer that computes it."""
_Scores: TypeAlias = dict[str, dict[str, float]]
"""Test scores, keyed by the classifier and then by the name of the score."""


def compare(
    methods: Iterable[object],
    tables: object,
    *,
    folds: int | Splitter = 10,
    classifiers: Mapping[str, BaseEstimator] | None = None,
    scoring: str | Callable[..., float] = "accuracy",
    blank: bool | tuple[float, float] = False,
    seed: int = 0,
    backend: BackendName = None,
    device: Device = None,
) -> Comparison:
    """Compare methods of attribute reduction by cross-validation.

    In each fold, a method chooses attributes from the training rows alone, which are discretised
    anew. Classifiers are then trained on those attributes and scored on the test rows. Two controls
    are scored too: all attributes, and for each choice a random set of the same size. If a method
    raises an error, that is recorded and the comparison goes on.

    Parameters
    ----------
    methods : list, or mapping from label to method
        Each is a name that `reduce` takes; a callable from a training `Table` to a `Reduct` or to
        columns; a measure ``f(table, subset)`` for `greedy`; or a scikit-learn selector, which sees
        one numeric column per attribute, with missing values filled in.
    tables : list, or mapping from label to table
        Each is a `Table`, an ``(X, y)`` pair or the path of a file. Counts are expanded into
        rows. `sample_weight` is refused, since not every classifier takes it.
    folds : int or scikit-learn splitter, default 10
        The number of folds, which are the same for all methods. They never part a table's groups or
        copies. They are stretches of time if its rows are sorted by a date, and are otherwise
        stratified by class. A splitter, such as ``TimeSeriesSplit()``, is given the groups.
    classifiers : mapping from label to estimator, optional
        By default ``knn`` (5 neighbours), ``svm`` (RBF kernel) and ``rf`` (100 trees). They see
        numbers standardised and categories one-hot encoded.
    scoring : str or callable, default "accuracy"
        Any scikit-learn scorer, for the summary and the rank tests. Accuracy and balanced accuracy
        are always recorded.
    blank : bool or (float, float), default False
        A pair ``(cells, attributes)`` first makes that share of the cells missing, at random, in
        that share of the attributes. True stands for the HANDR paper's (0.1, 0.3).
    seed : int, default 0
        The seed of the folds, the random sets, the blanked cells and the default random forest.
    backend : {"numpy", "cupy", "torch"}, optional
        The array library to compute with; by default that of the input. The classifiers always get
        NumPy arrays.
    device : str or device, optional
        Where to compute, such as ``"cuda:1"``; by default where the input is.

    Returns
    -------
    Comparison
        The results of every fold, with a summary, rank tests and a plot.

    Examples
    --------
    >>> study = reducts.compare(["fsdh", "jmi"], reducts.datasets.contact_lenses(), folds=2)
    >>> list(study.summary().index.get_level_values("method"))
    ['fsdh', 'jmi', 'all attributes']
    """
    if isinstance(folds, str) or not hasattr(folds, "split"):
        folds = whole_number(folds, "folds", 2)
    shares = (0.1, 0.3) if blank is True else blank
    if shares and not (
        isinstance(shares, tuple | list) and len(shares) == 2 and all(0 < s <= 1 for s in shares)
    ):
        raise ValueError(f"blank must be True, False or two shares above 0, not {blank!r}")
    chosen = _labelled([methods] if isinstance(methods, str) else methods, _method_label, "methods")
    if ALL_ATTRIBUTES in chosen:
        raise ValueError(f"{ALL_ATTRIBUTES!r} is the label of a control: choose another")
    for method in chosen.values():
        if isinstance(method, str):
            method_named(method)
        elif not callable(method) and not hasattr(method, "get_support"):
            raise TypeError(f"methods takes names, callables and selectors, not {method!r}")
    tables = [tables] if isinstance(tables, Table | str | os.PathLike) else tables
    opened = {
        k: _one_row_each(_as_table(table), k)
        for k, table in _labelled(tables, _table_label, "tables").items()
    }
    for label, table in opened.items():
        if isinstance(folds, int) and len(table) < folds:
            raise ValueError(f"table {label!r} has {len(table)} rows, fewer than the {folds} folds")
        table._stored.encoder.require_classes()
        backend_for(table._stored, backend, device, None)
    models = classifiers or {
        "knn": KNeighborsClassifier(_NEIGHBOURS),
        "svm": SVC(),
        "rf": RandomForestClassifier(random_state=seed),
    }
    chosen[ALL_ATTRIBUTES], records = (lambda rows: rows.names), []
    scorer = scoring if isinstance(scoring, str) else "scoring", get_scorer(scoring)
    with watched("compare"):
        for label, table in opened.items():
            announce(label)
            table = blanked(table, *shares, np.random.default_rng([seed, 1])) if shares else table
            for number, total, fold in _folds(table, folds, models, scorer, seed):
                for name, method in chosen.items():
                    advance(number, total)
                    with unwatched():
                        found = fold.try_method(method, backend=backend, device=device)
                    records += [{"table": label, "method": name, "fold": number} | r for r in found]
    return Comparison(pd.DataFrame(records), scorer[0])


@dataclass(frozen=True)
class _Fold:
    """One split of a table into training and test rows, which all methods share."""

    table: Table
    features: Features
    train: NDArray[np.int64]
    test: NDArray[np.int64]
    models: Mapping[str, BaseEstimator]
    scorer: _Scorer
    random_order: list[int]
    """The attributes, shuffled. The first k are the random set of size k, for every method alike.
    """
    _accuracies: dict[frozenset[int], _Scores] = field(default_factory=dict)
    """The scores of each set of attributes so far, since methods often choose the same set."""

    @cached_property
    def filled(self) -> NDArray[np.float64]:
        return self.features.filled(self.train)

    def try_method(self, method: Any, **where: Any) -> list[dict[str, Any]]:
        """Run a method and return one record per classifier. A failure is recorded, not raised."""
        # Each method gets its own table, so that each pays for the discretisation that it needs.
        training = self.table.take(self.train)
        names = "accuracy", "balanced_accuracy", self.scorer[0]
        record = dict.fromkeys(["size", "score", "dependency", "seconds"], np.nan)
        outcome: dict[str, Any] = {"attributes": (), "measure": "", "error": "", **record}
        accuracy = by_chance = dict.fromkeys(self.models, dict.fromkeys(names, np.nan))
        started = time.perf_counter()
        try:
            choice = self._choose(method, training, where)
            outcome["seconds"] = time.perf_counter() - started
            chosen = training._stored.encoder.subset(choice)
        except Exception as error:
            outcome["error"] = f"{type(error).__name__}: {error}"
        else:
            columns = tuple(training.names[attribute] for attribute in chosen)
            gamma = dependency(training, subset=columns, **where)
            outcome |= {"attributes": columns, "size": len(columns), "dependency": gamma}
            outcome["measure"] = getattr(choice, "measure", "dependency")
            outcome["score"] = choice.score if isinstance(choice, Reduct) else gamma
            accuracy, by_chance = map(self._accuracy, (chosen, self.random_order[: len(chosen)]))
        return [
            {
                "classifier": name,
                **own,
                **{f"random_{k}": by_chance[name][k] for k in own},
                **outcome,
            }
            for name, own in accuracy.items()
        ]

    def _choose(self, method: Any, training: Table, where: Mapping[str, Any]) -> Any:
        """Apply any kind of method to the training rows, and return its `Reduct` or its columns."""
        if isinstance(method, str):
            return reduce(training, **{**where, "method": method})
        if _is_measure(method):
            return greedy(training, measure=method, **where)
        if not hasattr(method, "get_support"):
            choice = method(training)
            if choice is None:
                raise TypeError("the method returned None instead of columns")
            return choice
        if isinstance(method, ReductSelector):
            table_options, options = split_options(method)
            if table_options not in ({}, {"discretize": "mdlp"}):
                raise ValueError("in a comparison, options about the data belong to its Table")
            return reduce(training, **{**where, **options})
        selector = clone(method).fit(self.filled[self.train], self.features.labels[self.train])
        return [training.names[at] for at in selector.get_support(indices=True)]

    def _accuracy(self, attributes: Iterable[int]) -> _Scores:
        """Train each classifier on these attributes, and score it on the test rows.

        With no attributes or only one class to learn from, the commonest class is predicted.
        """
        if (key := frozenset(attributes)) in self._accuracies:
            return self._accuracies[key]
        known, truth = self.features.labels[self.train], self.features.labels[self.test]
        is_trivial = not key or len(set(known)) == 1
        design = (
            self.filled
            if is_trivial
            else self.features.design(self.filled, sorted(key), self.train)
        )
        found = self._accuracies[key] = {}
        for name, model in self.models.items():
            model = DummyClassifier() if is_trivial else clone(model)
            if isinstance(model, KNeighborsClassifier):
                model.set_params(n_neighbors=min(model.n_neighbors, len(known)))
            right = model.fit(design[self.train], known).predict(design[self.test]) == truth
            recalls = [right[truth == label].mean() for label in np.unique(truth)]
            found[name] = {"accuracy": right.mean(), "balanced_accuracy": float(np.mean(recalls))}
            if self.scorer[0] not in found[name]:
                found[name][self.scorer[0]] = self.scorer[1](model, design[self.test], truth)
        return found


def _folds(
    table: Table,
    folds: int | Splitter,
    models: Mapping[str, BaseEstimator],
    scorer: _Scorer,
    seed: int,
) -> Iterator[tuple[int, int, _Fold]]:
    """Yield the number of each fold, the number of all folds, and the fold."""
    features, generator = Features.of(table), np.random.default_rng(seed)
    rows = in_memory(table._stored)
    if isinstance(folds, int):
        splitter, groups = PredefinedSplit(fold_of_each_row(rows, folds, generator)), None
    else:
        splitter, groups = folds, rows.cases.each(to_host).groups
    splits = list(splitter.split(features.values, features.labels, groups))
    for number, (train, test) in enumerate(splits):
        order = generator.permutation(len(table.attributes)).tolist()
        yield number, len(splits), _Fold(table, features, train, test, models, scorer, order)


def _one_row_each(table: Table, label: str) -> Table:
    if table._stored.encoder.totals.has_importances:
        raise ValueError(f"compare takes no sample_weight, which table {label!r} has: leave it out")
    return table_of(with_counts_expanded(in_memory(table._stored), "compare"))


def _labelled(items: Any, label_of: Callable[[Any, int], str], option: str) -> dict[str, Any]:
    """The items by label. A mapping brings its own; a repeated label gets the item's number."""
    if isinstance(items, Mapping):
        found = {str(label): item for label, item in items.items()}
    else:
        found = {}
        for number, item in enumerate(items, 1):
            label = label_of(item, number)
            found[f"{label} ({number})" if label in found else label] = item
    if not found:
        raise ValueError(f"{option} is empty")
    return found


def _is_measure(method: object) -> bool:
    """Whether a method is a measure, which requires a table and a subset, not a table alone."""
    parameters = inspect.signature(method).parameters.values() if callable(method) else ()
    return sum(p.default is p.empty and p.kind <= p.POSITIONAL_OR_KEYWORD for p in parameters) == 2


def _method_label(method: object, number: int) -> str:
    return method if isinstance(method, str) else getattr(method, "__name__", type(method).__name__)


def _table_label(table: object, number: int) -> str:
    is_path = isinstance(table, str | os.PathLike)
    return Path(str(table)).name.partition(".")[0] if is_path else f"table {number}"


def _as_table(table: object) -> Table:
    if isinstance(table, str | os.PathLike):
        return read(table)
    if not isinstance(table, Table | tuple):
        raise TypeError(
            f"tables takes Tables, (X, y) pairs and paths, not a {type(table).__name__}"
        )
    return table if isinstance(table, Table) else Table(*table)
