"""The tables on a study's data sets, and on the settings that its learners chose."""

from collections import Counter
from collections.abc import Iterator, Mapping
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


def explained(study: Study, glossary: Mapping[str, tuple[str, str]]) -> dict[str, str]:
    """What the study's learners are, by name, from a glossary of names with their titles and descriptions.

    Only a learner with the glossary's parameters has its title. A description that builds on a learner which is not in
    the study gets that one's too.
    """
    learners = study.manifest.learners
    known = [name for name, info in learners.items() if name in glossary and glossary[name][0] == info.title]
    absent = {title: about for name, (title, about) in glossary.items() if name not in known}

    def spelled_out(about: str) -> str:
        base = about.split()[0].rstrip(",")
        return about.replace(base, f"{base} ({spelled_out(absent[base])})", 1) if base in absent else about

    return {name: spelled_out(glossary[name][1]) for name in known}


def learner_legend(study: Study) -> Iterator[Grid]:
    """What the printed names stand for."""
    learners = [name for name in study.manifest.learners if name in study.abouts]
    rows = [[Cell(study.title(name)), Cell(study.abouts[name])] for name in learners]
    if rows:
        name = f"{study.manifest.name}-learners"
        yield Grid(["Learner", "What it is"], rows, n_names=2, name=name, caption="The learners.", brief="")


def _dataset_blocks(study: Study) -> Iterator[Block]:
    rows = []
    for name, summary in study.manifest.datasets.items():
        if summary:
            rows.append([Cell(name), *map(Cell, statistics_row(summary))])
    if rows:
        yield Heading("Data sets")
        header = ["Data set", *map(str.capitalize, STATISTICS_HEADER)]
        yield Grid(
            header,
            rows,
            name=f"{study.manifest.name}-datasets",
            caption=f"The data sets. {STATISTICS_LEGEND}",
            brief=STATISTICS_LEGEND,
        )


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
