"""Sending a task to a worker, with the user's files that it may import there."""

import io
import marshal
from types import CodeType
from typing import Any

import cloudpickle

from mlrules.experiment.plan import Task
from mlrules.experiment.user_code.importer import importer


class TransferError(Exception):
    """A task could not be pickled, or not be unpickled by its worker."""


class _Pickler(cloudpickle.Pickler):
    """Keeps the file names in the user's code, which cloudpickle drops, so that errors and warnings can name them."""

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, CodeType):
            return marshal.loads, (marshal.dumps(value),)
        return super().reducer_override(value)


def pack(task: Task) -> bytes:
    """We pickle the task, because Dask would send a user's own classes by name."""
    pickled = io.BytesIO()
    try:
        _Pickler(pickled).dump(task)
        return cloudpickle.dumps((importer.modules, pickled.getvalue()))
    except Exception as error:
        raise TransferError(f"{type(error).__name__}: {error}") from error


def unpack(packed: bytes) -> Task:
    """The task. From now on this process can import the files that came with it."""
    try:
        modules, pickled = cloudpickle.loads(packed)
        importer.offer(modules)
        return cloudpickle.loads(pickled)
    except Exception as error:
        raise TransferError(f"{type(error).__name__}: {error}") from error
