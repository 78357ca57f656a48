"""Sentences on what, other than the learners' merit, moves the figures."""

from collections.abc import Iterator

from mlrules.base.errors import listing
from mlrules.metrics.custom import DIRECTION_RULE, is_custom
from mlrules.report.study import Study

_MACRO_MEASURES = ("macro_precision", "macro_recall", "macro_f1")
_THRESHOLD_RULES = {
    "tuned": "Every learner's threshold is tuned in the same way, on the training rows alone.",
    "pcut": "Every learner's threshold is set to predict as many labels for a row as the training rows have.",
}


def metric_caveats(study: Study, metric: str) -> list[str]:
    """What to know when reading this metric's table."""
    if is_custom(metric):
        return [f"This metric is the study's own, and its name gives its direction: {DIRECTION_RULE}."]
    if metric in _MACRO_MEASURES and study.manifest.evaluation.get("zero_division") == "zero":
        return _absent_labels(study)
    return []


def _absent_labels(study: Study) -> list[str]:
    """A perfect predictor scores 1 on the labels that a fold has and 0 on the others, by each macro measure."""
    ceilings = [
        f"{100 * share:.2f} on {dataset}" for dataset, share in study.shares_of_labels_present.items() if share < 1
    ]
    if not ceilings:
        return []
    return [
        f"Labels that a test fold lacks score 0, so even a perfect predictor would get only {', '.join(ceilings)}.",
        "With zero_division: skip, such a label counts only where it is wrongly predicted.",
    ]


def threshold_caveats(study: Study) -> Iterator[str]:
    """A paragraph on the rule for all learners' thresholds, or on some tuning theirs while others do not."""
    rule = study.manifest.evaluation.get("threshold", "own")
    if rule != "own":
        yield _THRESHOLD_RULES.get(rule, f"Every learner's scores are cut at {rule}.")
        return
    tuning = []
    others = []
    for learner in study.manifest.learners:
        unit = study.first_unit(slot for slot in study.fold_slots if slot.learner == learner)
        if unit is None:
            continue
        provenance = unit.record.provenance
        # Units of release 0.1.0 do not say, but there the parameter `optimize` decided it.
        if provenance.get("tunes_threshold", provenance.get("params", {}).get("optimize")):
            tuning.append(study.title(learner))
        else:
            others.append(study.title(learner))
    if tuning and others:
        yield (
            f"The threshold is tuned for {listing(tuning, 30)}, but not for {listing(others, 30)}. "
            "That alone can decide a comparison of predicted label sets; "
            "threshold: tuned, under evaluation, treats all alike."
        )
