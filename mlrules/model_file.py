"""Models as versioned JSON."""

from typing import Any

import msgspec

from mlrules import __version__
from mlrules.errors import InputError
from mlrules.model import Model
from mlrules.prior import PriorModel
from mlrules.rules.cluster_list import ClusteringRuleList
from mlrules.rules.decision_list import MultiLabelDecisionList
from mlrules.rules.gibbs import GibbsModel
from mlrules.rules.per_label import BinaryRelevanceModel, StackedModel
from mlrules.versions import check_format

FORMAT, VERSION = "mlrules-model", 1
AnyModel = PriorModel | BinaryRelevanceModel | StackedModel | GibbsModel | MultiLabelDecisionList | ClusteringRuleList


class _File(msgspec.Struct):
    model: AnyModel


def encode_model(model: Model) -> bytes:
    document: dict[str, Any] = {"format": FORMAT, "format_version": VERSION, "mlrules": __version__, "model": model}
    return msgspec.json.encode(document)


def decode_model(data: bytes) -> Model:
    check_format(data, FORMAT, VERSION)
    try:
        return msgspec.json.decode(data, type=_File).model
    except msgspec.DecodeError as error:
        raise InputError(f"the model is damaged ({error}); fit it again") from None
