"""Twenty kinds of table in which no column says anything about the decision.

Each function takes a random generator, and gives the arguments and options of a `Table`.
"""

import numpy as np

KINDS = {}


def kind(title):
    return lambda make: KINDS.setdefault(title, make)


def _mixed(generator, rows):
    return np.c_[generator.normal(size=(rows, 6)), generator.integers([2, 3, 5, 9], size=(rows, 4))]


def _classes(generator, rows, share=0.5):
    return generator.random(rows) < share


def _zipf(generator, shape, levels):
    shares = 1 / np.arange(1, levels + 1)
    return generator.choice(levels, shape, p=shares / shares.sum())


def _panel(generator, sizes, share):
    """The class and some columns belong to the group; the other columns vary within it."""
    group = np.repeat(np.arange(len(sizes)), sizes)
    changes = generator.normal(size=(len(group), 10)) * [0, 0, 0.3, 1, 1, 3, 0, 0, 0, 0]
    X = _mixed(generator, len(sizes))[group] + changes
    return X, _classes(generator, len(sizes), share)[group], group


@kind("Plain, 1,000 rows")
def plain(generator):
    return _mixed(generator, 1000), _classes(generator, 1000), {}


@kind("Each row twice")
def twice(generator):
    rows = np.arange(1000) // 2
    return _mixed(generator, 500)[rows], _classes(generator, 500)[rows], {}


@kind("A bad join: rows of codes, 1 to 30 times")
def joined(generator):
    rows = np.repeat(np.arange(400), 1 + _zipf(generator, 400, 30))
    return generator.integers(4, size=(400, 14))[rows], _classes(generator, 400, 0.3)[rows], {}


@kind("A rare class, oversampled")
def oversampled(generator):
    X, y = np.c_[_mixed(generator, 1000), generator.integers(100, size=1000)], np.arange(1000) < 50
    rows = np.r_[50:1000, generator.integers(50, size=950)]
    return X[rows], y[rows], {"nominal": 10}


@kind("A panel with `patient_id`")
def patients(generator):
    X, y, group = _panel(generator, generator.integers(1, 13, 200), 0.5)
    return {"patient_id": group} | {f"x{at}": X[:, at] for at in range(10)}, y, {}


@kind("A panel of 15 large groups")
def firms(generator):
    X, y, group = _panel(generator, generator.integers(50, 150, 15), 0.5)
    return X, y, {"groups": group}


@kind("A panel of uneven groups, class of 10%")
def uneven_panel(generator):
    X, y, group = _panel(generator, 1 + _zipf(generator, 300, 40), 0.1)
    return X, y, {"groups": group}


@kind("A panel whose class varies within groups")
def loose_panel(generator):
    X, y, group = _panel(generator, np.full(100, 20), 0.5)
    return X, y ^ _classes(generator, len(y), 0.25), {"groups": group}


@kind("200 rows of 1,000 flags set in 5%, class of 10%")
def sparse_flags(generator):
    return generator.random((200, 1000)) < 0.05, _classes(generator, 200, 0.1), {}


@kind("200 flags set in 0.3%, class of 2%")
def rare_flags(generator):
    return generator.random((2000, 200)) < 0.003, _classes(generator, 2000, 0.02), {}


@kind("Rare gaps, class of 5%")
def rare_gaps(generator):
    X = generator.normal(size=(600, 30))
    X[generator.random(X.shape) < 0.003] = np.nan
    return X, _classes(generator, 600, 0.05), {}


@kind("12 Zipf levels, class of 5%")
def few_levels(generator):
    return _zipf(generator, (300, 40), 12), _classes(generator, 300, 0.05), {"nominal": range(40)}


@kind("500 Zipf levels, class of 3%")
def many_levels(generator):
    X = _zipf(generator, (3000, 10), 500)
    return X, _classes(generator, 3000, 0.03), {"nominal": range(10)}


@kind("40 equal classes")
def many_classes(generator):
    return _mixed(generator, 600), generator.integers(40, size=600), {}


@kind("30 Zipf classes")
def skewed_classes(generator):
    X = np.c_[_mixed(generator, 500), generator.random((500, 10)) < 0.02]
    return X, _zipf(generator, 500, 30), {}


@kind("30 rows")
def few_rows(generator):
    return _mixed(generator, 30), _classes(generator, 30), {}


@kind("40 rows of 500 columns, class of 15%")
def few_rows_wide(generator):
    return generator.normal(size=(40, 500)), np.arange(40) < 6, {}


@kind("Log-normal sample weights, class of 10%")
def survey(generator):
    weights = generator.lognormal(sigma=1.2, size=1500)
    return _mixed(generator, 1500), _classes(generator, 1500, 0.1), {"sample_weight": weights}


@kind("Weights that follow the class and a column")
def stratified(generator):
    X = np.c_[_mixed(generator, 1500), generator.integers(150, size=1500)]
    y = _classes(generator, 1500, 0.06)
    weights = np.where(y, 15, 1) * np.where(X[:, 7] == 0, 8, 1)
    return X, y, {"sample_weight": weights, "nominal": 10}


@kind("A frequency table of a million cases")
def frequencies(generator):
    cells = np.indices((2, 3, 4, 5, 2)).reshape(5, -1).T
    shares = np.repeat(generator.dirichlet(np.ones(120) / 2), 2) * np.tile([0.99, 0.01], 120)
    return cells[:, :4], cells[:, 4], {"counts": generator.multinomial(10**6, shares)}
