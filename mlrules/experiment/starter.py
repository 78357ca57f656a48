"""The config that `mlrules init` writes."""

import json
import os
from pathlib import Path
from typing import Any

from mlrules.base.progress import log
from mlrules.reading.formats.choice import read_source
from mlrules.reading.labels import guess_labels
from mlrules.reading.loading import UnnamedLabelsError, is_catalog_name, load

_TEMPLATE = """\
# Run with `mlrules run`, then read the results with `mlrules report results/`.
name: {name}
seed: 1
datasets:                 # names from `mlrules datasets`, or files, relative to this one
  - {dataset}
learners:                 # `mlrules learners` lists them all
  - baseline
  - br_pos
  - sbr_pos_abstain
  - scored_rules
  - forest_flat
metrics: [micro_f1, macro_f1, hamming_accuracy]
evaluation:
  splitter: stratified
  folds: {folds}
  whole_data: true        # also fit on all rows, for the report's part on models
"""


def starter_config(path: Path, data: str | None, labels: dict[str, Any] | None, columns: dict[str, str]) -> str:
    data = data or "planted"
    try:
        dataset = load(data, labels, columns=columns)
    except UnnamedLabelsError:
        if not (labels := guess_labels(read_source(Path(data)))):
            raise
        log.warning("The labels were guessed; check them in the config: %s", json.dumps(labels, ensure_ascii=False))
        dataset = load(data, labels, columns=columns)
    dataset.require_features()
    entry = {"path": Path(os.path.relpath(data, path.parent)).as_posix(), "labels": labels, "columns": columns}
    shown = data if is_catalog_name(data) else {key: value for key, value in entry.items() if value}
    # JSON is YAML, and quotes whatever needs it.
    name, text = (json.dumps(value, ensure_ascii=False) for value in (dataset.name, shown))
    return _TEMPLATE.format(name=name, dataset=text, folds=max(2, min(10, len(dataset) // 3)))
