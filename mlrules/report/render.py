"""From a results folder to a report."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from mlrules.base.errors import InputError, unknown
from mlrules.base.files import check_output
from mlrules.base.text import file_name
from mlrules.report.as_json import to_json
from mlrules.report.comparison import Comparison, compare
from mlrules.report.document import Block, Picture
from mlrules.report.latex import to_latex
from mlrules.report.plain import to_markdown, to_text
from mlrules.report.recognition import FIGURE
from mlrules.report.study import Study, open_studies
from mlrules.report.tables import study_blocks


@dataclass(frozen=True)
class Choices:
    """What to report on, and how to test. An empty sequence means all that the run has."""

    metrics: Sequence[str] = ()
    datasets: Sequence[str] = ()
    learners: Sequence[str] = ()
    alpha: float = 0.05
    test: str = "nemenyi"


def render(
    folder: Path,
    style: str,
    choices: Choices,
    output: Path | None = None,
    figures: Path | None = None,
    force: bool = False,
) -> str:
    """The report's text.

    Figures are written to `figures`, which for LaTeX defaults to a folder beside `output`.
    Only with `force` do they replace files that are not our figures.
    """
    if not 1e-9 <= choices.alpha < 1:
        raise InputError(f"alpha cannot be {choices.alpha:g}: expected a number between 1e-9 and 1, such as 0.05")
    studies = _chosen(open_studies(folder), choices)
    reports = [(study, _comparisons(study, choices)) for study in studies]
    if style == "latex" and output and not figures:
        figures = output.with_name(f"{file_name(output.stem)}-figures")

    blocks: list[Block] = []
    if figures or style not in ("json", "html"):
        for study, comparisons in reports:
            blocks += study_blocks(study, comparisons, with_pictures=figures is not None)
    link = None
    if figures:
        pictures = [block for block in blocks if isinstance(block, Picture)]
        _save_figures(pictures, figures, folder, force)
        link = Path(os.path.relpath(figures, output.parent if output else ".")).as_posix()

    if style == "html":
        from mlrules.report.html import to_html

        return to_html(reports)
    if style == "json":
        return to_json(reports)
    if style == "markdown":
        return to_markdown(blocks, link)
    if style == "latex":
        return to_latex(blocks, link)
    return to_text(blocks)


def _comparisons(study: Study, choices: Choices) -> list[Comparison]:
    """One for each chosen metric; none if the run has no test folds."""
    if not study.fold_slots:
        return []
    metrics = dict.fromkeys(choices.metrics or study.manifest.metrics)
    return [compare(study, metric, choices.alpha, choices.test) for metric in metrics]


def result_files(folder: Path) -> Iterator[Path]:
    """The files that a report on `folder` may read, which no output must replace."""
    for pattern in ("run.json", "scores.csv", "units/*"):
        yield from folder.glob(pattern)
        yield from folder.glob(f"*/{pattern}")


def _save_figures(pictures: Sequence[Picture], figures: Path, results: Path, force: bool) -> None:
    """All are checked before the first is drawn, so that a refusal changes nothing."""
    from mlrules.report.plots import figure_files, save

    inputs = list(result_files(results))
    for picture in pictures:
        for path in figure_files(picture, figures).values():
            check_output(path, FIGURE, inputs, force)
    for picture in pictures:
        save(picture, figures)


def _chosen(studies: list[Study], choices: Choices) -> list[Study]:
    """The studies cut down to the chosen data sets and learners, without those left empty."""
    datasets = [name for study in studies for name in study.manifest.datasets]
    learners = [name for study in studies for name in study.manifest.learners]
    _check_known("data set", choices.datasets, datasets)
    _check_known("learner", choices.learners, learners)
    parts = [study.subset(choices.datasets, choices.learners) for study in studies]
    if choices.datasets or choices.learners:
        parts = [part for part in parts if part.manifest.slots]
        if not parts:
            raise InputError("no run has both the chosen data sets and the chosen learners")
    return parts


def _check_known(kind: str, wanted: Sequence[str], known: Sequence[str]) -> None:
    for name in wanted:
        if name not in known:
            raise unknown(kind, name, known)
