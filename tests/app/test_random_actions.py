"""A thousand random actions raise nothing, in the window or in its workers.

GSBL_MONKEY_SEED picks another user. Workers and timers act only in their turn, between two
actions, so that a seed gives the same actions on a fast machine and on a slow one.
"""

import os
import shutil
from pathlib import Path

import numpy as np
import pyqtgraph as pg
from monkey import Monkey
from PySide6.QtCore import QStandardPaths, QTimer
from PySide6.QtWidgets import QApplication, QFileDialog

from gsbl_app.jobs import Job, Jobs
from gsbl_app.ui.widgets import typeset
from gsbl_engine.core.result import Result
from gsbl_engine.project.archive import open_project
from gsbl_engine.project.encoding import VERSION
from gsbl_engine.runner.messages import Outcome

ACTIONS, ACTIONS_A_STAGE = 1000, 8
MILLISECONDS_OF_PATIENCE = 60_000  # random settings can ask for hours of work
LONG_JOBS = ("discover", "predict", "train")
SAMPLE = Path(__file__).parents[1] / "engine" / "project" / "saved" / f"version-{VERSION}.gsbl"


def things_to_open(folder, spirals):
    for one in spirals[:2]:
        table = np.column_stack([one.time, *(column.values for column in one.columns)])
        np.savetxt(folder / f"{one.name}.csv", table, delimiter=",", header="t,x,y", comments="")
    (folder / "words.csv").write_text("nothing but words\n")
    (folder / "cut.gsbl").write_bytes(SAMPLE.read_bytes()[:999])
    for copy in range(4):  # so that there are mostly results to look at
        shutil.copy(SAMPLE, folder / f"sample {copy}.gsbl")
    return sorted(folder.iterdir())


def confine(monkeypatch, folder, files):
    """Every file that is written lands in `folder`, and no dialog waits for an answer."""
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(folder))
    monkeypatch.chdir(folder)
    monkeypatch.setattr(QStandardPaths, "writableLocation", lambda _: str(folder))
    answers = {
        "getOpenFileNames": [str(files[0])],
        "getOpenFileName": str(files[0]),
        "getSaveFileName": str(folder / "export"),
    }
    for name, answer in answers.items():
        monkeypatch.setattr(QFileDialog, name, lambda *_, answer=answer, **__: (answer, ""))


class Turns:
    """Holds back what workers say. `faults` has the details of their unexpected failures."""

    def __init__(self, window, qtbot, monkeypatch):
        self.window, self.qtbot, self.deliver, self.faults = window, qtbot, Job.deliver, []
        self.jobs, submit = {}, Jobs.submit

        def noted(jobs, name, *args, **kwargs):
            job = submit(jobs, name, *args, **kwargs)
            job.failed.connect(lambda _, details: self.faults.extend(filter(None, [details])))
            self.jobs[job] = name, []
            return job

        def hold(job, event):
            if job in self.jobs:  # and not left over from another test
                self.jobs[job][1].append(event)

        monkeypatch.setattr(Jobs, "submit", noted)
        monkeypatch.setattr(Job, "deliver", hold)
        # Each of these goes by the clock.
        monkeypatch.setattr(Jobs, "warm_up", lambda _: None)
        monkeypatch.setattr(typeset._Allowance, "remains", lambda _: True)
        monkeypatch.setitem(pg.CONFIG_OPTIONS, "mouseRateLimit", 0)

    def take(self, long_jobs_too=False):
        """Short jobs end and pauses run out. A long job goes on to its next result."""
        for job in list(self.jobs) if long_jobs_too else ():
            self._advance(job)
        for _ in range(6):  # one may start another, and a running clock never stops
            self._wait(lambda: not self.window.files.activity)
            while short := [job for job, (name, _) in self.jobs.items() if name not in LONG_JOBS]:
                self._advance(short[0])
            QApplication.processEvents()
            if not (pauses := list(filter(self._is_pause, self.window.findChildren(QTimer)))):
                break
            for timer in pauses:
                timer.stop()
                timer.timeout.emit()

    def _is_pause(self, timer):
        return timer.isActive() and type(timer.parent()).__module__.startswith("gsbl_app.ui")

    def _advance(self, job):
        (name, events), event = self.jobs[job], None
        patience = QTimer(singleShot=True, interval=MILLISECONDS_OF_PATIENCE)
        patience.timeout.connect(job.cancel if name == "train" else self.window.discovery.stop)
        patience.start()
        while not isinstance(getattr(event, "value", None), Result):
            self._wait(lambda: bool(events))
            self.deliver(job, event := events.pop(0))
            if isinstance(event, Outcome):
                del self.jobs[job]
                return

    def _wait(self, done):
        self.qtbot.waitUntil(done, timeout=600_000)


def test_a_thousand_random_actions_raise_nothing(window, spirals, tmp_path, qtbot, monkeypatch):
    files = things_to_open(tmp_path, spirals)
    confine(monkeypatch, tmp_path, files)
    turns = Turns(window, qtbot, monkeypatch)
    window.files.autosave.start()
    window.files.open(files[-2])
    monkey = Monkey(window, int(os.environ.get("GSBL_MONKEY_SEED", 0)), tmp_path, files)
    with qtbot.captureExceptions() as raised:
        turns.take()
        while len(monkey.log) < ACTIONS and not (raised or turns.faults):
            monkey.act()
            turns.take(len(monkey.log) % ACTIONS_A_STAGE == 0)
        monkey.dismiss()
    for _, error, _ in raised:
        error.add_note(f"After {len(monkey.log)} actions, ending with {monkey.log[-12:]}")
        raise error
    assert not turns.faults, (monkey.log[-12:], turns.faults[0])
    assert not window.files.autosave.problem
    assert len(set(monkey.log)) > 100

    window.files.save_to(tmp_path / "end.gsbl")
    inputs = window.document.inputs
    turns.take()
    saved = open_project(tmp_path / "end.gsbl").inputs
    assert saved.datasets == inputs.datasets
    assert saved.settings.values() == inputs.settings.values()
