"""Sentences on what, other than the learners' merit, moves the figures."""

from collections.abc import Iterable, Iterator

from mlrules.base.errors import listing
from mlrules.metrics import Metric
from mlrules.metrics.custom import DIRECTION_RULE, is_custom
from mlrules.report.document import MISMATCH_MARK
from mlrules.report.study.levels import level_caveat
from mlrules.report.study.loading import Study
from mlrules.report.study.published import PUBLISHED_LEGEND

MISMATCH_LEGEND = f"{MISMATCH_MARK} marks data sets on which the merged runs have different data or folds."
_RAN_ELSEWHERE = "Elsewhere"  # What a run records as the estimator of a learner with `predictions`.
_THRESHOLD_RULES = {
    "tuned": "The learners' thresholds are tuned in the same way, on the training rows alone.",
    "pcut": "The learners' thresholds are set to predict as many labels for a row as the training rows have.",
}


def merge_caveats(study: Study) -> Iterator[str]:
    """Warnings that merged runs are not alike."""
    for what in ("data", "folds"):
        if datasets := [name for name, mismatch in study.mismatches.items() if mismatch == what]:
            yield (
                f"Warning: the runs have different {what} for {listing(datasets, 30)}, "
                "so their scores there are not strictly comparable."
            )
    yield from (f"Warning: {text}" for text in study.warnings)


def silent_learners(study: Study) -> Iterator[str]:
    """A warning for each learner that predicts no label for any test row of a data set."""
    silent: dict[str, list[str]] = {}
    for (dataset, learner), counts in study.label_counts.items():
        if not counts.predicted.any():
            silent.setdefault(learner, []).append(dataset)
    for learner, datasets in silent.items():
        yield f"Warning: {study.title(learner)} predicts no label at all on {listing(datasets, 30)}."


def leaks(study: Study) -> Iterator[str]:
    """What the run found in the data that may flatter the scores, as one warning."""
    sentences = []
    for dataset in study.manifest.datasets:
        for notice in study.manifest.notices.get(dataset, []):
            sentences.append(f"On {dataset}, {str(notice).removeprefix('warning: ')}.")
    if sentences:
        yield " ".join(["Warning: leaks may flatter the scores.", *sentences])


def caption_caveats(
    study: Study, learners: Iterable[str], datasets: Iterable[str], are_marked: bool = False
) -> Iterator[str]:
    """What a table or figure of these learners on these data sets must say when it stands alone."""
    yield from level_caveat(study.level)
    if not set(learners).isdisjoint(study.published_learners):
        yield PUBLISHED_LEGEND
    unlike = [name for name in datasets if name in study.mismatches]
    if unlike and are_marked:
        yield MISMATCH_LEGEND
    elif unlike:
        yield f"The merged runs have different data or folds for {listing(unlike, 4)}."


def metric_caveats(study: Study, metric: str) -> list[str]:
    """What to know when reading this metric's table."""
    if is_custom(metric):
        return [f"This metric is the study's own, and its name gives its direction: {DIRECTION_RULE}."]
    if metric in study.own_figures:
        return ["The learners recorded this figure themselves. It is ranked as a size is, with the lowest first."]
    return []


def threshold_caveats(study: Study) -> Iterator[str]:
    """Paragraphs on whether the learners came by their thresholds in the same way."""
    manifest = study.manifest
    elsewhere = [name for name, info in manifest.learners.items() if info.estimator == _RAN_ELSEWHERE]
    here = [name for name in manifest.learners if name not in [*elsewhere, *study.published_learners]]
    rule = manifest.evaluation.get("threshold", "own")
    if rule == "own":
        yield from _unequal_tuning(study)
    elif here:
        yield _THRESHOLD_RULES.get(rule, f"The learners' scores are cut at {rule}.")
        if without_scores := [study.title(name) for name in here if name in manifest.without_scores]:
            yield f"For lack of scores, no threshold applies to {listing(without_scores, 30)}."
    if elsewhere and here:
        titles = listing(map(study.title, elsewhere), 30)
        yield f"The labels of {titles} were decided elsewhere, by a threshold that this study does not know."


def _unequal_tuning(study: Study) -> Iterator[str]:
    """A paragraph if some learners tune their threshold and others do not."""
    tuning, others = _by_tuning(study)
    if tuning and others:
        yield (
            f"Each learner decides in its own way: the threshold is tuned for {listing(tuning, 30)}, "
            f"but not for {listing(others, 30)}."
        )


def threshold_remark(study: Study, metrics: Iterable[Metric]) -> Iterator[str]:
    """The same in short, for the caption of a table whose metrics depend on thresholds."""
    if any(metric.is_share and not metric.uses_scores for metric in metrics):
        tuning, others = _by_tuning(study)
        if tuning and others:
            yield f"The threshold is tuned for {listing(tuning, 4)}, but not for {listing(others, 4)}."


def _by_tuning(study: Study) -> tuple[list[str], list[str]]:
    """The titles of the learners that tune their own threshold, and of those that do not."""
    tuning: list[str] = []
    others: list[str] = []
    if study.manifest.evaluation.get("threshold", "own") != "own":
        return tuning, others
    for learner, info in study.manifest.learners.items():
        unit = study.first_unit(slot for slot in study.fold_slots if slot.learner == learner)
        if unit is None or info.estimator == _RAN_ELSEWHERE:
            continue
        provenance = unit.record.provenance
        if (
            "estimator" in info.params
            or info.params.get("base_estimator")
            or "." in info.params.get("tune", {}).get("learner", "")
        ):
            continue  # What someone else's estimator does inside is not known.
        # Units of release 0.1.0 do not say, but there the parameter `optimize` decided it.
        if provenance.get("tunes_threshold", provenance.get("params", {}).get("optimize")):
            tuning.append(study.title(learner))
        else:
            others.append(study.title(learner))
    return tuning, others
