"""Reading and writing tables. Polars is imported only once a file is opened."""

import os
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from ..._backend.choice import require
from ..._methods.table import Table
from ..._table.options import Header

if TYPE_CHECKING:
    from .loaded import Loaded


def read(
    path: str | os.PathLike[str],
    *,
    header: bool | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    sheet: str | int | None = None,
    **table_options: Any,
) -> Table:
    """Open a file as a `Table`. The decision is the last column unless the file or `target` says.

    Parameters
    ----------
    path : str or path
        CSV, TSV, xlsx, Parquet, Weka ARFF, KEEL ``.dat``, UCI ``.data`` or jMAF ``.isf``. The text
        formats may be gzipped.
    header : bool, optional
        Whether the first row of the table holds names, where that is unclear.
    decimal : {".", ","}, optional
        The decimal mark, where that is unclear.
    encoding : str, optional
        Unicode and Western Windows text are detected; name any other, such as ``"cp1251"``.
    sheet : str or int, optional
        The sheet of a workbook, if more than one holds a table.
    **table_options
        As for `Table`. They add to what the file declares.
    """
    nominal = table_options.get("nominal")
    return as_table(load(path, header, decimal, encoding, sheet, lambda _: nominal), table_options)


def load(
    path: str | os.PathLike[str],
    header: bool | None,
    decimal: str | None,
    encoding: str | None,
    sheet: str | int | None,
    nominal: Callable[[Sequence[str]], Any],
) -> "Loaded":
    require("polars", "files")
    from .formats import open_file
    from .loaded import Hints

    if decimal not in (None, ".", ","):
        raise ValueError(f'decimal must be "." or ",", not {decimal!r}')
    return open_file(os.fspath(path), Hints(header, decimal, encoding, sheet, nominal))


def as_table(loaded: "Loaded", table_options: Mapping[str, Any]) -> Table:
    """What the file says about a column holds, unless the user says something about it."""
    names = loaded.frame.columns
    options = {key: value for key, value in table_options.items() if value is not None}
    options.setdefault("target", loaded.target or names[-1])

    def named(*keys: str) -> list[str]:
        lists = [(key, options.get(key)) for key in keys if not _is_all(options.get(key))]
        return [
            names[at]
            for key, given in lists
            for at in Header(names, len(names)).positions(given, key)
        ]

    binned = ["discretize"] if isinstance(options.get("discretize"), Mapping) else []
    reranked = named("numeric", "order", *binned)
    taken = {*reranked, *named("nominal", "cost")}
    targets = named("target") if options["target"] is not False else []
    for key, declared in loaded.roles.items():
        kept = [n for n in declared if n not in taken and not (key == "ignore" and n in targets)]
        if kept and not _is_all(options.get(key)):
            options[key] = named(key) + kept
    if order := {name: values for name, values in loaded.order.items() if name not in reranked}:
        options["order"] = {**order, **options.get("order", {})}
    if not loaded.typed_by_hand:
        return Table(loaded.frame, **options)
    from .spelling import respelt

    return Table(respelt(loaded.frame, named("nominal", "ignore")), **options)


def _is_all(option: object) -> bool:
    return isinstance(option, str) and option == "all"
