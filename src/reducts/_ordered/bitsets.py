"""The dominance matrix, one patch at a time, as bitsets.

A *stripe* is a run of rows of one class. A set of its rows is a bitset, packed into 64-bit words.
A *patch* is a block of the dominance matrix: it asks which rows of a stripe dominate each of some
other run of rows.

For one stripe, each criterion has a table whose entry r is the set of the rows with rank r or
better. A *factor* is such a table together with the entry that each row of the patch looks up. The
rows that dominate y are the AND of y's entries in all factors, which is called their *meet*.
"""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, chain
from typing import Literal, TypeAlias

from .._backend.base import Array, Backend, even_slices
from .._backend.bits import first_bits, pack, pack_at_least, words_for
from .._backend.executor import checkpoint
from .._backend.intersections import common
from .._backend.primitives import prefix_sums, take, transpose
from .._backend.tallies import count, scatter_add
from .._backend.tuning import FEW_RANKS
from .criteria import Criteria

Scope: TypeAlias = Literal["all", "above", "below"]
"""Which rows a stripe is compared with: all, or those of the classes above or below its own."""


@dataclass(frozen=True)
class Patch:
    """A block of pairs: which rows of `stripe`, all of class `label`, dominate each of `rows`."""

    stripe: slice
    rows: slice
    label: int

    @property
    def size(self) -> int:
        """The number of rows in the stripe, and so of bits in a bitset."""
        return int(self.stripe.stop - self.stripe.start)

    @property
    def height(self) -> int:
        """The number of rows that are compared with the stripe."""
        return int(self.rows.stop - self.rows.start)


@dataclass(frozen=True)
class Factors:
    """The comparisons of a patch. Each factor is for one criterion, or for several together.

    ``table[index[k, y]]`` is the set of the stripe's rows that are at least as good as the patch's
    row y, on factor k. `table` has shape (entries, words), and `index` (factors, patch.height).
    """

    table: Array
    index: Array


def patches(criteria: Criteria, scope: Scope) -> list[Patch]:
    """Cut the pairs in scope into patches, in the order of their stripes' classes."""
    found = []
    for label, members in enumerate(criteria.classes):
        start = members.stop if scope == "above" else 0
        stop = members.start if scope == "below" else criteria.rows
        found += cut(criteria, Patch(members, slice(start, stop), label))
    return found


def cut(criteria: Criteria, whole: Patch) -> list[Patch]:
    """Cut one patch into patches whose tables fit the memory budget, which `on.tile` sets."""
    on = criteria.on
    if not whole.size or not whole.height:
        return []
    # A table of many ranks grows with the square of its stripe, so those stripes are narrower.
    many = sum(width > FEW_RANKS for width in criteria.widths)
    many *= whole.height > min(on.tuning.few_rows, FEW_RANKS // 2)
    shortest, longest = (max(1, on.tile // rows) for rows in on.tuning.stripe_rows)
    words = max(shortest, min(longest, on.tile // whole.height))
    while words > 1 and many * words * min(64 * words, max(criteria.widths)) > 4 * on.tile:
        words //= 2
    words = min(words, on.tuning.words_of_many_ranks) if many else words
    # A large job is cut so that each thread gets a stripe.
    if whole.size * whole.height > 32 * on.tile:
        words = min(words, max(32, -(-words_for(whole.size) // on.threads)))
    stripes = even_slices(whole.stripe.stop, 64 * words, whole.stripe.start, multiple=64)
    parts = even_slices(whole.rows.stop, max(on.tile, 64), whole.rows.start)
    return [Patch(stripe, rows, whole.label) for stripe in stripes for rows in parts]


def chunks(on: Backend, patch: Patch) -> Iterator[slice]:
    """Yield runs of a patch's rows, counted from its first, whose bitsets fit the cache."""
    for part in even_slices(patch.height, on.small_tile // words_for(patch.size)):
        checkpoint()
        yield part


def factors_by_attribute(criteria: Criteria, attributes: Sequence[int], patch: Patch) -> Factors:
    """Return one factor for each criterion, with an index of shape (criteria, attributes, rows).

    If some attributes have two criteria, the others have theirs twice.
    """
    on, members = criteria.on, [criteria.members[attribute] for attribute in attributes]
    in_order, batches = zip(*_factors(criteria, criteria.of(attributes), patch, 0), strict=True)
    slot = {criterion: at for at, criterion in enumerate(chain.from_iterable(in_order))}
    slots = [[slot[own[side]] for own in members] for side in (0, -1)[: max(map(len, members))]]
    factors = _joined(on, batches)
    return Factors(factors.table, take(on, factors.index, on.integers(slots)))


def merged_factors(criteria: Criteria, wanted: Sequence[int], patch: Patch) -> Factors:
    """Return factors whose meet is that of the wanted criteria, merging those of few ranks.

    A merged table has an entry for each combination of ranks, so one look-up replaces several.
    """
    on = criteria.on
    if not wanted:
        return Factors(
            first_bits(on, patch.size)[None, :], on.full((1, patch.height), 0, on.xp.int16)
        )
    # Building an entry costs less than half of what gathering it for one row does.
    most = min(patch.height // 4, on.tuning.most_merged_ranks)
    return _joined(on, [batch for _, batch in _factors(criteria, wanted, patch, most)])


def _joined(on: Backend, batches: Sequence[Factors]) -> Factors:
    """Lay the tables of several batches of factors end to end."""
    *starts, entries = accumulate((batch.table.shape[0] for batch in batches), initial=0)
    dtype = on.code_dtype(max(entries, 1 << 15))
    if len(batches) == 1:
        return Factors(batches[0].table, on.cast(batches[0].index, dtype))
    indices = [on.cast(it.index, dtype) + start for it, start in zip(batches, starts, strict=True)]
    return Factors(on.xp.concat([batch.table for batch in batches]), on.xp.concat(indices))


def _batch(on: Backend, tables: Array, index: Array) -> Factors:
    """Join tables of shape (factors, entries, words), each of which has its own row of `index`."""
    factors, entries, words = tables.shape
    starts = on.cast(on.arange(factors) * entries, on.code_dtype(max(factors * entries, 1 << 15)))
    return Factors(
        on.xp.reshape(tables, (-1, words)), on.cast(index, starts.dtype) + starts[:, None]
    )


def _factors(
    criteria: Criteria, wanted: Sequence[int], patch: Patch, most_entries: int
) -> Iterator[tuple[Sequence[int], Factors]]:
    """Yield batches of factors that cover the wanted criteria, each after its criteria.

    Criteria are merged only while their joint table has at most `most_entries` entries.
    """
    widths, limit = criteria.widths, max(FEW_RANKS, (1 << 16) // patch.size)
    pending = sorted(wanted, key=widths.__getitem__)
    # For a few rows, comparing each is cheaper than a table of all ranks.
    if patch.height <= criteria.on.tuning.few_rows:
        start = bisect_right(pending, 2 * patch.height, key=widths.__getitem__)
        pending, fine = pending[:start], pending[start:]
        for part in even_slices(len(fine), criteria.on.large_tile // (patch.height * patch.size)):
            yield fine[part], _factors_by_row(criteria, fine[part], patch)
    while pending and widths[pending[-1]] > limit:
        yield pending[-1:], _factor_of_many_ranks(criteria, pending.pop(), patch)
    # The rest go in groups whose numbers of ranks are within a factor of two.
    while pending:
        width = widths[pending[-1]]
        start = bisect_right(pending, width // 2, key=widths.__getitem__)
        pending, alike = pending[:start], pending[start:]
        depth = 1
        while depth < len(alike) and max(width, 2) ** (depth + 1) <= most_entries:
            depth += 1
        for part in even_slices(
            len(alike), criteria.on.large_tile // (width * patch.size), multiple=depth
        ):
            yield alike[part], _factors_of_few_ranks(criteria, alike[part], width, depth, patch)


def _factors_by_row(criteria: Criteria, wanted: list[int], patch: Patch) -> Factors:
    """Return a factor for each criterion, with one entry for each row of the patch."""
    on = criteria.on
    high = on.xp.stack([criteria.high[criterion, patch.stripe] for criterion in wanted])
    low = on.xp.stack([criteria.low[criterion, patch.rows] for criterion in wanted])
    # This is the comparison of two rows: Eq. 4 of the HANDR paper, for each criterion.
    tables = pack(on, high[:, None, :] >= low[:, :, None])
    return _batch(on, tables, on.arange(patch.height)[None, :])


def _factors_of_few_ranks(
    criteria: Criteria, alike: list[int], width: int, depth: int, patch: Patch
) -> Factors:
    """Return a factor for every `depth` criteria of `alike`, which have up to `width` ranks each.

    The last factor is filled up by repeating a criterion, which does not change the meet.
    """
    on, xp = criteria.on, criteria.on.xp
    alike = alike + alike[:1] * (-len(alike) % depth)
    high = xp.stack([criteria.high[criterion, patch.stripe] for criterion in alike])
    low = xp.stack([criteria.low[criterion, patch.rows] for criterion in alike])
    singles = pack_at_least(on, high, width)
    tables, index = singles[::depth, ...], low[::depth, :]
    for layer in range(1, depth):
        tables = tables[:, :, None, :] & singles[layer::depth, None, :, :]
        tables = xp.reshape(tables, (index.shape[0], -1, singles.shape[2]))
        index = xp.astype(index, xp.int16) * width + xp.astype(low[layer::depth, :], xp.int16)
    return _batch(on, tables, index)


def _factor_of_many_ranks(criteria: Criteria, criterion: int, patch: Patch) -> Factors:
    """Return a factor whose entry k holds the rows with the stripe's k best distinct values.

    Its size is thus bounded by the stripe, however many ranks the criterion has.
    """
    on, xp, width = criteria.on, criteria.on.xp, criteria.widths[criterion]
    values = criteria.high[criterion, patch.stripe]
    worse = prefix_sums(on, count(on, values, width) > 0)
    entry = xp.astype(worse[-1] - worse, on.code_dtype(patch.size + 1))
    entries, position = min(width, patch.size) + 1, on.arange(patch.size)
    bits = on.full(patch.size, 1) << (position & 63)
    # No bit is set twice, so sums are unions.
    cells = (position >> 6) * entries + take(on, entry, values)
    steps = scatter_add(on, cells, bits, words_for(patch.size) * entries)
    table = transpose(on, xp.cumulative_sum(xp.reshape(steps, (-1, entries)), axis=1))
    return Factors(table, take(on, entry, criteria.low[criterion, patch.rows])[None, :])


def meet(on: Backend, factors: Factors, chunk: slice) -> Array:
    """Return, for each row of the chunk, the stripe's rows that dominate it on all factors.

    The result is a new array of shape (rows, words), which the caller may change.
    """
    return common(on, factors.table, factors.index[:, chunk])
