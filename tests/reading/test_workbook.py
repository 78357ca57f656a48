import openpyxl
import pytest

import mlrules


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
