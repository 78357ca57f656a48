"""Of the rules that fit, the learner takes those that a person would write."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import mlrules
from mlrules.data.table import Feature, Table
from mlrules.learners.scored.features import SearchFeatures
from mlrules.learners.scored.joining import join_conditions
from mlrules.learners.scored.rule_set import RuleSet
from mlrules.learners.scored.search import BodySearch
from mlrules.learners.scored.terms import Term
from mlrules.learners.training import Training
from mlrules.models.condition import Ramp, Threshold


def bodies(X, truth):
    model = mlrules.ScoredRules().fit(X, np.asarray(truth)[:, None]).rules_
    return [rule.body_text(model) for rule in model.rules]


@pytest.mark.parametrize("seed", range(3))
def test_a_category_comes_before_a_number_that_fits_nearly_the_same_rows(seed):
    rng = np.random.default_rng(seed)
    kind = rng.choice(["crate", "box", "tube"], 900)
    truth = rng.random(900) < np.where(kind == "crate", 0.8, 0.05)
    is_long = kind == "crate"
    is_long[np.flatnonzero(is_long & ~truth)[0]] = False  # By this one row, the number fits better.
    X = pd.DataFrame({"length": np.where(is_long, 80, 20), "kind": kind})
    assert bodies(X, truth)[0] == "kind = crate"


def test_a_number_stays_where_it_tells_more_than_the_category():
    rng = np.random.default_rng(0)
    length = rng.integers(100, size=900)
    X = pd.DataFrame({"kind": np.where(length + rng.normal(0, 15, 900) > 70, "crate", "box"), "length": length})
    assert bodies(X, length > 70) == ["length > 70"]


def test_a_number_does_not_stand_in_for_being_known():
    rng = np.random.default_rng(0)
    is_film = rng.random(900) < 0.4
    X = pd.DataFrame({"minutes": np.where(is_film, rng.normal(100, 20, 900), np.nan)})
    assert bodies(X, rng.random(900) < np.where(is_film, 0.7, 0.02)) == ["minutes is missing"]


CURVES = {
    "bend": lambda x: -4 + 8 * (x / 100) ** 3,
    "hill": lambda x: 2 - ((x - 45) / 15) ** 2,
    "slope with a step": lambda x: -3 + x / 25 + 2 * (x > 60),
}


@pytest.mark.parametrize("curve", CURVES)
def test_a_label_has_one_shape_on_a_number(curve):
    rng = np.random.default_rng(0)
    x = rng.uniform(0, 100, 6000)
    chances = expit(CURVES[curve](x))
    learner = mlrules.ScoredRules().fit(x[:, None], (rng.random(6000) < chances)[:, None])
    conditions = [condition for rule in learner.rules_.rules for condition in rule.body]
    ramps = [sorted((condition.foot, condition.top)) for condition in conditions if isinstance(condition, Ramp)]
    steps = [condition.value for condition in conditions if isinstance(condition, Threshold)]
    assert len(ramps) <= 1
    assert not any(low < step < high for low, high in ramps for step in steps)
    error = np.abs(learner.predict_proba(x[:, None]).ravel() - chances).mean()
    assert error < np.abs(chances.mean() - chances).mean() / 3


def test_categories_with_about_the_same_points_are_one_condition():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"rating": rng.choice(list("ABCDEFGHIJ"), 2000)})
    chances = X.rating.map({"B": 0.95, "E": 0.95, "H": 0.95, "C": 0.35}).fillna(0.02)
    assert bodies(X, rng.random(2000) < chances) == ["rating is one of: B, E, H", "rating = C"]


@pytest.mark.parametrize(("n_ones", "body"), [(60, "insured = yes"), (240, "insured = no")])
def test_a_column_of_0_and_1_reads_as_yes_or_no(n_ones, body):
    X = pd.DataFrame({"insured": (np.arange(300) < n_ones).astype(int)})
    assert bodies(X, X.insured == (n_ones < 150)) == [body]


@pytest.mark.parametrize(
    ("codes", "body"), [([0], "ward = 0"), ([3], "ward = 3"), ([5], "ward = 5"), ([4, 5], "ward > 3")]
)
def test_a_single_code_is_named(codes, body):
    X = pd.DataFrame({"ward": np.arange(300) % 6})
    assert bodies(X, X.ward.isin(codes)) == [body]


def test_a_rare_label_with_a_good_rule_is_predicted_beside_common_ones():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"size": rng.integers(100, size=2000), "rusty": (np.arange(2000) < 90).astype(int)})
    Y = np.column_stack([X["size"] < 40, X["size"] > 50, X.rusty & (np.arange(2000) % 3 == 0)])
    predicted = mlrules.ScoredRules().fit(X, Y).predict(X)
    np.testing.assert_array_equal(predicted, np.column_stack([Y[:, :2], X.rusty]))


@pytest.mark.parametrize(
    ("log_odds", "n_conditions"),
    [(lambda a, b: -3 + 6 * a * b, [2]), (lambda a, b: -2 + 2 * a + 2 * b, [1, 1])],
    ids=["and", "each by itself"],
)
def test_two_rules_are_joined_only_where_the_data_says_and(log_odds, n_conditions):
    rng = np.random.default_rng(0)
    X = (rng.random((1000, 2)) < 0.4).astype(float)
    truth = rng.random(1000) < expit(log_odds(*X.T))
    features = SearchFeatures(Training.of(Table(X, (Feature("a"), Feature("b"))), truth[:, None], ("y",)))
    rules = RuleSet(features, 0, truth.astype(float), np.zeros(1000))
    for index in range(2):
        rules.adopt(rules.regression.with_term(Term.of((Threshold(index, ">", 0),), features.table)))
    join_conditions(rules, BodySearch(features), price=2, max_body=3)
    assert [len(term.body) for term in rules.terms] == n_conditions


@pytest.mark.parametrize("n_rows", [40, 80, 200])
def test_a_clean_edge_is_a_step_and_not_a_ramp(n_rows):
    X = pd.DataFrame({"age": np.arange(n_rows)})
    assert bodies(X, X.age > 5 * n_rows // 8) == [f"age > {5 * n_rows // 8}"]
