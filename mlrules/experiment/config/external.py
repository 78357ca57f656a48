"""A competitor that ran elsewhere, on the files of `mlrules folds`: its predictions, checked against the folds."""

import csv
import hashlib
import io
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from mlrules.base.errors import InputError, listing, place
from mlrules.base.text import count, to_cell
from mlrules.data.dataset import Dataset
from mlrules.experiment.config.learner_specs import LearnerSpec
from mlrules.experiment.config.sections import as_name, as_path, keys_of
from mlrules.experiment.folds import Fold
from mlrules.learners.estimator import Learner
from mlrules.learners.foreign.model import ForeignModel
from mlrules.learners.training import Training
from mlrules.models.model import Model, Prediction
from mlrules.reading.content import decode, read_bytes
from mlrules.store import LearnerInfo

LABELS_ENDING = ".predicted.csv"
SCORES_ENDING = ".scores.csv"


@dataclass(frozen=True, eq=False)
class Answers:
    """What the competitor said about one fold's test rows."""

    labels: np.ndarray = field(repr=False)
    scores: np.ndarray | None = field(repr=False)

    def digest(self) -> str:
        digest = hashlib.sha256(self.labels.tobytes())
        if self.scores is not None:
            digest.update(self.scores.tobytes())
        return digest.hexdigest()

    def predict(self, X: Any) -> Prediction:
        if len(X) != len(self.labels):
            raise ValueError("predictions that were made elsewhere are only for the fold's test rows")
        return Prediction(self.labels, self.labels.astype(float) if self.scores is None else self.scores)


class Elsewhere(Learner):
    """Stands in for the competitor in a run. The plan makes one for each fold, with that fold's `answers`."""

    def __init__(self, folder: Any, answers: Any = None, random_state: Any = 0) -> None:
        self.folder = folder
        self.answers = answers
        self.random_state = random_state

    def runs_foreign_code(self) -> bool:
        return True

    def relative_cost(self) -> float:
        return 0.01

    def _learn(self, training: Training, seed: int) -> Model:
        return ForeignModel.of(training, self.answers, None, has_scores=self.answers.scores is not None)


def predictions_spec(entry: dict[str, Any], folder: Path) -> LearnerSpec:
    """An entry with the key `predictions`. No file is read yet, as `mlrules folds` comes before there are any."""
    keys = keys_of(entry, ("name", "predictions"))
    with place("predictions"):
        path = as_path(keys.get("predictions"), folder)
    name = as_name(keys.get("name", path.name))
    return LearnerSpec(name, Elsewhere(path), LearnerInfo(name, Elsewhere.__name__))


def specs_by_fold(spec: LearnerSpec, data: Dataset, folds: Sequence[Fold]) -> list[LearnerSpec]:
    """The learner on each fold, with its answers. Their digest is in its `info`, and so in the unit's key."""
    folder = spec.estimator.get_params()["folder"]
    if not folder.is_dir():
        raise InputError(f"{folder} is no folder; it should hold predictions for the files of `mlrules folds`")
    stems = [folder / fold.file_stem(data) for fold in folds]
    has_scores = any(Path(f"{stem}{SCORES_ENDING}").exists() for stem in stems)
    specs = []
    for stem, fold in zip(stems, folds, strict=True):
        n_rows = len(fold.split.test)
        labels = _read_matrix(stem, LABELS_ENDING, data.label_names, n_rows).astype(np.uint8)
        scores = _read_matrix(stem, SCORES_ENDING, data.label_names, n_rows) if has_scores else None
        answers = Answers(labels, scores)
        info = msgspec.structs.replace(spec.info, code={"predictions": answers.digest()})
        specs.append(LearnerSpec(spec.name, Elsewhere(folder, answers), info))
    return specs


def _read_matrix(stem: Path, ending: str, label_names: Sequence[str], n_rows: int) -> np.ndarray:
    """One file's numbers, with the columns in the order of `label_names`."""
    path = Path(f"{stem}{ending}")
    with place(path):
        if not path.exists():
            raise _missing(stem, ending)
        reader = csv.reader(io.StringIO(decode(read_bytes(path), [])))
        try:
            header = next(reader, [])
            lines = [(reader.line_num, cells) for cells in reader if cells]
        except csv.Error as error:
            raise InputError(f"is no CSV file ({error})") from None
        order = _label_positions(header, label_names)
        if len(lines) != n_rows:
            raise InputError(
                f"has {count(len(lines), 'row')}, but the fold's test file has {n_rows:,}; give one for each"
            )
        matrix = np.empty((n_rows, len(header)))
        for row, (line, cells) in enumerate(lines):
            with place(f"line {line}"):
                matrix[row] = _numbers(cells, len(header), is_binary=ending == LABELS_ENDING)
    return matrix.take(order, axis=1)


def _missing(stem: Path, ending: str) -> InputError:
    """The error for a missing file, with the likeliest cause."""
    without_digest = stem.name.rpartition("-")[0]
    if other := min(stem.parent.glob(f"{without_digest}-*{ending}"), default=None):
        return InputError(
            f"no such file, and {other.name} was made for other folds or other data; "
            "run `mlrules folds` with this config, and predict its files"
        )
    if ending == SCORES_ENDING:
        return InputError("no such file, though other folds have scores; give scores for all folds or for none")
    return InputError("no such file; the README that `mlrules folds` writes says what each fold needs")


def _label_positions(header: Sequence[str], label_names: Sequence[str]) -> list[int]:
    """Where each label is. Its name may be as the CSV folds have it, guarded against spreadsheets."""
    plain = {to_cell(name): name for name in label_names} | {name: name for name in label_names}
    names = [plain.get(cell, cell.strip()) for cell in header]
    if lacking := Counter(label_names) - Counter(names):
        raise InputError(f"its first line lacks {listing(map(repr, lacking))}; name all labels there, between commas")
    if extra := Counter(names) - Counter(label_names):
        raise InputError(f"has columns besides one for each label: {listing(map(repr, extra))}; leave them out")
    position = {name: index for index, name in enumerate(names)}
    return [position[name] for name in label_names]


def _numbers(cells: list[str], n_labels: int, is_binary: bool) -> np.ndarray:
    if len(cells) != n_labels:
        raise InputError(f"has {count(len(cells), 'cell')} for {count(n_labels, 'label')}; give one for each")
    try:
        numbers = np.array(cells, dtype=float)
    except ValueError as error:
        raise InputError(f"{error}; give a number for each label") from None
    is_valid = np.isin(numbers, (0, 1)) if is_binary else np.isfinite(numbers)
    if not is_valid.all():
        wanted = f"0 or 1; scores belong in the file that ends in {SCORES_ENDING}" if is_binary else "a finite number"
        raise InputError(f"has {cells[is_valid.argmin()]!r}, but expected {wanted}")
    return numbers
