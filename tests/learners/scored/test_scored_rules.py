import os
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import f1_score, hamming_loss

import mlrules
from mlrules.data.table import Feature, Table
from mlrules.datasets.builtin import make_planted
from mlrules.learners.scored.teacher import left_out_predictions
from mlrules.learners.scored.terms import roundest
from mlrules.learners.thresholds import tune_thresholds
from mlrules.learners.training import Training
from mlrules.models.condition import HasLabel, Ramp, Threshold, Words
from mlrules.models.file import Origin, decode_model, encode_model
from mlrules.models.scoreboard import Scoreboard
from mlrules.models.scored_rule import ScoredRule
from tests.support import FIXTURES, awkward_table, seeds, write

MEASURES = {
    "micro_f1": lambda t, p: f1_score(t.ravel(), p.ravel(), zero_division=0),
    "macro_f1": lambda t, p: f1_score(t, p, average="macro", zero_division=0),
    "hamming_accuracy": lambda t, p: 1 - hamming_loss(t, p),
}


@pytest.mark.parametrize(
    ("needed", "note"), [(-2, "so it is always predicted"), (-1, ""), (3, ""), (4, "so it is never predicted")]
)
def test_a_foregone_label_is_called_so(needed, note):
    rules = tuple(ScoredRule((Threshold(0, ">", x),), ((0, points),), 1, (1,)) for x, points in [(0, 3), (1, -2)])
    model = Scoreboard((Feature("x"),), ("a",), rules, (needed,), (0.0,), 0.25)
    assert model.sections()[0].title.partition("  (")[2].rstrip(")") == note


def test_points_by_hand():
    first = (
        ScoredRule((Threshold(0, ">", 1),), ((0, 4), (1, -2)), 1, (1, 0)),
        ScoredRule((Threshold(0, ">", 0),), ((1, 3),), 1, (1,)),
    )
    later = (ScoredRule((HasLabel(0, 1),), ((1, 2),), 1, (1,)),)
    model = Scoreboard((Feature("x"),), ("a", "b"), first, (4, 3), (-1.0, 0.0), 0.25, later, (4, 9))
    table = Table(np.array([[0.0], [1], [2], [np.nan]]), model.features)
    labels, scores = model.predict(table)
    assert labels.tolist() == [[0, 0], [0, 1], [1, 1], [0, 0]]
    assert scores[2] == pytest.approx([0.5, 1 / (1 + np.exp(-0.75))])
    assert [(reason.points, reason.text) for reason in model.reasons(table) if reason[:2] == (2, 1)] == [
        (3, "if x > 0"),
        (-2, "if x > 1"),
        (2, "if [a]"),
        (None, "[a] as it had 4 points, needs 4: +4 by rule 1"),
    ]


@given(seeds, st.integers(0, 12), st.integers(1, 3), st.integers(1, 3))
def test_limits_hold_and_explanations_add_up(seed, budget, max_body, max_head):
    rng = np.random.default_rng(seed)
    table, X = awkward_table(rng)
    Y = rng.random((len(X), 4)) < np.where(X[:, rng.integers(X.shape[1], size=4)] > 0, 0.9, 0.1)
    learner = mlrules.ScoredRules(max_conditions=budget, max_body=max_body, max_head=max_head, price=0.3)
    model = learner._learn(Training.of(table, Y, tuple("abcd")), 0)
    assert decode_model(encode_model(model, Origin("", {}))).model == model
    assert model.size()["n_conditions"] <= budget
    assert all(len(rule.body) <= max_body and len(rule.points) <= max_head for rule in model.all_rules())
    points, reasons = model.tally(table).points.T, list(model.reasons(table))
    for row, label in np.argwhere(model.predict(table).labels).tolist():
        own = [reason for reason in reasons if reason[:2] == (row, label)]
        total = sum(reason.points or 0 for reason in own)
        assert model.points_needed(label) - total == model.needed[label] - points[row, label]
        assert total >= model.points_needed(label) > 0 or own[-1].text == "no label is closer"


def test_one_rule_serves_labels_with_one_cause():
    x = np.arange(200)[:, None]
    (rule,) = mlrules.ScoredRules(max_conditions=3).fit(x, np.hstack([x >= 150, x >= 150, x < 150])).rules_.rules
    assert sorted((label, points > 0) for label, points in rule.points) == [(0, True), (1, True), (2, False)]


def test_probabilities_are_calibrated_on_new_rows():
    train, test = make_planted(4000, seed=1), make_planted(4000, seed=2)
    scores = mlrules.ScoredRules().fit(train.X, train.Y).predict_proba(test.X)
    for low in np.arange(0, 1, 0.2):
        band = (scores >= low) & (scores < low + 0.2)
        assert test.Y[band].mean() == pytest.approx(scores[band].mean(), abs=0.1)


@given(st.floats(-1e300, 1e300), st.floats(-1e300, 1e300))
def test_a_round_threshold_stays_in_its_gap(a, b):
    assert a == b or min(a, b) <= roundest(min(a, b), max(a, b)) < max(a, b)


@pytest.mark.parametrize("objective", MEASURES)
@pytest.mark.parametrize("seed", range(4))
def test_thresholds_agree_with_trying_them_all(objective, seed):
    rng = np.random.default_rng(seed)
    scores = rng.integers(4, size=(12, 2)) / 3
    truth = (rng.random(scores.shape) < scores * rng.random(2)).astype(np.uint8)
    cuts = [0, 0.2, 0.5, 0.9, 2]
    options = [(a, b) for a in cuts for b in cuts if a == b or objective == "macro_f1"]
    best = max(MEASURES[objective](truth, scores >= option) for option in options)
    assert MEASURES[objective](truth, scores >= tune_thresholds(truth, scores, objective)) == pytest.approx(best)


@pytest.mark.parametrize(
    ("name", "params"),
    [("scored_rules", {}), ("forest_flat", {"n_trees": 30}), ("tree_flat", {"min_leaf": 20}), ("baseline", {})],
)
def test_each_objective_wins_at_its_own_measure_on_new_rows(name, params):
    rng = np.random.default_rng(0)
    X = rng.random((3000, 3))
    Y = (rng.random((3000, 3)) < X * [0.6, 0.5, 0.1]).astype(int)
    by_f1, by_accuracy = (
        mlrules.make_learner(name, optimize=objective, random_state=0, **params)
        .fit(X[:1500], Y[:1500])
        .predict(X[1500:])
        for objective in ("micro_f1", "hamming_accuracy")
    )
    assert MEASURES["micro_f1"](Y[1500:], by_f1) > MEASURES["micro_f1"](Y[1500:], by_accuracy) + 0.05
    assert MEASURES["hamming_accuracy"](Y[1500:], by_accuracy) > MEASURES["hamming_accuracy"](Y[1500:], by_f1)


def test_a_blank_fits_no_condition_unless_training_shows_that_blanks_matter():
    X = np.random.default_rng(0).integers(10, size=(500, 3)).astype(float)
    X[::10, 2] = np.nan
    Y = np.column_stack([(X[:, 0] > 7) | (X[:, 1] < 2), np.isnan(X[:, 2]), X[:, 0] < 9])
    learner = mlrules.ScoredRules().fit(X, Y)
    assert "x2 is missing" in str(learner.rules_)
    rows = [[9, 5, 0], [5, 5, 0], [np.nan, np.nan, 0], [5, 5, np.nan]]
    assert learner.predict(rows).astype(int).tolist() == [[1, 0, 0], [0, 0, 1], [0, 0, 1], [0, 1, 1]]
    assert re.search(r"y2 starts with \d+ points and needs 1", str(learner.rules_))


def test_ramps_groups_and_the_closest_label_by_hand():
    words = tuple(Feature(f"{c} {w}", "nominal", ("no", "yes"), (c, w)) for w in "pq" for c in ("title", "body"))
    rules = (
        ScoredRule((Ramp(0, 50, 66),), ((0, 9), (1, -4)), 40, (30, 2)),
        ScoredRule((Words((1, 2, 3, 4), n_texts=2), Ramp(0, 60, 50)), ((1, 5),), 9, (9,)),
    )
    model = Scoreboard((Feature("torque"), *words), ("a", "b"), rules, (5, 4), (0.0, 0.0), 0.1, at_least_one=True)
    X = np.array([[58, 0, 0, 0, 0], [70, 0, 0, 0, 1], [52, 0, 1, 1, 0], [np.nan, 1, 0, 0, 0]])
    table = Table(X, model.features)
    assert model.tally(table).points.T.tolist() == [[5, -2], [9, -4], [1, 3], [0, 0]]
    assert model.predict(table).labels.tolist() == [[1, 0], [1, 0], [0, 1], [0, 1]]
    assert model.size() == {"n_rules": 2, "n_conditions": 5}
    assert [line[:2] for line in model.sections(1)[0].lines] == [
        (
            'if title or body mentions any of: "p", "q", torque from 60 down to 50: up to +5',
            "covers 9, precision 100%; too few rows to judge",
        ),
        ("torque from 50 to 66: up to -4", "covers 40, present in 5%"),
    ]


def test_a_sharp_edge_in_a_tail_is_cut_exactly():
    data = mlrules.load(FIXTURES / "tails.csv", {"names": ["fail"]})
    rules = mlrules.ScoredRules().fit(data).rules_.rules
    cuts = {rule.body[0].operator: rule.body[0].value for rule in rules}
    assert cuts == {"<=": pytest.approx(14, abs=0.2), ">": pytest.approx(66, abs=0.2)}
    assert [rule.present for rule in rules] == [(rule.covered,) for rule in rules]


def test_a_gradual_rise_is_a_ramp_with_round_ends():
    rng = np.random.default_rng(0)
    X = rng.uniform(0, 100, (6000, 2))
    Y = rng.random((6000, 1)) < 1 / (1 + np.exp(4 - 6 * np.clip((X[:, :1] - 40) / 50, 0, 1)))
    learner = mlrules.ScoredRules().fit(X, Y)
    assert learner.rules_.rules[0].ramp.foot % 1 == learner.rules_.rules[0].ramp.top % 1 == 0
    scores = learner.predict_proba([[20, 50], [65, 50], [95, 50]]).ravel()
    assert scores == pytest.approx(1 / (1 + np.exp([4, 1, -2])), abs=0.06)


def test_one_strong_rule_is_bought_once():
    path = Path(os.environ.get("MLRULES_PUBLIC_INPUTS", "absent")).parent / "planted" / "one_rule.csv"
    if not path.exists():
        pytest.skip("this third-party table is not beside the folder that MLRULES_PUBLIC_INPUTS names")
    model = mlrules.ScoredRules().fit(mlrules.load(path, {"names": ["british"]}, columns={"country": "words"})).rules_
    conditions = [condition for rule in model.rules for condition in rule.body]
    assert len(model.rules) <= 4
    assert len(set(conditions)) == len(conditions)


def texts(n_rows=900):
    rng = np.random.default_rng(0)
    topic = rng.choice(["faith", "church", "holy", "cars", "soup", "tax", "rain", "golf", "jazz"], n_rows)
    filler = [f"the {name} with Ann" for name in rng.choice(["red", "big", "old"], n_rows)]
    is_in_title = rng.random(n_rows) < 0.5
    frame = pd.DataFrame({"title": np.where(is_in_title, topic, filler), "body": np.where(is_in_title, filler, topic)})
    return frame.assign(religion=np.isin(topic, ["faith", "church", "holy"]), other=topic != "cars")


def test_words_come_in_groups_across_texts_and_the_file_holds_no_others(tmp_path):
    frame = texts()
    data = mlrules.load(frame, {"last": 2}, columns={"title": "words", "body": "words"})
    learner = mlrules.ScoredRules().fit(data)
    (line,) = (line for line in learner.rules_.sections(0)[0].lines if "+" in line.text)
    assert line.text.startswith("if title or body mentions any of: ")
    assert set(re.findall(r'"(\w+)"', line.text)) == {"faith", "church", "holy"}
    assert "not mention" not in str(learner.rules_)
    mlrules.save_model(learner, tmp_path / "m.json")
    assert '"ann"' not in (tmp_path / "m.json").read_text()
    np.testing.assert_array_equal(mlrules.load_model(tmp_path / "m.json").predict(frame), data.Y)


def test_a_date_is_tested_only_when_asked_for(cli):
    days = pd.date_range("2024", periods=80).strftime("%Y-%m-%d")
    write("d.csv", "day,z,y\n" + "".join(f"{day},{row % 3},{int(row > 50)}\n" for row, day in enumerate(days)))
    fit = ["fit", "d.csv", "--labels", "y", "--output", "m.json"]
    assert "--column day=date" in cli(*fit).stderr
    assert "if day" not in cli("show", "m.json").stdout
    for asking in (["--column", "day=date"], ["--param", "use_dates=true"]):
        cli(*fit, *asking)
        assert "if day > 2024-02-20" in cli("show", "m.json").stdout


def test_the_teachers_closed_form_agrees_with_leaving_each_row_out():
    rng = np.random.default_rng(0)
    x, targets, landmarks = rng.normal(size=30), rng.normal(size=(30, 2)), np.arange(0, 30, 3)
    kernel = np.exp(-((x[:, None] - x[landmarks]) ** 2))
    penalty = 2 * kernel[landmarks] + 0.01 * np.eye(10)
    for row, predicted in enumerate(left_out_predictions(kernel, landmarks, 2, targets)):
        others, known = np.delete(kernel, row, axis=0), np.delete(targets, row, axis=0)
        np.testing.assert_allclose(
            predicted, kernel[row] @ np.linalg.solve(others.T @ others + penalty, others.T @ known)
        )
