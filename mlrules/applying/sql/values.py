"""Cells as numbers, dates and categories, in SQL.

Each is read from its text, so the type that a database gave the column does not matter. Of the forms that mlrules
reads in files, the usual ones are read alike, and the others stop the query.
"""

import math
from collections.abc import Sequence
from contextlib import suppress

from mlrules.applying.sql.dialects import Dialect
from mlrules.applying.sql.folding import SPACES, Folding, escaped
from mlrules.applying.sql.query import Query, case
from mlrules.data.matching import by_truth
from mlrules.data.names import NO, YES, fold, match_names
from mlrules.data.schema import Column
from mlrules.reading.cells import MISSING, MISSING_AMONG_NUMBERS
from mlrules.reading.units import KNOWN_UNITS, PLURAL_ENDINGS, is_same_unit

# Digits in groups come first, as DuckDB takes the first choice that fits.
_DIGITS = {
    "": "(?:[0-9]+[.]?[0-9]*|[.][0-9]+)",
    "decimal_point": "(?:[1-9][0-9]{0,2}(?:,[0-9]{3})+(?:[.][0-9]*)?|[0-9]+[.]?[0-9]*|[.][0-9]+)",
    "decimal_comma": "(?:[1-9][0-9]{0,2}(?:[.][0-9]{3})+,[0-9]*|[0-9]+,?[0-9]*|,[0-9]+)",
}
_DAY = "[0-9]{4}-[0-9][0-9]?-[0-9][0-9]?"
_TIME = "[T ][0-9][0-9]?:[0-9]{2}(?::[0-9]{2}(?:[.][0-9]{1,6})?)?"


def cleaned(query: Query, name: str, given: str) -> str:
    """As `cells.clean`, with an empty text for NULL."""
    dialect = query.dialect
    text = dialect.nfc(f"coalesce({dialect.as_text(given)}, '')")
    invisible = dialect.literal("\u200b\ufeff")
    return query.add("cells", name, f"trim(trim({text}, {dialect.literal(SPACES)}), {invisible})", "cell")


def _when_blank(dialect: Dialect, cell: str) -> str:
    marks, words = dialect.literals(sorted(MISSING)), dialect.literals(sorted(MISSING_AMONG_NUMBERS))
    return f"WHEN {cell} IN ({marks})\n      OR lower({cell}) IN ({words}) THEN NULL"


def number_of(dialect: Dialect, column: Column, given: str, cell: str, other_units: Sequence[str]) -> str:
    """`other_units` are those of the other parts of a column with several."""
    name = column.part_of or column.name
    if column.unit or column.style == "decimal_comma":
        dialect.require_patterns(f"read the numbers of column {name!r}, with their unit or decimal comma")
    branches = [_when_blank(dialect, cell)]
    if dialect.has_patterns:
        number = f"{_DIGITS[column.style]}(?:[eE][-+]?[0-9]+)?"
        pattern = _with_unit(dialect, number, column.unit, is_needed=bool(column.part_of))
        digits = dialect.replace(cell, f"^([-+]?)[$€£¥]? ?({number}).*$", r"\1\2") if column.unit else cell
        if column.style == "decimal_comma":
            digits = f"replace(replace({digits}, '.', ''), ',', '.')"
        elif column.style:
            digits = f"replace({digits}, ',', '')"
        branches.append(f"WHEN {dialect.matches(f'lower({cell})', pattern)} THEN {digits}")
        for unit in other_units:
            pattern = _with_unit(dialect, "[0-9][0-9.,]*", unit, is_needed=True)
            branches.append(f"WHEN {dialect.matches(f'lower({cell})', pattern)} THEN NULL")
    else:
        # SQLite's text of a number has too few digits. Its CAST makes a number of any text, but comparing does not.
        branches.insert(0, f"WHEN {dialect.has_type(given, 'number')} THEN {given}")
        branches.append(f"WHEN CAST({cell} AS REAL) = +{cell} THEN {cell}")
    return f"CAST({case([*branches, f'ELSE {dialect.stop(name, cell)}'])} AS {dialect.double})"


def _with_unit(dialect: Dialect, number: str, unit: str, is_needed: bool) -> str:
    """The pattern of a whole cell in lower case."""
    if not unit:
        return f"^[-+]?{number}$"
    written = f"(?:{'|'.join(escaped(dialect, spelling) for spelling in _spellings(unit))})"
    before = f"(?:{written} ?)?" if unit in "$€£¥" else ""
    after = f"(?:[ \u00a0\u202f]?{written}[.]?)"
    return f"^[-+]?{before}{number}{after}{'' if is_needed else '?'}$"


def _spellings(unit: str) -> list[str]:
    lower = unit.lower()
    stems = {*KNOWN_UNITS, *(lower[:end] for end in range(1, len(lower) + 1))}
    candidates = {stem + ending for stem in stems for ending in ("", "y", "ies", *PLURAL_ENDINGS)}
    # PostgreSQL is told to lower only ASCII.
    as_lowered = unit.encode().lower().decode()
    return sorted({as_lowered, *(spelling for spelling in candidates if is_same_unit(unit, spelling))})


def seconds_of(query: Query, column: Column, cell: str) -> str:
    """A date as seconds since 1970, in UTC if it has a zone."""
    dialect = query.dialect
    if column.style:
        dialect.require_patterns(f"read the dates of column {column.name!r}, which do not begin with the year")
    stop = f"ELSE CAST({dialect.stop(column.name, cell)} AS {dialect.double})"
    if not dialect.has_patterns:
        # strftime rounds to milliseconds, so it gets only the whole seconds.
        whole = f"strftime('%s', substr({cell}, 1, 19) || ltrim(substr({cell}, 20), '.0123456789'))"
        fraction = f"CASE substr({cell}, 20, 1) WHEN '.' THEN CAST(substr({cell}, 20) AS REAL) ELSE 0.0 END"
        is_date = f"{cell} GLOB '[0-9][0-9][0-9][0-9]-*' AND {whole} IS NOT NULL"
        return case([_when_blank(dialect, cell), f"WHEN {is_date} THEN {whole} + {fraction}", stop])
    text = query.add("parts", column.name, _year_first(dialect, column, cell))
    moments = {
        f"^{_DAY}(?:{_TIME})?$": f"CAST({text} AS TIMESTAMP)",
        f"^{_DAY}{_TIME}(?:Z|[-+][0-9]{{2}}(?::?[0-9]{{2}})?)$": f"CAST({text} AS TIMESTAMPTZ)",
        "^[A-Za-z]{3,9} [0-9][0-9]?, [0-9]{4}$": dialect.date_with_month_name(text),
    }
    branches = [_when_blank(dialect, cell)]
    for pattern, moment in moments.items():
        branches.append(
            f"WHEN {dialect.matches(text, pattern)} THEN CAST(extract(epoch FROM {moment}) AS {dialect.double})"
        )
    return case([*branches, stop])


def _year_first(dialect: Dialect, column: Column, cell: str) -> str:
    short, year = "([0-9][0-9]?)", "([0-9]{4})"
    text = dialect.replace(cell, f"^{year}[/.]{short}[/.]{short}", r"\1-\2-\3")
    text = dialect.replace(text, f"^{short}[.]{short}[.]{year}", r"\3-\2-\1")
    if not column.style:
        return text
    order = r"\3-\2-\1" if column.style == "day_first" else r"\3-\1-\2"
    return dialect.replace(text, f"^{short}[-/]{short}[-/]{year}", order)


def spellings_of_categories(categories: Sequence[str]) -> dict[str, str]:
    """For each folded spelling that leaves no doubt, its category."""
    spellings = _by_folded(categories, categories)
    for word, position in by_truth(sorted(YES | NO), categories).items():
        spellings[word] = categories[position]
    return spellings


def _by_folded(spellings: Sequence[str], categories: Sequence[str]) -> dict[str, str]:
    folded = list(dict.fromkeys(map(fold, spellings)))
    # With a tab in front none is spelled exactly so, and only an undoubted loose match counts.
    positions = match_names([f"\t{spelling}" for spelling in folded], spellings, exclusive=False)
    return {key: categories[at] for key, at in zip(folded, positions, strict=True) if at is not None}


def category_of(folding: Folding, name: str, categories: Sequence[str], given: str, cell: str) -> str:
    """As `matching._positions`: the category itself, a loose spelling of it, or one but for a last period."""
    dialect = folding.dialect
    folded = folding.fold(name, cell)
    bare_categories = [category.removesuffix(".") for category in categories]
    by_bare = _by_folded(bare_categories, categories)
    doubtful = {
        bare: category for bare, category in zip(bare_categories, categories, strict=True) if fold(bare) not in by_bare
    }
    if not dialect.has_patterns and not "".join(doubtful).isascii():
        raise dialect.refusal(f"it cannot tell apart the like categories of column {name!r}; use duckdb or postgres")
    branches = [f"WHEN {cell} IN ({dialect.literals(sorted(MISSING.difference(categories) | {''}))}) THEN NULL"]
    if categories:
        branches.append(f"WHEN {cell} IN ({dialect.literals(categories)}) THEN {cell}")
    branches += _when_typed(dialect, categories, given, cell)
    bare = f"CASE WHEN {cell} LIKE '%.' THEN substr({cell}, 1, length({cell}) - 1) ELSE {cell} END"
    bare_folded = f"CASE WHEN {cell} LIKE '%.' THEN rtrim(substr({folded}, 1, length({folded}) - 1)) ELSE {folded} END"
    attempts = [
        (folded, {folding.comparable(key): value for key, value in spellings_of_categories(categories).items()}),
        (bare, doubtful),
        (bare_folded, {folding.comparable(key): value for key, value in by_bare.items()}),
    ]
    choices = [_choice(dialect, subject, meanings) for subject, meanings in attempts if meanings]
    if choices:
        branches.append("ELSE coalesce(" + ",\n      ".join([*choices, "NULL"]) + ")")
    return case(branches)


def _when_typed(dialect: Dialect, categories: Sequence[str], given: str, cell: str) -> list[str]:
    """In loading a file, a database may have made true of the category "yes", and 1.5 of "1.50"."""
    by_number: dict[float, list[str]] = {}
    for category in categories:
        with suppress(ValueError):
            by_number.setdefault(float(category), []).append(category)
    choices = []
    for number, alike in by_number.items():
        if len(alike) == 1 and math.isfinite(number):
            choices.append(f"WHEN {dialect.number(number)} THEN {dialect.literal(alike[0])}")
    branches = []
    if choices:
        choice = f"CASE CAST({cell} AS {dialect.double}) {' '.join(choices)} END"
        branches.append(f"WHEN {dialect.has_type(given, 'number')} THEN {choice}")
    for truth, words in (("true", YES), ("false", NO)):
        alike = [category for category in categories if fold(category) in words]
        if len(alike) == 1:
            branches.append(
                f"WHEN {dialect.has_type(given, 'truth')} AND {cell} = '{truth}' THEN {dialect.literal(alike[0])}"
            )
    return branches


def _choice(dialect: Dialect, subject: str, meanings: dict[str, str]) -> str:
    branches = [f"WHEN {dialect.literal(key)} THEN {dialect.literal(value)}" for key, value in meanings.items()]
    return f"CASE {subject} {' '.join(branches)} END"
