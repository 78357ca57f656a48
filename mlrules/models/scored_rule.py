"""A rule that adds points to labels."""

from collections.abc import Sequence

import numpy as np

from mlrules.models.condition import Condition
from mlrules.models.model import MOST_ROWS, Model, require
from mlrules.models.rule import AnyRule, Matcher, Rule, few_rows_remark, marked

MOST_POINTS = 10**6
# Added before rounding down: a half goes up, also where floats make it a hair less.
ROUNDING = 0.500000001


class ScoredRule(AnyRule, frozen=True):
    points: tuple[tuple[int, int], ...]  # Labels, and what each gets.
    covered: int  # Training rows; under a ramp, those that get at least half of the points.
    present: tuple[int, ...]  # How many of those have each of the labels.
    # Only in models of release 0.1: the rule fits the rows that its body does not cover, and reads with "or".
    negated: bool = False
    is_added: bool = False  # Whether it was learned beside the rules of a rules file.

    @property
    def ramp(self) -> Condition | None:
        """A body has at most one, as its last condition."""
        return self.body[-1] if self.body and self.body[-1].operator == "ramp" else None

    def rows(self, matcher: Matcher, state: np.ndarray) -> np.ndarray:
        """Those that the rule fits."""
        covered = matcher.covered(self.body, state)
        return np.delete(np.arange(len(matcher.table)), covered) if self.negated else covered

    def shares(self, matcher: Matcher, rows: np.ndarray) -> np.ndarray:
        """How much of the points each of the `rows` that it fits gets."""
        return self.ramp.shares(matcher.table)[rows] if self.ramp else np.ones(len(rows))

    def predicted_labels(self) -> Sequence[int]:
        return [label for label, _ in self.points]

    def check(self, model: Model) -> None:
        self.check_labels(model)
        for condition in self.body:
            condition.check(model, may_be_ramp=condition is self.body[-1] and not self.negated)
        require(bool(self.body) and len(self.present) == len(self.points), "a count for each label of a rule")
        require(len(dict(self.points)) == len(self.points), "each label once in a rule")
        require(0 <= self.covered < MOST_ROWS, "a sane number of rows")
        require(all(abs(points) < MOST_POINTS for _, points in self.points), "sane points")
        require(all(0 <= n_present <= self.covered for n_present in self.present), "sane counts")

    def body_text(self, model: Model) -> str:
        if self.negated:
            return " or ".join(condition.text(model, negated=True) for condition in self.body)
        return super().body_text(model)

    def premise(self, model: Model) -> str:
        """All that stands before the points."""
        if self.ramp is None:
            return f"if {self.body_text(model)}"
        gate = AnyRule(self.body[:-1]).body_text(model)
        return f"if {gate}, {self.ramp.text(model)}" if gate else self.ramp.text(model)

    def head_text(self, model: Model) -> str:
        return ", ".join(f"{model.labels[label]} {self._amount(points)}" for label, points in self.points)

    def text(self, model: Model) -> str:
        return f"{self.premise(model)} then {self.head_text(model)}"

    def text_for(self, model: Model, label: int) -> str:
        """The rule as it stands under one label's heading."""
        return f"{self.premise(model)}: {self._amount(dict(self.points)[label])}"

    def _amount(self, points: int) -> str:
        return f"up to {points:+}" if self.ramp else f"{points:+}"

    def note(self, label: int | None = None) -> str:
        """With `label`, only its part of the record."""
        if not self.covered:
            return marked("covers 0", self.is_added)
        figures = []
        for (head_label, points), n_present in zip(self.points, self.present, strict=True):
            if label in (None, head_label):
                share = n_present / self.covered
                figures.append(f"precision {share:.0%}" if points > 0 else f"present in {share:.0%}")
        return marked(f"covers {self.covered}, {', '.join(figures)}{few_rows_remark(self.covered)}", self.is_added)


class Override(Rule, frozen=True):
    """A person's rule that always (`value` 1) or never (0) gives its label, whatever the points.

    Its body tests no labels and has no ramp; an empty one fits every row. `covered` counts all rows that it fits.
    """

    def note(self) -> str:
        """As under the rules with points beside it, the figure is how many of the rows have the label."""
        if self.value or not self.covered:
            return super().note()
        share = 1 - self.correct / self.covered
        return f"covers {self.covered}, present in {share:.0%}{few_rows_remark(self.covered)}"

    def check(self, model: Model) -> None:
        super().check(model)
        require(not self.tests_labels() and not self.stops, "rules with always or never to test features only")

    @property
    def adverb(self) -> str:
        return "always" if self.value else "never"

    def head_text(self, model: Model) -> str:
        return f"{self.adverb} {model.labels[self.label]}"

    def text(self, model: Model) -> str:
        return super().text(model) if self.body else self.head_text(model)

    def text_for(self, model: Model) -> str:
        """The rule as it stands under its label's heading."""
        return f"if {self.body_text(model)}: {self.adverb}" if self.body else self.adverb


def earned(points: int, shares: np.ndarray) -> np.ndarray:
    """A share of a rule's points, rounded to the nearest whole number; a half away from zero."""
    return np.sign(points) * np.floor(abs(points) * shares + ROUNDING).astype(np.int64)
