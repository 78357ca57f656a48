"""How well each label is predicted."""

import numpy as np

from mlrules.metrics.bipartition import ratios
from mlrules.report.document import MISSING, Cell, Grid
from mlrules.report.study.loading import Study


def label_table(study: Study, dataset: str) -> Grid | None:
    """Each learner's F1 for each label, from its predictions on all folds together."""
    learners = [name for name in study.manifest.learners if name not in study.published_learners]
    f1 = {}
    for learner in learners:
        if pooled := _pooled_folds(study, dataset, learner):
            truth, predicted = pooled
            zero_division = study.manifest.evaluation["zero_division"]
            f1[learner] = ratios("f1", truth, predicted, 0, zero_division)
            share_present = truth.mean(axis=0)
    if not f1:
        return None
    best = np.fmax.reduce(list(f1.values()))  # Unlike `max`, it passes over the NaN of a skipped label.

    def cell(learner: str, label: int) -> Cell:
        if learner not in f1 or np.isnan(f1[learner][label]):
            return Cell(MISSING)
        value = f1[learner][label]
        return Cell(f"{100 * value:.1f}", is_best=value > 0 and value == best[label])

    rows = []
    for label, name in enumerate(study.manifest.datasets[dataset]["label_names"]):
        scores = [cell(learner, label) for learner in learners]
        rows.append([Cell(name), Cell(f"{100 * share_present[label]:.1f}"), *scores])
    return Grid(["Label", "Present, %", *map(study.title, learners)], rows)


def _pooled_folds(study: Study, dataset: str, learner: str) -> tuple[np.ndarray, np.ndarray] | None:
    """The true and the predicted labels of all test rows; None unless every fold is stored."""
    truth = []
    predicted = []
    for slot in study.fold_slots:
        if slot.dataset == dataset and slot.learner == learner:
            unit = study.store.read_unit(slot.key)
            if unit is None:
                return None
            truth.append(unit.arrays["truth"])
            predicted.append(unit.arrays["predicted"])
    if not truth:
        return None
    return np.vstack(truth), np.vstack(predicted)
