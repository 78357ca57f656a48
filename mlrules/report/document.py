"""A report as a list of blocks of plain text. Each format escapes that text in its own way."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

MISSING = "–"
# A table's caption says what these mark.
STAR = "*"
PUBLISHED_MARK = "†"
MISMATCH_MARK = "‡"


class Cell(NamedTuple):
    text: str
    is_best: bool = False
    spread: str = ""  # The standard deviation over folds.
    aside: str = ""  # Shown in brackets: a rank, or a difference.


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
    name: str = ""  # For its file and its label, if it is fit for a paper.
    caption: str = ""
    columns_are: str = ""  # Such as "Data set". A table that says so may be turned, and ends in a summing-up column.
    must_turn: bool = False  # In LaTeX, which otherwise takes the way that fits better.
    brief: str | None = None  # See `briefly`.


class Size(NamedTuple):
    """Of the room on a page, in TeX's points."""

    width: float
    height: float


# What fits LaTeX's `article`, on letter paper or A4: one of its two columns, and its text in one column.
COLUMN = Size(220, 470)
PAGE = Size(345, 540)
SCREEN = Size(430, 2800)


@dataclass(frozen=True)
class Picture:
    """A figure that is not drawn yet."""

    name: str  # For its files and its label.
    caption: str
    draw: Callable[[Size], Any]  # Gives a Matplotlib figure of that width; called only by the formats that show one.
    brief: str | None = None  # See `briefly`.


Block = Heading | Paragraph | Grid | Picture


def briefly(blocks: Iterable[Block]) -> list[Block]:
    """The blocks for a whole report, which says its method once. A full caption lets a table or figure stand alone."""
    shortened = []
    for block in blocks:
        if isinstance(block, Grid | Picture) and block.brief is not None:
            block = replace(block, caption=block.brief)
        shortened.append(block)
    return shortened
