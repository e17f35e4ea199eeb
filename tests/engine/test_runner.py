"""Real worker processes. They import this file for the jobs that they run."""

import os
import re
import subprocess
import sys
import time
from pathlib import Path
from queue import SimpleQueue

import numpy as np
import psutil
import pytest
from joblib import Parallel, delayed

from gsbl_engine.core.notices import InputError
from gsbl_engine.core.preferences import Preferences
from gsbl_engine.core.progress import Partial
from gsbl_engine.parallel import worker_count
from gsbl_engine.runner.client import Runner
from gsbl_engine.runner.messages import Failed, Finished, Outcome, Request, Started, Stopped

PATIENCE = 60
JOBS = {name: f"test_runner:{name}" for name in ("echo", "spin", "hang", "nap", "fail", "count")}


def echo(value, reporter):
    return value


def spin(reporter):
    reporter.publish(os.getpid())
    while True:
        reporter.update(0)
        time.sleep(0.005)


def hang(reporter):
    """Start a pool, then hold the interpreter's lock in native code."""
    Parallel(n_jobs=2)(delayed(abs)(k) for k in range(4))
    time.sleep(0.6)  # the guardian has seen the pool by now
    reporter.publish([os.getpid(), *(child.pid for child in psutil.Process().children())])
    re.match("(a+)+$", "a" * 64 + "b")


def nap(reporter):
    reporter.publish(os.getpid())
    time.sleep(0.6)
    reporter.check()


def fail(error, reporter):
    raise error


def count(reporter):
    return worker_count()


class Bench:
    def __init__(self):
        self.events = SimpleQueue()
        self.runner = Runner(lambda request, event: self.events.put((request, event)), JOBS)

    def submit(self, name, *args):
        request = Request(name, args)
        self.runner.submit(request)
        return request

    def wait(self, request, kind=Outcome):
        while True:
            own, event = self.events.get(timeout=PATIENCE)
            if own is request and isinstance(event, kind | Outcome):
                return event

    def run(self, name, *args):
        return self.wait(self.submit(name, *args))


@pytest.fixture
def bench(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parent)
    bench = Bench()
    yield bench
    bench.runner.close()


def all_end(pids):
    def runs(pid):
        try:
            return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    deadline = time.monotonic() + PATIENCE
    while any(map(runs, pids)) and time.monotonic() < deadline:
        time.sleep(0.02)
    return not any(map(runs, pids))


def test_one_worker_serves_values_and_errors(bench):
    large = np.arange(2_000_000.0)
    np.testing.assert_array_equal(bench.run("echo", large).value, large)
    pid = bench.runner.pid
    assert bench.run("fail", InputError("Row 3 is empty.")) == Failed("Row 3 is empty.")
    fault = bench.run("fail", KeyError("gone"))
    assert "KeyError" in fault.message
    assert "Traceback" in fault.details
    assert bench.runner.pid == pid != os.getpid()


def test_arrays_of_any_size_and_layout_come_back_in_their_places(bench):
    table = np.random.default_rng(0).random((600, 400))
    sent = [table, table[:2], table.T, table[:, ::2], table[:0], table > 0.5, table + 1]
    for found, array in zip(bench.run("echo", sent).value, sent, strict=True):
        np.testing.assert_array_equal(found, array, strict=True)
        assert found.flags.writeable and found.flags.aligned


def test_only_a_job_with_preferences_shares_out_work(bench):
    assert bench.run("count") == Finished(1)
    bench.runner.submit(request := Request("count", preferences=Preferences(workers=3)))
    assert bench.wait(request) == Finished(3)


def test_a_job_that_obeys_keeps_its_worker_and_a_queued_one_never_starts(bench):
    running, queued = bench.submit("spin"), bench.submit("echo", 1)
    pid = bench.wait(running, Partial).value
    bench.runner.cancel(queued)
    assert bench.wait(queued, Started) == Stopped()
    bench.runner.cancel(running, force=False)
    assert bench.wait(running) == Stopped()
    assert bench.run("echo", 2) == Finished(2)
    assert bench.runner.pid == pid


def test_a_gentle_cancel_waits_for_a_slow_job(bench):
    request = bench.submit("nap")
    pid = bench.wait(request, Partial).value
    bench.runner.cancel(request, force=False)
    assert bench.wait(request) == Stopped(forced=False)
    assert bench.runner.pid == pid


def test_a_job_stuck_in_native_code_is_ended_with_its_pool(bench):
    request = bench.submit("hang")
    family = bench.wait(request, Partial).value
    bench.runner.cancel(request)
    assert bench.wait(request) == Stopped(forced=True)
    assert all_end(family)
    assert bench.run("echo", 3) == Finished(3)


def test_a_killed_worker_is_reported_and_replaced(bench):
    request = bench.submit("hang")
    family = bench.wait(request, Partial).value
    psutil.Process(family[0]).kill()
    assert "ended unexpectedly" in bench.wait(request).message
    assert len(family) > 2
    assert all_end(family)
    assert bench.run("echo", 4) == Finished(4)


def test_a_worker_killed_while_idle_is_replaced_quietly(bench):
    bench.run("echo", 5)
    psutil.Process(pid := bench.runner.pid).kill()
    assert all_end([pid])
    time.sleep(0.1)  # its last threads may still be on their way out
    assert bench.run("echo", 6) == Finished(6)


def test_no_process_outlives_a_killed_app():
    script = (
        "from test_runner import *; bench = Bench(); bench.wait(bench.submit('hang'), Partial); "
        "print('stuck', flush=True); time.sleep(PATIENCE)"
    )
    with subprocess.Popen(
        [sys.executable, "-c", script],
        cwd=Path(__file__).parent,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
    ) as app:
        assert app.stdout.readline().strip() == b"stuck"
        family = [child.pid for child in psutil.Process(app.pid).children(recursive=True)]
        app.kill()
    assert len(family) >= 4
    assert all_end(family)


def test_scripts_in_the_current_folder_are_never_imported(bench, tmp_path, monkeypatch):
    (tmp_path / "signal.py").write_text("open('imported', 'w'); raise SystemExit", "utf-8")
    monkeypatch.chdir(tmp_path)
    assert bench.run("echo", 7) == Finished(7)
    bench.runner.close()
    assert not (tmp_path / "imported").exists()
