"""Stacked binary relevance: rules that may test the other labels."""

from typing import Annotated, Any, Literal

import msgspec

from mlrules.base.errors import InputError
from mlrules.base.parameters import Count, PositiveCount, Share
from mlrules.base.threads import Jobs
from mlrules.learners.foreign.per_label import PerLabel
from mlrules.learners.ripper.binary_relevance import BinaryRelevance
from mlrules.learners.ripper.covering import Heads
from mlrules.learners.training import Training
from mlrules.models.lists.gibbs import MOST_SAMPLES, GibbsModel
from mlrules.models.lists.per_label import MOST_ITERATIONS, StackedModel
from mlrules.models.model import Model


class StackedBinaryRelevance(BinaryRelevance):
    """Binary relevance, then a second rule list for each label that also sees the other labels.

    The second lists are learned from the labels' true values. In prediction they revise the first
    lists' guess several times (bootstrapping).

    Parameters
    ----------
    inputs : what the second lists may test: "features_and_labels", or "labels" alone (SBR_y).
    start : what a label counts as when no rule of its first list fires: unknown ("abstain", SBR_?)
        or the list's default ("default", SBR_d). With "gibbs" there are no first lists: `n_samples`
        guesses are drawn from the labels' frequencies, each is revised, and they vote.
    zeros_abstain : with "abstain", treat every 0 as unknown, also one that a rule gives. A revision
        can then only add labels, and rules that test a label's absence never fire.
    in_place : with "gibbs", revise the labels one by one, each seeing the others' newest values,
        instead of all at once.
    iterations : the most rounds of bootstrapping, after the first guess.
    n_samples : with "gibbs", the number of guesses that vote.
    heads : "positive" for RIPPER's lists, or "both" for lists that mix rules for a label's presence
        and its absence.
    pruning : prune each rule on a third of the examples. Without it, nothing is optimised either.
    optimizations : RIPPER's optimisation passes.
    min_positives : the fewest positive examples that a condition must keep.
    min_remaining : with heads "both", a list ends once no more than this share of the examples remains
        (θ). The paper's text gives 0.01; the default is what fits its tables.
    base_estimator : a scikit-learn classifier to use in both stages in place of RIPPER. It always
        decides, so "abstain" and "default" are the same with it, and "gibbs" is refused. The model
        then has no rules and cannot be saved.
    n_jobs : threads, which share out the labels; -1 for all cores.
    random_state : seeds the splits into growing and pruning examples, and the guesses of "gibbs".

    Examples
    --------
    >>> import mlrules
    >>> X, Y = mlrules.load("planted").to_frames()
    >>> "[cause]" in str(StackedBinaryRelevance(random_state=1).fit(X, Y).rules_)
    True

    References
    ----------
    Loza Mencía and Janssen (2016), section 3. Unlike in its Figure 2, a label for which no stacked
    rule fires keeps its value, which is what reproduces the paper's tables. So do the defaults,
    in which the paper's ten rounds include the first guess.
    """

    def __init__(
        self,
        *,
        inputs: Literal["features_and_labels", "labels"] = "features_and_labels",
        start: Literal["abstain", "default", "gibbs"] = "abstain",
        zeros_abstain: bool = True,
        in_place: bool = True,
        iterations: Annotated[int, msgspec.Meta(ge=0, le=MOST_ITERATIONS)] = 9,
        n_samples: Annotated[int, msgspec.Meta(ge=1, le=MOST_SAMPLES)] = 1000,
        heads: Heads = "positive",
        pruning: bool = True,
        optimizations: Count = 2,
        min_positives: PositiveCount = 2,
        min_remaining: Share = 0.05,
        base_estimator: Any = None,
        n_jobs: Jobs = None,
        random_state: Any = None,
    ) -> None:
        super().__init__(
            heads=heads,
            pruning=pruning,
            optimizations=optimizations,
            min_positives=min_positives,
            min_remaining=min_remaining,
            base_estimator=base_estimator,
            n_jobs=n_jobs,
            random_state=random_state,
        )
        self.inputs = inputs
        self.start = start
        self.zeros_abstain = zeros_abstain
        self.in_place = in_place
        self.iterations = iterations
        self.n_samples = n_samples

    def check_parameters(self) -> None:
        super().check_parameters()
        if self.runs_foreign_code() and self.start == "gibbs":
            raise InputError("Gibbs sampling works only with rules; leave base_estimator out")

    def relative_cost(self) -> float:
        return 2

    def _learn(self, training: Training, seed: int) -> Model:
        iterations = int(self.iterations)
        if self.runs_foreign_code():
            first, second = (self._classifiers(training, inputs, seed) for inputs in ("features", self.inputs))
            return self._foreign_model(training, PerLabel(first, second, self.inputs, iterations))
        features, labels = training.table.features, training.labels
        stacked = self._lists(training, self.inputs, seed)
        if self.start == "gibbs":
            priors = tuple(training.Y.mean(axis=0).tolist())
            n_samples = int(self.n_samples)
            return GibbsModel(features, labels, stacked, priors, n_samples, iterations, seed, bool(self.in_place))
        base = self._lists(training, "features", seed)
        zeros_abstain = bool(self.zeros_abstain) and self.start == "abstain"
        return StackedModel(features, labels, base, stacked, self.start, iterations, zeros_abstain)
