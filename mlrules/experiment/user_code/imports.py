"""Estimators that a config names by import path. This is the one place where input runs code."""

import hashlib
import importlib
import inspect
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType
from typing import Any

import cloudpickle
from sklearn.base import clone

from mlrules.base.errors import InputError, unknown
from mlrules.experiment.failures import place_of
from mlrules.experiment.user_code.importer import importer
from mlrules.experiment.user_code.sources import ModuleText, Sources, find_sources
from mlrules.learners.foreign.parents import requires_parents

# The user's modules that this config has imported afresh, each with the module that it displaced.
_displaced: dict[str, ModuleType | None] = {}
_sent_by_value: dict[str, ModuleType] = {}


def forget_own_modules() -> None:
    """Undo the config's imports, so that the next one gets its own files, as they are then."""
    for module in _sent_by_value.values():
        cloudpickle.unregister_pickle_by_value(module)
    for name, earlier in _displaced.items():
        sys.modules.pop(name, None)
        if earlier is not None:
            sys.modules[name] = earlier
    _sent_by_value.clear()
    _displaced.clear()
    importer.modules.clear()


def is_import_path(name: str) -> bool:
    return "." in name or ":" in name


def dotted(path: str) -> str:
    """An import path in its one form.

    >>> dotted("./methods/mine.py:Forest")
    'methods.mine.Forest'
    """
    return path.replace(".py:", ".").replace(":", ".").replace("/", ".").lstrip(".")


def make_foreign(path: str, params: dict[str, Any], folder: Path) -> tuple[Any, Sources]:
    """An instance of `module.Class`, where the module may be a file in `folder`; and the code behind it."""
    factory, sources = find_factory(path, folder)
    with importing_from(folder.resolve()):
        estimator = _build(path, factory, params)
    module_name = dotted(path).rpartition(".")[0]
    if module_name == "__main__":
        # A script's or notebook's code has no file to go by. Its pickle holds the code itself.
        sources.files[module_name] = hashlib.sha256(cloudpickle.dumps(factory)).hexdigest()
    return estimator, sources


def find_factory(path: str, folder: Path) -> tuple[Any, Sources]:
    """The class or function at an import path, and the code behind it."""
    module_name, _, class_name = dotted(path).rpartition(".")
    with importing_from(folder.resolve()):
        sources = find_sources(module_name)
        displace(sources, folder.resolve())
        factory = getattr(import_users_module(module_name), class_name, None)
        if not callable(factory):
            classes = [name for name in dir(sys.modules[module_name]) if name[0].isupper()]
            raise unknown(f"class in {module_name}:", class_name, classes)
    return factory, sources


def check_is_estimator(path: str, candidate: Any, method: str) -> None:
    if not hasattr(candidate, method):
        raise InputError(f"{path} is no estimator: it needs the methods fit and predict")


def _build(path: str, factory: Any, params: dict[str, Any]) -> Any:
    if isinstance(factory, type):
        check_is_estimator(path, factory, "fit")
        if requires_parents(factory):
            params = {"parents": None} | params  # Each data set's hierarchy is set before the fit.
    _check_parameter_names(factory, params)
    try:
        estimator = factory(**params)
        if hasattr(estimator, "get_params"):
            clone(estimator)  # Each fold gets a clone, which needs every parameter stored under its own name.
        # scikit-learn has no public way to check parameters without fitting. Should this private one go, a test
        # fails, and users get the same message from their first unit.
        if hasattr(estimator, "_parameter_constraints") and hasattr(estimator, "_validate_params"):
            estimator._validate_params()
    except Exception as error:
        raise InputError(f"cannot make {path}: {error}") from None
    check_is_estimator(path, estimator, "fit")
    return estimator


def _check_parameter_names(factory: Any, params: dict[str, Any]) -> None:
    try:
        known = inspect.signature(factory).parameters
    except ValueError:  # Compiled classes may have no signature.
        return
    if any(parameter.kind is parameter.VAR_KEYWORD for parameter in known.values()):
        return
    for name in params:
        if name not in known:
            raise unknown("parameter", name, known)


def displace(sources: Sources, folder: Path) -> None:
    """Have the user's modules imported afresh: one that was imported before an edit would not match its digest."""
    for name, digest in sources.files.items():
        package = folder.joinpath(*name.split("."))
        if text := sources.texts.get(name):
            importer.offer({name: text._replace(is_beside_config=_is_beside(folder, name, Path(text.path)))})
        elif not digest and package.is_dir():  # A folder without __init__.py.
            importer.offer({name: ModuleText(str(package / "__init__.py"), b"", is_beside_config=True)})
        earlier = sys.modules.get(name)
        is_compiled = not str(getattr(earlier, "__file__", ".py")).endswith(".py")  # It cannot be loaded twice.
        if name not in _displaced and name != "__main__" and not is_compiled:
            _displaced[name] = sys.modules.pop(name, None)


def import_users_module(name: str) -> ModuleType:
    try:
        return importlib.import_module(name)
    except ModuleNotFoundError as error:
        raise InputError(f"cannot import {name}: {error}; install it, or put its file beside the config") from None
    except Exception as error:
        where = f" ({place})" if (place := place_of(error)) else ""
        raise InputError(f"importing {name} failed: {type(error).__name__}: {error}{where}") from None


@contextmanager
def importing_from(folder: Path) -> Iterator[None]:
    before, wrote_bytecode = dict(sys.modules), sys.dont_write_bytecode
    sys.path.insert(0, str(folder))
    sys.dont_write_bytecode = True  # The config's folder is left as it is.
    importlib.invalidate_caches()
    try:
        yield
    finally:
        sys.path.remove(str(folder))
        sys.dont_write_bytecode = wrote_bytecode
        for name, module in list(sys.modules.items()):
            if module is not before.get(name) and _was_imported_from(folder, name, module):
                # The workers cannot import it, so they are sent its code.
                cloudpickle.register_pickle_by_value(module)
                _sent_by_value[name] = module
                _displaced.setdefault(name, None)


def _was_imported_from(folder: Path, name: str, module: ModuleType) -> bool:
    """Whether the module was imported from `folder` itself, and not from an environment that is kept there."""
    location = getattr(module, "__file__", None) or next(iter(getattr(module, "__path__", ())), "")
    return _is_beside(folder, name, Path(location).absolute())


def _is_beside(folder: Path, name: str, file: Path) -> bool:
    top = folder / name.partition(".")[0]
    return not name.startswith("mlrules.") and (file == top.with_suffix(".py") or file.is_relative_to(top))
