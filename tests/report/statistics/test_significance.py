from itertools import permutations, product

import numpy as np
import pytest
from hypothesis import given, settings
from scipy import stats

from mlrules.report.statistics import chance
from mlrules.report.statistics.significance import critical_distance, friedman, rank_rows, wilcoxon_holm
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


@settings(max_examples=10)
@given(seeds)
def test_friedman_agrees_with_scipy_and_iman_davenport_with_an_analysis_of_variance(seed):
    rng = np.random.default_rng(seed)
    values = rng.integers(5, size=(rng.integers(5, 12), rng.integers(3, 7)))
    ranks = rank_rows(values, higher_is_better=False)
    test = friedman(ranks)
    assert (test.statistic, test.chi_square_p_value) == pytest.approx(tuple(stats.friedmanchisquare(*values.T)))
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


def test_means_that_are_equal_on_paper_tie():
    assert rank_rows(np.array([[0.1 + 0.2, 0.3, 0.3 + 1e-9]]), higher_is_better=True).tolist() == [[2.5, 2.5, 1]]
    # The differences are 0, 0, +0.1, -0.1 and +0.2, each but for its last bits.
    values = np.array([[0.1 + 0.2, 0.3], [0.3, 0.1 + 0.2], [0.8, 0.7], [0.2, 0.3], [0.5, 0.3]])
    assert wilcoxon_holm(values) == {(0, 1): 6 / 8}


@pytest.mark.parametrize(("n_datasets", "n_learners"), [(7, 2), (2, 3), (5, 3), (3, 4), (2, 5)])
@pytest.mark.parametrize("n_levels", [3, 1000])
def test_friedmans_exact_p_value_is_the_share_of_all_tables(n_datasets, n_learners, n_levels):
    values = np.random.default_rng(n_datasets).integers(n_levels, size=(n_datasets, n_learners))
    ranks = stats.rankdata(values, axis=1)
    tables = np.array(list(product(*map(permutations, ranks))))
    share = np.mean(tables.sum(axis=1).var(axis=1) >= ranks.sum(axis=0).var() - 1e-9)
    test = friedman(ranks)
    assert (test.p_value, test.method) == (pytest.approx(share), "exact")


def test_shuffles_come_close_to_the_exact_p_value(monkeypatch):
    ranks = stats.rankdata(np.random.default_rng(0).integers(4, size=(6, 4)) + np.arange(4) // 2, axis=1)
    exact = friedman(ranks)
    monkeypatch.setattr(chance, "_distribution", chance._shuffled)
    shuffled = friedman(ranks)
    assert (exact.method, shuffled.method) == ("exact", "permutation")
    assert shuffled.p_value == pytest.approx(exact.p_value, abs=0.005)


def test_shuffles_do_not_depend_on_the_order_of_learners_or_data_sets():
    rng = np.random.default_rng(0)
    ranks = stats.rankdata(rng.integers(5, size=(6, 8)), axis=1)
    test = friedman(ranks)
    chance._distribution.cache_clear()
    assert test.method == "permutation"
    assert friedman(rng.permutation(rng.permutation(ranks), axis=1)) == test


def test_beyond_the_shuffles_the_p_value_is_small_but_never_zero():
    few, many = (friedman(np.tile(np.arange(1.0, 9), (n, 1))) for n in (3, 10))
    assert (few.p_value, few.method) == (1 / 50_000, "permutation")
    assert (many.p_value, many.method) == (pytest.approx(stats.chi2.sf(70, 7)), "chi-square")


def test_only_untied_data_sets_count_as_many():
    ranks = stats.rankdata(np.random.default_rng(0).random((120, 3)), axis=1)
    assert friedman(ranks).p_value == pytest.approx(stats.friedmanchisquare(*ranks.T).pvalue)
    ranks[:2], ranks[2:] = [1, 2, 3], 2
    assert friedman(ranks).p_value == pytest.approx(1 / 6)


def signed_rank_p_value(differences):
    (p_value,) = wilcoxon_holm(np.column_stack([differences, np.zeros(len(differences))])).values()
    return p_value


@given(seeds)
def test_wilcoxons_p_value_is_the_share_of_all_signs_with_zeros_split(seed):
    rng = np.random.default_rng(seed)
    differences = rng.integers(-2, 5, size=rng.integers(2, 11))
    kept = differences.tolist()
    if kept.count(0) % 2:
        kept.remove(0)
    ranks = stats.rankdata(np.abs(kept))

    def smaller_sum(signs):
        half_of_zeros = (signs == 0) @ ranks / 2
        return np.minimum((signs > 0) @ ranks, (signs < 0) @ ranks) + half_of_zeros

    all_signs = np.array(list(product([1, -1], repeat=len(kept)))) * np.sign(kept)
    assert signed_rank_p_value(differences) == np.mean(smaller_sum(all_signs) <= smaller_sum(np.sign(kept)))


@pytest.mark.parametrize(("n", "method"), [(8, "exact"), (40, "exact"), (300, "approx")])
def test_wilcoxon_agrees_with_scipy(n, method):
    differences = np.random.default_rng(n).normal(0.2, size=n)
    assert signed_rank_p_value(differences) == pytest.approx(stats.wilcoxon(differences, method=method).pvalue)


def test_split_zeros_agree_with_scipy():
    differences = np.array([0, 0, 1, 2, 2, 3, -4])
    theirs = stats.wilcoxon(differences, zero_method="zsplit", method=stats.PermutationMethod())
    assert signed_rank_p_value(differences) == pytest.approx(theirs.pvalue)


def test_holms_factor_falls_with_each_step():
    # Of 8 data sets, the third column loses the smallest difference to the first, and the two smallest to the second.
    third = np.zeros(8)
    first, second = np.array([-1, 20, 30, 40, 50, 60, 70, 80]), np.array([-2, -3, 4, 5, 6, 7, 8, 9])
    p_values = wilcoxon_holm(np.column_stack([first, second, third]))
    assert p_values == {(0, 1): 3 * 2 / 256, (0, 2): 2 * 4 / 256, (1, 2): 10 / 256}
