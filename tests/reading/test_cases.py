"""Small files with their right readings, cell by cell."""

import json

import pandas as pd
import pytest

import mlrules
from mlrules.reading.summary import summarize
from tests.support import FIXTURES


def cells(column):
    if pd.api.types.is_datetime64_any_dtype(column):
        column = column.dt.strftime("%Y-%m-%d")
    return [None if pd.isna(cell) else cell for cell in column]


@pytest.mark.parametrize("case", sorted((FIXTURES / "cases").iterdir()), ids=lambda case: case.name)
def test_case(case):
    expected = json.loads((case / "expected.json").read_text("utf-8"))
    arguments = (case / expected["load"], expected.get("labels_option"))
    options = {"text": "ignore", "blank_tags": "none"} | expected.get("options", {})
    if "error_mentions" in expected:
        with pytest.raises(mlrules.InputError) as error:
            mlrules.load(*arguments, **options)
        assert all(words in str(error.value) for words in expected["error_mentions"])
        return
    data, truth = mlrules.load(*arguments, **options), json.loads((case / "truth.json").read_text("utf-8"))
    X, Y = data.to_frames()
    assert {name: cells(column) for name, column in X.items()} == truth["features"]
    assert Y.to_dict("list") == truth["labels"]
    if "ignored" in truth:
        assert list(data.left_out) == truth["ignored"]
    for key in ("instances", "features", "labels", "cardinality", "missing_values"):
        assert summarize(data)[key] == pytest.approx(expected[key], abs=1e-4)
