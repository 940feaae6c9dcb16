"""What was learnt about a table's columns, and how any other rows are brought onto that.

Rows are first ranked by their own levels. Fitting and matching then look at levels alone, so a
table in memory, a Dask partition, appended rows and new rows all take the same steps.
"""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from numbers import Real
from typing import Literal, TypeAlias

from .._backend.base import HOST
from .columns import Column, Ranks, Recoding, code_dtype
from .levels import as_numbers, in_order, listing, locate
from .options import Options
from .roles import check_decision, find_measurements, is_identifier
from .text import spells_fractions

Direction: TypeAlias = Literal["gain", "cost", "match"]


@dataclass(frozen=True)
class Encoder:
    """Inside the library an attribute is an index into `attributes` and `columns`."""

    options: Options
    attributes: list[int]
    """Their positions."""
    columns: list[Column]
    measurements: list[int]
    identifiers: list[int]
    decision: Column
    rows: int

    @property
    def everything(self) -> range:
        return range(len(self.attributes))

    @cached_property
    def _attribute_at(self) -> dict[int, int]:
        return {at: attribute for attribute, at in enumerate(self.attributes)}

    def name_of(self, attribute: int) -> str:
        return self.options.header.names[self.attributes[attribute]]

    def names(self, attributes: Iterable[int]) -> tuple[str, ...]:
        return tuple(map(self.name_of, attributes))

    def positions(self, attributes: Iterable[int]) -> tuple[int, ...]:
        return tuple(self.attributes[attribute] for attribute in attributes)

    @property
    def identifier_names(self) -> tuple[str, ...]:
        return tuple(self.options.header.names[at] for at in self.identifiers)

    def slots(self, positions: Sequence[int]) -> list[int]:
        """Where these columns are among the candidates."""
        return [bisect_left(self.options.candidates, at) for at in positions]

    def direction_of(self, attribute: int) -> Direction | None:
        if (at := self.attributes[attribute]) in self.options.nominal:
            return "match"
        if not self.columns[attribute].has_order:
            return None
        return "cost" if at in self.options.cost else "gain"

    @property
    def has_ordered_decision(self) -> bool:
        """Numbers count as ordered classes even in a categorical column."""
        numbers = (isinstance(value, Real) for value in self.decision.values())
        return self.decision.has_order or (bool(self.options.decisions) and all(numbers))

    def find(self, wanted: object, option: str, *, unused_too: bool = False) -> list[int]:
        """The attributes with these names or positions, each once, in the order given."""
        positions = self.options.header.positions(wanted, option)
        for at in [] if unused_too else positions:
            if at not in self._attribute_at:
                why = "is the decision" if at in self.options.decisions else "is ignored"
                if at in self.identifiers:
                    why = "was left out as an identifier; list it in nominal or numeric to keep it"
                name = self.options.header.names[at]
                raise ValueError(f"{option} names column {name!r}, which {why}")
        return [self._attribute_at[at] for at in positions if at in self._attribute_at]

    def subset(self, wanted: object) -> Sequence[int]:
        return self.everything if wanted is None else self.find(wanted, "subset")

    def read_like(self, ranks: Ranks, attributes: Sequence[int]) -> Ranks:
        """Other rows of some attributes, with text as numbers where the fitted rows had those."""
        pairs = zip(ranks.columns, attributes, strict=True)
        spelt = [
            self.columns[a].is_numeric and self.columns[a].size and not own.is_numeric
            for own, a in pairs
        ]
        named = zip(ranks.columns, self.names(attributes), spelt, strict=True)
        return ranks.recoded([as_numbers(own, name) if flag else None for own, name, flag in named])


def interpret(column: Column, at: int, options: Options) -> Recoding | None:
    """Apply a declared order, and read text as numbers where it is declared or plainly so."""
    if at in options.order:
        return in_order(column, options.order[at], options.header.names[at])
    is_open = column.kind == "text" and not options.is_category(at)
    if (at in options.numeric and not column.is_numeric) or (is_open and spells_fractions(column)):
        return as_numbers(column, options.header.names[at])
    return None


def fit(options: Options, columns: Sequence[Column], decision: Column, rows: int) -> Encoder:
    """From the interpreted columns at `options.candidates`, and the classes."""
    pairs = list(zip(columns, options.candidates, strict=True))
    identifiers = [at for column, at in pairs if is_identifier(column, at, rows, options)]
    if len(identifiers) == len(pairs):
        names = listing([options.header.names[at] for at in identifiers])
        raise ValueError(f"only identifiers are left ({names}): list one in nominal or numeric")
    left_out = set(identifiers)
    kept = [column for column, at in pairs if at not in left_out]
    attributes = [at for _, at in pairs if at not in left_out]
    measurements = find_measurements(kept, attributes, rows, options)
    return Encoder(options, attributes, kept, measurements, identifiers, decision, rows)


def fit_classes(column: Column, options: Options, rows: int) -> Column:
    """The decision's levels from the worst class up."""
    if column.has_missing:
        raise ValueError(
            f"the decision {options.target!r} is missing in some rows: drop or label them"
        )
    if len(options.decisions) != 1:
        return column
    (at,) = options.decisions
    if at in options.order:
        column = in_order(column, options.order[at], options.target).column
    check_decision(column, at, rows, options)
    return column._replace(levels=tuple(column.values()[::-1])) if at in options.cost else column


def conform(ranks: Ranks, columns: Sequence[Column]) -> Ranks:
    """The same cells as codes of other columns, which hold all their levels."""

    def recoding(own: Column, other: Column) -> Recoding | None:
        if own is other:
            return None
        codes = locate(own, other)
        is_same = bool((codes == HOST.arange(len(codes)))[: own.width].all())
        return None if is_same else Recoding(other, codes)

    on, moved = ranks.on, ranks.recoded(list(map(recoding, ranks.columns, columns)))
    return Ranks(on, on.cast(moved.codes, code_dtype(on, columns)), list(columns))
