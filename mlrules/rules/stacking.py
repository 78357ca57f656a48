"""Stacked binary relevance: rules that may test the other labels."""

from typing import Annotated, Any, Literal

import msgspec

from mlrules.parameters import Count, PositiveCount
from mlrules.rules.binary_relevance import BinaryRelevance
from mlrules.rules.covering import Heads
from mlrules.rules.gibbs import GibbsModel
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
        or the list's default ("default", SBR_d). With "gibbs" there are no first lists: `n_samples`
        guesses are drawn from the labels' frequencies, each is revised, and they vote.
    iterations : the most rounds of bootstrapping.
    heads, pruning, optimizations, min_positives, random_state : as in `BinaryRelevance`.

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
        start: Literal["abstain", "default", "gibbs"] = "abstain",
        iterations: Count = 10,
        n_samples: Annotated[int, msgspec.Meta(ge=1, le=100_000)] = 1000,
        heads: Heads = "positive",
        pruning: bool = True,
        optimizations: Count = 2,
        min_positives: PositiveCount = 2,
        random_state: Any = None,
    ) -> None:
        super().__init__(
            heads=heads,
            pruning=pruning,
            optimizations=optimizations,
            min_positives=min_positives,
            random_state=random_state,
        )
        self.inputs = inputs
        self.start = start
        self.iterations = iterations
        self.n_samples = n_samples

    def _cost(self) -> float:
        return 2

    def _learn(self, training: Training, seed: int) -> RuleModel:
        names, iterations = (training.table.features, training.labels), int(self.iterations)
        stacked = self._lists(training, self.inputs, seed)
        if self.start == "gibbs":
            priors = tuple(training.Y.mean(axis=0).tolist())
            return GibbsModel(*names, stacked, priors, int(self.n_samples), iterations, seed)
        return StackedModel(*names, self._lists(training, "features", seed), stacked, self.start, iterations)
