"""Dealing rows into folds, so that rows held back are as new to a model as future rows will be."""

import numpy as np

from .._backend.base import Array, to_host
from .._backend.choice import computing
from .._table.copies import related_rows
from .._table.encoded import Encoded


def fold_of_each_row(table: Encoded, folds: int, generator: np.random.Generator) -> Array:
    """Return each row's fold, in a table without counts.

    The rows of a group, and copies of a row, share a fold. If the rows came in order of a date,
    each fold is one stretch of time. Otherwise the classes are spread evenly over the folds.
    """
    with computing(near=table.codes) as on:
        related = related_rows(table, on)
    labels = to_host(table.labels)
    related = np.arange(len(labels)) if related is None else related
    if (units := related.max() + 1) < folds:
        raise ValueError(f"the rows fall into only {units} groups, fewer than the {folds} folds")
    if table.cases.dates is not None:
        first_dates = np.full(units, np.iinfo(np.int64).max)
        np.minimum.at(first_dates, related, to_host(table.cases.dates))
        if (stretches := _stretches(first_dates[related], folds)) is not None:
            return stretches
    # A group goes by its rarest class, which needs spreading most.
    sizes, classes = np.bincount(labels), labels.max() + 1
    rarest = np.full(units, np.iinfo(np.int64).max)
    np.minimum.at(rarest, related, sizes[labels] * classes + labels)
    return _dealt(rarest % classes, folds, generator)[related]


def _stretches(dates: Array, folds: int) -> Array | None:
    """Cut time into stretches with about equally many rows. None if the dates are too few."""
    sizes = np.bincount(dates)
    stretch = ((2 * sizes.cumsum() - sizes) * folds // (2 * len(dates)))[dates]
    return stretch if len(np.unique(stretch)) == folds else None


def _dealt(labels: Array, folds: int, generator: np.random.Generator) -> Array:
    """Shuffle and deal out each class in turn. This works for classes of fewer rows than folds."""
    shuffled = generator.permutation(len(labels))
    return shuffled[labels[shuffled].argsort(kind="stable")].argsort() % folds
