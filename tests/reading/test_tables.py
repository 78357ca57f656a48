"""Tables as people save them."""

import bz2
import gzip
import io
import lzma
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest

import mlrules
from mlrules.reading.checks.leakage import deciding_columns
from mlrules.reading.loading import load_files
from mlrules.reading.options import ReadingOptions
from tests.support import short_id, write

LAST = {"last": 1}


def column(tmp_path, cells, separator=";", **columns):
    """The kind and the cells that these are read as."""
    rows = [f"x{separator}y\n", *(f'"{cell}"{separator}{row % 2}\n' for row, cell in enumerate(cells))]
    table = mlrules.load(write(tmp_path / "d.csv", "".join(rows)), LAST, columns=columns, encoding="utf-8").table
    return table.features[0].kind, table.strings(0).tolist()


@pytest.mark.parametrize(
    ("cells", "kind", "expected"),
    [
        (["1,5", "1.234,5", "1.234"], "numeric", ["1.5", "1234.5", "1234"]),
        (["1.5", "1,234.5", "1,234"], "numeric", ["1.5", "1234.5", "1234"]),
        (["1 234,5", "1\u202f000", "1'000"], "numeric", ["1234.5", "1000", "1000"]),
        (["−1", "(2)", "3-", "+4", "５", "1e3"], "numeric", ["-1", "-2", "-3", "4", "5", "1000"]),
        (["12 %", "3,5%"], "numeric", ["12", "3.5"]),
        (["$1,200.50", "-$3"], "numeric", ["1200.5", "-3"]),
        (["1", "NA", "n/a", "", "?", "#N/A", "NaN", "-"], "numeric", ["1", *[""] * 7]),
        (["NA", "DE", "", "None"], "nominal", ["NA", "DE", "", "None"]),
        (["Mail", "mail ", " mail", "Aa", "AA"], "nominal", ["mail", "mail", "mail", "Aa", "AA"]),
        (["1 kg", "2 lb", "3 t"], "nominal", ["1 kg", "2 lb", "3 t"]),
        (["1.2.10", "2.0.1"], "nominal", ["1.2.10", "2.0.1"]),
        (["01/02/2024", "13/02/2024"], "date", ["2024-02-01", "2024-02-13"]),
        (["01/02/2024", "2/13/24"], "date", ["2024-01-02", "2024-02-13"]),
        (
            ["01.02.2024", "5 Mar 2024", "March 6, 2024", "2024/3/7"],
            "date",
            ["2024-02-01", "2024-03-05", "2024-03-06", "2024-03-07"],
        ),
        (["2024-03-01T10:00+02:00", "2024-03-01 8:30 PM"], "date", ["2024-03-01 08:00:00", "2024-03-01 20:30:00"]),
    ],
)
def test_cells(tmp_path, cells, kind, expected):
    assert column(tmp_path, cells) == (kind, expected)


@pytest.mark.parametrize(
    ("cells", "message", "remedy", "expected"),
    [
        (["1.234", "5.678"], "line 2: .*two ways", "decimal_comma", ["1234", "5678"]),
        (["7", "1,234"], "line 3: .*two ways", "decimal_point", ["7", "1234"]),
        (["01/02/2024", "03/04/2024"], "two ways", "month_first", ["2024-01-02", "2024-03-04"]),
        (["1", "2", "3+"], "line 4: column 'x' has '3\\+' where numbers", "nominal", ["1", "2", "3+"]),
        (["1.5", "2.5", "3,5"], "line 4: .*one style", "nominal", ["1.5", "2.5", "3,5"]),
        (["1", "2", "inf"], "line 4: .*'inf'", "nominal", ["1", "2", "inf"]),
        (
            ["2024-01-01", "2024-01-02", "2024-02-30"],
            "line 4: .*dates",
            "nominal",
            ["2024-01-01", "2024-01-02", "2024-02-30"],
        ),
    ],
)
def test_doubtful_cells_are_refused_with_a_remedy_that_works(tmp_path, cells, message, remedy, expected):
    with pytest.raises(mlrules.InputError, match=message):
        column(tmp_path, cells)
    assert column(tmp_path, cells, x=remedy)[1] == expected


def test_one_column_settles_the_decimal_mark_of_another(tmp_path):
    assert mlrules.load(write(tmp_path / "d.csv", "a;b;y\n1.234;0,5;1"), LAST).X.tolist() == [[1234, 0.5]]
    assert column(tmp_path, ["1.234"], separator=",")[1] == ["1.234"]


CLEAN = "size,colour,y\n1.5,red,1\n2,blue,0\n3,red,1\n"


def zipped(content, name="d.csv"):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as file:
        file.writestr(name, content)
        file.writestr("__MACOSX/._d.csv", "")
    return archive.getvalue()


@pytest.mark.parametrize(
    "content",
    [
        *(CLEAN.replace(",", separator) for separator in ("\t", ";", "|", " ", ", ")),
        *(CLEAN.replace("\n", end) for end in ("\r\n", "\r", ",\n", "\n\n", "\n,,\n")),
        *(CLEAN.encode(encoding) for encoding in ("utf-8-sig", "utf-16", "utf-32")),
        *(pack(CLEAN.encode()) for pack in (gzip.compress, bz2.compress, lzma.compress, zipped)),
        "sep=;\n" + CLEAN.replace(",", ";"),
        "Export\nMade:,2024-03-01\n\n" + CLEAN + "Total,,2\n\nSource: our own records\n",
        CLEAN.replace("size,colour", ' size ,"colour\u00a0"').replace(
            "2,blue,0", "size,x\n".replace("size,x\n", '"2" ,blue,0')
        ),
        CLEAN.replace("3,red", "size,colour,y\n3,red"),
        ",size,colour,y\n0,1.5,red,1\n1,2,blue,0\n2,3,red,1\n",
    ],
    ids=short_id,
)
def test_the_same_table(tmp_path, content):
    (tmp_path / "d.csv").write_bytes(content.encode() if isinstance(content, str) else content)
    clean = mlrules.load(write(tmp_path / "clean.csv", CLEAN), LAST)
    assert mlrules.load(tmp_path / "d.csv", {"names": ["Y"]}).digest == clean.digest


@pytest.mark.parametrize(("last", "n_rows"), [("Total,30,1", 3), ("Total,,", 3), ("Sum,30.1,1", 3), ("Total,5,1", 4)])
def test_a_total_is_told_from_a_category_of_that_name(tmp_path, last, n_rows):
    data = mlrules.load(write(tmp_path / "d.csv", f"shop,litres,y\nBP,12,0\nShell,10,1\nBP,8,0\n{last}\n"), LAST)
    assert len(data) == n_rows
    assert "line 5" in data.notices[0]


def test_a_padded_identifier_gets_one_notice(tmp_path):
    data = mlrules.load(write(tmp_path / "d.csv", "case_id,x,y\n001,1,0\n002,1,1\n003,2,0\n"), LAST)
    assert data.notices == ("column 'case_id' was left out: it is an identifier",)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("a,y\n", "no rows below"),
        ("1.5,0,1\n2,1,1\n", "line 1 holds values"),
        ("a,b,y\n1,2,1\n3,1\n", "line 3: expected 3 values, found 2"),
        ("a,b,y\n1,2,1\n3,x,z,1\n4,4,0\n", "line 3: expected 3 values, found 4"),
        ('a,y\n1,1\n"2,0\n3,1\n', "line 3: a quote"),
        ("a,y\n1,1\n2,\n3,0\n4,0\n5,1\n", "line 3: label 'y' is missing"),
        ("a,y,y\n1,1,0\n", "several columns have the label's name"),
    ],
)
def test_broken_tables(tmp_path, text, message):
    with pytest.raises(mlrules.InputError, match=message):
        mlrules.load(write(tmp_path / "d.csv", text), {"names": ["y"]})


@pytest.mark.parametrize("cells", [["a, b", "b"], ["a;b", "b;"], ["a|b", "b"], ["['a', 'b']", '[""b""]']])
def test_tag_lists(tmp_path, cells):
    data = mlrules.load(write(tmp_path / "d.csv", 'x,t\n1,"{}"\n2,"{}"\n3,[]'.format(*cells)), {"tag_column": "t"})
    assert (data.label_names, data.Y.tolist()) == (("a", "b"), [[1, 1], [0, 1], [0, 0]])


def test_what_is_left_out_and_warned_of(tmp_path):
    y = np.arange(30) % 2
    frame = pd.DataFrame({"CaseID": range(30), "code": [f"c{i}" for i in range(30)], "age": range(30)})
    frame = frame.assign(note=[f"this is note {i}" for i in range(30)], leak=np.where(y, "shut", "open"), y=y)
    frame.to_csv(tmp_path / "d.csv", index=False, header=[*frame.columns[:2], "leak", *frame.columns[3:]])
    data = mlrules.load(tmp_path / "d.csv", LAST)
    assert data.left_out == {"CaseID": "an identifier", "code": "an identifier"}
    assert data.feature_names == ("leak", "note", "leak (2)")
    assert deciding_columns(data) == {"leak (2)": ["y"]}
    assert mlrules.load(tmp_path / "d.csv", LAST, columns={"caseid": "numeric", "leak": "ignore"}).feature_names == (
        "CaseID",
        "note",
        "leak (2)",
    )


def test_sheets_and_formulas(tmp_path):
    book, path = openpyxl.Workbook(), tmp_path / "b.xlsx"
    book.active.append(["Read me"])
    for title, value in {"first": 1.234, "second": "=1+1"}.items():
        sheet = book.create_sheet(title)
        sheet.append(["x", "text", "y"])
        sheet.append([value, "0,5", True])
        book.save(path)
        if title == "first":
            assert mlrules.load(path, LAST).X.tolist() == [[1.234, 0.5]]
    with pytest.raises(mlrules.InputError, match="adding #first"):
        mlrules.load(path, LAST)
    with pytest.raises(mlrules.InputError, match="cell A2 holds a formula"):
        mlrules.load(f"{path}#second", LAST)


def test_training_and_test_files_are_aligned_by_name(tmp_path):
    paths = [write(tmp_path / "a.csv", "c,n,t\nred,1,p\nx7,2,p"), write(tmp_path / "b.csv", "n,c,t\n3,7,q\n4,red,p")]
    X, Y = load_files("d", paths, ReadingOptions({"tag_column": "t"})).to_frames()
    assert X.to_dict("list") == {"c": ["red", "x7", "7", "red"], "n": [1, 2, 3, 4]}
    assert Y.to_dict("list") == {"p": [1, 1, 0, 1], "q": [0, 0, 1, 0]}
    paths = [write(tmp_path / "a.txt", "0 1:1 2:2"), write(tmp_path / "b.txt", "1 3:5 1:4")]
    data = load_files("d", paths, ReadingOptions())
    assert (data.X.toarray().tolist(), data.Y.tolist()) == ([[1, 2, 0], [4, 0, 5]], [[1, 0], [0, 1]])


def test_a_workbooks_percentages_and_padded_codes_read_as_in_its_csv_export(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["rate", "zip", "y"])
    book.active.append([0.07, 1234, 1])
    book.active["A2"].number_format, book.active["B2"].number_format = "0%", "00000"
    book.save(tmp_path / "b.xlsx")
    paths = (tmp_path / "b.xlsx", write(tmp_path / "d.csv", "rate,zip,y\n7%,01234,1"))
    assert len({mlrules.load(path, LAST, columns={"zip": "nominal"}).digest for path in paths}) == 1


def test_placeholders_and_leading_zeros_get_a_notice(tmp_path):
    data = mlrules.load(write(tmp_path / "d.csv", "x,t\n01,a\n\n02,none\n03,-"), {"tag_column": "t"})
    assert (data.label_names, data.Y.ravel().tolist()) == (("a",), [1, 0, 0])
    assert all(words in "".join(data.notices) for words in ("no tags: '-', 'none'", "leading zeros"))


@pytest.mark.parametrize(
    ("word", "encoding"),
    [
        ("故障", "utf-8"),
        ("problème de facturation", "cp1252"),
        ("Größe", "cp1252"),
        ("Ошибка оплаты", "cp1251"),
        ("支払いの問題", "cp932"),
    ],
)
def test_encodings(tmp_path, word, encoding):
    rows = "".join(f"T{row},{row * 7.3:.1f},{word}\r\n" for row in range(10))
    (tmp_path / "d.csv").write_bytes(f"id,amount,kind\r\n{rows}".encode(encoding))
    assert mlrules.load(tmp_path / "d.csv", {"tag_column": "kind"}).label_names == (word,)


def test_utf_16_without_a_mark_is_read_once_it_is_named(tmp_path):
    (tmp_path / "d.csv").write_bytes(CLEAN.encode("utf-16-le"))
    with pytest.raises(mlrules.InputError, match="encoding="):
        mlrules.load(tmp_path / "d.csv", LAST)
    assert mlrules.load(tmp_path / "d.csv", LAST, encoding="utf-16-le").feature_names == ("size", "colour")


def test_two_digit_years_of_birth_lie_in_the_past():
    frame = pd.DataFrame({"date of birth": ["25/12/55", "13/01/02"], "y": [0, 1]})
    assert mlrules.load(frame, LAST).to_frames()[0]["date of birth"].dt.year.tolist() == [1955, 2002]
