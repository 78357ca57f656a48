"""Where the kernels' machine code is kept, and whether it can be trusted."""

import hashlib
import os
import shutil
import tempfile
from contextlib import suppress
from functools import cache
from pathlib import Path

import numba
import platformdirs

_CHECKSUM = "checksum"


@cache
def cache_folder() -> Path | None:
    """A writable folder named after the kernels' sources, or None if there is none.

    Numba itself notices a change only in a kernel's own file, not in those of its callees.
    """
    digest = hashlib.sha256(f"{numba.__version__} {numba.config.BOUNDSCHECK}".encode())  # type: ignore[attr-defined]
    for source in sorted(Path(__file__).parent.rglob("*.py")):
        digest.update(source.read_bytes())
    root = os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_dir("mlrules")
    folder = Path(root) / "kernels" / digest.hexdigest()[:16]
    try:
        _make_writable(folder)
    except OSError:
        return None
    return folder


def sound_folder(kernel_name: str) -> Path | None:
    """One kernel's folder, emptied unless it is as `seal` left it; None if it cannot be used.

    Numba does not check what it loads, and damaged machine code would crash or compute nonsense.
    """
    root = cache_folder()
    if root is None:
        return None
    folder = root / kernel_name
    try:
        if folder.exists() and not _is_sealed(folder):
            shutil.rmtree(folder)
        _make_writable(folder)
    except OSError:
        return None
    return folder


def seal(folder: Path) -> None:
    """Vouch for the files that are in a kernel's folder now."""
    with suppress(OSError):
        (folder / _CHECKSUM).write_bytes(_checksum(folder))


def _is_sealed(folder: Path) -> bool:
    try:
        return (folder / _CHECKSUM).read_bytes() == _checksum(folder)
    except OSError:
        return False


def _checksum(folder: Path) -> bytes:
    digest = hashlib.sha256()
    for file in sorted(folder.rglob("*.nb[ic]")):
        digest.update(file.read_bytes())
    return digest.hexdigest().encode()


def _make_writable(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    tempfile.TemporaryFile(dir=folder).close()
