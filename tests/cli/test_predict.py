"""predict --keep and --as-tags."""

import io
from pathlib import Path

import pandas as pd
import pytest

import mlrules
from tests.support import write

NEW = "id,x,Sum\nr1,007,1.50\nr2,1,=A1\nr3,14,\n"


def fit(cli, first="a", second="b"):
    """The first label is given above 5, and the second above 10."""
    frame = pd.DataFrame({"x": [1, 7, 14] * 20, first: [0, 1, 1] * 20, second: [0, 0, 1] * 20})
    frame.to_csv("train.csv", index=False)
    data = mlrules.load(frame, {"names": [first, second]})
    mlrules.save_model(mlrules.make_learner("br_pos", random_state=1).fit(data), "m.json")
    return ["predict", "m.json", write("new.csv", NEW)]


def test_kept_columns_are_copied_as_written(cli):
    predict = fit(cli)
    printed = cli(*predict, "--keep", "sum", "--keep", "x", "--keep", "id", "--keep", "x").stdout
    assert printed == "id,Sum,x,a,b\nr1,1.50,007,1,0\nr2,'=A1,1,0,0\nr3,,14,1,1\n"
    assert "'Sum'" in cli(*predict, "--keep", "Summ", status=2).stderr
    assert "--as-tags" in cli("predict", "m.json", "train.csv", "--keep", "a", status=2).stderr
    printed = cli("predict", "m.json", "train.csv", "--keep", "a", "--as-tags").stdout
    assert printed.startswith("a,predicted tags\n0,\n1,a\n1,a; b\n")


@pytest.mark.parametrize("labels", [("TV Dramas", "Kids' TV"), ("a;b", "c, d"), ("none", "[x]"), ("=1", 'é"')])
def test_tags_are_read_back(cli, labels):
    cli(*fit(cli, *labels), "--as-tags", "--keep", "x", "--output", "out.csv")
    data = mlrules.load("out.csv", {"tag_column": "predicted tags"}, blank_tags="none")
    assert dict(zip(data.label_names, data.Y.T.tolist(), strict=True)) == {labels[0]: [1, 0, 1], labels[1]: [0, 0, 1]}


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "jsonl", "arff", "parquet"])
def test_the_command_can_be_repeated(cli, suffix):
    predict = fit(cli)
    wishes = ["--keep x", "--keep Sum", "--keep x --explain", "--as-tags", "--as-tags --keep x --scores --explain"]
    for number, options in enumerate(wishes):
        for _ in range(2):
            cli(*predict, *options.split(), "--output", f"{number}.{suffix}")


def test_training_data_is_never_taken_for_such_output(cli):
    predict = fit(cli)
    for path in ["train.csv", write("tagged.csv", "id,x,tags\nr1,7,a\nr2,1,\nr3,14,a; b\n")]:
        before = Path(path).read_bytes()
        for options in (["--keep", "x"], ["--keep", "x", "--as-tags"]):
            assert "--force" in cli(*predict, *options, "--output", path, status=2).stderr
        assert Path(path).read_bytes() == before


def test_explanations_of_lists_have_the_rows_values(cli):
    explanations = pd.read_csv(io.StringIO(cli(*fit(cli), "--explain").stdout)).explanation
    assert explanations[2].endswith("then b); here x = 14")
