"""A text column in SQL: as its words with a space on either side of each, so that LIKE can find them."""

from collections.abc import Collection

from mlrules.data.mentions import FIRST_WORDS, PREFIX_MARK
from mlrules.data.schema import Column
from mlrules.data.table import Feature, Place
from mlrules.data.tokenisers import (
    ANY_LETTER,
    ANY_MARK,
    MARK,
    MARKUP,
    SPACED_LETTER,
    UNSPACED_LETTER,
    count_unspaced,
    is_spaced,
    other_words,
    word_pattern,
)
from mlrules.export.sql.dialects import Dialect
from mlrules.export.sql.folding import Folding, plain_text
from mlrules.export.sql.query import Query, case


class Text:
    """The steps that read one column, and the tests of its words."""

    def __init__(self, query: Query, column: Column, cell: str, wanted: Collection[str]) -> None:
        self.query, self.dialect, self.column = query, query.dialect, column
        self.dialect.require_patterns(f"find whole words in column {column.name!r}")
        if column.tokeniser >= 3:
            plain = query.add("parts", column.name, plain_text(self.dialect, cell, wanted), "plain")
            self._plain = query.add("folded", column.name, self.dialect.replace(f"coalesce({plain}, '')", MARKUP, " "))
        else:
            self._plain = query.add("folded", column.name, _folded(self.dialect, column, cell, wanted))
        letter = SPACED_LETTER if column.tokeniser > 1 else ANY_LETTER
        pattern = word_pattern(
            self.dialect.character_class(letter), self.dialect.character_class(MARK), column.tokeniser
        )
        words = self.dialect.find_all(self._plain, pattern)
        self._words = query.add("features", column.name, f"' ' || {words} || ' '", "words")

    def mentions(self, feature: Feature) -> str:
        _, word = feature.word or ("", "")
        dialect = self.dialect
        is_more_than_a_word = feature.place or " " in word or word.endswith(PREFIX_MARK)
        if self.column.tokeniser >= 3 and (is_more_than_a_word or is_spaced(word)):
            return self._has_phrase(word, feature.place)
        is_pair = count_unspaced(word) == 2
        if self.column.tokeniser == 1 or not (count_unspaced(word) or word in other_words(word)):
            return f"{self._words} LIKE {dialect.literal(f'% {word} %')}"
        if not is_pair and word in other_words(word):  # A sign or an ideograph.
            return f"{self._plain} LIKE {dialect.literal(f'%{word}%')}"
        marks = dialect.character_class(ANY_MARK)[1:-1]
        if is_pair:
            return dialect.matches(self._plain, f"{dialect.escaped(word)}(?:[^{marks}]|$)")
        edge = f"[^{dialect.character_class(UNSPACED_LETTER)[1:-1]}{marks}]"  # Of a letter that stands alone.
        return dialect.matches(self._plain, f"(?:^|{edge})[{marks}]*{dialect.escaped(word)}(?:{edge}|$)")

    def _has_phrase(self, phrase: str, place: Place) -> str:
        dialect, words = self.dialect, phrase.split(" ")
        if not place and not any(word.endswith(PREFIX_MARK) for word in words[:-1]):
            ending = phrase[:-1] if phrase.endswith(PREFIX_MARK) else f"{phrase} "
            return f"{self._words} LIKE {dialect.literal(f'% {ending}%')}"
        pattern = "[^ ]*".join(map(dialect.escaped, f"{phrase} ".split(PREFIX_MARK)))
        if place == "start":
            n_before = FIRST_WORDS - len(words)
            return dialect.matches(self._words, f"^ (?:[^ ]+ ){{0,{n_before}}}{pattern}") if n_before >= 0 else "FALSE"
        return dialect.matches(self._words, f" {pattern}(?:.* )?{pattern}" if place else f" {pattern}")


def _folded(dialect: Dialect, column: Column, cell: str, wanted: Collection[str]) -> str:
    """For the tokenisers of stored models, which fold all of Unicode's compatible forms."""
    folding = Folding(dialect, wanted, is_text=True)
    text = dialect.translate(folding.folded(f"coalesce({cell}, '')"), {"’": "'"})
    # Version 2 takes ++ and # for part of a word only between a letter and a gap.
    for pattern in (r"([^a-z+]|^)[+]+()", r"([^a-z]|^)#+()", *[r"([a-z])[+][+]([a-z])", r"([a-z])#([a-z0-9])"] * 2):
        text = dialect.replace(text, pattern, r"\1 \2")
    return case([f"WHEN {folding.is_rare(cell)}\n      THEN {dialect.stop(column.name, cell)}", f"ELSE {text}"])
