"""`ReductSelector`, the scikit-learn transformer, and the helpers that both estimators share."""

from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

import narwhals as nw
import numpy as np
from numpy.typing import NDArray
from sklearn import get_config
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from .._backend.base import Array, Device
from .._backend.choice import BackendName
from .._backend.host import as_array, is_dask, is_foreign_array
from .._backend.primitives import take_columns
from .._methods.catalogue import MethodName, reduce
from .._methods.exact import Weights
from .._methods.measures import MeasureName, UserMeasure
from .._pickling import pickled_by_name
from .._table.inputs import is_frame
from .._table.options import ColumnNames, Discretize, Orders
from .._table.table import make_table

_TABLE_OPTIONS = ("nominal", "numeric", "ignore", "order", "cost", "discretize")
# Text and gaps are ordinary input, so only the shape is checked.
_SHAPE_ONLY = {"dtype": None, "accept_sparse": ["csr", "csc"], "ensure_all_finite": False}


@pickled_by_name
@dataclass(repr=False, eq=False)
class ReductSelector(SelectorMixin, BaseEstimator):  # type: ignore[misc]
    """A scikit-learn transformer that keeps the columns that a method chooses.

    The columns keep their original values. Discretisation and selection are fitted together, so in
    a pipeline both see only the training rows. Torch and CuPy arrays stay on their device.

    A parameter that is None is not passed on, so the method's own default holds. Setting one that
    the method does not take is an error in `fit`.

    Parameters
    ----------
    method : str, default "auto"
        The method that chooses the columns: one of `reducts.METHODS`.
    measure : str or function, optional
        What scores a set of attributes, for the methods that offer a choice, such as ``"greedy"``
        and ``"minimum"``.
    radius : float, optional
        The radius of the neighbourhood measure, as a share of each column's range; 0.15 by default.
    significance : float, optional
        For ``"select"``, about how often to choose anything from pure noise; 0.05 by default.
    as_published : bool, optional
        For ``"fsdh"``, ``"mfdrrs"`` and ``"handr"``, whether to follow the paper step for step.
    theta : float, optional
        For ``"mfdrrs"``, exclude the attributes whose MFDR is lower than this.
    tau : float, optional
        For ``"mfdrrs"`` as published, stop at a gain in γ below this; 0.001 by default.
    alpha : float, optional
        For ``"mfdrrs"`` as published, stop at an attribute whose MFDR is below this share of the
        third quartile; 0.5 by default.
    weights : mapping from column to number, or one number for each attribute, optional
        For ``"minimum"`` and ``"exhaustive"``, the cost of each attribute; 1 by default.
    time_limit : float, optional
        For those two methods, the seconds after which to take the best reduct so far.
    include, exclude : columns, optional
        The attributes that are always chosen, and those that never are.
    epsilon : float, optional
        Give up at most this share of what all attributes gain over none.
    max_attributes : int, optional
        Stop at this many attributes, whatever the score.
    nominal : columns or "all", optional
        The columns that hold categories. They are never discretised or taken for identifiers, and
        ordered methods require a match on them. ``"all"`` only turns off discretisation and the
        detection of identifiers.
    numeric : columns, optional
        The columns that hold measurements, even if they have few values or are written as text.
    ignore : columns, optional
        The columns to leave out. They still count in positions.
    order : mapping from column to list, optional
        The values of a column from worst to best, for ordered methods.
    cost : columns, optional
        The columns in which less is better.
    discretize : "mdlp", int, list of cuts, or a mapping from column to those, default "mdlp"
        How nominal methods cut measurements: by the minimum description length principle, into that
        many quantile bins, or at the given cuts.
    backend : {"numpy", "cupy", "torch"}, optional
        The array library to compute with; by default that of the input.
    device : str or device, optional
        Where to compute, such as ``"cuda:1"``; by default where the input is.

    Attributes
    ----------
    reduct_ : Reduct
        The result of the method on the training rows.
    support_ : boolean array of shape (n_features,)
        Which columns are kept.

    Examples
    --------
    >>> X, y = reducts.datasets.make_ordered(200, 8)
    >>> reducts.ReductSelector("drsa").fit(X, y).get_feature_names_out().tolist()
    ['x0', 'x1', 'x2']
    """

    method: MethodName = "auto"
    _: KW_ONLY
    measure: MeasureName | UserMeasure | None = None
    radius: float | None = None
    significance: float | None = None
    as_published: bool | None = None
    theta: float | None = None
    tau: float | None = None
    alpha: float | None = None
    weights: Weights = None
    time_limit: float | None = None
    include: ColumnNames | None = None
    exclude: ColumnNames | None = None
    epsilon: float | None = None
    max_attributes: int | None = None
    nominal: ColumnNames | None = None
    numeric: ColumnNames | None = None
    ignore: ColumnNames | None = None
    order: Orders | None = None
    cost: ColumnNames | None = None
    discretize: Discretize = "mdlp"
    backend: BackendName = None
    device: Device = None

    def fit(
        self, X: object, y: object, sample_weight: object = None, groups: object = None
    ) -> Self:
        """Choose the columns.

        Parameters
        ----------
        X : array, sparse matrix or data frame of shape (rows, columns)
            The training rows. They may hold text and missing values.
        y : array of shape (rows,)
            The decision of each row.
        sample_weight : array of shape (rows,), optional
            The importance of each row, as for `Table`. Only the ratios matter.
        groups : array of shape (rows,), optional
            The person, firm or day that each row belongs to, as for `Table`.

        Returns
        -------
        ReductSelector
            This selector, fitted.
        """
        X = shaped(X)
        validate_data(self, X, y, skip_check_array=True)
        table_options, options = split_options(self)
        table_options |= {"sample_weight": sample_weight, "groups": groups}
        table = make_table(X, y, self.backend, self.device, None, **table_options)
        self.reduct_ = reduce(table, **options)
        self.support_ = np.isin(np.arange(self.n_features_in_), self.reduct_.indices)
        return self

    def transform(self, X: Array) -> Array:
        """Keep only the chosen columns.

        Parameters
        ----------
        X : array, sparse matrix or data frame of shape (rows, columns)
            Rows with the columns that `fit` saw.

        Returns
        -------
        array, sparse matrix or data frame of shape (rows, chosen columns)
            The chosen columns of `X`, in their original order and with their original values.
        """
        check_is_fitted(self)
        output = getattr(self, "_sklearn_output_config", {}).get(
            "transform", get_config()["transform_output"]
        )
        # Scikit-learn would convert the frame to one array, and if it holds text, its numeric
        # columns would lose their types.
        stays_a_frame = is_frame(X) and output != "default"
        if not (stays_a_frame or is_foreign_array(X)):
            return super().transform(shaped(X))
        validate_data(self, X, reset=False, skip_check_array=True)
        chosen = self.get_support(indices=True).tolist()
        if not stays_a_frame:
            return take_columns(X, chosen)
        frame = nw.from_native(X, eager_only=True)[:, chosen]
        return frame.to_polars() if output == "polars" else frame.to_pandas()

    def _get_support_mask(self) -> NDArray[np.bool_]:
        check_is_fitted(self)
        return self.support_

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        tags.input_tags.allow_nan = tags.input_tags.sparse = tags.input_tags.categorical = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


def split_options(estimator: BaseEstimator) -> tuple[dict[str, Any], dict[str, Any]]:
    """Split the parameters that are not None into those for `Table` and those for the method."""
    options = {
        k: value for k, value in estimator.get_params(deep=False).items() if value is not None
    }
    return {key: options.pop(key) for key in _TABLE_OPTIONS if key in options}, options


def shaped(X: Array) -> Array:
    """Check that `X` is a matrix. Frames and Torch, CuPy or Dask arrays pass through unchecked."""
    if is_frame(X) or is_foreign_array(X) or is_dask(X):
        return X
    X = as_array(X) if isinstance(X, list | tuple | np.ndarray) else X
    return check_array(X, **_SHAPE_ONLY)
