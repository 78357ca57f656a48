import openpyxl
import pytest

import mlrules
from mlrules.reading.formats.choice import read_source
from mlrules.reading.formats.sheets import workbook


class PublicOnly:
    """A sheet as it would be after openpyxl renamed its private attributes."""

    def __init__(self, sheet):
        self.sheet = sheet

    def __getattr__(self, name):
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(self.sheet, name)


def test_formulas_are_found_on_the_chosen_sheet_without_private_names(tmp_path, monkeypatch):
    book = openpyxl.Workbook()
    for title, cell in (("plain", 2), ("R&D", "=1+1")):
        sheet = book.create_sheet(title, 0)
        for row in (["x", "y"], [1, 0], [cell, 1]):
            sheet.append(row)
    book.save(tmp_path / "book.xlsx")
    sheets = openpyxl.Workbook.worksheets.fget
    monkeypatch.setattr(openpyxl.Workbook, "worksheets", property(lambda book: list(map(PublicOnly, sheets(book)))))
    assert len(mlrules.load(tmp_path / "book.xlsx#plain", {"last": 1})) == 2
    with pytest.raises(mlrules.InputError, match="cell A3 holds a formula"):
        mlrules.load(tmp_path / "book.xlsx#R&D", {"last": 1})


def read_sheet_of(tmp_path, rows, merged=(), number_format=None):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    for area in merged:
        book.active.merge_cells(area)
    if number_format:
        book.active["A2"].number_format = number_format
    book.save(tmp_path / "book.xlsx")
    source = read_source(tmp_path / "book.xlsx")
    return {name: source.cells(name).strings().tolist() for name in source.names}


@pytest.mark.parametrize(
    ("number_format", "shown"),
    [
        ("0%", "25.0%"),
        ("0.0%_);[Red](0.0%)", "25.0%"),
        ('0%;-0%;"-"', "25.0%"),
        ('0" "%" a year"', "25.0%"),
        ("0.0\\ %;@", "25.0%"),
        ("0.00\\%", "0.25%"),
        ('0.00" %"', "0.25%"),
        ("0.00_%", "0.25"),
    ],
)
def test_percent_formats(tmp_path, number_format, shown):
    assert read_sheet_of(tmp_path, [["x", "y"], [0.25, 1]], number_format=number_format)["x"] == [shown]


def test_merged_cells_fill_the_data_but_not_titles(tmp_path):
    rows = [["Report"], ["x", "labels"], [None, "a", "b"], [1, "yes"], [2, "no", "yes"], [3, None, "no"]]
    assert read_sheet_of(tmp_path, rows, ["A1:C1", "A2:A3", "B2:C2", "B4:C4", "B5:B6"]) == {
        "x": ["1", "2", "3"],
        "a": ["yes", "no", "no"],
        "b": ["yes", "yes", "no"],
    }


def test_cells_merged_for_their_looks_add_no_rows_or_columns(tmp_path):
    rows = [["x", "tags"], [1, "a"], [], [2, "b_x000D__x000A_c_x0041_"]]
    assert read_sheet_of(tmp_path, rows, ["B1:C1", "A2:A3", "B2:C3", "B4:C4"]) == {
        "x": ["1", "2"],
        "tags": ["a", "b\nc_x0041_"],
    }


def test_too_many_rows_are_counted_and_not_read(tmp_path, monkeypatch):
    monkeypatch.setattr(workbook, "_MOST_ROWS", 60)
    with pytest.raises(mlrules.InputError, match=r"too many rows for a worksheet: .* at least 100$"):
        read_sheet_of(tmp_path, [["a", "y"]] + [[1, 0]] * 99)
