"""Reducing each column to few enough values for `select` to count them by stratum and class.

Ordered columns of many values are cut at quantiles, and rare categories are pooled. Neither step
looks at the decision, or at sample weights, which may follow it. That would bias the tests. The one
exception is an ordered column whose single values beyond all doubt tell more than its bins, such as
a store's number. It is taken as categories. A *gap* is a missing value, and a column's *width* is
its number of codes.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate

import numpy as np

from .._backend.base import HOST, Array, Backend, fetch, slices
from .._backend.executor import run
from .._backend.primitives import prefix_sums, take
from .._backend.tallies import count
from .._nominal.chance import deviate
from .._table.cuts.binning import RowCounter
from .._table.cuts.bins import Bins
from .._table.cuts.grid import sampled_quantiles
from .._table.encoder import Encoder
from .._table.partition import Codes
from .statistics import Moments, within_strata
from .strata import Strata, cases_by_value

BINS = 16
"""The number of quantile bins for an ordered column."""
FEWEST_ROWS_PER_LEVEL = 5
_FEWEST_LEVELS, _MOST_LEVELS_TIMES_CLASSES = 1 << 10, 1 << 15
"""Together these bound the levels that a column keeps, and so the size of its count table."""
_BEYOND_DOUBT = 6
"""The deviate from which an ordered column is taken as categories."""
_ENTRIES_AT_ONCE = 1 << 21


@dataclass(frozen=True)
class Coarsening:
    """How each attribute of a table is to be coarsened."""

    gaps: list[bool]
    ordinal: list[bool]
    cases: int
    least: int
    """The fewest cases of a category that is not pooled."""

    @staticmethod
    def of(encoder: Encoder, strata: Strata) -> "Coarsening":
        """Plan it for a table with all its rows in one stratum, and with all its levels."""
        cases = encoder.totals.cases
        least = max(FEWEST_ROWS_PER_LEVEL, -(-cases // most_levels(encoder)))
        gaps = [column.has_missing for column in encoder.columns]
        ordinal = [encoder.is_ordinal(attribute) for attribute in encoder.everything]
        plan = Coarsening(gaps, ordinal, cases, least)
        filled = [
            attribute
            for attribute, width in enumerate(strata.widths)
            if BINS + 1 < width <= cases // (4 * least) and ordinal[attribute]
        ]
        irregular = set(_irregular(encoder, strata, plan, filled))
        return replace(plan, ordinal=[it and a not in irregular for a, it in enumerate(ordinal)])

    def batches(self, widths: Sequence[int], most: int) -> list[list[int]]:
        """Return the columns that have too many values, in batches of up to `most` of one kind."""
        batches = []
        for kind in (False, True):
            alike = [
                a for a, width in enumerate(widths) if width > BINS + 1 and self.ordinal[a] == kind
            ]
            batches += [alike[part] for part in slices(len(alike), most)]
        return batches

    def lookups(
        self, on: Backend, counts: Array, attributes: Sequence[int], widths: list[int]
    ) -> tuple[Array, list[int]]:
        """Return the new code of each level of a batch of columns, and the columns' new widths.

        `counts` holds the cases of each level, column after column, and the codes are laid out in
        the same way. Ordered levels fall into quantile bins, and a gap gets the code after those.
        Rare categories share the code 0.
        """
        xp, edges = on.xp, on.integers([0, *accumulate(widths)])
        column = xp.repeat(on.arange(len(widths)), on.integers(widths))
        if not self.ordinal[attributes[0]]:
            is_common = counts >= self.least
            number = prefix_sums(on, is_common)
            codes = (number[1:] - take(on, take(on, number, edges), column)) * on.wide(is_common)
            return codes, fetch(xp.diff(take(on, number, edges)) + 1)
        gaps = [self.gaps[attribute] for attribute in attributes]
        known = self.cases - take(on, counts, edges[1:] - 1) * on.integers(gaps)
        before = prefix_sums(on, counts)[:-1] - self.cases * column
        known = take(on, known, column)
        codes = (2 * before + counts) * (BINS // 2) // xp.clip(known, min=1)
        return xp.where(before < known, codes, BINS), [BINS + gap for gap in gaps]


def with_fine_bins(
    on: Backend, encoder: Encoder, rows: RowCounter, bins: Mapping[int, Bins]
) -> dict[int, Bins]:
    """Add quantile bins for the ordered columns with so many values that a sample must serve."""
    columns, fine = encoder.columns, [a for a in encoder.fine if a not in bins]
    found = run(on, lambda a: sampled_quantiles(columns[a], *rows.sampled(a), BINS), fine)
    return {**bins, **dict(zip(fine, found, strict=True))}


def most_levels(encoder: Encoder) -> int:
    """The most categories that a column can keep."""
    return max(_FEWEST_LEVELS, _MOST_LEVELS_TIMES_CLASSES // encoder.decision.size)


def _irregular(
    encoder: Encoder, strata: Strata, plan: Coarsening, attributes: list[int]
) -> list[int]:
    """Return those of some ordered attributes whose bins would lose most of what they tell."""
    if not attributes:
        return []
    totals, found = encoder.totals, []
    # To be safe, each group is taken to be a single case here.
    unit = totals.cases / totals.groups if totals.groups else 1
    widest = max(strata.widths[attribute] for attribute in attributes) * encoder.decision.size
    for part in slices(len(attributes), _ENTRIES_AT_ONCE // widest):
        batch = attributes[part]
        widths = [strata.widths[attribute] for attribute in batch]
        table = strata.summed(cases_by_value, attributes=batch)
        starts = np.cumsum([0, *widths[:-1]])
        moments = Moments.of(table[: widths[0]].sum(0), np.ones(table.shape[1]))
        opens_bin = (
            np.diff(plan.lookups(HOST, table.sum((1, 2)), batch, widths)[0], prepend=-1) != 0
        )
        opens_bin[starts] = True
        table = table.astype(float)
        fine = within_strata(table, starts, moments)
        binned = np.add.reduceat(table, opens_bin.nonzero()[0])
        coarse = within_strata(binned, np.cumsum(opens_bin)[starts] - 1, moments)
        extra, mean = (fine.scatter - coarse.scatter) / unit, fine.mean - coarse.mean
        is_sure = deviate(extra, mean, fine.variance) > _BEYOND_DOUBT
        is_larger = extra - mean > coarse.scatter / unit - coarse.mean
        found += [batch[at] for at in (is_sure & is_larger).nonzero()[0]]
    return found


def coarsened(codes: Codes, plan: Coarsening) -> Codes:
    """Return the codes with every column of too many values recoded by `Coarsening.lookups`."""
    on, widths, rows = codes.on, list(codes.widths), codes.labels.shape[0]
    if not (batches := plan.batches(widths, on.tile // rows)):
        return codes
    found = {}

    def work(attributes: list[int]) -> None:
        own = [codes.widths[a] for a in attributes]
        values = take(on, codes.columns, on.integers(attributes))
        keys = on.wide(values) + on.integers([0, *accumulate(own[:-1])])[:, None]
        counts = count(on, keys, sum(own), codes.cases.counts)
        lookup, new = plan.lookups(on, counts, attributes, own)
        values = take(on, on.cast(lookup, on.code_dtype(max(new))), keys)
        for slot, attribute in enumerate(attributes):
            found[attribute], widths[attribute] = values[slot, :], new[slot]

    run(on, work, batches)
    columns = on.empty(codes.columns.shape, on.code_dtype(max(widths)))
    for attribute in range(len(widths)):
        column = found[attribute] if attribute in found else codes.columns[attribute, :]
        columns[attribute, :] = on.cast(column, columns.dtype)
    return Codes(on, columns, widths, codes.labels, codes.classes, codes.cases)
