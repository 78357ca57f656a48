"""Telling a file's format by its content."""

from collections.abc import Sequence
from importlib import import_module
from pathlib import Path

from mlrules.base.errors import InputError
from mlrules.reading.content import Content, Format, read_bytes
from mlrules.reading.formats.archives import unpack
from mlrules.reading.formats.fasttext import TEXT, is_bare_text, read_fasttext
from mlrules.reading.options import ReadingOptions
from mlrules.reading.source import Source

# Modules of this package, each with a FORMAT. The first that recognises a file reads it.
FORMATS = (
    "sheets.workbook",
    "records.parquet",
    "unsupported",
    "records.json_text",
    "arff.rows",
    "fasttext",
    "libsvm",
    "sheets.delimited",
)


def read_source(path: Path, options: ReadingOptions | None = None, features: Sequence[str] = ()) -> Source:
    """A path may end in #name, to choose a workbook's sheet, an archive's member or a key of a JSON file.

    `features` are the columns that a model was trained on. Only they tell fastText's lines without labels from a table.
    """
    part = None
    if "#" in path.name and not path.exists():
        file, _, part = path.name.rpartition("#")
        path = path.with_name(file or path.name)
    content = Content(unpack(read_bytes(path), part), path.name, part, options or ReadingOptions())
    for name in FORMATS:
        candidate: Format = import_module(f"{__package__}.{name}").FORMAT
        if candidate.recognises(content):
            if name == "sheets.delimited" and list(features) == [TEXT] and is_bare_text(content):
                return read_fasttext(content)
            return candidate.read(content)
    raise InputError("is in no format that mlrules reads; save the table as CSV or xlsx")
