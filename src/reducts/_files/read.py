"""Reading a file as a `Table`.

Some formats declare the decision and the roles of the columns. This module merges those
declarations with the user's options, which take precedence, and checks the result.
"""

import inspect
import os
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

from .._backend.progress import watched
from .._table.columns import plural
from .._table.options import ROW_OPTIONS, Header, NeedsOption, names_a_column
from .._table.placement import Client, LazyFrames
from .._table.recognition import COUNT_NAME
from .._table.source import Source
from .._table.table import Table, make_table
from . import load

if TYPE_CHECKING:
    from .loaded import Loaded


def read(
    path: str | os.PathLike[str],
    *,
    header: bool | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    sheet: str | int | None = None,
    separator: str | None = None,
    dayfirst: bool | None = None,
    client: Client = None,
    **table_options: Any,
) -> Table:
    """Read a decision table from a file.

    The decision is the last column, unless the file declares another or `target` names one. A last
    column of counts, weights or groups is passed over. The row weights of an ARFF or Orange file
    are its `sample_weight`.

    Parameters
    ----------
    path : str or path
        A CSV, TSV, xlsx, Parquet, Weka ARFF, KEEL ``.dat``, UCI ``.data``, Orange ``.tab`` or jMAF
        ``.isf`` file. The text formats may be gzipped. Or a folder of Parquet files with the same
        columns, or a pattern of them such as ``"2026-*.parquet"``.
    header : bool, optional
        Whether the first row of the table holds the column names. Give it where that is unclear.
    decimal : {".", ","}, optional
        The decimal mark. Give it where the cells leave it unclear.
    encoding : str, optional
        The encoding of a text file. Unicode and Western, Cyrillic, Chinese and Japanese text are
        detected; name any other.
    sheet : str or int, optional
        The sheet of a workbook, by its name or its position among the visible sheets. Give it if
        more than one holds a table.
    separator : str, optional
        The character between cells; by default it is detected.
    dayfirst : bool, optional
        Whether a date such as 01/02/2024 starts with the day. Give it where that is unclear.
    client : dask.distributed.Client, optional
        A cluster on which to read and keep Parquet files. Without one, a folder that fits is read
        into memory, and a larger one goes to the current cluster or starts a local one.
    **table_options
        Keyword options of `Table`, such as `target`, `nominal` or `ignore`. They add to what the
        file declares.

    Returns
    -------
    Table
        The encoded table. Print it to see how the file was understood.
    """
    layout = {"header": header, "encoding": encoding, "sheet": sheet, "separator": separator}
    return as_table(
        load(path, client, may_spread=True, decimal=decimal, dayfirst=dayfirst, **layout),
        table_options,
    )


def as_table(loaded: "Loaded", table_options: Mapping[str, Any]) -> Table:
    """Build a `Table` from a loaded file and the user's options.

    What the file declares about a column holds, unless the user gives that column a role. If the
    last column is taken for the decision only by default, it must look like one.
    """
    names, known = loaded.names, inspect.signature(Table).parameters
    if unknown := [key for key in table_options if key not in known or key in ("X", "y")]:
        raise TypeError(f"read takes no option {unknown[0]!r}")
    options = {key: value for key, value in table_options.items() if value is not None}
    is_target_guessed = "target" not in options and not loaded.target
    header, all_nominal = Header(names, len(names)), _is_all(options.get("nominal"))
    if loaded.sample_weight is not None:
        options = _with_own_weights(options, loaded.sample_weight)
    row_columns = [key for key in ROW_OPTIONS if names_a_column(options.get(key))]
    in_use = {header.position(options[key], key) for key in row_columns}
    stored = names[: names.index(loaded.last) + 1] if loaded.last else names
    last = next((name for at, name in [*enumerate(stored)][::-1] if at not in in_use), stored[-1])
    options.setdefault("target", loaded.target or last)
    if is_target_guessed and (counted := _as_frequency_table(loaded, table_options, last)):
        return counted

    def named(*keys: str) -> list[str]:
        """The names of the columns that the user's options list under these keys."""
        lists = [(key, options.get(key)) for key in keys if options.get(key) is not False]
        lists = [(key, given) for key, given in lists if not _is_all(given)]
        return [names[at] for key, given in lists for at in header.positions(given, key)]

    binned = ["discretize"] if isinstance(options.get("discretize"), Mapping) else []
    overridden, targets = named("numeric", "order", *binned), named("target")
    taken = {*overridden, *named("nominal", "cost")}
    for key, declared in loaded.roles.items():
        kept = [n for n in declared if n not in taken and not (key == "ignore" and n in targets)]
        if kept and not _is_all(options.get(key)):
            options[key] = named(key) + kept
    if order := {name: values for name, values in loaded.order.items() if name not in overridden}:
        options["order"] = {**order, **options.get("order", {})}
    if loaded.typed_by_hand:
        nominal = names if all_nominal else named("nominal")
        _refuse_non_cases(loaded, {*nominal, *named("ignore")}, options.get("drop_unlabelled"))
        loaded = _with_spellings_merged(loaded, nominal, named("ignore"), targets)
    where = options.pop("backend", None), options.pop("device", None), None
    with watched("encoding"):
        table = make_table(loaded.data, None, *where, reading=loaded.reading, **options)
    if is_target_guessed:
        try:
            table._stored.encoder.require_classes()
        except ValueError as error:
            raise ValueError(f"{error}. To predict it as a number, name it as the target") from None
    classes, rows = table._stored.encoder.decision.size, table._stored.encoder.totals.cases
    if is_target_guessed and (
        (classes == 1 and rows > 2) or (rows >= 10 and 10 * classes >= 9 * rows)
    ):
        raise ValueError(
            f"the last column, {last!r}, has {plural(classes, 'value')} in {rows:,} rows, so "
            "it is hardly the decision: name that with target"
        )
    return table


def _with_own_weights(options: dict[str, Any], weights: object) -> dict[str, Any]:
    """Add the weights that a file declares, unless the user gives others or calls them counts."""
    are_counts = (
        isinstance(weights, str) and isinstance(it := options.get("counts"), str) and it == weights
    )
    return options if are_counts else {"sample_weight": weights} | options


def _as_frequency_table(loaded: "Loaded", options: Mapping[str, Any], last: str) -> Table | None:
    """Return the table with the column before `last` as its decision, if `last` holds counts."""
    if not COUNT_NAME.fullmatch(last) or (at := loaded.names.index(last)) < 2:
        return None
    with suppress(NeedsOption):
        table = as_table(loaded, {**options, "target": loaded.names[at - 1]})
        if table._stored.encoder.recognised.get("counts") == at:
            return table
    return None


def _refuse_non_cases(loaded: "Loaded", verbatim: set[str], drops_unlabelled: object) -> None:
    """Raise if some rows are not cases: totals, units, a footnote, or rows inside an open quote."""
    from .summaries import refuse_footnote, refuse_summaries, refuse_swallowed_rows

    frame, reading = loaded.data, loaded.reading
    assert not isinstance(frame, Source | LazyFrames)
    if loaded.may_span_lines:
        remedy = "close the quote, or list the column in nominal"
        refuse_swallowed_rows(frame, reading.separator, verbatim, remedy)
    if not drops_unlabelled:
        refuse_footnote(frame)
    refuse_summaries(frame, reading.mark or ".", verbatim)


def _with_spellings_merged(
    loaded: "Loaded", nominal: list[str], ignored: list[str], targets: list[str]
) -> "Loaded":
    """Merge the spellings of each word, except in nominal and ignored columns.

    Nominal columns that were parsed as floats become text again if parsing lost a distinction, such
    as that between 1.1 and 1.10.
    """
    from .delimited import keep_apart
    from .spelling import respelt

    frame, reading = loaded.data, loaded.reading
    assert not isinstance(frame, Source | LazyFrames)
    floats = [name for name in nominal if frame.schema[name].is_float()]
    if floats and not loaded.cells(floats[:1]).dtypes[0].is_float():
        frame = keep_apart(frame, floats, partial(loaded.cells, floats))
    frame, notes, doubts = respelt(frame, {*nominal, *ignored}, targets)
    reading = replace(reading, notes=(*reading.notes, *notes), spelling_doubts=doubts)
    return replace(loaded, data=frame, reading=reading)


def _is_all(option: object) -> bool:
    return isinstance(option, str) and option == "all"
