"""Open the window. Whatever can wait is done after its first paint."""

from __future__ import annotations

import gc
import signal
import sys
import traceback
from importlib import import_module
from pathlib import Path
from threading import Thread
from types import TracebackType

from PySide6 import QtCore, QtGui, QtWidgets
from PySide6.QtCore import QEvent, QSize, Qt, QTimer, Signal
from PySide6.QtGui import QFileOpenEvent
from PySide6.QtWidgets import QApplication, QMessageBox

from gsbl_app.jobs import Jobs
from gsbl_app.ui import appearance
from gsbl_app.ui.main_window import MainWindow
from gsbl_app.ui.preferences_dialog import stored_preferences

_SIZE = QSize(1280, 720)
_MILLISECONDS_BEFORE_PLOTTING = 50
_MILLISECONDS_BETWEEN_COLLECTIONS = 500
_COLLECTIONS_BEFORE_A_FULL_ONE = 120
# While a thread saves, the window waits this long for the interpreter after each call into Qt.
_SECONDS_BETWEEN_THREADS = 0.0002


class Application(QApplication):
    """macOS announces a file that was double-clicked by an event, and not as an argument."""

    file_given = Signal(str)

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QFileOpenEvent):
            self.file_given.emit(event.file())
            return True
        return super().event(event)


def main() -> None:
    """Any arguments are a project or data files to open."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    application = Application(sys.argv)
    application.setApplicationName("GSBL Workbench")
    application.setDesktopFileName("gsbl-workbench")  # Wayland takes the icon from the launcher
    sys.excepthook = _report
    window = open_window(application)
    window.files.autosave.start()
    application.file_given.connect(lambda name: window.importer.open_paths([Path(name)]))
    # On Windows, Qt's copy of the arguments has lost every letter that the code page lacks.
    window.appeared.connect(lambda: window.importer.open_paths(map(Path, sys.argv[1:])))
    status = application.exec()
    window.files.close()
    window.jobs.close()
    sys.exit(status)


def open_window(application: QApplication) -> MainWindow:
    appearance.start(application)
    _collect_garbage_here(application)
    sys.setswitchinterval(_SECONDS_BETWEEN_THREADS)
    window = MainWindow(Jobs(application))
    window.appeared.connect(lambda: _prepare(window))
    window.resize(_SIZE.boundedTo(window.screen().availableSize()))
    window.restore_layout()
    window.show()
    return window


def _prepare(window: MainWindow) -> None:
    window.jobs.preferences = stored_preferences()
    window.jobs.warm_up()
    window.welcome.illustrate(window.jobs)
    QTimer.singleShot(_MILLISECONDS_BEFORE_PLOTTING, window, _import_plotting)


def _import_plotting() -> None:
    """The plotting library would hold the window up at the first plot."""
    # PySide makes each class at its first use, which two threads must not do at once.
    for module in (QtCore, QtGui, QtWidgets):
        for name in dir(module):
            getattr(module, name)
    Thread(target=import_module, args=("gsbl_app.ui.results_host",)).start()


def _collect_garbage_here(application: QApplication) -> None:
    """Python collects in whichever thread is running, but Qt objects must die in this one."""

    def collect() -> None:
        gc.collect(2 if gc.get_count()[2] >= _COLLECTIONS_BEFORE_A_FULL_ONE else 1)

    gc.disable()
    timer = QTimer(application, interval=_MILLISECONDS_BETWEEN_COLLECTIONS)
    timer.timeout.connect(collect)
    timer.start()


def _report(kind: type[BaseException], error: BaseException, trace: TracebackType | None) -> None:
    """Most users have no terminal, so a fault in the window must show in the window."""
    sys.__excepthook__(kind, error, trace)
    parent = QApplication.activeWindow()
    if parent is None or isinstance(QApplication.activeModalWidget(), QMessageBox):
        return
    text = f"That did not work, because of an unexpected {kind.__name__}. Your data are unharmed."
    box = QMessageBox(QMessageBox.Icon.Critical, "GSBL Workbench", text, parent=parent)
    box.setDetailedText("".join(traceback.format_exception(error)))
    box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    box.open()
