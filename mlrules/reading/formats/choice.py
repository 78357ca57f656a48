"""Telling a file's format by its content."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module
from itertools import accumulate
from pathlib import Path

from mlrules.base.progress import task_if
from mlrules.reading.content import SAMPLE_SIZE, Content, Format, read_bytes
from mlrules.reading.formats.archives import Stream, unpack
from mlrules.reading.formats.fasttext import TEXT, is_bare_text, read_fasttext
from mlrules.reading.options import ReadingOptions
from mlrules.reading.source import Source

# Modules of this package, each with a FORMAT. The first that recognises a file reads it; the last takes any text.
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
_WHOLE_BYTES = 24 * 2**20  # Reading in pieces takes several passes, so a file up to this size is read at once.

# Gives a table's rows, a run at a time, whenever it is called with the words for the progress display, or "".
Pieces = Callable[[str], Iterator[Source]]


def read_source(path: Path, options: ReadingOptions | None = None, features: Sequence[str] = ()) -> Source:
    """A path may end in #name, to choose a workbook's sheet, an archive's member or a key of a JSON file.

    `features` are the columns that a model was trained on. Only they tell fastText's lines without labels from a table.
    """
    path, part = _without_part(path)
    content = Content(unpack(read_bytes(path), part), path.name, part, options or ReadingOptions())
    return _format_of(content, features).read(content)


def read_pieces(path: Path, options: ReadingOptions, features: Sequence[str] = ()) -> Source | Pieces:
    """A large file in pieces, if its format allows that, and any other as `read_source` gives it.

    Only the last piece has the notices and `has_skipped_rows`.
    """
    file, part = _without_part(path)
    if not os.access(file, os.R_OK) or not file.is_file():  # A pipe can be read only once.
        return read_source(path, options, features)
    stream = Stream(file, part)
    if not _is_large(stream):
        return read_source(path, options, features)

    @contextmanager
    def shown(description: str) -> Iterator[None]:
        with task_if(bool(description), description) as stream.on_progress:
            yield

    start = next(stream.blocks(SAMPLE_SIZE))
    content = Content(start, file.name, part, options, blocks=stream.blocks, path=None if stream.is_packed else file)
    with shown(f"Opening {file.name}"):
        in_pieces = _format_of(content, features).in_pieces
        sources = in_pieces(content) if in_pieces else None
    if sources is None:
        return read_source(path, options, features)

    def pieces(description: str) -> Iterator[Source]:
        with shown(description):
            yield from sources(stream.on_progress)

    return pieces


def _is_large(stream: Stream) -> bool:
    return any(size > _WHOLE_BYTES for size in accumulate(map(len, stream.blocks(SAMPLE_SIZE))))


def _without_part(path: Path) -> tuple[Path, str | None]:
    if "#" not in path.name or path.exists():
        return path, None
    file, _, part = path.name.rpartition("#")
    return path.with_name(file or path.name), part


def _format_of(content: Content, features: Sequence[str]) -> Format:
    name = next(name for name in FORMATS if _format(name).recognises(content))
    if name == "sheets.delimited" and list(features) == [TEXT] and is_bare_text(content):
        return Format(is_bare_text, read_fasttext)
    return _format(name)


def _format(name: str) -> Format:
    found: Format = import_module(f"{__package__}.{name}").FORMAT
    return found
