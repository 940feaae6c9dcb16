"""The state that a measure can change to once its remaining pairs of rows are few.

`pairs` describes the bitsets, and what *alive* and *tally* mean. This module also has the helpers
with which measures pick their witnesses: pairs of rows that a subset fails to tell apart.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

from .._backend.base import Array, Backend, fetch, to_host
from .._backend.bits import count_bits, pack
from .._backend.primitives import take
from .._backend.sorting import sort_stably
from .measure import State, Witness
from .pairs import Pairs, Relation, Tally, all_but_one, relation_bits, tally_each

WITNESSES_EXAMINED = 4096
_WITNESSES_KEPT = 256


@dataclass(frozen=True)
class Listing:
    """What all states over one list of pairs share."""

    on: Backend
    bits: Array
    """The pairs that each attribute does not tell apart, of shape (attributes, words)."""
    slots: dict[int, int]
    """Each attribute's row in `bits`."""
    tally: Tally
    weigh: Callable[[Array], list[int]]
    """A function from the tallies of some bitsets, on the host, to their losses."""

    def losses(self, sets: Array) -> list[int]:
        """Return the loss for each bitset of alive pairs in `sets`, of shape (sets, words)."""
        return self.weigh(to_host(self.tally(sets) if self.tally else count_bits(self.on, sets)))


@dataclass(frozen=True)
class PairListState(State):
    """A set of attributes, as the bitset of the listed pairs that it has not told apart."""

    listing: Listing
    alive: Array

    @cached_property
    def loss(self) -> int:
        return self.listing.losses(self.alive[None, :])[0]

    def add(self, attributes: Sequence[int]) -> State:
        alive, bits, slots = self.alive, self.listing.bits, self.listing.slots
        for attribute in attributes:
            alive = alive & bits[slots[attribute], :]
        return PairListState(self.listing, alive)

    def losses(self, candidates: Sequence[int]) -> list[int]:
        listing = self.listing
        sets = [listing.slots[candidate] for candidate in candidates]
        tallies = tally_each(listing.on, listing.bits, sets, self.alive, listing.tally)
        return listing.weigh(to_host(tallies))

    def losses_without(self, attributes: Sequence[int]) -> list[int]:
        if len(attributes) * self.alive.shape[0] > self.listing.on.tile:
            return []
        listing, sets = self.listing, [self.listing.slots[a] for a in attributes]
        bits = take(listing.on, listing.bits, listing.on.integers(sets))
        return listing.losses(all_but_one(listing.on, bits, self.alive))


def pair_list_state(
    on: Backend,
    pairs: Pairs,
    relation: Relation,
    attributes: Sequence[int],
    weigh: Callable[[Array], list[int]] = fetch,
) -> PairListState:
    """Make the state in which all `pairs` are alive, and to which `attributes` can be added.

    The flags that `relation` gives must be in the order of `attributes`.
    """
    bits = relation_bits(on, pairs, relation, len(attributes))
    slots = {attribute: slot for slot, attribute in enumerate(attributes)}
    return PairListState(Listing(on, bits, slots, pairs.tally, weigh), pairs.in_use)


def evenly(on: Backend, size: int) -> Array:
    """Return up to `WITNESSES_EXAMINED` indices, spread evenly over the range below `size`."""
    most = min(size, WITNESSES_EXAMINED)
    return on.arange(most) * size // most


def smallest_witnesses(on: Backend, left: Array, right: Array, telling: Array) -> list[Witness]:
    """Return as witnesses the pairs that the fewest attributes tell apart, smallest first.

    Those constrain a search most. `telling` has shape (pairs, attributes), and is set where the
    attribute tells the rows `left` and `right` apart.
    """
    xp = on.xp
    sizes = on.wide(xp.count_nonzero(telling, axis=1))
    best = sort_stably(on, sizes, telling.shape[1] + 1)[1][: min(sizes.shape[0], _WITNESSES_KEPT)]
    rows = xp.stack([take(on, left, best), take(on, right, best)], axis=1)
    found = fetch(xp.concat([on.wide(rows), pack(on, take(on, telling, best))], axis=1))
    return [
        Witness((first, second), sum(word % 2**64 << 64 * at for at, word in enumerate(words)))
        for first, second, *words in found
    ]


def flags(on: Backend, attributes: Sequence[int], size: int) -> Array:
    """Return a boolean array of length `size` that is True at `attributes`."""
    wanted = set(attributes)
    return on.xp.asarray([index in wanted for index in range(size)], device=on.device)
