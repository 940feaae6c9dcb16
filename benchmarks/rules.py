"""Decision rules, against Weka's learners and scikit-learn's tree."""

import json
import subprocess
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.model_selection import GridSearchCV
from sklearn.tree import DecisionTreeClassifier

import reducts
from reducts import Table, rules

from .selection_tables import FOLDS, folds, is_junk, real_tables
from .timing import geometric_mean, peak, seconds, timed, times

SMALL = [
    "vote", "breast-cancer", "dermatology", "ionosphere", "wdbc", "soybean-large", "tic-tac-toe",
    "car", "kr-vs-kp", "splice", "mushroom", "nursery",
]  # fmt: skip
NUMERIC = {"dermatology", "ionosphere", "wdbc", "letter"}
WEKA = Path("/usr/share/java/weka.jar")
# Rules and conditions at 0, and accuracy at 0.01, of ruleLearn 0.24.3.
RULELEARN = {
    "ESL": (73, 161, 58.0),
    "breast-cancer-wisconsin": (28, 71, 95.6),
    "windsor": (131, 427, 51.5),
    "ERA": (25, 57, 19.5),
    "LEV": (44, 126, 51.8),
    "SWD": (31, 90, 50.9),
    "car": (66, 270, 97.5),
}


def shuffle(rows, seed=0):
    return np.random.default_rng(seed).permutation(rows)


def public(folder, name, seed):
    """The decision is last, and a missing category is a value of its own."""
    frame = pd.read_csv(next(folder.glob(f"{name}.csv*")), keep_default_na=False, na_values=[""])
    frame = frame.iloc[shuffle(len(frame), seed)].reset_index(drop=True)
    frame.columns = [f"x{at}" for at in range(frame.shape[1])]
    words = frame.columns[-1:] if name in NUMERIC else frame.columns
    codes = {c: frame[c].factorize(sort=True, use_na_sentinel=False)[0] for c in words}
    return frame.assign(**{c: pd.Categorical([f"v{code}" for code in codes[c]]) for c in codes})


def conditions(found):
    return sum(len(rule.conditions) for rule in found)


def accuracy(table, count=5, **options):
    rows, right = np.arange(len(table)), []
    for fold in range(count):
        found = rules(table.take(rows % 5 != fold), **options)
        held = table.take(rows % 5 == fold)
        right += list(found.predict(held) == np.array(held.classes, object)[held.labels])
    return 100 * np.mean(right)


def ours(count, frames):
    """Like `weka`."""

    def row(frame):
        table = Table(frame, target=-1)
        learnt = table.take(np.arange(len(table)) % 5 != 0) if count else table
        with reducts.settings(threads=1):
            found, elapsed = timed(partial(rules, learnt), budget=0.3)
        return accuracy(table, count) if count else np.nan, elapsed, conditions(found)

    return np.array(list(map(row, frames)))


def weka(learner, count, frames):
    """Accuracy, seconds and conditions for each table."""
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, f"{at}.arff") for at in range(len(frames))]
        for path, frame in zip(paths, frames, strict=True):
            kinds = {
                c: "{" + ",".join(frame[c].cat.categories) + "}"
                for c in frame.select_dtypes("category")
            }
            header = "".join(f"@attribute {c} {kinds.get(c, 'numeric')}\n" for c in frame)
            data = frame.to_csv(header=False, index=False, na_rep="?")
            path.write_text(f"@relation table\n{header}@data\n{data}")
        driver = Path(__file__).with_name("Weka.java")
        command = ["java", "-cp", WEKA, driver, f"weka.classifiers.rules.{learner}", str(count)]
        output = subprocess.run([*command, *paths], capture_output=True, text=True, check=True)
    return np.array([line.split() for line in output.stdout.splitlines()], float)


def rule_peers(out, options):
    if not WEKA.exists() or not (options.data / "letter.csv.gz").exists():
        out.text("Not run: it needs Weka and the public tables.")
        return
    learners = {"`rules`": ours, "JRip": partial(weka, "JRip"), "PART": partial(weka, "PART")}
    shuffles = [[public(options.data, name, seed) for name in SMALL] for seed in range(3)]
    large = {name: public(options.data, name, 0) for name in ("letter", "connect-4")}
    out.table("Learner", "Accuracy, three shuffles", "Conditions", "Time", *large)
    our_times = {}
    for name, learn in learners.items():
        scores = ", ".join(f"{learn(5, frames)[:, 0].mean():.1f}" for frames in shuffles)
        _, elapsed, sizes = (geometric_mean(list(c)) for c in learn(0, shuffles[0]).T)
        cells = [f"{seconds(elapsed)} ({times(elapsed / our_times.setdefault('', elapsed))})"]
        for title, frame in large.items():
            if (name, title) == ("JRip", "connect-4"):
                cells.append("not run: it takes minutes")
                continue
            ((score, elapsed, size),) = learn(1, [frame])
            ratio = times(elapsed / our_times.setdefault(title, elapsed))
            cells.append(f"{score:.1f}, {size:,.0f} conditions, {seconds(elapsed)} ({ratio})")
        out.row(name, scores, f"{sizes:.0f}", *cells)


def rule_trees(out, options):
    out.table(
        "Table", "Commonest class", "Tree", "`rules`", "Tree's conditions", "`rules`' conditions"
    )
    grid, results, junk = {"ccp_alpha": [0, 1e-4, 3e-4, 1e-3, 3e-3, 0.01, 0.03]}, [], []
    for name, X, y in real_tables(options.data):
        dummies, runs = pd.get_dummies(X).to_numpy(np.float32), []
        for train, test in folds(len(y)):
            search = GridSearchCV(DecisionTreeClassifier(random_state=0), grid, cv=3, n_jobs=-1)
            tree = search.fit(dummies[train], y[train]).best_estimator_
            found = rules(X[train], y[train])
            junk += [c.column for rule in found for c in rule.conditions if is_junk(c.column)]
            commonest = np.bincount(y[train]).argmax()
            said = commonest, tree.predict(dummies[test]), found.predict(X[test])
            scores = [100 * np.mean(y[test] == labels) for labels in said]
            runs.append([*scores, _depths(tree.tree_), conditions(found)])
        results.append(np.mean(runs, 0))
        out.row(
            name, *(f"{v:.1f}" for v in results[-1][:3]), *(f"{v:,.0f}" for v in results[-1][3:])
        )
    means = np.mean(results, 0)
    out.row("**Mean**", *(f"**{v:.1f}**" for v in means[:3]), *(f"**{v:,.0f}**" for v in means[3:]))
    junk_share = len(junk) / (FOLDS * len(results) * means[4])
    sizes = (geometric_mean([1 + row[at] for row in results]) for at in (3, 4))
    out.text(
        "The geometric means of one more than the conditions are {:.0f} and {:.0f}. ".format(*sizes)
        + f"Of all conditions, {junk_share:.1%} are on junk columns, "
        f"{junk.count('junk_postcode')} of them on the postcode."
    )


def _depths(tree):
    """The conditions of a tree that is read as one rule for each leaf."""
    return (tree.compute_node_depths() - 1)[tree.children_left < 0].sum()


def _ordered(folder, name):
    if name == "windsor":
        table = reducts.read(folder / "raw" / "windsor.isf")
    else:
        frame = pd.read_csv(folder / f"{name}.csv")
        order = json.loads((folder / "car.order.json").read_text()) if name == "car" else None
        table = Table(frame.fillna(frame.median(numeric_only=True)), target=-1, order=order)
    return table.take(shuffle(len(table)))


def rule_orders(out, options):
    if not (options.data / "ESL.csv").exists():
        out.text("Not run: it needs the public tables.")
        return
    out.table("Table", "Rules, conditions", "ruleLearn's", "Time", "Accuracy", "ruleLearn's")
    scores = []
    for name, (count, size, theirs) in RULELEARN.items():
        table = _ordered(options.data, name)
        found, elapsed = timed(partial(rules, table, method="domlem", threshold=0), budget=0.3)
        scores.append([accuracy(table, method="domlem"), theirs])
        counts = f"{len(found)}, {conditions(found)}", f"{count}, {size}"
        out.row(name, *counts, seconds(elapsed), *(f"{score:.1f}" for score in scores[-1]))
    out.row("**Mean**", "", "", "", *(f"**{score:.1f}**" for score in np.mean(scores, 0)))


def rule_scoring(out, options):
    out.table("1,000,000 rows", "Rules", "Fit", "Its memory", "`predict`", "A tree's `predict`")
    generator = np.random.default_rng(0)
    X = generator.normal(size=(1_000_000, 20))
    y = X[:, 0] * X[:, 1] + X[:, 2] + np.abs(X[:, 3]) + generator.normal(size=len(X)) / 2 > 1
    cases = {
        "20 floats": (X, y),
        "the same in a frame": (pd.DataFrame(X).add_prefix("x"), y),
        "50 codes": reducts.datasets.make_nominal(1_000_000, 50),
    }
    for name, (X, y) in cases.items():
        found, fitting = timed(partial(rules, X, y), least=1)
        tree = DecisionTreeClassifier(max_leaf_nodes=len(found) + 1).fit(X[:50_000], y[:50_000])
        elapsed, theirs = (timed(partial(model.predict, X))[1] for model in (found, tree))
        cells = seconds(fitting), peak(partial(rules, X, y)), seconds(elapsed)
        out.row(name, f"{len(found):,}", *cells, f"{seconds(theirs)} ({times(theirs / elapsed)})")
