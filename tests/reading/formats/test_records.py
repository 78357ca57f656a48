"""JSON, JSON Lines, Parquet and fastText."""

import gzip
import io
import json
from contextlib import suppress
from datetime import date, datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import mlrules
from mlrules.base import limits
from mlrules.reading.formats.choice import read_source
from tests.support import seeds, short_id

TAGS = {"tag_column": "tags"}
WORDS = ["red", "it's", 'say "hi"', "a, b", "café", "NA", "back\\slash", "東京"]
ROWS = [{"x": 1.5, "tags": ["a"]}, {"x": 2, "tags": ["a", "b"]}, {"tags": ["b"]}, {"x": 4, "tags": []}]


def saved(tmp_path, content, name="d.dat"):
    path = tmp_path / name
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def as_lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def as_parquet(table, **options):
    pq.write_table(table if isinstance(table, pa.Table) else pa.table(table), content := io.BytesIO(), **options)
    return content.getvalue()


def as_xlsx(frame):
    frame.to_excel(content := io.BytesIO(), index=False)
    return content.getvalue()


def columns_of(path, **arguments):
    source = read_source(path, **arguments)
    return {name: source.cells(name).strings().tolist() for name in source.names}


def random_frame(seed):
    rng = np.random.default_rng(seed)
    n = int(rng.integers(4, 12))
    tags = [["a"], ["b"], ["a", "b"], [], ["c d"], ["a", "c d"]]
    frame = pd.DataFrame(
        {
            "size": [1.234, np.nan, *rng.normal(size=n - 2).round(3)],
            "count": rng.integers(-3, 9, n) * 3,
            "word": rng.choice(WORDS, n),
            "day": pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 999, n), "D"),
            "created_at": pd.Timestamp("1999-01-01") + pd.to_timedelta(rng.integers(0, 10**8, n), "s"),
            "tags": [tags[index] for index in [0, 1, *rng.integers(0, len(tags), n - 2)]],
        }
    )
    return frame.set_axis(rng.permutation(2 * n)[:n])  # As after a random split.


WAYS = {
    "csv": lambda frame: frame.to_csv(index=False),
    "xlsx": as_xlsx,
    **{
        f"{orient}-{dates}": lambda frame, orient=orient, dates=dates: frame.to_json(orient=orient, date_format=dates)
        for orient in ("records", "columns", "index", "split")
        for dates in ("iso", "epoch")
    },
    "table": lambda frame: frame.to_json(orient="table", indent=2),
    "lines": lambda frame: frame.to_json(orient="records", lines=True, date_format="iso"),
    "utf-16": lambda frame: frame.to_json(orient="records", lines=True, force_ascii=False).encode("utf-16"),
    "python": lambda frame: json.dumps(frame.to_dict("records"), default=str),  # With NaN.
    "lists": lambda frame: json.dumps(frame.to_dict("list"), default=str),
    "parquet": lambda frame: frame.to_parquet(),
    "parquet-groups": lambda frame: frame.astype({"word": "category", "size": "float32"}).to_parquet(row_group_size=3),
    "parquet-plain": lambda frame: gzip.compress(frame.to_parquet(compression=None, use_dictionary=False), mtime=0),
}
pytestmark = pytest.mark.filterwarnings("ignore:.*epoch")


@pytest.mark.parametrize("way", WAYS)
@given(seeds)
@settings(max_examples=6)
def test_a_table_reads_the_same_however_it_is_saved(tmp_path, way, seed):
    frame = random_frame(seed)
    X, Y = mlrules.load(saved(tmp_path, WAYS[way](frame)), TAGS).to_frames()
    expected = frame.drop(columns="tags").reset_index(drop=True)
    pd.testing.assert_frame_equal(X.astype(expected.dtypes), expected, check_exact=True)
    assert [list(Y.columns[row == 1]) for row in Y.to_numpy()] == frame["tags"].tolist()


_MARKS = st.sampled_from([bytes([mark]) for mark in b'\n,"{}[]:-9e\\_ '] + [b"null", b"[]", b"{}", b"\\ud83d"])
_EDITS = st.lists(st.tuples(st.floats(0, 1), st.integers(0, 3), st.binary(max_size=2) | _MARKS), min_size=1, max_size=3)


@pytest.mark.parametrize("way", ["records-epoch", "columns-iso", "split-iso", "table", "lines", "parquet", "fasttext"])
def test_a_damaged_file_gives_a_data_set_or_an_input_error(tmp_path, way):
    whole = "__label__a one two\n__label__a __label__b three\n" if way == "fasttext" else WAYS[way](random_frame(0))

    @given(_EDITS)
    def check(edits):
        content = whole.encode() if isinstance(whole, str) else whole
        for where, length, new in edits:
            at = int(where * len(content))
            if way == "parquet":  # A shift would only ever spoil its table of contents.
                length = len(new)
            content = content[:at] + new + content[at + length :]
        with suppress(mlrules.InputError):
            data = mlrules.load(saved(tmp_path, content), None if way == "fasttext" else TAGS)
            assert len(data.to_frames()[0]) == len(data.Y) > 0
            assert data.digest

    check()


@pytest.mark.parametrize(
    "content",
    [
        json.dumps({"count": 4, "response": {"docs": ROWS}}),
        json.dumps({"values": [["x", "tags"], *([row.get("x"), row["tags"]] for row in ROWS)]}),
        json.dumps({f"row {number}": row for number, row in enumerate(ROWS)}),
        "\ufeff\n" + as_lines(ROWS).replace("\n", "\r\n\r\n"),
        "".join(json.dumps(row, indent=2) for row in ROWS),
        as_lines({**row, "tags": {tag: int(tag in row["tags"]) for tag in "ab"}} for row in ROWS),
        gzip.compress(json.dumps(ROWS).encode("utf-16-be"), mtime=0),
        as_parquet(pa.Table.from_pylist([{**row, "tags": dict.fromkeys(row["tags"], True)} for row in ROWS])),
    ],
    ids=short_id,
)
def test_layouts(tmp_path, content):
    data = mlrules.load(saved(tmp_path, content), TAGS)
    assert (data.feature_names, data.label_names) == (("x",), ("a", "b"))
    np.testing.assert_array_equal(data.X[:, 0], [1.5, 2, np.nan, 4])
    assert data.Y.tolist() == [[1, 0], [1, 1], [0, 1], [0, 0]]


def test_objects_become_columns_and_lists_stay_whole(tmp_path):
    rows = [{"id": 2**60 + 1, "user": {"age": 3, "home": {"town": "Ulm\ud83d"}}, "cast": ["é"]}, {"user": None}]
    assert columns_of(saved(tmp_path, as_lines(rows))) == {
        "id": [str(2**60 + 1), ""],
        "user.age": ["3", ""],
        "user.home.town": ["Ulm\ufffd", ""],
        "cast": ['["é"]', ""],
    }


def test_labels_can_be_the_keys_of_an_object(tmp_path):
    rows = [{"x": 1, "labels": {"a": 1, "b": 0}}, {"x": 5, "labels": {"a": 0, "b": 1}}]
    data = mlrules.load(saved(tmp_path, as_lines(rows)), {"pattern": "labels.*"})
    assert (data.label_names, data.Y.tolist()) == (("labels.a", "labels.b"), [[1, 0], [0, 1]])


def test_one_line_is_one_row_and_a_key_can_be_chosen(tmp_path):
    row = {"x": 1, "tags": [{"name": "a"}]}
    assert columns_of(saved(tmp_path, as_lines([row]), "d.jsonl")) == {"x": ["1"], "tags": ['[{"name": "a"}]']}
    saved(tmp_path, json.dumps({"train": ROWS, "test": ROWS[:1]}), "d.json")
    assert len(read_source(tmp_path / "d.json#test")) == 1


def test_label_studio_export(tmp_path):
    def task(number, *annotations):
        return {"id": number, "data": {"x": number * 1.5}, "annotations": annotations, "created_at": "2024-01-01"}

    def chose(*tags):
        return {"result": [{"from_name": "topic", "type": "choices", "value": {"choices": tags}}]}

    tasks = [task(1, chose("a", "b")), task(2, {"was_cancelled": True, "result": []}, chose("b")), task(3, chose())]
    data = mlrules.load(saved(tmp_path, json.dumps(tasks)))
    assert (data.feature_names, data.Y.tolist()) == (("x",), [[1, 1], [0, 1], [0, 0]])
    with pytest.raises(mlrules.InputError, match="record 4: the tags are unknown"):
        mlrules.load(saved(tmp_path, json.dumps([*tasks, task(4)])))


def test_parquet_types(tmp_path):
    table = {
        "price": [Decimal("1.250"), None],
        "day": [date(2024, 2, 1), None],
        "moment": pa.array([datetime(2024, 2, 1, 11), None], pa.timestamp("ns", "Europe/Berlin")),
        "wait": pa.array([1500, None], pa.duration("ms")),
        "paid": [True, None],
        "user": [{"age": 3, "pets": ["cat"]}, None],
        "tags": pa.array([[("a", 1)], None], pa.map_(pa.string(), pa.int8())),
        "nothing": [None, None],
    }
    assert columns_of(saved(tmp_path, as_parquet(table))) == {
        "price": ["1.25", ""],
        "day": ["2024-02-01", ""],
        "moment": ["2024-02-01 11:00:00", ""],
        "wait": ["1.5", ""],
        "paid": ["True", ""],
        "user.age": ["3", ""],
        "user.pets": ['["cat"]', ""],
        "tags": ['{"a": 1}', ""],
        "nothing": ["", ""],
    }


@pytest.mark.parametrize(
    ("index", "expected"),
    [
        (pd.Index([7, 2]), {}),
        (pd.Index(["p", "q"]), {"index": ["p", "q"]}),
        (pd.Index(["p", "q"], name="key"), {"key": ["p", "q"]}),
        (pd.RangeIndex(1, 3, name="id"), {"id": ["1", "2"]}),
    ],
)
def test_pandas_index_in_parquet(tmp_path, index, expected):
    columns = columns_of(saved(tmp_path, pd.DataFrame({"x": [3, 4]}, index).to_parquet()))
    assert list(columns.items()) == [*expected.items(), ("x", ["3", "4"])]


def test_hugging_face_class_names(tmp_path):
    note = {"info": {"features": {"tags": {"feature": {"_type": "ClassLabel", "names": ["joy", "fear"]}}}}}
    table = pa.table({"tags": [[1], [0, 1]]}, metadata={"huggingface": json.dumps(note)})
    assert columns_of(saved(tmp_path, as_parquet(table))) == {"tags": ['["fear"]', '["joy", "fear"]']}


LONG_TEXTS = pa.DictionaryArray.from_arrays([0] * 2000, ["x" * 10**4])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"a": 1}\n\n{"a": 2,\n{"a": 3}\n', "line 3: is not valid JSON"),
        ('{"a": 1,\n{"a": 3}\n', "line 1: is not valid JSON"),
        ('[\n{"a": 1},\n{"a": x}]', "line 3: is not valid JSON"),
        ("{'a': 1}\n", "double quotes"),
        ('{"a": 1}\n7\n', "line 2: expected an object"),
        ('{"a": 1, "a": 2}', "the key 'a' twice"),
        ('[{"a": 1.5}, {"a": 1e999}]', "record 2: column 'a' has infinity"),
        ("[[1, 0], [2, 1]]", "without column names"),
        ("[]", "has no rows"),
        ('{"p": {"a": 1, "b": 0}, "q": {"a": 0, "b": 1}}', "rows or columns"),
        (json.dumps({"train": ROWS, "test": ROWS}), "adding #train"),
        ('[{"a": ' + "[" * 99 + "]" * 99 + "}]", "levels of nesting"),
        ("[" * 10**5, "levels of nesting"),
        (as_lines({f"k{number}": 1} for number in range(400)), "too many cells"),
        (as_parquet({"a": np.zeros(10**5 + 1)}), "too many cells"),
        (as_parquet({"a": [[0] * (10**5 + 1)]}), "too many cells"),
        (as_parquet({"a": ["x" * 2 * 10**6]}), "bytes once unpacked"),
        (as_parquet({"a": LONG_TEXTS}, store_schema=False), "bytes once unpacked"),
        (as_parquet({"a": pa.ListArray.from_arrays([0, 2000], LONG_TEXTS)}, store_schema=False), "bytes once unpacked"),
        (as_parquet({"a": [1]})[:-9], "not a readable Parquet file"),
        ("__label__a one\ntwo,__label__b\n", "line 2: __label__ stands inside a word"),
        ("__label__a one\n__label__b two\n__label__a,__label__ three\n", "line 3: .* lacks a tag's name"),
    ],
    ids=short_id,
)
def test_refusals(tmp_path, monkeypatch, content, message):
    monkeypatch.setattr(limits, "FILE_BYTES", 10**6)
    monkeypatch.setattr(limits, "SHEET_CELLS", 10**5)
    with pytest.raises(mlrules.InputError, match=message):
        mlrules.load(saved(tmp_path, content), TAGS)


def test_fasttext_written_as_one_column_of_csv(tmp_path):
    text = pd.Series(['__label__a one, "two"', "__label__b three"]).to_csv(index=False, header=False)
    assert columns_of(saved(tmp_path, text)) == {"text": ['one, "two"', "three"], "labels": ['["a"]', '["b"]']}


def test_fasttext_labels_stand_anywhere(tmp_path):
    text = "no tags, at all here\n\nit is down\t__label__c++ __label__a,b\n__label__x,__label__y 1:2 b\n"
    assert columns_of(saved(tmp_path, text)) == {
        "text": ["no tags, at all here", "it is down", "1:2 b"],
        "labels": ["", '["c++", "a,b"]', '["x", "y"]'],
    }


@pytest.mark.parametrize("text", ["label\ttext\n__label__a\tone\n", "text\t__label__a\none\t1\ntwo\t0\n"])
def test_a_table_that_mentions_the_prefix_is_no_fasttext(tmp_path, text):
    assert list(columns_of(saved(tmp_path, text))) == text.split("\n")[0].split("\t")


def test_lines_without_labels_are_texts_for_a_model_of_one_text(tmp_path):
    lines = ["paid twice, sadly", "it is down"]
    assert columns_of(saved(tmp_path, "\n".join(lines)), features=["text"]) == {"text": lines}
    assert columns_of(saved(tmp_path, "id,text\n1,a\n"), features=["text"]) == {"id": ["1"], "text": ["a"]}


def test_a_series_in_place_of_a_labels_setting_is_refused(tmp_path):
    path = tmp_path / "d.json"
    path.write_text('[{"a": 1, "y": 1}, {"a": 2, "y": 0}]')
    with pytest.raises(mlrules.InputError, match="labels needs exactly one of"):
        mlrules.load(path, pd.Series(["y"]))
