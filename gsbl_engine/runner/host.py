"""The worker's side: take requests from a pipe, and send back progress and outcomes."""

from __future__ import annotations

import signal
import traceback
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from multiprocessing.connection import Connection
from pkgutil import resolve_name
from queue import SimpleQueue
from threading import Event, Thread
from typing import Any

from gsbl_engine.core.dataset import Dataset
from gsbl_engine.core.notices import InputError
from gsbl_engine.core.preferences import Preferences
from gsbl_engine.core.progress import Cancelled, Reporter
from gsbl_engine.runner.messages import (
    CANCEL,
    Failed,
    Finished,
    Outcome,
    Request,
    Stopped,
    receive,
    send,
)

# Imported on first use, so that a worker which only reads files never loads numba.
JOBS = {
    "load": "gsbl_engine.io.load:load",
    "load_text": "gsbl_engine.io.load:load_text",
    "preview": "gsbl_engine.io.preview:preview",
    "example": "gsbl_engine.runner.host:example",
    "denoise_signals": "gsbl_engine.pipeline:denoise_signals",
    "train": "gsbl_engine.pipeline:denoise_signals",
    "discover": "gsbl_engine.pipeline:discover",
    "predict": "gsbl_engine.pipeline:predict",
    "warm_up": "gsbl_engine.pipeline:warm_up",
    "simulate": "gsbl_engine.explore.simulation:simulate_on",
    "save_simulation": "gsbl_engine.export.simulation:save_simulation",
    "export": "gsbl_engine.export.saving:save_export",
    "export_preview": "gsbl_engine.export.preview:preview",
}
_ALONE = Preferences(workers=1)
_Inbox = SimpleQueue[tuple[Request, Event] | None]


def example(name: str, reporter: Reporter) -> list[Dataset]:
    from gsbl_engine.examples import EXAMPLES

    with reporter.stage("read"):
        return list(EXAMPLES[name].datasets())


def serve(pipe: Connection, jobs: dict[str, str]) -> None:
    """Run requests one at a time, until the other end of the pipe closes."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C in a terminal is for the window
    inbox: _Inbox = SimpleQueue()
    reply = partial(send, pipe)
    Thread(target=_listen, args=(pipe, inbox), daemon=True).start()
    with suppress(ConnectionError):
        while job := inbox.get():
            request, cancelled = job
            reply(_run(jobs[request.name], request, Reporter(reply, cancelled.is_set)))
            del job, request  # an idle worker should not hold on to the data


def _listen(pipe: Connection, inbox: _Inbox) -> None:
    cancelled = Event()
    try:
        with suppress(EOFError, ConnectionError):
            while True:
                if (message := receive(pipe)) == CANCEL:
                    cancelled.set()
                else:
                    cancelled = Event()
                    inbox.put((message, cancelled))
                del message
    finally:
        cancelled.set()
        inbox.put(None)


def _run(address: str, request: Request, reporter: Reporter) -> Outcome:
    from gsbl_engine.parallel import running  # the window imports this module, but not joblib

    try:
        function: Callable[..., Any] = resolve_name(address)
        with running(**(request.preferences or _ALONE).values()):
            return Finished(function(*request.args, **request.kwargs, reporter=reporter))
    except Cancelled:
        return Stopped()
    except InputError as error:
        return Failed(str(error))
    except MemoryError:
        return Failed("The computer ran out of memory.", traceback.format_exc())
    except Exception as error:
        return Failed(f"An unexpected {type(error).__name__} occurred.", traceback.format_exc())
