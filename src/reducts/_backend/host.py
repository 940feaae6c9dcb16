"""Converting the user's values: tensors, lists, sparse matrices, dates and other Python objects."""

import datetime
import sys
from collections.abc import Sequence
from typing import Any

import numpy as np
from array_api_compat import is_array_api_obj, is_torch_array

from .base import Array


def is_sparse(data: object) -> bool:
    sparse = sys.modules.get("scipy.sparse")
    return sparse is not None and bool(sparse.issparse(data))


def is_dask(data: object) -> bool:
    return hasattr(data, "__dask_graph__")


def is_array(data: object) -> bool:
    return bool(is_array_api_obj(data))


def is_foreign_array(data: object) -> bool:
    """Whether this is an array of a library other than NumPy."""
    return is_array_api_obj(data) and not isinstance(data, np.ndarray | np.generic)


def as_array(data: Any) -> Array:
    """The data as an array that its backend can compute with, on the device where it is."""
    # Plain arrays return first: looking up np.ma imports it, which takes longer than reducing a
    # small table.
    if type(data) is np.ndarray:
        return data
    if is_torch_array(data):
        return _computable_tensor(data.detach())
    if isinstance(data, np.ma.MaskedArray):
        return np.where(np.ma.getmaskarray(data), np.array(None), data.data.astype(object))
    if isinstance(data, np.ndarray):
        return np.asarray(data)
    if is_array_api_obj(data):
        return data
    try:
        array = np.asarray(data)
    except ValueError:
        raise ValueError(_ragged_message(data)) from None
    # NumPy would turn the numbers among text into text, and round huge integers among floats.
    lossy = array.dtype.kind in "US" or (array.dtype.kind == "f" and exceeds_floats(array))
    return np.asarray(data, dtype=object) if lossy else array


def portable(array: Array) -> Array | None:
    """The same numbers in a type that every backend computes with, or None if there is none.

    Only NumPy and CuPy arrays can need converting. A CuPy array's device must be the current one.
    """
    if not isinstance(array.dtype, np.dtype):
        return array
    dtype = array.dtype.newbyteorder("=")
    if dtype == np.uint64 or (dtype.kind == "f" and dtype.itemsize > 8):
        fits = dtype.kind == "u" and int(array.max()) < 1 << 63
        return array.astype(np.int64) if fits else None
    wider = {"uint16": np.int32, "uint32": np.int64, "float16": np.float32}
    return array.astype(wider.get(dtype.name, dtype), copy=False)


def holds_numbers(array: Array) -> bool:
    return not isinstance(array, np.ndarray) or array.dtype.kind in "biufc"


def is_complex(array: Array) -> bool:
    return (
        array.dtype.kind == "c" if isinstance(array, np.ndarray) else "complex" in str(array.dtype)
    )


def exceeds_floats(array: Array) -> bool:
    """Whether integers that were converted to this float64 array may have lost digits."""
    return array.dtype.kind not in "mM" and bool((np.abs(array) >= 2.0**53).any())


def factorize(column: Array) -> tuple[list[object], Array]:
    """The distinct values of a host column, and each row's index among them."""
    values = column.tolist()
    # Within a zone, Python compares clock times, which repeat when summer time ends.
    if getattr(next((value for value in values if value is not None), None), "tzinfo", None):
        values = [v.astimezone(datetime.UTC) if _has_zone(v) else v for v in values]
    index = {value: code for code, value in enumerate(dict.fromkeys(values))}
    return list(index), np.fromiter(map(index.__getitem__, values), np.int64, len(values))


def plain(value: Any) -> Any:
    """A NumPy scalar as a Python value. NumPy's times, and all other values, stay as they are."""
    keep = not isinstance(value, np.generic) or value.dtype.kind in "mM"
    return value if keep else value.item()


def numpy_times(values: Sequence[Any]) -> tuple[Array, bool] | None:
    """Dates or durations as one NumPy array, and whether any had a time zone.

    Times with a zone are converted to UTC. Returns None unless the values are all dates or all
    durations.
    """
    kinds = (datetime.date, np.datetime64), (datetime.timedelta, np.timedelta64)
    for own, scalar in kinds:
        if values and all(isinstance(value, own | scalar) for value in values):
            bare = (
                v.astimezone(datetime.UTC).replace(tzinfo=None) if _has_zone(v) else v
                for v in values
            )
            times = [v.to_numpy() if hasattr(v, "to_numpy") else scalar(v) for v in bare]
            return np.array(times), any(map(_has_zone, values))
    return None


def python_times(times: Array, in_utc: bool) -> list[object]:
    """NumPy times as Python's, unless some have nanoseconds, which only NumPy's types can hold."""
    if np.datetime_data(times.dtype)[0] == "ns":
        if (times.view(np.int64) % 1000).any():
            return list(times)
        times = times.astype(f"{times.dtype.kind}8[us]")
    return [time.replace(tzinfo=datetime.UTC) if in_utc else time for time in times.tolist()]


def _has_zone(value: object) -> bool:
    return isinstance(value, datetime.datetime) and value.tzinfo is not None


def is_time(value: object) -> bool:
    """Whether this is a date, a time of day or a duration."""
    return isinstance(value, datetime.date | datetime.time | np.datetime64) or is_duration(value)


def is_date(value: object) -> bool:
    return isinstance(value, datetime.date | np.datetime64)


def is_duration(value: object) -> bool:
    return isinstance(value, datetime.timedelta | np.timedelta64)


def with_nanoseconds(time: datetime.datetime, more: int) -> object:
    """Add `more` nanoseconds to a time. If there are any, the result is a NumPy time in UTC."""
    return np.datetime64(nanoseconds(time) + more, "ns") if more else time


def nanoseconds(value: Any) -> int:
    """A duration, a time of day, or the time from 1970 to a date, exactly, in nanoseconds."""
    if isinstance(value, datetime.time):
        value = datetime.datetime.combine(datetime.date(1970, 1, 1), value.replace(tzinfo=None))
    found = numpy_times([value])
    assert found is not None
    ticks, tick = nanoseconds_per_tick(found[0])
    return int(ticks[0]) * tick


def nanoseconds_per_tick(times: Array) -> tuple[Array, int]:
    """Dates or durations as whole ticks of their own unit, and the nanoseconds in one tick."""
    if np.datetime_data(times.dtype)[0] in ("Y", "M"):
        times = times.astype(f"{times.dtype.kind}8[D]")
    tick = np.array(1, times.dtype.str.replace("M8", "m8"))
    return times.view(np.int64), int(tick.astype("m8[ns]").view(np.int64))


def shortest_float(number: float) -> float:
    """The shortest decimal that is the same float32, if the number is one; else the number."""
    with np.errstate(over="ignore"):
        single = np.float32(number)
    return float(str(single)) if float(single) == number else number


def seconds(value: Any) -> float:
    """A duration, a time of day, or the time from 1970 to a date, in seconds."""
    if isinstance(value, datetime.time):
        return value.hour * 3600 + value.minute * 60 + value.second + value.microsecond / 1e6
    if _has_zone(value):
        return float(value.timestamp())
    if isinstance(value, datetime.date | np.datetime64):
        value = np.datetime64(value) - np.datetime64(0, "s")
    return float(np.timedelta64(value) / np.timedelta64(1, "s"))


def _computable_tensor(tensor: Array) -> Array:
    """The tensor in a dense layout, and widened if Torch has few operations for its type."""
    torch = sys.modules["torch"]
    if tensor.layout != torch.strided:
        tensor = tensor.to_dense()
    if tensor.dtype in (torch.float16, torch.bfloat16):
        return tensor.float()
    if tensor.dtype in (torch.uint16, torch.uint32, torch.uint64):
        tensor = tensor.long()
        if bool((tensor < 0).any()):
            raise ValueError("Torch cannot rank uint64 values of 2**63 or more: pass a NumPy array")
    return tensor


def _ragged_message(rows: Any) -> str:
    """The error message for rows that do not form a rectangular array."""
    lengths = [len(row) if hasattr(row, "__len__") else 1 for row in rows]
    for row, length in enumerate(lengths):
        if length != lengths[0]:
            return f"row {row} has {length} values, but row 0 has {lengths[0]}"
    return "each cell must hold a single value"
