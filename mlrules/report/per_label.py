"""How well each label is predicted."""

import numpy as np

from mlrules.metrics.bipartition import ratios
from mlrules.report.document import MISSING, Cell, Grid
from mlrules.report.study import Study


def label_table(study: Study, dataset: str) -> Grid | None:
    """Each learner's F1 for each label, from its predictions on all folds together."""
    scores, present = {}, None
    for learner in study.manifest.learners:
        units = [study.store.read_unit(s.key) for s in study.fold_slots if (s.dataset, s.learner) == (dataset, learner)]
        if units and all(units):
            truth, predicted = (
                np.vstack([unit.arrays[name] for unit in units if unit]) for name in ("truth", "predicted")
            )
            scores[learner] = ratios("f1", truth, predicted, 0, study.manifest.evaluation["zero_division"])
            present = truth.mean(axis=0)
    if present is None:
        return None
    best = np.max(list(scores.values()), axis=0)

    def cell(learner: str, label: int) -> Cell:
        if learner not in scores:
            return Cell(MISSING)
        return Cell(f"{100 * scores[learner][label]:.1f}", scores[learner][label] == best[label] > 0)

    rows = [
        [
            Cell(name),
            Cell(f"{100 * present[label]:.1f}"),
            *(cell(learner, label) for learner in study.manifest.learners),
        ]
        for label, name in enumerate(study.manifest.datasets[dataset]["label_names"])
    ]
    return Grid(["Label", "Present, %", *map(study.title, study.manifest.learners)], rows)
