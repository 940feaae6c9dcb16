"""A decision table as plain data: an encoder, rank codes and labels."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar, cast

from .._backend.base import Array, Backend, Device, fetch
from .._backend.choice import BackendName, computing
from .._backend.host import plain
from .._backend.primitives import run_edges, sort_stably, take
from .._backend.tallies import count
from .columns import Column, Ranks, Value, recode
from .encoder import Encoder, conform, fit, fit_classes, interpret
from .inputs import open_inputs
from .levels import listing, sort_levels
from .numbers import rank_numbers
from .options import Header, Options, read_options
from .roles import check_decision
from .source import Source

Derived = TypeVar("Derived")


@dataclass(frozen=True)
class Stored:
    """Rows that are held somewhere, and whatever has been derived from them."""

    encoder: Encoder
    _derived: dict[Hashable, Any] = field(default_factory=dict, init=False, repr=False)

    def once(self, key: Hashable, make: Callable[[], Derived]) -> Derived:
        if key not in self._derived:
            self._derived[key] = make()
        return cast(Derived, self._derived[key])

    def __getstate__(self) -> dict[str, object]:
        return vars(self) | {"_derived": {}}


@dataclass(frozen=True)
class Encoded(Stored):
    codes: Array
    """Shape (attributes, rows)."""
    labels: Array
    """Each row's class as int64, from the worst class up."""
    row_names: Sequence[Value]

    def ranks(self, on: Backend) -> tuple[Array, Array]:
        """The codes and the labels, moved once to each device."""
        return self.once(("ranks", on.place), lambda: (on.adopt(self.codes), on.adopt(self.labels)))

    def class_sizes(self, on: Backend) -> list[int]:
        return list(fetch(count(on, self.ranks(on)[1], self.encoder.decision.size)))

    def name_rows(self, rows: Sequence[int]) -> list[Value]:
        return [plain(self.row_names[row]) for row in rows]


def encode(X: object, y: object, backend: BackendName, device: Device, **given: Any) -> Encoded:
    source, decision = open_inputs(X, y)
    names = source.names + (decision.names if decision else [])
    options = read_options(Header(names, len(source.names), source.labels), **given)
    check_lengths(source.rows, decision.rows if decision else None)
    with computing(backend, device, near=source.near) as on:
        ranks = source.rank(on, options.candidates)
        pairs = zip(ranks.columns, options.candidates, strict=True)
        ranks = ranks.recoded([interpret(column, at, options) for column, at in pairs])
        encoder = fit(options, ranks.columns, Column((), 0, "category"), source.rows)
        row_names = range(source.rows) if source.row_names is None else source.row_names
        if encoder.identifiers:
            row_names = ranks.cells(encoder.slots(encoder.identifiers)[0])
        ranks = ranks.select(encoder.slots(encoder.attributes))
        if options.decisions:
            classes = rank_decision(on, source, decision, options, options.decisions)
        else:
            classes = _distinct_rows(ranks)
        check_decided(classes, options.target)
        column = fit_classes(classes.columns[0], options, source.rows)
        labels = on.wide(conform(classes, [column]).codes[0, :])
        return Encoded(replace(encoder, decision=column), ranks.codes, labels, row_names)


def check_lengths(rows: int, decisions: int | None) -> None:
    if decisions is not None and decisions != rows:
        raise ValueError(f"X has {rows:,} rows but y has {decisions:,}: give one decision per row")
    if rows == 0:
        raise ValueError("the table has no rows")


def rank_decision(
    on: Backend, source: Source, decision: Source | None, options: Options, positions: list[int]
) -> Ranks:
    """One column. For several decisions, its levels are the combinations that occur."""
    ranks = decision.rank(on, [0]) if decision else source.rank(on, positions)
    if len(ranks.columns) == 1:
        return ranks
    for column, at in zip(ranks.columns, options.decisions, strict=True):
        check_decision(column, at, source.rows, options)
    joint = _distinct_rows(ranks)
    ordered, rows = sort_stably(on, on.wide(joint.codes[0, :]), source.rows)
    firsts = take(on, ranks.codes, take(on, rows, run_edges(on, ordered)[:-1]), 1)
    cells = map(replace(ranks, codes=firsts).cells, range(len(ranks.columns)))
    levels = [None if None in level else level for level in zip(*cells, strict=True)]
    return recode(on, joint.codes, sort_levels(levels, categorical=True))


def check_decided(classes: Ranks, target: str) -> None:
    on, (column,), rows = classes.on, classes.columns, classes.codes.shape[1]
    if column.has_missing:
        undecided = fetch(on.xp.nonzero(on.wide(classes.codes[0, :]) == column.size)[0])
        raise ValueError(
            f"the decision {target!r} is missing in {len(undecided):,} of {rows:,} rows (positions "
            f"{listing(undecided)}, from 0): drop or label those rows, or choose another target"
        )


def _distinct_rows(ranks: Ranks) -> Ranks:
    """One column that numbers the distinct rows."""
    on, rows = ranks.on, ranks.codes.shape[1]
    keys, span = on.full(rows, 0), 1
    for index, column in enumerate(ranks.columns):
        if span * column.width >= 1 << 63:
            folded = rank_numbers(on, keys[:, None])
            keys, span = on.wide(folded.codes[0, :]), folded.columns[0].size
            if span == rows:
                break
        keys, span = keys * column.width + on.wide(ranks.codes[index, :]), span * column.width
    folded = rank_numbers(on, keys[:, None])
    size = folded.columns[0].size
    return Ranks(on, folded.codes, [Column(range(size), size, "category")])
