"""The discernibility hash: the attributes on which rows of different classes differ.

Equation numbers, and the line numbers of Algorithm 1, refer to the paper:

"Accelerated Feature Selection via Discernibility Hashing: A Rough Set Approach", Entropy
27(12), 1222, 2025. https://www.mdpi.com/1099-4300/27/12/1222

For rows i and j of a table with n rows, it defines::

    m_ij = the attributes on which i and j differ,       (3)   difference set
           or none if they have the same class
    key  = m_ij as a binary number, a bit per attribute  (4, 5)
    rate = distinct non-empty keys / (n (n − 1) / 2)     (17)  compression rate

Equation 17 is given in words, and is read here as the paper's example has it: 8 keys for 21 pairs.

Algorithm 1 visits every pair, and counts in a hash table how often each key occurs. The code finds
the same keys and counts with operations on whole arrays:

- Lines 1 and 2, the loops over pairs, are `_jobs`. It cuts the pairs into rectangles and leaves out
  those within a class, whose sets are empty.
- Lines 3 to 5, a pair's key, are `_rectangle_keys`. It XORs the two rows' bits in each of the
  `Planes` and ORs the results, by `or_of_xors` of _backend/bits.py, so nothing needs sorting as in
  equation 4. The first attribute is the lowest bit, where the paper has it highest.
- Line 6, the counting, is `_count_in_table` if the possible keys are few, and otherwise
  `_count_by_sorting`. `_merge_all` adds up the counts of all jobs.

`pair_keys` runs these steps. A key is stored as *words*, integers of up to 64 bits each.
"""

import functools
import operator
import random
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate, pairwise

from .._backend.base import Array, Backend, Device, even_slices, fetch
from .._backend.bits import or_of_xors, pack, words_for
from .._backend.choice import BackendName
from .._backend.executor import checkpoint, run, spread
from .._backend.primitives import prefix_sums, run_edges, take, transpose
from .._backend.sorting import argsort, sort, sort_stably
from .._backend.tallies import count_batches
from .._search.job import working
from .._table.cuts.binning import codes_of
from .._table.options import whole_number
from .._table.partition import Codes
from .._table.placement import Client

_SIGN_BIT = -(1 << 63)
_SAMPLE_PAIRS = 1 << 17
"""The most pairs to sample when estimating the size of the hash."""

Rectangle = tuple[slice, slice]
"""Two ranges of rows, which stand for all pairs of a row from each."""
Counted = tuple[Array, Array]
"""Distinct keys of shape (words, keys), ascending as signed numbers, and their counts."""


@dataclass(frozen=True, eq=False)
class DiscernibilityHash:
    """The distinct, non-empty difference sets of the pairs of rows with different decisions.

    A pair's difference set is the attributes on which its two rows differ. `discernibility_hash`
    returns this class, and ``len`` gives its number of keys.

    Attributes
    ----------
    keys : int64 array of shape (keys, ceil(attributes / 64))
        Each difference set as a bit mask. Attribute j of `Table.attributes` is bit ``j % 64`` of
        word ``j // 64``. Keys ascend as unsigned numbers, the last word being the most significant.
    counts : int64 array of shape (keys,)
        The number of unordered pairs of rows that have each key.
    compression_rate : float
        The number of keys divided by the number of all unordered pairs of rows.
    """

    keys: Array
    counts: Array
    compression_rate: float

    def __len__(self) -> int:
        return int(self.counts.shape[0])


def discernibility_hash(
    X: object,
    y: object = None,
    *,
    max_bytes: int = 1 << 31,
    backend: BackendName = None,
    device: Device = None,
    client: Client = None,
) -> DiscernibilityHash:
    """Build the FSDH paper's hash of all pairs of rows with different decisions.

    The hash holds each distinct set of attributes on which such a pair differs, with its number of
    pairs. Building it takes time quadratic in the rows. No search in this library needs it, not
    even `fsdh`.

    Measurements are first cut into bins, by default with MDLP. To take each distinct value as a
    category, pass ``Table(X, y, nominal="all")``.

    Parameters
    ----------
    X : array, data frame or Table
        The attributes, in any form that `Table` takes, or a `Table`, which holds the decision too.
    y : array, optional
        The decision of each row. Leave it out if `X` is a `Table`.
    max_bytes : int, default 2 GiB
        The largest output to build; building takes up to five times as much memory. A larger hash
        raises `MemoryError`. If it is far larger, a sample of pairs shows that within seconds.
    backend : {"numpy", "cupy", "torch"}, optional
        The array library to compute with; by default that of the input.
    device : str or device, optional
        Where to compute, such as ``"cuda:1"``; by default where the input is.
    client : dask.distributed.Client, optional
        A cluster to spread the work over.

    Returns
    -------
    DiscernibilityHash
        The keys, their counts and the compression rate.

    Notes
    -----
    This is the result of the paper's Algorithm 1. For n rows, its equation 17 gives::

        compression rate = keys / (n (n − 1) / 2)

    References
    ----------
    "Accelerated Feature Selection via Discernibility Hashing: A Rough Set Approach", Entropy
    27(12), 1222, 2025. https://www.mdpi.com/1099-4300/27/12/1222

    Examples
    --------
    >>> found = reducts.discernibility_hash(reducts.datasets.toy1())
    >>> len(found), round(found.compression_rate, 3)
    (8, 0.381)
    """
    with working("discernibility_hash", X, y, backend, device, client) as job:
        keys, counts = pair_keys(codes_of(job.rows, job.on), whole_number(max_bytes, "max_bytes"))
        pairs = job.rows.encoder.rows * (job.rows.encoder.rows - 1) // 2
        # The compression rate (equation 17) is over all pairs, those within a class too.
        return DiscernibilityHash(keys, counts, counts.shape[0] / pairs if pairs else 0.0)


@dataclass(frozen=True)
class Planes:
    """The table as bit planes, with its rows sorted by class.

    Plane b holds bit b of every code, packed so that each attribute has its place in a key. Two
    rows differ on an attribute when any bit of their codes differs. So a pair's key is the OR, over
    the planes, of the XOR of its two rows.
    """

    on: Backend
    bits: Array
    """The planes, of shape (planes, words, rows)."""
    attributes: int
    class_edges: list[int]
    """The row at which each class starts, and then the number of rows."""


def pair_keys(codes: Codes, max_bytes: int) -> tuple[Array, Array]:
    """Algorithm 1: the distinct non-empty keys, of shape (keys, words), and their counts."""
    on, xp = codes.on, codes.on.xp
    planes = _bit_planes(codes)
    words = words_for(planes.attributes)
    # A key takes eight bytes for each word, and eight for its count.
    most_keys = max_bytes // (8 * words + 8)
    edges = planes.class_edges
    pairs = sum((stop - start) * start for start, stop in pairwise(edges))
    if not pairs:
        return on.empty((0, words), xp.int64), on.empty((0,), xp.int64)
    if min(pairs, (1 << planes.attributes) - 1) > most_keys and pairs > _SAMPLE_PAIRS:
        _refuse_above(min(pairs, _estimate_keys(planes)), most_keys, words)
    # A tile is the most elements that one temporary array should hold. The choice of route and the
    # sizes of its jobs below affect only speed and memory.
    size, tile = 1 << planes.attributes, max(1, on.tile // words)
    if size <= min(8 * on.tile, 1 << 26, pairs):
        # Each job clears and reads a table of its own, so it needs enough pairs to repay that.
        work, jobs = _count_in_table, _jobs(planes, pairs, tile, max(32 * tile, 64 * size), size)
    else:
        work, jobs = _count_by_sorting, _jobs(planes, pairs, tile // 4, 4 * tile, tile)
    keys, counts = _merge_all(planes, spread(work, planes, list(jobs)), most_keys)
    keys = _flip_sign_bits(planes, keys)
    # Rows that differ only in class give the empty key, which sorts first and is left out.
    first = 0 if fetch(xp.any(keys[:, 0] != 0)) else 1
    _refuse_above(counts.shape[0] - first, most_keys, words)
    return on.wide(transpose(on, keys[:, first:])), counts[first:]


def _bit_planes(codes: Codes) -> Planes:
    """Sort the rows by class, and split their codes into `Planes`."""
    on, xp = codes.on, codes.on.xp
    attributes = codes.columns.shape[0]
    order = sort_stably(on, codes.labels, codes.classes)[1]
    rows = take(on, transpose(on, codes.columns), order)
    dtype = xp.int16 if attributes < 16 else xp.int32 if attributes < 32 else xp.int64
    bits = [
        xp.astype(transpose(on, pack(on, rows & (1 << bit) != 0)), dtype)
        for bit in range(max(1, (codes.widest - 1).bit_length()))
    ]
    return Planes(on, xp.stack(bits), attributes, [0, *accumulate(fetch(codes.class_sizes))])


def _jobs(
    planes: Planes, pairs: int, tile: int, most_pairs: int, fewest_pairs: int
) -> Iterator[list[Rectangle]]:
    """Yield every pair of rows from two classes once, in jobs that are lists of rectangles.

    Each class is paired with all earlier ones, in rectangles of up to about `tile` pairs. A job
    gets one thread's share of all `pairs`, kept between `fewest_pairs` and `most_pairs`.
    """
    job_pairs = min(max(pairs // planes.on.threads + 1, fewest_pairs), most_pairs)
    job: list[Rectangle] = []
    pairs_in_job = 0
    for start, stop in pairwise(planes.class_edges[1:]):
        for across in even_slices(start, tile):
            length = across.stop - across.start
            for down in even_slices(stop, min(tile, job_pairs) // length, start):
                job.append((down, across))
                pairs_in_job += (down.stop - down.start) * length
                if pairs_in_job >= job_pairs:
                    yield job
                    job, pairs_in_job = [], 0
    if job:
        yield job


def _rectangle_keys(planes: Planes, rectangle: Rectangle) -> Array:
    """The keys of a rectangle's pairs (equations 3 to 5), of shape (words, pairs)."""
    checkpoint()
    down, across = rectangle
    keys = or_of_xors(planes.on, planes.bits[:, :, down], planes.bits[:, :, across])
    return _flip_sign_bits(planes, planes.on.xp.reshape(keys, (keys.shape[0], -1)))


def _count_in_table(planes: Planes, job: list[Rectangle]) -> Counted:
    """Count a job's keys in a table with an entry for every possible key."""
    on, xp = planes.on, planes.on.xp
    pairs = sum((down.stop - down.start) * (across.stop - across.start) for down, across in job)
    table = count_batches(
        on, (_rectangle_keys(planes, part) for part in job), 1 << planes.attributes, pairs
    )
    keys = xp.nonzero(table != 0)[0]
    return xp.astype(keys, planes.bits.dtype)[None, :], on.wide(take(on, table, keys))


def _count_by_sorting(planes: Planes, job: list[Rectangle]) -> Counted:
    """Count a job's keys by sorting them."""
    on = planes.on
    return _distinct(
        on, on.xp.concat([_rectangle_keys(planes, part) for part in job], axis=1), None
    )


def _merge_all(planes: Planes, results: Iterator[Counted], most_keys: int) -> Counted:
    """Merge the jobs' counts as they arrive, and fail early if they exceed `most_keys`."""
    on = planes.on
    held: list[Counted] = []
    for found in results:
        held.append(found)
        # `held[0]` is what has been merged so far. Merging only when the rest outgrows it keeps
        # the total work at n log n for n keys.
        backlog = sum(counts.shape[0] for _, counts in held[1:])
        if backlog > max(held[0][1].shape[0], min(on.large_tile // found[0].shape[0], most_keys)):
            held = [_merge(on, held)]
            _refuse_above(held[0][1].shape[0] - 1, most_keys, found[0].shape[0])
    return _merge(on, held)


def _merge(on: Backend, parts: list[Counted]) -> Counted:
    """Merge sorted lists of keys into one, adding up the counts of equal keys."""
    xp = on.xp
    if len(parts) == 1:
        return parts[0]
    if parts[0][0].shape[0] > 1:
        return _distinct(on, *_joined(on, parts))
    # Keys of one word are merged in ranges of values. Each range fits in the cache, and the
    # ranges can go to different threads.
    longest = max((keys[0, :] for keys, _ in parts), key=lambda keys: keys.shape[0])
    ranges = -(-sum(counts.shape[0] for _, counts in parts) // max(1, on.tile // 4))
    pivots = take(on, longest, on.arange(ranges)[1:] * longest.shape[0] // ranges)
    cuts = fetch(xp.stack([xp.searchsorted(keys[0, :], pivots) for keys, _ in parts]))
    edges = [[0, *inner, counts.shape[0]] for inner, (_, counts) in zip(cuts, parts, strict=True)]

    def merge_range(index: int) -> Counted:
        runs = [slice(*limits[index : index + 2]) for limits in edges]
        filled = [(part, at) for part, at in zip(parts, runs, strict=True) if at.start < at.stop]
        pieces = [(keys[:, at], counts[at]) for (keys, counts), at in filled]
        if len(pieces) <= 1:
            return pieces[0] if pieces else (parts[0][0][:, :0], parts[0][1][:0])
        return _distinct(on, *_joined(on, pieces))

    return _joined(on, run(on, merge_range, range(ranges)))


def _joined(on: Backend, parts: list[Counted]) -> Counted:
    keys, counts = zip(*parts, strict=True)
    return on.xp.concat(keys, axis=1), on.xp.concat(counts)


def _flip_sign_bits(planes: Planes, keys: Array) -> Array:
    """Flip each word's sign bit, so that a signed sort gives the keys' unsigned order.

    A second flip restores the keys. Below 64 attributes no key uses that bit, so none is needed.
    """
    return keys ^ _SIGN_BIT if planes.attributes >= 64 else keys


def _distinct(on: Backend, keys: Array, counts: Array | None) -> Counted:
    """Sort keys and add up the counts of equal ones; without `counts` each counts once."""
    if keys.shape[0] == 1 and counts is None:
        ordered = sort(on, keys[0, :])
        edges = run_edges(on, ordered)
        return take(on, ordered, edges[:-1])[None, :], edges[1:] - edges[:-1]
    order, edges = _sort_words(on, keys, presorted=counts is not None)
    totals = edges if counts is None else take(on, prefix_sums(on, take(on, counts, order)), edges)
    return take(on, keys, take(on, order, edges[:-1]), 1), totals[1:] - totals[:-1]


def _sort_words(on: Backend, keys: Array, *, presorted: bool) -> tuple[Array, Array]:
    """The order that sorts keys of shape (words, keys), and the edges of the runs of equal keys.

    It sorts by the most significant word, and breaks ties by each lower word in turn. `presorted`
    says that the keys are a few sorted lists laid end to end.
    """
    size = keys.shape[1]
    top = keys[-1, :]
    # A stable sort is slower, except that it merges runs that are in order already.
    order = argsort(on, top, stable=presorted)
    rank = take(on, top, order)
    edges = run_edges(on, rank)
    for word in range(keys.shape[0] - 2, -1, -1):
        if edges.shape[0] > size:  # No ties are left.
            break
        rank = prefix_sums(on, rank[1:] != rank[:-1])
        values = take(on, keys[word, :], order)
        by_value = argsort(on, values, stable=False)
        rank, by_rank = sort_stably(on, take(on, rank, by_value), size)
        within = take(on, by_value, by_rank)
        order, values = take(on, order, within), take(on, values, within)
        rank = prefix_sums(on, (rank[1:] != rank[:-1]) | (values[1:] != values[:-1]))
        edges = run_edges(on, rank)
    return order, edges


def _estimate_keys(planes: Planes) -> int:
    """Estimate the number of distinct keys from a fixed sample of the pairs.

    This is Chao's lower bound, which infers the unseen keys from those seen once and twice.
    """
    on, xp, edges = planes.on, planes.on.xp, planes.class_edges
    generator = random.Random(0)
    classes = list(pairwise(edges[1:]))
    size = max(4096, _SAMPLE_PAIRS // max(1, words_for(planes.attributes) // 16))
    drawn = generator.choices(classes, [(stop - start) * start for start, stop in classes], k=size)
    left = on.integers([generator.randrange(start, stop) for start, stop in drawn])
    right = on.integers([generator.randrange(start) for start, _ in drawn])
    differences = (take(on, it, left, 1) ^ take(on, it, right, 1) for it in xp.unstack(planes.bits))
    keys = functools.reduce(operator.or_, differences)
    counts = _distinct(on, keys, None)[1]
    once, twice = (int(xp.count_nonzero(counts == times)) for times in (1, 2))
    return int(counts.shape[0]) + once * (once - 1) // (2 * (twice + 1))


def _refuse_above(keys: int, most_keys: int, words: int) -> None:
    if keys > most_keys:
        raise MemoryError(
            f"the discernibility hash would hold about {keys:,} keys or more, "
            f"{keys * (8 * words + 8) / 2**30:,.1f} GiB, which is over max_bytes. reducts.fsdh, "
            "core, all_reducts and minimum_reduct give their exact results without building it"
        )
