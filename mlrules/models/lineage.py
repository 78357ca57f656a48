"""Knowing a scored rule again in a later model, so that it keeps its number, and so that a rejected one stays out."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from mlrules.data.names import fold
from mlrules.data.table import Feature
from mlrules.data.words import is_forbidden
from mlrules.models.condition import AnyCondition, Body, Categories, HasLabel, Missing, Words
from mlrules.models.scoreboard import Scoreboard
from mlrules.models.scored_rule import ScoredRule


class Topic(NamedTuple):
    """What a condition is about, wherever its cut lies and whatever else stands in its group."""

    kind: str
    column: str  # Empty for words, which are the same in any text.
    values: frozenset[str] = frozenset()  # Categories, items or words; none for the whole column.

    def takes_in(self, other: "Topic") -> bool:
        """Whether the other has one of its values: a word also inside a phrase, or by way of a prefix."""
        if (self.kind, self.column) != (other.kind, other.column):
            return False
        if self.kind == "words":
            return any(is_forbidden(phrase, self.values) for phrase in other.values)
        return not self.values or not other.values or bool(self.values & other.values)


def topic_of(condition: AnyCondition, features: Sequence[Feature]) -> Topic:
    if isinstance(condition, HasLabel):
        return Topic("label", str(condition.label))
    feature = features[condition.features[0]]
    if isinstance(condition, Words):
        words = [pair[1] for index in condition.words if (pair := features[index].word)]
        if feature.is_item:
            return Topic("items", feature.column, frozenset(map(fold, words)))
        return Topic("words", "", frozenset(words))
    if isinstance(condition, Categories):
        # Of two categories, each says what the other does.
        is_whole = condition.negated or (len(feature.values) == 2 and not feature.has_others)
        values = () if is_whole else (feature.values[value] for value in condition.values)
        return Topic("categories", feature.name, frozenset(values))
    return Topic("blanks" if isinstance(condition, Missing) else "number", feature.name)


def topics_of(body: Body, features: Sequence[Feature]) -> list[Topic]:
    return [topic_of(condition, features) for condition in body]


def recurs_in(topics: Sequence[Topic], others: Sequence[Topic]) -> bool:
    """Whether each topic has its like among the others."""
    return all(any(map(topic.takes_in, others)) for topic in topics)


def likeness(one: Sequence[Topic], other: Sequence[Topic]) -> float:
    """Above 0 if two bodies are about the same things, and the higher the more values they share."""
    if len(one) != len(other) or not (recurs_in(one, other) and recurs_in(other, one)):
        return 0
    return 1 + sum(len(first.values & second.values) for first in one for second in other)


def with_inherited_numbers(
    rules: Sequence[ScoredRule], features: Sequence[Feature], earlier: Scoreboard
) -> list[ScoredRule]:
    """Under each label, a rule takes the number of the earlier one that it is most like, or else has 0.

    `features` are those of the rules, and begin with the earlier model's. A number always stands for one body.
    """
    owners: dict[int, Body] = {}
    numbers: dict[tuple[int, int], int] = {}  # By a rule's position and label.
    for _, number, position, label in sorted(_matches(rules, features, earlier), key=lambda match: -match[0]):
        if (position, label) not in numbers and owners.setdefault(number, rules[position].body) == rules[position].body:
            numbers[position, label] = number
    numbered = []
    for position, rule in enumerate(rules):
        shared = next((numbers[position, label] for label, _ in rule.points if (position, label) in numbers), 0)
        heads: dict[int, list[tuple[int, int]]] = {}
        for label, points in rule.points:
            heads.setdefault(numbers.get((position, label), shared), []).append((label, points))
        numbered += [replace(rule, points=tuple(head), number=number) for number, head in heads.items()]
    return numbered


def _matches(
    rules: Sequence[ScoredRule], features: Sequence[Feature], earlier: Scoreboard
) -> Iterator[tuple[float, int, int, int]]:
    """How alike an earlier rule and a new one are; the former's number, the latter's position, and their label."""
    by_label: dict[int, list[tuple[ScoredRule, list[Topic]]]] = {}
    for old in earlier.rules:
        for label in old.predicted_labels():
            if old.number and label not in old.by_hand:
                by_label.setdefault(label, []).append((old, topics_of(old.body, features)))
    for position, rule in enumerate(rules):
        topics = topics_of(rule.body, features)
        for label in rule.predicted_labels():
            for old, old_topics in by_label.get(label, ()):
                if alike := likeness(old_topics, topics):
                    yield float("inf") if old.body == rule.body else alike, old.number, position, label


def numbered(model: Scoreboard) -> Scoreboard:
    """Rules with the same number and body become one. A rule without a number of its own gets the next."""
    last = max([model.last_number, *(rule.number for rule in model.all_rules())])
    taken: set[int] = set()
    parts: list[list] = []
    for rules in (_joined(model.rules), _joined(model.later_rules), model.overrides):
        parts.append([])
        for rule in rules:
            if not rule.number or rule.number in taken:
                last += 1
                rule = replace(rule, number=last)
            taken.add(rule.number)
            parts[-1].append(rule)
    first, later, overrides = (tuple(sorted(part, key=lambda rule: rule.number)) for part in parts)
    model = replace(model, rules=first, later_rules=later, overrides=overrides)
    plain = [replace(rule, number=0) if rule.number == n else rule for n, rule in enumerate(model.all_rules(), 1)]
    return replace(model.with_rules(plain), last_number=last if last > len(plain) else 0)


def _joined(rules: Sequence[ScoredRule]) -> list[ScoredRule]:
    joined: list[ScoredRule] = []
    positions: dict[tuple, int] = {}
    for rule in rules:
        position = positions.setdefault((rule.number, rule.body, rule.negated), len(joined))
        first = joined[position] if position < len(joined) else None
        if first is None or not rule.number or set(first.predicted_labels()) & set(rule.predicted_labels()):
            joined.append(rule)
            continue
        points = tuple(sorted(first.points + rule.points, key=lambda entry: -abs(entry[1])))
        by_hand = tuple(sorted(first.by_hand + rule.by_hand))
        joined[position] = replace(first, points=points, present=(0,) * len(points), by_hand=by_hand)
    return joined
