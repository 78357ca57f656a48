"""A config's `learners` entries: names, grids, tuning, and estimators from elsewhere."""

import hashlib
import math
import re
from collections.abc import Iterator
from copy import copy
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import sklearn
from sklearn.utils import get_tags

from mlrules.base import limits
from mlrules.base.errors import InputError, place
from mlrules.base.parameters import checked
from mlrules.experiment.config.searches import GridSearch, read_search, with_nested
from mlrules.experiment.config.sections import as_name, as_path, keys_of
from mlrules.experiment.user_code.imports import check_is_estimator, dotted, is_import_path, make_foreign
from mlrules.experiment.user_code.sources import Sources
from mlrules.learners.estimator import Learner
from mlrules.learners.foreign.learner import Foreign
from mlrules.learners.named import LEARNERS, make_learner
from mlrules.learners.thresholds import ThresholdRule
from mlrules.learners.tuning import GridPoint, Tuned
from mlrules.reading.formats.mulan_xml import read_label_xml
from mlrules.store import GridPlace, LearnerInfo

_HOLDS_A_LEARNER = ("estimator", "base_estimator")  # Parameters whose plain text is a learner's name.


@dataclass(frozen=True)
class LearnerSpec:
    """One learner of a study: its name there, the unfitted estimator, and what is stored of it."""

    name: str
    estimator: Learner
    info: LearnerInfo


def learner_specs(entry: Any, folder: Path) -> list[LearnerSpec]:
    """One learner, or one for each point of the entry's grid."""
    keys = keys_of(entry, ("name", "learner", "params", "tune")) if isinstance(entry, dict) else {"learner": entry}
    if "learner" not in keys and "name" not in keys:
        raise InputError("say which learner, as in {learner: br_pos}")
    kind = as_name(keys.get("learner", keys.get("name")))
    specs = []
    for params, varied in _grid(_params_of(keys)):
        name = as_name(keys.get("name", kind))
        if kind in LEARNERS and name == kind and not params and "tune" not in keys:
            title = LEARNERS[kind].title
        elif "name" in keys and "learner" in keys:
            title = name
        else:
            title = _with_inner_learners(name, params, shown=[value for _, value in varied])
        grid = GridPlace(name, title, tuple(varied)) if varied else None
        if grid:
            name, title = grid.after(name), grid.after(title)
        if "tune" in keys:
            with place("tune"):
                spec = _tuned_spec(name, title, kind, params, read_search(keys["tune"], params), folder)
        else:
            spec = _spec(name, title, kind, params, folder)
        specs.append(LearnerSpec(name, spec.estimator, msgspec.structs.replace(spec.info, grid=grid)))
    return specs


def _with_inner_learners(name: str, params: dict[str, Any], shown: list[str]) -> str:
    """A title that does not pass logistic regression off as RIPPER.

    >>> _with_inner_learners("br_pos", {"base_estimator": {"learner": "sklearn.svm.LinearSVC"}}, shown=[])
    'br_pos(LinearSVC)'
    """
    inner = []
    for key, value in params.items():
        if isinstance(value, dict) and "learner" in value:
            inner.append(value["learner"])
        elif key in _HOLDS_A_LEARNER and isinstance(value, str):
            inner.append(value)
    short_names = [re.split("[.:]", str(path))[-1] for path in inner]
    unshown = [short for short in short_names if not any(short in value for value in shown)]
    return f"{name}({', '.join(unshown)})" if unshown else name


def with_threshold(spec: LearnerSpec, rule: ThresholdRule) -> LearnerSpec:
    """The learner, deciding by the study's threshold rule in place of its own."""
    if rule == "own":
        return spec
    if not isinstance(rule, str) and not 0 < rule < 1:
        expected = "expected auto, own, tuned, pcut, or a number above 0 and below 1"
        raise InputError(f"evaluation.threshold cannot be {rule}: {expected}")
    if isinstance(spec.estimator, Tuned):
        estimator = copy(spec.estimator)
    else:
        estimator = Tuned([GridPoint({}, spec.estimator)], random_state=spec.estimator.random_state)
    estimator.threshold = rule
    # The unit's key takes the version of the wrapper, so that of the learner inside goes here.
    settings = spec.info.params | {"threshold_rule": rule, "learner_version": spec.estimator.algorithm_version}
    return LearnerSpec(spec.name, estimator, msgspec.structs.replace(spec.info, params=settings))


def _tuned_spec(
    name: str, title: str, kind: str, params: dict[str, Any], search: GridSearch, folder: Path
) -> LearnerSpec:
    """Every point of the search's grid is made now, so that a bad one is refused before any training."""
    candidates, settings = [], []
    code: dict[str, str] = {}
    for point, _ in _grid(search.grid):
        direct = {key: value for key, value in point.items() if "__" not in key}
        spec = _spec(name, name, kind, params | direct, folder)
        code |= spec.info.code
        nested = {key: _parameter(key, value, folder, code).value for key, value in point.items() if key not in direct}
        candidates.append(GridPoint(_with_text_keys(point), with_nested(spec.estimator, nested)))
        settings.append(spec.info.params)
    first = candidates[0].learner
    common = {key: value for key, value in settings[0].items() if all(other[key] == value for other in settings)}
    # The order of the points counts, since it breaks ties.
    identity = [settings, [candidate.settings for candidate in candidates], first.algorithm_version]
    digest = hashlib.sha256(msgspec.json.encode(identity, order="sorted")).hexdigest()[:16]
    tune = _with_text_keys(search._asdict()) | {"learner": dotted(kind), "digest": digest}
    estimator = Tuned(candidates, search.folds, search.metric, random_state=first.random_state)
    return LearnerSpec(name, estimator, LearnerInfo(title, type(first).__name__, common | {"tune": tune}, code))


def _spec(name: str, title: str, kind: str, params: dict[str, Any], folder: Path) -> LearnerSpec:
    """`kind` is a learner's name or an import path. A foreign estimator is wrapped."""
    code: dict[str, str] = {}
    estimator, setting = _make(kind, params, folder, code)
    if not isinstance(estimator, Learner):
        _check_is_multi_label(kind, estimator)
        estimator = Foreign(estimator)
    settings = {"estimator": setting} if is_import_path(kind) else setting["params"]
    return LearnerSpec(name, estimator, LearnerInfo(title, type(estimator).__name__, settings, code))


def _params_of(entry: dict[str, Any]) -> dict[str, Any]:
    return checked("params", entry.get("params", {}), dict[str, Any])


class _Choice(NamedTuple):
    """A value in a grid, and what tells it from the others, such as [("pruning", "False")]."""

    value: Any
    varied: list[tuple[str, str]]


def _grid(params: dict[str, Any]) -> Iterator[_Choice]:
    """Each combination of the listed values, as a dictionary of parameters."""
    choices: dict[str, list[_Choice]] = {}
    for name, value in params.items():
        items = value if isinstance(value, list) else [value]
        choices[name] = []
        for item in items:
            choices[name] += _choices(name, item, is_varied=len(items) > 1)
        if not choices[name]:
            raise InputError(f"{name} lists no values")
    limits.check(math.prod(map(len, choices.values())), limits.GRID_LEARNERS, "learners in one grid")
    for point in product(*choices.values()):
        values = {name: choice.value for name, choice in zip(params, point, strict=True)}
        yield _Choice(values, [text for choice in point for text in choice.varied])


def _choices(name: str, item: Any, is_varied: bool) -> Iterator[_Choice]:
    """One listed value of a parameter, or several if it is a learner with a grid inside."""
    is_nested = isinstance(item, dict) and "learner" in item
    shown = str(item["learner"]).rpartition(".")[2] if is_nested else item
    varied = [(name, str(shown))] if is_varied else []
    if not is_nested:
        yield _Choice(item, varied)
        return
    for inner in _grid(_params_of(keys_of(item, ("learner", "params")))):
        yield _Choice({"learner": item["learner"], "params": inner.value}, varied + inner.varied)


class _Made(NamedTuple):
    """A value, and the plain data that it was made from. Only the latter is fit for a unit's key."""

    value: Any
    setting: Any


def _make(kind: str, params: dict[str, Any], folder: Path, code: dict[str, str]) -> _Made:
    """The estimator. What identifies the code behind any import path is added to `code`."""
    if isinstance(params.get("parents"), str) and not is_import_path(kind):
        # Read now, so that a changed file changes the units' keys.
        _, parents = read_label_xml(as_path(params["parents"], folder))
        params = params | {"parents": parents}
    parts = {name: _parameter(name, value, folder, code) for name, value in params.items()}
    values = {name: part.value for name, part in parts.items()}
    settings = {name: part.setting for name, part in parts.items()}
    if is_import_path(kind):
        estimator, sources = make_foreign(kind, values, folder)
        code.update(_identify(sources))
        return _Made(estimator, {"learner": dotted(kind), "params": settings})
    learner = make_learner(kind, **values)
    if learner.runs_foreign_code():
        code["package scikit-learn"] = sklearn.__version__
    # With the defaults, so that writing one out changes nothing. The number of threads cannot change a result.
    settings = learner.get_params(deep=False) | settings
    settings.pop("n_jobs", None)
    return _Made(learner, {"learner": type(learner).__name__, "version": learner.algorithm_version, "params": settings})


def _parameter(name: str, value: Any, folder: Path, code: dict[str, str]) -> _Made:
    """A parameter's value, in which each learner that it names is made."""
    if name in _HOLDS_A_LEARNER and isinstance(value, str):
        value = {"learner": value}
    if isinstance(value, dict) and "learner" in value:
        with place(name):
            params = _params_of(value)
            return _make(as_name(value["learner"]), params, folder, code)
    if isinstance(value, list):
        items = [_parameter(name, item, folder, code) for item in value]
        return _Made([item.value for item in items], [item.setting for item in items])
    return _Made(value, _with_text_keys(value))


def _with_text_keys(value: Any) -> Any:
    """JSON has no other keys, but YAML has, as in class_weight: {0: 1, 1: 5}."""
    if isinstance(value, list):
        return [_with_text_keys(item) for item in value]
    if isinstance(value, dict):
        return {str(key): _with_text_keys(item) for key, item in value.items()}
    return value


def _identify(sources: Sources) -> dict[str, str]:
    """For each file and package, what changes when it does."""
    code = {f"module {name}": digest for name, digest in sources.files.items()}
    code |= {f"package {name}": version for name, version in sources.packages.items()}
    if sources.uses_mlrules:
        versions = {named.estimator.__name__: named.estimator.algorithm_version for named in LEARNERS.values()}
        code["package mlrules"] = ", ".join(f"{name} {version}" for name, version in sorted(versions.items()))
    return code


def _check_is_multi_label(kind: str, estimator: Any) -> None:
    check_is_estimator(kind, estimator, "predict")
    # Only scikit-learn's own plain estimators can be relied on to say.
    if not type(estimator).__module__.startswith("sklearn."):
        return
    wraps_others = {"estimator", "steps"} & set(estimator.get_params())
    if wraps_others:
        return
    tags = get_tags(estimator)
    is_multi_label = tags.classifier_tags and tags.classifier_tags.multi_label
    if not (tags.target_tags.multi_output or is_multi_label):
        raise InputError(
            f"{kind} learns one label at a time; use it as {{learner: br_pos, params: {{base_estimator: {kind}}}}}"
        )
