"""Scoring a Dask collection, one partition at a time and only once it is computed."""

from collections.abc import Callable
from functools import partial
from typing import Any

from .._backend.base import Array
from .._backend.choice import require


def lazy_scores(score: Callable[[Any], Array], X: Any, sample: Array, names: list[Any]) -> Any:
    """Return the lazy collection of `score` on each partition of `X`.

    `sample` is its result for no rows. A frame gives a series or a frame with the same index, which
    `names` labels, and an array gives an array.
    """
    if not hasattr(X, "columns"):
        X, shape = X.rechunk({1: -1}), sample.shape[1:]
        layout = {"chunks": (X.chunks[0], shape)} if shape else {"drop_axis": 1}
        return X.map_blocks(score, meta=sample, **layout)
    meta = _labelled(lambda _: sample, names, X._meta)
    return X.map_partitions(partial(_labelled, score, names), meta=meta)


def _labelled(score: Callable[[Any], Array], names: list[Any], rows: Any) -> Any:
    pandas, scores = require("pandas", "dask"), score(rows)
    if scores.ndim == 1:
        return pandas.Series(scores, rows.index, scores.dtype, names[0])
    return pandas.DataFrame(scores, rows.index, names)
