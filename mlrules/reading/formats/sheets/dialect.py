"""How a text divides into rows and cells: its separator, and whether quotes enclose cells."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from mlrules.base import limits
from mlrules.base.arrow import matches, strings
from mlrules.base.errors import InputError
from mlrules.reading.formats.sheets.header import Row

# On a tie the earlier wins: commas also occur inside numbers and lists of tags.
_SEPARATORS = "\t;|,"
_SAMPLE_ROWS = 200
_LINE = re.compile(r".*\n|.+")
# The quote that starts a cell of a TSV file, with the rest of the cell if that is properly closed.
_QUOTED_CELL = re.compile(r'"(?<![^\t\n]")((?:[^"]++|"")*+" *+(?![^\t\n]))?')
_UNCLOSED_QUOTE = re.compile(r'"(?<![^\t\n]")(?!(?:[^"\t\n]++|"")*+" *+(?![^\t\n]))')
_OPEN_TO_THE_END = re.compile(r' *+"(?:[^"]++|"")*+\Z')


class _StrayQuoteError(Exception):
    """Its argument is the position of the cell."""


class Dialect(NamedTuple):
    separator: str
    has_quotes: bool

    @classmethod
    def of(cls, texts: Iterable[str], separator: str) -> "Dialect":
        """`texts` are runs of whole lines."""
        return cls(separator, separator != "\t" or _tsv_has_quotes(texts))

    @property
    def plain_separator(self) -> str:
        """That of the pieces. pyarrow takes only one byte, and does not take a run of spaces for one."""
        return self.separator if self.separator.isascii() and self.separator != " " else "\x1f"

    def rows(self, text: str, first_line: int) -> Iterator[Row]:
        """Each row of a piece, with the line in which it starts. This is slow, and meant for a few."""
        quoting: Any = csv.QUOTE_MINIMAL if self.has_quotes else csv.QUOTE_NONE
        reader = csv.reader(_lines(text), delimiter=self.plain_separator, quoting=quoting)
        line = first_line
        for cells in reader:
            yield Row(line, cells)
            line = first_line + reader.line_num

    def pieces(self, texts: Iterable[str], size: int, first_line: int = 1) -> Iterator[tuple[int, str]]:
        """From runs of whole lines, runs of whole rows, each with the line in which it starts.

        In them, each quoted cell is closed and fills its place.
        """
        texts = iter(texts)
        line = 1
        for text in texts:
            start = 0
            while line < first_line and start < len(text):
                start, line = _end_of_line(text, start), line + 1
            while start < len(text):
                end = _end_of_line(text, start + size)
                piece = text[start:end]
                try:
                    if self.separator != self.plain_separator or not self._has_plain_quotes(piece):
                        piece, end = self._tidied(text, start, end)
                except _StrayQuoteError as error:
                    [position] = error.args
                    if _may_go_on(text, position) and (more := next(texts, None)) is not None:
                        text, start = text[start:] + more, 0
                        continue
                    line += text.count("\n", start, position)
                    raise InputError(
                        f'line {line}: a quote is out of place or never closed; write a quote inside a value as ""'
                    ) from None
                yield line, piece if piece.endswith("\n") else piece + "\n"
                line += int(np.count_nonzero(_bytes(piece) == ord("\n")))  # Quicker than `str.count`.
                start = end

    def _has_plain_quotes(self, piece: str) -> bool:
        if not self.has_quotes or '"' not in piece:
            return True
        if _quotes_enclose_cells(piece, self.separator):
            return True
        ends = rf"\x{ord(self.separator):02x}\n"
        cell = rf'"(?:[^"]|"")*"| *(?:[^" {ends}][^{ends}]*)?'
        return bool(matches(strings([piece]), rf"(?:(?:{cell})[{ends}])*(?:{cell})")[0])

    def _tidied(self, text: str, start: int, end: int) -> tuple[str, int]:
        """The rows without spaces around quotes, and their end, which is later if a quoted cell goes on."""
        inside = rf"[^{re.escape(self.separator)}\n]"
        padding = "" if self.separator == " " else " *+"
        quoted_cell = re.compile(rf'(?<!{inside}){padding}(?:("(?:[^"]++|"")*+"){padding}(?!{inside})|")')
        parts = []
        while self.has_quotes and (cell := quoted_cell.search(text, start)) and cell.start() < end:
            if not cell[1]:
                raise _StrayQuoteError(cell.start())
            parts += [self._with_plain_separator(text, start, cell.start()), cell[1]]
            start = cell.end()
            end = max(end, _end_of_line(text, start))
        return "".join([*parts, self._with_plain_separator(text, start, end)]), end

    def _with_plain_separator(self, text: str, start: int, end: int) -> str:
        part = text[start:end]
        if self.separator != " ":
            return part.replace(self.separator, self.plain_separator)
        if start == 0 or text[start - 1] == "\n":
            part = part.lstrip(" ")
        return re.sub(" +", self.plain_separator, re.sub(" *\n *", "\n", part))


def _bytes(text: str) -> np.ndarray:
    return np.frombuffer(text.encode(errors="replace"), np.uint8)


def _quotes_enclose_cells(piece: str, separator: str) -> bool:
    """A quick look at the usual case, in which every quote opens a cell, closes it, or is doubled inside it."""
    characters = _bytes(f"\n{piece}\n")
    quotes = np.flatnonzero(characters == ord('"'))
    if len(quotes) % 2:
        return False
    opening, closing = quotes[::2], quotes[1::2]
    outside = np.concatenate([characters[opening - 1], characters[closing + 1]])
    strays = outside.tobytes().translate(None, delete=f'"\n{separator}'.encode())
    return not strays


def _end_of_line(text: str, position: int) -> int:
    return text.find("\n", position) + 1 or len(text)


def _lines(text: str) -> Iterator[str]:
    """Unlike `io.StringIO`, this makes no copy of the whole text."""
    return (line[0] for line in _LINE.finditer(text))


def _may_go_on(text: str, position: int) -> bool:
    """Whether the quoted cell that starts here could be closed in the lines after the text."""
    return len(text) - position <= limits.LINE_CHARACTERS and bool(_OPEN_TO_THE_END.match(text, position))


def _tsv_has_quotes(texts: Iterable[str]) -> bool:
    """Many TSV writers never quote, so that a quote is a character like any other."""
    n_tabs: set[int] = set()  # In the lines from the first with a tab.
    has_unclosed = False  # In its own line.
    open_cell = ""
    for text in texts:
        if n_tabs or "\t" in text:
            start = 0 if n_tabs else text.rfind("\n", 0, text.find("\t")) + 1
            has_unclosed = has_unclosed or bool(_UNCLOSED_QUOTE.search(text, start))
            if len(n_tabs) < 2:
                n_tabs.update(line.count("\t") for line in text[start:].split("\n") if line)
        lines, open_cell = open_cell + text, ""
        if stray := next((cell for cell in _QUOTED_CELL.finditer(lines) if not cell[1]), None):
            if not _may_go_on(lines, stray.start()):
                return False
            open_cell = lines[stray.start() :]
    is_each_line_a_row = len(n_tabs) == 1
    return not open_cell and not (has_unclosed and is_each_line_a_row)


class _Regularity(NamedTuple):
    """How well a separator fits a text. Greater is better, and the first field counts first."""

    share_alike: float  # Of the rows, those that have the most common number of cells.
    leaves_no_quotes: bool


def _regularity(sample: str, separator: str) -> _Regularity:
    first_lines = "".join(islice(_lines(sample), _SAMPLE_ROWS))
    # The sample may end inside a quoted cell, so a second reading is tried rather than relied on.
    dialects = {Dialect(separator, has_quotes=True), Dialect.of([first_lines], separator)}
    return max(_regularity_in(sample, dialect) for dialect in dialects)


def _regularity_in(sample: str, dialect: Dialect) -> _Regularity:
    quoting: Any = csv.QUOTE_MINIMAL if dialect.has_quotes else csv.QUOTE_NONE
    reader = csv.reader(_lines(sample), delimiter=dialect.separator, skipinitialspace=True, quoting=quoting)
    rows = [cells for cells in islice(reader, _SAMPLE_ROWS) if "".join(cells).strip()]
    widths = Counter(len(cells) for cells in rows if len(cells) > 1)
    return _Regularity(
        share_alike=max(widths.values(), default=0) / max(len(rows), 1),
        leaves_no_quotes=not dialect.has_quotes or not any('"' in cell for cells in rows for cell in cells),
    )


def guess_separator(sample: str) -> str:
    """The one that cuts the most of the first rows into the same number of cells."""
    if re.fullmatch(r"[^,;|\t\n]+(\n+-?[0-9.]+(,[0-9]+)?)++\s*", sample):
        return ";"  # One column of numbers, in which a comma is a decimal mark.
    fits = {separator: _regularity(sample, separator) for separator in _SEPARATORS}
    best = max(fits, key=fits.__getitem__)
    if fits[best].share_alike == 0:
        return " " if _regularity(sample, " ").share_alike == 1 else ","
    return best
