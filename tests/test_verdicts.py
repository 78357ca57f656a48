"""The rule by which the papers' claims are judged, on made-up scores."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy.stats import wilcoxon

from scripts.paper import controls
from scripts.paper.claims import top_scores
from scripts.paper.comparative import beside_the_forest
from scripts.paper.hierarchy import AS_PUBLISHED, METHODS
from scripts.paper.verdicts import Check, Claim, judge, judge_each, overview, signed_rank_test


def leads(*values):
    return pd.Series(values, pd.RangeIndex(len(values), name="dataset"), float)


@pytest.mark.parametrize("seed", range(4))
def test_the_p_value_is_scipys(seed):
    values = np.random.default_rng(seed).normal(size=9)
    leans_for, p_value = signed_rank_test(leads(*values))
    assert p_value == pytest.approx(wilcoxon(values, alternative="greater" if leans_for else "less").pvalue)


@pytest.mark.parametrize(
    ("values", "verdict"),
    [
        ((1, 2, 3, 4, 5), "Supported"),
        ((-1, -2, -3, -4, -5), "Contradicted"),
        ((-1, 2, 3, 4, 5), "Inconclusive"),
        ((1, 2, 3, 4), "Inconclusive"),
        ((0, 0, 0, 0, 0, 0), "Inconclusive"),
        ((np.nan,), "Not tested"),
    ],
)
def test_verdicts(values, verdict):
    assert judge(leads(*values)).verdict == verdict


def test_many_cases_on_few_data_sets_prove_nothing():
    assert judge(pd.concat([leads(1, 2)] * 50)).verdict == "Inconclusive"


def test_a_claim_needs_all_its_parts():
    clear = leads(1, 2, 3, 4, 5)
    assert judge_each({"a": clear, "b": clear}).verdict == "Supported"
    assert judge_each({"a": clear, "b": leads(-1, 2, 3, 4, 5)})[:3] == ("Inconclusive", "80%", "4 to 1 (b)")
    assert judge_each({"a": clear, "b": -clear}).verdict == "Inconclusive"  # p = 2/32
    assert judge_each({"a": clear, "b": -leads(1, 2, 3, 4, 5, 6)}).verdict == "Contradicted"  # p = 2/64


def test_the_overview_says_where_a_verdict_turns_on_the_check():
    clear, unclear = Check("", judge(leads(1, 2, 3, 4, 5))), Check("", judge(leads(1, -1)))
    sentence, table = overview([Claim("It helps", "it helps", "section 2", [clear, unclear, clear], [unclear])])
    assert sentence.text == "Of 1 claims, 1 is supported."
    assert [cell.text for cell in table.rows[0][1:]] == [
        "“it helps” (section 2)",
        "Supported, but inconclusive by 1 of 2 other readings",
        "Inconclusive",
    ]


def tree_scores(**gains):
    """Every learner scores 0.5, but for these methods' gains on the test rows."""
    methods = ["flat", "variance", *METHODS, *(f"{method}_random" for method in METHODS)]
    rows = []
    for dataset, repeat, method in product("abcde", range(2), methods):
        for metric in {*AS_PUBLISHED, *controls.TEXTBOOK}:
            sign = -1 if metric.endswith(("loss", "error", "coverage")) else 1
            rows.append((dataset, repeat, f"tree_{method}", metric, 0.5 + sign * gains.get(method, 0)))
    return controls.Scores(pd.DataFrame(rows, columns=["dataset", "repeat", "learner", "metric", "value"]))


def test_single_linkage_has_no_say_in_the_claim_for_the_other_two():
    claim = controls.help_trees(tree_scores(complete=0.01, pct=0.01, single=-0.1))
    assert claim.checks[0].outcome[:2] == ("Supported", "100%")
    assert claim.controls[0].outcome.verdict == "Supported"


def test_a_gain_that_random_hierarchies_share_fails_the_control():
    claim = controls.help_trees(tree_scores(complete=0.01, pct=0.01, complete_random=0.01, pct_random=0.01))
    assert claim.checks[0].outcome.verdict == "Supported"
    assert claim.controls[0].outcome.verdict == "Inconclusive"


def test_the_matched_control_predicts_exactly_as_many_labels():
    predicted = top_scores(np.array([[0.9, 0.2], [0.1, 0.2], [0.8, 0.2]]), 3)
    assert predicted[:, 0].tolist() == [1, 0, 1]
    assert predicted[:, 1].sum() == 1


def test_scored_rules_beside_the_forest():
    means = pd.DataFrame({"scored_rules": [0.5, 0.5, 0.5], "forest_flat": [0.56, 0.505, 0.48]}, list("abc"))
    text = beside_the_forest("micro_f1", means)
    assert "cannot be told from the forest (p = 0.75); in the mean they are 1.5 points worse." in text
    assert text.endswith("Behind on 1: a (-6.0). Level on 1: b (-0.5). Ahead on 1: c (+2.0).")
    assert "Behind on 1: c (-2.0)" in beside_the_forest("hamming_loss", means)
