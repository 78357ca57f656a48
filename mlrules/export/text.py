"""A model as plain text, for a terminal."""

import textwrap

from tabulate import tabulate

from mlrules.base.text import printable
from mlrules.export.opening import Figures, opening_of
from mlrules.models.file import ModelFile
from mlrules.models.model import plain_section

_WIDTH = 100


def model_as_text(file: ModelFile, label: int | None = None) -> str:
    """The opening, the rules, and how the model was made; with `label`, only what concerns that label."""
    opening = opening_of(file, label)
    parts = [_heading(opening.title, "="), _paragraph(opening.purpose)]
    parts += [_heading("How good it is"), *map(_paragraph, [opening.verdict, *opening.strengths, *opening.cautions])]
    if opening.measures:
        parts.append(_table(opening.measures))
    parts.append(_paragraph(opening.method))
    if opening.labels:
        parts.append(_table(opening.labels))
    parts.append(_heading("How to read it"))
    if example := opening.example:
        steps = [f"{step.points:+6}  {step.text}" for step in example.steps]
        parts += [_paragraph(example.introduction), "\n".join(map(printable, steps)), _paragraph(example.conclusion)]
    parts += [*map(_paragraph, opening.how_to_read), _heading("The rules")]
    parts += map(plain_section, file.model.sections(label))
    parts += [_heading("Details"), *map(_paragraph, opening.closing)]
    return "\n\n".join(parts) + "\n"


def _heading(text: str, underline: str = "-") -> str:
    return f"{printable(text)}\n{underline * len(printable(text))}"


def _paragraph(text: str) -> str:
    return textwrap.fill(printable(text), _WIDTH, break_long_words=False, break_on_hyphens=False)


def _table(figures: Figures) -> str:
    rows = [list(map(printable, row)) for row in figures.rows]
    alignment = ["left", *("left" if title == "Remark" else "right" for title in figures.header[1:])]
    return tabulate(rows, figures.header, "plain", disable_numparse=True, colalign=alignment)
