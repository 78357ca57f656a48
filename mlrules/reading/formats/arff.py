"""ARFF's rows.

A row of plain numbers is a JSON array but for the brackets, and msgspec parses those exactly and
faster than pandas does. Any other file, and any with an error, is read word by word, so that there
is one source of messages.
"""

import math
import re
import struct
from array import array
from collections.abc import Callable, Iterator
from datetime import UTC, datetime

import msgspec
import numpy as np
from scipy import sparse

from mlrules.base.errors import InputError, listing, place
from mlrules.data.table import EPOCH, Feature, Table
from mlrules.reading.content import Content, Format
from mlrules.reading.formats.arff_header import Header, read_header, tokens, unquote
from mlrules.reading.formats.clus import expand_hierarchy
from mlrules.reading.source import Source

_JSON_NUMBERS = msgspec.json.Decoder(tuple[float, ...])
_START = re.compile(r"(?:\s*+%.*+)*+\s*@(relation|attribute)\b", re.IGNORECASE)
_GAP = -1.2345678901234567e308  # Stands in for ?, as JSON has no NaN.


def _is_arff(content: Content) -> bool:
    return ".arff" in content.name.lower() or bool(_START.match(content.text))


def read_arff(content: Content) -> Source:
    text, notices = content.text, content.notices
    lines = _lines(text)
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
    labels, parents = _meka_labels(header.relation), dict[str, str]()
    if header.hierarchical:
        table, n_nodes, parents = expand_hierarchy(table, *header.hierarchical.popitem(), lines_of_rows)
        labels = {"last": n_nodes}
    return Source.of(table, lines_of_rows, labels=labels, parents=parents, blank_is_unknown=True, notices=notices)


def _meka_labels(relation: str) -> dict[str, int] | None:
    option = re.search(r"(?:^|[\s:])-[Cc]\s+(-?\d{1,9})\b", relation)
    n = int(option[1]) if option else 0
    return {"first" if n > 0 else "last": abs(n)} if n else None


def _lines(text: str) -> Iterator[str]:
    """On long lines, several times faster than `split`."""
    start = 0
    while (end := text.find("\n", start)) >= 0:
        yield text[start:end]
        start = end + 1
    yield text[start:]


def _read_plain(rows: list[str], features: tuple[Feature, ...]) -> Table | None:
    """The table, or None if the rows need a closer look."""
    if not all(f.kind == "numeric" or (f.kind == "nominal" and f.counts_from_zero) for f in features):
        return None
    n_values = np.array([len(f.values) if f.kind == "nominal" else -1 for f in features])
    try:
        X = (_plain_sparse if rows[0][0] == "{" else _plain_dense)(rows, n_values)
    except (ValueError, struct.error):
        return None
    return Table(X, features)


def _numbers(row: str) -> tuple[float, ...]:
    return _JSON_NUMBERS.decode(f"[{row.replace('?', repr(_GAP)) if '?' in row else row}]")


def _with_gaps(values: np.ndarray, rows: list[str]) -> np.ndarray:
    """Put NaN for each stand-in, unless the file itself holds that number."""
    if n_gaps := sum(row.count("?") for row in rows if "?" in row):
        is_gap = values == _GAP
        if np.count_nonzero(is_gap) != n_gaps:
            raise ValueError
        values[is_gap] = np.nan
    return values


def _plain_dense(rows: list[str], n_values: np.ndarray) -> np.ndarray:
    if sum(map(len, rows)) < len(rows) * len(n_values):  # Too short to be whole, so do not allocate.
        raise ValueError
    X, layout = np.empty((len(rows), len(n_values))), struct.Struct(f"{len(n_values)}d")
    for position, row in enumerate(rows):  # Packing is much quicker than assigning the tuple.
        layout.pack_into(X.data, position * layout.size, *_numbers(row))
    X = _with_gaps(X, rows)
    _check_codes(X[:, n_values >= 0], n_values[n_values >= 0])
    return X


def _plain_sparse(rows: list[str], n_values: np.ndarray) -> sparse.csr_array:
    numbers, starts = array("d"), array("i", [0])
    for row in rows:
        numbers.fromlist([*_numbers(row[1:-1].strip().replace(", ", ",").replace(" ", ","))])
        starts.append(len(numbers) // 2)
        if row[0] + row[-1] != "{}" or len(numbers) % 2:
            raise ValueError
    indices, values = np.frombuffer(numbers).reshape(-1, 2).T
    _check_codes(indices, len(n_values))
    values = _with_gaps(values.copy(), rows)
    X = sparse.csr_array((values, indices.astype(np.int32), np.array(starts)), shape=(len(rows), len(n_values)))
    if not X.has_canonical_format:
        raise ValueError
    sizes = n_values[X.indices]
    _check_codes(X.data[sizes >= 0], sizes[sizes >= 0])
    X.eliminate_zeros()
    return X


def _check_codes(codes: np.ndarray, sizes: np.ndarray | int) -> None:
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


FORMAT = Format(_is_arff, read_arff)
