"""Looking up a file's names in the data, and adding the words and categories that only the file has."""

import math
from collections.abc import Iterator, Sequence
from datetime import datetime

from msgspec.structs import replace

from mlrules.base.errors import InputError, unknown
from mlrules.base.remedies import how_to_read, option
from mlrules.data.mentions import PREFIX_MARK, Mentions
from mlrules.data.names import fold
from mlrules.data.schema import Column, Schema
from mlrules.data.table import EPOCH, Feature, Place, Table
from mlrules.data.tokenisers import is_spaced
from mlrules.data.words import PLACES, as_phrase, usual_spellings_of_items, word_feature
from mlrules.export.rules_file.draft import Clause
from mlrules.export.rules_file.names import Name, find, lookalike
from mlrules.export.rules_file.parsing import number
from mlrules.learners.training import Training
from mlrules.models.condition import Body, Categories, Flag, HasLabel, Missing, Ramp, Threshold, Words

_KINDS = {"numeric": "numbers", "date": "dates", "nominal": "categories", "text": "words", "list": "lists"}
_EXAMPLES = {"numeric": "> 3", "date": "> 2024-12-31", "nominal": "= a", "text": 'mentions "a"', "list": 'includes "a"'}


class Vocabulary:
    """The given features, which keep their positions, and after them whatever the file adds."""

    def __init__(self, features: Sequence[Feature], training: Training, whole_schema: Schema) -> None:
        """`whole_schema` also has the categories of rows that are held out."""
        self.features = list(features)
        self.labels = training.labels
        self._schema, self._cells = training.schema, training.data.table
        self._categories = {column.name: column.categories for column in whole_schema.columns}
        self._items: dict[str, dict[str, str]] = {}
        self._positions = {_key(feature): index for index, feature in enumerate(self.features)}

    @property
    def schema(self) -> Schema:
        return self._schema.with_categories(feature for feature in self.features if not feature.word)

    def label(self, name: Name) -> int:
        position = find(name.text, self.labels)
        if position is None:
            raise unknown("label", name.text, self.labels)
        return position

    def body(self, clauses: tuple[Clause, ...]) -> Body:
        return tuple(condition for clause in clauses for condition in self._conditions(clause))

    def knows(self, clauses: tuple[Clause, ...]) -> bool:
        try:
            self.body(clauses)
        except InputError:
            return False
        return True

    def unseen(self, clause: Clause, table: Table) -> Iterator[tuple[str, str, Sequence[str]]]:
        """Each word or category of the clause that no row has: its column, itself, and the column's others."""
        if clause.operator not in ("mentions", "includes", "=", "in"):
            return
        columns = list(map(self._column, clause.subjects))
        first = columns[0]
        for name in clause.values:
            if first.kind == "nominal":
                index = self._positions[first.name]
                is_held_out = find(name.text, self._categories[first.name]) is not None
                if not is_held_out and not (table.column(index) == self._category(index, name)).any():
                    yield first.name, name.text, self._categories[first.name]
            elif first.tokeniser:
                words = [self._word(column, name.text, clause.place) for column in columns]
                if not table.has_any(words).any():
                    yield first.name, name.text, self._words_in(first)

    def _words_in(self, column: Column) -> Sequence[str]:
        if column.kind == "list":
            return list(self._spellings(column).values())
        return Mentions(self._cells.texts[column.name], self._schema.tokenisers[column.name]).words

    def _spellings(self, column: Column) -> dict[str, str]:
        if column.name not in self._items:
            self._items[column.name] = usual_spellings_of_items(self._cells.texts[column.name])
        return self._items[column.name]

    def _conditions(self, clause: Clause) -> Body:
        if clause.operator == "label":
            return (HasLabel(self.label(clause.subjects[0]), 0 if clause.is_negated else 1),)
        if clause.operator in ("mentions", "includes"):
            return self._on_words(clause)
        column = self._column(clause.subjects[0])
        if column.kind in ("text", "list"):
            raise _wrong_kind(column, "nominal" if clause.operator in ("=", "in") else "")
        index = self._position_of(column.feature)  # To write a rule on a date is to ask for it.
        if clause.operator == "missing":
            return (Missing(index),)
        if column.kind != "nominal":
            return (_on_number(index, column, clause),)
        if clause.operator not in ("=", "in"):
            raise _wrong_kind(column, "numeric")
        values = list(dict.fromkeys(self._category(index, name) for name in clause.values))
        return (Categories(index, tuple(values), clause.is_negated),)

    def _column(self, name: Name) -> Column:
        names = [column.name for column in self._schema.columns]
        position = find(name.text, names)
        if position is None and find(name.text, self.labels) is not None:
            raise InputError(f"{name.text!r} is a label, not a column; test it as [{name.text}]")
        if position is None:
            raise unknown("column", name.text, names)
        column = self._schema.columns[position]
        if column.role != "feature":
            reason = column.reason or column.role
            remedy = "allow it" if reason == "forbidden" else f"name its kind with {option('columns')}"
            raise InputError(f"the column {column.name!r} is left out ({reason}); remove the rule, or {remedy}")
        return column

    def _category(self, index: int, name: Name) -> int:
        feature = self.features[index]
        position = find(name.text, feature.values)
        if position is not None:
            return position
        known = self._categories[feature.name]
        is_new = find(name.text, known) is None
        if is_new and not name.is_quoted and (meant := lookalike(name.text, known)):
            raise InputError(
                f"{feature.name!r} has no value {name.text!r}; did you mean {meant!r}? If not, put it in quotes"
            )
        if not name.text.strip():
            raise InputError(f"a blank is no value; write '{feature.name} is missing'")
        self.features[index] = replace(feature, values=(*feature.values, name.text))
        return len(feature.values)

    def _on_words(self, clause: Clause) -> Body:
        columns = list(dict.fromkeys(map(self._column, clause.subjects)))
        for column in columns:
            if column.kind != ("list" if clause.operator == "includes" else "text"):
                raise _wrong_kind(column, "list" if clause.operator == "includes" else "words")
        if clause.operator == "includes" and len(columns) > 1:
            raise InputError("'includes' tests one column; write a rule for each")
        words = dict.fromkeys(
            self._word(column, name.text, clause.place) for name in clause.values for column in columns
        )
        return (Words(tuple(words), len(columns), clause.is_negated),)

    def _word(self, column: Column, word: str, place: Place) -> int:
        """The position of its feature."""
        if column.kind == "list":
            spellings = self._spellings(column)
            item = spellings.get(fold(word)) or spellings.get(fold(word.replace("’", "'")), word)
            return self._position_of(word_feature(column.name, item, is_item=True))
        tokeniser = self._schema.tokenisers[column.name]
        phrase = as_phrase(word, tokeniser)
        has_order = tokeniser.version >= 3 and is_spaced(phrase.split(" ")[0].removesuffix(PREFIX_MARK))
        if place and not has_order:
            raise InputError(f"{word!r} has no place in the order of words; remove '{PLACES[place].strip()}'")
        return self._position_of(word_feature(column.name, phrase, place))

    def _position_of(self, feature: Feature) -> int:
        if _key(feature) not in self._positions:
            self._positions[_key(feature)] = len(self.features)
            self.features.append(feature)
        return self._positions[_key(feature)]


def _key(feature: Feature) -> str | tuple[str, str, Place]:
    if feature.word is None:
        return feature.name
    column, word = feature.word
    return column, fold(word) if feature.is_item else word, feature.place


def _wrong_kind(column: Column, setting: str) -> InputError:
    """`setting` is the kind of column that the condition would suit."""
    remedy = f"test it like '{column.name} {_EXAMPLES[column.kind]}'"
    if setting:
        remedy += f", or {how_to_read(column.name, setting)}"
    return InputError(f"the column {column.name!r} holds {_KINDS[column.kind]}; {remedy}")


def _on_number(index: int, column: Column, clause: Clause) -> Threshold | Ramp | Flag:
    if clause.operator == "=" and column.kind == "numeric" and (answer := fold(clause.values[0].text)) in ("yes", "no"):
        return Flag(index, (answer == "yes") != clause.is_negated)
    if clause.operator == "in" or clause.is_negated:
        raise _wrong_kind(column, "nominal")
    read = _seconds if column.kind == "date" else number
    values = [read(name.text) for name in clause.values]
    if clause.operator == "ramp":
        foot, top = values
        if not 0 < abs(top - foot) < math.inf:
            raise InputError("'from ... to' needs two different ends; for a step, write 'x > 3'")
        if clause.says_down and top > foot:
            raise InputError("'down to' must lead to the lower end; swap the ends, or remove 'down'")
        return Ramp(index, foot, top)
    return Threshold(index, clause.operator, values[0])  # type: ignore[arg-type]


def _seconds(text: str) -> float:
    """Since 1970."""
    if text.lower().endswith(" seconds"):
        return number(text[: -len(" seconds")])
    try:
        return (datetime.fromisoformat(text) - EPOCH).total_seconds()
    except (ValueError, TypeError):  # The latter for a time zone.
        raise InputError(f"expected a date, not {text!r}; write it like 2024-12-31 or 2024-12-31 23:59:00") from None
