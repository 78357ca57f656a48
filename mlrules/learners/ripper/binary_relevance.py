"""Binary relevance: RIPPER once for each label."""

from collections.abc import Hashable, Iterable
from typing import Any

import cloudpickle
import numpy as np

from mlrules.base.errors import InputError
from mlrules.base.parameters import Count, PositiveCount, Share
from mlrules.base.threads import Jobs, for_each
from mlrules.kernels.columns import sort_columns
from mlrules.kernels.random import random_stream
from mlrules.learners.estimator import RuleLearner
from mlrules.learners.foreign.classifiers import seeded_copy
from mlrules.learners.foreign.encoding import plain_encoding
from mlrules.learners.foreign.model import ForeignModel
from mlrules.learners.foreign.per_label import Binary, PerLabel, fit_per_label
from mlrules.learners.ripper.covering import Covering, CoveringSettings, Heads
from mlrules.learners.ripper.ripper import Candidate, Ripper, RipperSettings, make_rule
from mlrules.learners.ripper.search import Search, label_rows
from mlrules.learners.training import Training
from mlrules.models.lists.per_label import BinaryRelevanceModel
from mlrules.models.model import Model
from mlrules.models.rule import RuleList


class BinaryRelevance(RuleLearner):
    """One RIPPER rule list for each label, learned from the features alone.

    The rules describe a label's rarer value, and rows that no rule covers get the other.

    Parameters
    ----------
    heads : "positive" for RIPPER's lists (BR⁺), or "both" for lists that mix rules for a label's
        presence and its absence (BR±), learned by separate-and-conquer on that label alone.
    pruning : prune each rule on a third of the examples. Without it, nothing is optimised either.
    optimizations : RIPPER's optimisation passes.
    min_positives : the fewest positive examples that a condition must keep.
    min_remaining : with heads "both", a list ends once no more than this share of the examples remains
        (θ). The paper's text gives 0.01; the default is what fits its tables.
    base_estimator : a scikit-learn classifier to use for each label in place of RIPPER.
        The model then has no rules and cannot be saved.
    n_jobs : threads, which share out the labels; -1 for all cores.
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
        heads: Heads = "positive",
        pruning: bool = True,
        optimizations: Count = 2,
        min_positives: PositiveCount = 2,
        min_remaining: Share = 0.05,
        base_estimator: Any = None,
        n_jobs: Jobs = None,
        random_state: Any = None,
    ) -> None:
        self.heads = heads
        self.pruning = pruning
        self.optimizations = optimizations
        self.min_positives = min_positives
        self.min_remaining = min_remaining
        self.base_estimator = base_estimator
        self.n_jobs = n_jobs
        self.random_state = random_state

    def settings(self) -> RipperSettings:
        return RipperSettings(bool(self.pruning), int(self.optimizations), int(self.min_positives))

    def sharing_key(self) -> Hashable:
        if self.runs_foreign_code():
            return repr(self.base_estimator)
        return self.heads, self.settings(), self.min_remaining

    def runs_foreign_code(self) -> bool:
        return self.base_estimator is not None

    def check_parameters(self) -> None:
        super().check_parameters()
        base = self.base_estimator
        is_classifier = hasattr(base, "fit") and hasattr(base, "predict")
        if self.runs_foreign_code() and not is_classifier:
            expected = "expected a classifier with fit and predict"
            raise InputError(f"base_estimator cannot be {base!r}: {expected}")

    def _learn(self, training: Training, seed: int) -> Model:
        if self.runs_foreign_code():
            return self._foreign_model(training, PerLabel(self._classifiers(training, "features", seed)))
        lists = self._lists(training, "features", seed)
        return BinaryRelevanceModel(training.table.features, training.labels, lists)

    def _classifiers(self, training: Training, inputs: str, seed: int) -> list[Binary]:
        """A fitted copy of `base_estimator` for each label."""

        def fit() -> list[Binary]:
            X = plain_encoding(self.base_estimator, training.table).apply(training.table)
            return fit_per_label(seeded_copy(self.base_estimator, seed), X, training.Y, inputs, self.n_jobs)

        return training.shared((cloudpickle.dumps(self.base_estimator), inputs, seed), fit)

    def _foreign_model(self, training: Training, predictor: PerLabel) -> Model:
        encoding = plain_encoding(self.base_estimator, training.table)
        return ForeignModel.of(training, predictor, encoding, predictor.classifiers())

    def _lists(self, training: Training, inputs: str, seed: int) -> tuple[RuleList, ...]:
        """A rule list for each label, over the features, the other labels' true values, or both."""

        def learn() -> tuple[RuleList, ...]:
            search = _search(training, inputs)
            having = label_rows(training)

            def learn_one(label: int) -> RuleList:
                stream = random_stream(seed, _INPUTS.index(inputs), label)
                view = search.for_label(label)
                if self.heads == "positive":
                    return _ripper_list(view, label, having[label], self.settings(), stream)
                settings = CoveringSettings("both", self.settings(), float(self.min_remaining))
                return _mixed_list(view, label, having[label], settings, stream)

            return tuple(for_each(learn_one, len(having), self.n_jobs))

        return training.shared(("lists", self.sharing_key(), inputs, seed), learn)


# What a list may test. The position keys the random stream, so the order must stay.
_INPUTS = ("features", "features_and_labels", "labels")


def _ripper_list(
    search: Search,
    label: int,
    present: int,
    settings: RipperSettings,
    stream: np.ndarray,
) -> RuleList:
    """BR⁺: rules for the label's rarer value, and the other value as the default."""
    absent = search.every_row ^ present
    if present.bit_count() <= absent.bit_count():
        target, default, positives = 1, 0, present
    else:
        target, default, positives = 0, 1, absent
    candidates = Ripper(search, search.every_row, positives, settings, stream).learn()
    learned = [(candidate, target) for candidate in candidates]
    return _rule_list(search, label, present, learned, default)


def _mixed_list(
    search: Search,
    label: int,
    present: int,
    settings: CoveringSettings,
    stream: np.ndarray,
) -> RuleList:
    """BR±: rules for both values, by SeCo's covering loop on this label alone."""
    covering = Covering(search, {label: present}, settings, stream)
    learned = [(step.candidate, step.head.value) for step in covering.steps()]
    return _rule_list(search, label, present, learned, default=0)


def _search(training: Training, inputs: str) -> Search:
    """The search over these inputs, in which labels have their true values."""
    if inputs == "features":
        return Search.of(training)
    if inputs == "labels":
        no_features = training.table.select([])
        base = Search(sort_columns(no_features), ())
    else:
        base = Search.of(training)
    search = base.with_labels(len(training.labels))
    for label, present in enumerate(label_rows(training)):
        search.set_label(label, present, known=search.every_row)
    return search


def _rule_list(
    search: Search,
    label: int,
    present: int,
    learned: Iterable[tuple[Candidate, int]],
    default: int,
) -> RuleList:
    """The finished list, from the `learned` bodies and the value that each predicts."""
    rules = []
    undecided = search.every_row
    for candidate, value in learned:
        rules.append(make_rule(search, candidate, label, value, undecided, present))
        undecided &= ~candidate.covered
    default_rule = make_rule(search, Candidate.of((), search), label, default, undecided, present)
    return RuleList(tuple(rules), default_rule)
