"""Rules and rule lists, and applying them to a table."""

from collections import Counter, deque
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Literal, Self

import numpy as np
from msgspec.structs import replace

from mlrules.data.table import Table
from mlrules.models.condition import AnyCondition, Body, HasLabel, Moves, Ramp, label_tests
from mlrules.models.model import MOST_ROWS, Claim, Line, Model, Plain, Prediction, Reason, Record, cells_of, require

UNKNOWN = -1  # A label that is not decided. Like a missing feature, it fails every condition.
FEW_ROWS = 30  # On fewer, precision in training can flatter a rule by 20 points and more.


def few_rows_remark(n_rows: int) -> str:
    return "; too few rows to judge" if n_rows < FEW_ROWS else ""


def marked(note: str, is_added: bool) -> str:
    """A rule's record, with the mark of those that were learned beside a person's rules."""
    return f"learned; {note}" if is_added else note


class AnyRule(Plain, frozen=True):
    """What rules with different kinds of head have in common."""

    body: Body

    @property
    def ramp(self) -> Ramp | None:
        """Only a scored rule can have one."""
        return None

    def head_labels(self, n_labels: int) -> Sequence[int]:
        """The labels on which this rule has any effect."""
        return self.predicted_labels()

    def predicted_labels(self) -> Sequence[int]:
        """The labels under which a reader would look for this rule."""
        raise NotImplementedError

    def head_text(self, model: Model) -> str:
        """What the rule predicts, in words."""
        raise NotImplementedError

    def note(self) -> str:
        """The rule's record on the training rows."""
        raise NotImplementedError

    def line(self, model: Model, number: int) -> Line:
        return Line(self.text(model), self.note(), number)

    def claims(self) -> list[Claim]:
        raise NotImplementedError

    def recounted(self, Y: np.ndarray) -> Self:
        """With the record that it has if it covers rows with these labels."""
        raise NotImplementedError

    @property
    def n_conditions(self) -> int:
        """Those that a reader meets in the printed model."""
        return sum(condition.size for condition in self.body)

    @property
    def features(self) -> list[int]:
        return [feature for condition in self.body for feature in condition.features]

    def tests_labels(self) -> bool:
        """Whether any condition is on a label."""
        return bool(label_tests(self.body))

    def check(self, model: Model) -> None:
        """Raise ValueError unless this rule makes sense in the model."""
        n_labels = len(model.labels)
        require(all(0 <= label < n_labels for label in self.head_labels(n_labels)), "known labels")
        for condition in self.body:
            condition.check(model)
            require(not isinstance(condition, Ramp) or condition is self.ramp, "ramps only last in a scored rule")

    def text(self, model: Model) -> str:
        """The whole rule in words."""
        if not self.body:
            return f"otherwise {self.head_text(model)}"
        return f"if {self.body_text(model)} then {self.head_text(model)}"

    def body_text(self, model: Model) -> str:
        """The conditions in words, those on labels last.

        Of two like bounds on a feature, only the tighter is shown.
        """
        return " and ".join(condition.text(model) for condition in self.shown_conditions())

    def shown_conditions(self) -> list[AnyCondition]:
        """The body without the conditions that a like one implies, and with those on labels last."""
        shown: list[AnyCondition] = []
        for condition in self.body:
            if any(earlier.implies(condition) for earlier in shown):
                continue
            looser = [position for position, earlier in enumerate(shown) if condition.implies(earlier)]
            if looser:
                shown[looser[0]] = condition
            else:
                shown.append(condition)
        return sorted(shown, key=lambda condition: isinstance(condition, HasLabel))


class Rule(AnyRule, frozen=True):
    """label = value ← body. It decided `covered` training rows, and got `correct` of them right."""

    label: int
    value: Literal[0, 1]
    covered: int = 0
    correct: int = 0
    stops: bool = False  # In a multi-label decision list.
    is_added: bool = False  # Whether it was learned beside the rules of a rules file.

    @property
    def score(self) -> float:
        """The probability that the label is present, from the Laplace-smoothed precision."""
        precision = (self.correct + 1) / (self.covered + 2)
        return precision if self.value else 1 - precision

    def predicted_labels(self) -> Sequence[int]:
        return [self.label]

    def check(self, model: Model) -> None:
        super().check(model)
        require(0 <= self.correct <= self.covered < MOST_ROWS, "no more correct than covered rows")

    def head_text(self, model: Model) -> str:
        name = model.labels[self.label]
        text = name if self.value else f"not {name}"
        if self.stops:
            text += ", and stop"
        return text

    def note(self) -> str:
        if not self.covered:
            return marked("covers 0", self.is_added)
        precision = self.correct / self.covered
        record = f"covers {self.covered}, precision {precision:.0%}{few_rows_remark(self.covered)}"
        return marked(record, self.is_added)

    def line(self, model: Model, number: int) -> Line:
        return super().line(model, number)._replace(share=self.correct / self.covered if self.covered else None)

    def claims(self) -> list[Claim]:
        return [Claim(self.label, bool(self.value), self.correct)]

    def recounted(self, Y: np.ndarray) -> Self:
        return replace(self, covered=len(Y), correct=int((Y[:, self.label] == self.value).sum()))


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
        """The rules and the default, unless the last rule leaves nothing for it."""
        if self.rules and not self.rules[-1].body:
            return self.rules
        return (*self.rules, self.default)


class Matcher:
    """Tells which rows of a table a body covers, testing the features of each body only once."""

    def __init__(self, table: Table) -> None:
        self.table = table
        self._by_features: dict[Body, np.ndarray] = {}

    def by_features(self, body: Body) -> np.ndarray:
        """The rows that pass the conditions on features, as indices."""
        if body not in self._by_features:
            passing = np.ones(len(self.table), bool)
            for condition in body:
                if not isinstance(condition, HasLabel):
                    passing &= condition.shares(self.table) > 0
            self._by_features[body] = np.flatnonzero(passing)
        return self._by_features[body]

    def covered(self, body: Body, state: np.ndarray) -> np.ndarray:
        """The rows that pass all conditions, given each label's `state` (labels × rows)."""
        rows = self.by_features(body)
        for test in label_tests(body):
            rows = rows[state[test.label][rows] == test.value]
        return rows


class RuleModel(Model, frozen=True):
    """A model made of numbered rules."""

    def all_rules(self) -> Sequence[AnyRule]:
        """Every rule, defaults included."""
        raise NotImplementedError

    def with_rules(self, rules: Sequence[Any]) -> Self:
        """With these in place of `all_rules`, one for one."""
        raise NotImplementedError

    def covered_rows(self, table: Table) -> Iterator[np.ndarray]:
        """For each of `all_rules`, the rows that it covers; in a list, those that it decides."""
        raise NotImplementedError

    def number(self, position: int) -> int:
        """That of the rule at this position in `all_rules`."""
        return position + 1

    def idle_rules(self) -> set[int]:
        """The positions of the rules that were learned, but can change no prediction."""
        return set()

    def working_rules(self) -> dict[int, AnyRule]:
        """All other rules, by their positions. Only they are printed and counted."""
        idle = self.idle_rules()
        return {position: rule for position, rule in enumerate(self.all_rules()) if position not in idle}

    def record(self, table: Table, Y: np.ndarray) -> list[Record]:
        working = self.working_rules()
        records = []
        for position, rows in enumerate(self.covered_rows(table)):
            if rule := working.get(position):
                claims = rule.claims()
                is_right = np.array([claim.is_borne_out(Y[rows]) for claim in claims])
                number, covered = self.number(position), rule.covered  # type: ignore[attr-defined]
                records.append(Record(number, rule.text(self), rule.features, rows, claims, is_right, covered))
        return records

    def recounted(self, table: Table, Y: np.ndarray) -> Self:
        """With each rule's record on these rows as its record in training."""
        pairs = zip(self.all_rules(), self.covered_rows(table), strict=True)
        return self.with_rules([rule.recounted(Y[rows]) for rule, rows in pairs])

    def size(self) -> dict[str, int]:
        lengths = [rule.n_conditions for rule in self.working_rules().values() if rule.body]
        return {"n_rules": len(lengths), "n_conditions": sum(lengths)}

    def feature_uses(self) -> Counter[int]:
        return Counter(feature for rule in self.all_rules() for feature in rule.features)

    def tested_categories(self) -> dict[int, set[int]]:
        tested: dict[int, set[int]] = {}
        for rule in self.all_rules():
            for condition in rule.body:
                for feature, values in condition.categories.items():
                    tested.setdefault(feature, set()).update(values)
        return tested

    def renumbered(self, moves: Moves) -> Self:
        rules = []
        for rule in self.all_rules():
            body = tuple(condition.renumbered(moves) for condition in rule.body)
            rules.append(replace(rule, body=body))
        return self.with_rules(rules)

    def check(self) -> None:
        super().check()
        for rule in self.all_rules():
            rule.check(self)

    def cite(self, position: int, rule: AnyRule) -> str:
        """How an explanation names the rule at this position."""
        return f"rule {self.number(position)} ({rule.text(self)})"

    def lines(self, rules: Iterable[AnyRule], first: int, label: int | None = None) -> list[Line]:
        """The rules, numbered from `first`; with `label`, only those that predict it."""
        return [
            rule.line(self, number)
            for number, rule in enumerate(rules, first)
            if label is None or label in rule.predicted_labels()
        ]


class DecidingModel(RuleModel, frozen=True):
    """A model in which one rule decides each label of a row."""

    def all_rules(self) -> Sequence[Rule]:
        raise NotImplementedError

    def rounds(self, table: Table) -> Iterator[np.ndarray]:
        """The position of the rule that decides each label and row; again after each revision."""
        raise NotImplementedError

    def deciders(self, table: Table) -> np.ndarray:
        """For each row and label, the position of the rule that decides it."""
        last_round = deque(self.rounds(table), maxlen=1).pop()
        return np.ascontiguousarray(last_round.T)

    def covered_rows(self, table: Table) -> Iterator[np.ndarray]:
        return rows_decided(self.all_rules(), self.deciders(table).T)

    def _predict(self, table: Table) -> Prediction:
        deciders = self.deciders(table)
        rules = self.all_rules()
        values = np.array([rule.value for rule in rules], np.uint8)
        scores = np.array([rule.score for rule in rules])
        return Prediction(values[deciders], scores[deciders])

    def _reasons(self, table: Table, wanted: np.ndarray) -> Iterator[Reason]:
        rules = self.all_rules()
        rounds = np.stack(list(self.rounds(table)))  # rounds × labels × rows
        for row, label in cells_of(wanted):
            position = int(rounds[-1, label, row])
            rule, text = rules[position], self._chain(rules, rounds[:, :, row], label)
            yield Reason(row, label, self.number(position), None, rule.value, text, rule.body)

    def _chain(self, rules: Sequence[Rule], history: np.ndarray, label: int) -> str:
        """The rule that set the label, then those that set the labels which it tests, and so on.

        `history` holds one row's deciders, rounds × labels.
        """
        parts = []
        cited = set()
        last_round = len(history) - 1
        waiting = deque([("", label, last_round)])
        while waiting:
            lead_in, to_explain, when = waiting.popleft()
            position = history[when, to_explain]
            if position in cited:
                continue
            cited.add(position)
            parts.append(lead_in + self.cite(position, rules[position]))
            # From the round in which the rule first fired, the reasons go back in time, and so
            # cannot be circular.
            while when > 0 and history[when - 1, to_explain] == position:
                when -= 1
            round_before = max(when - 1, 0)
            for test in label_tests(rules[position].body):
                waiting.append((f"{test.text(self)} by ", test.label, round_before))
        return "; ".join(parts)


def rows_decided(rules: Sequence[Rule], deciders: np.ndarray) -> Iterator[np.ndarray]:
    """For each rule, the rows in which `deciders` (labels × rows) has its position."""
    return (np.flatnonzero(deciders[rule.label] == position) for position, rule in enumerate(rules))


def refilled(lists: Sequence[RuleList], rules: Iterator[Rule]) -> tuple[RuleList, ...]:
    """Lists of the same lengths, with the next of these rules in them."""
    return tuple(RuleList(tuple(next(rules) for _ in old.rules), next(rules)) for old in lists)
