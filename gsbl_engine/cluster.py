"""Tasks on a Dask cluster, through joblib's backend. Only this module needs the `dask` extra."""

from __future__ import annotations

import asyncio
import concurrent.futures
import logging
import pickle
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from importlib.metadata import version
from typing import Any

import cloudpickle
import joblib
from distributed import Client, KilledWorker
from distributed.utils import silence_logging_cmgr
from joblib._dask import DaskDistributedBackend
from threadpoolctl import threadpool_limits

from gsbl_engine.core.notices import InputError
from gsbl_engine.core.progress import Cancelled, Reporter
from gsbl_engine.core.version import DISTRIBUTION, program_version

_SECONDS_TO_CONNECT = 5.0
_SECONDS_WITHOUT_WORKERS = 30.0  # a worker that was killed is usually replaced sooner
_POLL_SECONDS = 0.1
_LOST = (OSError, concurrent.futures.CancelledError, asyncio.CancelledError)


class Cluster:
    def __init__(self, client: Client, address: str) -> None:
        self._client, self._address = client, address

    @classmethod
    @contextmanager
    def at(cls, address: str) -> Iterator[Cluster]:
        try:
            client = Client(address, timeout=_SECONDS_TO_CONNECT, set_as_default=False)
        except (OSError, RuntimeError, TypeError) as error:  # the last two: TLS is not set up
            raise _refusal(address, f"could not be reached ({str(error).rstrip('.')})") from None
        with silence_logging_cmgr(logging.CRITICAL):  # a lost cluster is reported in one message
            try:
                cluster = cls(client, address)
                cluster._check_installation()
                yield cluster
            finally:
                with suppress(TimeoutError):
                    client.close(timeout=_SECONDS_TO_CONNECT)

    def map(self, calls: Iterator[Callable[[], Any]], reporter: Reporter) -> Iterator[Any]:
        """The outcome of each call, in order. Dask repeats the calls of a worker that dies."""
        backend = _Backend(self._client, partial(self._wait, reporter))
        pool = joblib.Parallel(-1, backend=backend, return_as="generator", batch_size=1)
        # As bytes, since joblib would scatter other large arguments, and scattered data are lost
        # with the worker that holds them.
        parcels = (joblib.delayed(_execute)(cloudpickle.dumps(call)) for call in calls)
        outcomes = pool(parcels)
        try:
            for outcome in outcomes:
                reporter.check()
                yield pickle.loads(outcome)
        finally:
            with suppress(Cancelled):  # joblib would warn if it were merely closed
                outcomes.throw(Cancelled())

    def _wait(self, reporter: Reporter, future: concurrent.futures.Future[Any]) -> Any:
        last_look = time.monotonic()
        try:
            while not concurrent.futures.wait([future], _POLL_SECONDS).done:
                reporter.check()
                if self._client.status != "running":
                    raise ConnectionError
                if time.monotonic() > last_look + _SECONDS_WITHOUT_WORKERS:
                    self._workers()
                    last_look = time.monotonic()
            if isinstance(outcome := future.result(), _LOST):
                raise outcome
        except KilledWorker:
            cause = "lost every worker that tried one task; they may be short of memory"
            raise _refusal(self._address, cause) from None
        except _LOST:
            raise _refusal(self._address, "was lost during the run") from None
        return outcome

    def _workers(self) -> list[str]:
        if not (workers := list(self._client.nthreads())):
            raise _refusal(self._address, "has no workers")
        return workers

    def _check_installation(self) -> None:
        """Another version could give other numbers."""
        client, own = self._client, program_version()
        found = client.run(version, DISTRIBUTION, workers=self._workers(), on_error="return")
        for worker, theirs in found.items():
            if theirs != own:
                raise _refusal(self._address, f"lacks {DISTRIBUTION} {own} on the worker {worker}")


class _Backend(DaskDistributedBackend):
    """Waits for each outcome with `wait`. joblib's own wait cannot be stopped, and never ends if
    a task fails outside its code."""

    supports_retrieve_callback = False
    supports_return_generator = True

    def __init__(self, client: Client, wait: Callable[[Any], Any]) -> None:
        super().__init__(client=client)
        self._wait, self._threads = wait, sum(client.nthreads().values())

    def effective_n_jobs(self, n_jobs: int) -> int:
        return max(self._threads, 2)  # with 1, joblib would keep the tasks here

    def retrieve_result(self, out: Any, timeout: float | None = None) -> Any:
        return self.retrieve_result_callback(self._wait(out))


def _execute(parcel: bytes) -> bytes:
    call = pickle.loads(parcel)
    # Sums must be rounded as they are locally. Restoring the limit would race with other tasks.
    threadpool_limits(1)
    return bytes(cloudpickle.dumps(call()))


def _refusal(address: str, cause: str) -> InputError:
    return InputError(
        f"The Dask cluster at {address} {cause}. Check the cluster, or clear the scheduler's "
        "address to work on this computer."
    )
