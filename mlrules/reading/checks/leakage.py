"""Columns that sum up the labels, or decide one. They may have been filled in once the labels were known."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import product

import numpy as np

from mlrules.base.errors import listing
from mlrules.base.notices import Notice, warning
from mlrules.base.remedies import how_to_read
from mlrules.data.dataset import Dataset
from mlrules.data.names import fold
from mlrules.data.splits import Split
from mlrules.data.table import factorize
from mlrules.reading.checks.drift import sample_rows
from mlrules.reading.checks.grouping import copies_in

_ROWS_TO_TELL = 10  # Of those that a constant guess gets wrong. In fewer, a feature may be right by chance.
_MOST_SLIPS = 0.15  # As a share of the rows that a constant guess gets wrong.
_PROBE_ROWS = 24  # Of either kind; see `_probe`.
# Of one kind. More have another cause, as where documents without a label are empty and so lack every common word.
_MOST_SUMMARIES = 5
_MOST_CODES = 50  # A number with so few values may be a code, and then each value counts by itself.
_MOST_SLIPS_OF_ONE = 0.05  # As `_MOST_SLIPS`, for a single label, which a fair feature may well tell nearly.
_ROWS_TO_DECIDE = 5  # With fewer rows that have a label, or that lack it, a feature may match it by chance.
_MOST_ROWS = 5000  # In which categories are compared with the sets of labels.


def label_summaries(data: Dataset) -> dict[str, str]:
    """For each feature that sums up several labels, exactly or nearly, what it does."""
    if len(data.label_names) < 2 or not data.table.features:
        return {}
    found: dict[str, str] = {}
    for finder in (_label_sets, _label_names, _label_counts, _any_label):
        findings = list(finder(data))
        if len(findings) <= _MOST_SUMMARIES:
            found |= {data.table.names[index]: how for index, how in findings}
    return found


def _is_close(n_slips: int, n_unusual: int) -> bool:
    """Whether a feature errs in far fewer rows than a constant guess, which errs in the `n_unusual` ones."""
    return n_unusual >= _ROWS_TO_TELL and n_slips <= _MOST_SLIPS * n_unusual


def _probe(data: Dataset, is_unusual: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A few rows of either kind, the features that may vary in them, and their values.

    Only the features that pass on these rows are looked at in full, which keeps a wide table cheap.
    """
    rng = np.random.default_rng(0)
    kinds = (np.flatnonzero(is_unusual), np.flatnonzero(~is_unusual))
    rows = np.concatenate([rng.choice(kind, _PROBE_ROWS) for kind in kinds])
    values = data.table.X[rows]
    if not data.table.is_sparse:
        return rows, np.arange(values.shape[1]), values
    features = np.unique(values.indices)
    return rows, features, values[:, features].toarray()


def _labels_by_row(data: Dataset) -> np.ndarray:
    return np.einsum("ij->i", data.Y, dtype=np.intp, casting="unsafe")  # For short rows, much quicker than `sum`.


def _any_label(data: Dataset) -> Iterator[tuple[int, str]]:
    """Features in which one value stands for "some label", or for "none"."""
    has_label = _labels_by_row(data) > 0
    n_labelled = int(has_label.sum())
    n_unusual = min(n_labelled, len(data) - n_labelled)
    # If one label is in nearly all of these rows, such a feature may just be a good sign of that label.
    if n_unusual < _ROWS_TO_TELL or _is_close(n_labelled - int(data.Y.sum(axis=0).max()), n_unusual):
        return
    rows, features, values = _probe(data, has_label)
    values = np.nan_to_num(values, nan=-np.inf)  # A tick may have a blank for its opposite.
    agreement = ((values == values.max(axis=0)) == has_label[rows, None]).mean(axis=0)
    # At least four fifths of these rows agree, or as many disagree, where the highest value stands for none.
    for index in features[abs(agreement - 0.5) >= 0.3].tolist():
        distinct, codes = np.unique(data.table.column(index), return_inverse=True)
        n_agreeing = np.count_nonzero((codes == 1) == has_label)
        n_slips = int(min(n_agreeing, len(data) - n_agreeing))
        if len(distinct) == 2 and _is_close(n_slips, n_unusual):
            yield index, f"tells whether a row has any label{_but_for(n_slips, len(data))}"


def _but_for(n_slips: int, n_rows: int) -> str:
    return f", in all but {n_slips:,} of {n_rows:,} rows" if n_slips else ""


def _label_counts(data: Dataset) -> Iterator[tuple[int, str]]:
    counts = _labels_by_row(data)
    is_unusual = counts != np.bincount(counts).argmax()
    n_unusual = int(is_unusual.sum())
    if n_unusual < _ROWS_TO_TELL or counts.max() < 2:
        return
    rows, features, values = _probe(data, is_unusual)
    agreement = (np.nan_to_num(values) == counts[rows, None]).mean(axis=0)
    for index in features[agreement >= 0.8].tolist():
        column = np.nan_to_num(data.table.column(index))
        n_slips = int(np.count_nonzero(column != counts))
        if column.max() >= 2 and _is_close(n_slips, n_unusual):
            yield index, f"counts a row's labels{_but_for(n_slips, len(data))}"


def _worded_features(data: Dataset) -> list[int]:
    features = enumerate(data.table.features)
    return [index for index, feature in features if feature.kind == "text" or len(feature.values) > 2]


def _label_sets(data: Dataset) -> Iterator[tuple[int, str]]:
    """Categories or texts that each stand for one set of labels, however they put it."""
    worded = _worded_features(data)
    if not worded:
        return
    rows = np.arange(0, len(data), len(data) // _MOST_ROWS + 1)
    _, sets = factorize(row.tobytes().hex() for row in np.packbits(data.Y[rows].astype(bool), axis=1))
    n_sets = int(sets.max()) + 1
    for index in worded:
        codes = data.table.codes(index, rows)
        # A value that occurs only once or twice agrees with itself, and so proves nothing.
        is_repeated = np.bincount(codes)[codes] > 2
        if n_sets < 3 or codes.max() >= 3 * n_sets or 2 * is_repeated.sum() < len(rows):
            continue
        # Each value is taken to stand for the set that it comes with most often.
        pairs, n_rows = np.unique(codes[is_repeated] * n_sets + sets[is_repeated], return_counts=True)
        n_right = np.zeros(codes.max() + 1, np.intp)
        np.maximum.at(n_right, pairs // n_sets, n_rows)
        n_unusual = n_rows.sum() - np.bincount(sets[is_repeated]).max()
        if _is_close(n_rows.sum() - n_right.sum(), n_unusual):
            yield index, "tells which labels a row has"


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", fold(text)))


def _label_names(data: Dataset) -> Iterator[tuple[int, str]]:
    """Cells that list the row's labels by name, as a survey's summary does, in whatever order."""
    worded = _worded_features(data)
    if not worded:
        return
    names = [_words(name) for name in data.label_names]
    question = set.intersection(*names)  # As in "Topic [billing]" and "Topic [shipping]".
    vocabulary = set.union(*names)
    rows = sample_rows(len(data))
    table, truth = data.table.take(rows), data.Y[rows].astype(bool)
    for index in worded:
        distinct, codes = table.distinct(index)
        cells = [_words(cell) for cell in distinct]
        are_known = Counter(word in vocabulary for cell in cells for word in cell)
        if are_known[True] <= are_known[False]:  # Prose may mention a label, and is a fair feature.
            continue
        is_named = np.array([[name - question <= cell for name in names] for cell in cells])[codes]
        if _is_close(int(np.count_nonzero(is_named != truth)), int(truth.sum())):
            yield index, "lists a row's labels by name"


def deciding_columns(data: Dataset, names: Collection[str] | None = None) -> dict[str, list[str]]:
    """For each feature, of those named, the labels that it tells by itself in all rows or nearly all."""
    if not data.label_names:
        return {}
    n_present = data.Y.sum(axis=0, dtype=np.int64)
    n_unusual = np.minimum(n_present, len(data) - n_present)
    allowed_slips = np.where(n_unusual >= _ROWS_TO_DECIDE, _MOST_SLIPS_OF_ONE * n_unusual, -1)
    rows, labels = np.nonzero(data.Y)
    found = {}
    for index, feature in enumerate(data.table.features):
        if feature.kind != "text" and (names is None or feature.name in names):
            slips = _fewest_slips(data.table.column(index), feature.kind == "nominal", rows, labels, n_present)
            if decided := np.flatnonzero(slips <= allowed_slips).tolist():
                found[feature.name] = [data.label_names[label] for label in decided]
    return found


def _fewest_slips(
    values: np.ndarray, is_nominal: bool, rows: np.ndarray, labels: np.ndarray, n_present: np.ndarray
) -> np.ndarray:
    """For each label, the errors of the best guess from this column. `rows` and `labels` are the cells with a 1."""
    distinct, codes, sizes = np.unique(values, return_inverse=True, return_counts=True)
    n_labels = len(n_present)
    # With too few rows for each value, every value would seem to decide.
    if (is_nominal or len(distinct) <= _MOST_CODES) and _ROWS_TO_DECIDE * len(distinct) <= len(values):
        hits = np.bincount(codes[rows] * n_labels + labels, minlength=len(distinct) * n_labels).reshape(-1, n_labels)
        return np.minimum(hits, sizes[:, None] - hits).sum(axis=0)
    slips = np.full(n_labels, len(values))
    if is_nominal:
        return slips
    # The label's rows are then the highest or the lowest, with the blanks at either end.
    for signed, blank in product((values, -values), (np.inf, -np.inf)):
        keys = np.nan_to_num(signed, nan=blank)
        ordered = np.sort(keys)
        cuts = ordered[np.minimum(len(keys) - n_present, len(keys) - 1)]
        n_above = len(keys) - np.searchsorted(ordered, cuts)
        hits = np.bincount(labels[keys[rows] >= cuts[labels]], minlength=n_labels)
        slips = np.minimum(slips, n_present + n_above - 2 * hits)
    return slips


def what_decides(deciding: Mapping[str, Sequence[str]], most: int = 5) -> str:
    """As in "'LET_IS' decides 'RAZRIV'"."""
    return listing(
        (f"{name!r} decides {' and '.join(map(repr, labels[:3]))}" for name, labels in deciding.items()), most
    )


def leak_warnings(data: Dataset, splits: Sequence[Split]) -> list[Notice]:
    """What may flatter the scores of a study, where the data or the splits must stay as they were published."""
    warnings = []
    if deciding := deciding_columns(data):
        remedy = f"if such a column was filled in afterwards, {how_to_read(next(iter(deciding)), 'ignore')}"
        warnings.append(warning(f"one column decides a label by itself: {what_decides(deciding, 2)}", remedy))
    warnings += [warning(how, column=name) for name, how in label_summaries(data).items()]
    groups = copies_in(data) if data.groups is None else data.groups
    if groups is not None and (
        n_seen := sum(int(np.isin(groups[test], groups[training]).sum()) for training, test in splits)
    ):
        n_tested = sum(len(split.test) for split in splits)
        warnings.append(
            warning(f"{n_seen:,} of {n_tested:,} test rows copy a training row, or share an identifier with one")
        )
    return warnings
