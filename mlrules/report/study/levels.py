"""The levels of a run. They share their test rows, so each is a study of its own and none is pooled with another."""

from collections.abc import Sequence
from dataclasses import replace

from mlrules.report.study.loading import Study
from mlrules.report.study.merging import merge
from mlrules.store import FULL, LEVEL_COLUMNS, Level


def merge_each_level(studies: Sequence[Study], metrics: Sequence[str]) -> list[Study]:
    """A study for each level. A run without levels joins the others where they learn from everything."""
    by_level: dict[Level, list[Study]] = {}
    for study in studies:
        by_level.setdefault(study.level, []).append(study)
    if list(by_level) == [FULL]:
        return [merge(studies, metrics)]
    levels = tuple(sorted(by_level, key=Level.hardness))
    return [replace(merge(by_level[level], metrics), level=level, levels=levels) for level in levels]


def named_by_level(study: Study) -> Study:
    """With its level in its name, which tells its heading, files and labels from those of the other levels.

    The first keeps the run's name, so that a paper's tables are still rewritten after levels have been added.
    """
    if study.level == study.levels[0]:
        return study
    used = [axis for axis in LEVEL_COLUMNS if any(level.of(axis) != FULL.of(axis) for level in study.levels)]
    return study.with_manifest(name=name_at(study, used))


def name_at(study: Study, axes: Sequence[str]) -> str:
    """Such as "curve-train_share-0.5", which needs no change to be a file's name."""
    return "-".join([study.manifest.name, *(study.level.describe([axis]).replace("=", "-") for axis in axes)])


def level_caveat(level: Level) -> list[str]:
    """A sentence on what the learners were given, unless that was everything."""
    parts = []
    if level.train_share < 1:
        parts.append(f"only {100 * level.train_share:g}% of the training rows are used")
    if level.missing_labels:
        parts.append(f"{100 * level.missing_labels:g}% of the present training labels are marked absent")
    return [f"Here {', and '.join(parts)}."] if parts else []


def other_axis(axis: str) -> str:
    [other] = set(LEVEL_COLUMNS) - {axis}
    return other


def along(axis: str, study: Study, studies: Sequence[Study]) -> dict[float, Study]:
    """The levels of this study's run that differ from it in `axis` alone, by their values."""
    other = other_axis(axis)
    return {
        sibling.level.of(axis): sibling
        for sibling in studies
        if sibling.fold_slots
        and sibling.manifest.name == study.manifest.name
        and sibling.level.of(other) == study.level.of(other)
    }
