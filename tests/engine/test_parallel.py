import os
from types import SimpleNamespace

import numpy as np
import psutil
import pytest
from joblib import cpu_count, parallel_config
from threadpoolctl import threadpool_info

from gsbl_engine import parallel
from gsbl_engine.core import progress
from gsbl_engine.core.notices import InputError
from gsbl_engine.core.progress import Cancelled, Reporter
from gsbl_engine.parallel import all_outcomes, map_tasks, worker_count


def run(function, tasks, reporter=None, workers=2, **more):
    with parallel_config(n_jobs=workers):
        return list(map_tasks(function, tasks, 40, reporter or Reporter(), **more))


def process_ids(workers=2, **more):
    return set(run(lambda *_: os.getpid(), range(40), workers=workers, **more)) - {os.getpid()}


def test_every_core_is_used_unless_a_number_is_preferred():
    assert worker_count() == cpu_count()
    with parallel_config(n_jobs=1):
        assert worker_count() == 1


def test_only_large_jobs_go_to_workers():
    assert not process_ids(seconds_worth_sharing=1e6)
    assert not process_ids(workers=1, seconds_worth_sharing=0)
    assert process_ids(seconds_worth_sharing=0)


def test_outcomes_keep_their_order_and_blas_keeps_to_one_thread():
    def task(number, _):
        return np.dot(number, 1), max([1, *(pool["num_threads"] for pool in threadpool_info())])

    assert run(task, range(40), seconds_worth_sharing=0) == [(k, 1) for k in range(40)]


def test_cancelling_stops_the_feed_and_keeps_the_pool():
    fed, workers = [], process_ids(seconds_worth_sharing=0)
    tasks = (fed.append(k) for k in range(10**9))
    with pytest.raises(Cancelled):
        run(lambda *_: None, tasks, Reporter(None, lambda: len(fed) > 9), seconds_worth_sharing=0)
    assert len(fed) < 10**5
    assert all(psutil.Process(worker).is_running() for worker in workers)


def test_an_error_on_a_worker_reaches_the_caller():
    def task(number, _):
        if number == 5:
            raise InputError("the fifth")

    with pytest.raises(InputError, match="the fifth"):
        run(task, range(40), seconds_worth_sharing=0)


def test_each_message_is_reported_before_its_task(monkeypatch):
    monkeypatch.setattr(progress, "_SECONDS_BETWEEN_UPDATES", 0)
    seen = []
    reporter = Reporter(lambda event: seen.append(event.message))
    assert all_outcomes(lambda *_: seen[-1], [1, 2], "ab", reporter) == ["a", "b"]


def test_a_worker_starts_no_workers_of_its_own():
    def task(*_):
        return {os.getpid(), *map_tasks(lambda *_: os.getpid(), range(4), 4, Reporter(), 0)}

    assert all(len(pids) == 1 for pids in run(task, range(3), seconds_worth_sharing=0)[1:])


def test_a_worker_that_dies_is_reported():
    with pytest.raises(InputError, match="out of memory"):
        run(lambda number, _: number == 5 and os._exit(1), range(40), seconds_worth_sharing=0)


def test_a_first_task_that_loads_kernels_sends_no_small_job_away(monkeypatch):
    clock = [0.0]

    def task(number, _):
        clock[0] += 0.001 if number else 0.5
        return os.getpid()

    monkeypatch.setattr(parallel, "time", SimpleNamespace(perf_counter=lambda: clock[0]))
    assert set(run(task, range(40))) == {os.getpid()}
