"""The results of `compare`, with their rank tests, summary table and plot.

The *controls* are the two baselines of every comparison: all attributes, and a random set of the
same size as a method's choice.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from .._backend.choice import require
from .._pickling import pickled_by_name
from .._report.display import Printout, figure
from .._report.plot import new_axes
from .._table.shown import Axes, Shown

ALL_ATTRIBUTES = "all attributes"
"""The label of the control that keeps every attribute."""

# pandas can escape LaTeX too, but it misses <, >, | and what follows a line break.
_LATEX = str.maketrans(
    {character: "\\" + character for character in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "\n": " "}
    # At the start of a row, LaTeX would read these as arguments of the preceding line break.
    | {"[": "{[}", "*": "{*}"}
)


@pickled_by_name
@dataclass(frozen=True)
class Friedman:
    """Rank tests of several methods over several tables, as `Comparison.friedman` returns them.

    Attributes
    ----------
    ranks : dict
        Each method's mean rank over the tables; 1 is best.
    chi_squared, p_value : float
        Friedman's statistic and its p-value, for the hypothesis that all methods perform alike.
        As in the HANDR paper, there is no correction for ties.
    f, f_p_value : float
        Iman and Davenport's less conservative statistic, and its p-value.
    critical_difference : float
        How far a method's mean rank must lie from that of one reference method for the two to
        differ significantly, by the Bonferroni–Dunn test.
    alpha : float
        The significance level of `critical_difference`.

    Notes
    -----
    For k methods with mean ranks R₁, ..., Rₖ on N tables::

        chi_squared         = 12 N / (k (k + 1)) · Σ (Rⱼ - (k + 1) / 2)²
        f                   = (N - 1) chi_squared / (N (k - 1) - chi_squared)
        critical_difference = q · √(k (k + 1) / (6 N))

    Here q is the value that a standard normal variable exceeds with probability
    ``alpha / (2 (k - 1))``.

    References
    ----------
    J. Demšar, "Statistical comparisons of classifiers over multiple data sets",
    Journal of Machine Learning Research 7, 2006.
    """

    ranks: dict[str, float]
    chi_squared: float
    p_value: float
    f: float
    f_p_value: float
    critical_difference: float
    alpha: float

    def differing_from(self, control: str) -> tuple[str, ...]:
        """Find the methods that differ significantly from a reference method.

        Parameters
        ----------
        control : str
            The label of the reference method, a key of `ranks`.

        Returns
        -------
        tuple of str
            The methods, better or worse, whose mean rank lies more than `critical_difference` from
            that of `control`.
        """
        if control not in self.ranks:
            raise ValueError(f"control must be one of {', '.join(self.ranks)}, not {control!r}")
        gaps = {method: abs(rank - self.ranks[control]) for method, rank in self.ranks.items()}
        return tuple(method for method, gap in gaps.items() if gap > self.critical_difference)


@pickled_by_name
@dataclass(frozen=True, eq=False, repr=False)
class Comparison(Shown):
    """The results of `compare`. Print it to see a summary.

    Attributes
    ----------
    results : pandas.DataFrame
        One row for each `table`, `method`, `fold` and `classifier`, with these further columns:

        - `accuracy`, `balanced_accuracy` and any other `scoring`, on the test rows;
        - the same with the prefix ``random_``, for a random set of attributes of the same size;
        - `attributes` and `size`, the names and the number of the chosen attributes;
        - `measure` and `score`, the method's own measure and its value;
        - `dependency`, the dependency degree of the chosen attributes on the training rows;
        - `seconds`, the time that the method took;
        - `error`, the message if the method failed, and otherwise empty.
    scoring : str
        The column of `results` that the summary and the rank tests use.
    """

    results: pd.DataFrame
    scoring: str = "accuracy"

    def summary(self) -> pd.DataFrame:
        """Average the results over the folds.

        Returns
        -------
        pandas.DataFrame
            One row for each table and method. It holds the means of `size`, `score`, `dependency`
            and `seconds`, and each classifier's mean `scoring`. `random` is the mean `scoring` of
            the random sets, over all classifiers. `failed` and `empty` count the folds in which the
            method failed or chose nothing.
        """
        results, keys = self.results, ["table", "method"]
        per_fold = results.drop_duplicates([*keys, "fold"])
        per_fold = per_fold.assign(failed=per_fold["error"] != "", empty=per_fold["size"] == 0)
        by_method = per_fold.groupby(keys, sort=False)
        summary = by_method[["size", "score", "dependency", "seconds"]].mean()
        for classifier, rows in results.groupby("classifier", sort=False):
            summary[classifier] = rows.groupby(keys)[self.scoring].mean()
        summary["random"] = results.groupby(keys)[f"random_{self.scoring}"].mean()
        return summary.join(by_method[["failed", "empty"]].sum())

    def friedman(self, classifier: str | None = None, *, alpha: float = 0.1) -> Friedman:
        """Rank the methods on each table by `scoring`, and test whether they differ.

        The two controls, all attributes and the random sets, take no part. A method ranks last on a
        table where any of its folds failed. At least two methods and two tables are needed.

        Parameters
        ----------
        classifier : str, optional
            The label of the classifier whose results are ranked; by default the mean over all.
        alpha : float, default 0.1
            The significance level of the critical difference.

        Returns
        -------
        Friedman
            The mean ranks, the test statistics and the critical difference.

        References
        ----------
        J. Demšar, "Statistical comparisons of classifiers over multiple data sets",
        Journal of Machine Learning Research 7, 2006.
        """
        results = self.results[self.results["method"] != ALL_ATTRIBUTES]
        if classifier is not None:
            if classifier not in (known := list(results["classifier"].unique())):
                raise ValueError(
                    f"classifier must be one of {', '.join(known)}, not {classifier!r}"
                )
            results = results[results["classifier"] == classifier]
        keys = [results["table"], results["method"]]
        accuracy = results[self.scoring].fillna(-np.inf).groupby(keys)
        # Rounded, so that equal accuracies tie whatever the order of summation.
        means = accuracy.mean().round(12).unstack()[results["method"].unique()]
        tables, methods = means.shape
        if tables < 2 or methods < 2 or not 0 < alpha < 1:
            raise ValueError(
                "the Friedman test needs two methods, two tables, and alpha between 0 and 1"
            )
        ranks = means.rank(axis=1, ascending=False, na_option="bottom").mean()
        scale = methods * (methods + 1) / (6 * tables)
        chi_squared = float(2 * ((ranks - (methods + 1) / 2) ** 2).sum() / scale)
        rest = tables * (methods - 1) - chi_squared
        f = (tables - 1) * chi_squared / rest if rest > 1e-9 else math.inf
        p_value = float(stats.chi2.sf(chi_squared, methods - 1))
        f_p_value = float(stats.f.sf(f, methods - 1, (methods - 1) * (tables - 1)))
        difference = float(stats.norm.isf(alpha / (2 * (methods - 1))) * math.sqrt(scale))
        return Friedman(ranks.to_dict(), chi_squared, p_value, f, f_p_value, difference, alpha)

    def to_latex(self) -> str:
        """Format the summary as a LaTeX table.

        Returns
        -------
        str
            A ``tabular`` environment, which needs the booktabs package.
        """
        report = self._printout()
        rows = report.header, *report.lines
        header, *lines = ([cell.translate(_LATEX) for cell in row] for row in rows)
        layout = "ll" + "r" * (len(header) - 2)
        return str(pd.DataFrame(lines, columns=header).to_latex(index=False, column_format=layout))

    def plot(self, classifier: str | None = None, *, alpha: float = 0.1, ax: Axes = None) -> Axes:
        """Draw the critical-difference diagram of the methods' mean ranks.

        A bar joins methods whose mean ranks lie within the critical difference of each other.

        Parameters
        ----------
        classifier : str, optional
            The label of the classifier whose results are ranked; by default the mean over all.
        alpha : float, default 0.1
            The significance level of the critical difference.
        ax : matplotlib.axes.Axes, optional
            The axes to draw on; by default those of a new figure.

        Returns
        -------
        matplotlib.axes.Axes
            The axes that hold the diagram.
        """
        test = self.friedman(classifier, alpha=alpha)
        ax = new_axes(8, 1.4 + 0.2 * len(test.ranks)) if ax is None else ax
        ranks = pd.Series(test.ranks)
        close = np.abs(ranks.to_numpy()[:, None] - ranks.to_numpy()) <= test.critical_difference
        require("scikit_posthocs", "studies").critical_difference_diagram(
            ranks,
            pd.DataFrame(close.astype(float), ranks.index, ranks.index),
            ax=ax,
            label_fmt_left="{label} ({rank:.2f})",
            label_fmt_right="({rank:.2f}) {label}",
            label_props={"parse_math": False},
        )
        difference = f"critical difference {test.critical_difference:.3f} at α = {alpha:g}"
        ax.set_title(f"Mean rank; {difference}")
        return ax

    def _printout(self) -> Printout:
        summary = self.summary()
        balanced = self.results.groupby(["table", "method"])["balanced_accuracy"].mean()
        summary.insert(summary.shape[1] - 2, "balanced accuracy", balanced)
        summary = summary.reset_index()

        def cell(column: str, value: Any) -> str:
            if isinstance(value, str | int):
                return str(value)
            if math.isnan(value):
                return "-"
            digits = 1 if column == "size" else 3
            return figure(round(value, 3)) if column == "score" else f"{value:.{digits}f}"

        lines = [list(map(cell, summary.columns, row)) for row in summary.itertuples(index=False)]
        failures = self.results[self.results["error"] != ""].drop_duplicates(["table", "method"])
        notes = [f"{it.method} failed on {it.table}: {it.error}" for it in failures.itertuples()]
        title = (
            f"Means over {self.results['fold'].nunique()} folds; the classifiers' {self.scoring}"
        )
        return Printout(title, list(summary.columns), lines, notes)
