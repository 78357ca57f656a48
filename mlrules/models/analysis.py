"""How much a rule model leans on labels (section 6.3 of the rules paper).

As in the paper's tables, rules with an empty body are not counted.
"""

import math
from collections import Counter
from collections.abc import Iterable
from typing import Literal

import numpy as np

from mlrules.models.condition import Body, label_tests
from mlrules.models.lists.per_label import StackedModel
from mlrules.models.model import Model
from mlrules.models.rule import AnyRule, RuleModel

Dependence = Literal["full", "partial", "independent"]
_SUFFIXES: dict[Dependence, str] = {
    "full": "label_only",
    "partial": "mixed",
    "independent": "instance_only",
}


def dependence(body: Body) -> Dependence:
    """Whether a body tests only labels, some, or none."""
    label_conditions = label_tests(body)
    if not label_conditions:
        return "independent"
    if len(label_conditions) < len(body):
        return "partial"
    return "full"


def statistics(rules: Iterable[AnyRule], n_labels: int) -> dict[str, float]:
    """Columns 4 to 13 of Tables 5 and 6, and Table 7's total. A share of nothing is NaN."""
    rules = [rule for rule in rules if rule.body]
    conditions = tuple(condition for rule in rules for condition in rule.body)
    label_conditions = label_tests(conditions)
    figures = {
        "rules_per_label": len(rules) / n_labels,
        "conditions_per_rule": _ratio(len(conditions), len(rules)),
        "conditions_per_label": sum(rule.n_conditions for rule in rules) / n_labels,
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
    """How many labels have each dependence: "partial" with rules of several kinds, "independent" with none."""
    by_label: dict[int, set[Dependence]] = {label: set() for label in range(n_labels)}
    for rule in rules:
        kind = dependence(rule.body)
        for label in rule.head_labels(n_labels):
            by_label[label].add(kind)
    counts: Counter[Dependence] = Counter()
    for kinds in by_label.values():
        if len(kinds) > 1:
            counts["partial"] += 1
        else:
            counts[kinds.pop() if kinds else "independent"] += 1
    return counts


def _ratio(part: int, whole: int) -> float:
    return part / whole if whole else math.nan


def analyze(model: RuleModel, as_learned: bool = False) -> dict[str, dict[str, float]]:
    """The statistics of "all" working rules and, in a stacked model, of the "base" and "stacked" ones.

    With `as_learned`, rules that can never change a label count too, as they do in the paper's tables.
    """
    rules = dict(enumerate(model.all_rules())) if as_learned else model.working_rules()
    parts = {"all": list(rules.values())}
    if isinstance(model, StackedModel):
        n_base_rules = model.n_base_rules
        parts["base"] = [rule for position, rule in rules.items() if position < n_base_rules]
        parts["stacked"] = [rule for position, rule in rules.items() if position >= n_base_rules]
    return {name: statistics(part, len(model.labels)) for name, part in parts.items()}


def dependency_counts(model: RuleModel) -> dict[str, np.ndarray]:
    """A matrix of labels × labels each for the "full" and the "partial" rules.

    A cell counts the rules with the row's label in the head and the column's in the body.
    """
    n_labels = len(model.labels)
    counts = {kind: np.zeros((n_labels, n_labels), np.int32) for kind in ("full", "partial")}
    for rule in model.working_rules().values():
        tested_labels = {test.label for test in label_tests(rule.body)}
        for tested in tested_labels:
            heads = list(rule.head_labels(n_labels))
            counts[dependence(rule.body)][heads, tested] += 1
    return counts


def as_rule_model(model: Model | None) -> RuleModel | None:
    return model if isinstance(model, RuleModel) else None
