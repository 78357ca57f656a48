"""The files of labelling tools, data hubs and CLUS."""

import json

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import mlrules
from tests.support import write

PATHS = [["Animal", "Dog"], ["Plant"]]
TOPIC = {"tag_column": "topic"}


def annotation(kind, chosen, **more):
    return {"result": [{"from_name": "topic", "value": {kind: chosen}}], **more}


@pytest.mark.parametrize("kind", ["taxonomy", "choices"])
def test_label_studio_paths_in_all_three_exports(tmp_path, kind):
    tasks = [{"id": row, "data": {"x": row}, "annotations": [annotation(kind, PATHS)]} for row in range(3)]
    write(tmp_path / "full.json", json.dumps(tasks))
    cell = [{kind: PATHS}] if kind == "taxonomy" else {kind: PATHS}
    write(tmp_path / "min.json", json.dumps([{"x": row, "topic": cell} for row in range(3)]))
    pd.DataFrame({"x": range(3), "topic": json.dumps(cell)}).to_csv(tmp_path / "d.csv", index=False)
    for name in ("full.json", "min.json", "d.csv"):
        assert mlrules.load(tmp_path / name, TOPIC).label_names == ("Animal/Dog", "Plant")


def test_the_ground_truth_wins(tmp_path):
    annotations = [annotation("choices", ["wrong"]), annotation("choices", ["right"], ground_truth=True)]
    path = write(
        tmp_path / "d.json", json.dumps([{"data": {"x": row}, "annotations": annotations} for row in range(3)])
    )
    assert mlrules.load(path).label_names == ("right",)


def test_a_single_class_label_keeps_its_names(tmp_path):
    note = {"info": {"features": {"topic": {"names": ["sport", "world"], "_type": "ClassLabel"}}}}
    table = pa.table({"x": [1.5, 2.5, 0.5], "topic": [1, 0, 1]}, metadata={"huggingface": json.dumps(note)})
    pq.write_table(table, tmp_path / "d.parquet")
    data = mlrules.load(tmp_path / "d.parquet", TOPIC)
    assert (data.label_names, data.Y.tolist()) == (("sport", "world"), [[0, 1], [1, 0], [0, 1]])


def test_clus_has_percent_signs_in_names_and_n_for_no_class(tmp_path):
    header = "@relation r\n@attribute 2%_mms numeric % a comment\n@attribute class hierarchical a,a/b\n@data\n"
    data = mlrules.load(write(tmp_path / "d.arff", header + "1,a/b\n2,n\n"))
    assert (data.feature_names, data.Y.tolist()) == (("2%_mms",), [[1, 1], [0, 0]])


def test_equal_weights_change_nothing(tmp_path):
    text = "@relation r\n@attribute x numeric\n@attribute y {0,1}\n@data\n1,1,{2}\n2,0,{2}\n"
    assert mlrules.load(write(tmp_path / "d.arff", text), {"last": 1}).Y.tolist() == [[1], [0]]
