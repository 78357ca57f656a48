"""A unit's key, which changes with everything that can change its result.

Nothing here lists what counts. All that describes the data, the split and the learner is digested whole, so that a
new setting is in the key as soon as it has an effect on one of them.
"""

import hashlib
from typing import Any

import msgspec
import numpy as np

from mlrules.data.dataset import Dataset
from mlrules.data.splits import Split
from mlrules.experiment.config.learner_specs import LearnerSpec


def _digest(*parts: Any) -> str:
    return hashlib.sha256(msgspec.json.encode(parts, order="sorted")).hexdigest()


def reading_digest(data: Dataset) -> str:
    """Of the cells, and of all that says how a learner may use them."""
    schema = msgspec.structs.replace(data.schema, reading={})  # How the file was saved shows in no cell.
    return _digest(data.digest, repr(schema), data.forbidden)


def split_digest(split: Split, scores_training: bool, hidden: np.ndarray | None) -> str:
    parts = [*split] if hidden is None else [*split, hidden]
    return _digest(*(hashlib.sha256(part.astype(np.int64).tobytes()).hexdigest() for part in parts), scores_training)


def unit_key(reading: str, split: str, learner: LearnerSpec, seed: int) -> str:
    """The learner's title is left out, so that a new name refits nothing."""
    untitled = msgspec.structs.replace(learner.info, title="", grid=None)
    return _digest(reading, split, untitled, learner.estimator.algorithm_version, seed)[:24]
