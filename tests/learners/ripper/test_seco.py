import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import mlrules
from mlrules.data.table import Feature, Table
from mlrules.learners.training import Training
from mlrules.models.condition import Categories, HasLabel, Threshold
from mlrules.models.lists.decision_list import MultiLabelDecisionList
from mlrules.models.rule import Rule
from tests.support import ROOT, awkward_table, seeds

PLAY, ICECREAM, TEA, LEMONADE, DONTPLAY = range(5)


@pytest.fixture
def weather():
    return mlrules.load(ROOT / "datasets" / "weather.arff")


def label(index, value):
    return HasLabel(index, value)


def decision_list(features, labels, rules):
    return MultiLabelDecisionList(features, labels, rules, tuple(Rule((), i, 0) for i in range(len(labels))))


def test_the_papers_table_3(weather):
    rules = (
        Rule((Categories(0, (0,)), Threshold(2, ">=", 85)), ICECREAM, 1),
        Rule((), ICECREAM, 0),
        Rule((Categories(0, (2,)), Categories(3, (0,))), TEA, 1),
        Rule((), TEA, 0),
        Rule((label(TEA, 0),), LEMONADE, 1),
        Rule((label(ICECREAM, 0), label(TEA, 0)), PLAY, 1),
        Rule((label(PLAY, 1),), DONTPLAY, 0, stops=True),
        Rule((), PLAY, 0),
        Rule((), DONTPLAY, 1),
        Rule((), LEMONADE, 0, stops=True),
    )
    model = decision_list(weather.table.features, weather.label_names, rules)
    np.testing.assert_array_equal(model.predict(weather.table).labels, weather.Y)
    rainy_80_75_calm = Table(np.array([[2.0, 80, 75, 1]]), model.features)
    assert model.predict(rainy_80_75_calm).labels.tolist() == [[1, 0, 0, 1, 0]]


def test_a_stopping_rule_stops_only_where_it_sets_its_label():
    rules = (Rule((Threshold(0, ">=", 1),), 0, 1), Rule((), 0, 0, stops=True), Rule((), 1, 1))
    model = decision_list((Feature("x"),), ("a", "b"), rules)
    assert model.predict(Table(np.array([[0.0], [1.0]]), model.features)).labels.tolist() == [[0, 0], [1, 1]]


def test_weather_is_learned_with_label_conditions(weather):
    X, Y = weather.to_frames()
    learner = mlrules.make_learner("seco_both", pruning=False, random_state=1).fit(X, Y)
    assert any(isinstance(condition, HasLabel) for rule in learner.rules_.rules for condition in rule.body)
    assert (learner.predict(X) == weather.Y).mean() > 0.9


settings = st.fixed_dictionaries(
    {
        "heads": st.sampled_from(["positive", "both"]),
        "min_remaining": st.sampled_from([0, 0.01, 0.5]),
        "stop_tolerance": st.sampled_from([0, 0.1, 1]),
        "beta": st.sampled_from([0.1, 1, 3]),
        "stopping_rules": st.booleans(),
        "reinsert": st.booleans(),
        "pruning": st.booleans(),
        "optimizations": st.integers(0, 2),
        "max_relearned": st.sampled_from([None, 1, 4]),
    }
)


@given(seeds, settings)
def test_it_ends_and_prediction_retraces_training(seed, params):
    rng = np.random.default_rng(seed)
    table, X = awkward_table(rng)
    Y = (rng.random((len(X), 1)) + rng.random((len(X), 4)) / 2) < rng.random(4) + 0.3 * (X[:, :1] > 0)
    model = mlrules.MultiLabelSeCo(**params)._learn(Training.of(table, Y, tuple("abcd")), seed)
    assert all(rule.covered for rule in model.rules)
    assert params["stopping_rules"] or not any(rule.stops for rule in model.rules)
    if params["reinsert"] and not params["stopping_rules"]:  # No example ever leaves.
        decided = np.bincount(next(model.rounds(table)).ravel(), minlength=len(model.all_rules()))
        assert decided.tolist() == [rule.covered for rule in model.all_rules()]


def test_beta_trades_precision_for_recall():
    x = np.arange(100)[:, None]
    # One rule covers half of the first label exactly; another all of the second, with some noise.
    Y = np.hstack([(x < 20) | ((x > 20) & (x % 4 == 0)), (x >= 60) & (x % 5 != 1)])
    X = np.hstack([x < 20, x >= 60])
    first = [mlrules.MultiLabelSeCo(beta=b, pruning=False).fit(X, Y).rules_.rules[0].label for b in (0.1, 3)]
    assert first == [0, 1]


@given(seeds, settings)
def test_the_shortcut_is_the_papers_loop_when_it_may_relearn_every_head(seed, params):
    rng = np.random.default_rng(seed)
    table, X = awkward_table(rng)
    training = Training.of(table, rng.random((len(X), 4)) < 0.3 + 0.4 * (X[:, :1] > 0), tuple("abcd"))
    paper = mlrules.MultiLabelSeCo(**params | {"max_relearned": None})
    shortcut = mlrules.MultiLabelSeCo(**params | {"max_relearned": 8})
    assert shortcut._learn(training, seed) == paper._learn(training, seed)
