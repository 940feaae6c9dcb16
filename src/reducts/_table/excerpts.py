"""An *excerpt*: an even sample of a large table's cases, which is itself a table in memory.

Models learn from one, since more rows give more rules, each slower to find, but hardly better ones.
An excerpt is larger if the second largest class is rare. It depends only on the order of the rows,
so a cluster gathers the same one.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from .._backend.base import HOST, Backend, fetch, to_host
from .._backend.executor import run
from .._backend.primitives import prefix_sums, take
from .._backend.tallies import count
from .cases import Cases, totals_of
from .columns import Column, Ranks, stack
from .cuts.grid import levels_at
from .encoded import Encoded, Stored
from .encoder import Encoder
from .partition import Codes
from .placement import on_cluster
from .samples import sampled_cases

CASES_TO_LEARN, CASES_TO_JUDGE = 1 << 16, 1 << 18
"""The fewest cases on which to choose conditions, and on which to place thresholds or test them."""
_ENOUGH_OF_A_CLASS, _MOST_CASES = 1 << 10, 1 << 21
"""An excerpt keeps about the first number of the second class, if that takes at most the second."""


def excerpt_of(table: Stored, on: Backend, enough: int) -> Encoded:
    """Return an excerpt of at least `enough` cases. A small table in memory is its own excerpt.

    A fine column keeps only the levels of those rows, and its two lowest and highest.
    """
    encoder, size = table.encoder, table.encoder.totals.cases
    if encoder.has_continuous_decision:
        size //= max(1, size // enough)
    elif size >= 2 * enough:
        size = _size(table.class_cases(on), enough)
    if not isinstance(table, Encoded):
        return on_cluster(table, on).excerpt(size)
    if size == encoder.totals.cases:
        return table
    rows, cases = sampled_cases(on, table.cases_on(on), encoder.rows, size)
    codes, labels = table.ranks(on)

    def thinned(attribute: int) -> Ranks:
        ranks = Ranks(
            on, take(on, codes[attribute, :], rows)[None, :], [encoder.columns[attribute]]
        )
        return _thinned(ranks) if attribute in encoder.fine else ranks

    classes = Ranks(on, take(on, labels, rows)[None, :], [encoder.decision])
    classes = _thinned(classes) if encoder.has_fine_decision else classes
    return excerpt_from(encoder, run(on, thinned, encoder.everything), classes, cases)


def excerpt_from(
    encoder: Encoder, attributes: Sequence[Ranks], classes: Ranks, cases: Cases
) -> Encoded:
    """Put an excerpt together, from the encoder of the whole table and one `Ranks` per column."""
    on, rows = classes.on, classes.codes.shape[1]
    ranks, totals = stack(on, attributes, len(attributes)), encoder.case_totals
    totals = totals and totals_of(on, cases, rows, totals.groups)
    encoder = replace(encoder, columns=ranks.columns, decision=classes.columns[0])
    encoder = replace(encoder, rows=rows, case_totals=totals)
    return Encoded(encoder, ranks.codes, on.wide(classes.codes[0, :]), range(rows), cases)


def excerpt_of_codes(codes: Codes, enough: int) -> Codes:
    """Return the excerpt of some codes, whose levels stay as they are."""
    on, counts, rows = codes.on, codes.cases.counts, codes.labels.shape[0]
    if counts is None and rows < 2 * enough:
        return codes
    class_cases = fetch(count(on, codes.labels, codes.classes, counts))
    if (size := _size(class_cases, enough)) == sum(class_cases):
        return codes
    kept, cases = sampled_cases(on, codes.cases, rows, size)
    columns, labels = take(on, codes.columns, kept, 1), take(on, codes.labels, kept)
    return Codes(on, columns, codes.widths, labels, codes.classes, cases)


def _size(class_cases: Sequence[int], enough: int) -> int:
    """Return the number of cases in the excerpt of a table with these cases in each class."""
    cases, runner_up = sum(class_cases), sorted([0, *class_cases])[-2]
    stride = min(cases // enough, runner_up // _ENOUGH_OF_A_CLASS)
    return cases // max(1, stride, cases // _MOST_CASES)


def _thinned(ranks: Ranks) -> Ranks:
    on, (column,) = ranks.on, ranks.columns
    is_kept = HOST.full(column.size + 1, False, bool)
    is_kept[to_host(ranks.codes)] = is_kept[column.extreme_ranks] = True
    kept = np.flatnonzero(is_kept[:-1])
    thinned: Column = column._replace(levels=levels_at(column, kept), size=len(kept))
    return Ranks(
        on, take(on, on.adopt(prefix_sums(HOST, is_kept, np.int32)), ranks.codes), [thinned]
    )
