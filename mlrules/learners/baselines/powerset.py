"""Label powerset, and RAkEL, an ensemble of small powersets."""

import math
import warnings
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from mlrules.base.errors import InputError
from mlrules.base.parameters import Positive, PositiveCount
from mlrules.learners.baselines.reduction import Reduction, by_majority
from mlrules.learners.foreign.classifiers import gives_probabilities
from mlrules.learners.foreign.model import Predictor
from mlrules.learners.foreign.per_label import fitted_copy
from mlrules.models.model import Prediction


class _Powerset(NamedTuple):
    label_sets: np.ndarray  # classes × labels
    classifier: Any  # None if there is only one class.

    @classmethod
    def fit(cls, base: Any, X: Any, Y: np.ndarray) -> "_Powerset":
        label_sets, classes = np.unique(Y, axis=0, return_inverse=True)
        if len(label_sets) == 1:
            return cls(label_sets, None)
        with warnings.catch_warnings():
            # scikit-learn suspects a regression problem where most rows have a class of their own.
            warnings.filterwarnings("ignore", "The number of unique classes")
            return cls(label_sets, fitted_copy(base, X, classes.ravel()))

    def decide(self, X: Any) -> np.ndarray:
        """The label set of each row's predicted class."""
        if self.classifier is None:
            return np.tile(self.label_sets, (X.shape[0], 1))
        return self.label_sets[np.ravel(self.classifier.predict(X.copy())).astype(int)]

    def predict(self, X: Any) -> Prediction:
        labels = self.decide(X)
        if not gives_probabilities(self.classifier):
            return Prediction(labels, labels.astype(float))
        scores = self.classifier.predict_proba(X.copy()) @ self.label_sets
        return Prediction(labels, np.minimum(scores, 1.0))  # Rounding may take a sum above 1.


class _Committee(NamedTuple):
    subsets: list[list[int]]
    members: list[_Powerset]
    n_labels: int

    def predict(self, X: Any) -> Prediction:
        votes = np.zeros((X.shape[0], self.n_labels))
        n_voters = np.zeros(self.n_labels)
        for subset, member in zip(self.subsets, self.members, strict=True):
            votes[:, subset] += member.decide(X)
            n_voters[subset] += 1
        return by_majority(votes / np.maximum(n_voters, 1))


def draw_subsets(n_labels: int, size: int, n_subsets: int, rng: np.random.Generator) -> list[list[int]]:
    """Distinct random sets of labels, as many as there are. The first ones cover all labels between them."""
    size = min(size, n_labels)
    n_subsets = min(n_subsets, math.comb(n_labels, size))
    shuffled = rng.permutation(n_labels)
    subsets: dict[tuple[int, ...], None] = {}  # A set that keeps its order.
    for start in range(0, n_labels, size):
        subset = shuffled.take(range(start, start + size), mode="wrap")
        subsets[tuple(sorted(subset))] = None
    while len(subsets) < n_subsets:
        subsets[tuple(sorted(rng.choice(n_labels, size, replace=False)))] = None
    return [list(subset) for subset in subsets][:n_subsets]


class LabelPowerset(Reduction):
    """One classifier, with a class for each set of labels that a training row has.

    It predicts the likeliest set. A label's score is the total probability of the sets that hold it.

    Parameters
    ----------
    base_estimator : any scikit-learn classifier; by default, logistic regression on scaled features.
    C : the inverse strength of the penalty in that default.
    random_state : seeds the base classifier.

    Examples
    --------
    >>> LabelPowerset().fit([[0], [1], [8], [9]], [[1, 0], [1, 0], [1, 1], [1, 1]]).predict([[7]]).tolist()
    [[1, 1]]
    """

    def __init__(self, *, base_estimator: Any = None, C: Positive = 1.0, random_state: Any = None) -> None:
        self.base_estimator = base_estimator
        self.C = C
        self.random_state = random_state

    def relative_cost(self) -> float:
        return 10

    def _has_scores(self, base: Any) -> bool:
        return gives_probabilities(base)

    def _reduce(self, base: Any, X: Any, Y: np.ndarray, seed: int) -> Predictor:
        return _Powerset.fit(base, X, Y)


class RAkEL(Reduction):
    """Label powersets on random, overlapping subsets of the labels. A label needs more than half of its votes.

    Unlike in the paper, the first subsets are drawn so that no label is left without a vote.

    Parameters
    ----------
    base_estimator : any scikit-learn classifier; by default, logistic regression on scaled features.
    C : the inverse strength of the penalty in that default.
    subset_size : the labels in each subset (k).
    n_subsets : the number of subsets (m); by default, twice the number of labels.
    random_state : seeds the subsets and the base classifier.

    References
    ----------
    Tsoumakas, Katakis and Vlahavas (2011), Random k-labelsets for multilabel classification.
    """

    def __init__(
        self,
        *,
        base_estimator: Any = None,
        C: Positive = 1.0,
        subset_size: PositiveCount = 3,
        n_subsets: PositiveCount | None = None,
        random_state: Any = None,
    ) -> None:
        self.base_estimator = base_estimator
        self.C = C
        self.subset_size = subset_size
        self.n_subsets = n_subsets
        self.random_state = random_state

    def relative_cost(self) -> float:
        return 8

    def _has_scores(self, base: Any) -> bool:
        return True  # The share of the votes.

    def check_labels(self, labels: Sequence[str], parents: Mapping[str, str]) -> None:
        n_needed = math.ceil(len(labels) / self.subset_size)
        if self.n_subsets is not None and self.n_subsets < n_needed:
            raise InputError(
                f"n_subsets={self.n_subsets} leaves some of the {len(labels)} labels out; make it {n_needed} or more"
            )

    def _reduce(self, base: Any, X: Any, Y: np.ndarray, seed: int) -> Predictor:
        rng = np.random.default_rng(seed)
        n_labels = Y.shape[1]
        subsets = draw_subsets(n_labels, self.subset_size, self.n_subsets or 2 * n_labels, rng)
        members = [_Powerset.fit(base, X, Y[:, subset]) for subset in subsets]
        return _Committee(subsets, members, n_labels)
