"""Real worker processes on loopback give what one process gives."""

import os
import threading
import time

import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
import reference
from distributed import Client, LocalCluster, get_task_stream
from test_counts import passengers
from test_select import loans

import reducts

pytestmark = pytest.mark.xdist_group("cluster")


@pytest.fixture(scope="module")
def client():
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": 50}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client


@pytest.mark.parametrize("backend", ["numpy", "torch"])
def test_pair_kernels(client, backend):
    X, y = reducts.datasets.make_ordered(900, 20, ranks=4, missing=0.02, noise=0.1)
    table, where = reducts.Table(X, y), {"client": client, "backend": backend}
    with reducts.settings(tile=1 << 13):
        assert (reducts.dominance_sums(table, **where) == reducts.dominance_sums(table)).all()
        spread, local = (
            reducts.discernibility_hash(table.take(range(300)), **w) for w in (where, {})
        )
        assert (spread.keys.tolist(), spread.counts.tolist()) == (
            local.keys.tolist(),
            local.counts.tolist(),
        )
        assert reducts.conflict_report(table, **where) == reducts.conflict_report(table)
        assert reducts.fsdh(table, **where) == reducts.fsdh(table)


@pytest.mark.parametrize("measure", reference.MEASURES)
@pytest.mark.parametrize("seed", [1, 5])
def test_every_measure(client, measure, seed):
    table = reducts.Table(*reference.random_table(seed, rows=200, columns=6))
    assert reducts.greedy(table, measure=measure, client=client) == reducts.greedy(
        table, measure=measure
    )


def test_the_table_is_sent_once(client):
    X, y = reducts.datasets.make_ordered(3000, 8, ranks=20)
    with reducts.settings(tile=1 << 13), get_task_stream(client) as stream:
        reducts.handr(X, y, client=client)
        time.sleep(0.3)
    names = [str(task["key"]).rpartition("-")[0].partition("-")[0] for task in stream.data]
    assert names.count("table") == 1
    assert names.count("_run_tiles") > 10


@pytest.mark.parametrize("skewed", [False, True])
def test_dask_arrays(client, skewed):
    X, y = reducts.datasets.make_nominal(4000, 14, values=3, relevant=3)
    if skewed:  # most rows stay in one block to the end
        X[np.arange(4000) % 5 > 0] = 0
    held = da.from_array(X, chunks=(900, 5)), da.from_array(y, chunks=700)
    assert reducts.mfdr(*held, client=client).tolist() == reducts.mfdr(X, y).tolist()
    assert reducts.fsdh(*held, client=client) == reducts.fsdh(X, y)
    assert reducts.mfdrrs(held[0], y, client=client) == reducts.mfdrrs(X, y)


def test_a_folder_of_parquet_files_with_levels_that_differ(client, tmp_path):
    generator = np.random.default_rng(0)
    size = np.sort(generator.normal(size=900))
    frame = pd.DataFrame(
        {
            "id": np.arange(900),
            "size": np.where(generator.random(900) < 0.05, np.nan, size),
            "word": np.where(size > 1, "rare", generator.choice(["a", "b", None], 900)),
            "late": np.where(np.arange(900) < 300, np.nan, generator.integers(3, size=900)),
            "grade": generator.choice(["lo", "hi"], 900),
            "class": np.where(size + generator.normal(size=900) / 3 > 0, "yes", "no"),
        }
    )
    for number, rows in enumerate([slice(300), slice(300, 300), slice(300, 500), slice(500, 900)]):
        frame[rows].to_parquet(tmp_path / f"{number}.parquet")
    held, options = dd.read_parquet(tmp_path), {"target": "class", "order": {"grade": ["lo", "hi"]}}
    with client.as_current():
        table = reducts.Table(held, **options)
    local = reducts.Table(frame, **options)
    assert str(table) == str(local)
    assert reducts.mfdrrs(table) == reducts.mfdrrs(local)
    assert reducts.fsdh(held.drop(columns="class"), held["class"], client=client) == reducts.fsdh(
        local
    )
    for needs_rows in (reducts.handr, reducts.minimum_reduct, reducts.verify):
        with pytest.raises(ValueError, match="one process"):
            needs_rows(table, **({"subset": []} if needs_rows is reducts.verify else {}))


def test_a_continuous_decision_is_cut_where_it_is(client):
    X, _ = reducts.datasets.make_nominal(3000, 6)
    frame = pd.DataFrame(X).add_prefix("x").assign(price=X[:, 2] + np.arange(3000) % 7 / 4)
    with client.as_current():
        table = reducts.Table(dd.from_pandas(frame, npartitions=3), target="price")
    assert reducts.select(table) == reducts.select(reducts.Table(frame, target="price"))
    with pytest.raises(ValueError, match="'price' is continuous"):
        reducts.fsdh(table)


def test_select_moves_no_rows(client):
    frame, risk = loans(20_001)
    frame = frame.assign(
        a=np.arange(20_001) % 2, b=np.random.default_rng(1).integers(2, size=20_001)
    )
    frame = frame.assign(risk=risk + 3 * (frame["a"] ^ frame["b"]))
    held, local = dd.from_pandas(frame, npartitions=3), frame.drop(columns="risk")
    with get_task_stream(client) as stream:
        found = reducts.select(held.drop(columns="risk"), held["risk"], client=client)
    assert (
        found
        == reducts.select(local, frame["risk"])
        == reducts.select(local, frame["risk"], client=client)
    )
    assert {"debt", "job", "a", "b"} <= set(found)
    assert not any("_join" in str(task["key"]) for task in stream.data)


def test_text_and_a_cut_decision_are_read_alike_in_every_partition(client):
    frame = pd.DataFrame({"a": ["1.234", "2.345", "3,5", "?"] * 3, "y": np.arange(12) / 2})
    options = {"target": "y", "discretize": {"y": 3}}
    with client.as_current():
        table = reducts.Table(dd.from_pandas(frame, chunksize=2), **options)
    assert str(table) == str(reducts.Table(frame, **options))


def test_bad_collections_are_named(client, monkeypatch):
    X = da.zeros((10, 2), chunks=5)
    with pytest.raises(ValueError, match="needs a cluster"):
        reducts.fsdh(X, np.zeros(10))
    with pytest.raises(ValueError, match="X has 10 rows but y has 9"):
        reducts.fsdh(X, np.zeros(9), client=client)
    with pytest.raises(TypeError, match="client must be"):
        reducts.fsdh([[1]], [1], client="localhost")
    with pytest.raises(ValueError, match="cuda:99"):
        reducts.fsdh([[1]], [1], client=client, backend="torch", device="cuda:99")
    monkeypatch.setattr("reducts._cluster.digests.MOST_LEVELS", 9)
    with pytest.raises(ValueError, match="column 'x0' has over 9 distinct"), client.as_current():
        reducts.Table(da.arange(10, chunks=5)[:, None], np.zeros(10), nominal=0)


@pytest.mark.parametrize("job", ["pairs", "shards"])
def test_a_killed_worker_changes_nothing(client, job):
    X, y = reducts.datasets.make_nominal(20_000, 16)
    expected = reducts.fsdh(X, y) if job == "shards" else reducts.dominance_sums(X, y).tolist()
    client.wait_for_workers(2, timeout=60)
    victim, process = next(iter(client.run(os.getpid).items()))
    scheduler, finished, killed = client.cluster.scheduler, threading.Event(), threading.Event()
    started = scheduler.n_tasks

    def kill_in_the_middle():
        while not finished.wait(0.002):
            worker = scheduler.workers[victim]
            if scheduler.n_tasks > started + 30 and worker.has_what and worker.processing:
                os.kill(process, 9)
                return killed.set()
        return None

    killer = threading.Thread(target=kill_in_the_middle)
    killer.start()
    try:
        with reducts.settings(tile=1 << 14):
            if job == "shards":
                found = reducts.fsdh(da.from_array(X, chunks=(5000, 16)), y, client=client)
            else:
                found = reducts.dominance_sums(X, y, client=client).tolist()
    finally:
        finished.set()
        killer.join()
    assert killed.is_set()
    assert found == expected


@pytest.mark.parametrize("option", ["counts", "sample_weight", "groups", "patient_id"])
@pytest.mark.parametrize("by_name", [True, False])
def test_counts_weights_and_groups(client, option, by_name):
    frame, risk = loans(1500)
    generator = np.random.default_rng(0)
    vector = {
        "counts": generator.integers(4, size=1500),
        "sample_weight": generator.exponential(size=1500) * (np.arange(1500) >= 400),
    }.get(option, np.arange(1500) // 4)
    frame = frame[["debt", "job", "noise"]].round().assign(y=risk > 1)
    is_named = by_name or option == "patient_id"
    frame = frame.assign(**{option: vector}) if is_named else frame
    options = {} if option == "patient_id" else {option: option if by_name else vector}
    local = reducts.Table(frame, target="y", **options)
    with client.as_current():
        spread = reducts.Table(dd.from_pandas(frame, npartitions=4), target="y", **options)
    assert str(spread) == str(local)
    for function in (reducts.select, reducts.fsdh, reducts.mfdrrs):
        assert function(spread) == function(local) == function(local, client=client)


def test_a_frequency_table_and_copies_are_recognised(client, monkeypatch):
    generator = np.random.default_rng(0)
    twice = pd.DataFrame(generator.normal(size=(400, 5))).assign(y=np.arange(400) % 2)
    twice = pd.concat([twice, twice], ignore_index=True).rename(columns=str)
    with client.as_current():
        counted = reducts.Table(dd.from_pandas(passengers(), npartitions=3), target="Survived")
        copied = reducts.Table(dd.from_pandas(twice, npartitions=3), target="y")
    assert reducts.select(counted) == reducts.select(reducts.Table(passengers(), target="Survived"))
    expected = reducts.select(reducts.Table(twice, target="y"), include=0)
    assert reducts.select(copied, include=0) == expected
    # The copies of a table that is too large to gather are only estimated.
    monkeypatch.setattr("reducts._cluster.plug_in._MOST_GATHERED", 500)
    with client.as_current():
        found = reducts.select(reducts.Table(dd.from_pandas(twice, 3), target="y"), include=0)
    assert found.names == expected.names
    assert found.p_values == pytest.approx(expected.p_values, rel=0.1)
