"""The results of a search: `Reduct`, its subclass `Selection`, and the `Step` records in them.

Pickles made by version 0.1.0 name this module, so it must keep its path.
"""

import json
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import Any, Literal, TypeAlias

from .._table.shown import Axes, Shown

FORMAT_VERSION = 1

Action: TypeAlias = Literal["include", "core", "add", "select", "drop"]
StopReason: TypeAlias = Literal[
    "full_score", "epsilon", "max_attributes", "min_gain", "low_mfdr", "no_candidates",
    "relevance", "optimal", "time_limit", "chance",
]  # fmt: skip


def as_json(result: Any) -> dict[str, Any]:
    """Convert a dataclass to a dictionary of plain JSON values, with the format's version."""
    fields = json.loads(json.dumps(asdict(result), default=str))
    return {"format": FORMAT_VERSION, **fields}


@dataclass(frozen=True, eq=False, kw_only=True)
class LeftOut:
    """The fields in which a result lists the columns that the table left out, as in `Reduct`."""

    identifiers: tuple[str, ...] = ()
    doubts: tuple[str, ...] = ()
    remarks: tuple[str, ...] = ()


@dataclass(frozen=True)
class Step:
    """One move of a search, and the score after it.

    Attributes
    ----------
    action : str
        ``"include"`` for the attributes that the user asked for, ``"core"`` for the core, ``"add"``
        for one chosen attribute, ``"select"`` for a whole set taken at once, or ``"drop"`` for
        pruning.
    indices, names : tuple
        The positions and the names of the columns that were added or dropped.
    score : number
        The score of all the attributes that are chosen after this step.
    note : str
        A remark for the report, or an empty string.
    """

    action: Action
    """``"include"``, ``"core"``, ``"add"``, ``"select"`` or ``"drop"``."""
    indices: tuple[int, ...]
    names: tuple[str, ...]
    score: float
    note: str = ""


@dataclass(frozen=True, repr=False)
class Reduct(Shown):
    """The attributes that a method chose, and how good they are. Print it for a report.

    Iterating over it gives the names of the attributes, and ``len`` gives their number.

    Attributes
    ----------
    indices, names : tuple
        The positions and the names of the chosen columns, in order of selection.
    target : str
        The name of the decision.
    method : str
        The method that chose the attributes.
    measure : str
        The measure that the core, the scores and `is_reduct` refer to.
    core : tuple of int
        The positions of the attributes that every reduct holds.
    score, full_score : number
        The score of the chosen attributes, and that of all attributes that were not excluded.
    is_reduct : bool
        Whether the chosen attributes score as well as all, and none of them can be dropped.
    stop_reason : str
        Why the search ended. ``"full_score"`` means that it reached the score of all attributes,
        and ``"epsilon"``, ``"max_attributes"`` or ``"time_limit"`` that it met that limit.
        ``"min_gain"``, ``"low_mfdr"`` and ``"no_candidates"`` are the stopping rules of MFDRRS as
        published. ``"relevance"`` means that a ranking held enough of the information,
        ``"optimal"`` that no reduct is cheaper, and ``"chance"`` that no further column beat
        chance.
    steps : tuple of Step
        The moves of the search, each with its `action`, `indices`, `names`, `score` and `note`.
    given_up : float
        How far the score falls short, as a share of what all attributes gain over none.
    candidates : int
        How many attributes there were to choose from.
    excluded : tuple of int
        The positions of the attributes that `exclude` or `theta` kept out.
    discretized, identifiers : tuple of str
        The columns that were cut into bins, and those left out as identifiers.
    is_optimal : bool or None
        Whether it is proved that no reduct is cheaper. Only `minimum_reduct` sets it.
    cost, lower_bound : number or None
        The total weight of the chosen attributes, and the least that any reduct could have. Only
        `minimum_reduct` sets them.
    by_chance : tuple of str
        The chosen columns that on their own separate the classes no better than a random column of
        as many values would. This is tested for nominal measures, from 30 rows up.
    radius : float or None
        The radius, if the measure is ``"neighbourhood"``.
    doubts : tuple of str
        For each column that was left out because its text is ambiguous, the cause.
    remarks : tuple of str
        What else the user should know: a column that was taken as counts or groups, copies among
        the rows, or a limit that narrowed the search.
    """

    indices: tuple[int, ...]
    names: tuple[str, ...]
    target: str
    method: str
    measure: str
    core: tuple[int, ...]
    score: float
    full_score: float
    is_reduct: bool
    stop_reason: StopReason
    steps: tuple[Step, ...]
    given_up: float
    candidates: int
    excluded: tuple[int, ...]
    discretized: tuple[str, ...]
    identifiers: tuple[str, ...]
    is_optimal: bool | None = None
    cost: float | None = None
    lower_bound: float | None = None
    by_chance: tuple[str, ...] = ()
    radius: float | None = None
    doubts: tuple[str, ...] = ()
    remarks: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.indices)

    def __iter__(self) -> Iterator[str]:
        return iter(self.names)

    def __repr__(self) -> str:
        return (
            f"Reduct(names={self.names!r}, method={self.method!r}, measure={self.measure!r}, "
            f"score={self.score!r}, is_reduct={self.is_reduct})"
        )

    def to_dict(self) -> dict[str, Any]:
        """Convert the result to plain values for JSON.

        Returns
        -------
        dict
            The fields by name, and the version of this layout under ``"format"``. `by_chance`,
            `radius`, `doubts`, `remarks` and `leaks` are left out if they are empty or None.
        """
        optional = ("by_chance", "radius", "doubts", "remarks", "leaks")
        return {key: value for key, value in as_json(self).items() if value or key not in optional}

    def plot(self, ax: Axes = None) -> Axes:
        """Draw the score after each step of the search.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, optional
            The axes to draw on; by default new ones.

        Returns
        -------
        matplotlib.axes.Axes
            The axes that hold the plot.
        """
        from .._report.plot import plot_steps

        return plot_steps(self, ax)


@dataclass(frozen=True, repr=False, kw_only=True)
class Selection(Reduct):
    """The `Reduct` that `select` returns, with the statistics behind each choice.

    Its scores are shares of the variation between the classes.

    Attributes
    ----------
    gains : tuple of float
        For each chosen column, what it adds beyond chance to those before it. They add up to
        `score`, which is at most 1.
    p_values : tuple of float
        For each chosen column, how often one column of noise would seem to add as much. The printed
        report gives the chance that any of the `candidates` would.
    stand_ins : tuple of (str, str)
        Pairs of a column that was left out and the related, chosen column that carries most of its
        information.
    discretized : tuple of str
        The name of the decision, if it was cut into classes.
    leaks : tuple of str
        Columns that alone nearly decide the class, although all others together do not. Check that
        they are known before the decision is.
    """

    gains: tuple[float, ...]
    p_values: tuple[float, ...]
    stand_ins: tuple[tuple[str, str], ...]
    leaks: tuple[str, ...] = ()
