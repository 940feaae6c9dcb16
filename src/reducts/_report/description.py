"""How a table was understood, column by column, for its printed form and for the web page."""

from collections.abc import Sequence
from dataclasses import dataclass

from .._backend.base import Backend
from .._nominal.measures import Conflicts, Dependency
from .._search.job import working
from .._table.columns import Column, plural
from .._table.copies import copy_factor, copy_notes
from .._table.cuts.bins import Bins
from .._table.encoded import Stored
from .._table.encoder import Encoder
from .._table.placement import find_bins, find_missing
from .._table.table import Table
from .display import figure, some


@dataclass(frozen=True)
class ColumnDescription:
    """One column of the input. A field is empty if it does not apply to the column's role."""

    name: str
    role: str
    direction: str = ""
    missing: str = ""
    values: str = ""


@dataclass(frozen=True)
class Description:
    size: str
    columns: list[ColumnDescription]
    """All columns of the input, by position."""
    notes: list[str]
    """What was changed or left out in reading."""
    consistency: str


def describe(table: Table) -> Description:
    with working("describing", table, None, None, None, continuous="cut") as job:
        encoder, everything = job.encoder, job.encoder.everything
        bins, missing = find_bins(job.stored, job.on), find_missing(job.stored, job.on)
        # The measure counts each conflict from both of its rows.
        conflicts = job.measure(Conflicts).loss(everything) // 2
        undecided = job.measure(Dependency).loss(everything)
        notes = [*_notes(encoder), *row_notes(job.stored, job.on)]
    totals = encoder.totals
    counted = f" for {totals.cases:,} cases" * (totals.cases != encoder.rows)
    size = (
        f"Table: {plural(encoder.rows, 'row')}{counted}, {plural(len(everything), 'attribute')}, "
        f"{plural(encoder.decision.size, 'class', 'classes')}"
    )
    consistency = "Consistent: rows that agree on every attribute share a class."
    if conflicts and totals.has_importances:
        consistency = (
            f"Inconsistent: {undecided / totals.weight:.1%} of the weight is on rows that agree on "
            "every attribute with a row of another class."
        )
    elif conflicts:
        rows = plural(undecided, "case" if counted else "row")
        consistency = (
            f"Inconsistent: {rows} ({undecided / totals.weight:.1%}) agree on "
            f"every attribute with a row of another class, in {plural(conflicts, 'pair')}."
        )
    return Description(size, _columns(encoder, bins, missing), notes, consistency)


def describe_reading(table: Table) -> tuple[list[ColumnDescription], list[str]]:
    """Return the columns and the notes of `describe` alone, without the cuts of measurements."""
    with working("describing", table, None, None, None, continuous="cut") as job:
        notes = [*_notes(job.encoder), *row_notes(job.stored, job.on)]
        return _columns(job.encoder, {}, find_missing(job.stored, job.on)), notes


def _columns(
    encoder: Encoder, bins: dict[int, Bins], missing: list[int]
) -> list[ColumnDescription]:
    names = encoder.options.header.names
    found = [ColumnDescription(name, "ignored") for name in names]
    measurements = set(encoder.measurements)
    for at in encoder.identifiers:
        found[at] = ColumnDescription(names[at], "identifier")
    for at, option in encoder.row_columns.items():
        found[at] = ColumnDescription(names[at], option)
    for at in encoder.doubts:
        found[at] = ColumnDescription(names[at], "unclear")
    for attribute, (at, column) in enumerate(zip(encoder.attributes, encoder.columns, strict=True)):
        found[at] = ColumnDescription(
            names[at],
            role="measurement" if attribute in measurements else "category",
            direction=encoder.direction_of(attribute) or "no order",
            missing=figure(missing[attribute]),
            values=_cuts(column, bins[attribute]) if attribute in bins else _levels(column),
        )
    for at in encoder.options.decisions:
        found[at] = ColumnDescription(names[at], "decision", "", "0", _levels(encoder.decision))
    return found


def _notes(encoder: Encoder) -> list[str]:
    names = [*encoder.names(encoder.everything), encoder.options.target]
    columns = zip(names, [*encoder.columns, encoder.decision], strict=True)
    notes = list(encoder.options.reading.notes)
    notes += [f"{name}: {column.note}." for name, column in columns if column.note]
    if encoder.class_bins:
        notes.append(f"{encoder.options.target}: cut into classes by {encoder.class_bins.how}.")
    notes += left_out((), list(encoder.doubts.values()), ())
    if encoder.dropped:
        notes.append(f"Dropped {plural(encoder.dropped, 'row')} without a decision.")
    return notes


def row_notes(table: Stored, on: Backend) -> list[str]:
    """What the rows were taken to stand for, if not one independent case each."""
    encoder = table.encoder
    totals = table.encoder.totals
    notes = list(table.encoder.recognition_notes)
    if totals.has_importances:
        size = f"{totals.effective_size:,.0f}"
        notes.append(f"The sample weights carry as much evidence as {size} equal rows.")
    if totals.groups and "groups" not in encoder.recognised:
        notes.append("The rows of a group count as evidence only as far as they differ.")
    if (at := encoder.recognised.get("dates")) is not None:
        name = encoder.options.header.names[at]
        notes.append(f"The rows are sorted by {name}, so those held back are stretches of time.")
    return notes + copy_notes(copy_factor(table, on))


def left_out(
    identifiers: Sequence[str], doubts: Sequence[str], remarks: Sequence[str]
) -> list[str]:
    """Which columns a result was not offered, and how to keep them."""
    advice = f"Left out as identifiers: {some(identifiers)}. Override with nominal or numeric."
    notes = [*[advice] * bool(identifiers), *remarks]
    return notes + [f"Left out, since it seems to decide nothing: {doubt}." for doubt in doubts]


def _levels(column: Column) -> str:
    shown = column.values(range(min(column.size, 6)))
    text = some(shown, separator=" < " if column.kind == "ordered" else ", ")
    return text if column.size <= 6 else f"{text} and {column.size - 6:,} more"


def _cuts(column: Column, bins: Bins) -> str:
    cuts = some([figure(cut) for cut in bins.cuts], 6) or "no cut"
    values = f"{column.spelt_cardinality} values" if column.size != 1 else "1 value"
    return f"{values}; {bins.how}: {cuts}"
