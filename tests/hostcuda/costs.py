"""What the GPU benchmark's jobs ask of a device. Run it with `tests/hostcuda/run python`.

Each job runs at a fraction of its size, and is priced for an H100 at assumed rates. The model knows
nothing of caches or arithmetic. It finds needless passes and queues, and measures nothing.
"""

import argparse
import math
from collections import Counter
from functools import partial
from unittest import mock

import cupy
import hostcuda
import numpy as np
import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

import reducts
from reducts._backend import choice, cuda, tuning

LAUNCH_SECONDS, WAIT_SECONDS, LAUNCHES_PER_SORT, PASSES_PER_SORT = 8e-6, 20e-6, 10, 10
MEMORY_BYTES_PER_SECOND, HOST_BYTES_PER_SECOND = 2.5e12, 2e10
ATOMICS_PER_SECOND, QUEUED_ATOMICS_PER_SECOND = 5e10, 1.5e9

# The counters cannot see what these kernels read from raw arrays. Each byte counts as uncached.
READ_INSIDE = {
    "common": lambda bits, _, index, within: bits.nbytes * (len(index) + (within is not None)),
    "count_common": lambda sizes, table, index, within: (
        sizes.size * table[0].nbytes * (len(index) + (within is not None))
    ),
    "common_but_one": lambda bits, _, index, within: 2 * bits.nbytes * index.shape[1],
    "pair_sums": lambda sums, sides, *_: 2 * sums.size * sides[0][0].nbytes,
    "lower_by_pairs": lambda least, _, sides, pairs, both, *rest: (
        (3 + both) * len(pairs[0]) * least[0].nbytes
    ),
    "pack_equal": lambda _, matrix, value: matrix.nbytes,
    "digits": lambda numbers, matrix, rows, _: numbers.size * len(rows) * matrix.itemsize,
}


def jobs():
    """Name, call, X, y, and how many times more work the full job is."""
    generator = np.random.default_rng(0)
    X, y = reducts.datasets.make_nominal(10_000_000 // 64, 100, dtype=np.uint8)
    for call in (reducts.mfdr, reducts.fsdh, reducts.mfdrrs):
        yield f"{call.__name__}, 10M x 100 codes", call, X, y, 64
    X = generator.normal(size=(10_000_000 // 128, 100)).astype(np.float32)
    y = X[:, :6].sum(1) + generator.normal(size=len(X)) > 0
    yield "fsdh, 10M x 100 floats", reducts.fsdh, X, y, 128
    for values in (4, 16):
        X = generator.integers(0, values, (200_000 // 16, 20), dtype=np.uint8)
        y = generator.integers(0, 3, len(X))
        yield f"hash, 200k x 20, {values} values", reducts.discernibility_hash, X, y, 256
    X, y = reducts.datasets.make_ordered(1_000_000 // 16, 16, missing=0.03)
    yield "dominance_sums, 1M x 16", reducts.dominance_sums, X.astype(np.float32), y, 256
    X = generator.normal(size=(10_000_000 // 128, 20)).astype(np.float32)
    y = X[:, :4].sum(1) + generator.normal(size=len(X)) > 0
    yield "select, 10M x 20 floats", reducts.select, X, y, 128
    model = reducts.rules(X[:20_000], y[:20_000])
    yield "predict, 10M x 20 floats", lambda X, _: model.predict(X), X, y, 128
    yield "rules, 4k x 20 floats", reducts.rules, X[:4000], y[:4000], 1
    for measure in ("neighbourhood", "fuzzy"):
        call = partial(reducts.greedy, measure=measure)
        yield f"{measure}, 2k x 20 floats", call, X[:2000], y[:2000], 1


def cupy_seconds(call, scale):
    """By cause. `scale` stretches all but launches and waits."""
    loops = []

    def counted(name, kernel, *arguments):
        result = kernel(*arguments)
        loops.append(READ_INSIDE[name](result, *arguments[1:]))
        return result

    watched = {name: partial(counted, name, getattr(cuda, name)) for name in READ_INSIDE}
    with mock.patch.multiple(cuda, **watched):
        used = hostcuda.asked_by(call)
    launches = used["launches"] + LAUNCHES_PER_SORT * used["sorts"] + used["uploads"]
    queued = used["queued_atomics"] / QUEUED_ATOMICS_PER_SECOND
    parts = {
        "launches": LAUNCH_SECONDS * launches,
        "waits": WAIT_SECONDS * used["reads"],
        "traffic": scale * used["traffic"] / MEMORY_BYTES_PER_SECOND,
        "loops": scale * sum(loops) / MEMORY_BYTES_PER_SECOND,
        "atomics": scale * max(used["atomics"] / ATOMICS_PER_SECOND, queued),
        "transfers": scale * (used["bytes_read"] + used["bytes_uploaded"]) / HOST_BYTES_PER_SECOND,
    }
    return {"total": sum(parts.values()), **parts}


class TorchBytes(TorchDispatchMode):
    """The bytes that each of Torch's operations reads and writes."""

    def __init__(self):
        super().__init__()
        self.by_operation = Counter()

    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        result = operation(*args, **(kwargs or {}))
        name = operation.overloadpacket.__name__
        if operation.is_view or "empty" in name or name == "_unsafe_view":
            return result
        read, written = (
            [_bytes(leaf) for leaf in tree_leaves(side) if isinstance(leaf, torch.Tensor)]
            for side in ((args, kwargs), result)
        )
        if name in ("index_select", "index", "gather"):
            read[0] = written[0]
        elif name in ("copy_", "fill_"):
            read[0] = 0
        elif name in ("sum", "cumsum") and args[0].dtype != result.dtype:
            # CUDA converts integers in a pass of its own.
            read.append(2 * args[0].numel() * result.element_size())
        total = 2 * PASSES_PER_SORT * sum(written) if name == "sort" else sum(read + written)
        self.by_operation[name] += total
        return result


def _bytes(tensor):
    lengths = (length for length, step in zip(tensor.shape, tensor.stride(), strict=True) if step)
    return tensor.element_size() * math.prod(lengths)


def torch_gigabytes(call, scale):
    with choice.torch_as_on_cuda(), TorchBytes() as counted:
        call()
    parts = {"total": counted.by_operation.total(), **dict(counted.by_operation.most_common(5))}
    return {name: scale * size / 1e9 for name, size in parts.items()}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jobs", nargs="*", default=[""], help="parts of their names")
    parser.add_argument("--torch", action="store_true", help="gigabytes on Torch's CUDA route")
    options = parser.parse_args()
    library, cost = (torch, torch_gigabytes) if options.torch else (cupy, cupy_seconds)
    for name, call, X, y, scale in jobs():
        if any(part in name for part in options.jobs):
            # A tile as much smaller as the job keeps the number of launches about the same.
            with reducts.settings(tile=tuning.GPU.tile // scale):
                parts = cost(partial(call, library.asarray(X), library.asarray(y)), scale)
            print(f"{name}:", ", ".join(f"{k} {v:.3f}" for k, v in parts.items()), flush=True)


if __name__ == "__main__":
    main()
