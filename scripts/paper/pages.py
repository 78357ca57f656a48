"""Writing a results page, and the words on it that are not computed."""

import tomllib
from collections.abc import Iterable
from pathlib import Path

from mlrules.base.files import write_atomically
from mlrules.report.document import SCREEN, Block, Picture
from mlrules.report.figures.drawing import figure_files, render
from mlrules.report.formats.plain import to_markdown

NOTES = tomllib.loads((Path(__file__).parent / "notes.toml").read_text("utf-8"))


def write_page(folder: Path, name: str, blocks: Iterable[Block]) -> None:
    """As Markdown, with its figures in a subfolder, in the one format that the page shows."""
    blocks = list(blocks)
    write_atomically(folder / f"{name}.md", to_markdown(blocks, "figures"))
    for block in blocks:
        if isinstance(block, Picture):
            (content,) = render(block, SCREEN, "png")
            write_atomically(figure_files(block, folder / "figures")["png"], content)
