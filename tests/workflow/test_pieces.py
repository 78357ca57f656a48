"""`predict` and `evaluate` say and write the same whether a file is read at once or in tiny pieces."""

import bz2
import gzip
import io
import random
import zipfile
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from click.testing import CliRunner

from mlrules.base import limits
from mlrules.cli import main
from mlrules.reading import content, pieces
from mlrules.reading.formats import choice
from mlrules.reading.formats.records import parquet
from mlrules.reading.formats.sheets import delimited
from mlrules.workflow import evaluating

HEADER = "id,size,colour,day,note,tags"
PROGRESS = ("Opening", "Checking", "Reading", "Judging", "Explaining", "Applying", "Comparing")
PREDICT = "predict {model} new --explain --scores --keep note"
EVALUATE = "evaluate {model} new --json --rule 1 --against {model} --errors out.csv"


def rows(n_rows, seed=0):
    rng = random.Random(seed)
    made = []
    for row in range(n_rows):
        size, colour, day = rng.randrange(100), rng.choice(["red", "blue", "grün"]), rng.randint(1, 28)
        word = rng.choice(["refund", "hello"])
        holds = {"big": size > 50, "red": colour == "red", "late": day > 14, "money": word == "refund"}
        tags = "|".join(tag for tag in holds if holds[tag] != (seed > 0 and rng.random() < 0.1))
        note = f'"a {word} for you,\n""number"" {row}"'
        made.append([f"r{row}", str(size), colour, f"2024-01-{day:02}", note, tags])
    return made


def text(cells=(), n_rows=30, header=HEADER):
    table = rows(n_rows, seed=1)
    for row, column, cell in cells:
        table[row][HEADER.split(",").index(column)] = cell
    return "\n".join([header, *map(",".join, table), ""])


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pieces")
    (folder / "d.csv").write_text("\n".join([HEADER, *map(",".join, rows(200))]), encoding="utf-8")
    command = ["fit", str(folder / "d.csv"), "--tag-column", "tags", "--output", str(folder / "m.json")]
    result = CliRunner().invoke(main, command)
    assert result.exit_code == 0, result.output
    return folder / "m.json"


@pytest.fixture(autouse=True)
def in_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(command, model):
    result = CliRunner().invoke(main, [word.format(model=model) for word in command.split()], catch_exceptions=False)
    said = [line for line in result.stderr.splitlines() if not line.startswith(PROGRESS)]
    written = Path("out.csv").read_bytes() if Path("out.csv").exists() else None
    return result.exit_code, result.stdout, said, written, "Checking the rows" in result.stderr


def use_pieces(patch, size):
    patch.setattr(choice, "_WHOLE_BYTES", 0)
    patch.setattr(content, "_BLOCK_BYTES", size)
    patch.setattr(delimited, "_PIECE_SIZE", size)
    patch.setattr(delimited, "_PIECE_SIZE_BY_COLUMN", 0)
    patch.setattr(parquet, "_PIECE_ROWS", size // 20)


def same_in_pieces(command, model, data, size=101):
    """What the command says and prints."""
    Path("new").write_bytes(data if isinstance(data, bytes) else data.encode())
    *whole, was_cut = run(command, model)
    assert not was_cut
    Path("out.csv").unlink(missing_ok=True)
    with pytest.MonkeyPatch.context() as patch:
        use_pieces(patch, size)
        *cut, was_cut = run(command, model)
    assert cut == whole
    return "\n".join([*whole[2], whole[1], "in pieces" if was_cut else ""])


def zipped(data):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr("d.csv", data)
    return file.getvalue()


def as_parquet():
    names, *table = [HEADER.split(","), *rows(30, seed=1)]
    columns = dict(zip(names, map(list, zip(*table, strict=True)), strict=True))
    columns["size"] = [None] * 12 + [float(size) for size in columns["size"][12:]]
    columns["tags"] = [list(filter(None, tags.split("|"))) for tags in columns["tags"]]
    pq.write_table(pa.table(columns), file := io.BytesIO(), row_group_size=7)
    return file.getvalue()


FILES = {
    "blank rows": (text().replace("\nr7,", "\n,,,,,\n\nr7,") + ",,,,,\n", "in pieces"),
    "titles and totals": (
        "Export\n\n" + text().replace("\nr9,", f"\n{HEADER}\nr9,") + "Total,5,,,,\n\nSource: our records\n",
        "skipped: line 1, 22, 65, 67",
    ),
    "windows": (text().replace("\n", "\r\n").encode("cp1252"), "the file was read as"),
    "utf-16": (text().encode("utf-16"), "in pieces"),
    "gzip": (gzip.compress(text().encode()), "in pieces"),
    "zip of bzip2": (zipped(bz2.compress(text().encode())), "in pieces"),
    "parquet": (as_parquet(), "in pieces"),
    "unknown values": (text([(3, "colour", "pink"), (25, "colour", "mauve")]), "in pieces"),
    "a late cell settles the style": (text([(2, "size", '"1,234"'), (27, "size", '"1,5"')]), "line 6"),
    "two bad cells": (text([(3, "day", "soon"), (20, "size", "many"), (5, "colour", "")]), "Error: new: line"),
    "a bad cell": (text([(25, "size", "many")]), "line 52: column 'size' has 'many'"),
    "one unit": (text([(25, "size", "3 kg")]), "line 52: column 'size' has '3 kg'"),
    "a bad cell, then a long row": (text([(3, "size", "many"), (25, "tags", "a,b")]), "line 52: expected 6 values"),
    "a long row, then a quote": (text([(3, "tags", "a,b"), (29, "tags", '"a')]), "line 61: a quote is out of place"),
    "cut short": (gzip.compress(text().encode())[:-20], "cannot be unpacked"),
    "no id": (text(header=HEADER.replace("id", "ticket")), "in pieces"),
    "a column is lacking": (text(header=HEADER.replace("size", "other")), "needs the column 'size'"),
}


@pytest.mark.parametrize("command", [PREDICT, EVALUATE], ids=["predict", "evaluate"])
@pytest.mark.parametrize("name", FILES)
def test_pieces_change_nothing(model, name, command):
    data, expected = FILES[name]
    assert expected in same_in_pieces(command, model, data)


def test_tags_are_written_alike(model):
    assert "big; " in same_in_pieces("predict {model} new --as-tags --scores", model, text())


@pytest.mark.parametrize("command", [PREDICT, "evaluate {model} new"])
def test_drift_is_judged_once_on_the_whole_file(model, command):
    far = [(row, "size", str(5000 + row)) for row in range(900)]
    assert same_in_pieces(command, model, text(far[300:], 900), 5000).count("far out of range") == 1
    assert "far out of range" not in same_in_pieces(command, model, text(far[:200], 900), 5000)


def test_rows_that_are_not_yet_tagged_are_left_out(model):
    data = text([(row, "tags", "") for row in (0, 1, 2, 3, 4, 17, 29)])
    assert "not yet tagged" in same_in_pieces(f"{EVALUATE} --blank-tags unknown", model, data)


def test_an_examples_rows_may_be_far_apart(model):
    long = [[*row[:-1], tag] for tag in ("big", "red", "late") for row in rows(30) if tag in row[-1]]
    assert "read as one example" in same_in_pieces(EVALUATE, model, "\n".join([HEADER, *map(",".join, long)]))


@pytest.mark.parametrize("command", [PREDICT, EVALUATE])
def test_rows_in_memory_are_cut_too(model, monkeypatch, command):
    Path("new").write_text(FILES["titles and totals"][0], encoding="utf-8")
    whole = run(command, model)
    monkeypatch.setattr(pieces, "_MOST_AT_ONCE", 29)
    monkeypatch.setattr(evaluating, "_MOST_ROWS", 2)
    assert run(command, model) == (*whole[:-1], True)


def test_the_limits_on_size_do_not_apply(model, monkeypatch):
    Path("new").write_bytes(gzip.compress(text().encode()))
    monkeypatch.setattr(limits, "FILE_BYTES", 100)
    monkeypatch.setattr(limits, "SHEET_CELLS", 100)
    assert run(PREDICT, model)[0] == 2
    use_pieces(monkeypatch, 200)
    assert run(PREDICT, model)[0] == 0


@pytest.mark.parametrize("output", ["out.csv", "out.xlsx", "out.parquet", None])
def test_a_refusal_halfway_writes_nothing(model, monkeypatch, output):
    Path("new").write_text(text(), encoding="utf-8")
    use_pieces(monkeypatch, 200)
    survey = pieces.EncodedRows._survey

    def survey_and_spoil(self, source):
        survey(self, source)
        Path("new").write_text(text([(25, "size", "many")]), encoding="utf-8")

    monkeypatch.setattr(pieces.EncodedRows, "_survey", survey_and_spoil)
    Path(output or "other").write_text("earlier")
    status, printed, said, *_ = run(PREDICT + (f" --output {output} --force" if output else ""), model)
    assert (status, printed) == (2, "")
    assert said[-1].startswith("Error: new: line 52: column 'size' has 'many'")
    assert {path.name: path.read_bytes() for path in Path().iterdir() if path.name != "new"} == {
        output or "other": b"earlier"
    }
