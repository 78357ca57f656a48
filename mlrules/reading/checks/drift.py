"""Noting what the training rows are like in each column, and telling when new rows are unlike them."""

from collections.abc import Collection, Iterator, Mapping, Sequence

import numpy as np
from msgspec.structs import replace
from scipy.special import bdtrc

from mlrules.base.notices import Notice, warning
from mlrules.data.matching import is_anonymous
from mlrules.data.needs import needs_of
from mlrules.data.schema import Column, Profile, Schema, rounded_outwards
from mlrules.data.table import Table
from mlrules.reading.cells.written import MISSING

_MOST_COLUMNS = 2000  # A wider table gets no profiles, which would outweigh its model.
_SAMPLE_ROWS = 500
_MANY_ROWS = 20  # Fewer new rows may all be outliers, so they are held against the extremes.
_CHANCE = 1e-4  # What is likelier than this in rows like the training rows gets no warning.
_LEAST_BLANK = 0.005  # Any column may have a blank now and then.
_ROWS_TO_TELL = 20  # So many new rows must be expected to have a tested value, before their lack counts.


def sample_rows(n_rows: int, most: int = _SAMPLE_ROWS) -> np.ndarray:
    """All rows of a small table, and of a large one always the same few."""
    if n_rows <= most:
        return np.arange(n_rows)
    return np.sort(np.random.default_rng(0).choice(n_rows, most, replace=False))


class Draw:
    """A sample of rows that come in runs. It is the same wherever the runs are cut."""

    def __init__(self) -> None:
        self._rng = np.random.default_rng(0)
        self._lots = np.zeros(0)  # Of the rows in the sample, which are the lowest so far.

    def offer(self, n_rows: int) -> tuple[np.ndarray, np.ndarray]:
        """The positions of the sample's rows that stay in it, and of the new rows that enter."""
        n_held = len(self._lots)
        lots = np.concatenate([self._lots, self._rng.random(n_rows)])
        kept = np.sort(np.argpartition(lots, min(_SAMPLE_ROWS, len(lots)) - 1)[:_SAMPLE_ROWS])
        self._lots = lots[kept]
        return kept[kept < n_held], kept[kept >= n_held] - n_held


def _sampled_values(table: Table, positions: Sequence[int]) -> np.ndarray:
    rows = sample_rows(len(table))
    if table.is_sparse:
        return table.X[rows][:, positions].toarray()
    return table.X[np.ix_(rows, np.array(positions, np.intp))]


def with_profiles(
    schema: Schema,
    table: Table,
    texts: Mapping[str, np.ndarray],
    used: Collection[int],
    tested: Mapping[int, Collection[int]],
) -> Schema:
    """The schema with a profile of each column that the `used` features come from.

    `table` has words in place of the `texts`. `tested` has the categories that the model names, by feature.
    """
    if len(schema.columns) > _MOST_COLUMNS or not len(table):
        return schema
    profiles = _number_profiles(table, used)
    for index, categories in tested.items():
        feature = table.features[index]
        if not feature.word and not is_anonymous(feature.values) and len(categories) < len(feature.values):
            codes = table.column(index)
            share = _share(np.isin(codes[~np.isnan(codes)], list(categories)))
            profiles[feature.name] = replace(profiles[feature.name], tested=share)
    for name, words in needs_of(table.features, used).words.items():
        is_filled = _is_filled(texts[name])
        profiles[name] = Profile(_share(~is_filled), _share(table.has_any(words)[is_filled]))
    for parts in _parts_by_column(schema).values():
        if (is_blank := _blank_in_all(table, parts)) is not None:
            profiles |= {part: replace(profiles[part], blank=_share(is_blank)) for part in parts if part in profiles}
    columns = tuple(replace(column, profile=profiles.get(column.name)) for column in schema.columns)
    return replace(schema, columns=columns)


def _share(is_chosen: np.ndarray) -> float:
    return round(float(is_chosen.mean()), 4) if len(is_chosen) else 0.0


def _is_filled(cells: np.ndarray) -> np.ndarray:
    return np.array([cell not in MISSING for cell in cells], bool)


def _number_profiles(table: Table, used: Collection[int]) -> dict[str, Profile]:
    """For the used features but words. Categories and dates get only their blanks: new dates are always later."""
    blanks = (table.count_missing() / len(table)).round(4).tolist()
    plain = [index for index in sorted(used) if not table.features[index].word]
    profiles = {table.names[index]: Profile(blanks[index]) for index in plain}
    numeric = [index for index in plain if table.features[index].kind == "numeric"]
    if not numeric:
        return profiles
    least, most = _extremes(table)
    ordered = np.sort(_sampled_values(table, numeric), axis=0)  # Blanks come last.
    n_filled = np.count_nonzero(~np.isnan(ordered), axis=0)
    n_outer = n_filled // 100  # The bulk lacks the outer hundredth at each end.
    columns = np.arange(len(numeric))
    bulk_low, bulk_high = ordered[n_outer, columns], ordered[n_filled - 1 - n_outer, columns]
    ends = np.column_stack([least[numeric], most[numeric], bulk_low, bulk_high])
    for position in np.flatnonzero(np.isfinite(ends).all(axis=1)).tolist():
        lowest, highest, low, high = ends[position].tolist()
        index = numeric[position]
        extremes, bulk = rounded_outwards(lowest, highest), rounded_outwards(low, high)
        has_bulk = low < high and bulk != extremes
        profiles[table.names[index]] = Profile(blanks[index], extremes=extremes, bulk=bulk if has_bulk else None)
    return profiles


def _extremes(table: Table) -> tuple[np.ndarray, np.ndarray]:
    """Each feature's least and greatest value, blanks aside."""
    if not table.is_sparse:
        return np.fmin.reduce(table.X, axis=0), np.fmax.reduce(table.X, axis=0)
    matrix = table.by_column
    sizes = np.diff(matrix.indptr)
    stored = np.flatnonzero(sizes)
    least = np.where(sizes < len(table), 0.0, np.nan)  # The zeros that are not stored count too.
    most = least.copy()
    least[stored] = np.fmin(least[stored], np.fmin.reduceat(matrix.data, matrix.indptr[stored]))
    most[stored] = np.fmax(most[stored], np.fmax.reduceat(matrix.data, matrix.indptr[stored]))
    return least, most


def _parts_by_column(schema: Schema) -> dict[str, list[str]]:
    """For each input column with several units, the features that it became."""
    parts: dict[str, list[str]] = {}
    for column in schema.columns:
        if column.part_of:
            parts.setdefault(column.part_of, []).append(column.name)
    return parts


def _blank_in_all(table: Table, names: Sequence[str]) -> np.ndarray | None:
    """The rows that have a value in none of these features; None if the table lacks one of them."""
    if not set(names).issubset(table.names):
        return None
    return np.all([np.isnan(table.column(table.names.index(name))) for name in names], axis=0)


def unlike_training(schema: Schema, given: Table, encoded: Table, used: Collection[int]) -> list[Notice]:
    """A warning for each column of the `used` features in which most new rows are unlike the training rows.

    `given` holds the columns as they were read, and `encoded` the model's features.
    """
    columns = {column.name: column for column in schema.columns if column.profile}
    if not columns or not len(encoded):
        return []
    if len(encoded) > _SAMPLE_ROWS:
        _, drawn = Draw().offer(len(encoded))
        given, encoded = given.take(drawn), encoded.take(drawn)
    needs = needs_of(encoded.features, used)
    plain = {index: columns[name] for index in needs.plain if (name := encoded.features[index].name) in columns}
    findings = dict(_unlike_values(plain, encoded))
    findings |= _blank_wholes(schema, plain.values(), given)
    for name, words in needs.words.items():
        if name in columns and name in given.texts:
            is_filled = _is_filled(given.texts[name])
            findings[name] = _too_blank(int((~is_filled).sum()), len(given), columns[name])
            if not findings[name] and len(given) >= _ROWS_TO_TELL:
                findings[name] = _too_unknown(encoded.has_any(words)[is_filled], columns[name])
    consequence = "the model uses it, so its predictions may be wrong"
    return [
        warning(f"is unlike the training rows: {finding}", consequence, column=name)
        for name, finding in findings.items()
        if finding
    ]


def _profile(column: Column) -> Profile:
    return column.profile or Profile()


def _too_blank(n_blank: int, n_rows: int, column: Column) -> str:
    """The finding, if most of the cells that would usually be filled are blank, and hardly by chance."""
    usual = _profile(column).blank
    if 2 * n_blank <= (1 + usual) * n_rows:
        return ""
    chance_of_so_many = bdtrc(n_blank - 1, n_rows, max(usual, _LEAST_BLANK))  # The binomial's upper tail.
    if chance_of_so_many > _CHANCE:
        return ""
    what = "blank or unknown" if column.kind == "nominal" and not column.has_others else "blank"
    return f"it is mostly {what} ({n_blank / n_rows:.0%} of the rows, against {usual:.0%} in training)"


def _blank_wholes(schema: Schema, used: Collection[Column], given: Table) -> dict[str, str]:
    """A column with several units is blank only where all its parts are."""
    findings = {}
    for name, column in {column.part_of: column for column in used if column.part_of}.items():
        is_blank = _blank_in_all(given, _parts_by_column(schema)[name])
        if is_blank is not None:
            findings[name] = _too_blank(int(is_blank.sum()), len(given), column)
    return findings


def _near_range(profile: Profile, n_rows: int) -> tuple[float, float]:
    """A number is far out if it misses the range by more than its width, or is under a tenth of its low end."""
    if profile.extremes is None:
        return -np.inf, np.inf
    low, high = profile.bulk if profile.bulk and n_rows >= _MANY_ROWS else profile.extremes
    width = high - low
    if not width:
        return -np.inf, np.inf
    if low > 0 and n_rows >= _MANY_ROWS:
        return max(low - width, low / 10), high + width
    return low - width, high + width


def _unlike_values(columns: Mapping[int, Column], encoded: Table) -> Iterator[tuple[str, str]]:
    """The findings on numbers, dates and categories, which `columns` lists by their position in `encoded`."""
    if not columns:
        return
    values = _sampled_values(encoded, list(columns))
    n_rows = len(values)
    n_filled = np.count_nonzero(~np.isnan(values), axis=0)
    ranges = [_near_range(_profile(column), n) for column, n in zip(columns.values(), n_filled.tolist(), strict=True)]
    lows, highs = np.array(ranges).T
    is_far = (values < lows) | (values > highs)
    is_mostly_far = 2 * is_far.sum(axis=0) > n_filled
    for position, column in enumerate(columns.values()):
        if is_mostly_far[position]:
            typical = np.median(values[is_far[:, position], position])
            least, most = _profile(column).extremes or (np.nan, np.nan)
            where = f"around {typical:g}, against {least:g} to {most:g} in training"
            yield column.name, f"its numbers are far out of range ({where}); check the unit"
        elif not column.part_of and (finding := _too_blank(n_rows - int(n_filled[position]), n_rows, column)):
            yield column.name, finding
        elif column.has_others:
            codes = values[:, position]
            yield column.name, _too_unknown(codes[~np.isnan(codes)] < len(column.categories), column)


def _too_unknown(is_tested: np.ndarray, column: Column) -> str:
    """The finding, if far fewer of the filled cells than usual have a value that the model names."""
    usual = _profile(column).tested
    n_expected = usual * len(is_tested)
    if n_expected < _ROWS_TO_TELL or 3 * is_tested.sum() >= n_expected:
        return ""
    noun, cause = {
        "text": ("words", "the language"),
        "list": ("items", "their spelling and separator"),
        "nominal": ("values", "their spelling"),
    }[column.kind]
    shares = f"{is_tested.mean():.0%} of the rows have one that the model tests, against {usual:.0%} in training"
    return f"it has mostly unknown {noun} ({shares}); check {cause}"
