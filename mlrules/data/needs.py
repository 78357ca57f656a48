"""What a model needs of new rows. It is worked out once, since it would take longer than to predict one row."""

from collections.abc import Collection, Sequence
from functools import lru_cache
from typing import NamedTuple

from mlrules.data.mentions import Search
from mlrules.data.names import fold
from mlrules.data.table import Feature


class Needs(NamedTuple):
    """All are in the order of the features, and must not be changed."""

    columns: list[str]
    plain: list[int]  # The positions of the features that are no words.
    words: dict[str, list[int]]  # For each text or list, the positions of its words.
    searches: dict[str, Search]  # For those words.


def needs_of(features: Sequence[Feature], used: Collection[int] | None) -> Needs:
    """For the features at the `used` positions, or with None for all."""
    return _needs_of(tuple(features), frozenset(range(len(features)) if used is None else used))


@lru_cache(4)
def _needs_of(features: tuple[Feature, ...], used: frozenset[int]) -> Needs:
    positions = sorted(used)
    plain = []
    words: dict[str, list[int]] = {}
    for position in positions:
        if features[position].word:
            words.setdefault(features[position].column, []).append(position)
        else:
            plain.append(position)
    searches = {
        column: Search([(_phrase(features[position]), features[position].place) for position in of_column])
        for column, of_column in words.items()
    }
    return Needs(list(dict.fromkeys(features[position].column for position in positions)), plain, words, searches)


def _phrase(feature: Feature) -> str:
    _, word = feature.word or ("", "")
    return fold(word) if feature.is_item else word
