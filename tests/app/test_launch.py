import json
import subprocess
import sys

import psutil

SCRIPT = """
import json, sys, psutil
from PySide6.QtWidgets import QApplication
from gsbl_app import launch
from gsbl_app.ui.steps import Step

def loaded():
    return sorted({name.partition(".")[0] for name in sys.modules})

def use(window):
    window.document.result_changed.connect(lambda: finish(window))
    window.importer.open_example("lynx-hare")
    window.discover()

def finish(window):
    if window.discovery.running and not window.document.result.predictions:
        return
    for step in Step:
        window.visit(step)
    report["at the end"] = loaded()
    report["family"] = [child.pid for child in psutil.Process().children(recursive=True)]
    print(json.dumps(report))
    window.close_without_asking()

def open_window(application, original=launch.open_window):
    window = original(application)
    report["at first"] = loaded()
    window.appeared.connect(lambda: use(window))
    return window

report = {}
launch.open_window = open_window
launch.main()
"""


def test_the_app_starts_light_stays_light_and_leaves_nothing_behind():
    app = subprocess.run([sys.executable, "-c", SCRIPT], capture_output=True, timeout=300)
    assert app.returncode == 0, app.stderr
    assert b"Traceback" not in app.stderr
    report = json.loads(app.stdout)
    assert not {"pyqtgraph", "matplotlib", "pandas", "joblib"} & set(report["at first"])
    assert not {"numba", "scipy", "torch"} & set(report["at the end"])
    assert report["family"]
    left = [one for one in psutil.process_iter() if one.pid in report["family"]]
    _, alive = psutil.wait_procs(left, timeout=5)
    assert all(one.status() == psutil.STATUS_ZOMBIE for one in alive)


def test_no_qt_class_is_left_for_the_importing_thread_to_make():
    """Two threads that make PySide's classes at once can end in a segmentation fault."""
    script = """
from unittest.mock import Mock
from PySide6 import QtCore, QtGui, QtWidgets
from gsbl_app import launch
def count():
    print(sum(len({*dir(one)} - {*vars(one)}) for one in (QtCore, QtGui, QtWidgets)))
launch.Thread = lambda **_: Mock(start=count)
launch._import_plotting()
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).split() == ["0"]
