"""Several cores for one fit. The kernels release the interpreter's lock, so threads suffice."""

from collections.abc import Callable
from typing import Annotated, TypeVar

import msgspec
from joblib import Parallel, delayed

T = TypeVar("T")
Jobs = Annotated[int, msgspec.Meta(ge=-1, le=4096)] | None  # None is one thread, and -1 one for each core.


def for_each(function: Callable[[int], T], n_items: int, n_jobs: int | None) -> list[T]:
    if n_jobs in (None, 0, 1):
        return list(map(function, range(n_items)))
    return Parallel(n_jobs, require="sharedmem")(map(delayed(function), range(n_items)))
