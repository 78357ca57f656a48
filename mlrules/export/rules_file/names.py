"""Names and values in a rules file: when they need quotes, and how they are read back."""

import difflib
import json
import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from mlrules.base.errors import InputError
from mlrules.data.names import fold, match_names

_QUOTES = '"“”„‟'  # Word processors curl them.
_QUOTED_OR_COMMENT = re.compile(rf"[{_QUOTES}]((?:[^{_QUOTES}\\]|\\.)*)[{_QUOTES}]|(?<!\S)#.*")
_PLAIN = re.compile(r"(?!\d+\.)[^\W_][\w./&%()\[\]'-]*(?: [\w(\[&][\w./&%()\[\]'-]*)*")
_KEYWORD = re.compile(
    r"(?<!\S)(?:if|unless|and|or|then|not|is|in|from|to|down|up|mentions?|includes?|does|any|none|twice|by|rejected|forbidden"
    r"|always|never|otherwise|needs|starts|stop|\(covers|\(out)(?!\S)",
    re.IGNORECASE,
)
_ALIKE = 0.75  # From this similarity on, one spelling may well be a slip for the other.


class Name(NamedTuple):
    """A column, label, word or value as the file gives it."""

    text: str
    is_quoted: bool


def quoted(text: str) -> str:
    """In double quotes, with JSON's escapes for whatever an editor might hide or change."""
    return '"' + "".join(map(_escaped, text)) + '"'


def _escaped(character: str) -> str:
    is_safe = character.isprintable() and character not in _QUOTES and character != "\\"
    return character if is_safe else json.dumps(character)[1:-1]


def written(name: str) -> str:
    """The name, in quotes only if it could be misread without."""
    return name if _PLAIN.fullmatch(name) and not _KEYWORD.search(name) else quoted(name)


class MaskedLine:
    """A line without its comment. In `text`, marks stand for the quoted parts, so that no pattern sees into them."""

    def __init__(self, line: str) -> None:
        self._quoted: list[str] = []
        self.text = " ".join(_QUOTED_OR_COMMENT.sub(self._mask, line).split())
        if any(quote in self.text for quote in _QUOTES):
            raise InputError('a quotation mark is not closed; add the other one, or inside quotes write \\"')

    def _mask(self, match: re.Match[str]) -> str:
        if match[1] is None:
            return ""
        try:
            self._quoted.append(json.loads(f'"{match[1]}"', strict=False))
        except ValueError:
            raise InputError(f"cannot read the backslash in {match[0]}; write a backslash as \\\\") from None
        return f" \0{len(self._quoted) - 1}\0 "

    def name(self, part: str) -> Name:
        """What a part of `text` names."""
        part = part.strip()
        if mark := re.fullmatch(r"\0(\d+)\0", part):
            return Name(self._quoted[int(mark[1])], True)
        if not part:
            raise InputError("a name or value is missing; add it, or remove the comma or word that asks for it")
        if "\0" in part:
            raise InputError(f"cannot read {self.shown(part)}; quote whole names, and put commas between several")
        if in_single_quotes := re.fullmatch("['‘](.+)['’]", part):
            return Name(in_single_quotes[1], True)
        return Name(part, False)

    def shown(self, part: str) -> str:
        """A part of `text` for a message."""
        return repr(re.sub(r"\0(\d+)\0", lambda mark: quoted(self._quoted[int(mark[1])]), part.strip()))


def find(name: str, names: Sequence[str]) -> int | None:
    """Its position, forgiving case, spacing and curled apostrophes."""
    [position] = match_names([name], names)
    if position is None:
        [position] = match_names([name.replace("’", "'")], names)
    return position


def lookalike(name: str, others: Iterable[str]) -> str | None:
    """The one for which the name may be a slip."""
    by_folded = {fold(other): other for other in others if other != name}
    close = difflib.get_close_matches(fold(name), by_folded, n=1, cutoff=_ALIKE)
    return by_folded[close[0]] if close else None
