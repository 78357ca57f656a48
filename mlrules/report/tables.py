"""The report's content."""

import math
from collections.abc import Iterator, Sequence
from itertools import product

from mlrules.base.text import count
from mlrules.metrics import Metric
from mlrules.metrics.bipartition import CONVENTIONS
from mlrules.report import pictures
from mlrules.report.comparison import Comparison
from mlrules.report.document import MISSING, Block, Cell, Grid, Heading, Paragraph
from mlrules.report.models import model_blocks
from mlrules.report.study import Study
from mlrules.report.verdicts import verdict
from mlrules.store import WHOLE

_SPLITTERS = {
    "stratified": "{folds}-fold cross-validation with iterative stratification",
    "mulan": "{folds}-fold cross-validation on Mulan's unstratified folds",
    "given": "The given training and test sets",
}


def study_blocks(study: Study, comparisons: Sequence[Comparison], with_pictures: bool) -> Iterator[Block]:
    yield Heading(study.manifest.name, 1)
    yield from map(Paragraph, protocol(study))
    for comparison in comparisons:
        yield from metric_blocks(study, comparison, with_pictures)
    yield from model_blocks(study)
    for dataset, learner in product(study.manifest.datasets, study.manifest.learners if with_pictures else ()):
        yield from pictures.model_pictures(study, dataset, learner)


def metric_blocks(study: Study, c: Comparison, with_pictures: bool = True) -> Iterator[Block]:
    yield Heading(f"{c.metric.title} ({'higher' if c.metric.higher_is_better else 'lower'} is better)")
    yield rank_table(study, c)
    yield Paragraph(" ".join(verdict(study, c)))
    if with_pictures:
        yield from pictures.rank_diagram(study, c)
        yield from pictures.trade_offs(study, c)


def protocol(study: Study) -> Iterator[str]:
    manifest, evaluation = study.manifest, study.manifest.evaluation
    if not evaluation:
        yield "These scores come without a run.json, so the splits and the 0/0 convention are unknown."
        if study.scores.metric.isin(manifest.metrics).sum() < len(manifest.slots) * len(manifest.metrics):
            yield f"Some values are blank or absent. A cell that lacks a fold has no mean and shows {MISSING}."
        return
    if study.fold_slots:
        yield (
            f"{_SPLITTERS[evaluation['splitter']].format(**evaluation)}, {count(evaluation['repeats'], 'repeat')}, "
            f"seed {evaluation['seed']}. zero_division is {evaluation['zero_division']}: "
            f"{CONVENTIONS[evaluation['zero_division']]}. Tables give the mean over folds, shares in percent, "
            "and the rank in brackets."
        )
    else:
        yield "Models fitted on all rows, without a test."
    if manifest.unavailable:
        yield f"Missing, and left out of the ranks: {', '.join(manifest.unavailable)}, which could not be fetched."
    n_missing = len(manifest.slots) - (study.scores.metric == "fit_seconds").sum()
    n_missing -= sum(study.store.unit_path(slot.key).is_file() for slot in manifest.slots if slot.fold == WHOLE)
    if n_missing > 0:
        yield (
            f"{n_missing} of {len(manifest.slots)} units are missing, of which {len(manifest.failures)} failed; "
            f"a cell with a missing fold shows {MISSING}. Run the config again to complete it."
        )
    for dataset, learner, message in dict.fromkeys(
        (f.slot.dataset, f.slot.learner, f.message) for f in manifest.failures
    ):
        yield f"{learner} failed on {dataset}: {message}"


def number(value: float, metric: Metric) -> str:
    if math.isnan(value):
        return MISSING
    if metric.is_share:
        return f"{100 * value:.2f}"
    return f"{value:.2f}" if abs(value) >= 1 or value == 0 else f"{value:.3g}"


def rank_table(study: Study, c: Comparison) -> Grid:
    def cell(dataset: str, learner: str) -> Cell:
        mean, rank = c.means.at[dataset, learner], c.ranks.at[dataset, learner]
        if math.isnan(mean):
            return Cell(MISSING)
        spread = number(c.spreads.at[dataset, learner], c.metric).replace(MISSING, "")
        return Cell(number(mean, c.metric), rank == c.ranks.loc[dataset].min(), spread, f"{rank:g}")

    def average(learner: str) -> Cell:
        if learner not in c.average_ranks:
            return Cell(MISSING)
        return Cell(f"{c.average_ranks[learner]:.2f}", c.average_ranks[learner] == c.average_ranks.min())

    rows = [
        [Cell(study.title(learner)), *(cell(dataset, learner) for dataset in c.means.index), average(learner)]
        for learner in c.means.columns
    ]
    return Grid(["Learner", *c.means.index, "Average rank"], rows)
