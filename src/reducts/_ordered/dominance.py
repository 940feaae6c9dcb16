"""Counts of the pairs of rows in which one dominates the other, by class or by row.

The definitions and their numbers are those of the HANDR paper::

    "Attribute reduction based on classes in incomplete ordered decision systems",
    Scientific Reports, 2025. https://www.nature.com/articles/s41598-025-00419-2

A *criterion* is an attribute whose values run from worse to better (Definition 1). Write f(x, a)
for the value of row x on criterion a, and * for a missing value. On a set B of criteria::

    x dominates y  ⇔  for all a in B: f(x, a) ≥ f(y, a), or either is *   (Definition 3, Eq. 4)
    M[y, x] = 1 if x dominates y, else 0                                  (Definition 12, Eq. 11)
    S[i, j] = Σ M[y, x] over the rows y of class i and x of class j

The *cone* of y is the set of rows that dominate it: the paper's dominating set, or row y of M.

The paper builds the n × n matrix M, but uses only its sum over the rows of two classes (Eq. 12),
which is S[i, i] + S[i, j] + S[j, i] + S[j, j]. So M is never held here. It is cut into *patches*,
each of which compares some rows y with a *stripe*: a run of rows x of one class. Each patch is
counted and then discarded. `wind.py` turns the K × K matrix S, for K classes, into WIND.

Two rows are compared by ``high[c, x] >= low[c, y]``, which is Eq. 4 for criterion c (see `Criteria`
in `criteria.py`). `dominance_sums` reaches that test through `class_sums`, `_sum_by_class` and
`_cone_sizes`, which has two ways to make it for many pairs at once:

- `_sizes_on_bitsets` ANDs one bitset per criterion, and counts the bits. `bitsets.py` makes those
  bitsets. It usually tabulates the test by rank, in `_factors_of_few_ranks` or
  `_factor_of_many_ranks`. For a few rows, `_factors_by_row` makes the test just as it stands here.
- `_sizes_on_grid` reads the counts from a cumulative histogram, if the ranks have few combinations.

Functions that take `chosen` and `candidates` answer for the chosen attributes plus each candidate
in turn, along one axis of the result. Without candidates that axis has length 1, and the answer is
for the chosen attributes alone. Rows are numbered as in `Criteria`, sorted by class.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

from .._backend.base import Array, Device, fetch, slices
from .._backend.choice import BackendName
from .._backend.executor import checkpoint, spread
from .._backend.intersections import count_common
from .._backend.primitives import prefix_sums, take, transpose
from .._backend.tallies import count
from .._search.job import working
from .._table.options import ColumnNames
from .._table.placement import Client
from .bitsets import Patch, Scope, chunks, factors_by_attribute, meet, merged_factors, patches
from .criteria import Criteria, criteria_of


def dominance_sums(
    X: object,
    y: object = None,
    *,
    subset: ColumnNames | None = None,
    backend: BackendName = None,
    device: Device = None,
    client: Client = None,
) -> Array:
    """Count the pairs of rows in which one dominates the other, for each pair of classes.

    A row dominates another if it is at least as good on every attribute. Each row dominates itself,
    and a missing value compares either way. Higher values are better, unless the `cost` or `order`
    of a `Table` says otherwise.

    Parameters
    ----------
    X : array, data frame or Table
        The attributes, in any form that `Table` takes, or a `Table`, which holds the decision too.
    y : array, optional
        The decision of each row. Leave it out if `X` is a `Table`.
    subset : columns, optional
        The attributes to use; by default all.
    backend : {"numpy", "cupy", "torch"}, optional
        The array library to compute with; by default that of the input.
    device : str or device, optional
        Where to compute, such as ``"cuda:1"``; by default where the input is.
    client : dask.distributed.Client, optional
        A cluster to spread the work over.

    Returns
    -------
    int64 array of shape (classes, classes)
        Entry ``[i, j]`` counts the pairs in which a row of class j dominates a row of class i.
        Classes are in the order of `Table.classes`.

    Notes
    -----
    These are the sums of the blocks of the paper's expanded dominance matrix (Definition 12), with
    its rows and columns grouped by class. `wind` follows from them and the sizes of the classes.

    References
    ----------
    "Attribute reduction based on classes in incomplete ordered decision systems",
    Scientific Reports, 2025. https://www.nature.com/articles/s41598-025-00419-2

    Examples
    --------
    >>> reducts.dominance_sums(reducts.datasets.handr_example()).tolist()
    [[4, 6, 6], [0, 7, 9], [0, 0, 5]]
    """
    with working("dominance_sums", X, y, backend, device, client) as job:
        attributes = job.encoder.subset(subset)
        return class_sums(criteria_of(job.rows, job.on), attributes, (), "all")[0, ...]


@dataclass(frozen=True)
class Question:
    """One task: to count the cones within a patch, for `chosen` plus each candidate in turn."""

    patch: Patch
    chosen: Sequence[int]
    candidates: Sequence[int]
    on_grid: bool
    """Whether to count with a histogram instead of bitsets."""


def class_sums(
    criteria: Criteria, chosen: Sequence[int], candidates: Sequence[int], scope: Scope | list[Patch]
) -> Array:
    """Return the matrix S for each candidate, with shape (candidates, classes, classes).

    Entry [c, i, j] counts the pairs in which a row of class j dominates one of class i. Only the
    pairs in `scope` count, which may also be given as a list of patches.
    """
    classes, questions = len(criteria.classes), _questions(criteria, chosen, candidates, scope)
    sums = criteria.on.full((max(1, len(candidates)), classes, classes), 0)
    for question, found in zip(questions, spread(_sum_by_class, criteria, questions), strict=True):
        sums[:, :, question.patch.label] += found
    return sums


def _cone_sizes_by_patch(
    criteria: Criteria, chosen: Sequence[int], candidates: Sequence[int], scope: Scope
) -> Iterator[tuple[Patch, Array]]:
    """Yield the patches in class order, each with the result of `_cone_sizes` for it."""
    questions = _questions(criteria, chosen, candidates, scope)
    return zip((q.patch for q in questions), spread(_cone_sizes, criteria, questions), strict=True)


def inversions(
    criteria: Criteria, chosen: Sequence[int], candidates: Sequence[int] = ()
) -> tuple[Array, Array]:
    """Count each row's inversions, as two arrays of shape (candidates, rows).

    The first counts the rows of lower classes that dominate it, and the second the rows of higher
    classes that it dominates.
    """
    totals = criteria.on.full((2, max(1, len(candidates)), criteria.rows), 0)
    sides: list[tuple[Criteria, Scope]] = [(criteria, "above"), (criteria.converse, "below")]
    for side, (relation, scope) in enumerate(sides):
        for patch, sizes in _cone_sizes_by_patch(relation, chosen, candidates, scope):
            totals[side, :, patch.rows] += sizes
    return totals[0, ...], totals[1, ...]


def sizes_by_class(criteria: Criteria, chosen: Sequence[int], candidates: Sequence[int]) -> Array:
    """Count each row's cone by class, with shape (classes, candidates, rows).

    Entry [k, c, y] is the number of rows of class k that dominate row y, with candidate c.
    """
    on = criteria.on
    shape = len(criteria.classes), max(1, len(candidates)), criteria.rows
    totals = on.full(shape, 0, on.xp.int32)
    for patch, sizes in _cone_sizes_by_patch(criteria, chosen, candidates, "all"):
        totals[patch.label, :, patch.rows] += on.xp.astype(sizes, on.xp.int32)
    return totals


def candidate_batches(criteria: Criteria, candidates: Sequence[int]) -> list[Sequence[int]]:
    """Split the candidates into batches whose counts, by row or class pair, fit a large tile."""
    each = max(min(criteria.rows, criteria.on.tile), len(criteria.classes) ** 2)
    return [candidates[part] for part in slices(len(candidates), criteria.on.large_tile // each)]


def suits_grid(criteria: Criteria, chosen: Sequence[int], candidates: Sequence[int]) -> bool:
    """Return whether a histogram over all combinations of ranks is cheaper than bitsets."""

    def cells(attributes: Sequence[int]) -> int:
        return math.prod(criteria.widths[criterion] for criterion in criteria.of(attributes[:25]))

    size = cells(chosen) * max((cells([candidate]) for candidate in candidates), default=1)
    axes = len(criteria.of(chosen)) + bool(candidates)
    if axes > 24 or size > criteria.on.large_tile:
        return False
    call = criteria.on.tuning.grid_cells_per_call
    work = len(criteria.classes) * (size * (axes + 1) + 3 * criteria.rows + call * (axes + 2))
    # Bitsets compare 64 pairs of rows in one operation.
    return work < criteria.rows**2 // 64


def _questions(
    criteria: Criteria, chosen: Sequence[int], candidates: Sequence[int], scope: Scope | list[Patch]
) -> list[Question]:
    """Make one task for each patch. The grid takes a whole class at once, not a stripe of it."""
    parts = patches(criteria, scope) if isinstance(scope, str) else scope
    on_grid = isinstance(scope, str) and suits_grid(criteria, chosen, candidates)
    if on_grid:
        spans = {(patch.label, patch.rows.start, patch.rows.stop): None for patch in parts}
        parts = [Patch(criteria.classes[label], slice(*rows), label) for label, *rows in spans]
    return [Question(patch, chosen, candidates, on_grid) for patch in parts]


def _sum_by_class(criteria: Criteria, question: Question) -> Array:
    """Return one patch's part of a column of S, with shape (candidates, classes)."""
    on, rows = criteria.on, question.patch.rows
    sizes = _cone_sizes(criteria, question)
    # Rows are sorted by class, so the sum over a class is a difference of two prefix sums.
    edges = [min(max(edge, rows.start), rows.stop) - rows.start for edge in criteria.class_edges]
    return on.xp.diff(take(on, prefix_sums(on, sizes), on.integers(edges), 1), axis=1)


def _cone_sizes(criteria: Criteria, question: Question) -> Array:
    """Count the stripe's rows that dominate each row, with shape (candidates, patch.height)."""
    return (_sizes_on_grid if question.on_grid else _sizes_on_bitsets)(criteria, question)


def _sizes_on_bitsets(criteria: Criteria, question: Question) -> Array:
    """Compute `_cone_sizes` by building the patch of M as bits and counting them.

    A *factor* gives, for each row, the stripe's rows that are at least as good on one criterion, or
    on a few. The AND of all factors is the "for all a in B" of Eq. 4.
    """
    on, patch = criteria.on, question.patch
    # In a wide table the first few criteria usually leave no pair for the others to rule out.
    if len(question.chosen) > 4 * (few := on.tuning.few_criteria):
        first = replace(question, chosen=question.chosen[:few], candidates=())
        if not fetch(on.xp.any(_sizes_on_bitsets(criteria, first) > 0)):
            return on.full((max(1, len(question.candidates)), patch.height), 0)
    chosen = merged_factors(criteria, criteria.of(question.chosen), patch)
    sizes = on.empty((max(1, len(question.candidates)), patch.height), on.xp.int64)
    # Each bitset is part of a row of M (Eq. 11).
    if not question.candidates:
        for chunk in chunks(on, patch):
            sizes[:, chunk] = count_common(on, chosen.table, chosen.index[:, None, chunk])
        return sizes
    extras = factors_by_attribute(criteria, question.candidates, patch)
    for chunk in chunks(on, patch):
        shared = meet(on, chosen, chunk)
        sizes[:, chunk] = count_common(on, extras.table, extras.index[:, :, chunk], shared)
    return sizes


def _sizes_on_grid(criteria: Criteria, question: Question) -> Array:
    """Compute `_cone_sizes` from a histogram of the stripe, with one axis for each criterion.

    Ranks are counted from the best down. After running sums along every axis, a cell therefore
    holds the number of rows that are at least as good on all criteria.
    """
    on, xp, patch, widths = criteria.on, criteria.on.xp, question.patch, criteria.widths

    def extend(cells: Array, ranks: Array, part: slice, axes: Sequence[Sequence[int]]) -> Array:
        """Return the flat cell of each row in `part`, once the grids have these further axes.

        Each axis lists its criterion in every grid, so the result has shape (grids, rows).
        """
        for axis in axes:
            last = cells * widths[axis[0]] + (widths[axis[0]] - 1)
            cells = last - on.cast(
                xp.stack([ranks[criterion, part] for criterion in axis]), xp.int32
            )
        return cells

    chosen = [[criterion] for criterion in criteria.of(question.chosen)]
    sources = extend(on.full((1, patch.size), 0, xp.int32), criteria.high, patch.stripe, chosen)
    targets = extend(on.full((1, patch.height), 0, xp.int32), criteria.low, patch.rows, chosen)
    extras, sizes = [criteria.members[a] for a in question.candidates] or [()], []
    # Neighbouring candidates whose grids have one shape are counted together.
    for added, run in groupby(extras, lambda extra: [widths[criterion] for criterion in extra]):
        alike, shape = list(run), [*(widths[axis] for (axis,) in chosen), *added]
        size = math.prod(shape)
        for part in slices(len(alike), on.small_tile // max(size, patch.height)):
            checkpoint()
            axes, grids = list(zip(*alike[part], strict=True)), part.stop - part.start
            grid = on.arange(grids, xp.int32)[:, None]
            cells = extend(sources, criteria.high, patch.stripe, axes) * grids + grid
            counts = _accumulate(
                criteria, xp.astype(count(on, cells, size * grids), xp.int32), shape
            )
            sizes.append(
                take(on, counts, extend(targets, criteria.low, patch.rows, axes) + size * grid)
            )
    return on.wide(xp.concat(sizes))


def _accumulate(criteria: Criteria, grids: Array, shape: Sequence[int]) -> Array:
    """Return the running sums along every axis of some flattened grids of this shape.

    The grids come interleaved, cell by cell, and are returned one after another.
    """
    on, xp = criteria.on, criteria.on.xp
    for length in shape:
        # Each axis in turn is outermost, where adding whole slabs is fastest.
        grids = xp.reshape(grids, (length, -1))
        if length > 64 or grids.shape[1] < 512:
            grids = xp.cumulative_sum(grids, axis=0, dtype=xp.int32)
        else:
            for rank in range(1, length):
                grids[rank, :] += grids[rank - 1, :]
        grids = transpose(on, grids)
    return xp.reshape(grids, (-1,))
