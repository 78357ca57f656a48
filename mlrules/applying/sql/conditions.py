"""A model's conditions in SQL, over the columns that they make the query read."""

from collections.abc import Sequence

from mlrules.applying.sql import values, words
from mlrules.applying.sql.folding import Folding
from mlrules.applying.sql.query import Query
from mlrules.data.names import fold
from mlrules.data.schema import Column, Schema
from mlrules.data.table import Feature
from mlrules.models.condition import Condition
from mlrules.models.model import Model
from mlrules.models.rule import Body


class Conditions:
    """A test is NULL where a value is missing or a label undecided, which CASE takes for a failure, as we do."""

    def __init__(self, query: Query, model: Model, schema: Schema) -> None:
        self.query, self.dialect, self.model = query, query.dialect, model
        self._columns = {column.name: column for column in schema.columns}
        self._used = [model.features[index] for index in sorted(model.used_features())]
        targets = [target for feature in self._used for target in _targets(feature)]
        has_words = any(feature.word and not feature.is_item for feature in self._used)
        self._folding = Folding(query, targets, has_words)
        self._cells: dict[str, str] = {}
        self._values: dict[str, str] = {}

    def all_of(self, body: Body, labels: Sequence[str] = ()) -> str:
        """`labels` are what the conditions on labels see."""
        return " AND ".join(self._test(condition, labels) for condition in body) or "TRUE"

    def share(self, ramp: Condition) -> str:
        """How far up the ramp a row is. It is not yet held between 0 and 1."""
        foot, top = ramp.ends
        value = self._value(self.model.features[ramp.index])
        return f"({value} - {self.dialect.number(foot)}) / {self.dialect.number(top - foot)}"

    def _test(self, condition: Condition, labels: Sequence[str]) -> str:
        accepted = condition.value if isinstance(condition.value, tuple) else (condition.value,)
        if condition.on_label:
            return f"{labels[condition.index]} = {int(accepted[0])}"
        if condition.operator == "any":
            return self._mentions([self.model.features[index] for index in condition.features])
        feature = self.model.features[condition.index]
        if feature.word:
            return self._test_word(feature, () if condition.operator == "missing" else accepted)
        if condition.operator == "ramp":
            return f"{self.share(condition)} > 0"
        value = self._value(feature)
        if condition.operator == "missing":
            return f"{value} IS NULL"
        if feature.kind == "nominal":
            written = [self.dialect.literal(feature.show(position)) for position in accepted]
        else:
            written = [self.dialect.number(number) for number in accepted]
        if condition.operator == "in":
            return f"{value} IN ({', '.join(written)})" if written else "FALSE"
        return f"{value} {condition.operator} {written[0]}"

    def _test_word(self, feature: Feature, accepted: Sequence[float]) -> str:
        """A word's feature is 0 or 1, and never missing."""
        if 0 in accepted and 1 in accepted:
            return "TRUE"
        if 1 in accepted:
            return self._mentions([feature])
        return f"NOT ({self._mentions([feature])})" if accepted else "FALSE"

    def _mentions(self, features: Sequence[Feature]) -> str:
        by_array: dict[str, list[str]] = {}
        for feature in features:
            by_array.setdefault(self._value(feature), []).extend(_targets(feature))
        tests = [f"{array} && ARRAY[{self.dialect.literals(wanted)}]" for array, wanted in by_array.items()]
        return tests[0] if len(tests) == 1 else f"({' OR '.join(tests)})"

    def _value(self, feature: Feature) -> str:
        """The name of the query's column with a feature's value, or with the words that it is one of."""
        if feature.column not in self._values:
            column = self._columns[feature.column]
            suffix = {"text": "words", "list": "items"}.get(column.kind, "value")
            self._values[column.name] = self.query.add("features", column.name, self._reading(column, feature), suffix)
        return self._values[feature.column]

    def _reading(self, column: Column, feature: Feature) -> str:
        name = column.part_of or column.name
        parts = [other for other in self._columns.values() if other.part_of == name]
        given = self.query.read(name, self._expected_type(column, parts))
        if name not in self._cells:
            self._cells[name] = values.cleaned(self.query, name, given)
        cell = self._cells[name]
        if column.kind == "text":
            wanted = {word for used in self._used if used.column == name for word in _targets(used)}
            return words.words_of(self._folding, column, cell, wanted)
        if column.kind == "list":
            return words.items_of(self._folding, column, cell)
        if column.kind == "nominal":
            return values.category_of(self._folding, name, feature.values, given, cell)
        if column.kind == "date":
            return values.seconds_of(self.query, column, cell)
        other_units = [other.unit for other in parts if other != column]
        return values.number_of(self.dialect, column, given, cell, other_units)

    def _expected_type(self, column: Column, parts: Sequence[Column]) -> str:
        if column.kind == "date":
            order = {"day_first": ", or TEXT such as 31/12/2024", "month_first": ", or TEXT such as 12/31/2024"}
            if not self.dialect.has_patterns:
                return "TEXT, such as 2024-12-31 or 2024-12-31 23:59:00"
            return "DATE or TIMESTAMP" + order.get(column.style, "")
        if column.kind != "numeric":
            return {"nominal": "TEXT, a category", "text": "TEXT", "list": "TEXT that lists items"}[column.kind]
        mark = " with a decimal comma" if column.style == "decimal_comma" else ""
        if column.unit:
            return f"TEXT, a number{mark} in {' or '.join(part.unit for part in parts or [column])}"
        return f"TEXT, a number{mark}" if mark else f"{self.dialect.double}, or any other type of number"


def _targets(feature: Feature) -> list[str]:
    """What folded cells are compared with."""
    if feature.word:
        _, word = feature.word
        return [fold(word) if feature.is_item else word]
    return [*map(fold, feature.values), *values.spellings_of_categories(feature.values)]
