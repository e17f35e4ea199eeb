"""The strip at the left of the window: the steps, what is going on, and Discover."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import partial

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtWidgets import QFrame, QProgressBar, QPushButton, QWidget

from gsbl_app.ui import theme
from gsbl_app.ui.steps import State, Status, Step
from gsbl_app.ui.widgets.badge import Badge
from gsbl_app.ui.widgets.parts import STRETCH, button, column, frame, label, row, set_role
from gsbl_app.ui.widgets.tips import with_native_keys

_WIDTH = 184
_SUMMARY_WIDTH = 116
_PURPOSES = {
    Step.DATA: "The recordings, and the role of each column",
    Step.DENOISE: "The signal and the noise in each recording",
    Step.LIBRARY: "The terms from which the equations are built",
    Step.RUN: "How to search, and the search as it runs",
    Step.RESULTS: "The equations, with their errors and predictions",
    Step.SIMULATE: "Other starts, inputs and coefficients",
}


class StepButton(QPushButton):
    def __init__(self, step: Step, number: int) -> None:
        super().__init__()
        self.badge = Badge(22, str(number))
        self.summary = label(role="muted")
        words = column(STRETCH, label(step, "section"), self.summary, STRETCH, spacing=0)
        self.setLayout(row(self.badge, words, margin=5, spacing=10))
        self.setFixedHeight(46)
        self.setAccessibleName(step)
        self.setToolTip(with_native_keys(f"{_PURPOSES[step]} (Ctrl+{number})"))

    def set_status(self, state: State, summary: str) -> None:
        self.badge.set_state(state)
        shortened = self.fontMetrics().elidedText(
            summary, Qt.TextElideMode.ElideRight, _SUMMARY_WIDTH
        )
        self.summary.setText(shortened)
        self.setAccessibleDescription(summary)


class Activity(QFrame):
    """Work in the background, hidden while there is none."""

    def __init__(self, cancel: Callable[[], object] | None = None) -> None:
        super().__init__()
        self.words = label(role="muted", wrap=True)
        layout = column(self.words, QProgressBar(maximum=0, textVisible=False), margin=4, spacing=5)
        if cancel:
            layout.addWidget(button("Cancel", cancel, "link"))
        self.setLayout(layout)
        self.hide()

    def set_text(self, text: str) -> None:
        self.words.setText(text)
        self.setVisible(bool(text))


class Rail(QFrame):
    step_chosen = Signal(Step)
    discover_clicked = Signal()
    reading_cancelled = Signal()

    def __init__(self, runs: QWidget) -> None:
        super().__init__()
        home = QPushButton(theme.icon("app"), " GSBL Workbench")
        home.setIconSize(QSize(22, 22))
        home.setFixedHeight(42)
        home.setToolTip("Welcome page and examples")
        self.steps = {step: StepButton(step, k) for k, step in enumerate(Step) if k}
        self.buttons: dict[Step, QPushButton] = {Step.WELCOME: home, **self.steps}
        for step, one in self.buttons.items():
            one.setProperty("role", "step")
            one.setCheckable(True)
            one.setAutoExclusive(True)
            one.clicked.connect(partial(self._choose, step))
        self.reading = Activity(self.reading_cancelled.emit)
        self.warming, self.filing = Activity(), Activity()
        self.discover = button("Discover", self.discover_clicked.emit, "primary")
        self.discover.setMinimumHeight(40)
        steps = frame(column(*self.buttons.values(), spacing=3))
        activities = (self.reading, self.filing, self.warming)
        layout = column(steps, frame(column(runs)), *activities, self.discover, margin=10)
        layout.setStretch(1, 1)
        self.setLayout(layout)
        self.setProperty("role", "rail")
        self.setFixedWidth(_WIDTH)

    def set_statuses(self, statuses: Mapping[Step, Status]) -> None:
        for step, status in statuses.items():
            self.steps[step].set_status(*status)

    def set_running(self, running: bool, possible: bool) -> None:
        about = "Find the equations (Ctrl+R)" if possible else "Add data first"
        about = "Finished stages are kept (Ctrl+R)" if running else about
        self.discover.setText("Stop" if running else "Discover")
        self.discover.setToolTip(with_native_keys(about))
        self.discover.setEnabled(running or possible)
        set_role(self.discover, "stop" if running else "primary")

    def _choose(self, step: Step) -> None:
        self.step_chosen.emit(step)
