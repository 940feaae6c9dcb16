"""Opening pandas, Polars and Arrow frames as a `Source`, through the narwhals library."""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from typing import Any

import narwhals as nw
import numpy as np

from .._backend.base import HOST, Array, Backend, slices
from .._backend.executor import run
from .._backend.host import exceeds_floats, holds_numbers
from .columns import Ranks, recode, stack
from .levels import in_order, sort_levels
from .numbers import rank_numbers, rank_times
from .source import Source, distinct_names, if_real, rank_objects


def open_frame(data: Any) -> Source:
    """Open a frame, or a series or index as one column. A lazy frame is collected first."""
    if isinstance(data, nw.DataFrame | nw.Series):
        data = data.to_native()
    if hasattr(data, "collect"):
        data = data.collect()
    if nw.dependencies.is_pandas_index(data) or hasattr(data, "factorize"):
        data = nw.dependencies.get_pandas().Series(data)
    elif (arrow := nw.dependencies.get_pyarrow()) and isinstance(data, arrow.Array):
        data = arrow.chunked_array([data])
    elif arrow and isinstance(data, arrow.RecordBatch):
        data = arrow.table(data)
    if nw.dependencies.is_into_series(data):
        series = nw.from_native(data, series_only=True)
        data = series.alias(str(series.name or "y")).to_frame().to_native()
    labels = getattr(data, "column_names", None) or list(data.columns)
    names = distinct_names(labels)
    frame = nw.from_native(data, eager_only=True)
    index = nw.maybe_get_index(frame)
    return Source(
        None,
        names,
        len(frame),
        partial(_rank, frame, names),
        index,
        labels,
        partial(_numbers, frame),
    )


def _numbers(frame: nw.DataFrame[Any], at: int) -> Array | None:
    """Return a column as a NumPy array if it holds real numbers, and otherwise None."""
    series = frame[:, at]
    return if_real(series.to_numpy()) if _fits_numpy(series.dtype) else None


def _rank(
    frame: nw.DataFrame[Any], names: list[str], on: Backend, positions: Sequence[int]
) -> Ranks:
    """Rank the columns of a frame that are at `positions`, and return them in that order."""
    dtypes = list(frame.schema.values())
    # Numeric columns of one type are converted together, because a call for each column makes wide
    # frames slow.
    alike = defaultdict(list)
    for position in positions:
        dtype = dtypes[position]
        alike[type(dtype) if _fits_numpy(dtype) else position].append(position)
    most = on.tile // len(frame)
    batches = [group[part] for group in alike.values() for part in slices(len(group), most)]

    def rank_batch(batch: list[int]) -> Ranks:
        if len(batch) > 1:
            matrix = frame[:, batch].to_numpy()
            if _is_exact(matrix, dtypes[batch[0]]):
                return rank_numbers(on, matrix)
        return stack(on, (_rank_series(on, frame[:, at], names[at]) for at in batch), len(batch))

    ranks = stack(on, run(on, rank_batch, batches), len(positions))
    slot = {at: index for index, at in enumerate(at for batch in batches for at in batch)}
    return ranks.select([slot[position] for position in positions])


def _fits_numpy(dtype: nw.dtypes.DType) -> bool:
    numeric = dtype.is_integer() or dtype.is_float() or dtype == nw.Boolean
    return bool(numeric) and type(dtype) not in (nw.Int128, nw.UInt128)


def _is_exact(array: Array, dtype: nw.dtypes.DType) -> bool:
    """Whether converting a column of this type to `array` kept its numbers exactly.

    Integers with nulls come out as floats, which are exact only up to 2**53.
    """
    widened = dtype.is_integer() and array.dtype.kind == "f"
    return holds_numbers(array) and not (widened and exceeds_floats(array))


def unranked(series: Any) -> tuple[Array, bool] | None:
    """Return a column of numbers or times as an exact array, and whether it had a time zone."""
    dtype = series.dtype
    if _fits_numpy(dtype) and _is_exact(array := series.to_numpy(), dtype):
        return array, False
    if dtype in (nw.Date, nw.Datetime, nw.Duration):
        has_zone = bool(getattr(dtype, "time_zone", None))
        bare = series.dt.convert_time_zone("UTC").dt.replace_time_zone(None) if has_zone else series
        if (array := bare.to_numpy()).dtype.kind in "mM":
            return array, has_zone
    return None


def _rank_series(on: Backend, series: Any, name: str) -> Ranks:
    """Rank one column in the way that suits its type, or else as Python objects."""
    dtype = series.dtype
    if found := unranked(series):
        is_time = found[0].dtype.kind in "mM"
        return rank_times(on, *found) if is_time else rank_numbers(on, found[0][:, None])
    if dtype in (nw.String, nw.Categorical, nw.Enum):
        distinct, codes = _factorize(series)
        ranks = recode(on, codes, sort_levels(distinct, categorical=dtype != nw.String))
        order = dtype.categories if isinstance(dtype, nw.Enum) else None
        if series.implementation.is_pyarrow() and nw.is_ordered_categorical(series):
            order = series.to_native().combine_chunks().dictionary.to_pylist()
        return ranks if order is None else ranks.recoded([in_order(ranks.columns[0], order, name)])
    values = HOST.empty((len(series),), object)
    values[:] = series.to_list()
    return rank_objects(on, values, name)


def _factorize(series: Any) -> tuple[list[object], Array]:
    """Return a column's distinct values, and each row's index among them.

    This uses the hashing of the frame's own library, which narwhals does not wrap.
    """
    native = series.to_native()
    if series.implementation.is_pandas_like():
        codes, distinct = native.array.factorize(use_na_sentinel=False)
        return np.asarray(distinct, dtype=object).tolist(), codes
    if series.implementation.is_pyarrow():
        native = native.cast(getattr(native.type, "value_type", native.type))
        encoded = native.combine_chunks().dictionary_encode(null_encoding="encode")
        return encoded.dictionary.to_pylist(), encoded.indices.to_numpy()
    polars = nw.dependencies.get_polars()
    # The first rows usually show every value, which saves hashing the column twice.
    for seen in (native.head(1 << 14), native):
        distinct = seen.unique().drop_nulls().cast(polars.String).to_list()
        codes = native.cast(polars.Enum(distinct), strict=False).to_physical()
        if codes.null_count() == native.null_count():
            break
    missing = [None] if native.has_nulls() else []
    codes = codes.cast(polars.Int32).fill_null(len(distinct)) if missing else codes
    return distinct + missing, codes.to_numpy()
