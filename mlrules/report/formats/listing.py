"""A model's own description as blocks of a document."""

from collections.abc import Iterator

from mlrules.export.opening import Figures, opening_of
from mlrules.models.file import ModelFile
from mlrules.models.model import Model
from mlrules.report.document import Block, Cell, Grid, Heading, Paragraph
from mlrules.report.formats.plain import to_markdown


def model_as_markdown(file: ModelFile, label: int | None = None) -> str:
    """The opening, the rules, and how the model was made; with `label`, only what concerns that label."""
    opening = opening_of(file, label)
    blocks: list[Block] = [Heading(opening.title, 1), Paragraph(opening.purpose)]
    blocks += [Heading("How good it is"), *map(Paragraph, [opening.verdict, *opening.strengths, *opening.cautions])]
    if opening.measures:
        blocks.append(_grid(opening.measures))
    blocks.append(Paragraph(opening.method))
    if opening.labels:
        blocks.append(_grid(opening.labels))
    blocks.append(Heading("How to read it"))
    if example := opening.example:
        steps = Grid(["Points", "Why"], [[Cell(f"{step.points:+}"), Cell(step.text)] for step in example.steps], 2)
        blocks += [Paragraph(example.introduction), steps, Paragraph(example.conclusion)]
    blocks += [*map(Paragraph, opening.how_to_read), Heading("The rules"), *_section_blocks(file.model, label)]
    blocks += [Heading("Details"), *map(Paragraph, opening.closing)]
    return to_markdown(blocks)


def _grid(figures: Figures) -> Grid:
    return Grid(figures.header, [list(map(Cell, row)) for row in figures.rows])


def _section_blocks(model: Model, label: int | None) -> Iterator[Block]:
    """A heading and a table for each section of the model's description."""
    for section in model.sections(label):
        rows = []
        for line in section.lines:
            indented = "· " * line.depth + line.text
            rows.append([Cell(str(line.number or "")), Cell(indented), Cell(line.note)])
        yield Heading("· " * section.depth + section.title, 3)
        yield Grid(["No.", "Rule", "In training"], rows, n_names=3)
