"""A table as the measures on blocks see it, with its measurements in bins."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from ..._backend.base import Backend
from ..._backend.primitives import take
from ..._table.bins import Bins, HistogramOf, apply_bins, binned_widths, cut_measurements
from ..._table.cuts import Histogram, Keys, histogram
from ..._table.encoded import Encoded
from ..._table.encoder import Encoder
from .partition import Codes, one_block, refine, rivals

_MOST_CONFLICTS = 20
"""After MDLP, at most one in this many pairs with different decisions may still be in conflict."""


def choose_bins(
    on: Backend,
    encoder: Encoder,
    count: HistogramOf,
    conflicts_under: Callable[[Mapping[int, Bins]], tuple[int, int]],
) -> dict[int, Bins]:
    """`conflicts_under` gives those of no attributes and of all."""
    options, wanted = encoder.options, defaultdict(list)
    for attribute in encoder.measurements:
        how = options.binnings.get(encoder.attributes[attribute], options.binning)
        wanted[how].append(attribute)
    bins: dict[int, Bins] = {}
    for how, attributes in wanted.items():
        bins |= cut_measurements(on, encoder, attributes, how, count)
    # MDLP looks at one column at a time, so it cuts nothing where only interactions decide.
    if uncut := [attribute for attribute in wanted["mdlp"] if not bins[attribute].cuts]:
        at_first, left = conflicts_under(bins)
        if _MOST_CONFLICTS * left > at_first:
            bins |= cut_measurements(on, encoder, uncut, 3, count)
    return dict(sorted(bins.items()))


def bins_of(table: Encoded, on: Backend) -> dict[int, Bins]:
    def count(attributes: Sequence[int], layout: Keys) -> Histogram:
        codes, labels = table.ranks(on)
        return histogram(on, take(on, codes, on.integers(attributes)), labels, layout)

    def conflicts_under(bins: Mapping[int, Bins]) -> tuple[int, int]:
        whole = one_block(_binned(table, on, bins))
        return whole.total(rivals), refine(whole, table.encoder.everything).total(rivals)

    return table.once("bins", lambda: choose_bins(on, table.encoder, count, conflicts_under))


def codes_of(table: Encoded, on: Backend) -> Codes:
    codes = table.once(("codes", on.place), lambda: _binned(table, on, bins_of(table, on)))
    return codes if codes.on is on else replace(codes, on=on)


def _binned(table: Encoded, on: Backend, bins: Mapping[int, Bins]) -> Codes:
    (codes, labels), columns = table.ranks(on), table.encoder.columns
    widths = binned_widths(columns, bins)
    binned = apply_bins(on, codes, [column.size for column in columns], bins, max(widths))
    return Codes(on, binned, widths, labels, table.encoder.decision.size)
