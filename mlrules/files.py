"""Writing a file so that it is either whole or untouched."""

import errno
import os
from contextlib import suppress
from pathlib import Path

from mlrules.errors import InputError, WorkError


def write_atomically(path: Path, content: bytes | str) -> None:
    data = content.encode() if isinstance(content, str) else content
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        if path.exists() and not path.is_file() and not path.is_dir():
            path.write_bytes(data)  # A device or a pipe must be written to, never replaced.
            return
        path.parent.mkdir(parents=True, exist_ok=True)
        partial.write_bytes(data)
        partial.replace(path)
    except OSError as error:
        raise write_error(path, error) from None
    finally:
        with suppress(OSError):
            partial.unlink()


def check_writable(path: Path) -> None:
    """Fail now rather than after the work."""
    folder = next(parent for parent in path.absolute().parents if parent.exists())
    if not path.exists() and (not folder.is_dir() or not os.access(folder, os.W_OK)):
        raise InputError(
            f"{path}: cannot write here, as {folder} is no folder that you may write to; choose another place"
        )


def write_error(path: Path, error: OSError) -> Exception:
    if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        return WorkError(
            f"{path}: no room left on the disk ({error.strerror}). Free some space and repeat the "
            "command; finished work is kept."
        )
    return InputError(f"{path}: cannot write here ({error.strerror}); choose another place")
