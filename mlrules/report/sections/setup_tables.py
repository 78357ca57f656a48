"""The tables on a study's data sets, and on the settings that its learners chose."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from mlrules.base.text import count
from mlrules.reading.summary import STATISTICS_HEADER, STATISTICS_LEGEND, statistics_row
from mlrules.report.document import Block, Cell, Grid, Heading
from mlrules.report.study.loading import Study
from mlrules.store import WHOLE

_MOST_LISTED_NUMBERS = 5


def setup_blocks(study: Study) -> Iterator[Block]:
    """Both tables, as far as the study has anything for them."""
    yield from _chosen_blocks(study)
    yield from _dataset_blocks(study)


def _dataset_blocks(study: Study) -> Iterator[Block]:
    rows = []
    for name, summary in study.manifest.datasets.items():
        if summary:
            rows.append([Cell(name), *map(Cell, statistics_row(summary))])
    if rows:
        yield Heading("Data sets")
        header = ["Data set", *map(str.capitalize, STATISTICS_HEADER)]
        yield Grid(header, rows, name=f"{study.manifest.name}-datasets", caption=f"The data sets. {STATISTICS_LEGEND}")


def _chosen_blocks(study: Study) -> Iterator[Block]:
    values: dict[tuple[str, str, str], list[Any]] = {}
    for choice in study.choices:
        # A fit on all rows is behind no score, and so is shown only by a run that has no other.
        if choice.fold != WHOLE or not study.fold_slots:
            values.setdefault((choice.dataset, choice.learner, choice.setting), []).append(choice.value)
    rows = []
    for (dataset, learner, setting), chosen in values.items():
        rows.append([Cell(dataset), Cell(study.title(learner)), Cell(setting), Cell(_tally(chosen))])
    if rows:
        yield Heading("Chosen settings")
        header = ["Data set", "Learner", "Setting", "Chosen"]
        caption = "The settings that the fits chose, each on its own training rows."
        yield Grid(header, rows, n_names=4, name=f"{study.manifest.name}-chosen", caption=caption)


def _tally(values: list[Any]) -> str:
    """How often each value was chosen, or the range of many different numbers.

    >>> _tally([5, 10, 10])
    '10 (2 fits), 5 (1 fit)'
    >>> _tally([0.1, 0.2, 0.3, 0.4, 0.5, 0.6])
    '0.1 to 0.6'
    """
    counts = Counter(f"{value:.4g}" if isinstance(value, float) else str(value) for value in values)
    if len(counts) > _MOST_LISTED_NUMBERS and all(isinstance(value, float) for value in values):
        return f"{min(values):.4g} to {max(values):.4g}"
    return ", ".join(f"{text} ({count(n_fits, 'fit')})" for text, n_fits in counts.most_common())
