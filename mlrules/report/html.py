"""The report as one HTML file that needs nothing else."""

import base64
from collections.abc import Sequence
from typing import Any

import jinja2

from mlrules.base.text import printable
from mlrules.models.model import Model
from mlrules.models.rule import RuleModel
from mlrules.report import pictures, plots, tables
from mlrules.report.comparison import Comparison
from mlrules.report.document import Picture
from mlrules.report.models import model_blocks
from mlrules.report.per_label import label_table
from mlrules.report.study import Study
from mlrules.report.verdicts import summary

_MOST_TREE_LINES = 400


def to_html(reports: Sequence[tuple[Study, Sequence[Comparison]]]) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("mlrules.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"kind": lambda block: type(block).__name__, "source": _source, "printable": printable}
    return environment.get_template("report.html").render(runs=[_run(*report) for report in reports]) + "\n"


def _source(picture: Picture) -> str:
    # As an image, an SVG can run no script and its identifiers cannot clash with another's.
    return "data:image/svg+xml;base64," + base64.b64encode(plots.render(picture, "svg")[0]).decode()


def _run(study: Study, comparisons: Sequence[Comparison]) -> dict[str, Any]:
    manifest = study.manifest
    return {
        "manifest": manifest,
        "summary": summary(study, comparisons),
        "protocol": list(tables.protocol(study)),
        "metrics": {c.metric.title: list(tables.metric_blocks(study, c)) for c in comparisons},
        "labels": {dataset: grid for dataset in manifest.datasets if (grid := label_table(study, dataset))},
        "statistics": list(model_blocks(study, also_folds=True)),
        "models": [
            _model(study, dataset, learner, *found)
            for dataset in manifest.datasets
            for learner in manifest.learners
            if (found := study.example_model(dataset, learner))[0]
        ],
    }


def _model(study: Study, dataset: str, learner: str, model: Any, fitted_on: str) -> dict[str, Any]:
    return {
        "dataset": dataset,
        "learner": study.title(learner),
        "about": f"Fitted on {fitted_on}. {model.how_to_read()}",
        "pictures": list(pictures.model_pictures(study, dataset, learner)),
        "listing": {"labels": list(map(printable, model.labels)), "sections": _sections(model)},
    }


def _sections(model: Model) -> list[Any]:
    """Titles and lines; each line with the labels that it is shown for, or None for all."""
    rules = model.all_rules() if isinstance(model, RuleModel) else []
    sections = []
    for title, lines in model.sections():
        shown = lines if rules else lines[:_MOST_TREE_LINES]
        rows = [
            [
                line.number,
                "│ " * line.depth + printable(line.text),
                line.note,
                list(rules[line.number - 1].predicted_labels()) if line.number else None,
            ]
            for line in shown
        ]
        sections.append(
            [printable(title) + (f" (the first {len(shown)} of {len(lines)} lines)" if shown != lines else ""), rows]
        )
    return sections
