"""What the defaults cost in accuracy, with discretisation and selection inside the folds."""

import numpy as np
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC

import reducts


def cross_validated(methods, path, repeats):
    """For each method and then all attributes: KNN's accuracy, SVM's, and the size."""
    models = {"knn": KNeighborsClassifier(), "svm": SVC()}
    studies = [
        reducts.compare(methods, path, folds=5, classifiers=models, seed=seed)
        for seed in range(repeats)
    ]
    return np.mean([study.summary()[["knn", "svm", "size"]] for study in studies], axis=0)


def accuracy(out, options):
    out.table("Table", "All attributes", "`fsdh`", "`mfdrrs`", "Attributes")
    for name in ("wine", "wdbc", "glass", "ionosphere"):
        if not (path := options.data / f"{name}.csv").exists():
            out.row(name, "absent", "", "", "")
            continue
        means = cross_validated(["fsdh", "mfdrrs"], path, 10)
        *chosen, everything = 100 * means[:, :2].mean(axis=1)
        cells = [f"{percent:.1f} ({percent - everything:+.1f})" for percent in chosen]
        out.row(name, f"{everything:.1f}", *cells, ", ".join(f"{size:.1f}" for size in means[:, 2]))
