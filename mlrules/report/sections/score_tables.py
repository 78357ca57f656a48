"""The tables of scores: one for each metric, and one that sums up all metrics."""

import math
from collections.abc import Iterator, Sequence

from mlrules.base.text import count
from mlrules.report.document import MISMATCH_MARK, MISSING, STAR, Cell, Grid
from mlrules.report.numbers import told_apart
from mlrules.report.sections.caveats import MISMATCH_LEGEND, caption_caveats, threshold_remark
from mlrules.report.sections.protocol import source_of_scores
from mlrules.report.sections.verdicts import left_out, surely, test_basis
from mlrules.report.statistics.comparison import Comparison
from mlrules.report.statistics.pairs import group_letters, pair_results
from mlrules.report.study.loading import Study


def subject(comparison: Comparison) -> str:
    """How a caption begins, such as "Micro F1 in percent (higher is better)"."""
    metric = comparison.metric
    return f"{metric.title}{comparison.method.style.unit(metric)} ({metric.direction})"


def rank_table(study: Study, comparison: Comparison, with_groups: bool) -> Grid:
    """A row for each learner: its mean and rank on each data set, and its average rank."""
    learners = list(comparison.means.columns)
    header = ["Learner"]
    columns = [[Cell(study.title(learner)) for learner in learners]]
    for dataset in comparison.means.index:
        marks = "" if dataset in comparison.ranked_on else STAR
        marks += MISMATCH_MARK if dataset in study.mismatches else ""
        header.append(dataset + marks)
        columns.append(_dataset_cells(comparison, dataset))
    rows = comparison.method.style.rows
    has_several_datasets = len(comparison.means) > 1
    if has_several_datasets:
        average_ranks = comparison.average_ranks.reindex(learners).tolist()
        texts = told_apart(average_ranks, [2] * len(learners))
        header.append("Average rank")
        columns.append([Cell(text, is_best) for text, is_best in zip(texts, lowest(average_ranks), strict=True)])
    if with_groups:
        letters = group_letters(comparison)
        header.append("Groups")
        columns.append([Cell(letters.get(learner, MISSING)) for learner in learners])
    return Grid(
        header,
        [list(row) for row in zip(*columns, strict=True)],
        name=f"{study.manifest.name}-{comparison.name}",
        brief="",
        caption=" ".join(_rank_caption(study, comparison)),
        columns_are="Data set" if has_several_datasets and rows != "learners" else "",
        must_turn=rows == "datasets",
    )


def lowest(values: list[float]) -> list[bool]:
    """Which values are the lowest; none, if all are alike."""
    known = {round(value, 12) for value in values if not math.isnan(value)}
    return [len(known) > 1 and round(value, 12) == min(known) for value in values]


def _dataset_cells(comparison: Comparison, dataset: str) -> list[Cell]:
    style, metric = comparison.method.style, comparison.metric
    texts = style.numbers(comparison.means.loc[dataset].tolist(), metric)
    ranks = comparison.ranks.loc[dataset].tolist()
    spreads = comparison.spreads.loc[dataset].tolist()
    cells = []
    for text, rank, is_best, spread in zip(texts, ranks, lowest(ranks), spreads, strict=True):
        shown_spread = style.number(spread, metric) if style.spread and not math.isnan(spread) else ""
        shown_rank = f"{rank:g}" if style.ranks and not math.isnan(rank) else ""
        cells.append(Cell(text, is_best, shown_spread, shown_rank))
    return cells


def _rank_caption(study: Study, comparison: Comparison) -> Iterator[str]:
    style = comparison.method.style
    shown = source_of_scores(study)
    if style.spread and comparison.spreads.notna().any(axis=None):
        shown += " ± the standard deviation"
    if style.ranks:
        shown += ", with the rank on that data set in brackets"
    yield f"{subject(comparison)}: {shown}."
    yield from _marks(comparison)
    yield from threshold_remark(study, [comparison.metric])
    yield from caption_caveats(study, comparison.means.columns, comparison.means.index, are_marked=True)


def _marks(comparison: Comparison) -> Iterator[str]:
    if comparison.method.style.digits is not None:
        yield "Scores are ranked as printed."
    if (comparison.means.isna() & comparison.ranks.notna()).any(axis=None):
        yield f"Unfinished runs ({MISSING}) rank last."
    elif comparison.means.isna().any(axis=None):
        yield f"{MISSING} stands for a missing result."
    if left_out(comparison):
        yield f"{STAR} marks data sets that are left out of the average ranks and tests."


def table_notes(study: Study, comparison: Comparison) -> Iterator[str]:
    """How to read the metric's table, for a report that has given its protocol."""
    style = comparison.method.style
    if style.spread and comparison.spreads.notna().any(axis=None):
        yield "After ± is the standard deviation."
    if style.ranks:
        yield "In brackets is the rank on that data set."
    yield from _marks(comparison)
    if study.mismatches:
        yield MISMATCH_LEGEND


def summary_table(study: Study, comparisons: Sequence[Comparison]) -> Iterator[Grid]:
    """A row for each learner and a column for each metric, with the control's lead if there is one."""
    comparisons = [comparison for comparison in comparisons if comparison.ranked_on]
    if not comparisons:
        return
    learners = [name for name in study.manifest.learners if any(name in c.average_ranks for c in comparisons)]
    columns = [[Cell(study.title(learner)) for learner in learners]]
    columns += [_summary_cells(comparison, learners) for comparison in comparisons]
    titles = [f"{c.metric.title}\u00a0{'↑' if c.metric.higher_is_better else '↓'}" for c in comparisons]
    yield Grid(
        ["Learner", *titles],
        [list(row) for row in zip(*columns, strict=True)],
        name=f"{study.manifest.name}-summary",
        caption=" ".join(_summary_caption(study, comparisons, learners, stands_alone=True)),
        brief=" ".join(_summary_caption(study, comparisons, learners, stands_alone=False)),
    )


def _summary_cells(comparison: Comparison, learners: list[str]) -> list[Cell]:
    style, metric = comparison.method.style, comparison.metric
    means = comparison.overall_means.reindex(learners).map(lambda mean: style.as_ranked(mean, metric))
    losses = -means if metric.higher_is_better else means
    control = comparison.method.control
    pairs = {pair.second: pair for pair in pair_results(comparison)} if comparison.control else {}

    def aside(learner: str) -> str:
        if learner not in comparison.average_ranks or learner == control:
            return ""
        if control is None:
            rank = format(comparison.average_ranks[learner], ".2f" if len(comparison.ranked_on) > 1 else "g")
            return rank if style.ranks else ""
        if learner not in pairs:
            return style.number(losses[learner] - losses.get(control, math.nan), metric, signed=True)
        mark = STAR if pairs[learner].verdict in ("better", "worse") else ""
        return style.number(pairs[learner].lead, metric, signed=True) + mark

    texts = style.numbers(means.tolist(), metric)
    return [
        Cell(text, is_best, aside=aside(learner))
        for learner, text, is_best in zip(learners, texts, lowest(losses.tolist()), strict=True)
    ]


def _summary_caption(
    study: Study, comparisons: Sequence[Comparison], learners: list[str], stands_alone: bool
) -> Iterator[str]:
    method = comparisons[0].method
    datasets = list(dict.fromkeys(name for comparison in comparisons for name in comparison.finished_on))
    if any(comparison.finished_on != datasets for comparison in comparisons):
        where = "Means over the data sets that all learners finished"
    elif len(datasets) == 1:
        where = f"Scores on {datasets[0]}"
    elif len(datasets) < len(study.manifest.datasets):
        where = f"Means over the {count(len(datasets), 'data set')} that all learners finished"
    else:
        where = f"Means over {count(len(datasets), 'data set')}"
    in_percent = [bool(method.style.unit(comparison.metric)) for comparison in comparisons]
    if any(in_percent):
        where += ", in percent" if all(in_percent) else ", with shares in percent"
    yield f"{where}; ↑ means that higher is better, and ↓ lower."
    if method.control in learners:
        yield f"In brackets, the lead of {study.title(method.control)}, positive where it is better."
        tested = [comparison for comparison in comparisons if comparison.control and comparison.significant_pairs]
        if tested:
            basis = f" ({test_basis(tested[0])})" if stands_alone else ""
            yield f"{STAR} marks learners that differ {surely(tested[0])} from it{basis}."
    elif method.style.ranks and method.control is None:
        yield "In brackets, the average rank." if len(study.manifest.datasets) > 1 else "In brackets, the rank."
    if stands_alone:
        yield from threshold_remark(study, [comparison.metric for comparison in comparisons])
        yield from caption_caveats(study, learners, datasets)
