"""The one decorator that compiles kernels."""

import threading
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any, TypeVar, cast, get_args

import numba
from numba.core import event

from mlrules.base.progress import log
from mlrules.base.threads import HeldInterrupt
from mlrules.kernels.cache import cache_folder, seal, sound_folder

_numba: Any = numba  # Its stubs lack the settings used here.
_compiling = threading.Lock()
Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(*, inner: bool = False, allocates: bool = True) -> Callable[[Function], Function]:
    """Compile a function on first use.

    An `inner` kernel is called by other kernels only and is cached as part of them. Every other
    kernel is called from Python only, and must always get the same argument types: only the first
    call's are cached. A kernel that never `allocates` skips reference counting, which for a tuple
    of arrays costs more than a short loop.

    Numba hands back an array by running Python code, and crashes if Ctrl-C strikes there. So Ctrl-C
    is held during a kernel unless its annotation says that it returns only numbers. That takes some
    microseconds, so a kernel that is called very often should fill its caller's arrays instead.
    """
    options = {
        "nogil": True,
        "error_model": "numpy",
        "no_cpython_wrapper": inner,
        "no_cfunc_wrapper": True,
        "forceinline": inner,
        "_nrt": allocates,  # Private, but Numba refuses to compile with an option that it does not know.
    }

    def decorate(function: Function) -> Function:
        if inner or _numba.config.DISABLE_JIT:
            return _numba.njit(**options)(function)
        return cast(Function, _entry_point(function, options))

    return decorate


def _entry_point(function: Callable[..., Any], options: dict[str, Any]) -> Callable[..., Any]:
    """What Python calls in place of `function`."""
    result = function.__annotations__["return"]
    parts = get_args(result) or [result]  # A tuple's items, or the one value.
    returns_numbers = all(part in (None, bool, int, float) for part in parts)
    compiled = None

    @wraps(function)
    def call(*arguments: Any) -> Any:
        nonlocal compiled
        if compiled is None:
            # LLVM calls back into Python, where an exception would be lost or leave it half done.
            with _compiling, HeldInterrupt() as held, event.install_listener("numba:run_pass", _Checkpoint(held)):
                if compiled is None:  # Another thread may have done it while this one waited.
                    signature = tuple(_numba.typeof(argument) for argument in arguments)
                    compiled = _compile(function, options, signature)
        if returns_numbers:
            return compiled(*arguments)
        with HeldInterrupt():
            return compiled(*arguments)

    return call


def _compile(function: Callable[..., Any], options: dict[str, Any], signature: tuple[Any, ...]) -> Any:
    """The function's machine code, from the cache if that is sound."""
    folder = sound_folder(f"{function.__module__}.{function.__name__}")
    compiled = _dispatcher(function, options, folder)
    try:
        compiled.compile(signature)
    except OSError:
        # If only the saving failed, as on a full disk, the code is there.
        return compiled if compiled.signatures else _uncached(function, options, signature)
    if folder and compiled.stats.cache_misses:
        seal(folder)
    return compiled


def _uncached(function: Callable[..., Any], options: dict[str, Any], signature: tuple[Any, ...]) -> Any:
    compiled = _dispatcher(function, options, None)
    compiled.compile(signature)
    return compiled


def _dispatcher(function: Callable[..., Any], options: dict[str, Any], folder: Path | None) -> Any:
    """Numba's wrapper of the function, with its cache in `folder`."""
    config = _numba.config
    usual = config.CACHE_DIR
    config.CACHE_DIR = str(folder or "")
    try:
        return _numba.njit(cache=folder is not None, **options)(function)
    finally:
        config.CACHE_DIR = usual


class _Checkpoint(event.Listener):
    """Lets Ctrl-C through between the compiler's passes, so that nobody waits for them all."""

    def __init__(self, held: HeldInterrupt) -> None:
        self.held = held

    def on_start(self, compiler_pass: event.Event) -> None:
        self.held.check()

    def on_end(self, compiler_pass: event.Event) -> None:
        pass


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
