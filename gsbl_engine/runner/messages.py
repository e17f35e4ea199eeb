"""What travels between the window and a worker besides progress, and how."""

from __future__ import annotations

import pickle
from dataclasses import dataclass, field
from multiprocessing.connection import Connection
from typing import Any

from gsbl_engine.core.preferences import Preferences

CANCEL = "cancel"
_LARGE_ARRAY = 1 << 18  # bytes


@dataclass(frozen=True, eq=False)
class Request:
    """A job by its name in `host.JOBS`, with its arguments and, if it shares out work, where."""

    name: str
    args: tuple[Any, ...] = ()
    kwargs: dict[str, Any] = field(default_factory=dict)
    preferences: Preferences | None = None


@dataclass(frozen=True)
class Started:
    """The job has left the queue."""


@dataclass(frozen=True)
class Finished:
    value: Any


@dataclass(frozen=True)
class Failed:
    """`details` is empty where the input was at fault, and else holds what a bug report needs."""

    message: str
    details: str = ""


@dataclass(frozen=True)
class Stopped:
    """The job was cancelled; `forced` says that its worker had to be ended."""

    forced: bool = False


Outcome = Finished | Failed | Stopped


def send(pipe: Connection, message: object) -> None:
    """Large arrays follow one by one. Copying a whole result at once would hold the interpreter's
    lock, and so freeze the window, for tenths of a second."""
    arrays: list[memoryview] = []

    def stays_inside(buffer: pickle.PickleBuffer) -> bool:
        if is_large := buffer.raw().nbytes >= _LARGE_ARRAY:
            arrays.append(buffer.raw())
        return not is_large

    pipe.send_bytes(pickle.dumps(message, protocol=5, buffer_callback=stays_inside))
    for array in arrays:
        pipe.send_bytes(array)


def receive(pipe: Connection) -> Any:
    arrays = map(bytearray, iter(pipe.recv_bytes, None))
    return pickle.loads(pipe.recv_bytes(), buffers=arrays)
