"""A real Dask cluster on loopback: a scheduler and two worker processes, started here."""

import os
import socket
import sys
import time
from contextlib import contextmanager
from dataclasses import replace
from functools import partial

import numpy as np
import psutil
import pytest
from recordings import predation, record

from gsbl_engine import InputError, Reporter, Settings, discover, parallel
from gsbl_engine.core.preferences import Preferences
from gsbl_engine.core.progress import Cancelled, Partial
from gsbl_engine.examples import EXAMPLES
from gsbl_engine.parallel import map_tasks, running

dask = pytest.importorskip("dask")
distributed = pytest.importorskip("distributed")


@contextmanager
def local_cluster(workers):
    options = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 60}
    scheduler = {"allowed_failures": 1, "dashboard_address": "127.0.0.1:0"}
    # Dask gives up on a worker that happens to be down again 15 s after its first death.
    with (
        dask.config.set({"distributed.deploy.lost-worker-timeout": "1h"}),
        distributed.LocalCluster(
            n_workers=workers, threads_per_worker=1, scheduler_kwargs=scheduler, **options
        ) as cluster,
    ):
        yield cluster


@pytest.fixture(scope="module")
def pair():
    with local_cluster(2) as cluster:
        yield cluster


@pytest.fixture
def address(pair):
    pair.wait_for_workers(2, timeout=120)  # those that an earlier test killed are replaced
    return pair.scheduler_address


@pytest.fixture(autouse=True)
def send_everything(monkeypatch):
    monkeypatch.setattr(parallel, "_SECONDS_WORTH_SENDING", 0)


def mapped(function, count=12, reporter=None):
    return map_tasks(function, range(count), count, reporter or Reporter())


def test_a_run_that_loses_a_worker_gives_the_local_numbers(address, monkeypatch):
    from gsbl_engine.cluster import Cluster

    data = [record(partial(predation, a=1.0), [10, 5], np.linspace(0, 15, 101), 0.05)]
    settings = Settings(degree=2, effort="quick", ensemble="evolution", generations=10)
    settings = replace(settings, members=150, draws=3000, law="network", sobol=32)
    with running(workers=1):
        local = discover(data, settings)

    sent, send = [], Cluster.map

    def kill_a_worker_midway(cluster, calls, reporter):
        def with_pid(call):
            return os.getpid(), call()

        for pid, outcome in send(cluster, (partial(with_pid, call) for call in calls), reporter):
            sent.append(pid)
            if len(sent) == 2:
                psutil.Process(pid).kill()
            yield outcome

    monkeypatch.setattr(Cluster, "map", kill_a_worker_midway)
    with running(scheduler=address):
        remote = discover(data, settings)
    assert len(sent) >= 14 and os.getpid() not in sent
    assert remote.ensemble == local.ensemble
    assert remote.predictions == local.predictions
    assert remote.sensitivity == local.sensitivity is not None


def test_fields_are_recovered_and_fitted_on_the_cluster_with_the_local_numbers(
    address, monkeypatch
):
    from gsbl_engine.cluster import Cluster

    data = EXAMPLES["burgers"].datasets()
    settings = Settings(degree=1, space_order=2, ensemble="bootstrap", members=60, draws=20)
    settings = replace(settings, law="network", crop=(0, 1))
    with running(workers=1):
        local = discover(data, settings)

    events, sent, send = [], set(), Cluster.map

    def noted(cluster, calls, reporter):
        for outcome in send(cluster, calls, reporter):
            sent.add(type(outcome[0] if isinstance(outcome, tuple) else outcome).__name__)
            yield outcome

    monkeypatch.setattr(Cluster, "map", noted)
    with running(scheduler=address):
        remote = discover(data, settings, Reporter(events.append))
    assert sent >= {"Field", "Network", "Plan", "Tally"}
    assert remote.fields == local.fields
    assert (remote.model, remote.ensemble) == (local.model, local.ensemble)
    assert any(isinstance(event, Partial) and event.stage == "propagate" for event in events)


def test_held_out_datasets_are_refitted_on_the_cluster_with_the_local_numbers(address, monkeypatch):
    from gsbl_engine.cluster import Cluster

    time, sent, send = np.linspace(0, 15, 101), [], Cluster.map
    data = [record(predation, [10, 5], time, 0.05, k, name=str(k)) for k in range(5)]
    settings = Settings(degree=2, effort="quick", hold_out="1,2,3,4")
    with running(workers=1):
        local = discover(data, settings)
    monkeypatch.setattr(Cluster, "map", lambda *parts: sent.append(1) or send(*parts))
    with running(scheduler=address):
        assert discover(data, settings).held_out == local.held_out
    assert sent and len(local.held_out) == 8


def test_stop_ends_the_wait_for_a_task_and_the_cluster_serves_again(address, tmp_path):
    started, released = tmp_path / "started", tmp_path / "released"

    def linger(number, _):
        while number and not released.exists():
            started.touch()
            time.sleep(0.01)

    with running(scheduler=address):
        with pytest.raises(Cancelled):
            list(mapped(linger, 10**9, Reporter(None, started.exists)))
        released.touch()
        assert list(mapped(lambda number, _: 2 * number)) == list(range(0, 24, 2))


def test_an_error_on_the_cluster_reaches_the_caller(address):
    def task(number, _):
        if number == 5:
            raise InputError("the fifth")

    with running(scheduler=address), pytest.raises(InputError, match="the fifth"):
        list(mapped(task))


def test_a_task_that_kills_its_workers_is_reported(address):
    with running(scheduler=address), pytest.raises(InputError, match="short of memory"):
        list(mapped(lambda number, _: number == 2 and os._exit(1), 3))


def test_a_cluster_without_workers_is_refused():
    with local_cluster(0) as cluster, pytest.raises(InputError, match="has no workers"):
        running(scheduler=cluster.scheduler_address).__enter__()


def test_a_scheduler_that_is_not_there_is_refused(monkeypatch):
    monkeypatch.setattr("gsbl_engine.cluster._SECONDS_TO_CONNECT", 0.2)
    with socket.socket() as deaf, pytest.raises(InputError, match="could not be reached"):
        deaf.bind(("127.0.0.1", 0))
        running(scheduler=f"127.0.0.1:{deaf.getsockname()[1]}").__enter__()


def test_without_dask_the_extra_is_named(address, monkeypatch):
    monkeypatch.setitem(sys.modules, "gsbl_engine.cluster", None)
    with pytest.raises(InputError, match=r"gsbl-workbench\[dask\]"):
        running(scheduler=address).__enter__()


@pytest.mark.parametrize("text", ["somewhere", "tcp://name", "ftp://name:1", "name:99999", "a b:1"])
def test_a_malformed_address_is_refused_without_connecting(text):
    with pytest.raises(InputError, match="tcp://host:port"):
        Preferences(scheduler=text)
