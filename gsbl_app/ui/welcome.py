"""The first page: a place to drop files, recent projects, and examples."""

from __future__ import annotations

from functools import partial
from pathlib import Path

import numpy as np
from PySide6.QtCore import QRectF, QSize, Qt, Signal
from PySide6.QtGui import QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QFrame, QGridLayout, QPushButton, QSizePolicy, QWidget

from gsbl_app.jobs import Jobs
from gsbl_app.remembered import recent_projects
from gsbl_app.ui import theme
from gsbl_app.ui.importer import Importer
from gsbl_app.ui.project_files import ProjectFiles
from gsbl_app.ui.widgets.parts import (
    RIGHT,
    STRETCH,
    button,
    clear,
    column,
    escaped,
    frame,
    label,
    row,
    scrolled,
    write,
)
from gsbl_app.ui.widgets.traces import Trace, paint_trace, thinned
from gsbl_app.ui.widgets.typeset import FormulaLabel
from gsbl_engine.core.dataset import Dataset
from gsbl_engine.core.terms import Term
from gsbl_engine.examples import EXAMPLES, Example
from gsbl_engine.export.latex import term_latex
from gsbl_engine.export.palette import dataset_colour
from gsbl_engine.library.parse import parse_expression

_CARD_WIDTH, _GAP, _MARGIN = 230, 12, 24
_RECENT_SHOWN = 4
_SAMPLE = "t\tx\ty\n0.0\t2.01\t0.03\n0.1\t1.93\t-0.41\n0.2\t1.82\t-0.75"


class DropZone(QFrame):
    def __init__(self, importer: Importer, *extra_buttons: QWidget) -> None:
        super().__init__()
        lines = [
            label("Drop CSV or Excel files here, one per experiment", "heading", wrap=True),
            label("Text, ODS, MATLAB, NumPy, HDF5 and LabVIEW files work too.", "muted", wrap=True),
        ]
        add = button("Add files…", importer.choose_files, "primary")
        buttons = row(add, button("Paste a table", importer.paste), *extra_buttons, STRETCH)
        words = column(STRETCH, *lines, buttons, STRETCH)
        words.insertSpacing(3, 6)
        layout = row(STRETCH, _sample_table(), words, STRETCH, margin=20, spacing=28)
        layout.setStretchFactor(words, 3)
        self.setLayout(layout)
        self.setProperty("role", "drop")


class _Thumbnail(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._traces: list[Trace] = []
        self.setFixedHeight(56)

    def set_datasets(self, datasets: list[Dataset]) -> None:
        first = datasets[0]
        if first.space is None:
            columns = first.columns[: 3 if len(first.run_starts) == 1 else 1]
            self._traces = [thinned(first, one.values, 300) for one in columns]
        else:
            field, joined = first.columns[0].values, np.arange(len(first.space))[::-1] > 0
            self._traces = [Trace(first.space, field[moment], joined) for moment in (0, -1)]
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            for k, trace in enumerate(self._traces):
                box = QRectF(self.rect()).adjusted(2, 2, -2, -2)
                paint_trace(painter, box, trace, dataset_colour(k))


class ExampleCard(QPushButton):
    def __init__(self, example: Example) -> None:
        super().__init__()
        self._example = example
        self.thumbnail = _Thumbnail()
        self._equations = column(spacing=5)
        title, words = label(example.title, "section"), label(example.description, "muted", True)
        words.setAlignment(Qt.AlignmentFlag.AlignTop)
        words.setMinimumHeight(3 * words.fontMetrics().lineSpacing())
        middle = column(STRETCH, self._equations, STRETCH, spacing=0)
        self.setLayout(column(title, self.thumbnail, middle, words, margin=12, spacing=6))
        self.setProperty("role", "card")
        self.setAccessibleName(f"Open the example: {example.title}")
        self.setToolTip("Open this example as a new project, ready to run")
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Minimum)

    def sizeHint(self) -> QSize:
        """A button goes by its text, and not by its layout."""
        return QWidget.sizeHint(self)

    def show_equations(self) -> None:
        for text in self._example.equations:
            sides = [Term(((parse_expression(side, None), 1),)) for side in text.split("=")]
            self._equations.addWidget(FormulaLabel(" = ".join(map(term_latex, sides)), 11))


class RecentProjects(QFrame):
    def __init__(self, files: ProjectFiles) -> None:
        super().__init__()
        self._files, self._rows = files, column(spacing=0)
        heading = row(
            label("Recent projects", "section"), STRETCH, button("Open project…", files.choose)
        )
        self.setLayout(column(heading, self._rows, STRETCH, margin=12, spacing=6))
        self.setProperty("role", "card")
        self.setFixedWidth(330)
        files.recent_changed.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        clear(self._rows)
        for path in recent_projects()[:_RECENT_SHOWN]:
            self._rows.addWidget(link := ProjectLink(path))
            link.clicked.connect(lambda _=False, path=path: self._files.open(path))
        if not self._rows.count():
            about = "A project keeps your data, settings and every run in one file. Those that you "
            self._rows.addWidget(label(about + "save or open will be listed here.", "muted", True))


class ProjectLink(QPushButton):
    def __init__(self, path: Path) -> None:
        super().__init__()
        self.path = path
        self.setProperty("role", "step")
        self.setFixedHeight(26)
        self.setAccessibleName(f"Open the project: {path.stem}")
        self.setToolTip(escaped(str(path)))
        self.setCursor(Qt.CursorShape.PointingHandCursor)

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        box, split = self.rect().adjusted(4, 0, -4, 0), round(0.4 * self.width())
        with QPainter(self) as painter:
            write(painter, box.adjusted(0, 0, -split, 0), self.path.stem, theme.ACCENT)
            right = box.adjusted(box.width() - split + 8, 0, 0, 0)
            write(painter, right, self.path.parent.name, theme.MUTED, RIGHT)


class WelcomePage(QWidget):
    tutorial_wanted = Signal()

    def __init__(self, importer: Importer, files: ProjectFiles) -> None:
        super().__init__()
        self._importer, self._files = importer, files
        self.cards = {name: ExampleCard(example) for name, example in EXAMPLES.items()}
        for name, card in self.cards.items():
            card.clicked.connect(lambda _=False, name=name: self.open_example(name))
        self._grid, self._across = QGridLayout(), 0
        self._grid.setSpacing(_GAP)
        title = label("Find the equations that your experiments share", "title")
        promise = "From noisy recordings to differential equations, with error bars on everything."
        tutorial = button("Five-minute tutorial", self.tutorial_wanted.emit, "link")
        tutorial.setToolTip("From a first example to a figure for a paper")
        drop = DropZone(importer)
        drop.setMinimumHeight(166)
        content = column(
            column(title, row(label(promise, "muted"), STRETCH, tutorial), spacing=4),
            row(drop, RecentProjects(files), spacing=_GAP),
            column(label("Or try an example", "heading"), self._grid, spacing=10),
            STRETCH,
            margin=_MARGIN,
            spacing=16,
        )
        self.setLayout(column(scrolled(frame(content))))
        self._arrange(4)

    def open_example(self, name: str) -> None:
        self._files.new(partial(self._importer.open_example, name))

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._arrange(max((self.width() - 2 * _MARGIN) // (_CARD_WIDTH + _GAP), 1))

    def _arrange(self, across: int) -> None:
        if across != self._across:
            self._across = across
            for place, card in enumerate(self.cards.values()):
                self._grid.removeWidget(card)
                self._grid.addWidget(card, *divmod(place, across))
            for place in range(self._grid.columnCount()):
                self._grid.setColumnStretch(place, int(place < across))

    def illustrate(self, jobs: Jobs) -> None:
        """Add the equations and thumbnails, which would delay the first paint."""
        for card in self.cards.values():
            card.show_equations()
        self._fetch_thumbnails(jobs, list(self.cards))

    def _fetch_thumbnails(self, jobs: Jobs, names: list[str]) -> None:
        """One at a time, so that a click on a card does not wait for them all."""
        if names:
            job = jobs.submit("example", names[0])
            job.finished.connect(self.cards[names[0]].thumbnail.set_datasets)
            job.ended.connect(lambda: self._fetch_thumbnails(jobs, names[1:]))


def _sample_table() -> QWidget:
    grid = QGridLayout()
    grid.setContentsMargins(14, 10, 14, 10)
    grid.setHorizontalSpacing(18)
    grid.setVerticalSpacing(3)
    for line, cells in enumerate(_SAMPLE.splitlines()):
        for place, cell in enumerate(cells.split()):
            words = label(cell, "muted" if line else "section")
            grid.addWidget(words, line, place, Qt.AlignmentFlag.AlignRight)
    return frame(column(STRETCH, frame(grid, "info"), STRETCH))
