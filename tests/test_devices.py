"""Data on one GPU and work on another, and cards that are short of memory."""

import sys

import numpy as np
import pandas as pd
import pytest

import reducts
from reducts._backend import choice
from reducts._backend.base import fetch

pytestmark = pytest.mark.per_backend
PLACES = [{}, {"device": 0}, {"device": "cuda:1"}, {"backend": "numpy"}]


def measurements():
    generator = np.random.default_rng(0)
    X = generator.normal(size=(200, 4)).astype(np.float32)
    X[::9, 2] = np.nan
    return X, (X[:, 0] + X[:, 1] > 0).astype(np.int64)


def on_second(cupy, values):
    with cupy.cuda.Device(1):
        return cupy.asarray(values)


def whole_job(table, **where):
    found = reducts.approximations(table, subset=[0, 2], **where)
    changing = reducts.IncrementalHANDR(table, **where)
    changing.add(*(part[:5] for part in measurements()))
    changing.remove([0])
    return (
        [reducer(table, **where) for reducer in (reducts.fsdh, reducts.mfdrrs, reducts.drsa)],
        (str(table), table.cuts, str(table.take(range(50)))),
        (str(found), fetch(found.at_least[1].boundary)),
        (changing.result, fetch(changing.dominance_sums)),
        list(reducts.all_reducts(table, **where)),
    )


@pytest.mark.parametrize("where", PLACES)
def test_data_anywhere_and_work_anywhere(cupy, where):
    X, y = measurements()
    held = on_second(cupy, X), on_second(cupy, y)
    assert whole_job(reducts.Table(*held), **where) == whole_job(reducts.Table(X, y))
    assert reducts.fsdh(*held, **where) == reducts.fsdh(X, y)
    assert reducts.ReductSelector("fsdh", **where).fit_transform(*held).device.id == 1
    assert cupy.cuda.Device().id == 0


def test_the_decision_may_be_elsewhere(cupy):
    X, y = measurements()
    for held in (X, cupy.asarray(X), pd.DataFrame(X, columns=["x0", "x1", "x2", "x3"])):
        assert reducts.fsdh(held, on_second(cupy, y * 1000.0)) == reducts.fsdh(X, y)


def test_a_module_as_the_backend_leaves_the_data_on_its_card(cupy):
    X, y = measurements()
    for module in (cupy, sys.modules["array_api_compat.cupy"]):
        assert reducts.mfdr(on_second(cupy, X), y, backend=module).device.id == 1
    assert reducts.mfdr(X, y, backend=cupy, device=cupy.cuda.Device(1)).device.id == 1


def test_torch_as_the_backend_never_leaves_the_card_unasked(cupy):
    torch, (X, y) = pytest.importorskip("torch"), measurements()
    if torch.cuda.is_available():
        assert str(reducts.mfdr(on_second(cupy, X), y, backend="torch").device) == "cuda:1"
    else:
        with pytest.raises(ValueError, match="Torch cannot use device 'cuda:1'"):
            reducts.mfdr(on_second(cupy, X), y, backend="torch")
    found = reducts.mfdr(on_second(cupy, X), y, backend="torch", device="cpu")
    assert found.tolist() == reducts.mfdr(X, y).tolist()


def test_a_module_as_the_backend_keeps_a_tensors_device():
    torch = pytest.importorskip("torch")
    assert str(choice.choose(torch, near=torch.empty(1, device="meta")).device) == "meta"


@pytest.mark.parametrize("order", [1, -1])
def test_columns_of_a_card_beside_text(cupy, order):
    X, y = measurements()
    words = ["a", "b", None, "a"] * 50
    mixed, plain = (
        dict([("size", size), ("word", words)][::order])
        for size in (on_second(cupy, X[:, 0]), X[:, 0])
    )
    assert str(reducts.Table(mixed, y)) == str(reducts.Table(plain, y))
    assert reducts.mfdr(mixed, y).device.id == 1


def test_a_cupy_device_with_a_client(cupy):
    distributed, (X, y) = pytest.importorskip("distributed"), measurements()
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": 50}
    with distributed.Client(n_workers=1, threads_per_worker=1, **options) as client:
        where = {"backend": cupy, "device": cupy.cuda.Device(1), "client": client}
        for reducer in (reducts.fsdh, reducts.handr):
            assert reducer(X, y, **where) == reducer(X, y)


@pytest.mark.parametrize("container", [np.asarray, pd.DataFrame])
def test_host_values_are_ranked_on_the_card(cupy, container):
    X, y = measurements()
    table = reducts.Table(container(X), y, backend="cupy", device=1)
    assert [column.levels.device.id for column in table._stored.encoder.columns] == [1] * 4


@pytest.fixture
def small_card(cupy):
    """32 MiB."""
    pool = cupy.get_default_memory_pool()
    pool.free_all_blocks()
    pool.set_limit(pool.used_bytes() + (32 << 20))
    yield {"backend": "cupy", "device": 0}
    pool.set_limit(0)


def test_jobs_whose_codes_fit_a_small_card_finish(small_card):
    X, y = reducts.datasets.make_nominal(50_000, 400)
    assert reducts.fsdh(X, y, **small_card) == reducts.fsdh(X, y)
    X = np.random.default_rng(0).normal(size=(20_000, 200))
    y = X[:, 0] + X[:, 1] > 0
    assert reducts.mfdrrs(X, y, **small_card) == reducts.mfdrrs(X, y)
    X, y = reducts.datasets.make_ordered(10_000, 16, missing=0.03)
    assert reducts.handr(X, y, **small_card) == reducts.handr(X, y)
    found = reducts.discernibility_hash(X[:3000], y[:3000], **small_card)
    assert fetch(found.counts) == fetch(reducts.discernibility_hash(X[:3000], y[:3000]).counts)


def test_a_table_too_large_for_the_card_is_named(small_card):
    X = np.zeros((100_000, 1000), dtype=np.uint8)
    with pytest.raises(MemoryError, match=r'GPU cuda:0 has too little.*backend="numpy"'):
        reducts.fsdh(X, np.arange(100_000) % 2, **small_card)
