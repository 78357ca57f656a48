"""From a name or a path to a Dataset."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from mlrules.data import catalog
from mlrules.data.arff import read_arff
from mlrules.data.builtin import BUILTIN
from mlrules.data.dataset import Dataset
from mlrules.data.labels import read_labels, select_labels
from mlrules.data.screening import unusable_columns
from mlrules.data.source import Source, decode, read_bytes
from mlrules.data.table import Kind, stack_rows
from mlrules.errors import InputError, place, unknown
from mlrules.progress import log


def load(data: str | Path, labels: Mapping[str, Any] | None = None, *, data_dir: str | Path | None = None) -> Dataset:
    """Read a data set.

    Parameters
    ----------
    data : a catalog name or a path.
    labels : which columns are labels, where the file does not say. One of ``{"names": [...]}``,
        ``{"first": n}``, ``{"last": n}``, ``{"pattern": "tag_*"}``, ``{"tag_column": c}``, ``{"xml": path}``.
    data_dir : where to look for catalog data before ``MLRULES_DATA`` and the download cache.

    Examples
    --------
    >>> load("digits").label_names
    ('even', 'odd', 'prime', 'square', 'at_least_5', 'has_loop')
    """
    path = Path(data)
    if isinstance(data, str) and not path.is_file() and not path.suffix and len(path.parts) == 1:
        if labels is not None:
            raise InputError(f"{data} is not a file, and a catalog data set takes no choice of labels")
        return load_named(data, data_dir)
    return load_files(path.name.partition(".")[0] or path.name, [path], labels)


def load_named(name: str, data_dir: str | Path | None = None, given_split: bool = False) -> Dataset:
    """A built-in or catalog data set; with `given_split`, its training rows and then its test rows."""
    if name in catalog.CATALOG:
        paths, labels = catalog.fetch(name, data_dir, given_split)
        return load_files(name, paths, labels, given_split)
    own = [path for folder in catalog.folders(data_dir) if (path := folder / name / f"{name}.arff").is_file()]
    if name not in BUILTIN and not own:
        raise unknown("data set", name, [*catalog.CATALOG, *BUILTIN])
    if given_split:
        raise catalog.no_given_split(name)
    return BUILTIN[name].make() if name in BUILTIN else load_files(name, own[:1])


def load_files(
    name: str, paths: Sequence[Path], labels: Mapping[str, Any] | None = None, given_split: bool = False
) -> Dataset:
    """The rows of one file, or of a training and a test file."""
    data = _read(name, paths[0], labels)
    for path in paths[1:]:
        more = _read(name, path, labels)
        if (more.table.features, more.label_names) != (data.table.features, data.label_names):
            raise InputError(f"{path}: its columns differ from those of {paths[0]}; give both the same header")
        data = replace(
            data,
            table=stack_rows(data.table, more.table),
            Y=np.vstack([data.Y, more.Y]),
            n_train=len(data) if given_split else None,
        )
    left_out = unusable_columns(data.table)
    notices = (*data.notices, *(f"column {column!r} was left out: it is {why}" for column, why in left_out.items()))
    for notice in notices:
        log.warning("%s: %s", name, notice)
    kept = [index for index, feature in enumerate(data.table.features) if feature.name not in left_out]
    table = data.table.select(kept) if left_out else data.table
    return replace(data, table=table, left_out=left_out, notices=notices)


def read_source(path: Path) -> Source:
    notices: list[str] = []
    return read_arff(decode(read_bytes(path), notices), notices)


def _read(name: str, path: Path, labels: Mapping[str, Any] | None) -> Dataset:
    with place(path):
        source = read_source(path)
        selection = select_labels(_own_labels(path, source) if labels is None else labels, source.names)
        kind: Kind = "text" if selection.holds_tags else "nominal"
        table = source.to_table({source.names[index]: kind for index in selection.columns})
        Y, label_names = read_labels(table, selection, source.lines)
    features = table.select(sorted(set(range(len(source.names))) - set(selection.columns)))
    parents = selection.parents or source.parents
    return Dataset(name, features, Y, label_names, parents, notices=tuple(source.notices))


def _own_labels(path: Path, source: Source) -> dict[str, Any]:
    """The labels that the file names: in a Mulan XML of its own name, inside itself, or in a shared XML."""
    stem = re.sub(r"(\.[a-z]+)?(\.(gz|bz2|xz|zip))?$", "", path.name.lower(), count=1)
    shared_stem = re.sub(r"([-_.](train|test|sparse))+$", "", stem)
    beside = {xml.stem.lower(): xml for xml in sorted(path.parent.glob("*.[xX][mM][lL]"))}
    if stem in beside:
        return {"xml": beside[stem]}
    if source.labels:
        return source.labels
    if shared_stem in beside:
        return {"xml": beside[shared_stem]}
    raise InputError(
        "the file does not say which columns are labels. Name them (--labels A,B,C or --tag-column C; "
        "in a config, labels: {names: [A, B, C]}), or put a Mulan XML file of the same name beside it"
    )
