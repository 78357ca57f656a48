"""Finding columns and values by name, forgiving how people vary a spelling."""

import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence

from mlrules.base.errors import listing, unknown
from mlrules.base.notices import Notice, note

YES = {"1", "yes", "y", "true", "t", "x", "✓", "✔", "ja", "wahr", "oui", "vrai", "sí", "verdadero"}
NO = {"0", "no", "n", "false", "f", "nein", "falsch", "non", "faux", "falso"}
# As in id, ticket_id, id_ticket and ticketId.
NAMED_ID = re.compile(r"(?i:(^|[\W_])(id|uuid|guid)$|^id[\W_])|[a-z]I[dD]$")
_HUMP = re.compile("(?<=[a-z])(?=[A-Z])")
_NAME_WORD = re.compile(r"[^\W_]+|#")


def fold(name: str) -> str:
    """The form in which two spellings of a name are the same: case, spacing and composition aside."""
    return " ".join(unicodedata.normalize("NFKC", name).replace("_", " ").casefold().split())


def alphabetical(names: Iterable[str]) -> list[str]:
    """The distinct names in order, with case deciding only ties."""
    return sorted(set(names), key=lambda name: (name.casefold(), name))


def match_names(wanted: Sequence[str], names: Sequence[str], exclusive: bool = True) -> list[int | None]:
    """Where each wanted name is: spelled exactly so or, if only one name fits, loosely.

    With `exclusive`, a name that is wanted exactly does not also stand in for another.
    """
    exact = {name: index for index, name in enumerate(names)}
    loose: dict[str, int | None] = {}
    if not all(name in exact for name in wanted):
        taken = set(wanted) if exclusive else set()
        for index, name in enumerate(names):
            if name in taken:
                continue
            folded = fold(name)
            is_ambiguous = folded in loose
            loose[folded] = None if is_ambiguous else index
    return [exact[name] if name in exact else loose.get(fold(name)) for name in wanted]


def find_columns(wanted: Sequence[str], names: Sequence[str]) -> list[int]:
    """As `match_names`, but a name that is not found is an error."""
    found = match_names(wanted, names)
    if None in found:
        raise unknown("column", wanted[found.index(None)], names)
    return [index for index in found if index is not None]


def name_words(name: str) -> list[str]:
    """The words of a column's name, in lower case.

    >>> name_words("createdAt"), name_words("Customer_No.")
    (['created', 'at'], ['customer', 'no'])
    """
    return _NAME_WORD.findall(fold(name if name.islower() else _HUMP.sub(" ", name)))


def usual_spellings(counts: Mapping[str, int], column: str, notices: list[Notice]) -> dict[str, str]:
    """For each value, the most frequent of those that differ from it only in case, spacing or a last period."""

    def key(value: str) -> str:
        if len(value) <= 2 and fold(value) != "no":  # In a short code, case may matter.
            return value
        return fold(value).removesuffix(".")

    usual: dict[str, str] = {}
    for value in sorted(counts, key=lambda value: (-counts[value], value)):
        usual.setdefault(key(value), value)
    spelling = {value: usual[key(value)] for value in counts}
    if merged := [f"{value!r} as {usual_one!r}" for value, usual_one in spelling.items() if usual_one != value]:
        notices.append(note(f"had several spellings, which were merged: {listing(merged, 3)}", column=column))
    return spelling
