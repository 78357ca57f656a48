"""From regressions to whole points, and to the points that each label needs."""

from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace
from scipy.special import expit, logit

from mlrules.data.table import Feature, Table
from mlrules.learners.scored.joining import with_words_grouped
from mlrules.learners.scored.regression import Regression
from mlrules.learners.scored.rule_set import RuleSet
from mlrules.learners.scored.search import BodySearch
from mlrules.learners.thresholds import Objective, tune_thresholds, with_starved_lowered
from mlrules.models.condition import Body
from mlrules.models.rule import UNKNOWN
from mlrules.models.scoreboard import Scoreboard
from mlrules.models.scored_rule import ScoredRule

POINT = 0.1  # In log-odds. Coarser points cost accuracy under ramps.
_USUAL = 0.25  # A label that is this likely where no rule fits may be predicted there.
_SURE = 10.0  # Log-odds at which a row has next to no say in a regression.


def rounded_rules(
    rule_sets: Sequence[RuleSet], search: BodySearch, features: dict[Feature, int], point: float, max_head: int | None
) -> tuple[ScoredRule, ...]:
    """On a model's `features`, to which it adds their words. Labels share a rule with the same body.

    They are grouped by the label that each matters most to, and have no records yet.
    """
    heads: dict[Body, list[tuple[int, int]]] = {}
    for label, rules in enumerate(rule_sets):
        for found, weight in with_words_grouped(rules).items():
            if points := round(weight / point):
                body = rules.features.for_model(tuple(map(search.plainly, found)), features)
                heads.setdefault(body, []).append((label, points))
    shared = []
    for body, head in heads.items():
        head.sort(key=lambda entry: -abs(entry[1]))
        step = max_head or len(head)
        shared += [ScoredRule(body, tuple(head[start : start + step])) for start in range(0, len(head), step)]
    return tuple(sorted(shared, key=_place_in_list))


def _place_in_list(rule: ScoredRule) -> tuple[int, int]:
    label, points = rule.points[0]
    return label, -points


def log_odds_to_learn_from(model: Scoreboard, table: Table, Y: np.ndarray) -> np.ndarray:
    """Labels × rows: what the points say. Where an override decides, points are moot, so the row counts as solved."""
    log_odds = model.point * model.tally(table).points
    if model.overrides:
        is_decided = model.verdicts(table).T != UNKNOWN
        log_odds[is_decided] = np.where(Y.T[is_decided], _SURE, -_SURE)
    return log_odds


def calibrated(model: Scoreboard, table: Table, Y: np.ndarray, objective: Objective) -> Scoreboard:
    """The model with the intercepts and the points needed that suit its rounded points on these rows."""
    log_odds = log_odds_to_learn_from(model, table, Y)
    by_label = zip(np.ascontiguousarray(Y.T), log_odds, strict=True)
    regressions = (Regression.of_intercept(truth.astype(float), offsets) for truth, offsets in by_label)
    intercepts = np.array([regression.weights[0] for regression in regressions]).round(4)
    needs_reason = tuple(label for label in model.needs_reason if expit(intercepts[label]) < _USUAL)
    model = replace(model, intercepts=tuple(intercepts.tolist()), needs_reason=needs_reason)
    # In place, since with thousands of labels each copy takes hundreds of megabytes.
    log_odds += intercepts[:, None]
    scores = expit(log_odds, out=log_odds).T
    scores *= model.has_reason(model.tally(table))
    if model.overrides:
        verdicts = model.verdicts(table)
        scores = np.where(verdicts == UNKNOWN, scores, verdicts)
    if model.at_least_one:  # A row's likeliest label is predicted whatever the threshold.
        top = np.array(model.top_labels())
        of_top = scores[:, top] if model.hierarchy else scores
        rows = np.flatnonzero(of_top.any(axis=1))
        scores[rows, top[of_top.argmax(axis=1)[rows]]] = 1
    scores = model.capped(scores)
    thresholds = tune_thresholds(Y, scores, objective)
    if objective == "micro_f1":
        thresholds = with_starved_lowered(thresholds, Y, scores)
    thresholds = thresholds.clip(1e-9, 1 - 1e-9)
    needed = np.ceil((logit(thresholds) - intercepts) / model.point).astype(int)
    # For a label that is always predicted, any lower figure would say the same less plainly.
    needed = np.maximum(needed, [least for least, _ in model.point_ranges()])
    return replace(model, needed=tuple(needed.tolist()))
