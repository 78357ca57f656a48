"""Looking up a file's names in the data, and adding the words and categories that only the file has."""

import math
from collections.abc import Iterator, Sequence
from datetime import datetime

from msgspec.structs import replace

from mlrules.base.errors import InputError, unknown
from mlrules.base.remedies import how_to_read, option
from mlrules.data.names import fold
from mlrules.data.schema import Column, Schema
from mlrules.data.table import EPOCH, Feature, Table
from mlrules.data.tokenisers import TOKENISERS, Tokeniser, normalise
from mlrules.export.rules_file.draft import Clause
from mlrules.export.rules_file.names import Name, find, lookalike, quoted
from mlrules.export.rules_file.parsing import number
from mlrules.learners.training import Training
from mlrules.models.condition import Body, Categories, HasLabel, Missing, Ramp, Threshold, Words

_KINDS = {"numeric": "numbers", "date": "dates", "nominal": "categories", "text": "words", "list": "lists"}
_EXAMPLES = {"numeric": "> 3", "date": "> 2024-12-31", "nominal": "= a", "text": 'mentions "a"', "list": 'includes "a"'}


class Vocabulary:
    """The training features, which keep their positions, and after them whatever the file adds."""

    def __init__(self, training: Training, whole_schema: Schema) -> None:
        """`whole_schema` also has the categories of rows that are held out."""
        self.features = list(training.table.features)
        self.labels = training.labels
        self._schema = training.schema
        self._categories = {column.name: column.categories for column in whole_schema.columns}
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
            elif first.tokeniser and not any(table.column(self._word(c, name.text)).any() for c in columns):
                pairs = (feature.word for feature in self.features if feature.word)
                yield first.name, name.text, [word for column, word in pairs if column == first.name]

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
        words = dict.fromkeys(self._word(column, name.text) for name in clause.values for column in columns)
        return (Words(tuple(words), len(columns), clause.is_negated),)

    def _word(self, column: Column, word: str) -> int:
        """The position of its feature."""
        if column.kind == "list":
            feature = Feature(f'{column.name} includes "{word}"', "nominal", ("no", "yes"), (column.name, word), True)
            straight = (column.name, fold(word.replace("’", "'")))
            if _key(feature) not in self._positions and straight in self._positions:
                return self._positions[straight]
        else:
            word = word if (column.name, word) in self._positions else _single_word(column, word)
            feature = Feature(f'{column.name} mentions "{word}"', "nominal", ("no", "yes"), (column.name, word))
        return self._position_of(feature)

    def _position_of(self, feature: Feature) -> int:
        if _key(feature) not in self._positions:
            self._positions[_key(feature)] = len(self.features)
            self.features.append(feature)
        return self._positions[_key(feature)]


def _key(feature: Feature) -> str | tuple[str, str]:
    if feature.word is None:
        return feature.name
    column, word = feature.word
    return column, fold(word) if feature.is_item else word


def _single_word(column: Column, text: str) -> str:
    """As the column's tokeniser spells it. Anything else could never be found."""
    tokeniser = Tokeniser(column.kind, column.tokeniser)
    words, spelled = TOKENISERS[tokeniser](text), normalise(text, tokeniser)
    if spelled in words:
        return spelled
    parts = [f"{column.name} mentions {quoted(word)}" for word in sorted(words, key=spelled.find)]
    remedy = f"write {' and '.join(parts)}" if parts else "remove it"
    raise InputError(f"{text!r} is not a single word; {remedy}")


def _wrong_kind(column: Column, setting: str) -> InputError:
    """`setting` is the kind of column that the condition would suit."""
    remedy = f"test it like '{column.name} {_EXAMPLES[column.kind]}'"
    if setting:
        remedy += f", or {how_to_read(column.name, setting)}"
    return InputError(f"the column {column.name!r} holds {_KINDS[column.kind]}; {remedy}")


def _on_number(index: int, column: Column, clause: Clause) -> Threshold | Ramp:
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
