"""python -m benchmarks.gpu: the kernels on CuPy and Torch CUDA, checked against NumPy."""

import argparse
import importlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial, update_wrapper

import numpy as np

import reducts
from reducts.datasets import make_nominal, make_ordered

from . import plain
from .similarity import generated
from .timing import Section, machine, seconds, timed


@dataclass(frozen=True)
class Device:
    name: str
    options: dict
    move: Callable
    wait: Callable

    def timed(self, call):
        """Synchronised, and warmed by a first call."""

        def finished():
            result = call()
            self.wait()
            return result

        finished()
        return timed(finished)

    def bandwidth(self, size):
        """Bytes read plus bytes written, per second, by a plain copy."""
        source, target = (self.move(np.ones(size // 8, dtype=np.int64)) for _ in range(2))
        return 2 * size / self.timed(partial(target.__setitem__, ..., source))[1]


def open_device(name):
    if name == "cupy":
        cupy = importlib.import_module("cupy")
        card = cupy.cuda.runtime.getDeviceProperties(0)["name"].decode()
        return Device(
            f"CuPy on {card}", {"backend": "cupy"}, cupy.asarray, cupy.cuda.Device().synchronize
        )
    torch, device = importlib.import_module("torch"), name.removeprefix("torch-")
    card, wait = (
        (torch.cuda.get_device_name(), torch.cuda.synchronize)
        if device == "cuda"
        else ("the CPU", lambda: None)
    )
    return Device(
        f"Torch on {card}",
        {"backend": "torch", "device": device},
        partial(torch.asarray, device=device),
        wait,
    )


def jobs(scale):
    """Each call with its table, its kind, its goal on an H100, and the bytes that it must read."""
    X, y = make_nominal(round(10_000_000 * scale), 100, dtype=np.uint8)
    yield reducts.mfdr, X, y, "codes", None, lambda _: X.size
    for reducer in (reducts.fsdh, reducts.mfdrrs):
        yield (
            reducer,
            X,
            y,
            "codes",
            0.2,
            lambda found: X.size * sum(step.action == "add" for step in found.steps),
        )
    X = np.random.default_rng(0).standard_normal(X.shape, dtype=np.float32)
    yield reducts.fsdh, X, X[:, :6].sum(axis=1) + X[::-1, 6] > 0, "floats", 1.4, lambda _: X.nbytes
    # With more values, more pairs differ on everything, and their counts meet at one address.
    for values in (2, 4, 16):
        X, y = make_nominal(round(200_000 * scale**0.5), 20, values=values, dtype=np.uint8)
        pairs = (len(y) ** 2 - int((np.bincount(y) ** 2).sum())) // 2
        yield reducts.discernibility_hash, X, y, f"{values} values", 0.8, lambda _, n=pairs: 8 * n
    X, y = make_ordered(round(1_000_000 * scale**0.5), 16, missing=0.03)
    yield (
        reducts.dominance_sums,
        X.astype(np.float32),
        y,
        "ranks",
        1,
        lambda _: X.size * len(y) // 8,
    )
    X, y = generated(round(10_000_000 * scale), 20)
    for call in (reducts.select, reducts.rules):
        yield call, X, y, "floats", None, lambda _: X.nbytes
    model = reducts.rules(X, y)

    def predict(X, _, **options):
        return model.predict(X, **options)

    yield predict, X, y, "floats", None, lambda _: X.nbytes
    X, y = generated(round(50_000 * scale**0.5), 20)
    for measure in ("neighbourhood", "fuzzy"):
        call = update_wrapper(partial(reducts.greedy, measure=measure), reducts.greedy)
        yield call, X, y, measure, None, lambda _: X.nbytes


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks.gpu")
    parser.add_argument("--backends", default="cupy,torch-cuda", help="also torch-cpu, to try it")
    parser.add_argument("--scale", type=float, default=1, help="the share of the full work to do")
    options = parser.parse_args()
    devices, out = list(map(open_device, options.backends.split(","))), Section()
    out.text(f"Host: {machine()}.")
    copying = [device.bandwidth(1 << 28) for device in devices]
    out.table(
        "Device", "Call", "Table", "Data there", "With transfer", "Goal", "GB/s", "Copy, GB/s"
    )
    for call, X, y, kind, goal, traffic in jobs(options.scale):
        right = call(X, y)
        for device, bandwidth in zip(devices, copying, strict=True):
            resident, there = device.timed(partial(call, device.move(X), device.move(y)))
            moved, whole = device.timed(partial(call, X, y, **device.options))
            assert plain.same(resident, right) and plain.same(moved, right)
            rates = (f"{rate / 1e9:,.1f}" for rate in (traffic(right) / there, bandwidth))
            size, goal = f"{len(y):,} × {X.shape[1]}, {kind}", goal if options.scale == 1 else None
            out.row(
                device.name,
                f"`{call.__name__}`",
                size,
                seconds(there),
                seconds(whole),
                seconds(goal) if goal else "",
                *rates,
            )


if __name__ == "__main__":
    main()
