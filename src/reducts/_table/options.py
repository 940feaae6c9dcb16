"""The options of `Table`, checked and resolved from column names to positions.

The checks of numeric arguments, which other functions of the library share, are here too. A
parameter called `option` is the name of the user's argument, for error messages.
"""

import difflib
import math
import operator
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property, lru_cache
from numbers import Integral, Real
from typing import Any, TypeAlias

from .columns import Value, listing
from .text.reading import Reading
from .text.words import folded

ColumnName: TypeAlias = str | int
ColumnNames: TypeAlias = ColumnName | Iterable[ColumnName]
Binning: TypeAlias = str | int | tuple[float, ...]
"""How to cut a column: ``"mdlp"``, a number of quantile bins, or ascending cuts."""
Discretize: TypeAlias = str | int | Iterable[float] | Mapping[Any, str | int | Iterable[float]]
Orders: TypeAlias = Mapping[Any, Sequence[Value]]
WEIGHT_OPTIONS = ("counts", "sample_weight")
ROW_OPTIONS = (*WEIGHT_OPTIONS, "groups")
"""The options that say what a row stands for. Each takes a column of the input, or a vector."""


class NeedsOption(ValueError):
    """An error that an option of `Table` would avoid. `option` is that option as one types it."""

    def __init__(self, message: str, option: str = "") -> None:
        super().__init__(message)
        self.option = option


@dataclass(frozen=True)
class Header:
    """The names of a table's columns, and the lookup of the columns that a user asks for.

    Strings are names. Integers are positions, and negative ones count from the end of X.
    """

    names: list[str]
    """The names of all columns of X, followed by the decision's if it came separately."""
    width: int
    """The number of columns of X."""
    labels: Sequence[object] = ()
    """A frame's own column labels, which need not be strings."""

    @cached_property
    def _named(self) -> dict[str, int]:
        # The first of equal names wins: a separate decision may share its name with a column.
        return {name: at for at, name in reversed(list(enumerate(self.names)))}

    @cached_property
    def _moved(self) -> set[object]:
        """The frame's integer labels that differ from their positions, and so are ambiguous."""
        return {it for at, it in enumerate(self.labels) if isinstance(it, Integral) and it != at}

    @cached_property
    def _loosely_named(self) -> dict[str, int]:
        return {folded(name): at for name, at in self._named.items()}

    def find(self, name: str) -> int | None:
        """Return the position of a name, which may differ in case and spacing, or else None."""
        return self._named[name] if name in self._named else self._loosely_named.get(folded(name))

    def positions(self, wanted: object, option: str) -> list[int]:
        """Return the positions of one column or several, each once, in the order given."""
        if wanted is None:
            return []
        return list(dict.fromkeys(self.position(item, option) for item in as_list(wanted)))

    def position(self, item: object, option: str) -> int:
        """Return the position that one name or integer stands for, or raise an error."""
        if isinstance(item, str):
            if item not in self._named:
                close = [name for name in self.names if name.lower() == item.lower()]
                close = close or difflib.get_close_matches(item, self.names, n=1)
                hint = f"did you mean {close[0]!r}?" if close else f"they are {listing(self.names)}"
                raise ValueError(f"{option} names {item!r}, which is not a column; {hint}")
            return self._named[item]
        if isinstance(item, bool) or not hasattr(item, "__index__"):
            raise TypeError(f"{option} takes column names or positions, not {item!r}")
        if (at := operator.index(item)) in self._moved:
            raise ValueError(
                f"{option} has {at}, which is a position but also the label of another column: "
                f'name columns with strings, such as "{at}"'
            )
        if not -self.width <= at < len(self.names):
            raise ValueError(f"{option} names position {at}, outside 0 to {len(self.names) - 1}")
        return at + self.width if at < 0 else at


@dataclass(frozen=True)
class Options:
    """The options of `Table`, with columns as positions."""

    header: Header
    decisions: list[int]
    all_nominal: bool = False
    """Whether the user passed ``nominal="all"``."""
    nominal: frozenset[int] = frozenset()
    numeric: frozenset[int] = frozenset()
    ignore: frozenset[int] = frozenset()
    cost: frozenset[int] = frozenset()
    order: Mapping[int, tuple[Value, ...]] = field(default_factory=dict)
    binning: Binning = "mdlp"
    """How to cut the measurements that have no entry in `binnings`."""
    binnings: Mapping[int, Binning] = field(default_factory=dict)
    drop_unlabelled: bool = False
    reading: Reading = field(default_factory=Reading)
    row_columns: Mapping[str, int | None] = field(default_factory=dict)
    """For each of `ROW_OPTIONS` that applies, the position of its column, or None for a vector."""

    @cached_property
    def candidates(self) -> list[int]:
        """The positions of the attributes and identifiers: all columns that have no other use."""
        skipped = {*self.ignore, *self.decisions, *self.row_columns.values()}
        return [at for at in range(self.header.width) if at not in skipped]

    @cached_property
    def named(self) -> frozenset[int]:
        """The columns that the user has given a role, which are never taken for identifiers."""
        return self.nominal | self.numeric | self.cost | set(self.order) | set(self.binnings)

    @property
    def target(self) -> str:
        return ", ".join(self.header.names[at] for at in self.decisions)

    def is_category(self, at: int) -> bool:
        """Whether the user or the file calls a column nominal. `numeric` overrides both."""
        is_declared = self.header.names[at] in self.reading.categories
        return (self.all_nominal or at in self.nominal or is_declared) and at not in self.numeric


def read_options(
    header: Header,
    target: ColumnNames | None = None,
    nominal: ColumnNames | None = None,
    numeric: ColumnNames | None = None,
    ignore: ColumnNames | None = None,
    order: Orders | None = None,
    cost: ColumnNames | None = None,
    discretize: Discretize = "mdlp",
    drop_unlabelled: bool = False,
    reading: Reading | None = None,
    **row_options: object,
) -> Options:
    """Check the options of `Table` against a header and against each other."""
    separate = list(range(header.width, len(header.names)))
    decisions = separate or header.positions(None if target is False else target, "target")
    if (separate and target is not None) or not (decisions or target is False):
        raise ValueError(
            "a table needs exactly one decision: pass y, or name a column with "
            "reducts.Table(X, target=...), where False means none"
        )
    if order is not None and not isinstance(order, Mapping):
        raise TypeError("order must map each column to its values, from worst to best")
    for column, values in (order or {}).items():
        if isinstance(values, str | set | frozenset) or not isinstance(values, Iterable):
            raise TypeError(f"the order of column {column!r} must be a list, from worst to best")
    all_nominal = isinstance(nominal, str) and nominal == "all"
    per_column = discretize.items() if isinstance(discretize, Mapping) else ()
    binnings = {header.position(column, "discretize"): _binning(how) for column, how in per_column}
    options = Options(
        header,
        decisions,
        all_nominal,
        nominal=frozenset(header.positions(None if all_nominal else nominal, "nominal")),
        numeric=frozenset(header.positions(numeric, "numeric")) | set(binnings),
        ignore=frozenset(header.positions(ignore, "ignore")),
        cost=frozenset(header.positions(cost, "cost")),
        order={header.position(c, "order"): tuple(values) for c, values in (order or {}).items()},
        binning="mdlp" if isinstance(discretize, Mapping) else _binning(discretize),
        binnings=binnings,
        drop_unlabelled=drop_unlabelled,
        reading=reading or Reading(),
        row_columns={
            option: header.position(value, option) if names_a_column(value) else None
            for option, value in row_options.items()
            if value is not None
        },
    )
    _check_row_columns(options)
    for first, second, both in (
        ("nominal", "numeric or discretize", options.nominal & options.numeric),
        ("nominal", "cost", options.nominal & options.cost),
        ("order", "numeric or discretize", options.numeric & set(options.order)),
        ("target", "ignore", options.ignore.intersection(decisions)),
    ):
        if both:
            raise ValueError(f"column {header.names[min(both)]!r} is in both {first} and {second}")
    if not options.candidates:
        why = "ignore leaves" if options.ignore else "the table has"
        raise ValueError(f"{why} no columns besides the decision")
    return options


def names_a_column(value: object) -> bool:
    """Whether the value of one of `ROW_OPTIONS` is a name or a position, rather than a vector."""
    return isinstance(value, str | Integral)


def _check_row_columns(options: Options) -> None:
    """Refuse a column that says what rows stand for, if it has another use too."""
    uses = dict.fromkeys(options.named, "nominal, numeric, order, cost or discretize")
    uses |= dict.fromkeys(options.decisions, "target")
    for option, at in options.row_columns.items():
        if at in uses:
            name = options.header.names[at]
            raise ValueError(f"column {name!r} is in both {option} and {uses[at]}")
        if at is not None:
            uses[at] = option


def as_list(items: object) -> list[Any]:
    """Return a collection as a list. A string or any other single item becomes a list of one."""
    items = items.tolist() if hasattr(items, "tolist") else items
    return list(items) if isinstance(items, Iterable) and not isinstance(items, str) else [items]


_cached_fraction = lru_cache(Fraction)


def exact_number(number: object, option: str) -> Fraction:
    """Return a number as it was typed: 0.001 is one thousandth, not the float nearest to that."""
    if isinstance(number, bool) or not isinstance(number, Real) or not math.isfinite(number):
        raise ValueError(f"{option} must be a finite number, not {number!r}")
    return _cached_fraction(str(number))


def whole_number(number: object, option: str, least: int = 0) -> int:
    """Return an argument as an int, or refuse it unless it is an integer of at least `least`."""
    if isinstance(number, bool) or not isinstance(number, Integral) or int(number) < least:
        raise ValueError(f"{option} must be a whole number from {least} up, not {number!r}")
    return int(number)


def _binning(how: object) -> Binning:
    """Check one value of `discretize`. Cuts come back sorted and without repeats."""
    if isinstance(how, str):
        if how == "mdlp":
            return how
    elif isinstance(how, Integral):
        if int(how) >= 2:
            return int(how)
    elif isinstance(how, Iterable):
        cuts = list(how)
        if all(isinstance(cut, Real) and math.isfinite(cut) for cut in cuts):
            return tuple(sorted({float(cut) for cut in cuts}))
    raise ValueError(
        'discretize takes "mdlp", a number of bins from 2 up, a list of cuts, or a mapping from '
        f'columns to those, not {how!r}; nominal="all" turns it off'
    )
