"""Cells as numbers, dates and categories, in SQL.

A number or a date has one of the database's own types, or is text that its CAST reads. Other text stops the query.
"""

from collections.abc import Sequence

from mlrules.data.matching import as_number, match_categories
from mlrules.data.names import NO, YES, fold
from mlrules.data.schema import Column
from mlrules.export.sql.dialects import Dialect
from mlrules.export.sql.folding import Folding
from mlrules.export.sql.query import Query, case
from mlrules.reading.cells.dates import COUNTS, SECONDS_A_DAY, SERIAL_OF_1970
from mlrules.reading.cells.units import CURRENCIES, KNOWN_UNITS, PLURAL_ENDINGS, is_same_unit
from mlrules.reading.cells.written import MISSING

_BLANKS = "'', '?', 'na', 'n/a', 'nan', 'null'"
_DAY = "[0-9]{4}-[0-9]{2}-[0-9]{2}"
_TIME = "[T ][0-9]{2}:[0-9]{2}(?::[0-9]{2}(?:[.][0-9]{1,6})?)?"
_ZONE = "(?:Z|[-+][0-9]{2}(?::?[0-9]{2})?)"


def _when_blank(cell: str) -> str:
    return f"WHEN lower({cell}) IN ({_BLANKS}) THEN NULL"


def number_of(dialect: Dialect, column: Column, given: str, cell: str, other_units: Sequence[str] = ()) -> str:
    """`other_units` are those of the other parts of a column with several."""
    name = column.input_name
    stop = dialect.stop(name, cell)
    branches = [_when_blank(cell)]
    if column.style == "decimal_comma":  # CAST would take the point of 1.234 for a decimal mark.
        branches.append(f"WHEN {cell} LIKE '%.%' AND NOT {dialect.has_type(given, 'number')} THEN {stop}")
    needs_unit = bool(column.part_of) or column.unit == "%"
    if needs_unit:
        dialect.require_patterns(f"read the numbers of column {name!r} with their unit")
    if not dialect.has_patterns:
        # SQLite's text of a number has too few digits. Its CAST makes a number of any text, but comparing does not.
        branches.insert(0, f"WHEN {dialect.has_type(given, 'number')} THEN {given}")
        branches += [f"WHEN CAST({cell} AS REAL) = +{cell} THEN {cell}", f"WHEN {cell} IS NOT NULL THEN {stop}"]
        return f"CAST({case(branches)} AS {dialect.double})"
    for unit in filter(None, [column.unit, *other_units]):
        pattern, lowered = _unit_pattern(dialect, unit), f"lower({cell})"
        value = (
            dialect.replace(lowered, pattern, "" if unit in CURRENCIES else r"\1") if unit == column.unit else "NULL"
        )
        branches.append(f"WHEN {dialect.matches(lowered, pattern)}\n      THEN {value}")
    branches.append(f"WHEN {cell} IS NOT NULL THEN {stop}" if needs_unit else f"ELSE {cell}")
    return f"CAST({case(branches)} AS {dialect.double})"


def _unit_pattern(dialect: Dialect, unit: str) -> str:
    """For the unit at the end of a cell in lower case, or a currency at either end."""
    if unit in CURRENCIES:
        return f" ?{dialect.escaped(unit)} ?"
    lower = unit.lower()
    stems = {*KNOWN_UNITS, *(lower[:end] for end in range(1, len(lower) + 1))}
    candidates = {stem + ending for stem in stems for ending in ("", "y", "ies", *PLURAL_ENDINGS)}
    as_lowered = lower if dialect.lowers_all else unit.encode().lower().decode()
    spellings = {as_lowered, *(spelling for spelling in candidates if is_same_unit(unit, spelling))}
    return f"([0-9.]) ?(?:{'|'.join(map(dialect.escaped, sorted(spellings)))})$"


def seconds_of(dialect: Dialect, column: Column, given: str, cell: str) -> str:
    """A date as seconds since 1970, in UTC if it has a zone. Text must be in ISO 8601, which no server misreads."""
    branches = [_when_blank(cell)]
    if dialect.has_patterns:
        for pattern, kind in ((f"^{_DAY}(?:{_TIME})?$", "TIMESTAMP"), (f"^{_DAY}{_TIME}{_ZONE}$", "TIMESTAMPTZ")):
            seconds = f"CAST(extract(epoch FROM CAST({cell} AS {kind})) AS {dialect.double})"
            branches.append(f"WHEN {dialect.matches(cell, pattern)}\n      THEN {seconds}")
    else:
        # strftime rounds to milliseconds, so it gets only the whole seconds.
        whole = f"strftime('%s', substr({cell}, 1, 19) || ltrim(substr({cell}, 20), '.0123456789'))"
        fraction = f"CASE substr({cell}, 20, 1) WHEN '.' THEN CAST(substr({cell}, 20) AS REAL) ELSE 0.0 END"
        is_date = f"{cell} GLOB '[0-9][0-9][0-9][0-9]-*'\n      AND {whole} IS NOT NULL"
        branches.append(f"WHEN {is_date}\n      THEN {whole}\n      + {fraction}")
    if column.style in COUNTS:
        number = number_of(dialect, Column(column.name), given, cell)
        branches += [f"WHEN {number} <= 0 THEN NULL", f"ELSE {_counted(dialect, column.style, number, cell)}"]
    else:
        branches.append(f"WHEN {cell} IS NOT NULL THEN CAST({dialect.stop(column.name, cell)} AS {dialect.double})")
    return case(branches)


def _counted(dialect: Dialect, style: str, number: str, cell: str) -> str:
    if style == "digits":
        day = f"substr({cell}, 1, 4) || '-' || substr({cell}, 5, 2) || '-' || substr({cell}, 7, 2)"
        seconds = f"extract(epoch FROM CAST({day} AS TIMESTAMP))" if dialect.has_patterns else f"strftime('%s', {day})"
        return f"CAST({seconds} AS {dialect.double})"
    return {
        "serial": f"({number} - {SERIAL_OF_1970}) * {SECONDS_A_DAY}",
        "seconds": number,
        "milliseconds": f"{number} / 1000",
    }[style]


def category_of(query: Query, column: Column, given: str, cell: str) -> str:
    """As `matching.match_categories`. Any other value gives an empty text, or NULL where it counts as missing."""
    dialect, categories = query.dialect, column.categories
    is_pair = not column.has_others and len(categories) == 2
    # Each spelling is put to Python's own matching, with a tab in front so that it is not taken for an exact one.
    spellings = [fold(category).removesuffix(".") + end for category in categories for end in ("", ".")]
    spellings += sorted(YES | NO) if is_pair else []
    matches = match_categories([f"\t{spelling}" for spelling in spellings], column.feature)
    loose: dict[int, list[str]] = {}
    for spelling, position in matches.items():
        if position is not None:
            loose.setdefault(position, []).append(spelling[1:])
    folding = Folding(dialect, [*categories, *(spelling for alike in loose.values() for spelling in alike)])
    folded = query.add("folded", column.name, f"trim({folding.folded(cell)})")
    branches = [
        f"WHEN {cell} IS NULL OR {cell} IN ({dialect.literals(sorted(MISSING.difference(categories)))}) THEN NULL"
    ]
    twins = [category for position, category in enumerate(categories) if fold(category) not in loose.get(position, ())]
    if exact := [category for category in categories if category in twins or not category.isascii()]:
        branches.append(f"WHEN {cell} IN ({dialect.literals(exact)}) THEN {cell}")
    if twins:  # Which of them another spelling stands for is more than the query can tell.
        spellings = sorted({fold(twin).removesuffix(".") + end for twin in twins for end in ("", ".")})
        branches.append(f"WHEN {folded} IN ({dialect.literals(spellings)}) THEN {dialect.stop(column.name, cell)}")
    for position, alike in loose.items():
        branches.append(f"WHEN {folded} IN ({dialect.literals(alike)}) THEN {dialect.literal(categories[position])}")
    branches += _when_typed(dialect, column, given, cell)
    if categories:
        branches.append(f"WHEN {folding.is_rare(cell)}\n      THEN {dialect.stop(column.name, cell)}")
    return case([*branches, f"WHEN {folded} <> '' THEN ''" if column.has_others else "ELSE NULL"])


def _when_typed(dialect: Dialect, column: Column, given: str, cell: str) -> list[str]:
    """In loading a file, a database may have made true of the category "yes", and 1.5 of "1.50"."""
    branches = []
    numbers = [as_number(category) for category in column.categories]
    choices = [
        f"WHEN {dialect.number(number)} THEN {dialect.literal(category)}"
        for number, category in zip(numbers, column.categories, strict=True)
        if number is not None and numbers.count(number) == 1
    ]
    if choices:
        if dialect.has_patterns:
            is_number = dialect.matches(cell, "^-?[0-9]+(?:[.][0-9]+)?$")
        else:
            is_number = f"CAST({cell} AS REAL) = +{cell} AND {cell} NOT GLOB '*[^0-9.-]*'"
        lines = "\n      ".join([*choices, "ELSE ''" if column.has_others else ""])
        branches.append(
            f"WHEN {is_number} AND length({cell}) <= 15 THEN CASE CAST({cell} AS {dialect.double})\n      {lines} END"
        )
    for truth, words in (("true", YES), ("false", NO)):
        alike = [category for category in column.categories if fold(category) in words]
        if len(alike) == 1 and dialect.has_patterns:
            is_truth = f"{dialect.has_type(given, 'truth')} AND {cell} = '{truth}'"
            branches.append(f"WHEN {is_truth} THEN {dialect.literal(alike[0])}")
    return branches
