"""The scikit-learn estimators that wrap `scorecard`."""

from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

from sklearn.base import RegressorMixin
from sklearn.utils.validation import check_array

from .._backend.base import Array, Device
from .._backend.choice import BackendName
from .._models.inputs import ClassWeight
from .._models.scorecard import Scorecard, learn_scorecard, scorecard
from .._pickling import pickled_by_name
from .._table.options import ColumnNames, Orders
from .._table.table import Table
from .base import ModelClassifier, ModelEstimator


@pickled_by_name
@dataclass(repr=False, eq=False)
class ScorecardClassifier(ModelClassifier):
    """A scikit-learn classifier that predicts by a few lines of points.

    Text and missing values need no preparation.

    Parameters
    ----------
    subset : columns or Reduct, optional
        The attributes to use; by default all.
    max_conditions : int, optional
        The most conditions in all terms together. By default there are as many as pay.
    class_weight : "balanced" or mapping from class to number, optional
        The price of getting a row of each class wrong. It moves the class that `predict` names, and
        no probability.
    nominal : columns or "all", optional
        The columns that hold categories. They have no order, and are never taken for identifiers.
    numeric : columns, optional
        The columns that hold measurements, even if they have few values or are written as text.
    ignore : columns, optional
        The columns to leave out. They still count in positions.
    order : mapping from column to list, optional
        The values of a column from worst to best.
    backend : {"numpy", "cupy", "torch"}, optional
        The array library to compute with; by default that of the input.
    device : str or device, optional
        Where to compute, such as ``"cuda:1"``; by default where the input is.

    Attributes
    ----------
    scorecard_ : Scorecard
        The terms. Print them to read them.
    classes_ : array of shape (classes,)
        The classes in sorted order, which is that of the columns of `predict_proba`.

    Examples
    --------
    >>> X, y = reducts.datasets.make_nominal(1000, 8, relevant=1, noise=0)
    >>> reducts.ScorecardClassifier().fit(X, y).score(X, y)
    1.0
    """

    _: KW_ONLY
    subset: ColumnNames | None = None
    max_conditions: int | None = None
    class_weight: ClassWeight = None
    nominal: ColumnNames | None = None
    numeric: ColumnNames | None = None
    ignore: ColumnNames | None = None
    order: Orders | None = None
    backend: BackendName = None
    device: Device = None

    def _learn(self, table: Table, options: dict[str, Any]) -> None:
        self.scorecard_ = scorecard(table, **options)

    @property
    def _predictor(self) -> Scorecard:
        return self.scorecard_


@pickled_by_name
@dataclass(repr=False, eq=False)
class ScorecardRegressor(RegressorMixin, ModelEstimator):  # type: ignore[misc]
    """A scikit-learn regressor that predicts by a few lines of points.

    Text and missing values need no preparation.

    Parameters
    ----------
    subset : columns or Reduct, optional
        The attributes to use; by default all.
    max_conditions : int, optional
        The most conditions in all terms together. By default there are at most 20.
    nominal : columns or "all", optional
        The columns that hold categories. They have no order, and are never taken for identifiers.
    numeric : columns, optional
        The columns that hold measurements, even if they have few values or are written as text.
    ignore : columns, optional
        The columns to leave out. They still count in positions.
    order : mapping from column to list, optional
        The values of a column from worst to best.
    backend : {"numpy", "cupy", "torch"}, optional
        The array library to compute with; by default that of the input.
    device : str or device, optional
        Where to compute, such as ``"cuda:1"``; by default where the input is.

    Attributes
    ----------
    scorecard_ : Scorecard
        The terms. Print them to read them.

    Examples
    --------
    >>> X = [[row % 10, row % 7] for row in range(200)]
    >>> print(reducts.ScorecardRegressor().fit(X, [3 * (a > 4) for a, _ in X]).scorecard_[0])
    +3 if x0 > 4
    """

    _: KW_ONLY
    subset: ColumnNames | None = None
    max_conditions: int | None = None
    nominal: ColumnNames | None = None
    numeric: ColumnNames | None = None
    ignore: ColumnNames | None = None
    order: Orders | None = None
    backend: BackendName = None
    device: Device = None

    def fit(
        self, X: object, y: object, sample_weight: object = None, groups: object = None
    ) -> Self:
        """Learn the scorecard.

        Parameters
        ----------
        X : array, sparse matrix or data frame of shape (rows, columns)
            The training rows.
        y : array of shape (rows,)
            The number to predict for each row.
        sample_weight : array of shape (rows,), optional
            The importance of each row, as for `Table`. Only the ratios matter.
        groups : array of shape (rows,), optional
            The person, firm or day that each row belongs to, as for `Table`.

        Returns
        -------
        self
            This regressor, fitted.
        """
        X, numbers = self._validated(X, y)
        numbers = check_array(numbers, ensure_2d=False, dtype=float, input_name="y")
        table, _ = self._table(X, y, numbers, sample_weight=sample_weight, groups=groups)
        where = self.backend, self.device
        self.scorecard_ = learn_scorecard(
            table, None, self.subset, self.max_conditions, None, *where, as_number=True
        )
        return self

    def predict(self, X: object) -> Array:
        """Predict the number of each row.

        Parameters
        ----------
        X : array, sparse matrix or data frame of shape (rows, columns)
            Rows with the columns that `fit` saw.

        Returns
        -------
        numpy.ndarray of shape (rows,)
            The predicted numbers.
        """
        X = self._checked(X)
        return self.scorecard_.predict(X, backend=self.backend, device=self.device)
