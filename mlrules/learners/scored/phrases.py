"""What scored rules may look for in texts and lists: words, prefixes, phrases, and the labels' own names."""

import re
import threading
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache
from itertools import takewhile
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from mlrules.data.mentions import FIRST_WORDS, PREFIX_MARK, Mentions, count_cells
from mlrules.data.names import fold
from mlrules.data.table import Feature, Place
from mlrules.data.tokenisers import Tokeniser, is_spaced, plain_text, spaced_words
from mlrules.data.words import usual_spellings_of_items, word_feature
from mlrules.learners.evidence import FEWEST_ROWS
from mlrules.learners.vocabulary import commonest, rows_of_words

# They go with a writer's style, not with a subject, and no reader would accept them as a reason.
FUNCTION_WORDS = frozenset(
    """
    a an the this that these those such some each both another other own more most one two three and or but if so than
    then as while of in on at to for from by with into onto about after before through during between against via
    using based up down off out over
    is are was were be been being am has have had do does did will would must can could may might get gets got also
    all any every take takes make makes say says said
    it its it's he he's she she's they they're them him his her their himself herself itself themselves there
    which who who's whose when where that's s
    """.split()  # noqa: SIM905
)
_SHORTEST_PREFIX = 4
_OWN_SHARE = 0.5  # Of the rows that a prefix finds, those with a word of that very stem.
_MANY_ROWS = 30
_MOST_STEMMED = 10_000  # The commonest words. The rarer still count under their prefixes.
_MOST_PAIRS, _MOST_WITH_A_PLACE = 1000, 1000
_LONG_TEXT = 30  # In words, on average. In a shorter text, a word's place says little.
_ROWS_FOR_PLACES = 500
_USUAL_IN_NAMES = 0.15  # A word in more of the labels' names, and in more than three, tells none from the others.


class Phrase(NamedTuple):
    """A word, a prefix, a phrase or an item, to be looked for in any of some columns."""

    columns: tuple[str, ...]
    text: str
    place: Place = ""
    is_item: bool = False

    def features(self) -> list[Feature]:
        return [word_feature(column, self.text, self.place, self.is_item) for column in self.columns]

    @property
    def is_filler(self) -> bool:
        return not self.is_item and FUNCTION_WORDS.issuperset(self.text.split(" "))


class Texts:
    """Columns that are searched both one by one and together, such as a title and a description."""

    def __init__(self, cells: dict[str, np.ndarray], tokeniser: Tokeniser) -> None:
        self.columns, self.is_list = tuple(cells), tokeniser.kind == "list"
        stacked = np.concatenate(list(cells.values()))
        self.n_rows = len(stacked) // len(cells)
        self.mentions = Mentions(stacked, tokeniser)
        self.counts = self.mentions.counts()
        self._spelling = usual_spellings_of_items(stacked) if self.is_list else {}

    def rows_with(self, phrase: Phrase, column: str) -> np.ndarray:
        found = self.mentions.rows_with(fold(phrase.text) if self.is_list else phrase.text, phrase.place)
        columns, rows = np.divmod(found, self.n_rows)
        return rows[columns == self.columns.index(column)]

    def candidates(self) -> Iterator[tuple[list[Phrase], sparse.csc_array]]:
        """Phrases in enough rows, with a matrix that has a 0/1 column for each. The plainer ones come first."""
        for texts, place, counts in self._kinds():
            parts = self._by_column(counts)
            by_columns: dict[tuple[str, ...], Any] = {(name,): parts[k] for k, name in enumerate(self.columns)}
            if len(parts) > 1 and not place:
                by_columns[self.columns] = sparse.csc_array(sum(parts))
            for columns, part in by_columns.items():
                is_kept = np.diff(part.indptr) >= FEWEST_ROWS
                if len(columns) > 1:  # Or it would only be that of one column again.
                    is_kept &= np.diff(part.indptr) > np.max([np.diff(one.indptr) for one in parts], axis=0)
                elif place and columns[0] not in self._long_columns:
                    continue
                kept = np.flatnonzero(is_kept).tolist()
                yield [Phrase(columns, texts[index], place, self.is_list) for index in kept], part[:, kept].sign()

    def _by_column(self, stacked: sparse.csc_array) -> list[sparse.csc_array]:
        return [stacked[start : start + self.n_rows] for start in range(0, stacked.shape[0], self.n_rows)]

    @cached_property
    def _long_columns(self) -> list[str]:
        n_words = np.bincount(self.mentions.rows // self.n_rows, minlength=len(self.columns))
        is_long = (n_words >= _LONG_TEXT * self.n_rows) & (self.n_rows >= _ROWS_FOR_PLACES)
        return [self.columns[position] for position in np.flatnonzero(is_long)]

    def _kinds(self) -> Iterator[tuple[Sequence[str], Place, sparse.csc_array]]:
        """Each kind of phrase: their texts, their place, and their mentions in the stacked rows."""
        texts, of_word = self._words_and_prefixes()
        counts = sparse.csc_array(self.counts @ of_word)
        yield [self._spelling.get(text, text) for text in texts], "", counts
        if not self.mentions.has_order:
            return
        yield self._pairs()
        if self._long_columns:
            has_place = [is_spaced(text.removesuffix(PREFIX_MARK)) for text in texts]
            common = commonest(np.diff(counts.indptr) * has_place, _MOST_WITH_A_PLACE, FEWEST_ROWS)
            names = [texts[index] for index in common]
            ids, rows, places = self.mentions.sequence
            at_start = count_cells(rows[places < FIRST_WORDS], ids[places < FIRST_WORDS], self.counts.shape)
            yield names, "start", sparse.csc_array(at_start @ of_word[:, common])
            yield names, "twice", sparse.csc_array(counts[:, common] > 1, dtype=np.float32)

    def _words_and_prefixes(self) -> tuple[list[str], sparse.csc_array]:
        """With a matrix, words × these, that says which words each stands for."""
        words = self.mentions.words
        n_rows = rows_of_words(words, self.counts)
        spans = {(index, index + 1): words[index] for index in np.flatnonzero(n_rows >= FEWEST_ROWS).tolist()}
        if self.mentions.has_order:
            n_with_stem: Counter[str] = Counter()
            for index in commonest(n_rows, _MOST_STEMMED, 1).tolist():
                n_with_stem[as_prefix(words[index])] += n_rows[index]
            for prefix in sorted(n_with_stem, key=len):  # Of two that cover the same words, the longer stays.
                first, stop = span = self.mentions.span(prefix)
                # "come*" would mostly find "comedy".
                if stop - first > 1 and n_with_stem[prefix] >= _OWN_SHARE * n_rows[first:stop].sum():
                    spans[span] = self._longest(prefix)
        members = [word for first, stop in spans for word in range(first, stop)]
        owners = np.repeat(np.arange(len(spans)), [stop - first for first, stop in spans])
        return list(spans.values()), count_cells(np.array(members, np.intp), owners, (len(words), len(spans)))

    def _longest(self, prefix: str) -> str:
        """As "coffee*" for "coffe*", where many rows show that it finds the same."""
        first, stop = self.mentions.span(prefix)
        if not prefix.endswith(PREFIX_MARK) or self.counts.indptr[stop] - self.counts.indptr[first] < _MANY_ROWS:
            return prefix
        return _shared_start(self.mentions.words[first], self.mentions.words[stop - 1]) + PREFIX_MARK

    def _pairs(self) -> tuple[list[str], Place, sparse.csc_array]:
        words = self.mentions.words
        ids, rows, places = self.mentions.sequence
        is_function = np.array([word in FUNCTION_WORDS for word in words], bool)[ids]
        seconds = np.flatnonzero((places[1:] > 0) & ~is_function[1:] & ~is_function[:-1]) + 1
        pairs, codes = np.unique(ids[seconds - 1].astype(np.int64) * len(words) + ids[seconds], return_inverse=True)
        counts = count_cells(rows[seconds], codes, (self.counts.shape[0], len(pairs)))
        common = commonest(np.diff(counts.indptr), _MOST_PAIRS, FEWEST_ROWS)
        texts = [" ".join(words[index] for index in divmod(pair, len(words))) for pair in pairs[common].tolist()]
        return texts, "", counts[:, common]

    def names_of(self, labels: Sequence[str]) -> list[list[Phrase]]:
        """For each label, its name as phrases: "Action & Adventure Films" may give "action" and "adventur*"."""
        parts = [[spaced_words(part) for part in re.split(r"[&/,]| and ", plain_text(label))] for label in labels]
        n_names = Counter(word for name in parts for word in {word for part in name for word in part})
        usual = {word for word, n in n_names.items() if n > max(3, _USUAL_IN_NAMES * len(labels))}
        names = []
        for name in parts:
            kept = ([word for word in part if word not in usual] for part in name)
            phrases = (self._loosened(words) for words in kept if not FUNCTION_WORDS.issuperset(words))
            names.append(list(dict.fromkeys(phrases)))
        return names

    def _loosened(self, words: list[str]) -> Phrase:
        """With prefixes in place of the words, where these rows show a need for them."""
        loose = list(map(as_prefix, words))
        n_rows = len(self.mentions.rows_with(" ".join(loose)))
        for position, word in enumerate(words):
            tighter = [*loose[:position], word, *loose[position + 1 :]]
            is_last = position == len(words) - 1
            if (n_rows or not is_last) and len(self.mentions.rows_with(" ".join(tighter))) == n_rows:
                loose = tighter
        return Phrase(self.columns, " ".join(map(self._longest, loose)))


@lru_cache(2**16)
def as_prefix(word: str) -> str:
    """What the word shares with its stem, or the word itself if that is too little.

    >>> as_prefix("refunded"), as_prefix("comedies"), as_prefix("cats")
    ('refund*', 'comed*', 'cats')
    """
    if len(word) < _SHORTEST_PREFIX or not word.isalpha() or word in FUNCTION_WORDS:
        return word
    stem = _stemmer(threading.get_ident()).stemWord(word)
    shared = _shared_start(word, stem.removesuffix("i"))  # The stem of "comedy" and "comedies" is "comedi".
    return shared + PREFIX_MARK if len(shared) >= _SHORTEST_PREFIX else word


def _shared_start(one: str, other: str) -> str:
    return "".join(letter for letter, _ in takewhile(lambda pair: pair[0] == pair[1], zip(one, other, strict=False)))


@lru_cache(64)
def _stemmer(thread: int) -> Any:
    """One for each thread, since it keeps the word that it is working on."""
    import snowballstemmer

    return snowballstemmer.stemmer("english")
