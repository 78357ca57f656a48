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
_SUFFIXES: dict[Dependence, str] = {"full": "label_only", "partial": "mixed", "independent": "instance_only"}


def dependence(body: Body) -> Dependence:
    """Whether a body tests only labels, some, or none."""
    kinds = {condition.on_label for condition in body}
    return "independent" if True not in kinds else "partial" if False in kinds else "full"


def statistics(rules: Iterable[AnyRule], n_labels: int) -> dict[str, float]:
    """Columns 4 to 13 of Tables 5 and 6, and Table 7's total. A share of nothing is NaN."""
    rules = [rule for rule in rules if rule.body]
    conditions = [condition for rule in rules for condition in rule.body]
    by_label: dict[int, set[Dependence]] = {}
    for rule in rules:
        for label in rule.head_labels(n_labels):
            by_label.setdefault(label, set()).add(dependence(rule.body))
    of_rules = Counter(dependence(rule.body) for rule in rules)
    of_sets = Counter(kinds.pop() if len(kinds) == 1 else "partial" for kinds in by_label.values())
    return {
        "rules_per_label": len(rules) / n_labels,
        "conditions_per_rule": _ratio(len(conditions), len(rules)),
        "conditions_per_label": len(conditions) / n_labels,
        "share_label_conditions": _ratio(sum(condition.on_label for condition in conditions), len(conditions)),
        **{f"share_rules_{name}": _ratio(of_rules[kind], len(rules)) for kind, name in _SUFFIXES.items()},
        **{f"share_rulesets_{name}": _ratio(of_sets[kind], len(by_label)) for kind, name in _SUFFIXES.items()},
        "total_rules": len(rules),
    }


def _ratio(part: int, whole: int) -> float:
    return part / whole if whole else math.nan


def analyze(model: RuleModel) -> dict[str, dict[str, float]]:
    """The statistics of the whole model under "all" and, if it is stacked, of its "base" and "stacked" lists."""
    parts: dict[str, Iterable[AnyRule]] = {"all": model.all_rules()}
    if isinstance(model, StackedModel):
        parts["base"] = [rule for rule_list in model.base for rule in rule_list]
        parts["stacked"] = [rule for rule_list in model.stacked for rule in rule_list]
    return {name: statistics(rules, len(model.labels)) for name, rules in parts.items()}


def dependency_counts(model: RuleModel) -> dict[str, np.ndarray]:
    """For "full" and "partial" rules: how many have the row's label in the head and the column's in the body."""
    n = len(model.labels)
    counts = {"full": np.zeros((n, n), np.int32), "partial": np.zeros((n, n), np.int32)}
    for rule in model.all_rules():
        for tested in {condition.index for condition in rule.body if condition.on_label}:
            counts[dependence(rule.body)][list(rule.head_labels(n)), tested] += 1
    return counts
