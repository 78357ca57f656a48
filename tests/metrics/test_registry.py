import sys
from types import SimpleNamespace

import numpy as np
import pytest

from mlrules.metrics import Outcome, registry
from mlrules.metrics.metric import of_predictions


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
