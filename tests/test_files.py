"""A file as people save it gives what a clean one gives, or a message that names the cause."""

import gzip

import pandas as pd
import pyarrow as pa
import pytest
import xlsxwriter

import reducts
from reducts._backend.base import fetch

HEADER = ["Städte", "price", "rooms", "garden", "class"]
ROWS = [
    ["Köln", "1.5", "3", "None", "good"],
    ["Zürich", "", "2", "large", "bad"],
    ["São Paulo", "1200.25", "NA", "?", "good"],
    ["Köln", "-2", "10", "None", "bad"],
    ["Zürich", "0.125", "2", "small", "good"],
    ["Köln", "7", "3", "large", "good"],
]
VALUES = [
    ["Köln", "Zürich", "São Paulo", "Köln", "Zürich", "Köln"],
    [1.5, None, 1200.25, -2, 0.125, 7],
    [3, 2, None, 10, 2, 3],
    ["None", "large", None, "None", "small", "large"],
]


def text(separator=",", decimal=".", end="\n", cell="{}", rows=(HEADER, *ROWS)):
    return "".join(
        separator.join(cell.format(v.replace(".", decimal)) for v in row) + end for row in rows
    )


def values(table):
    encoded = table._stored
    pairs = zip(encoded.encoder.columns, fetch(encoded.codes), strict=True)
    return [[[*column.values(), None][code] for code in codes] for column, codes in pairs]


def opened(tmp_path, content, name="table.csv", **options):
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return reducts.read(tmp_path / name, **options)


VARIANTS = {
    "clean.csv": text(),
    "tabs.tsv": text("\t"),
    "bars.txt": text("|"),
    "ZIPPED.CSV.GZ": gzip.compress(text().encode()),
    "semicolons.csv": text(";", ","),
    "quoted-commas.csv": text(",", ",", cell='"{}"'),
    "thousands.csv": text(";", ",").replace("1200", "1.200"),
    "currency.csv": text().replace("1200.25", '"$1,200.25"').replace("-2", "(2)"),
    "announced.csv": "sep=;\n" + text(";"),
    "bom.csv": text().encode("utf-8-sig"),
    "utf-16.txt": text("\t", end="\r\n").encode("utf-16"),
    "windows.csv": text(end="\r\n").encode("cp1252"),
    "mac.csv": text(end="\r"),
    "title.csv": "Houses, as of May\n\n" + text(),
    "padded-title.csv": "Houses,,,,\nExported,2024-05-01,,,\n,,,,\n" + text(),
    "wide-title.csv": "Houses,wave 2,May,2024 edition,draft\n\n" + text(),
    "comment.csv": "# exported, by me, in May, by hand, twice\n" + text(),
    "margin.csv": "".join(f",{line}\n" for line in text().splitlines()),
    "blank-rows.csv": "\n" + text(end="\n\n") + ",,,,\n  \n",
    "trailing.csv": text(end=",,\n"),
    "trailing-in-body.csv": text(rows=[HEADER]) + text(end=",\n", rows=ROWS),
    "spaces.csv": text(cell=" {}\u00a0 "),
    "spaces-and-quotes.csv": text(", ", cell='"{}"'),
    "joined.csv": text(rows=[HEADER, *ROWS[:3], HEADER, *ROWS[3:]]),
    "spellings.csv": text().replace("Köln,-2", "ko\u0308ln.,-2").replace("Köln,7", "Köln,\uff17"),
    "error-cell.csv": text().replace("NA", "#DIV/0!"),
    "no-final-newline.csv": text().rstrip(),
}


@pytest.mark.parametrize("name", VARIANTS)
def test_variants_of_one_table(tmp_path, name):
    table = opened(tmp_path, VARIANTS[name], name)
    assert ([*table.names, table.target], values(table), table.classes) == (
        HEADER,
        VALUES,
        ("bad", "good"),
    )


def test_a_workbook_with_a_title_and_a_second_sheet(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "book.xlsx", {"strings_to_numbers": True}) as book:
        book.add_worksheet("cover").write(0, 0, "Report")
        sheet = book.add_worksheet()
        sheet.write(0, 0, "Houses")
        for at, row in enumerate([HEADER, *ROWS[:2], [], *ROWS[2:]]):
            sheet.write_row(at + 2, 1, row)
        other = book.add_worksheet("tiny")
        for at, row in enumerate([["a", "d"], [1.25e-13, 0], [1.5e-13, 1]]):
            other.write_row(at, 0, row)
    assert values(reducts.read(tmp_path / "book.xlsx", sheet=1)) == VALUES
    with pytest.raises(ValueError, match=r"several sheets.*\('Sheet2', 'tiny'\)"):
        reducts.read(tmp_path / "book.xlsx")
    assert values(reducts.read(tmp_path / "book.xlsx", sheet="tiny")) == [[1.25e-13, 1.5e-13]]
    with pytest.raises(ValueError, match=r"no sheet 'big'.*'tiny'"):
        reducts.read(tmp_path / "book.xlsx", sheet="big")


def test_what_pandas_saves_with_its_index(tmp_path):
    frame = pd.DataFrame({"a": [1, 2] * 5, "d": ["x", "y"] * 5}, index=[*range(9), 20])
    frame.to_parquet(tmp_path / "t.parquet")
    frame.to_csv(tmp_path / "t.csv")
    frame.to_csv(tmp_path / "like-r.txt", sep=" ", index_label=False)
    for held in (pd.read_csv(tmp_path / "t.csv"), pa.Table.from_pandas(frame)):
        assert reducts.Table(held, target="d").names == ("a",)
    for name in ("t.parquet", "t.csv", "like-r.txt"):
        table = reducts.read(tmp_path / name)
        assert (table.names, table.target) == (("a",), "d")


def test_numeric_categories_in_parquet_get_no_false_order(tmp_path):
    frame = pd.DataFrame({"n": pd.Categorical([3, 2, 1], [3, 2, 1], ordered=True), "d": [0, 1, 2]})
    frame.to_parquet(tmp_path / "t.parquet")
    with pytest.raises(ValueError, match="'n' has no order"):
        reducts.quality(reducts.read(tmp_path / "t.parquet"))
    assert reducts.quality(reducts.read(tmp_path / "t.parquet", order={"n": [3, 2, 1]})) == 1


def test_cells_merged_down_a_column(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "book.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row(1, 1, ["town", "d"])
        sheet.merge_range(2, 1, 4, 1, "Bonn")
        sheet.write_column(2, 2, [0, 1, 0, 1])
    assert values(reducts.read(tmp_path / "book.xlsx")) == [["Bonn", "Bonn", "Bonn", None]]


def test_truth_values_keep_their_names(tmp_path):
    table = opened(tmp_path, "a,d\n1,True\n2,False\n", order={"d": ["True", "False"]})
    assert repr(table.classes) == "(True, False)"


def test_cells_far_down_count_like_the_first(tmp_path):
    table = opened(tmp_path, "a,b,d\n" + "1,1,x\n" * 500 + "NA,2.5,y\n")
    assert [column[-2:] for column in values(table)] == [[1, None], [1, 2.5]]


def test_codes_keep_their_spelling(tmp_path):
    content = "zip,icd,ok,d\n01234,1.1,TRUE,x\n1234,1.10,false,y\n"
    assert values(opened(tmp_path, content, nominal="icd")) == [
        ["01234", "1234"],
        ["1.1", "1.10"],
        [True, False],
    ]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("t.csv", "", "no table"),
        ("t.csv", "a,d\n", "no rows"),
        ("t.csv", "a,a,d\n1,2,x\n", "named 'a'"),
        ("t.csv", "a,d\n1,x\n2,\n", "'d' is missing"),
        ("t.csv", "a,d\n1,x\n2,y\n1,5,x\n", "column 3 has values.*no name"),
        ("t.csv", "a,d\n" + "1,x\n" * 300 + "1,5,x\n", "line 302 has 3 cells"),
        ("t.csv", text(rows=ROWS * 2), "looks like data.*header=False"),
        ("t.data", text(), "looks like column names.*header=True"),
        ("t.csv", "a;d\n1.234;x\n987;y\n", "'1.234', which could be a decimal.*decimal="),
        ("t.csv", "a;d\n1.5;x\n2,5;y\n", "mixes decimal marks"),
        (
            "t.csv",
            "a,d\n" + "".join(f"{i}.5,x\n" for i in range(9)) + "12kg,y\n",
            "row 10 has '12kg'",
        ),
        ("t.csv", "a,d\nAa,x\nAA,y\n", "both 'AA' and 'Aa'.*nominal"),
        ("t.dat", "@attribute a real\n@attribute d real\n@inputs b\n@data\n1,2\n", "names 'b'"),
        ("t.csv", "a,d\n1,Aaa\n2,AAA\n", "both 'AAA' and 'Aaa'"),
        ("t.csv", "a,d\n$1,x\n€1,y\n", "mixes units"),
        ("t.csv", "a,d\n50%,x\n0.5,y\n", "mixes units"),
        (
            "t.csv",
            text(rows=[HEADER, ["name", "EUR", "count", "size", "label"], *ROWS]),
            "rows 1 and 2",
        ),
        (
            "t.csv",
            text(rows=[HEADER, *ROWS, ["Total", "9", "20", "", "6"]]),
            "row 7 holds the sum",
        ),
        ("t.csv", 'a,b,d\n1,"u,x\n2,v,y\n3,w",x\n', "data row 1.*whole rows"),
        ("t.csv.gz", "a,d\n", "cannot read"),
        ("t.xlsx", "a,d\n", "not a readable workbook"),
        ("t.parquet", "a,d\n", "cannot read"),
        ("t.pdf", "a,d\n", "ending"),
        ("t.arff", "@attribute a real\n", "no @data"),
        (
            "t.arff",
            "@attribute a real\n@attribute d real\n@data\n1,2\n3\n",
            "line 5 does not hold 2 values",
        ),
        ("t.isf", "**ATTRIBUTES\n", r"no \*\*EXAMPLES"),
    ],
)
def test_what_cannot_be_read_is_named(tmp_path, name, content, message):
    with pytest.raises(ValueError, match=message):
        opened(tmp_path, content, name)


def test_options_settle_what_is_ambiguous(tmp_path):
    assert values(opened(tmp_path, "a;d\n1.234;x\n987;y\n", decimal=",")) == [[1234, 987]]
    assert values(opened(tmp_path, text(rows=ROWS), header=False)) == VALUES
    assert len(opened(tmp_path, "0,1,x\n" + "1,1,y\n0,0,x\n" * 4, "t.data")) == 9
    assert opened(tmp_path, "цена,d\n1,x\n".encode("cp1251"), encoding="cp1251").names == ("цена",)


def test_arff_quotes_comments_and_sparse_rows(tmp_path):
    content = r"""% a comment
        @RELATION r
        @ATTRIBUTE 'the town' {'a, b', "it's", c}
        @attribute n NUMERIC
        @attribute d{no,yes}
        @DATA
        'a, b', 1, yes % why
        'it\'s',?,no
        {1 2.5, 2 yes}
        {0 c}
    """
    table = opened(tmp_path, content, "t.arff")
    assert (table.names, table.classes) == (("the town", "n"), ("no", "yes"))
    assert values(table) == [["a, b", "it's", "a, b", "c"], [1, None, 2.5, 0]]


def test_keel_names_its_inputs_and_output(tmp_path):
    head = "@attribute d {a,b}\n@attribute skip real[0,1]\n@attribute x integer [0, 9]\n"
    table = opened(
        tmp_path, head + "@inputs x\n@outputs d\n@data\na, 0, 1\nb, 1, <null>\n", "t.dat"
    )
    assert (table.names, table.target, values(table)) == (("x",), "d", [[1, None]])


def test_isf_directions(tmp_path):
    content = """**ATTRIBUTES
        + grade: [low, high]
        + debt: (continuous)
        + size: [small, big]
        + town: [a, b]
        - note: (integer)
        decision: grade
        **PREFERENCES
        grade: gain
        debt: cost
        size: gain
        town: none
        **EXAMPLES
        high 1.0 big a 5
        low  2.0 small a 6
        low  ? small b 7
        **END"""
    table = opened(tmp_path, content, "t.isf")
    assert (table.names, table.classes) == (("debt", "size", "town"), ("low", "high"))
    assert reducts.dominance_sums(table).tolist() == [[2, 1], [0, 1]]
    assert reducts.read(tmp_path / "t.isf", ignore="town").names == ("debt", "size")


@pytest.mark.parametrize(
    ("name", "rows", "attributes", "classes", "missing"),
    [
        ("vote.arff", 435, 16, 2, 392),
        ("labor.arff", 57, 16, 2, 326),
        ("InstancesTest.arff", 21, 5, 2, 8),
        ("wisconsin.dat", 699, 9, 2, 16),
        ("cleveland.dat", 303, 13, 5, 6),
        ("breast-cancer-wisconsin.data", 699, 10, 2, 16),
        ("glass.data", 214, 9, 6, 0),
        ("windsor.isf", 546, 10, 4, 0),
        ("windsor-mv.isf", 546, 10, 4, 205),
    ],
)
def test_published_files(data, name, rows, attributes, classes, missing):
    # This sample has no decision, and its sparse rows leave two texts unstated.
    table = reducts.read(data / "raw" / name, target="NominalAtt1" if "Instances" in name else None)
    gaps = sum(column.count(None) for column in values(table))
    assert (len(table), len(table.names), len(table.classes), gaps) == (
        rows,
        attributes,
        classes,
        missing,
    )


def test_every_public_csv_reads_as_pandas_reads_it(data, public):
    for path in data.glob("*.csv*"):
        if not path.with_name(path.name.partition(".")[0] + ".order.json").exists():
            assert values(reducts.read(path)) == values(public(path.name.partition(".csv")[0])), (
                path
            )


def test_formats_agree_and_identifiers_stay_out(data):
    assert reducts.fsdh(reducts.read(data / "raw/vote.arff")) == reducts.fsdh(
        reducts.read(data / "vote.csv")
    )
    for name, identifier in (("zoo.csv", "animal"), ("raw/glass.data", "x0")):
        result = reducts.fsdh(reducts.read(data / name))
        assert (result.identifiers, 0 in result.indices, result.is_reduct) == (
            (identifier,),
            False,
            True,
        )


@pytest.mark.parametrize("cell", ["07", " 07", "\t07", '"07"'])
def test_a_padded_code_far_down_a_file_stays_apart(tmp_path, cell):
    (path := tmp_path / "codes.csv").write_text("a,y\n" + "7,p\n8,q\n" * 150 + f"{cell},q\n")
    assert set(reducts.read(path).to_frame()["a"]) == {"07", "7", "8"}
