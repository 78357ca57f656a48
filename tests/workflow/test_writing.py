"""Predictions read back as they were written."""

import arff
import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mlrules.base.errors import InputError
from mlrules.base.tables import csv_text, csv_text_by_column
from mlrules.reading.content import Content
from mlrules.reading.formats.arff.rows import read_arff
from mlrules.workflow.writing import as_list, write_table

AWKWARD = [
    "it's", 'say "a"', '"', "'a'", "a,b", "5%", "%", "a\nb", "a\r\nb", "a\tb", " a ", "?", "", "{0 a}", "{a}", "}",
    "a\\", "a\\n b", "\\'", "\x00", "\x1b", "\x1f", "größe", "a\u2028b", "@data", "plain",
]  # fmt: skip


def as_arff(tmp_path, columns):
    write_table(tmp_path / "out.arff", [columns])
    return (tmp_path / "out.arff").read_bytes().decode()


def test_awkward_names_read_back(tmp_path):
    text = as_arff(tmp_path, [(name, [1]) for name in AWKWARD])
    assert read_arff(Content(text.encode())).names == AWKWARD


def test_awkward_values_read_back_here_and_in_liac_arff(tmp_path):
    text = as_arff(tmp_path, [("id", AWKWARD), ("score", [0.25] * len(AWKWARD))])
    assert read_arff(Content(text.encode())).as_table().strings(0).tolist() == AWKWARD
    assert arff.loads(text)["data"] == [[value, 0.25] for value in AWKWARD]


COLUMNS = [("id", ["007", '=a\n"é"\u2028', "c"]), ("a", [0, 1, 1]), ("a score", [0.25, 1.0, 0.5])]
READERS = {".jsonl": lambda path: pd.read_json(path, lines=True, dtype=False), ".parquet": pd.read_parquet}


@pytest.mark.parametrize("suffix", READERS)
def test_records_read_back(tmp_path, suffix):
    write_table(tmp_path / f"out{suffix}", [COLUMNS])
    assert READERS[suffix](tmp_path / f"out{suffix}").to_dict("list") == dict(COLUMNS)


def test_a_workbook_shows_what_xml_cannot_hold(tmp_path):
    write_table(tmp_path / "out.xlsx", [[("note", ["a\uffffb\x01", "y" * 32767])]])
    cells = [row[0] for row in openpyxl.load_workbook(tmp_path / "out.xlsx").active.values]
    assert cells == ["note", r"a\uffffb\x01", "y" * 32767]


@pytest.mark.parametrize("cells", [["y" * 32768], ["😂" * 20_000], [0] * 2**20], ids=["long", "wide", "many"])
def test_what_a_workbook_would_cut_is_refused(tmp_path, cells):
    with pytest.raises(InputError, match="worksheet"):
        write_table(tmp_path / "out.xlsx", [[("note", cells)]])
    assert not list(tmp_path.iterdir())


@given(st.lists(st.text("a ,\t\"'\n\r=-@1é", max_size=4), min_size=1, max_size=6), st.sampled_from(",\t"))
def test_writing_by_column_gives_what_the_csv_module_writes(texts, separator):
    flags = np.arange(len(texts), dtype=np.uint8) % 2
    scores = np.resize([0.0, -0.0, 1e-05, 0.25, np.nan], len(texts))
    for columns in ([texts], [flags], [flags, texts, flags, 1 - flags, scores, scores.tolist()]):
        rows = zip(*map(as_list, columns), strict=True)
        assert csv_text_by_column(columns, separator) == csv_text(rows, separator)
