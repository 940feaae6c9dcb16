"""Every measure by name."""

from typing import Literal, TypeAlias

from .dominance.entropies import DominanceEntropy, ToleranceEntropy, ToleranceInformation
from .dominance.measures import Inversions, Quality, Wind
from .equivalence.measures import Conflicts, Dependency, Entropy
from .protocol import Measure

MEASURES: dict[str, type[Measure]] = {
    "conflicts": Conflicts,
    "dependency": Dependency,
    "entropy": Entropy,
    "wind": Wind,
    "inversions": Inversions,
    "quality": Quality,
    "dominance_entropy": DominanceEntropy,
    "tolerance_entropy": ToleranceEntropy,
    "tolerance_mi": ToleranceInformation,
}
MeasureName: TypeAlias = Literal[
    "conflicts", "dependency", "entropy", "wind", "inversions", "quality",
    "dominance_entropy", "tolerance_entropy", "tolerance_mi",
]  # fmt: skip


def measure_named(name: str) -> type[Measure]:
    if name not in MEASURES:
        raise ValueError(
            f"measure must be one of {', '.join(map(repr, MEASURES))} or a function, not {name!r}"
        )
    return MEASURES[name]
