"""The files that a user asks for. Nobody's work is lost: mlrules replaces only what it is sure to have written itself.

For that, the user's state folder has the digest of each output, under the digest of its path.
"""

import hashlib
import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import platformdirs

from mlrules.base.errors import InputError
from mlrules.base.files import check_writable, remove_partial_files, write_atomically
from mlrules.base.remedies import how_to


def check_output(path: Path, inputs: Iterable[Path] = (), force: bool = False) -> None:
    """Refuse, before any work, a file that cannot or must not be written.

    An empty file may be replaced, and one that is just as mlrules last wrote it there. With `force` any other may too,
    except for the command's `inputs` and a read-only file.
    """
    check_writable(path, inputs)
    if force or not path.is_file() or path.stat().st_size == 0:
        return
    with suppress(OSError):
        if _record(path).read_bytes() == _digest(path):
            return
    raise InputError(
        f"{path} exists, and is not as mlrules last wrote it; choose another name or, to replace it, "
        + how_to("force", True)
    )


def write_output(path: Path, content: bytes | str | Iterable[bytes]) -> None:
    remove_partial_files(path)
    write_atomically(path, content)
    if path.is_file():
        with suppress(OSError):  # Without its record, the file is only harder to replace.
            record = _record(path)
            record.parent.mkdir(0o700, parents=True, exist_ok=True)
            record.write_bytes(_digest(path))


def _record(path: Path) -> Path:
    name = hashlib.sha256(os.fsencode(path.resolve())).hexdigest()
    return platformdirs.user_state_path("mlrules", appauthor=False) / "outputs" / name


def _digest(path: Path) -> bytes:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest().encode()
