"""Completing given rule lists: further rules for the rows that they leave open, and the records.

Throughout, `table` has the training rows with the model's features, of which those of `training` come first.
"""

from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace

from mlrules.data.table import Table
from mlrules.kernels.bits import to_bits
from mlrules.kernels.random import random_stream
from mlrules.learners.ripper.binary_relevance import BinaryRelevance
from mlrules.learners.ripper.covering import Head
from mlrules.learners.ripper.ripper import Ripper
from mlrules.learners.ripper.search import Search
from mlrules.learners.ripper.seco import MultiLabelSeCo
from mlrules.learners.training import Training
from mlrules.models.lists.decision_list import MultiLabelDecisionList
from mlrules.models.lists.per_label import BinaryRelevanceModel
from mlrules.models.rule import Matcher, Rule, RuleList


def list_for_each_label(
    given: Sequence[Rule], table: Table, training: Training, learner: BinaryRelevance | None, seed: int
) -> BinaryRelevanceModel:
    """With a `learner`, RIPPER adds rules before each default."""
    matcher = Matcher(table)
    lists = []
    for label in range(len(training.labels)):
        rules = [rule for rule in given if rule.label == label]
        default = next((rule for rule in rules if not rule.body), Rule((), label, 0))
        if default in rules:
            rules = rules[: rules.index(default)]
        if learner:
            is_open = np.ones(len(table), bool)
            for rule in rules:
                is_open[matcher.by_features(rule.body)] = False
            rules += _exceptions_to(default, is_open, training, learner, seed)
        lists.append(RuleList(tuple(rules), default))
    model = BinaryRelevanceModel(table.features, training.labels, tuple(lists))
    return model.recounted(table, training.Y)


def _exceptions_to(
    default: Rule, is_open: np.ndarray, training: Training, learner: BinaryRelevance, seed: int
) -> list[Rule]:
    """Rules for the open rows that the default gets wrong."""
    is_wrong = is_open & (training.Y[:, default.label] != default.value)
    if not is_wrong.any():
        return []
    search = Search.of(training)
    ripper = Ripper(search, to_bits(is_open), to_bits(is_wrong), learner.settings(), random_stream(seed, default.label))
    bodies = [search.body(candidate.tests) for candidate in ripper.learn()]
    return [Rule(body, default.label, 0 if default.value else 1, is_added=True) for body in bodies]


def decision_list(
    given: Sequence[Rule], table: Table, training: Training, learner: MultiLabelSeCo | None, seed: int
) -> MultiLabelDecisionList:
    """With a `learner`, its covering loop goes on where the given rules end."""
    defaults = tuple(Rule((), label, 0) for label in range(len(training.labels)))
    model = MultiLabelDecisionList(table.features, training.labels, tuple(given), defaults)
    if learner:
        model = replace(model, rules=(*given, *_continuation(model, table, training, learner, seed)))
    return model.recounted(table, training.Y)


def _continuation(
    model: MultiLabelDecisionList, table: Table, training: Training, learner: MultiLabelSeCo, seed: int
) -> list[Rule]:
    covering = learner.covering(training, seed)
    deciders = model.deciders(table)
    for position, rule in enumerate(model.rules):
        decided = to_bits(deciders[:, rule.label] == position)
        covering.apply_head(Head(rule.label, rule.value), decided)
        if rule.stops:
            covering.remove(decided)
    rules = []
    for step in covering.steps():
        body = covering.search.body(step.candidate.tests)
        rules.append(Rule(body, step.head.label, 1 if step.head.value else 0, stops=step.stops, is_added=True))
    return rules
