"""Judging a learner on rows that further fits have not seen."""

from collections.abc import Mapping

import numpy as np
from sklearn.base import clone

from mlrules.base import progress
from mlrules.data.dataset import Dataset
from mlrules.data.splits import inner_splits
from mlrules.learners.estimator import Learner
from mlrules.workflow import precision
from mlrules.workflow.fit_summary import FitSummary, Target
from mlrules.workflow.holdout import Holdout


def judge(learner: Learner, data: Dataset, holdout: Holdout, wanted: Mapping[int, float]) -> FitSummary:
    """All that takes further fits: the measures on the held-out rows, and the thresholds for `wanted` precisions."""
    training, held_out = holdout.split
    summary = FitSummary(held_out, holdout.about)
    if not wanted and not len(held_out):
        return summary
    scores = np.zeros(data.Y.shape)  # Each row's are from a model that has not seen it.
    predicted = np.zeros_like(data.Y[held_out])
    rest = data.take(training)
    with progress.task("Judging on held-out rows") as report, progress.quietly():
        for n_done, split in enumerate(inner_splits(rest.Y, precision.N_FOLDS, 1, rest.groups) if wanted else (), 1):
            scores[training[split.test]] = (
                clone(learner).fit(rest.take(split.training)).predict_proba(rest.take(split.test))
            )
            report(n_done, precision.N_FOLDS + 1)
        if len(held_out):
            judged = clone(learner).fit(rest)
            # Not even its thresholds may know the rows that it is judged on.
            judged.model_ = precision.with_cuts(judged.model_, precision.find_cuts(rest.Y, scores[training], wanted))
            predicted, scores[held_out] = judged.predict_own(data.take(held_out))
            summary.measure(rest.Y, data.Y[held_out], predicted)
    scored = np.concatenate(holdout.split)
    for label, cut in precision.find_cuts(data.Y[scored], scores[scored], wanted).items():
        is_right = data.Y[held_out, label][predicted[:, label] > 0]
        summary.targets[data.label_names[label]] = Target(wanted[label], cut, len(is_right), int(is_right.sum()))
    return summary
