"""The code behind an import path: the user's own files, and the installed packages that these use.

It is found by reading import statements, never by looking at what happens to be imported. So it does not depend on
what else a config lists, and it takes in the imports inside functions.
"""

import ast
import hashlib
import importlib.util
import re
import site
import sys
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache
from importlib import metadata
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from typing import NamedTuple


class ModuleText(NamedTuple):
    """A module's file, as it was read."""

    path: str
    content: bytes
    is_beside_config: bool = False


@dataclass
class Sources:
    files: dict[str, str] = field(default_factory=dict)  # The name of one of the user's modules → its digest.
    packages: dict[str, str] = field(default_factory=dict)  # The name of a package → its version.
    texts: dict[str, ModuleText] = field(default_factory=dict)  # Those of the user's modules that are Python files.
    uses_mlrules: bool = False


def find_sources(module: str) -> Sources:
    """All the code that importing and using `module` can run, but for Python's own."""
    sources = Sources()
    pending, seen = [module], set()
    while pending:
        name = pending.pop()
        if name in seen:
            continue
        seen.add(name)
        if "." in name:
            pending.append(name.rpartition(".")[0])  # Importing a.b runs a as well.
        pending += _add_module(name, sources)
    return sources


def _add_module(name: str, sources: Sources) -> list[str]:
    """Record one module, and return the modules that it imports and that still need a look."""
    top = name.partition(".")[0]
    if top == "mlrules":
        sources.uses_mlrules = True
        return []
    spec = None if top in sys.stdlib_module_names else _find_spec(name)
    if spec is None:
        return []
    distributions = _distributions().get(top, [])
    _add_packages(distributions, sources.packages)
    if spec.origin is None:  # A folder without __init__.py.
        if not distributions:
            sources.files[name] = ""
        return []
    file = Path(spec.origin)
    # An editable install has a version too, but its files change without it.
    if not file.is_file() or _is_installed(file, distributions):
        return []
    content = file.read_bytes()
    sources.files[name] = hashlib.sha256(content).hexdigest()
    if file.suffix != ".py":
        return []
    sources.texts[name] = ModuleText(spec.origin, content)
    return list(_imports(content, spec.parent or ""))


def _find_spec(name: str) -> ModuleSpec | None:
    """Unlike importlib's function of this name, it does not run the module's parents."""
    parent = name.rpartition(".")[0]
    try:
        if not parent:
            return importlib.util.find_spec(name)
        parent_spec = _find_spec(parent)
        if parent_spec is None or parent_spec.submodule_search_locations is None:
            return None
        # By its last part alone, since a namespace package would look for its parent among the imported modules.
        found = PathFinder.find_spec(name.rpartition(".")[2], list(parent_spec.submodule_search_locations))
    except (ImportError, ValueError):
        return None
    if found is not None:
        found.name = name
    return found


def _imports(source: bytes, package: str) -> Iterator[str]:
    """Every module that the source may import. `from a import b` gives a.b too, since b may be a module."""
    try:
        tree = ast.parse(source)
    except (SyntaxError, ValueError):  # Importing it will say what is wrong.
        return
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            base = _absolute("." * node.level + (node.module or ""), package)
            yield base
            yield from (f"{base}.{alias.name}" for alias in node.names)
        elif isinstance(node, ast.Call) and ast.unparse(node.func).endswith(("import_module", "__import__")):
            for argument in node.args[:1]:
                if isinstance(argument, ast.Constant) and isinstance(argument.value, str):
                    yield _absolute(argument.value, package)


def _absolute(name: str, package: str) -> str:
    try:
        return importlib.util.resolve_name(name, package)
    except ImportError:  # A relative import outside a package, which fails if it is ever run.
        return ""


def _add_packages(names: Iterable[str], versions: dict[str, str]) -> None:
    """Record the versions of these packages and of all that they require."""
    pending = list(names)
    while pending:
        name = re.sub(r"[-_.]+", "-", pending.pop()).lower()
        if name in versions:
            continue
        try:
            distribution = metadata.distribution(name)
        except metadata.PackageNotFoundError:  # It is required on other systems only.
            continue
        versions[name] = distribution.version
        for requirement in distribution.requires or []:
            if not re.search(r";.*\bextra\b", requirement):
                pending.append(re.split(r"[^\w.-]", requirement)[0])


def _is_installed(file: Path, distributions: list[str]) -> bool:
    """Whether it lies where one of these packages was installed, which need not be in this environment."""
    folders = [*site.getsitepackages(), site.getusersitepackages()] if distributions else []
    for distribution in map(metadata.distribution, distributions):
        if distribution.read_text("RECORD") is not None:  # A project's own folder has none.
            folders.append(str(distribution.locate_file("")))
    return any(file.is_relative_to(folder) for folder in folders)


def _distributions() -> Mapping[str, list[str]]:
    """The packages that provide each top-level module."""
    # Installing or removing a package touches its folder.
    folders = [Path(folder) for folder in sys.path]
    return _scan_distributions(tuple((folder, folder.stat().st_mtime_ns) for folder in folders if folder.exists()))


@cache
def _scan_distributions(state: tuple[tuple[Path, int], ...]) -> Mapping[str, list[str]]:
    """`state` only keys the cache."""
    return metadata.packages_distributions()
