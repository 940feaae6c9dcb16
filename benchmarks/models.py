"""Rule lists and scorecards on rows that they have not seen, beside LightGBM and RuleFit."""

import time
import warnings
from typing import NamedTuple

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from sklearn.metrics import r2_score, roc_auc_score
from threadpoolctl import threadpool_limits

import reducts

from .selection import numbered
from .selection_tables import continuous_tables, folds, is_junk, other_tables, real_tables
from .timing import geometric_mean, seconds, times

SHUFFLES = 10
_WARM_UP = pd.DataFrame({"x": np.arange(60) % 6}), np.arange(60) % 6 // 3


class Fitted(NamedTuple):
    predict: object
    """Gives the probability of each class, or the number."""
    conditions: int
    junk: int = 0


def ours(learn):
    def fit(X, y):
        model = learn(X, y)
        columns = [it.column for line in model for it in line.conditions]
        predict = model.predict_proba if model.classes else model.predict
        return Fitted(predict, len(columns), sum(map(is_junk, columns)))

    return fit


def lightgbm(X, y):
    """As many rounds as help on a fifth of the training rows. The default settings do worse."""
    from lightgbm import LGBMClassifier, LGBMRegressor, early_stopping

    kind = LGBMRegressor if y.dtype == float else LGBMClassifier
    X, held = numbered(X), np.arange(len(y)) % 5 == 0
    size = {"num_leaves": 8 if y.max() == 1 else 15, "learning_rate": 0.05, "n_estimators": 2000}
    caution = {"reg_lambda": 1, "cat_smooth": 50, "min_data_per_group": 200}
    model = kind(**size, **caution, n_jobs=1, verbose=-1)
    stop = early_stopping(20, verbose=False)
    model.fit(X[~held], y[~held], eval_set=[(X[held], y[held])], callbacks=[stop])
    predict = model.predict if y.dtype == float else model.predict_proba
    splits = model.booster_.feature_importance("split").sum()
    return Fitted(lambda new: predict(numbered(new)), splits)


def rulefit(X, y):
    from imodels import RuleFitClassifier

    medians = X.median(numeric_only=True)

    def plain(frame):
        return pd.get_dummies(frame.fillna(medians)).to_numpy(float)

    model = RuleFitClassifier(random_state=0).fit(plain(X), y)
    conditions = sum(rule.count(" and ") + 1 for rule in model._get_rules().query("coef != 0").rule)
    return Fitted(lambda new: model.predict_proba(plain(new)), conditions)


LEARNERS = {
    "`rules`": ours(reducts.rules),
    "`scorecard`": ours(reducts.scorecard),
    "LightGBM": lightgbm,
    "RuleFit": rulefit,
}


def tried(fit, X, y):
    """Accuracy, AUC or R², conditions, junk conditions and seconds, as means over the folds."""
    runs = []
    for train, test in folds(len(y)):
        learnt = X[train], y[train]
        with reducts.settings(threads=1), threadpool_limits(1), warnings.catch_warnings():
            warnings.simplefilter("ignore")
            if not runs:
                # The first call of a process imports, and fills caches.
                fit(*_WARM_UP)
            start = time.process_time()
            model = fit(*learnt)
            elapsed = time.process_time() - start
            said, truth = model.predict(X[test]), y[test]
        if y.dtype == float:
            scores = np.nan, r2_score(truth, said)
        else:
            aucs = [roc_auc_score(truth == label, shares) for label, shares in enumerate(said.T)]
            scores = 100 * np.mean(said.argmax(1) == truth), np.mean(aucs)
        runs.append([*scores, max(model.conditions, 1), model.junk, elapsed])
    return np.mean(runs, 0)


def ranking_models(out, options):
    fifteen, others = list(real_tables(options.data)), list(other_tables(options.data))
    binary = [name for name, _, y in fifteen + others if y.max() == 1]
    jobs = {
        (learner, name): delayed(tried)(fit, X, y)
        for name, X, y in fifteen + others
        for learner, fit in LEARNERS.items()
        if learner != "RuleFit" or name in binary
    }
    found = dict(zip(jobs, Parallel(n_jobs=-1)(jobs.values()), strict=True))
    sets = {
        "The eleven others": [name for name, *_ in others],
        "All 22 with two classes": binary,
        "The fifteen": [name for name, *_ in fifteen],
    }
    out.table("Tables", "Model", "Accuracy", "AUC", "Conditions", "On junk", "Time")
    for title, names in sets.items():
        learners = [it for it in LEARNERS if all((it, name) in found for name in names)]
        card_time = geometric_mean([found["`scorecard`", name][4] for name in names])
        for at, learner in enumerate(learners):
            accuracy, auc, sizes, junk, spent = np.array([found[learner, it] for it in names]).T
            elapsed, is_ours = geometric_mean(list(spent)), learner.startswith("`")
            out.row(
                *(title * (not at), learner, f"{accuracy.mean():.1f}", f"{auc.mean():.3f}"),
                *(f"{geometric_mean(list(sizes)):,.1f}", f"{junk.mean():.2f}" * is_ours),
                f"{seconds(elapsed)} ({times(elapsed / card_time)})",
            )


def shuffled_models(out, options):
    tables = [*real_tables(options.data), *other_tables(options.data)]
    alarms = {reducts.rules: 0, reducts.scorecard: 0}
    for at, (_, X, y) in enumerate(tables):
        for seed in range(SHUFFLES):
            shuffled = np.random.default_rng([at, seed]).permutation(y)
            for learn in alarms:
                alarms[learn] += bool(learn(X, shuffled))
    out.text(
        f"With the labels of these {len(tables)} tables shuffled, {len(tables) * SHUFFLES} runs "
        "give any rule in {}, and any term in {}.".format(*alarms.values())
    )


def continuous_models(out, options):
    out.table("Table", "`scorecard`'s R²", "Conditions", "Time", "LightGBM's R²", "Splits", "Time")
    scores = []
    for name, X, y in continuous_tables():
        runs = [tried(LEARNERS[learner], X, y) for learner in ("`scorecard`", "LightGBM")]
        cells = [(f"{run[1]:.3f}", f"{run[2]:,.0f}", seconds(run[4])) for run in runs]
        out.row(name, *cells[0], *cells[1])
        scores.append([run[1] for run in runs])
    card, boosted = (f"**{mean:.3f}**" for mean in np.mean(scores, 0))
    out.row("**Mean**", card, "", "", boosted, "", "")
