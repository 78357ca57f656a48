"""Recognising our own files, and refusing those of a later release."""

import msgspec

from mlrules.base.errors import InputError


class _Stamp(msgspec.Struct):
    format: str
    format_version: int


def check_format(data: bytes, name: str, newest: int) -> int:
    """The file's version. Refuses JSON that is not of the format `name`, or has a version above `newest`."""
    try:
        stamp = msgspec.json.decode(data, type=_Stamp)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise InputError(f"is damaged, or is not an {name} file ({error})") from None
    if stamp.format != name or stamp.format_version < 1:
        raise InputError(f"is not an {name} file: it says {stamp.format!r}, version {stamp.format_version}")
    if stamp.format_version > newest:
        raise InputError(
            f"has format version {stamp.format_version}, newer than this release reads ({newest}); upgrade mlrules"
        )
    return stamp.format_version
