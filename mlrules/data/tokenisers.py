"""Cutting a text into words, and a list into items.

A stored model keeps the tokeniser that it was trained with, so none of them may ever change. Add a version instead.
The newest looks neither ahead nor behind in its patterns, so that a database can run the same ones.
"""

import json
import re
import unicodedata
from collections.abc import Callable, Iterable
from functools import cache
from itertools import pairwise
from typing import NamedTuple

import regex

from mlrules.data.names import fold

# The scripts that put no spaces between words. The last mark lengthens a Japanese vowel.
UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}ー"
UNSPACED_LETTER = rf"[[{UNSPACED}]&&\p{{L}}]"
SPACED_LETTER = rf"[[\p{{L}}\p{{N}}]--{UNSPACED_LETTER}]"
# As in Unicode's word rules (UAX 29), vowel signs, accents and joiners belong to the letter before them.
MARK = r"[[\p{M}\u200c\u200d]--[\ufe0e\ufe0f]]"
ANY_LETTER, ANY_MARK = r"[\p{L}\p{N}]", r"\p{M}"
FLAG = "[🇦-🇿]{2}"
# Tags, entities, web addresses and e-mail addresses, in lower case.
MARKUP = r"</?[a-z!][^<>]*>|&#?[a-z0-9]+;|(?:https?://|www[.])[!#-;=?-~]+|[a-z0-9._+-]+@[a-z0-9-]+[.][a-z0-9.-]+"

_SIGN = regex.compile(r"[?!\p{Extended_Pictographic}]")
_RUN = regex.compile(rf"(?:{UNSPACED_LETTER}\p{{M}}*)+", regex.VERSION1)
_CHARACTER = regex.compile(r"\P{M}\p{M}*")
_IDEOGRAPH = regex.compile(r"\p{Han}")
_ANY_UNSPACED = regex.compile(UNSPACED_LETTER, regex.VERSION1)
_MARKUP = re.compile(MARKUP)


class Tokeniser(NamedTuple):
    kind: str  # Of the column: "text" or "list".
    version: int


def word_pattern(letter: str, mark: str, version: int = 3) -> str:
    """For words between spaces, such as won't, 3.14 and c++, from the patterns of a letter or digit and of a mark."""
    if version == 1:
        return f"{letter}(?:'?{letter})*"
    piece = f"(?:[0-9]+(?:[.,][0-9]+)*|{letter}){mark}*"
    word = f"{piece}(?:'?{piece})*"
    return f"{word}(?:[+][+]|#)?|{FLAG}" if version == 2 else f"[a-z](?:[+][+]|#)|{word}|{FLAG}"


_WORD = regex.compile(word_pattern(SPACED_LETTER, MARK), regex.VERSION1)
_ASCII_WORD = re.compile(word_pattern("[a-z]", "\0"))  # The same for ASCII, and several times quicker.


@cache
def plain_forms() -> dict[int, str]:
    """What version 3 writes for a character in lower case: NFKC and full case folding, but for signs and styles.

    So "ｆｒｅｅ" and "ﬁ" are plain letters, while "™" does not join the word before it.
    """
    forms = {ord("’"): "'", ord("ß"): "ss", **{code: chr(code - 0xFEE0).lower() for code in range(0xFF01, 0xFF5F)}}
    for code in range(0xB5, 0x10000):
        character = chr(code)
        if unicodedata.is_normalized("NFKC", character) and character.casefold() == character:  # As nearly all are.
            continue
        plain = unicodedata.normalize("NFC", unicodedata.normalize("NFKC", character).casefold())
        is_ligature = 0xFB00 <= code <= 0xFB06
        is_of_script = character.isalpha() and not any(c.isascii() or c.isspace() for c in plain)
        if plain != character == character.lower() and (is_ligature or is_of_script):
            forms[code] = plain
    return forms


def plain_text(text: str) -> str:
    """In one case and form, without markup and addresses."""
    if text.isascii():
        lowered = text.lower()
    else:
        lowered = unicodedata.normalize("NFC", text).replace("İ", "i").lower().translate(plain_forms())
        lowered = unicodedata.normalize("NFC", lowered)
    may_have_markup = "<" in lowered or "&" in lowered or "@" in lowered or "://" in lowered or "www." in lowered
    return _MARKUP.sub(" ", lowered) if may_have_markup else lowered


def spaced_words(plain: str) -> list[str]:
    """The words of a plain text in their order, but for signs and the scripts without spaces."""
    return (_ASCII_WORD if plain.isascii() else _WORD).findall(plain)


def other_words(plain: str) -> set[str]:
    """?, ! and emoji. Where there are no spaces, each pair of characters stands for a word."""
    if plain.isascii():
        return {sign for sign in "?!" if sign in plain}
    words = set(_SIGN.findall(plain))
    for run in _RUN.findall(plain):
        words.update(first + second for first, second in pairwise(_CHARACTER.findall(run)))
        words.update(_IDEOGRAPH.findall(run))  # An ideograph is often a word by itself, which a letter is not.
    return words


def _words_3(text: str) -> list[str]:
    """
    >>> _words_3("<b>Is</b> C++ (or c#) 3.5x faster? 想退款 https://example.org/a")
    ['is', 'c++', 'or', 'c#', '3.5x', 'faster', '?', '想', '想退', '款', '退', '退款']
    """
    plain = plain_text(text)
    return spaced_words(plain) + sorted(other_words(plain) - {"ℹ"})  # That emoji is a letter, and would count twice.


def without_tags(text: str) -> str:
    """Tags are the only markup with spaces in it. Without them, a text can be cut at its spaces first."""
    return plain_text(text) if "<" in text or "＜" in text else text


def is_spaced(word: str) -> bool:
    """Whether it has a place in a text's order, and so can be part of a phrase."""
    return word not in ("?", "!") if word.isascii() else spaced_words(word) == [word]


_LETTERS_2 = rf"(?:{SPACED_LETTER}{MARK}*)+"
_WORD_2 = regex.compile(
    rf"{_LETTERS_2}(?:(?:'|(?<=[0-9])[.,](?=[0-9])){_LETTERS_2})*(?:(?<=[a-z])(?:\+\+(?![a-z])|\#(?![a-z0-9])))?|{FLAG}",
    regex.VERSION1,
)


def _folded(text: str) -> str:
    return fold(text).replace("’", "'")


def _words_2(text: str) -> set[str]:
    folded = _folded(text)
    lone_characters = (run for run in _RUN.findall(folded) if _CHARACTER.fullmatch(run))
    return other_words(folded).union(_WORD_2.findall(folded), lone_characters)


def _words_1(text: str) -> set[str]:
    return set(re.findall(r"[^\W_]+(?:'[^\W_]+)*", _folded(text)))


def list_items(cell: str) -> list[str]:
    """A table holds a list as a JSON array of text, and an empty one as no text at all."""
    return json.loads(cell) if cell else []


def _folded_items(cell: str) -> set[str]:
    return set(map(fold, list_items(cell)))


TOKENISERS: dict[Tokeniser, Callable[[str], Iterable[str]]] = {
    Tokeniser("text", 1): _words_1,
    Tokeniser("text", 2): _words_2,
    Tokeniser("text", 3): _words_3,
    Tokeniser("list", 1): _folded_items,
}


def newest_version(kind: str) -> int:
    return max(tokeniser.version for tokeniser in TOKENISERS if tokeniser.kind == kind)


def normalise(word: str, tokeniser: Tokeniser) -> str:
    """A word or an item that a person has typed, as the tokeniser spells it."""
    if tokeniser.kind == "list":
        return fold(word)
    return " ".join(plain_text(word).split()) if tokeniser.version >= 3 else _folded(word)


def count_unspaced(text: str) -> int:
    """The letters of scripts that put no spaces between words."""
    return 0 if text.isascii() else len(_ANY_UNSPACED.findall(text))
