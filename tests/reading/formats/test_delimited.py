"""CSV is read as Python's own reader writes it, whatever the size of the pieces and however numbers are converted."""

import csv
import io
import random
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mlrules.base.errors import InputError
from mlrules.reading import content
from mlrules.reading.cells import bulk as bulk_cells
from mlrules.reading.columns.typed import parse_columns, settle_columns
from mlrules.reading.content import Content
from mlrules.reading.formats.sheets import delimited
from mlrules.reading.options import ReadingOptions
from tests.support import seeds

KINDS = [
    ["1.5", "-2", "0.25", "1e3", "+4", "007", ".5", "-0", " 3 "],
    ["1.234", "12.500", "7", "-3.000"],
    ["1,5", "1,234", "-12,500", "7", "0,125", "2,5e-3"],
    ["2024-02-29", "1999-12-31 23:59", "2024-03-01T10:00:01.25Z", "1700-01-01T00:00:00"],
    ["mail", "Mail", "é", "two\nlines", "a,b;c\td", 'say "hi"', "日本"],
]
BLANKS = ["", "NA", "?", "n/a", "#DIV/0!", "-", "nan"]
ODD = [
    "inf", "1e999", "1_0", "+-1", "0x10", "5.", "2023-02-29", "3 kg", "Total", "---", "```", "\ufeff1", "\u00a0",
    '24"', '"open', '"a"b', ' "a"', '"a" ', "a note here", "c0", "1.2.3", "１", "1,2,3", "1e", "1d5",
]  # fmt: skip


def awkward_file(rng):
    separator = rng.choice(",,;\t|")
    kinds = rng.choices(KINDS, k=rng.randint(1, 4))
    oddness = rng.choice([0, 0, 0.02, 0.1])

    def cell(kind):
        if rng.random() < oddness:
            return rng.choice(ODD)
        text = rng.choice(BLANKS if rng.random() < 0.15 else kind)
        needs_quotes = any(mark in text for mark in f'{separator}"\n') or rng.random() < 0.1
        return '"' + text.replace('"', '""') + '"' if needs_quotes else text

    header = separator.join(f"c{index}" for index in range(len(kinds)))
    lines = [*rng.choice([[], [], ["A title", ""]]), header]
    for _ in range(rng.choice([1, 5, 12, 60])):
        lines.append(separator.join(map(cell, kinds)))
        if rng.random() < 0.05:
            lines.append(rng.choice(["", separator * (len(kinds) - 1)]))
        if rng.random() < oddness:
            lines.append(rng.choice([header, "-----", " ", lines[-1] + separator]))
    end = rng.choice(["\n", "\r\n"])
    return (rng.choice(["", "\ufeff"]) + end.join(lines) + rng.choice(["", end, end * 2])).encode()


def outcome(data):
    """All that a user could see of the file, column by column, so that one error hides no other."""
    try:
        source = delimited.read_delimited(Content(data))
    except InputError as error:
        return str(error)
    seen = [source.names, list(source.lines), source.blank_lines, source.has_skipped_rows]
    for name in source.names:
        seen.append(source.cells(name).strings().tolist())
        try:
            typing = settle_columns(source, [name], {})
            seen.append((typing, parse_columns(source, typing, {}).X.tobytes()))
        except InputError as error:
            seen.append(str(error))
    return [*seen, source.notices]


def in_bulk(patch, piece_size):
    patch.setattr(delimited, "_PIECE_SIZE", piece_size)
    patch.setattr(delimited, "_PIECE_SIZE_BY_COLUMN", 0)
    patch.setattr(bulk_cells, "_FEW_DISTINCT", 0)


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.integers(0, 2**32), st.sampled_from([20, 200, 10_000]))
def test_pieces_and_bulk_conversion_change_nothing(seed, piece_size):
    data = awkward_file(random.Random(seed))
    careful = outcome(data)
    with pytest.MonkeyPatch.context() as patch:
        in_bulk(patch, piece_size)
        assert outcome(data) == careful


def test_an_ordinary_file_is_read_in_bulk(monkeypatch):
    in_bulk(monkeypatch, 10)
    text = '\ufeffExport\r\nn;day;note\r\n1,5;2024-01-02;"a;\r\nb"\r\n\r\nNA;;24"\r\n2;1970-01-02;c\r\n'
    source = delimited.read_delimited(Content(text.encode()))
    assert list(source.lines) == [3, 6, 7]
    assert source.cells("note").strings().tolist() == ["a;\nb", '24"', "c"]
    assert source.cells("n").as_numbers.by_style["decimal_comma"].tolist() == [1.5, 2]
    assert source.cells("day").as_dates(2068).by_style["day_first"][-1] == 86400
    assert all(isinstance(source.cells(name), bulk_cells._BulkCells) for name in ("n", "day"))


def test_a_large_file_loads_no_pandas(tmp_path):
    rows = (f'{row}.5,2024-01-01 00:{row % 60:02}:{row % 59:02},"{"a," * 20}",{row % 2}\n' for row in range(20_000))
    (tmp_path / "d.csv").write_text("x,time,kind,y\nNA,,b,1\n\n" + "".join(rows))
    code = "import sys, mlrules; mlrules.load('d.csv', {'last': 1}); print({'pandas', 'pyarrow'} & set(sys.modules))"
    result = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True, check=True)
    assert result.stdout == "{'pyarrow'}\n"


@given(seeds, st.sampled_from(",;\t|§ "), st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]), st.booleans())
def test_what_python_writes_is_read_back(seed, separator, quoting, is_wide):
    rng = random.Random(seed)
    words = ["a b", "two\nlines", 'say "hi"', ',;\t|§"', "日本", '24"', "x"]
    rows = [[f"row{row}", *rng.choices(words, k=3)] for row in range(rng.randint(1, 80))]
    text = io.StringIO()
    csv.writer(text, delimiter=separator, quoting=quoting).writerows([["id", "p", "q", "r"], *rows])
    with pytest.MonkeyPatch.context() as patch:
        in_bulk(patch, 50)
        if is_wide:
            patch.setattr(delimited, "_MOST_RESERVED_BYTES", 0)
        source = delimited.read_delimited(
            Content(text.getvalue().encode(), options=ReadingOptions(separator=separator))
        )
    assert [[source.cells(name).cell(row) for name in source.names] for row in range(len(source))] == rows
    assert source.lines[-1] == text.getvalue().count("\n") - "".join(rows[-1]).count("\n")


@pytest.mark.parametrize(
    ("text", "lines", "blank_lines"),
    [
        ("a,b\n1,2\n,\n\n3,4\n,\n\n", [2, 5], [3, 6]),
        ("a\n1\n\n3\n\n", [2, 4], [3]),
        ('a\n1\n3\n""\n', [2, 3], [4]),
        ("a,b,c\n1,2,3\n4,5,6\n,,\nSource: our records,,\n", [2, 3], []),
        ("a,b,\n1,2\n3,4,\n \n5,6\n", [2, 3, 5], []),
    ],
)
def test_which_lines_are_rows(text, lines, blank_lines):
    source = delimited.read_delimited(Content(text.encode()))
    assert (list(source.lines), source.blank_lines) == (lines, blank_lines)


@pytest.mark.skipif(sys.platform != "linux", reason="needs a limit on the address space")
def test_a_wide_file_needs_little_address_space(tmp_path):
    rows = [",".join(random.Random(row).choices("01", k=6000)) for row in range(150)]
    (tmp_path / "d.csv").write_text("\n".join([",".join(f"c{index}" for index in range(6000)), *rows]))
    cap = "import resource; resource.setrlimit(resource.RLIMIT_AS, (2**32, 2**32))"
    code = f"{cap}; import mlrules; mlrules.load('d.csv', {{'last': 1}})"
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, check=True)


def rows_and_notices(read):
    try:
        sources = [source.with_blank_rows() for source in read()]
    except InputError as error:
        return str(error)
    rows = [
        (line, [source.cells(name).cell(row) for name in source.names])
        for source in sources
        for row, line in enumerate(source.lines)
    ]
    last = sources[-1]
    return rows, last.names, last.notices, last.has_skipped_rows, last.usual_style


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.integers(0, 2**32), st.sampled_from([7, 60]))
def test_a_file_that_comes_in_blocks_is_read_as_at_once(seed, size):
    rng = random.Random(seed)
    data = awkward_file(rng) + rng.choice([b"", b"", b"\nTotal,3", b"\nTotal;;\n\nsome note\nand more\n"])
    data = data.replace(b"c1", rng.choice([b"c1", b"c1", b""]))
    data = data.decode().encode(rng.choice(["utf-8", "utf-8", "utf-16", "cp1252"]), "ignore")

    def blocks(size):
        return (data[start : start + size] for start in range(0, len(data), size))

    whole = rows_and_notices(lambda: [delimited.read_delimited(Content(data))])
    with pytest.MonkeyPatch.context() as patch:
        in_bulk(patch, size)
        patch.setattr(content, "_BLOCK_BYTES", size)
        assert rows_and_notices(lambda: delimited.FORMAT.in_pieces(Content(data, blocks=blocks))(None)) == whole
