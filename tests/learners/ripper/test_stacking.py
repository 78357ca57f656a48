import numpy as np
import pytest

from mlrules import make_learner
from mlrules.data.table import Feature, Table
from mlrules.learners.training import Training
from mlrules.models.condition import Condition
from mlrules.models.per_label import StackedModel
from mlrules.models.rule import Rule, RuleList


def is_label(label, value):
    return Condition(label, "=", value, on_label=True)


def lists(*bodies):
    return tuple(
        RuleList((Rule(body, label, 1),) if body else (), Rule((), label, 0)) for label, body in enumerate(bodies)
    )


@pytest.mark.parametrize(
    ("start", "iterations", "expected"),
    [
        ("abstain", 10, [[1, 1, 1], [0, 0, 0]]),  # Unknown labels fire nothing; a set label is kept.
        ("abstain", 1, [[1, 1, 0], [0, 0, 0]]),  # All labels are revised at once.
        ("default", 1, [[1, 1, 0], [1, 0, 0]]),
        ("default", 10, [[1, 1, 1], [1, 1, 1]]),
    ],
)
def test_bootstrapping_by_hand(start, iterations, expected):
    base = lists((Condition(0, ">=", 1),), None, None)
    stacked = lists((is_label(1, 0), Condition(0, "<=", 0)), (is_label(0, 1),), (is_label(1, 1),))
    model = StackedModel((Feature("x"),), ("a", "b", "c"), base, stacked, start, iterations)
    assert model.predict(Table(np.array([[1.0], [0.0]]), model.features)).labels.tolist() == expected


def test_a_label_never_tests_itself_and_sbr_y_tests_no_feature(planted):
    for name in ("sbr_pos_abstain", "sbr_y_abstain"):
        model = make_learner(name, random_state=0).fit(*planted.to_frames()).rules_
        conditions = [(rule.label, c) for rule_list in model.stacked for rule in rule_list for c in rule.body]
        assert any(c.on_label for _, c in conditions)
        assert not any(c.on_label and c.index == label for label, c in conditions)
        assert all(c.on_label for _, c in conditions) == (name == "sbr_y_abstain")


def test_shared_stages_are_fitted_once_and_equal_those_fitted_alone(planted):
    training = Training(planted.table, planted.Y, planted.label_names)
    names = ("br_pos", "sbr_pos_abstain", "sbr_pos_default")
    br, abstain, default = (make_learner(name)._learn(training, 3) for name in names)
    assert br.lists is abstain.base is default.base
    assert abstain.stacked is default.stacked
    assert default == make_learner("sbr_pos_default", random_state=3).fit(*planted.to_frames()).rules_
