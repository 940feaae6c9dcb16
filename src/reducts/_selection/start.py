"""The starting point of `select`: all rows in one stratum, without copies, and coarsened."""

from dataclasses import dataclass

import numpy as np

from .._backend.base import Array, Backend
from .._table.copies import copy_factor, copy_notes, without_copies
from .._table.cuts.binning import LocalCounter, with_bins
from .._table.encoded import Encoded, Stored
from .._table.encoder import Encoder
from .._table.partition import all_rows
from .._table.placement import find_bins, on_cluster
from .coarse import Coarsening, coarsened, with_fine_bins
from .dependence import Dependence
from .strata import LocalStrata, Strata


@dataclass(frozen=True)
class Start:
    encoder: Encoder
    """The table's encoder, whose totals allow for any copies that were merged."""
    coarsening: Coarsening
    strata: Strata
    copies: float = 1
    """The mean number of times that a case occurs, where copies were not merged."""
    remarks: tuple[str, ...] = ()


def start_of(table: Stored, on: Backend) -> Start:
    bins = {}
    if stated := _stated_bins(table.encoder):
        bins = {a: found for a, found in find_bins(table, on).items() if a in stated}
    remarks = tuple(copy_notes(copy_factor(table, on)))
    if not isinstance(table, Encoded):
        return Start(
            table.encoder, *on_cluster(table, on).start(bins), table.estimated_copies, remarks
        )
    table, copies = without_copies(table, on)
    codes = with_bins(table, on, with_fine_bins(on, table.encoder, LocalCounter(table, on), bins))
    plan = Coarsening.of(table.encoder, LocalStrata(all_rows(codes)))
    codes = coarsened(codes, plan)
    strata = on_cluster(table, on).strata_from(codes) if on.remote else LocalStrata(all_rows(codes))
    return Start(table.encoder, plan, strata, copies, remarks)


def _stated_bins(encoder: Encoder) -> set[int]:
    """Return the measurements for which the user chose a binning other than MDLP.

    MDLP's bins are not used, because they would hide effects that show only with other columns.
    """
    ways, usual = encoder.options.binnings, encoder.options.binning
    return {a for a in encoder.measurements if ways.get(encoder.attributes[a], usual) != "mdlp"}


def design_effects(table: Stored, on: Backend) -> Array:
    """Return for each attribute the number of cases that tell as much as one independent case.

    All are 1 in a table without groups. `dependence` has the details.
    """
    encoder = table.encoder
    if not encoder.totals.groups:
        return np.ones(len(encoder.attributes))
    strata, sizes = start_of(table, on).strata, np.array(table.class_sizes(on))
    dependence = Dependence.of(strata, encoder.totals.groups, encoder.everything)
    return dependence.design_effects(strata, sizes[:, None] / sizes.sum(), np.ones(len(sizes)))[0]
