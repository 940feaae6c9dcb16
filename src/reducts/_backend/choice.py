"""Choosing a `Backend` from the `backend` and `device` options, the input and the settings."""

import importlib
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from dataclasses import dataclass, replace
from functools import cache
from types import ModuleType
from typing import Any, TypeAlias

from .advice import typed
from .base import HOST, Array, Backend, Device, is_on_card, library_of
from .compiling import has_switched
from .cores import default_threads
from .progress import setting
from .tuning import COMPILED, CPU, FREE_BYTES_PER_TILE_ELEMENT, GPU, SMALLEST_GPU_TILE, TORCH_GPU

BackendName: TypeAlias = str | ModuleType | None


@dataclass(frozen=True)
class Settings:
    """The overrides that are in force. None stands for the default."""

    threads: int | None = None
    tile: int | None = None
    numba: bool | None = None
    torch_as_on_cuda: bool = False


SETTINGS: ContextVar[Settings] = ContextVar("settings", default=Settings())  # noqa: B039


@contextmanager
def settings(
    *, threads: int | None = None, tile: int | None = None, numba: bool | None = None
) -> Iterator[None]:
    """Set the threads, the size of temporary arrays and the use of Numba, in a ``with`` block.

    The settings affect speed and memory. Results never depend on them.

    Parameters
    ----------
    threads : int, optional
        The number of threads for the NumPy backend. The default is the number of usable cores, up
        to 16, within a container's CPU quota and ``OMP_NUM_THREADS``.
    tile : int, optional
        The number of elements in one temporary array. The default is 2¹⁹ on a CPU, and up to
        2²⁵ on a GPU, depending on its free memory.
    numba : bool, optional
        Whether to use loops that Numba compiles, on a CPU. By default they are used if Numba is
        installed, once the work is large enough to repay loading it.

    Yields
    ------
    None
        The previous settings return when the block ends.
    """
    for option, value in (("threads", threads), ("tile", tile)):
        if value is not None and (not isinstance(value, int) or value < 1):
            raise ValueError(f"{option} must be a positive integer, not {value!r}")
    if numba is not None and not isinstance(numba, bool):
        raise ValueError(f"numba must be True, False or None, not {numba!r}")
    if numba:
        require("numba", "numba")
    given = {"threads": threads, "tile": tile, "numba": numba}
    changes: dict[str, Any] = {name: value for name, value in given.items() if value is not None}
    with setting(SETTINGS, replace(SETTINGS.get(), **changes)):
        yield


def require(module: str, extra: str) -> Any:
    """Import an optional dependency, or raise an error that names the extra which installs it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise ImportError(
            f"this needs {module.partition('.')[0]}, which could not be imported: install reducts "
            f'with its "{extra}" extra, for example pip install ".[{extra}]" in a checkout'
        ) from error


def torch_as_on_cuda() -> AbstractContextManager[None]:
    """For tests: make Torch's CPU tensors take the code paths and the tuning of CUDA tensors."""
    return setting(SETTINGS, replace(SETTINGS.get(), torch_as_on_cuda=True))


@contextmanager
def computing(
    backend: BackendName | Backend = None, device: Device = None, *, near: Array = None
) -> Iterator[Backend]:
    """Choose a backend and compute on it. What is not asked for follows the array `near`.

    CuPy computes on its current device wherever the operands are, so the chosen device is made
    current inside the block. Arrays of other devices may still go to `adopt`, `to_host` and
    `fetch`. If the GPU runs out of memory, that becomes a `MemoryError` with advice.
    """
    on = backend if isinstance(backend, Backend) else choose(backend, device, near)
    try:
        with on.device if on.name == "cupy" else nullcontext():
            yield on
    except (MemoryError, RuntimeError) as error:
        if type(error).__name__ != "OutOfMemoryError":
            raise
        raise MemoryError(
            f"GPU {device_name(on.device)} has too little free memory for this table: it must hold "
            "the codes (a byte per cell, up to four for measurements) and about 100 bytes per row. "
            f"Free some, use fewer rows or columns, or pass {typed('backend', 'numpy')}"
        ) from error


def choose(backend: BackendName, device: Device = None, near: Array = None) -> Backend:
    """The backend that was asked for. What is left open follows `near`, or else is NumPy."""
    name, device = backend_name(backend), device_name(device)
    if near is not None:
        home = library_of(near)
        if name is None or name == home:
            name, backend = home, None if home in _OPENERS else near.__array_namespace__()
            device = device_name(near.device) if device is None else device
        elif device is None and name in ("cupy", "torch") and is_on_card(near):
            device = device_name(near.device)
    if (name := name or "numpy") in _OPENERS:
        chosen = _OPENERS[name](device)
    elif isinstance(backend, ModuleType):
        chosen = Backend(backend.__name__, backend, device or backend.empty(0).device)
    else:
        raise ValueError(f'backend must be "numpy", "cupy" or "torch", not {backend!r}')
    tile = SETTINGS.get().tile or (_tile_for(chosen) if chosen.is_gpu else None)
    return replace(chosen, tuning=replace(chosen.tuning, tile=tile)) if tile else chosen


def backend_name(backend: BackendName) -> str | None:
    if isinstance(backend, ModuleType):
        return backend.__name__.removeprefix("array_api_compat.")
    return backend if backend is None else str(backend)


def device_name(device: Any) -> Device:
    """A CuPy device as text, since it cannot be pickled and Torch does not know it. Others stay."""
    return f"cuda:{device.id}" if type(device).__module__.startswith("cupy") else device


def _tile_for(on: Backend) -> int:
    """A tile size that suits the GPU's free memory: a power of two, so that pooled blocks recur."""
    most = int(min(on.tile, on.room() / FREE_BYTES_PER_TILE_ELEMENT))
    return max(SMALLEST_GPU_TILE, 1 << most.bit_length() >> 1)


def _open_numpy(device: Device) -> Backend:
    if device is not None and str(device) != "cpu":
        raise ValueError(
            f"NumPy has no device {device!r}: "
            f"pass {typed('backend', 'cupy')} or {typed('backend', 'torch')}"
        )
    asked = SETTINGS.get()
    return _host(asked.threads or default_threads(), asked.numba, has_switched(asked.numba))


@cache
def _host(threads: int, numba: bool | None, is_compiled: bool) -> Backend:
    return replace(HOST, tuning=COMPILED if is_compiled else CPU, threads=threads, numba=numba)


def _open_torch(device: Device) -> Backend:
    torch = require("torch", "torch")
    try:
        device = torch.empty(0, device=device).device
    except (AssertionError, RuntimeError) as error:
        raise ValueError(
            f"Torch cannot use device {device!r} ({str(error).splitlines()[0]}): install a Torch "
            f"build and a driver for it, or pass {typed('device', 'cpu')}"
        ) from error
    xp = importlib.import_module("array_api_compat.torch")
    if device.type != "cpu" or SETTINGS.get().torch_as_on_cuda:
        return Backend("torch", xp, device, TORCH_GPU, is_gpu=True)
    # Torch runs threads of its own inside each operation, so more would only contend.
    host = _open_numpy(None)
    return Backend("torch", xp, device, threads=min(host.threads, 2), numba=host.numba)


def _open_cupy(device: Device) -> Backend:
    cupy = require("cupy", "cupy")
    if not cupy.cuda.is_available():
        raise ValueError(
            f"CuPy found no GPU: install an NVIDIA driver, or pass {typed('backend', 'numpy')}"
        )
    number = "" if device is None else str(device).removeprefix("cuda").removeprefix(":")
    known = [str(index) for index in range(cupy.cuda.runtime.getDeviceCount())]
    if number and number not in known:
        raise ValueError(f'CuPy has no device {device!r}: the last one is "cuda:{known[-1]}"')
    xp = importlib.import_module("array_api_compat.cupy")
    return Backend("cupy", xp, cupy.cuda.Device(int(number) if number else None), GPU, is_gpu=True)


_OPENERS = {"numpy": _open_numpy, "torch": _open_torch, "cupy": _open_cupy}
