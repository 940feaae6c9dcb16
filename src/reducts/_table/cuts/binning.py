"""Choosing the bins of a table's measurements, and applying them for the nominal methods.

A *conflict* is a pair of rows that have different decisions but agree on the attributes in use.
"""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Protocol

import numpy as np

from ..._backend.base import Array, Backend, even_slices, to_host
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
from .grid import SAMPLED_CASES, bins_on_grid, cells_of, levels_at, ranks_above, sampled_levels
from .histograms import Histogram, Keys, histogram, quantile_thresholds
from .mdlp import mdlp_thresholds

_PAIRS_PER_TOLERATED_CONFLICT = 20
"""MDLP's cuts suffice if at most one in this many pairs of different classes is in conflict."""


class RowCounter(Protocol):
    """What choosing bins needs to know of a table's rows, which may be on a cluster."""

    def histogram(self, attributes: Sequence[int], layout: Keys) -> Histogram:
        """Count the rows of some attributes by rank and class."""

    def sampled(self, attribute: int) -> tuple[Array, Array]:
        """Return the grid of a fine attribute, and the sampled cases with each of its values."""

    def on_grids(self, grids: Mapping[int, Array]) -> Callable[[int], Histogram]:
        """Return a function that gives one of these attributes' rows by cell and class."""

    def values_in(self, cells: Mapping[int, tuple[Array, Array]]) -> list[Array]:
        """Given a grid and some of its cells for each attribute, return the values in those."""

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

    fine = [attribute for attribute in attributes if attribute in encoder.fine]
    coarse = [attribute for attribute in attributes if attribute not in fine]
    parts = even_slices(len(coarse), on.small_tile // max(encoder.rows, 2 * classes))
    on_grids = _cut_on_grids(on, fine, thresholds, rows, how == "mdlp") if fine else {}
    bins = {a: bins_on_grid(columns[a], *found, name) for a, found in on_grids.items()}
    for found in run(on, cut_coarse, [coarse[part] for part in parts]):
        bins |= found
    return bins


def _cut_on_grids(
    on: Backend,
    attributes: list[int],
    thresholds: Callable[[Histogram], list[list[int]]],
    rows: RowCounter,
    refines: bool,
) -> dict[int, tuple[Array, list[int]]]:
    """Return for each fine attribute its grid, and the cells at which its bins start.

    If `refines`, the cuts are sought again with every value of the cells beside them in the grid.
    That lets a cut reach a sharp limit between two classes, wherever it lies.
    """

    def cut(grids: dict[int, Array]) -> dict[int, tuple[Array, list[int]]]:
        counts_of = rows.on_grids(grids)
        found = run(on, lambda attribute: thresholds(counts_of(attribute))[0], list(grids))
        return {a: (grids[a], cells) for a, cells in zip(grids, found, strict=True)}

    first = cut({attribute: rows.sampled(attribute)[0] for attribute in attributes})
    beside = {
        attribute: (grid, np.union1d(cells, np.subtract(cells, 1)))
        for attribute, (grid, cells) in first.items()
        if cells and refines
    }
    if not beside:
        return first
    opened = zip(beside, rows.values_in(beside), strict=True)
    return first | cut({a: np.unique_counts(np.append(first[a][0], it))[0] for a, it in opened})


@dataclass(frozen=True)
class LocalCounter:
    """The `RowCounter` of a table in memory."""

    table: Encoded
    on: Backend

    def histogram(self, attributes: Sequence[int], layout: Keys) -> Histogram:
        on, codes = self.on, self._codes
        columns = take(on, codes.columns, on.integers(attributes))
        return histogram(on, columns, codes.labels, codes.cases.weights, layout)

    def sampled(self, attribute: int) -> tuple[Array, Array]:
        rows, cases = self._sample
        codes = to_host(take(self.on, self._codes.columns[attribute, :], rows))
        return sampled_levels(
            self.table.encoder.columns[attribute], codes, cases.each(to_host).counts
        )

    def on_grids(self, grids: Mapping[int, Array]) -> Callable[[int], Histogram]:
        on, codes, columns = self.on, self._codes, self.table.encoder.columns

        def counts_of(attribute: int) -> Histogram:
            own, grid = codes.columns[attribute : attribute + 1, :], grids[attribute]
            cells, layout = (
                cells_of(on, own, columns[attribute], grid),
                Keys([len(grid) + 1], codes.classes),
            )
            return histogram(on, cells, codes.labels, codes.cases.weights, layout)

        return counts_of

    def values_in(self, cells: Mapping[int, tuple[Array, Array]]) -> list[Array]:
        found = []
        for attribute, (grid, own) in cells.items():
            column = self.table.encoder.columns[attribute]
            edges = np.concat([[0], ranks_above(column, grid), [column.size]])
            found.append(
                levels_at(column, np.concat([np.arange(*edges[at : at + 2]) for at in own]))
            )
        return found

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
        return sampled_cases(self.on, self._codes.cases, self.table.encoder.rows, SAMPLED_CASES)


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
