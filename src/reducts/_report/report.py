"""The public `report`, and the `Report` that it returns."""

import os
from pathlib import Path
from typing import Any

from .._backend.base import Device
from .._backend.choice import BackendName
from .._files.replacing import write_whole
from .._models.inputs import ClassWeight, check_classes
from .._models.rule import RuleMethod
from .._models.rule_set import RuleSet
from .._models.scorecard import Scorecard
from .._search.job import working
from .._search.result import Reduct
from .._table.options import ColumnNames
from .display import Printout
from .findings import Findings, findings
from .headline import headline
from .held_back import Options
from .page import page
from .rendering import rendered


class Report:
    """What predicts a decision, and how well. Save it as a web page, or show it in a notebook.

    Get one from `report`, rather than by calling this class.

    Parameters
    ----------
    found : Findings
        The models and their forecasts, in their internal form.
    source : str, optional
        The name of the table's file, for the top of the page.
    """

    def __init__(self, found: Findings, source: str = "") -> None:
        self._found, self._source = found, source

    def __repr__(self) -> str:
        return f"<Report on {self._found.table.target!r}>"

    def __str__(self) -> str:
        sentence, figures, cautions = headline(self._found)
        return Printout(sentence, [], figures, cautions).text()

    def _repr_html_(self) -> str:
        # In a frame, the page's styles and the notebook's leave each other alone.
        return rendered("frame.html", lines=page(self._found, self._source).splitlines())

    @property
    def scores(self) -> dict[str, dict[str, float]]:
        """The figures on rows held back, as ``scores[model][figure]``.

        The models are ``"rules"``, ``"scorecard"`` (up to 100 classes), and ``"guess"``, which
        always says the commonest class or the mean. For classes the figures are ``"accuracy"``,
        ``"balanced_accuracy"`` and ``"auc"``, each from 0 to 1. For a number they are ``"r2"`` and
        ``"typical_error"``, the median of the absolute errors.
        """
        return {name: dict(figures) for name, figures in self._found.scores.items()}

    @property
    def selection(self) -> Reduct:
        """The columns that were chosen from all rows."""
        return self._found.models.chosen

    @property
    def rules(self) -> RuleSet:
        """The rules that the page shows, which were learnt from all rows."""
        return self._found.models.rules

    @property
    def scorecard(self) -> Scorecard | None:
        """The scorecard that the page shows, or None if there are over 100 classes."""
        return self._found.models.scorecard

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the report as one HTML file, which needs no network.

        Parameters
        ----------
        path : str or path-like
            The file to write. It is written whole or not at all.
        """
        write_whole(Path(path), page(self._found, self._source).encode())


def report(
    X: object,
    y: object = None,
    *,
    include: ColumnNames | None = None,
    exclude: ColumnNames | None = None,
    max_attributes: int | None = None,
    method: RuleMethod = "covering",
    class_weight: ClassWeight = None,
    backend: BackendName = None,
    device: Device = None,
    **options: Any,
) -> Report:
    """Choose columns, learn rules and a scorecard from them, and test both on rows held back.

    Parameters
    ----------
    X : array, data frame or Table
        The attributes, in any form that `Table` takes, or a `Table`, which holds the decision too.
    y : array, optional
        The decision of each row: classes, or a continuous number. Leave it out if `X` is a `Table`.
    include, exclude : columns, optional
        The attributes to choose always, and never.
    max_attributes : int, optional
        The most attributes to choose.
    method : {"covering", "lem2", "local", "domlem"}, default "covering"
        The method of `rules`.
    class_weight : "balanced" or mapping from class to number, optional
        The price of getting a row of each class wrong, for both models.
    backend : {"numpy", "cupy", "torch"}, optional
        The array library to compute with; by default that of the input.
    device : str or device, optional
        Where to compute, such as ``"cuda:1"``; by default where the input is.
    **options
        The other options of `rules`, such as `max_rules`.

    Returns
    -------
    Report
        Call `Report.save` for the web page. Printing it gives the headline.

    Notes
    -----
    The rows are split into five folds, which part no group and no copies. The columns and both
    models are found afresh without each fold, and then tried on it. For a number, a rule predicts
    the mean of the training rows that it decides.

    Examples
    --------
    >>> X, y = reducts.datasets.make_ordered(2000, 6, classes=2, relevant=2, noise=0.1)
    >>> reducts.report(X, y).scores["scorecard"]["auc"] > 0.9
    True
    """
    with working("report", X, y, backend, device, continuous="keep") as job:
        check_classes(job.encoder, "a report", float("inf"))
        where = {"backend": backend, "device": device}
        limits = {"include": include, "exclude": exclude, "max_attributes": max_attributes}
        choosing = where | {name: it for name, it in limits.items() if it is not None}
        priced = where | {"class_weight": class_weight}
        inducing = priced | options | {"method": method}
        return Report(findings(job.table, job.on, Options(choosing, inducing, priced)))
