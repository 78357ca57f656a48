"""Metrics that a config names by import path."""

from pathlib import Path

from mlrules.base.errors import InputError, unknown
from mlrules.experiment.user_code.imports import displace, dotted, import_users_module, importing_from
from mlrules.experiment.user_code.sources import find_sources
from mlrules.metrics import register


def load_metric(path: str, folder: Path) -> None:
    """Make `module.function` a metric of this process. The module may be a file in `folder`."""
    module_name, _, function_name = dotted(path).rpartition(".")
    if not module_name:
        raise InputError(f"{path!r} is no import path; write a metric of your own as my_file.my_metric")
    with importing_from(folder.resolve()):
        displace(find_sources(module_name), folder.resolve())
        module = import_users_module(module_name)
    functions = [name for name in dir(module) if not name.startswith("_")]
    function = getattr(module, function_name, None)
    if not callable(function):
        raise unknown(f"function in {module_name}:", function_name, set(functions) - {function_name})
    register(path, function)
