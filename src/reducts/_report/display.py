"""A short report with a table in it, as plain text or as HTML."""

import html
from collections.abc import Sequence
from dataclasses import dataclass

_MOST_LINES = 60


@dataclass(frozen=True)
class Report:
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
        def row(tag: str, cells: Sequence[str]) -> str:
            opening = f'<{tag} style="text-align:left">'
            return f"<tr>{''.join(f'{opening}{html.escape(cell)}</{tag}>' for cell in cells)}</tr>"

        rows = row("th", self.header) + "".join(row("td", line) for line in self._shown())
        notes = "".join(f"<p>{html.escape(note)}</p>" for note in self.notes)
        table = f"<table>{rows}</table>" if self.lines else ""
        # The classes keep notebooks from typesetting names that hold dollar signs.
        title = f"<p><b>{html.escape(self.title)}</b></p>"
        return f'<div class="tex2jax_ignore mathjax_ignore">{title}{table}{notes}</div>'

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


def percent(share: float, digits: int = 0) -> str:
    """A share in per cent, with more digits if it would otherwise pass for none or for all."""
    while 0 < share < 1 and round(100 * share, digits) in (0, 100) and digits < 6:
        digits += 1
    return f"{share:.{digits}%}"


def one_line(cell: str) -> str:
    """The text with its line breaks and terminal escapes spelt out, so that it stays text."""
    return (
        cell
        if cell.isprintable()
        else "".join(c if c.isprintable() else ascii(c)[1:-1] for c in cell)
    )
