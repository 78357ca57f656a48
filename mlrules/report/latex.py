"""Blocks as a LaTeX document with booktabs tables."""

import re
import unicodedata
from collections.abc import Iterable, Iterator

from mlrules.base.text import file_name, printable
from mlrules.report.document import Block, Cell, Grid, Heading, Picture

_ROWS_ON_A_PAGE = 44
_GREEK = {mark: unicodedata.name(mark).split()[-1].lower() for mark in "αβγδεζηθικμνξπρστυφχψω"} | {"λ": "lambda"}
_SYMBOLS = _GREEK | {"±": "pm", "≤": "leq", "≥": "geq", "≠": "neq", "≈": "approx", "∞": "infty", "√": "surd"}
_ESCAPES = {
    **{mark: f"\\{mark}" for mark in "&%$#_{}"},
    **{mark: f"{{{mark}}}" for mark in "[]*-"},  # They would join a command or a neighbour.
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r"\textquotedbl{}",
    "`": r"\textasciigrave{}",
    "⁺": "$^+$",
    "²": "$^2$",
    **{mark: f"$\\{name}$" for mark, name in _SYMBOLS.items()},
    "–": "--",
}
_PREAMBLE = r"""\documentclass{article}
\usepackage[margin=2cm]{geometry}
\usepackage[T1]{fontenc}
\usepackage{booktabs,graphicx}
\setlength{\parindent}{0pt}\setlength{\parskip}{1ex}
% Shrinks what is wider than the text.
\newcommand{\fit}[1]{\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{#1}}
"""


def escape(text: str) -> str:
    text = unicodedata.normalize("NFC", printable(text))
    return re.sub(r"\{-\}(?!\{-\})", "-", "".join(_ESCAPES.get(character, character) for character in text))


def to_latex(blocks: Iterable[Block], figures: str | None) -> str:
    """`figures` is the folder of the figures' files, as the document should name it."""
    body = "\n\n".join(part for block in blocks for part in _render(block, figures))
    # pdfLaTeX stops at a character that it does not know; have it print the code instead.
    declare = (
        "\\ifcsname u8:\\detokenize{{{0}}}\\endcsname\\else\\DeclareUnicodeCharacter{{{1:04X}}}{{[U+{1:04X}]}}\\fi\n"
    )
    unknown = "".join(declare.format(mark, ord(mark)) for mark in sorted(set(body)) if not mark.isascii())
    fallback = f"\\ifdefined\\pdftexversion\n{unknown}\\fi\n" if unknown else ""
    return f"{_PREAMBLE}{fallback}\\begin{{document}}\n\n{body}\n\n\\end{{document}}\n"


def _render(block: Block, figures: str | None) -> Iterator[str]:
    if isinstance(block, Heading):
        yield f"\\{'sub' * (block.level - 1)}section*{{{escape(block.text)}}}"
    elif isinstance(block, Grid):
        for first in range(0, len(block.rows), _ROWS_ON_A_PAGE):
            yield _table(block, block.rows[first : first + _ROWS_ON_A_PAGE])
    elif not isinstance(block, Picture):
        yield escape(block.text)
    elif figures:
        graphic = rf"\fit{{\includegraphics[scale=0.8]{{{figures}/{file_name(block.name)}.pdf}}}}"
        caption = rf"\par\small {escape(block.caption)}"
        yield f"\\begin{{minipage}}{{\\linewidth}}\\centering\n{graphic}{caption}\n\\end{{minipage}}"


def _table(grid: Grid, rows: list[list[Cell]]) -> str:
    def line(cells: Iterable[Cell]) -> str:
        return (
            " & ".join(rf"\textbf{{{escape(c.plain())}}}" if c.is_best else escape(c.plain()) for c in cells) + r" \\"
        )

    columns = "l" * grid.n_names + "r" * (len(grid.header) - grid.n_names)
    head = [rf"\fit{{\begin{{tabular}}{{{columns}}}", r"\toprule", line(map(Cell, grid.header)), r"\midrule"]
    return "\n".join([*head, *map(line, rows), r"\bottomrule", r"\end{tabular}}"])
