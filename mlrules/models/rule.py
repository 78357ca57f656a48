"""Rules and rule lists, and applying them to a table."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from typing import Literal

import numpy as np

from mlrules.data.table import Table
from mlrules.models.condition import Condition
from mlrules.models.model import Line, Model, Plain, Prediction, require

UNKNOWN = -1  # A label that is not decided. Like a missing feature, it fails every condition.


Body = tuple[Condition, ...]


class AnyRule(Plain, frozen=True):
    """What rules with different kinds of head have in common."""

    body: Body

    def head_labels(self, n_labels: int) -> Sequence[int]:
        """The labels on which this rule has any effect."""
        return self.predicted_labels()

    def predicted_labels(self) -> Sequence[int]:
        """The labels under which a reader would look for this rule."""
        raise NotImplementedError

    def head_text(self, model: Model) -> str:
        raise NotImplementedError

    def note(self) -> str:
        """The rule's record on the training rows."""
        raise NotImplementedError

    def check(self, model: Model) -> None:
        require(all(0 <= label < len(model.labels) for label in self.head_labels(len(model.labels))), "known labels")
        for condition in self.body:
            condition.check(model)

    def text(self, model: Model) -> str:
        if not self.body:
            return f"otherwise {self.head_text(model)}"
        return f"if {self.body_text(model)} then {self.head_text(model)}"

    def body_text(self, model: Model) -> str:
        """Conditions on labels come last, and of two bounds on a feature only the later, tighter one is shown."""
        tightest = {(c.on_label, c.index, c.operator): c for c in self.body}
        return " and ".join(c.text(model) for c in sorted(tightest.values(), key=lambda c: c.on_label))


class Rule(AnyRule, frozen=True):
    """label = value ← body. Of the training rows that it decided, `covered`, it got `correct` right."""

    label: int
    value: Literal[0, 1]
    covered: int = 0
    correct: int = 0
    stops: bool = False  # In a multi-label decision list.

    @property
    def score(self) -> float:
        """The probability that the label is present, from the Laplace-smoothed precision."""
        precision = (self.correct + 1) / (self.covered + 2)
        return precision if self.value else 1 - precision

    def predicted_labels(self) -> Sequence[int]:
        return [self.label]

    def check(self, model: Model) -> None:
        super().check(model)
        require(0 <= self.correct <= self.covered < 2**53, "no more correct than covered rows")

    def head_text(self, model: Model) -> str:
        return f"{'' if self.value else 'not '}{model.labels[self.label]}{', and stop' if self.stops else ''}"

    def note(self) -> str:
        return f"covers {self.covered}" + (f", precision {self.correct / self.covered:.0%}" if self.covered else "")


class RuleList(Plain, frozen=True):
    """The rules of one label. The first that fires decides; if none does, the default."""

    rules: tuple[Rule, ...]
    default: Rule

    def __iter__(self) -> Iterator[Rule]:
        return iter((*self.rules, self.default))

    def __len__(self) -> int:
        return len(self.rules) + 1

    @property
    def reachable(self) -> tuple[Rule, ...]:
        """Without the default if the last rule leaves nothing for it."""
        return self.rules if self.rules and not self.rules[-1].body else tuple(self)


class Matcher:
    """Tells which rows of one table a body covers, testing the features of each body only once."""

    def __init__(self, table: Table) -> None:
        self.table = table
        self._by_features: dict[Body, np.ndarray] = {}

    def by_features(self, body: Body) -> np.ndarray:
        """The rows that pass the conditions on features, as indices."""
        if body not in self._by_features:
            passing = np.ones(len(self.table), bool)
            for condition in body:
                if not condition.on_label:
                    passing &= condition.holds(self.table.column(condition.index))
            self._by_features[body] = np.flatnonzero(passing)
        return self._by_features[body]

    def covered(self, body: Body, state: np.ndarray) -> np.ndarray:
        """The rows that pass all conditions, given each label's `state` (labels × rows)."""
        rows = self.by_features(body)
        for condition in body:
            if condition.on_label and len(rows):
                rows = rows[state[condition.index][rows] == condition.value]
        return rows


class RuleModel(Model, frozen=True):
    def all_rules(self) -> Sequence[AnyRule]:
        """Every rule that prediction uses, defaults included. A rule's number is its position here plus one."""
        raise NotImplementedError

    def size(self) -> dict[str, int]:
        lengths = [len(rule.body) for rule in self.all_rules() if rule.body]
        return {"n_rules": len(lengths), "n_conditions": sum(lengths)}

    def used_features(self) -> set[int]:
        return {condition.index for rule in self.all_rules() for condition in rule.body if not condition.on_label}

    def check(self) -> None:
        super().check()
        for rule in self.all_rules():
            rule.check(self)

    def cite(self, position: int, rule: AnyRule) -> str:
        return f"rule {position + 1} ({rule.text(self)})"

    def lines(self, rules: Iterable[AnyRule], first: int = 1, label: int | None = None) -> list[Line]:
        return [
            Line(rule.text(self), rule.note(), number)
            for number, rule in enumerate(rules, first)
            if label is None or label in rule.predicted_labels()
        ]


class DecidingModel(RuleModel, frozen=True):
    """A model in which one rule decides each label of a row."""

    def all_rules(self) -> Sequence[Rule]:
        raise NotImplementedError

    def rounds(self, table: Table) -> Iterator[np.ndarray]:
        """For each label and row, the position of the rule that decides it; again after each revision."""
        raise NotImplementedError

    def predict(self, table: Table) -> Prediction:
        rules, deciders = self.all_rules(), np.ascontiguousarray(deque(self.rounds(table), maxlen=1)[0].T)
        values = np.array([rule.value for rule in rules], np.uint8)
        return Prediction(values[deciders], np.array([rule.score for rule in rules])[deciders])

    def explain(self, table: Table) -> Iterator[dict[int, str]]:
        rules, rounds = self.all_rules(), np.stack(list(self.rounds(table)))
        is_present = np.array([rule.value for rule in rules])[rounds[-1]]
        for row in range(len(table)):
            history = rounds[:, :, row]
            yield {label: self._chain(rules, history, label) for label in np.flatnonzero(is_present[:, row]).tolist()}

    def _chain(self, rules: Sequence[Rule], history: np.ndarray, label: int) -> str:
        """The rule that set the label, then the rules that had set the labels which it tests, and so on."""
        parts, waiting, cited = [], deque([("", label, len(history) - 1)]), set()
        while waiting:
            lead, own, when = waiting.popleft()
            position = history[when, own]
            # From the round in which the rule first fired, the reasons go back in time and cannot be circular.
            while when and history[when - 1, own] == position:
                when -= 1
            if position not in cited:
                cited.add(position)
                parts.append(lead + self.cite(position, rules[position]))
                tests = (condition for condition in rules[position].body if condition.on_label)
                waiting += ((f"{test.text(self)} by ", test.index, max(when - 1, 0)) for test in tests)
        return "; ".join(parts)
