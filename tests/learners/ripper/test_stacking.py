import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from mlrules import StackedBinaryRelevance, make_learner
from mlrules.data.table import Feature, Table
from mlrules.learners.training import Training
from mlrules.models.condition import HasLabel, Threshold
from mlrules.models.lists.per_label import StackedModel
from mlrules.models.rule import Rule, RuleList
from tests.support import seeds


def is_label(label, value):
    return HasLabel(label, value)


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
    base = lists((Threshold(0, ">=", 1),), None, None)
    stacked = lists((is_label(1, 0), Threshold(0, "<=", 0)), (is_label(0, 1),), (is_label(1, 1),))
    model = StackedModel((Feature("x"),), ("a", "b", "c"), base, stacked, start, iterations)
    assert model.predict(Table(np.array([[1.0], [0.0]]), model.features)).labels.tolist() == expected


def test_a_label_never_tests_itself_and_sbr_y_tests_no_feature(planted):
    for name in ("sbr_pos_abstain", "sbr_y_abstain"):
        model = make_learner(name, random_state=0).fit(*planted.to_frames()).rules_
        conditions = [(rule.label, c) for rule_list in model.stacked for rule in rule_list for c in rule.body]
        assert any(isinstance(c, HasLabel) for _, c in conditions)
        assert not any(isinstance(c, HasLabel) and c.label == label for label, c in conditions)
        assert all(isinstance(c, HasLabel) for _, c in conditions) == (name == "sbr_y_abstain")


def test_shared_stages_are_fitted_once_and_equal_those_fitted_alone(planted):
    training = Training.of(planted.table, planted.Y, planted.label_names)
    names = ("br_pos", "sbr_pos_abstain", "sbr_pos_default")
    br, abstain, default = (make_learner(name)._learn(training, 3) for name in names)
    assert br.lists is abstain.base is default.base
    assert abstain.stacked is default.stacked
    assert str(default) == str(make_learner("sbr_pos_default", random_state=3).fit(*planted.to_frames()).rules_)


READINGS = st.sampled_from([("default", False), ("abstain", False), ("abstain", True)])


def random_model(seed, start, zeros_abstain):
    rng = np.random.default_rng(seed)

    def rule_list(label, n_label_tests):
        rules = []
        for _ in range(rng.integers(4)):
            tests = [
                is_label(int(other), int(rng.integers(2))) for other in rng.choice(4, rng.integers(n_label_tests + 1))
            ]
            rules.append(
                Rule((Threshold(0, rng.choice([">=", "<="]).item(), rng.random()), *tests), label, int(rng.integers(2)))
            )
        return RuleList(tuple(rules), Rule((), label, int(rng.random() < 0.2)))

    base, stacked = (tuple(rule_list(label, n) for label in range(4)) for n in (0, 2))
    return StackedModel((Feature("x"),), tuple("abcd"), base, stacked, start, int(rng.integers(1, 6)), zeros_abstain)


ROWS = Table(np.linspace(0, 1, 25)[:, None], (Feature("x"),))


@given(seeds)
def test_abstaining_zeros_only_ever_add_labels(seed):
    model = random_model(seed, "abstain", True)

    def first(rules, x, present):
        def fits(c):
            if isinstance(c, HasLabel):
                return c.value == 1 and c.label in present
            return x >= c.value if c.operator == ">=" else x <= c.value

        return next((rule.value for rule in rules if all(map(fits, rule.body))), None)

    for x, predicted in zip(ROWS.column(0), model.predict(ROWS).labels, strict=True):
        present = {label for label in range(4) if first(model.base[label], x, set())}
        for _ in range(model.iterations):
            present = present | {label for label in range(4) if first(model.stacked[label].rules, x, present)}
        assert set(np.flatnonzero(predicted)) == present


@given(seeds, READINGS)
def test_a_model_predicts_the_same_without_the_rules_that_it_does_not_print(seed, reading):
    model = random_model(seed, *reading)
    printed = {line.number - 1 for section in model.sections() for line in section.lines}
    assert printed == model.working_rules().keys()
    positions = iter(range(sum(map(len, model.base)), len(model.all_rules())))
    kept = [[rule for rule in rule_list if next(positions) in printed] for rule_list in model.stacked]
    shorter = replace(model, stacked=tuple(RuleList(tuple(rules[:-1]), rules[-1]) for rules in kept))
    np.testing.assert_array_equal(shorter.predict(ROWS).scores, model.predict(ROWS).scores)
    assert shorter.size() == model.size()


def test_rules_that_can_never_fire_are_neither_printed_nor_counted():
    base = lists((Threshold(0, ">=", 1),), None, None, None)
    stacked = lists(None, (is_label(0, 0),), (is_label(1, 1),), (is_label(0, 1),))
    default = StackedModel((Feature("x"),), tuple("abcd"), base, stacked, "default", 9)
    abstaining = replace(default, start="abstain", zeros_abstain=True)
    assert (default.size()["n_rules"], abstaining.size()["n_rules"]) == (4, 2)  # c hangs on b, and b on [not a].
    assert "[not a]" in str(default)
    assert "[not a]" not in str(abstaining) and "[b]" not in str(abstaining)
    assert "2 learned rules" in abstaining.how_to_read()


def test_the_estimators_defaults_are_those_of_the_named_learners(planted):
    model = StackedBinaryRelevance(heads="both", random_state=0).fit(*planted.to_frames()).rules_
    assert (model.zeros_abstain, model.iterations) == (True, 9)
    assert StackedBinaryRelevance(start="gibbs").fit(*planted.to_frames()).rules_.in_place
