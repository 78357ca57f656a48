"""Finding words, prefixes and phrases in a column of texts, and items in one of lists."""

import re
from bisect import bisect_left
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property
from itertools import chain
from typing import TYPE_CHECKING

import numpy as np
from scipy import sparse

from mlrules.data.table import Place, distinct_of_sorted, factorize, runs
from mlrules.data.tokenisers import TOKENISERS, Tokeniser, is_spaced, without_tags

if TYPE_CHECKING:
    import pyarrow as pa

FIRST_WORDS = 12  # The start of a text.
PREFIX_MARK = "*"
_MANY_CELLS = 500  # From here on, pyarrow cuts them quicker than Python does.
_PUNCTUATION = "-.,:;'\"()[]*"  # At either end of a word, it is no part of that word, nor of markup.
_NO_ROWS = np.zeros(0, np.int32)


class Mentions:
    """Each mention of a word, in the order of the rows and of their texts.

    >>> texts = Mentions(["Refunds, please", "no refund", "no, no"], Tokeniser("text", 3))
    >>> [texts.rows_with(*wanted).tolist() for wanted in [("refund*",), ("no refund",), ("no", "twice")]]
    [[0, 1], [1], [2]]

    With `sought` words and prefixes, it answers only for those, and for phrases of them.
    """

    def __init__(
        self, cells: Sequence[str] | np.ndarray, tokeniser: Tokeniser, sought: Collection[str] | None = None
    ) -> None:
        self.n_rows, self.has_order = len(cells), tokeniser.kind == "text" and tokeniser.version >= 3
        # Far fewer pieces are distinct than there are texts, so only those go through the tokeniser.
        if tokeniser.kind == "text":
            texts = list(map(without_tags, cells)) if self.has_order else cells
            pieces, codes, n_pieces = _cut_at_spaces(texts, sought)
        else:
            (pieces, codes), n_pieces = factorize(cells), np.ones(len(cells), np.intp)
        by_piece = list(map(list, map(TOKENISERS[tokeniser], pieces)))
        self.words = sorted(set(chain.from_iterable(by_piece)))
        position = {word: index for index, word in enumerate(self.words)}
        listed = np.array([position[word] for words in by_piece for word in words], np.int32)
        sizes = np.array(list(map(len, by_piece)), np.int32)
        n_words = sizes[codes]
        self.ids = listed[runs((sizes.cumsum(dtype=np.int32) - sizes)[codes], n_words)]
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
            return distinct_of_sorted(self.rows[self._of_all.within(*spans[0])])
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
        return distinct_of_sorted(rows[starts])

    @cached_property
    def _of_all(self) -> "_Index":
        return _Index(self.ids, len(self.words))

    @cached_property
    def _of_sequence(self) -> "_Index":
        return _Index(self.sequence[0], len(self.words))


class Search:
    """Words, prefixes and phrases that are looked for again and again, each with the place where it counts.

    >>> search = Search([("refund*", ""), ("invoice", ""), ("no refund", "")])
    >>> [(index, rows.tolist()) for index, rows in search.within(["Refunds", "no refund"], Tokeniser("text", 3))]
    [(0, [0, 1]), (2, [1])]
    """

    def __init__(self, wanted: Sequence[tuple[str, Place]]) -> None:
        self.wanted = wanted
        self._words = {word for phrase, _ in wanted for word in phrase.split(" ")}
        self._by_start: dict[str, list[int]] = {}
        for index, (phrase, _) in enumerate(wanted):
            self._by_start.setdefault(_first_letters(phrase), []).append(index)
        self._lengths = sorted(set(map(len, self._by_start)))

    def within(self, cells: Sequence[str] | np.ndarray, tokeniser: Tokeniser) -> Iterator[tuple[int, np.ndarray]]:
        """The position of each that is found, with the rows that have it."""
        mentions = Mentions(cells, tokeniser, self._words)
        for index in self._candidates(mentions.words):
            if len(rows := mentions.rows_with(*self.wanted[index])):
                yield index, rows

    def _candidates(self, words: Sequence[str]) -> Sequence[int]:
        """Among a few words, only what starts as one of them does can be found."""
        if len(words) > len(self.wanted):
            return range(len(self.wanted))
        starts = {word[:length] for word in words for length in self._lengths}
        return sorted(index for start in starts & self._by_start.keys() for index in self._by_start[start])


def _first_letters(phrase: str) -> str:
    return phrase.partition(" ")[0].removesuffix(PREFIX_MARK)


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


def count_cells(rows: np.ndarray, columns: np.ndarray, shape: tuple[int, int]) -> sparse.csc_array:
    return sparse.csc_array((np.ones(len(rows), np.float32), (rows, columns)), shape=shape)


def _cut_at_spaces(
    cells: Sequence[str] | np.ndarray, sought: Collection[str] | None
) -> tuple[list[str], np.ndarray, np.ndarray]:
    """The distinct pieces, the position of each piece among them, and the number of pieces in each cell.

    Most pieces are one word that is not `sought`, and only take up a place. One of them may stand for all.
    """
    if len(cells) < _MANY_CELLS:
        split = [cell.split(" ") for cell in cells]
        return *factorize(chain.from_iterable(split)), np.array(list(map(len, split)), np.intp)
    import pyarrow.compute as pc

    from mlrules.base.arrow import keep, strings, to_numpy

    lists = pc.split_pattern(strings(cells), " ")
    encoded = pc.dictionary_encode(lists.values)
    pieces, codes = encoded.dictionary, to_numpy(encoded.indices, np.int32)
    if sought is not None:
        is_kept = ~_is_other_word(pieces, sought)
        stand_in = is_kept.argmin()
        is_kept[stand_in] = True
        positions = is_kept.cumsum(dtype=np.int32) - 1
        pieces, codes = keep(pieces, is_kept), np.where(is_kept, positions, positions[stand_in])[codes]
    return pieces.to_pylist(), codes, np.diff(to_numpy(lists.offsets, np.int32))


def _is_other_word(pieces: "pa.Array", sought: Collection[str]) -> np.ndarray:
    """Which pieces are, to every tokeniser, one word in ASCII that is not sought, and no sign that is."""
    import pyarrow.compute as pc

    from mlrules.base.arrow import matches, strings, to_numpy

    signs = "".join(sign for sign in "?!" if sign not in "".join(sought))
    bare = pc.ascii_trim(pc.ascii_lower(pieces), _PUNCTUATION + signs)
    is_other = matches(bare, "[a-z]+(?:'[a-z]+)*")
    whole = strings([*sought, "www"])  # With a period after it, that starts an address.
    is_other &= to_numpy(pc.is_in(bare, whole).cast("uint8"), np.uint8) == 0
    if prefixes := [word[:-1] for word in sorted(sought) if re.fullmatch(r"[a-z']*\*", word)]:
        is_other &= ~matches(bare, f"(?:{'|'.join(prefixes)}).*")
    return is_other
