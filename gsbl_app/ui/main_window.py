"""The frame of the window, which wires its parts together."""

from __future__ import annotations

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, cast

from PySide6.QtCore import QByteArray, QEvent, Qt, QTimer, Signal
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QPaintEvent
from PySide6.QtWidgets import QMainWindow, QStackedWidget, QWidget

from gsbl_app.document import Document
from gsbl_app.jobs import Jobs
from gsbl_app.remembered import store
from gsbl_app.ui.discovery import Discovery
from gsbl_app.ui.importer import Importer
from gsbl_app.ui.menus import Menus
from gsbl_app.ui.page import Page
from gsbl_app.ui.project_files import ProjectFiles, commit_typing
from gsbl_app.ui.rail import Rail
from gsbl_app.ui.readiness import assess
from gsbl_app.ui.run_list import RunList
from gsbl_app.ui.steps import Step, statuses
from gsbl_app.ui.welcome import WelcomePage
from gsbl_app.ui.widgets.notice_bar import NoticeBar
from gsbl_app.ui.widgets.parts import STRETCH, column, frame, label, row
from gsbl_engine.core.wording import counted

if TYPE_CHECKING:
    from gsbl_app.ui.results_host import ResultsHost

_WARMING = "Preparing the solvers. This is slow only the first time."


class MainWindow(QMainWindow):
    """`appeared` is emitted once, just after the first paint."""

    appeared = Signal()

    def __init__(self, jobs: Jobs) -> None:
        super().__init__()
        self.jobs = jobs
        self.document = Document(self)
        self.importer = Importer(self.document, jobs, self)
        self.discovery = Discovery(self.document, jobs, self)
        self.files = ProjectFiles(self.document, self.discovery, self)
        self.runs = RunList(self.document)
        self.rail = Rail(self.runs)
        self.problems, self.offers = NoticeBar(role="problem"), NoticeBar()
        self.welcome = WelcomePage(self.importer, self.files)
        self.pages: dict[Step, QWidget] = {Step.WELCOME: self.welcome}
        self.step = Step.WELCOME
        self._painted = self._may_close = False
        self._discover_when_read = False
        self._stack = QStackedWidget()
        self._stack.addWidget(self.welcome)
        self._menus = Menus(self)
        for bar in (self.problems, self.offers):
            bar.setContentsMargins(12, 8, 12, 4)
        pages = column(self.problems, self.offers, self._stack, spacing=0)
        self._body = frame(row(self.rail, pages, spacing=0))
        self.setCentralWidget(self._body)
        words = row(STRETCH, label("Drop to add data or to open a project", "title"), STRETCH)
        self._drop_target = frame(column(words), "target")
        self._drop_target.setParent(self._body)
        self._drop_target.hide()
        self.setAcceptDrops(True)
        self._connect()
        self.visit(Step.WELCOME)
        self._refresh()
        self._show_project()

    def visit(self, step: Step) -> None:
        if step not in self.pages:
            self.pages[step] = page = self._build(step)
            page.step_wanted.connect(self.visit)
            self._stack.addWidget(page)
        self.step = step
        self._stack.setCurrentWidget(self.pages[step])
        self.rail.buttons[step].setChecked(True)

    def discover(self) -> None:
        """Start a run. If something blocks it, the run page says what."""
        commit_typing()
        self._discover_when_read = bool(self.importer.pending)
        if self._discover_when_read:
            return
        self.visit(Step.RUN)
        if not assess(self.document.inputs).blocked:
            self.discovery.start()

    def discover_or_stop(self) -> None:
        if self.discovery.running:
            self.discovery.stop()
        else:
            self.discover()

    def export(self) -> None:
        self._visit_results().export()

    def compare(self, numbers: list[int]) -> None:
        self._visit_results().compare(numbers)

    def restore_layout(self) -> None:
        """Qt moves a window whose screen is gone onto one that is there."""
        if isinstance(geometry := store().value("geometry"), QByteArray):
            self.restoreGeometry(geometry)

    def close_without_asking(self) -> None:
        self._may_close = True
        self.close()

    def paintEvent(self, event: QPaintEvent) -> None:
        if not self._painted:
            self._painted = True
            QTimer.singleShot(0, self, self.appeared.emit)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if event.source() is None and (event.mimeData().hasUrls() or event.mimeData().hasText()):
            _accept_as_copy(event)
            self._drop_target.setGeometry(self._body.rect().adjusted(8, 8, -8, -8))
            self._drop_target.show()
            self._drop_target.raise_()

    def dragMoveEvent(self, event: QDropEvent) -> None:
        _accept_as_copy(event)

    def dragLeaveEvent(self, event: QEvent) -> None:
        self._drop_target.hide()

    def dropEvent(self, event: QDropEvent) -> None:
        self._drop_target.hide()
        _accept_as_copy(event)
        self.importer.take(event.mimeData())

    def closeEvent(self, event: QCloseEvent) -> None:
        if not self._may_close and self.files.at_risk:
            event.ignore()
            self.files.when_safe(self.close_without_asking)
            return
        self.discovery.stop()
        self._cancel_reading()
        store().setValue("geometry", self.saveGeometry())

    def _connect(self) -> None:
        for source in (self.document, self.importer, self.discovery):
            source.changed.connect(self._refresh)
        self.document.result_changed.connect(self._refresh)
        self.document.project_changed.connect(self._show_project)
        self.document.replaced.connect(self._show_opened)
        self.files.changed.connect(self._show_project)
        self.runs.run_chosen.connect(lambda: self.visit(Step.RESULTS))
        self.runs.comparison_wanted.connect(self.compare)
        self.importer.project_given.connect(self._open_project)
        self.importer.arrived.connect(self._show_data)
        self.discovery.found.connect(self._show_equations)
        self.discovery.failed.connect(lambda: self.visit(Step.RUN))
        self.jobs.warming.connect(self._show_warming)
        self.rail.step_chosen.connect(self.visit)
        self.rail.reading_cancelled.connect(self._cancel_reading)
        self.rail.discover_clicked.connect(self.discover_or_stop)

    def _build(self, step: Step) -> Page:
        """Pages and their plotting library are loaded at the first visit."""
        match step:
            case Step.DATA:
                from gsbl_app.ui.data_page import DataPage

                return DataPage(self.document, self.importer)
            case Step.DENOISE:
                from gsbl_app.ui.denoise_page import DenoisePage

                return DenoisePage(self.document, self.jobs)
            case Step.LIBRARY:
                from gsbl_app.ui.library_page import LibraryPage

                return LibraryPage(self.document)
            case Step.RUN:
                from gsbl_app.ui.run_page import RunPage

                return RunPage(self.document, self.discovery, self.discover)
            case Step.SIMULATE:
                from gsbl_app.ui.simulate.page import SimulatePage

                return SimulatePage(self.document, self.jobs, self.importer, self.discover)
        from gsbl_app.ui.results_host import ResultsHost

        return ResultsHost(self.document, self.discovery, self.discover)

    def _visit_results(self) -> ResultsHost:
        self.visit(Step.RESULTS)
        return cast("ResultsHost", self.pages[Step.RESULTS])

    def _open_project(self, path: Path, others: list[Path]) -> None:
        self.files.open(path, partial(self.importer.open_paths, others))

    def _show_opened(self) -> None:
        self._discover_when_read, document = False, self.document
        self.visit(
            Step.RESULTS if document.run else Step.DATA if document.entries else Step.WELCOME
        )

    def _show_project(self) -> None:
        document, files = self.document, self.files
        title = document.title.replace("[*]", "[*][*]")  # Qt's place for the mark of changes
        self.setWindowTitle(f"{title}[*] – GSBL Workbench")
        self.setWindowModified(document.unsaved)
        self.rail.filing.set_text(files.activity)
        for bar, messages in ((self.problems, files.problems), (self.offers, files.offers)):
            if bar.texts != list(messages):
                bar.set_messages(messages)

    def _cancel_reading(self) -> None:
        self._discover_when_read = False
        self.importer.cancel()

    def _show_data(self) -> None:
        if self._discover_when_read and not self.importer.failures:
            self.discover()
        else:
            self._discover_when_read = False
            self.visit(Step.DATA)

    def _show_equations(self) -> None:
        if self.step == Step.RUN:
            self.visit(Step.RESULTS)

    def _show_warming(self, warming: bool) -> None:
        self.rail.warming.set_text(_WARMING if warming else "")

    def _refresh(self) -> None:
        running, pending = self.discovery.running, self.importer.pending
        possible = bool(self.document.entries or pending)
        self.rail.set_statuses(statuses(self.document, self.importer, self.discovery))
        self.rail.set_running(running, possible)
        self.rail.reading.set_text(f"Reading {counted(pending, 'file')}…" if pending else "")
        self._menus.discover.setEnabled(running or possible)
        self._menus.discover.setText("&Stop" if running else "&Discover")
        self._menus.export.setEnabled(self.document.result is not None)


def _accept_as_copy(event: QDropEvent) -> None:
    """Accepting a proposed move would tell a file manager or an editor to delete its original."""
    event.setDropAction(Qt.DropAction.CopyAction)
    event.accept()
