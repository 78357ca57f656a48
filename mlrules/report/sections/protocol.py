"""How the learners were evaluated, and what is missing, in words."""

from collections.abc import Iterator
from typing import Any

from mlrules.base.errors import listing
from mlrules.base.text import count
from mlrules.metrics.bipartition import CONVENTIONS
from mlrules.report.document import MISSING
from mlrules.report.sections.caveats import threshold_caveats
from mlrules.report.study.levels import level_caveat
from mlrules.report.study.loading import Study
from mlrules.report.study.published import PUBLISHED_LEGEND
from mlrules.store import WHOLE

_SPLITTERS = {
    "stratified": "{folds}-fold cross-validation with iterative stratification",
    "mulan": "{folds}-fold cross-validation on Mulan's unstratified folds",
    "given": "The given training and test sets",
    "holdout": "A hold-out split that tests on about {test_share:.0%} of the rows",
    "date": "A split by date that tests on about the latest {test_share:.0%} of the rows",
}


def protocol(study: Study) -> Iterator[str]:
    """The paragraphs between a report's conclusion and its tables."""
    descriptions = {name: _evaluation_text(evaluation) for name, evaluation in study.evaluations.items()}
    if descriptions:
        yield f"Merged from the runs {listing(descriptions, 30)}."
    if len(set(descriptions.values())) > 1:
        yield from (f"{name}: {text}" for name, text in descriptions.items())
    else:
        yield _evaluation_text(study.manifest.evaluation)
    yield from level_caveat(study.level)
    if study.manifest.evaluation and study.fold_slots:
        yield from threshold_caveats(study)
    if study.published_learners:
        yield PUBLISHED_LEGEND
    yield from study.notes
    yield from _what_is_missing(study)


def _evaluation_text(evaluation: dict[str, Any]) -> str:
    if not evaluation:
        return "These scores come without a run.json, so the splits and the 0/0 convention are unknown."
    if evaluation["splitter"] == "none":
        return "Models fitted on all rows, without a test."
    splits = _SPLITTERS[evaluation["splitter"]].format(**evaluation)
    zero_division = evaluation["zero_division"]
    return (
        f"{splits}, {count(evaluation['repeats'], 'repeat')}, seed {evaluation['seed']}. "
        f"zero_division is {zero_division}: {CONVENTIONS[zero_division]}."
    )


def source_of_scores(study: Study) -> str:
    """For a caption, such as "the mean over 5-fold cross-validation"."""
    phrases = set(map(_source_of_scores, study.evaluations.values() or [study.manifest.evaluation]))
    return phrases.pop() if len(phrases) == 1 else "the mean over each run's test folds"


def _source_of_scores(evaluation: dict[str, Any]) -> str:
    if evaluation.get("splitter") in (None, "none"):
        return "the mean over folds"
    repeats = f"{evaluation['repeats']} repeats of " if evaluation["repeats"] > 1 else ""
    if evaluation["splitter"] in ("stratified", "mulan"):
        return f"the mean over {repeats}{evaluation['folds']}-fold cross-validation"
    return f"the mean over {repeats}a single split" if repeats else "the score on the test rows"


def _what_is_missing(study: Study) -> Iterator[str]:
    """Paragraphs on the data sets that could not be fetched, and the units and values that are not stored."""
    manifest = study.manifest
    if manifest.unavailable:
        names = ", ".join(manifest.unavailable)
        yield f"Missing, and left out of the ranks: {names}, which could not be fetched."
    if not manifest.evaluation:
        n_values = study.scores.metric.isin(manifest.metrics).sum()
        if n_values < len(manifest.slots) * len(manifest.metrics):
            yield f"Some values are blank or absent. A cell that lacks a fold has no mean and shows {MISSING}."
        return
    # Every finished fold has scores. A fit on all rows has only its file.
    n_finished_folds = len(study.scores.drop_duplicates(["dataset", "learner", "repeat", "fold"]))
    whole_fits = [slot for slot in manifest.slots if slot.fold == WHOLE]
    finished_whole_fits = [slot for slot in whole_fits if study.store.unit_path(slot.key).is_file()]
    n_missing = len(manifest.slots) - n_finished_folds - len(finished_whole_fits)
    if n_missing > 0:
        yield (
            f"{n_missing} of {len(manifest.slots)} units are missing, "
            f"of which {len(manifest.failures)} failed; "
            f"a cell with a missing fold shows {MISSING}. Run the config again to complete it."
        )
    messages = [
        f"{failure.slot.learner} failed on {failure.slot.dataset}: {failure.message}" for failure in manifest.failures
    ]
    yield from dict.fromkeys(messages)  # Folds often fail alike.
