"""A thin layer over a Dask client, which sends data to the workers and runs functions there.

Scheduling, spilling to disk and retries are all left to Dask. A `Cluster` also serves as the
`remote` of a backend, through which the executor's `spread` runs tiles on the workers.
"""

import itertools
import operator
import uuid
import weakref
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import partial
from typing import Any, TypeAlias

import numpy as np

from .._backend.allocator import unpinned_thresholds
from .._backend.base import Array, Backend, Device, even_slices, to_host
from .._backend.choice import (
    SETTINGS,
    BackendName,
    backend_name,
    choose,
    computing,
    device_name,
    require,
)
from .._backend.compiling import timed_job
from .._backend.host import is_array
from .._backend.progress import advance
from .._backend.tuning import TASKS_PER_THREAD
from .._table.placement import Client

Future: TypeAlias = Any
"""A `distributed.Future`. Dask is not imported until it is used."""
_STEPS = itertools.count(1)


@dataclass(frozen=True)
class _Place:
    """The backend, device and settings of the workers, in a form that can be sent to them."""

    backend: str
    device: Device
    tile: int
    numba: bool | None

    def open(self) -> Backend:
        """Make the backend on a worker. It has one thread, since Dask runs tasks side by side."""
        on = choose(self.backend, self.device)
        return replace(on, tuning=replace(on.tuning, tile=self.tile), threads=1, numba=self.numba)


class _Parcel:
    """A wrapper that hides a value from Dask, which would otherwise search it for tasks."""

    def __init__(self, content: Any) -> None:
        self.content = content

    def open(self) -> Any:
        return self.content


class _Replica:
    """A worker's copy of a dataclass of arrays, which it moves to its device only once."""

    def __init__(self, data: Any) -> None:
        self._data = replace(data, on=None)
        self._placed: Any = None

    def __reduce__(self) -> tuple[Any, ...]:
        return _Replica, (self._data,)

    def placed(self, on: Backend) -> Any:
        """Return the dataclass with its arrays on the backend `on`."""
        if self._placed is None:
            names = [item.name for item in fields(self._data) if item.name != "on"]
            moved = {name: _each_array(on.adopt, getattr(self._data, name)) for name in names}
            self._placed = replace(self._data, on=on, **moved)
        return self._placed


@dataclass(frozen=True)
class Cluster:
    """A Dask client, and the backend that its workers compute on."""

    client: Client
    place: _Place
    _replicas: dict[int, Future] = field(default_factory=dict, repr=False)
    """The data that has been sent for `spread`, by its `id`, for as long as it lives."""

    @property
    def threads(self) -> int:
        return max(1, sum(self.client.nthreads().values()))

    def put(self, value: object, name: str = "table") -> Future:
        """Send a value to the cluster, and return its future."""
        # The value goes as the input of a task. Unlike scattered data, it then survives the loss of
        # the workers that hold it.
        with _quietly():
            key = f"{name}-{uuid.uuid4().hex}"
            return self.client.submit(_Parcel.open, _Parcel(value), key=key)

    def map(
        self, work: Callable[..., object], *futures: Sequence[Future], **shared: object
    ) -> list[Future]:
        """Start ``work(on, *inputs, **shared)`` on the workers, and return the futures.

        As in the built-in `map`, each call takes one input from each sequence in `futures`. `on` is
        the worker's backend.
        """
        if not futures[0]:
            return []
        call = self.put(partial(_call, self.place, partial(work, **shared)), "call")
        calls = [call] * len(futures[0])
        # Later steps go first, so that each shard is finished with before it spills to disk.
        options = {"key": work.__name__, "pure": False, "priority": next(_STEPS)}
        with _quietly():
            return list(self.client.map(operator.call, calls, *futures, **options))

    def summed(
        self, work: Callable[..., Array], *futures: Sequence[Future], **shared: object
    ) -> Array:
        """Add up the results of `map`."""
        return total(self.results(self.map(work, *futures, **shared)))

    def unpack(self, futures: list[Future], items: int) -> list[list[Future]]:
        """Split results that each hold `items` items, so that each item can travel on its own.

        Entry [i][k] of the answer is the future of item i of result k. This empties `futures`, so
        that each result is freed as soon as it has been taken apart.
        """
        parts: list[list[Future]] = []
        while futures:
            whole = [futures.pop(0)] * items
            parts.append(
                self.client.map(
                    operator.getitem, whole, range(items), pure=False, priority=next(_STEPS)
                )
            )
        return [[part[item] for part in parts] for item in range(items)]

    def results(self, futures: Iterable[Future]) -> Iterator[Any]:
        """Yield the results in order, fetching a few at a time.

        If the iterator is dropped early, the work that is no longer wanted is cancelled.
        """
        pending = list(futures)[::-1]
        total, step = len(pending), 2 * self.threads
        del futures
        while pending:
            advance(total - len(pending), total)
            yield from self.client.gather([pending.pop() for _ in range(min(step, len(pending)))])

    def __call__(
        self, work: Callable[..., object], data: object, tiles: Sequence[object]
    ) -> Iterator[Any]:
        """Yield ``work(data, tile)`` for each tile in order, as the executor's `spread` does.

        Each worker computes on its own copy of `data`, which is sent only once.
        """
        if id(data) not in self._replicas:
            self._replicas[id(data)] = self.put(_Replica(data))
            weakref.finalize(data, self._replicas.pop, id(data), None)
        parts = even_slices(len(tiles), min(16, len(tiles) // (TASKS_PER_THREAD * self.threads)))
        bundles = [_Parcel(tiles[part]) for part in parts]
        replicas = [self._replicas[id(data)]] * len(parts)
        for found in self.results(self.map(_run_tiles, replicas, bundles, tile_work=work)):
            yield from found


def _quietly() -> Any:
    """Keep Dask from warning of large inputs to tasks, which here are meant."""
    limit = {"distributed.admin.large-graph-warning-threshold": 1 << 62}
    return require("dask", "dask").config.set(limit)


def total(tables: Iterable[Array]) -> Array:
    """Add up tables of counts as int64, though they may have come in a narrower type."""
    tables = iter(tables)
    found = np.array(next(tables), np.int64)
    for table in tables:
        found += table
    return found


def open_cluster(client: Client, backend: BackendName, device: Device) -> Cluster:
    """Wrap a client whose workers are to compute on `backend` and `device`."""
    if not isinstance(client, require("distributed", "dask").Client):
        raise TypeError(f"client must be a dask.distributed.Client, not {type(client).__name__}")
    name, device, tile = backend_name(backend) or "numpy", device_name(device), choose("numpy").tile
    if name != "numpy" or device is not None:
        # Any worker may get any tile, so the smallest of their tile sizes holds for all.
        tiles = client.run(_own_tile, name, device).values()
        tile = SETTINGS.get().tile or min(tiles, default=tile)
    return Cluster(client, _Place(name, device, tile, SETTINGS.get().numba))


def current_client() -> Client:
    """Return Dask's current client, or raise an error that says how to make one."""
    try:
        return require("distributed", "dask").Client.current()
    except ValueError:
        raise ValueError(
            "a Dask collection needs a cluster: create a dask.distributed.Client first, or pass "
            "one as client"
        ) from None


def _own_tile(backend: str, device: Device) -> int:
    return choose(backend, device).tile


def _call(place: _Place, work: Callable[..., object], *inputs: object) -> object:
    """Run one task on a worker, with the worker's backend as its first argument."""
    with computing(place.open()) as on, unpinned_thresholds(), timed_job():
        return work(on, *inputs)


def _run_tiles(
    on: Backend, replica: _Replica, bundle: _Parcel, tile_work: Callable[..., object]
) -> list[object]:
    """Compute a bundle of tiles on a worker, and return their results on the host."""
    return [_each_array(to_host, tile_work(replica.placed(on), tile)) for tile in bundle.open()]


def _each_array(move: Callable[[Array], Array], value: object) -> object:
    """Apply `move` to an array, or to every array within nested lists and tuples."""
    if isinstance(value, list | tuple):
        return getattr(value, "_make", type(value))(_each_array(move, item) for item in value)
    return move(value) if is_array(value) else value
