"""From a results folder to a report."""

from collections.abc import Sequence
from pathlib import Path

from mlrules.errors import InputError
from mlrules.report.as_json import to_json
from mlrules.report.comparison import compare
from mlrules.report.plain import to_markdown, to_text
from mlrules.report.study import open_studies
from mlrules.report.tables import study_blocks


def render(folder: Path, style: str = "text", metrics: Sequence[str] = (), alpha: float = 0.05) -> str:
    if not 1e-9 <= alpha < 1:
        raise InputError(f"alpha cannot be {alpha:g}: expected a number between 1e-9 and 1, such as 0.05")
    reports = [
        (
            study,
            [
                compare(study, metric, alpha)
                for metric in dict.fromkeys(metrics or study.manifest.metrics)
                if study.fold_slots
            ],
        )
        for study in open_studies(folder)
    ]
    if style == "json":
        return to_json(reports)
    blocks = [block for study, comparisons in reports for block in study_blocks(study, comparisons)]
    return {"text": to_text, "markdown": to_markdown}[style](blocks)
