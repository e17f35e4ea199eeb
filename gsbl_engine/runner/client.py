"""The window's side: a queue of jobs for one long-lived worker."""

from __future__ import annotations

import math
import time
import traceback
from collections import deque
from collections.abc import Callable
from threading import Condition, Thread
from typing import TYPE_CHECKING

from gsbl_engine.runner.host import JOBS
from gsbl_engine.runner.messages import (
    CANCEL,
    Failed,
    Outcome,
    Request,
    Started,
    Stopped,
    receive,
    send,
)

if TYPE_CHECKING:
    from gsbl_engine.runner.worker import Worker

Listener = Callable[[Request, object], None]
_GRACE_SECONDS = 0.25
_POLL_SECONDS = 0.02


class Runner:
    """Runs requests in order. No method but `close` waits: a thread does the sending and receiving.

    For each request, `listen` gets `Started`, its progress and then exactly one outcome; a request
    cancelled in the queue gets only `Stopped`. It may be called from any thread.
    """

    def __init__(self, listen: Listener, jobs: dict[str, str] = JOBS) -> None:
        self._listen = listen
        self._jobs = jobs
        self._changed = Condition()
        self._queue: deque[Request] = deque()
        self._current: Request | None = None
        self._deadline: float | None = None  # set once the current request is cancelled
        self._closed = False
        self._worker: Worker | None = None
        self._thread = Thread(target=self._work, daemon=True)
        self._thread.start()

    @property
    def pid(self) -> int | None:
        return worker.process.pid if (worker := self._worker) else None

    def submit(self, request: Request) -> None:
        with self._changed:
            self._queue.append(request)
            self._changed.notify()

    def cancel(self, request: Request, force: bool = True) -> None:
        """Ask a job to stop. With `force`, its worker is ended unless it obeys at once."""
        with self._changed:
            if request is self._current:
                self._deadline = time.monotonic() + (_GRACE_SECONDS if force else math.inf)
            if request not in self._queue:
                return
            self._queue.remove(request)
        self._listen(request, Stopped())

    def close(self) -> None:
        """Drop every job, and return once the worker is gone."""
        with self._changed:
            self._closed = True
            self._deadline = -math.inf
            self._changed.notify()
        self._thread.join()

    def _work(self) -> None:
        while request := self._next():
            self._listen(request, Started())
            self._listen(request, self._attempt(request))
        self._end_worker()

    def _next(self) -> Request | None:
        with self._changed:
            self._current = None
            self._changed.wait_for(lambda: self._queue or self._closed)
            self._current = None if self._closed else self._queue.popleft()
            self._deadline = None
            return self._current

    def _attempt(self, request: Request) -> Outcome:
        try:
            return self._converse(self._live_worker(), request)
        except (EOFError, ConnectionError):
            failure = Failed(
                "The worker process ended unexpectedly. It may have run out of memory.",
                f"The worker running '{request.name}' exited with status {self._end_worker()}.",
            )
        except Exception:
            failure = Failed("The worker process could not be used.", traceback.format_exc())
            self._end_worker()
        return failure

    def _converse(self, worker: Worker, request: Request) -> Outcome:
        send(worker.pipe, request)
        asked_to_stop = False
        while self._deadline is None or time.monotonic() < self._deadline:
            if self._deadline is not None and not asked_to_stop:
                send(worker.pipe, CANCEL)
                asked_to_stop = True
            if worker.pipe.poll(_POLL_SECONDS):
                if isinstance(message := receive(worker.pipe), Outcome):
                    return message
                self._listen(request, message)
        self._end_worker()
        return Stopped(forced=True)

    def _live_worker(self) -> Worker:
        from gsbl_engine.runner.worker import Worker  # joblib is slow to import

        if self._worker is None or not self._worker.process.is_alive():
            self._end_worker()
            self._worker = Worker(self._jobs)
        return self._worker

    def _end_worker(self) -> int | None:
        """Returns the exit status."""
        worker, self._worker = self._worker, None
        if worker is None:
            return None
        worker.end()
        return worker.process.exitcode
