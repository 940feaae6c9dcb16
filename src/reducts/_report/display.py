"""What a result prints: a title, a table and notes, as plain text or as HTML."""

from collections.abc import Sequence
from dataclasses import dataclass

_MOST_LINES = 60


@dataclass(frozen=True)
class Printout:
    title: str
    header: Sequence[str]
    lines: Sequence[Sequence[str]]
    notes: Sequence[str] = ()

    def text(self) -> str:
        table = [
            [one_line(cell) for cell in line] for line in (self.header, *self._shown()) if line
        ]
        widths = [max(map(len, column)) for column in zip(*table, strict=True)]
        rows = ["  " + "  ".join(map(str.ljust, line, widths)).rstrip() for line in table]
        return "\n".join(map(one_line, [self.title, *(rows if self.lines else []), *self.notes]))

    def html(self) -> str:
        # The templates use `one_line`, so importing them earlier would be circular.
        from .rendering import rendered

        lines, notes = self._shown(), self.notes
        return rendered(
            "printout.html", title=self.title, header=self.header, lines=lines, notes=notes
        )

    def _shown(self) -> Sequence[Sequence[str]]:
        """The lines, with the middle of a long table left out."""
        if len(self.lines) <= _MOST_LINES:
            return self.lines
        gap = ["...", f"{len(self.lines) - _MOST_LINES + 10:,} more"]
        gap += [""] * (len(self.lines[0]) - 2)
        return [*self.lines[: _MOST_LINES - 20], gap, *self.lines[-10:]]


def some(items: Sequence[object], most: int = 8, separator: str = ", ") -> str:
    """The first few items, and how many more there are."""
    shown = separator.join(map(str, items[:most]))
    return shown if len(items) <= most else f"{shown} and {len(items) - most:,} more"


def figure(number: float) -> str:
    return f"{number:,}" if isinstance(number, int) else f"{number:.6g}"


def amount(number: float) -> str:
    """A measured number, to three digits or to a whole number."""
    return f"{number:,.0f}" if 100 <= abs(number) < 1e15 else f"{number:.3g}"


def up_to_one(score: float) -> str:
    """A score to three decimals, which say 1 only if it is perfect."""
    return f"{score if score > 1 - 1e-12 else min(score, 0.999):z.3f}"


def one_line(cell: str) -> str:
    """The text with its line breaks and terminal escapes spelt out, so that it stays text."""
    return (
        cell
        if cell.isprintable()
        else "".join(c if c.isprintable() else ascii(c)[1:-1] for c in cell)
    )
