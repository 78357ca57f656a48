"""One learner against all, the Bayesian tests, and the test for a single data set."""

import json
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

from mlrules.report.statistics.bayes import signed_rank_posterior
from mlrules.report.statistics.decision import decide_on_folds
from mlrules.report.statistics.resampled import MeanDifference
from mlrules.report.statistics.significance import critical_distance, nemenyi_p_value
from tests.report.sections.test_verdicts import table, text
from tests.report.test_report import as_json, scores
from tests.support import write

A = np.array([0.812, 0.644, 0.903, 0.551, 0.730, 0.688, 0.770, 0.592, 0.851, 0.707, 0.663, 0.935])
B = np.array([0.798, 0.651, 0.871, 0.549, 0.702, 0.690, 0.741, 0.604, 0.826, 0.699, 0.630, 0.932])


def pairs(cli, *arguments, metric="micro_f1"):
    return {(pair["first"], pair["second"]): pair for pair in as_json(cli, *arguments)[metric]["pairs"]}


def test_holms_procedure_gives_demsars_example(cli):
    # Demšar (2006), section 3.2.2: against a, with average ranks of 3.143, 2.000, 2.893 and 1.964 over 14 data sets,
    # the p-values are 0.019, 0.607 and 0.016, and the first and the last are significant.
    ranks = np.array(
        [[4, 2, 3, 1]] * 2
        + [[3, 1, 4, 2]] * 2
        + [[1, 2, 3, 4]]
        + [[4, 1, 2, 3]] * 3
        + [[2, 3, 4, 1]] * 3
        + [[3, 4, 1, 2]]
        + [[4, 3, 2, 1]]
        + [[4, 1, 2.5, 2.5]]
    )
    assert ranks.mean(axis=0) == pytest.approx([3.143, 2.000, 2.893, 1.964], abs=0.001)
    found = pairs(cli, table(1 - ranks / 10), "--control", "a", "--test", "nemenyi")
    p_values = [found["a", other]["p_value"] for other in "dbc"]
    assert p_values == pytest.approx(
        [3 * 0.016, 3 * 0.016, 0.607], abs=0.002
    )  # 2 × 0.019 may not fall below the first.
    assert [found["a", other]["verdict"] for other in "dbc"] == ["worse", "worse", "open"]


def test_wilcoxon_against_a_control_corrects_only_for_its_own_pairs(cli):
    folder = table(np.column_stack([A, B, A - np.arange(1, 13) / 100]))
    found = pairs(cli, folder, "--control", "a", "--test", "wilcoxon")
    assert list(found) == [("a", "b"), ("a", "c")]
    assert found["a", "c"]["p_value"] == 2 * 2 / 2**12
    exact = stats.permutation_test(
        [np.round(A - B, 3)], lambda d: np.sum(np.sign(d) * stats.rankdata(abs(d))), permutation_type="samples"
    )
    assert found["a", "b"]["p_value"] == pytest.approx(exact.pvalue)
    assert [found["a", "b"][key] for key in ("wins", "ties", "losses")] == [9, 0, 3]
    assert found["a", "b"]["lead"] == pytest.approx((A - B).mean())


def test_a_control_gets_wilcoxons_test_with_holms_correction(cli):
    rng = np.random.default_rng(0)
    values = 0.5 + np.array([0, 0.05, -0.03, 0.01]) + rng.normal(0, 0.03, (11, 4))
    result = as_json(cli, table(values), "--control", "a")["micro_f1"]
    raw = {name: stats.wilcoxon(values[:, 0], values[:, column]).pvalue for column, name in enumerate("bcd", 1)}
    ordered = sorted(raw, key=raw.get)
    adjusted = np.minimum(1, np.maximum.accumulate([n * raw[name] for n, name in zip((3, 2, 1), ordered, strict=True)]))
    found = {pair["second"]: pair["p_value"] for pair in result["pairs"]}
    assert (result["test"], result["deciding_test"]) == ("wilcoxon", "wilcoxon")
    assert [found[name] for name in ordered] == pytest.approx(adjusted)
    assert as_json(cli, ".")["micro_f1"]["test"] == "nemenyi"


def test_a_control_that_always_loses_is_told_from_its_rival_whoever_else_is_there(cli):
    # c and d are far ahead or far behind in turn, so that Friedman's test finds nothing.
    folder = table([[0.5, 0.51 + d / 1000, *[0.9 if d % 2 else 0.1] * 2] for d in range(9)])
    result = as_json(cli, folder, "--control", "a")["micro_f1"]
    assert result["friedman"]["p_value"] > 0.05
    assert result["significant_pairs"] == [["b", "a"]]
    assert as_json(cli, folder, "--control", "a", "--test", "nemenyi")["micro_f1"]["significant_pairs"] == []


@pytest.mark.parametrize(("metric", "lead"), [("micro_f1", "+20.00"), ("hamming_loss", "-20.00")])
def test_the_controls_lead_has_one_sign_in_the_summary_and_among_the_pairs(cli, metric, lead):
    words = text(cli, scores({f"d{n}": {"a": [0.3], "b": [0.1]} for n in range(6)}, metric), "--control", "a")
    assert f"b 10.00 ({lead}*)" in words
    assert f" b {lead} " in words


def test_the_control_may_lose_and_the_summary_gives_the_differences(cli):
    folder = scores({f"d{n}": {"a": [0.3], "b": [0.1], "c": [0.3 + n % 2 / 100]} for n in range(12)}, "hamming_loss")
    found = pairs(cli, folder, "--control", "a", "--test", "nemenyi", metric="hamming_loss")
    assert [found["a", "b"][key] for key in ("verdict", "wins", "ties", "losses")] == ["worse", 0, 0, 12]
    assert [found["a", "c"][key] for key in ("verdict", "wins", "ties", "losses")] == ["open", 6, 6, 0]
    words = text(cli, folder, "--control", "a", "--test", "nemenyi")
    assert "a is significantly worse than b. The test cannot tell it from c." in words
    assert "a 30.00 b 10.00 (-20.00*) c 30.50 (+0.50) " in words


def test_nemenyis_p_value_is_alpha_at_the_critical_distance():
    assert nemenyi_p_value(critical_distance(14, 7, 0.01), 14, 7) == pytest.approx(0.01)
    assert nemenyi_p_value(1.25, 4, 14) == pytest.approx(0.05, abs=0.002)  # Demšar's critical distance.


@pytest.mark.parametrize(
    ("rope", "expected"),
    [(0, (0.9945, 0, 0.0055)), (0.00525, (0.9584, 0.0405, 0.0011)), (0.01525, (0.2632, 0.7368, 0))],
)
def test_the_bayesian_signed_rank_test_agrees_with_baycomp(rope, expected):
    # From two_on_multiple(A, B, rope, nsamples=200_000) in baycomp, the package of the test's authors.
    assert signed_rank_posterior(A - B, rope) == pytest.approx(expected, abs=0.006)
    assert signed_rank_posterior((B - A)[::-1], rope) == signed_rank_posterior(A - B, rope).mirrored()


def test_bayes_can_find_learners_equivalent(cli):
    folder = table(np.column_stack([A, A + np.resize([0.001, -0.002], 12), A - 0.05]))
    found = pairs(cli, folder, "--test", "bayes", "--control", "a")
    assert (found["a", "b"]["verdict"], found["a", "c"]["verdict"]) == ("equivalent", "better")
    assert pairs(cli, folder, "--test", "bayes", "--rope", 0.1, "--control", "a")["a", "c"]["verdict"] == "equivalent"
    assert "significant" not in text(cli, folder, "--test", "bayes")
    assert "0.01" in cli("report", folder, "--test", "bayes", "--rope", 1, status=2).stderr
    assert "--test bayes" in cli("report", folder, "--rope", 0.02, status=2).stderr


def test_the_corrected_t_test_is_students_with_a_larger_variance(cli):
    plain = stats.ttest_rel(A, B)
    inflation = np.sqrt(1 + 12 / 11)
    margin = inflation * np.diff(plain.confidence_interval(0.95))[0] / 2
    pair = pairs(cli, scores({"d": {"a": A, "b": B}}))["a", "b"]
    assert pair["p_value"] == pytest.approx(2 * stats.t.sf(plain.statistic / inflation, 11))
    assert pair["interval"] == pytest.approx([(A - B).mean() - margin, (A - B).mean() + margin])
    as_loss = pairs(cli, scores({"d": {"a": A, "b": B}}, "hamming_loss"), "--control", "a", metric="hamming_loss")
    assert as_loss["a", "b"]["interval"] == pytest.approx([-end for end in reversed(pair["interval"])])


def test_the_bayesian_t_test_agrees_with_baycomp():
    # From two_on_single(A, B, 0.01, runs=2): two repeats of six folds.
    assert MeanDifference.of(A - B, 1 / 5).posterior(0.01) == pytest.approx((0.62220955, 0.36630123, 0.01148922))


def test_equal_folds_are_no_difference():
    decision = decide_on_folds(np.column_stack([A, A]), 1 / 11, 0.05)
    assert (decision.p_value, decision.intervals) == (1, {(0, 1): (0, 0)})


@pytest.mark.parametrize(("evaluation", "ratio"), [("splitter: holdout, test_share: 0.2", 0.25), ("folds: 2", 1)])
def test_the_correction_follows_the_runs_splits(cli, evaluation, ratio):
    config = f"datasets: demo-faults\nlearners: [br_pos, baseline]\nevaluation: {{{evaluation}, repeats: 3}}"
    cli("run", write("c.yaml", config + "\nmetrics: [micro_f1]"), "--jobs", 1, "--output", "run")
    folds = np.genfromtxt("run/scores.csv", str, delimiter=",")
    ours, theirs = (folds[(folds[:, 1] == name) & (folds[:, 4] == "micro_f1"), 5] for name in ("br_pos", "baseline"))
    expected = MeanDifference.of(ours.astype(float) - theirs.astype(float), ratio).interval(0.05)
    assert pairs(cli, "run")["br_pos", "baseline"]["interval"] == pytest.approx(expected, abs=0.001)


def test_repeats_of_one_split_are_not_tested(cli):
    rows = [
        f"d,{name},{repeat},0,micro_f1,{value + repeat / 99}"
        for name, value in (("a", 0.7), ("b", 0.5))
        for repeat in range(5)
    ]
    write(Path("scores.csv"), "\n".join(["dataset,learner,repeat,fold,metric,value", *rows]))
    (run,) = json.loads(cli("report", ".", "--format", "json").stdout)["runs"]
    assert run["metrics"]["micro_f1"]["pairs"] == []
    assert "no test applies" in run["conclusion"][0]
