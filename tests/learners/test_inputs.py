"""The command, a run and Python learn the same model, and new rows reach it in one way."""

import io
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import mlrules
from mlrules.experiment.config.loading import read_config
from mlrules.experiment.plan import make_plan
from tests.support import FIXTURES, SAVED_LEARNERS, perform, write

# With an identifier, dates, a unit, decimal commas, categories, words and missing values.
PARCELS = FIXTURES / "release-0.1.0" / "train.csv"
TAGS, WORDS = {"tag_column": "tags"}, {"note": "words"}


def frames():
    X = pd.read_csv(PARCELS, sep=";")
    return X, X.pop("tags").str.get_dummies(", ")


def few_trees(name):
    return {"n_trees": 3, "ranking_trees": 2} if name.startswith(("forest", "tree")) else {}


def essence(content):
    file = json.loads(content)
    columns = [column | {"is_set": None} for column in file["schema"]["columns"]]
    return file["model"], columns, file["origin"]["params"]


@pytest.mark.parametrize("name", SAVED_LEARNERS)
def test_every_route_gives_the_same_model(cli, name):
    params = few_trees(name) | {"random_state": 1}
    flags = [f"--param={key}={value}" for key, value in params.items()]
    cli(
        "fit",
        PARCELS,
        "--tag-column",
        "tags",
        "--column",
        "note=words",
        "--learner",
        name,
        *flags,
        "--output",
        "m.json",
    )
    expected = essence(Path("m.json").read_bytes())

    config = {
        "datasets": {"path": str(PARCELS), "labels": TAGS, "columns": WORDS},
        "learners": {"learner": name, "params": params},
        "evaluation": {"splitter": "none"},
    }
    plan = make_plan(read_config(write("c.yaml", json.dumps(config))))
    (done,) = perform(plan.tasks[0], plan.datasets["train"])
    assert essence(np.load(io.BytesIO(done.content))["model.json"]) == expected

    from_file = mlrules.load(PARCELS, TAGS, columns=WORDS)
    from_frame = mlrules.load(pd.read_csv(PARCELS, sep=";"), TAGS, columns=WORDS)
    for arguments in ([from_file], [from_frame], frames()):
        mlrules.save_model(mlrules.make_learner(name, **params).fit(*arguments), "p.json")
        assert essence(Path("p.json").read_bytes()) == expected

    printed = pd.read_csv(io.StringIO(cli("predict", "m.json", PARCELS).stdout)).drop(columns="parcel_id")
    pd.testing.assert_frame_equal(mlrules.load_model("m.json").predict_frame(frames()[0]), printed)


@pytest.fixture(scope="module", params=SAVED_LEARNERS)
def fitted(request):
    X, Y = frames()
    learner = mlrules.make_learner(request.param, random_state=1, **few_trees(request.param)).fit(X, Y)
    return learner, X, learner.predict_proba(X)


@settings(max_examples=6)
@given(rows=st.lists(st.integers(0, 159), min_size=1, max_size=4), order=st.permutations(range(6)))
def test_a_prediction_depends_neither_on_other_rows_nor_on_the_order_of_columns(fitted, rows, order):
    learner, X, scores = fitted
    np.testing.assert_allclose(learner.predict_proba(X.iloc[rows, order]), scores[rows], atol=1e-12)


def test_explain_has_a_line_for_every_predicted_label(fitted):
    learner, X, _ = fitted
    X = X.set_index("parcel_id").head(40)
    predicted, reasons = learner.predict_frame(X).stack(), learner.explain(X)
    assert list(reasons) == ["row", "label", "rule", "points", "verdict", "text"]
    assert set(zip(reasons.row, reasons.label, strict=True)) == set(predicted[predicted == 1].index)
    printed = {
        record.number: record.text for record in learner.model_.record(learner.model_rows(X), learner.predict(X))
    }
    for reason in reasons.dropna(subset="rule").itertuples():
        assert reason.label in printed[reason.rule]


def test_the_points_in_an_explanation_reach_what_is_needed():
    X, Y = frames()
    learner = mlrules.ScoredRules().fit(X, Y)
    totals = learner.explain(X).groupby(["row", "label"]).points.sum()
    assert not learner.model_.at_least_one
    needed = dict(zip(Y, learner.model_.needed, strict=True))
    assert all(total >= needed[label] for (_, label), total in totals.items())


def test_a_frame_gets_the_notices_of_its_file(caplog):
    expected = mlrules.load(PARCELS, TAGS, columns=WORDS).notices
    assert mlrules.load(pd.read_csv(PARCELS, sep=";"), TAGS, columns=WORDS).notices == expected
    caplog.clear()
    mlrules.Baseline().fit(*frames())
    assert caplog.messages == [f"X: {notice}" for notice in expected] != []


def test_a_frame_may_hold_its_tags_as_lists():
    data = mlrules.load(pd.DataFrame({"x": [1, 2, 3], "tags": [["a", "b, c"], [], {"a"}]}), TAGS)
    assert (data.label_names, data.Y.tolist()) == (("a", "b, c"), [[1, 1], [0, 0], [1, 0]])


def test_doubtful_cells_are_refused_unless_the_frame_calls_them_categories():
    frame = pd.DataFrame({"size": ["38", "40", "42", "XL"] * 5, "y": [0, 0, 0, 1] * 5}, index=range(100, 120))
    with pytest.raises(mlrules.InputError, match="row 103: column 'size' has 'XL'"):
        mlrules.load(frame, {"last": 1})
    learner = mlrules.make_learner("tree_flat").fit(frame[["size"]].astype("category"), frame[["y"]])
    assert learner.score(frame, frame[["y"]]) == 1


def test_each_column_keeps_the_date_format_of_its_training(cli):
    dates = ["--column", "opened=date", "--column", "shipped=date"]
    cli("fit", FIXTURES / "mixed_dates.csv", "--labels", "late", *dates, "--learner", "br_pos", "--output", "m.json")
    header = ",".join(pd.read_csv(FIXTURES / "mixed_dates.csv").columns[:3])
    alone = write("new.csv", f"{header}\nA,11/02/2024,25/10/2024\n")
    assert pd.read_csv(io.StringIO(cli("predict", "m.json", alone).stdout)).late.tolist() == [1]
    assert mlrules.load_model("m.json").predict(pd.read_csv(alone)).tolist() == [[1]]


def test_codes_that_pandas_reads_as_numbers_keep_their_category(cli):
    write("d.csv", "zip,y\n" + "02134,1\n10001,0\n" * 5)
    cli("fit", "d.csv", "--labels", "y", "--column", "zip=nominal", "--learner", "tree_flat", "--output", "m.json")
    assert mlrules.load_model("m.json").predict(pd.read_csv("d.csv"))[:2].tolist() == [[1], [0]]


def test_columns_called_x0_x1_are_matched_by_name(planted):
    X, Y = planted.to_frames()
    X = X.drop(columns="colour")
    for learner in (mlrules.BinaryRelevance().fit(X, Y), mlrules.BinaryRelevance().fit(X.to_numpy(), Y)):
        np.testing.assert_array_equal(learner.predict(X.iloc[:, ::-1].assign(extra=1)), learner.predict(X))
        with pytest.raises(mlrules.InputError, match="needs the column 'x0'"):
            learner.predict(X.drop(columns="x0").assign(extra=1))
    np.testing.assert_array_equal(learner.predict(X.set_axis(list("abcdef"), axis=1)), learner.predict(X))


def test_score_matches_labels_by_name(planted):
    X, Y = planted.to_frames()
    learner = mlrules.BinaryRelevance(random_state=1).fit(planted)
    expected = (learner.predict(X) == Y).all(axis=1).mean()
    assert learner.score(X, Y.iloc[:, ::-1]) == learner.score(planted) == learner.score(X, Y.to_numpy()) == expected
    with pytest.raises(mlrules.InputError, match="lacks the label 'base'"):
        learner.score(X, Y.rename(columns={"base": "other"}))


@pytest.mark.parametrize("kind", ["int8", "float", "category", "bool"])
def test_a_wide_frame_of_zeros_and_ones_gives_the_arrays_predictions(kind):
    X = np.random.default_rng(0).random((80, 120)) < 0.1
    Y = X[:, :2] | X[:, 2:4]
    frame = pd.DataFrame(X).add_prefix("word ").astype(kind)
    learner = mlrules.make_learner("tree_flat")
    np.testing.assert_array_equal(learner.fit(frame, Y).predict(frame), learner.fit(X, Y).predict(X))


@pytest.mark.parametrize("name", ["scored_rules", "br_pos"])
def test_predict_loads_none_of_the_large_libraries(name):
    program = """
import sys
from mlrules.cli import main
main(sys.argv[1:], standalone_mode=False)
sys.exit(" ".join({"sklearn", "numba", "pandas"} & set(sys.modules)) or None)
"""
    arguments = ["predict", PARCELS.parent / "models" / f"{name}.json", PARCELS]
    done = subprocess.run([sys.executable, "-c", program, *arguments], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_another_encoding_is_named_by_the_user(cli):
    Path("d.csv").write_bytes(("город,y\n" + "Москва,1\nТверь,0\n" * 5).encode("cp1251"))
    assert "--encoding" in cli("describe", "d.csv", "--labels", "y").stderr
    cli("fit", "d.csv", "--labels", "y", "--encoding", "cp1251", "--learner", "tree_flat", "--output", "m.json")
    assert "город = Москва" in cli("show", "m.json").stdout
    assert cli("predict", "m.json", "d.csv", "--encoding", "windows-1251").stdout.split()[:3] == ["y", "1", "0"]
    cli("init", "d.csv", "--labels", "y", "--encoding", "cp1251")
    assert "Windows-1252" not in cli("run", "study.yaml", "--dry-run").stderr
    assert "unknown encoding" in cli("describe", "d.csv", "--labels", "y", "--encoding", "klingon", status=2).stderr
    assert "not text in" in cli("describe", "d.csv", "--labels", "y", "--encoding", "utf-8", status=2).stderr
