"""A study's YAML file, checked and parsed once."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar, get_type_hints

import msgspec

from mlrules.data import limits
from mlrules.data.labels import check_setting
from mlrules.data.mulan_xml import read_label_xml
from mlrules.data.source import decode, read_bytes
from mlrules.errors import InputError, place, unknown
from mlrules.estimator import Learner
from mlrules.experiment.strict_yaml import parse_yaml
from mlrules.learners import LEARNERS, make_learner
from mlrules.metrics import DEFAULT_METRICS, ZeroDivision, get_metric
from mlrules.parameters import Seed, checked

T = TypeVar("T")


@dataclass(frozen=True)
class DatasetSpec:
    name: str
    catalog_name: str | None = None
    paths: tuple[Path, ...] = ()  # One file, or a training and a test file.
    labels: dict[str, Any] | None = None


@dataclass(frozen=True)
class LearnerSpec:
    name: str
    title: str
    estimator: Learner


@dataclass(frozen=True)
class Evaluation:
    splitter: Literal["stratified", "mulan", "given", "none"] = "stratified"
    folds: Annotated[int, msgspec.Meta(ge=2, le=100_000)] = 10
    repeats: Annotated[int, msgspec.Meta(ge=1, le=1000)] = 1
    zero_division: ZeroDivision = "zero"
    whole_data: bool = False


@dataclass(frozen=True)
class Config:
    path: Path
    text: str
    name: str
    seed: int
    datasets: tuple[DatasetSpec, ...]
    learners: tuple[LearnerSpec, ...]
    metrics: tuple[str, ...]
    evaluation: Evaluation


def read_config(path: Path) -> Config:
    with place(path):
        text = decode(read_bytes(path, limits.CONFIG_BYTES), [])
        top = _keys(parse_yaml(text), ("name", "seed", "datasets", "learners", "metrics", "evaluation"))
        with place("evaluation"):
            evaluation = _evaluation(top.get("evaluation", {}))
        datasets = _entries(top, "datasets", lambda entry: _dataset(entry, path.parent))
        learners = _entries(top, "learners", lambda entry: _learner(entry, path.parent))
        _check_unique("datasets", [dataset.name for dataset in datasets])
        _check_unique("learners", [learner.name for learner in learners])
        return Config(
            path=path,
            text=text,
            name=_name(top.get("name", path.stem)),
            seed=checked("seed", top.get("seed", 1), Seed),
            datasets=datasets,
            learners=learners,
            metrics=tuple(dict.fromkeys(_entries(top, "metrics", _metric))) if "metrics" in top else DEFAULT_METRICS,
            evaluation=evaluation,
        )


def _keys(section: Any, allowed: Collection[str]) -> dict[str, Any]:
    """The section's keys and values, without the keys that were left blank."""
    if not isinstance(section, dict):
        raise InputError(f"expected `key: value` lines with the keys {', '.join(allowed)}; found {section!r:.60}")
    for key in section:
        if key not in allowed:
            raise unknown("key", key, allowed)
    return {key: value for key, value in section.items() if value is not None}


def _entries(top: dict[str, Any], key: str, parse: Callable[[Any], T]) -> tuple[T, ...]:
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


def _name(value: Any) -> str:
    if isinstance(value, bool) or not isinstance(value, str | int | float) or not str(value).strip():
        raise InputError(f"expected a name, found {value!r:.60}")
    return str(value)


def _evaluation(section: Any) -> Evaluation:
    types = get_type_hints(Evaluation, include_extras=True)
    return Evaluation(**{key: checked(key, value, types[key]) for key, value in _keys(section, types).items()})


def _metric(entry: Any) -> str:
    get_metric(_name(entry))
    return entry


def _dataset(entry: Any, folder: Path) -> DatasetSpec:
    if not isinstance(entry, dict):
        entry = {"path" if Path(_name(entry)).suffix else "name": entry}
    keys = _keys(entry, ("name", "path", "train", "test", "labels"))
    files = [key for key in ("path", "train", "test") if key in keys]
    if not files and set(keys) == {"name"}:
        return DatasetSpec(_name(keys["name"]), catalog_name=_name(keys["name"]))
    if files not in (["path"], ["train", "test"]):
        raise InputError("give either a catalog name alone, or `path`, or both `train` and `test`")
    paths = tuple(_path(keys[key], folder) for key in files)
    labels = keys.get("labels")
    if labels is not None and check_setting(labels)[0] == "xml":
        labels = {"xml": _path(labels["xml"], folder)}
    return DatasetSpec(_name(keys.get("name", paths[0].name.partition(".")[0])), paths=paths, labels=labels)


def _path(value: Any, folder: Path) -> Path:
    path = folder / Path(_name(value)).expanduser()
    # A config written on Windows.
    return path if path.exists() else folder / Path(_name(value).replace("\\", "/")).expanduser()


def _learner(entry: Any, folder: Path) -> LearnerSpec:
    keys = _keys(entry, ("name", "learner", "params")) if isinstance(entry, dict) else {"learner": entry}
    if "learner" not in keys and "name" not in keys:
        raise InputError("say which learner, as in {learner: br_pos}")
    kind = _name(keys.get("learner", keys.get("name")))
    name = _name(keys.get("name", kind))
    params = checked("params", keys.get("params", {}), dict[str, Any])
    if isinstance(params.get("parents"), str):  # Read now, so that a changed file changes the units' keys.
        params["parents"] = read_label_xml(_path(params["parents"], folder))[1]
    estimator = make_learner(kind, **params)
    return LearnerSpec(name, LEARNERS[kind].title if name == kind and not params else name, estimator)
