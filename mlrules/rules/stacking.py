"""Stacked binary relevance: rules that may test the other labels."""

from typing import Any, Literal

from mlrules.parameters import Count, PositiveCount
from mlrules.rules.binary_relevance import BinaryRelevance, learn_lists
from mlrules.rules.per_label import StackedModel
from mlrules.rules.rule import RuleModel
from mlrules.training import Training


class StackedBinaryRelevance(BinaryRelevance):
    """Binary relevance, followed by a second rule list for each label that also sees the other labels.

    The second lists are learned from the labels' true values. In prediction they revise the first
    lists' guess several times (bootstrapping).

    Parameters
    ----------
    inputs : what the second lists may test: "features_and_labels", or "labels" alone (SBR_y).
    start : what a label counts as when no rule of its first list fires: unknown ("abstain", SBR_?)
        or the list's default ("default", SBR_d).
    iterations : rounds of bootstrapping.
    pruning, optimizations, min_positives, random_state : as in `BinaryRelevance`.

    Examples
    --------
    >>> import mlrules
    >>> X, Y = mlrules.load("planted").to_frames()
    >>> "[cause]" in str(StackedBinaryRelevance(random_state=1).fit(X, Y).rules_)
    True

    References
    ----------
    Loza Mencía and Janssen (2016), section 3. Unlike in its Figure 2, a label for which no stacked
    rule fires keeps its value, which is what reproduces the paper's tables.
    """

    def __init__(
        self,
        *,
        inputs: Literal["features_and_labels", "labels"] = "features_and_labels",
        start: Literal["abstain", "default"] = "abstain",
        iterations: Count = 10,
        pruning: bool = True,
        optimizations: Count = 2,
        min_positives: PositiveCount = 2,
        random_state: Any = None,
    ) -> None:
        super().__init__(
            pruning=pruning, optimizations=optimizations, min_positives=min_positives, random_state=random_state
        )
        self.inputs = inputs
        self.start = start
        self.iterations = iterations

    def _learn(self, training: Training, seed: int) -> RuleModel:
        base = learn_lists(training, "features", self._settings(), seed)
        stacked = learn_lists(training, self.inputs, self._settings(), seed)
        features = training.table.features
        return StackedModel(features, training.labels, base, stacked, self.start, int(self.iterations))
