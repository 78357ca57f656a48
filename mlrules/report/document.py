"""A report as a list of blocks of plain text. Each format escapes that text in its own way."""

from dataclasses import dataclass
from typing import NamedTuple

MISSING = "–"


class Cell(NamedTuple):
    text: str
    is_best: bool = False


@dataclass(frozen=True)
class Heading:
    text: str
    level: int = 2


@dataclass(frozen=True)
class Paragraph:
    text: str


@dataclass(frozen=True)
class Grid:
    """A table. Its first `n_names` columns hold words, the others figures."""

    header: list[str]
    rows: list[list[Cell]]
    n_names: int = 1


Block = Heading | Paragraph | Grid
