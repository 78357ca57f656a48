"""Models as versioned JSON."""

from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from mlrules import __version__
from mlrules.base.errors import InputError, place
from mlrules.base.files import write_atomically
from mlrules.base.versions import check_format
from mlrules.models.cluster_list import ClusteringRuleList
from mlrules.models.decision_list import MultiLabelDecisionList
from mlrules.models.gibbs import GibbsModel
from mlrules.models.model import Model
from mlrules.models.per_label import BinaryRelevanceModel, StackedModel
from mlrules.models.prior import PriorModel
from mlrules.models.scoreboard import Scoreboard
from mlrules.models.tree import TreeModel
from mlrules.reading.source import Habit, decode, read_bytes

FORMAT, VERSION = "mlrules-model", 1
AnyModel = (
    PriorModel
    | BinaryRelevanceModel
    | StackedModel
    | GibbsModel
    | MultiLabelDecisionList
    | ClusteringRuleList
    | Scoreboard
    | TreeModel
)


class Origin(msgspec.Struct, frozen=True):
    """How a model came about, and how to read new files as its training file was read."""

    estimator: str
    params: dict[str, Any]
    learner: str = ""
    data: str = ""
    n_rows: int = 0
    identifiers: tuple[str, ...] = ()  # Columns to carry over into predictions.
    columns: dict[str, str] = {}  # The user's `columns` setting, for reading new files the same way.
    habits: dict[str, Habit] = {}  # How the training file wrote its numbers and dates.


class ModelFile(msgspec.Struct, kw_only=True):
    format: str = FORMAT
    format_version: int = VERSION
    mlrules: str = __version__
    origin: Origin
    model: AnyModel


def encode_model(model: Model, origin: Origin) -> bytes:
    if not isinstance(model, AnyModel):
        raise InputError("only models of the built-in learners can be saved, as others would need a pickle")
    return msgspec.json.encode(ModelFile(origin=origin, model=model), enc_hook=_to_json)


def decode_model(data: bytes) -> ModelFile:
    check_format(data, FORMAT, VERSION)
    try:
        file = msgspec.json.decode(data, type=ModelFile, dec_hook=_to_array)
        file.model.check()
    except (ValueError, OverflowError) as error:  # Those of msgspec are among these.
        raise InputError(f"the model is damaged ({error}); fit it again") from None
    return file


def write_model(path: Path, model: Model, origin: Origin) -> None:
    data = encode_model(model, origin)
    # Indented for reading and comparing, unless it is too large for either.
    write_atomically(path, msgspec.json.format(data, indent=1) + b"\n" if len(data) < 2**17 else data)


def read_model(path: Path) -> ModelFile:
    with place(path):
        return decode_model(decode(read_bytes(path), [], has_lines=False).encode())


def _to_json(value: Any) -> Any:
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else str(value)


def _to_array(kind: type, value: Any) -> np.ndarray:
    array = np.array(value)
    if array.ndim != 1 or array.dtype.kind not in "if":
        raise TypeError("expected a list of numbers")
    return array
