"""A model's own description as blocks of a document."""

from collections.abc import Iterator, Sequence

from mlrules.models.model import Model
from mlrules.report.document import Block, Cell, Grid, Heading, Paragraph
from mlrules.report.formats.plain import to_markdown


def model_as_markdown(title: str, preamble: Sequence[str], model: Model, label: int | None) -> str:
    """The model as a document; with `label`, only what concerns that label."""
    opening: list[Block] = [Heading(title, 1), *map(Paragraph, preamble), Paragraph(model.how_to_read())]
    return to_markdown([*opening, *section_blocks(model, label)])


def section_blocks(model: Model, label: int | None, level: int = 2) -> Iterator[Block]:
    """A heading and a table for each section of the model's description."""
    for title, lines, *_ in model.sections(label):
        rows = []
        for line in lines:
            indented = "· " * line.depth + line.text
            rows.append([Cell(str(line.number or "")), Cell(indented), Cell(line.note)])
        yield Heading(title, level)
        yield Grid(["No.", "Rule", "In training"], rows, n_names=3)
