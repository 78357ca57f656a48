"""What the cells of labels say, and how messages about labels put their remedies."""

import re
from collections.abc import Collection, Sequence

import numpy as np

from mlrules.base.errors import InputError, listing
from mlrules.base.notices import Notice, note
from mlrules.base.remedies import how_to, option
from mlrules.data.names import NO, YES, fold

TICKED = YES | {"+1", "checked", "selected", "ticked", "☑", "☒", "✅"}
UNTICKED = NO | {"-1", "unchecked", "not checked", "unselected", "not selected", "unticked", "☐"}
FLAGS = TICKED | UNTICKED
NO_TAGS = {"-", "--", "–", "—", "n/a", "#n/a", "<na>", "null", "(null)", "none", "nan", "\\n"}
MOST_FLAG_SPELLINGS = 20  # Of one yes and one no, as 1, 1.0 and 1.00 are. More are not worth a look.
_BITS = {"0", "1", "true", "false"}


def word_of(cell: str) -> str:
    """The form in which a cell is looked up among the flags."""
    return re.sub(r"^([-+]?[01])[.,]0*$", r"\1", fold(cell).replace("−", "-"))


def are_flags(cells: Collection[str]) -> bool:
    """Whether these distinct cells are one word for yes and at most one for no, beside blanks."""
    if len(cells) > MOST_FLAG_SPELLINGS:
        return False
    words = {word_of(cell) for cell in cells} - {""}
    return words <= FLAGS and len(words & TICKED) == 1 and len(words & UNTICKED) <= 1


def refuse_vectors(column: str, cells: Collection[str]) -> None:
    """Refuse distinct cells such as [1, 0, 0] or 0101, which would give the tags 0 and 1."""
    vectors = []
    for cell in cells:
        inside = re.sub(r"^\w*[(\[{]+|[)\]}]+(,\s*dtype=.*)?$", "", cell)
        if not inside or fold(cell) in NO_TAGS:
            continue
        is_run = bool(re.fullmatch("[01]+", inside))
        items = list(inside) if is_run else re.split(r"[\s,;|]+", inside.strip())
        if not all(word_of(item.strip("'\"")) in _BITS for item in items):
            return
        vectors.append((cell, is_run, len(items)))
    lengths = {length for _, _, length in vectors}
    if all(is_run for _, is_run, _ in vectors):  # 10 and 11 may well be the numbers of tags.
        are_vectors = len(lengths) == 1 and min(lengths) > 1 and any(cell[0] == "0" for cell, _, _ in vectors)
    else:  # And so may 0 and 1, in lists of one or both.
        are_vectors = lengths != {1, 2}
    if are_vectors:
        raise InputError(
            f"column {column!r} holds 0/1 vectors such as {excerpt(vectors[0][0])}, which do not name their labels; "
            "write the tags' names instead, or give each label a 0/1 column"
        )


def excerpt(cell: str) -> str:
    """A cell or its start, in quotes."""
    return repr(cell if len(cell) <= 50 else cell[:47] + "...")


def how_to_divide(separator: str | None = None) -> str:
    return how_to("tag_separator", separator)


def frequent_labels(
    names: Sequence[str], counts: np.ndarray, min_rows: int, notices: list[Notice], rows: str = "rows"
) -> np.ndarray:
    """The positions of the labels that at least `min_rows` rows have. The others get a notice."""
    is_kept = counts >= min_rows
    if not is_kept.any():
        raise InputError(
            f"no label is in {min_rows} {rows}, and the commonest is in {counts.max()}; "
            f"lower {option('min_label_rows')}"
        )
    if rare := [names[index] for index in np.flatnonzero(~is_kept).tolist()]:
        notices.append(
            note(f"labels in fewer than {min_rows} {rows} were left out, {len(rare)} of {len(names)}: {listing(rare)}")
        )
    return np.flatnonzero(is_kept)
