"""The figures that describe a data set."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from mlrules.base.errors import listing
from mlrules.base.remedies import option
from mlrules.data.dataset import Dataset
from mlrules.reading.checks.identifiers import count_blanks
from mlrules.reading.checks.leakage import deciding_columns, label_summaries

_ROWS_TO_LEARN = 10
# The usual table of multi-label data sets: each column's title, its key in a summary, and its format.
_STATISTICS = {
    "rows": ("instances", "d"),
    "features": ("features", "d"),
    "labels": ("labels", "d"),
    "cardinality": ("cardinality", ".3f"),
    "density": ("density", ".3f"),
    "label sets": ("distinct", "d"),
    "imbalance": ("imbalance", ".2f"),
}
STATISTICS_HEADER = list(_STATISTICS)
STATISTICS_LEGEND = (
    "Cardinality is the mean number of labels in a row, and density is that as a share of all labels. "
    "Label sets counts the distinct ones. Imbalance is the mean imbalance ratio: how many times as common "
    "the commonest label is as each label that occurs, on average."
)


def summarize(data: Dataset) -> dict[str, Any]:
    """The columns of the rules paper's Table 4, and a few more."""
    kinds = [feature.kind for feature in data.table.features]
    cardinality = float(data.Y.sum() / len(data))
    summary = {
        "name": data.name,
        "instances": len(data),
        "features": len(kinds),
        "nominal": kinds.count("nominal"),
        "numeric": kinds.count("numeric") + kinds.count("date"),
        "labels": len(data.label_names),
        "cardinality": cardinality,
        "density": cardinality / max(len(data.label_names), 1),
        "distinct": len({row.tobytes() for row in np.packbits(data.Y, axis=1)}),
        "missing_values": int(data.table.count_missing().sum()),
    }
    n_positives = data.Y.sum(axis=0)
    if n_positives.any():
        summary["imbalance"] = float(np.mean(n_positives.max() / n_positives[n_positives > 0]))
    return summary


def statistics_row(summary: Mapping[str, Any]) -> list[str]:
    """A summary's cells under `STATISTICS_HEADER`. Runs of release 0.1.0 did not store the imbalance."""
    return [format(summary[key], style) if key in summary else "–" for key, style in _STATISTICS.values()]


def describe_columns(data: Dataset) -> list[dict[str, Any]]:
    """How each column was understood."""
    table, missing = data.table, data.table.count_missing().tolist()
    giveaways = {name: f"decides {listing(labels, 3)}" for name, labels in deciding_columns(data).items()}
    giveaways |= label_summaries(data) | dict.fromkeys(
        data.schema.unasked_dates, "a date, which no learner tests unasked"
    )
    lists = {column.name for column in data.schema.columns if column.kind == "list"}

    def content(index: int) -> str:
        feature = table.features[index]
        if feature.name in giveaways:
            return giveaways[feature.name]
        if feature.name in lists:
            return "its items become features"
        if feature.kind == "text":
            return "its words become features"
        if feature.kind == "nominal":
            return listing(feature.values, 6)
        values = table.column(index)
        if np.isnan(values).all():
            return ""
        return f"{feature.show(np.nanmin(values))} to {feature.show(np.nanmax(values))}"

    columns = []
    for index, feature in enumerate(table.features):
        kind = "list" if feature.name in lists else feature.kind
        n_blank = count_blanks(table, index) if feature.kind == "text" else missing[index]
        columns.append(_column(feature.name, "feature", content(index), kind, n_blank))
    for name, n_present in zip(data.label_names, data.Y.sum(axis=0), strict=True):
        remark = {0: ": constant, never present", len(data): ": constant, always present"}.get(n_present, "")
        columns.append(_column(name, "label", f"present in {n_present}{remark}", kind="0/1", missing=0))
    for name, reason in data.left_out.items():
        columns.append(_column(name, "left out", reason, kind="", missing=count_blanks(data.column(name), 0)))
    return columns


def advise_on_labels(data: Dataset) -> list[str]:
    """Sentences on the labels that no learner can do much with."""
    counts = dict(zip(data.label_names, data.Y.sum(axis=0).tolist(), strict=True))
    advice = []
    if constant := [repr(name) for name, n_rows in counts.items() if n_rows in (0, len(data))]:
        advice.append(f"These labels are constant, so there is nothing to learn about them: {listing(constant)}.")
    rare = [repr(name) for name, n_rows in counts.items() if 0 < n_rows < _ROWS_TO_LEARN]
    # In a small table nearly every label is that rare, and dropping them would leave nothing.
    if rare and max(counts.values()) >= 2 * _ROWS_TO_LEARN:
        advice.append(
            f"Fewer than {_ROWS_TO_LEARN} rows have {len(rare)} of the {len(counts)} labels, which is too few to learn "
            f"from: {listing(rare, 5)}. {option('min_label_rows', _ROWS_TO_LEARN)} leaves them out."
        )
    return advice


def _column(name: str, role: str, content: str, kind: str, missing: int) -> dict[str, Any]:
    """One column's description, with its keys in the order in which they are shown."""
    return {"name": name, "role": role, "kind": kind, "missing": missing, "content": content}
