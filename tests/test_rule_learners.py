"""The learners' very rules: against plain references, and on concepts that were planted."""

from fractions import Fraction

import numpy as np
import pytest
import reference_rules

import reducts
from reducts import Table, rules
from reducts._models import sharpening


def pairs_of(rule):
    return tuple((int(it.column.removeprefix("x")), it.value) for it in rule.conditions)


@pytest.mark.parametrize("kind", ["certain", "possible"])
@pytest.mark.parametrize("seed", range(15))
def test_lem2_gives_the_rules_of_its_definition(kind, seed):
    generator = np.random.default_rng(seed)
    X = generator.choice(3, size=(60, 3 + seed % 3), p=[0.55, 0.3, 0.15])
    y = np.where(generator.random(60) < 0.2, generator.integers(3, size=60), X[:, :2].max(1))
    rows, right = list(map(tuple, X.tolist())), []
    for label in set(y.tolist()):
        classes_of = [set(y[(row == X).all(1)].tolist()) for row in X]
        holds = (lambda it, label=label: it == {label}) if kind == "certain" else {label}.issubset
        target = {row for row, classes in enumerate(classes_of) if holds(classes)}
        right += [(tuple(rule), label) for rule in reference_rules.lem2(rows, target)]
    found = rules(Table(X, y, nominal="all"), method="lem2", kind=kind)
    assert sorted((pairs_of(rule), rule.decision) for rule in found) == sorted(right)


@pytest.mark.parametrize("threshold", ["0", "0.03", "0.1"])
@pytest.mark.parametrize("seed", range(8))
def test_vc_domlem_gives_the_rules_of_its_definition(threshold, seed):
    X, y = reducts.datasets.make_ordered(
        70, 4, ranks=5, classes=3 + seed % 2, noise=0.15, seed=seed
    )
    found = rules(X, y, method="domlem", threshold=float(threshold))
    # The at-most rules are the at-least rules of the table turned upside down.
    for relation, sign in ((">=", 1), ("<=", -1)):
        right = reference_rules.vc_domlem(
            (sign * X).tolist(), (sign * y).tolist(), Fraction(threshold)
        )
        own = [
            (tuple((a, sign * value) for a, value in pairs_of(rule)), sign * rule.decision)
            for rule in found
            if rule.relation == relation
        ]
        assert sorted(own) == sorted(right)


def conjunctions(X):
    """Ten conditions."""
    terms = (
        (X[:, 0] > 5) & (X[:, 1] <= 3),
        (X[:, 2] > 6) & (X[:, 3] > 4),
        (X[:, 4] <= 2) & (X[:, 5] > 4) & (X[:, 6] <= 5),
        (X[:, 7] > 4) & (X[:, 8] <= 3) & (X[:, 9] > 4),
    )
    return np.any(terms, axis=0).astype(int)


def exceptions(X):
    """A list of seven conditions, in which each rule is true only below those before it."""
    premises = [
        (X[:, 0] > 7) & (X[:, 1] > 2),
        (X[:, 2] > 5) & (X[:, 3] <= 5),
        (X[:, 4] <= 4) & (X[:, 5] > 3),
        X[:, 6] > 6,
    ]
    return np.select(premises, [1, 2, 3, 1], 0)


@pytest.mark.parametrize(
    ("concept", "noise", "most_conditions"),
    [(conjunctions, 0, 10), (exceptions, 0, 7), (conjunctions, 0.1, 20), (exceptions, 0.1, 21)],
)
def test_a_planted_concept_comes_back_short(concept, noise, most_conditions):
    """Without noise it is as short as planted. With noise the bounds only keep it from growing."""
    sizes, accuracies = [], []
    for seed in range(5):
        generator = np.random.default_rng(seed)
        X, unseen = generator.integers(10, size=(2, 4000, 14))
        y = concept(X)
        y = np.where(generator.random(len(y)) < noise, generator.permutation(y), y)
        found = rules(X, y)
        sizes.append(sum(len(rule.conditions) for rule in found))
        accuracies.append(np.mean(found.predict(unseen) == concept(unseen)))
    assert np.mean(sizes) <= most_conditions
    assert np.mean(accuracies) >= 0.98


@pytest.mark.parametrize(
    ("mended", "spoilt", "moves"), [(5, 3, False), (30, 10, True), (1, 0, True), (3, 3, False)]
)
def test_a_threshold_moves_only_beyond_chance_or_if_it_spoils_nothing(mended, spoilt, moves):
    """Each row at the level above the threshold gains or loses one nat by a move."""
    table = Table({"x": list("abcde")}, [0, 0, 1, 1, 1], order={"x": list("abcde")})
    column = table._stored.encoder.columns[0]
    codes = np.array([1] * 9 + [2] * (mended + spoilt) + [3] * 9)
    benefits = np.array([1.0] * (9 + mended) + [-1.0] * (spoilt + 9))
    assert sharpening.best_threshold(column, (0, 4), 1, codes, benefits).high == 1 + moves
