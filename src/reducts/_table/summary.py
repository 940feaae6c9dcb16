"""How a table was understood, column by column."""

from .._backend.choice import computing
from .._encoding.columns import Column
from .binning import Bins
from .display import Report, figure, plural, some
from .views import Views, direction_of


def summarize(views: Views) -> Report:
    schema = views.schema
    with computing(views.backend()) as on:
        bins, missing = views.bins(on), views.missing_counts(on)
        everything = range(len(schema.attributes))
        conflicts = views.measure("conflicts", on)
        pairs = int(conflicts.score(conflicts.empty.add(everything).loss))
        undecided = views.measure("dependency", on).empty.add(everything).loss
    lines = [[name, "ignored", "", "", ""] for name in schema.names]
    for at in schema.identifiers:
        lines[at][1] = "identifier"
    for attribute, (at, column) in enumerate(zip(schema.attributes, schema.columns, strict=True)):
        role = "measurement" if attribute in bins else "category"
        values = _cuts(column, bins[attribute]) if attribute in bins else _levels(column)
        direction = direction_of(schema, attribute) or "no order"
        lines[at][1:] = role, direction, figure(missing[attribute]), values
    lines[schema.decision_at][1:] = "decision", "", "0", _levels(schema.decision)
    inconsistency = (
        f"Inconsistent: {plural(undecided, 'row')} ({undecided / schema.rows:.1%}) agree on every "
        f"attribute with a row of another class, in {plural(pairs, 'pair')}."
    )
    return Report(
        f"Table: {plural(schema.rows, 'row')}, {plural(len(everything), 'attribute')}, "
        f"{plural(schema.decision.size, 'class', 'classes')}",
        ["column", "role", "if ordered", "missing", "levels or cuts"],
        lines,
        [
            inconsistency
            if pairs
            else "Consistent: rows that agree on every attribute share a class."
        ],
    )


def _levels(column: Column) -> str:
    shown = column.values(range(min(column.size, 6)))
    text = some(shown, separator=" < " if column.kind == "ordered" else ", ")
    return text if column.size <= 6 else f"{text} and {column.size - 6:,} more"


def _cuts(column: Column, bins: Bins) -> str:
    cuts = some([figure(cut) for cut in bins.cuts], 6) or "no cut"
    return f"{plural(column.size, 'value')}; {bins.how}: {cuts}"
