"""Choosing the bins of a table's measurements, and applying them for the nominal methods.

A *conflict* is a pair of rows that have different decisions but agree on the attributes in use.
"""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import TypeAlias

from ..._backend.base import Backend, even_slices
from ..._backend.executor import run
from ..._backend.primitives import take
from ..._backend.progress import announce
from ..copies import evidence_unit
from ..encoded import Encoded
from ..encoder import Encoder
from ..logarithms import logarithms
from ..options import Binning
from ..partition import Codes, one_block, rivals, split
from .bins import Bins, apply_bins, binned_widths, given_bins, midway
from .histograms import Histogram, Keys, histogram, quantile_thresholds
from .mdlp import mdlp_thresholds

_PAIRS_PER_TOLERATED_CONFLICT = 20
"""MDLP's cuts suffice if at most one in this many pairs of different classes is in conflict."""
HistogramOf: TypeAlias = Callable[[Sequence[int], Keys], Histogram]
"""A function that counts the rows of some attributes by rank and class."""


def choose_bins(
    on: Backend,
    encoder: Encoder,
    count: HistogramOf,
    case: Callable[[], float],
    conflicts_under: Callable[[Mapping[int, Bins]], tuple[int, int]],
) -> dict[int, Bins]:
    """Return the bins of each measurement, by attribute.

    The rows are reached only through the three functions, so they may be on a cluster. `case()`
    is the weight of one independent case, and
    `conflicts_under(bins)` counts the conflicts with no attributes and with all, under those bins.
    """
    options, wanted = encoder.options, defaultdict(list)
    for attribute in encoder.measurements:
        how = options.binnings.get(encoder.attributes[attribute], options.binning)
        wanted[how].append(attribute)
    bins: dict[int, Bins] = {}
    for how, attributes in wanted.items():
        bins |= _cut(on, encoder, attributes, how, count, case)
    # MDLP looks at one column at a time, so it cuts nothing where only interactions decide the
    # class. If too many conflicts remain, the columns that it left whole get terciles.
    if uncut := [attribute for attribute in wanted["mdlp"] if not bins[attribute].cuts]:
        at_first, left = conflicts_under(bins)
        if _PAIRS_PER_TOLERATED_CONFLICT * left > at_first:
            bins |= _cut(on, encoder, uncut, 3, count, case)
    return dict(sorted(bins.items()))


def _cut(
    on: Backend,
    encoder: Encoder,
    attributes: Sequence[int],
    how: Binning,
    count: HistogramOf,
    case: Callable[[], float],
) -> dict[int, Bins]:
    """Return the bins of some attributes that are all cut in the same way."""
    columns, classes = encoder.columns, encoder.decision.size
    if isinstance(how, tuple):
        return {attribute: given_bins(columns[attribute], how) for attribute in attributes}
    announce("finding cuts")
    if isinstance(how, str):
        logs = logarithms(on, encoder.totals.weight, encoder.rows)
        thresholds = partial(mdlp_thresholds, logs=logs, case=case())
    else:
        thresholds = partial(quantile_thresholds, bins=how)

    def work(part: slice) -> list[list[int]]:
        layout = Keys([columns[a].size for a in attributes[part]], classes)
        return thresholds(on, count(attributes[part], layout))

    parts = even_slices(len(attributes), on.small_tile // max(encoder.rows, 2 * classes))
    found = chain.from_iterable(run(on, work, parts))
    name = "MDLP" if how == "mdlp" else "terciles" if how == 3 else "quantiles"
    return {a: midway(columns[a], row, name) for a, row in zip(attributes, found, strict=True)}


def bins_of(table: Encoded, on: Backend) -> dict[int, Bins]:
    """Return the bins of each measurement of a table in memory. They are found only once."""

    def count(attributes: Sequence[int], layout: Keys) -> Histogram:
        (codes, labels), weights = table.ranks(on), table.cases_on(on).weights
        return histogram(on, take(on, codes, on.integers(attributes)), labels, weights, layout)

    def case() -> float:
        return evidence_unit(table, on)

    def conflicts_under(bins: Mapping[int, Bins]) -> tuple[int, int]:
        whole = one_block(with_bins(table, on, bins))
        return whole.total(rivals), split(whole, table.encoder.everything).total(rivals)

    return table.once("bins", lambda: choose_bins(on, table.encoder, count, case, conflicts_under))


def codes_of(table: Encoded, on: Backend) -> Codes:
    """Return the table as nominal methods see it, with its own bins. It is cached per device."""
    codes = table.once(("codes", on.place), lambda: with_bins(table, on, bins_of(table, on)))
    return codes if codes.on is on else replace(codes, on=on)


def with_bins(table: Encoded, on: Backend, bins: Mapping[int, Bins]) -> Codes:
    """Return the table's codes and labels, with the given bins in place of their levels."""
    (codes, labels), columns = table.ranks(on), table.encoder.columns
    widths = binned_widths(columns, bins)
    binned = apply_bins(on, codes, [column.size for column in columns], bins, max(widths))
    return Codes(on, binned, widths, labels, table.encoder.decision.size, table.cases_on(on))
