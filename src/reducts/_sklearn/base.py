"""What the estimators that wrap `rules` and `scorecard` share."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import assert_all_finite
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, column_or_1d, validate_data

from .._backend.base import Array, Device, to_host
from .._backend.choice import BackendName
from .._backend.host import is_foreign_array
from .._models.predictor import Predictor
from .._table.inputs import is_frame
from .._table.table import Table, make_table
from .selector import shaped, split_options


class ModelEstimator(BaseEstimator):  # type: ignore[misc]
    backend: BackendName
    device: Device

    def _table(
        self, X: object, y: object, values: Array, **cases: object
    ) -> tuple[Table, dict[str, Any]]:
        """Return the training table, and the parameters that are for the learner."""
        table_options, options = split_options(self)
        # A series is passed as it is, so that it keeps its name and its order of classes.
        y = y if is_frame(y) else values
        return make_table(X, y, self.backend, self.device, None, **table_options, **cases), options

    def _validated(self, X: object, y: object) -> tuple[object, Array]:
        """Check the training rows. Return them, and the decision as a vector on the host."""
        validate_data(self, X := shaped(X), y, skip_check_array=True)
        return X, column_or_1d(to_host(y) if is_foreign_array(y) else y, warn=True)

    def _checked(self, X: object) -> object:
        """Check new rows against the training columns, and return them ready for the model."""
        check_is_fitted(self)
        validate_data(self, X := shaped(X), reset=False, skip_check_array=True)
        # Scikit-learn pairs columns by position if only the new rows have names.
        return np.asarray(X) if is_frame(X) and not hasattr(self, "feature_names_in_") else X

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = tags.input_tags.categorical = True
        return tags


class ModelClassifier(ClassifierMixin, ModelEstimator):  # type: ignore[misc]
    def _learn(self, table: Table, options: dict[str, Any]) -> None:
        raise NotImplementedError

    @property
    def _predictor(self) -> Predictor[Any]:
        raise NotImplementedError

    def fit(
        self, X: object, y: object, sample_weight: object = None, groups: object = None
    ) -> Self:
        """Learn the model.

        Parameters
        ----------
        X : array, sparse matrix or data frame of shape (rows, columns)
            The training rows.
        y : array of shape (rows,)
            The class of each row. A continuous decision is refused.
        sample_weight : array of shape (rows,), optional
            The importance of each row, as for `Table`. Only the ratios matter.
        groups : array of shape (rows,), optional
            The person, firm or day that each row belongs to, as for `Table`.

        Returns
        -------
        self
            This classifier, fitted.
        """
        X, labels = self._validated(X, y)
        if labels.dtype.kind == "f":
            assert_all_finite(labels, input_name="y")
            check_classification_targets(labels)
        table, options = self._table(X, y, labels, sample_weight=sample_weight, groups=groups)
        table._stored.encoder.require_classes()
        self._learn(table, options)
        self.classes_ = np.sort(np.asarray(self._predictor.classes, dtype=labels.dtype))
        return self

    def predict(self, X: object) -> Array:
        """Predict the class of each row.

        Parameters
        ----------
        X : array, sparse matrix or data frame of shape (rows, columns)
            Rows with the columns that `fit` saw.

        Returns
        -------
        numpy.ndarray of shape (rows,)
            The predicted classes.
        """
        X = self._checked(X)
        found = self._predictor.predict(X, backend=self.backend, device=self.device)
        return found.astype(self.classes_.dtype, copy=False)

    def predict_proba(self, X: object) -> Array:
        """Estimate the probability of each class for each row.

        Parameters
        ----------
        X : array, sparse matrix or data frame of shape (rows, columns)
            Rows with the columns that `fit` saw.

        Returns
        -------
        numpy.ndarray of shape (rows, classes)
            The probabilities, with the columns in the order of `classes_`. Where the rules vote,
            they are shares of the votes.
        """
        X = self._checked(X)
        shares = self._predictor.predict_proba(X, backend=self.backend, device=self.device)
        return shares[:, np.argsort(np.asarray(self._predictor.classes, dtype=self.classes_.dtype))]
