"""ARFF's rows.

Files of plain values go through pandas' C parser. Whatever that cannot vouch for, errors included,
is read line by line, so that both routes give the same table and there is one source of messages.
"""

import io
import math
import re
from array import array
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from mlrules.data.arff_header import Header, read_header, tokens, unquote
from mlrules.data.clus import expand_hierarchy
from mlrules.data.source import Source
from mlrules.data.table import EPOCH, Feature, Table
from mlrules.errors import InputError, listing, place


def read_arff(text: str, notices: list[str]) -> Source:
    lines = iter(text.split("\n"))
    header = read_header(lines)
    numbered = [
        (number, row)
        for number, line in enumerate(lines, header.n_lines + 1)
        if (row := line.strip(" \t,")) and row[0] != "%"
    ]
    if not numbered:
        raise InputError("has no rows after @data")
    table = _read_plain([row for _, row in numbered], tuple(header.features))
    if table is None:
        table = _read_by_line(numbered, header, notices)
    lines_of_rows = np.array([number for number, _ in numbered])
    if header.hierarchical:
        table, n_nodes, parents = expand_hierarchy(table, *header.hierarchical.popitem(), lines_of_rows)
        return Source([f.name for f in table.features], lines_of_rows, lambda kinds: table, {"last": n_nodes}, parents, notices=notices)
    meka = re.search(r"(?:^|[\s:])-[Cc]\s+(-?\d{1,9})\b", header.relation)
    n = int(meka[1]) if meka else 0
    return Source(
        names=[feature.name for feature in table.features],
        lines=lines_of_rows,
        to_table=lambda kinds: table,
        labels={"first": n} if n > 0 else {"last": -n} if n else None,
        notices=notices,
    )


def _read_plain(rows: list[str], features: tuple[Feature, ...]) -> Table | None:
    """The table, or None if the rows need a closer look."""
    body = "\n".join(rows).encode()
    if any(f.kind in ("text", "date") for f in features) or any(c in body for c in (b"'", b'"', b"%")):
        return None
    try:
        X = _plain_sparse(body, len(rows), features) if b"{" in body else _plain_dense(body, features)
    except (ValueError, OverflowError):
        return None
    values = X.data if sparse.issparse(X) else X
    # A short row or an undeclared value also leaves a NaN, so their number gives it away.
    n_missing = np.isnan(values).sum()
    if X.shape != (len(rows), len(features)) or np.isinf(values).any() or n_missing != body.count(b"?"):
        return None
    return Table(X, features)


def _parse(body: bytes, **options: Any) -> pd.DataFrame:
    return pd.read_csv(
        io.BytesIO(body),
        header=None,
        na_values=["?"],
        keep_default_na=False,
        skipinitialspace=True,
        low_memory=False,
        **options,
    )


def _counts_from_zero(feature: Feature) -> bool:
    """Whether each value, as in {0,1}, is its own position."""
    return all(value == str(position) for position, value in enumerate(feature.values))


def _plain_dense(body: bytes, features: tuple[Feature, ...]) -> np.ndarray:
    worded = {index for index, feature in enumerate(features) if not _counts_from_zero(feature)}
    frame = _parse(body, dtype=dict.fromkeys(worded, object) or None)
    if frame.shape[1] != len(features):
        raise ValueError
    X = np.empty(frame.shape, order="F")
    for index, cells in frame.items():
        if index in worded:
            X[:, index] = pd.Index(features[index].values, dtype=object).get_indexer(cells)
            X[X[:, index] < 0, index] = np.nan
        elif cells.dtype.kind in "if":
            X[:, index] = cells.to_numpy()
        else:
            raise ValueError
    nominal = np.flatnonzero([feature.kind == "nominal" for feature in features])
    _check_codes(X[:, nominal], nominal, features)
    return X


def _plain_sparse(body: bytes, n_rows: int, features: tuple[Feature, ...]) -> sparse.csr_array:
    is_braced = body[:1] + body[-1:] == b"{}" and body.count(b"}\n{") == n_rows - 1
    if not is_braced or body.count(b"{") + body.count(b"}") != 2 * n_rows:
        raise ValueError
    if not all(map(_counts_from_zero, features)):
        raise ValueError
    # One "index value" pair a line, with the index -1 opening each row.
    pairs = _parse(body.translate(bytes.maketrans(b",}", b"\n\n")).replace(b"{", b"-1 0\n"), sep=" ")
    if pairs.shape[1] != 2 or pairs[0].dtype.kind != "i" or pairs[1].dtype.kind not in "if":
        raise ValueError
    indices, values = pairs[0].to_numpy(), pairs[1].to_numpy(dtype=float)
    stored = indices >= 0
    in_order = (np.diff(indices) > 0) | ~stored[1:]
    if (~stored).sum() != n_rows or indices.max() >= len(features) or not in_order.all():
        raise ValueError
    starts = np.append(np.flatnonzero(~stored) - np.arange(n_rows), stored.sum())
    X = sparse.csr_array(
        (values[stored], indices[stored].astype(np.int32), starts.astype(np.int32)), shape=(n_rows, len(features))
    )
    nominal = np.array([feature.kind == "nominal" for feature in features])[X.indices]
    _check_codes(X.data[nominal], X.indices[nominal], features)
    X.eliminate_zeros()
    return X


def _check_codes(codes: np.ndarray, columns: np.ndarray, features: tuple[Feature, ...]) -> None:
    sizes = np.array([len(feature.values) for feature in features])[columns]
    if ((codes < 0) | (codes >= sizes) | (codes > np.floor(codes))).any():
        raise ValueError


def _read_by_line(numbered: list[tuple[int, str]], header: Header, notices: list[str]) -> Table:
    features = tuple(header.features)
    converters = [_converter(f, header.date_formats.get(index, "")) for index, f in enumerate(features)]
    texts = {f.name: np.full(len(numbered), "", dtype=object) for f in features if f.kind == "text"}
    values, indices, starts = array("d"), array("i"), array("i", [0])
    has_weights = False
    for row, (number, line) in enumerate(numbered):
        with place(f"line {number}"):
            words = tokens(line)
            if len(words) > 3 and words[-3] == "{" and words[-1] == "}":
                words, has_weights = words[:-3], True
            for index, word in _cells(words, len(features)):
                if features[index].kind == "text":
                    texts[features[index].name][row] = "" if word == "?" else unquote(word)
                elif value := math.nan if word == "?" else converters[index](unquote(word)):
                    values.append(value)
                    indices.append(index)
        starts.append(len(values))
    if has_weights:
        notices.append("instance weights were left out: every row counts once")
    X = sparse.csr_array((np.array(values), np.array(indices), np.array(starts)), shape=(len(numbered), len(features)))
    return Table(X if any(line[0] == "{" for _, line in numbered) else X.toarray(), features, texts)


def _cells(words: list[str], n_columns: int) -> list[tuple[int, str]]:
    if words[:1] != ["{"]:
        if len(words) != n_columns:
            raise InputError(f"expected {n_columns} values, found {len(words)}; write ? for a missing one")
        return list(enumerate(words))
    pairs = words[1:-1]
    if words[-1] != "}" or len(pairs) % 2 or not all(re.fullmatch("[0-9]{1,18}", i) for i in pairs[::2]):
        raise InputError("a sparse row must read {index value, index value, ...}")
    cells = sorted(zip(map(int, pairs[::2]), pairs[1::2], strict=True))
    if cells and cells[-1][0] >= n_columns:
        raise InputError(f"index {cells[-1][0]} is past the last attribute, {n_columns - 1}")
    if len(dict(cells)) < len(cells):
        raise InputError("the row gives the same index twice")
    return cells


def _converter(feature: Feature, date_format: str) -> Callable[[str], float]:
    codes = {value: float(code) for code, value in enumerate(feature.values)}

    def nominal(word: str) -> float:
        if word not in codes:
            raise InputError(
                f"{word!r} is not a declared value of {feature.name!r} ({listing(feature.values)}); "
                "correct it or declare it"
            )
        return codes[word]

    def number(word: str) -> float:
        try:
            value = float(word)
        except ValueError:
            value = math.inf
        if math.isinf(value) or "_" in word:
            raise InputError(f"{feature.name!r} needs a finite number or ?, found {word!r}")
        return value

    def date(word: str) -> float:
        try:
            moment = datetime.strptime(word, date_format) if date_format else datetime.fromisoformat(word)
            if moment.tzinfo:
                moment = moment.astimezone(UTC).replace(tzinfo=None)
        except (ValueError, OverflowError, re.error):
            raise InputError(f"{word!r} does not fit the date pattern of {feature.name!r}") from None
        return (moment - EPOCH).total_seconds()

    return {"nominal": nominal, "date": date}.get(feature.kind, number)
