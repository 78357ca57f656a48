"""Bringing cells into one case and form, as far as it takes to tell whether they have what the model tests."""

import unicodedata
from collections.abc import Collection, Iterable
from functools import cache

import regex

from mlrules.data.mentions import PREFIX_MARK
from mlrules.data.names import fold
from mlrules.data.tokenisers import plain_forms
from mlrules.export.sql.dialects import Dialect, all_characters

_USUAL_SPACES = "\t\n\r\xa0"
_USUAL_IN_TEXT = "…™½²³ºª´"  # Of the characters that only earlier tokenisers change.
_NEAR = 800  # In code points. Ranges that lie so near each other are written as one.


def _apart(text: str) -> set[str]:
    return set(unicodedata.normalize("NFD", text))


@cache
def _folded_forms() -> dict[str, str]:
    """The characters beyond ASCII that `fold` changes, or that reading takes off the ends of a cell."""
    assigned = regex.sub(r"[\p{Cn}\p{Co} -~]+", "", all_characters())
    forms = {character: fold(f"|{character}|")[1:-1] or " " for character in assigned}
    forms = {old: new for old, new in forms.items() if new != unicodedata.normalize("NFC", old) or old != new}
    return forms | dict.fromkeys("\u200b\ufeff", " ")


def _lowered(dialect: Dialect, text: str, alphabet: Collection[str]) -> str:
    """Where a database lowers only ASCII, the model's other letters are spelled out."""
    if dialect.lowers_all:
        return f"lower({text})"
    capitals = {letter.upper(): letter for letter in sorted(alphabet) if not letter.isascii()}
    capitals = {old: new for old, new in capitals.items() if old != new and len(old) == 1 and old.lower() == new}
    return dialect.translate(f"lower({text})", capitals)


class Folding:
    """`names.fold` for the usual ways to vary some targets. A cell that is varied in a rarer way stops the query."""

    def __init__(self, dialect: Dialect, targets: Iterable[str], is_text: bool = False) -> None:
        self.dialect = dialect
        self._letters = set("".join(map(fold, targets)))
        self._is_text = is_text  # Then any change may move the edge of a word.
        parts = _apart("".join(self._letters) + " .")
        forms = _folded_forms()
        self._changes = {
            old: new for old, new in forms.items() if _apart(new) <= parts or (is_text and _moves_edge(new))
        }
        usual = _USUAL_SPACES + "ßς" + _USUAL_IN_TEXT * is_text
        self._usual = {old: self._changes[old] for old in usual if old in self._changes}
        self._loose_marks = [] if dialect.has_patterns else list(filter(unicodedata.combining, parts))

    def folded(self, cell: str) -> str:
        dialect = self.dialect
        return dialect.single_spaces(dialect.translate(_lowered(dialect, cell, self._letters), self._usual))

    def is_rare(self, cell: str) -> str:
        """Whether the cell has a character that `folded` leaves, but that may stand for part of a target."""
        rare = list(self._loose_marks)
        for old, new in self._changes.items():
            is_capital = old.lower() == new and new in self._letters and new.upper() == old
            is_composed = self.dialect.has_patterns and not unicodedata.is_normalized("NFC", old)
            # A capital whose small letter is in no target cannot make one, whatever its parts.
            is_foreign = old.lower() == new and new not in self._letters and unicodedata.is_normalized("NFKC", old)
            is_lowered_otherwise = old == "İ"  # Python keeps its dot as a mark, and the databases do not.
            if is_lowered_otherwise or not (old in self._usual or is_capital or is_composed or is_foreign):
                rare.append(old)
        return self.dialect.has_any(cell, self.dialect.ranges(self._runs(sorted(rare))))

    def _runs(self, characters: list[str]) -> list[tuple[str, str]]:
        runs: list[tuple[str, str]] = []
        for character in characters:
            if runs and self._may_span(runs[-1][1], character):
                runs[-1] = runs[-1][0], character
            else:
                runs.append((character, character))
        return runs

    def _may_span(self, last: str, following: str) -> bool:
        """Whether all that lies between them is as rare. Punctuation and the letters of scripts are not."""
        between = "".join(map(chr, range(ord(last) + 1, ord(following))))
        if self._is_text or len(between) > _NEAR:
            return not between
        return all(not unicodedata.is_normalized("NFKC", c) or unicodedata.category(c) == "Cn" for c in between)


def _moves_edge(form: str) -> bool:
    """Of a word, where a character takes this form."""
    return any(character.isascii() for character in form) or bool(unicodedata.combining(form[0]))


def plain_text(dialect: Dialect, cell: str, words: Iterable[str]) -> str:
    """As `tokenisers.plain_text`, but with the markup left in."""
    letters = set("".join(words))
    parts = _apart("".join(letters))
    changes = {"İ": "i", "ẞ": "ss"}
    for code, plain in plain_forms().items():
        # A change to ASCII or to a mark can move the edge of a word. The others matter only for the words' letters.
        if _moves_edge(plain) or not parts.isdisjoint(_apart(plain)):
            changes[chr(code)] = plain
    if not dialect.lowers_all:
        changes |= {old.upper(): new for old, new in changes.items() if old.upper().lower() == old}
    changed = dialect.translate(_lowered(dialect, cell, letters), dict(sorted(changes.items())))
    # An accent that is left apart from its letter does not end a prefix.
    return changed if all(map(str.isascii, letters)) and PREFIX_MARK not in letters else dialect.nfc(changed)
