"""The one decorator that compiles kernels, and where their machine code is kept."""

import hashlib
import os
import tempfile
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import numba
import platformdirs
from numba.core import event

from mlrules.progress import log

_numba: Any = numba  # Its stubs lack the settings used here.
Function = TypeVar("Function", bound=Callable[..., Any])


@cache
def cache_folder() -> Path | None:
    """A writable folder named after the kernels' sources, or None if there is none.

    Numba itself notices a change only in a kernel's own file, not in those of its callees.
    """
    digest = hashlib.sha256(f"{numba.__version__} {_numba.config.BOUNDSCHECK}".encode())
    for source in sorted(Path(__file__).parent.glob("*.py")):
        digest.update(source.read_bytes())
    root = os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_dir("mlrules")
    folder = Path(root) / "kernels" / digest.hexdigest()[:16]
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        return None
    return folder


def kernel(*, inner: bool = False, allocates: bool = True) -> Callable[[Function], Function]:
    """Compile a function on first use.

    An `inner` kernel is called by other kernels only and is cached as part of them. Every other
    kernel must always get the same argument types: with two signatures, processes that compile at
    the same time can corrupt the cache. A kernel that never `allocates` skips reference counting,
    which for a tuple of arrays costs more than a short loop.
    """

    def compile_lazily(function: Function) -> Function:
        folder = None if inner else cache_folder()
        options = {"no_cpython_wrapper": inner, "no_cfunc_wrapper": True, "_nrt": allocates, "forceinline": inner}
        config = _numba.config
        usual, config.CACHE_DIR = config.CACHE_DIR, str(folder or "")
        try:
            return _numba.njit(cache=folder is not None, nogil=True, error_model="numpy", **options)(function)
        finally:
            config.CACHE_DIR = usual

    return compile_lazily


class _Announcer(event.Listener):
    """Explains the wait, once."""

    has_spoken = False

    def on_start(self, compilation: event.Event) -> None:
        if not self.has_spoken and compilation.data["dispatcher"].py_func.__module__.startswith(__package__):
            self.has_spoken = True
            kept = "later runs skip this" if cache_folder() else "set NUMBA_CACHE_DIR to a writable folder to keep it"
            log.info("Compiling for this machine; %s.", kept)

    def on_end(self, compilation: event.Event) -> None:
        pass


event.register("numba:compile", _Announcer())
