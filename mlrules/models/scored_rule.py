"""A rule that adds points to labels."""

from collections.abc import Sequence
from typing import Self

import numpy as np
from msgspec.structs import replace

from mlrules.models.condition import Ramp
from mlrules.models.model import MOST_ROWS, Claim, Line, Model, Points, require
from mlrules.models.rule import AnyRule, Matcher, Rule, few_rows_remark, marked

MOST_POINTS = 10**6
BY_HAND = "by hand"
# Added before rounding down: a half goes up, also where floats make it a hair less.
ROUNDING = 0.500000001
_HALFWAY = 1 - ROUNDING  # From here on, a ramp covers a row.


class ScoredRule(AnyRule, frozen=True):
    points: tuple[tuple[int, int], ...]  # Labels, and what each gets.
    covered: int = 0  # Training rows; under a ramp, those that get at least half of the points.
    present: tuple[int, ...] = ()  # How many of those have each of the labels.
    # The rule fits the rows that its body does not cover, and reads with "or".
    negated: bool = False
    is_added: bool = False  # Whether it was learned beside the rules of a rules file.
    number: int = 0  # If it is not that of its position.
    by_hand: tuple[int, ...] = ()  # The labels whose points are a person's, and stay when the model is carried forward.

    @property
    def ramp(self) -> Ramp | None:
        """A body has at most one, as its last condition."""
        last = self.body[-1] if self.body else None
        return last if isinstance(last, Ramp) and not self.negated else None

    @property
    def n_conditions(self) -> int:
        """It is printed under each of its labels."""
        return super().n_conditions * len(self.points)

    def rows(self, matcher: Matcher, state: np.ndarray) -> np.ndarray:
        """Those that the rule fits."""
        covered = matcher.covered(self.body, state)
        return np.delete(np.arange(len(matcher.table)), covered) if self.negated else covered

    def shares(self, matcher: Matcher, rows: np.ndarray) -> np.ndarray:
        """How much of the points each of the `rows` that it fits gets."""
        return self.ramp.shares(matcher.table)[rows] if self.ramp else np.ones(len(rows))

    def covered_rows(self, matcher: Matcher, state: np.ndarray) -> np.ndarray:
        """Those that count for its record."""
        rows = self.rows(matcher, state)
        return rows[self.shares(matcher, rows) >= _HALFWAY] if self.ramp else rows

    def claims(self) -> list[Claim]:
        claims = []
        for (label, points), n_present in zip(self.points, self.present, strict=True):
            claims.append(Claim(label, points > 0, n_present if points > 0 else self.covered - n_present))
        return claims

    def recounted(self, Y: np.ndarray) -> Self:
        return replace(self, covered=len(Y), present=tuple(int(Y[:, label].sum()) for label, _ in self.points))

    def predicted_labels(self) -> Sequence[int]:
        return [label for label, _ in self.points]

    def check(self, model: Model) -> None:
        super().check(model)
        require(bool(self.body) and len(self.present) == len(self.points), "a count for each label of a rule")
        require(len(dict(self.points)) == len(self.points), "each label once in a rule")
        require(0 <= self.covered < MOST_ROWS, "a sane number of rows")
        require(all(abs(points) < MOST_POINTS for _, points in self.points), "sane points")
        require(set(self.by_hand) <= set(self.predicted_labels()), "only a rule's own labels to be by hand")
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

    def line_for(self, model: Model, label: int, number: int) -> Line:
        place = self.predicted_labels().index(label)
        _, amount = self.points[place]
        points = Points(self.premise(model), amount)
        if ramp := self.ramp:
            low, high = map(model.features[ramp.index].show, sorted((ramp.foot, ramp.top)))
            points = points._replace(ramp=(low, high), faces_up=ramp.faces_up)
        share = self.present[place] / self.covered if self.covered else None
        note = self.note(label)
        if not model.has_met(label):
            note, share = f"covers {self.covered}", None
        note = f"{BY_HAND}; {note}" if label in self.by_hand else note
        return Line(self.text_for(model, label), note, number, share=share, points=points)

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

    number: int = 0  # As in `ScoredRule`.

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

    def line(self, model: Model, number: int) -> Line:
        """The rule as it stands under its label's heading."""
        text = f"if {self.body_text(model)}: {self.adverb}" if self.body else self.adverb
        line = super().line(model, number)._replace(text=text)
        return line if model.has_met(self.label) else line._replace(note=f"covers {self.covered}", share=None)


def earned(points: int, shares: np.ndarray) -> np.ndarray:
    """A share of a rule's points, rounded to the nearest whole number; a half away from zero."""
    return np.sign(points) * np.floor(abs(points) * shares + ROUNDING).astype(np.int64)
