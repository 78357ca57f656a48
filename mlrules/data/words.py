"""Words and items as features."""

import re
from collections import Counter
from collections.abc import Collection, Mapping

import numpy as np

from mlrules.base.errors import InputError
from mlrules.data.mentions import FIRST_WORDS, PREFIX_MARK
from mlrules.data.names import fold
from mlrules.data.table import Feature, Place
from mlrules.data.tokenisers import TOKENISERS, Tokeniser, count_unspaced, is_spaced, list_items, normalise

PLACES: dict[Place, str] = {"": "", "start": f" in its first {FIRST_WORDS} words", "twice": " twice"}
_NO_AND_YES = ("no", "yes")
_FEW_CATEGORIES = 20
_MOST_CATEGORIES = 1000
_WORDS_OF_TEXT = 3  # On average. The name of a category is mostly shorter.


def is_free_text(counts: Mapping[str, int]) -> bool:
    """Whether a column with these counts of its values has too many, or too wordy ones, to be categories."""
    n_values, n_rows = len(counts), sum(counts.values())
    is_varied = 2 * n_values > n_rows
    are_many = n_values > _FEW_CATEGORIES
    if n_values > _MOST_CATEGORIES or (is_varied and are_many):
        return True
    if not is_varied and not are_many:
        return False
    # The two signs disagree, so the length of the values decides.
    return sum(map(_count_words, counts)) >= _WORDS_OF_TEXT * n_values


def _count_words(text: str) -> int:
    """Roughly. Where a script has no spaces, a word has two characters or so."""
    return max(len(text.split()), count_unspaced(text) // 2)


def word_feature(column: str, word: str, place: Place = "", is_item: bool = False) -> Feature:
    name = f'{column} {"includes" if is_item else "mentions"} "{word}"{PLACES[place]}'
    return Feature(name, "nominal", _NO_AND_YES, (column, word), is_item, place=place)


def usual_spellings_of_items(cells: np.ndarray) -> dict[str, str]:
    """For each item in its folded form, how it is written most often."""
    counts: Counter[str] = Counter()
    for cell, n_rows in Counter(cells).items():
        for item in list_items(cell):
            counts[item] += n_rows
    spelling: dict[str, str] = {}
    for item in sorted(counts, key=lambda item: (-counts[item], item)):
        spelling.setdefault(fold(item), item)
    return spelling


def is_forbidden(phrase: str, forbidden: Collection[str]) -> bool:
    """Whether a word, a prefix or a phrase could be met by way of a forbidden one.

    >>> [is_forbidden(phrase, ["dear", "refund*", "new york"]) for phrase in ("dear*", "no refunds", "york", "deal")]
    [True, True, False, False]
    """
    words = phrase.split(" ")
    for banned in (other.split(" ") for other in forbidden):
        for start in range(len(words) - len(banned) + 1):
            if all(map(may_be_same, words[start:], banned)):
                return True
    return False


def may_be_same(one: str, other: str) -> bool:
    """Of two words or prefixes."""
    one_takes_in = one.endswith(PREFIX_MARK) and other.startswith(one[:-1])
    return one == other or one_takes_in or (other.endswith(PREFIX_MARK) and one.startswith(other[:-1]))


def as_phrase(text: str, tokeniser: Tokeniser) -> str:
    """What a person has typed, as the tokeniser spells it. Raises for what could never be found.

    >>> as_phrase("Credit-card Refund*", Tokeniser("text", 3))
    'credit card refund*'
    """
    spelled, words_of = normalise(text, tokeniser), TOKENISERS[tokeniser]
    if tokeniser.kind == "list" or spelled in words_of(text):
        return spelled
    if re.search(r"^\*|[\s*]\*|\*\w", spelled):
        raise InputError(f"{text!r} has a * that ends no word; write a prefix like 'refund*'")
    words: list[str] = []
    for part in re.split(r"(?<=\*)", spelled):
        found = list(words_of(part))
        if part.endswith(PREFIX_MARK) and found:
            found[-1] += PREFIX_MARK
        words += found
    bare = [word.removesuffix(PREFIX_MARK) for word in words]
    if tokeniser.version >= 3 and words and all(map(is_spaced, bare)):
        return " ".join(words)
    parts = " and ".join(map(repr, sorted(set(bare), key=spelled.find)))
    raise InputError(f"{text!r} is no word or phrase that can be found; {f'test {parts}' if parts else 'remove it'}")
