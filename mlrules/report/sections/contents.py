"""A report's parts, in their order."""

from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

from mlrules.report.document import Block, Heading, Paragraph
from mlrules.report.sections import pictures
from mlrules.report.sections.conclusion import conclusion
from mlrules.report.sections.label_frequency import frequency_table
from mlrules.report.sections.method import method
from mlrules.report.sections.models import model_blocks
from mlrules.report.sections.pair_tables import pair_layout, pair_table
from mlrules.report.sections.protocol import protocol
from mlrules.report.sections.score_tables import rank_table, summary_table
from mlrules.report.sections.setup_tables import learner_legend, setup_blocks
from mlrules.report.sections.varying import Varied, vary_blocks
from mlrules.report.sections.verdicts import findings
from mlrules.report.statistics.comparison import Comparison
from mlrules.report.study.loading import Study


class Report(NamedTuple):
    """All that a format is given of one study."""

    study: Study
    comparisons: list[Comparison]
    vary: Varied | None = None


def study_blocks(report: Report, with_pictures: bool, for_terminal: bool) -> Iterator[Block]:
    """The whole report on one study: its conclusion and protocol, each metric, and the models."""
    study = report.study
    yield Heading(study.manifest.name, 1)
    yield from map(Paragraph, conclusion(study, report.comparisons))
    yield from map(Paragraph, protocol(study))
    yield from overview_blocks(report, for_terminal)
    for comparison in report.comparisons:
        yield from metric_blocks(report, comparison, with_pictures, for_terminal)
    yield from setup_blocks(study)
    yield from model_blocks(study)
    if with_pictures:
        for dataset, learner in product(study.manifest.datasets, study.manifest.learners):
            yield from pictures.model_pictures(study, dataset, learner)


def overview_blocks(report: Report, for_terminal: bool = False) -> Iterator[Block]:
    """The tables over all metrics, and what it takes to read those of each."""
    study, comparisons = report.study, report.comparisons
    yield from summary_table(study, comparisons)
    yield from learner_legend(study)
    if comparisons:
        yield from frequency_table(study, comparisons[0].method.style)
    yield from map(Paragraph, method(study, comparisons, for_terminal))


def metric_blocks(
    report: Report, comparison: Comparison, with_pictures: bool = True, for_terminal: bool = False
) -> Iterator[Block]:
    """One metric's tables, verdict and figures."""
    study = report.study
    yield Heading(f"{comparison.metric.title} ({comparison.metric.direction})")
    yield rank_table(study, comparison, with_groups=pair_layout(comparison, for_terminal) == "letters")
    if sentences := findings(study, comparison):
        yield Paragraph(" ".join(sentences))
    yield from pictures.rank_diagram(study, comparison)
    yield from pair_table(study, comparison, for_terminal)
    if report.vary:
        yield from vary_blocks(study, comparison, report.vary)
    if with_pictures:
        yield from pictures.trade_offs(study, comparison)
