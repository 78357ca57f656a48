"""What holds for several metrics, said once: the tests, the tables' marks, and the caveats."""

from collections.abc import Iterator, Sequence

from mlrules.report.sections.pair_tables import pair_notes
from mlrules.report.sections.protocol import source_of_scores
from mlrules.report.sections.score_tables import table_notes
from mlrules.report.sections.verdicts import how_tested, remarks, said_once
from mlrules.report.statistics.comparison import Comparison
from mlrules.report.study.loading import Study


def method(study: Study, comparisons: Sequence[Comparison], for_terminal: bool) -> Iterator[str]:
    """The paragraphs that the metrics' tables rely on."""
    if not comparisons:
        return
    tested = [comparison for comparison in comparisons if comparison.has_test]
    paragraphs = [
        [
            f"Each score is {source_of_scores(study)}.",
            *said_once(comparisons, lambda comparison: table_notes(study, comparison)),
        ],
        [
            *said_once(tested, lambda comparison: how_tested(study, comparison)),
            *said_once(tested, lambda comparison: pair_notes(study, comparison, for_terminal)),
        ],
        said_once(comparisons, lambda comparison: remarks(study, comparison)),
    ]
    yield from (" ".join(sentences) for sentences in paragraphs if sentences)
