"""Judging a learner on rows that further fits have not seen."""

import math
from collections.abc import Mapping

import numpy as np
from sklearn.base import clone

from mlrules.base import progress
from mlrules.data.dataset import Dataset
from mlrules.data.splits import inner_splits
from mlrules.learners.estimator import Learner
from mlrules.models.confidence import calibrated, log_products
from mlrules.models.judgement import Judgement
from mlrules.workflow import precision
from mlrules.workflow.calibrating import calibrate, cross_calibrated
from mlrules.workflow.figures import count_labels, count_sure_rows
from mlrules.workflow.fit_summary import FitSummary, Target
from mlrules.workflow.holdout import Holdout


def judge(learner: Learner, data: Dataset, holdout: Holdout, wanted: Mapping[int, float]) -> FitSummary:
    """All that takes further fits: the measures on the held-out rows, and the thresholds for `wanted` precisions."""
    training, held_out = holdout.split
    summary = FitSummary(held_out, holdout.about)
    if not wanted and not len(held_out):
        return summary
    own = np.s_[:, : len(data.label_names)]  # A rules file may add labels after the data's.
    scores = np.zeros(data.Y.shape)  # Each row's are from a model that has not seen it.
    predicted = np.zeros_like(data.Y[held_out])
    rest = data.take(training)
    with progress.task("Judging on held-out rows") as report, progress.quietly():
        for n_done, split in enumerate(inner_splits(rest.Y, precision.N_FOLDS, 1, rest.groups) if wanted else (), 1):
            of_fold = clone(learner).fit(rest.take(split.training))
            scores[training[split.test]] = of_fold.predict_proba(rest.take(split.test))[own]
            report(n_done, precision.N_FOLDS + 1)
        if len(held_out):
            judged = clone(learner).fit(rest)
            # Not even its thresholds may know the rows that it is judged on.
            model = precision.with_cuts(judged.model_, precision.find_cuts(rest.Y, scores[training], wanted))
            table = judged.own_rows(data.take(held_out))
            prediction = model.predict(table)
            predicted, scores[held_out] = prediction.labels[own], prediction.scores[own]
            summary.measure(rest.Y, data.Y[held_out], predicted)
            summary.judgement = _judgement(summary, data, predicted, log_products(model, table, prediction))
    scored = np.concatenate(holdout.split)
    for label, cut in precision.find_cuts(data.Y[scored], scores[scored], wanted).items():
        is_right = data.Y[held_out, label][predicted[:, label] > 0]
        summary.targets[data.label_names[label]] = Target(wanted[label], cut, len(is_right), int(is_right.sum()))
    return summary


def _judgement(summary: FitSummary, data: Dataset, predicted: np.ndarray, log_product: np.ndarray) -> Judgement:
    """Counts and shares only, so that the model file tells nothing of single rows."""
    truth = data.Y[summary.held_out]
    is_right = (truth == predicted).all(axis=1)
    defined = [name for name, share in summary.metrics.items() if not math.isnan(share + summary.baseline[name])]
    calibration = calibrate(log_product, is_right)
    # The lower of the two, so that the table neither flatters nor promises a level that the saved model never gives.
    confidences = np.minimum(cross_calibrated(log_product, is_right), calibrated(calibration, log_product))
    return Judgement(
        n_rows=len(truth),
        about=summary.about,
        metrics={name: float(summary.metrics[name]) for name in defined},
        baseline={name: float(summary.baseline[name]) for name in defined},
        labels=count_labels(data.label_names, truth, predicted),
        calibration=calibration,
        sure_rows=count_sure_rows(confidences, is_right),
    )
