"""Fit one contender on one prepared split and print the figures as JSON, for benchmark.py.

It runs in a process of its own, so that peak memory is its own and peers can bring their own libraries.
"""

import importlib
import json
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.feature_selection import VarianceThreshold

Contender = tuple[Any, Callable[[Any], int]]  # An estimator, and how to count its conditions.


def conditions(fitted: Any) -> int:
    size = fitted.model_.size()
    return size.get("n_conditions", size.get("n_splits"))


def ours(name: str) -> Contender:
    import mlrules

    return mlrules.make_learner(name, random_state=1), conditions


def sklearn_forest() -> Contender:
    """The settings of forest_flat, as a regressor on the label matrix, which is scikit-learn's fastest way."""
    from sklearn.ensemble import RandomForestRegressor

    forest = RandomForestRegressor(100, max_features="sqrt", min_samples_leaf=2, random_state=1)
    return forest, lambda fitted: sum(tree.tree_.node_count // 2 for tree in fitted.estimators_)


def mlrl(module: str, name: str) -> Contender:
    """A learner of the MLRL project, with its defaults. Its own switches for one thread crash it; OpenMP's do not."""
    estimator = getattr(importlib.import_module(f"mlrl.{module}"), name)

    def size(fitted: Any) -> int:
        from mlrl.common.cython.rule_model import RuleModelVisitor

        lengths = []

        class Counter(RuleModelVisitor):
            def visit_conjunctive_body(self, body: Any) -> None:
                lengths.extend(
                    len(v) for key in dir(body) if key.endswith("_indices") and (v := getattr(body, key)) is not None
                )

            def ignore(self, part: Any) -> None:
                pass

            visit_empty_body = visit_complete_head = visit_partial_head = ignore

        fitted.model_.visit_used(Counter())
        return sum(lengths)

    return estimator(random_state=1), size


def base_classifier() -> Any:
    from sklearn.linear_model import LogisticRegression

    return LogisticRegression(max_iter=1000)


def our_baseline(name: str) -> Contender:
    estimator, _ = ours(name)
    if name != "mlknn":
        estimator.set_params(base_estimator=base_classifier())
    return estimator, lambda fitted: 0


def peer_baseline(name: str, n_labels: int) -> Contender:
    """scikit-learn's chain, or a method of scikit-multilearn-ng with our settings. Sparse rows stay sparse."""
    if name == "sklearn-cc":
        from sklearn.multioutput import ClassifierChain

        return ClassifierChain(base_classifier()), lambda fitted: 0
    from skmultilearn.adapt import MLkNN
    from skmultilearn.ensemble import RakelO
    from skmultilearn.problem_transform import LabelPowerset

    estimators = {
        "skml-lp": LabelPowerset(base_classifier(), require_dense=[False, True]),
        "skml-rakel": RakelO(base_classifier(), 2 * n_labels, 3, base_classifier_require_dense=[False, True]),
        "skml-mlknn": MLkNN(k=10, s=1.0, ignore_first_neighbours=1),
    }
    return estimators[name], lambda fitted: 0


# Each of our baselines, and its peer.
BASELINES = {"cc": "sklearn-cc", "lp": "skml-lp", "rakel": "skml-rakel", "mlknn": "skml-mlknn"}
PEERS = {
    "sklearn-forest": sklearn_forest,
    "boomer": lambda: mlrl("boosting", "BoomerClassifier"),
    "mlrl-seco": lambda: mlrl("seco", "SeCoClassifier"),
}


def read(folder: Path, name: str) -> Any:
    path = folder / f"{name}.npz"
    return sparse.load_npz(path) if path.exists() else np.load(folder / f"{name}.npy")


def frames(folder: Path, *matrices: Any) -> list[Any]:
    """As `Dataset.to_frames` gives them: with a category column for each nominal feature."""
    from mlrules.data.frames import to_frame
    from mlrules.data.table import Feature, Table

    features = []
    for index, n_values in enumerate(np.load(folder / "n_values.npy")):
        kind = "nominal" if n_values else "numeric"
        features.append(Feature(f"a{index}", kind, tuple(map(str, range(n_values)))))
    return [to_frame(Table(matrix, tuple(features)), units={}) for matrix in matrices]


def filled(X: np.ndarray, X_test: np.ndarray) -> list[np.ndarray]:
    """With the training rows' means in place of the blanks."""
    means = np.nanmean(X, axis=0)
    return [np.where(np.isnan(matrix), means, matrix) for matrix in (X, X_test)]


def contender(name: str, n_labels: int) -> Contender:
    if name in BASELINES:
        return our_baseline(name)
    if name in BASELINES.values():
        return peer_baseline(name, n_labels)
    if name in PEERS:
        return PEERS[name]()
    return ours(name)


def measure(name: str, folder: Path) -> dict[str, float]:
    name, _, form = name.partition(" from ")
    X, Y, X_test, Y_test = (read(folder, part) for part in ("X", "Y", "X_test", "Y_test"))
    is_baseline = name in BASELINES or name in BASELINES.values()
    if is_baseline:  # scikit-learn's chain fails on a label without positives, so no baseline gets those.
        has_positives = Y.any(axis=0)
        Y, Y_test = Y[:, has_positives].astype(int), Y_test[:, has_positives]
    estimator, size = contender(name, Y.shape[1])
    if name.startswith("skml-") and sparse.issparse(X):  # It knows only SciPy's older classes.
        X, X_test = sparse.csr_matrix(X), sparse.csr_matrix(X_test)
    if form == "frame":
        X, X_test = frames(folder, X, X_test)
    elif form == "filled blanks":
        X, X_test = filled(X, X_test)
    if name == "boomer":  # It stops at its first rule if it draws only constant features, as on genbase.
        varying = VarianceThreshold().fit(X)
        X, X_test = varying.transform(X), varying.transform(X_test)
    if name not in PEERS and not is_baseline:
        estimator.fit(X[:50], Y[:50]).predict(X[:5])  # Loads the compiled kernels.
    clock = time.process_time if is_baseline else time.perf_counter
    times: list[float] = []
    while sum(times) < 1.5:
        estimator = contender(name, Y.shape[1])[0]
        start = clock()
        estimator.fit(X, Y)
        times.append(clock() - start)
    start = clock()
    predicted = estimator.predict(X_test)
    predict = clock() - start
    predicted = (predicted.toarray() if sparse.issparse(predicted) else predicted) >= 0.5
    micro_f1 = 2 * (predicted & (Y_test > 0)).sum() / (predicted.sum() + Y_test.sum())
    return {"fit": statistics.median(times), "predict": predict, "size": int(size(estimator)), "micro_f1": micro_f1}


def peak_megabytes() -> float:
    """Of this process alone; getrusage would also count what its parent had when it forked."""
    return int(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]) / 1024


if __name__ == "__main__":
    print(json.dumps(measure(sys.argv[1], Path(sys.argv[2])) | {"megabytes": peak_megabytes()}))
