"""Giving labels other names. Those that get the same name become one."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import msgspec
import numpy as np

from mlrules.base.errors import InputError, place, unknown
from mlrules.base.remedies import option
from mlrules.data.dataset import Dataset
from mlrules.data.names import fold, match_names


def all_renames(before: Mapping[str, str], now: Mapping[str, str], labels: Sequence[str]) -> dict[str, str]:
    """Those of an earlier model, followed by these. Each of these must be for one of the `labels`."""
    new_names: dict[str, str] = {}
    with place(option("rename_labels")):
        for old, new in now.items():
            if match_names([old], [*labels, *(name for name in before if name not in labels)]) == [None]:
                raise unknown("label", old, labels)
            if not new.strip():
                raise InputError(f"{old!r} needs a new name; give one")
            if new_names.setdefault(fold(old), new.strip()) != new.strip():
                raise InputError(f"{old!r} is given twice; keep one")
        for old, new in now.items():
            if fold(new) != fold(old) and fold(new) in new_names:
                raise InputError(f"{old!r} becomes {new!r}, which is renamed too; give each label its final name")
    followed = {old: new_names.get(fold(new), new) for old, new in before.items() if fold(old) not in new_names}
    renames = followed | {old: new.strip() for old, new in now.items()}
    return {old: new for old, new in renames.items() if old != new}


def new_names_of(labels: Sequence[str], renames: Mapping[str, str]) -> list[str]:
    """A label that is already called much like a new name merges with it."""
    by_folded = {fold(new): new for new in renames.values()} | {fold(old): new for old, new in renames.items()}
    return [by_folded.get(fold(label), label) for label in labels]


def merged(Y: np.ndarray, labels: Sequence[str], renames: Mapping[str, str]) -> tuple[np.ndarray, tuple[str, ...]]:
    if not renames:
        return Y, tuple(labels)
    new_names = new_names_of(labels, renames)
    positions = {name: position for position, name in enumerate(dict.fromkeys(new_names))}
    joined = np.zeros((len(Y), len(positions)), Y.dtype)
    for label, name in enumerate(new_names):
        joined[:, positions[name]] |= Y[:, label]
    return joined, tuple(positions)


def renamed(data: Dataset, renames: Mapping[str, str]) -> Dataset:
    if not renames:
        return data
    Y, names = merged(data.Y, data.label_names, renames)
    new_name = dict(zip(data.label_names, new_names_of(data.label_names, renames), strict=True))
    if data.parents and len(names) < len(data.label_names):
        raise InputError("the labels of a hierarchy cannot be merged, as their parents may differ; change the file")
    above = {child: new_names_of(parents, renames) for child, parents in data.all_parents.items()}
    data = data.with_hierarchy({new_name.get(child, child): parents for child, parents in above.items()})
    schema = msgspec.structs.replace(data.schema, renamed=dict(renames))
    return replace(data, Y=Y, label_names=names, schema=schema)
