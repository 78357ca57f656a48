"""The config that `mlrules init` writes."""

import json
from dataclasses import asdict, replace
from pathlib import Path

from mlrules.base.files import relative_path
from mlrules.base.progress import log
from mlrules.reading.formats.choice import read_source
from mlrules.reading.labels.guessing import guess_labels
from mlrules.reading.loading import UnnamedLabelsError, is_catalog_name, load_with
from mlrules.reading.options import ReadingOptions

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


def starter_config(path: Path, data: str | None, options: ReadingOptions) -> str:
    """The text of a config at `path` for this data, which is read first to see that it can be."""
    data = data or "planted"
    try:
        dataset = load_with(data, options)
    except UnnamedLabelsError:
        labels, faults = guess_labels(read_source(Path(data), options))
        if faults or not labels:
            raise
        log.warning("The labels were guessed; check them in the config: %s", json.dumps(labels, ensure_ascii=False))
        options = replace(options, labels=labels)
        dataset = load_with(data, options)
    dataset.require_features()
    # JSON is YAML, and quotes whatever needs it.
    return _TEMPLATE.format(
        name=json.dumps(dataset.name, ensure_ascii=False),
        dataset=json.dumps(_dataset_entry(path, data, options), ensure_ascii=False),
        folds=max(2, min(10, len(dataset) // 3)),
    )


def _dataset_entry(path: Path, data: str, options: ReadingOptions) -> object:
    """The shortest entry for this data in a config at `path`."""
    defaults = asdict(ReadingOptions())
    given = {key: value for key, value in asdict(options).items() if value != defaults[key]}
    if not is_catalog_name(data):
        return {"path": relative_path(Path(data), path.parent), **given}
    if given:
        return {"name": data, **given}
    return data
