"""A model's conditions in SQL, over the columns that they make the query read."""

from collections.abc import Sequence

from mlrules.data.names import fold
from mlrules.data.schema import Column, Schema
from mlrules.export.sql import values
from mlrules.export.sql.lists import items_of
from mlrules.export.sql.query import Query
from mlrules.export.sql.words import Text
from mlrules.models.condition import Body, Categories, Condition, Flag, HasLabel, Missing, Ramp, Threshold, Words
from mlrules.models.model import Model

_TYPES = {
    "numeric": "a number",
    "date": "a date or a timestamp",
    "nominal": "a category",
    "text": "a text",
    "list": "an array, or a text that lists items",
}


class Conditions:
    """A test is NULL where a value is missing or a label undecided, which CASE takes for a failure, as we do."""

    def __init__(self, query: Query, model: Model, schema: Schema) -> None:
        self.query, self.dialect, self.model = query, query.dialect, model
        self._columns = {column.name: column for column in schema.columns}
        self._words: dict[str, list[str]] = {}  # By column, those that the model tests.
        for index in sorted(model.used_features()):
            if word := model.features[index].word:
                self._words.setdefault(word[0], []).append(word[1])
        self._cells: dict[str, str] = {}
        self._values: dict[str, str] = {}
        self._texts: dict[str, Text] = {}

    def all_of(self, body: Body, labels: Sequence[str] = ()) -> str:
        """`labels` are what the conditions on labels see."""
        return "\n      AND ".join(self._test(condition, labels) for condition in body) or "TRUE"

    def share(self, ramp: Ramp) -> str:
        """How far up the ramp a row is. It is not yet held between 0 and 1."""
        number = self.dialect.number
        return f"({self._value(ramp.index)} - {number(ramp.foot)}) / {number(ramp.top - ramp.foot)}"

    def _test(self, condition: Condition, labels: Sequence[str]) -> str:
        match condition:
            case HasLabel(label, value):
                return f"{labels[label]} = {value}"
            case Missing(index):
                return f"{self._value(index)} IS NULL"
            case Threshold(index, operator, value):
                return f"{self._value(index)} {operator} {self.dialect.number(value)}"
            case Flag(index, is_set):
                return f"{self._value(index)} = {int(is_set)}"
            case Ramp():
                return f"{self.share(condition)} > 0"
            case Categories(index, positions, negated):
                listed = self.dialect.literals(map(self.model.features[index].show, positions))
                return f"{self._value(index)} {'NOT IN' if negated else 'IN'} ({listed})"
            case Words(words, _, negated):
                tests = "\n      OR ".join(map(self._mentions, words))
                return f"NOT ({tests})" if negated else f"({tests})" if len(words) > 1 else tests
        raise NotImplementedError(f"SQL has no form for {type(condition).__name__}")

    def _mentions(self, index: int) -> str:
        feature = self.model.features[index]
        name, word = feature.word or ("", "")
        if feature.is_item:
            return f"{self._value(index)} && ARRAY[{self.dialect.literal(fold(word))}]"
        if name not in self._texts:
            _, cell = self._read(self._columns[name])
            self._texts[name] = Text(self.query, self._columns[name], cell, self._words[name])
        return self._texts[name].mentions(feature)

    def _value(self, index: int) -> str:
        """The name of the query's column with a feature's value, or with the items that it is one of."""
        column = self._columns[self.model.features[index].column]
        if column.name not in self._values:
            suffix = "items" if column.kind == "list" else "value"
            self._values[column.name] = self.query.add("features", column.name, self._reading(column), suffix)
        return self._values[column.name]

    def _reading(self, column: Column) -> str:
        given, cell = self._read(column)
        if column.kind == "list":
            return items_of(self.query, column, cell, self._words[column.name])
        if column.kind == "nominal":
            return values.category_of(self.query, column, given, cell)
        if column.kind == "date":
            return values.seconds_of(self.dialect, column, given, cell)
        other_units = [other.unit for other in self._parts_of(column) if other != column]
        return values.number_of(self.dialect, column, given, cell, other_units)

    def _parts_of(self, column: Column) -> list[Column]:
        return [other for other in self._columns.values() if column.part_of and other.part_of == column.part_of]

    def _read(self, column: Column) -> tuple[str, str]:
        """The names of the input column as it is given, and as text."""
        name, expected = column.input_name, _TYPES[column.kind]
        if column.unit:
            expected += f" in {' or '.join(part.unit for part in self._parts_of(column) or [column])}"
        given = self.query.read(name, expected)
        if name not in self._cells:
            text = self.dialect.as_json_text(given) if column.kind in ("date", "list") else self.dialect.as_text(given)
            composed = text if column.kind in ("numeric", "date") else self.dialect.nfc(text)
            self._cells[name] = self.query.add("cells", name, f"trim({composed})", "cell")
        return given, self._cells[name]
