"""The result store: all that the runner and the report share. docs/architecture.md describes its files."""

import errno
import io
import os
import re
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import filelock
import msgspec
import numpy as np

from mlrules.base.errors import InputError, place
from mlrules.base.files import write_atomically, write_error
from mlrules.base.notices import Notice
from mlrules.base.progress import log
from mlrules.base.remedies import how_to, option
from mlrules.base.tables import csv_text
from mlrules.base.versions import check_format

RUN_FORMAT, RUN_VERSION = "mlrules-run", 2
UNIT_FORMAT, UNIT_VERSION = "mlrules-unit", 1
WHOLE = -1  # The fold of a unit that is fitted on all rows, for its model alone.
SCORE_COLUMNS = ("dataset", "learner", "repeat", "fold", "metric", "value")
LEVEL_COLUMNS = ("train_share", "missing_labels")  # They follow the others, in a run that has levels.
# What reading an absent or damaged archive can raise.
_DAMAGE = (OSError, EOFError, KeyError, ValueError, NotImplementedError, zipfile.BadZipFile, zlib.error)


class Level(msgspec.Struct, frozen=True):
    """How much of a fold's training part the learners get."""

    train_share: float = 1.0  # Of its rows.
    missing_labels: float = 0.0  # The share of those rows' present labels that is marked absent.

    def of(self, axis: str) -> float:
        return float(getattr(self, axis))

    def cells(self) -> dict[str, float]:
        return {axis: self.of(axis) for axis in LEVEL_COLUMNS}

    def hardness(self) -> tuple[float, float]:
        """For sorting, with the most to learn from first."""
        return self.missing_labels, -self.train_share

    def describe(self, axes: Iterable[str] = ()) -> str:
        """By default, only what is reduced.

        >>> Level(0.5, 0).describe()
        'train_share=0.5'
        """
        axes = axes or [axis for axis in LEVEL_COLUMNS if self.of(axis) != FULL.of(axis)]
        return ", ".join(f"{axis}={self.of(axis):.15g}" for axis in axes)


FULL = Level()


class Slot(msgspec.Struct, frozen=True, omit_defaults=True):
    """A unit's place in a run. `key` digests all that its result depends on, and names its file."""

    dataset: str
    learner: str
    repeat: int
    fold: int
    key: str
    level: Level = FULL

    @property
    def position(self) -> tuple[str, str, int, int, Level]:
        """What stays the same when the data or the learner changes."""
        return self.dataset, self.learner, self.repeat, self.fold, self.level

    def describe(self) -> str:
        text = f"{self.learner} on {self.dataset}, repeat {self.repeat}, fold {self.fold}"
        return text if self.level == FULL else f"{text}, {self.level.describe()}"


class GridPlace(msgspec.Struct, frozen=True):
    """Where a learner stands in a grid."""

    name: str  # Of the grid's entry in the config.
    title: str
    settings: tuple[tuple[str, str], ...]  # The parameters that vary, each with its value here.

    def after(self, stem: str) -> str:
        """The settings, in brackets after `stem`.

        >>> GridPlace("br", "BR", (("pruning", "False"),)).after("br")
        'br[pruning=False]'
        """
        return f"{stem}[{', '.join(map('='.join, self.settings))}]"


class LearnerInfo(msgspec.Struct, frozen=True):
    """A learner of a run, as plain data."""

    title: str
    estimator: str = ""
    params: dict[str, Any] = {}
    code: dict[str, str] = {}  # Behind its import paths: the digests of the user's files, and packages' versions.
    grid: GridPlace | None = None

    @property
    def grid_title(self) -> str:
        return self.grid.title if self.grid else self.title

    @classmethod
    def named(cls, name: str, info: "LearnerInfo | None" = None) -> "LearnerInfo":
        """For a run of version 1, or a scores.csv alone, in which only a learner's name tells of its grid."""
        info = info or cls(name)
        stem, _, varied = name.partition("[")
        settings = tuple(re.findall(r"(\w+)=(.*?)(?:, (?=\w+=)|\]$)", varied))
        if not settings:
            return info
        return msgspec.structs.replace(info, grid=GridPlace(stem, info.title.partition("[")[0], settings))


class Failure(msgspec.Struct, frozen=True):
    """A unit that could not be made, and why."""

    slot: Slot
    message: str
    traceback: str = ""
    place: str = ""  # The file and line of an error outside mlrules.
    time_limit: float | None = None  # In seconds, if the unit was stopped for overrunning it.


class Manifest(msgspec.Struct, kw_only=True):
    """What a run is meant to hold. Units of earlier settings stay on disk, but only these count."""

    format: str = RUN_FORMAT
    format_version: int = RUN_VERSION
    name: str
    metrics: list[str]
    evaluation: dict[str, Any]
    datasets: dict[str, dict[str, Any]]  # Their summaries and label names.
    learners: dict[str, LearnerInfo]
    config: str = ""  # As it was written.
    versions: dict[str, str] = {}  # Of the libraries that fitted its units; several are listed with commas.
    unavailable: list[str] = []  # Optional data sets that could not be fetched.
    config_path: str = ""  # Relative to the run's folder.
    without_scores: list[str] = []  # Learners that gave only 0/1 predictions.
    notices: dict[str, list[Notice]] = {}  # By data set: what may flatter its scores.
    n_scores: int = 0  # The rows of scores.csv, once that is written.
    failures: list[Failure] = []
    slots: list[Slot] = []

    @property
    def has_levels(self) -> bool:
        return any(slot.level != FULL for slot in self.slots)

    def entry_of(self, learner: str) -> str:
        """The name of its entry in the config, which the learners of a grid share."""
        grid = self.learners[learner].grid
        return grid.name if grid else learner


def joined_versions(all_versions: Iterable[Mapping[str, str]]) -> dict[str, str]:
    """For each library, all its versions.

    >>> joined_versions([{"numpy": "2.1, 2.3"}, {"numpy": "2.2"}, {"numpy": "2.1"}])
    {'numpy': '2.1, 2.2, 2.3'}
    """
    found: dict[str, set[str]] = {}
    for versions in all_versions:
        for library, listed in versions.items():
            found.setdefault(library, set()).update(listed.split(", "))
    return {library: ", ".join(sorted(versions)) for library, versions in found.items()}


class Record(msgspec.Struct, kw_only=True):
    """A unit's figures, and what it was made from."""

    format: str = UNIT_FORMAT
    format_version: int = UNIT_VERSION
    measures: dict[str, float]  # Fit time, model size, and the learner's own figures.
    predict_seconds: float
    provenance: dict[str, Any]


class Unit(NamedTuple):
    """The result of one learner on one fold. Its arrays hold the truth and the predictions."""

    record: Record
    arrays: dict[str, np.ndarray]


def encode_unit(unit: Unit, model: bytes | None) -> bytes:
    """A zip archive, which `numpy.load` also opens."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("unit.json", msgspec.json.encode(unit.record))
        if model is not None:
            archive.writestr("model.json", model)
        for name, array in unit.arrays.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.save(member, array, allow_pickle=False)
    return buffer.getvalue()


def decode_unit(file: Path | io.BytesIO) -> Unit | None:
    """None if the file is absent or damaged."""
    try:
        with zipfile.ZipFile(file) as archive:
            record = archive.read("unit.json")
            arrays = {
                name.removesuffix(".npy"): np.load(io.BytesIO(archive.read(name)), allow_pickle=False)
                for name in archive.namelist()
                if name.endswith(".npy")
            }
    except _DAMAGE:
        return None
    check_format(record, UNIT_FORMAT, UNIT_VERSION)
    try:
        return Unit(msgspec.json.decode(record, type=Record), arrays)
    except msgspec.DecodeError:
        return None


def model_in(file: Path | io.BytesIO) -> bytes | None:
    """A unit's model file. None if it has none, or is absent or damaged."""
    try:
        with zipfile.ZipFile(file) as archive:
            return archive.read("model.json")
    except _DAMAGE:
        return None


class Store:
    """A run's folder: its manifest, its scores, and a file for each unit."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.manifest_path = folder / "run.json"
        self.scores_path = folder / "scores.csv"

    def check_is_ours(self) -> None:
        """Refuse a folder whose run.json or scores.csv is somebody else's file."""
        if self.manifest_path.exists():
            self.read_manifest()
        elif self.scores_path.exists() and self.scores_path.stat().st_size:
            raise InputError(f"{self.scores_path} is not part of a run and would be overwritten; {_remedy()}")

    def check_is_same_study(self, new: Manifest) -> None:
        """Refuse a run that would replace the scores of another study. An edited config is still the same study."""
        if not self.manifest_path.exists():
            return
        old = self.read_manifest()
        kept = {slot.key for slot in new.slots}
        lost = [slot for slot in old.slots if slot.key not in kept and self.unit_path(slot.key).exists()]
        if lost and old.name != new.name:
            raise InputError(f"{self.folder} holds the study {old.name!r}, whose scores would be replaced; {_remedy()}")
        # A copied config keeps its name. It shows by its original being still there, with other things in it.
        original = Path(os.path.normpath(self.folder.resolve() / old.config_path))
        is_copy = old.config_path != new.config_path and original.is_file()
        drops_entries = any(slot.dataset not in new.datasets or slot.learner not in new.learners for slot in lost)
        if is_copy and drops_entries:
            raise InputError(
                f"{self.folder} holds the study in {original}, whose scores would be replaced; {_remedy()}"
            )

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Hold the folder for writing. The system frees the lock if the process dies."""
        lock = filelock.FileLock(self.folder / ".lock", fallback_to_soft=False)  # A marker would outlive a kill.
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            lock.acquire(timeout=0)
        except filelock.Timeout:
            raise InputError(
                f"{self.folder} is in use by another run; wait for it, or change {option('output')}"
            ) from None
        except OSError as error:
            if error.errno not in (errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP):
                raise write_error(self.folder, error) from None
            log.warning("warning: the file system of %s has no locks; do not start two runs in it at once", self.folder)
        try:
            # What a killed run had half written.
            for pattern in (".run.json.*.partial", ".scores.csv.*.partial", "units/.*.partial"):
                for leftover in self.folder.glob(pattern):
                    leftover.unlink()
            yield
        finally:
            lock.release()

    def write_manifest(self, manifest: Manifest) -> None:
        write_atomically(self.manifest_path, msgspec.json.encode(manifest))

    def read_manifest(self) -> Manifest:
        with place(self.manifest_path):
            try:
                data = self.manifest_path.read_bytes()
                version = check_format(data, RUN_FORMAT, RUN_VERSION)
                manifest = msgspec.json.decode(data, type=Manifest)
            except (OSError, msgspec.DecodeError) as error:
                raise InputError(f"cannot be read ({error}); delete it and scores.csv, then run again") from None
        if version == 1:
            manifest.learners = {name: LearnerInfo.named(name, info) for name, info in manifest.learners.items()}
        return manifest

    def clear_scores(self) -> None:
        self.write_scores([])

    def write_scores(self, scored: Iterable[tuple[Slot, Mapping[str, float]]], with_levels: bool = False) -> int:
        """Replace scores.csv, with a row for each metric of each fold. Returns the number of rows."""
        axes = LEVEL_COLUMNS if with_levels else ()
        rows = [
            (slot.dataset, slot.learner, slot.repeat, slot.fold, metric, value, *map(slot.level.of, axes))
            for slot, values in scored
            if slot.fold != WHOLE
            for metric, value in values.items()
        ]
        write_atomically(self.scores_path, csv_text([SCORE_COLUMNS + axes, *rows]))
        return len(rows)

    def unit_path(self, key: str) -> Path:
        return self.folder / "units" / f"{Path(key).name}.npz"

    def write_unit(self, key: str, data: bytes) -> None:
        write_atomically(self.unit_path(key), data)

    def read_unit(self, key: str) -> Unit | None:
        """None if the unit is absent or damaged; a run then fits it again."""
        with place(self.unit_path(key)):
            return decode_unit(self.unit_path(key))

    def read_model(self, key: str) -> bytes | None:
        return model_in(self.unit_path(key))


def _remedy() -> str:
    return f"change {option('output')}, or {how_to('force', True)}"
