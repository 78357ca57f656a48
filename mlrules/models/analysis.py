"""How much a rule model leans on labels (section 6.3 of the rules paper).

As in the paper's tables, rules with an empty body are not counted.
"""

import math
from collections import Counter
from collections.abc import Iterable
from typing import Literal

import numpy as np

from mlrules.models.per_label import StackedModel
from mlrules.models.rule import AnyRule, Body, RuleModel

Dependence = Literal["full", "partial", "independent"]
_SUFFIXES: dict[Dependence, str] = {
    "full": "label_only",
    "partial": "mixed",
    "independent": "instance_only",
}


def dependence(body: Body) -> Dependence:
    """Whether a body tests only labels, some, or none."""
    label_conditions = [condition for condition in body if condition.on_label]
    if not label_conditions:
        return "independent"
    if len(label_conditions) < len(body):
        return "partial"
    return "full"


def statistics(rules: Iterable[AnyRule], n_labels: int) -> dict[str, float]:
    """Columns 4 to 13 of Tables 5 and 6, and Table 7's total. A share of nothing is NaN."""
    rules = [rule for rule in rules if rule.body]
    conditions = [condition for rule in rules for condition in rule.body]
    label_conditions = [condition for condition in conditions if condition.on_label]
    figures = {
        "rules_per_label": len(rules) / n_labels,
        "conditions_per_rule": _ratio(len(conditions), len(rules)),
        "conditions_per_label": len(conditions) / n_labels,
        "share_label_conditions": _ratio(len(label_conditions), len(conditions)),
    }
    of_rules = Counter(dependence(rule.body) for rule in rules)
    for kind, suffix in _SUFFIXES.items():
        figures[f"share_rules_{suffix}"] = _ratio(of_rules[kind], of_rules.total())
    of_rule_sets = _count_rule_sets(rules, n_labels)
    for kind, suffix in _SUFFIXES.items():
        figures[f"share_rulesets_{suffix}"] = _ratio(of_rule_sets[kind], of_rule_sets.total())
    figures["total_rules"] = len(rules)
    return figures


def _count_rule_sets(rules: Iterable[AnyRule], n_labels: int) -> Counter[Dependence]:
    """How many labels have each dependence. One with rules of several kinds is "partial"."""
    by_label: dict[int, set[Dependence]] = {}
    for rule in rules:
        kind = dependence(rule.body)
        for label in rule.head_labels(n_labels):
            by_label.setdefault(label, set()).add(kind)
    return Counter(kinds.pop() if len(kinds) == 1 else "partial" for kinds in by_label.values())


def _ratio(part: int, whole: int) -> float:
    return part / whole if whole else math.nan


def analyze(model: RuleModel) -> dict[str, dict[str, float]]:
    """The statistics of "all" rules and, in a stacked model, of the "base" and "stacked" ones."""
    parts: dict[str, Iterable[AnyRule]] = {"all": model.all_rules()}
    if isinstance(model, StackedModel):
        parts["base"] = [rule for rule_list in model.base for rule in rule_list]
        parts["stacked"] = [rule for rule_list in model.stacked for rule in rule_list]
    return {name: statistics(rules, len(model.labels)) for name, rules in parts.items()}


def dependency_counts(model: RuleModel) -> dict[str, np.ndarray]:
    """A matrix of labels × labels each for the "full" and the "partial" rules.

    A cell counts the rules with the row's label in the head and the column's in the body.
    """
    n_labels = len(model.labels)
    counts = {kind: np.zeros((n_labels, n_labels), np.int32) for kind in ("full", "partial")}
    for rule in model.all_rules():
        tested_labels = {condition.index for condition in rule.body if condition.on_label}
        for tested in tested_labels:
            heads = list(rule.head_labels(n_labels))
            counts[dependence(rule.body)][heads, tested] += 1
    return counts
