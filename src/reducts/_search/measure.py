"""The interface between the measures and the searches.

A `Measure` gives each set of attributes a *loss*: an exact integer, where lower is better, so that
sets compare without rounding. `Measure.score` turns a loss into the figure that users see. A
`State` stands for one set of attributes, and keeps what was computed for it so that a larger set is
cheap to score. A *witness* is a pair of rows that shows why a set does not score in full.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress
from typing import Any, Protocol, TypeAlias

from .._backend.base import HOST, Backend
from .._backend.executor import run
from .._table.encoded import Encoded
from .options import Option


class State(Protocol):
    """A set of attributes, with whatever makes it cheap to add more.

    `add` returns the state of the larger set, and leaves this one as it is.
    """

    @property
    def loss(self) -> int: ...

    def add(self, attributes: Sequence[int]) -> "State": ...

    def losses(self, candidates: Sequence[int]) -> list[int]:
        """Return the loss after adding each candidate on its own."""

    def focus(self, attributes: Sequence[int]) -> "State":
        """Return the same set in its fastest form, given that only these will be added."""
        return self

    def losses_without(self, attributes: Sequence[int]) -> list[int]:
        """Return, for each of the attributes, the loss after adding all the others.

        The list is empty if this state has no cheap way to find them all at once.
        """
        return []


@dataclass(frozen=True)
class Witness:
    """Two rows that a subset must tell apart and does not."""

    rows: tuple[int, int]
    """The positions of the two rows."""
    attributes: int
    """The attributes that do tell them apart (their difference set), as a bit mask."""


Witnesses = Callable[[Sequence[int]], list[Witness]]
"""A function that finds some witnesses against a subset, or none if it scores in full.

It finds the same ones on every backend.
"""


class Measure(ABC):
    """A way to score sets of attributes, set up for one table and one backend.

    A subclass needs only a `name` and a `loss`, which must accept the empty set too. It may
    override the rest to be faster or to do more.
    """

    name: str
    is_monotone = True
    """Whether more attributes never score worse. The searches' shortcuts rest on that."""
    has_shrinking_gains = False
    """Whether an attribute never gains more once others have been added."""
    sees_bins = False
    """Whether it sees measurements cut into bins, as the nominal measures do."""
    sums_over_rows = False
    """Whether it needs only counts of rows. It can then weigh rows, and work on shards of them.

    Any other measure gets the whole table with its rows repeated, and spreads tiles on a cluster.
    """
    options: tuple[Option, ...] = ()
    """The keywords of its constructor. Each value is kept as an attribute of the same name."""

    def __init__(self, table: Encoded, on: Backend) -> None:
        self.table, self.on = table, on

    @property
    def option_values(self) -> dict[str, Any]:
        return {option.name: getattr(self, option.name) for option in self.options}

    @abstractmethod
    def loss(self, attributes: Sequence[int]) -> int: ...

    def losses(self, chosen: Sequence[int], candidates: Sequence[int]) -> list[int]:
        """Return the loss of `chosen` with each candidate added on its own."""
        return [self.loss([*chosen, candidate]) for candidate in candidates]

    def score(self, loss: int) -> float:
        """Convert a loss to the figure that users see."""
        return loss

    @cached_property
    def empty(self) -> State:
        """The state of no attributes, from which every search starts."""
        return AttributeSet(self, ())

    def focus(self, state: "AttributeSet", attributes: Sequence[int]) -> State:
        """Do `State.focus` for an `AttributeSet`. A measure may return a faster kind of state."""
        return state

    def core(self, attributes: Sequence[int], loss: int, among: Sequence[int]) -> list[int]:
        """Return those of `among` without which `attributes` would have a loss above `loss`."""
        if self.is_monotone:
            return indispensable(self.empty, attributes, loss, among)
        return [a for a in among if self.loss([b for b in attributes if b != a]) > loss]

    def by_chance(self, attributes: Sequence[int]) -> list[int]:
        """Return the attributes that alone separate the classes no better than chance."""
        return []

    def witnesses(self, attributes: Sequence[int]) -> Witnesses | None:
        """Return a function that finds pairs on which a subset falls short of `attributes`.

        The result is None if the measure cannot put a shortfall down to single pairs of rows.
        """
        return None


@dataclass(frozen=True)
class AttributeSet(State):
    """The state of a measure that scores each set afresh."""

    measure: Measure
    chosen: tuple[int, ...]

    @cached_property
    def loss(self) -> int:
        return self.measure.loss(self.chosen)

    def add(self, attributes: Sequence[int]) -> State:
        return AttributeSet(self.measure, (*self.chosen, *attributes)) if attributes else self

    def losses(self, candidates: Sequence[int]) -> list[int]:
        return self.measure.losses(self.chosen, candidates)

    def focus(self, attributes: Sequence[int]) -> State:
        return self.measure.focus(self, attributes)


Question: TypeAlias = tuple[State, Sequence[int], Sequence[int]]
"""A part of the search for the core, as (state, attributes to add, undecided attributes).

It asks which of the undecided attributes are needed once the others are added to the state.
"""


def indispensable(
    empty: State, attributes: Sequence[int], loss: int, among: Sequence[int], on: Backend = HOST
) -> list[int]:
    """Return those of `among` without which `attributes` would have a loss above `loss`.

    The measure must be monotone. Leaving out each of m attributes in turn would add an attribute to
    a state m² times. This halves `among` instead, so that each half shares the state that holds the
    other half, which takes m log m additions. The work runs on the threads of `on`.
    """
    found: list[int] = []

    def answer(question: Question) -> list[Question]:
        """Put the needed attributes in `found`, or return a smaller question for each half.

        If the state is good enough without any undecided attribute, none of them is needed.
        """
        state, undecided = question[0].add(question[1]), question[2]
        losses = [state.loss] if len(undecided) == 1 else state.losses_without(undecided)
        if not losses and state.loss > loss:
            state = state.focus(undecided)
            if not (losses := state.losses_without(undecided)):
                first, second = undecided[: len(undecided) // 2], undecided[len(undecided) // 2 :]
                return [(state, second, first), (state, first, second)]
        found.extend(compress(undecided, [without > loss for without in losses]))
        return []

    def answer_fully(question: Question) -> None:
        for smaller in answer(question):
            answer_fully(smaller)

    if not among:
        return []
    asked = set(among)
    pending: list[Question] = [(empty, [a for a in attributes if a not in asked], among)]
    # Until there is a question for each thread, answer them one at a time, so that the array
    # operations within each can use all the threads.
    while 0 < len(pending) < on.threads:
        pending = [smaller for question in pending for smaller in answer(question)]
    run(on, answer_fully, pending)
    return sorted(found)
