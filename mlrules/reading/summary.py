"""The figures that describe a data set."""

from typing import Any

import numpy as np

from mlrules.base.errors import listing
from mlrules.data.dataset import Dataset
from mlrules.reading.screening import copied_labels


def summarize(data: Dataset) -> dict[str, Any]:
    """The columns of the rules paper's Table 4, and a few more."""
    kinds = [feature.kind for feature in data.table.features]
    cardinality = float(data.Y.sum() / len(data))
    return {
        "name": data.name,
        "instances": len(data),
        "features": len(kinds),
        "nominal": kinds.count("nominal"),
        "numeric": kinds.count("numeric") + kinds.count("date"),
        "labels": len(data.label_names),
        "cardinality": cardinality,
        "density": cardinality / len(data.label_names),
        "distinct": len({row.tobytes() for row in np.packbits(data.Y, axis=1)}),
        "missing_values": int(data.table.count_missing().sum()),
    }


def describe_columns(data: Dataset) -> list[dict[str, Any]]:
    """How each column was understood."""
    table, missing = data.table, data.table.count_missing().tolist()
    copies = dict(copied_labels(data))

    def content(index: int) -> str:
        feature = table.features[index]
        if feature.name in copies:
            return f"copies the label {copies[feature.name]}"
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
        columns.append(_column(feature.name, "feature", content(index), feature.kind, missing[index]))
    for name, n_present in zip(data.label_names, data.Y.sum(axis=0), strict=True):
        columns.append(_column(name, "label", f"present in {n_present}", kind="0/1", missing=0))
    for name, reason in data.left_out.items():
        columns.append(_column(name, "left out", reason))
    return columns


def _column(name: str, role: str, content: str, kind: str = "", missing: int | str = "") -> dict[str, Any]:
    """One column's description, with its keys in the order in which they are shown."""
    return {"name": name, "role": role, "kind": kind, "missing": missing, "content": content}
