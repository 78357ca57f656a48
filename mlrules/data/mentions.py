"""Finding words, prefixes and phrases in a column of texts, and items in one of lists."""

from bisect import bisect_left
from collections.abc import Sequence
from functools import cached_property
from itertools import chain

import numpy as np
from scipy import sparse

from mlrules.data.table import Place, factorize
from mlrules.data.tokenisers import TOKENISERS, Tokeniser, is_spaced, without_tags

FIRST_WORDS = 12  # The start of a text.
PREFIX_MARK = "*"
_MANY_CELLS = 500  # From here on, pyarrow cuts them quicker than Python does.
_NO_ROWS = np.zeros(0, np.int32)


class Mentions:
    """Each mention of a word, in the order of the rows and of their texts.

    >>> texts = Mentions(["Refunds, please", "no refund", "no, no"], Tokeniser("text", 3))
    >>> [texts.rows_with(*wanted).tolist() for wanted in [("refund*",), ("no refund",), ("no", "twice")]]
    [[0, 1], [1], [2]]
    """

    def __init__(self, cells: Sequence[str] | np.ndarray, tokeniser: Tokeniser) -> None:
        self.n_rows, self.has_order = len(cells), tokeniser.kind == "text" and tokeniser.version >= 3
        # Far fewer pieces are distinct than there are texts, so only those go through the tokeniser.
        if tokeniser.kind == "text":
            pieces, codes, n_pieces = _cut_at_spaces(list(map(without_tags, cells)) if self.has_order else cells)
        else:
            (pieces, codes), n_pieces = factorize(cells), np.ones(len(cells), np.intp)
        by_piece = list(map(list, map(TOKENISERS[tokeniser], pieces)))
        self.words = sorted(set(chain.from_iterable(by_piece)))
        position = {word: index for index, word in enumerate(self.words)}
        listed = np.array([position[word] for words in by_piece for word in words], np.int32)
        sizes = np.array(list(map(len, by_piece)), np.int32)
        n_words = sizes[codes]
        ends = n_words.cumsum(dtype=np.int32)
        # Each mention's place in `listed` is its own number, shifted by what its piece needs.
        shifts = np.repeat(sizes.cumsum(dtype=np.int32)[codes] - ends, n_words)
        self.ids = listed[np.arange(len(shifts), dtype=np.int32) + shifts]
        self.rows = np.repeat(np.repeat(np.arange(len(cells), dtype=np.int32), n_pieces), n_words)

    def counts(self) -> sparse.csc_array:
        """Rows × words: how often each has each."""
        return count_cells(self.rows, self.ids, (self.n_rows, len(self.words)))

    @cached_property
    def is_spaced(self) -> np.ndarray:
        return np.array([self.has_order and is_spaced(word) for word in self.words], bool)

    @cached_property
    def sequence(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The words and rows of the mentions that have a place in the order, and that place, from 0."""
        is_kept = self.is_spaced[self.ids]
        ids, rows = self.ids[is_kept], self.rows[is_kept]
        firsts = np.searchsorted(rows, np.arange(self.n_rows)).astype(np.int32)
        return ids, rows, np.arange(len(rows), dtype=np.int32) - firsts[rows]

    def span(self, word: str) -> tuple[int, int]:
        """The first and the last position, plus one, of the `words` that a word or a prefix stands for."""
        if self.has_order and word.endswith(PREFIX_MARK):
            return bisect_left(self.words, word[:-1]), bisect_left(self.words, word[:-1] + "\U0010ffff")
        first = bisect_left(self.words, word)
        return first, first + (first < len(self.words) and self.words[first] == word)

    def rows_with(self, phrase: str, place: Place = "") -> np.ndarray:
        """In rising order."""
        spans = list(map(self.span, phrase.split(" ") if self.has_order else [phrase]))
        if any(first == stop for first, stop in spans):
            return _NO_ROWS
        if len(spans) == 1 and not place:
            return _distinct(self.rows[self._of_all.within(*spans[0])])
        ids, rows, places = self.sequence
        starts = self._of_sequence.within(*spans[0])
        for offset, (first, stop) in enumerate(spans[1:], 1):
            starts = starts[starts + offset < len(ids)]
            following = ids[starts + offset]
            starts = starts[(first <= following) & (following < stop) & (rows[starts + offset] == rows[starts])]
        if place == "start":
            starts = starts[places[starts] + len(spans) <= FIRST_WORDS]
        if place == "twice":  # And not merely in overlapping ways.
            first_in_row = starts[np.searchsorted(rows[starts], rows[starts])]
            starts = starts[starts >= first_in_row + len(spans)]
        return _distinct(rows[starts])

    @cached_property
    def _of_all(self) -> "_Index":
        return _Index(self.ids, len(self.words))

    @cached_property
    def _of_sequence(self) -> "_Index":
        return _Index(self.sequence[0], len(self.words))


class _Index:
    """Where in an array each number stands."""

    def __init__(self, ids: np.ndarray, n_ids: int) -> None:
        # For numbers of 16 bits, NumPy sorts in linear time.
        self.order = np.argsort(ids.astype(np.uint16), kind="stable").astype(np.int32)
        if n_ids > 2**16:
            self.order = self.order[np.argsort((ids[self.order] >> 16).astype(np.uint16), kind="stable")]
        self.starts = np.concatenate([[0], np.bincount(ids, minlength=n_ids).cumsum()])

    def within(self, first: int, stop: int) -> np.ndarray:
        found = self.order[self.starts[first] : self.starts[stop]]
        return found if stop - first == 1 else np.sort(found)


def _distinct(rising: np.ndarray) -> np.ndarray:
    return rising if len(rising) < 2 else rising[np.concatenate([[True], rising[1:] != rising[:-1]])]


def count_cells(rows: np.ndarray, columns: np.ndarray, shape: tuple[int, int]) -> sparse.csc_array:
    return sparse.csc_array((np.ones(len(rows), np.float32), (rows, columns)), shape=shape)


def _cut_at_spaces(cells: Sequence[str] | np.ndarray) -> tuple[list[str], np.ndarray, np.ndarray]:
    """The distinct pieces, the position of each piece among them, and the number of pieces in each cell."""
    if len(cells) < _MANY_CELLS:
        split = [cell.split(" ") for cell in cells]
        return *factorize(chain.from_iterable(split)), np.array(list(map(len, split)), np.intp)
    import pyarrow.compute as pc

    from mlrules.base.arrow import strings, to_numpy

    lists = pc.split_pattern(strings(cells), " ")
    encoded = pc.dictionary_encode(lists.values)
    return (
        encoded.dictionary.to_pylist(),
        to_numpy(encoded.indices, np.int32),
        np.diff(to_numpy(lists.offsets, np.int32)),
    )
