"""What a file declares wins over any guess, and no row or cell passes for what it is not."""

import gzip
import zipfile
from datetime import date, datetime, timedelta

import numpy as np
import polars as pl
import pytest
import xlsxwriter
from test_files import opened, values

import reducts

HEAD = "@relation r\n@attribute a {}\n@attribute c {{p,q}}\n@data\n"


def workbook(path, rows, prepare=lambda book, sheet: None):
    options = {"default_date_format": "yyyy-mm-dd hh:mm", "strings_to_formulas": True}
    with xlsxwriter.Workbook(path / "t.xlsx", options) as book:
        sheet = book.add_worksheet()
        for at, row in enumerate(rows):
            sheet.write_row(at, 0, row)
        prepare(book, sheet)
    return path / "t.xlsx"


@pytest.mark.parametrize(
    ("kind", "rows", "right"),
    [
        ("real", "00003,p\n'13',q", [3, 13]),
        ("{None,NA,1,2}", "None,p\nNA,q\n1,p", ["None", "NA", "1"]),
        ("{'?',x}", "'?',p\n?,q\nx,p", ["?", None, "x"]),
        ("{1.0,1}", "1.0,p\n1,q", ["1.0", "1"]),
        ("{big dog, cat}", "big dog, p\ncat, q", ["big dog", "cat"]),
        ("numeric", '1 "p"\n2\t"q" % why', [1, 2]),
        ("string", "'1.10',p\n1.1,q\n'a\\nb',p", ["1.10", "1.1", "a\nb"]),
        ("string", "{1 q}\n{0 u}\n{}", [None, "u", None]),
        ("date 'dd/MM/yyyy'", "01/02/2020,p\n?,q", [datetime(2020, 2, 1), None]),
        ("date", "2020-02-01T07:00:00,p\n?,q", [datetime(2020, 2, 1, 7), None]),
    ],
)
@pytest.mark.parametrize("name", ["t.arff", "t.arff.txt"])
def test_arff_types(tmp_path, name, kind, rows, right):
    assert values(opened(tmp_path, HEAD.format(kind) + rows, name)) == [right]


def test_declared_levels_are_neither_measured_nor_identifiers(tmp_path):
    kind, rows = ",".join(map(str, range(99))), "".join(f"{k},{'pq'[k % 2]}\n" for k in range(99))
    table = opened(tmp_path, HEAD.format(f"{{{kind}}}") + rows, "t.arff")
    assert (table.names, table.cuts) == (("a",), {})


@pytest.mark.parametrize(
    "head",
    ["n\tkind\tsize\tnote\ns\tp q\tc\td\nmeta\tclass\t\t\n", "mS#n\tcD#kind\tC#size\tD#note\n"],
)
def test_orange(tmp_path, head):
    table = opened(tmp_path, head + "u\tp\t003\t1.1\nv\tq\t~\t1.10\n", "t.tab")
    assert (table.names, table.target) == (("size", "note"), "kind")
    assert values(table) == [[3, None], ["1.1", "1.10"]]


def test_a_bare_na_is_missing_where_text_is_quoted(tmp_path):
    content = '"land","age","c"\n"DE",1,"p"\nNA,NA,"q"\n'
    assert values(opened(tmp_path, content)) == [["DE", None], [1, None]]
    assert values(opened(tmp_path, content + '"NA",2,"p"\n'))[0] == ["DE", None, "NA"]
    assert values(opened(tmp_path, content.replace('"', "")))[0] == ["DE", "NA"]


@pytest.mark.parametrize(
    ("words", "encoding"),
    [
        ("天气 晴 雨", "gbk"),
        ("天気 晴れ 雨", "cp932"),
        ("город Москва Омск", "cp1251"),
        ("prix 5£x été", "cp1252"),
        ("town Bonn Köln", "cp1252"),
    ],
)
def test_code_pages(tmp_path, words, encoding):
    name, first, second = words.split()
    content = f"{name},n,c\n" + f"{first},12345,p\n" * 900 + f"{second},1,q\n"
    table = opened(tmp_path, content.encode(encoding))
    assert (table.names[0], values(table)[0][-2:]) == (name, [first, second])


def test_merged_spellings_are_listed_and_nominal_merges_none(tmp_path):
    content = "town,c\nKöln,p\nKöln,q\nKÖLN,q\n"
    assert "town: 'KÖLN' read as 'Köln'." in str(opened(tmp_path, content))
    assert values(opened(tmp_path, content, nominal="all")) == [["Köln", "Köln", "KÖLN"]]


BODY = "u,1,10.5,p\nv,2,20,q\nu,1,30,p\nv,4,40,q\nu,1,14,q\nv,2,7,p\n"


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("t.arff", HEAD.format("real") + "1,p,{-3}\n", "line 5 has a weight that is not"),
        ("t.arff", HEAD.format("real") + "{0 1}\n{1 q}, {x}\n", "line 6 has a weight that"),
        ("t.arff", HEAD.format("real") + "{7 1}\n", "line 5 names no attribute"),
        ("t.arff", HEAD.format("real") + "one,p\n", "'a' is declared numeric, but holds 'one'"),
        ("t.arff", HEAD.format("real") + "1,r\n", "'r' is not among the declared values of 'c'"),
        ("t.arff", HEAD.format("relational") + "1,p\n", "type 'relational'"),
        ("t.dat", "\\beginheader\nsize\tconditional\n\\endheader\n1,p\n", "Rseslib"),
        ("t.csv", "g,c\nAABB,p\naabb,q\nAABB,p\n", "both 'AABB' and 'aabb'"),
        ("t.csv", "g,c\nMars,p\nMARS,q\nMars,p\n", "which go with different classes"),
        ("t.csv", "k,a,b,c\n" + BODY + "Summe,11,121.5,p\n", "row 7 holds the sum"),
        ("t.csv", "k,a,b,c\n" + BODY + "平均,1.83,20.25,p\n", "row 7 holds the mean"),
        ("t.csv", "k,a,b,c\n" + BODY + "u,Moyenne,20,p\n", "row 7 has 'Moyenne'"),
        ("t.csv", "k,a,b,c\nu,kg,,p\n" + BODY, "row 1 has 'kg'"),
        ("t.csv", "k,a,b,c\nstr,int,float,str\n" + BODY, "rows 1 and 2"),
        ("t.csv", "u,3,35,rare\n" + BODY, "row 1 .* looks like data"),
        ("t.csv", "a,c,note\n" + "1,p,ok\n2,q,ok\n" * 2, "'note', has 1 value"),
        (
            "t.csv",
            "a,note\n" + "".join(f"1,seen {k}\n" for k in range(10)),
            "'note', has 10 values",
        ),
    ],
)
def test_refusals(tmp_path, name, content, message):
    with pytest.raises(ValueError, match=message):
        opened(tmp_path, content, name)


def test_years_still_name_columns(tmp_path):
    table = opened(tmp_path, "k,2019,2020,c\n" + BODY)
    assert table.names == ("k", "2019", "2020")


def test_workbook_cells_keep_their_types(tmp_path):
    def hide(book, sheet):
        sheet.write_column(1, 4, [1.5, 0.25], book.add_format({"num_format": "[h]:mm"}))
        hidden = book.add_worksheet("lists")
        hidden.write_column(0, 0, "ab"), hidden.write_column(0, 1, "cd"), hidden.hide()

    rows = [
        ["id", "code", "day", "n", "wait", "c"],
        ["01", "2.0", date(2020, 1, 2), 1.5, None, "p"],
        ["2", "2.00", datetime(2019, 1, 1, 6), "n/a", None, "q"],
    ]
    table = reducts.read(workbook(tmp_path, rows, hide), numeric=["day", "wait"], nominal="code")
    assert values(table) == [
        ["01", "2"],
        ["2.0", "2.00"],
        [datetime(2020, 1, 2), datetime(2019, 1, 1, 6)],
        [1.5, None],
        [timedelta(1.5), timedelta(0.25)],
    ]
    assert "Hidden sheets left out: 'lists'" in str(table)


def test_a_measurement_stored_as_text_needs_a_word_from_the_user(tmp_path):
    path = workbook(tmp_path, [["a", "c"], ["1.5", "p"], ["2.25", "q"]])
    with pytest.raises(ValueError, match="numbers stored as text"):
        reducts.read(path)
    assert values(reducts.read(path, numeric="a")) == [[1.5, 2.25]]


@pytest.mark.parametrize("saved", [0, "", 7])
def test_formulas_count_only_once_calculated(tmp_path, saved):
    path = workbook(
        tmp_path,
        [["a", "c"], [None, "p"], [2, "q"]],
        lambda _, sheet: sheet.write_formula(1, 0, "=3+4", None, saved),
    )
    if saved:
        assert values(reducts.read(path)) == [[7, 2]]
    else:
        with pytest.raises(ValueError, match="formula in A2 was never calculated"):
            reducts.read(path)


def test_files_that_would_expand_past_the_limits_are_refused(tmp_path):
    path = workbook(tmp_path, [["a", "c"], [1, "p"]], lambda _, s: s.write("Z1048576", "x"))
    with pytest.raises(ValueError, match="reaches to Z1048576"):
        reducts.read(path)
    with zipfile.ZipFile(path, "a", zipfile.ZIP_DEFLATED) as book:
        book.writestr("xl/sharedStrings2.xml", bytes(300 << 20))
    with pytest.raises(ValueError, match="unpacks to over"):
        reducts.read(path)
    with pytest.raises(ValueError, match="unpacks to over"):
        opened(tmp_path, gzip.compress(b"0,0\n" * (1 << 22)) * 500, "t.csv.gz")
    head = "".join(f"@attribute a{at} real\n" for at in range(70_000))
    with pytest.raises(ValueError, match="sparse table is held"):
        opened(tmp_path, f"{head}@data\n" + "{1 1}\n" * 70_000, "t.arff")


def random_columns(generator, rows):
    words = ["a b", "c,d", "it's", 'say "no"', "Köln", "50%x", "None", "x;y", "{z}"]
    scale = 10.0 ** generator.integers(-9, 9)
    columns = {
        "whole": generator.integers(-5, 10 ** generator.integers(1, 12), rows).tolist(),
        "real": [float(f"{x:.9g}") for x in generator.normal(size=rows) * scale],
        "word, s": generator.choice(words, rows).tolist(),
        "day": [
            datetime(2020, 1, 1) + timedelta(int(k), 3600) for k in generator.integers(9, size=rows)
        ],
    }
    for cells in columns.values():
        for row in np.flatnonzero(generator.random(rows - 4) < 0.1):
            cells[row + 2] = None
    return columns | {"class": [*generator.choice(["p", "q"], rows - 2).tolist(), "p", "q"]}


def declared(columns, ending):
    def spelt(value):
        if isinstance(value, str):
            return "'" + value.replace("'", "\\'") + "'"
        return "?" if value is None else getattr(value, "isoformat", value.__repr__)()

    def kind(name):
        listed = ",".join(map(spelt, sorted(set(columns[name]) - {None})))
        return {"whole": "integer", "real": "real", "day": "date"}.get(name, f"{{{listed}}}")

    rows = [list(map(spelt, row)) for row in zip(*columns.values(), strict=True)]
    if ending == "sparse.arff":
        rows = [
            ["{" + ",".join(f"{at} {cell}" for at, cell in enumerate(row)) + "}"] for row in rows
        ]
    body = "\n".join(map(", ".join if ending == "dat" else ",".join, rows))
    if ending == "isf":
        head = "+ whole: (integer)\n+ real: (continuous)\n+ class: [p, q]\n"
        return f"**ATTRIBUTES\n{head}**EXAMPLES\n{body.replace(',', ' ')}\n**END"
    return (
        "".join(f"@attribute {spelt(name)} {kind(name)}\n" for name in columns) + f"@data\n{body}"
    )


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize(
    "ending",
    [
        "csv",
        "de.csv",
        "tsv.gz",
        "data",
        "tab",
        "xlsx",
        "parquet",
        "arff",
        "sparse.arff",
        "dat",
        "isf",
    ],
)
def test_random_tables_come_back_equal(tmp_path, ending, seed):
    columns = random_columns(np.random.default_rng(seed), [6, 12, 40, 250, 600][seed])
    if ending == "isf":
        columns = {name: columns[name] for name in ("whole", "real", "class")}
    frame, path = pl.DataFrame(columns), tmp_path / f"t.{ending}"
    if ending == "xlsx":
        workbook(tmp_path, [frame.columns, *frame.rows()])
    elif ending == "parquet":
        frame.write_parquet(path)
    elif ending.endswith(("arff", "dat", "isf")):
        path.write_text(declared(columns, ending), encoding="utf-8")
    else:
        separator = {"de.csv": ";", "tsv.gz": "\t", "tab": "\t"}.get(ending, ",")
        text = frame.write_csv(
            separator=separator, decimal_comma=ending == "de.csv", include_header=ending != "data"
        )
        text = text.replace("\n", "\nc\tc\td\tt\td\n\t\t\t\tclass\n", ending == "tab")
        path.write_bytes((gzip.compress if ending == "tsv.gz" else bytes)(text.encode()))
    table = reducts.read(path)
    found = [*values(table), [table.classes[label] for label in table.labels]]
    assert found == list(columns.values())
