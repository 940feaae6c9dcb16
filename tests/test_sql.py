"""The queries run in SQLite and in DuckDB, and say of each row what `predict` says."""

import sqlite3
from contextlib import closing

import duckdb
import numpy as np
import pandas as pd
import pytest
import sqlglot
from test_rules import METHODS, mixed
from test_scorecard import example

from reducts import Table, rules, scorecard
from reducts._cli.commands import main

pytestmark = pytest.mark.parametrize("dialect", ["sqlite", "duckdb"])
both = pytest.mark.parametrize("learn", [rules, scorecard])


def run(query, dialect, frame, table="visits"):
    if dialect == "duckdb":
        with duckdb.connect() as database:
            database.register(table, frame)
            return database.sql(query).df()
    with closing(sqlite3.connect(":memory:")) as database:
        frame.to_sql(table, database, index=False)
        return pd.read_sql(query, database)


def check(model, dialect, new, table="visits"):
    assert len(model)
    found = run(model.to_sql(table, dialect=dialect), dialect, new, table).iloc[:, new.shape[1] :]
    assert found.iloc[:, 0].tolist() == pytest.approx(model.predict(new).tolist())
    if model.classes:
        assert np.allclose(found.iloc[:, 1:].to_numpy(float), model.predict_proba(new))
    return found


def with_surprises(seed, words=True):
    """Rows with gaps in every column, and a level that training never had."""
    new = mixed(3 + 4 * seed, words=words)[0]
    new.loc[:9, "word"] = "unseen" if words else 9
    return new.assign(flag=new["flag"].mask(new.index % 11 == 0))


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("seed", [0, 3])
def test_rules(dialect, method, seed):
    words = method != "domlem"
    model = rules(*mixed(seed, words=words), method=method, class_weight={0: 1.7})
    found = check(model, dialect, with_surprises(seed + 1, words))
    assert list(found) == ["prediction", "probability_0", "probability_1", "probability_2"]


@pytest.mark.parametrize("kind", ["two", "three", "number"])
@pytest.mark.parametrize("seed", [0, 3])
def test_scorecards(dialect, kind, seed):
    prices = "balanced" if seed and kind != "number" else None
    check(scorecard(*example(kind, seed), class_weight=prices), dialect, with_surprises(seed + 1))


@both
def test_dates_truth_values_and_grades(dialect, learn):
    generator = np.random.default_rng(0)
    days = pd.Timestamp("2024-01-01") + pd.to_timedelta(generator.integers(400, size=900), "D")
    grades = generator.choice(["low", "mid", "high"], 900)
    frame = pd.DataFrame({"day": days, "paid": generator.random(900) < 0.5, "grade": grades})
    y = np.where((days > "2024-07-01") & frame.paid & (grades != "low"), "yes", "no")
    model = learn(Table(frame, y, order={"grade": ["low", "mid", "high"]}))
    assert sorted(model.columns) == ["day", "grade", "paid"]
    frame.loc[:20, "day"], frame.loc[15:40, "grade"] = pd.NaT, None
    check(model, dialect, frame)


@both
def test_hostile_names_stay_names(dialect, learn):
    frame, y = example("two", 0)
    level = "a'); DROP TABLE visits; --\\"
    frame = frame.replace({"word": {"a": level}})
    frame.columns = ['si"ze"; --', "select", "Prediction", "wörd.`x`\n"]
    model = learn(frame, np.where(y == "bad", level, "?%s :x"))
    assert len(model.columns) == 4
    assert check(model, dialect, frame, "my 'table'; --").columns[0] == "prediction_new"


@both
def test_a_model_without_conditions(dialect, learn):
    frame = pd.DataFrame({"a": [1] * 40})
    found = run(learn(frame, [0, 1, 1, 1] * 10).to_sql("visits", dialect=dialect), dialect, frame)
    assert found.iloc[0].tolist() == pytest.approx([1, 1, 0.25, 0.75], abs=0.005)


@pytest.mark.parametrize("command", ["rules", "scorecard"])
def test_the_command_prints_a_query(dialect, command, tmp_path, capsys):
    frame = pd.DataFrame({"debt": np.arange(200) % 50 * 1.5})
    frame.assign(risk=np.where(frame.debt > 40, "bad", "good")).to_csv(
        tmp_path / "t.csv", index=False
    )
    assert main([command, str(tmp_path / "t.csv"), "--sql", "visits", "--dialect", dialect]) == 0
    found = run(capsys.readouterr().out, dialect, frame)
    assert np.array_equal(found.prediction == "bad", frame.debt > 40)


@both
def test_other_dialects_and_bad_options(dialect, learn):
    model = learn(*example("three", 3))
    for other in {"sqlite": ["postgres", "mysql"], "duckdb": ["tsql", "bigquery"]}[dialect]:
        query = sqlglot.parse_one(model.to_sql("clinic.visits", dialect=other), read=other)
        assert {it.name for it in query.find_all(sqlglot.exp.Column)} == set(model.columns)
        assert query.find(sqlglot.exp.Table).db == "clinic"
    with pytest.raises(ValueError, match="Unknown dialect 'sqlight'"):
        model.to_sql("visits", dialect="sqlight")
    with pytest.raises(ValueError, match="table must be a name"):
        model.to_sql("", dialect=dialect)
