"""The part of a report that is about the models themselves."""

import math
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from mlrules.models.analysis import analyze, dependency_counts
from mlrules.models.rule import RuleModel
from mlrules.report.document import MISSING, Block, Cell, Grid, Heading, Paragraph
from mlrules.report.study import Study
from mlrules.store import WHOLE

# Numbered as in the rules paper's Tables 5 and 6.
COLUMNS = {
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
LEGEND = (
    "(4) rules per label, (5) conditions per rule, (6) conditions per label. In percent: (7) conditions on labels; "
    "rules that test (8) only labels, (9) labels and features, (10) only features; labels whose rules test "
    "(11) only labels, (12) both, (13) only features. Rules with an empty body are not counted."
)


def rule_models(study: Study, also_folds: bool = False) -> dict[tuple[str, str], RuleModel]:
    """Those fitted on all rows; with `also_folds`, a first fold's where there is none."""
    cells = dict.fromkeys((s.dataset, s.learner) for s in study.manifest.slots if also_folds or s.fold == WHOLE)
    return {cell: model for cell in cells if isinstance(model := study.example_model(*cell)[0], RuleModel)}


def statistic_text(name: str, value: float) -> str:
    if math.isnan(value):
        return MISSING
    if name.startswith("share"):
        return f"{100 * value:.1f}"
    return f"{value:.0f}" if name == "total_rules" else f"{value:.2f}"


def model_blocks(study: Study, also_folds: bool = False) -> Iterator[Block]:
    models = rule_models(study, also_folds)
    if not models:
        return
    analyses = {(dataset, study.title(learner)): analyze(model) for (dataset, learner), model in models.items()}
    names, numbers = list(COLUMNS.values()), [f"({number})" for number in COLUMNS]

    def cells(values: Mapping[str, float], wanted: list[str]) -> list[Cell]:
        return [Cell(statistic_text(name, values[name])) for name in wanted]

    yield Heading("Rule model statistics")
    yield Paragraph(f"Of the models fitted on {study.example_model(*next(iter(models)))[1]}. {LEGEND}")
    rows = [[*map(Cell, cell), *cells(parts["all"], [*names, "total_rules"])] for cell, parts in analyses.items()]
    yield Grid(["Data set", "Learner", *numbers, "Rules"], rows, 2)
    rows = [
        [*map(Cell, cell), *cells(parts["base"], names[:3]), *cells(parts["stacked"], names)]
        for cell, parts in analyses.items()
        if "base" in parts
    ]
    if rows:
        yield Heading("Stacked models, stage by stage", 3)
        yield Paragraph("(1) to (3) are (4) to (6) for the first stage; the other columns are for the stacked lists.")
        yield Grid(["Data set", "Learner", "(1)", "(2)", "(3)", *numbers], rows, 2)


def models_as_json(study: Study) -> dict[str, dict[str, Any]]:
    described: dict[str, dict[str, Any]] = {}
    for (dataset, learner), model in rule_models(study).items():
        dependencies = [
            {"head": model.labels[head], "body": model.labels[body], "kind": kind, "rules": int(counts[head, body])}
            for kind, counts in dependency_counts(model).items()
            for head, body in np.argwhere(counts)
        ]
        described.setdefault(dataset, {})[learner] = {"statistics": analyze(model), "dependencies": dependencies}
    return described
