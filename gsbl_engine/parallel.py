"""The one map over tasks: in this process while the work is small, and on workers otherwise.

Where tasks run is a preference that never changes a result. Set it with `running`; by default
every core of this computer is used.
"""

from __future__ import annotations

import os
import sys
import time
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager
from contextvars import ContextVar
from functools import lru_cache, partial
from itertools import takewhile
from threading import Event, RLock
from typing import TYPE_CHECKING, TypeVar

import joblib
from joblib.externals.loky.process_executor import TerminatedWorkerError
from joblib.parallel import get_active_backend
from threadpoolctl import ThreadpoolController

from gsbl_engine.core.notices import InputError
from gsbl_engine.core.preferences import Preferences
from gsbl_engine.core.progress import Reporter

if TYPE_CHECKING:
    from gsbl_engine.cluster import Cluster

Task = TypeVar("Task")
Outcome = TypeVar("Outcome")

# Starting the workers and loading the kernels in them takes about half of this.
_SECONDS_WORTH_SHARING = 3.0
# A cluster's workers are already running, so only the round trips count.
_SECONDS_WORTH_SENDING = 0.2
# So much of the first task may be the loading of kernels, which says nothing of the others.
_SECONDS_TO_LOAD = 1.0
_cluster: ContextVar[Cluster | None] = ContextVar("cluster", default=None)
_ENVIRONMENT = RLock()


@contextmanager
def running(workers: int | None = None, scheduler: str | None = None) -> Iterator[None]:
    """Inside, work is shared between `workers` processes, or sent to the Dask cluster whose
    scheduler has this address. See `Preferences`."""
    chosen = Preferences(workers=workers, scheduler=scheduler)
    with ExitStack() as stack:
        stack.enter_context(joblib.parallel_config(n_jobs=chosen.workers or -1))
        cluster = stack.enter_context(_connected(chosen.scheduler)) if chosen.scheduler else None
        stack.callback(_cluster.reset, _cluster.set(cluster))
        yield


def worker_count() -> int:
    _, preferred = get_active_backend()
    return int(joblib.effective_n_jobs(-1 if preferred is None else preferred))


def one_thread() -> AbstractContextManager[object]:
    """Inside, BLAS and OpenMP have one thread as on the workers, so that sums are rounded alike."""
    limit: AbstractContextManager[object] = _thread_pools(len(sys.modules)).limit(limits=1)
    return limit


@lru_cache(maxsize=1)
def _thread_pools(modules: int) -> ThreadpoolController:
    """Finding them takes a millisecond or more, and only an import can add one."""
    return ThreadpoolController()


@contextmanager
def starting_processes() -> Iterator[None]:
    """A Python that is started inside imports nothing from the current folder, where a user's own
    signal.py would stand in for the standard one. loky hands it this process's path later."""
    with _ENVIRONMENT, ExitStack() as stack:
        if "PYTHONSAFEPATH" not in os.environ:
            os.environ["PYTHONSAFEPATH"] = "1"
            stack.callback(os.environ.pop, "PYTHONSAFEPATH")
        yield


def map_tasks(
    function: Callable[[Task, Reporter], Outcome],
    tasks: Iterable[Task],
    count: int,
    reporter: Reporter,
    seconds_worth_sharing: float = _SECONDS_WORTH_SHARING,
) -> Generator[Outcome, None, None]:
    """Yield ``function(task, reporter)`` for each of the `count` tasks, in order.

    Tasks run here until their pace shows that the rest would take over `seconds_worth_sharing`.
    The caller reports progress as outcomes arrive, and a task calls ``reporter.check()`` to be
    cancelled. A task on a worker cannot be, so keep each one short. `function` and the tasks must
    pickle, and a task that draws random numbers carries its own seed.
    """
    pending, cluster, spent = iter(tasks), _cluster.get(), 0.0
    rest = (partial(_alone, function, task) for task in pending)
    for done, task in enumerate(pending, 1):
        reporter.check()
        began = time.perf_counter()
        with one_thread():
            outcome = function(task, reporter)
        spent += time.perf_counter() - began
        yield outcome
        if done == 1 and not cluster:
            spent = max(spent - _SECONDS_TO_LOAD, 0)
        left = count - done
        ahead = spent / done * left
        if cluster and left > 1 and ahead >= min(seconds_worth_sharing, _SECONDS_WORTH_SENDING):
            yield from cluster.map(rest, reporter)
            return
        if left > 1 and ahead >= seconds_worth_sharing and (workers := worker_count()) > 1:
            yield from _on_workers(rest, workers, reporter)
            return


def all_outcomes(
    function: Callable[[Task, Reporter], Outcome],
    tasks: Sequence[Task],
    messages: Iterable[str],
    reporter: Reporter,
) -> list[Outcome]:
    """As `map_tasks`, and each task's message is reported while its outcome is awaited."""
    found = []
    with closing(map_tasks(function, tasks, len(tasks), reporter)) as outcomes:
        for done, message in enumerate(messages):
            reporter.update(done, len(tasks), message)
            found.append(next(outcomes))
        return [*found, *outcomes]


def _alone(function: Callable[[Task, Reporter], Outcome], task: Task) -> Outcome:
    """On a worker, where a task that maps tasks of its own must start no further workers."""
    with joblib.parallel_config(backend="sequential", n_jobs=1):
        return function(task, Reporter())


def _connected(address: str) -> AbstractContextManager[Cluster]:
    try:
        from gsbl_engine.cluster import Cluster
    except ImportError:
        raise InputError(
            "A scheduler's address needs Dask. Install it with: pip install 'gsbl-workbench[dask]'"
        ) from None
    return Cluster.at(address)


def _on_workers(
    calls: Iterator[Callable[[], Outcome]], workers: int, reporter: Reporter
) -> Iterator[Outcome]:
    stopped = Event()
    fed = takewhile(lambda _: not stopped.is_set(), calls)
    with joblib.parallel_config(backend="loky", inner_max_num_threads=1), starting_processes():
        pool = joblib.Parallel(workers, return_as="generator", batch_size=1, max_nbytes=None)
        outcomes = pool(joblib.delayed(call)() for call in fed)
    try:
        for outcome in outcomes:
            reporter.check()
            yield outcome
    except TerminatedWorkerError:
        raise InputError(
            "A worker process ended unexpectedly. It may have run out of memory; try fewer workers."
        ) from None
    finally:
        # Abandoning joblib's generator would destroy the pool, so let the running tasks return.
        stopped.set()
        deque(outcomes, maxlen=0)
