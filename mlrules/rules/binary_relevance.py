"""Binary relevance: RIPPER once for each label."""

from collections.abc import Hashable, Iterable
from typing import Any

from mlrules.estimator import Learner
from mlrules.kernels.columns import sort_columns
from mlrules.kernels.random import random_stream
from mlrules.parameters import Count, PositiveCount
from mlrules.rules.per_label import BinaryRelevanceModel
from mlrules.rules.ripper import Candidate, Ripper, RipperSettings, make_rule
from mlrules.rules.rule import RuleList, RuleModel
from mlrules.rules.search import Search, label_rows
from mlrules.training import Training


class RuleLearner(Learner):
    model_: RuleModel

    @property
    def rules_(self) -> RuleModel:
        """The fitted rules; print them to read them."""
        return self.model_


class BinaryRelevance(RuleLearner):
    """One RIPPER rule list for each label, learned from the features alone.

    The rules describe a label's rarer value, and rows that no rule covers get the other.

    Parameters
    ----------
    pruning : prune each rule on a third of the examples. Without it there is no optimisation either.
    optimizations : RIPPER's optimisation passes.
    min_positives : the fewest positive examples that a condition must keep.
    random_state : seeds the splits into growing and pruning examples.

    Examples
    --------
    >>> X = [[x] for x in range(30)]
    >>> model = BinaryRelevance(pruning=False).fit(X, [[x >= 20, x <= 4] for [x] in X])
    >>> model.predict([[2], [12], [25]]).astype(int).tolist()
    [[0, 1], [0, 0], [1, 0]]

    References
    ----------
    Loza Mencía and Janssen (2016), Learning rules for multi-label classification.
    """

    def __init__(
        self,
        *,
        pruning: bool = True,
        optimizations: Count = 2,
        min_positives: PositiveCount = 2,
        random_state: Any = None,
    ) -> None:
        self.pruning = pruning
        self.optimizations = optimizations
        self.min_positives = min_positives
        self.random_state = random_state

    def _settings(self) -> RipperSettings:
        return RipperSettings(bool(self.pruning), int(self.optimizations), int(self.min_positives))

    def _sharing_key(self) -> Hashable:
        return self._settings()

    def _learn(self, training: Training, seed: int) -> RuleModel:
        lists = learn_lists(training, "features", self._settings(), seed)
        return BinaryRelevanceModel(training.table.features, training.labels, lists)


_INPUTS = ("features", "features_and_labels", "labels")


def learn_lists(training: Training, inputs: str, settings: RipperSettings, seed: int) -> tuple[RuleList, ...]:
    """A rule list for each label, over the features, the other labels' true values, or both."""

    def learn() -> tuple[RuleList, ...]:
        search, having = _search(training, inputs), label_rows(training)

        def learn_one(label: int) -> RuleList:
            present, everyone = having[label], search.every_row
            target = int(2 * present.bit_count() <= len(training.Y))
            stream = random_stream(seed, _INPUTS.index(inputs), label)
            positives = present if target else everyone ^ present
            rules = Ripper(search.for_label(label), everyone, positives, settings, stream).learn()
            return _rule_list(search, label, present, [(rule, target) for rule in rules], 1 - target)

        return tuple(map(learn_one, range(len(having))))

    return training.shared(("lists", inputs, settings, seed), learn)


def _search(training: Training, inputs: str) -> Search:
    if inputs == "features":
        return Search.of(training)
    base = Search(sort_columns(training.table.select([]))) if inputs == "labels" else Search.of(training)
    search = base.with_labels(len(training.labels))
    for label, present in enumerate(label_rows(training)):
        search.set_label(label, present, known=search.every_row)
    return search


def _rule_list(
    search: Search, label: int, present: int, learned: Iterable[tuple[Candidate, int]], default: int
) -> RuleList:
    rules, undecided = [], search.every_row
    for candidate, value in [*learned, (Candidate((), undecided), default)]:
        rules.append(make_rule(search, candidate, label, value, undecided, present))
        undecided &= ~candidate.covered
    return RuleList(tuple(rules[:-1]), rules[-1])
