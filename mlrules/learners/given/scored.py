"""Completing given scored rules: the points and needs that are left out, further rules, and the records."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace
from scipy.optimize import minimize
from scipy.special import expit

from mlrules.data.table import Table
from mlrules.kernels.newton import SPARING
from mlrules.learners.scored.earlier import Earlier
from mlrules.learners.scored.points import calibrated, log_odds_to_learn_from
from mlrules.learners.scored.regression import log_loss, penalty_for
from mlrules.learners.scored.scored_rules import ScoredRules
from mlrules.learners.training import Training
from mlrules.models.condition import Body
from mlrules.models.lineage import numbered, with_inherited_numbers
from mlrules.models.rule import Matcher
from mlrules.models.scoreboard import Scoreboard, frequencies_of
from mlrules.models.scored_rule import ScoredRule

Slot = tuple[int, int]  # A rule's position, and a label in its head.
Rejected = Mapping[int, Sequence[Body]]  # By label.


class Gaps(NamedTuple):
    """The points that are left out, and by label the figures that are not."""

    points: set[Slot]
    needed: dict[int, int]
    provisional: dict[int, int]
    intercepts: dict[int, float]

    def anchors(self, point: float) -> dict[int, float]:
        """The intercepts under which points must be fitted, so that a given need still means what it did."""
        return {label: self.intercepts.get(label, point * (0.5 - needed)) for label, needed in self.needed.items()}


def complete(model: Scoreboard, gaps: Gaps, training: Training, learner: ScoredRules) -> Scoreboard:
    """Exactly these rules. Throughout, the model's features begin with the columns of `training`."""
    model = _finished(_filled(model, gaps, training, learner), gaps, training, learner)
    needed = list(model.needed)
    for label, point_range in enumerate(model.point_ranges()):
        if point_range == (0, 0) and label not in gaps.needed:
            needed[label] = max(needed[label], 1)  # Nobody means a label without rules to be given to every row.
    return replace(model, needed=tuple(needed))


def extend(model: Scoreboard, gaps: Gaps, rejected: Rejected, training: Training, learner: ScoredRules) -> Scoreboard:
    """With learned rules at the end, where they cannot change what given rules see of other labels."""
    model = _filled(model, gaps, training, learner)
    model, learned = _learned_beside(model, gaps, Earlier(model.features, {}, rejected), training, learner)
    model = _appended(model, [replace(rule, is_added=True) for rule in learned])
    return _finished(model, gaps, training, learner, has_learned=True)


def carry_forward(
    model: Scoreboard, gaps: Gaps, rejected: Rejected, training: Training, learner: ScoredRules
) -> Scoreboard:
    """The rules by hand stay as they are. Learning starts from the others, which get fresh points if they stay."""
    model = _filled(model, gaps, training, learner)
    bodies: dict[int, list[Body]] = {}
    for rule in model.rules:
        for label in rule.predicted_labels():
            if label not in rule.by_hand and not rule.negated:
                bodies.setdefault(label, []).append(rule.body)
    given = replace(model, rules=_by_hand(model.rules), later_rules=(), provisional=())
    given, learned = _learned_beside(given, gaps, Earlier(model.features, bodies, rejected), training, learner)
    rules = (*given.rules, *with_inherited_numbers(learned, given.features, model))
    model = replace(given, rules=rules, later_rules=_by_hand(model.later_rules))
    gaps = gaps._replace(points=set())
    return _finished(_filled(model, gaps, training, learner), gaps, training, learner, has_learned=True)


def _by_hand(rules: Sequence[ScoredRule]) -> tuple[ScoredRule, ...]:
    heads = (tuple(entry for entry in rule.points if entry[0] in rule.by_hand) for rule in rules)
    return tuple(replace(rule, points=head) for rule, head in zip(rules, heads, strict=True) if head)


def _filled(model: Scoreboard, gaps: Gaps, training: Training, learner: ScoredRules) -> Scoreboard:
    """With the points that are left out, and the provisional needs."""
    table, Y = training.table_with(model.features), training.Y
    open_points = gaps.points
    if model.later_rules:
        early = {(position, label) for position, label in open_points if position < len(model.rules)}
        first = _with_points(replace(model, later_rules=()), early, {}, table, Y)
        provisional = _overlaid(calibrated(first, table, Y, learner.optimize).needed, gaps.provisional)
        model = replace(model, rules=first.rules, provisional=provisional)
        open_points = open_points - early
    return _with_points(model, open_points, gaps.anchors(model.point), table, Y)


def _finished(
    model: Scoreboard, gaps: Gaps, training: Training, learner: ScoredRules, has_learned: bool = False
) -> Scoreboard:
    """With the needs that are left out, the numbers and the records."""
    table, Y = training.table_with(model.features), training.Y
    fitted = calibrated(model, table, Y, learner.optimize)
    if has_learned:  # As in a fresh fit, a likely label may have only rules against it.
        needs_reason = (label for label in model.needs_reason if label in fitted.needs_reason or label in gaps.needed)
        model = replace(model, needs_reason=tuple(needs_reason))
    model = replace(
        model,
        needed=_overlaid(fitted.needed, gaps.needed),
        intercepts=_overlaid(fitted.intercepts, gaps.intercepts),
        frequencies=frequencies_of(Y),
    )
    return numbered(model).recounted(table, Y)


def _overlaid(fitted: Collection, given: Mapping) -> tuple:
    return tuple(given.get(label, figure) for label, figure in enumerate(fitted))


def _with_points(
    model: Scoreboard, slots: Collection[Slot], anchors: Mapping[int, float], table: Table, Y: np.ndarray
) -> Scoreboard:
    """With fitted points in these slots, which hold zeros so far."""
    if not slots:
        return model
    rules = list(model.scored_rules())
    state = model.tally(table).state
    matcher = Matcher(table)
    offsets = log_odds_to_learn_from(model, table, Y)
    for label in sorted({label for _, label in slots}):
        positions = sorted(position for position, other in slots if other == label)
        shares = np.zeros((len(Y), len(positions)))
        for column, position in enumerate(positions):
            rows = rules[position].rows(matcher, state)
            shares[rows, column] = rules[position].shares(matcher, rows)
        weights = _weights(shares, Y[:, label].astype(float), offsets[label], anchors.get(label))
        for position, weight in zip(positions, weights, strict=True):
            points = dict(rules[position].points) | {label: round(weight / model.point)}
            rules[position] = replace(rules[position], points=tuple(points.items()))
    return model.with_rules([*rules, *model.overrides])


def _weights(shares: np.ndarray, truth: np.ndarray, offsets: np.ndarray, intercept: float | None) -> list[float]:
    """A logistic regression with the penalty of `Regression`, which cannot hold its intercept fixed as this can."""
    penalty = penalty_for(len(truth) * truth.var())

    def loss_and_gradient(parameters: np.ndarray) -> tuple[float, np.ndarray]:
        weights = parameters[1:]
        margins = offsets + parameters[0] + shares @ weights
        errors = expit(margins) - truth
        sizes = penalty * weights**2 / (2 * SPARING)
        loss = log_loss(truth, margins).sum() + SPARING * np.log1p(sizes).sum()
        return loss, np.append(errors.sum(), errors @ shares + penalty * weights / (1 + sizes))

    start = np.append(intercept or 0.0, np.zeros(shares.shape[1]))
    bounds = [(intercept, intercept)] + [(None, None)] * shares.shape[1]
    return minimize(loss_and_gradient, start, jac=True, method="L-BFGS-B", bounds=bounds).x[1:].tolist()


def _learned_beside(
    model: Scoreboard, gaps: Gaps, earlier: Earlier, training: Training, learner: ScoredRules
) -> tuple[Scoreboard, list[ScoredRule]]:
    """The model with the features that further rules need, and those rules."""
    offsets = log_odds_to_learn_from(model, training.table_with(model.features), training.Y)
    learned, features = learner.rules_beside(model, training, offsets, earlier)
    model, anchors = replace(model, features=features), gaps.anchors(model.point)
    n_given = len(model.scored_rules())
    added, slots = [], set()
    for position, rule in enumerate(learned, n_given):
        # They were learned with a free intercept, so where the need is given, their points are fitted again.
        slots |= {(position, label) for label, _ in rule.points if label in anchors}
        points = tuple((label, 0 if label in anchors else amount) for label, amount in rule.points)
        added.append(replace(rule, points=points))
    refitted = _with_points(_appended(model, added), slots, anchors, training.table_with(features), training.Y)
    kept = []
    for rule in refitted.scored_rules()[n_given:]:
        if points := tuple((label, amount) for label, amount in rule.points if amount):
            kept.append(replace(rule, points=points))
    return model, kept


def _appended(model: Scoreboard, rules: list[ScoredRule]) -> Scoreboard:
    if model.later_rules:
        return replace(model, later_rules=(*model.later_rules, *rules))
    return replace(model, rules=(*model.rules, *rules))
