"""Scored rules: a short additive rule list."""

from typing import Any

import msgspec
import numpy as np
from scipy import sparse
from scipy.special import expit, logit

from mlrules.base.parameters import Count, Positive, PositiveCount
from mlrules.data.table import Feature, Table
from mlrules.learners.estimator import RuleLearner
from mlrules.learners.scored.bodies import BodySearch, Term
from mlrules.learners.scored.boosting import Booster, Fit, first_fit
from mlrules.learners.thresholds import Objective, tune_thresholds
from mlrules.learners.training import Training
from mlrules.models.condition import Condition
from mlrules.models.rule import Body, Matcher
from mlrules.models.scoreboard import Scoreboard, ScoredRule

POINT = 0.25  # In log-odds.
LATER_SHARE = 0.2  # Of the budget, kept for rules that may test labels.


class ScoredRules(RuleLearner):
    """A short list of rules that each add points to labels. A label is predicted once it has enough.

    The points are the rounded weights of a logistic regression for each label, so they also give probabilities.

    Parameters
    ----------
    conditions_per_label : the budget of conditions, which all labels share, over the number of labels.
    max_conditions : the budget in all, in place of that.
    price : the log-likelihood that a condition must gain. It often stops learning well within the budget.
    max_body : the most conditions in a rule.
    max_head : the most labels in a rule.
    label_conditions : spend part of the budget on later rules that may test what the first ones decide.
    optimize : what the points needed are tuned for, on the training rows.
    random_state : unused; learning is deterministic.

    Examples
    --------
    >>> X = [[x] for x in range(60)]
    >>> model = ScoredRules().fit(X, [[x > 40, x <= 40] for [x] in X])
    >>> model.rules_.rules[0].body_text(model.rules_), model.predict([[50]]).astype(int).tolist()
    ('x0 > 40', [[1, 0]])
    """

    def __init__(
        self,
        *,
        conditions_per_label: Positive = 20,
        max_conditions: Count | None = None,
        price: Positive = 2.0,
        max_body: PositiveCount = 3,
        max_head: PositiveCount = 3,
        label_conditions: bool = False,
        optimize: Objective = "micro_f1",
        random_state: Any = None,
    ) -> None:
        self.conditions_per_label = conditions_per_label
        self.max_conditions = max_conditions
        self.price = price
        self.max_body = max_body
        self.max_head = max_head
        self.label_conditions = label_conditions
        self.optimize = optimize
        self.random_state = random_state

    def _cost(self) -> float:
        return 3

    def _learn(self, training: Training, seed: int) -> Scoreboard:
        n_labels, n_features = len(training.labels), len(training.table.features)
        budget = int(self.conditions_per_label * n_labels) if self.max_conditions is None else self.max_conditions
        model = Scoreboard(training.table.features, training.labels, (), (0,) * n_labels, (0.0,) * n_labels, POINT)
        kept_back = int(budget * LATER_SHARE) * self.label_conditions
        usable = np.ones((n_labels, n_features), bool)
        rules = self._rules(training, np.zeros(training.Y.T.shape), usable, budget - kept_back, n_features)
        model = self._calibrated(msgspec.structs.replace(model, rules=rules), training)
        if not self.label_conditions:
            return model
        points, decided = model.tally(Matcher(training.table))
        usable = np.hstack([usable, ~np.eye(n_labels, dtype=bool)])
        room = budget - model.size()["n_conditions"]
        later = self._rules(_with_labels(training, decided.T), POINT * points, usable, room, n_features)
        provisional = model.needed if later else ()
        return self._calibrated(msgspec.structs.replace(model, later_rules=later, provisional=provisional), training)

    def _rules(
        self, training: Training, offsets: np.ndarray, usable: np.ndarray, budget: int, n_features: int
    ) -> tuple[ScoredRule, ...]:
        search = BodySearch(training, self.max_body, self.price)
        fits = Booster(search, training.Y, offsets, usable, self.max_head).learn(budget)
        return _rounded(fits, training.Y, n_features, self.max_head)

    def _calibrated(self, model: Scoreboard, training: Training) -> Scoreboard:
        """The model with the intercepts and the points needed that suit its rounded points."""
        points = model.tally(Matcher(training.table))[0]
        intercepts = np.array(
            [first_fit(y, POINT * own).weights[0] for y, own in zip(training.Y.T, points, strict=True)]
        ).round(4)
        thresholds = tune_thresholds(training.Y, expit(POINT * points.T + intercepts), self.optimize)
        needed = np.ceil((logit(thresholds.clip(1e-9, 1 - 1e-9)) - intercepts) / POINT).astype(int)
        # For a label that is always predicted, any lower figure would say the same less plainly.
        needed = np.maximum(needed, [least for least, _ in model.point_ranges()])
        return msgspec.structs.replace(model, intercepts=tuple(intercepts.tolist()), needed=tuple(needed.tolist()))


def _with_labels(training: Training, decided: np.ndarray) -> Training:
    table = training.table
    X = (
        sparse.hstack([table.X, sparse.csr_array(decided)], "csr", float)
        if table.is_sparse
        else np.hstack([table.X, decided])
    )
    features = (*table.features, *(Feature(label, "nominal", ("0", "1")) for label in training.labels))
    return Training(Table(X, features), training.Y, training.labels)


def _rounded(fits: list[Fit], Y: np.ndarray, n_features: int, max_head: int) -> tuple[ScoredRule, ...]:
    """A rule for each body, grouped by the label that it matters most to, the weightiest first."""
    heads: dict[Body, tuple[Term, list[tuple[int, int]]]] = {}
    for label, fit in enumerate(fits):
        for term, weight in zip(fit.terms, fit.weights[1:], strict=True):
            if rounded := round(weight / POINT):
                heads.setdefault(term.body, (term, []))[1].append((label, rounded))
    rules = []
    for term, head in heads.values():
        head.sort(key=lambda entry: -abs(entry[1]))
        body = tuple(
            c if c.index < n_features else Condition(c.index - n_features, "=", c.value, True) for c in term.body
        )
        # "Neither a nor b: -9" says the same as "a or b: +9", which is what a person would write.
        negated = bool(len(body) > 1 and head[0][1] < 0 and term.covers.mean() > 0.5)
        covers = term.covers ^ negated
        for first in range(0, len(head), max_head):  # More labels only if several have bought the same body.
            points = tuple((label, -own if negated else own) for label, own in head[first : first + max_head])
            present = tuple(int(Y[covers, label].sum()) for label, _ in points)
            rules.append(ScoredRule(body, points, int(covers.sum()), present, negated))
    return tuple(sorted(rules, key=lambda rule: (rule.points[0][0], -rule.points[0][1])))
