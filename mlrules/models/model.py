"""What every fitted model is: immutable data that can predict, give its reasons and describe itself."""

from collections import Counter
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple, Self

import msgspec
import numpy as np

from mlrules.base.text import printable
from mlrules.data.table import Feature, Table

if TYPE_CHECKING:
    from mlrules.models.condition import Body, Moves
    from mlrules.models.hierarchy import Hierarchy

MOST_ROWS = 2**53  # Beyond this, a float no longer holds every count exactly.
NARROW = 2  # A miss is narrow if the label would be predicted at this many times its odds.


class Prediction(NamedTuple):
    """What a model says about some rows."""

    labels: np.ndarray  # uint8, rows × labels
    scores: np.ndarray  # float64, rows × labels; higher means more likely present

    def cut_at(self, threshold: float) -> "Prediction":
        """The same scores, with the labels that reach the threshold."""
        return Prediction((self.scores >= threshold).astype(np.uint8), self.scores)


class Reason(NamedTuple):
    """One reason why a row gets a label, or does not."""

    row: int
    label: int
    rule: int | None  # Its number in the printed model.
    points: int | None  # What it adds, in a model that adds up points.
    verdict: int | None  # 1 where this reason alone gives the label, and 0 where it alone denies it.
    text: str
    body: "Body" = ()  # The conditions that the row has met.


class Claim(NamedTuple):
    """What a rule says about one label, and how often it was right in training."""

    label: int | None  # None for a rule that gives no label at all.
    says_present: bool
    correct: int | None

    def is_borne_out(self, Y: np.ndarray) -> np.ndarray:
        if self.label is None:
            return Y.sum(axis=1) == 0
        return Y[:, self.label] == self.says_present


class Record(NamedTuple):
    """How one rule does on some rows."""

    number: int
    text: str
    features: list[int]  # Those that it tests.
    rows: np.ndarray  # Those that it covers; in a list, those that it decides.
    claims: list[Claim]
    is_right: np.ndarray  # claims × covered rows
    covered_in_training: int


class Points(NamedTuple):
    """The parts of a scored rule's line, from which a page draws it."""

    premise: str
    amount: int
    ramp: tuple[str, str] | None = None  # Its lower and its upper end.
    faces_up: bool = True


class Line(NamedTuple):
    """One line of a model in words, such as a rule or a node of a tree."""

    text: str
    note: str = ""  # Its record on the training data.
    number: int | None = None  # By which explanations refer to it.
    depth: int = 0
    share: float | None = None  # The percentage in its note, from 0 to 1.
    points: Points | None = None


class Section(NamedTuple):
    """Lines under a heading."""

    title: str
    lines: list[Line]
    label: str | None = None  # If it is about only one, with whose name the title then starts.
    needed: int | None = None  # The points that this label needs.
    depth: int = 0  # Of the label in a hierarchy.


class Plain(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """A part of a model. Field names are those of the model file format."""


class _WithCut(Plain, frozen=True, kw_only=True):
    cut: float | None = None  # If set, a label is predicted from this score on, however the model would decide.


class Model(_WithCut, frozen=True, dict=True, tag_field="kind"):
    """A fitted model. Each kind has a tag, which names it in model files.

    Every `table` must have exactly this model's features. Its `__dict__` holds only cached properties.
    """

    features: tuple[Feature, ...]
    labels: tuple[str, ...]

    def _predict(self, table: Table) -> Prediction:
        raise NotImplementedError

    def _reasons(self, table: Table, wanted: np.ndarray) -> Iterator[Reason]:
        raise NotImplementedError

    def predict(self, table: Table) -> Prediction:
        prediction = self._predict(table)
        return prediction if self.cut is None else prediction.cut_at(self.cut)

    def reasons(self, table: Table, wanted: np.ndarray | None = None) -> Iterator[Reason]:
        """Row by row, why each `wanted` label (rows × labels) is given or not. By default, those that are given."""
        if self.cut is None:
            yield from self._reasons(table, self.predict(table).labels > 0 if wanted is None else wanted)
            return
        labels, scores = self.predict(table)
        for reason in self._reasons(table, labels > 0 if wanted is None else wanted):
            cell = reason.row, reason.label
            text = f"score {scores[cell]:.3g}, needs {self.cut:.3g}, by {reason.text}"
            yield reason._replace(verdict=int(labels[cell]), text=text)

    def leads(self, table: Table) -> tuple[np.ndarray, np.ndarray] | None:
        """Rows × labels: a figure that is higher for a clearer label, and which labels are narrowly missed.

        None for a model that only says yes or no.
        """
        return None

    def points_needed(self, label: int) -> int | None:
        """What the points of the label's reasons must add up to. None for a model without points."""
        return None

    def has_met(self, label: int) -> bool:
        """False for a label that no training row had, as one that a rules file has introduced."""
        return True

    def record(self, table: Table, Y: np.ndarray) -> list[Record]:
        """How each numbered rule does on these rows, counted as its record in training was."""
        return []

    def gives_scores(self) -> bool:
        """Whether its scores say more than its predictions."""
        return True

    def score_for(self, probability: float) -> float:
        """The score that stands for this probability."""
        return probability

    def deciding_at(self, threshold: float) -> Self:
        """The model that predicts every label from this score on, and by nothing else."""
        return msgspec.structs.replace(self, cut=threshold)

    def with_thresholds(self, thresholds: Mapping[int, float]) -> Self | None:
        """The model with these labels' thresholds changed, or None if it has no threshold for each label."""
        return None

    def feature_uses(self) -> Counter[int]:
        """For each feature that prediction may look at, how often it is tested."""
        return Counter(range(len(self.features)))

    def used_features(self) -> set[int]:
        return set(self._used_features)

    @cached_property
    def _used_features(self) -> frozenset[int]:
        return frozenset(self.feature_uses())

    def features_of(self, label: int) -> set[int]:
        """The features on which the reasons for this label depend, beside whether it and its ancestors are given."""
        return self.used_features()

    def tested_categories(self) -> dict[int, set[int]]:
        """By feature, the categories that the model names."""
        return {}

    def renumbered(self, moves: "Moves") -> Self:
        """With its tests pointing to where the features and categories have moved."""
        return self

    def check(self) -> None:
        """Raise ValueError unless all parts fit together.

        Kernels trust their indices, so loading calls this.
        """
        names = [feature.name for feature in self.features]
        are_distinct = len(set(names)) == len(names)
        require(bool(self.labels) and are_distinct, "labels, and distinct feature names")
        for feature in self.features:
            has_stray_values = feature.values and feature.kind != "nominal"
            require(feature.kind != "text" and not has_stray_values, "valid features")

    def size(self) -> dict[str, int]:
        """The measures of size that go into scores.csv."""
        return {}

    def label_order(self) -> list[int]:
        """The order in which CLUS's measures break ties between labels."""
        return list(range(len(self.labels)))

    def ancestors(self, label: int) -> list[int]:
        """The labels without which this one is denied."""
        return []

    def label_hierarchy(self) -> "Hierarchy | None":
        return None

    def how_to_read(self) -> str:
        """A sentence or two that tell a reader how the sections give a prediction."""
        text = self._how_to_read()
        if self.cut is not None:
            text += (
                " Under a common threshold, that gives only a score: the share of the training rows behind it that "
                f"have the label. The label is predicted from a score of {self.cut:.3g} on."
            )
        return text

    def _how_to_read(self) -> str:
        raise NotImplementedError

    def sections(self, label: int | None = None) -> list[Section]:
        """The model in words; with `label`, the part that concerns it."""
        raise NotImplementedError

    def shown_labels(self, label: int | None) -> list[int]:
        """The labels that `sections` is asked for: this one, or with None all."""
        return [index for index in range(len(self.labels)) if label in (None, index)]

    def text(self, label: int | None = None) -> str:
        """The model as plain text; with `label`, the part that concerns it."""
        return "\n\n".join([printable(self.how_to_read()), *map(plain_section, self.sections(label))])

    def __str__(self) -> str:
        return self.text()


def cells_of(wanted: np.ndarray) -> list[list[int]]:
    """The row and the label of each wanted cell, row by row."""
    return np.argwhere(wanted).tolist()


def require(condition: bool | np.bool_, what: str) -> None:
    """Raise ValueError, saying `what` was expected, unless the condition holds."""
    if not condition:
        raise ValueError(f"expected {what}")


def plain_section(section: Section) -> str:
    lines = [printable(section.title), *map(plain_line, section.lines)]
    return "\n".join("|  " * section.depth + line for line in lines)


def plain_line(line: Line) -> str:
    """The line for a terminal, with its number, indentation and note."""
    number = "" if line.number is None else f"{line.number:>3}. "
    indent = "|  " * line.depth
    note = f"  ({line.note})" if line.note else ""
    return printable(f"  {number}{indent}{line.text}{note}")
