"""Sending a task to a worker, with the user's files that it may import there."""

import importlib.abc
import importlib.util
import io
import marshal
import sys
from collections.abc import Mapping
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import CodeType
from typing import Any

import cloudpickle

from mlrules.experiment.imports import neighbours
from mlrules.experiment.plan import Task
from mlrules.experiment.sources import ModuleText


class TransferError(Exception):
    """A task could not be pickled, or not be unpickled by its worker."""


class _Pickler(cloudpickle.Pickler):
    """Keeps the file names in the user's code, which cloudpickle drops, so that errors and warnings can name them."""

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, CodeType):
            return marshal.loads, (marshal.dumps(value),)
        return super().reducer_override(value)


def pack(task: Task) -> bytes:
    """We pickle the task, because Dask would send a user's own classes by name."""
    pickled = io.BytesIO()
    try:
        _Pickler(pickled).dump(task)
        return cloudpickle.dumps((neighbours, pickled.getvalue()))
    except Exception as error:
        raise TransferError(f"{type(error).__name__}: {error}") from error


def unpack(packed: bytes) -> Task:
    """The task. From now on this process can import the files that came with it."""
    try:
        modules, pickled = cloudpickle.loads(packed)
        _importer.offer(modules)
        return cloudpickle.loads(pickled)
    except Exception as error:
        raise TransferError(f"{type(error).__name__}: {error}") from error


class _Importer(importlib.abc.MetaPathFinder, importlib.abc.SourceLoader):  # type: ignore[misc]
    """Imports the user's files as they were when the run began, and so as the units' keys describe them."""

    def __init__(self) -> None:
        self.modules: Mapping[str, ModuleText] = {}

    def offer(self, modules: Mapping[str, ModuleText]) -> None:
        if modules == self.modules:
            return
        for name in self.modules:  # A cluster's worker outlives a run.
            sys.modules.pop(name, None)
        self.modules = modules
        if self not in sys.meta_path:
            sys.meta_path.insert(0, self)

    def find_spec(self, fullname: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if fullname not in self.modules:
            return None
        file = Path(self.modules[fullname].path)
        folders = [str(file.parent)] if file.name == "__init__.py" else None
        return importlib.util.spec_from_file_location(fullname, file, loader=self, submodule_search_locations=folders)

    def get_filename(self, fullname: str) -> str:
        return self.modules[fullname].path

    def get_data(self, path: str) -> bytes:
        for module in self.modules.values():
            if module.path == path:
                return module.content
        return Path(path).read_bytes()


_importer = _Importer()
