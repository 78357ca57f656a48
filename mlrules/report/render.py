"""From a results folder to a report."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from mlrules.base.errors import InputError, unknown
from mlrules.base.files import check_output
from mlrules.base.text import file_name
from mlrules.report.as_json import to_json
from mlrules.report.comparison import compare
from mlrules.report.document import Picture
from mlrules.report.latex import to_latex
from mlrules.report.plain import to_markdown, to_text
from mlrules.report.recognition import FIGURE
from mlrules.report.study import Study, open_studies
from mlrules.report.tables import study_blocks


@dataclass(frozen=True)
class Choices:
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
    """The report's text. Figures are written to `figures`, which for LaTeX defaults to a folder beside `output`.

    Only with `force` do they replace files that are not our figures.
    """
    if not 1e-9 <= choices.alpha < 1:
        raise InputError(f"alpha cannot be {choices.alpha:g}: expected a number between 1e-9 and 1, such as 0.05")
    reports = []
    for study in _chosen(open_studies(folder), choices):
        metrics = dict.fromkeys(choices.metrics or study.manifest.metrics) if study.fold_slots else ()
        reports.append((study, [compare(study, metric, choices.alpha, choices.test) for metric in metrics]))
    if style == "latex" and output and not figures:
        figures = output.with_name(f"{file_name(output.stem)}-figures")
    needs_blocks = figures or style not in ("json", "html")
    blocks = [
        block for report in reports if needs_blocks for block in study_blocks(*report, with_pictures=bool(figures))
    ]
    if figures:
        _save_figures([block for block in blocks if isinstance(block, Picture)], figures, folder, force)
    link = Path(os.path.relpath(figures, output.parent if output else ".")).as_posix() if figures else None
    if style == "html":
        from mlrules.report.html import to_html

        return to_html(reports)
    if style == "json":
        return to_json(reports)
    return to_text(blocks) if style == "text" else {"markdown": to_markdown, "latex": to_latex}[style](blocks, link)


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
    for kind, wanted, known in (
        ("data set", choices.datasets, [name for study in studies for name in study.manifest.datasets]),
        ("learner", choices.learners, [name for study in studies for name in study.manifest.learners]),
    ):
        for name in wanted:
            if name not in known:
                raise unknown(kind, name, known)
    parts = [study.subset(choices.datasets, choices.learners) for study in studies]
    if (choices.datasets or choices.learners) and not (parts := [part for part in parts if part.manifest.slots]):
        raise InputError("no run has both the chosen data sets and the chosen learners")
    return parts
