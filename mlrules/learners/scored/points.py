"""From regressions to whole points, and to the points that each label needs."""

import numpy as np
from msgspec.structs import replace
from scipy.special import expit, logit

from mlrules.data.table import Table
from mlrules.learners.scored.joint_words import JointWords
from mlrules.learners.scored.regression import Regression
from mlrules.learners.scored.rule_set import Ledger
from mlrules.learners.thresholds import Objective, tune_thresholds
from mlrules.models.rule import UNKNOWN
from mlrules.models.scoreboard import Scoreboard
from mlrules.models.scored_rule import ScoredRule

POINT = 0.1  # In log-odds. Coarser points cost accuracy under ramps.
_SURE = 10.0  # Log-odds at which a row has next to no say in a regression.


def rounded_rules(ledger: Ledger, words: JointWords, point: float = POINT) -> tuple[ScoredRule, ...]:
    """Grouped by the label that each matters most to. They have no records yet."""
    rules = []
    for term, head in ledger.heads.items():
        points = [(label, round(ledger.regressions[label].weight(term) / point)) for label in head]
        points = sorted(((label, amount) for label, amount in points if amount), key=lambda entry: -abs(entry[1]))
        if not points:
            continue
        body = tuple(map(words.on_original_features, term.body))
        rules.append(ScoredRule(body, tuple(points)))
    return tuple(sorted(rules, key=_place_in_list))


def _place_in_list(rule: ScoredRule) -> tuple[int, int]:
    label, points = rule.points[0]
    return label, -points


def log_odds_to_learn_from(model: Scoreboard, table: Table, Y: np.ndarray) -> np.ndarray:
    """Labels × rows: what the points say. Where an override decides, points are moot, so the row counts as solved."""
    log_odds = model.point * model.tally(table).points
    is_decided = model.verdicts(table).T != UNKNOWN
    log_odds[is_decided] = np.where(Y.T[is_decided], _SURE, -_SURE)
    return log_odds


def calibrated(model: Scoreboard, table: Table, Y: np.ndarray, objective: Objective) -> Scoreboard:
    """The model with the intercepts and the points needed that suit its rounded points on these rows."""
    log_odds = log_odds_to_learn_from(model, table, Y)
    truth = np.ascontiguousarray(Y.T, dtype=float)
    regressions = map(Regression.of_intercept, truth, log_odds)
    intercepts = np.array([regression.weights[0] for regression in regressions]).round(4)
    model = replace(model, intercepts=tuple(intercepts.tolist()))
    scores = expit(log_odds.T + intercepts) * model.has_reason(model.tally(table))
    verdicts = model.verdicts(table)
    scores = np.where(verdicts == UNKNOWN, scores, verdicts)
    if model.at_least_one:  # A row's likeliest label is predicted whatever the threshold.
        rows = np.flatnonzero(scores.any(axis=1))
        scores[rows, scores[rows].argmax(axis=1)] = 1
    thresholds = tune_thresholds(Y, scores, objective).clip(1e-9, 1 - 1e-9)
    needed = np.ceil((logit(thresholds) - intercepts) / model.point).astype(int)
    # For a label that is always predicted, any lower figure would say the same less plainly.
    needed = np.maximum(needed, [least for least, _ in model.point_ranges()])
    return replace(model, needed=tuple(needed.tolist()))
