"""Long files whose lines go to the output as they are, against the reader that takes them apart."""

import csv
import io

import numpy as np
import pytest

import reducts
from reducts._cli import scoring
from reducts._cli.commands import main
from reducts._files import lines

JOBS = ["full time", "part, at most", 'a "lot"', "=none", "Köchin"]
MODEL = reducts.rules(
    {"job": JOBS * 40, "debt": np.repeat([-2.5, 10.125, 50, 70.5], 50)},
    ["+ok" if row % 5 > 1 and row > 99 else "not, ok" for row in range(200)],
)
REGULAR = ["L9,Köchin,60", 'L9,"part, at most",-1e-3', 'L9,"a ""lot""",', "L9,-,n/a", ",,60"]
IRREGULAR = [
    "=1+1,Köchin,60",
    '"@a",Köchin,60',
    "-2+3,Köchin,60",
    "L9,'=none,60",
    "L9, Köchin ,60",
    "L9,Köchin\u00a0,60",
    '"L\n9",Köchin,60',
    "L9,Köchin",
    "L9,Köchin,60,",
    "L9,Köchin,60,7",
    'L9,"",60',
    "id,job,debt",
    ",,",
    "",
    "L9,Köchin,60\rL9,Köchin,1",
    "L9,Köchin\0,60",
]


@pytest.fixture
def score(tmp_path, monkeypatch, capsysbinary):
    """What comes out with the shortcut and without it, and whether the shortcut was taken."""
    MODEL.save(tmp_path / "rules.json")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(lines, "_EDGE_BYTES", 300)

    def once(fewest_bytes, output):
        monkeypatch.setattr(lines, "FEWEST_BYTES", fewest_bytes)
        status = main(["predict", "rules.json", "new.csv", *["--output", "out.csv"] * output])
        printed, errors = capsysbinary.readouterr()
        text = (tmp_path / "out.csv").read_bytes() if output and not status else printed
        return status, errors, text

    def score(content, output=True):
        (tmp_path / "new.csv").write_bytes(content)
        taken, write_lines = [], scoring.write_lines
        monkeypatch.setattr(scoring, "write_lines", lambda *it: taken.append(write_lines(*it)))
        return once(0, output), once(1 << 40, output), bool(taken)

    return score


def around(line):
    plain = [f"L{row},full time,{row}.5" for row in range(40)]
    return "\n".join(["id,job,debt", *plain, line, *plain]) + "\n"


@pytest.mark.parametrize("line", REGULAR + IRREGULAR)
def test_any_line_gives_what_the_full_reader_gives(score, line):
    short, full, was_taken = score(around(line).encode())
    assert (short, was_taken) == (full, line in REGULAR)


@pytest.mark.parametrize("output", [True, False])
@pytest.mark.parametrize(
    "saved",
    [
        str.encode,
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.replace(",", ";").replace(".", ",").rstrip().encode(),
    ],
)
def test_as_programs_save_it(score, saved, output):
    short, full, was_taken = score(saved(around(REGULAR[0])), output)
    assert (short, was_taken) == (full, True)
    text = short[2].decode("utf-8-sig")
    rows = list(csv.reader(io.StringIO(text), delimiter=text[2]))
    assert (len(rows), {len(row) for row in rows}, rows[41][3]) == (82, {7}, "'+ok")


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.encode("cp1252"),
        lambda text: f"Loans\n{text}".encode(),
        lambda text: f"{text}```\n".encode(),
        lambda text: f"{text}Total,,1660\n".encode(),
        lambda text: text.replace("debt\n", "debt\n,,EUR\n").encode(),
        lambda text: text.replace("debt", "dept").encode(),
    ],
)
def test_whatever_else_a_file_holds(score, saved):
    short, full, was_taken = score(saved(around(REGULAR[0])))
    assert (short, was_taken) == (full, False)
