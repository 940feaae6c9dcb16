"""Ranking the attributes of a wide table by how often they enter reducts of resamples.

A *resample* is a random part of the rows, and it *offers* a random batch of the columns to the
search. Repeating the searches on shuffled labels shows how often a column is chosen by chance.
"""

import random
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np

from .._backend.base import Array, Backend, Device
from .._backend.choice import BackendName
from .._backend.primitives import take
from .._backend.progress import advance, unwatched
from .._search.greedy import Path
from .._search.job import working
from .._search.problem import Problem, make_problem
from .._search.result import LeftOut
from .._table.copies import related_rows
from .._table.encoded import Encoded
from .._table.expansion import with_counts_expanded
from .._table.options import exact_number, whole_number
from .._table.partition import Codes, one_block
from .._table.shown import Shown
from .measures import Blocks, Conflicts

_FEWEST_COLUMNS = 10
"""The fewest columns that a resample is offered, if the table has as many."""


@dataclass(frozen=True, repr=False)
class StableRanking(LeftOut, Shown):
    """All attributes, ranked by how often `stable_ranking` chose them. Print it for a report.

    Attributes
    ----------
    indices, names : tuple
        The positions and names of the attributes, the most frequently chosen first.
    frequencies : tuple of float
        For each attribute, how often it was chosen, as a share of the resamples that offered it.
    chance_level : float
        The highest frequency of any attribute under any shuffle of the labels.
    """

    indices: tuple[int, ...]
    names: tuple[str, ...]
    frequencies: tuple[float, ...]
    chance_level: float

    @property
    def above_chance(self) -> tuple[str, ...]:
        """The names of the attributes that were chosen more often than the chance level."""
        return self.names[: sum(frequency > self.chance_level for frequency in self.frequencies)]

    def __repr__(self) -> str:
        above, level = self.above_chance, self.chance_level
        return f"StableRanking(above_chance={above!r}, chance_level={level})"


def stable_ranking(
    X: object,
    y: object = None,
    *,
    resamples: int = 200,
    row_share: float = 0.5,
    column_share: float = 0.1,
    epsilon: float = 0.1,
    shuffles: int = 19,
    seed: int = 0,
    backend: BackendName = None,
    device: Device = None,
) -> StableRanking:
    """Rank attributes by how often they enter approximate reducts of random resamples.

    This suits wide tables, where a single reduct would be mostly luck. Each resample takes some of
    the rows and some of the columns. The same resamples with shuffled labels give the frequency
    that chance alone reaches.

    Parameters
    ----------
    X : array, data frame or Table
        The attributes, in any form that `Table` takes, or a `Table`, which holds the decision too.
    y : array, optional
        The decision of each row. Leave it out if `X` is a `Table`.
    resamples : int, default 200
        The number of approximate reducts to compute, rounded up so that every column is offered
        equally often.
    row_share : float, default 0.5
        The share of the rows in each resample, drawn without replacement.
    column_share : float, default 0.1
        About what share of the columns each resample is offered. It gets at least ten, if the table
        has as many.
    epsilon : float, default 0.1
        In each resample, give up at most this share of what all its attributes gain over none.
    shuffles : int, default 19
        How often to repeat all resamples on shuffled labels.
    seed : int, default 0
        The seed of the resamples and the shuffles.
    backend : {"numpy", "cupy", "torch"}, optional
        The array library to compute with; by default that of the input.
    device : str or device, optional
        Where to compute, such as ``"cuda:1"``; by default where the input is.

    Returns
    -------
    StableRanking
        All attributes with their frequencies, the most frequent first, and the chance level.

    Notes
    -----
    On pure noise, about one run in ``shuffles + 1`` puts any attribute above chance.

    If the table has groups or copies, resamples take those whole, and a shuffle gives each the
    classes of another.

    Measurements that MDLP would discretise are cut into terciles instead, because MDLP's cuts
    depend on the true labels and would carry them into the shuffles.

    Examples
    --------
    >>> X, y = reducts.datasets.make_ordered(200, 40, ranks=3, relevant=2)
    >>> sorted(reducts.stable_ranking(X, y, resamples=20, shuffles=3).names[:2])
    ['x0', 'x1']
    """
    shares = [exact_number(row_share, "row_share"), exact_number(column_share, "column_share")]
    if not all(0 < share <= 1 for share in shares):
        raise ValueError("row_share and column_share must be above 0 and at most 1")
    resamples = whole_number(resamples, "resamples", 1)
    shuffles = whole_number(shuffles, "shuffles", 1)
    generator = random.Random(whole_number(seed, "seed"))
    with working("stable_ranking", X, y, backend, device) as job:
        table = with_counts_expanded(job.weighted, job.name)
        conflicts, related = Conflicts(_without_mdlp(table), job.on), related_rows(table, job.on)
        problem = make_problem(table.encoder, conflicts, epsilon=epsilon)
        batches = max(1, min(round(1 / shares[1]), len(problem.allowed) // _FEWEST_COLUMNS))
        offers = -(-resamples // batches)
        labelings = _labelings(conflicts.codes, related, shuffles, generator)
        tallies: list[Counter[int]] = [Counter() for _ in labelings]
        draws = _draws(job.on, problem, related, shares[0], batches, offers, generator)
        for done, (rows, columns) in enumerate(draws):
            advance(done, offers * batches)
            for codes, tally in zip(labelings, tallies, strict=True):
                measure = Conflicts.of_codes(codes, conflicts.rows, conflicts.totals)
                # Starting from a block of these rows alone confines the search to them.
                measure.empty = Blocks(measure, one_block(codes, rows))
                tally.update(
                    _approximate_reduct(replace(problem, measure=measure, allowed=columns))
                )
        true_tally, *shuffled = tallies
        ranking = sorted(problem.allowed, key=lambda attribute: -true_tally[attribute])
        shares_chosen = tuple(true_tally[attribute] / offers for attribute in ranking)
        level = max(max(tally.values(), default=0) for tally in shuffled) / offers
        return StableRanking(
            job.encoder.positions(ranking),
            job.encoder.names(ranking),
            shares_chosen,
            level,
            **job.encoder.left_out,
        )


def _labelings(
    codes: Codes, related: Array | None, shuffles: int, generator: random.Random
) -> list[Codes]:
    """The table with its true labels, followed by `shuffles` copies with shuffled labels."""
    on, rows = codes.on, codes.labels.shape[0]
    orders = (
        on.integers(generator.sample(range(rows), rows))
        if related is None
        else on.adopt(_shuffled_groups(related, generator))
        for _ in range(shuffles)
    )
    return [codes, *(replace(codes, labels=take(on, codes.labels, order)) for order in orders)]


def _shuffled_groups(related: Array, generator: random.Random) -> Array:
    """For each row, the row whose class it gets, so that each group gets the classes of another.

    A group that is larger than its donor goes through the donor's rows again.
    """
    order, sizes = related.argsort(kind="stable"), np.bincount(related)
    starts = sizes.cumsum() - sizes
    donor = np.array(generator.sample(range(len(sizes)), len(sizes)))[related]
    place_in_group = order.argsort() - starts[related]
    return order[starts[donor] + place_in_group % sizes[donor]]


def _draws(
    on: Backend,
    problem: Problem,
    related: Array | None,
    row_share: Fraction,
    batches: int,
    offers: int,
    generator: random.Random,
) -> Iterator[tuple[Array, list[int]]]:
    """Yield the rows and the columns of each resample.

    Each of `offers` rounds deals all columns into `batches` resamples, so that every column is
    offered equally often.
    """
    units = problem.encoder.rows if related is None else int(related.max()) + 1
    for _ in range(offers):
        # The columns are shuffled, so that none always wins ties by standing further left.
        columns = generator.sample(problem.allowed, len(problem.allowed))
        for batch in range(batches):
            sample = np.sort(generator.sample(range(units), max(1, round(units * row_share))))
            rows = sample if related is None else np.isin(related, sample).nonzero()[0]
            yield on.adopt(rows), columns[batch::batches]


def _approximate_reduct(problem: Problem) -> list[int]:
    """The attributes of a greedy search with pruning, which reports no progress of its own."""
    with unwatched():
        path = Path(problem)
        path.extend()
        path.prune()
    return path.chosen


def _without_mdlp(table: Encoded) -> Encoded:
    """The same table, with three quantile bins wherever it would use MDLP."""
    encoder = table.encoder
    binning = 3 if encoder.options.binning == "mdlp" else encoder.options.binning
    binnings = {at: 3 if how == "mdlp" else how for at, how in encoder.options.binnings.items()}
    options = replace(encoder.options, binning=binning, binnings=binnings)
    return replace(table, encoder=replace(encoder, options=options))
