"""Judging a model on rows whose labels are known: the work of `evaluate`."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import nullcontext
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import msgspec
import numpy as np

from mlrules.base.errors import InputError, listing, place
from mlrules.base.notices import note, tell, warning
from mlrules.base.progress import task_if
from mlrules.base.text import count, unused_name
from mlrules.data.names import match_names
from mlrules.data.schema import Schema
from mlrules.data.table import Table
from mlrules.metrics import registry
from mlrules.metrics.metric import Outcome
from mlrules.models.confidence import confidences, label_chances, stored_calibration, untrained_labels
from mlrules.models.judgement import Calibration, SureRows
from mlrules.models.model import Model, Record
from mlrules.reading.options import ReadingOptions
from mlrules.reading.pieces import EncodedRows
from mlrules.reading.source import Source
from mlrules.workflow.evaluation_tables import as_html
from mlrules.workflow.explaining import explain_misses, short_explanations
from mlrules.workflow.figures import as_label_frame, count_labels, count_sure_rows, label_figures
from mlrules.workflow.labelled_rows import LabelledRows, read_labelled
from mlrules.workflow.writing import OutputColumns

if TYPE_CHECKING:
    import pandas as pd

    from mlrules.learners.estimator import Learner

MEASURES = (*registry.DEFAULT_METRICS, "example_f1", "hamming_loss")
_MOST_COLUMNS = 30  # Of the input that are listed with a row; more would bury the findings.
_MOST_ROWS = 50_000  # That are judged at once.


class Fitted(NamedTuple):
    """A model with the schema that leads rows to it."""

    model: Model
    schema: Schema
    calibration: Calibration | None = None

    def untrained_labels(self) -> set[str]:
        return {self.model.labels[label] for label in untrained_labels(self.model)}


def evaluate(
    model: "Learner",
    data: Any,
    labels: Mapping[str, Any] | None = None,
    *,
    against: "Learner | None" = None,
    columns: Mapping[str, str] | None = None,
    data_dir: str | Path | None = None,
    encoding: str | None = None,
    separator: str | None = None,
    tag_separator: str | None = None,
    blank_tags: str | None = None,
    rename_labels: Mapping[str, str] | None = None,
) -> "Evaluation":
    """Judge a fitted model on rows whose labels are known, as `mlrules evaluate` does.

    Returns an `Evaluation`, with the measures overall, for each label and for each rule.

    Parameters
    ----------
    model : a fitted estimator, as `fit` and `load_model` return it.
    data : a path, a catalog name, a `Dataset`, or a frame with both features and labels.
    labels : where the labels are, in the form of `load`. By default, where they were in training.
    against : another fitted estimator, to compare with on the same rows.
    columns : how to treat single columns, as for `load`.
    data_dir : where to look for catalog data first.
    encoding : that of a text file, where it is not recognised.
    separator, tag_separator : what divides a row's cells and a cell's tags, where that is in doubt.
    blank_tags : "none" or "unknown", as for `load`. By default, as in training.
    rename_labels : other names for the labels of `data`, after those that training gave them.

    Examples
    --------
    >>> import mlrules
    >>> digits = mlrules.load("digits")
    >>> result = mlrules.evaluate(mlrules.Baseline().fit(digits), digits)
    >>> result.rows, result.labels["even"]["present"]
    (1797, 891)
    """
    if labels is not None and not isinstance(labels, Mapping):
        raise InputError("labels says where in data the labels are, such as {'tag_column': 'tags'}; join them to data")
    options = ReadingOptions.of(
        labels=labels,
        columns=columns,
        encoding=encoding,
        separator=separator,
        tag_separator=tag_separator,
        blank_tags=blank_tags,
        rename_labels=rename_labels,
    )
    return evaluate_with(_fitted(model), data, options, data_dir, None if against is None else _fitted(against))


def _fitted(estimator: Any) -> Fitted:
    if not hasattr(estimator, "schema_"):
        raise InputError(
            f"evaluate needs a fitted model, as fit and load_model return it; this {type(estimator).__name__} is none"
        )
    return Fitted(estimator.model_, estimator.schema_, stored_calibration(estimator.origin_))


def evaluate_with(
    fitted: Fitted, data: Any, options: ReadingOptions, data_dir: str | Path | None, against: Fitted | None
) -> "Evaluation":
    is_named = isinstance(data, str | Path)
    with place(data) if is_named else nullcontext():
        labelled = read_labelled(data, fitted.schema, fitted.model.labels, fitted.untrained_labels(), options, data_dir)
        result = Evaluation(fitted, labelled, options)
        if against:
            with place("for the other model"):
                result.against = Evaluation(against, labelled, options)
            _divide_alike(result, result.against)
    notices = [*labelled.notices, *result._rows.notices, *(result.against._rows.notices if result.against else [])]
    if unknown := result.unknown_labels:
        shown = listing(f"{name!r} ({count(n_rows, 'row')})" for name, n_rows in unknown.items())
        notices.append(warning(f"the model does not know {count(len(unknown), 'tag')}, counted as missed: {shown}"))
    if unscored := result.unscored_labels:
        notices.append(
            note(f"not scored, as neither the training rows nor these have it: {listing(map(repr, unscored))}")
        )
    tell(*notices, about=data if is_named else "")
    return result


def _divide_alike(ours: "Evaluation", other: "Evaluation") -> None:
    """The same mistakes must not cost the other model less for having more labels to divide them by."""
    loss = min(other.metrics["hamming_loss"] * len(other.labels) / len(ours.labels), 1.0)
    other.metrics |= {"hamming_loss": loss, "hamming_accuracy": 1 - loss}


class _Piece(NamedTuple):
    rows: slice  # Among all rows.
    source: Source
    table: Table


class _Tally(NamedTuple):
    """A rule's record on all rows."""

    record: Record  # On none of them.
    n_covered: int
    n_correct: np.ndarray  # For each claim.


class Evaluation:
    """How a model did on some rows.

    Public are these attributes, `rules`, `as_dict()`, and the frames `label_frame()`, `errors()`,
    `rule_rows(number)` and `differences()`. In a notebook it displays itself.

    Attributes
    ----------
    rows : the number of rows.
    metrics : each measure's value, by names such as ``"micro_f1"``. Shares are fractions. It is NaN if no row
        has a label or gets one.
    labels : for each label, the rows where it is ``present``, ``predicted`` and ``correct``,
        and its ``precision``, ``recall`` and ``f1``.
    unknown_labels : the number of rows for each label that the model does not know. It counts as missed there.
    unscored_labels : the number of rows that get each label which neither the training rows nor these have,
        such as one from a rules file. No figure counts it.
    mean_confidence : over the rows, or None for a model that gives no confidence.
    sure_rows : for each of some levels of ``confidence``, the ``n_rows`` that reach it, and the ``n_right`` of those
        that have every label right. Empty for a model that gives no confidence.
    against : the other model's `Evaluation` on the same rows, or None.
    """

    def __init__(self, fitted: Fitted, labelled: LabelledRows, options: ReadingOptions) -> None:
        self.model, self._schema, calibration = fitted
        self._unscored = labelled.lacking(self.model.labels, fitted.untrained_labels())
        self._truth, unknown = labelled.truth_for(self.model.labels, self._unscored)
        self._names = self.model.labels + unknown
        used = self.model.used_features()
        self._rows = EncodedRows(self._schema, labelled.rows, self.model.features, used, options.columns)
        self.rows = len(self._truth)
        self._predicted = np.zeros_like(self._truth)
        self._tallies: dict[int, _Tally] = {}
        of_rows = np.zeros(self.rows if calibration else 0)
        for rows, _, table in self._pieces("Judging"):
            prediction = self.model.predict(table)
            self._predicted[rows, : len(self.model.labels)] = prediction.labels
            if calibration:
                of_rows[rows] = confidences(calibration, self.model, table, prediction)
            self._tally(self.model.record(table, self._truth[rows]))
        self.unscored_labels = {self._names[label]: int(self._predicted[:, label].sum()) for label in self._unscored}
        self._predicted[:, self._unscored] = 0  # As in the truth, so that they are never wrong.
        truth, predicted = self._truth, self._predicted
        if self._unscored:
            truth, predicted = np.delete(truth, self._unscored, axis=1), np.delete(predicted, self._unscored, axis=1)
        outcome = Outcome(truth, predicted, scores=predicted)  # None of the measures ranks labels.
        self.metrics = {name: float(value) for name, value in registry.evaluate(MEASURES, outcome, "absent").items()}
        counts = count_labels(self._names, self._truth, self._predicted)
        self.labels = {name: label_figures(counts[name]) for name in counts if name not in self.unscored_labels}
        self.unknown_labels = {name: self.labels[name]["present"] for name in unknown}
        self.mean_confidence: float | None = None
        self.sure_rows: tuple[SureRows, ...] = ()
        if calibration:
            self.mean_confidence = float(of_rows.mean())
            self.sure_rows = count_sure_rows(of_rows, (self._truth == self._predicted).all(axis=1))
        self.against: Evaluation | None = None

    def __repr__(self) -> str:
        figures = ", ".join(f"{name}={self.metrics[name]:.3f}" for name in ("subset_accuracy", "micro_f1", "macro_f1"))
        return f"Evaluation(rows={self.rows}, {figures})"

    def _repr_html_(self) -> str:
        return as_html(self)

    def _pieces(self, verb: str) -> Iterator[_Piece]:
        """Only the labels of a large file are held in memory, so its rows are read again for each listing."""
        start, step = 0, _MOST_ROWS
        with task_if(self.rows > step, f"{verb} {self.rows:,} rows") as update:
            for source, table in self._rows:
                for first in range(0, len(table), step):
                    rows = np.arange(first, min(first + step, len(table)))
                    part = (source, table) if len(rows) == len(table) else (source.take(rows), table.take(rows))
                    yield _Piece(slice(start, start + len(rows)), *part)
                    start += len(rows)
                    update(start, self.rows)

    def _tally(self, records: Iterable[Record]) -> None:
        for record in records:
            n_covered, n_correct = len(record.rows), record.is_right.sum(axis=1)
            if earlier := self._tallies.get(record.number):
                n_covered, n_correct = n_covered + earlier.n_covered, n_correct + earlier.n_correct
            bare = record._replace(rows=np.zeros(0, np.intp), is_right=np.zeros((len(record.claims), 0), bool))
            self._tallies[record.number] = _Tally(bare, n_covered, n_correct)

    @cached_property
    def rules(self) -> list[dict[str, Any]]:
        """For each rule and label, its record on these rows and in training. Empty for a model without rules."""
        lines = []
        for record, n_covered, of_claims in self._tallies.values():
            for claim, n_correct in zip(record.claims, of_claims.tolist(), strict=True):
                if claim.label in self._unscored:
                    continue
                line = {
                    "rule": record.number,
                    "text": record.text,
                    "label": None if claim.label is None else self._names[claim.label],
                    "says": "present" if claim.says_present else "absent",
                    **_figures(n_covered, n_correct),
                    "training": _figures(record.covered_in_training, claim.correct),
                }
                lines.append(line)
        return lines

    def as_dict(self) -> dict[str, Any]:
        """What `evaluate --json` prints."""
        content = {name: getattr(self, name) for name in ("rows", "metrics", "labels", "unknown_labels", "rules")}
        content["metrics"] = _with_nulls(self.metrics)
        if self.unscored_labels:
            content["unscored_labels"] = self.unscored_labels
        if self.sure_rows:
            content["mean_confidence"] = self.mean_confidence
            content["sure_rows"] = [msgspec.structs.asdict(level) for level in self.sure_rows]
        if self.against:
            content["against"] = {"metrics": _with_nulls(self.against.metrics), "labels": self.against.labels}
        return content

    def label_frame(self) -> "pd.DataFrame":
        """`labels` as a frame, with a row for each label."""
        return as_label_frame(self.labels)

    def errors(self) -> "pd.DataFrame":
        """The rows with a wrong or a missed label, and the reasons. First come those where the model is surest."""
        return _frame(self.error_columns())

    def rule_rows(self, number: int) -> "pd.DataFrame":
        """The rows that the rule with this number covers, and whether it is right about them."""
        return _frame(self.rule_columns(number))

    def differences(self) -> "pd.DataFrame":
        """The rows that the model given as `against` tags differently."""
        return _frame(self.difference_columns())

    def error_columns(self) -> OutputColumns:
        """By how sure the model is that one of the row's given labels is wrong. It has no view on an unknown label."""
        listings, sureness = [], []
        for piece in self._pieces("Explaining the errors in"):
            is_wrong = self._truth[piece.rows] != self._predicted[piece.rows]
            rows = np.flatnonzero(is_wrong.any(axis=1))
            chances = label_chances(self.model, piece.table, self.model.predict(piece.table))
            sureness.append((chances * is_wrong[:, : len(self.model.labels)]).max(axis=1)[rows])
            listings.append(self._errors_in(piece, rows))
        order = np.argsort(-np.concatenate(sureness), kind="stable").tolist()
        return [(name, [cells[row] for row in order]) for name, cells in _joined(listings)]

    def _errors_in(self, piece: _Piece, rows: np.ndarray) -> OutputColumns:
        truth, predicted = self._truth[piece.rows][rows], self._predicted[piece.rows][rows]
        is_extra, is_missed = predicted > truth, predicted < truth
        table, source = piece.table.take(rows), piece.source.take(rows)
        columns = [
            ("true labels", self._tags(truth)),
            ("wrongly given", self._tags(is_extra)),
            ("missed", self._tags(is_missed)),
            ("why given", short_explanations(self.model, table, source)),
            ("why missed", explain_misses(self.model, table, source, is_missed, self._names)),
        ]
        return self._listing(piece.source, rows, self._inputs(sorted(self.model.used_features())), columns)

    def check_rule(self, number: int) -> None:
        if not self._tallies:
            raise InputError("this model has no numbered rules, so there is no rule to list the rows of")
        if number not in self._tallies:
            raise InputError(f"there is no rule {number}; the model has {count(len(self._tallies), 'rule')}")

    def rule_columns(self, number: int) -> OutputColumns:
        self.check_rule(number)
        return _joined(self._covered_in(piece, number) for piece in self._pieces(f"Applying rule {number} to"))

    def _covered_in(self, piece: _Piece, number: int) -> OutputColumns:
        truth = self._truth[piece.rows]
        [record] = [record for record in self.model.record(piece.table, truth) if record.number == number]
        rows = record.rows
        is_right = record.is_right[[claim.label not in self._unscored for claim in record.claims]]
        verdicts = (
            np.where(is_right.all(axis=0), "right", "wrong") if len(is_right) else np.full(len(rows), "not known")
        )
        columns = [
            ("true labels", self._tags(truth[rows])),
            ("predicted", self._tags(self.model.predict(piece.table).labels[rows])),
            ("rule is", verdicts.tolist()),
        ]
        return self._listing(piece.source, rows, self._inputs(record.features), columns)

    def difference_columns(self) -> OutputColumns:
        if self.against is None:
            raise InputError("there is no other model to compare with; pass one as against")
        return _joined(self._differences_in(piece, self.against) for piece in self._pieces("Comparing"))

    def _differences_in(self, piece: _Piece, other: "Evaluation") -> OutputColumns:
        ours = self._label_sets(self._predicted[piece.rows], self._names)
        # The other model may have more labels or fewer, and may spell them in its own way.
        found = match_names(other._names, self._names)
        pairs = zip(other._names, found, strict=True)
        their_names = [name if index is None else self._names[index] for name, index in pairs]
        theirs = self._label_sets(other._predicted[piece.rows], their_names)
        truth = self._label_sets(self._truth[piece.rows], self._names)
        rows = [row for row in range(len(ours)) if ours[row] != theirs[row]]
        columns = [
            ("true labels", [", ".join(sorted(truth[row])) for row in rows]),
            ("only this model", [", ".join(sorted(ours[row] - theirs[row])) for row in rows]),
            ("only the other", [", ".join(sorted(theirs[row] - ours[row])) for row in rows]),
            ("closer", [_closer(len(ours[row] ^ truth[row]), len(theirs[row] ^ truth[row])) for row in rows]),
        ]
        return self._listing(piece.source, np.array(rows, np.intp), [], columns)

    @staticmethod
    def _label_sets(matrix: np.ndarray, names: Sequence[str]) -> list[set[str]]:
        return [{names[label] for label in np.flatnonzero(row).tolist()} for row in matrix]

    def _tags(self, matrix: np.ndarray) -> list[str]:
        return [", ".join(self._names[label] for label in np.flatnonzero(row)) for row in matrix]

    def _inputs(self, features: Sequence[int]) -> list[str]:
        """The input columns from which these features of the model come."""
        whole = self._schema.input_names()
        names = list(dict.fromkeys(whole[self.model.features[feature].column] for feature in features))
        return names if len(names) <= _MOST_COLUMNS else []

    def _listing(self, source: Source, rows: np.ndarray, inputs: list[str], findings: OutputColumns) -> OutputColumns:
        """Each row's place in the input, its identifiers and its cells of the `inputs`, and then the `findings`."""
        columns: dict[str, Sequence[Any]] = {source.line_word: [source.lines[row] for row in rows.tolist()]}
        taken = {name for name, _ in findings}
        identifiers = [column.name for column in self._schema.identifiers]
        for index in match_names(identifiers + inputs, source.names):
            if index is None:
                continue
            name = source.names[index]
            cells = source.cells(name).strings()[rows].tolist()
            columns[unused_name(name, {*taken, *columns})] = cells
        return [*columns.items(), *findings]


def _joined(listings: Iterable[OutputColumns]) -> OutputColumns:
    whole: dict[str, list[Any]] = {}
    for columns in listings:
        for name, cells in columns:
            whole.setdefault(name, []).extend(cells)
    return list(whole.items())


def _figures(n_covered: int, n_correct: int | None) -> dict[str, Any]:
    precision = n_correct / n_covered if n_covered and n_correct is not None else None
    return {"covered": n_covered, "correct": n_correct, "precision": precision}


def _with_nulls(metrics: Mapping[str, float]) -> dict[str, float | None]:
    """JSON has no NaN."""
    return {name: None if math.isnan(value) else value for name, value in metrics.items()}


def _closer(n_our_mistakes: int, n_their_mistakes: int) -> str:
    if n_our_mistakes == n_their_mistakes:
        return "neither"
    return "this model" if n_our_mistakes < n_their_mistakes else "the other"


def _frame(columns: OutputColumns) -> "pd.DataFrame":
    import pandas as pd

    return pd.DataFrame(dict(columns))
