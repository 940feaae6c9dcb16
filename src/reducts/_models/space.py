"""The conditions that rules may use, each with the bitset of the training rows that pass it.

A *test* is a condition on codes, and learners refer to it by its index. The *cover* of a rule is
the set of rows that pass all its tests. A *word* holds the bits of 64 rows.

One kernel on the device counts a set of rows under all tests at once. Single sets are Python
integers on the host, so that combining them needs no call to the device.
"""

import functools
import operator
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, pairwise
from typing import NamedTuple, TypeAlias

import numpy as np

from .._backend.base import HOST, Array, Backend, even_slices, fetch, to_host
from .._backend.bits import pack, words_for
from .._backend.executor import run
from .._backend.intersections import count_down
from .._backend.primitives import take, take_cells
from .._backend.sorting import sort_stably
from .._backend.tallies import count
from .._table.columns import Value
from .._table.partition import Codes
from .rule import Operator, Relation, RuleKind
from .segments import Segments, segments_of

MOST_BITS = 1 << 33
"""The most bits that one collection of row sets may take, which is 1 GiB."""
Rows: TypeAlias = int
"""A set of rows, in which bit i stands for row i in the order of a `Space`."""


class Test(NamedTuple):
    """A condition on codes: they lie from `low` to `high`, or not if the operator negates that."""

    attribute: int
    operator: Operator
    low: int
    high: int
    value: Value = None
    """The number to print for a threshold, if one was chosen."""


class Found(NamedTuple):
    """A rule as a learner finds it, in terms of codes and a class label."""

    tests: list[Test]
    label: int
    counts: list[int]
    """The number of rows of each class that it covers."""
    relation: Relation = "="
    kind: RuleKind = "likely"


@dataclass(frozen=True)
class RuleLimits:
    """The user's `max_rules` and `max_length`, and `min_support` as a weight."""

    rules: int
    length: int
    support: int


@dataclass(frozen=True)
class Space:
    """The bitsets of all tests on one table.

    Rows are sorted by class, so that each class, and the cover of most rules, fills few words.
    """

    on: Backend
    bits: Array
    """The rows that pass each test, of shape (words, tests)."""
    classes: list[Rows]
    """The rows of each class."""
    everything: Rows
    order: Array
    """For each row in this order, its position in the table."""
    weights: Array | None
    """The weight of each row on the host, or None if each is 1."""
    cases: Array | None
    """The same for the number of cases of each row."""
    make_segments: Callable[[], Segments]
    _passing: dict[int, Rows] = field(default_factory=dict)

    @functools.cached_property
    def segments(self) -> Segments:
        return self.make_segments()

    @functools.cached_property
    def size(self) -> int:
        """The number of rows, for sizing memory. The learners' evidence comes from `weight`."""
        return self.everything.bit_length()

    def weight(self, rows: Rows) -> int:
        """Return how much a set of rows counts for.

        The learners size their sets only here and, under all tests at once, in `counts`.
        """
        if self.weights is None or not rows:
            return rows.bit_count()
        return int(self.weights.dot(flags_of(rows, self.size)))

    def counts(self, rows: Rows) -> Array:
        """Return the weight of the rows that pass each test, as a host array of shape (tests,)."""
        if self.weights is not None:
            members = flags_of(rows, self.size).nonzero()[0]
            return self.segments.sums(members, self.weights[members])
        on, places = self.on, None
        words = _as_words(rows, self.bits.shape[0])
        if self.bits.shape[0] * self.bits.shape[1] > on.tuning.words_per_call:
            filled = words.nonzero()[0]
            words, places = words[filled], on.adopt(filled)
        return to_host(count_down(on, self.bits, places, on.adopt(words)))

    def passed_by(self, row: int) -> Array:
        """Return a host flag for each test: whether this row passes it."""
        return to_host(self.bits[row // 64, :]) >> row % 64 & 1 != 0

    def passing(self, test: int) -> Rows:
        """Return the rows that pass one test. They are fetched from the device only once."""
        if test not in self._passing:
            self._passing[test] = _as_rows(self.bits[:, test])
        return self._passing[test]

    def cover(self, tests: Iterable[int]) -> Rows:
        """Return the rows that pass all these tests."""
        return self.meet(map(self.passing, tests))

    def meet(self, sets: Iterable[Rows]) -> Rows:
        """Return the intersection of the sets, or all rows if there are no sets."""
        return functools.reduce(operator.and_, sets, self.everything)

    def class_counts(self, rows: Rows) -> list[int]:
        return [self.weight(rows & members) for members in self.classes]


def flagged(flags: Array) -> Rows:
    """Return the set of rows whose flag is true. The flags are in the order of a `Space`."""
    return _as_rows(pack(HOST, flags))


def flags_of(rows: Rows, size: int) -> Array:
    """Return a host array of `size` flags for a set of rows. This undoes `flagged`."""
    return np.unpackbits(octets_of(rows, size), count=size, bitorder="little").view(bool)


def octets_of(rows: Rows, size: int) -> Array:
    """Return a set of rows as a host array of bytes, with eight rows in each."""
    return np.frombuffer(rows.to_bytes(-(-size // 8), "little"), np.uint8)


def _as_words(rows: Rows, words: int) -> Array:
    return np.frombuffer(rows.to_bytes(8 * words, "little"), "<i8")


def _as_rows(words: Array) -> Rows:
    return int.from_bytes(to_host(words).astype("<i8", copy=False).tobytes(), "little")


def code_ranges(tests: Sequence[Test]) -> Array:
    """Return the attribute, low and high of each test, as a host array of shape (tests, 3)."""
    return HOST.integers([(test.attribute, test.low, test.high) for test in tests]).reshape(-1, 3)


def check_bits(sets: int, rows: int, what: str, remedy: str) -> None:
    """Raise a ValueError that names the remedy if this many sets of rows exceed `MOST_BITS`."""
    if sets * rows > MOST_BITS:
        raise ValueError(
            f"{sets:,} {what} on {rows:,} rows are over the limit of 2**33 bits: {remedy}"
        )


def check_conditions(conditions: int, rows: int) -> None:
    remedy = "pass a subset, or round or group the columns with most values"
    check_bits(conditions, rows, "possible conditions", remedy)


def make_space(codes: Codes, tests: Array, gaps: Array = None) -> Space:
    """Build the bitsets for `tests`, a host array like the one that `code_ranges` returns.

    `gaps`, if given, holds one more code for each test that passes it: that of a missing value.
    The rows must then have no weights.
    """
    on, rows = codes.on, codes.labels.shape[0]
    check_conditions(len(tests), rows)
    order = sort_stably(on, codes.labels, codes.classes)[1]
    bits = on.empty((words_for(rows), len(tests)), on.xp.int64)
    attributes, slots = map(on.adopt, np.unique_inverse(tests[:, 0]))
    # One more than the highest code may not fit the codes' own type.
    dtype = on.xp.result_type(codes.columns.dtype, on.code_dtype(codes.widest + 1))
    limits = on.cast(on.adopt(tests[:, 1:]), dtype)
    gaps = None if gaps is None else on.cast(on.adopt(gaps), dtype)[:, None]

    def fill(words: slice) -> None:
        some = order[64 * words.start : min(64 * words.stop, rows)]
        values = take(on, take_cells(on, codes.columns, attributes, some), slots)
        passing = (values >= limits[:, :1]) & (values <= limits[:, 1:])
        bits[words, :] = pack(on, passing if gaps is None else passing | (values == gaps)).T

    if len(tests):
        run(on, fill, even_slices(bits.shape[0], on.large_tile // (256 * len(tests))))
    edges = accumulate(fetch(count(on, codes.labels, codes.classes)), initial=0)
    classes = [(1 << stop) - (1 << start) for start, stop in pairwise(edges)]
    cases = codes.cases.each(lambda vector: to_host(take(on, vector, order)))
    segments = functools.partial(segments_of, codes, order, tests)
    return Space(on, bits, classes, (1 << rows) - 1, order, cases.weights, cases.counts, segments)
