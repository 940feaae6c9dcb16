"""Scoring new rows, saving, and the commands that hand rules over."""

import json
import pickle
from pathlib import PurePath

import numpy as np
import pandas as pd
import polars as pl
import pytest
from test_rules import METHODS, mixed

import reducts
from reducts import Table, rules
from reducts._cli.commands import main

LOANS = pd.DataFrame(
    {
        "id": [f"L{row:03}" for row in range(240)],
        "debt": np.tile([10.5, 20.5, 30.5, 50.5, 60.5, 70.5], 40),
        "job": np.repeat(["clerk", "cook", "idle", "nurse"], 60),
        "spare": np.arange(240) // 6 % 2,
    }
)
LOANS["risk"] = np.where((LOANS.debt > 40) & (LOANS.job != "nurse"), "bad", "good")
MODEL = rules(Table(LOANS, target="risk"))
NEW = {"job": ["cook", "nurse", "pilot", None, "cook"], "debt": [41, 99, 50, 50, None]}
# A gap counts as the commonest job, and as the median debt of 30.5.
SCORES = ["bad", "good", "bad", "bad", "good"]


def test_how_rules_read():
    assert str(MODEL).splitlines() == [
        "covering: 1 rule for risk, 2 conditions",
        "  1  IF debt > 40 AND job != nurse THEN bad (90 rows, 100%)",
        "     OTHERWISE good (150 rows, 100%)",
        "The first rule that matches a row decides.",
        "Left out as identifiers: id. Override with nominal or numeric.",
    ]
    assert MODEL.to_frame()[["support", "recall", "length"]].values.tolist() == [[90, 1, 2]]


@pytest.mark.parametrize(
    "make", [dict, pd.DataFrame, pl.DataFrame, lambda d: Table(d, target=False)]
)
def test_new_rows_need_only_the_columns_in_use(make):
    assert MODEL.predict(make(NEW)).tolist() == SCORES


def test_arrays_no_rows_and_many_rows():
    assert MODEL.predict([["L1", 55, "cook", 0]]).tolist() == ["bad"]
    assert MODEL.predict(LOANS[:0]).shape == (0,)
    many = pd.concat([LOANS] * 700)
    assert (MODEL.predict(many) == many.risk).all()


@pytest.mark.parametrize(
    ("new", "message"),
    [
        ({"job": ["cook"]}, "lack 'debt'"),
        ([[55, "cook"]], "pass all 5"),
        ({"job": ["cook"], "debt": ["lots"]}, "'debt'.*'lots'"),
        ({"job": ["cook"], "debt": [np.datetime64("2024-01-01")]}, "'debt' held numbers"),
    ],
)
def test_unfit_rows_are_refused(new, message):
    with pytest.raises(ValueError, match=message):
        MODEL.predict(new)


@pytest.mark.parametrize(
    ("values", "kinds"),
    [([0.1, 0.7], ("f4", "f8")), (["2024-01-01", "2024-02-01"], ("M8[D]", "M8[ns]"))],
)
def test_equality_holds_across_precisions(values, kinds):
    old, new = ({"a": np.array(values * 10, kind)} for kind in kinds)
    found = rules(old, [0, 1] * 10)
    assert found[0].premise == f"a = {values[found[0].decision]}"
    assert found.predict(new).tolist() == [0, 1] * 10


def test_ordered_levels_compare_by_their_order():
    order = ["poor", "fair", "good", "great", "superb"]
    grades = {"grade": ["poor", "fair", "great", "superb"] * 10}
    found = rules(Table(grades, [0, 0, 1, 1] * 10, order={"grade": order}), method="domlem")
    assert [rule.text for rule in found] == [
        "IF grade >= great THEN at least 1",
        "IF grade <= fair THEN at most 0",
    ]
    assert [rule.kind for rule in found.explain({"grade": order[1:3]})] == ["certain", "default"]


@pytest.mark.parametrize("method", METHODS)
def test_saved_rules_score_alike(method, tmp_path):
    frame, y = mixed(3, words=method != "domlem")
    frame["day"] = pd.Timestamp("2024-01-01") + pd.to_timedelta(y * 9 + frame.index % 12, "D")
    found = rules(frame, y, method=method)
    found.save(tmp_path / "rules.json")
    for copy in (reducts.load(tmp_path / "rules.json"), pickle.loads(pickle.dumps(found))):
        assert "day" in copy.columns
        assert copy == found
        assert np.array_equal(copy.predict_proba(frame), found.predict_proba(frame))
        assert copy.rows(0, frame) == found.rows(0)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("\n}", "", "cut short"),
        ('"format": 2,\n', '"format": 3,\n', "format 3.*upgrade"),
        ('"totals"', '"sums"', "lacks 'totals'"),
        ('["debt", ">"', '["dept", ">"', "unknown column, 'dept'"),
        ('">"', '"~"', "'~' in place of"),
        ('">", 40', '">", null', "wrong kind"),
        ('"!=", "nurse"', '"!=", "nun"', "no level 'nun'"),
        ('["=", "bad"]', '["=", "sad"]', "unknown conclusion"),
        ('"tallies": [', '"tallies": [[1, 1], ', "tallies do not fit"),
        ('"support": 90', '"support": 91', "rows of rule 1"),
    ],
)
def test_a_damaged_file_is_refused_by_cause(old, new, message, tmp_path):
    MODEL.save(path := tmp_path / "rules.json")
    path.write_text(path.read_text().replace(old, new))
    with pytest.raises(ValueError, match=message):
        reducts.load(path)


def test_a_failed_save_leaves_the_old_file(tmp_path):
    (path := tmp_path / "rules.json").write_text("old")
    with pytest.raises(ValueError, match=r"cannot be saved.*two of its classes are alike"):
        rules({"a": [0, 1] * 9}, [PurePath("a"), "a"] * 9).save(path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_the_classifier_sorts_its_classes():
    classifier = reducts.RuleClassifier(order={"risk": ["good", "bad"]})
    classifier.fit(X := LOANS.drop(columns="risk"), LOANS.risk)
    assert classifier.rules_.classes == ("good", "bad")
    assert (classifier.classes_[classifier.predict_proba(X).argmax(1)] == LOANS.risk).all()


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    LOANS.to_csv("loans.csv", index=False)
    return tmp_path


def test_from_a_file_to_scores(folder, capsys):
    assert main(["rules", "loans.csv", "--select", "--save", "loans.json", "--json"]) == 0
    assert json.loads(capsys.readouterr().out) == json.loads((folder / "loans.json").read_text())
    (folder / "new.csv").write_text("id;Job;debt;rule\n007;Nurse ;55,5;a\n=1+1;cook;40,5;b\n")
    assert main(["predict", "loans.json", "new.csv", "--output", "out.csv"]) == 0
    assert (folder / "out.csv").read_text().splitlines() == [
        "id;Job;debt;rule;predicted risk;confidence;rule (new);probability of bad",
        "007;Nurse;55,5;a;good;0,9975;OTHERWISE good;0,0025",
        "'=1+1;cook;40,5;b;bad;0,9931;IF debt > 40 AND job != nurse THEN bad;0,9931",
    ]
    assert main(["predict", "loans.json", "new.csv", "--output", "new.csv"]) == 2


@pytest.mark.parametrize(
    ("row", "rows"), [(",-,", 3), (',"-", ', 3), ("-,,", 3), (",,", 2), ("L9,,", 3)]
)
def test_a_new_row_of_gaps_is_scored_and_a_blank_one_is_not(folder, capsys, row, rows):
    assert main(["rules", "loans.csv", "--save", "loans.json"]) == 0
    (folder / "new.csv").write_text(f"id,debt,job\nL1,55,cook\nL2,-,nurse\n{row}\n")
    assert main(["predict", "loans.json", "new.csv", "--output", "out.csv"]) == 0
    assert f"Scored {rows} rows" in capsys.readouterr().out


@pytest.mark.parametrize("note", ["```", "Source: head office"])
def test_a_note_below_new_rows_is_not_scored(folder, capsys, note):
    assert main(["rules", "loans.csv", "--save", "loans.json"]) == 0
    (folder / "new.csv").write_text(f"id,debt,job\nL1,55,cook\nL2,20,nurse\n{note}\n")
    assert main(["predict", "loans.json", "new.csv"]) == 2
    assert "looks like a note" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("jobs", "status", "said"),
    [
        (["Nurse", "cook"], 0, ""),
        (["nurse", "pilot"], 0, "note: column 'job' has values that the rules never saw: 'pilot'"),
        (["", ""], 0, "note: column 'job', which the rules use, is empty"),
        (["N", "C"], 2, "error: column 'job' has mostly 'C', 'N', but the rules know only"),
    ],
)
def test_predict_says_where_the_rules_have_nothing_to_go_by(folder, capsys, jobs, status, said):
    assert main(["rules", "loans.csv", "--save", "loans.json"]) == 0
    pd.DataFrame({"debt": range(30, 60), "job": jobs * 15}).to_csv("new.csv", index=False)
    assert main(["predict", "loans.json", "new.csv"]) == status
    errors = capsys.readouterr().err
    assert said in errors if said else not errors
