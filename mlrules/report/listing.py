"""A model's own description as blocks of a document."""

from collections.abc import Iterator

from mlrules.models.model import Model
from mlrules.report.document import Block, Cell, Grid, Heading, Paragraph
from mlrules.report.plain import to_markdown


def model_as_markdown(title: str, model: Model, label: int | None) -> str:
    return to_markdown([Heading(title, 1), Paragraph(model.how_to_read()), *section_blocks(model, label)])


def section_blocks(model: Model, label: int | None, level: int = 2) -> Iterator[Block]:
    for title, lines in model.sections(label):
        yield Heading(title, level)
        rows = [[Cell(str(line.number or "")), Cell("· " * line.depth + line.text), Cell(line.note)] for line in lines]
        yield Grid(["No.", "Rule", "In training"], rows, 3)
