"""Cutting a text into words, and a list into items.

A stored model keeps the tokeniser that it was trained with, so none of them may ever change. Add a version instead.
"""

import json
import re
from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple

import regex

from mlrules.data.names import fold

# The scripts that put no spaces between words. The last mark lengthens a Japanese vowel.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}ー"
UNSPACED_LETTER = rf"[[{_UNSPACED}]&&\p{{L}}]"
SPACED_LETTER = rf"[[\p{{L}}\p{{N}}]--{UNSPACED_LETTER}]"
# As in Unicode's word rules (UAX 29), vowel signs, accents and joiners belong to the letter before them.
_LETTERS = rf"(?:{SPACED_LETTER}[[\p{{M}}\u200c\u200d]--[\ufe0e\ufe0f]]*)+"
_TOKEN = regex.compile(
    rf"""
    (?P<word>
        {_LETTERS}
        (?: (?: ' | (?<=[0-9])[.,](?=[0-9]) ) {_LETTERS} )*    # won't, 3.14
        (?: (?<=[a-z]) (?: \+\+ (?![a-z]) | \# (?![a-z0-9]) ) )?  # c++, c#
    )
    | (?P<run> (?: {UNSPACED_LETTER} \p{{M}}* )+ )
    | (?P<sign> [?!] | \p{{Regional_Indicator}}{{2}} | \p{{Extended_Pictographic}} )
    """,
    regex.VERBOSE | regex.VERSION1,
)
_CHARACTER = regex.compile(r"\P{M}\p{M}*")
_IDEOGRAPH = regex.compile(r"\p{Han}")
_ANY_UNSPACED = regex.compile(UNSPACED_LETTER, regex.VERSION1)
_LETTERS_AND_DIGITS = re.compile(r"[^\W_]+(?:'[^\W_]+)*")


class Tokeniser(NamedTuple):
    kind: str  # Of the column: "text" or "list".
    version: int


def normalise(text: str) -> str:
    return fold(text).replace("’", "'")


def _letters_and_digits(text: str) -> set[str]:
    return set(_LETTERS_AND_DIGITS.findall(normalise(text)))


def _unicode_words(text: str) -> set[str]:
    """Words in any script, ? and !, and emoji. Where there are no spaces, each pair of characters stands for a word.

    >>> sorted(_unicode_words("Is C++ (or c#) 3.5x faster? 想退款"))
    ['3.5x', '?', 'c#', 'c++', 'faster', 'is', 'or', '想', '想退', '款', '退', '退款']
    """
    words = set()
    for word, run, sign in _TOKEN.findall(normalise(text)):
        if not run:
            words.add(word or sign)
            continue
        characters = _CHARACTER.findall(run)
        words.update(first + second for first, second in pairwise(characters))
        # An ideograph is often a word by itself, which a letter is not.
        words.update(_IDEOGRAPH.findall(run) if len(characters) > 1 else characters)
    return words


def list_items(cell: str) -> list[str]:
    """A table holds a list as a JSON array of text, and an empty one as no text at all."""
    return json.loads(cell) if cell else []


def _folded_items(cell: str) -> set[str]:
    return set(map(fold, list_items(cell)))


TOKENISERS: dict[Tokeniser, Callable[[str], set[str]]] = {
    Tokeniser("text", 1): _letters_and_digits,
    Tokeniser("text", 2): _unicode_words,
    Tokeniser("list", 1): _folded_items,
}


def newest_version(kind: str) -> int:
    return max(tokeniser.version for tokeniser in TOKENISERS if tokeniser.kind == kind)


def count_unspaced(text: str) -> int:
    """The letters of scripts that put no spaces between words."""
    return 0 if text.isascii() else len(_ANY_UNSPACED.findall(text))
