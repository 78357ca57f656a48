"""Columns of numbers with several units, such as "90 min" and "2 Seasons"."""

from collections import Counter
from collections.abc import Iterable, Sequence

CURRENCIES = set("$€£¥")
PLURAL_ENDINGS = ("s", "es", "e", "n", "en")
_MOST_UNITS = 5

# Units that convert into each other. Spellings of one share a word.
_QUANTITIES = {
    "mass": "mg g/gram kg/kilo/kilogram t/ton/tonne lb/pound oz/ounce",
    "length": "mm cm m/meter/metre km/kilometer/kilometre in/inch ft/foot/feet yd/yard mi/mile",
    "time": "ms s/sec/second min/minute h/hr/hour d/day wk/week mo/month y/yr/year",
    "volume": "ml cl dl l/liter/litre gal/gallon",
    "data": "b/byte kb mb gb tb kib mib gib tib",
    "temperature": "°c °f",
    "frequency": "hz khz mhz ghz",
    "power": "w/watt kw mw hp",
    "energy": "wh kwh mwh kj kcal",
    "money": "usd/dollar eur/euro gbp chf jpy cent",
}
# Each spelling's quantity and first spelling.
KNOWN_UNITS = {
    spelling: (quantity, unit.partition("/")[0])
    for quantity, units in _QUANTITIES.items()
    for unit in units.split()
    for spelling in unit.split("/")
}


def _known(unit: str) -> tuple[str, str] | None:
    unit = unit.casefold()
    singulars = [unit.removesuffix(ending) for ending in ("s", "es") if len(unit) > 2]
    return next((KNOWN_UNITS[form] for form in (unit, *singulars) if form in KNOWN_UNITS), None)


def is_same_unit(one: str, other: str) -> bool:
    """Whether two words are spellings of one unit, or its singular and plural.

    >>> is_same_unit("Season", "seasons"), is_same_unit("hrs", "h"), is_same_unit("m", "ms")
    (True, True, False)
    """
    if _known(one) and _known(other):
        return _known(one) == _known(other)
    shorter, longer = sorted((one.casefold(), other.casefold()), key=len)
    plurals = [shorter + ending for ending in PLURAL_ENDINGS] + [shorter.removesuffix("y") + "ies"]
    return longer == shorter or (len(shorter) > 1 and longer in plurals)


def convertible(units: Sequence[str]) -> list[str]:
    """Those of the units that measure the same quantity as another."""
    quantities = {unit: known[0] for unit in units if (known := _known(unit))}
    counts = Counter(quantities.values())
    return [unit for unit, quantity in quantities.items() if counts[quantity] > 1]


def is_known(unit: str) -> bool:
    return _known(unit) is not None


def usual_units(units: Iterable[str]) -> list[str]:
    """Each unit in its commonest spelling; none if the words are rather names, as in "1 low", "2 high"."""
    counts = Counter(unit for unit in units if unit)
    usual: list[str] = []
    for unit in sorted(counts, key=lambda unit: (-counts[unit], unit)):
        if not any(is_same_unit(unit, other) for other in usual):
            usual.append(unit)
        if len(usual) > _MOST_UNITS:
            return []
    return usual if len(usual) == 1 or counts.total() >= 2 * len(usual) else []
