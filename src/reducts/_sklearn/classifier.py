"""`RuleClassifier`, the scikit-learn classifier that wraps `rules`."""

from dataclasses import KW_ONLY, dataclass
from typing import Any, Literal, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import assert_all_finite
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, column_or_1d, validate_data

from .._backend.base import Array, Device, to_host
from .._backend.choice import BackendName
from .._backend.host import is_foreign_array
from .._models.induction import rules
from .._models.rule import RuleMethod
from .._pickling import pickled_by_name
from .._table.inputs import is_frame
from .._table.options import ColumnNames, Discretize, Orders
from .._table.table import make_table
from .selector import shaped, split_options


@pickled_by_name
@dataclass(repr=False, eq=False)
class RuleClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A scikit-learn classifier that predicts by decision rules.

    Text and missing values need no preparation.

    Parameters
    ----------
    method : {"covering", "lem2", "local", "domlem"}, default "covering"
        How to induce the rules. ``"covering"`` gives a short list that tolerates noise, in which
        the first matching rule decides. ``"lem2"`` and ``"local"`` cover the approximations of each
        class exactly, and vote. ``"domlem"`` gives at-least and at-most rules for an ordered table.
    subset : columns or Reduct, optional
        The attributes to use; by default all, or for ``"local"`` the reduct that `fsdh` finds.
    max_rules : int, optional
        The most rules to give.
    max_length : int, optional
        The most conditions in one rule.
    min_support : int, default 1
        The fewest training rows that a rule must get right.
    kind : {"certain", "possible"}, optional
        For ``"lem2"`` and ``"local"``, cover only the lower or only the upper approximations.
    threshold : float, optional
        For ``"domlem"``, the share of the rows outside a union of classes that a rule may cover:
        0.01 by default, and 0 for classical rules.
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
    rules_ : RuleSet
        The induced rules. Print them to read them.
    classes_ : array of shape (classes,)
        The classes in sorted order, which is that of the columns of `predict_proba`.

    Examples
    --------
    >>> X, y = reducts.datasets.make_nominal(1000, 8, relevant=1, noise=0)
    >>> reducts.RuleClassifier().fit(X, y).score(X, y)
    1.0
    """

    method: RuleMethod = "covering"
    _: KW_ONLY
    subset: ColumnNames | None = None
    max_rules: int | None = None
    max_length: int | None = None
    min_support: int = 1
    kind: Literal["certain", "possible"] | None = None
    threshold: float | None = None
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
        """Induce the rules.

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
        RuleClassifier
            This classifier, fitted.
        """
        validate_data(self, X := shaped(X), y, skip_check_array=True)
        labels = column_or_1d(to_host(y) if is_foreign_array(y) else y, warn=True)
        if labels.dtype.kind == "f":
            assert_all_finite(labels, input_name="y")
            check_classification_targets(labels)
        table_options, options = split_options(self)
        table_options |= {"sample_weight": sample_weight, "groups": groups}
        # A series is passed as it is, so that it keeps its name and its order of classes.
        table = make_table(
            X, y if is_frame(y) else labels, self.backend, self.device, None, **table_options
        )
        table._stored.encoder.require_classes()
        self.rules_ = rules(table, **options)
        self.classes_ = np.sort(np.asarray(self.rules_.classes, dtype=labels.dtype))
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
        found = self.rules_.predict(X, backend=self.backend, device=self.device)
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
        shares = self.rules_.predict_proba(X, backend=self.backend, device=self.device)
        return shares[:, np.argsort(np.asarray(self.rules_.classes, dtype=self.classes_.dtype))]

    def _checked(self, X: object) -> object:
        """Check new rows against the training columns, and return them ready for the rules."""
        check_is_fitted(self)
        validate_data(self, X := shaped(X), reset=False, skip_check_array=True)
        # Scikit-learn pairs columns by position if only the new rows have names.
        return np.asarray(X) if is_frame(X) and not hasattr(self, "feature_names_in_") else X

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = tags.input_tags.categorical = True
        return tags
