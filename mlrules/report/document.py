"""A report as a list of blocks of plain text. Each format escapes that text in its own way."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

MISSING = "–"


class Cell(NamedTuple):
    text: str
    is_best: bool = False
    spread: str = ""  # The standard deviation over folds, for the formats that have room for it.
    rank: str = ""

    def plain(self) -> str:
        """The text, with the rank in brackets if there is one."""
        return f"{self.text} ({self.rank})" if self.rank else self.text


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


@dataclass(frozen=True)
class Picture:
    """A figure that is not drawn yet."""

    name: str  # For its files.
    caption: str
    draw: Callable[[], Any]  # Gives a Matplotlib figure; called only by the formats that show one.


Block = Heading | Paragraph | Grid | Picture
