"""The scikit-learn transformer."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import parametrize_with_checks

import reducts
from reducts import ReductSelector, RuleClassifier


@pytest.mark.filterwarnings("ignore:No features were selected")
@parametrize_with_checks(
    [
        ReductSelector(),
        ReductSelector("fsdh"),
        ReductSelector("drsa"),
        RuleClassifier(),
        RuleClassifier("lem2"),
        reducts.ScorecardClassifier(),
        reducts.ScorecardRegressor(),
    ]
)
def test_scikit_learns_own_checks(estimator, check):
    check(estimator)


def test_in_a_grid_search():
    X, y = reducts.datasets.make_ordered(300, 8, ranks=3, relevant=2)
    pipeline = make_pipeline(ReductSelector(), DecisionTreeClassifier())
    grid = {
        "reductselector__method": ["mfdrrs", "drsa", "minimum"],
        "reductselector__exclude": [None, [0]],
    }
    search = GridSearchCV(pipeline, grid, cv=3, error_score="raise").fit(X, y)
    restored = pickle.loads(pickle.dumps(search.best_estimator_))
    assert restored[0].get_support(indices=True).tolist() == [0, 1]
    assert restored.score(X, y) == 1


@pytest.mark.parametrize("library", [pd, pl])
def test_frames_with_text_and_gaps(library):
    columns = {"same": [True, True, True], "size": ["big", None, "small"], "debt": [1.5, 1.5, None]}
    frame, y = library.DataFrame(columns), ["a", "b", "c"]
    selector = ReductSelector(order={"size": ["small", "big"]}, nominal=["debt"]).fit(frame, y)
    assert selector.get_feature_names_out().tolist() == ["size"]
    assert selector.transform(frame)[::2].tolist() == [["big"], ["small"]]
    output = selector.set_output(transform=library.__name__).transform(frame)
    assert output.equals(frame[["size"]])
    with pytest.raises(ValueError, match="feature names"):
        selector.transform(frame[["debt", "size", "same"]])


def test_lists_keep_their_numbers():
    assert ReductSelector().fit_transform([["a", 1], ["a", 2]], [0, 1]).tolist() == [[1], [2]]


def test_arrays_stay_on_their_device(on):
    X, y = reducts.datasets.make_ordered(200, 6, ranks=3, relevant=2)
    reduced = ReductSelector("drsa").fit_transform(on.array(X), on.array(y))
    np.testing.assert_array_equal(on.host(reduced), X[:, :2])


@pytest.mark.parametrize("output", ["pandas", "polars"])
@pytest.mark.parametrize("library", [pd, pl])
def test_a_mixed_frame_keeps_its_types(library, output):
    frame = library.DataFrame({"word": list("aabb"), "whole": [1, 2, 1, 2], "part": [0.5, 1.5] * 2})
    selector = ReductSelector(include=[0, 1, 2]).set_output(transform=output)
    found = selector.fit_transform(frame, [0, 1, 2, 3])
    assert type(found).__module__.startswith(output)
    assert pl.DataFrame(found).dtypes == [pl.String, pl.Int64, pl.Float64]
