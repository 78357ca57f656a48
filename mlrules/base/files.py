"""Writing a file so that it is either whole or untouched."""

import errno
import glob
import os
import stat
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from mlrules.base.errors import InputError, WorkError


def check_writable(path: Path, inputs: Iterable[Path] = ()) -> None:
    """Refuse a file that cannot be written, or is one of the command's `inputs`."""
    try:
        existing = _status(path)
    except OSError as error:
        raise write_error(path, error) from None
    if existing:
        if stat.S_ISDIR(existing.st_mode):
            raise InputError(f"{path} is a folder; give a file name")
        if not stat.S_ISREG(existing.st_mode):
            return  # A device or a pipe has nothing to lose.
        if any(_is_same_file(path, file) for file in inputs):
            raise InputError(f"{path} is an input of this command and would be overwritten; choose another name")
        _refuse_read_only(path, existing)
    folder = next(parent for parent in path.resolve().parents if parent.exists())
    if not folder.is_dir() or not os.access(folder, os.W_OK):
        raise InputError(
            f"{path}: cannot write here, as {folder} is no folder that you may write to; choose another place"
        )


def write_atomically(path: Path, content: bytes | str | Iterable[bytes]) -> None:
    """Text is written as UTF-8. A symbolic link is written through, and a replaced file keeps its mode."""
    if isinstance(content, str):
        content = content.encode()
    pieces = [content] if isinstance(content, bytes) else content
    try:
        existing = _status(path)
        if existing and not stat.S_ISREG(existing.st_mode):
            _write_pieces(path, pieces)  # A device or a pipe must be written to, never replaced.
            return
        if existing:
            _refuse_read_only(path, existing)
        _replace(path.resolve(), pieces, existing)
    except OSError as error:
        raise write_error(path, error) from None


def remove_partial_files(path: Path) -> None:
    """Those that a killed process left when it wrote this file."""
    target = path.resolve()
    for partial in target.parent.glob(f".{glob.escape(target.name)}.*.partial"):
        if partial.suffixes[-2][1:].isdigit():
            with suppress(OSError):
                partial.unlink()


def _write_pieces(path: Path, pieces: Iterable[bytes]) -> None:
    with path.open("wb") as file:
        file.writelines(pieces)


def _replace(target: Path, pieces: Iterable[bytes], existing: os.stat_result | None) -> None:
    partial = target.with_name(f".{target.name}.{os.getpid()}.partial")
    target.parent.mkdir(parents=True, exist_ok=True)
    try:
        if existing:  # Before the content, which may be private.
            partial.touch(0o600)
            _copy_permissions(existing, partial)
        _write_pieces(partial, pieces)
        partial.replace(target)
    finally:
        with suppress(OSError):
            partial.unlink()


def _copy_permissions(existing: os.stat_result, path: Path) -> None:
    # Some file systems have neither groups nor modes, and a user cannot give a file to every group.
    if hasattr(os, "chown"):
        with suppress(OSError):
            os.chown(path, -1, existing.st_gid)
    with suppress(OSError):
        path.chmod(stat.S_IMODE(existing.st_mode))


def _status(path: Path) -> os.stat_result | None:
    """Of the file that `path` leads to, or None if there is none yet."""
    try:
        return path.stat()
    except (FileNotFoundError, NotADirectoryError):
        return None


def _is_same_file(path: Path, other: Path) -> bool:
    try:
        return path.samefile(other)
    except OSError:  # An input that is out of reach is reported when it is read.
        return False


def _refuse_read_only(path: Path, existing: os.stat_result) -> None:
    # Renaming over a file needs no permission on it. The mode is asked too, as `access` allows root everything.
    if not existing.st_mode & (stat.S_IWUSR | stat.S_IWGRP | stat.S_IWOTH) or not os.access(path, os.W_OK):
        raise InputError(f"{path} is read-only; choose another name, or make it writable")


def is_full_disk(error: OSError) -> bool:
    return error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def write_error(path: Path | str, error: OSError) -> Exception:
    """The error for a failed write. A full disk is no fault of the input; any other cause is."""
    if is_full_disk(error):
        return WorkError(
            f"{path}: no room left on the disk ({error.strerror}). Free some space and repeat the "
            "command; finished work is kept."
        )
    return InputError(f"{path}: cannot write here ({error.strerror}); choose another place")


def relative_path(path: Path, folder: Path) -> str:
    """`path` as seen from the folder, so that it holds if both are moved together."""
    path = path.parent.resolve() / path.name
    try:
        return Path(os.path.relpath(path, folder.resolve())).as_posix()
    except ValueError:  # On another drive.
        return path.as_posix()
