"""Keeping columns, or some of their words, from any learner."""

import csv
import dataclasses
from collections.abc import Iterable, Mapping, Sequence

from msgspec.structs import replace

from mlrules.base.errors import InputError, place, unknown
from mlrules.base.notices import tell, warning
from mlrules.base.remedies import how_to_read
from mlrules.data.dataset import Dataset
from mlrules.data.mentions import Mentions
from mlrules.data.names import find_columns, match_names
from mlrules.data.schema import Column
from mlrules.data.words import as_phrase

# Each as "COLUMN" or "COLUMN:WORD,WORD"; or columns with their words, where None stands for the whole column.
Forbid = str | Sequence[str] | Mapping[str, Sequence[str] | None]


def restricted(data: Dataset, forbid: Forbid, before: Mapping[str, Sequence[str]] = {}) -> Dataset:
    """The same rows, without what is forbidden. A name or word that they do not have is an error.

    What was forbidden `before` stays so, also if these rows do not have it.
    """
    with place("forbid"):
        forbidden = _resolved(data, forbid)
        for name, words in _still_forbidden(data, before).items():
            is_whole = not words or forbidden.get(name) == ()
            forbidden[name] = () if is_whole else tuple(sorted({*words, *forbidden.get(name, ())}))
    whole = {name for name, words in forbidden.items() if not words}
    columns = [column for column in data.schema.with_role("feature") if whole & {column.name, column.part_of}]
    allowed = data.with_roles(replace(column, role="left_out", reason="forbidden") for column in columns)
    return dataclasses.replace(allowed, forbidden=forbidden)


def _still_forbidden(data: Dataset, before: Mapping[str, Sequence[str]]) -> dict[str, Sequence[str]]:
    """In the data's spelling. A column that no longer has words is forbidden whole."""
    names = list(dict.fromkeys(name for column in data.schema.columns for name in (column.name, column.part_of)))
    found: dict[str, Sequence[str]] = {}
    for (given, words), index in zip(before.items(), match_names(list(before), names), strict=True):
        if index is None:
            tell(warning(f"the data has no column {given!r}, which is forbidden", "if it was renamed, forbid it anew"))
            found[given] = words
        else:
            tokeniser = data.schema.tokenisers.get(names[index])
            found[names[index]] = [as_phrase(word, tokeniser) for word in words] if tokeniser else ()
    return found


def _resolved(data: Dataset, forbid: Forbid) -> dict[str, tuple[str, ...]]:
    """The columns in the data's spelling, and the words in the tokeniser's."""
    columns = {column.name: column for column in data.schema.columns}
    columns |= {column.part_of: column for column in data.schema.columns if column.part_of}
    names = [*columns, *data.label_names]
    whole = []
    words: dict[str, set[str]] = {}
    for given_name, given_words in _requests(forbid, names):
        [position] = find_columns([given_name], names)
        name = names[position]
        if name not in columns:
            raise InputError(f"{name!r} is a label; only the columns that a model learns from can be forbidden")
        if given_words is None or columns[name].role != "feature":
            whole.append(name)
        else:
            words.setdefault(name, set()).update(_known_words(data, name, columns[name], given_words))
    return {name: tuple(sorted(found)) for name, found in words.items()} | dict.fromkeys(whole, ())


def _requests(forbid: Forbid, names: Sequence[str]) -> Iterable[tuple[str, Sequence[str] | None]]:
    if isinstance(forbid, Mapping):
        return [(name, [words] if isinstance(words, str) else words) for name, words in forbid.items()]
    if isinstance(forbid, str):
        return [_parsed(forbid, names)]
    return [_parsed(setting, names) for setting in forbid]


def _parsed(setting: str, names: Sequence[str]) -> tuple[str, list[str] | None]:
    """Names and items may have colons of their own, so the longest start that is a column's name counts as that.

    >>> _parsed('dc:title:war,"Tora, Tora"', ["dc", "dc:title"])
    ('dc:title', ['war', 'Tora, Tora'])
    """
    colons = [position for position, character in enumerate(setting) if character == ":"]
    if not colons or match_names([setting], names) != [None]:
        return setting, None
    after_a_name = [colon for colon in colons if match_names([setting[:colon]], names) != [None]]
    colon = max(after_a_name, default=colons[0])
    cells = next(csv.reader([" ".join(setting[colon + 1 :].splitlines())], skipinitialspace=True), [])
    return setting[:colon], [cell for cell in cells if cell.strip()]


def _known_words(data: Dataset, name: str, column: Column, words: Sequence[str]) -> list[str]:
    if not words:
        raise InputError(f"no words are given for {name!r}; list some, or give the column alone to forbid all of it")
    if column.kind == "nominal":
        # A test of all the other categories would single it out just the same.
        raise InputError(
            f"{name!r} holds categories, and these can only be forbidden together; give the column alone, "
            f"or to make each a feature of its own, {how_to_read(name, 'list')}"
        )
    if name not in data.schema.tokenisers:
        raise InputError(f"{name!r} is {column.kind} and has no words; give the column alone")
    tokeniser = data.schema.tokenisers[name]
    mentions = Mentions(data.table.texts[name], tokeniser)
    with place(f"column {name!r}"):
        phrases = [as_phrase(word, tokeniser) for word in words]
        for word, phrase in zip(words, phrases, strict=True):
            if not len(mentions.rows_with(phrase)):
                raise unknown("item" if column.kind == "list" else "word", word, mentions.words)
    return phrases
