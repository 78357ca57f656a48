"""Models as versioned JSON."""

from typing import Any

import msgspec
import numpy as np

from mlrules import __version__
from mlrules.errors import InputError
from mlrules.model import Model
from mlrules.prior import PriorModel
from mlrules.rules.cluster_list import ClusteringRuleList
from mlrules.rules.decision_list import MultiLabelDecisionList
from mlrules.rules.gibbs import GibbsModel
from mlrules.rules.per_label import BinaryRelevanceModel, StackedModel
from mlrules.trees.tree import TreeModel
from mlrules.versions import check_format

FORMAT, VERSION = "mlrules-model", 1
AnyModel = (
    PriorModel
    | BinaryRelevanceModel
    | StackedModel
    | GibbsModel
    | MultiLabelDecisionList
    | ClusteringRuleList
    | TreeModel
)


class _File(msgspec.Struct):
    model: AnyModel


def encode_model(model: Model) -> bytes:
    document: dict[str, Any] = {"format": FORMAT, "format_version": VERSION, "mlrules": __version__, "model": model}
    return msgspec.json.encode(document, enc_hook=np.ndarray.tolist)


def _to_array(kind: type, value: Any) -> np.ndarray:
    array = np.array(value)
    if array.ndim != 1 or array.dtype.kind not in "if":
        raise TypeError("expected a list of numbers")
    return array


def decode_model(data: bytes) -> Model:
    check_format(data, FORMAT, VERSION)
    try:
        return msgspec.json.decode(data, type=_File, dec_hook=_to_array).model
    except msgspec.DecodeError as error:
        raise InputError(f"the model is damaged ({error}); fit it again") from None
