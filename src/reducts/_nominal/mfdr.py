"""The modified Fisher discriminant ratio (MFDR) of each attribute, as an exact fraction.

Equation numbers refer to section 4.1 of the paper:

"MFDRRS: Modified Fisher Discriminant Ratio Based Rough Set Heuristic Attribute Reduction for
Nominal Data".

Take one attribute of a table with n rows. Let I_k(x) be 1 if row x has the attribute's k-th value
and 0 otherwise (equation 6), and let U_c be the n_c rows of class c. The paper defines::

    μ_ck = Σ_(x in U_c) I_k(x) / n_c                  (7)   frequency of value k in class c
    μ_k  = Σ_x I_k(x) / n                             (8)   frequency of value k in all rows
    S_B  = Σ_c n_c Σ_k (μ_ck − μ_k)²                  (12)  between-class scatter
    S_W  = Σ_c Σ_(x in U_c) Σ_k (I_k(x) − μ_ck)²      (13)  within-class scatter
    MFDR = S_B / (S_W + ε)                            (14)

The code never builds the indicators. If n_ck rows of class c have value k, and n_k rows in all,
then μ_ck = n_ck / n_c and μ_k = n_k / n. Each row has exactly one value, so Σ_k I_k(x)² = 1, and
expanding the squares gives::

    A   = Σ_c (Σ_k n_ck²) / n_c
    S_B = A − (Σ_k n_k²) / n
    S_W = n − A

`squared_counts` finds the two sums over k, and `fisher_ratios` does the rest of the arithmetic.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from operator import mul, truediv

import numpy as np

from .._backend.base import Array, Backend, Device, fetch
from .._backend.choice import BackendName
from .._backend.primitives import prefix_sums, take
from .._backend.tallies import count
from .._search.job import working
from .._table.cases import Totals
from .._table.cuts.binning import codes_of
from .._table.encoded import Stored
from .._table.partition import Codes, all_rows
from .._table.placement import Client, in_memory, on_cluster
from .._table.runs import sort_with_weights
from .counting import Batch, batch_values, count_table, per_attribute

_INVERSE_EPSILON = 10**10
"""1 / ε in equation 14, where ε prevents a division by zero."""


def mfdr(
    X: object,
    y: object = None,
    *,
    backend: BackendName = None,
    device: Device = None,
    client: Client = None,
) -> Array:
    """Compute the modified Fisher discriminant ratio (MFDR) of each attribute.

    The higher the ratio, the better the attribute separates the classes on its own.

    Measurements are first cut into bins, by default with MDLP. To take each distinct value as a
    category, pass ``Table(X, y, nominal="all")``.

    Parameters
    ----------
    X : array, data frame or Table
        The attributes, in any form that `Table` takes, or a `Table`, which holds the decision too.
    y : array, optional
        The decision of each row. Leave it out if `X` is a `Table`.
    backend : {"numpy", "cupy", "torch"}, optional
        The array library to compute with; by default that of the input.
    device : str or device, optional
        Where to compute, such as ``"cuda:1"``; by default where the input is.
    client : dask.distributed.Client, optional
        A cluster to spread the work over.

    Returns
    -------
    float64 array of shape (attributes,)
        The ratios, in the order of `Table.attributes`.

    Notes
    -----
    The ratio is the between-class over the within-class scatter of the attribute's one-hot
    indicators (equations 12 to 14 of the paper)::

        MFDR = S_B / (S_W + ε)
        S_B  = Σ_c n_c Σ_k (μ_ck − μ_k)²
        S_W  = Σ_c Σ_(x in class c) Σ_k (I_k(x) − μ_ck)²

    Here I_k(x) is 1 if row x has the k-th value and 0 otherwise, μ_ck is the mean of I_k over the
    n_c rows of class c, μ_k is its mean over all rows, and ε is 1e-10. The paper asks only for
    a small ε.

    References
    ----------
    "MFDRRS: Modified Fisher Discriminant Ratio Based Rough Set Heuristic Attribute Reduction for
    Nominal Data", section 4.1.

    Examples
    --------
    >>> reducts.mfdr(reducts.datasets.weather()).round(3).tolist()
    [0.135, 0.018, 0.25, 0.071]
    """
    with working("mfdr", X, y, backend, device, client) as job:
        return job.on.for_float64.adopt(np.asarray(find_ratios(job.stored, job.on).floats()))


@dataclass(frozen=True)
class Ratios:
    """The MFDR of each attribute as a fraction of integers, so that ties are exact."""

    numerators: list[int]
    denominators: list[int]

    def __getitem__(self, attribute: int) -> Fraction:
        return Fraction(self.numerators[attribute], self.denominators[attribute])

    def floats(self) -> list[float]:
        return list(map(truediv, self.numerators, self.denominators))

    def descending(self, attributes: Sequence[int]) -> list[int]:
        """Sort attributes by falling ratio (equation 15). Equal ones keep their given order."""
        # Unequal fractions with denominators d1 and d2 differ by at least 1 / (d1 * d2), so with
        # this many bits after the point they get different integer keys.
        bits = 2 * max(self.denominators).bit_length()
        numerators, denominators = self.numerators, self.denominators
        return sorted(attributes, key=lambda a: -((numerators[a] << bits) // denominators[a]))


def find_ratios(table: Stored, on: Backend) -> Ratios:
    """The MFDR of every attribute: line 1 of the paper's Algorithm 1."""
    attributes, totals = table.encoder.everything, table.encoder.totals
    if on.remote:
        shards = on_cluster(table, on).shards()
        return fisher_ratios(shards.squared_counts(attributes), fetch(shards.class_sizes), totals)
    codes = codes_of(in_memory(table), on)
    return fisher_ratios(squared_counts(codes, attributes), fetch(codes.class_sizes), totals)


def squared_counts(codes: Codes, attributes: Sequence[int]) -> list[list[int]]:
    """The sums of squared value counts, as lists of shape (attributes, classes + 1).

    An attribute's list holds Σ_k n_ck² for each class c, and then Σ_k n_k² for all rows.
    """
    on, xp, partition = codes.on, codes.on.xp, all_rows(codes)

    def squares_of(batch: Batch) -> Array:
        if batch.route != "sort":
            return table_squares(on, count_table(partition, batch))
        # A count table would be mostly empty, so sort instead. Equal values then form a run, and
        # summing the run's length m over its m elements gives the squared count m².
        values = xp.astype(
            batch_values(partition, batch), on.key_dtype(codes.classes * batch.width)
        )
        cells = values + xp.astype(codes.labels * batch.width, values.dtype)
        running = prefix_sums(on, _shares_of_squares(on, cells, partition.weights))
        class_edges = prefix_sums(on, count(on, codes.labels, codes.classes))
        by_class = xp.diff(take(on, running, class_edges, 1), axis=1)
        overall = xp.sum(_shares_of_squares(on, values, partition.weights), axis=1, keepdims=True)
        return xp.concat([by_class, overall], axis=1)

    return per_attribute(partition, attributes, squares_of)


def _shares_of_squares(on: Backend, keys: Array, weights: Array | None) -> Array:
    """Sort each line of a matrix, and give each key its weight times that of all equal keys."""
    ordered, weights = sort_with_weights(on, keys, weights)
    starts = on.full(ordered.shape, True, on.xp.bool)
    starts[1:] = ordered[1:] != ordered[:-1]
    starts[:: keys.shape[1]] = True
    runs = prefix_sums(on, starts)[1:]
    sizes = take(on, count(on, runs, runs.shape[0] + 1, weights), runs)
    return on.xp.reshape(sizes if weights is None else sizes * weights, keys.shape)


def table_squares(on: Backend, table: Array) -> Array:
    """`squared_counts` as an array, from counts of shape (values, classes, attributes, 1)."""
    xp = on.xp
    counts = xp.concat([table, xp.sum(table, axis=1, keepdims=True)], axis=1)[..., 0]
    return xp.sum(counts * counts, axis=0).T


def fisher_ratios(
    squares: Sequence[Sequence[int]], class_sizes: Sequence[int], totals: Totals
) -> Ratios:
    """The MFDR of each attribute, from its `squared_counts` and the sizes of the classes.

    The module's docstring derives the formulas, and defines A.
    """
    rows = sum(class_sizes)
    # Every term is multiplied by `scale`, which makes the divisions by n and n_c exact.
    scale = math.lcm(rows, *class_sizes)
    weights = [scale // size for size in class_sizes]
    # The scatters are in units of weight, in which one row is the mean importance.
    row_weight, row_divisor = totals.mean_importance.as_integer_ratio()
    factor, epsilon = _INVERSE_EPSILON * row_divisor, scale * row_weight
    numerators, denominators = [], []
    for counts in squares:
        # This is A. There is one weight per class, so `map` leaves out the last, overall count.
        explained = sum(map(mul, weights, counts))
        # Equation 14, with both parts divided by ε: S_B (equation 12) over S_W (equation 13) + ε.
        numerators.append((explained - counts[-1] * (scale // rows)) * factor)
        denominators.append((rows * scale - explained) * factor + epsilon)
    return Ratios(numerators, denominators)
