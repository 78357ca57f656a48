"""A config's `learners` entries: names, grids, and estimators from elsewhere."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any

from sklearn.utils import get_tags

from mlrules.data import limits
from mlrules.data.mulan_xml import read_label_xml
from mlrules.errors import InputError, place
from mlrules.estimator import Learner
from mlrules.experiment.imports import describe, make_foreign
from mlrules.experiment.sections import as_name, as_path, keys_of
from mlrules.foreign import Foreign
from mlrules.learners import LEARNERS, make_learner
from mlrules.parameters import checked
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
        estimator = _make(kind, params, folder)
        if not isinstance(estimator, Learner):
            _check_is_multi_label(kind, estimator)
            estimator = Foreign(estimator)
        title = LEARNERS[kind].title if kind in LEARNERS and name == kind and not params else name
        # The number of threads cannot change a result, so it is no part of a learner's identity.
        settings = {key: value for key, value in estimator.get_params(deep=False).items() if key != "n_jobs"}
        code = {} if type(estimator).__module__.startswith("mlrules.") else {"code": describe(type(estimator))}
        specs.append(
            LearnerSpec(name, estimator, LearnerInfo(title, type(estimator).__name__, describe(settings) | code))
        )
    return specs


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


def _make(kind: str, params: dict[str, Any], folder: Path) -> Any:
    params = {name: _value(name, value, folder) for name, value in params.items()}
    if "." in kind or ":" in kind:
        return make_foreign(kind, params, folder)
    if isinstance(params.get("parents"), str):  # Read now, so that a changed file changes the units' keys.
        params["parents"] = read_label_xml(as_path(params["parents"], folder))[1]
    return make_learner(kind, **params)


def _value(name: str, value: Any, folder: Path) -> Any:
    if name in ("estimator", "base_estimator") and isinstance(value, str):
        value = {"learner": value}
    if isinstance(value, dict) and "learner" in value:
        with place(name):
            return _make(as_name(value["learner"]), checked("params", value.get("params", {}), dict[str, Any]), folder)
    return [_value(name, item, folder) for item in value] if isinstance(value, list) else value


def _check_is_multi_label(kind: str, estimator: Any) -> None:
    if not hasattr(estimator, "predict"):
        raise InputError(f"{kind} is no estimator: it needs the methods fit and predict")
    # Only scikit-learn's own plain estimators can be relied on to say.
    if type(estimator).__module__.startswith("sklearn.") and not {"estimator", "steps"} & set(estimator.get_params()):
        tags = get_tags(estimator)
        if not (tags.target_tags.multi_output or (tags.classifier_tags and tags.classifier_tags.multi_label)):
            raise InputError(
                f"{kind} learns one label at a time; use it as {{learner: br_pos, params: {{base_estimator: {kind}}}}}"
            )
