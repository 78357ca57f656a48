"""Multi-label LIBSVM files, and those of the Extreme Classification Repository, which add a line of sizes."""

import io
import re
from typing import NamedTuple

import numpy as np
from scipy import sparse

from mlrules.base import limits
from mlrules.base.errors import InputError
from mlrules.data.table import Feature, Table
from mlrules.reading.content import Content, Format
from mlrules.reading.source import Source

_SIZES = re.compile(r"([0-9]{1,18})\s+([0-9]{1,18})\s+([0-9]{1,18})")
_LABELS = re.compile(r"(?:\+?[0-9]{1,18}(?:\s*,\s*[0-9]{1,18})*,?(?:\s+|$))?")
_PAIR = re.compile(r"[0-9]{1,18}:[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?")


class _Line(NamedTuple):
    number: int
    text: str


class _Sizes(NamedTuple):
    """What the first line of a file from the Extreme Classification Repository promises."""

    n_rows: int
    n_features: int
    n_labels: int


def _is_libsvm(content: Content) -> bool:
    """Whether the text starts with a row of numbers, and soon has an index:value pair."""
    top = content.text[: 2**20].split("\n", 50)[:50]
    lines = [line for line in top if line.strip() and not line.startswith("#")]
    if not lines or re.search(r"[^-+0-9eE.,:\s]", _without_comment(lines[0])):
        return False
    return any(re.search(r"(^|\s)[0-9]+:[-+.0-9]", line) for line in lines)


def _without_comment(line: str) -> str:
    return line.partition("#")[0].strip()


def read_libsvm(content: Content) -> Source:
    """A sparse table of the features f1, f2, ... and then the labels label1, label2, ..."""
    rows, sizes = _rows_and_sizes(content.text)
    labels_by_row, pairs_by_row = [], []
    for row in rows:
        labels, pairs = _split_row(row.text)
        labels_by_row.append(labels)
        pairs_by_row.append(_Line(row.number, pairs))
    X = _features(pairs_by_row)
    feature_ids, label_ids = _column_ids(X, labels_by_row, sizes)
    limits.check(len(label_ids), limits.LABELS, "labels")
    Y = _label_matrix(labels_by_row, label_ids)
    columns = (X.indices - feature_ids.start).astype(np.int32)
    starts = X.indptr.astype(np.int32)
    X = sparse.csr_array((X.data, columns, starts), shape=(len(rows), len(feature_ids)))
    names = [f"f{index}" for index in feature_ids] + [f"label{index}" for index in label_ids]
    table = Table(sparse.hstack([X, Y], format="csr"), tuple(map(Feature, names)))
    table.X.eliminate_zeros()
    return Source.of(
        table,
        [row.number for row in rows],
        labels={"last": len(label_ids)} if label_ids else None,
        absent_is_zero=True,
        notices=content.notices,
    )


def _rows_and_sizes(text: str) -> tuple[list[_Line], _Sizes | None]:
    """The lines that are rows, without comments, and the line of sizes if there is one."""
    lines = [
        _Line(number, _without_comment(line))
        for number, line in enumerate(text.split("\n"), 1)
        if not line.startswith("#")
    ]
    filled = [line for line in lines if line.text]
    first = filled[0]
    match = _SIZES.fullmatch(first.text)
    if not match:
        return filled, None
    sizes = _Sizes(*map(int, match.groups()))
    limits.check(sizes.n_features, limits.COLUMNS, "columns")
    limits.check(sizes.n_labels, limits.LABELS, "labels")
    rows = filled[1:]
    if len(rows) < sizes.n_rows:
        # An empty line is a row without labels and features, if the count asks for it.
        rows = [line for line in lines if line.number > first.number][: sizes.n_rows]
    if len(rows) != sizes.n_rows or not rows:
        raise InputError(f"its first line promises {sizes.n_rows} rows, but there are {len(rows)}; is the file whole?")
    return rows, sizes


def _split_row(text: str) -> tuple[list[int], str]:
    """A row's labels in rising order, and the text of its index:value pairs."""
    match = _LABELS.match(text)
    head = match[0] if match else ""
    labels = {int(label) for label in re.findall("[0-9]+", head)}
    return sorted(labels), text[len(head) :]


def _column_ids(X: sparse.csr_matrix, labels_by_row: list[list[int]], sizes: _Sizes | None) -> tuple[range, list[int]]:
    """The numbers that the file gives to its features, and to its labels."""
    label_ids = sorted({label for labels in labels_by_row for label in labels})
    # LIBSVM counts from 1, but many files from 0.
    uses_index_zero = X.indices.min(initial=1) == 0
    first = 0 if uses_index_zero else 1
    end = X.shape[1]
    if sizes is None:
        return range(first, end), label_ids
    if end - first > sizes.n_features or max(label_ids, default=-1) >= sizes.n_labels:
        raise InputError(
            f"has more than the {sizes.n_features} features and {sizes.n_labels} labels that its first line promises"
        )
    if end <= sizes.n_features:  # With a line of sizes, count from 0 wherever that fits.
        first = 0
    return range(first, first + sizes.n_features), list(range(sizes.n_labels))


def _label_matrix(labels_by_row: list[list[int]], label_ids: list[int]) -> sparse.csr_array:
    """A 0/1 column for each of `label_ids`."""
    listed = [label for labels in labels_by_row for label in labels]
    columns = np.searchsorted(label_ids, listed).astype(np.int32)
    starts = np.cumsum([0, *map(len, labels_by_row)], dtype=np.int32)
    shape = (len(labels_by_row), len(label_ids))
    return sparse.csr_array((np.ones(len(columns)), columns, starts), shape=shape)


def _features(rows: list[_Line]) -> sparse.csr_matrix:
    """The rows' index:value pairs as a matrix, with each index as its column."""
    from sklearn.datasets import load_svmlight_file

    try:
        text = "".join(f"0 {row.text}\n" for row in rows)  # The parser wants a class in front.
        X, _ = load_svmlight_file(io.BytesIO(text.encode()), zero_based=True)
        if not np.isinf(X.data).any() and X.shape[0] == len(rows):
            limits.check(X.shape[1], limits.COLUMNS, "columns")
            return X
    except InputError:
        raise
    except (ValueError, OverflowError):
        pass
    # scikit-learn does not say where the fault is, and also refuses pairs that are out of order.
    return _features([_checked_and_ordered(row) for row in rows])


def _checked_and_ordered(row: _Line) -> _Line:
    """The row with its pairs in rising order. Raises if one is faulty or repeated."""
    pairs = row.text.split()
    for pair in pairs:
        _, _, value = pair.partition(":")
        if not _PAIR.fullmatch(pair) or np.isinf(float(value)):
            raise InputError(
                f"line {row.number}: expected labels such as 1,4 and then index:value pairs, found {pair!r:.40}"
            )
    by_index = {int(pair.partition(":")[0]): pair for pair in pairs}
    limits.check(max(by_index, default=0), limits.COLUMNS, "columns")
    if len(by_index) < len(pairs):
        raise InputError(f"line {row.number}: the row gives the same index twice")
    return _Line(row.number, " ".join(by_index[index] for index in sorted(by_index)))


FORMAT = Format(_is_libsvm, read_libsvm)
