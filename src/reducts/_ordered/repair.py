"""Updates of WIND and of a reduct when rows are added or removed.

The HANDR paper (cited in `handr.py`) remarks after Algorithm 1 that a change affects only the pairs
with a changed row, but gives no algorithm for updates. Here the counts of those pairs are added to,
or taken from, the matrix S of `dominance.py`.

The reduct is kept by witnesses. A *witness* of a chosen attribute is a pair of rows in which one
would dominate the other on the chosen attributes but for that one. It proves that dropping the
attribute lowers WIND, which is condition 2 of Definition 11. The whole table is searched again only
for attributes that are left without a witness.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from .._backend.base import Array, Backend, fetch, to_host
from .._backend.primitives import take
from .._backend.sorting import unsort
from .._search.greedy import Path, greedy_reduct
from .._search.measure import Measure
from .._search.problem import Problem, make_problem
from .._table.encoded import Encoded
from .._table.levels import locate
from .bitsets import Patch, cut, patches
from .criteria import Criteria, criteria_of
from .dominance import candidate_batches, class_sums
from .measures import Wind
from .wind import WindWeights
from .witnesses import sole_witnesses

Pair = tuple[int, int]
"""A witness, as positions in the table: the row that would be dominated, then the other."""


@dataclass(frozen=True)
class Tracked:
    """A table with its counts of dominating pairs and a reduct. Each update makes a new one."""

    table: Encoded
    sums: Array
    """The matrix S for all attributes, of shape (classes, classes), on the host."""
    witnesses: Mapping[int, Pair]
    """A witness for each attribute of the reduct. The keys, in order, are the reduct."""
    core: frozenset[int]
    """The attributes whose witness holds among all attributes, not only the chosen ones."""


def track(table: Encoded, on: Backend) -> Tracked:
    """Run HANDR from scratch, and find a witness for each attribute that it chooses."""
    wind, everything = Wind(table, on), table.encoder.everything
    criteria, sums = wind.criteria, to_host(class_sums(wind.criteria, everything, (), "all"))[0]
    problem = replace(make_problem(table.encoder, wind), known_target=wind.weights.loss(sums))
    chosen = table.encoder.find(greedy_reduct(problem, "handr").names, "reduct")
    return Tracked(table, sums, *_prove_or_drop(criteria, chosen, {}, frozenset(), chosen))


def after_adding(before: Tracked, table: Encoded, on: Backend) -> Tracked:
    """Return the state after rows were added. `table` holds the old rows, then the new ones."""
    old, everything = before.table.encoder, table.encoder.everything
    # With one class every set is as good as any other, so its counts say nothing about a reduct.
    if old.decision.size == 1:
        return track(table, on)
    change = _Change(table, on, on.arange(table.encoder.rows) >= old.rows)
    sums, chosen = change.sums(everything)[0], list(before.witnesses)
    # The reduct compares all old pairs as all attributes do, so only new pairs can call for more
    # attributes. They are added by outer significance, as in Steps 10 to 16 of Algorithm 1.
    problem = Problem(table.encoder, list(everything), chosen, measure=change)
    path = Path(replace(problem, known_target=change.weights.loss(sums)))
    path.extend()
    chosen = path.chosen
    # A new pair can put a chosen attribute into the core (Definition 9).
    doubtful = [attribute for attribute in chosen if attribute not in before.core]
    promoted = sole_witnesses(change.criteria, everything, doubtful, change.patches)
    witnesses = _still_valid(change.criteria, before.witnesses, chosen[len(before.witnesses) :])
    lacking = [attribute for attribute in chosen if attribute not in witnesses | promoted]
    witnesses |= sole_witnesses(change.criteria, chosen, lacking, change.patches)
    places = _class_places(before.table, table)
    sums[places[:, None], places] += before.sums
    proofs = _prove_or_drop(
        change.criteria, chosen, witnesses | promoted, before.core.union(promoted), []
    )
    return Tracked(table, sums, *proofs)


def after_removing(before: Tracked, table: Encoded, removed: Array, on: Backend) -> Tracked:
    """Return the state after the rows in the host mask `removed` went. `table` holds the rest."""
    if table.encoder.decision.size == 1:
        return track(table, on)
    change = _Change(before.table, on, on.adopt(removed))
    places = _class_places(table, before.table)
    sums = (before.sums - change.sums(table.encoder.everything)[0])[places[:, None], places]
    # Without these rows WIND is still full, but an attribute may have lost its witness.
    new_position = np.cumulative_sum(~removed) - 1
    kept = {a: pair for a, pair in before.witnesses.items() if not removed[list(pair)].any()}
    witnesses = {
        a: (int(new_position[low]), int(new_position[high])) for a, (low, high) in kept.items()
    }
    core, lost = before.core.intersection(witnesses), sorted(before.core.difference(witnesses))
    if len(witnesses) == len(before.witnesses):
        return Tracked(table, sums, witnesses, core)
    proofs = _prove_or_drop(criteria_of(table, on), list(before.witnesses), witnesses, core, lost)
    return Tracked(table, sums, *proofs)


class _Change(Measure):
    """The part of WIND's loss that comes from the pairs with at least one changed row.

    In `criteria`, a changed row of class k has class K + k, where K is the number of classes. The
    changed rows therefore come last.
    """

    name = Wind.name

    def __init__(self, table: Encoded, on: Backend, changed: Array) -> None:
        self.criteria = criteria_of(table, on, changed)
        self.weights = WindWeights.of(table.class_sizes(on))

    def loss(self, attributes: Sequence[int]) -> int:
        return self.weights.loss(self.sums(attributes)[0])

    def losses(self, chosen: Sequence[int], candidates: Sequence[int]) -> list[int]:
        batches = candidate_batches(self.criteria, candidates)
        return [loss for part in batches for loss in self.weights.losses(self.sums(chosen, part))]

    @cached_property
    def patches(self) -> list[Patch]:
        """The patches that cover every pair with a changed row, in both directions."""
        classes = len(self.criteria.classes) // 2
        changed = self._patches_against(range(2 * classes), self._changed_rows)
        return changed + self._patches_against(
            range(classes, 2 * classes), slice(0, self._changed_rows.start)
        )

    def sums(self, chosen: Sequence[int], candidates: Sequence[int] = ()) -> Array:
        """Return these pairs' part of S, on the host, with shape (candidates, classes, classes)."""
        # Wide bitsets are faster, so the unchanged rows form the stripes in both directions.
        classes = len(self.criteria.classes) // 2
        by_all, by_unchanged = (
            self._patches_against(range(k * classes), self._changed_rows) for k in (2, 1)
        )
        dominated = to_host(class_sums(self.criteria, chosen, candidates, by_all))
        dominating = to_host(class_sums(self.criteria.converse, chosen, candidates, by_unchanged))
        sums = dominated + np.matrix_transpose(dominating)
        # Merge the changed and the unchanged rows of each class again.
        return np.sum(np.reshape(sums, (-1, 2, classes, 2, classes)), axis=(1, 3))

    @property
    def _changed_rows(self) -> slice:
        """The changed rows, in the order of `criteria`."""
        return slice(self.criteria.class_edges[len(self.criteria.classes) // 2], self.criteria.rows)

    def _patches_against(self, labels: range, rows: slice) -> list[Patch]:
        """Return the patches that ask which rows of these classes dominate each of `rows`."""
        wholes = [Patch(self.criteria.classes[label], rows, label) for label in labels]
        return [patch for whole in wholes for patch in cut(self.criteria, whole)]


def _class_places(fewer: Encoded, more: Encoded) -> Array:
    """Return the index of each class of `fewer` among the classes of `more`."""
    return locate(fewer.encoder.decision, more.encoder.decision)[:-1]


def _still_valid(
    criteria: Criteria, witnesses: Mapping[int, Pair], added: Sequence[int]
) -> dict[int, Pair]:
    """Return the witnesses whose rows still dominate on each of the added attributes."""
    if not added or not witnesses:
        return dict(witnesses)
    on = criteria.on
    places = unsort(on, on.arange(criteria.rows), criteria.order)
    pairs = take(on, places, on.integers(list(witnesses.values())))
    holds = fetch(on.xp.all(criteria.relation(added)(pairs[:, 0], pairs[:, 1]), axis=1))
    return {a: pair for (a, pair), valid in zip(witnesses.items(), holds, strict=True) if valid}


def _prove_or_drop(
    criteria: Criteria,
    chosen: list[int],
    witnesses: Mapping[int, Pair],
    core: frozenset[int],
    maybe_core: Sequence[int],
) -> tuple[dict[int, Pair], frozenset[int]]:
    """Return the witnesses of a reduct within `chosen`, and the core.

    The whole table is searched for the witnesses that are lacking, and to see which attributes of
    `maybe_core` join the core. Attributes without a witness are dropped one at a time, the last
    first, because dropping one can give another a witness (Steps 17 to 21 of Algorithm 1).
    """
    parts = patches(criteria, "all")
    promoted = sole_witnesses(criteria, range(len(criteria.members)), maybe_core, parts)
    found = {**witnesses, **promoted}
    while lacking := [attribute for attribute in chosen if attribute not in found]:
        found |= sole_witnesses(criteria, chosen, lacking, parts)
        spare = [attribute for attribute in lacking if attribute not in found]
        chosen = [attribute for attribute in chosen if attribute not in spare[-1:]]
    return {attribute: found[attribute] for attribute in chosen}, core.union(promoted)
