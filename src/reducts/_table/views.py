"""An encoded table as each family of measures sees it, derived once per device."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from numbers import Real
from typing import Any, TypeVar

from .._backend.base import Array, Backend, read
from .._backend.choice import BackendName, choose
from .._backend.cluster import on_cluster
from .._backend.primitives import take
from .._backend.tallies import count
from .._encoding.columns import Column
from .._encoding.encoded import Encoded
from .._encoding.schema import Schema
from .._encoding.words import listing
from .._kernels.counting import squared_counts
from .._kernels.criteria import Criteria, Direction, make_criteria
from .._kernels.partition import Codes
from .._kernels.shards import Shards, cut_into_shards
from .._measures.cones import CONE_MEASURES, ConeEntropy
from .._measures.cuts import Histogram, Keys, histogram
from .._measures.fisher import Ratios, fisher_ratios
from .._measures.nominal import Nominal, Rule, rule_for
from .._measures.ordered import Ordered
from .._measures.protocol import Measure, State
from .._measures.sharded import Sharded
from .binning import Bins, apply_bins, binned_widths, find_bins

NOMINAL_MEASURES = ("conflicts", "dependency", "entropy")
BINNED_MEASURES = (*NOMINAL_MEASURES, "tolerance_entropy", "tolerance_mi")
MOST_ORDERED_CLASSES = 2048

Value = TypeVar("Value")


class Views:
    def __init__(self, encoded: Encoded) -> None:
        self.encoded = encoded
        self.schema = encoded.schema
        self._bins: dict[int, Bins] | None = None
        self._arrays: dict[tuple[str, Any], Any] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return Views, (self.encoded,)

    def backend(
        self, backend: BackendName = None, device: Any = None, client: Any = None
    ) -> Backend:
        if client is not None:
            return on_cluster(client, backend, device)
        return choose(backend, device, self.encoded.codes)

    def measure(self, name: str, on: Backend) -> Measure:
        if name in NOMINAL_MEASURES:
            rule = rule_for(name, on, self.schema.rows)
            return Sharded(rule, self.shards(on)) if on.cluster else Nominal(rule, self.codes(on))
        if name.startswith("tolerance"):
            return ConeEntropy(name, self.tolerance(on))
        if name != "wind":
            check_ordered_decision(self.schema)
        return (ConeEntropy if name in CONE_MEASURES else Ordered)(name, self.criteria(on))

    def ranks(self, on: Backend) -> tuple[Array, Array]:
        """The rank codes and the labels."""
        encoded = self.encoded
        return self._once(
            "ranks", on.place, lambda: (on.adopt(encoded.codes), on.adopt(encoded.labels))
        )

    def bins(self, on: Backend) -> dict[int, Bins]:
        def conflicts_under(bins: Mapping[int, Bins]) -> State:
            rule = Rule(on, "conflicts")
            measure = (
                Sharded(rule, self._shards(on, bins))
                if on.cluster
                else Nominal(rule, self._binned(on, bins))
            )
            return measure.empty

        if self._bins is None:
            self._bins = find_bins(on, self.schema, partial(self._histogram, on), conflicts_under)
        return self._bins

    def codes(self, on: Backend) -> Codes:
        return replace(
            self._once("codes", on.place, lambda: self._binned(on, self.bins(on))), on=on
        )

    def shards(self, on: Backend) -> Shards:
        place = on.cluster.client.id, on.cluster.place
        return self._once("shards", place, lambda: self._shards(on, self.bins(on)))

    def criteria(self, on: Backend, apart: Array | None = None) -> Criteria:
        """Rows flagged in `apart` form a second set of classes, after the first."""
        (codes, labels), sizes = self.ranks(on), [column.size for column in self.schema.columns]
        directions, classes = directions_of(self.schema), countable_classes(self.schema)
        if apart is not None:
            labels, classes = labels + classes * on.wide(apart), 2 * classes
        return make_criteria(on, codes, sizes, directions, labels, classes)

    def tolerance(self, on: Backend) -> Criteria:
        """The binned table with every attribute to be matched, and gaps that match anything."""
        classes, codes = countable_classes(self.schema), self.codes(on)
        sizes = [w - c.has_missing for w, c in zip(codes.widths, self.schema.columns, strict=True)]
        return make_criteria(
            on, codes.columns, sizes, ["match"] * len(sizes), codes.labels, classes
        )

    def class_sizes(self, on: Backend) -> list[int]:
        return list(read(count(on, self.ranks(on)[1], self.schema.decision.size)))

    def fisher(self, on: Backend) -> Ratios:
        if on.cluster:
            return fisher_ratios(
                self.shards(on).squared_counts(), read(self.shards(on).class_sizes)
            )
        return fisher_ratios(squared_counts(self.codes(on)), self.class_sizes(on))

    def missing_counts(self, on: Backend) -> list[int]:
        return count_missing(on, self.ranks(on)[0], self.schema.columns)

    def _histogram(self, on: Backend, attributes: Sequence[int]) -> Histogram:
        (codes, labels), schema = self.ranks(on), self.schema
        sizes = [schema.columns[attribute].size for attribute in attributes]
        layout = Keys(sizes, schema.decision.size)
        return histogram(on, take(on, codes, on.integers(attributes)), labels, layout)

    def _binned(self, on: Backend, bins: Mapping[int, Bins]) -> Codes:
        codes, labels = self.ranks(on)
        columns = self.schema.columns
        widths = binned_widths(columns, bins)
        binned = apply_bins(on, codes, [column.size for column in columns], bins, max(widths))
        return Codes(on, binned, widths, labels, self.schema.decision.size)

    def _shards(self, on: Backend, bins: Mapping[int, Bins]) -> Shards:
        return cut_into_shards(self._binned(on, bins))

    def _once(self, what: str, place: Any, make: Callable[[], Value]) -> Value:
        if (what, place) not in self._arrays:
            self._arrays[what, place] = make()
        return self._arrays[what, place]  # type: ignore[no-any-return]


def count_missing(on: Backend, codes: Array, columns: Sequence[Column]) -> list[int]:
    return [
        int(on.xp.count_nonzero(codes[attribute, :] == column.size)) if column.has_missing else 0
        for attribute, column in enumerate(columns)
    ]


def countable_classes(schema: Schema) -> int:
    if schema.decision.size > MOST_ORDERED_CLASSES:
        raise ValueError(
            f"dominance is counted for up to {MOST_ORDERED_CLASSES:,} classes, and the decision "
            f"has {schema.decision.size:,}: group its values"
        )
    return schema.decision.size


def direction_of(schema: Schema, attribute: int) -> Direction | None:
    at, column = schema.attributes[attribute], schema.columns[attribute]
    if at in schema.options.nominal:
        return "match"
    if not column.has_order:
        return None
    return "cost" if at in schema.options.cost else "gain"


def directions_of(schema: Schema) -> list[Direction]:
    found = [direction_of(schema, attribute) for attribute in range(len(schema.columns))]
    if lacking := [attribute for attribute, direction in enumerate(found) if direction is None]:
        name, values = schema.name_of(lacking[0]), listing(schema.columns[lacking[0]].values())
        others = listing([schema.name_of(attribute) for attribute in lacking[1:]])
        raise ValueError(
            f"column {name!r} has no order: give its values ({values}) from worst to best in "
            "order, list it in nominal to require a match, or ignore it"
            + (f". The same goes for {others}" if others else "")
        )
    return [direction for direction in found if direction is not None]


def has_ordered_decision(schema: Schema) -> bool:
    """Numbers count as ordered classes even in a categorical column."""
    decision = schema.decision
    return decision.has_order or all(isinstance(value, Real) for value in decision.values())


def check_ordered_decision(schema: Schema) -> None:
    if schema.decision.size > 1 and not has_ordered_decision(schema):
        raise ValueError(
            f"the decision {schema.names[schema.decision_at]!r} has no order: give its classes "
            f"({listing(schema.decision.values())}) from worst to best in order"
        )
