"""From a name or a path to a Dataset."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

import msgspec
import numpy as np

from mlrules.base.errors import InputError, listing, place, unknown
from mlrules.base.parameters import checked
from mlrules.base.progress import log
from mlrules.data.dataset import Dataset
from mlrules.data.matching import conform
from mlrules.data.names import find_columns
from mlrules.data.table import Feature, Table, stack_rows
from mlrules.reading import catalog
from mlrules.reading.builtin import BUILTIN
from mlrules.reading.cells import how_to_set
from mlrules.reading.formats.choice import read_source
from mlrules.reading.labels import guess_labels, read_labels, select_labels
from mlrules.reading.screening import FREE_TEXT, copied_labels, unusable_columns
from mlrules.reading.source import Source

Setting = Mapping[str, Any] | None
ColumnKind = Literal[
    "numeric", "nominal", "date", "words", "ignore", "decimal_point", "decimal_comma", "day_first", "month_first"
]


class UnnamedLabelsError(InputError):
    """Neither the file nor the user says which columns are labels."""


def load(
    data: str | Path, labels: Setting = None, *, columns: Setting = None, data_dir: str | Path | None = None
) -> Dataset:
    """Read a data set.

    Parameters
    ----------
    data : a catalog name or a path.
    labels : which columns are labels, where the file does not say. One of ``{"names": [...]}``,
        ``{"first": n}``, ``{"last": n}``, ``{"pattern": "tag_*"}``, ``{"tag_column": c}``, ``{"xml": path}``.
    columns : how to treat single columns, such as ``{"subject": "words", "zip": "nominal", "note": "ignore"}``.
    data_dir : where to look for catalog data before ``MLRULES_DATA`` and the download cache.

    Examples
    --------
    >>> load("digits").label_names
    ('even', 'odd', 'prime', 'square', 'at_least_5', 'has_loop')
    """
    if not isinstance(data, str | Path):
        raise InputError(f"load takes a name or a path, not a {type(data).__name__}; learners take frames directly")
    if is_catalog_name(data):
        if labels:
            raise InputError(f"{data} is not a file, and a catalog data set takes no choice of labels")
        return load_named(str(data), data_dir, columns=columns)
    return load_files(default_name(Path(data)), [Path(data)], labels, columns)


def is_catalog_name(data: str | Path) -> bool:
    path = Path(data)
    return isinstance(data, str) and not path.is_file() and not path.suffix and len(path.parts) == 1


def check_columns(columns: Setting) -> dict[str, str]:
    return {
        column: checked("kind of column", kind, ColumnKind)
        for column, kind in checked("columns", columns or {}, dict[str, Any]).items()
    }


def default_name(path: Path) -> str:
    return re.sub(r"(\.[a-z]+)?(\.(gz|bz2|xz|zip))?(?=#|$)", "", path.name, flags=re.IGNORECASE) or path.name


def load_named(
    name: str, data_dir: str | Path | None = None, given_split: bool = False, columns: Setting = None
) -> Dataset:
    """A built-in or catalog data set; with `given_split`, its training rows and then its test rows."""
    if name in catalog.CATALOG:
        paths, labels = catalog.fetch(name, data_dir, given_split)
        return load_files(name, paths, labels, columns, given_split)
    own = [path for folder in catalog.folders(data_dir) if (path := folder / name / f"{name}.arff").is_file()]
    if name not in BUILTIN and not own:
        raise unknown("data set", name, [*catalog.CATALOG, *BUILTIN])
    if given_split:
        raise catalog.no_given_split(name)
    if name in BUILTIN and columns:
        raise InputError(f"{name} is built in, and takes no choice of columns")
    return BUILTIN[name].make() if name in BUILTIN else load_files(name, own[:1], columns=columns)


def load_files(
    name: str, paths: Sequence[Path], labels: Setting = None, columns: Setting = None, given_split: bool = False
) -> Dataset:
    """The rows of one file, or of a training and a test file."""
    kinds = check_columns(columns)
    with place(paths[0]):
        data, kinds, _ = _read(name, paths[0], labels, kinds)
    for path in paths[1:]:
        with place(path):
            more, _, open_ended = _read(name, path, labels, kinds, data)
            data = replace(_join(data, more, *open_ended), n_train=len(data) if given_split else None)
    left_out = {column: "set to be ignored" for column, kind in kinds.items() if kind == "ignore"}
    found = unusable_columns(data.table, settled=kinds)
    left_out |= found
    kept = [index for index, feature in enumerate(data.table.features) if feature.name not in left_out]
    data = replace(data, table=data.table.select(kept) if left_out else data.table, left_out=left_out)
    notices = [*data.notices]
    for column, why in found.items():
        remedy = f". To learn from its words, {how_to_set(column, 'words')}" if why == FREE_TEXT else ""
        notices.append(f"column {column!r} was left out: it is {why}{remedy}")
    if copies := list(copied_labels(data)):
        pairs = listing((f"feature {column!r} copies the label {label!r}" for column, label in copies), 2)
        notices.append(f"warning: {pairs}. If new rows will not have it, {how_to_set(copies[0][0], 'ignore')}")
    for notice in notices:
        log.warning("%s: %s", name, notice)
    return replace(data, notices=tuple(notices))


def _read(
    name: str, path: Path, labels: Setting, kinds: dict[str, str], like: Dataset | None = None
) -> tuple[Dataset, dict[str, str], tuple[bool, bool]]:
    """One file; `kinds` under its own column names; and whether it lists only the features, and labels, that occur."""
    source = read_source(path)
    selection = select_labels(_own_labels(path, source) if labels is None else labels, source.names)
    label_columns = [source.names[index] for index in selection.columns]
    if twice := source.repeated.intersection(label_columns):
        raise InputError(f"several columns have the label's name {min(twice)!r}; rename or remove all but one")
    kinds = dict(zip((source.names[i] for i in find_columns(list(kinds), source.names)), kinds.values(), strict=True))
    if both := set(kinds).intersection(label_columns):
        raise InputError(f"{min(both)!r} is a label, so it cannot be given a kind of column")
    hints: dict[str, str] = {feature.name: feature.kind for feature in like.table.features} if like else {}
    source.habits.update(like.habits if like else {})
    hints |= {column: "text" if kind in ("words", "ignore") else kind for column, kind in kinds.items()}
    table = source.to_table(hints | dict.fromkeys(label_columns, "text"))
    Y, label_names = read_labels(table, selection, source.lines, source.notices)
    features = _as_kinds(table.select(sorted(set(range(len(source.names))) - set(selection.columns))), hints)
    declared = {feature.name for feature in table.features if feature.values and source.declares_categories}
    data = Dataset(
        name,
        features,
        Y,
        label_names,
        selection.parents or source.parents,
        habits=source.habits,
        notices=tuple(source.notices),
        inferred=frozenset(feature.name for feature in features.features if feature.values) - declared,
    )
    return data, kinds, (source.absent_is_zero, source.absent_is_zero or selection.holds_tags)


def _as_kinds(table: Table, hints: Mapping[str, str]) -> Table:
    """For formats that declare their columns' kinds, and so have not followed the hints."""

    def retyped(index: int, feature: Feature) -> Feature:
        kind: Any = hints.get(feature.name)
        if kind == feature.kind or kind not in ("numeric", "nominal", "date", "text"):
            return feature
        return Feature(feature.name, kind, tuple(sorted(set(table.strings(index)) - {""})) if kind == "nominal" else ())

    return conform(table, [retyped(*entry) for entry in enumerate(table.features)]) if hints else table


def _join(first: Dataset, second: Dataset, open_features: bool, open_labels: bool) -> Dataset:
    features = {feature.name: feature for feature in first.table.features}
    different = set() if open_features else set(features) ^ set(second.feature_names)
    if different := different | (set() if open_labels else set(first.label_names) ^ set(second.label_names)):
        raise InputError(f"its columns differ from those of the training file: {listing(sorted(different))}")
    for feature in second.table.features:
        known = features.setdefault(feature.name, feature)
        features[feature.name] = msgspec.structs.replace(
            known, values=tuple(dict.fromkeys(known.values + feature.values))
        )
    labels = {name: index for index, name in enumerate(dict.fromkeys(first.label_names + second.label_names))}
    Y = np.zeros((len(first) + len(second), len(labels)), np.uint8)
    Y[: len(first), : first.Y.shape[1]] = first.Y
    Y[len(first) :, [labels[name] for name in second.label_names]] = second.Y
    table = stack_rows(*(conform(part.table, list(features.values()), needed=()) for part in (first, second)))
    return replace(first, table=table, Y=Y, label_names=tuple(labels), notices=first.notices + second.notices)


def _own_labels(path: Path, source: Source) -> dict[str, Any]:
    """The labels that the file names: in a Mulan XML of its own name, inside itself, or in a shared XML."""
    stem = default_name(path).lower()
    shared_stem = re.sub(r"([-_.](train|test|sparse))+$", "", stem)
    beside = {xml.stem.lower(): xml for xml in sorted(path.parent.glob("*.[xX][mM][lL]"))}
    if stem in beside:
        return {"xml": beside[stem]}
    if source.labels:
        return source.labels
    if shared_stem in beside:
        return {"xml": beside[shared_stem]}
    guess = guess_labels(source) or {}
    hint = f" These look like labels: {listing(guess.get('names', guess.values()), 20)}." if guess else ""
    raise UnnamedLabelsError(
        "the file does not say which columns are labels. Name them (--labels A,B,C or --tag-column C; "
        f"in a config, labels: {{names: [A, B, C]}}), or put a Mulan XML file of the same name beside it.{hint}"
    )
