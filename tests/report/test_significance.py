import numpy as np
import pytest
from hypothesis import given
from scipy import stats

from mlrules.report.significance import critical_distance, friedman, rank_rows, wilcoxon_holm
from tests.support import SMALL, published, seeds


def test_the_papers_critical_distances():
    assert critical_distance(14, 7, 0.01) == pytest.approx(8.54, abs=0.005)
    assert critical_distance(10, 11, 0.01) == pytest.approx(4.71, abs=0.005)
    assert critical_distance(2, 9, 0.05) == pytest.approx(stats.norm.ppf(0.975) / 3)


def test_the_papers_scores_give_its_ranks():
    scores = published("rules_performance").query("metric == 'micro_f1' and dataset in @SMALL")
    assert set(scores.dataset) == set(SMALL)
    values, printed = (scores.pivot(index="dataset", columns="learner", values=v) for v in ("value", "printed_rank"))
    ranks = rank_rows(values.to_numpy(), higher_is_better=True)
    np.testing.assert_array_equal(ranks, printed)
    assert friedman(ranks).statistic == pytest.approx(47.0, abs=0.05)


@given(seeds)
def test_friedman_agrees_with_scipy_and_iman_davenport_with_an_analysis_of_variance(seed):
    rng = np.random.default_rng(seed)
    values = rng.integers(5, size=(rng.integers(5, 12), rng.integers(3, 7)))
    ranks = rank_rows(values, higher_is_better=False)
    test = friedman(ranks)
    assert test[:2] == pytest.approx(tuple(stats.friedmanchisquare(*values.T)))
    n = len(ranks)
    between, within = n * ranks.mean(axis=0).var(), ranks.var(axis=0).mean() * n
    assert test.iman_davenport == pytest.approx((n - 1) * between / within, abs=1e-9)


def test_wilcoxon_holm_by_hand():
    # The first column wins all 6 (p = 2/64). The third loses only the smallest difference to the second (p = 4/64).
    second = np.arange(6.0) / 10
    values = np.column_stack([second + np.arange(10, 16), second, second + np.array([-1, 2, 3, 4, 5, 6]) / 2])
    assert wilcoxon_holm(values) == pytest.approx({(0, 1): 3 * 2 / 64, (0, 2): 3 * 2 / 64, (2, 1): 3 * 2 / 64})
    assert wilcoxon_holm(values[:, 1:]) == pytest.approx({(1, 0): 4 / 64})
    assert wilcoxon_holm(np.ones((4, 2))) == {(0, 1): 1}
