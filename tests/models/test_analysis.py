import json

import pytest

import mlrules
from mlrules.models.analysis import analyze, dependence, dependency_counts
from mlrules.models.condition import HasLabel, Threshold
from mlrules.models.lists.decision_list import MultiLabelDecisionList
from mlrules.models.rule import Rule
from tests.support import require, write_config


def test_statistics_by_hand():
    x, a, b = Threshold(0, ">=", 1), HasLabel(0, 1), HasLabel(1, 0)
    rules = (
        Rule((x, x), 0, 1),
        Rule((), 0, 0),
        Rule((a,), 1, 1),
        Rule((a, b), 2, 1),
        Rule((x,), 2, 1),
        Rule((a, x), 2, 0),
    )
    model = MultiLabelDecisionList((), tuple("abcd"), rules, ())
    assert list(analyze(model)["all"].values()) == pytest.approx(
        [5 / 4, 8 / 5, 8 / 4, 4 / 8, 2 / 5, 1 / 5, 2 / 5, 1 / 4, 1 / 4, 2 / 4, 5]
    )
    counts = dependency_counts(model)
    assert counts["full"][:3, :2].tolist() == [[0, 0], [1, 0], [1, 1]]
    assert counts["partial"][2, 0] == counts["partial"].sum() == 1


def test_stacking_finds_the_planted_dependencies():
    X, Y = mlrules.load("planted").to_frames()

    def tested(head, value, kind, columns):
        """The label conditions in the rules for `head`. Other labels are left out, as they could stand in."""
        model = mlrules.make_learner("sbr_pos_abstain", random_state=1).fit(X, Y[[head, *columns]]).rules_
        rules = [rule for rule in model.stacked[0].rules if rule.value == value and dependence(rule.body) == kind]
        return {condition.text(model) for rule in rules for condition in rule.body if isinstance(condition, HasLabel)}

    assert tested("implied", 1, "full", ["base", "cause"]) == {"[cause]"}
    assert tested("excluded", 1, "full", ["base", "cause"]) == {"[not base]", "[not cause]"}
    assert tested("locally_implied", 1, "partial", ["base", "cause"]) == {"[cause]"}
    assert tested("locally_excluded", 1, "partial", ["base", "cause"]) == {"[not base]"}


def test_genbase_has_almost_no_dependencies():
    require("genbase")
    model = mlrules.make_learner("sbr_pos_abstain", random_state=1).fit(*mlrules.load("genbase").to_frames()).rules_
    assert analyze(model)["stacked"]["share_label_conditions"] < 0.1


def test_a_config_can_ask_for_the_analysis(cli):
    cli(
        "run",
        write_config("[sbr_pos_abstain, pcr, baseline]", splitter="none"),
        "--jobs",
        1,
    )
    assert "Stacked models, stage by stage" in cli("report", "results").stdout
    models = json.loads(cli("report", "results", "--format", "json").stdout)["runs"][0]["models"]["planted"]
    direct = mlrules.make_learner("sbr_pos_abstain", random_state=1).fit(*mlrules.load("planted").to_frames())
    assert models["sbr_pos_abstain"]["statistics"] == analyze(direct.rules_)
    assert models["pcr"]["dependencies"] == []
