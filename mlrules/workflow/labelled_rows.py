"""Rows whose labels are known, read in the way that a model's training rows were."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from mlrules.base.errors import InputError, listing
from mlrules.base.notices import Notice, note
from mlrules.data.dataset import Dataset
from mlrules.data.names import fold, match_names
from mlrules.data.schema import Schema
from mlrules.reading.cells.written import Cells
from mlrules.reading.formats.choice import Pieces, read_pieces, read_source
from mlrules.reading.labels.choice import Labels, check_setting, read_labels, select_labels, setting_for_test_file
from mlrules.reading.labels.long_format import with_repeats
from mlrules.reading.labels.renaming import all_renames, merged
from mlrules.reading.loading import how_to_name_labels, is_catalog_name, load_named
from mlrules.reading.options import ReadingOptions
from mlrules.reading.pieces import FIRST_ROWS, first_rows
from mlrules.reading.source import Source

_CELLS_TO_SEARCH = 200  # Distinct cells of a column, which are enough to tell whether it holds tags.


@dataclass(frozen=True)
class LabelledRows:
    rows: Source | Pieces  # One for each example.
    Y: np.ndarray
    names: tuple[str, ...]
    lists_only_present: bool  # Whether a label that no row has goes unnamed, as with tags.
    notices: list[Notice]

    def lacking(self, labels: Sequence[str], among: Collection[str]) -> list[int]:
        """The positions in a model's `labels` of those `among` them of which these rows say nothing."""
        found = match_names(labels, self.names)
        return [label for label, name in enumerate(labels) if name in among and found[label] is None]

    def truth_for(self, labels: Sequence[str], excused: Collection[int]) -> tuple[np.ndarray, tuple[str, ...]]:
        """The 0/1 matrix with a model's `labels` first and then those that it does not know; and the latter.

        The labels at the `excused` positions need not be here.
        """
        found = match_names(labels, self.names)
        absent = [repr(name) for label, name in enumerate(labels) if found[label] is None and label not in excused]
        if all(index is None for index in found):
            raise InputError(
                f"has none of the model's labels ({listing(labels, 4)}), but {listing(self.names, 4)}; "
                f"if the labels are elsewhere, {how_to_name_labels()}"
            )
        if absent and not self.lists_only_present:
            raise InputError(f"lacks the model's label {listing(absent)}; add it, or correct its name")
        others = sorted(set(np.flatnonzero(self.Y.any(axis=0)).tolist()).difference(found))
        truth = np.zeros((len(self.Y), len(labels) + len(others)), np.uint8)
        for label, index in enumerate([*found, *others]):
            if index is not None:
                truth[:, label] = self.Y[:, index]
        return truth, tuple(self.names[index] for index in others)


def read_labelled(
    data: Any,
    schema: Schema,
    labels: Sequence[str],
    untrained: Collection[str],
    options: ReadingOptions,
    data_dir: str | Path | None,
) -> LabelledRows:
    """`data` is a path, a catalog name, a frame or a data set. `schema` and `labels` are the model's.

    The rows may lack the `untrained` labels, which no training row had.
    """
    if isinstance(data, str) and is_catalog_name(data):
        data = load_named(data, data_dir)
    if isinstance(data, Dataset):
        if options.labels:
            raise InputError("a data set brings its own labels, and takes no choice of them")
        Y, names = _renamed(data.Y, data.label_names, schema, options)
        return LabelledRows(Source.of_dataset(data), Y, names, "tag_column" in data.schema.labels, [])
    rows = read_pieces(Path(data), options) if isinstance(data, str | Path) else _frame_source(data)
    source = rows if isinstance(rows, Source) else replace(first_rows(rows), notices=[])
    setting = dict(options.labels or {})
    if not setting:
        setting = _find_labels(source, schema, labels, untrained)
    elif "tag_column" in setting and "tag_column" in schema.labels:
        setting = schema.labels | setting  # The column has another name, but its tags are divided as before.
    # Rare tags were left out of training, but here they count.
    blank_tags = options.blank_tags or schema.blank_tags
    options = replace(options, labels=setting, min_label_rows=0, blank_tags=blank_tags)
    if not isinstance(rows, Source):
        read = _read_labels_alone(rows, source, options)
        if _may_be_long_format(read):  # An example's rows may then be anywhere in the file.
            rows = read_source(Path(data), options)
            rows.notices += source.notices
        else:
            rows = _in_lines(rows, np.asarray(read.source.lines))
    if isinstance(rows, Source):
        read = read_labels(rows, options)
        rows = read.source
    Y, names = _renamed(read.Y, read.names, schema, options)
    return LabelledRows(rows, Y, names, "tag_column" in read.setting or source.absent_is_zero, read.source.notices)


def _read_labels_alone(pieces: Pieces, top: Source, options: ReadingOptions) -> Labels:
    """From the label columns of all rows, since all of them tell what divides the tags and how they are spelled."""
    setting = dict(options.labels or {})
    way, _ = check_setting(setting)
    chosen = [top.names[index] for index in select_labels(setting, top.names).columns]
    parts = []
    for piece in pieces("Reading the labels"):
        part = piece.select(with_repeats(top, chosen))
        parts.append(replace(part, written={name: Cells.joined([cells]) for name, cells in part.written.items()}))
    source = Source.joined(parts)
    parts.clear()
    source.notices += top.notices
    del setting[way]
    setting["tag_column" if way == "tag_column" else "names"] = chosen
    return read_labels(source, replace(options, labels=setting))


def _may_be_long_format(read: Labels) -> bool:
    return "tag_column" in read.setting and len(read.columns) == 1 and read.Y.sum(axis=1, dtype=np.int32).max() < 2


def _in_lines(pieces: Pieces, lines: np.ndarray) -> Pieces:
    """Without the rows that are not yet tagged."""

    def kept(description: str) -> Iterator[Source]:
        for piece in pieces(description):
            wanted = lines[lines.searchsorted(piece.lines[0]) : lines.searchsorted(piece.lines[-1], "right")]
            if len(wanted) == len(piece):
                yield piece
            elif len(wanted):
                yield piece.take(np.searchsorted(piece.lines, wanted))

    return kept


def _renamed(
    Y: np.ndarray, names: Sequence[str], schema: Schema, options: ReadingOptions
) -> tuple[np.ndarray, tuple[str, ...]]:
    """As for training, and then as the user says now."""
    return merged(Y, names, all_renames(schema.renamed, options.rename_labels, names))


def _frame_source(frame: Any) -> Source:
    import pandas as pd

    from mlrules.data.frames import as_pandas
    from mlrules.reading.formats.frame import read_frame

    frame = as_pandas(frame)
    if not isinstance(frame, pd.DataFrame):
        raise InputError(
            f"evaluate takes a path, a data set, or a frame with features and labels, not a {type(frame).__name__}"
        )
    if not len(frame):
        raise InputError("the frame has no rows")
    return read_frame(frame)


def _find_labels(source: Source, schema: Schema, labels: Sequence[str], untrained: Collection[str]) -> dict[str, Any]:
    """The `labels` setting: as in training if that fits, and otherwise wherever the model's labels are."""
    if source.absent_is_zero and source.labels:
        return source.labels
    columns = dict(zip(labels, match_names(labels, source.names), strict=True))
    labels = [label for label in labels if label not in untrained or columns[label] is not None]
    found = [columns[label] for label in labels]
    has_all_columns = bool(found) and None not in found
    if has_all_columns and "tag_column" not in schema.labels and any(label in untrained for label in labels):
        # Training's choice of columns cannot name a label that a rules file has brought.
        return dict(setting_for_test_file({"names": list(labels)}, schema.labels))
    if schema.labels and _fits(schema.labels, source):
        return schema.labels
    if has_all_columns:
        return {"names": list(labels)}
    if source.labels:
        return source.labels
    if tag_column := _column_of_tags(source, schema, labels):
        source.notices.append(note(f"the tags were taken from column {tag_column!r}"))
        return {"tag_column": tag_column}
    if "tag_column" in schema.labels:
        lacking = f"the tag column {schema.labels['tag_column']!r}"
    else:
        absent = (repr(label) for label, index in zip(labels, found, strict=True) if index is None)
        lacking = f"the label column {listing(absent, 5)}"
    raise InputError(f"lacks {lacking}, so the true labels are not known; add them, or {how_to_name_labels()}")


def _fits(setting: dict[str, Any], source: Source) -> bool:
    try:
        select_labels(setting, source.names)
    except InputError:
        return False
    return True


def _column_of_tags(source: Source, schema: Schema, labels: Sequence[str]) -> str | None:
    """The one column that training did not have whose text is mostly the names of labels."""
    if "tag_column" in schema.labels:  # Another column of tags may well hold someone's predictions.
        return None
    known = {fold(column.name) for column in schema.columns}
    longest_first = sorted(map(fold, labels), key=len, reverse=True)
    candidates = []
    for name in source.names:
        if fold(name) in known:
            continue
        cells = source.cells(name).take(np.arange(min(len(source), FIRST_ROWS)))
        text = rest = fold(" ".join(cells.distinct[:_CELLS_TO_SEARCH]))
        for label in longest_first:
            rest = rest.replace(label, "")
        n_letters, n_outside_labels = sum(map(str.isalnum, text)), sum(map(str.isalnum, rest))
        if n_outside_labels < n_letters / 2:
            candidates.append(name)
    return candidates[0] if len(candidates) == 1 else None
