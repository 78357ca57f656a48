"""Telling the column names from titles above them, a survey's further header rows below them, and data."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import islice
from typing import NamedTuple

from mlrules.base.errors import InputError
from mlrules.reading.cells.written import is_blank

N_TOP_ROWS = 50  # No later row has a say.

_VALUE = re.compile(r"[-+]?[0-9][-0-9.,/: ]*|yes|no|true|false", re.IGNORECASE)
_RULE = re.compile(r"[-=_*+:| ]*|```\w*")
_QUALTRICS_ID = re.compile(r"""\{\s*["']ImportId["']\s*:""")
_SURVEY_MONKEY_ANSWERS = {"Response", "Open-Ended Response"}


class Row(NamedTuple):
    """The cells of a row, and the line of the file in which it starts."""

    line: int
    cells: list[str]

    @property
    def n_filled(self) -> int:
        return sum(1 for cell in self.cells if cell.strip())

    @property
    def is_empty(self) -> bool:
        """Also true of a ruled line."""
        text = "".join(self.cells).strip()
        if not text:
            return True
        return bool(_RULE.fullmatch(text)) and any(len(cell.strip()) > 2 for cell in self.cells)

    def cell(self, index: int) -> str:
        """Without padding, and blank beyond the row's end."""
        return self.cells[index].strip() if index < len(self.cells) else ""

    def repeats(self, other: "Row") -> bool:
        return all(self.cell(index) == other.cell(index) for index in range(max(len(self.cells), len(other.cells))))


class TableHead(NamedTuple):
    """All that stands above the data."""

    title_lines: list[int]
    header: Row
    further_lines: list[int]  # Of header rows below the names.

    @property
    def last_line(self) -> int:
        """In which the last of its rows starts."""
        return max([self.header.line, *self.further_lines])


class _Column(NamedTuple):
    """A cell that may be a name, and the cells below it that are not missing."""

    top: str
    below: list[str]

    @property
    def holds_values(self) -> bool:
        return bool(self.below) and all(map(_VALUE.fullmatch, self.below))

    @property
    def has_words_over_values(self) -> bool:
        if not self.holds_values:
            return False
        # "No" is a value among yes and no, but a name above numbers.
        is_word_over_numbers = self.top.isalpha() and not any(map(str.isalpha, self.below))
        return is_word_over_numbers or not _VALUE.fullmatch(self.top)

    @property
    def top_recurs(self) -> bool:
        """As one category of several. Where it is the only one, a label is ticked with its own name."""
        return self.top in self.below and len(set(self.below)) > 1


def top_rows(rows: Iterable[Row]) -> list[Row]:
    """The first that are not empty."""
    top = list(islice((row for row in rows if not row.is_empty), N_TOP_ROWS))
    if not top:
        raise InputError("is empty; it needs a row of column names and then the data")
    return top


def find_head(top: list[Row]) -> TableHead:
    if len(top) > 2 and _names_options(top[1], top[0]):
        return TableHead([], _with_options(top[0], top[1]), [top[1].line])
    position = _header_position(top)
    header = top[position]
    below = [row for row in top[position + 1 :] if row.cells != header.cells]
    further = _further_header_rows(top[position + 1 :], header)
    if _is_mostly_values(header) or (not further and _is_like_the_data(header, below)):
        raise InputError(
            f"line {header.line} holds values where the column names should be; add a row of names above it"
        )
    return TableHead([row.line for row in top[:position]], header, [row.line for row in further])


def _values(row: Row) -> list[str]:
    """The cells that look like data rather than names: numbers, dates, yes and no."""
    return [cell.strip() for cell in row.cells if _VALUE.fullmatch(cell.strip())]


def _columns(row: Row, below: Sequence[Row]) -> list[_Column]:
    """Those in which `row` has a cell that is not missing."""
    columns = []
    for index in range(len(row.cells)):
        if not is_blank(row.cell(index)):
            cells = (other.cell(index) for other in below)
            columns.append(_Column(row.cell(index), [cell for cell in cells if not is_blank(cell)]))
    return columns


def _without_overlong(top: list[Row]) -> list[Row]:
    """Blank the rows to which a stray separator has added a cell, so that none is taken for the header."""
    [(usual_width, _)] = Counter(len(row.cells) for row in top).most_common(1)
    usual = [index for index, row in enumerate(top) if len(row.cells) == usual_width]
    overlong = [index for index, row in enumerate(top) if len(row.cells) > usual_width]
    if usual_width == 1 or not overlong or overlong[0] < usual[0]:
        return top
    is_table_below_notes = len(overlong) > 1 and overlong[0] > usual[-1]
    if is_table_below_notes:
        return top
    return [Row(row.line, [""]) if index in overlong else row for index, row in enumerate(top)]


def _header_position(top: list[Row]) -> int:
    """The first row that is as full as any, unless that is data under a header with gaps."""
    top = _without_overlong(top)
    most = max(row.n_filled for row in top)
    position = next(index for index, row in enumerate(top) if row.n_filled == most)

    lacks_only_first = False
    if position > 0:
        previous = top[position - 1]
        lacks_only_first = previous.n_filled == most - 1 and not previous.cell(0)
    if _values(top[position]) or lacks_only_first:
        # The header is then the nearest row above that has only names and is at least half full.
        for index in reversed(range(position)):
            if 2 * top[index].n_filled >= most and not _values(top[index]):
                return index
    return position


def _is_mostly_values(header: Row) -> bool:
    values = _values(header)
    # Years or positions can be names; repeated values, fractions and yes or no cannot.
    could_be_names = len(set(values)) == len(values) and all(map(str.isdigit, values))
    return 2 * len(values) > header.n_filled and not could_be_names


def _is_like_the_data(header: Row, below: Sequence[Row]) -> bool:
    """Whether nothing sets the row apart from those below it, and something shows it to be one of them."""
    columns = _columns(header, below)
    if any(column.has_words_over_values for column in columns):
        return False
    values = [column for column in columns if column.holds_values]
    words = [column for column in columns if not column.holds_values]
    n_recurring = sum(1 for column in words if column.top_recurs)
    if not values:
        return n_recurring > 0 and 2 * n_recurring >= len(columns)
    has_sentence = any(len(column.top.split()) > 3 for column in words)
    is_text_with_labels = has_sentence and all(column.top in ("0", "1", *column.below) for column in values)
    return n_recurring > 0 or is_text_with_labels or not _are_numbered(values)


def _are_numbered(columns: Sequence[_Column]) -> bool:
    """Whether the numbers at the top may be names: they rise, as years and positions do, or are unlike the rest."""
    if not all(column.top.isdigit() for column in columns):
        return False
    tops = [(len(column.top), column.top) for column in columns]  # These sort as the numbers do.
    if len(tops) > 1 and tops == sorted(set(tops)):
        return True
    if any(set(column.below) <= {"0", "1"} and column.top not in ("0", "1") for column in columns):
        return True
    return all(re.fullmatch(r"(19|20)\d\d", column.top) and not column.top_recurs for column in columns)


def _further_header_rows(below: Sequence[Row], header: Row) -> Sequence[Row]:
    """The rows right below the names that give each question's wording or code, or each column's unit."""
    for index, row in enumerate(below[:2]):
        if all(_QUALTRICS_ID.match(cell.strip()) for cell in row.cells if cell.strip()):
            return below[: index + 1]
    if len(below) < 4 or _values(below[0]) or below[0].cells == header.cells:
        return []
    if len(below[0].cells) != len(header.cells):
        return []
    columns = _columns(below[0], below[1:])
    if any(column.top in column.below for column in columns):
        return []
    over_values = [column for column in columns if column.holds_values and not re.search(r"^\W*\d", column.top)]
    # One word above numbers may be a slip in a row of data, which must be reported as such. So it needs support.
    if len(over_values) != 1:
        return below[:1] if over_values else []
    are_all_phrases = len(columns) > 1 and all(" " in column.top for column in columns)
    has_questions = sum(1 for column in columns if "?" in column.top) > 1
    is_lone_unit = len(columns) == 1 and below[0].n_filled > 1 and not columns[0].top[0].isalnum()
    return below[:1] if are_all_phrases or has_questions or is_lone_unit else []


def _names_options(row: Row, questions: Row) -> bool:
    """Whether the row is SurveyMonkey's second, which is blank below the respondent's details."""
    has_answer_kind = not _SURVEY_MONKEY_ANSWERS.isdisjoint(row.cells)
    return has_answer_kind and not row.cell(0) and bool(questions.cell(0)) and questions.n_filled > 1


def _with_options(questions: Row, options: Row) -> Row:
    """A question with several options has a column for each, which is named after the option."""
    names = []
    for index in range(max(len(questions.cells), len(options.cells))):
        option = options.cell(index)
        is_named = bool(option) and option not in _SURVEY_MONKEY_ANSWERS
        names.append(option if is_named else questions.cell(index))
    return Row(questions.line, names)
