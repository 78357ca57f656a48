"""Checking settings against their type annotations."""

import re
from pathlib import Path
from typing import Annotated, Any, Literal, get_args, get_origin

import msgspec
import numpy as np

from mlrules.base.errors import InputError, unknown

Count = Annotated[int, msgspec.Meta(ge=0, le=10**9)]
PositiveCount = Annotated[int, msgspec.Meta(ge=1, le=10**9)]
Share = Annotated[float, msgspec.Meta(ge=0, le=1)]
Positive = Annotated[float, msgspec.Meta(gt=0, le=1e9)]
Seed = Annotated[int, msgspec.Meta(ge=0, lt=2**32)]

_IN_WORDS = {
    "`int`": "a whole number",
    "`float`": "a number",
    "`bool`": "true or false",
    "`str`": "text",
    "`array`": "a list",
    "`object`": "keys with values",
}


def checked(name: str, value: Any, annotation: Any) -> Any:
    """`value` as the annotated type, or an error that says what is expected."""
    if get_origin(annotation) is Literal and value not in get_args(annotation):
        raise unknown(name, value, get_args(annotation))
    if isinstance(value, Path):
        value = str(value)
    elif isinstance(value, np.generic):
        value = value.item()
    try:
        return msgspec.convert(value, annotation)
    except msgspec.ValidationError as error:
        raise InputError(f"{name} cannot be {value!r:.80}: {_expectation(error)}") from None


def _expectation(error: msgspec.ValidationError) -> str:
    """msgspec's "Expected `int`, got `str`" as "expected a whole number"."""
    text = re.sub(r", got `\w+`| - at .*", "", str(error)).replace("Expected", "expected")
    text = re.sub(r"`(\w+) \| null`", r"`\1` or null", text)
    return re.sub(r"`\w+`", lambda match: _IN_WORDS.get(match[0], match[0]), text)
