"""What a rules file says, before its names are looked up in any data."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from mlrules.data.table import Place
from mlrules.export.rules_file.names import Name

SCORED, LISTS, DECISION_LIST = "scored rules", "a list for each label", "one decision list"


class Clause(NamedTuple):
    """A condition."""

    subjects: tuple[Name, ...]  # A label or a column; for words, perhaps several columns.
    operator: str  # A comparison, or "label", "in", "mentions", "includes", "missing" or "ramp".
    values: tuple[Name, ...] = ()
    is_negated: bool = False
    says_down: bool = False  # Of a ramp.
    place: Place = ""  # Of words.


class Effect(NamedTuple):
    """What a rule does to one label. The verb is empty for both "then LABEL" and "then LABEL +3"."""

    label: Name
    verb: Literal["", "not", "always", "never"] = ""
    points: int | None = None


class WrittenRule(NamedTuple):
    line: int
    clauses: tuple[Clause, ...]
    effects: tuple[Effect, ...]
    is_negated: bool = False  # It begins with "unless".
    stops: bool = False
    is_later: bool = False

    @property
    def has_ramp(self) -> bool:
        return any(clause.operator == "ramp" for clause in self.clauses)

    @property
    def tests_labels(self) -> bool:
        return any(clause.operator == "label" for clause in self.clauses)


class Need(NamedTuple):
    """A label's line. None stands for what is left out."""

    line: int
    label: Name
    needed: int | None
    provisional: int | None = None
    intercept: float | None = None
    is_strict: bool = False
    usual: int | None = None  # What a strict label needs to count as the closest.
    needs_reason: bool = True


class Splitting(NamedTuple):
    """That a text is cut into words by an earlier tokeniser."""

    line: int
    column: Name
    version: int


@dataclass
class Draft:
    path: str
    kind: str = ""  # Empty if the file does not say.
    point: float | None = None
    at_least_one: bool | None = None
    needs_reason: bool | None = None
    needs: list[Need] = field(default_factory=list)
    splittings: list[Splitting] = field(default_factory=list)
    rules: list[WrittenRule] = field(default_factory=list)

    def place(self, line: int) -> str:
        return f"{self.path}: line {line}"
