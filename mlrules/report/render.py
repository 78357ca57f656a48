"""From results folders to a report."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from mlrules.base.errors import InputError
from mlrules.base.files import relative_path
from mlrules.base.outputs import check_output, write_output
from mlrules.base.progress import log
from mlrules.base.remedies import option
from mlrules.base.text import count, file_name
from mlrules.report.document import COLUMN, PAGE, Block, Grid, Picture, Size, briefly
from mlrules.report.formats.as_json import to_json
from mlrules.report.formats.latex import figure_fragment, table_fragment, to_latex
from mlrules.report.formats.plain import to_markdown, to_text
from mlrules.report.sections.caveats import merge_caveats
from mlrules.report.sections.contents import Report, study_blocks
from mlrules.report.sections.setup_tables import explained
from mlrules.report.sections.varying import Varied, check_varies
from mlrules.report.statistics.comparison import Method, compare
from mlrules.report.study.levels import merge_each_level, named_by_level
from mlrules.report.study.loading import Study, open_studies
from mlrules.report.study.merging import with_distinct_names
from mlrules.report.study.naming import Names
from mlrules.report.study.published import read_published, with_published


@dataclass(frozen=True)
class Request:
    """What to report on, and how to compare. An empty sequence means all that the runs have."""

    folders: Sequence[Path]
    merge: bool = False
    published: Path | None = None
    name: str | None = None  # In place of the study's, in the title, the files' names and the labels.
    metrics: Sequence[str] = ()
    datasets: Sequence[str] = ()
    learners: Sequence[str] = ()
    renames: Sequence[str] = ()
    order: str = "given"  # Of the learners; or "rank", by the first metric.
    vary: str | None = None
    method: Method = field(default_factory=Method)
    glossary: Mapping[str, tuple[str, str]] = field(default_factory=dict)  # Learners' titles and descriptions, by name.


@dataclass(frozen=True)
class Outputs:
    """Where a report goes, and the room that its tables and figures have."""

    style: str = "text"
    document: Path | None = None
    figures: Path | None = None
    tables: Path | None = None
    column: Size = COLUMN
    page: Size = PAGE
    force: bool = False  # Replace files that are not our own.


def render(request: Request, outputs: Outputs) -> str:
    """The report's text. Its tables and figures are written too, but only once all their files have been checked."""
    inputs = list(input_files(request.folders, request.published))
    if outputs.style == "latex" and outputs.document and not outputs.figures:
        outputs = replace(outputs, figures=outputs.document.with_name(f"{file_name(outputs.document.stem)}-figures"))
    reports = make_reports(request)
    for_terminal = outputs.style == "text" and not outputs.tables
    blocks: list[Block] = []
    if outputs.figures or outputs.tables or outputs.style not in ("json", "html"):
        for report in reports:
            blocks += study_blocks(report, with_pictures=outputs.figures is not None, for_terminal=for_terminal)
    text = _document(reports, briefly(blocks), outputs)
    _write_parts(blocks, outputs, inputs)
    return text


def make_reports(request: Request) -> list[Report]:
    """One for each level of each run, or of all runs if they are merged."""
    _check(request)
    studies = with_distinct_names([study for folder in request.folders for study in open_studies(folder)])
    if request.merge and _n_runs(studies) > 1:
        studies = merge_each_level(studies, request.metrics)
    if request.published:
        figures = read_published(request.published)
        studies = [with_published(study, figures) for study in studies]
        if not any(study.published for study in studies):
            raise InputError(f"{request.published} has no figures for these data sets; use the same names as the run")
    names = Names(studies, request.renames)
    control = names.control(request.method.control) if request.method.control else None
    studies = _chosen(studies, request, names, control)
    studies = [names.displayed(replace(study, abouts=explained(study, request.glossary))) for study in studies]
    if request.name:
        if _n_runs(studies) > 1:
            remedy = f"give one folder, or {option('merge', True)}"
            raise InputError(f"{option('name')} is for one study, but there are {_n_runs(studies)}; {remedy}")
        studies = [study.with_manifest(name=request.name) for study in studies]
    if request.vary:
        check_varies(studies, request.vary)
    for study in studies:
        for warning in merge_caveats(study):
            log.warning("%s", warning)
    if len(request.folders) > 1 and _n_runs(studies) > 1:
        log.info("Each run gets a report of its own; %s compares them in one.", option("merge", True))
    varied = Varied(request.vary, names.parameters) if request.vary else None
    return [
        _report(named_by_level(study), request, control, varied and varied.for_study(study, studies))
        for study in studies
    ]


def _n_runs(studies: Sequence[Study]) -> int:
    """The levels of a run share its name."""
    return len({study.manifest.name for study in studies})


def _check(request: Request) -> None:
    method = request.method
    if not 1e-9 <= method.alpha < 1:
        raise InputError(f"alpha cannot be {method.alpha:g}: expected a number between 1e-9 and 1, such as 0.05")
    if method.test == "bayes" and method.alpha > 0.5:
        raise InputError(f"alpha cannot be {method.alpha:g} with {option('test', 'bayes')}: expected at most 0.5")
    if method.rope is not None and method.test != "bayes":
        raise InputError(f"{option('rope')} is for {option('test', 'bayes')}; add that, or leave it out")
    if method.rope is not None and not 0 <= method.rope < float("inf"):
        raise InputError(f"{option('rope')} cannot be {method.rope:g}: expected 0 or more, such as 0.01 for one point")


def _chosen(studies: list[Study], request: Request, names: Names, control: str | None) -> list[Study]:
    """The studies cut down to the chosen data sets and learners, without those left empty."""
    datasets = names.datasets(request.datasets)
    learners = names.learners(request.learners)
    if learners and control and control not in learners:
        learners.insert(0, control)
    parts = [study.subset(datasets, learners) for study in studies]
    if datasets:  # Then it is no news that published figures on others are left out.
        parts = [replace(part, notes=()) for part in parts]
    if datasets or learners:
        parts = [part for part in parts if part.manifest.slots or part.published]
        if not parts:
            raise InputError("no run has both the chosen data sets and the chosen learners")
    return parts


def _report(study: Study, request: Request, control: str | None, varied: Varied | None) -> Report:
    """A run without test folds gets no comparisons."""
    method = replace(request.method, control=control if control in study.manifest.learners else None)
    metrics = list(dict.fromkeys(request.metrics or study.manifest.metrics))
    if not (metrics and (study.fold_slots or study.published)):
        return Report(study, [])
    if (method.rope or 0) >= 0.5 and any(study.metric(metric).is_share for metric in metrics):
        raise InputError(f"{option('rope')} cannot be {method.rope:g} for a share: give one point as 0.01")
    if method.missing == "hide":
        finished = {dataset for metric in metrics for dataset in compare(study, metric, method).ranked_on}
        study = study.subset([dataset for dataset in study.manifest.datasets if dataset in finished])
    if request.order == "rank":
        ranked = list(compare(study, metrics[0], method).average_ranks.index)
        study = study.subset(learners=list(dict.fromkeys([*ranked, *study.manifest.learners])))
    return Report(study, [compare(study, metric, method) for metric in metrics], varied)


def _document(reports: Sequence[Report], blocks: Sequence[Block], outputs: Outputs) -> str:
    link = None
    if outputs.figures:
        start = outputs.document.parent if outputs.document else Path()
        link = relative_path(outputs.figures, start)
    if outputs.style == "html":
        from mlrules.report.formats.html import to_html

        return to_html(reports)
    if outputs.style == "json":
        return to_json(reports)
    if outputs.style == "markdown":
        return to_markdown(blocks, link)
    if outputs.style == "latex":
        return to_latex(blocks, link)
    return to_text(blocks)


def input_files(folders: Sequence[Path], published: Path | None) -> Iterator[Path]:
    """The files that the report may read, which no output must replace."""
    for folder in folders:
        for pattern in ("run.json", "scores.csv", "units/*"):
            yield from folder.glob(pattern)
            yield from folder.glob(f"*/{pattern}")
    if published:
        yield published


def _write_parts(blocks: Sequence[Block], outputs: Outputs, inputs: list[Path]) -> None:
    """The tables and the figures. With both, each figure also gets a fragment beside it."""
    pictures = [block for block in blocks if isinstance(block, Picture)] if outputs.figures else []
    grids = [block for block in blocks if isinstance(block, Grid) and block.name] if outputs.tables else []
    fragments = {}
    figures: list[Path] = []
    if outputs.tables:
        for grid in grids:
            fragments[outputs.tables / f"{file_name(grid.name)}.tex"] = table_fragment(
                grid, outputs.column, outputs.page
            )
    if outputs.figures:
        from mlrules.report.figures.drawing import figure_files, save

        for picture in pictures:
            figures += figure_files(picture, outputs.figures).values()
            if outputs.tables:
                path = outputs.figures / f"{file_name(picture.name)}-figure.tex"
                fragments[path] = figure_fragment(picture, is_wide=outputs.column.width >= outputs.page.width)
    for path in [*figures, *fragments]:
        check_output(path, inputs, outputs.force)

    for path, text in fragments.items():
        write_output(path, text)
    if outputs.tables:
        log.info("Wrote %s to %s, each ready for \\input.", count(len(grids), "table"), outputs.tables)
    if outputs.figures:
        for picture in pictures:
            save(picture, outputs.figures, outputs.column)
        log.info("Wrote %s to %s.", count(len(pictures), "figure"), outputs.figures)
