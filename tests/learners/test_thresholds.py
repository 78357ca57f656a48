from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given

from mlrules.learners.thresholds import tune_thresholds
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
