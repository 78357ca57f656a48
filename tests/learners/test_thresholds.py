from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from sklearn.metrics import f1_score

from mlrules.learners.thresholds import tune_thresholds, with_starved_lowered
from tests.support import seeds

OBJECTIVES = ["micro_f1", "macro_f1", "hamming_accuracy"]


def threshold(truth, scores, objective):
    """The threshold of a single label."""
    return tune_thresholds(np.array([truth], np.uint8).T, np.array([scores]).T, objective).item()


@pytest.mark.parametrize("objective", ["micro_f1", "macro_f1"])
def test_of_two_thresholds_with_the_same_f1_the_higher_wins(objective):
    # Predicting the first row gives 2/3, and predicting the first four 4/6.
    assert threshold([1, 0, 0, 1, 0], [0.9, 0.7, 0.5, 0.3, 0.1], objective) == pytest.approx(0.8)


def test_of_two_thresholds_with_as_many_errors_the_higher_wins():
    assert threshold([1, 0, 1, 0], [0.9, 0.7, 0.5, 0.3], "hamming_accuracy") == pytest.approx(0.8)


def test_a_label_is_never_predicted_if_that_makes_no_more_errors():
    assert threshold([0, 1, 0], [0.9, 0.7, 0.5], "hamming_accuracy") > 1


@pytest.mark.parametrize("objective", OBJECTIVES)
def test_a_label_that_no_row_or_every_row_has_gets_that_prediction_at_any_score(objective):
    assert threshold([0, 0], [0.6, 0.4], objective) > 1
    assert threshold([1, 1], [0.6, 0.4], objective) == 0


def by_trying_all(truth, scores, objective):
    """The best of all thresholds midway between scores, in exact arithmetic; None for never."""

    def worth(cut):
        predicted = np.zeros(truth.shape, bool) if cut is None else scores >= cut
        if objective == "hamming_accuracy":
            return int((predicted == truth).sum())
        return Fraction(2 * int(truth[predicted].sum()), max(1, int(predicted.sum()) + int(truth.sum())))

    levels = np.unique(scores)[::-1]
    # max takes the first of equals, which is the highest threshold.
    return max([None, *(levels[:-1] + levels[1:]) / 2, 0.0], key=worth)


@pytest.mark.parametrize("objective", OBJECTIVES)
@given(seeds)
def test_thresholds_are_those_found_by_trying_all(objective, seed):
    rng = np.random.default_rng(seed)
    shape = (rng.integers(1, 12), 3)
    truth, scores = (rng.random(shape) < rng.random(3)).astype(np.uint8), rng.integers(5, size=shape) / 4
    for label, found in enumerate(tune_thresholds(truth, scores, objective)):
        columns = [label] if objective == "macro_f1" else [0, 1, 2]
        expected = by_trying_all(truth[:, columns], scores[:, columns], objective)
        if expected is None:
            assert found > 1
        else:
            assert found == expected


def two_labels(n_right, n_wrong, n_sure=0):
    """One label is told exactly. The other has `n_sure` rows at 0.9, and then right and wrong ones at 0.3."""
    rows = np.arange(1000)
    truth = np.column_stack([rows < 300, rows < n_sure + n_right]).astype(np.uint8)
    second = np.select([rows < n_sure, rows < n_sure + n_right + n_wrong], [0.9, 0.3], 0.02)
    return truth, np.column_stack([np.where(rows < 300, 0.9, 0.02), second])


def test_a_starved_label_with_good_scores_gets_its_own_threshold():
    truth, scores = two_labels(n_right=12, n_wrong=24)
    shared = tune_thresholds(truth, scores, "micro_f1")
    assert shared.tolist() == pytest.approx([0.6, 0.6])
    assert with_starved_lowered(shared, truth, scores).tolist() == pytest.approx([0.6, 0.16])


@pytest.mark.parametrize(
    "counts", [(12, 60, 0), (4, 8, 0), (12, 24, 20)], ids=["mostly wrong", "too few rows", "not starved"]
)
def test_other_labels_keep_the_shared_threshold(counts):
    assert with_starved_lowered(np.full(2, 0.6), *two_labels(*counts)).tolist() == [0.6, 0.6]


@pytest.mark.parametrize("seed", range(8))
def test_lowering_gains_more_macro_f1_than_it_costs_micro_f1(seed):
    rng = np.random.default_rng(seed)
    scores = (rng.random((400, 4)) ** 2 * [1, 1, 0.5, 0.4]).round(1)
    truth = (rng.random(scores.shape) < scores).astype(np.uint8)
    shared = np.full(4, 0.45)
    lowered = with_starved_lowered(shared, truth, scores)
    assert (lowered <= shared).all()
    before, after = (
        f1_score(truth, scores >= cuts, average="micro") + f1_score(truth, scores >= cuts, average="macro")
        for cuts in (shared, lowered)
    )
    assert after > before or (lowered == shared).all()
