"""Classifier chains, and their ensemble.

scikit-learn's `ClassifierChain` fails on a label without positives, which most folds of real data have.
"""

from typing import Any, Literal, NamedTuple

import numpy as np

from mlrules.base.parameters import Positive, PositiveCount
from mlrules.learners.baselines.reduction import Reduction, by_majority, empty_prediction
from mlrules.learners.foreign.classifiers import with_columns
from mlrules.learners.foreign.model import Predictor
from mlrules.learners.foreign.per_label import Binary
from mlrules.models.model import Prediction


class _Chain(NamedTuple):
    order: np.ndarray
    links: list[Binary]

    @classmethod
    def fit(cls, base: Any, X: Any, Y: np.ndarray, order: np.ndarray) -> "_Chain":
        extended = with_columns(X, [Y[:, order]])
        links = []
        for position, label in enumerate(order):
            links.append(Binary.fit(base, extended[:, : X.shape[1] + position], Y[:, label]))
        return cls(order, links)

    def predict(self, X: Any) -> Prediction:
        labels, scores = empty_prediction(X.shape[0], len(self.order))
        for label, link in zip(self.order, self.links, strict=True):
            labels[:, [label]], scores[:, [label]] = link.predict(X)
            X = with_columns(X, [labels[:, [label]]])
        return Prediction(labels, scores)


class _Ensemble(NamedTuple):
    chains: list[_Chain]

    def predict(self, X: Any) -> Prediction:
        total = sum(chain.predict(X).scores for chain in self.chains)
        return by_majority(np.divide(total, len(self.chains)))


class ClassifierChain(Reduction):
    """One classifier for each label, which also sees the labels before it: true in training, predicted later.

    Parameters
    ----------
    base_estimator : any scikit-learn classifier; by default, logistic regression on scaled features.
    C : the inverse strength of the penalty in that default.
    order : "given" for the order of the data's labels, or "random".
    random_state : seeds a random order and the base classifier.

    Examples
    --------
    >>> ClassifierChain().fit([[0], [1], [8], [9]], [[1, 0], [1, 0], [0, 1], [0, 1]]).predict([[7]]).tolist()
    [[0, 1]]

    References
    ----------
    Read, Pfahringer, Holmes and Frank (2011), Classifier chains for multi-label classification.
    """

    def __init__(
        self,
        *,
        base_estimator: Any = None,
        C: Positive = 1.0,
        order: Literal["given", "random"] = "given",
        random_state: Any = None,
    ) -> None:
        self.base_estimator = base_estimator
        self.C = C
        self.order = order
        self.random_state = random_state

    def _reduce(self, base: Any, X: Any, Y: np.ndarray, seed: int) -> Predictor:
        order = np.arange(Y.shape[1])
        if self.order == "random":
            np.random.default_rng(seed).shuffle(order)
        return _Chain.fit(base, X, Y, order)


class ChainEnsemble(Reduction):
    """Classifier chains in random orders, which predict the labels whose mean score is above one half.

    The paper instead sets the threshold by the number of labels per row, as a config's `threshold: pcut` does.

    Parameters
    ----------
    base_estimator : any scikit-learn classifier; by default, logistic regression on scaled features.
    C : the inverse strength of the penalty in that default.
    n_chains : the number of chains (m).
    bootstrap : fit each chain on rows drawn with replacement, rather than on all.
    random_state : seeds the orders, the rows and the base classifier.

    References
    ----------
    Read, Pfahringer, Holmes and Frank (2011), Classifier chains for multi-label classification.
    """

    def __init__(
        self,
        *,
        base_estimator: Any = None,
        C: Positive = 1.0,
        n_chains: PositiveCount = 10,
        bootstrap: bool = True,
        random_state: Any = None,
    ) -> None:
        self.base_estimator = base_estimator
        self.C = C
        self.n_chains = n_chains
        self.bootstrap = bootstrap
        self.random_state = random_state

    def relative_cost(self) -> float:
        return self.n_chains

    def _has_scores(self, base: Any) -> bool:
        return True  # At the least, the share of the votes.

    def _reduce(self, base: Any, X: Any, Y: np.ndarray, seed: int) -> Predictor:
        rng = np.random.default_rng(seed)
        n_rows, n_labels = Y.shape
        chains = []
        for _ in range(self.n_chains):
            order = rng.permutation(n_labels)
            rows = rng.integers(n_rows, size=n_rows) if self.bootstrap else np.arange(n_rows)
            chains.append(_Chain.fit(base, X[rows], Y[rows], order))
        return _Ensemble(chains)
