"""What a reader should know beside a model's rules: how it was made, and which columns it needs."""

import textwrap
from collections import Counter
from typing import NamedTuple

from mlrules.base.text import count
from mlrules.data.schema import Column
from mlrules.models.file import ModelFile

_LONGEST_SETTING = 80  # In characters. A hierarchy, for one, can be far longer.
_KINDS = {"numeric": "number", "nominal": "category", "date": "date", "text": "text", "list": "list"}


class NeededColumn(NamedTuple):
    name: str
    kind: str  # In a user's words, with any unit.


def how_made(file: ModelFile) -> str:
    """The version, learner, data and settings.

    All settings are named, since the defaults are those of the release that made the model.
    """
    origin = file.origin
    text = f"Made with mlrules {file.mlrules} by the learner {origin.learner or origin.estimator}"
    if origin.n_rows:
        text += f", from {count(origin.n_rows, 'row')}"
        if origin.data:
            text += f" of {origin.data}"
    settings = []
    for name, value in origin.params.items():
        if value not in (None, "", [], (), {}):
            settings.append(f"{name}={textwrap.shorten(str(value), _LONGEST_SETTING, placeholder='…')}")
    sentences = [text]
    if origin.rules_file:
        sentences.append(f"Rules given in {origin.rules_file}")
    if settings:
        sentences.append(f"Settings: {', '.join(settings)}")
    if origin.forbidden:  # A word may have been forbidden for being private.
        bans = [f"{count(len(words), 'word')} of {name}" if words else name for name, words in origin.forbidden.items()]
        sentences.append(f"Forbidden: {', '.join(bans)}")
    if origin.min_precision:
        aims = [f"{label} {precision:g}" for label, precision in origin.min_precision.items()]
        sentences.append(f"Least precision asked for: {', '.join(aims)}")
    return ". ".join(sentences) + "."


def needed_columns(file: ModelFile) -> list[NeededColumn]:
    """The columns that new rows must have, in the order of the training table."""
    model = file.model
    used = {model.features[position].column for position in model.used_features()}
    kinds: dict[str, list[str]] = {}
    for column in file.schema.with_role("feature"):
        if column.name in used:
            kinds.setdefault(column.input_name, []).append(_kind(column))
    return [NeededColumn(name, " or ".join(of_parts)) for name, of_parts in kinds.items()]


def _kind(column: Column) -> str:
    kind = _KINDS[column.kind]
    return f"{kind} in {column.unit}" if column.unit else kind


def most_tested_columns(file: ModelFile) -> list[str]:
    """The names of the needed columns, first those that the model tests most often."""
    whole = file.schema.input_names()
    uses: Counter[str] = Counter()
    for position, n_uses in sorted(file.model.feature_uses().items()):
        uses[whole[file.model.features[position].column]] += n_uses
    return [name for name, _ in uses.most_common()]


def closing(file: ModelFile) -> list[str]:
    """What the model needs and how it was made, a paragraph each."""
    columns = ", ".join(f"{name} ({kind})" for name, kind in needed_columns(file))
    return [f"Columns needed: {columns or 'none'}.", how_made(file)]
