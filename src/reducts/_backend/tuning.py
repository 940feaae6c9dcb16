"""Thresholds that choose between equivalent ways to compute. Results never depend on them.

The values for the CPU were measured. Those for the GPU follow from counting passes over memory,
kernel launches and atomic operations. A constant that shapes a result, or that is the same on every
device, stands in the module that uses it.

A *call* is one array operation, which has a fixed cost whatever its size. A *word* is 64 bits of a
bitset. To *list* pairs is to store the pairs of rows that still matter, so that later rounds of a
search look only at those. Dominance compares rows with a *stripe* of other rows at a time. A row's
*rivals* are rows of other classes, and a *sweep* is one search for the nearest rival of each row.
"""

from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Tuning:
    """The thresholds for one kind of device. The defaults are those of a CPU."""

    tile: int = 1 << 19
    """Elements in one temporary array: few enough for the cache, enough to hide a call's cost."""
    arrays_per_tile: int = 4
    """Work that passes repeatedly over several arrays divides a tile among this many of them."""
    tiles_per_count: int = 1
    """How many tiles of cells one call counts. The cells are mostly single bytes."""
    cells_per_gather: int = 16
    """Picking out one cell by its index costs as much as copying this many consecutive ones."""
    rows_for_threads: int = 1 << 15
    """The fewest rows for threads. On fewer, a pass is over before another thread has woken."""

    comparisons_for_threads: int = 1 << 31
    """The least work for which dominance uses threads, in pairs of rows times criteria."""
    table_per_row: int = 2
    """Count keys rather than sort them while the counts need at most this many entries per row."""
    free_table: int = 2048
    """This many further entries are always allowed, so that tiny tables are never sorted."""
    small_partition_share: int = 24
    """A partition is small if its rows times attributes are at most `tile` divided by this.

    A small one is used as it is: dropping its pure blocks or listing its conflicts would cost more
    than the few rounds of search that remain.
    """
    small_partition_attributes: int = 16
    """With more attributes than this in play, no partition counts as small."""
    batch_share: int = 5
    """Decides how to find the attributes that cannot be left out.

    While rows times attributes are at most `tile` divided by this, one batch leaves out each
    attribute in turn. Beyond that, it is faster to halve the set of attributes recursively.
    """
    cells_per_call: int = 1 << 18
    """Up to this many cells, padding narrow columns costs less than a separate call for them."""
    cells_for_merging: int = 1 << 14
    """On fewer cells, counting two columns as one costs more in calls than it saves."""
    most_popcounts: int = 36
    """Count with bitsets only if that takes at most this many popcounts per attribute and word."""
    pairs_per_row: int = 4
    """Conflicting pairs worth listing, per row: they cost about a round or two of counting."""
    free_pairs: int = 1 << 19
    """Further pairs are worth listing on any table: this number divided by (attributes + 16)."""
    most_listed_rows: int = 1 << 21
    """The conflicts of a partition with more rows than this are never listed."""
    fewest_listed_attributes: int = 4
    """A search lists conflicts only if at least this many attributes are in play."""
    rows_per_listed_block: int = 64
    """A search lists conflicts only once the impure blocks average about this many rows or fewer.
    """
    words_per_call: int = 6000
    """Up to this many words in all, counting a rule's empty words costs less than skipping them."""

    most_merged_ranks: int = 2048
    """The most entries in a table that merges several criteria, so that it stays in cache."""
    stripe_rows: tuple[int, int] = (4096, 1024)
    """The most and the fewest rows whose bitsets should fill a tile, which bound a stripe's size.
    """
    words_of_many_ranks: int = 32
    """The most words in a stripe if a criterion has many ranks.

    The stripe's tables then grow with the square of its size, and must stay in cache.
    """
    few_rows: int = 192
    """Up to this many rows may be compared with a stripe directly, without tables of its ranks."""
    grid_cells_per_call: int = 10_000
    """The cost of a call, in cells, when a histogram of ranks is weighed against comparing rows."""
    comparisons_per_pair: int = 32
    """Listing one dominating pair costs as much as comparing this many pairs of rows."""
    free_ordered_pairs: int = 1 << 16
    """This many dominating pairs cost next to nothing to list, whatever the table's size."""
    listed_tiles: int = 750
    """A list of dominating pairs may take this many times `tile` bytes."""
    few_criteria: int = 64
    """In a table at least four times as wide, this many criteria are tried alone first.

    They often leave no pair for the others to rule out. Halving, as a way to find the core, is
    weighed only for more than half this many criteria.
    """
    ordered_pairs_per_row: int = 16
    """Find the core by halving if each half of the criteria leaves fewer pairs per row than this.
    """

    tiles_across: int = 1024
    """A sweep takes at most `tile` divided by this many rows at a time."""
    windows_per_tile: int = 4
    """A sweep widens each side by at most `tile` divided by this many pairs of rows at a time."""
    first_rivals: int = 16
    """A sweep first compares a row with this many rivals on each side, and then widens."""
    trials_per_sweep: int = 64
    """The most candidate attributes that one sweep scores.

    More of them share more work, but a row is finished only when it is finished for all of them.
    """
    terms_per_pair: int = 48
    """Listing one pair of rivals costs as much as this many terms of a distance in a full tile."""
    rivals_per_row: int = 200
    """Pairs of rivals within reach are worth listing, and keeping, up to about this many per row.
    """
    rival_tiles: int = 24
    """A list of rivals may hold at most this many tiles of pairs."""


CPU = Tuning()
# Numba's loops make comparing cheap, so smaller tables of bitsets and shorter lists of pairs pay.
COMPILED = replace(
    CPU, most_merged_ranks=256, terms_per_pair=150, table_per_row=4, windows_per_tile=1
)
GPU = replace(
    CPU,
    tile=1 << 25,
    most_listed_rows=1 << 31,
    # No cache of a GPU holds a tile, so larger kernel launches are always better.
    arrays_per_tile=1,
    most_merged_ranks=1 << 14,
    tiles_per_count=4,
    words_of_many_ranks=1 << 15,
)
# Torch has no popcount, so counting keys is always faster there than counting with bitsets.
TORCH_GPU = replace(GPU, most_popcounts=0)

CACHE_LINE_COLUMNS = 8
"""The fewest columns of the input to transpose at once, so that whole cache lines are read."""
TRANSPOSED_COLUMNS = 512
"""How wide the rectangles are in which a tall input is transposed, so that each stays in cache."""
SAMPLED_ROWS_PER_VALUE = 16
"""This many rows per value usually show that every code in a range occurs, which spares a pass."""
FEWEST_PACKED = 1 << 14
"""From this many values, NumPy sorts them with their positions packed in faster than by argsort."""
PACKED_AT_ONCE = 1 << 15
"""Values that are packed together, so that the several passes over them stay in cache."""
FEW_CODES = 24
"""Up to this many codes, looking for each in turn is faster than counting them all."""
FEW_RANKS = 64
"""Up to this many ranks, a criterion's bitsets come from comparisons; beyond, from running sums."""
DEEP_LEVELS, FEWEST_PEELED_ENTRIES = 32, 64
"""MDLP cuts that halve their intervals end before the first number, a depth of recursion.

Deeper cuts only peel slivers off, so those intervals are followed one by one on the host, if they
have at least the second number of entries.
"""
PROBE_ROWS = 1024
"""Rows that are searched first for witnesses of the core, since most witnesses show among them."""
MOST_LISTED_BYTES = 1 << 31
"""The most bytes for a list of dominating pairs, whatever the size of a tile."""
TASKS_PER_THREAD = 16
"""Enough tasks per thread to balance a cluster. Each costs its scheduler about a millisecond."""
CLUSTER_TABLE_ENTRIES = 1 << 22
"""Entries in the table of counts that a shard returns. Every shard sends one, so it stays small."""
CLUSTER_CELLS_PER_STEP = 1 << 16
"""On a cluster, one step splits by several attributes while its counts fit this many entries."""

BYTES_PER_RANKED_CELL = 32
"""GPU memory to rank one cell: its value, code and level, and as much again for the search."""
FREE_BYTES_PER_TILE_ELEMENT = 2048
"""Free GPU memory needed per element of a tile, so that temporaries leave most to the table."""
SMALLEST_GPU_TILE = 1 << 14
"""The size of a tile on a GPU that has very little free memory."""
MOST_LANES = 64
"""The most copies, or *lanes*, of a small table that a GPU counts into.

Atomic operations are some 30 times slower when they all go to one address.
"""
KEYS_PER_LANE_ENTRY = 2
"""The fewest keys per entry of the lanes. Clearing and summing one costs about 1/6 of an atomic."""
MOST_LANE_ENTRIES = 1 << 24
"""The most entries in all lanes together, so that those in use stay in the GPU's cache."""
WORDS_PER_THREAD = 32
"""Words of one bitset that a GPU thread counts.

This keeps the partial sums few, yet gives a short list of long sets enough threads.
"""
