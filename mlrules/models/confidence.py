"""A row's confidence: the probability that its whole set of predicted labels is right.

Each label's prediction has a chance of being right. Their product sorts rows well, but takes the labels to be
independent and the scores to be exact. A `Calibration` from held-out rows corrects it.
"""

import math

import numpy as np
from msgspec.structs import replace
from scipy.special import expit

from mlrules.base.errors import InputError
from mlrules.base.remedies import option
from mlrules.data.table import Table
from mlrules.models.file import Origin
from mlrules.models.judgement import Calibration
from mlrules.models.model import Model, Prediction
from mlrules.models.rule import UNKNOWN
from mlrules.models.scoreboard import Scoreboard
from mlrules.models.scored_rule import Override

COLUMN = "confidence"
LEAST_CHANCE = 1e-6
# A pure leaf claims certainty, and infinite log-odds would decide the calibration alone.
LOG_PRODUCT_RANGE = (math.log(1e-9), math.log(0.999))
STEPS = 10_000  # A confidence is rounded to these, so that a cut-off picks the same rows in every output.


def stored_calibration(origin: Origin) -> Calibration | None:
    return origin.judgement.calibration if origin.judgement else None


def required_calibration(origin: Origin) -> Calibration:
    if calibration := stored_calibration(origin):
        return calibration
    raise InputError(
        "this model gives no confidence, as it was not calibrated on held-out rows; "
        f"make it again with mlrules' own fit and {option('holdout', 0.2)}, on at least 50 rows"
    )


def untrained_labels(model: Model) -> list[int]:
    """Those that no training row had, such as one that a rules file brings. Nothing tells how often they are right."""
    return [label for label, share in enumerate(getattr(model, "frequencies", ())) if share == 0]


def override_chance(rule: Override) -> float:
    """To say "always" does not make it so: the rule is trusted as far as its record goes, with Laplace's smoothing."""
    return (rule.correct + 1) / (rule.covered + 2)


def label_chances(model: Model, table: Table, prediction: Prediction) -> np.ndarray:
    """Rows × labels: the model's own estimate that its `prediction` for the `table` is right."""
    scores = prediction.scores
    if isinstance(model, Scoreboard) and model.hierarchy:  # The parent's doubt is in its own chance already.
        scores = replace(model, hierarchy=None).predict(table).scores
    chances = np.where(prediction.labels > 0, scores, 1 - scores)
    if isinstance(model, Scoreboard) and model.overrides:
        overriders = model.overriders(table)
        of_overrides = np.array([override_chance(rule) for rule in model.overrides])
        chances = np.where(overriders == UNKNOWN, chances, of_overrides[overriders])
    return chances.clip(LEAST_CHANCE, 1)


def log_products(model: Model, table: Table, prediction: Prediction) -> np.ndarray:
    """For each row, the logarithm of the product of its labels' chances."""
    chances = np.delete(label_chances(model, table, prediction), untrained_labels(model), axis=1)
    return np.log(chances).sum(axis=1).clip(*LOG_PRODUCT_RANGE)


def calibration_terms(log_product: np.ndarray) -> np.ndarray:
    """Rows × 2: what the two slopes of a `Calibration` multiply."""
    return np.column_stack([log_product, -np.log(1 - np.exp(log_product))])


def calibrated(calibration: Calibration, log_product: np.ndarray) -> np.ndarray:
    low, high = calibration_terms(log_product).T
    log_odds = calibration.low * low + calibration.high * high + calibration.intercept
    return np.floor(expit(log_odds) * STEPS + 0.5) / STEPS


def confidences(calibration: Calibration, model: Model, table: Table, prediction: Prediction) -> np.ndarray:
    """For each row of the `table`, the probability that the model's `prediction` is right in every label."""
    return calibrated(calibration, log_products(model, table, prediction))
