"""Figures from the literature, read from a table with the columns dataset, learner, metric and value."""

import math
import re
from dataclasses import replace
from pathlib import Path

import numpy as np

from mlrules.base.errors import InputError, listing, place
from mlrules.base.text import count, from_cell
from mlrules.metrics import get_metric
from mlrules.metrics.custom import is_custom
from mlrules.reading.formats.choice import read_source
from mlrules.reading.source import Source
from mlrules.report.document import PUBLISHED_MARK
from mlrules.report.study.loading import Published, Study
from mlrules.store import LearnerInfo

PUBLISHED_LEGEND = f"{PUBLISHED_MARK} marks published figures, made with their authors' own splits and settings."
_COLUMNS = ("dataset", "learner", "metric", "value")


def _simplified(name: str) -> str:
    """Papers write CAL500 for cal500, and tmc2007_500 for tmc2007-500."""
    return re.sub(r"[\s_-]", "", name).casefold()


def read_published(path: Path) -> Published:
    """All the file's figures. A blank value is a run that did not finish."""
    with place(path):
        source = read_source(path)
        columns = _find_columns(source)
        names = [source.cells(columns[name]).strings() for name in _COLUMNS[:-1]]
        values = _read_values(source, columns["value"])
        figures: Published = {}
        spellings: dict[tuple[str, str], str] = {}
        for row, (dataset, learner, metric, value) in enumerate(zip(*names, values.tolist(), strict=True)):
            with place(source.where(row)):
                if not (dataset and learner and metric):
                    raise InputError("a data set, a learner and a metric are needed; fill them in")
                dataset = spellings.setdefault(("dataset", _simplified(dataset)), from_cell(dataset))
                learner = spellings.setdefault(("learner", learner.casefold()), from_cell(learner))
                metric = metric if is_custom(metric) else re.sub(r"[\s-]+", "_", metric.lower())
                _check_range(metric, value)
                if not math.isnan(value) and figures.setdefault((dataset, learner, metric), value) != value:
                    raise InputError(f"{learner} on {dataset} has another value for {metric} above; keep one")
    return figures


def _find_columns(source: Source) -> dict[str, str]:
    """The file's own spelling of each column."""
    found = {_simplified(name): name for name in source.names}
    if absent := [name for name in _COLUMNS if name not in found]:
        raise InputError(f"expected the columns {','.join(_COLUMNS)}, but {listing(absent)} is not among them")
    if repeated := [name for name in source.repeated if _simplified(name) in _COLUMNS]:
        raise InputError(f"there are several columns named {listing(repeated)}; keep one")
    return found


def _read_values(source: Source, column: str) -> np.ndarray:
    cells = source.cells(column)
    readings = cells.as_numbers
    if readings.units is not None:
        units = listing(sorted(set(readings.units) - {""}))
        raise InputError(f"the values are given in {units}; write 65.3% as 0.653")
    for row, cell in enumerate(cells.strings()):
        if cell.startswith("#"):
            raise InputError(
                f"{source.where(row)}: {cell!r} is a spreadsheet's error; give the value, or leave it blank"
            )
    if not readings.is_readable.all():
        row = cells.first_row(~readings.is_readable)
        raise InputError(f"{source.where(row)}: {cells.cell(row)!r} is not a number; give the mean alone")
    if source.usual_style in readings.fitting:
        return cells.spread(readings.by_style[source.usual_style])
    candidates = [readings.by_style[style] for style in readings.fitting]
    if not candidates or not np.array_equal(candidates[0], candidates[-1]):
        raise InputError("cannot tell whether the point or the comma is the decimal mark; use the point throughout")
    return cells.spread(candidates[0])


def _check_range(name: str, value: float) -> None:
    if get_metric(name).is_share and (value < 0 or value > 1):
        raise InputError(f"{name} lies between 0 and 1, so it cannot be {value:g}; write percentages as fractions")
    if not is_custom(name) and value < 0:
        raise InputError(f"{name} cannot be negative, as {value:g} is")


def with_published(study: Study, figures: Published) -> Study:
    """The study with a marked learner for each method that has figures on its data sets.

    Of several levels, only the one with the most to learn from is compared with them.
    """
    if study.level != study.levels[0]:
        return study
    ours = {_simplified(name): name for name in study.manifest.datasets}
    learners = dict(study.manifest.learners)
    taken = {*learners, *map(study.title, learners)}
    published = {}
    for (dataset, method, metric), value in figures.items():
        if _simplified(dataset) in ours:
            name = method + PUBLISHED_MARK if method in taken else method
            learners[name] = LearnerInfo(method + PUBLISHED_MARK)
            published[ours[_simplified(dataset)], name, metric] = value
    others = dict.fromkeys(dataset for dataset, _, _ in figures if _simplified(dataset) not in ours)
    notes = study.notes
    if others:
        notes += (f"Published figures on {count(len(others), 'other data set')} are left out: {listing(others)}.",)
    return replace(study.with_manifest(learners=learners), published=published, notes=notes)
