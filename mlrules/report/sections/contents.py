"""A report's parts, in their order."""

from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

from mlrules.report.document import Block, Heading, Paragraph
from mlrules.report.sections import pictures
from mlrules.report.sections.conclusion import conclusion
from mlrules.report.sections.models import model_blocks
from mlrules.report.sections.pair_tables import pair_table
from mlrules.report.sections.protocol import protocol
from mlrules.report.sections.score_tables import rank_table, summary_table
from mlrules.report.sections.setup_tables import setup_blocks
from mlrules.report.sections.varying import Varied, vary_blocks
from mlrules.report.sections.verdicts import verdict
from mlrules.report.statistics.comparison import Comparison
from mlrules.report.study.loading import Study


class Report(NamedTuple):
    """All that a format is given of one study."""

    study: Study
    comparisons: list[Comparison]
    vary: Varied | None = None


def study_blocks(report: Report, with_pictures: bool) -> Iterator[Block]:
    """The whole report on one study: its conclusion and protocol, each metric, and the models."""
    study = report.study
    yield Heading(study.manifest.name, 1)
    yield from map(Paragraph, conclusion(study, report.comparisons))
    yield from map(Paragraph, protocol(study))
    yield from summary_table(study, report.comparisons)
    for comparison in report.comparisons:
        yield from metric_blocks(report, comparison, with_pictures)
    yield from setup_blocks(study)
    yield from model_blocks(study)
    if with_pictures:
        for dataset, learner in product(study.manifest.datasets, study.manifest.learners):
            yield from pictures.model_pictures(study, dataset, learner)


def metric_blocks(report: Report, comparison: Comparison, with_pictures: bool = True) -> Iterator[Block]:
    """One metric's tables, verdict and figures."""
    study = report.study
    yield Heading(f"{comparison.metric.title} ({comparison.metric.direction})")
    yield rank_table(study, comparison)
    yield Paragraph(" ".join(verdict(study, comparison)))
    yield from pictures.rank_diagram(study, comparison)
    yield from pair_table(study, comparison)
    if report.vary:
        yield from vary_blocks(study, comparison, report.vary)
    if with_pictures:
        yield from pictures.trade_offs(study, comparison)
