"""Rough-set attribute reduction on NumPy, CuPy and Torch.

Given a table and a decision, find a minimal set of columns that decides as well as all of them.
"""

import importlib
from typing import TYPE_CHECKING, Any

from . import datasets
from ._backend.choice import require as _require
from ._backend.choice import settings
from ._files.read import read
from ._methods.approximations import Approximation, Approximations, approximations
from ._methods.catalogue import METHODS, reduce
from ._methods.exact import Verdict, all_reducts, core, minimum_reduct, verify
from ._methods.greedy import dependency, greedy
from ._models.induction import rules
from ._models.loading import load
from ._models.rule import Condition, Rule
from ._models.rule_set import RuleSet
from ._models.scorecard import Scorecard, scorecard
from ._models.term import Term
from ._nominal.discernibility import DiscernibilityHash, discernibility_hash
from ._nominal.fsdh import fsdh
from ._nominal.mfdr import mfdr
from ._nominal.mfdrrs import mfdrrs
from ._nominal.stability import StableRanking, stable_ranking
from ._ordered.conflict_report import Conflict, ConflictReport, conflict_report
from ._ordered.dominance import dominance_sums
from ._ordered.drsa import drsa, quality
from ._ordered.handr import handr, wind
from ._ordered.incremental import IncrementalHANDR
from ._pickling import _blank as _blank
from ._pickling import pickled_by_name as _pickled_by_name
from ._report.report import Report, report
from ._search.result import Reduct, Selection, Step
from ._selection.select import select
from ._table.new_rows.concerns import NewRowsWarning
from ._table.table import Table
from ._version import __version__ as __version__

if TYPE_CHECKING:
    from ._sklearn.classifier import RuleClassifier as RuleClassifier
    from ._sklearn.scorecards import ScorecardClassifier as ScorecardClassifier
    from ._sklearn.scorecards import ScorecardRegressor as ScorecardRegressor
    from ._sklearn.selector import ReductSelector as ReductSelector
    from ._studies.comparison import Comparison as Comparison
    from ._studies.comparison import Friedman as Friedman
    from ._studies.running import compare as compare


__all__ = [
    "METHODS",
    "Approximation",
    "Approximations",
    "Condition",
    "Conflict",
    "ConflictReport",
    "DiscernibilityHash",
    "IncrementalHANDR",
    "NewRowsWarning",
    "Reduct",
    "Report",
    "Rule",
    "RuleSet",
    "Scorecard",
    "Selection",
    "StableRanking",
    "Step",
    "Table",
    "Term",
    "Verdict",
    "all_reducts",
    "approximations",
    "conflict_report",
    "core",
    "datasets",
    "dependency",
    "discernibility_hash",
    "dominance_sums",
    "drsa",
    "fsdh",
    "greedy",
    "handr",
    "load",
    "mfdr",
    "mfdrrs",
    "minimum_reduct",
    "quality",
    "read",
    "reduce",
    "report",
    "rules",
    "scorecard",
    "select",
    "settings",
    "stable_ranking",
    "verify",
    "wind",
]  # fmt: skip

for _public in map(globals().get, __all__):
    if isinstance(_public, type) and not issubclass(_public, Warning):
        _pickled_by_name(_public)

# These load scikit-learn or pandas, so they are imported on first use: module, needs, extra.
_ON_DEMAND = {
    "ReductSelector": ("_sklearn.selector", ["sklearn"], "sklearn"),
    "RuleClassifier": ("_sklearn.classifier", ["sklearn"], "sklearn"),
    "ScorecardClassifier": ("_sklearn.scorecards", ["sklearn"], "sklearn"),
    "ScorecardRegressor": ("_sklearn.scorecards", ["sklearn"], "sklearn"),
    "compare": ("_studies.running", ["sklearn", "pandas"], "studies"),
    "Comparison": ("_studies.comparison", ["scipy", "pandas"], "studies"),
    "Friedman": ("_studies.comparison", ["scipy", "pandas"], "studies"),
}


def __getattr__(name: str) -> Any:
    if name not in _ON_DEMAND:
        raise AttributeError(f"module 'reducts' has no attribute {name!r}")
    module, needs, extra = _ON_DEMAND[name]
    for library in needs:
        _require(library, extra)
    return getattr(importlib.import_module(f".{module}", __name__), name)


def __dir__() -> list[str]:
    return sorted([*__all__, *_ON_DEMAND])
