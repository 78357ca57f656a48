import sys
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given

from mlrules.metrics import METRICS, registry
from mlrules.metrics.metric import Outcome, of_predictions
from tests.support import seeds


def add_module(monkeypatch, name):
    """The registry's metrics, with one more module that counts missed cells under this name."""
    missed = of_predictions("Missed", lambda truth, predicted: (truth > predicted).mean(), higher_is_better=False)
    monkeypatch.setitem(sys.modules, "mlrules.metrics.extra", SimpleNamespace(METRICS={name: missed}))
    return registry._collect([*registry._MODULES, "extra"])


def test_a_new_module_needs_only_to_be_listed(monkeypatch):
    monkeypatch.setattr(registry, "METRICS", add_module(monkeypatch, "missed"))
    outcome = Outcome(np.array([[1, 1, 0, 0]]), np.array([[1, 0, 1, 1]]), None)
    assert registry.evaluate(["missed", "n_rules"], outcome, "zero") == {"missed": 0.25}
    assert registry.get_metric("train_missed").title == "Missed on the training rows"


def test_a_new_module_cannot_take_a_name_that_is_in_use(monkeypatch):
    with pytest.raises(ValueError, match="extra: there is a metric 'micro_f1' already"):
        add_module(monkeypatch, "micro_f1")


@given(seeds)
def test_a_perfect_predictor_has_the_best_value_of_every_measure(seed):
    rng = np.random.default_rng(seed)
    truth = (rng.random((12, 4)) < [0.5, 0.3, 0.6, 0]).astype(np.uint8)
    truth[0], truth[1] = 0, [1, 1, 1, 0]
    truth[2] = [1, 0, 0, 0]
    other = (rng.random(truth.shape) < 0.5).astype(np.uint8)
    for name, metric in METRICS.items():
        if metric.compute is None or name.startswith(("clus_", "mulan")):
            continue
        outcomes = (Outcome(truth, Y, Y.astype(float), links=np.array([[3, 0]])) for Y in (truth, other))
        perfect, guessed = (metric.compute(outcome, "absent") for outcome in outcomes)
        if metric.is_share and "_at_" not in name:  # The best that k places allow may be less than all.
            assert perfect == pytest.approx(float(metric.higher_is_better)), name
        assert (perfect >= guessed - 1e-9) if metric.higher_is_better else (perfect <= guessed + 1e-9), name
