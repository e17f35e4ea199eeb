"""The top of the results page: the verdict, and the equations that it is about."""

from __future__ import annotations

from functools import partial

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtGui import QGuiApplication, QResizeEvent
from PySide6.QtWidgets import QMenu, QPushButton, QScrollArea, QSizePolicy, QWidget

from gsbl_app.ui import theme
from gsbl_app.ui.results.view import View
from gsbl_app.ui.widgets.choice import DatasetChoice
from gsbl_app.ui.widgets.equation_view import EquationView
from gsbl_app.ui.widgets.parts import STRETCH, button, column, frame, label, row
from gsbl_engine.core.result import Verdict
from gsbl_engine.export.code.snippets import SNIPPETS

_BADGES = {
    Verdict.DETERMINED: ("Determined", "GOOD"),
    Verdict.AMBIGUOUS: ("Ambiguous", "WARNING"),
    Verdict.POOR_FIT: ("Poor fit", "ERROR"),
    Verdict.NO_DYNAMICS: ("No dynamics", "MUTED"),
}
_SHARE_OF_THE_WINDOW = 0.22
_SLACK = 4


class Header(QWidget):
    export_requested = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.badge, self.summary = label(), label(wrap=True)
        self.badge.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
        self.summary.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.summary.setMinimumWidth(1)
        self.equations, self.datasets = EquationView(), DatasetChoice()
        self.equations.setToolTip("Click a term to highlight it in every tab.")
        self.copy = QPushButton("Copy")
        self.copy.setMenu(self._copy_menu())
        self.copy.setToolTip("Copy the equations as text, code or a picture.")
        self.export = button("Export…", self.export_requested.emit)
        self.export.setToolTip("Save a report, the equations, a table or a figure.")
        self._view: View | None = None

        verdict = row(self.badge, self.summary, spacing=10)
        verdict.setStretch(1, 1)
        tools = column(self.datasets, row(self.copy, self.export, spacing=6), STRETCH, spacing=6)
        inside = row(_Fitted(self.equations), tools, margin=8)
        inside.setStretch(0, 1)
        self.setLayout(column(verdict, frame(inside, "card")))
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Maximum)

    def set_view(self, view: View) -> None:
        before, self._view = self._view, view
        if not before or before.result is not view.result or before.dataset != view.dataset:
            self.equations.set_model(view.result.model, view.dataset)
        self.equations.set_highlight(view.term)
        name, colour = _BADGES[view.result.verdict]
        if name != self.badge.text():
            self.badge.setText(name)
            self.badge.setStyleSheet(
                f"background: {getattr(theme, colour)}; color: {theme.SURFACE}; font-weight: 600;"
                "border-radius: 11px; padding: 4px 10px"
            )
        self.summary.setText(view.result.summary)

    def _copy_menu(self) -> QMenu:
        menu = QMenu(self)
        for form in SNIPPETS:
            menu.addAction(f"Copy as {form}", partial(self._copy, form))
        menu.addAction(
            "Copy as an image", lambda: QGuiApplication.clipboard().setImage(self.equations.image())
        )
        return menu

    def _copy(self, form: str) -> None:
        if view := self._view:
            QGuiApplication.clipboard().setText(SNIPPETS[form](view.result.model, view.dataset))


class _Fitted(QScrollArea):
    """As tall as the equations, until that would crowd out the tabs; then it scrolls."""

    def __init__(self, equations: EquationView) -> None:
        super().__init__()
        self._equations = equations
        self.setWidgetResizable(True)
        self.setWidget(equations)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        equations.changed.connect(self.updateGeometry)

    def sizeHint(self) -> QSize:
        wanted = self._equations.heightForWidth(self.width()) + _SLACK
        return QSize(400, min(wanted, int(_SHARE_OF_THE_WINDOW * self.window().height())))

    def minimumSizeHint(self) -> QSize:
        return QSize(200, 0)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self.updateGeometry()
