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
    is_by_hand: bool = False


class WrittenRule(NamedTuple):
    line: int
    clauses: tuple[Clause, ...]
    effects: tuple[Effect, ...]
    is_negated: bool = False  # It begins with "unless".
    stops: bool = False
    is_later: bool = False
    number: int = 0

    @property
    def has_ramp(self) -> bool:
        return any(clause.operator == "ramp" for clause in self.clauses)

    @property
    def is_override(self) -> bool:
        return any(effect.verb in ("always", "never") for effect in self.effects)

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
    precision: float | None = None  # The least that was asked for.
    is_by_hand: bool = False


class Rejection(NamedTuple):
    """Conditions that no learned rule of the label may have."""

    line: int
    label: Name
    clauses: tuple[Clause, ...]


class Splitting(NamedTuple):
    """That a text is cut into words by an earlier tokeniser."""

    line: int
    column: Name
    version: int


@dataclass
class Draft:
    path: str
    kind: str = ""  # Empty if the file does not say.
    written_from: str = ""  # The fingerprint of the model that the file was written from.
    last_number: int = 0
    point: float | None = None
    at_least_one: bool | None = None
    needs_reason: bool | None = None
    needs: list[Need] = field(default_factory=list)
    splittings: list[Splitting] = field(default_factory=list)
    rules: list[WrittenRule] = field(default_factory=list)
    rejections: list[Rejection] = field(default_factory=list)
    forbidden: dict[str, tuple[str, ...]] = field(default_factory=dict)  # As in `Dataset`.

    def place(self, line: int) -> str:
        """Line 0 is that of whatever an earlier model has brought."""
        return f"{self.path}: line {line}" if line else "the earlier model"
