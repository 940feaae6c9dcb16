"""`Backend`, which says where a computation runs, and helpers to move arrays and cut up work."""

import math
import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from types import SimpleNamespace
from typing import Any, TypeAlias

import numpy as np
from array_api_compat import is_cupy_array, is_numpy_array, is_torch_array

from .tuning import CPU, Tuning

Array: TypeAlias = Any
"""An array of NumPy, CuPy or Torch, which have no type in common."""
DType: TypeAlias = object
Device: TypeAlias = object
Remote: TypeAlias = Callable[[Callable[..., object], object, Sequence[object]], Iterator[Any]]
"""Runs ``work(data, tile)`` for each tile on a cluster, and streams the results in order."""


@dataclass(frozen=True)
class Backend:
    """An array library and a device, with the thresholds and the threads for working there."""

    name: str
    xp: Any
    """The library's namespace, as in the array API standard."""
    device: Any
    tuning: Tuning = CPU
    threads: int = 1
    is_gpu: bool = False
    remote: Remote | None = None
    """If set, `spread` sends its tiles to a cluster through this."""
    numba: bool | None = False
    """Whether NumPy's primitives use Numba's loops. None leaves that to `compiling`."""

    @cached_property
    def tile(self) -> int:
        """The budget for one temporary array, in elements."""
        return self.tuning.tile

    @cached_property
    def small_tile(self) -> int:
        """The budget for each of several arrays that must stay in cache together."""
        return self.tuning.tile // self.tuning.arrays_per_tile

    @property
    def large_tile(self) -> int:
        """The budget for an array that is passed over only once, or whose elements are bytes."""
        return 16 * self.tuning.tile

    def threaded(self, is_worthwhile: bool) -> "Backend":
        """This backend if threads are worthwhile, and otherwise its copy with one thread.

        On short calls, threads lose more in handing over Python's lock than they gain.
        """
        return self if is_worthwhile else self._alone

    @cached_property
    def _alone(self) -> "Backend":
        return replace(self, threads=1)

    @cached_property
    def host(self) -> "Backend":
        """The backend for work on the host: this one, or NumPy with the same use of Numba."""
        return self if self.name == "numpy" else replace(HOST, numba=self.numba)

    @property
    def place(self) -> tuple[str, str]:
        """The library and the device, which arrays must share to meet in one operation."""
        return self.name, str(self.device)

    @property
    def has_float64(self) -> bool:
        """Whether the device computes in float64. Apple's GPUs do not."""
        return self.name in ("numpy", "cupy") or _offers_float64(self.xp, self.device)

    @property
    def for_float64(self) -> "Backend":
        """The backend for steps that need float64: this one if it has that, else the host."""
        return self if self.has_float64 else HOST

    def room(self) -> float:
        """The free bytes on the GPU, with those in the library's pool.

        The host can swap, so there the answer is infinity.
        """
        if self.name == "cupy":
            pool = sys.modules["cupy"].get_default_memory_pool()
            with self.device:
                allowed = (pool.get_limit() or math.inf) - pool.used_bytes()
                return float(min(allowed, self.device.mem_info[0] + pool.free_bytes()))
        if self.name == "torch" and self.device.type == "cuda":
            cuda = sys.modules["torch"].cuda
            pooled = cuda.memory_reserved(self.device) - cuda.memory_allocated(self.device)
            return float(cuda.mem_get_info(self.device)[0] + pooled)
        return math.inf

    def integers(self, values: Sequence[object]) -> Array:
        return self.xp.asarray(values, dtype=self.xp.int64, device=self.device)

    def arange(self, stop: int, dtype: DType = None) -> Array:
        return self.xp.arange(stop, dtype=dtype or self.xp.int64, device=self.device)

    def full(self, shape: int | tuple[int, ...], value: int, dtype: DType = None) -> Array:
        shape = (shape,) if isinstance(shape, int) else shape
        return self.xp.full(shape, value, dtype=dtype or self.xp.int64, device=self.device)

    def empty(self, shape: tuple[int, ...], dtype: DType) -> Array:
        return self.xp.empty(shape, dtype=dtype, device=self.device)

    def cast(self, array: Array, dtype: DType) -> Array:
        """The array in this type. It is not copied if it has the type already."""
        return array if array.dtype == dtype else self.xp.astype(array, dtype)

    def wide(self, array: Array) -> Array:
        """The array as int64. It is not copied if it has that type already."""
        return array if array.dtype == self.xp.int64 else self.xp.astype(array, self.xp.int64)

    def code_dtype(self, width: int) -> DType:
        """The narrowest type for codes below `width` that every backend can compute with."""
        xp = self.xp
        if width <= 1 << 15:
            return xp.uint8 if width <= 1 << 8 else xp.int16
        return self.key_dtype(width)

    def key_dtype(self, span: int) -> DType:
        """int32 if that holds `span`, and otherwise int64."""
        return self.xp.int32 if span < 1 << 31 else self.xp.int64

    def index_dtype(self, span: int) -> DType:
        """The type for indices below `span`: as narrow as a key on a GPU, and else int64.

        NumPy widens a narrow index before each gather, which costs more than it saves.
        """
        return self.key_dtype(span) if self.is_gpu else self.xp.int64

    def adopt(self, array: Array) -> Array:
        """Move an array of any backend to this one. Between GPU libraries it stays on the GPU."""
        if self.name == "numpy":
            return to_host(array)
        if self.name != (library := library_of(array)):
            on_cards = self.is_gpu and is_on_card(array) and str(self.device) != "cpu"
            array = _via_dlpack(self, array) if on_cards else to_host(array)
        if library != self.name and is_numpy_array(array):
            array = np.require(array, requirements=["C", "W"])
        return self.xp.asarray(array, device=self.device)


# Many NumPy functions are Python wrappers, which on small tables cost more than the work itself.
# The host's namespace calls the underlying ufuncs and methods directly.
_REDUCTIONS: dict[str, np.ufunc] = {"sum": np.add, "max": np.maximum, "min": np.minimum}
_REDUCTIONS |= {"any": np.logical_or, "all": np.logical_and}
_DIRECT = {name: partial(ufunc.reduce, axis=None) for name, ufunc in _REDUCTIONS.items()}
_METHODS = {name: getattr(np.ndarray, name) for name in ("astype", "nonzero", "reshape")}
HOST = Backend("numpy", SimpleNamespace(**vars(np) | _DIRECT | _METHODS), "cpu")
_ON_HOST = np.ndarray | np.generic | int


@cache
def _offers_float64(xp: Any, device: Device) -> bool:
    return "float64" in xp.__array_namespace_info__().dtypes(device=device)


def library_of(array: Array) -> str:
    """The name of the array's library, such as "numpy", "cupy" or "torch"."""
    if isinstance(array, np.ndarray):
        return "numpy"
    if is_torch_array(array):
        return "torch"
    return "cupy" if is_cupy_array(array) else str(array.__array_namespace__().__name__)


def is_on_card(array: Array) -> bool:
    """Whether the array is on a CUDA GPU."""
    return bool(is_cupy_array(array) or (is_torch_array(array) and array.is_cuda))


def _via_dlpack(on: Backend, array: Array) -> Array:
    """Pass a GPU array between CuPy and Torch by DLPack, which needs its GPU to be current."""
    cupy = sys.modules["cupy"]
    with array.device if is_cupy_array(array) else cupy.cuda.Device(array.device.index):
        return on.xp.from_dlpack(cupy.ascontiguousarray(array) if is_cupy_array(array) else array)


def to_host(array: Array) -> Array:
    """The array as a NumPy array, copied only if necessary."""
    if isinstance(array, _ON_HOST):
        return array
    if is_torch_array(array):
        return array.cpu().numpy()
    if is_cupy_array(array):
        return array.get()
    return np.from_dlpack(array)


def fetch(array: Array) -> Any:
    """A small array as nested lists of Python values. This waits for the device to finish."""
    return to_host(array).tolist()


def slices(stop: int, step: int, start: int = 0) -> list[slice]:
    """Cut ``range(start, stop)`` into slices of length `step`, or of length 1 if that is less."""
    step = max(1, step)
    return [slice(low, min(low + step, stop)) for low in range(start, stop, step)]


def even_slices(stop: int, most: int, start: int = 0, multiple: int = 1) -> list[slice]:
    """Cut ``range(start, stop)`` into slices of about equal length, so threads finish together.

    The length is at most `most`, before it is rounded up to a multiple of `multiple`.
    """
    if stop - start <= max(1, most):
        return [slice(start, stop)] if start < stop else []
    pieces = -(-(stop - start) // max(1, most))
    return slices(stop, -(-(stop - start) // (pieces * multiple)) * multiple, start)
