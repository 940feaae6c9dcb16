"""Lists of pairs of rows, stored as one bit per pair and attribute.

Once few pairs are left to tell apart, it pays to list them. Each attribute becomes a *bitset* in
64-bit *words*, whose bit k is set if the attribute does not tell pair k apart. The pairs that the
chosen attributes have not told apart are *alive*. Scoring a candidate is then an AND with the alive
pairs and a *tally*, which counts what is left in the way that the measure needs.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from .._backend.base import Array, Backend, even_slices
from .._backend.bits import (
    count_before,
    count_bits,
    first_bits,
    lanes_to_octets,
    octets_to_words,
    popcount,
)
from .._backend.executor import run
from .._backend.intersections import common, count_common
from .._backend.primitives import prefix_sums, take, transpose
from .._backend.sorting import sort_stably
from .._backend.tallies import count, reduce_runs

Relation: TypeAlias = Callable[[Array, Array], Array]
"""A function from the left and right rows of some pairs to flags of shape (pairs, attributes).

A flag is set where the attribute does not tell the pair apart.
"""

Tally: TypeAlias = Callable[[Array], Array] | None
"""A function from bitsets of shape (sets, words) to the counts that a measure needs.

None stands for the plain number of bits in each set.
"""


@dataclass(frozen=True)
class Pairs:
    """A list of pairs of rows, and the way to count them. Pair k is `left[k]` and `right[k]`."""

    left: Array
    right: Array
    in_use: Array
    """The bitset of the pairs that count. The other bits only fill up words."""
    tally: Tally


def counted(on: Backend, left: Array, right: Array) -> Pairs:
    """List pairs for a measure that needs only the number of those that are alive."""
    return Pairs(left, right, first_bits(on, left.shape[0]), None)


def counted_in_groups(on: Backend, left: Array, right: Array, edges: Array) -> Pairs:
    """List pairs for a measure that counts them by group.

    Group g is the pairs from `edges[g]` up to `edges[g + 1]`. A tally has shape (sets, groups).
    """
    xp = on.xp
    listed = first_bits(on, left.shape[0])
    word = edges >> 6
    inner = xp.clip(word, max=listed.shape[0] - 1)
    below = ~(on.full(edges.shape, -1) << (edges & 63))

    def tally(bits: Array) -> Array:
        # The bits before an edge are those of the whole words, plus the low bits of its own word.
        before = count_before(on, bits, word)
        before += popcount(on, take(on, bits, inner, 1) & below)
        return before[:, 1:] - before[:, :-1]

    return Pairs(left, right, listed, tally)


def owned(
    on: Backend, sizes: Array, pair_of: Callable[[Array, Array], tuple[Array, Array]]
) -> Pairs:
    """List pairs for a measure that counts the rows that have any pair alive.

    Row i *owns* `sizes[i]` pairs, and `pair_of(i, k)` gives the two rows of its k-th. The owners
    are taken 64 at a time, and each such group gets a run of words in which word k holds the k-th
    pair of each owner. The OR of a run then has one bit for each owner that has a pair alive.
    """
    xp = on.xp
    most = sizes.shape[0] * 2
    # Rows with similar numbers of pairs share words, and the shorter lists repeat their last pair.
    sizes, owners = sort_stably(on, most - sizes, most + 1)
    size = int(xp.count_nonzero(sizes < most))
    slots = xp.reshape(xp.clip(on.arange(-(-size // 64) * 64), max=size - 1), (-1, 64))
    last, owners = take(on, most - 1 - sizes, slots), take(on, owners, slots)
    depths = last[:, 0] + 1
    starts, longest = prefix_sums(on, depths)[:-1], int(depths[0])
    run_of = xp.repeat(on.arange(depths.shape[0]), depths)
    depth = on.arange(run_of.shape[0]) - take(on, starts, run_of)
    left, right = (on.empty((64 * run_of.shape[0],), xp.int64) for _ in range(2))

    def fill(words: slice) -> None:
        number = xp.minimum(take(on, last, run_of[words]), depth[words, None])
        rows = xp.reshape(take(on, owners, run_of[words]), (-1,))
        pair = pair_of(rows, xp.reshape(number, (-1,)))
        left[64 * words.start : 64 * words.stop], right[64 * words.start : 64 * words.stop] = pair

    run(on, fill, even_slices(run_of.shape[0], on.tile // 256))

    def tally(bits: Array) -> Array:
        return count_bits(on, reduce_runs(on, bits, starts, run_of, longest, "bitwise_or"))

    return Pairs(left, right, take(on, first_bits(on, size), run_of), tally)


def owned_by_both(on: Backend, left: Array, right: Array, rows: int) -> Pairs:
    """Do what `owned` does, for a plain list in which both rows of a pair own it."""
    pairs = left.shape[0]
    owners, order = sort_stably(on, on.xp.concat([left, right]), rows)
    order %= pairs
    sizes = count(on, owners, rows)
    starts = prefix_sums(on, sizes)

    def pair_of(row: Array, number: Array) -> tuple[Array, Array]:
        pair = take(on, order, take(on, starts, row) + number)
        return take(on, left, pair), take(on, right, pair)

    return owned(on, sizes, pair_of)


def relation_bits(on: Backend, pairs: Pairs, relation: Relation, attributes: int) -> Array:
    """Return bitsets of shape (attributes, words): the pairs that each one fails to tell apart."""
    xp = on.xp
    bits = on.empty((attributes, pairs.in_use.shape[0]), xp.int64)

    def lanes(rows: Array, words: slice) -> Array:
        """Return the rows of the pairs in these words, padded and reordered for packing."""
        # Pairs 0, 8, 16 and so on come first, then 1, 9, 17. Packing eight flags into a byte is
        # then arithmetic on eight contiguous arrays.
        rows = rows[64 * words.start : min(64 * words.stop, rows.shape[0])]
        if rows.shape[0] % 64:
            rows = xp.concat([rows, on.full(-rows.shape[0] % 64, 0, rows.dtype)])
        return xp.reshape(transpose(on, xp.reshape(rows, (-1, 8))), (-1,))

    def fill(words: slice) -> None:
        flags = relation(lanes(pairs.left, words), lanes(pairs.right, words))
        octets = lanes_to_octets(on, xp.reshape(flags, (8, -1, attributes)))
        bits[:, words] = octets_to_words(on, transpose(on, octets))

    run(on, fill, even_slices(bits.shape[1], 4 * on.tile // (64 * max(attributes, 16))))
    return bits


def tally_each(on: Backend, bits: Array, sets: Sequence[int], alive: Array, tally: Tally) -> Array:
    """Tally, for each row of `bits` that `sets` lists, its AND with `alive`."""
    index = on.integers(sets)

    def work(part: slice) -> Array:
        if tally is None:
            return count_common(on, bits, index[None, None, part], alive[None, :])[0, :]
        return tally(common(on, bits, index[None, part], alive[None, :]))

    return on.xp.concat(run(on, work, even_slices(len(sets), on.tile // (2 * alive.shape[0]))))


def all_but_one(on: Backend, bits: Array, alive: Array) -> Array:
    """Return, for each row of `bits`, the AND of `alive` with all the other rows.

    The result has the shape of `bits`. Each row of the first half is merged with one of the second,
    the problem of half the size is solved, and each row then gets its partner's bits back.
    """
    xp = on.xp
    sets, words = bits.shape
    if sets == 1:
        return alive[None, :]
    half = -(-sets // 2)
    second = xp.concat([bits[half:, :], on.full((2 * half - sets, words), -1)])
    others = all_but_one(on, bits[:half, :] & second, alive)
    return xp.concat([others & second, others & bits[:half, :]])[:sets, :]
