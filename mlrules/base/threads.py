"""Threads: several for one fit, and the main one's duty to answer Ctrl-C."""

import signal
import threading
from collections.abc import Callable
from typing import Annotated, Any, TypeVar

import msgspec

T = TypeVar("T")
# None is one thread, and -1 one for each core.
Jobs = Annotated[int, msgspec.Meta(ge=-1, le=4096)] | None


def for_each(function: Callable[[int], T], n_items: int, n_jobs: int | None) -> list[T]:
    """The function's value for each index.

    The kernels release the interpreter's lock, so threads suffice.
    """
    if n_jobs in (None, 0, 1):
        return list(map(function, range(n_items)))
    from joblib import Parallel, delayed

    return Parallel(n_jobs, require="sharedmem")(map(delayed(function), range(n_items)))


class HeldInterrupt:
    """A block in which Ctrl-C is only noted.

    It takes effect at the block's end, or at a `check`.
    """

    def __init__(self) -> None:
        self._handler: Callable[..., Any] | None = None
        self._noted: tuple[Any, ...] = ()

    def __enter__(self) -> "HeldInterrupt":
        # Python runs signal handlers only in its main thread.
        if _in_main_thread() and callable(handler := signal.getsignal(signal.SIGINT)):
            self._handler = handler
            signal.signal(signal.SIGINT, self._note)
        return self

    def __exit__(self, *error: object) -> None:
        if self._handler:
            signal.signal(signal.SIGINT, self._handler)
            self.check()

    def check(self) -> None:
        """Let a noted Ctrl-C take effect here."""
        if self._handler and self._noted and _in_main_thread():
            noted, self._noted = self._noted, ()
            self._handler(*noted)

    def _note(self, *arguments: Any) -> None:
        self._noted = arguments


def _in_main_thread() -> bool:
    return threading.current_thread() is threading.main_thread()
