"""What a `RuleSet` and a `Scorecard` share: reading new rows, saving, pickling and SQL."""

import os
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any, Generic, NamedTuple, TypeAlias, TypeVar, cast

import numpy as np

from .._backend.base import Array, Device
from .._backend.choice import BackendName, computing, require
from .._backend.host import is_dask
from .._files.opening import open_new_rows, warn_of
from .._files.replacing import write_whole
from .._table.columns import Value
from .._table.encoded import as_source
from .._table.new_rows.concerns import Concern
from .._table.new_rows.reader import read_new_rows
from .._table.placement import in_memory, lazily
from .._table.shown import Shown
from .._table.source import Source
from .._table.table import Table
from .card_model import CardModel
from .matching import Tile
from .model import Model
from .saving import model_from_json, model_to_json

Inner = TypeVar("Inner", Model, CardModel)
Result = TypeVar("Result")
Tell: TypeAlias = Callable[[list[Concern]], object]
"""A function that reports the concerns about some new rows, for example as warnings."""


class Scored(NamedTuple):
    """The predictions for some rows, as host arrays with the rows first."""

    predictions: Array
    """The index of each row's class, or its predicted number."""
    probabilities: Array
    reasons: Array
    """For rules, the index of the deciding one, among the rules followed by a default rule for each
    class. For a scorecard, the sum of the points on the predicted class's card, or on the only
    one."""


class Predictor(Shown, Generic[Inner]):
    _model: Inner

    def __getstate__(self) -> tuple[str, tuple[Value, ...]]:
        """Pickle the saved format, which later releases can read, and no training rows.

        The classes are pickled too, because that format holds unusual types only as text.
        """
        return model_to_json(self._model), self.classes

    def __setstate__(self, state: str | tuple[str, tuple[Value, ...]]) -> None:
        if isinstance(state, str):
            self._model = cast(Inner, model_from_json(state))
        else:
            self._model = cast(Inner, model_from_json(state[0]).with_classes(state[1]))

    @property
    def target(self) -> str:
        """The name of the decision."""
        return self._model.schema.target

    @property
    def classes(self) -> tuple[Value, ...]:
        """The classes, in the order of the columns of `predict_proba`."""
        return self._model.schema.classes

    @property
    def columns(self) -> tuple[str, ...]:
        """The names of the columns in use."""
        return self._model.schema.names

    def predict(
        self, X: object, *, backend: BackendName = None, device: Device = None, **options: Any
    ) -> Array:
        """Predict the decision of each row.

        Parameters
        ----------
        X : array, data frame, Table or path
            The new rows. The notes on `RuleSet` say how they are read.
        backend : {"numpy", "cupy", "torch"}, optional
            The array library to compute with; by default that of the input.
        device : str or device, optional
            Where to compute, such as ``"cuda:1"``; by default where the input is.
        **options
            `decimal` and `dayfirst`, and with a path the other file options of `read`.

        Returns
        -------
        numpy.ndarray of shape (rows,)
            The classes, or the numbers. The dtype is object unless they are all int, all float or
            all bool. A Dask frame gives a lazy series with its index, and a Dask array an array.
        """
        if is_dask(X):
            return _lazily(
                self.predict, X, [self.target], backend=backend, device=device, **options
            )
        parts: list[Array] = self._over(self._open(X, options), self._predictions, backend, device)
        if not self.classes:
            return np.concat([np.zeros(0), *parts])
        is_plain = {type(value) for value in self.classes} in ({int}, {float}, {bool})
        values = np.asarray(self.classes) if is_plain else np.fromiter(self.classes, object)
        return values.take(np.concat([np.zeros(0, int), *parts]))

    def predict_proba(
        self, X: object, *, backend: BackendName = None, device: Device = None, **options: Any
    ) -> Array:
        """Estimate the probability of each class for each row.

        Parameters
        ----------
        X : array, data frame, Table or path
            The new rows. The notes on `RuleSet` say how they are read.
        backend : {"numpy", "cupy", "torch"}, optional
            The array library to compute with; by default that of the input.
        device : str or device, optional
            Where to compute, such as ``"cuda:1"``; by default where the input is.
        **options
            `decimal` and `dayfirst`, and with a path the other file options of `read`.

        Returns
        -------
        numpy.ndarray of shape (rows, classes)
            Shares that add up to 1 in each row, in the order of `classes`. `class_weight` does not
            change them. For ``"lem2"`` and ``"local"`` rules they are shares of the votes. A
            Dask collection gives a lazy one, and a frame's columns are then the classes.
        """
        if not self.classes:
            raise ValueError(
                f"{self.target!r} is a number, so it has no probabilities: use predict"
            )
        if is_dask(X):
            where = {"backend": backend, "device": device}
            return _lazily(self.predict_proba, X, list(self.classes), **where, **options)
        parts: list[Array] = self._over(
            self._open(X, options), self._probabilities, backend, device
        )
        return np.concat([np.zeros((0, len(self.classes))), *parts])

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model to a JSON file that `load` can open.

        Parameters
        ----------
        path : str or path-like
            The file to write. It is written whole or not at all.
        """
        saved = model_to_json(self._model)
        # Objects of unusual types are saved as their text, which two of them might share.
        try:
            model_from_json(saved)
        except ValueError as error:
            raise ValueError(f"this model cannot be saved, since as text {error}") from None
        write_whole(Path(path), saved.encode())

    def to_sql(self, table: str, *, dialect: str | None = None) -> str:
        """Write the model as one query. This needs sqlglot, which the ``sql`` extra installs.

        Parameters
        ----------
        table : str
            The name of the database's table. A dot separates it from its schema.
        dialect : str, optional
            Any that sqlglot knows, such as ``"sqlite"``, ``"duckdb"``, ``"postgres"`` or
            ``"tsql"``. By default the query is standard SQL.

        Returns
        -------
        str
            A ``SELECT`` of all the table's columns, ``prediction``, and for each class a column
            such as ``probability_yes``. Gaps and unseen levels count as they do in `predict`.
        """
        require("sqlglot", "sql")
        from .sql import query

        return query(self._model, table, dialect)

    def _predictions(self, tile: Tile) -> Array:
        """Return the index of each row's class, or its number."""
        raise NotImplementedError

    def _probabilities(self, tile: Tile) -> Array:
        raise NotImplementedError

    def _scored(self, tile: Tile) -> Scored:
        raise NotImplementedError

    def _score(
        self, source: Source, backend: BackendName, device: Device, tell: Tell = warn_of
    ) -> Scored:
        nothing = Scored(np.zeros(0, int), np.zeros((0, len(self.classes))), np.zeros(0, int))
        parts = nothing, *self._over(source, self._scored, backend, device, tell)
        return Scored(*map(np.concat, zip(*parts, strict=True)))

    def _open(self, X: object, options: Mapping[str, Any]) -> Source:
        rows = as_source(in_memory(X._stored)) if isinstance(X, Table) else X
        return open_new_rows(rows, lambda: self._model.schema, options)

    def _over(
        self,
        source: Source,
        work: Callable[[Tile], Result],
        backend: BackendName,
        device: Device,
        tell: Tell = warn_of,
    ) -> list[Result]:
        """Read the new rows, report any concerns, and return the result of `work` on each tile."""
        with computing(backend, device, near=source.near) as on:
            new = read_new_rows(on, self._model.schema, source)
            tell(new.concerns)
            return self._model.matcher.over(new, work)


def _lazily(method: Callable[..., Array], X: Any, names: list[Any], **options: Any) -> Any:
    """Apply a model's method to a Dask collection. Its columns are checked at once, on no rows."""
    score = partial(method, **options)
    no_rows = X._meta if hasattr(X, "columns") else np.zeros((0, *X.shape[1:]), X.dtype)
    return lazily(score, X, score(no_rows), names)
