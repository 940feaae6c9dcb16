"""Every public result is identical, floats included, on every backend and at any tile size."""

from itertools import islice

import numpy as np
import pytest

import reducts
from reducts._backend.base import fetch

pytestmark = pytest.mark.identical
EXACT_MEASURES = "conflicts", "dependency", "wind", "inversions", "quality"
ON_NUMPY = {}


def everything(table, options):
    methods = [method for method in reducts.METHODS if method not in ("minimum", "exhaustive")]
    found = {method: reducts.reduce(table, method=method, **options) for method in methods}
    hashed = reducts.discernibility_hash(table, **options)
    found["arrays"] = [
        fetch(array)
        for array in (
            hashed.keys,
            hashed.counts,
            reducts.mfdr(table, **options),
            reducts.dominance_sums(table, **options),
        )
    ]
    for measure in EXACT_MEASURES:
        asked = {"measure": measure, **options}
        found[measure] = (
            reducts.greedy(table, epsilon=0.01, **asked),
            list(islice(reducts.all_reducts(table, **asked), 5)),
            reducts.verify(table, subset=table.attributes[:2], **asked),
            reducts.core(table, **asked),
        )
    for ordered in (False, True):
        sets = reducts.approximations(
            table, subset=table.attributes[:3], ordered=ordered, **options
        )
        found[ordered] = [fetch(part.boundary) for part in (sets.classes or sets.at_least).values()]
    found["report"] = reducts.conflict_report(table, **options)
    found["models"] = reducts.rules(table, **options), reducts.scorecard(table, **options)
    found["ranking"] = reducts.stable_ranking(table, resamples=2, shuffles=2, **options)
    found["scores"] = [
        score(table, **options) for score in (reducts.dependency, reducts.wind, reducts.quality)
    ]
    return found | {"cuts": table.cuts}


def minima(table, options):
    """Apart from the rest, since these need SciPy."""
    found = [reducts.minimum_reduct(table, measure=name, **options) for name in EXACT_MEASURES]
    return [*found, reducts.reduce(table, method="exhaustive", **options)]


def generated():
    X, y = reducts.datasets.make_ordered(150, 9, ranks=5, missing=0.03, noise=0.1)
    X[:, 1::4] += np.random.default_rng(0).random((150, 2))
    return reducts.Table(X, y, cost=[3], nominal=[8])


@pytest.mark.parametrize("tile", [None, 1 << 10])
@pytest.mark.parametrize("name", ["generated", "wine", "breast-cancer-wisconsin"])
@pytest.mark.parametrize("results", [everything, minima])
def test_all_results(on, request, results, name, tile):
    if name != "generated":
        on.skip_if_slow()
    make = generated if name == "generated" else lambda: request.getfixturevalue("public")(name)
    if (results, name) not in ON_NUMPY:
        with reducts.settings(threads=1):
            ON_NUMPY[results, name] = results(make(), {})
    with reducts.settings(tile=tile):
        assert results(make(), on.options) == ON_NUMPY[results, name]
