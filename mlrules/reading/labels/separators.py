"""Telling from a whole column what stands between its tags."""

import re
from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from mlrules.base.notices import Notice, note
from mlrules.reading.cells.items import any_of, bracketed_spans, quoted_spans, split_outside, unquoted
from mlrules.reading.labels.words import how_to_divide

_STRONG_MARKS = ";；؛|｜\n\t"
_COMMAS = ",，،"
_ENUMERATION_COMMA = "、"
_PATTERNS = {
    " ": r"\s+",
    "#": r"#(?=[^#])",  # So that C# keeps its sign, also in C##Java.
}
_SHARP_LANGUAGE = re.compile(r"\b[cf]#[-\s.,;|/]", re.IGNORECASE)
_HASHTAGS = re.compile(r"#[^\s#,;|]+(\s*#[^\s#,;|]+)*")
_JOINING_WORDS = {"and", "or", "of", "the", "for", "to", "in", "not", "&", "+", "-", "/", ">", "und", "et", "de"}


@dataclass(frozen=True)
class Divider:
    """What divides the tags of a cell that is no list. With neither field, the cell is one tag."""

    separator: str = ""
    marks: str = ""  # Each of these characters divides.

    @classmethod
    def of_setting(cls, setting: Mapping[str, Any]) -> "Divider | None":
        if "tag_separator" in setting or "tag_marks" in setting:
            return cls(setting.get("tag_separator", ""), setting.get("tag_marks", ""))
        return None

    def as_setting(self) -> dict[str, str]:
        return {"tag_separator": self.separator} if self.separator else {"tag_marks": self.marks}

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        if self.separator:
            return re.compile(_PATTERNS.get(self.separator, re.escape(self.separator)))
        return any_of(self.marks)

    def split(self, cell: str) -> list[str]:
        """Nothing divides inside brackets or quotes."""
        parts = split_outside(cell, self._pattern, quoted_spans(cell) + bracketed_spans(cell))
        if '"' in cell or "'" in cell:
            return [tag for part in parts if (tag := unquoted(part).strip())]
        return parts


def find_divider(cells: Collection[str], column: str, notices: list[Notice]) -> Divider:
    """From the distinct cells of a column that are no lists."""
    marks = _STRONG_MARKS + _COMMAS + _ENUMERATION_COMMA
    outlines = [re.sub(r"\([^()]*\)", "", cell) if "(" in cell else cell for cell in cells]
    n_strong, n_commas, n_enumerating, n_marked = (
        sum(1 for _ in filter(any_of(group).search, outlines))
        for group in (_STRONG_MARKS, _COMMAS, _ENUMERATION_COMMA, marks)
    )
    if separator := _unusual_separator(cells, has_marks=n_marked > 0):
        name = "spaces" if separator == " " else repr(separator)
        notices.append(note(f"in column {column!r}, tags were divided at {name}; if that is wrong, {how_to_divide()}"))
        return Divider(separator)
    # A comma is part of a tag if most cells with several tags are divided by something else.
    if n_strong and n_strong >= max(n_commas, n_enumerating):
        if n_commas:
            used = "".join(mark for mark in _STRONG_MARKS if any(mark in cell for cell in outlines))
            notices.append(
                note(f"in column {column!r}, tags are divided by {used!r}, so a comma counts as part of a tag")
            )
        return Divider(marks=_STRONG_MARKS)
    if n_enumerating and n_commas > n_enumerating:
        notices.append(note(f"in column {column!r}, tags are divided by commas, so '、' counts as part of a tag"))
        return Divider(marks=_STRONG_MARKS + _COMMAS)
    return Divider(marks=marks)


def _unusual_separator(cells: Collection[str], has_marks: bool) -> str:
    """A space or #, where the evidence for it is plain. Both are more often part of a tag."""
    if any("#" in cell[1:] for cell in cells):
        if all(map(_HASHTAGS.fullmatch, cells)):
            return " " if any(" " in cell for cell in cells) else "#"
        if not any(map(_SHARP_LANGUAGE.search, cells)) and _Parts(cells, "#").are_tags_between_signs():
            return "#"
    if not has_marks and any(" " in cell for cell in cells) and _Parts(cells, " ").are_tags_between_spaces():
        return " "
    return ""


class _Parts:
    """How the parts of a column's distinct cells would behave, if a separator divided them."""

    def __init__(self, cells: Collection[str], separator: str) -> None:
        divider = Divider(separator)
        self.cells = {tuple(divider.split(cell.casefold())) for cell in cells}
        self.combinations = [parts for parts in self.cells if len(parts) > 1]
        self.combined = Counter(part for parts in self.combinations for part in set(parts))
        self.alone = {parts[0] for parts in self.cells if len(parts) == 1}
        # In phrases such as "red oak", a word is either the last or not. A tag can be both.
        last = {parts[-1] for parts in self.combinations}
        self.movable = last.intersection(part for parts in self.combinations for part in parts[:-1])

    def share(self, parts: Collection[str]) -> float:
        """The share of the combined parts that are among `parts`."""
        return len(self.combined.keys() & parts) / max(len(self.combined), 1)

    def are_tags_between_signs(self) -> bool:
        recurring = self.alone.union(part for part, count in self.combined.items() if count > 1)
        return self.share(self.alone) >= 0.6 or (bool(self.movable) and self.share(recurring) >= 0.6)

    def are_tags_between_spaces(self) -> bool:
        n_parts = len(self.combined)
        if len(self.combinations) < 3 or (self.combined.keys() - self.alone) & _JOINING_WORDS:
            return False
        if self.share(self.alone) >= 0.75:
            return len(self.combinations) >= min(n_parts, 6)
        lengths = {len(parts) for parts in self.cells}
        return len(self.cells) >= 2 * n_parts and len(lengths) >= 3 and self.share(self.movable) >= 0.3
