"""Stored models and runs open in later releases. Each release wrote its fixture, by scripts/pin_release.py."""

import io
import json
import shutil

import numpy as np
import pandas as pd
import pytest

import mlrules
from tests.support import FIXTURES

RELEASES = sorted(FIXTURES.glob("release-*"))
MODELS = sorted(FIXTURES.glob("release-*/models/*.json"))
FROM_PYTHON = sorted(FIXTURES.glob("release-*/python/*.json"))


def short(path):
    return f"{path.parents[1].name}-{path.stem}"


@pytest.mark.parametrize("model", MODELS, ids=short)
def test_a_stored_model_predicts_and_scores_the_same(cli, model):
    printed = cli("predict", model, model.parents[1] / "new.csv", "--scores", "--explain").stdout
    predicted = pd.read_csv(io.StringIO(printed)).drop(columns="explanation")
    pd.testing.assert_frame_equal(predicted, pd.read_csv(model.with_suffix(".csv")), atol=1e-9, rtol=0)
    assert "damage" in cli("show", model).stdout


@pytest.mark.parametrize("model", MODELS, ids=short)
def test_a_stored_model_predicts_the_same_from_python_after_saving_it_again(model, tmp_path):
    release = model.parents[1]
    mlrules.save_model(mlrules.load_model(model), tmp_path / "again.json")
    assert json.loads((tmp_path / "again.json").read_bytes())["mlrules"] == release.name.removeprefix("release-")
    rows = pd.read_csv(release / "frame-new.csv", parse_dates=["sent"])
    expected = pd.read_csv(model.with_suffix(".csv"))[["claim", "damage", "heavy", "season"]]
    np.testing.assert_array_equal(mlrules.load_model(tmp_path / "again.json").predict(rows), expected)


@pytest.mark.parametrize("model", FROM_PYTHON, ids=short)
def test_a_model_saved_from_python_predicts_and_scores_the_same(model):
    release = model.parents[1]
    expected = json.loads((release / "python-expected.json").read_text("utf-8"))[model.stem]
    rows = pd.read_csv(release / "frame-new.csv")
    if model.stem.startswith("array"):
        rows = rows[["weight"]].to_numpy()
    estimator = mlrules.load_model(model)
    np.testing.assert_array_equal(estimator.predict(rows), expected["predicted"])
    np.testing.assert_allclose(estimator.predict_proba(rows), expected["scores"], atol=1e-12)


def test_a_parameter_that_is_gone_does_not_keep_later_rules_from_working(tmp_path):
    stored = FIXTURES / "release-0.2.0" / "models" / "scored_given.json"
    file = json.loads(stored.read_bytes())
    file["origin"]["params"]["label_conditions"] = True
    (tmp_path / "m.json").write_text(json.dumps(file))
    model = mlrules.load_model(tmp_path / "m.json")
    assert model.model_.later_rules
    rows = pd.read_csv(stored.parents[1] / "frame-new.csv", parse_dates=["sent"])
    expected = pd.read_csv(stored.with_suffix(".csv"))[list(model.model_.labels)]
    np.testing.assert_array_equal(model.predict(rows), expected)


@pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)
def test_a_stored_run_reports_as_before(cli, release):
    shutil.copytree(release / "run", "run")
    [released] = json.loads((release / "report.json").read_text("utf-8"))["runs"]
    [now] = json.loads(cli("report", "run", "--format", "json").stdout)["runs"]
    assert now["metrics"].keys() == released["metrics"].keys()
    for name, metric in released["metrics"].items():
        assert now["metrics"][name]["average_ranks"] == pytest.approx(metric["average_ranks"])
        pd.testing.assert_frame_equal(pd.DataFrame(now["metrics"][name]["means"]), pd.DataFrame(metric["means"]))
    for style in ("text", "markdown", "latex", "html"):
        assert "parcels" in cli("report", "run", "--format", style, "--metric", "coverage").stdout
