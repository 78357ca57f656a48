"""Estimators that a config names by import path. This is the one place where input runs code."""

import hashlib
import importlib
import sys
from pathlib import Path
from types import ModuleType
from typing import Any

import cloudpickle
from sklearn.base import clone

from mlrules.errors import InputError, unknown

# The modules that were imported from beside a config, and their sources' digests.
_own_modules: dict[str, str] = {}


def forget_own_modules() -> None:
    """So that the next config gets its own files, as they are now."""
    for name in _own_modules:
        if module := sys.modules.pop(name, None):
            cloudpickle.unregister_pickle_by_value(module)
    _own_modules.clear()


def make_foreign(path: str, params: dict[str, Any], folder: Path) -> Any:
    """An instance of `module.Class`, where the module may be a file in `folder`."""
    module_name, _, class_name = path.replace(".py:", ".").replace(":", ".").rpartition(".")
    module = _import(module_name.replace("/", ".").lstrip("."), folder.resolve())
    if not callable(getattr(module, class_name, None)):
        raise unknown(f"class in {module_name}:", class_name, [name for name in dir(module) if name[0].isupper()])
    kind = getattr(module, class_name)
    if isinstance(kind, type) and not hasattr(kind, "fit"):
        raise InputError(f"{path} is no estimator: it needs the methods fit and predict")
    known = kind._get_param_names() if hasattr(kind, "_get_param_names") else params
    for name in params:
        if name not in known:
            raise unknown("parameter", name, known)
    try:
        estimator = kind(**params)
        if hasattr(estimator, "get_params"):
            clone(estimator)  # Each fold gets a clone, which needs every parameter stored under its own name.
        if hasattr(estimator, "_parameter_constraints"):
            estimator._validate_params()
    except Exception as error:
        raise InputError(f"cannot make {path}: {error}") from None
    if not hasattr(estimator, "fit"):
        raise InputError(f"{path} gives no estimator: it needs the methods fit and predict")
    return estimator


def _import(name: str, folder: Path) -> ModuleType:
    before, wrote_bytecode = set(sys.modules), sys.dont_write_bytecode
    sys.path.insert(0, str(folder))
    # Cached bytecode goes by the second, and so could hide an edit.
    sys.dont_write_bytecode = True
    importlib.invalidate_caches()
    try:
        return importlib.import_module(name)
    except ModuleNotFoundError as error:
        raise InputError(f"cannot import {name}: {error}; install it, or put its file beside the config") from None
    except Exception as error:
        raise InputError(f"importing {name} failed: {type(error).__name__}: {error}") from None
    finally:
        sys.path.remove(str(folder))
        sys.dont_write_bytecode = wrote_bytecode
        for new in set(sys.modules) - before:
            _adopt(new, folder)


def _adopt(name: str, folder: Path) -> None:
    """If the module lies beside the config, send its code to the workers, which cannot import it."""
    module, top = sys.modules[name], folder / name.partition(".")[0]
    file = Path(getattr(module, "__file__", None) or next(iter(getattr(module, "__path__", ())), "")).absolute()
    if not name.startswith("mlrules.") and (file == top.with_suffix(".py") or file.is_relative_to(top)):
        _own_modules[name] = hashlib.sha256(file.read_bytes()).hexdigest() if file.is_file() else ""
        cloudpickle.register_pickle_by_value(module)


def describe(value: Any) -> Any:
    """A parameter's value as JSON that changes whenever the value, or the code behind it, does."""
    if value is None or isinstance(value, bool | int | float | str):
        return value
    if isinstance(value, list | tuple):
        return list(map(describe, value))
    if isinstance(value, dict):
        return {str(key): describe(item) for key, item in value.items()}
    if hasattr(value, "tolist"):
        return value.tolist()
    kind = value if hasattr(value, "__qualname__") else type(value)
    package = sys.modules.get(kind.__module__.partition(".")[0])
    is_own = kind.__module__ in _own_modules
    code = sorted(_own_modules.values()) if is_own else str(getattr(package, "__version__", ""))
    if kind is value:
        params: Any = {}
    elif hasattr(value, "get_params"):
        params = value.get_params(deep=False)
    else:
        params = getattr(value, "__dict__", repr(value))
    return {"class": f"{kind.__module__}.{kind.__qualname__}", "code": code, "params": describe(params)}
