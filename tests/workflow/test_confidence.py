"""The confidence, and the held-out figures that it comes with."""

import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from msgspec.structs import replace
from scipy.special import expit, log_expit, logit
from sklearn.metrics import precision_recall_fscore_support

import mlrules
from mlrules import InputError
from mlrules.data.schema import Column, Schema
from mlrules.data.table import Feature, Table
from mlrules.models.condition import Threshold
from mlrules.models.confidence import calibrated, confidences
from mlrules.models.file import Origin
from mlrules.models.judgement import Calibration
from mlrules.models.scoreboard import Scoreboard
from mlrules.models.scored_rule import Override, ScoredRule
from mlrules.workflow.calibrating import calibrate, cross_calibrated
from tests.support import FIXTURES

LABELS = ["a", "b", "c"]


def survey(n_rows, seed=0):
    """The labels share their noise, so the plain product is too low."""
    rng = np.random.default_rng(seed)
    x = rng.normal(size=n_rows).round(6)
    is_high = (2 * x + rng.logistic(size=n_rows) > 0).astype(int)
    return pd.DataFrame({"x": x, "a": is_high, "b": is_high, "c": 1 - is_high})


def load(frame):
    return mlrules.load(frame, {"names": LABELS})


@pytest.fixture(scope="module")
def model():
    return mlrules.fit(load(survey(1000)))


def by_hand(labels=("a", "b"), **more):
    """The first label has a probability of 0.2, or 0.8 above 1, or 64 / 65 above 2. The second has 0.1."""
    rules = tuple(ScoredRule((Threshold(0, ">", cut),), ((0, 2),), 0, (0,)) for cut in (1, 2))
    board = Scoreboard((Feature("x"),), labels, rules, (1, 1), (logit(0.2), logit(0.1)), np.log(4), **more)
    return mlrules.ScoredRules().adopt(board, Schema((Column("x"),)), Origin("ScoredRules", {}))


def test_hand_worked_products_with_always_and_never():
    always = Override((Threshold(0, ">", 4),), 1, 1, covered=8, correct=5)
    never = Override((Threshold(0, ">", 5),), 1, 0, covered=2, correct=2)
    board = by_hand(overrides=(always, never)).model_
    table = Table(np.array([[0.0], [1.5], [5], [6]]), board.features)
    found = confidences(Calibration(1, 1, 0), board, table, board.predict(table))
    assert found == pytest.approx([0.8 * 0.9, 0.8 * 0.9, 64 / 65 * 6 / 10, 64 / 65 * 3 / 4], abs=5e-5)


@pytest.mark.parametrize(("low", "high", "intercept"), [(0.6, 0.6, 0.9), (1.5, 0, 2)])
def test_the_calibration_finds_a_planted_curve(low, high, intercept):
    rng = np.random.default_rng(0)
    product = expit(rng.normal(scale=2, size=20_000))
    chance = expit(low * np.log(product) - high * np.log(1 - product) + intercept)
    found = calibrate(np.log(product), rng.random(20_000) < chance)
    assert calibrated(found, np.log(product)) == pytest.approx(chance, abs=0.03)


@pytest.mark.parametrize("log_odds", [np.linspace(-3, 6, 10), np.full(10, 6.9), np.full(10, -20.0)])
def test_few_rows_that_are_all_right_or_all_wrong_give_no_certainty(log_odds):
    log_product = log_expit(log_odds)
    assert 0.8 < calibrated(calibrate(log_product, np.ones(10, bool)), log_product).mean() < 0.97
    assert 0.03 < calibrated(calibrate(log_product, np.zeros(10, bool)), log_product).mean() < 0.2


def test_doubted_rows_never_come_out_surer():
    log_product = log_expit(np.linspace(-3, 3, 100))
    assert calibrated(calibrate(log_product, np.arange(100) < 50), log_product) == pytest.approx(0.5)


def test_the_table_promises_no_level_that_the_model_never_gives():
    for seed in range(8):  # Nothing tells the rows apart, and about 90% are right.
        rng = np.random.default_rng(seed)
        frame = pd.DataFrame({"x": rng.random(600), "a": rng.random(600) < 0.95, "b": rng.random(600) < 0.05})
        model = mlrules.fit(mlrules.load(frame, {"names": ["a", "b"]}), "baseline")
        highest = model.predict_confidence(frame).max()
        assert all(level.confidence <= highest for level in model.origin_.judgement.sure_rows if level.n_rows)


def test_the_confidence_that_fit_counts_has_not_seen_its_row():
    log_product, is_right = log_expit(np.linspace(-2, 2, 20)), np.arange(20) % 3 > 0
    before = cross_calibrated(log_product, is_right)
    is_right[19] ^= True
    after = cross_calibrated(log_product, is_right)
    assert after[19] == before[19]
    assert (after != before).sum() == 16


@pytest.mark.parametrize(
    ("name", "options"),
    [("scored_rules", {}), ("scored_rules", {"min_precision": {"a": 0.9}}), ("br_pos", {}), ("tree_flat", {})],
)
def test_it_holds_on_new_rows(name, options):
    fitted, new = mlrules.fit(load(survey(2500)), name, holdout=0.5, **options), survey(5000, seed=1)
    confidence = fitted.predict_confidence(new)
    is_right = (fitted.predict(new) == new[LABELS].to_numpy()).all(axis=1)
    assert confidence.mean() == pytest.approx(is_right.mean(), abs=0.04)
    is_sure = confidence >= np.quantile(confidence, 0.7)
    assert confidence[is_sure].mean() == pytest.approx(is_right[is_sure].mean(), abs=0.05)


def test_the_file_keeps_each_labels_held_out_figures(model, tmp_path):
    data, held_out = load(survey(1000)), model.summary_.held_out
    test = data.take(held_out)
    predicted = mlrules.ScoredRules(random_state=1).fit(data.take(np.setdiff1d(range(1000), held_out))).predict(test)
    expected = np.column_stack(precision_recall_fscore_support(test.Y, predicted))
    frame = model.summary_.label_frame()
    assert frame.loc[LABELS, ["precision", "recall", "f1", "present"]].to_numpy() == pytest.approx(expected)
    mlrules.save_model(model, tmp_path / "m.json")
    kept = mlrules.load_model(tmp_path / "m.json").origin_.judgement
    assert kept == model.summary_.judgement
    assert kept.metrics == model.summary_.metrics
    assert (kept.sure_rows[-1].n_rows, kept.sure_rows[-1].n_right) == (200, (predicted == test.Y).all(axis=1).sum())
    assert "0.8 or more" in str(model.summary_)


def test_undefined_figures_leave_the_file_readable(tmp_path):
    rows = survey(100).assign(a=0, b=0, c=0, day=range(100))
    rows.loc[:5, LABELS] = 1
    fitted = mlrules.fit(load(rows.drop(columns="day")), "br_pos", holdout_by=rows.day)
    assert np.isnan(list(fitted.summary_.metrics.values())).any()
    mlrules.save_model(fitted, tmp_path / "m.json")
    assert mlrules.load_model(tmp_path / "m.json").origin_.judgement.metrics["subset_accuracy"] == 1


def test_the_commands_agree_with_python(cli, model):
    new = survey(300, seed=2)
    new.to_csv("new.csv", index=False)
    mlrules.save_model(model, "m.json")
    written = pd.read_csv(io.StringIO(cli("predict", "m.json", "new.csv", "--confidence").stdout))
    pd.testing.assert_frame_equal(written, model.predict_frame(new, confidence=True), check_dtype=False)
    assert written.confidence.tolist() == model.predict_confidence(new).tolist()

    is_right = (written[LABELS] == new[LABELS]).all(axis=1)
    printed = json.loads(cli("evaluate", "m.json", "new.csv", "--json").stdout)
    assert printed["mean_confidence"] == pytest.approx(written.confidence.mean())
    for level in printed["sure_rows"]:
        is_sure = written.confidence >= level["confidence"]
        assert (level["n_rows"], level["n_right"]) == (is_sure.sum(), is_right[is_sure].sum())
    assert f"{is_right[written.confidence >= 0.8].mean():.1%}" in cli("evaluate", "m.json", "new.csv").stdout
    query = cli("export", "m.json", "--dialect", "duckdb", "--table", "new", "--confidence").stdout
    assert query == mlrules.to_sql(model, "duckdb", "new", confidence=True)


def test_an_evaluation_says_where_the_confidence_does_not_hold(model):
    new = survey(1000, seed=3)
    assert "harder" not in mlrules.evaluate(model, new)._repr_html_()
    assert "harder" in mlrules.evaluate(model, new.assign(x=-new.x))._repr_html_()


def test_a_model_without_held_out_rows_is_refused(cli):
    rows = survey(100)
    for fitted in (mlrules.Baseline().fit(load(rows)), mlrules.fit(load(rows), "baseline", holdout=0)):
        with pytest.raises(InputError, match=r"no confidence.*holdout=0\.2"):
            fitted.predict_confidence(rows)
        assert mlrules.evaluate(fitted, rows).mean_confidence is None
    old = FIXTURES / "release-0.1.0"
    for command, *rest in (["predict", old / "new.csv"], ["export", "--dialect", "duckdb", "--table", "new"]):
        result = cli(command, old / "models" / "br_both.json", *rest, "--confidence", "--output", "o.csv", status=2)
        assert "--holdout 0.2" in result.output
        assert not Path("o.csv").exists()


def test_errors_come_surest_first_and_unknown_tags_last():
    rows = pd.DataFrame({"x": [0, 1.5, 0, 3, 3], "tags": ["strange", "", "b", "", "a"]})
    result = mlrules.evaluate(by_hand(), rows, {"tag_column": "tags"}, blank_tags="none")
    assert result.errors().x.astype(float).tolist() == [3, 0, 1.5, 0]
    assert result.errors().missed.tolist() == ["", "b", "", "strange"]


def test_a_label_that_neither_training_nor_the_rows_have_is_named_and_not_scored():
    fitted = by_hand(("new", "b"), frequencies=(0.0, 0.1))
    fitted.schema_ = replace(fitted.schema_, labels={"names": ["b"]})
    rows = pd.DataFrame({"x": [0, 3, 3, 0], "b": [0, 0, 0, 1]})
    result = mlrules.evaluate(fitted, rows)
    assert (result.unscored_labels, list(result.labels), result.rules) == ({"new": 2}, ["b"], [])
    assert result.metrics["hamming_accuracy"] == result.metrics["subset_accuracy"] == 0.75
    assert len(result.errors()) == 1
    assert result.rule_rows(1)["rule is"].tolist() == ["not known"] * 2
    assert "new (not scored)" in result._repr_html_()
    scored = mlrules.evaluate(fitted, rows.assign(new=[0, 1, 0, 0]))
    assert (scored.unscored_labels, scored.labels["new"]["precision"]) == ({}, 0.5)


def test_an_evaluation_as_a_frame_and_in_a_notebook():
    rows = pd.DataFrame({"x": [0, 3, 3], "a": [1, 1, 0], "<b>": [0, 0, 1]})
    result = mlrules.evaluate(by_hand(("a", "<b>")), rows)
    assert result.label_frame().loc["a"].tolist() == [2, 2, 1, 0.5, 0.5, 0.5]
    shown = result._repr_html_()
    assert "<b>" not in shown
    assert shown.count("&lt;b&gt;") == 2
