import numpy as np
import pytest
from hypothesis import given
from sklearn import metrics as sk

from mlrules.metrics import Outcome, evaluate
from tests.support import seeds


def score(name, truth, predicted, zero_division="zero"):
    outcome = Outcome(np.array(truth, np.uint8), np.array(predicted, np.uint8), None)
    return evaluate([name], outcome, zero_division)[name]


@given(seeds)
def test_agreement_with_scikit_learn(seed):
    rng = np.random.default_rng(seed)
    truth, predicted = rng.random((2, rng.integers(1, 12), rng.integers(2, 6))) < rng.random()
    assert score("hamming_loss", truth, predicted) == pytest.approx(sk.hamming_loss(truth, predicted))
    assert score("hamming_accuracy", truth, predicted) == pytest.approx(1 - sk.hamming_loss(truth, predicted))
    assert score("subset_accuracy", truth, predicted) == pytest.approx(sk.accuracy_score(truth, predicted))
    for ours, theirs in {"micro": "micro", "macro": "macro", "example": "samples"}.items():
        expected = sk.precision_recall_fscore_support(truth, predicted, average=theirs, zero_division=0)[:3]
        assert [score(f"{ours}_{m}", truth, predicted) for m in ("precision", "recall", "f1")] == pytest.approx(
            expected
        )


def test_mulan_counts_only_the_wholly_empty_case_as_one():
    # Labels: never present nor predicted; present but not predicted; predicted but not present; half right.
    truth, predicted = [[0, 1, 0, 1], [0, 0, 0, 1]], [[0, 0, 1, 1], [0, 0, 0, 0]]
    assert score("macro_precision", truth, predicted, "mulan") == pytest.approx((1 + 0 + 0 + 1) / 4)
    assert score("macro_recall", truth, predicted, "mulan") == pytest.approx((1 + 0 + 0 + 0.5) / 4)
    assert score("macro_f1", truth, predicted, "mulan") == pytest.approx((1 + 0 + 0 + 2 / 3) / 4)
    assert score("micro_f1", [[0]], [[0]], "mulan") == 1
