"""fastText's lines, in which the words that start with __label__ are tags and the others are the text."""

import json
import re

from mlrules.base.errors import InputError
from mlrules.base.notices import note
from mlrules.data.names import fold
from mlrules.reading.cells.written import Cells
from mlrules.reading.content import Content, Format
from mlrules.reading.source import Source

TEXT, LABELS = "text", "labels"
_PREFIX = "__label__"
_LABEL = re.compile(rf"(?<!\S){_PREFIX}\S+\s*")
_HEADER = re.compile(r'"?\w+( \w+)?"?([,;\t|]"?\w+( \w+)?"?)+')
_TABLE_NAME = re.compile(r"\.(csv|tsv|tab)\b", re.IGNORECASE)


def _first_lines(content: Content) -> list[str]:
    return [_unquoted(line) for line in content.text[: 2**20].split("\n", 200)[:200] if line.strip()]


def _unquoted(line: str) -> str:
    """A file that was written as one column of CSV has quotes around some lines."""
    line = line.strip()
    if line.startswith(f'"{_PREFIX}') and re.fullmatch(r'"(?:[^"]|"")*+"', line):
        return line[1:-1].replace('""', '"')
    return line


def _is_fasttext(content: Content) -> bool:
    """Whether lines have labels, and are not the rows of a table with such cells or column names."""
    if b"_" not in content.data[: 2**20]:
        return False
    lines = _first_lines(content)
    n_labelled = sum(1 for line in lines if _LABEL.search(line))
    if not n_labelled:
        return False
    if _HEADER.fullmatch(lines[0]):
        return bool(_LABEL.search(lines[0])) and 2 * n_labelled > len(lines)
    return bool(_LABEL.search(lines[0])) or not _TABLE_NAME.search(content.name)


def is_bare_text(content: Content) -> bool:
    """For a model of one text: whether the file is fastText's lines without labels, rather than a table."""
    lines = _first_lines(content)
    if not lines or _TABLE_NAME.search(content.name):
        return False
    return TEXT not in (fold(cell.strip('" ')) for cell in re.split(r"[,;\t|]", lines[0]))


def read_fasttext(content: Content) -> Source:
    """The columns `text` and, if any line has one, `labels`."""
    lines, texts, tags = [], [], []
    for number, line in enumerate(map(_unquoted, content.text.split("\n")), 1):
        if line:
            lines.append(number)
            texts.append(_text(line, number))
            tags.append([tag for word in _LABEL.findall(line) for tag in _tags(word, number)])
    source = Source([TEXT], lines, written={TEXT: Cells.of(texts)}, settings={TEXT: "words"}, notices=content.notices)
    source.blank_lines = sorted(set(range(1, lines[-1])).difference(lines))
    if not any(tags):
        content.notices.append(note("each line was read as one text, the first line too"))
        return source
    source.names.append(LABELS)
    source.written[LABELS] = Cells.of([json.dumps(found, ensure_ascii=False) if found else "" for found in tags])
    source.labels = {"tag_column": LABELS}
    return source


def _text(line: str, number: int) -> str:
    text = _LABEL.sub("", line)
    if _PREFIX in text:  # The tag would be lost, and the text would give it away.
        raise InputError(f"line {number}: {_PREFIX} stands inside a word; put a space before it")
    return text


def _tags(word: str, line: int) -> list[str]:
    """A word's tag; several if commas stand for the spaces between them."""
    tags = [tag.removesuffix(",") for tag in word.strip().split(_PREFIX)[1:]]
    if not all(tags):
        raise InputError(f"line {line}: {word.strip()!r:.60} lacks a tag's name; write it right after {_PREFIX}")
    return tags


FORMAT = Format(_is_fasttext, read_fasttext)
