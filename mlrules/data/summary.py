"""The figures that describe a data set."""

from typing import Any

import numpy as np

from mlrules.data.dataset import Dataset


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
