"""Blocks as terminal text and as Markdown."""

import re
import textwrap
from collections.abc import Callable, Iterable
from urllib.parse import quote

from tabulate import tabulate

from mlrules.base.text import file_name, markdown, printable
from mlrules.report.document import Block, Cell, Grid, Heading, Paragraph, Picture


def to_text(blocks: Iterable[Block]) -> str:
    def render(block: Heading | Paragraph | Grid) -> str:
        if isinstance(block, Grid):
            return _table(block, "simple", lambda cell: printable(cell.plain()))
        text = printable(block.text)
        if isinstance(block, Heading):
            return text if block.level > 2 else f"{text}\n{'=-'[block.level - 1] * len(text)}"
        return textwrap.fill(text, 100, break_long_words=False, break_on_hyphens=False)

    return "\n\n".join(render(block) for block in blocks if not isinstance(block, Picture)) + "\n"


def to_markdown(blocks: Iterable[Block], figures: str | None = None) -> str:
    def render(block: Block) -> str:
        if isinstance(block, Grid):
            return _table(block, "pipe", lambda c: f"**{markdown(c.plain())}**" if c.is_best else markdown(c.plain()))
        if isinstance(block, Picture):
            return f"![]({quote(f'{figures}/{file_name(block.name)}.png')})\n\n*{markdown(block.caption)}*"
        if isinstance(block, Heading):
            return f"{'#' * block.level} {markdown(block.text)}"
        # A paragraph may start with a user's name, which must not open a list.
        return re.sub(r"^(\d*)([-+=]|(?<=\d)[.)](?= ))", r"\1\\\2", markdown(block.text).lstrip())

    return "\n\n".join(render(block) for block in blocks if figures or not isinstance(block, Picture)) + "\n"


def _table(grid: Grid, style: str, show: Callable[[Cell], str]) -> str:
    alignment = ["left" if index < grid.n_names else "right" for index in range(len(grid.header))]
    rows = [list(map(show, row)) for row in grid.rows]
    header = [show(Cell(name)) for name in grid.header]
    return tabulate(rows, header, tablefmt=style, disable_numparse=True, colalign=alignment if rows else None)
