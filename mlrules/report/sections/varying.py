"""A metric against one parameter of a grid, or against a run's levels."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import msgspec

from mlrules.base.errors import InputError, listing, unknown
from mlrules.base.remedies import option
from mlrules.base.text import count
from mlrules.report.document import MISSING, Cell, Grid, Picture
from mlrules.report.sections.caveats import caption_caveats
from mlrules.report.sections.pictures import axis_title, picture
from mlrules.report.sections.score_tables import subject
from mlrules.report.statistics.comparison import Comparison, cell_means
from mlrules.report.study.levels import along, name_at, other_axis
from mlrules.report.study.loading import Study
from mlrules.store import FULL, LEVEL_COLUMNS, LearnerInfo

Line = dict[Any, str]  # Learners that differ only in the parameter, by its value.
_AXIS_TITLES = {"train_share": "share of the training rows", "missing_labels": "share of the labels that are missing"}


class Varied(NamedTuple):
    """The parameter to draw the metrics against."""

    parameter: str
    display_names: Mapping[str, str]  # Of any parameters.
    levels: Mapping[float, Study] = {}  # If the parameter is train_share or missing_labels: the studies at its values.

    def for_study(self, study: Study, studies: Sequence[Study]) -> "Varied":
        """A curve over levels is drawn once, in the report on the first of them."""
        if self.parameter not in LEVEL_COLUMNS:
            return self
        levels = along(self.parameter, study, studies)
        is_first = len(levels) > 1 and next(iter(levels.values())) is study
        return self._replace(levels=levels) if is_first else self

    def shown(self, path: str) -> str:
        name = path.rpartition(".")[2]
        return self.display_names.get(name, name)


class _Family(NamedTuple):
    """What the learners on one line have in common."""

    estimator: str
    settings: tuple[tuple[str, Any], ...]


def _flattened(params: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    """Each setting under its path, such as base_estimator.C. A nested learner's value is its name."""
    flat = {}
    for name, value in params.items():
        if isinstance(value, dict) and "learner" in value and name != "tune":
            flat[prefix + name] = str(value["learner"]).rpartition(".")[2]
            flat |= _flattened(value.get("params", {}), f"{prefix}{name}.")
        else:
            flat[prefix + name] = str(value) if isinstance(value, dict | list) else value
    return flat


def _lines_by_path(learners: dict[str, LearnerInfo]) -> dict[str, dict[_Family, Line]]:
    """For each setting that varies, the groups of learners that differ in nothing else."""
    by_path: dict[str, dict[_Family, Line]] = {}
    for learner, info in learners.items():
        settings = _flattened(info.params)
        for path, value in settings.items():
            others = tuple(sorted((key, other) for key, other in settings.items() if key != path))
            by_path.setdefault(path, {}).setdefault(_Family(info.estimator, others), {})[value] = learner
    varied = {}
    for path, lines in by_path.items():
        if longer := {family: line for family, line in lines.items() if len(line) > 1}:
            varied[path] = longer
    return varied


def find_lines(study: Study, varied: Varied) -> dict[str, Line]:
    """The lines of the figure, by their titles. The parameter may leave out the start of its path."""
    by_path = _lines_by_path(study.manifest.learners)
    wanted = varied.parameter.replace("__", ".")
    paths = [path for path in by_path if path == wanted or path.endswith(f".{wanted}")]
    lines = [(family, line) for path in paths for family, line in by_path[path].items()]
    titles = _line_titles(study, lines, varied)
    return dict(zip(titles, (line for _, line in lines), strict=True))


def check_varies(studies: Sequence[Study], parameter: str) -> None:
    if any(find_lines(study, Varied(parameter, {})) for study in studies):
        return
    if parameter in LEVEL_COLUMNS:
        if any(len(along(parameter, study, studies)) > 1 for study in studies):
            return
        raise InputError(f"{option('vary', parameter)}: it does not vary; list its values in the config's evaluation")
    paths = [axis for axis in LEVEL_COLUMNS if len({study.level.of(axis) for study in studies}) > 1]
    paths += [path for study in studies for path in _lines_by_path(study.manifest.learners)]
    if not paths:
        raise InputError(f"{option('vary', parameter)}: no parameter varies; list its values in the config's params")
    raise unknown("varied parameter", parameter, [path.rpartition(".")[2] for path in paths])


def _line_titles(study: Study, lines: list[tuple[_Family, Line]], varied: Varied) -> list[str]:
    """The name of each line's grid, and the settings that tell it from that grid's other lines."""
    stems = []
    for _, line in lines:
        names = dict.fromkeys(study.manifest.learners[learner].grid_title for learner in line.values())
        stems.append(listing(names, 3))
    titles = []
    for stem, (family, _) in zip(stems, lines, strict=True):
        siblings = [other for other_stem, (other, _) in zip(stems, lines, strict=True) if other_stem == stem]
        telling = [setting for setting in family.settings if any(setting not in other.settings for other in siblings)]
        parts = [f"{varied.shown(path)}={value}" for path, value in telling]
        if len(set(stems)) > 1 or not parts:
            parts.insert(0, stem)
        titles.append(", ".join(parts))
    return titles


def _in_order(values: list[Any]) -> list[Any]:
    """Numbers rise, and anything else follows in the config's order."""
    numbers = [value for value in values if isinstance(value, int | float) and not isinstance(value, bool)]
    return sorted(numbers) + [value for value in values if value not in numbers]


def vary_blocks(study: Study, comparison: Comparison, varied: Varied) -> Iterator[Grid | Picture]:
    """A table and a figure of the means over the data sets that all these learners finished.

    A control from outside the grids is a level to compare the lines with.
    """
    if varied.levels:
        yield from _level_blocks(study, comparison, varied)
        return
    lines = find_lines(study, varied)
    learners = list(dict.fromkeys(learner for line in lines.values() for learner in line.values()))
    outsiders = [name for name in comparison.means if name == comparison.method.control and name not in learners]
    finished = comparison.exact_means[learners + outsiders].dropna(axis=1, how="all").dropna()
    if finished.filter(learners).empty:
        return
    style, metric = comparison.method.style, comparison.metric
    means = finished.mean()
    curves = {
        title: {value: means[learner] for value, learner in line.items() if learner in means}
        for title, line in lines.items()
    }
    levels = {study.title(learner): means[learner] for learner in outsiders if learner in means}
    values = _in_order(list(dict.fromkeys(value for curve in curves.values() for value in curve)))
    rows = []
    for value in values:
        cells = [Cell(style.number(curve[value], metric) if value in curve else MISSING) for curve in curves.values()]
        cells += [Cell(style.number(level, metric)) for level in levels.values()]
        rows.append([Cell(str(value)), *cells])
    where = f"on {finished.index[0]}" if len(finished) == 1 else f"as the mean over {count(len(finished), 'data set')}"
    name = f"{study.manifest.name}-{comparison.name}-by-{varied.parameter}"
    parameter = varied.shown(varied.parameter)
    grids = listing(dict.fromkeys(study.manifest.learners[learner].grid_title for learner in learners), 4)
    caption = f"{subject(comparison)} of {grids} against {parameter}, {where}."
    if levels:
        caption += f" {listing(levels)} is shown for comparison."
    caption = " ".join([caption, *caption_caveats(study, finished.columns, finished.index)])
    yield Grid([parameter, *curves, *levels], rows, name=name, caption=caption)
    scaled = {title: {x: style.scale(metric) * y for x, y in curve.items()} for title, curve in curves.items()}
    heights = {title: style.scale(metric) * level for title, level in levels.items()}
    yield picture(name, caption, "curves.against_parameter", scaled, heights, values, parameter, axis_title(comparison))


def _level_blocks(study: Study, comparison: Comparison, varied: Varied) -> Iterator[Grid | Picture]:
    """For each data set, a table and a figure of each learner's mean and spread over the folds at each level."""
    style, metric, axis = comparison.method.style, comparison.metric, varied.parameter
    scale = style.scale(metric)
    summaries = {value: cell_means(varied.levels[value], comparison.name) for value in sorted(varied.levels)}
    first = next(iter(varied.levels.values()))
    fixed = replace(first, level=msgspec.structs.replace(first.level, **{axis: FULL.of(axis)}))
    stem = name_at(fixed, [] if fixed.level == FULL else [other_axis(axis)])
    for dataset in study.manifest.datasets:
        curves: dict[str, dict[float, float]] = {}
        spreads: dict[str, dict[float, float]] = {}
        rows = []
        for learner in study.manifest.learners:
            title = study.title(learner)
            cells = []
            for value, summary in summaries.items():
                mean, spread = (frame.get(learner, {}).get(dataset, math.nan) for frame in summary)
                if math.isnan(mean):
                    cells.append(Cell(MISSING))
                    continue
                curves.setdefault(title, {})[value] = scale * mean
                spreads.setdefault(title, {})[value] = scale * spread
                shown_spread = style.number(spread, metric) if style.spread and not math.isnan(spread) else ""
                cells.append(Cell(style.number(mean, metric), spread=shown_spread))
            if title in curves:
                rows.append([Cell(title), *cells])
        if not rows:
            continue
        name = f"{stem}-{dataset}-{comparison.name}-by-{axis}"
        opening = f"{subject(comparison)} on {dataset} against the {_AXIS_TITLES[axis]}, on the same test rows."
        caption = " ".join([opening, *caption_caveats(fixed, study.manifest.learners, [dataset])])
        yield Grid(["Learner", *(f"{100 * value:g}%" for value in summaries)], rows, name=name, caption=caption)
        if any(not math.isnan(spread) for of_curve in spreads.values() for spread in of_curve.values()):
            caption += " Bands reach one standard deviation over the folds to either side."
        titles = _AXIS_TITLES[axis], axis_title(comparison)
        yield picture(name, caption, "curves.against_parameter", curves, {}, list(summaries), *titles, spreads)
