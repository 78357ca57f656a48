"""The report as one HTML file that needs nothing else."""

import base64
from collections.abc import Iterator, Sequence
from itertools import product
from typing import Any

import jinja2

from mlrules.base.text import printable
from mlrules.export import page
from mlrules.report.document import SCREEN, Cell, Grid, Picture, briefly
from mlrules.report.figures.drawing import render
from mlrules.report.formats.layout import columns_of, lined_up_cells
from mlrules.report.sections import pictures
from mlrules.report.sections.conclusion import conclusion
from mlrules.report.sections.contents import Report, metric_blocks, overview_blocks
from mlrules.report.sections.models import model_blocks, why_no_model, why_no_plot, why_no_size
from mlrules.report.sections.per_label import label_table
from mlrules.report.sections.protocol import protocol
from mlrules.report.sections.setup_tables import setup_blocks
from mlrules.report.study.loading import Study

_MOST_TREE_LINES = 400


def to_html(reports: Sequence[Report]) -> str:
    """The page for these studies, with its style, script and figures inside it."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("mlrules.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["kind"] = lambda block: type(block).__name__
    environment.filters["source"] = _source
    environment.filters["lined_up"] = _lined_up
    environment.filters["printable"] = printable
    runs = list(map(_run, reports))
    of_rules = {"rules_style": page.asset("page.css"), "rules_script": page.asset("page.js")}
    return environment.get_template("report.html").render(runs=runs, **of_rules) + "\n"


def _lined_up(grid: Grid) -> Iterator[tuple[Cell, ...]]:
    """The grid's rows, with the figures padded so that their points line up."""
    columns = columns_of(grid)
    return zip(*columns[: grid.n_names], *map(lined_up_cells, columns[grid.n_names :]), strict=True)


def _source(picture: Picture) -> str:
    """The picture as the address of an image.

    As an image, an SVG can run no script and its identifiers cannot clash with another's.
    """
    (svg,) = render(picture, SCREEN, "svg")
    return "data:image/svg+xml;base64," + base64.b64encode(svg).decode()


def _run(report: Report) -> dict[str, Any]:
    """What the template shows of one study."""
    study, comparisons, _ = report
    manifest = study.manifest
    label_tables = {dataset: label_table(study, dataset) for dataset in manifest.datasets}
    return {
        "manifest": manifest,
        "conclusion": conclusion(study, comparisons),
        "summary": briefly(overview_blocks(report)),
        "protocol": list(protocol(study)),
        "metrics": {comparison.metric.title: briefly(metric_blocks(report, comparison)) for comparison in comparisons},
        "labels": {dataset: grid for dataset, grid in label_tables.items() if grid},
        "statistics": briefly(model_blocks(study, also_folds=True)),
        "setup": briefly(setup_blocks(study)),
        "why_no_size": why_no_size(study),
        "models": list(_model_panels(study)),
    }


def _model_panels(study: Study) -> Iterator[dict[str, Any]]:
    """What the template shows for each data set and learner: the model, or why there is none."""
    for dataset, learner in product(study.manifest.datasets, study.manifest.learners):
        file, fitted_on = study.example_model(dataset, learner)
        panel = {"dataset": dataset, "learner": study.title(learner)}
        if file is None:
            yield panel | {"page": "", "about": why_no_model(study, dataset, learner)}
            continue
        plots = list(pictures.model_pictures(study, dataset, learner))
        yield panel | {
            "page": page.embedded_html(file, _MOST_TREE_LINES),
            "about": f"Fitted on {fitted_on}.",
            "pictures": plots,
            "why_no_plot": "" if plots else why_no_plot(file.model),
        }
