"""What `rules` and `scorecard` both take from their arguments, before they learn."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, TypeAlias

from .._backend.base import Array, Backend
from .._selection.start import design_effects
from .._table.columns import listing, spelt
from .._table.copies import evidence_unit
from .._table.encoded import Stored
from .._table.encoder import Encoder
from .._table.options import exact_number
from .._table.placement import in_classes
from .candidates import Evidence

ClassWeight: TypeAlias = Literal["balanced"] | Mapping[Any, float] | None


def evidence_of(table: Stored, on: Backend) -> Evidence:
    return Evidence(evidence_unit(table, on), design_effects(in_classes(table), on))


def check_classes(encoder: Encoder, model: str, most: float) -> None:
    """Refuse a table without a decision, or with more than `most` classes."""
    if not encoder.options.decisions:
        raise ValueError(f"a decision is needed for {model}: name its column with target")
    if (classes := encoder.decision.size) > most:
        raise ValueError(
            f"the limit for {model} is {most:,} classes, and {encoder.options.target!r} has "
            f"{classes:,}: group its values"
        )


def rarer_of_two(sizes: Sequence[float] | Array) -> int:
    """Return the index of the class whose risk is stated. Of two equal ones it is the second."""
    return int(sizes[1] <= sizes[0])


def class_weights_of(table: Stored, on: Backend, class_weight: ClassWeight) -> list[float]:
    """Return the price of an error on each class. A class may also be named by its text."""
    classes = table.encoder.decision.values()
    if isinstance(class_weight, str) and class_weight == "balanced":
        sizes = table.class_sizes(on)
        return [sum(sizes) / (len(sizes) * size) for size in sizes]
    if class_weight is not None and not isinstance(class_weight, Mapping):
        raise ValueError(
            f'class_weight must be "balanced" or map classes to numbers, not {class_weight!r}'
        )
    label_of = {spelt(value): at for at, value in enumerate(classes)}
    label_of |= {value: at for at, value in enumerate(classes)}
    weights = [1.0] * len(classes)
    for value, weight in (class_weight or {}).items():
        if value not in label_of:
            raise ValueError(
                f"class_weight names {value!r}, but the classes are {listing(classes)}"
            )
        if exact_number(weight, f"the class_weight of {value!r}") <= 0:
            raise ValueError(f"the class_weight of {value!r} must be above 0")
        weights[label_of[value]] = float(weight)
    return weights
