from itertools import permutations

import numpy as np
import pytest
from hypothesis import given, settings
from sklearn import metrics as sk

from mlrules.metrics import Outcome, evaluate
from tests.support import seeds


def score(name, truth, scores, zero_division="zero"):
    scores = np.array(scores, float)
    outcome = Outcome(np.array(truth, np.uint8), (scores >= 0.5).astype(np.uint8), scores)
    return evaluate([name], outcome, zero_division)[name]


def tied_case(seed):
    rng = np.random.default_rng(seed)
    truth = rng.random((5, rng.integers(2, 6))) < rng.random()
    return truth, rng.integers(3, size=truth.shape) * rng.random() / 1.5


@given(seeds)
@settings(max_examples=25)
def test_accuracy_and_micro_auroc_agree_with_scikit_learn(seed):
    truth, scores = tied_case(seed)
    for convention, value in {"zero": 0, "mulan": 1}.items():
        expected = sk.jaccard_score(truth, scores >= 0.5, average="samples", zero_division=value)
        assert score("example_accuracy", truth, scores, convention) == pytest.approx(expected)
    expected = sk.roc_auc_score(truth, scores, average="micro") if 0 < truth.mean() < 1 else np.nan
    assert score("micro_auroc", truth, scores) == pytest.approx(expected, nan_ok=True)


@given(seeds)
@settings(max_examples=25)
def test_precision_at_k_is_the_mean_over_all_ways_to_break_ties(seed):
    truth, scores = tied_case(seed)
    for k in (1, 3, 5):
        precisions = []
        for order in map(list, permutations(range(truth.shape[1]))):
            top = np.argsort(-scores[:, order], axis=1, kind="stable")[:, :k]
            precisions.append(np.take_along_axis(truth[:, order], top, axis=1).sum() / k / len(truth))
        assert score(f"precision_at_{k}", truth, scores) == pytest.approx(np.mean(precisions))


@given(seeds)
@settings(max_examples=25)
def test_skipping_agrees_with_scikit_learn(seed):
    truth, scores = tied_case(seed)
    for ours, theirs in {"micro": "micro", "macro": "macro", "example": "samples"}.items():
        expected = sk.precision_recall_fscore_support(truth, scores >= 0.5, average=theirs, zero_division=np.nan)[:3]
        values = [score(f"{ours}_{measure}", truth, scores, "skip") for measure in ("precision", "recall", "f1")]
        assert values == pytest.approx(expected, nan_ok=True)
