"""Scored rules: a short list of rules that add up points."""

from contextlib import AbstractContextManager
from functools import cache
from typing import Any, Self

import numpy as np
from msgspec.structs import replace
from threadpoolctl import ThreadpoolController

from mlrules.base import progress
from mlrules.base.parameters import Count, Positive, PositiveCount
from mlrules.data.dataset import Dataset
from mlrules.data.table import Feature, Table, side_by_side
from mlrules.kernels.histograms import ANY_TEST, UNUSABLE
from mlrules.learners.estimator import RuleLearner
from mlrules.learners.scored.joint_words import JointWords
from mlrules.learners.scored.points import POINT, calibrated, rounded_rules
from mlrules.learners.scored.regression import log_loss
from mlrules.learners.scored.rule_set import Goals, Ledger
from mlrules.learners.scored.search import BodySearch
from mlrules.learners.scored.selection import Buyer, Limits
from mlrules.learners.scored.teacher import teach
from mlrules.learners.scored.usable import feature_use
from mlrules.learners.thresholds import Objective
from mlrules.learners.training import Training
from mlrules.models.scoreboard import Scoreboard
from mlrules.models.scored_rule import ScoredRule

_LATER_SHARE = 0.2  # Of the budget, kept for rules that may test labels.
_RARELY = 0.02  # If fewer rows have no label, every row gets one.
_TAUGHT_ROWS = range(30, 5001)  # With more rows the labels are teacher enough.
_TEACHER_SHARE = 0.6  # Of a frequent label's target. A rare one's teacher knows less, and has less of a say.
_HALF_A_SAY = 30  # The rows with a label at which its teacher has half of that share.
_DRAFT_PRICE = 6.0  # Of the quick rules that a teacher has to beat.
_FLATTERY = 3.0  # By how much each of those lowers the loss on the training rows, without helping on others.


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
    max_head : the most labels in a rule; None for as many as profit from it.
    label_conditions : spend part of the budget on later rules that may test what the first ones decide.
    optimize : what the points needed are tuned for, on the training rows: "micro_f1", "macro_f1" or
        "hamming_accuracy".
    use_dates : let rules test every date column. Otherwise they test only those that the user has called `date`,
        since new rows lie beyond the dates of training.
    random_state : unused; learning is deterministic.

    Examples
    --------
    >>> X = [[x] for x in range(60)]
    >>> model = ScoredRules().fit(X, [[x > 40, x <= 40] for [x] in X])
    >>> model.rules_.rules[0].body_text(model.rules_), model.predict([[50]]).astype(int).tolist()
    ('x0 > 40', [[1, 0]])
    """

    algorithm_version = 4

    def __init__(
        self,
        *,
        conditions_per_label: Positive = 20,
        max_conditions: Count | None = None,
        price: Positive = 2.0,
        max_body: PositiveCount = 3,
        max_head: PositiveCount | None = None,
        label_conditions: bool = False,
        optimize: Objective = "micro_f1",
        use_dates: bool = False,
        random_state: Any = None,
    ) -> None:
        self.conditions_per_label = conditions_per_label
        self.max_conditions = max_conditions
        self.price = price
        self.max_body = max_body
        self.max_head = max_head
        self.label_conditions = label_conditions
        self.optimize = optimize
        self.use_dates = use_dates
        self.random_state = random_state

    def relative_cost(self) -> float:
        return 10

    def labels_with_thresholds(self, data: Dataset) -> set[int]:
        return set(range(len(data.label_names)))

    def fit_training(self, training: Training, seed: int) -> Self:
        return super().fit_training(Training(training.data, with_dates=True) if self.use_dates else training, seed)

    def _learn(self, training: Training, seed: int) -> Scoreboard:
        with one_thread():
            n_labels = len(training.labels)
            words = JointWords(training, feature_use(training))
            use = np.tile(words.use, (n_labels, 1))
            budget = self._budget(n_labels)
            kept_back = int(budget * _LATER_SHARE) if self.label_conditions else 0
            goals = self._goals(words.training, use, budget)
            ledger = self._buy(words.training, use, Ledger(goals, budget - kept_back))
            model = replace(self._empty_model(training), rules=rounded_rules(ledger, words))
            del goals, ledger  # They hold every rule's rows.
            model = calibrated(model, training.table, training.Y, self.optimize)
            if self.label_conditions:
                model = self._with_later_rules(model, words, use, budget)
            return model.recounted(training.table, training.Y)

    def _budget(self, n_labels: int) -> int:
        return int(self.conditions_per_label * n_labels) if self.max_conditions is None else self.max_conditions

    def _rules_beside(
        self, training: Training, offsets: np.ndarray, spent: int, point: float
    ) -> tuple[ScoredRule, ...]:
        """Rules on top of given ones, which have `spent` conditions and give the log-odds `offsets` (labels × rows)."""
        n_labels = len(training.labels)
        words = JointWords(training, feature_use(training))
        ledger = Ledger(Goals.of(training.Y, offsets=offsets), max(self._budget(n_labels) - spent, 0))
        self._buy(words.training, np.tile(words.use, (n_labels, 1)), ledger)
        return rounded_rules(ledger, words, point)

    def _empty_model(self, training: Training) -> Scoreboard:
        n_labels = len(training.labels)
        has_no_label = ~training.Y.any(axis=1)
        # For Hamming accuracy, a label that is less likely than not is never worth predicting.
        at_least_one = n_labels > 1 and has_no_label.mean() < _RARELY and self.optimize != "hamming_accuracy"
        return Scoreboard(
            training.table.features,
            training.labels,
            rules=(),
            needed=(0,) * n_labels,
            intercepts=(0.0,) * n_labels,
            point=POINT,
            at_least_one=bool(at_least_one),
            needs_reason=tuple(range(n_labels)),
            frequencies=tuple(training.Y.mean(axis=0).round(4).tolist()),
        )

    def _goals(self, training: Training, use: np.ndarray, budget: int) -> Goals:
        """The labels themselves, blended with a teacher's predictions where it knows more than plain rules do."""
        Y, usable = training.Y, np.flatnonzero(use[0] != UNUSABLE).tolist()
        plain = Goals.of(Y)
        if len(Y) not in _TAUGHT_ROWS or not usable:
            return plain
        draft = Ledger(plain, budget)
        Buyer(draft, BodySearch(training), use, Limits(_DRAFT_PRICE, self.max_body, self.max_head)).buy()
        draft_losses = [log_loss(r.target, r.margins).sum() + _FLATTERY * len(r.terms) for r in draft.regressions]
        lesson = teach(training.table.select(usable), Y)
        n_present = Y.sum(axis=0)
        # Without this gate, a smooth teacher would blur every sharp rule.
        shares = np.where(lesson.losses < draft_losses, _TEACHER_SHARE * n_present / (n_present + _HALF_A_SAY), 0)
        # A blend has less noise, so the same gain means more.
        return Goals.of((1 - shares) * Y + shares * lesson.probabilities, emphasis=(1 - shares) ** -1.25)

    def _buy(self, training: Training, use: np.ndarray, ledger: Ledger) -> Ledger:
        with progress.task("Learning rules") as report:
            limits = Limits(self.price, self.max_body, self.max_head)
            Buyer(ledger, BodySearch(training), use, limits, report).learn()
        return ledger

    def _with_later_rules(self, model: Scoreboard, words: JointWords, use: np.ndarray, budget: int) -> Scoreboard:
        """Rules on top of the first ones, which may also test what those decide about the other labels."""
        training = words.training
        points, _, decided = model.tally(training.table)
        as_features = tuple(Feature(label, "nominal", ("0", "1")) for label in training.labels)
        table = side_by_side(training.table, Table(decided.T.astype(float), as_features))
        use_of_labels = np.where(np.eye(len(training.labels)), UNUSABLE, ANY_TEST).astype(np.uint8)
        ledger = Ledger(Goals.of(training.Y, offsets=POINT * points), budget - model.size()["n_conditions"])
        self._buy(Training.of(table, training.Y, training.labels), np.hstack([use, use_of_labels]), ledger)
        later_rules = rounded_rules(ledger, words)
        if not later_rules:
            return model
        model = replace(model, later_rules=later_rules, provisional=model.needed)
        return calibrated(model, training.table, training.Y, self.optimize)


def one_thread() -> AbstractContextManager:
    """Threads would add up in another order, and the rules must not depend on their number."""
    return _thread_pools().limit(limits=1)


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()
