"""The base class of everything that prints as a report, in a terminal and in a notebook."""

from typing import TYPE_CHECKING, Any, TypeAlias

if TYPE_CHECKING:
    from .._report.display import Printout

Axes: TypeAlias = Any
"""Matplotlib's axes. Matplotlib is not imported until it is used."""


class Shown:
    """A base class that prints an object's report as text, and shows it as HTML in a notebook."""

    def __str__(self) -> str:
        return self._printout().text()

    def _repr_html_(self) -> str:
        return self._printout().html()

    def _printout(self) -> "Printout":
        # The reports import every type of result, so importing them earlier would be circular.
        from .._report.printing import printout_of

        return printout_of(self)
