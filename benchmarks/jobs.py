"""Choosing, inducing and scoring through each interface, at ten times the rows and the columns."""

import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import pandas as pd

import reducts
from reducts import ReductSelector, RuleClassifier

from .similarity import generated
from .timing import seconds, timed

SHAPES = [(2000, 12), (20_000, 12), (2000, 120)]


def _command(*words):
    subprocess.run([sys.executable, "-m", "reducts", *words], check=True, capture_output=True)


def _calls(X, y, folder):
    """For each job: from arrays, a frame, scikit-learn, a CSV and the command line."""
    frame, path, saved = pd.DataFrame(X).add_prefix("x"), folder / "in.csv", folder / "rules.json"
    frame.assign(y=y).to_csv(path, index=False)
    classifier = RuleClassifier().fit(frame, y)
    classifier.rules_.save(saved)

    def fitting(call, estimator, *words):
        direct = [partial(call, X, y), partial(call, frame, y), partial(estimator.fit, frame, y)]
        return [*direct, lambda: call(reducts.read(path)), partial(_command, *words, path)]

    def reducing(method):
        call = partial(reducts.reduce, method=method)
        return fitting(call, ReductSelector(method), "reduce", "--method", method)

    predict = classifier.rules_.predict
    return {
        **{method: reducing(method) for method in ("select", "neighbourhood", "fuzzy")},
        "rules": fitting(reducts.rules, RuleClassifier(), "rules"),
        "predict": [
            *(partial(predict, X), partial(predict, frame), partial(classifier.predict, frame)),
            lambda: predict(reducts.read(path)),
            partial(_command, "predict", saved, path, "--output", folder / "out.csv"),
        ],
    }


def whole_job(out, options):
    out.table("Job", "Floats", "Arrays", "pandas", "scikit-learn", "CSV", "Command line")
    for rows, columns in SHAPES:
        with tempfile.TemporaryDirectory() as folder:
            for name, calls in _calls(*generated(rows, columns), Path(folder)).items():
                elapsed = (timed(call, budget=0.2, least=2)[1] for call in calls)
                out.row(f"`{name}`", f"{rows:,} × {columns}", *map(seconds, elapsed))
