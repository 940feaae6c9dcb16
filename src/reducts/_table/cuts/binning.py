"""Choosing the bins of a table's measurements, and applying them for the nominal methods.

A *conflict* is a pair of rows that have different decisions but agree on the attributes in use.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Protocol

from ..._backend.base import HOST, Array, Backend, even_slices, to_host
from ..._backend.executor import run
from ..._backend.primitives import take
from ..._backend.progress import announce
from ..cases import Cases
from ..copies import evidence_unit
from ..encoded import Encoded
from ..encoder import Encoder
from ..logarithms import logarithms
from ..options import Binning
from ..partition import Codes, one_block, rivals, split
from ..samples import sampled_cases
from .bins import Bins, apply_bins, binned_widths, given_bins, midway
from .grid import SAMPLED_CASES, bins_on_grid, cells_of, grid_of, is_fine, opened
from .histograms import Histogram, Keys, histogram, quantile_thresholds
from .mdlp import mdlp_thresholds

_PAIRS_PER_TOLERATED_CONFLICT = 20
"""MDLP's cuts suffice if at most one in this many pairs of different classes is in conflict."""


class RowCounter(Protocol):
    """What choosing bins needs to know of a table's rows, which may be on a cluster."""

    def histogram(self, attributes: Sequence[int], layout: Keys) -> Histogram:
        """Count the rows of some attributes by rank and class."""

    def on_grid(self, attribute: int, grid: Array) -> Histogram:
        """Count the rows of a fine attribute by cell and class."""

    def sampled(self, attribute: int) -> tuple[Array, Array]:
        """Return on the host the codes of the rows in the grids' sample, and their cases."""

    def case(self) -> float:
        """Return the weight of one independent case."""

    def conflicts_under(self, bins: Mapping[int, Bins]) -> tuple[int, int]:
        """Count the conflicts with no attributes and with all, under these bins."""


def choose_bins(on: Backend, encoder: Encoder, rows: RowCounter) -> dict[int, Bins]:
    """Return the bins of each measurement, by attribute."""
    options, wanted = encoder.options, defaultdict(list)
    for attribute in encoder.measurements:
        how = options.binnings.get(encoder.attributes[attribute], options.binning)
        wanted[how].append(attribute)
    bins: dict[int, Bins] = {}
    for how, attributes in wanted.items():
        bins |= _cut(on, encoder, attributes, how, rows)
    # MDLP looks at one column at a time, so it cuts nothing where only interactions decide the
    # class. If too many conflicts remain, the columns that it left whole get terciles.
    if uncut := [attribute for attribute in wanted["mdlp"] if not bins[attribute].cuts]:
        at_first, left = rows.conflicts_under(bins)
        if _PAIRS_PER_TOLERATED_CONFLICT * left > at_first:
            bins |= _cut(on, encoder, uncut, 3, rows)
    return dict(sorted(bins.items()))


def _cut(
    on: Backend, encoder: Encoder, attributes: Sequence[int], how: Binning, rows: RowCounter
) -> dict[int, Bins]:
    """Return the bins of some attributes that are all cut in the same way."""
    columns, classes = encoder.columns, encoder.decision.size
    if isinstance(how, tuple):
        return {attribute: given_bins(columns[attribute], how) for attribute in attributes}
    announce("finding cuts")
    if isinstance(how, str):
        logs = logarithms(on, encoder.totals.weight, encoder.rows)
        thresholds = partial(mdlp_thresholds, on, logs=logs, case=rows.case())
    else:
        thresholds = partial(quantile_thresholds, on, bins=how)
    name = "MDLP" if how == "mdlp" else "terciles" if how == 3 else "quantiles"

    def cut_coarse(batch: list[int]) -> dict[int, Bins]:
        found = thresholds(rows.histogram(batch, Keys([columns[a].size for a in batch], classes)))
        return {a: midway(columns[a], own, name) for a, own in zip(batch, found, strict=True)}

    def cut_fine(attribute: int) -> Bins:
        column = columns[attribute]
        grid = grid_of(column, rows.sampled(attribute)[0])
        (cells,) = thresholds(rows.on_grid(attribute, grid))
        if cells and how == "mdlp":
            grid = opened(column, grid, bins_on_grid(column, grid, cells, name).thresholds)
            (cells,) = thresholds(rows.on_grid(attribute, grid))
        return bins_on_grid(column, grid, cells, name)

    fine = [attribute for attribute in attributes if is_fine(columns[attribute])]
    coarse = [attribute for attribute in attributes if not is_fine(columns[attribute])]
    parts = even_slices(len(coarse), on.small_tile // max(encoder.rows, 2 * classes))
    bins = dict(zip(fine, run(on, cut_fine, fine), strict=True))
    for found in run(on, cut_coarse, [coarse[part] for part in parts]):
        bins |= found
    return bins


@dataclass(frozen=True)
class LocalCounter:
    """The `RowCounter` of a table in memory."""

    table: Encoded
    on: Backend

    def histogram(self, attributes: Sequence[int], layout: Keys) -> Histogram:
        on, codes = self.on, self._codes
        columns = take(on, codes.columns, on.integers(attributes))
        return histogram(on, columns, codes.labels, codes.cases.weights, layout)

    def on_grid(self, attribute: int, grid: Array) -> Histogram:
        size, layout = (
            self.table.encoder.columns[attribute].size,
            Keys([len(grid) + 1], self._codes.classes),
        )
        cells = cells_of(self.on, self._codes.columns[attribute : attribute + 1, :], size, grid)
        return histogram(self.on, cells, self._codes.labels, self._codes.cases.weights, layout)

    def sampled(self, attribute: int) -> tuple[Array, Array]:
        rows, cases = self._sample
        codes = to_host(take(self.on, self._codes.columns[attribute, :], rows))
        return codes, HOST.full(len(codes), 1) if cases.counts is None else to_host(cases.counts)

    def case(self) -> float:
        return evidence_unit(self.table, self.on)

    def conflicts_under(self, bins: Mapping[int, Bins]) -> tuple[int, int]:
        whole = one_block(with_bins(self.table, self.on, bins))
        return whole.total(rivals), split(whole, self.table.encoder.everything).total(rivals)

    @cached_property
    def _codes(self) -> Codes:
        return with_bins(self.table, self.on, {})

    @cached_property
    def _sample(self) -> tuple[Array, Cases]:
        return sampled_cases(self._codes, SAMPLED_CASES)


def bins_of(table: Encoded, on: Backend) -> dict[int, Bins]:
    """Return the bins of each measurement of a table in memory. They are found only once."""
    return table.once("bins", lambda: choose_bins(on, table.encoder, LocalCounter(table, on)))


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
