"""The command line."""

import json
import os
import subprocess
import sys
import zipfile
from datetime import timedelta
from pathlib import Path

import polars as pl
import pytest
import python_calamine

import reducts
from reducts._backend import advice
from reducts._cli.commands import main

LOANS = "name;debt;size;town;rating\n" + "".join(
    f"=N{row};{9 - row},50;{['small', 'big'][row % 2]};{'ab'[row % 3 == 0]};{'BA'[row > 4]}\n"
    for row in range(10)
)
ORDERED = [
    "--cost",
    "debt",
    "--order",
    "size=small,big",
    "--order",
    "rating=B,A",
    "--nominal",
    "town",
]


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "loans.csv").write_text(LOANS)

    def run(*arguments):
        try:
            status = main(arguments)
        except SystemExit as exit:
            status = exit.code
        return status, *capsys.readouterr()

    return run


def test_demo(run):
    status, output, _ = run("demo")
    assert status == 0
    assert all(f"{method}: " in output for method in ("fsdh", "mfdrrs", "handr"))


@pytest.mark.parametrize("method", reducts.METHODS)
def test_every_method_gives_what_python_gives(run, method):
    order = {"size": ["small", "big"], "rating": ["B", "A"]}
    table = reducts.read("loans.csv", cost="debt", order=order, nominal="town")
    status, output, _ = run("reduce", "loans.csv", "--method", method, "--json", *ORDERED)
    assert (status, json.loads(output)) == (0, reducts.reduce(table, method=method).to_dict())


def test_the_other_commands(run):
    assert "measurement" in run("describe", "loans.csv")[1]
    assert "given cuts: 2, 6" in run("describe", "loans.csv", "--discretize", "debt=2,6")[1]
    assert run("core", "loans.csv")[:2] == (0, "debt\n")
    assert json.loads(run("all", "loans.csv", "--limit", "1", "--json")[1])["indices"] == [1]
    assert run("verify", "loans.csv", "--subset", "1")[0] == 0
    status, output, _ = run("verify", "loans.csv", "--subset", "size,town")
    assert (status, "fails on rows =N" in output) == (1, True)
    assert "0 inversions" in run("conflicts", "loans.csv", *ORDERED)[1]
    assert (
        "Cost 2.5"
        in run("reduce", "loans.csv", "--method", "minimum", "--weights", "debt=2.5,2=1")[1]
    )
    assert (
        json.loads(run("reduce", "loans.csv", "--measure", "quality", "--json", *ORDERED)[1])[
            "score"
        ]
        == 1
    )


def test_from_an_isf_file_to_reduct_and_conflicts(run, data):
    status, output, _ = run("reduce", str(data.resolve() / "raw/windsor-mv.isf"), "--conflicts")
    assert (status, "drsa: " in output, "yet rated lower" in output) == (0, True, True)


def test_output_keeps_the_original_values(run, tmp_path):
    for name in ("out.csv", "out.tsv.gz", "out.parquet", "out.xlsx"):
        assert run("reduce", "loans.csv", "--output", name)[0] == 0
        assert reducts.read(name).cuts == {"debt": (5,)}
    assert (tmp_path / "out.csv").read_text().startswith("name;debt;rating\n'=N0;9,50;B\n")
    assert pl.read_parquet("out.parquet").row(0) == ("=N0", 9.5, "B")
    with zipfile.ZipFile("out.xlsx") as book:
        sheet = book.read("xl/worksheets/sheet1.xml") + book.read("xl/sharedStrings.xml")
    assert (b"=N0" in sheet, b"<f" in sheet) == (True, False)


def test_output_is_never_half_written_or_over_the_input(run, tmp_path, monkeypatch):
    (tmp_path / "link.csv").symlink_to("loans.csv")
    (tmp_path / "out.parquet").write_text("before")

    def fail(draft, destination):
        assert (draft.parent, draft.stat().st_size > 0) == (destination.parent, True)
        raise OSError("disk full")

    monkeypatch.setattr(Path, "replace", fail)
    for name in ("loans.csv", "link.csv", "out.parquet", "out.xlsx"):
        status, _, error = run("reduce", "loans.csv", "--output", name)
        assert (status, error.count("\n")) == (2, 1)
    contents = {path.name: path.read_text() for path in tmp_path.iterdir()}
    assert contents == {"loans.csv": LOANS, "link.csv": LOANS, "out.parquet": "before"}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["absent.csv"], "absent.csv"),
        (["loans.csv", "--target", "ratng"], "did you mean 'rating'"),
        (["loans.csv", "--method", "handr"], "'size' has no order"),
        (["loans.csv", "--method", "magic"], "invalid choice"),
        (["loans.csv", "--tau", "0.1"], "no option 'tau'"),
        (["loans.csv", "--order", "size"], "--order takes"),
        (["loans.csv", "--discretize", "many"], "needs a number"),
        (["loans.csv", "--device", "cuda"], "no device"),
        (["loans.csv", "--output", "out.doc"], "must end in"),
    ],
)
def test_errors_are_one_line(run, arguments, message):
    status, output, error = run("reduce", *arguments)
    assert (status, output, error.count("\n")) == (2, "", 1)
    assert message in error


@pytest.mark.parametrize("ending", ["csv", "xlsx", "parquet"])
def test_output_keeps_what_each_cell_meant(run, tmp_path, ending):
    rows = ["none,5%,01,Köln,-5,p", "1,10%,02,Bonn,2.5,q", "2,15%,03,@a,1,r", ",20%,04,'=1+1,0,s"]
    (tmp_path / "in.csv").write_text("\n".join(["n,rate,code,=t,v,c", *rows]), encoding="utf-8")
    name = f"out.{ending}"
    assert run("reduce", "in.csv", "--include", "0,1,2,3,4", "--output", name)[0] == 0
    if ending == "csv":
        assert Path(name).read_text("utf-8").splitlines()[::3] == [
            "n,rate,code,'=t,v,c",
            "2,15%,03,'@a,1,r",
        ]
        assert str(reducts.read(name)) == str(reducts.read("in.csv"))
        return
    if ending == "xlsx":
        book = python_calamine.CalamineWorkbook.from_path(name)
        found = book.get_sheet_by_index(0, load_merged_cells=False).to_python()[1:]
    else:
        found = pl.read_parquet(name).rows()
    assert list(found[0]) == ["none", "5%", "01", "Köln", -5, "p"]
    assert [row[3] for row in found[1:]] == ["Bonn", "@a", "=1+1"]


def test_output_keeps_the_encoding_the_mode_and_durations(run, tmp_path):
    content = "miasto,klasa\nŁódź,tak\nKraków,nie\nGdańsk,nie\n".encode("cp1250")
    (tmp_path / "in.csv").write_bytes(content)
    (output := tmp_path / "out.csv").touch(0o600)
    assert run("reduce", "in.csv", "--output", "out.csv")[0] == 0
    assert (output.read_bytes(), output.stat().st_mode & 0o777) == (content, 0o600)
    pl.DataFrame({"wait": [timedelta(seconds=1.5), timedelta(1)], "c": [0, 1]}).write_parquet(
        "t.pq"
    )
    for name in ("out.csv", "out.xlsx"):
        assert run("reduce", "t.pq", "--output", name)[0] == 0
    assert output.read_text() == "wait,c\n1.5,0\n86400.0,1\n"
    assert reducts.read("out.xlsx").to_frame()["wait"].tolist()[1] == timedelta(1)


def test_names_cannot_break_lines_or_steer_the_terminal(run, tmp_path):
    (tmp_path / "t.csv").write_text('"a\nb",\x1b[2Jc,d\n0,0,x\n1,1,y\n')
    assert sorted(run("all", "t.csv")[1].splitlines()) == ["\\x1b[2Jc", "a\\nb"]
    for command in (
        ["describe"],
        ["reduce", "--exclude", "0"],
        ["verify"],
        ["core", "--cost", "9x"],
    ):
        assert "\x1b" not in "".join(run(*command, "t.csv")[1:])


def test_a_verdict_into_a_closed_pipe_keeps_its_status(run):
    reading, writing = os.pipe()
    os.close(reading)
    command = [sys.executable, "-m", "reducts", "verify", "loans.csv", "--subset", "town"]
    done = subprocess.run(command, stdout=writing, stderr=subprocess.PIPE)
    os.close(writing)
    assert (done.returncode, done.stderr) == (1, b"")


def test_options_about_the_decision(run, tmp_path):
    (tmp_path / "t.csv").write_text("a:b:price\n" + "0:1:1.5\n1:1:9.5\n" * 3 + "1:0:\n")
    asked = "t.csv", "--separator", ":", "--json"
    found = run(
        "reduce", *asked, "--discretize", "price=2", "--drop-unlabelled", "--method", "fsdh"
    )
    assert json.loads(found[1])["names"] == ["a"]
    assert json.loads(run("core", *asked, "--no-target", "--ignore", "2")[1])["names"] == ["a", "b"]
    assert json.loads(run("core", *asked, "--target", "a,b")[1])["names"] == ["price"]


@pytest.mark.parametrize(
    ("option", "value", "keyword", "flag"),
    [
        ("drop_unlabelled", True, "drop_unlabelled=True", "--drop-unlabelled"),
        ("header", False, "header=False", "--no-header"),
        ("decimal", ",", 'decimal=","', "--decimal ,"),
        ("discretize", ("a b", 4), "discretize={'a b': 4}", "--discretize 'a b'=4"),
        ("order", None, "order=", "--order"),
    ],
)
def test_advice_is_spelt_as_it_is_typed(option, value, keyword, flag):
    with advice.advising_flags():
        assert advice.typed(option, value) == flag
    assert advice.typed(option, value) == keyword
