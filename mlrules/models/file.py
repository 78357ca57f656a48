"""Models as versioned JSON."""

import json
import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any, TypeGuard

import msgspec
import numpy as np

from mlrules import __version__
from mlrules.base.errors import InputError, place
from mlrules.base.files import remove_partial_files, write_atomically
from mlrules.base.outputs import check_output
from mlrules.base.versions import check_format
from mlrules.data.schema import STYLES, Schema
from mlrules.data.tokenisers import TOKENISERS
from mlrules.models.judgement import Judgement
from mlrules.models.lists.cluster_list import ClusteringRuleList
from mlrules.models.lists.decision_list import MultiLabelDecisionList
from mlrules.models.lists.gibbs import GibbsModel
from mlrules.models.lists.per_label import BinaryRelevanceModel, StackedModel
from mlrules.models.migration import upgraded, without_untested
from mlrules.models.model import Model, require
from mlrules.models.prior import PriorModel
from mlrules.models.scoreboard import Scoreboard
from mlrules.models.tree import TreeModel
from mlrules.reading.content import read_bytes

FORMAT, VERSION = "mlrules-model", 3
_TOO_LARGE_TO_READ = 2**17  # In bytes. Smaller files are indented, for reading and comparing.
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


def can_be_stored(model: Model) -> TypeGuard[AnyModel]:
    """Whether it is plain data, and holds no classifier of someone else's."""
    return isinstance(model, AnyModel)


class Origin(msgspec.Struct, frozen=True):
    """How a model came about."""

    estimator: str
    params: dict[str, Any]
    learner: str = ""
    data: str = ""
    n_rows: int = 0
    forbidden: dict[str, tuple[str, ...]] = {}  # Columns, each with its forbidden words; none for the whole column.
    min_precision: dict[str, float] = {}  # The labels whose thresholds were set for a precision.
    rules_file: str = ""  # The name of the file that gave some or all of the rules.
    is_carried: bool = False  # Whether it was carried forward from an earlier model.
    rejected: dict[str, tuple[str, ...]] = {}  # By label, conditions in the words of a rules file.
    needs_by_hand: tuple[str, ...] = ()  # The labels for which a person has said what they need.
    judgement: Judgement | None = None  # Only from `fit`, where rows were held out.


class ModelFile(msgspec.Struct, kw_only=True):
    format: str = FORMAT
    format_version: int = VERSION
    mlrules: str = __version__
    origin: Origin
    schema: Schema
    model: AnyModel


def encode_model(model: Model, origin: Origin, schema: Schema | None = None, release: str = __version__) -> bytes:
    """Without a `schema`, the model's features are its columns."""
    if not can_be_stored(model):
        raise InputError("a model made of other classifiers cannot be saved, as that would need a pickle")
    schema = schema or Schema.of(model.features)
    file = ModelFile(mlrules=release, origin=origin, schema=schema, model=model)
    return msgspec.json.encode(file, enc_hook=_to_json)


def decode_model(data: bytes) -> ModelFile:
    is_current = check_format(data, FORMAT, VERSION) == VERSION
    try:
        if is_current:
            file = msgspec.json.decode(data, type=ModelFile, dec_hook=_to_array)
        else:
            file = msgspec.convert(upgraded(msgspec.json.decode(data)), ModelFile, dec_hook=_to_array)
        file.model.check()
        _check_schema(file.schema, file.model)
    # Those of msgspec are ValueErrors. The last three come from upgrading what is not laid out as it should be.
    except (ValueError, OverflowError, LookupError, TypeError, AttributeError) as error:
        raise InputError(f"the model is damaged ({error}); fit it again") from None
    if not is_current:
        file.model, file.schema = without_untested(file.model, file.schema)
    return file


def _check_schema(schema: Schema, model: Model) -> None:
    columns = {column.name: column for column in schema.with_role("feature")}
    for feature in model.features:
        require(feature.column in columns, "a column in the schema for each feature")
        column = columns[feature.column]
        if feature.word:
            require((column.kind, column.tokeniser) in TOKENISERS, "words from text, by a known tokeniser")
            require(feature.is_item == (column.kind == "list"), "items from lists")
        else:
            require(column.feature == feature, "features that agree with the schema")
        if column.style:
            require(column.style in STYLES.get(column.kind, ()), "known styles")


def check_model_output(path: Path, inputs: Iterable[Path] = (), force: bool = False) -> None:
    """As `check_output`, but a model may replace any model."""
    check_output(path, inputs, force or _is_model(path))


def _is_model(path: Path) -> bool:
    """By its first key alone, so that a damaged model can be fitted again."""
    if not os.access(path, os.R_OK) or not path.is_file():
        return False
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        return bool(re.match(rf'\s*\{{\s*"format"\s*:\s*"{FORMAT}"', file.read(1000)))


def write_model(path: Path, model: Model, origin: Origin, schema: Schema, release: str) -> None:
    data = encode_model(model, origin, schema, release)
    if len(data) < _TOO_LARGE_TO_READ:
        data = msgspec.json.format(data, indent=1) + b"\n"
    remove_partial_files(path)
    write_atomically(path, data)


def read_model(path: Path) -> ModelFile:
    with place(path):
        data = read_bytes(path)
        # msgspec takes plain UTF-8 only, and editors and shells add a byte order mark or write UTF-16.
        return decode_model(data.decode(json.detect_encoding(data), errors="replace").encode())


def _to_json(value: Any) -> Any:
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else str(value)


def _to_array(kind: type, value: Any) -> np.ndarray:
    array = np.array(value)
    if array.ndim != 1 or array.dtype.kind not in "if":
        raise TypeError("expected a list of numbers")
    return array
