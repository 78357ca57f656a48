"""Tags that are spread over several columns, or over several rows."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from mlrules.base.errors import InputError
from mlrules.base.notices import note, warning
from mlrules.base.remedies import how_to_read, option
from mlrules.data.names import NAMED_ID, fold, match_names
from mlrules.data.table import factorize
from mlrules.reading.cells.written import Cells
from mlrules.reading.checks.identifiers import IDENTIFIER, unusable_columns
from mlrules.reading.columns.typed import type_leniently
from mlrules.reading.labels.tags import Tags
from mlrules.reading.labels.words import FLAGS, are_flags, word_of
from mlrules.reading.options import ReadingOptions
from mlrules.reading.source import Source

_NUMBER_OR_DATE = re.compile(r"[-+]?[0-9][-+0-9.,:/ eTZ]*")
# Of the rows, how many may repeat a tag by a slip.
_SLIPS = 0.1
# With more rows for each value, a column that nobody calls an identifier is taken for a category.
_MOST_ROWS_OF_EXAMPLE = 5


class Examples(NamedTuple):
    """Rows, grouped by their value in a column."""

    column: str
    of_row: np.ndarray  # Each row's example. These are numbered as they first appear.
    first_rows: np.ndarray
    is_grid: bool  # Whether each example has one row for every tag.
    answer: str | None = None  # The column that says whether a row's tag applies.


def with_repeats(source: Source, columns: Sequence[str]) -> list[str]:
    """The columns, and the further ones that the file gives the same name, which are called "name (2)" and so on."""
    chosen = set(columns)
    repeated = source.repeated & chosen
    return [name for name in source.names if name in chosen or re.sub(r" \(\d+\)$", "", name) in repeated]


def stem(name: str) -> str:
    """A name without its number: tag for "Tag 2", "tag_2", "tag.2" and "Tag (2)"."""
    return re.sub(r"[\W\d]+$", "", fold(name))


def hold_one_tag_each(source: Source, columns: Sequence[str]) -> bool:
    """Whether the columns are places for tags, as tag1 and tag2 are, rather than a label each."""
    if len(columns) < 2:
        return False
    position = {"": 0}  # A number for each word in any of the columns, with 0 for a blank.
    by_column = []
    for name in columns:
        feature = source.declared_feature(name)
        if feature and feature.kind == "numeric" and name == columns[0]:
            return False
        cells = source.cells(name)
        words = [
            "" if is_blank else word_of(cell) for cell, is_blank in zip(cells.distinct, cells.is_blank, strict=True)
        ]
        if _says_flags_or_numbers(cells, words):
            return False
        by_column.append(np.array([position.setdefault(word, len(position)) for word in words])[cells.codes])
    vocabularies = [np.setdiff1d(tags, [0]) for tags in by_column]
    if max(map(len, vocabularies)) < 2:
        return False  # Each column has its own wording.
    in_order = np.sort(np.column_stack(by_column), axis=1)
    repeats_tag = ((in_order[:, 1:] == in_order[:, :-1]) & (in_order[:, 1:] > 0)).any(axis=1)
    if repeats_tag.mean() > _SLIPS:
        return False  # As answers on a scale do.
    share_tags = sum(map(len, vocabularies)) > len(position) - 1
    fill_from_left = not any(((left == 0) & (right > 0)).any() for left, right in pairwise(by_column))
    return share_tags or (fill_from_left and len(set(map(stem, columns))) == 1)


def _says_flags_or_numbers(cells: Cells, words: list[str]) -> bool:
    is_filled = ~cells.is_blank
    is_no_tag = np.array([word in FLAGS or bool(_NUMBER_OR_DATE.fullmatch(word)) for word in words], bool)
    return bool(2 * cells.counts[is_no_tag].sum() > cells.counts[is_filled].sum())


def find_examples(source: Source, tag_column: str, tags: Tags, options: ReadingOptions) -> Examples | None:
    """The examples of a table in which rows repeat an identifier and all features, with one tag each."""
    is_sparse = source.declared is not None and source.declared.is_sparse
    if is_sparse or max(map(len, tags.of_cell)) > 1:
        return None
    settings = _column_settings(source, options)
    others = [name for name in source.names if name != tag_column]
    features = [name for name in others if settings.get(name) not in ("ignore", "identifier", "answer")]
    answer = next((name for name in others if settings.get(name) == "answer"), None)
    named = [name for name in others if settings.get(name) == "identifier"]
    named += [name for name in others if name not in settings and NAMED_ID.search(name)]
    doubts = []
    # Numbers that are not named as an identifier are only tried at the left, and fractions never.
    unnamed = [name for name in others[:2] if _first_cell(source, name).isdigit()]
    unnamed += [name for name in others if not starts_with_number(source, name)]
    for name in dict.fromkeys(named + unnamed):
        examples = _grouped(source, name, tags, is_named=name in named)
        if examples is None:
            continue
        compared = [other for other in features if other != name]
        differing = _differing(source, compared, examples)
        is_identifier = name in named or (
            name not in settings and _is_identifier(source.take(examples.first_rows), name)
        )
        flags = [other for other in differing if are_flags(source.cells(other).distinct)]
        if examples.is_grid and (is_identifier or (len(differing) <= 1 and len(compared) > len(differing))):
            return _with_notice(source, examples._replace(answer=answer or _answer_in(examples, differing, flags)))
        start = f"rows repeat {name!r} with different tags, but were read as separate examples"
        if not differing and (is_identifier or answer):
            return _with_notice(source, examples._replace(answer=answer))
        if not differing:
            doubts.append(warning(start, f"if it names the example, {how_to_read(name, 'identifier')}"))
        elif name in named and len(differing) == 1 and flags and len(compared) > 1:
            raise _which_answer(examples, "with different tags", flags)
        elif name in named and len(differing) == 1 and len(compared) > 1:
            remedy = f"to make them one, {how_to_read(differing[0], 'ignore')}"
            doubts.append(warning(f"{start}, since {differing[0]!r} differs", remedy))
    if answer:
        remedy = how_to_read("NAME", "identifier")
        raise InputError(f"{answer!r} is the answer, but no column names the example that a row asks about; {remedy}")
    source.notices.extend(doubts[:1])
    return None


def _answer_in(examples: Examples, differing: list[str], flags: list[str]) -> str:
    """Where every example has a row for every tag, the tags alone say nothing."""
    if len(differing) == 1 and flags:
        return flags[0]
    raise _which_answer(examples, "once for every tag", flags or differing)


def _which_answer(examples: Examples, how: str, candidates: list[str]) -> InputError:
    name = candidates[0] if candidates else "NAME"
    return InputError(
        f"rows repeat {examples.column!r} {how}, and it is not plain which of the tags apply. "
        f"If a column says so with yes or no, {how_to_read(name, 'answer')}; "
        f"any other column that differs among an example's rows needs {option('columns', {name: 'ignore'})}"
    )


def _with_notice(source: Source, examples: Examples) -> Examples:
    text = f"rows that repeat {examples.column!r} and all features, with one tag each, were read as one example"
    if examples.answer:
        text += f", with the tags that {examples.answer!r} says yes to"
    source.notices.append(note(f"{text}: {len(source):,} rows gave {len(examples.first_rows):,} examples"))
    return examples


def starts_with_number(source: Source, name: str) -> bool:
    """Whether the first cell is a number or a date: a quick way to pass over long columns of them."""
    return bool(_NUMBER_OR_DATE.fullmatch(_first_cell(source, name)))


def _first_cell(source: Source, name: str) -> str:
    if name in source.written:
        return source.written[name].cell(0)
    return source.as_table([name]).take(np.arange(1)).strings(0)[0]


def _column_settings(source: Source, options: ReadingOptions) -> dict[str, str]:
    """The kinds that the format, the training file or the user has given, under the source's names."""
    given = dict(source.settings)
    if trained := (options.labels or {}).get("example_column"):
        given[trained] = "identifier"
    if trained := (options.labels or {}).get("answer_column"):
        given[trained] = "answer"
    given |= options.columns
    found = zip(match_names(list(given), source.names), given.values(), strict=True)
    return {source.names[index]: setting for index, setting in found if index is not None}


def _grouped(source: Source, name: str, tags: Tags, is_named: bool) -> Examples | None:
    """The rows by their value in a column, if rows with the same value have different tags."""
    codes, is_blank = _codes(source, name)
    n_values = np.count_nonzero(np.bincount(codes))
    is_category = n_values * _MOST_ROWS_OF_EXAMPLE < len(source)
    n_tags = np.count_nonzero(np.bincount(tags.cells))
    may_be_grid = (
        n_values * n_tags == len(source)
        and n_values > 1
        and all(tags.of_cell[cell] for cell in set(tags.cells.tolist()))
    )
    if n_values == len(source) or (is_category and not is_named and not may_be_grid):
        return None
    rows = np.arange(len(source))
    codes = np.where(is_blank, codes.max() + 1 + rows, codes)  # A blank identifies nothing.
    _, first_rows, groups = np.unique(codes, return_index=True, return_inverse=True)
    n_pairs = len(np.unique(groups * len(tags.of_cell) + tags.cells))
    n_repeats = len(source) - n_pairs
    if n_pairs == len(first_rows) or n_repeats > _SLIPS * len(source):
        return None
    first_rows, of_row = np.unique(first_rows[groups], return_inverse=True)
    return Examples(name, of_row, first_rows, is_grid=bool(may_be_grid and not n_repeats))


def _codes(source: Source, name: str) -> tuple[np.ndarray, np.ndarray]:
    """For each row, a number that equal cells share, and whether the cell is blank."""
    feature = source.declared_feature(name)
    if name not in source.written and feature and feature.kind != "text":
        table = source.as_table([name])
        return table.codes(0), np.isnan(table.column(0))
    cells = source.cells(name)
    _, canonical = factorize(cells.distinct)  # Equal cells may be held twice.
    return canonical.astype(np.int64)[cells.codes], (cells.distinct == "")[cells.codes]


def _differing(source: Source, columns: Sequence[str], examples: Examples) -> list[str]:
    """The first three columns that vary within an example, other than those that only number the rows."""
    found = []
    for name in columns:
        codes, _ = _codes(source, name)
        if (codes == codes[examples.first_rows][examples.of_row]).all():
            continue
        if np.bincount(codes).max() > 1 or not _is_identifier(source, name):
            found.append(name)
        if len(found) == 3:
            break
    return found


def _is_identifier(source: Source, name: str) -> bool:
    _, table = type_leniently(replace(source, notices=[]), [name], {})
    return unusable_columns(table).get(name) == IDENTIFIER
