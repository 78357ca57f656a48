"""The words and items that become features: the commonest, and those that tell of some label, however rare."""

import numpy as np
from scipy import sparse

from mlrules.data.mentions import Mentions
from mlrules.data.table import Feature, Table
from mlrules.data.tokenisers import Tokeniser, count_unspaced
from mlrules.data.words import usual_spellings_of_items, word_feature
from mlrules.learners.evidence import FEWEST_ROWS, telling_words

MOST_COMMON = 2000  # For each column.
_LEVEL = 0.05


def with_word_features(table: Table, tokenisers: dict[str, Tokeniser], Y: np.ndarray) -> list[Feature]:
    """The features, with each text or list replaced by its words."""
    features = []
    for feature in table.features:
        if feature.kind != "text":
            features.append(feature)
            continue
        column, cells = feature.name, table.texts[feature.name]
        words = _chosen(Mentions(cells, tokenisers[column]), Y)
        if tokenisers[column].kind == "list":
            spelling = usual_spellings_of_items(cells)
            features += [word_feature(column, spelling[item], is_item=True) for item in words]
        else:
            features += [word_feature(column, word) for word in words]
    return features


def _chosen(mentions: Mentions, Y: np.ndarray) -> list[str]:
    has_word = mentions.counts().sign()
    n_rows = rows_of_words(mentions.words, has_word)
    chosen = commonest(n_rows, MOST_COMMON, least=2)
    if len(chosen) == MOST_COMMON:
        tested = np.flatnonzero(n_rows >= FEWEST_ROWS)
        chosen = np.union1d(chosen, tested[np.concatenate(telling_words(has_word[:, tested], Y, _LEVEL))])
    return [mentions.words[index] for index in chosen]


def rows_of_words(words: list[str], has_word: sparse.csc_array) -> np.ndarray:
    """The number of rows with each. An ideograph that only ever occurs in one pair says the same, and gets 0."""
    n_rows = np.diff(has_word.indptr)
    position = {word: index for index, word in enumerate(words) if len(word) == 1}
    for index, word in enumerate(words):
        if len(word) == 2 and count_unspaced(word) == 2:
            for single in (position[character] for character in word if character in position):
                if n_rows[single] == n_rows[index]:
                    n_rows[single] = 0
    return n_rows


def commonest(n_rows: np.ndarray, most: int, least: int) -> np.ndarray:
    """Their positions, in rising order. On a tie the earlier is taken."""
    top = np.argsort(-n_rows, kind="stable")[:most]
    return np.sort(top[n_rows[top] >= least])
