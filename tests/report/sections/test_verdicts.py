"""What the report claims, and what it must not."""

import json
import math
import runpy
from itertools import permutations
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

from mlrules.report.document import COLUMN
from mlrules.report.sections.conclusion import conclusion
from mlrules.report.sections.pictures import rank_diagram
from mlrules.report.sections.verdicts import verdict
from mlrules.report.statistics.comparison import Method, compare
from mlrules.report.statistics.decision import datasets_needed, decide
from mlrules.report.statistics.pairs import groups
from mlrules.report.study.loading import open_studies
from tests.report.test_report import as_json, scores
from tests.support import ROOT, write


def table(rows):
    """A folder with one fold for each of these data sets, and the learners a, b, c and so on."""
    cells = [{name: [value] for name, value in zip("abcdefgh", row, strict=False)} for row in rows]
    return scores({f"d{index}": learners for index, learners in enumerate(cells)})


def text(cli, *arguments):
    return " ".join(cli("report", *arguments).stdout.split())


def compared(folder, test="nemenyi", alpha=0.05):
    (study,) = open_studies(Path(folder))
    return study, compare(study, "micro_f1", Method(alpha, test))


@pytest.mark.parametrize("test", ["nemenyi", "wilcoxon"])
def test_four_wins_of_four_are_too_few(cli, test):
    folder = table([[0.6 + d / 100, 0.5] for d in range(4)])
    result = as_json(cli, folder, "--test", test)["micro_f1"]
    assert (result["deciding_test"], result["test"], result["p_value"]) == ("wilcoxon", "wilcoxon", 0.125)
    assert (result["significant_pairs"], result["too_few_datasets"], result["datasets_needed"]) == ([], True, 6)
    study, c = compared(folder, test)
    (diagram,) = rank_diagram(study, c)
    for words in (text(cli, folder, "--test", test), conclusion(study, [c])[0], diagram.caption):
        assert "too few data sets" in words
        assert "at least 6 data sets, not 4" in words
        assert "significant" not in words
    assert groups(c) == [["a", "b"]]
    assert not any("critical" in label.get_text() for label in diagram.draw(COLUMN).axes[0].texts)


def test_two_learners_differences_are_weighed_not_counted(cli):
    folder = table([[0.5 + d / 100, 0.5] for d in (-1, -2, 3, 4, 5, 6, 7, 8, 9, 10)])
    assert as_json(cli, folder)["micro_f1"]["friedman"]["p_value"] > 0.1
    assert "The learners differ: p = 0.00977." in text(cli, folder)
    assert "It is significantly better than b." in text(cli, folder)


def test_ties_can_leave_too_few_data_sets(cli):
    words = text(cli, table([[0.6, 0.5]] * 5 + [[0.5, 0.5]] * 4))
    assert "at least 6 data sets on which the scores differ, and they differ on 5 of 9" in words
    assert "significantly better" in text(cli, table([[0.6, 0.5]] * 6 + [[0.5, 0.5]] * 4))


def test_no_pair_differs_unless_the_exact_friedman_test_says_so(cli):
    folder = table([[3, 2, 1]] * 3)
    assert as_json(cli, folder)["micro_f1"]["significant_pairs"] == [["a", "c"]]
    # The approximation gives p = 0.135, the exact test 1/6.
    study, c = compared(table([[3, 2, 1]] * 2), alpha=0.15)
    assert c.friedman.chi_square_p_value < 0.15 < c.friedman.p_value
    assert c.critical_distance < 2
    assert (c.significant_pairs, groups(c), c.applied_distance) == ([], [["a", "b", "c"]], None)
    words = " ".join(verdict(study, c))
    assert words.count("p = ") == 1
    assert "Its p is exact." in words
    assert "at least 3 data sets, not 2" in words


def test_learners_may_differ_with_too_few_data_sets_for_a_pair(cli):
    words = text(cli, table([[3, 2, 1]] * 5), "--test", "wilcoxon")
    assert "The learners differ: χ²(2) = 10.00" in words
    assert "at least 7 data sets, not 5" in words


def test_enough_data_sets_may_show_no_difference(cli):
    assert "No significant difference" in text(cli, table([[1, 2, 3], [3, 2, 1], [2, 1, 3]]))


def test_a_p_value_that_equals_alpha_is_not_significant():
    assert not decide(np.tile([1, 0], (6, 1)), 2 / 64, "wilcoxon").learners_differ
    assert not decide(np.tile([2, 1, 0], (7, 1)), 3 * 2 / 128, "wilcoxon").significant_pairs


def test_a_p_value_is_printed_on_its_side_of_alpha(cli):
    folder = table([[0.6, 0.5]] * 6)
    assert "No difference is shown: p = 0.03125." in text(cli, folder, "--alpha", 0.03125)


@pytest.mark.parametrize("test", ["nemenyi", "wilcoxon"])
@pytest.mark.parametrize("alpha", [0.01, 0.05, 0.125])
@pytest.mark.parametrize("n_learners", [2, 3, 4, 8])
def test_the_data_sets_needed_are_just_enough(n_learners, alpha, test):
    needed = datasets_needed(n_learners, alpha, "wilcoxon" if n_learners == 2 else test, math.comb(n_learners, 2))
    unanimous = np.tile(np.arange(n_learners), (needed, 1))
    enough, too_few = decide(unanimous, alpha, test), decide(unanimous[1:], alpha, test)
    assert (n_learners - 1, 0) in enough.significant_pairs
    assert not enough.has_too_few_datasets
    assert not too_few.significant_pairs
    assert too_few.has_too_few_datasets


def test_a_bar_passes_over_a_learner_that_lies_between_two_that_do_not_differ(cli):
    # a always beats b narrowly; c is mostly last, but far ahead twice.
    study, c = compared(table([[0.51, 0.5, 0.4]] * 8 + [[0.51, 0.5, 0.9]] * 2), "wilcoxon")
    assert (c.significant_pairs, groups(c)) == ([("a", "b")], [["a", "c"], ["b", "c"]])
    axes = next(rank_diagram(study, c)).draw(COLUMN).axes[0]
    name_at = {label.get_position()[1]: label.get_text() for label in axes.texts if label.get_text() in "abc"}
    bars = [[name_at[y] for y in line.get_ydata()] for line in axes.lines if line.get_linestyle() == ":"]
    assert bars == groups(c)


@pytest.mark.parametrize("test", ["nemenyi", "wilcoxon", "bayes"])
@pytest.mark.parametrize("seed", range(4))
def test_two_learners_share_a_group_exactly_if_the_test_does_not_part_them(cli, test, seed):
    rng = np.random.default_rng(seed)
    _, c = compared(table(np.linspace(0.4, 0.6, 8) + rng.normal(size=(16, 8)) * rng.choice([0.003, 0.1], 8)), test)
    assert c.significant_pairs
    for a, b in permutations("abcdefgh", 2):
        are_parted = (a, b) in c.significant_pairs or (b, a) in c.significant_pairs
        assert any(a in group and b in group for group in groups(c)) != are_parted


@pytest.mark.parametrize("with_ties", [False, True])
@pytest.mark.parametrize(("n_learners", "n_datasets"), [(2, 4), (2, 8), (3, 5), (4, 9), (8, 3)])
def test_equal_learners_are_seldom_said_to_differ(n_learners, n_datasets, with_ties):
    simulate = runpy.run_path(str(ROOT / "scripts" / "false_positives.py"))["simulate"]
    for counts in simulate(n_learners, n_datasets, with_ties, n_trials=200, alpha=0.05):
        assert counts["pair"] <= counts["differ"] <= stats.binom.isf(0.005, 200, 0.05)


def two_folds(metric, second_of_a, second_of_b):
    rows = ["dataset,learner,repeat,fold,metric,value", f"d,a,0,0,{metric},0.9", f"d,b,0,0,{metric},0.5"]
    rows += [f"d,a,0,1,{metric}{second_of_a}", f"d,b,0,1,{metric}{second_of_b}"]
    write(Path("scores.csv"), "\n".join(rows))
    return "."


@pytest.mark.parametrize("blank", [",", ", ", "", ",nan"])
@pytest.mark.parametrize("metric", ["micro_f1", "macro_auroc"])
def test_a_blank_value_is_a_missing_fold(cli, metric, blank):
    folder = two_folds(metric, blank, ",0.1")
    assert as_json(cli, folder)[metric]["means"] == {"d": {"b": pytest.approx(0.3)}}
    assert "blank or absent" in text(cli, folder)


def test_only_a_fold_that_is_undefined_for_all_is_skipped(cli):
    assert as_json(cli, two_folds("macro_auroc", ",nan", ",nan"))["macro_auroc"]["means"] == {"d": {"a": 0.9, "b": 0.5}}
    assert "blank" not in text(cli, ".")
    assert as_json(cli, two_folds("macro_auroc", ",", ","))["macro_auroc"]["means"] == {"d": {}}
    assert as_json(cli, two_folds("micro_f1", ",nan", ",nan"))["micro_f1"]["means"] == {"d": {}}


def test_an_infinite_value_is_refused(cli):
    assert "d,a,0,1,micro_f1,inf" in cli("report", two_folds("micro_f1", ",inf", ",0.1"), status=2).stderr


def test_learners_without_scores_are_named_where_scores_matter(cli):
    config = "datasets: planted\nlearners: [baseline, {name: bare, learner: baseline}]\nevaluation: {folds: 2}"
    cli("run", write("c.yaml", config), "--jobs", 1, "--output", "run")
    manifest = Path("run/run.json")
    manifest.write_text(json.dumps(json.loads(manifest.read_bytes()) | {"without_scores": ["bare"]}))
    sentence = "bare gives no scores, so it is ranked on its 0/1 predictions."
    assert sentence in text(cli, "run", "--metric", "average_precision")
    assert sentence in text(cli, "run", "--metric", "clus_macro_auroc")
    assert "0/1" not in text(cli, "run", "--metric", "micro_f1")
    assert "0/1" not in text(cli, "run", "--metric", "average_precision", "--learner", "baseline")
