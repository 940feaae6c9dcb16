"""The bars that show how the outcome changes from one value of a column to the next."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from .._backend.base import fetch
from .._table.columns import percent, rate, spelt
from .display import amount
from .levels import Pool

_PALETTE = ["#e69f00", "#7cc4ee", "#3cb995", "#f0e442", "#d596b9", "#ee7f4b", "#8f9bea", "#b5a27f"]
_SINGLE, _REST = "#e69f00", "#dfe3e8"
_NAMED = 3
"""With more classes than colours, a bar names this many of its commonest."""
_WIDE = 0.17
"""The share of a bar that has room for a label."""


class Part(NamedTuple):
    start: float
    width: float
    colour: str
    text: str
    title: str


class Bar(NamedTuple):
    name: str
    rows: str
    parts: list[Part]
    figure: str
    """The rate or the mean, to stand beside a bar of one part."""


@dataclass(frozen=True)
class Painter:
    """Draws all bars of a page on one scale."""

    classes: Sequence[object]
    label: int | None
    """The class whose rate is drawn. Without one, a bar shows all classes, or the mean number."""
    is_ordered: bool
    pools: Sequence[Pool]
    """All that will be drawn."""

    @property
    def is_stacked(self) -> bool:
        return bool(self.classes) and self.label is None

    @cached_property
    def legend(self) -> list[tuple[str, str]]:
        """The name and colour of each class, or nothing if the bars name them."""
        size = len(self.classes)
        if not self.is_stacked or (size > len(_PALETTE) and not self.is_ordered):
            return []
        ramp = (f"hsl(208 70% {94 - 42 * at / (size - 1):.0f}%)" for at in range(size))
        colours = ramp if self.is_ordered else _PALETTE
        return list(zip(map(spelt, self.classes), colours, strict=False))

    def bar(self, pool: Pool) -> Bar:
        rows = f"{pool.rows:,.0f}"
        if self.is_stacked:
            return Bar(pool.name, rows, self._stack(pool), "")
        mean, (low, high) = self._mean(pool), self._scale
        figure = rate(mean) if self.classes else amount(mean)
        start, width = (min(mean, 0) - low) / (high - low), abs(mean) / (high - low)
        return Bar(pool.name, rows, [Part(start, width, _SINGLE, "", figure)], figure)

    def _mean(self, pool: Pool) -> float:
        return float(pool.sums[self.label or 0] / pool.rows)

    @cached_property
    def _scale(self) -> tuple[float, float]:
        means = [0, *map(self._mean, self.pools)]
        return min(means), max(means) if min(means) < max(means) else 1

    def _stack(self, pool: Pool) -> list[Part]:
        names, shares = list(map(spelt, self.classes)), fetch(pool.sums / pool.rows)
        if self.legend:
            colours = [colour for _, colour in self.legend]
        else:
            commonest = sorted(range(len(names)), key=lambda at: -shares[at])
            named, rest = commonest[:_NAMED], commonest[_NAMED:]
            names = [*(names[at] for at in named), "other classes"]
            shares = [*(shares[at] for at in named), sum(shares[at] for at in rest)]
            colours = [*(_PALETTE[at % len(_PALETTE)] for at in named), _REST]
        parts, start = [], 0.0
        for name, share, colour in zip(names, shares, colours, strict=True):
            text = percent(share) * (share >= _WIDE) if self.legend else name * (colour != _REST)
            parts.append(Part(start, share, colour, text, f"{name}: {percent(share, 1)}"))
            start += share
        return [part for part in parts if part.width]
