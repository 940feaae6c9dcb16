"""One round of `select`: the gains and deviates of all candidates within the current strata.

A candidate's *slot* is its index among the candidates. `statistics` defines the other terms.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from .._backend.base import HOST, Array, fetch
from .._backend.primitives import run_edges
from .._table.cases import Totals
from .dependence import Dependence
from .merging import merged
from .start import Start
from .statistics import TESTS, Moments, Scatter, Values, all_tests
from .strata import Strata, squares_by_value

_ENTRIES_AT_ONCE = 1 << 21
"""About how many counts to hold in one batch.

It is fixed, because floats that are summed in different batches could differ in their last bit.
"""


@dataclass(frozen=True)
class CandidateColumns:
    """What stays the same in every round: the candidates' values, and the class weights."""

    slot: dict[int, int]
    """The slot of each candidate attribute."""
    batches: list[Values]
    weights: Array
    """The weight of each class."""
    whole: float
    """The total weighted scatter of the classes, by which gains are divided."""
    totals: Totals
    dependence: Dependence | None
    """How the rows of a group depend on each other, if the table has groups."""
    copies: float

    def place(self, attribute: int) -> tuple[Values, slice]:
        """Return the batch that holds an attribute, and the slice of its values in that batch."""
        slot, batches = self.slot[attribute], iter(self.batches)
        while slot >= len((values := next(batches)).attributes):
            slot -= len(values.attributes)
        stop = values.starts[slot + 1] if slot + 1 < len(values.starts) else len(values.rows)
        return values, slice(values.starts[slot], stop)

    def runs(self, attribute: int, *, halves: bool) -> Array:
        """Return the run of each of an attribute's values, or with `halves` its half if ordered."""
        values, at = self.place(attribute)
        places = values.place[at]
        if halves and places.any():
            return np.maximum.accumulate(places > 0).astype(int)
        return values.coarse[at]


@dataclass(frozen=True)
class Round:
    """The results of all tests on one stratification of the rows."""

    columns: CandidateColumns
    strata: Strata
    gains: Array
    deviates: Array
    """Like `gains`, of shape (tests, candidates)."""
    table: Array
    """The counts of shape (values, classes, strata) if they came in one batch, and else None."""
    left: float
    """The share of the classes' scatter that is left within the strata."""

    @staticmethod
    def first(start: Start, attributes: list[int], most: int) -> "Round":
        """Return the round before any choice. Batches are sized for up to `most` strata."""
        encoder, strata, totals = start.encoder, start.strata, start.encoder.totals
        widths = np.asarray([strata.widths[attribute] for attribute in attributes])
        ordinal = np.asarray([start.coarsening.ordinal[attribute] for attribute in attributes])
        gaps = np.asarray([encoder.columns[a].has_missing for a in attributes]) & ordinal
        batch = np.cumsum(widths) * encoder.decision.size * most // _ENTRIES_AT_ONCE
        parts = [slice(*pair) for pair in pairwise(fetch(run_edges(HOST, batch)))]
        tables = [strata.counts(attributes[part]) for part in parts]
        batches = [
            Values.of(attributes[at], table.sum((1, 2)), widths[at], ordinal[at], gaps[at])
            for at, table in zip(parts, tables, strict=True)
        ]
        shares = tables[0][: widths[0]].sum((0, 2)) / totals.weight
        # These weights lie halfway between treating all rows alike and all classes alike, so that
        # rare classes matter.
        weights = 1 / np.sqrt(shares)
        whole = totals.effective_size * float(weights @ (shares * (1 - shares))) or 1.0
        slot = {attribute: slot for slot, attribute in enumerate(attributes)}
        dependence = Dependence.of(strata, totals.groups, attributes) if totals.groups else None
        columns = CandidateColumns(slot, batches, weights, whole, totals, dependence, start.copies)
        return _tested(columns, strata, tables)

    def surest(self, attribute: int) -> tuple[float, float]:
        """Return the gain and the deviate of an attribute's most significant test."""
        slot = self.columns.slot[attribute]
        test = self.deviates[:, slot].argmax()
        return max(float(self.gains[test, slot]), 0.0), float(self.deviates[test, slot])

    def after(self, attribute: int, most_strata: int, *, by_runs: bool = False) -> "Round":
        """Return the next round: split the strata by a column, merge them again, and test.

        The split is by runs of values if the test within strata had the best gain or if `by_runs`
        is set. Otherwise it is by single values.
        """
        columns, (values, at) = self.columns, self.columns.place(attribute)
        table = self.strata.counts([attribute]) if self.table is None else self.table[at]
        table = table / columns.totals.evidence_unit
        runs, gains = values.coarse[at], self.gains[:, columns.slot[attribute]]
        if runs[-1] and (by_runs or gains[0] > gains[1:].max()):
            lookup = merged(np.add.reduceat(table, run_edges(HOST, runs)[:-1]), most_strata)[runs]
        else:
            lookup = merged(table, most_strata)
        strata = self.strata.restratified(attribute, lookup)
        return _tested(columns, strata, (strata.counts(it.attributes) for it in columns.batches))


def _tested(columns: CandidateColumns, strata: Strata, tables: Iterable[Array]) -> Round:
    """Return the round for these strata, given the count table of each batch of candidates."""
    unit, found, moments = columns.totals.evidence_unit, [], None
    for table, values in zip(tables, columns.batches, strict=True):
        squares = None
        if columns.totals.has_importances:
            squares = strata.summed(squares_by_value, attributes=values.attributes)
        if moments is None:
            moments = _moments(table / unit, _scaled(squares, unit), values, columns.weights)
        scatter = tested = all_tests(table / unit, values, moments, _scaled(squares, unit))
        if squares is not None:
            tested = _tests_in_effective_rows(table, squares, values, columns.weights)
        found.append((scatter, tested))
    assert moments is not None
    effects = np.full((TESTS, 1), columns.copies)
    if columns.dependence:
        effects = columns.dependence.design_effects(strata, moments.shares, columns.weights)
    scatter, tested = (Scatter(*np.concat(side, axis=2)) for side in zip(*found, strict=True))
    gains = scatter.gains(effects) / columns.whole
    left = moments.rows @ moments.spread / columns.whole
    return Round(
        columns, strata, gains, tested.deviates(effects), None if found[1:] else table, left
    )


def _scaled(squares: Array | None, unit: Array) -> Array | None:
    """Add up squares over the classes, as they would be if the weights were divided by `unit`."""
    return None if squares is None else (squares / unit**2).sum(1)


def _first_column(table: Array, values: Values) -> Array:
    """Sum a table over the values of its first column, which takes in every row once."""
    return table[: values.starts[1] if len(values.starts) > 1 else None].sum(0)


def _moments(table: Array, squares: Array | None, values: Values, weights: Array) -> Moments:
    in_strata = None if squares is None else _first_column(squares, values)
    return Moments.of(_first_column(table, values), weights, in_strata)


def _tests_in_effective_rows(
    table: Array, squares: Array, values: Values, weights: Array
) -> Scatter:
    """Test a table of weights, with each class of each stratum scaled to its effective size.

    Whether a column tells the classes apart does not depend on how much each class weighs. But a
    few heavy rows of a rare class must count as no more than a few rows.
    """
    units = np.maximum(_first_column(squares, values), 1) / np.maximum(
        _first_column(table, values), 1
    )
    table, scaled = table / units, _scaled(squares, units)
    return all_tests(table, values, _moments(table, scaled, values, weights), scaled)
