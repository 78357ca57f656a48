import numpy as np
import pytest

from mlrules import InputError
from mlrules.experiment.config.loading import read_config
from mlrules.experiment.config.own_metrics import load_metric
from mlrules.experiment.user_code.imports import forget_own_modules
from mlrules.metrics import evaluate_stored, get_metric, registry

SOURCE = """\
def surplus(truth, predicted): return (predicted - truth).sum()
def squared_error(y_true, y_score, power=2): return ((y_true - y_score) ** power).sum()
def both(truth, predicted, scores): return (predicted * scores).sum()
def broken(truth, predicted): return {}["x"]
def per_label(truth, predicted): return truth.sum(axis=0)
def infinite(truth, predicted): return float("inf")
def lonely(truth): return 0
def misses(truth, predicted): return 0
misses.higher_is_better = False
"""
ARRAYS = {
    "truth": np.array([[1, 1]], np.uint8),
    "predicted": np.array([[1, 0]], np.uint8),
    "scores": np.array([[0.75, 0.5]]),
    "order": np.arange(2),
}


@pytest.fixture
def value(tmp_path, monkeypatch):
    monkeypatch.setattr(registry, "_registered", {})
    (tmp_path / "train_tools.py").write_text(SOURCE)  # Its name must not be taken for the prefix of training metrics.

    def compute(function):
        path = f"train_tools.{function}"
        load_metric(path, tmp_path)
        return evaluate_stored([path], ARRAYS, "zero")[path]

    yield compute
    forget_own_modules()


def test_a_function_gets_the_arrays_that_it_names(value):
    assert value("surplus") == -1
    assert value("squared_error") == 0.25**2 + 0.5**2
    assert value("both") == 0.75


@pytest.mark.parametrize("path", ["train_tools.surplus", "train_tools:surplus", "train_tools.py:surplus"])
def test_a_config_loads_each_form_of_an_import_path(value, tmp_path, path):
    config = tmp_path / "study.yaml"
    config.write_text(f"datasets: planted\nlearners: baseline\nmetrics: ['{path}']")
    assert evaluate_stored(read_config(config).metrics, ARRAYS, "zero") == {path: -1}


def test_the_direction_is_known_without_the_code():
    assert get_metric("absent.surplus").higher_is_better
    assert get_metric("loss.lossless_share").higher_is_better
    assert not get_metric("absent.squared_error").higher_is_better
    assert evaluate_stored(["absent.surplus"], ARRAYS, "zero") == {}


@pytest.mark.parametrize(
    ("function", "message"),
    [
        ("broken", r"train_tools.py, line 4: KeyError"),
        ("per_label", "return one finite number"),
        ("infinite", "return one finite number"),
        ("lonely", r"takes \(truth\); a metric takes"),
        ("misses", "contradicts its higher_is_better"),
        ("surplas", "did you mean 'surplus'"),
    ],
)
def test_faults_are_named(value, function, message):
    with pytest.raises(InputError, match=message):
        value(function)
