import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import f1_score, hamming_loss

import mlrules
from mlrules.data.table import Feature, Table
from mlrules.learners.scored.bodies import roundest
from mlrules.learners.thresholds import tune_thresholds
from mlrules.learners.training import Training
from mlrules.models.condition import Condition
from mlrules.models.file import Origin, decode_model, encode_model
from mlrules.models.scoreboard import Scoreboard, ScoredRule
from mlrules.reading.builtin import make_planted
from tests.support import awkward_table, seeds

MEASURES = {
    "micro_f1": lambda t, p: f1_score(t.ravel(), p.ravel(), zero_division=0),
    "macro_f1": lambda t, p: f1_score(t, p, average="macro", zero_division=0),
    "hamming_accuracy": lambda t, p: 1 - hamming_loss(t, p),
}


@pytest.mark.parametrize(
    ("needed", "note"), [(-2, "so it is always predicted"), (-1, ""), (3, ""), (4, "so it is never predicted")]
)
def test_a_foregone_label_is_called_so(needed, note):
    rules = tuple(ScoredRule((Condition(0, ">", x),), ((0, points),), 1, (1,)) for x, points in [(0, 3), (1, -2)])
    model = Scoreboard((Feature("x"),), ("a",), rules, (needed,), (0.0,), 0.25)
    assert model.sections()[0].lines[0].note == note


def test_points_by_hand():
    first = (
        ScoredRule((Condition(0, ">", 1),), ((0, 4), (1, -2)), 1, (1, 0)),
        ScoredRule((Condition(0, ">", 0),), ((1, 3),), 1, (1,)),
    )
    later = (ScoredRule((Condition(0, "=", 1, True),), ((1, 2),), 1, (1,)),)
    model = Scoreboard((Feature("x"),), ("a", "b"), first, (4, 3), (-1.0, 0.0), 0.25, later, (4, 9))
    table = Table(np.array([[0.0], [1], [2], [np.nan]]), model.features)
    labels, scores = model.predict(table)
    assert labels.tolist() == [[0, 0], [0, 1], [1, 1], [0, 0]]
    assert scores[2] == pytest.approx([0.5, 1 / (1 + np.exp(-0.75))])
    assert list(model.explain(table))[2][1] == (
        "3 points, needs 3: -2 by rule 1 (if x > 1), +3 by rule 2 (if x > 0), +2 by rule 3 (if [a]); "
        "[a] as it had 4 points, needs 4: +4 by rule 1 (if x > 1)"
    )


@given(seeds, st.integers(0, 12), st.integers(1, 3), st.integers(1, 3), st.booleans())
def test_limits_hold_and_explanations_add_up(seed, budget, max_body, max_head, label_conditions):
    rng = np.random.default_rng(seed)
    table, X = awkward_table(rng)
    Y = rng.random((len(X), 4)) < np.where(X[:, rng.integers(X.shape[1], size=4)] > 0, 0.9, 0.1)
    learner = mlrules.ScoredRules(
        max_conditions=budget, max_body=max_body, max_head=max_head, label_conditions=label_conditions, price=0.3
    )
    model = learner._learn(Training(table, Y, tuple("abcd")), 0)
    assert decode_model(encode_model(model, Origin("", {}))).model == model
    assert model.size()["n_conditions"] <= budget
    assert all(len(rule.body) <= max_body and len(rule.points) <= max_head for rule in model.all_rules())
    for labels, reasons in zip(model.predict(table).labels, model.explain(table), strict=True):
        assert list(reasons) == np.flatnonzero(labels).tolist()
        for label, reason in reasons.items():
            terms = map(int, re.findall(r"([-+]\d+) by rule", reason.partition(";")[0]))
            assert sum(terms) == int(reason.split()[0]) >= model.needed[label]


def test_one_rule_serves_labels_with_one_cause():
    x = np.arange(200)[:, None]
    (rule,) = mlrules.ScoredRules(max_conditions=1).fit(x, np.hstack([x >= 150, x >= 150, x < 150])).rules_.rules
    assert sorted((label, points > 0) for label, points in rule.points) == [(0, True), (1, True), (2, False)]


def test_later_rules_test_labels():
    learner = mlrules.ScoredRules(label_conditions=True).fit(*mlrules.load("digits").to_frames())
    tests = [
        (c.index, label)
        for rule in learner.rules_.later_rules
        for c in rule.body
        if c.on_label
        for label, _ in rule.points
    ]
    assert tests
    assert all(tested != label for tested, label in tests)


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


def test_a_label_with_two_causes_reads_with_or():
    X = np.random.default_rng(0).integers(10, size=(500, 3))
    learner = mlrules.ScoredRules(max_conditions=2).fit(X, (X[:, :1] > 7) | (X[:, 1:2] < 2))
    (rule,) = learner.rules_.rules
    assert set(rule.body_text(learner.rules_).split(" or ")) == {"x0 > 7", "x1 <= 1"}
    assert learner.predict([[9, 5, 0], [5, 5, 0], [np.nan, 5, 0]]).ravel().tolist() == [1, 0, 1]
