"""Word features from text columns."""

import re
from collections import Counter
from collections.abc import Callable, Mapping

import numpy as np

from mlrules.data.names import fold
from mlrules.data.table import Feature, Table

MOST_WORDS = 2000  # For each column.
_LETTERS_AND_DIGITS = re.compile(r"[^\W_]+(?:'[^\W_]+)*")


def _letters_and_digits(text: str) -> set[str]:
    return set(_LETTERS_AND_DIGITS.findall(fold(text).replace("’", "'")))


# A stored model keeps the tokeniser that it was trained with, so none of these may ever change.
TOKENISERS: dict[int, Callable[[str], set[str]]] = {1: _letters_and_digits}
NEWEST_TOKENISER = max(TOKENISERS)


def is_free_text(counts: Mapping[str, int]) -> bool:
    """Whether a column with these counts of its values has too many, or too wordy ones, to be categories."""
    n_values, n_rows = len(counts), sum(counts.values())
    is_varied = 2 * n_values > n_rows
    if n_values > 1000 or (is_varied and n_values > 20):
        return True
    if not is_varied and n_values <= 20:
        return False
    n_words = sum(len(value.split()) for value in counts)
    return n_words >= 3 * n_values


def rows_by_word(cells: np.ndarray, tokeniser: int) -> dict[str, list[int]]:
    """For each word, the rows that mention it."""
    words_of = TOKENISERS[tokeniser]
    rows: dict[str, list[int]] = {}
    for row, cell in enumerate(cells):
        for word in words_of(cell):
            rows.setdefault(word, []).append(row)
    return rows


def with_word_features(table: Table, tokenisers: Mapping[str, int]) -> tuple[Feature, ...]:
    """The features, with each text column replaced by its commonest words that occur in at least two rows."""
    features = []
    for feature in table.features:
        if feature.kind != "text":
            features.append(feature)
            continue
        rows = rows_by_word(table.texts[feature.name], tokenisers[feature.name])
        counts = Counter({word: len(rows[word]) for word in sorted(rows)})  # Ties go by the alphabet.
        words = sorted(word for word, count in counts.most_common(MOST_WORDS) if count >= 2)
        for word in words:
            features.append(
                Feature(f'{feature.name} mentions "{word}"', "nominal", ("no", "yes"), (feature.name, word))
            )
    return tuple(features)
