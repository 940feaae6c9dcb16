"""Counting the rows under a rule's first conditions, given their counts for an earlier rule.

Many rules start alike, and their first conditions cover the most rows, so those counts cost most.
Between two rules only the few rows that the first one covered have changed.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from .._backend.base import Array
from .space import Rows, Space

_DEEPEST = 3
"""Longer beginnings seldom recur."""


@dataclass(frozen=True)
class Recounter:
    """Does `count` for the sets of rows under the beginnings of rules, which may only shrink."""

    space: Space
    count: Callable[[Rows], Array]
    _earlier: dict[frozenset[int], tuple[Rows, Array]] = field(default_factory=dict, init=False)

    def __call__(self, tests: Sequence[int], rows: Rows) -> Array:
        """Count `rows`, which must be among those of the last call with these tests."""
        if len(tests) > _DEEPEST:
            return self.count(rows)
        if (earlier := self._earlier.pop(key := frozenset(tests), None)) is None:
            counts = self.count(rows)
        else:
            gone = earlier[0] ^ rows
            counts = earlier[1] - self.count(gone) if gone else earlier[1]
        # Each entry is put back at the end, so the first is the one that has lain unused longest.
        self._earlier[key] = rows, counts
        if len(self._earlier) * (len(counts) + self.space.size // 64) > self.space.on.tile:
            del self._earlier[next(iter(self._earlier))]
        return counts
