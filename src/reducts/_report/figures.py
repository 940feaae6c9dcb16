"""How well a model did on the rows held back. Every figure weighs the rows.

Each fold has a model of its own, so rows are ranked only against others of their fold.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .._backend.base import Array
from .._table.cuts.bins import weighted_quantiles
from .held_back import Forecast, Outcomes

_CALIBRATION_CUTS = [0.25, 0.5, 0.75, 0.9, 0.97]
"""The shares of the rows at which they are parted, closer where the risk is high."""
_FEWEST_IN_A_BAND = 20


class Band(NamedTuple):
    """Rows of which a model said about the same."""

    rows: float
    said: float
    happened: float


def scores_of(folds: Sequence[Forecast]) -> dict[str, float]:
    """Return the figures that `Report.scores` documents."""
    truth, predictions = _joined(folds)
    if truth.classes:
        counts = confusion(folds)
        return {
            "accuracy": float(counts.trace() / counts.sum()),
            "balanced_accuracy": float((counts.diagonal() / counts.sum(1)).mean()),
            "auc": _auc(folds),
        }
    errors = abs(predictions - truth.values)
    deviations = truth.values - np.average(truth.values, weights=truth.weights)
    order = errors.argsort()
    return {
        "r2": float(1 - truth.weights @ errors**2 / (truth.weights @ deviations**2)),
        "typical_error": float(errors[order][weighted_quantiles(truth.weights[order], [0.5])[0]]),
    }


def confusion(folds: Sequence[Forecast]) -> Array:
    """Count the rows by their true class, and by the class that the model named."""
    truth, predictions = _joined(folds)
    size = len(truth.classes)
    cells = truth.values.astype(int) * size + predictions
    return np.bincount(cells, truth.weights, size**2).reshape(size, size)


def gains(folds: Sequence[Forecast], label: int, shares: Array) -> Array:
    """Return the share of a class that lies in each of these top shares of the rows.

    Rows of equal probability are in no order, so a part of them holds that part of their members.
    """
    caught, total = np.zeros(len(shares)), 0
    for fold in folds:
        members, others = (np.r_[0, it[::-1].cumsum()] for it in _by_probability(fold, label))
        rows = members + others
        caught += np.interp(shares * rows[-1], rows, members)
        total += members[-1]
    return caught / total


def calibration(folds: Sequence[Forecast], label: int | None) -> list[Band]:
    """Compare what the model said with what happened, from its highest forecasts to its lowest.

    That is the number, or the probability of a class. Without `label` it is the class named.
    """
    truth, said = _joined(folds)
    happened = truth.values
    if truth.classes:
        labels = said if label is None else np.full(len(said), label)
        probabilities = np.concat([fold.probabilities for fold in folds])
        said, happened = probabilities[np.arange(len(said)), labels], truth.values == labels
    inverse = np.unique_inverse(said).inverse_indices
    cuts = [cut for cut in _CALIBRATION_CUTS if (1 - cut) * len(said) >= _FEWEST_IN_A_BAND]
    tops = weighted_quantiles(np.bincount(inverse, truth.weights), cuts)
    bands = tops.searchsorted(inverse)
    sums = (np.bincount(bands, truth.weights * it).tolist() for it in (1, said, happened))
    found = [Band(rows, a / rows, b / rows) for rows, a, b in zip(*sums, strict=True) if rows]
    return found[::-1]


def _joined(folds: Sequence[Forecast]) -> tuple[Outcomes, Array]:
    """Return the truth and the predictions of all folds, end to end."""
    values = np.concat([fold.truth.values for fold in folds])
    weights = np.concat([fold.truth.weights for fold in folds])
    predictions = np.concat([fold.predictions for fold in folds])
    return Outcomes(values, weights, folds[0].truth.classes), predictions


def _by_probability(fold: Forecast, label: int) -> tuple[Array, Array]:
    """Weigh the members of a class, and the other rows, at each probability of it, ascending."""
    inverse = np.unique_inverse(fold.probabilities[:, label]).inverse_indices
    is_member, weights = fold.truth.values == label, fold.truth.weights
    return np.bincount(inverse, weights * is_member), np.bincount(inverse, weights * ~is_member)


def _auc(folds: Sequence[Forecast]) -> float:
    """How often a member of a class ranks above another row, as a mean over the classes."""
    shares = []
    for label in range(len(folds[0].truth.classes)):
        in_order = pairs = 0.0
        for members, others in (_by_probability(fold, label) for fold in folds):
            in_order += members @ (others.cumsum() - others / 2)
            pairs += members.sum() * others.sum()
        shares.append(in_order / pairs if pairs else 0.5)
    return float(np.mean(shares))
