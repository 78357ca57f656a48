"""Scored rules: a short list of rules that add up points."""

from contextlib import AbstractContextManager
from functools import cache
from typing import Any, Self

import numpy as np
from msgspec.structs import replace
from threadpoolctl import ThreadpoolController

from mlrules.base import progress
from mlrules.base.parameters import Count, Positive, PositiveCount
from mlrules.base.threads import Jobs
from mlrules.data.dataset import Dataset
from mlrules.data.table import Feature
from mlrules.learners.estimator import RuleLearner
from mlrules.learners.scored.earlier import Earlier
from mlrules.learners.scored.features import SearchFeatures
from mlrules.learners.scored.names import add_names
from mlrules.learners.scored.points import POINT, calibrated, rounded_rules
from mlrules.learners.scored.regression import log_loss
from mlrules.learners.scored.rule_set import RuleSet
from mlrules.learners.scored.search import BodySearch
from mlrules.learners.scored.selection import Selection
from mlrules.learners.scored.teacher import teach
from mlrules.learners.thresholds import Objective
from mlrules.learners.training import Training
from mlrules.models.hierarchy import among_labels
from mlrules.models.scoreboard import Scoreboard, frequencies_of
from mlrules.models.scored_rule import ScoredRule

_MANY_CELLS = 500_000  # On fewer, threads would mostly wait for each other.
_RARELY = 0.02  # If fewer rows have no label, every row gets one.
_FEW_TEXTS, _BOLDEST = 1000, 2.5
_TAUGHT_ROWS = range(30, 5001)  # With more rows the labels are teacher enough.
_TEACHER_SHARE = 0.6  # Of a label's target.
_DRAFT_PRICE = 6.0  # Of the quick rules that a teacher has to beat.
_FLATTERY = 8.0  # By how much each of those lowers the loss on the training rows, without helping on others.
_NOTHING = Earlier()


class ScoredRules(RuleLearner):
    """A short list of rules that each add points to labels. A label is predicted once it has enough.

    The points are the rounded weights of a logistic regression for each label, so they also give probabilities.
    A rule can be a ramp, whose points grow with a number, and can test for any of a group of words.

    Parameters
    ----------
    conditions_per_label : the most conditions for each label, on average; labels that need fewer leave theirs to
        the others. A ramp, and each word of a group, counts as one, under each label that it gives points to.
    max_conditions : the most conditions in all, in place of that.
    price : the log-likelihood that a condition must gain. It often stops learning well within the budget.
    max_body : the most conditions that a rule joins with "and".
    max_head : the most labels that share a rule, and its number, where they have learned the same body.
    optimize : what the points needed are tuned for, on the training rows: "micro_f1", "macro_f1" or
        "hamming_accuracy".
    use_dates : let rules test every date column. Otherwise they test only those that the user has called `date`,
        since new rows lie beyond the dates of training.
    n_jobs : threads, which share out the labels; -1 for all cores. The model is the same for any number.
    random_state : unused; learning is deterministic.

    Examples
    --------
    >>> X = [[x] for x in range(60)]
    >>> model = ScoredRules().fit(X, [[x > 40, x <= 40] for [x] in X])
    >>> model.rules_.rules[0].body_text(model.rules_), model.predict([[50]]).astype(int).tolist()
    ('x0 > 40', [[1, 0]])
    """

    algorithm_version = 5

    def __init__(
        self,
        *,
        conditions_per_label: Positive = 20,
        max_conditions: Count | None = None,
        price: Positive = 2.0,
        max_body: PositiveCount = 3,
        max_head: PositiveCount | None = None,
        optimize: Objective = "micro_f1",
        use_dates: bool = False,
        n_jobs: Jobs = None,
        random_state: Any = None,
    ) -> None:
        self.conditions_per_label = conditions_per_label
        self.max_conditions = max_conditions
        self.price = price
        self.max_body = max_body
        self.max_head = max_head
        self.optimize = optimize
        self.use_dates = use_dates
        self.n_jobs = n_jobs
        self.random_state = random_state

    def relative_cost(self) -> float:
        return 10

    def labels_with_thresholds(self, data: Dataset) -> set[int]:
        return set(range(len(data.label_names)))

    def fit_training(self, training: Training, seed: int) -> Self:
        return super().fit_training(Training(training.data, with_dates=True) if self.use_dates else training, seed)

    def _learn(self, training: Training, seed: int) -> Scoreboard:
        with one_thread():
            empty = self._empty_model(training)
            rules, features = self.rules_beside(empty, training)
            model = replace(empty, features=features, rules=rules)
            table = training.table_with(features)
            return calibrated(model, table, training.Y, self.optimize).recounted(table, training.Y)

    def rules_beside(
        self, given: Scoreboard, training: Training, offsets: np.ndarray | None = None, earlier: Earlier = _NOTHING
    ) -> tuple[tuple[ScoredRule, ...], tuple[Feature, ...]]:
        """Further rules for a model, and its features with their words added.

        Its features begin with the columns of `training`. `offsets` (labels × rows) are the log-odds that it gives.
        """
        with progress.task("Learning rules") as report:
            features = SearchFeatures(training, earlier.phrases())
            search = BodySearch(features)
            rule_sets = self._rule_sets(features, search, offsets)
            for rules in rule_sets:
                earlier.pass_on_rejections(rules)
            add_names(features, rule_sets)
            for rules in rule_sets:
                earlier.pass_on_rules(rules)
            self._selection(rule_sets, search, given.size()["n_conditions"], report).learn(self.price)
            positions = {feature: index for index, feature in enumerate(given.features)}
            return rounded_rules(rule_sets, search, positions, given.point, self.max_head), tuple(positions)

    def _selection(
        self, rule_sets: list[RuleSet], search: BodySearch, spent: int = 0, report: progress.Update | None = None
    ) -> Selection:
        n_jobs = self.n_jobs if len(search.bins.bin) > _MANY_CELLS else None
        budget = int(self.conditions_per_label * len(rule_sets)) if self.max_conditions is None else self.max_conditions
        return Selection(rule_sets, search, max(budget - spent, 0), self.max_body, n_jobs, report)

    def gives_at_least_one(self, Y: np.ndarray) -> bool:
        # For Hamming accuracy, a label that is less likely than not is never worth predicting.
        has_no_label = ~Y.any(axis=1)
        return bool(Y.shape[1] > 1 and has_no_label.mean() < _RARELY and self.optimize != "hamming_accuracy")

    def _empty_model(self, training: Training) -> Scoreboard:
        n_labels = len(training.labels)
        return Scoreboard(
            training.plain.features,
            training.labels,
            rules=(),
            needed=(0,) * n_labels,
            intercepts=(0.0,) * n_labels,
            point=POINT,
            at_least_one=self.gives_at_least_one(training.Y),
            needs_reason=tuple(range(n_labels)),
            frequencies=frequencies_of(training.Y),
            hierarchy=among_labels(training.parents, training.labels),
        )

    def _rule_sets(self, features: SearchFeatures, search: BodySearch, offsets: np.ndarray | None) -> list[RuleSet]:
        """They aim at the labels, blended with a teacher's predictions where it knows more than plain rules do."""
        Y = features.training.Y
        given = [np.zeros(len(Y))] * Y.shape[1] if offsets is None else list(offsets)
        # Among few texts the screen lets so little pass that a gain may count for more. A teacher adds nothing there.
        boldness = float(np.clip(np.sqrt(_FEW_TEXTS / len(Y)), 1, _BOLDEST)) if features.texts else 1
        drafts = [RuleSet(features, k, truth.astype(float), given[k], boldness) for k, truth in enumerate(Y.T)]
        if len(Y) not in _TAUGHT_ROWS or features.texts:
            return drafts
        self._selection(drafts, search).buy(_DRAFT_PRICE)
        regressions = [draft.regression for draft in drafts]
        draft_losses = [log_loss(r.target, r.margins).sum() + _FLATTERY * len(r.terms) for r in regressions]
        lesson = teach(features.training.plain, Y)
        # Without this gate, a smooth teacher would blur every sharp rule.
        has_errors = [((r.margins > 0) != r.target).any() for r in regressions]
        shares = np.where((lesson.losses < draft_losses) & has_errors, _TEACHER_SHARE, 0)
        targets = np.ascontiguousarray(((1 - shares) * Y + shares * lesson.probabilities).T)
        # A blend has less noise, so the same gain means more.
        emphasis = (1 - shares) ** -1.25
        return [RuleSet(features, k, target, given[k], emphasis[k]) for k, target in enumerate(targets)]


def one_thread() -> AbstractContextManager:
    """Threads would add up in another order, and the rules must not depend on their number."""
    return _thread_pools().limit(limits=1)


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()
