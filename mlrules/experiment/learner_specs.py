"""A config's `learners` entries: names, grids, and estimators from elsewhere."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

from sklearn.utils import get_tags

from mlrules.base import limits
from mlrules.base.errors import InputError, place
from mlrules.base.parameters import checked
from mlrules.experiment.imports import check_is_estimator, dotted, is_import_path, make_foreign
from mlrules.experiment.sections import as_name, as_path, keys_of
from mlrules.experiment.sources import Sources
from mlrules.learners.estimator import Learner
from mlrules.learners.foreign import Foreign
from mlrules.learners.named import LEARNERS, make_learner
from mlrules.reading.formats.mulan_xml import read_label_xml
from mlrules.store import LearnerInfo


@dataclass(frozen=True)
class LearnerSpec:
    name: str
    estimator: Learner
    info: LearnerInfo


def learner_specs(entry: Any, folder: Path) -> list[LearnerSpec]:
    """One learner, or one for each point of the entry's grid."""
    keys = keys_of(entry, ("name", "learner", "params")) if isinstance(entry, dict) else {"learner": entry}
    if "learner" not in keys and "name" not in keys:
        raise InputError("say which learner, as in {learner: br_pos}")
    kind = as_name(keys.get("learner", keys.get("name")))
    specs = []
    for params, varied in _grid(checked("params", keys.get("params", {}), dict[str, Any])):
        name = as_name(keys.get("name", kind)) + (f"[{', '.join(varied)}]" if varied else "")
        title = LEARNERS[kind].title if kind in LEARNERS and name == kind and not params else name
        specs.append(_spec(name, title, kind, params, folder))
    return specs


def _spec(name: str, title: str, kind: str, params: dict[str, Any], folder: Path) -> LearnerSpec:
    code: dict[str, str] = {}
    estimator, setting = _make(kind, params, folder, code)
    if not isinstance(estimator, Learner):
        _check_is_multi_label(kind, estimator)
        estimator = Foreign(estimator)
    settings = {"estimator": setting} if is_import_path(kind) else setting["params"]
    return LearnerSpec(name, estimator, LearnerInfo(title, type(estimator).__name__, settings, code))


def _grid(params: dict[str, Any]) -> Iterator[tuple[dict[str, Any], list[str]]]:
    """Each combination of the listed values, with the settings that tell it from the others."""
    choices = {}
    for name, value in params.items():
        choices[name] = [
            choice for item in (value if isinstance(value, list) else [value]) for choice in _choices(name, item, value)
        ]
        if not choices[name]:
            raise InputError(f"{name} lists no values")
    limits.check(math.prod(map(len, choices.values())), limits.GRID_LEARNERS, "learners in one grid")
    for point in product(*choices.values()):
        yield (
            dict(zip(params, (value for value, _ in point), strict=True)),
            [text for _, texts in point for text in texts],
        )


def _choices(name: str, item: Any, whole: Any) -> Iterator[tuple[Any, list[str]]]:
    is_nested = isinstance(item, dict) and "learner" in item
    shown = str(item["learner"]).rpartition(".")[2] if is_nested else item
    texts = [f"{name}={shown}"] if isinstance(whole, list) and len(whole) > 1 else []
    if not is_nested:
        yield item, texts
        return
    params = checked("params", keys_of(item, ("learner", "params")).get("params", {}), dict[str, Any])
    for inner, varied in _grid(params):
        yield {"learner": item["learner"], "params": inner}, texts + varied


class _Made(NamedTuple):
    """A value, and the plain data that it was made from. Only the latter is fit for a unit's key."""

    value: Any
    setting: Any


def _make(kind: str, params: dict[str, Any], folder: Path, code: dict[str, str]) -> _Made:
    """The estimator. What identifies the code behind any import path is added to `code`."""
    if isinstance(params.get("parents"), str) and not is_import_path(kind):
        # Read now, so that a changed file changes the units' keys.
        params = params | {"parents": read_label_xml(as_path(params["parents"], folder))[1]}
    parts = {name: _parameter(name, value, folder, code) for name, value in params.items()}
    values = {name: part.value for name, part in parts.items()}
    settings = {name: part.setting for name, part in parts.items()}
    if is_import_path(kind):
        estimator, sources = make_foreign(kind, values, folder)
        code.update(_identify(sources))
        return _Made(estimator, {"learner": dotted(kind), "params": settings})
    learner = make_learner(kind, **values)
    # With the defaults, so that writing one out changes nothing. The number of threads cannot change a result.
    settings = learner.get_params(deep=False) | settings
    settings.pop("n_jobs", None)
    return _Made(learner, {"learner": type(learner).__name__, "version": learner._version, "params": settings})


def _parameter(name: str, value: Any, folder: Path, code: dict[str, str]) -> _Made:
    if name in ("estimator", "base_estimator") and isinstance(value, str):
        value = {"learner": value}
    if isinstance(value, dict) and "learner" in value:
        with place(name):
            params = checked("params", value.get("params", {}), dict[str, Any])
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
        versions = {named.estimator.__name__: named.estimator._version for named in LEARNERS.values()}
        code["package mlrules"] = ", ".join(f"{name} {version}" for name, version in sorted(versions.items()))
    return code


def _check_is_multi_label(kind: str, estimator: Any) -> None:
    check_is_estimator(kind, estimator, "predict")
    # Only scikit-learn's own plain estimators can be relied on to say.
    if type(estimator).__module__.startswith("sklearn.") and not {"estimator", "steps"} & set(estimator.get_params()):
        tags = get_tags(estimator)
        if not (tags.target_tags.multi_output or (tags.classifier_tags and tags.classifier_tags.multi_label)):
            raise InputError(
                f"{kind} learns one label at a time; use it as {{learner: br_pos, params: {{base_estimator: {kind}}}}}"
            )
