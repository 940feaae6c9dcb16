"""Entropies of the classes in each row's cone.

The *cone* of a row x is the set of rows that dominate it. Under *tolerance* it is instead the set
of rows that match x on every attribute, where a missing value matches anything. Either way it holds
x itself. The HANDR paper compares its method with measures of these kinds.

More attributes can make these measures worse, so no shortcut here relies on monotonicity.
Logarithms are to base 2, and in fixed point so that losses are integers.
"""

from abc import abstractmethod
from collections.abc import Sequence

from .._backend.base import Array, Backend, fetch, slices
from .._search.measure import Measure
from .._table.cuts.binning import codes_of
from .._table.encoded import Encoded
from .._table.encoder import Direction
from .._table.logarithms import logarithms
from .criteria import (
    Criteria,
    check_ordered_decision,
    countable_classes,
    criteria_of,
    make_criteria,
)
from .dominance import sizes_by_class


class ConeEntropy(Measure):
    """The mean over the rows of a term that depends on the class counts in each row's cone."""

    is_monotone = False

    def __init__(self, table: Encoded, on: Backend) -> None:
        super().__init__(table, on)
        self.criteria = self.relation()
        self.logs = logarithms(on, table.encoder.rows, table.encoder.rows)

    def relation(self) -> Criteria:
        """Return the criteria that define the cones: by default tolerance, on binned values."""
        classes, codes = countable_classes(self.table.encoder), codes_of(self.table, self.on)
        gaps = (column.has_missing for column in self.table.encoder.columns)
        sizes = [width - gap for width, gap in zip(codes.widths, gaps, strict=True)]
        ways: list[Direction] = ["match"] * len(sizes)
        return make_criteria(self.on, codes.columns, sizes, ways, codes.labels, classes)

    @abstractmethod
    def terms(self, cones: Array, total: Array) -> Array:
        """Return each row's term in fixed point, with shape (candidates, rows).

        `cones` holds the class counts, with shape (classes, candidates, rows), and `total` their
        sums over the classes.
        """

    def log(self, counts: Array) -> Array:
        return self.logs.of(counts)

    def score(self, loss: int) -> float:
        return loss / (self.criteria.rows * self.logs.unit)

    def loss(self, attributes: Sequence[int]) -> int:
        return self.losses(attributes, ())[0]

    def losses(self, chosen: Sequence[int], candidates: Sequence[int]) -> list[int]:
        criteria, xp, sums = self.criteria, self.on.xp, []
        most = self.on.large_tile // (criteria.rows * len(criteria.classes))
        for batch in [candidates[part] for part in slices(len(candidates), most)] or [()]:
            cones = self.on.wide(sizes_by_class(criteria, chosen, batch))
            sums.append(xp.sum(self.terms(cones, xp.sum(cones, axis=0)), axis=1))
        return list(fetch(xp.concat(sums)))


class DominanceEntropy(ConeEntropy):
    """The dominance conditional entropy, as in the proof of the HANDR paper's Proposition 2.

    The term of row x is::

        −log₂(the share of the rows in x's cone whose class is at least that of x)
    """

    name = "dominance_entropy"

    def relation(self) -> Criteria:
        check_ordered_decision(self.table.encoder)
        return criteria_of(self.table, self.on)

    def terms(self, cones: Array, total: Array) -> Array:
        xp, classes = self.on.xp, enumerate(self.criteria.classes)
        agreeing = [xp.sum(cones[label:, :, rows], axis=0) for label, rows in classes]
        return self.log(total) - self.log(xp.concat(agreeing, axis=1))


class ToleranceEntropy(ConeEntropy):
    """The conditional entropy of the decision under tolerance.

    With p(k) the share of class k in the cone of row x, the term of x is::

        −Σ p(k) log₂ p(k)
    """

    name, sees_bins = "tolerance_entropy", True

    def terms(self, cones: Array, total: Array) -> Array:
        return (total * self.log(total) - self.on.xp.sum(cones * self.log(cones), axis=0)) // total


class ToleranceInformation(ConeEntropy):
    """The mutual information between the attributes and the decision under tolerance.

    The score is the mean over the rows x of::

        log₂(the share of x's class in its cone / the share of that class in the table)

    The loss leaves out the denominator, which no attribute changes, and has the opposite sign.
    """

    name, sees_bins = "tolerance_mi", True

    def terms(self, cones: Array, total: Array) -> Array:
        own = [cones[label, :, rows] for label, rows in enumerate(self.criteria.classes)]
        return self.log(total) - self.log(self.on.xp.concat(own, axis=1))

    def score(self, loss: int) -> float:
        # The loss of no attributes is the entropy of the decision.
        return super().score(self.empty.loss - loss)
