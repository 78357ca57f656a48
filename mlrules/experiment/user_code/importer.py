"""Importing the user's files as they were when the run began, and so as the units' keys describe them.

Python's own way would not do: its cached bytecode goes by a file's size and second, and so can hide an edit.
"""

import importlib.abc
import importlib.util
import sys
from importlib.machinery import ModuleSpec
from pathlib import Path
from typing import Any

from mlrules.experiment.user_code.sources import ModuleText


class _Importer(importlib.abc.MetaPathFinder, importlib.abc.SourceLoader):  # type: ignore[misc]
    def __init__(self) -> None:
        self.modules: dict[str, ModuleText] = {}

    def offer(self, modules: dict[str, ModuleText]) -> None:
        self.modules |= modules
        if self not in sys.meta_path:
            sys.meta_path.insert(0, self)

    def find_spec(self, fullname: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if fullname not in self.modules:
            return None
        file = Path(self.modules[fullname].path)
        if not (self.modules[fullname].is_beside_config or file.exists()):
            return None  # Another machine has its own copy of such a package, with whatever else that needs.
        folders = [str(file.parent)] if file.name == "__init__.py" else None
        return importlib.util.spec_from_file_location(fullname, file, loader=self, submodule_search_locations=folders)

    def get_filename(self, fullname: str) -> str:
        return self.modules[fullname].path

    def get_data(self, path: str) -> bytes:
        for module in self.modules.values():
            if module.path == path:
                return module.content
        return Path(path).read_bytes()


importer = _Importer()
