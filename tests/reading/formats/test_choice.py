"""Every format: round trips, damage, limits, and real files."""

import gzip
import io
import os
from contextlib import suppress
from pathlib import Path

import arff
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.io import savemat
from sklearn.datasets import dump_svmlight_file

import mlrules
from mlrules.base import limits
from mlrules.reading.content import decode
from mlrules.reading.summary import summarize
from tests.support import FIXTURES, seeds, short_id, write

WORDS = ["red", "it's", 'say "hi"', "a, b", "x;y", "café", "50% off", "NA", "{in braces}", "back\\slash"]
LAST = {"last": 2}


def random_frame(rng):
    n = int(rng.integers(2, 15))
    numbers = np.where(rng.random(n) < 0.2, np.nan, rng.normal(size=n) * 10.0 ** rng.integers(-8, 8)).astype(np.float32)
    frame = pd.DataFrame({"a number": np.array([float(f"{x:.6g}") for x in numbers]), "count": rng.integers(-3, 9, n)})
    frame.loc[0, "a number"] = 0.25
    return frame.assign(word=rng.choice(WORDS, n), p=np.arange(n) % 2, q=1 - np.arange(n) % 2)


def as_xlsx(frame):
    frame.to_excel(content := io.BytesIO(), index=False)
    return content.getvalue()


def as_arff(frame):
    kinds = ["NUMERIC", "INTEGER", WORDS, ["0", "1"], ["1", "0"]]
    rows = frame.astype(object).where(frame.notna(), None).to_numpy().tolist()
    return arff.dumps({"relation": "r", "attributes": list(zip(frame, kinds, strict=True)), "data": rows}).encode()


def as_libsvm(frame, sizes=""):
    dump_svmlight_file(
        frame.iloc[:, :2].fillna(0).to_numpy() + 0.5, frame[["p", "q"]], content := io.BytesIO(), multilabel=True
    )
    return sizes.encode() + content.getvalue()


WRITERS = {
    "csv": lambda frame: frame.to_csv(index=False).encode(),
    "german": lambda frame: frame.to_csv(index=False, sep=";", decimal=",").encode("cp1252"),
    "tsv": lambda frame: frame.to_csv(index=False, sep="\t").encode("utf-16"),
    "xlsx": as_xlsx,
    "arff": as_arff,
    "gz": lambda frame: gzip.compress(as_arff(frame)),
    "libsvm": as_libsvm,
    "xc": lambda frame: as_libsvm(frame, f"{len(frame)} 2 2\n"),
}


@pytest.mark.parametrize("style", WRITERS)
@given(seeds)
@settings(max_examples=25)
def test_round_trip(tmp_path, style, seed):
    frame = random_frame(np.random.default_rng(seed))
    (tmp_path / "d.dat").write_bytes(WRITERS[style](frame))
    # One accent in a few rows is too little to tell the encoding by.
    data = mlrules.load(tmp_path / "d.dat", LAST, encoding="cp1252" if style == "german" else None)
    np.testing.assert_array_equal(data.Y, frame[["p", "q"]])
    if style in ("libsvm", "xc"):
        np.testing.assert_allclose(data.X.toarray(), frame.iloc[:, :2].fillna(0) + 0.5, rtol=1e-14)
    else:
        pd.testing.assert_frame_equal(
            data.to_frames()[0].astype({"word": str}), frame.iloc[:, :3], check_dtype=False, check_exact=True
        )


@pytest.mark.parametrize("style", WRITERS)
@given(
    seeds,
    st.lists(
        st.tuples(
            st.floats(0, 1),
            st.integers(0, 6),
            st.binary(max_size=3) | st.sampled_from([bytes([c]) for c in b"\n,;'\"{}?%:@ -9e\\"]),
        ),
        min_size=1,
        max_size=4,
    ),
)
def test_a_damaged_file_gives_a_data_set_or_an_input_error(tmp_path, style, seed, edits):
    content = WRITERS[style](random_frame(np.random.default_rng(seed)))
    for where, length, new in edits:
        at = int(where * len(content))
        content = content[:at] + new + content[at + length :]
    (tmp_path / "d.dat").write_bytes(content)
    with suppress(mlrules.InputError):
        data = mlrules.load(tmp_path / "d.dat", LAST)
        assert len(data.to_frames()[0]) == len(data.Y) > 0


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"0 1:1 1000000000:1", "too many columns"),
        (b"0 99999999999999999:1", "too many columns"),
        (b"1 1000000000 2\n0 1:1", "too many columns"),
        (b"1 2 1000000000\n0 1:1", "too many labels"),
        (b"3 2 2\n0 1:1", "promises 3 rows"),
        (b"0 1:1\n1 2:x", "line 2: expected labels"),
        (b"x" * 3000, "too many characters in one line"),
        (gzip.compress(b"a,b\n" * 10**5), "too many bytes once unpacked"),
        (gzip.compress(b"a,b\n" * 100)[:-9], "cannot be unpacked"),
        (b"\xd0\xcf\x11\xe0", "save the table as CSV or xlsx"),
    ],
    ids=short_id,
)
def test_refusals(tmp_path, monkeypatch, content, message):
    monkeypatch.setattr(limits, "LINE_CHARACTERS", 2000)
    monkeypatch.setattr(limits, "FILE_BYTES", 10**5)
    (tmp_path / "d.txt").write_bytes(content)
    with pytest.raises(mlrules.InputError, match=message):
        mlrules.load(tmp_path / "d.txt")


def test_xml_entities_are_not_expanded(tmp_path):
    xml = write(tmp_path / "l.xml", '<!DOCTYPE l [<!ENTITY a "refund">]><labels><label name="&a;"/></labels>')
    with pytest.raises(mlrules.InputError, match="entities"):
        mlrules.load(FIXTURES / "cases" / "arff-bom" / "data.arff", {"xml": xml})


@pytest.mark.parametrize(("nodes", "cell"), [("a,a/b,c", "a/b"), ("root/a,a/b,root/c", "b"), ("a,a.b,c", "a.b")])
def test_a_clus_node_implies_its_ancestors(tmp_path, nodes, cell):
    text = f"@relation r\n@attribute x real\n@attribute class hierarchical {nodes}\n@data\n1,{cell}\n2,a@c"
    data = mlrules.load(write(tmp_path / "d.arff", text))
    assert (data.Y.tolist(), data.parents) == ([[1, 1, 0], [1, 0, 1]], {cell: "a"})


@pytest.mark.parametrize("rows", ["{0 a,1 5}\n{0 St.Louis}", "{1 a,2 5}\n{1 St.Louis}"])
def test_sparse_clus_rows_count_from_zero_or_one(tmp_path, rows):
    text = f"@relation r\n@attribute c hierarchical a,St.Louis\n@attribute x real\n@attribute y real\n@data\n{rows}"
    data = mlrules.load(write(tmp_path / "d.arff", text))
    assert (data.X.toarray().tolist(), data.Y.tolist()) == ([[5, 0], [0, 0]], [[1, 0], [0, 1]])


def test_a_repeated_attribute_cannot_be_a_label_by_name(tmp_path):
    text = "@relation r\n@attribute a {0,1}\n@attribute a {0,1}\n@data\n0,1\n1,0"
    with pytest.raises(mlrules.InputError, match="several columns"):
        mlrules.load(write(tmp_path / "d.arff", text), {"names": ["a"]})


@pytest.mark.parametrize(
    ("save", "name"),
    [
        (lambda file: np.save(file, np.eye(2)), "NumPy"),
        (lambda file: np.savez_compressed(file, X=np.eye(2), Y=np.eye(2)), "NumPy"),
        (lambda file: savemat(file, {"X": np.eye(2)}), "MATLAB"),
        (lambda file: savemat(file, {"X": np.eye(2)}, format="4"), "MATLAB"),
        (lambda file: file.write(gzip.compress(b"RDX3\nX\n\0\0\0\3")), "an R data"),
        (lambda file: file.write(gzip.compress(b"X\n\0\0\0\3\0\4")), "an R data"),
    ],
)
def test_files_of_arrays_are_named(tmp_path, save, name):
    with (tmp_path / "d.mat").open("wb") as file:
        save(file)
    with pytest.raises(mlrules.InputError, match=f"{name} file.*(CSV|csv)"):
        mlrules.load(tmp_path / "d.mat")


PUBLIC = {
    "binary_music.csv": {"first": 6},
    "tags_comma_freesound.csv": {"tag_column": "labels"},
    **dict.fromkeys(["meka_Music.arff", "meka_negative_Music-test.arff", "clus_ImCLEF07A_Test.arff"]),
    **dict.fromkeys(["mulan_hierarchical-test.arff", "libsvm_yeast_test.txt", "xc_delicious_test.txt"]),
}


@pytest.mark.parametrize("name", PUBLIC)
def test_public_files(name):
    if not os.environ.get("MLRULES_PUBLIC_INPUTS"):
        pytest.skip("MLRULES_PUBLIC_INPUTS does not name a folder with these third-party files and their index.csv")
    folder = Path(os.environ["MLRULES_PUBLIC_INPUTS"])
    index = pd.read_csv(folder / "index.csv", index_col="file")
    assert set(index.index) == set(PUBLIC)
    row, data = index.loc[name], mlrules.load(folder / name, PUBLIC[name])
    summary = summarize(data)
    assert [summary[key] for key in ("instances", "features", "labels", "distinct")] == [
        *(row.instances, row.features, row.labels, row.distinct_label_sets)
    ]
    assert summary["cardinality"] == pytest.approx(row.cardinality, abs=1e-4)
    assert summary["missing_values"] == (1463 if name.startswith("mulan") else 0)
    assert data.table.is_sparse == name.endswith(".txt")


@pytest.mark.parametrize("word", ["na想n", "iPhone手机", "Müller", "Москва"])
def test_a_small_file_of_utf_8_keeps_its_letters(word):
    text = f'"id","size","kind"\n"r0","-1.5","{word}"\n"r1","0.0","{word}"\n'
    notices = []
    assert decode(text.encode(), notices) == text
    assert not notices


@pytest.mark.parametrize(
    "start", ["a,y\n" + "1,0\n" * 60, '{"a": 1, "y": 0}\n' * 60, "[" + "[1, 0]," * 60], ids=["csv", "lines", "json"]
)
def test_too_many_cells_are_refused_before_any_is_parsed(tmp_path, monkeypatch, start):
    monkeypatch.setattr(limits, "SHEET_CELLS", 100)
    with pytest.raises(mlrules.InputError, match="too many cells"):
        mlrules.load(write(tmp_path / "d.txt", start + '"never closed'), {"last": 1})
