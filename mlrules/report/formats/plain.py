"""Blocks as terminal text and as Markdown."""

import re
import textwrap
from collections.abc import Iterable
from urllib.parse import quote

from mlrules.base.text import file_name, markdown, printable
from mlrules.report.document import Block, Cell, Grid, Heading, Paragraph, Picture
from mlrules.report.formats.layout import DIGIT_BLANK, POINT_BLANK, columns_of, lined_up_cells, split, turned

_UNDERLINES = {1: "=", 2: "-"}  # By the heading's level.
_WIDEST_TABLE = 150  # In characters; a wider one is split.
_PAD = "\ue000"  # A private character, for a space that tabulate must not strip.


def to_text(blocks: Iterable[Block]) -> str:
    """The blocks for a terminal, without the pictures."""
    parts = [_as_text(block) for block in blocks if not isinstance(block, Picture)]
    return "\n\n".join(parts) + "\n"


def _as_text(block: Heading | Paragraph | Grid) -> str:
    if isinstance(block, Grid):
        caption = [_as_text(Paragraph(block.caption))] if block.caption else []
        layouts = [block, turned(block)] if block.columns_are and block.rows else [block]
        return "\n\n".join([*caption, *min(map(_text_tables, layouts), key=len)])
    text = printable(block.text)
    if isinstance(block, Paragraph):
        return textwrap.fill(text, 100, break_long_words=False, break_on_hyphens=False)
    if block.level in _UNDERLINES:
        return text + "\n" + _UNDERLINES[block.level] * len(text)
    return text


def to_markdown(blocks: Iterable[Block], figures: str | None = None) -> str:
    """The blocks as Markdown. Pictures are links into the folder `figures`, or else left out."""
    if not figures:
        blocks = [block for block in blocks if not isinstance(block, Picture)]
    return "\n\n".join(_as_markdown(block, figures) for block in blocks) + "\n"


def _as_markdown(block: Block, figures: str | None) -> str:
    if isinstance(block, Grid):
        header = list(map(markdown, block.header))
        rows = [list(map(_markdown_cell, row)) for row in block.rows]
        caption = [_as_markdown(Paragraph(block.caption), figures)] if block.caption else []
        return "\n\n".join([*caption, _table(header, rows, block.n_names, "pipe")])
    if isinstance(block, Picture):
        link = quote(f"{figures}/{file_name(block.name)}.png")
        return f"![]({link})\n\n*{markdown(block.caption)}*"
    if isinstance(block, Heading):
        return f"{'#' * block.level} {markdown(block.text)}"
    return _escape_list_marker(markdown(block.text).lstrip())


def _escape_list_marker(paragraph: str) -> str:
    """A paragraph may start with a user's name, which must not open a list."""
    if paragraph.startswith(("-", "+", "=")):
        return "\\" + paragraph
    return re.sub(r"^(\d+)([.)] )", r"\1\\\2", paragraph)


def _additions(cell: Cell) -> tuple[str, str]:
    """The spread and the brackets, each with the space before it."""
    return cell.spread and f" ± {cell.spread}", cell.aside and f" ({cell.aside})"


def _markdown_cell(cell: Cell) -> str:
    text = markdown(cell.text + "".join(_additions(cell)))
    return f"**{text}**" if cell.is_best else text


def _text_tables(grid: Grid) -> list[str]:
    """The grid in parts that fit a wide terminal, each with the columns of names."""
    columns = []
    for index, (title, cells) in enumerate(zip(grid.header, columns_of(grid), strict=True)):
        texts = [printable(cell.text) for cell in cells] if index < grid.n_names else _figure_texts(cells)
        columns.append([printable(title), *texts])
    names, figures = columns[: grid.n_names], columns[grid.n_names :]
    widths = [max(map(len, column)) + 3 for column in columns]
    room = max(_WIDEST_TABLE - sum(widths[: grid.n_names]), _WIDEST_TABLE / 2)
    tables = []
    for chosen in split(widths[grid.n_names :], room):
        header, *rows = map(list, zip(*names, *(figures[index] for index in chosen), strict=True))
        table = _table(header, rows, grid.n_names, "simple").replace(_PAD, " ")
        tables.append(re.sub(r" +$", "", table, flags=re.MULTILINE))
    return tables


def _figure_texts(cells: list[Cell]) -> list[str]:
    """Padded, so that the points line up."""
    cells = lined_up_cells(cells)
    additions = list(map(_additions, cells))
    spread_width = max((len(spread) for spread, _ in additions), default=0)
    aside_width = max((len(aside) for _, aside in additions), default=0)
    texts = []
    for cell, (spread, aside) in zip(cells, additions, strict=True):
        text = printable(cell.text) + spread.ljust(spread_width) + aside.ljust(aside_width)
        texts.append(re.sub(f"[ {DIGIT_BLANK}{POINT_BLANK}]", _PAD, text))
    return texts


def _table(header: list[str], rows: list[list[str]], n_names: int, style: str) -> str:
    """In one of tabulate's styles."""
    from tabulate import tabulate

    alignment = ["left"] * n_names + ["right"] * (len(header) - n_names)
    return tabulate(rows, header, tablefmt=style, disable_numparse=True, colalign=alignment if rows else None)
