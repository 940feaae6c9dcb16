"""Reading tables from files, and writing them. Polars is imported only once a file is opened.

`load` picks a reader for the format and returns a `Loaded`, which `read` turns into a `Table`.
These words are used throughout:

gap
    A missing value, or a word such as ``?`` that stands for one.
case
    A row of data, as opposed to a title, a row of units or totals, or a footnote.
level
    One of the distinct values of a column.
mark
    The decimal mark, a point or a comma.
new rows
    Rows that a trained model is to score. They are read by the `Schema` of the training table,
    rather than by guessing.
"""

import os
from typing import TYPE_CHECKING, Any

from .._backend.choice import require

if TYPE_CHECKING:
    from .loaded import Loaded

FILE_OPTIONS = ("header", "decimal", "encoding", "sheet", "separator", "dayfirst")


def load(
    path: str | os.PathLike[str], client: Any = None, *, may_spread: bool = False, **hints: Any
) -> "Loaded":
    """Do `open_file`, with the fields of `Hints` as keywords."""
    require("polars", "files")
    from .formats import open_file
    from .loaded import Hints

    return open_file(os.fspath(path), Hints(**hints), client, may_spread)
