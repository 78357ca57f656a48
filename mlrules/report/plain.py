"""Blocks as terminal text and as Markdown."""

import re
import textwrap
from collections.abc import Callable, Iterable

from tabulate import tabulate

from mlrules.report.document import Block, Cell, Grid, Heading
from mlrules.text import markdown, printable


def to_text(blocks: Iterable[Block]) -> str:
    def render(block: Block) -> str:
        if isinstance(block, Grid):
            return _table(block, "simple", lambda cell: printable(cell.text))
        text = printable(block.text)
        if isinstance(block, Heading):
            return text if block.level > 2 else f"{text}\n{'=-'[block.level - 1] * len(text)}"
        return textwrap.fill(text, 100, break_long_words=False, break_on_hyphens=False)

    return "\n\n".join(map(render, blocks)) + "\n"


def to_markdown(blocks: Iterable[Block]) -> str:
    def render(block: Block) -> str:
        if isinstance(block, Grid):
            return _table(block, "pipe", lambda c: f"**{markdown(c.text)}**" if c.is_best else markdown(c.text))
        if isinstance(block, Heading):
            return f"{'#' * block.level} {markdown(block.text)}"
        # A paragraph may start with a user's name, which must not open a list.
        return re.sub(r"^(\d*)([-+=]|(?<=\d)[.)](?= ))", r"\1\\\2", markdown(block.text).lstrip())

    return "\n\n".join(map(render, blocks)) + "\n"


def _table(grid: Grid, style: str, show: Callable[[Cell], str]) -> str:
    alignment = ["left" if index < grid.n_names else "right" for index in range(len(grid.header))]
    rows = [list(map(show, row)) for row in grid.rows]
    header = [show(Cell(name)) for name in grid.header]
    return tabulate(rows, header, tablefmt=style, disable_numparse=True, colalign=alignment if rows else None)
