import numpy as np
import pytest
from hypothesis import given
from sklearn import metrics as sk

from mlrules.metrics import Outcome, evaluate
from tests.support import seeds

TEXTBOOK = {
    "coverage": sk.coverage_error,
    "ranking_loss": sk.label_ranking_loss,
    "average_precision": sk.label_ranking_average_precision_score,
    "macro_auroc": sk.roc_auc_score,
    "macro_auprc": sk.average_precision_score,
    "weighted_auprc": lambda t, s: sk.average_precision_score(t, s, average="weighted"),
    "pooled_auprc": lambda t, s: sk.average_precision_score(t, s, average="micro"),
}


def score(name, truth, scores, order=None):
    scores = np.array(scores, float)
    return evaluate([name], Outcome(np.array(truth, np.uint8), scores >= 0.5, scores, order), "zero")[name]


@given(seeds)
def test_textbook_forms_agree_with_scikit_learn_whatever_the_label_order(seed):
    rng = np.random.default_rng(seed)
    truth = np.vstack([np.zeros(5), np.ones(5), rng.random((8, 5)) < 0.4])
    scores, order = rng.integers(4, size=truth.shape) / 3, rng.permutation(5)
    for name, oracle in TEXTBOOK.items():
        assert score(name, truth, scores) == pytest.approx(oracle(truth, scores))
    for name in [*TEXTBOOK, "one_error"]:
        assert score(name, truth[:, order], scores[:, order]) == pytest.approx(score(name, truth, scores))


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("one_error", (1 / 2 + 0 + 1) / 3),
        ("clus_one_error", 2 / 3),  # A false positive, a relevant label below 0.5, and a true negative.
        ("coverage", (2 + 3 + 0) / 3),
        ("clus_coverage", (2 + 3) / 2),
        ("clus_ranking_loss", (1 / 2 + 1 / 2 + 0) / 3),
        ("clus_average_precision", (1 / 2 + (1 + 2 / 3) / 2) / 2),
    ],
)
def test_ranking_measures_by_hand(name, expected):
    truth, scores = [[0, 1, 0], [1, 0, 1], [0, 0, 0]], [[0.8, 0.8, 0.1], [0.4, 0.2, 0.2], [0.3, 0.1, 0.2]]
    assert score(name, truth, scores) == pytest.approx(expected)


def test_clus_breaks_ties_in_the_models_label_order():
    assert [score("clus_ranking_loss", [[0, 1]], [[0.5, 0.5]], order) for order in ([0, 1], [1, 0])] == [1, 0]


def test_areas_by_hand():
    # The first label's points are (tp, fp) = (1, 1), (1, 2), (3, 4), with (2, 3) interpolated. The second never occurs.
    truth = np.array([[1, 0, 0, 1, 1, 0, 0], [0] * 7]).T
    scores = np.array([[0.9, 0.9, 0.7, 0.2, 0.2, 0.2, 0.2], [0.1] * 7]).T
    area = (1 / 2 + (1 / 3 + 2 / 5) / 2 + (2 / 5 + 3 / 7) / 2) / 3
    assert score("clus_macro_auprc", truth, scores) == pytest.approx(area / 2)
    assert score("clus_weighted_auprc", truth, scores) == pytest.approx(area)
    assert score("clus_pooled_auprc", truth, scores) == pytest.approx(area)
    assert score("macro_auroc", truth, scores) == pytest.approx(5.5 / 12)
    assert score("clus_macro_auroc", truth, scores) == pytest.approx((5.5 / 12 + 0.5) / 2)
    assert score("clus_pooled_auprc", [[0], [1]], [[0.9], [0.1]]) == pytest.approx(1 / 4)
    assert np.isnan(score("macro_auroc", [[0], [0]], [[0.9], [0.1]]))
