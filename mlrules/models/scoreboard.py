"""Additive rules: each adds points to labels, and a label is predicted once it has enough."""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy.special import expit

from mlrules.data.table import Table
from mlrules.models.model import Line, Model, Prediction, Reason, Section, require
from mlrules.models.rule import AnyRule, Matcher, RuleModel


class ScoredRule(AnyRule, frozen=True):
    points: tuple[tuple[int, int], ...]  # Labels, and what each gets.
    covered: int
    present: tuple[int, ...]  # How many of the covered training rows have each of those labels.
    negated: bool = False  # The rule then fits the rows that its body does not cover, and reads with "or".

    def rows(self, matcher: Matcher, state: np.ndarray) -> np.ndarray:
        covered = matcher.covered(self.body, state)
        return np.delete(np.arange(len(matcher.table)), covered) if self.negated else covered

    def body_text(self, model: Model) -> str:
        return " or ".join(c.text(model, negated=True) for c in self.body) if self.negated else super().body_text(model)

    def predicted_labels(self) -> Sequence[int]:
        return [label for label, _ in self.points]

    def check(self, model: Model) -> None:
        super().check(model)
        require(
            0 < self.covered < 2**53 and bool(self.body) and len(self.present) == len(self.points),
            "a count for each label of a rule",
        )
        require(
            all(abs(points) < 10**6 for _, points in self.points) and all(0 <= n <= self.covered for n in self.present),
            "sane points and counts",
        )

    def head_text(self, model: Model) -> str:
        return ", ".join(f"{model.labels[label]} {points:+}" for label, points in self.points)

    def note(self) -> str:
        right = (
            n if points > 0 else self.covered - n for (_, points), n in zip(self.points, self.present, strict=True)
        )
        return f"covers {self.covered}, precision {', '.join(f'{n / self.covered:.0%}' for n in right)}"


def add_points(rules: Sequence[ScoredRule], matcher: Matcher, state: np.ndarray, points: np.ndarray) -> None:
    """`points` and `state` are labels × rows."""
    for rule in rules:
        rows = rule.rows(matcher, state)
        for label, own in rule.points:
            points[label, rows] += own


class Scoreboard(RuleModel, frozen=True, tag="scored_rules"):
    rules: tuple[ScoredRule, ...]
    needed: tuple[int, ...]  # The points from which on a label is predicted.
    intercepts: tuple[float, ...]  # A label's log-odds at no points.
    point: float  # The log-odds that one point adds.
    # Rules whose conditions may ask whether a label has `provisional` points from `rules`.
    later_rules: tuple[ScoredRule, ...] = ()
    provisional: tuple[int, ...] = ()

    def all_rules(self) -> tuple[ScoredRule, ...]:
        return self.rules + self.later_rules

    def tally(self, matcher: Matcher) -> tuple[np.ndarray, np.ndarray]:
        """The points, and what label conditions see; both labels × rows."""
        points = np.zeros((len(self.labels), len(matcher.table)), np.int64)
        add_points(self.rules, matcher, np.empty(0), points)
        state = points >= np.array(self.provisional or self.needed)[:, None]
        add_points(self.later_rules, matcher, state, points)
        return points, state

    def predict(self, table: Table) -> Prediction:
        points = np.ascontiguousarray(self.tally(Matcher(table))[0].T)
        scores = expit(self.point * points + self.intercepts).clip(1e-12, 1 - 1e-12)
        return Prediction((points >= self.needed).astype(np.uint8), scores)

    def explain(self, table: Table) -> Iterator[dict[int, str]]:
        matcher, rules = Matcher(table), self.all_rules()
        points, state = self.tally(matcher)
        fired: list[list[int]] = [[] for _ in range(len(table))]
        for position, rule in enumerate(rules):
            for row in rule.rows(matcher, state):
                fired[row].append(position)

        def sum_up(label: int, positions: list[int], needed: int) -> str:
            terms = {position: own for position in positions for to, own in rules[position].points if to == label}
            parts = [
                f"{own:+} by rule {position + 1} (if {rules[position].body_text(self)})"
                for position, own in terms.items()
            ]
            return f"{sum(terms.values())} points, needs {needed}" + (f": {', '.join(parts)}" if parts else "")

        def reason(label: int, row: int) -> str:
            positions = fired[row]
            tests = {
                c: None for p in positions if label in rules[p].predicted_labels() for c in rules[p].body if c.on_label
            }
            early = [position for position in positions if position < len(self.rules)]
            behind = [
                f"{c.text(self, negated=c.value != state[c.index, row])} as it had "
                f"{sum_up(c.index, early, self.provisional[c.index])}"
                for c in tests
            ]
            return "; ".join([sum_up(label, positions, self.needed[label]), *behind])

        for row, own in enumerate(points.T):
            yield {label: reason(label, row) for label in np.flatnonzero(own >= self.needed).tolist()}

    def reasons(self, table: Table) -> Iterator[Reason]:
        """A reason for each rule that gives points to a predicted label, so that they add up to its total."""
        matcher = Matcher(table)
        totals, state = self.tally(matcher)
        is_predicted = totals >= np.array(self.needed)[:, None]
        is_unexplained = is_predicted.copy()
        found = []
        for number, rule in enumerate(self.all_rules(), 1):
            rows, text = rule.rows(matcher, state), f"if {rule.body_text(self)}"
            for label, points in rule.points:
                is_unexplained[label, rows] = False
                found += [Reason(row, label, number, points, None, text) for row in rows[is_predicted[label, rows]]]
        for label, row in np.argwhere(is_unexplained).tolist():
            found.append(Reason(row, label, None, 0, None, "no rule speaks against it"))
        return iter(sorted(found, key=lambda reason: (reason.row, reason.label)))

    def check(self) -> None:
        super().check()
        n = len(self.labels)
        require(
            len(self.needed) == len(self.intercepts) == n and len(self.provisional) == n * bool(self.later_rules),
            "figures for each label",
        )
        require(all(abs(points) < 2**53 for points in self.needed + self.provisional), "sane thresholds")
        require(not any(c.on_label for rule in self.rules for c in rule.body), "label conditions in later rules only")

    def point_ranges(self) -> list[tuple[int, int]]:
        """For each label, the sum of all negative points and that of all positive ones."""
        least, most = [0] * len(self.labels), [0] * len(self.labels)
        for rule in self.all_rules():
            for label, points in rule.points:
                (most if points > 0 else least)[label] += points
        return list(zip(least, most, strict=True))

    def how_to_read(self) -> str:
        text = (
            "Every rule that fits adds its points, in any order. A label is predicted if it gets the points it needs. "
            "A rule has a precision for each of its labels: how often the label went the way of the points. "
            "A missing value fits a rule with 'or', and no other"
        )
        text += "; an empty text just mentions nothing." if any(f.word for f in self.features) else "."
        if self.later_rules:
            text += " [label] tests whether the first rules gave a label its provisional points."
        return text

    def sections(self, label: int | None = None) -> list[Section]:
        needs = [self._need(own, *ends) for own, ends in enumerate(self.point_ranges()) if label in (None, own)]
        sections = [Section("Points needed", needs), Section("Rules", self.lines(self.rules, 1, label))]
        if self.later_rules:
            sections.append(Section("Later rules", self.lines(self.later_rules, len(self.rules) + 1, label)))
        return sections

    def _need(self, label: int, least: int, most: int) -> Line:
        text = f"{self.labels[label]} needs {self.needed[label]}"
        if self.later_rules:
            text += f", provisionally {self.provisional[label]}"
        if least < self.needed[label] <= most:
            return Line(text)
        return Line(text, f"so it is {'never' if self.needed[label] > most else 'always'} predicted")
