"""What `fit` has found out about its model, in figures and in a few lines."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from tabulate import tabulate

from mlrules.base.errors import listing
from mlrules.base.remedies import how_to_read
from mlrules.base.text import count, printable
from mlrules.learners.baselines.prior import Baseline
from mlrules.learners.thresholds import Cut, Objective
from mlrules.metrics.metric import Outcome
from mlrules.metrics.registry import evaluate, get_metric
from mlrules.models.judgement import Judgement
from mlrules.reading.checks.leakage import what_decides
from mlrules.workflow.figures import TextTable, as_label_frame, label_figures, percent, sure_rows_table

if TYPE_CHECKING:
    import pandas as pd

_MOST_NAMED = 50  # Labels in one line.


class Target(NamedTuple):
    """A precision that the user has asked for, and what became of it."""

    wanted: float
    cut: Cut
    # Of the held-out rows, under a threshold that was set without them.
    n_predicted: int = 0
    n_right: int = 0


@dataclass(repr=False)
class FitSummary:
    """Print it to read it. Shares are fractions, and `metrics` and `baseline` are empty if no rows were held out."""

    held_out: np.ndarray  # The rows' positions.
    about: str  # How they were chosen, or why there are none.
    metrics: dict[str, float] = field(default_factory=dict)
    baseline: dict[str, float] = field(default_factory=dict)
    targets: dict[str, Target] = field(default_factory=dict)
    never_predicted: list[str] = field(default_factory=list)  # By the final model, on its training rows.
    always_predicted: list[str] = field(default_factory=list)
    main_columns: list[str] = field(default_factory=list)  # Those that the model rests on most, in that order.
    deciding_columns: dict[str, list[str]] = field(default_factory=dict)  # With the labels that each tells alone.
    forbidden: dict[str, tuple[str, ...]] = field(default_factory=dict)
    remarks: list[str] = field(default_factory=list)
    judgement: Judgement | None = None  # What the model file keeps of all this.
    _how_to_ignore: str = field(default_factory=lambda: how_to_read("NAME", "ignore"))

    def measure(self, training_truth: np.ndarray, truth: np.ndarray, predicted: np.ndarray) -> None:
        """Judge the predictions for the held-out rows, and the baseline's."""
        for name, labels in _baseline_labels(training_truth).items():
            self.metrics[name] = _measured(name, truth, predicted)
            self.baseline[name] = _measured(name, truth, np.broadcast_to(labels, truth.shape))

    def label_frame(self) -> "pd.DataFrame":
        """Each label's figures on the held-out rows, if there are any, as `Evaluation.label_frame` gives them."""
        labels = self.judgement.labels if self.judgement else {}
        return as_label_frame({name: label_figures(counts) for name, counts in labels.items()})

    def __repr__(self) -> str:
        return "\n".join(map(printable, self._lines()))

    def _lines(self) -> Iterator[str]:
        if self.metrics:
            yield f"On {count(len(self.held_out), 'held-out row')} ({self.about}), after a fit on the others:"
            rows = [
                ["This learner", *map(percent, self.metrics.values())],
                ["Baseline, without features", *map(percent, self.baseline.values())],
            ]
            header = ["", *(get_metric(name).title for name in self.metrics)]
            yield from _table_lines(TextTable(header, rows))
            if self.judgement:
                yield "If only the sure ones among them are tagged, and the others go to a person:"
                yield from _table_lines(sure_rows_table(self.judgement.sure_rows))
        elif self.about:
            yield f"No rows were held out: {self.about}."
        for label, target in self.targets.items():
            yield _target_line(label, target)
        never = [label for label in self.never_predicted if label not in self.targets]
        for how_often, labels in (("Never", never), ("Always", self.always_predicted)):
            if labels:
                names = listing(map(repr, labels), _MOST_NAMED)
                yield f"{how_often} predicted for the training rows ({count(len(labels), 'label')}): {names}."
        yield from self.remarks
        if self.deciding_columns:
            yield f"One column decides a label by itself: {what_decides(self.deciding_columns)}."
        if self.main_columns:
            yield f"The model rests most on {listing(map(repr, self.main_columns))}."
            yield f"If a column is filled in only once the labels are known, {self._how_to_ignore}"
        if self.forbidden:
            kept_out = (f"{name} ({listing(words)})" if words else name for name, words in self.forbidden.items())
            yield f"Kept out of the model: {listing(kept_out)}."


def _table_lines(table: TextTable) -> list[str]:
    alignment = ["left"] + ["right"] * (len(table.header) - 1)
    return tabulate(table.rows, table.header, "plain", colalign=alignment, disable_numparse=True).split("\n")


def _target_line(label: str, target: Target) -> str:
    cut = target.cut
    start = f"A precision of {100 * target.wanted:.4g}% for {label!r}"
    if not cut.is_reached:
        return (
            f"{start} cannot be reached, so it is never predicted. "
            f"The most that cross-validation vouches for is {cut.bound:.1%}, at a recall of {cut.recall:.1%}."
        )
    line = f"{start} leaves a recall of {cut.recall:.1%} in cross-validation."
    if target.n_predicted:
        line += f" On the held-out rows it was right {target.n_right:,} of {count(target.n_predicted, 'time')}."
    return line


def _baseline_labels(Y: np.ndarray) -> dict[str, np.ndarray]:
    """For each measure, the labels to give every row. One choice for all would be too easy to beat on most."""

    def best_for(objective: Objective) -> np.ndarray:
        no_features = np.zeros((len(Y), 1))
        return Baseline(optimize=objective, random_state=0).fit(no_features, Y).predict(no_features[:1])

    for_micro_f1 = best_for("micro_f1")
    label_sets, sizes = np.unique(Y, axis=0, return_counts=True)
    return {
        "micro_f1": for_micro_f1,
        "micro_precision": for_micro_f1,
        "micro_recall": for_micro_f1,
        "macro_f1": best_for("macro_f1"),
        "subset_accuracy": label_sets[sizes.argmax()],
    }


def _measured(name: str, truth: np.ndarray, predicted: np.ndarray) -> float:
    return evaluate([name], Outcome(truth, predicted, scores=predicted), "absent")[name]
