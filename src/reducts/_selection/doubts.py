"""Deciding what to do with columns whose text can be read in more than one way.

A *doubt* is the message that describes such a column. A guessed reading is good enough to test
whether the column predicts the decision. If it does not, the work goes on without relying on the
guess. If it does, or if the table is too small to tell, the user must say how to read it.
"""

from dataclasses import replace

from .._backend.choice import computing
from .._search.problem import FEWEST_ROWS_TO_TEST, limits_of
from .._table.changes import without_attributes
from .._table.encoded import Encoded, Stored
from .._table.options import NeedsOption
from .._table.placement import in_classes, in_memory
from .findings import select_columns
from .start import start_of

_SIGNIFICANCE = 0.05
_MOST_LISTED = 20


def with_doubts_settled(table: Stored) -> Stored:
    """Return the table without its unreadable columns, or raise `NeedsOption` if a doubt matters.

    A column whose only doubt is two spellings of a word is kept, with the spellings as two levels.
    """
    encoder, options = table.encoder, table.encoder.options
    spelling_doubts = {
        options.header.position(name, "nominal"): doubt
        for name, doubt in options.reading.spelling_doubts.items()
    }
    doubts = dict(sorted({**spelling_doubts, **encoder.doubts}.items()))
    if not doubts or not isinstance(table, Encoded):
        return table
    unreadable = encoder.find(list(encoder.doubts), "ignore", unused_too=True)
    matter = {*options.decisions, *options.named, *_may_decide(in_memory(in_classes(table)))}
    if matter & doubts.keys() or len(unreadable) == len(encoder.attributes):
        names = [options.header.names[at] for at in doubts]
        raise NeedsOption(_listed(list(doubts.values())), f"nominal={names!r}")
    kept_apart = [f"Kept apart, since it decides nothing: {it}." for it in spelling_doubts.values()]
    reading = replace(options.reading, notes=(*options.reading.notes, *kept_apart))
    encoder = replace(
        encoder,
        options=replace(options, reading=reading),
        # An identifier is left out however it is read, so its doubt is dropped.
        doubts={at: doubts[at] for at in encoder.positions(unreadable)},
    )
    return without_attributes(replace(table, encoder=encoder), unreadable)


def _may_decide(table: Encoded) -> list[int]:
    """Return the positions of the columns that `select` chooses, and of their stand-ins.

    If the table cannot be tested, every candidate column is returned.
    """
    encoder = table.encoder
    if encoder.totals.cases < FEWEST_ROWS_TO_TEST or not encoder.options.decisions:
        return encoder.options.candidates
    if encoder.decision.size < 2:
        return encoder.options.candidates
    with computing(near=table.codes) as on:
        chosen = select_columns(limits_of(encoder), start_of(table, on), _SIGNIFICANCE)
    names = [*chosen.names, *(name for name, _ in chosen.stand_ins)]
    return encoder.options.header.positions(names, "nominal")


def _listed(doubts: list[str]) -> str:
    """Join the doubts into one message, which lists only the first few if there are many."""
    if len(doubts) == 1:
        return doubts[0]
    shown = [f"({number}) {doubt}." for number, doubt in enumerate(doubts[:_MOST_LISTED], 1)]
    more = [f"And {len(doubts) - _MOST_LISTED:,} more."] * (len(doubts) > _MOST_LISTED)
    return " ".join([f"{len(doubts):,} columns are unclear.", *shown, *more])
