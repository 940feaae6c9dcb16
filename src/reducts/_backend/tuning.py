"""Every threshold that trades one route against another, by device. Results never depend on them.

The CPU's were measured. The GPU's follow from counting passes, launches and atomics.
"""

from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Tuning:
    tile: int = 1 << 19
    """Elements in one temporary array: few enough for the cache, enough to hide a call's cost."""
    arrays_per_tile: int = 4
    """Work that passes over several arrays again and again shares a tile among this many."""
    tiles_per_count: int = 1
    """Cells that one call counts, in tiles. They are mostly single bytes."""
    cells_per_gather: int = 16
    """Copying this many bytes in a row costs as much as picking out one."""
    most_popcounts: int = 36
    """Per attribute and 64 rows; beyond this, counting keys is cheaper than counting bits."""
    most_merged_ranks: int = 2048
    """Entries in a table that stands for several criteria, so that it stays in cache."""


CPU = Tuning()
GPU = replace(
    CPU,
    tile=1 << 25,
    # No cache holds a tile, so the larger the launches the better.
    arrays_per_tile=1,
    most_merged_ranks=1 << 14,
    tiles_per_count=4,
)
# Without a popcount of its own, Torch is better off counting keys.
TORCH_GPU = replace(GPU, most_popcounts=0)

FREE_BYTES_PER_TILE_ELEMENT = 2048
"""On a card, so that the largest temporaries leave most of the memory to the table."""
SMALLEST_GPU_TILE = 1 << 14
MOST_LANES = 64
"""Atomics on one address are some 30 times slower, so a GPU counts into copies of a small table."""
KEYS_PER_LANE_ENTRY = 2
"""Clearing and adding up an entry costs about a sixth of one atomic."""
MOST_LANE_ENTRIES = 1 << 24
"""In all copies together, so that the entries in use stay in the card's cache."""
WORDS_PER_THREAD = 32
"""Of one bitset, on a GPU: few partial sums, yet enough threads for a short list of long sets."""
