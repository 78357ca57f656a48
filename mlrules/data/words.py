"""Word features from text columns."""

import re
from collections import Counter
from collections.abc import Mapping

import numpy as np

from mlrules.data.names import fold
from mlrules.data.table import Feature, Table

MOST_WORDS = 2000  # For each column.
_WORD = re.compile(r"[^\W_]+(?:'[^\W_]+)*")


def is_free_text(counts: Mapping[str, int]) -> bool:
    """Whether a column with these counts of its values has too many, or too wordy ones, to be categories."""
    n_values, n_rows = len(counts), sum(counts.values())
    is_varied = 2 * n_values > n_rows
    if n_values > 1000 or (is_varied and n_values > 20):
        return True
    return (is_varied or n_values > 20) and sum(len(value.split()) for value in counts) >= 3 * n_values > 0


def rows_by_word(cells: np.ndarray) -> dict[str, list[int]]:
    rows: dict[str, list[int]] = {}
    for row, cell in enumerate(cells):
        for word in set(_WORD.findall(fold(cell).replace("’", "'"))):
            rows.setdefault(word, []).append(row)
    return rows


def with_word_features(table: Table) -> tuple[Feature, ...]:
    """The features, with each text column replaced by its commonest words that occur in at least two rows."""
    features = []
    for feature in table.features:
        if feature.kind != "text":
            features.append(feature)
            continue
        counts = Counter({word: len(rows) for word, rows in sorted(rows_by_word(table.texts[feature.name]).items())})
        words = sorted(word for word, count in counts.most_common(MOST_WORDS) if count >= 2)
        features += (
            Feature(f'{feature.name} mentions "{w}"', "nominal", ("no", "yes"), (feature.name, w)) for w in words
        )
    return tuple(features)
