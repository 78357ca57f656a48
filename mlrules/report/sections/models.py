"""The part of a report that is about the models themselves."""

import math
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from mlrules.base.errors import listing
from mlrules.models.analysis import analyze, as_rule_model, dependency_counts
from mlrules.models.model import Model
from mlrules.models.rule import RuleModel
from mlrules.models.tree import TreeModel
from mlrules.report.document import MISSING, Block, Cell, Grid, Heading
from mlrules.report.study.loading import Study
from mlrules.store import WHOLE

# Numbered as in the rules paper's Tables 5 and 6.
STATISTICS = {
    4: "rules_per_label",
    5: "conditions_per_rule",
    6: "conditions_per_label",
    7: "share_label_conditions",
    8: "share_rules_label_only",
    9: "share_rules_mixed",
    10: "share_rules_instance_only",
    11: "share_rulesets_label_only",
    12: "share_rulesets_mixed",
    13: "share_rulesets_instance_only",
}
SIZE_STATISTICS = [STATISTICS[number] for number in (4, 5, 6)]
_HEADINGS = [
    "Rules per label",
    "Conditions per rule",
    "Conditions per label",
    "Label conditions",
    "Label-only rules",
    "Mixed rules",
    "Feature-only rules",
    "Label-only lists",
    "Mixed lists",
    "Feature-only lists",
]
LEGEND = (
    "(4) rules per label, (5) conditions per rule, (6) conditions per label. In percent: (7) conditions on labels; "
    "rules that test (8) only labels, (9) labels and features, (10) only features; labels whose rules test "
    "(11) only labels, (12) both, (13) only features or nothing. "
    "Rules with an empty body are not counted."
)


def rule_models(study: Study, also_folds: bool = False) -> dict[tuple[str, str], RuleModel]:
    """The rule models fitted on all rows, by data set and learner.

    With `also_folds`, the first fold's model stands in where there is none.
    """
    models = {}
    for slot in study.manifest.slots:
        is_wanted = also_folds or slot.fold == WHOLE
        if is_wanted and (model := as_rule_model(study.example_model(slot.dataset, slot.learner).model)):
            models[slot.dataset, slot.learner] = model
    return models


def why_no_model(study: Study, dataset: str, learner: str) -> str:
    """For a learner that has no model to show on this data set."""
    title = study.title(learner)
    if learner in study.published_learners:
        return f"The figures of {title} are published ones, so there is no model."
    slots = [slot for slot in study.manifest.slots if (slot.dataset, slot.learner) == (dataset, learner)]
    if not slots:
        return f"{title} was not run on {dataset}."
    first = min(slots, key=lambda slot: slot.fold)
    for failure in study.manifest.failures:
        if failure.slot == first:
            return f"{title} failed on {dataset}: {failure.message}"
    if study.first_unit([first]) is None:
        return f"The results folder lacks this fit of {title} on {dataset}: it is unfinished, or its file is gone."
    return f"{title} has no model to read: a run keeps rules and single trees, but no forest or outside estimator."


def why_no_plot(model: Model) -> str:
    """For a model that has no picture of its labels."""
    if isinstance(model, TreeModel):
        return "There is no plot of a label hierarchy, since this tree uses none."
    return "There is no plot of label dependencies, since no rule of this model tests a label."


def why_no_size(study: Study) -> str:
    """Names the learners that a plot against the models' size leaves out, if there are any."""
    with_size = {*study.values("n_conditions").learner, *study.values("n_splits").learner}
    titles = [study.title(learner) for learner in study.manifest.learners if learner not in with_size]
    if not titles:
        return ""
    return f"Without a count of conditions or splits, and so in no plot against size: {listing(titles, len(titles))}."


def statistic_text(name: str, value: float) -> str:
    """The value as a table shows it, with shares in percent."""
    if math.isnan(value):
        return MISSING
    if name.startswith("share"):
        return f"{100 * value:.1f}"
    return f"{value:.0f}" if name == "total_rules" else f"{value:.2f}"


def _cells(values: Mapping[str, float], names: list[str]) -> list[Cell]:
    return [Cell(statistic_text(name, values[name])) for name in names]


def model_blocks(study: Study, also_folds: bool = False) -> Iterator[Block]:
    """A table of the rule models' statistics, and one for the stages of the stacked models."""
    models = rule_models(study, also_folds)
    if not models:
        return
    names = list(STATISTICS.values())
    whole_rows = []
    stage_rows = []
    for (dataset, learner), model in models.items():
        parts = analyze(model)
        titles = [Cell(dataset), Cell(study.title(learner))]
        whole_rows.append(titles + _cells(parts["all"], [*names, "total_rules"]))
        if "base" in parts:
            first_stage = _cells(parts["base"], SIZE_STATISTICS)
            stage_rows.append(titles + first_stage + _cells(parts["stacked"], names))

    numbers = [f"({number}) {heading}" for number, heading in zip(STATISTICS, _HEADINGS, strict=True)]
    dataset, learner = next(iter(models))
    fitted_on = study.example_model(dataset, learner).fitted_on
    yield Heading("Rule model statistics")
    caption = f"Statistics of the rule models fitted on {fitted_on}, without rules that can never act. {LEGEND}"
    name = f"{study.manifest.name}-models"
    yield Grid(["Data set", "Learner", *numbers, "Rules"], whole_rows, n_names=2, name=name, caption=caption)
    if stage_rows:
        yield Heading("Stacked models, stage by stage", 3)
        header = ["Data set", "Learner", *(f"({n}) {heading}" for n, heading in enumerate(_HEADINGS[:3], 1)), *numbers]
        brief = "The stacked models: (1) to (3) are for the first stage, and the other columns for the stacked lists."
        yield Grid(header, stage_rows, n_names=2, name=f"{name}-stages", caption=f"{brief} {LEGEND}", brief=brief)


def models_as_json(study: Study) -> dict[str, dict[str, Any]]:
    """Each rule model's statistics and label dependencies, by data set and then by learner."""
    described: dict[str, dict[str, Any]] = {}
    for (dataset, learner), model in rule_models(study).items():
        dependencies = [
            {"head": model.labels[head], "body": model.labels[body], "kind": kind, "rules": int(counts[head, body])}
            for kind, counts in dependency_counts(model).items()
            for head, body in np.argwhere(counts)
        ]
        described.setdefault(dataset, {})[learner] = {"statistics": analyze(model), "dependencies": dependencies}
    return described
