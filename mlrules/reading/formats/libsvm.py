"""Multi-label LIBSVM files, and those of the Extreme Classification Repository, which add a line of sizes."""

import io
import re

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


def _is_libsvm(content: Content) -> bool:
    text = content.text
    lines = [line for line in text[: 2**20].split("\n", 50)[:50] if line.strip() and not line.startswith("#")]
    starts_with_row = bool(lines) and not re.search(r"[^-+0-9eE.,:\s]", lines[0].partition("#")[0])
    return starts_with_row and any(re.search(r"(^|\s)[0-9]+:[-+.0-9]", line) for line in lines)


def read_libsvm(content: Content) -> Source:
    text = content.text
    lines = [(n, line.partition("#")[0].strip()) for n, line in enumerate(text.split("\n"), 1) if line[:1] != "#"]
    rows = [(number, line) for number, line in lines if line]
    sizes = _SIZES.fullmatch(rows[0][1])
    if sizes:
        n_rows, n_features, n_labels = map(int, sizes.groups())
        limits.check(n_features, limits.COLUMNS, "columns")
        limits.check(n_labels, limits.LABELS, "labels")
        # An empty line is a row without labels and features, if the count asks for it.
        rows = rows[1:] if len(rows) > n_rows else [row for row in lines if row[0] > rows[0][0]][:n_rows]
        if len(rows) != n_rows or not rows:
            raise InputError(f"its first line promises {n_rows} rows, but there are {len(rows)}; is the file whole?")
    heads = [_LABELS.match(line)[0] for _, line in rows]  # type: ignore[index]
    labels = [sorted(set(map(int, re.findall("[0-9]+", head)))) for head in heads]
    X = _features([(number, line[len(head) :]) for (number, line), head in zip(rows, heads, strict=True)])
    label_ids = sorted({label for own in labels for label in own})
    first = int(X.indices.min(initial=1) > 0)  # LIBSVM counts from 1, but many files from 0.
    feature_ids = range(first, X.shape[1])
    if sizes:
        first = int(X.shape[1] > n_features)
        if X.shape[1] > n_features + (X.indices.min(initial=1) > 0) or max(label_ids, default=-1) >= n_labels:
            raise InputError(
                f"has more than the {n_features} features and {n_labels} labels that its first line promises"
            )
        feature_ids, label_ids = range(first, first + n_features), list(range(n_labels))
    limits.check(len(label_ids), limits.LABELS, "labels")
    columns = np.searchsorted(label_ids, [label for own in labels for label in own]).astype(np.int32)
    starts = np.cumsum([0, *map(len, labels)], dtype=np.int32)
    Y = sparse.csr_array((np.ones(len(columns)), columns, starts), shape=(len(rows), len(label_ids)))
    X = sparse.csr_array(
        (X.data, (X.indices - first).astype(np.int32), X.indptr.astype(np.int32)), shape=(len(rows), len(feature_ids))
    )
    names = [*(f"f{index}" for index in feature_ids), *(f"label{index}" for index in label_ids)]
    table = Table(sparse.hstack([X, Y], format="csr"), tuple(map(Feature, names)))
    table.X.eliminate_zeros()
    setting = {"last": len(label_ids)} if label_ids else None
    return Source.of(
        table, [number for number, _ in rows], labels=setting, absent_is_zero=True, notices=content.notices
    )


def _features(rows: list[tuple[int, str]]) -> sparse.csr_matrix:
    from sklearn.datasets import load_svmlight_file

    try:
        X, _ = load_svmlight_file(io.BytesIO("".join(f"0 {pairs}\n" for _, pairs in rows).encode()), zero_based=True)
        if not np.isinf(X.data).any() and X.shape[0] == len(rows):
            limits.check(X.shape[1], limits.COLUMNS, "columns")
            return X
    except InputError:
        raise
    except (ValueError, OverflowError):
        pass
    # scikit-learn does not say where. Unordered pairs, which it also refuses, are simply put in order.
    ordered = []
    for number, pairs in rows:
        for pair in pairs.split():
            if not _PAIR.fullmatch(pair) or np.isinf(float(pair.partition(":")[2])):
                raise InputError(
                    f"line {number}: expected labels such as 1,4 and then index:value pairs, found {pair!r:.40}"
                )
        by_index = {int(pair.partition(":")[0]): pair for pair in pairs.split()}
        limits.check(max(by_index, default=0), limits.COLUMNS, "columns")
        if len(by_index) < len(pairs.split()):
            raise InputError(f"line {number}: the row gives the same index twice")
        ordered.append((number, " ".join(by_index[index] for index in sorted(by_index))))
    return _features(ordered)


FORMAT = Format(_is_libsvm, read_libsvm)
