import arff
import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

import mlrules
from mlrules.datasets import catalog
from mlrules.reading.content import Content
from mlrules.reading.formats.arff.rows import read_arff
from mlrules.reading.summary import summarize
from tests.support import LARGE, SMALL, published, require, write

HEADER = "@relation 'r: -C -1'\n@attribute x numeric\n@attribute c {0,1,2}\n@attribute y {0,1}\n@data\n"


def values(text):
    table = read_arff(Content(text.encode())).as_table()
    return np.column_stack([table.column(index) for index in range(len(table.features))])


@given(
    st.lists(st.tuples(st.floats(allow_infinity=False), st.integers(0, 2), st.integers(0, 1)), min_size=1),
    st.sampled_from(["{},{},{}", "{}, {}, {}", "{}\t{} {}", "{{0 {},1 {},2 {}}}", "{{ 0 {}, 1 {}, 2 {} }}"]),
    st.sampled_from(["", " % a comment forces the other route"]),
)
@example([(-1.2345678901234567e308, 0, 0), (float("nan"), 1, 1)], "{},{},{}", "")
@example([(-1.2345678901234567e308, 0, 0)], "{{0 {},1 {},2 {}}}", "")
def test_every_layout_reads_back_exactly(rows, layout, comment):
    body = "\n".join(layout.format(*row).replace("nan", "?") + comment for row in rows)
    np.testing.assert_array_equal(values(HEADER + body), rows)


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("1,2", "expected 3 values, found 2"),
        ("1,2,1,1", "expected 3 values, found 4"),
        ("1,,1", "expected 3 values, found 2"),
        ("1,3,1", "'3' is not a declared value of 'c'"),
        ("1,0.5,1", "'0.5' is not a declared value"),
        ("True,1,1", "needs a finite number"),
        ("inf,1,1", "needs a finite number"),
        ("'1,1,1", "quote is never closed"),
        ("{0 1,0 2}", "same index twice"),
        ("{1000000000 1}", "past the last attribute"),
        ("{-1 1}", "sparse row must read"),
        ("{0 1,2}", "sparse row must read"),
        ("{0 1", "sparse row must read"),
        ("{1 7}", "'7' is not a declared value"),
    ],
)
def test_bad_rows_name_their_line(row, message):
    good = "{0 1}" if row[0] == "{" else "1,1,1"
    with pytest.raises(mlrules.InputError, match=f"line 7: .*{message}"):
        values(f"{HEADER}{good}\n{row}\n{good}")


def test_escapes_hints_and_dates():
    text = (
        "@relation r\n@attribute 'a\\'b' real [0,1]\n@attribute\tn{'?',\"x\\ty\",it's} {0.5}\n"
        "@attribute d date \"dd MMM yyyy 'at' HH:mm\"\n@data\n.5,'?','02 Jan 1970 at 00:01'\n1E2,?,?\n3 'x\\ty' ?"
    )
    table = read_arff(Content(text.encode())).as_table()
    assert [f.name for f in table.features] == ["a'b", "n", "d"]
    assert table.features[1].values == ("?", "x\ty", "it's")
    np.testing.assert_array_equal(table.X, [[0.5, 0, 86460], [100, np.nan, np.nan], [3, 1, np.nan]])


def test_a_file_that_names_no_labels_says_how_to(tmp_path):
    with pytest.raises(mlrules.InputError, match="does not say which columns are labels"):
        mlrules.load(write(tmp_path / "d.arff", HEADER.replace("-C -1", "") + "1,1,1"))


@pytest.mark.parametrize("name", ["emotions", "medical"])
def test_agreement_with_liac_arff(name):
    require(name)
    text = catalog.fetch(name)[0][0].read_text()
    np.testing.assert_array_equal(values(text), arff.loads(text, encode_nominal=True)["data"])


@pytest.mark.parametrize("name", SMALL + LARGE)
def test_the_catalog_gives_the_papers_table_4(name):
    require(name)
    data = mlrules.load(name)
    row = published("datasets").query("paper == 'rules'").set_index("dataset").loc[name]
    summary = summarize(data)
    assert summary["nominal"] + len(data.left_out) == row.nominal
    assert all(summary[key] == row[key] for key in ("instances", "numeric", "labels", "distinct"))
    assert summary["cardinality"] == pytest.approx(row.cardinality, rel=0.002)
    assert summary["density"] == pytest.approx(row.density, abs=0.0006)
