"""`RuleClassifier`, the scikit-learn classifier that wraps `rules`."""

from dataclasses import KW_ONLY, dataclass
from typing import Any, Literal

from .._backend.base import Device
from .._backend.choice import BackendName
from .._models.induction import rules
from .._models.inputs import ClassWeight
from .._models.rule import RuleMethod
from .._models.rule_set import RuleSet
from .._pickling import pickled_by_name
from .._table.options import ColumnNames, Discretize, Orders
from .._table.table import Table
from .base import ModelClassifier


@pickled_by_name
@dataclass(repr=False, eq=False)
class RuleClassifier(ModelClassifier):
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
    class_weight : "balanced" or mapping from class to number, optional
        The price of getting a row of each class wrong. It moves the class that `predict` names, and
        no probability.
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
    class_weight: ClassWeight = None
    nominal: ColumnNames | None = None
    numeric: ColumnNames | None = None
    ignore: ColumnNames | None = None
    order: Orders | None = None
    cost: ColumnNames | None = None
    discretize: Discretize = "mdlp"
    backend: BackendName = None
    device: Device = None

    def _learn(self, table: Table, options: dict[str, Any]) -> None:
        self.rules_ = rules(table, **options)

    @property
    def _predictor(self) -> RuleSet:
        return self.rules_
