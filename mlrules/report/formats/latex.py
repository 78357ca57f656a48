"""Blocks as a LaTeX document, and single tables and figures as fragments for a user's own."""

import math
from collections.abc import Iterable, Iterator

from mlrules.base.text import file_name
from mlrules.report.document import Block, Grid, Heading, Paragraph, Picture, Size
from mlrules.report.formats.latex_tables import SETTINGS, Tabular, tabulars
from mlrules.report.formats.latex_text import escape, fallbacks, running_text, width_in_ems
from mlrules.report.formats.layout import split

_SIGNATURE = "% Written by mlrules report."
_PREAMBLE = rf"""\documentclass{{article}}
{_SIGNATURE}
\usepackage[margin=2cm]{{geometry}}
\usepackage{{booktabs,graphicx}}
\setlength{{\parindent}}{{0pt}}\setlength{{\parskip}}{{1ex}}\sloppy
"""
_DOCUMENT_PAGE = Size(480, 620)
_BETWEEN_PARTS = 12  # In points.


def to_latex(blocks: Iterable[Block], figures: str | None) -> str:
    """A whole document. `figures` is the folder of the figures, as the document should name it."""
    body = "\n\n".join(part for block in blocks for part in _render(block, figures))
    return f"{_PREAMBLE}{fallbacks(body)}\\begin{{document}}\n\n{body}\n\n\\end{{document}}\n"


def _render(block: Block, figures: str | None) -> Iterator[str]:
    """The block as paragraphs of LaTeX."""
    if isinstance(block, Heading):
        command = "sub" * (block.level - 1) + "section"
        yield rf"\{command}*{{{escape(block.text)}}}"
    elif isinstance(block, Grid):
        if block.caption:
            yield rf"{{\small {running_text(_caption(block))}\par}}\nopagebreak"
        for part in tabulars(block, _DOCUMENT_PAGE):
            yield f"{{{SETTINGS}\n{part.latex}}}"
    elif isinstance(block, Paragraph):
        yield running_text(block.text)
    elif isinstance(block, Picture) and figures:
        graphic = rf"\includegraphics{{{figures}/{file_name(block.name)}.pdf}}"
        caption = rf"\par\small {running_text(block.caption)}"
        yield f"\\begin{{minipage}}{{\\linewidth}}\\centering\n{graphic}{caption}\n\\end{{minipage}}"


def _caption(grid: Grid) -> str:
    has_bold = any(cell.is_best for row in grid.rows for cell in row)
    return grid.caption + (" The best is in bold." if has_bold else "")


def table_fragment(grid: Grid, column: Size, page: Size) -> str:
    """A float for one column if the table fits that whole, and otherwise as many across the page as it takes."""
    caption = _caption(grid)
    parts = tabulars(grid, _below(caption, Size(column.width, page.height)))
    environment = "table"
    room = _below(caption, page)
    if len(parts) > 1 or any(part.has_wrapped_rows for part in parts):
        parts = tabulars(grid, room)
        environment = "table*"
    stretches = split([part.size.height + _BETWEEN_PARTS for part in parts], room.height + _BETWEEN_PARTS)
    floats: list[str] = []
    for stretch in stretches:
        if floats:
            heading = r"\addtocounter{table}{-1}\caption[]{(continued)}"
        else:
            heading = _labelled_caption(caption, f"tab:{file_name(grid.name)}")
        floats.append(_float(environment, f"{heading}\n\\smallskip\n{_centred([parts[index] for index in stretch])}"))
    body = "\n".join(floats)
    if len(floats) > 1:  # LaTeX has room for only so many floats that wait for their page.
        body = f"\\extrafloats{{{len(floats)}}}\n{body}"
    return f"{_SIGNATURE} It needs the package booktabs.\n{fallbacks(body)}{body}\n"


def _labelled_caption(caption: str, label: str) -> str:
    """An author can add to it by defining two commands, and so need not edit the file."""
    hooks = r"\providecommand{\captionstart}{}\providecommand{\captionend}{}%"
    return f"{hooks}\n" + rf"\caption{{\captionstart {running_text(caption)}\captionend}}\label{{{label}}}"


def _below(caption: str, room: Size) -> Size:
    """What a caption in 10 pt on 12 leaves of the room."""
    n_lines = math.ceil(10 * width_in_ems(f"Table 10: {caption}") / room.width)
    return room._replace(height=room.height - 12 * (n_lines + 1))


def _centred(parts: list[Tabular]) -> str:
    between = f"\n\\par\\vspace{{{_BETWEEN_PARTS - 2}pt}}\n"
    return f"\\centering{SETTINGS}\n{between.join(part.latex for part in parts)}"


def _float(environment: str, content: str) -> str:
    return f"\\begin{{{environment}}}[tp]\\sloppy\n{content}\n\\end{{{environment}}}"


def figure_fragment(picture: Picture, is_wide: bool) -> str:
    """A float that finds the figure's PDF in the fragment's own folder."""
    name = file_name(picture.name)
    content = "\n".join(
        [
            r"\ifx\CurrentFilePath\empty\def\folder{}\else\def\folder{\CurrentFilePath/}\fi",
            rf"{{\centering\includegraphics{{\folder {name}.pdf}}\par}}",
            _labelled_caption(picture.caption, f"fig:{name}"),
        ]
    )
    body = _float("figure*" if is_wide else "figure", content)
    return f"{_SIGNATURE} It needs the package graphicx.\n{fallbacks(body)}{body}\n"
