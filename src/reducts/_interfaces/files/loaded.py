"""What goes into a reader, and what comes out."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

import polars as pl

from ..._table.options import Header


@dataclass(frozen=True)
class Hints:
    header: bool | None
    decimal: str | None
    encoding: str | None
    sheet: str | int | None
    nominal: Callable[[Sequence[str]], object]
    """From the file's column names, the `nominal` option."""

    def categories(self, names: Sequence[str]) -> set[str]:
        """The columns that the user has called categories, whose spelling therefore matters."""
        nominal = self.nominal(names)
        if isinstance(nominal, str) and nominal == "all":
            return set()
        return {names[at] for at in Header(list(names), len(names)).positions(nominal, "nominal")}


@dataclass(frozen=True)
class Loaded:
    frame: pl.DataFrame
    target: str | None = None
    roles: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """The columns that the file puts under ``ignore``, ``cost`` or ``nominal``."""
    order: Mapping[str, Sequence[str]] = field(default_factory=dict)
    as_typed: Callable[[], pl.DataFrame] | None = None
    """The same cells as they are spelt in the file."""
    separator: str = ","
    typed_by_hand: bool = False
    row_names: Sequence[str] = ()
    """Ignored columns that a reduced table keeps, so that its rows can be traced."""
