"""A study's YAML file, checked and parsed once."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from itertools import product
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar, get_args, get_type_hints

import msgspec

from mlrules.base import limits
from mlrules.base.errors import InputError, listing, place
from mlrules.base.notices import note, tell
from mlrules.base.parameters import Seed, checked
from mlrules.experiment.config.external import Elsewhere, predictions_spec
from mlrules.experiment.config.learner_specs import LearnerSpec, learner_specs, with_threshold
from mlrules.experiment.config.own_metrics import load_metric
from mlrules.experiment.config.sections import as_name, as_path, keys_of
from mlrules.experiment.config.strict_yaml import parse_yaml
from mlrules.experiment.user_code.imports import forget_own_modules
from mlrules.learners.thresholds import ThresholdRule
from mlrules.metrics import DEFAULT_METRICS, ZeroDivision, get_metric
from mlrules.metrics.custom import is_custom
from mlrules.reading.content import decode_typed, read_bytes
from mlrules.reading.labels.choice import check_setting
from mlrules.reading.loading import default_name
from mlrules.reading.options import READING_KEYS, ReadingOptions
from mlrules.store import FULL, LEVEL_COLUMNS, Level

T = TypeVar("T")


@dataclass(frozen=True)
class DatasetSpec:
    """Where a data set comes from, the catalog or files, and how it is read."""

    name: str
    catalog_name: str | None = None
    paths: tuple[Path, ...] = ()  # One file, or a training and a test file.
    options: ReadingOptions = field(default_factory=ReadingOptions)
    optional: bool = False


@dataclass(frozen=True)
class EvaluationSpec:
    """How rows are split into folds, and how predictions are scored."""

    splitter: Literal["stratified", "mulan", "given", "holdout", "date", "none"] = "stratified"
    folds: Annotated[int, msgspec.Meta(ge=2, le=100_000)] = 10
    repeats: Annotated[int, msgspec.Meta(ge=1, le=1000)] = 1
    zero_division: ZeroDivision = "absent"
    whole_data: bool = False
    threshold: Literal["auto", "own", "tuned", "pcut"] | float = "auto"  # `read_config` settles "auto".
    time_limit: Annotated[float, msgspec.Meta(gt=0)] | None = None  # Seconds for one unit.
    test_share: Annotated[float, msgspec.Meta(gt=0, lt=1)] = 0.2  # For the splitters holdout and date.
    train_share: tuple[Annotated[float, msgspec.Meta(gt=0, le=1)], ...] = (1.0,)
    missing_labels: tuple[Annotated[float, msgspec.Meta(ge=0, lt=1)], ...] = (0.0,)

    @property
    def levels(self) -> list[Level]:
        return [Level(share, missing) for share, missing in product(self.train_share, self.missing_labels)]

    @property
    def has_levels(self) -> bool:
        return self.levels != [FULL]


@dataclass(frozen=True)
class Config:
    path: Path
    text: str
    name: str
    seed: int
    datasets: tuple[DatasetSpec, ...]
    learners: tuple[LearnerSpec, ...]
    metrics: tuple[str, ...]
    evaluation: EvaluationSpec


def read_config(path: Path) -> Config:
    with place(path):
        text = decode_typed(read_bytes(path, limits.CONFIG_BYTES), about=path)
        top = keys_of(parse_yaml(text), ("name", "seed", "datasets", "learners", "metrics", "evaluation"))
        with place("evaluation"):
            evaluation = _evaluation(top.get("evaluation", {}))
        datasets = _entries(top, "datasets", lambda entry: _dataset(entry, path.parent))
        forget_own_modules()
        grids = _entries(top, "learners", lambda entry: _learners(entry, path.parent))
        specs = [spec for grid in grids for spec in grid]
        rule = _threshold_rule(evaluation, specs)
        evaluation = replace(evaluation, threshold=rule)
        learners = tuple(
            spec if isinstance(spec.estimator, Elsewhere) else with_threshold(spec, rule) for spec in specs
        )
        _check_unique("datasets", [dataset.name for dataset in datasets])
        _check_unique("learners", [learner.name for learner in learners])
        return Config(
            path=path,
            text=text,
            name=as_name(top.get("name", path.stem)),
            seed=checked("seed", top.get("seed", 1), Seed),
            datasets=datasets,
            learners=learners,
            metrics=_metrics(top, path.parent),
            evaluation=evaluation,
        )


def _entries(top: dict[str, Any], key: str, parse: Callable[[Any], T]) -> tuple[T, ...]:
    """Parse each entry of the list under `key`. A single entry needs no list around it."""
    entries = top.get(key) or []
    if not entries:
        raise InputError(f"{key} is missing or empty; list at least one")
    parsed = []
    for index, entry in enumerate(entries if isinstance(entries, list) else [entries]):
        with place(f"{key}[{index}]"):
            parsed.append(parse(entry))
    return tuple(parsed)


def _check_unique(key: str, names: Sequence[str]) -> None:
    for index, name in enumerate(names):
        if name in names[:index]:
            raise InputError(f"{key}: two entries are called {name!r}; give one another `name`")


def _evaluation(section: Any) -> EvaluationSpec:
    types = get_type_hints(EvaluationSpec, include_extras=True)
    given = keys_of(section, types)
    evaluation = EvaluationSpec(**{key: _setting(key, value, types[key]) for key, value in given.items()})
    if "test_share" in given and evaluation.splitter not in ("holdout", "date"):
        raise InputError(f"test_share has no effect with the splitter {evaluation.splitter}; choose holdout or date")
    if evaluation.has_levels and evaluation.splitter == "none":
        raise InputError("train_share and missing_labels need test rows; choose another splitter than none")
    return evaluation


def _setting(key: str, value: Any, kind: Any) -> Any:
    """A single level needs no list around it."""
    if key not in LEVEL_COLUMNS:
        return checked(key, value, kind)
    listed = value if isinstance(value, list) else [value]
    if not listed:
        raise InputError(f"{key} is empty; list at least one share, or leave it out")
    return tuple(sorted({float(checked(key, share, get_args(kind)[0])) for share in listed}))


def _learners(entry: Any, folder: Path) -> list[LearnerSpec]:
    if isinstance(entry, dict) and "predictions" in entry:
        return [predictions_spec(entry, folder)]
    return learner_specs(entry, folder)


def _threshold_rule(evaluation: EvaluationSpec, specs: Sequence[LearnerSpec]) -> ThresholdRule:
    """For "auto": one rule for all, where some learners tune their threshold and others are not known to."""
    if evaluation.threshold != "auto":
        return evaluation.threshold
    tunes = [bool(spec.estimator.tunes_threshold()) for spec in specs if not isinstance(spec.estimator, Elsewhere)]
    if evaluation.splitter == "none" or all(tunes) or not any(tunes):
        return "own"
    tuning = [spec.name for spec in specs if spec.estimator.tunes_threshold()]
    text = f"the threshold is tuned for all learners alike, as {listing(tuning, 3)} would tune its own"
    tell(note(text, "`threshold: own`, under evaluation, leaves it to each"))
    return "tuned"


def _metrics(top: dict[str, Any], folder: Path) -> tuple[str, ...]:
    """The listed metrics, each once, or else the default ones."""
    if "metrics" not in top:
        return DEFAULT_METRICS
    return tuple(dict.fromkeys(_entries(top, "metrics", lambda entry: _metric(entry, folder))))


def _metric(entry: Any, folder: Path) -> str:
    """The name, once it is known to be a metric's. A user's own goes by its import path."""
    name = as_name(entry)
    if is_custom(name):
        load_metric(name, folder)
    get_metric(name)
    return name


def _dataset(entry: Any, folder: Path) -> DatasetSpec:
    """An entry of `datasets`. Its paths are relative to `folder`."""
    if not isinstance(entry, dict):
        is_file_name = bool(Path(as_name(entry)).suffix)
        entry = {"path": entry} if is_file_name else {"name": entry}
    keys = keys_of(entry, ("name", "path", "train", "test", *READING_KEYS, "optional"))
    files = [key for key in ("path", "train", "test") if key in keys]
    if "labels" in keys:
        way, value = check_setting(keys["labels"])
        if way == "xml":
            keys["labels"] = {"xml": as_path(value, folder)}
    options = ReadingOptions.of(**{key: keys.get(key) for key in READING_KEYS})
    if "name" in keys and not files and "labels" not in keys:
        name = as_name(keys["name"])
        is_optional = checked("optional", keys.get("optional", False), bool)
        return DatasetSpec(name, catalog_name=name, options=options, optional=is_optional)
    if files not in (["path"], ["train", "test"]):
        raise InputError("give either a catalog name, or `path`, or both `train` and `test`")
    if "optional" in keys:
        raise InputError("only a catalog data set can be optional")
    paths = tuple(as_path(keys[key], folder) for key in files)
    name = as_name(keys.get("name", default_name(paths[0])))
    return DatasetSpec(name, paths=paths, options=options)
