"""ARFF's rows.

Rows of plain numbers take the quick way of `plain`. Any other file, and any with an error, is
read word by word here, so that there is one source of messages.
"""

import math
import re
from array import array
from collections.abc import Callable, Iterator
from datetime import UTC, datetime

import numpy as np
from msgspec.structs import replace
from scipy import sparse

from mlrules.base.errors import InputError, listing, place
from mlrules.base.notices import Notice
from mlrules.data.table import EPOCH, Feature, Table
from mlrules.reading.content import Content, Format
from mlrules.reading.formats.arff.clus import expand_hierarchy, first_sparse_index
from mlrules.reading.formats.arff.header import Header, read_header, tokens, unquote
from mlrules.reading.formats.arff.plain import read_plain
from mlrules.reading.formats.naming import unique_names
from mlrules.reading.source import Source

_START = re.compile(r"(?:\s*+%.*+)*+\s*@(relation|attribute)\b", re.IGNORECASE)


def _is_arff(content: Content) -> bool:
    return ".arff" in content.name.lower() or bool(_START.match(content.text))


def read_arff(content: Content) -> Source:
    """The table, with the labels that the header names in MEKA's or CLUS's way."""
    lines = _lines(content.text)
    header = read_header(lines)
    repeated = _rename_repeated(header, content.notices)
    numbered = []
    for number, line in enumerate(lines, header.n_lines + 1):
        row = line.strip(" \t,")
        if row and row[0] != "%":
            numbered.append((number, row))
    if not numbered:
        raise InputError("has no rows after @data")
    table = read_plain([row for _, row in numbered], tuple(header.features))
    if table is None:
        table = _read_by_line(numbered, header)
    line_numbers = np.array([number for number, _ in numbered])
    labels = _meka_labels(header.relation)
    parents: dict[str, list[str]] = {}
    if header.hierarchical:
        index, declared = header.hierarchical.popitem()
        table, n_nodes, parents = expand_hierarchy(table, index, declared, line_numbers)
        labels = {"last": n_nodes}
    return Source.of(
        table,
        line_numbers,
        labels=labels,
        parents=parents,
        repeated=set() if labels else repeated,  # Labels that are told by position cannot be mistaken.
        blank_is_unknown=True,
        notices=content.notices,
    )


def _rename_repeated(header: Header, notices: list[Notice]) -> set[str]:
    """Give each attribute a name of its own, and return those that were repeated."""
    names, repeated = unique_names([feature.name for feature in header.features], notices)
    if repeated:
        header.features = [replace(feature, name=name) for feature, name in zip(header.features, names, strict=True)]
    return repeated


def _first_index(numbered: list[tuple[int, str]], header: Header) -> int:
    """The number that sparse rows give to the first attribute, judged by the first rows."""
    if not header.hierarchical:
        return 0
    rows = []
    for number, line in numbered[:500]:
        if line[0] == "{":
            with place(f"line {number}"):
                words = tokens(line)
                pairs = _sparse_pairs(words[:-3] if _ends_with_weight(words) else words)
            rows.append({index: unquote(word) for index, word in pairs})
    index = max(header.hierarchical)
    return first_sparse_index(rows, index, header.hierarchical[index], len(header.features))


def _ends_with_weight(words: list[str]) -> bool:
    return len(words) > 3 and words[-3] == "{" and words[-1] == "}"


def _meka_labels(relation: str) -> dict[str, int] | None:
    """The `labels` setting in a relation's name: -C 3 means the first three, -C -3 the last."""
    option = re.search(r"(?:^|[\s:])-[Cc]\s+(-?\d{1,9})\b", relation)
    signed_count = int(option[1]) if option else 0
    if signed_count > 0:
        return {"first": signed_count}
    if signed_count < 0:
        return {"last": -signed_count}
    return None


def _lines(text: str) -> Iterator[str]:
    """On long lines, several times faster than `split`."""
    start = 0
    while (end := text.find("\n", start)) >= 0:
        yield text[start:end]
        start = end + 1
    yield text[start:]


def _read_by_line(numbered: list[tuple[int, str]], header: Header) -> Table:
    """The table from rows with their line numbers. It is sparse if any row is."""
    features = tuple(header.features)
    converters = []
    for index, feature in enumerate(features):
        converters.append(_converter(feature, header.date_formats.get(index, "")))
    text_names = [feature.name for feature in features if feature.kind == "text"]
    texts = {name: np.full(len(numbered), "", dtype=object) for name in text_names}
    values, indices, starts = array("d"), array("i"), array("i", [0])
    weights: list[float] = []
    first_index = _first_index(numbered, header)
    for row, (number, line) in enumerate(numbered):
        with place(f"line {number}"):
            words = tokens(line)
            weights.append(_converter(Feature("weight"), "")(words[-2]) if _ends_with_weight(words) else 1)
            if weights[-1] != weights[0]:
                raise InputError(
                    f"the row has the weight {weights[-1]:g} and those above have {weights[0]:g}, but mlrules counts "
                    "every row once; remove the weights, and repeat the rows that count more"
                )
            if _ends_with_weight(words):
                words = words[:-3]
            for index, word in _cells(words, len(features), first_index):
                if features[index].kind == "text":
                    texts[features[index].name][row] = "" if word == "?" else unquote(word)
                    continue
                value = math.nan if word == "?" else converters[index](unquote(word))
                if value:  # Zeros are not stored.
                    values.append(value)
                    indices.append(index)
        starts.append(len(values))
    shape = (len(numbered), len(features))
    X = sparse.csr_array((np.array(values), np.array(indices), np.array(starts)), shape=shape)
    has_sparse_rows = any(line[0] == "{" for _, line in numbered)
    return Table(X if has_sparse_rows else X.toarray(), features, texts)


def _cells(words: list[str], n_columns: int, first_index: int) -> list[tuple[int, str]]:
    """Each value that a row gives, with its column."""
    if words[:1] == ["{"]:
        return _sparse_cells(words, n_columns, first_index)
    if len(words) != n_columns:
        raise InputError(f"expected {n_columns} values, found {len(words)}; write ? for a missing one")
    return list(enumerate(words))


def _sparse_cells(words: list[str], n_columns: int, first_index: int) -> list[tuple[int, str]]:
    pairs = _sparse_pairs(words)
    if not pairs:
        return []
    (lowest, _), (highest, _) = pairs[0], pairs[-1]
    last_index = first_index + n_columns - 1
    if highest > last_index:
        raise InputError(f"index {highest} is past the last attribute, {last_index}; count them from {first_index}")
    if lowest < first_index:
        raise InputError("the row has the index 0, but those above count from 1; number all rows alike")
    return [(index - first_index, word) for index, word in pairs]


def _sparse_pairs(words: list[str]) -> list[tuple[int, str]]:
    """The pairs of a row such as {0 1.5, 7 red}, in the order of their columns."""
    inside = words[1:-1]
    indices, values = inside[::2], inside[1::2]
    are_numbers = all(re.fullmatch("[0-9]{1,18}", index) for index in indices)
    if words[-1] != "}" or len(indices) != len(values) or not are_numbers:
        raise InputError("a sparse row must read {index value, index value, ...}")
    cells = sorted(zip(map(int, indices), values, strict=True))
    if len(dict(cells)) < len(cells):
        raise InputError("the row gives the same index twice")
    return cells


def _converter(feature: Feature, date_format: str) -> Callable[[str], float]:
    """The function that turns a word of this feature's column into its number."""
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
