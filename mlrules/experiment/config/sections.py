"""The checks that all parts of a config share."""

from collections.abc import Collection
from pathlib import Path
from typing import Any

from mlrules.base.errors import InputError, unknown


def keys_of(section: Any, allowed: Collection[str]) -> dict[str, Any]:
    """The section's keys and values, without the keys that were left blank."""
    if not isinstance(section, dict):
        raise InputError(f"expected `key: value` lines with the keys {', '.join(allowed)}; found {section!r:.60}")
    for key in section:
        if key not in allowed:
            raise unknown("key", key, allowed)
    return {key: value for key, value in section.items() if value is not None}


def as_name(value: Any) -> str:
    """The value as a name, which YAML may have read as a number."""
    is_text_or_number = isinstance(value, str | int | float) and not isinstance(value, bool)
    if not is_text_or_number or not str(value).strip():
        raise InputError(f"expected a name, found {value!r:.60}")
    return str(value)


def as_path(value: Any, folder: Path) -> Path:
    """The value as a path, which counts from the config's `folder`."""
    name = as_name(value)
    path = folder / Path(name).expanduser()
    if path.exists():
        return path
    # The config may have been written on Windows.
    return folder / Path(name.replace("\\", "/")).expanduser()
