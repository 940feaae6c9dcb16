"""Finding the pairs of rows behind the dominance counts.

A pair *fails* on an attribute if its right row is worse there than its left row, so that it does
not dominate. A *witness* is a pair that dominates on some attributes but fails on others, and so
shows that the first are not enough. A *sole witness* fails on exactly one attribute, and proves
that this one cannot be dropped.

Rows are numbered as in `Criteria`, sorted by class, unless a function says otherwise.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from .._backend.base import Array, Backend, fetch
from .._backend.bits import pack, popcount, set_bits
from .._backend.executor import spread
from .._backend.intersections import common_but_one
from .._backend.primitives import take
from .._backend.tuning import PROBE_ROWS
from .bitsets import Patch, chunks, factors_by_attribute, meet, merged_factors
from .criteria import Criteria


@dataclass(frozen=True)
class Search:
    """A search of one patch for pairs that dominate on `holding` but fail on some of `failing`."""

    patch: Patch
    holding: Sequence[int]
    failing: Sequence[int]
    only_one: bool
    """Whether a pair must fail on exactly one attribute of `failing`."""
    relevant: Array | None
    """If given, a mask of rows: a pair counts only if at least one of its rows is flagged."""


def dominating_pairs(
    criteria: Criteria, attributes: Sequence[int], patches: Sequence[Patch]
) -> list[tuple[Array, Array]]:
    """List each patch's pairs: the dominated rows, ascending, and the rows that dominate them."""
    return list(spread(_list_pairs, criteria, [(patch, attributes) for patch in patches]))


def first_witnesses(criteria: Criteria, searches: Sequence[Search]) -> tuple[Array, Array]:
    """Return the left rows of all witnesses, once each, and the first right row of each.

    Taking the first makes the result independent of how the work is cut into patches.
    """
    on, xp = criteria.on, criteria.on.xp
    first = on.full(criteria.rows, criteria.rows)
    for search, found in zip(searches, spread(_first_in_patch, criteria, searches), strict=True):
        first[search.patch.rows] = xp.minimum(first[search.patch.rows], found)
    left = xp.nonzero(first < criteria.rows)[0]
    return left, take(on, first, left)


def sole_witnesses(
    criteria: Criteria,
    attributes: Sequence[int],
    among: Sequence[int],
    patches: Sequence[Patch],
    relevant: Array | None = None,
    suffice: Callable[[list[int]], bool] | None = None,
) -> dict[int, tuple[int, int]]:
    """Map each attribute of `among` that has a sole witness within `attributes` to one.

    A witness is given as the positions in the table of its left and its right row. One is proof
    enough, so the patches are searched in *waves* of doubling size until no attribute is left to
    prove. The search also ends if `suffice` says that the attributes no longer in question score in
    full, because then none of the others can have a sole witness.
    """
    on, xp = criteria.on, criteria.on.xp
    found: dict[int, tuple[int, int]] = {}
    unproven, wave_size, asked = list(among), on.threads, 0
    # The first wave is only a few rows of the first patch, if that patch is tall.
    tall = [patch for patch in patches[:1] if patch.height > 2 * PROBE_ROWS]
    wave = [
        replace(patch, rows=slice(patch.rows.start, patch.rows.start + PROBE_ROWS))
        for patch in tall
    ]
    while unproven and (wave or patches):
        if not wave:
            wave, patches, wave_size = list(patches[:wave_size]), patches[wave_size:], 2 * wave_size
        holding = sorted(set(attributes).difference(unproven))
        searches = [Search(patch, holding, unproven, True, relevant) for patch in wave]
        left, right = first_witnesses(criteria, searches)
        if not left.shape[0]:
            # Calling `suffice` costs a pass too, so it waits for a wave that has found nothing.
            if suffice and patches and len(found) > asked and 2 * len(unproven) >= len(attributes):
                asked = len(found)
                if suffice(holding):
                    break
            wave = []
            continue
        # A row names only its first witness, so the wave runs again for the other attributes.
        fails = ~criteria.relation(unproven)(left, right)
        first = xp.argmax(xp.astype(fails, xp.uint8), axis=0)
        rows = [take(on, criteria.order, take(on, side, first)) for side in (left, right)]
        proofs = fetch(xp.stack([on.wide(xp.any(fails, axis=0)), *rows], axis=1))
        found |= {
            a: (low, high)
            for a, (proven, low, high) in zip(unproven, proofs, strict=True)
            if proven
        }
        unproven = [attribute for attribute in unproven if attribute not in found]
    return found


def _list_pairs(criteria: Criteria, task: tuple[Patch, Sequence[int]]) -> tuple[Array, Array]:
    """Return the left and the right rows of one patch's dominating pairs."""
    patch, attributes = task
    on, xp = criteria.on, criteria.on.xp
    parts = merged_factors(criteria, criteria.of(attributes), patch)
    left, right = [], []
    for chunk in chunks(on, patch):
        bits = meet(on, parts, chunk)
        dtype = on.key_dtype(max(64 * bits.shape[0] * bits.shape[1], criteria.rows))
        found = on.cast(set_bits(on, xp.reshape(bits, (-1,))), dtype)
        row = found // (64 * bits.shape[1])
        right.append(found - row * (64 * bits.shape[1]) + patch.stripe.start)
        left.append(row + (patch.rows.start + chunk.start))
    return xp.concat(left), xp.concat(right)


def _first_in_patch(criteria: Criteria, search: Search) -> Array:
    """Return each left row's first right row in a witness, or `criteria.rows` if it has none."""
    on, xp, patch = criteria.on, criteria.on.xp, search.patch
    holding = merged_factors(criteria, criteria.of(search.holding), patch)
    if search.only_one:
        failing = factors_by_attribute(criteria, search.failing, patch)
    else:
        failing = merged_factors(criteria, criteria.of(search.failing), patch)
    relevant = None if search.relevant is None else on.adopt(search.relevant)
    first = []
    for chunk in chunks(on, patch):
        pairs = meet(on, holding, chunk)
        if search.only_one:
            pairs = common_but_one(on, failing.table, failing.index[:, :, chunk], pairs)
        else:
            pairs &= ~meet(on, failing, chunk)
        if relevant is not None:
            pairs &= pack(on, relevant[patch.stripe]) | -on.wide(relevant[patch.rows][chunk, None])
        first.append(_first_bit(on, pairs, patch.stripe.start, criteria.rows))
    return xp.concat(first)


def _first_bit(on: Backend, bits: Array, offset: int, otherwise: int) -> Array:
    """Return `offset` plus the index of each bitset's first set bit, or `otherwise` if empty."""
    xp = on.xp
    word = xp.argmax(xp.astype(bits != 0, xp.uint8), axis=1)
    value = take(on, xp.reshape(bits, (-1,)), on.arange(bits.shape[0]) * bits.shape[1] + word)
    below = on.wide(popcount(on, ~value & (value - 1)))
    return xp.where(value != 0, word * 64 + below + offset, otherwise)
