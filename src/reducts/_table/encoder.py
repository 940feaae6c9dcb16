"""The `Encoder`: what was learnt about a table's columns, and how to encode other rows alike.

Any batch of rows is first ranked by its own levels. Fitting an encoder, and matching rows to one,
then look only at levels. So a table in memory, a Dask partition, appended rows and new rows all
take the same steps.

The *candidates* are the columns that are neither the decision nor ignored. Fitting divides them
into attributes and identifiers.
"""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from numbers import Real
from typing import Any, Literal, TypeAlias

import numpy as np

from .._backend.base import HOST, Array
from .._backend.primitives import prefix_sums
from .cases import Totals
from .columns import Column, Ranks, Recoding, code_dtype, listing
from .cuts.bins import Bins, given_bins, midway
from .cuts.grid import sampled_quantiles
from .cuts.histograms import Histogram, Keys, quantile_thresholds
from .levels import in_order, locate, reread
from .new_rows.known import KnownColumn
from .options import Binning, NeedsOption, Options
from .roles import (
    ID_NAME,
    check_decision,
    continuous_decision,
    counts_by_one,
    find_measurements,
    holds_amounts,
    is_identifier,
)
from .text.reading import Reading, Role

_DECISION_BINS = 5
_CUTTABLE_KINDS = ("whole", "fractional", "time")
Direction: TypeAlias = Literal["gain", "cost", "match"]
"""How ordered methods read an attribute: more is better, less is better, or rows must be equal."""
Weighing: TypeAlias = Callable[[], tuple[Array, Array]]
"""Gives a decision's levels, or the grid of a fine one, and the weight of each."""


@dataclass(frozen=True)
class Encoder:
    """The roles and levels of a table's columns, without its rows.

    Inside the library an attribute is an index into `attributes` and `columns`.
    """

    options: Options
    attributes: list[int]
    """The position of each attribute in the input."""
    columns: list[Column]
    """The levels of each attribute."""
    measurements: list[int]
    """The attributes that nominal methods see in bins."""
    identifiers: list[int]
    """The positions of the columns that were left out as identifiers."""
    decision: Column
    """Its levels are the classes, from the worst up."""
    rows: int
    class_bins: Bins | None = None
    """The bins that became the classes, if the decision was cut."""
    dropped: int = 0
    """The number of rows that were left out because they had no decision."""
    doubts: Mapping[int, str] = field(default_factory=dict)
    """Why each unclear column is unclear, by position. A finished table has left those out."""
    has_continuous_decision: bool = False
    """Whether the levels of `decision` are amounts rather than classes."""
    case_totals: Totals | None = None
    """The value of `totals`, unless each row is one independent case."""
    recognised: Mapping[str, int] = field(default_factory=dict)
    """The positions of the columns that were taken, untold, as "counts", "groups" or "dates"."""

    @cached_property
    def totals(self) -> Totals:
        return self.case_totals or Totals(self.rows, self.rows, self.rows)

    @property
    def everything(self) -> range:
        """All attributes."""
        return range(len(self.attributes))

    @cached_property
    def _attribute_at(self) -> dict[int, int]:
        return {at: attribute for attribute, at in enumerate(self.attributes)}

    def name_of(self, attribute: int) -> str:
        return self.options.header.names[self.attributes[attribute]]

    def names(self, attributes: Iterable[int]) -> tuple[str, ...]:
        return tuple(map(self.options.header.names.__getitem__, self.positions(attributes)))

    def positions(self, attributes: Iterable[int]) -> tuple[int, ...]:
        return tuple(map(self.attributes.__getitem__, attributes))

    @property
    def identifier_names(self) -> tuple[str, ...]:
        return tuple(self.options.header.names[at] for at in self.identifiers)

    @property
    def row_columns(self) -> dict[int, str]:
        """The columns that say what rows stand for: the option of each, by position."""
        return {at: it for it, at in self.options.row_columns.items() if at is not None}

    @property
    def recognition_notes(self) -> tuple[str, ...]:
        """Tell the user of the columns that were taken as counts or groups."""
        meanings = {"counts": "the number of cases in each row", "groups": "the groups of the rows"}
        return tuple(
            f"Took {self.options.header.names[at]} as {meanings[option]}. Override with nominal or "
            "numeric."
            for option, at in self.recognised.items()
            if option in meanings
        )

    @property
    def left_out(self) -> dict[str, Any]:
        """The fields of a result that tell of columns which were left out without being asked."""
        doubts, remarks = tuple(self.doubts.values()), self.recognition_notes
        return {"identifiers": self.identifier_names, "doubts": doubts, "remarks": remarks}

    def is_ordinal(self, attribute: int) -> bool:
        """Whether the attribute's levels have an order, and the user has not called it nominal."""
        at = self.attributes[attribute]
        return self.columns[attribute].has_order and at not in self.options.nominal

    @cached_property
    def fine(self) -> list[int]:
        """The ordered attributes that have so many values that they are cut on a grid."""
        return [a for a in self.everything if self.columns[a].is_fine and self.is_ordinal(a)]

    @property
    def has_fine_decision(self) -> bool:
        return self.has_continuous_decision and self.decision.is_fine

    def slots(self, positions: Sequence[int]) -> list[int]:
        """Return the index in `options.candidates` of the column at each position."""
        return [bisect_left(self.options.candidates, at) for at in positions]

    def direction_of(self, attribute: int) -> Direction | None:
        """Return how ordered methods read an attribute, or None if it lacks an order."""
        if (at := self.attributes[attribute]) in self.options.nominal:
            return "match"
        if not self.columns[attribute].has_order:
            return None
        return "cost" if at in self.options.cost else "gain"

    @property
    def has_ordered_decision(self) -> bool:
        """Whether the classes have an order. Numbers have one even in a categorical column."""
        numbers = (isinstance(value, Real) for value in self.decision.values())
        return self.decision.has_order or (bool(self.options.decisions) and all(numbers))

    def require_classes(self) -> None:
        """Refuse a continuous decision, for work that needs classes."""
        if self.has_continuous_decision:
            raise continuous_decision(self.decision, self.options.target, self.totals.cases)

    def find(self, wanted: object, option: str, *, unused_too: bool = False) -> list[int]:
        """Return the attributes with these names or positions, each once, in the order given.

        A column that is not an attribute is an error, or is skipped if `unused_too` is set.
        `option` is the parameter to name in errors.
        """
        positions = self.options.header.positions(wanted, option)
        for at in [] if unused_too else positions:
            if at not in self._attribute_at:
                why = "is the decision" if at in self.options.decisions else "is ignored"
                if at in self.identifiers:
                    why = "was left out as an identifier; list it in nominal or numeric to keep it"
                elif at in self.row_columns:
                    why = f"holds the {self.row_columns[at]}"
                    why += "; list it in nominal or numeric to keep it" * (
                        at in self.recognised.values()
                    )
                elif at in self.doubts:
                    why = f"was left out, because {self.doubts[at]}"
                name = self.options.header.names[at]
                raise ValueError(f"{option} names column {name!r}, which {why}")
        return [self._attribute_at[at] for at in positions if at in self._attribute_at]

    def subset(self, wanted: object) -> Sequence[int]:
        """Return the attributes that a `subset` argument names. None means all."""
        return self.everything if wanted is None else self.find(wanted, "subset")

    def known(self, attribute: int) -> KnownColumn:
        """Return what is needed to read new values of an attribute."""
        column, reading = self.columns[attribute], self.options.reading
        # Treat these as text, so that new rows may bring words to a column of nominal numbers, and
        # anything to an empty column.
        if not column.size or (column.is_numeric and not self.is_ordinal(attribute)):
            column = column._replace(kind="text")
        if reading.separator:
            # Plain numbers were converted as the file was loaded, so their column has recorded no
            # decimal mark. Use the file's.
            mark = column.notation.decimal or reading.mark or ""
            notation = column.notation._replace(
                decimal=mark, separator=reading.separator * bool(mark)
            )
            column = column._replace(notation=notation)
        return KnownColumn(self.name_of(attribute), column)

    def read_like(self, ranks: Ranks, reading: Reading) -> Ranks:
        """Read new rows, which hold all attributes in order, as the fitted rows were read."""
        return ranks.recoded([self.known(a).read(ranks, a, reading) for a in self.everything])

    def labels(self, classes: Ranks) -> Array:
        """Return the label of each row from its ranked decision, which must bring no new class."""
        if self.class_bins:
            classes = classes.recoded([cut_classes(classes.columns[0], self.class_bins)])
        return conform(classes, [self.decision]).codes[0, :]


def interpret(column: Column, at: int, rows: int, options: Options) -> Recoding | None:
    """Read a column's text as numbers, dates or truth values, and apply any declared order.

    `at` is the column's position. The result is None if the column stays as it is.
    """
    found, is_measured = None, at in options.numeric
    if column.kind == "text" or (is_measured and column.kind == "category"):
        name = options.header.names[at]
        is_category = options.is_category(at) or at in options.order or ID_NAME.fullmatch(name)
        role: Role = "measurement" if is_measured else "category" if is_category else "open"
        if is_measured or name not in options.reading.verbatim:
            found = reread(column, name, rows, options.reading, role)
    if at not in options.order:
        return found
    ordered = in_order(
        found.column if found else column, options.order[at], options.header.names[at]
    )
    return found.then(ordered) if found else ordered


def with_signs_of_identifiers(ranks: Ranks, options: Options) -> Ranks:
    """Set `is_serial` and `gaps` in the columns of the candidates.

    Identifiers are recognised from columns alone, and these two signs show only in the rows.
    """
    on, rows, columns = ranks.on, ranks.codes.shape[1], list(ranks.columns)
    for index, (column, at) in enumerate(zip(columns, options.candidates, strict=True)):
        if column.has_missing and ID_NAME.fullmatch(options.header.names[at]):
            gaps = on.xp.count_nonzero(on.wide(ranks.codes[index, :]) == column.size)
            columns[index] = column._replace(gaps=int(gaps))
        if column.size == rows and column.kind in ("whole", "time"):
            codes = on.wide(ranks.codes[index, :])
            is_serial = bool(on.xp.all(on.xp.abs(codes[1:] - codes[:-1]) == 1))
            if is_serial and column.kind == "whole":
                steps = np.diff(np.asarray(column.on_host().levels))
                is_serial = counts_by_one(int((steps == 1).sum()), rows)
            columns[index] = column._replace(is_serial=is_serial)
    return Ranks(on, ranks.codes, columns)


def fit(options: Options, columns: Sequence[Column], rows: int, dropped: int = 0) -> Encoder:
    """Give each candidate its role, and return an encoder that still lacks its decision.

    `columns` are the interpreted columns at `options.candidates`. `with_decision` completes the
    encoder.
    """
    pairs = list(zip(columns, options.candidates, strict=True))
    identifiers = [at for column, at in pairs if is_identifier(column, at, rows, options)]
    if len(identifiers) == len(pairs):
        names = listing([options.header.names[at] for at in identifiers])
        raise NeedsOption(
            f"only identifiers are left ({names}): list one in nominal or numeric",
            f"nominal={options.header.names[identifiers[0]]!r}",
        )
    left_out = set(identifiers)
    kept = [column for column, at in pairs if at not in left_out]
    attributes = [at for _, at in pairs if at not in left_out]
    measurements = find_measurements(kept, attributes, rows, options)
    undecided = Column((), 0, "category")
    return Encoder(
        options, attributes, kept, measurements, identifiers, undecided, rows, None, dropped
    )


def with_row_column(encoder: Encoder, option: str, attribute: int) -> Encoder:
    """Return the encoder with an attribute recognised as the column of one of `ROW_OPTIONS`."""
    at, options = encoder.attributes[attribute], encoder.options
    return replace(
        encoder,
        options=replace(options, row_columns={**options.row_columns, option: at}),
        attributes=[other for other in encoder.attributes if other != at],
        columns=encoder.columns[:attribute] + encoder.columns[attribute + 1 :],
        recognised={**encoder.recognised, option: at},
    )


def with_totals(encoder: Encoder, totals: Totals) -> Encoder:
    """Return the encoder with these totals. Its measurements depend on them, so are found again."""
    found = find_measurements(encoder.columns, encoder.attributes, totals.cases, encoder.options)
    return replace(encoder, case_totals=totals, measurements=found)


def with_decision(encoder: Encoder, column: Column, counts: Weighing) -> Encoder:
    """Complete an encoder with its decision."""
    options = encoder.options
    how = next((options.binnings[at] for at in options.decisions if at in options.binnings), None)
    if how is not None:
        return _with_cut_decision(encoder, column, counts, how)
    if keeps_amounts(column, encoder.totals.cases, options):
        return replace(encoder, decision=column, has_continuous_decision=True)
    return replace(encoder, decision=fit_classes(column, options, encoder.totals.cases))


def with_quintiles(encoder: Encoder, counts: Weighing) -> Encoder:
    """Cut a continuous decision into the classes that `select` and `rules` predict."""
    classed = replace(encoder, has_continuous_decision=False)
    return _with_cut_decision(classed, encoder.decision, counts, _DECISION_BINS)


def keeps_amounts(column: Column, rows: int, options: Options) -> bool:
    """Whether a decision is continuous, and the user has not declared it to be classes."""
    if len(options.decisions) != 1 or column.has_missing:
        return False
    (at,) = options.decisions
    return holds_amounts(column, at, rows, options) and at not in options.order


def _with_cut_decision(encoder: Encoder, column: Column, counts: Weighing, how: Binning) -> Encoder:
    """Give an encoder the bins of `column` as its classes: quantile bins, or given cuts."""
    options = encoder.options
    if isinstance(how, str) or len(options.decisions) > 1 or column.kind not in _CUTTABLE_KINDS:
        raise ValueError("discretize cuts one decision of numbers, into some bins or at given cuts")
    if isinstance(how, tuple):
        bins = given_bins(column, how)
    elif column.is_fine:
        grid, sizes = counts()
        bins = sampled_quantiles(column, grid, sizes, how)
        column = column._replace(levels=grid, size=len(grid))
    else:
        before = prefix_sums(HOST, counts()[1][: column.size])
        histogram = Histogram(Keys([column.size], 1), HOST.arange(column.size), before)
        bins = midway(column, quantile_thresholds(HOST, histogram, how)[0], "quantiles")
    decision = fit_classes(cut_classes(column, bins).column, options, encoder.totals.cases)
    return replace(encoder, decision=decision, class_bins=bins)


def fit_classes(column: Column, options: Options, rows: int) -> Column:
    """Check that a column can serve as classes, and order its levels from the worst up."""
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


def cut_classes(column: Column, bins: Bins) -> Recoding:
    """Recode a decision as ordered classes, one for each bin that holds some of its levels."""
    labels = bins.labels()
    used, codes = np.unique_inverse(bins.locate(column)[:-1])
    levels = tuple(labels[index] for index in used)
    classes = Column(levels, len(levels), "ordered", column.has_missing, tuple(labels))
    return Recoding(classes, np.append(codes, len(levels)))


def conform(ranks: Ranks, columns: Sequence[Column]) -> Ranks:
    """Express the same cells in the codes of `columns`, which must hold all of their levels."""

    def recoding(own: Column, other: Column) -> Recoding | None:
        if own is other:
            return None
        codes = locate(own, other)
        is_same = bool((codes == HOST.arange(len(codes)))[: own.width].all())
        return None if is_same else Recoding(other, codes)

    on, moved = ranks.on, ranks.recoded(list(map(recoding, ranks.columns, columns)))
    return Ranks(on, on.cast(moved.codes, code_dtype(on, columns)), list(columns))
