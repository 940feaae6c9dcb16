"""Raw tables on a cluster give what they give in memory, from a folder of files to the scores."""

from functools import cache
from itertools import pairwise

import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import psutil
import pytest

import reducts
from reducts._cli.commands import main
from reducts._cluster import digests, folders
from reducts._cluster.partitions import Partitioned
from reducts._table.columns import Column

pytestmark = pytest.mark.xdist_group("large tables")
ROWS = 100_000
# One partition has enough rows to set its fine columns aside, and the others are found to be fine.
EDGES = [0, 9, 9, 82_000, 90_000, ROWS]


@pytest.fixture(scope="module")
def client():
    """The cluster that `read` starts by itself."""
    with (client := folders._local_client.__wrapped__()).cluster, client:
        yield client


def test_the_local_cluster_listens_only_to_this_machine(client):
    sockets = psutil.Process().net_connections()
    assert {it.laddr.ip for it in sockets if it.status == "LISTEN"} == {"127.0.0.1"}


@pytest.fixture(autouse=True)
def small_excerpts(monkeypatch):
    monkeypatch.setattr("reducts._models.induction.CASES_TO_JUDGE", 1 << 12)
    monkeypatch.setattr("reducts._models.scorecard.CASES_TO_LEARN", 1 << 12)
    monkeypatch.setattr("reducts._report.findings.CASES_TO_JUDGE", 1 << 11)


@cache
def loans():
    generator = np.random.default_rng(0)
    rows, debt = np.arange(ROWS), generator.lognormal(size=ROWS)
    income = generator.integers(10**7, size=ROWS)
    seen = pd.to_datetime(generator.integers(10**18, 2 * 10**18, ROWS), utc=True)
    job = generator.choice(["clerk", "nurse", "pilot", None], ROWS)
    risk = np.log(debt) - income / 1e7 + (job == "pilot") + (seen.year > 2020) / 2
    return pd.DataFrame(
        {
            "loan": [f"L{row * 7919 % ROWS}" for row in rows],
            "number": rows + (rows > 500),
            "account_id": generator.permutation(ROWS) * 3,
            "day": pd.to_datetime(rows // 100, unit="D"),
            "debt": np.where(rows % 50 == 0, np.nan, debt),
            "income": income,
            "noise": generator.normal(size=ROWS).astype(np.float32),
            "seen": seen,
            "job": job,
            "price": risk + generator.normal(size=ROWS) / 4,
        }
    )


def with_class():
    frame = loans()
    return frame.drop(columns="price").assign(bad=np.where(frame.price > 1, "yes", "no"))


def partitioned(frame):
    pieces = [frame[start:stop] for start, stop in pairwise(EDGES)]
    return dd.from_map(lambda at: pieces[at], range(len(pieces)), meta=frame[:0])


def both(client, frame, **options):
    with client.as_current():
        spread = reducts.Table(partitioned(frame), **options)
    assert isinstance(spread._stored, Partitioned)
    return spread, reducts.Table(frame, **options)


def assert_same_models(spread, local):
    for learn in (reducts.select, reducts.rules, reducts.scorecard):
        ours, theirs = learn(spread), learn(local)
        assert len(theirs)
        assert (ours, str(ours)) == (theirs, str(theirs))


def test_floats_times_text_gaps_and_identifiers(client):
    spread, local = both(client, with_class(), target="bad")
    assert spread.identifiers == ("loan", "number", "account_id")
    assert str(spread) == str(local)
    assert spread.cuts == local.cuts
    assert reducts.fsdh(spread) == reducts.fsdh(local)
    assert_same_models(spread, local)
    page = reducts.report(spread)._repr_html_()
    assert page == reducts.report(local)._repr_html_()
    assert "100,000 rows" in page
    assert "an even sample of" in page


@pytest.mark.parametrize("how", [None, 3, [-1, 0.25, 0.2501]])
def test_a_decision_of_very_many_amounts(client, how):
    cuts = {"income": [5e6], "debt": 4} | ({"price": how} if how else {})
    spread, local = both(
        client, loans()[["debt", "income", "price"]], target="price", discretize=cuts
    )
    assert str(spread) == str(local)
    assert_same_models(spread, local)
    if how != 3:  # The narrow class is too rare to be in an excerpt.
        assert reducts.report(spread).scores == reducts.report(local).scores


@pytest.mark.parametrize("option", ["counts", "sample_weight", "patient_id", "drop_unlabelled"])
def test_what_rows_stand_for(client, option):
    generator, frame = np.random.default_rng(1), with_class()[["debt", "noise", "job", "bad"]]
    changes = {
        "counts": {"own": generator.choice([0, 1, 4], ROWS, p=[0.01, 0.9, 0.09])},
        "sample_weight": {"own": generator.exponential(size=ROWS) * (np.arange(ROWS) >= 9)},
        "patient_id": {"patient_id": generator.permutation(ROWS) * 3 // 4},
        "drop_unlabelled": {"bad": frame.bad.where(np.arange(ROWS) % 90 > 8)},
    }
    options = {"patient_id": {}, "drop_unlabelled": {option: True}}.get(option, {option: "own"})
    spread, local = both(client, frame.assign(**changes[option]), target="bad", **options)
    assert str(spread) == str(local)
    assert_same_models(spread, local)


def test_a_sketch_counts_values_however_they_are_split():
    role, values = digests.Role("user_id"), np.random.default_rng(0).permutation(300_000)
    counted = []
    for parts in (1, 3, 40):
        levels = (np.sort(part) for part in np.array_split(np.append(values, values[:9999]), parts))
        columns = (Column(np.unique(it), len(np.unique(it)), "whole") for it in levels)
        own = [digests.digest_of(column, role) for column in columns]
        counted.append(digests.finished(digests.merged(own, role)).distinct)
    assert len(set(counted)) == 1
    assert counted[0] == pytest.approx(len(values), rel=0.015)


def test_scores_are_lazy_and_equal_those_in_memory(client):
    frame = with_class()[:3000].set_index(np.arange(3000) * 2)
    held, X = dd.from_pandas(frame, npartitions=3), frame[["debt", "income"]].to_numpy()
    for learn in (reducts.rules, reducts.scorecard):
        model = learn(reducts.Table(frame, target="bad"))
        predicted, shares = client.compute(
            [model.predict(held), model.predict_proba(held)], sync=True
        )
        assert predicted.tolist() == model.predict(frame).tolist()
        assert predicted.index.equals(frame.index)
        assert (
            shares[list(model.classes)].to_numpy().tolist() == model.predict_proba(frame).tolist()
        )
        with pytest.raises(ValueError, match="lack 'debt'"):
            model.predict(held.drop(columns="debt"))
        model, blocks = learn(X, frame.bad), da.from_array(X, chunks=(700, 1))
        for method in (model.predict, model.predict_proba):
            assert method(blocks).compute(scheduler="sync").tolist() == method(X).tolist()


@pytest.fixture
def folder(tmp_path):
    """Files as Spark would leave them. One has an empty column, and one its columns reversed."""
    frame = with_class()[:3000].drop(columns=["number", "account_id"])
    frame = frame.assign(grade=pd.Categorical(frame.income % 3), day=frame.day.dt.date)
    frame = frame[[*frame.columns.drop("bad"), "bad"]]
    frame["job"] = frame.job.astype(object).where(frame.index >= 250, None)
    for number in range(12):
        (part := tmp_path / "loans" / f"year={2025 + number // 11}").mkdir(
            parents=True, exist_ok=True
        )
        rows = frame[250 * number : 250 * (number + 1)]
        rows.iloc[:, :: -1 if number == 4 else 1].to_parquet(
            part / f"part.{number}.parquet", index=False
        )
    (tmp_path / "loans" / "_SUCCESS").touch()
    (tmp_path / "loans" / "year=2025" / "_unfinished.parquet").touch()
    frame.assign(year=np.where(frame.index < 2750, "2025", "2026")).to_parquet(
        tmp_path / "all.parquet"
    )
    return tmp_path / "loans"


def test_a_folder_is_read_like_one_file_wherever_it_goes(client, folder, monkeypatch):
    single = reducts.read(folder.parent / "all.parquet", target="bad")
    tables = [
        reducts.read(folder),
        reducts.read(folder / "year=*" / "*.parquet"),
        reducts.read(folder, client=client),
    ]
    monkeypatch.setattr("reducts._files.formats._ALWAYS_IN_MEMORY", 0)
    tables.append(reducts.read(folder))
    monkeypatch.setattr("distributed.system.MEMORY_LIMIT", 10**6)
    monkeypatch.setattr(folders, "_local_client", lambda: client)
    tables.append(reducts.read(folder))
    assert [isinstance(it._stored, Partitioned) for it in tables] == [0, 0, 1, 0, 1]
    for table in tables:
        assert str(table) == str(single)
        assert reducts.rules(table) == reducts.rules(single)
    assert len(reducts.read(folder / "year=2025" / "part.1*.parquet")) == 500


@pytest.mark.parametrize(
    ("other", "message"),
    [
        (
            {"a": [1.5], "y": [0]},
            r"column 'a' is Float64 in .*2\.parquet, but Int64 in .*1\.parquet",
        ),
        ({"y": [0]}, r"2\.parquet lacks the column 'a', which .*1\.parquet has"),
        (
            {"a": [1], "b": [1], "y": [0]},
            r"1\.parquet lacks the column 'b', which .*2\.parquet has",
        ),
        (None, r"cannot read .*2\.parquet"),
    ],
)
def test_files_that_differ_are_refused(client, tmp_path, other, message):
    with pytest.raises(ValueError, match="found no Parquet files"):
        reducts.read(tmp_path)
    pl.DataFrame({"a": [1, 2], "y": [0, 1]}).write_parquet(tmp_path / "1.parquet")
    (tmp_path / "2.parquet").write_text("a,y")
    if other:
        pl.DataFrame(other).write_parquet(tmp_path / "2.parquet")
    for where in (None, client):
        with pytest.raises(ValueError, match=message):
            reducts.read(tmp_path, client=where)


@pytest.mark.parametrize("on_cluster", [False, True])
def test_the_command_line_scores_a_folder_into_a_folder(client, folder, capsys, on_cluster):
    model, scored = str(folder.parent / "model.json"), folder.parent / "scored"
    where = ["--scheduler", client.scheduler.address] * on_cluster
    assert main(["rules", str(folder), "--save", model, *where]) == 0
    assert reducts.load(model) == reducts.rules(reducts.read(folder))
    assert main(["predict", model, str(folder), "--output", str(scored), *where]) == 0
    assert "Scored 3,000 rows." in capsys.readouterr().out
    parts = [pl.read_parquet(next(scored.glob(f"year=*/part.{at}.parquet"))) for at in range(12)]
    predicted = [label for part in parts for label in part["predicted bad"]]
    assert predicted == reducts.load(model).predict(folder).tolist()
    assert main(["predict", model, str(folder), "--output", str(scored), *where]) == 2
    assert "is no empty folder" in capsys.readouterr().err
