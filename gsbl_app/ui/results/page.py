"""The Results page. It shows a result and asks for things by signal; it starts no work itself."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QStackedLayout, QWidget

from gsbl_app.ui.results.coefficients import CoefficientsTab
from gsbl_app.ui.results.compare import CompareTab
from gsbl_app.ui.results.controls import empty_state
from gsbl_app.ui.results.ensemble import EnsembleTab
from gsbl_app.ui.results.field import FieldTab
from gsbl_app.ui.results.header import Header
from gsbl_app.ui.results.laws import LawsTab
from gsbl_app.ui.results.lazy_tabs import LazyTabs
from gsbl_app.ui.results.next_experiment import NextExperimentTab
from gsbl_app.ui.results.prediction import PredictionTab
from gsbl_app.ui.results.sensitivity import SensitivityTab
from gsbl_app.ui.results.structure import StructureTab, probability_text
from gsbl_app.ui.results.thresholds import ThresholdTab
from gsbl_app.ui.results.view import Tab, View
from gsbl_app.ui.widgets.notice_bar import Actions, NoticeBar
from gsbl_app.ui.widgets.parts import WorkButton, column, frame, label
from gsbl_engine.core.result import Result

TABS = (
    PredictionTab,
    FieldTab,
    CoefficientsTab,
    StructureTab,
    LawsTab,
    NextExperimentTab,
    ThresholdTab,
    EnsembleTab,
    SensitivityTab,
    CompareTab,
)


class ResultsPage(QWidget):
    discover_requested = Signal()
    restore_requested = Signal()
    rival_chosen = Signal(int)
    bands_requested = Signal()
    analysis_requested = Signal(dict)
    run_requested = Signal(dict)
    export_requested = Signal()

    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self._view: View | None = None
        self._live: object = None
        self._stale = self._busy = False
        self.status, self.header, self.notices = NoticeBar(role="info"), Header(), NoticeBar()
        self.noise = label(role="muted")
        self.noise.setContentsMargins(0, 0, 4, 7)
        self.tabs = LazyTabs(TABS)
        self.tabs.setCornerWidget(self.noise, Qt.Corner.TopRightCorner)
        self.tabs.built.connect(self._adopt)
        self.tabs.make(CompareTab)  # it keeps the list of runs, even while closed
        self.header.datasets.currentIndexChanged.connect(self._show_dataset)
        self.header.equations.term_clicked.connect(self._highlight)
        self.header.export_requested.connect(self.export_requested)

        self.discover = WorkButton("Discover", self.discover_requested.emit)
        explanation = "The equations will appear here, with their coefficients and predictions."
        content = column(self.status, self.header, self.notices, self.tabs, margin=12, spacing=6)
        content.setStretch(3, 1)
        self._pages = QStackedLayout(self)
        self._pages.addWidget(empty_state("No run yet", explanation, self.discover))
        self._pages.addWidget(frame(content))

    def set_result(self, result: Result | None) -> None:
        """The chosen dataset, the highlight and the zoom last for as long as they make sense."""
        before = self._view
        if result is None:
            self._view = None
        elif before is None or result is not before.result:
            self.header.datasets.set_datasets(result.model.datasets)
            term = before.term if before and before.term in result.inclusion else ""
            self._show(View(result, self.header.datasets.dataset, term, self._busy))
            QTimer.singleShot(0, self, self._show_noise)  # once the tabs are laid out
            notices = sorted(  # those about the files were on the Data page already
                (*result.notices, *result.prediction_notices), key=result.study.notices.__contains__
            )
            if list(dict.fromkeys(map(str, notices))) != self.notices.texts:
                self.notices.set_notices(notices)
        self._show_status()
        self._pages.setCurrentIndex(0 if result is None else 1)

    def set_stale(self, stale: bool) -> None:
        if stale != self._stale:
            self._stale = stale
            self._show_status()

    def show_live(self, value: object) -> None:
        self._live = value
        for tab in self.tabs.made.values() if self._view else ():
            tab.show_live(value)

    def set_busy(self, busy: bool) -> None:
        if busy != self._busy:
            self._busy = busy
            self.discover.set_busy(busy)
            self._change(busy=busy)
            self._show_status()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._show_noise()

    def _adopt(self, tab: Tab) -> None:
        tab.dataset_chosen.connect(self.header.datasets.choose)
        tab.term_chosen.connect(self._highlight)
        tab.rival_chosen.connect(self.rival_chosen)
        tab.bands_requested.connect(self.bands_requested)
        tab.analysis_requested.connect(self.analysis_requested)
        tab.run_requested.connect(self.run_requested)
        if self._view and tab.applies(self._view.result):
            tab.set_view(self._view)
            tab.show_live(self._live)

    def _show_noise(self) -> None:
        """In the room that the tabs leave."""
        text = f"Noise: {str(self._view.result.noise).lower()}" if self._view else ""
        room = self.width() - self.tabs.tabBar().sizeHint().width() - 48
        self.noise.setText(self.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, room))
        self.noise.setToolTip(text)

    def _highlight(self, term: str) -> None:
        self._change(term=term)

    def _show_dataset(self) -> None:
        self._change(dataset=self.header.datasets.dataset)

    def _change(self, **changes: Any) -> None:
        if self._view is not None:
            self._show(replace(self._view, **changes))

    def _show(self, view: View) -> None:
        self._view = view
        self.header.set_view(view)
        offered = [kind for kind in TABS if kind.applies(view.result)]
        for kind in offered:
            if tab := self.tabs.made.get(kind):
                tab.set_view(view)
        self.tabs.offer(offered)

    def _show_status(self) -> None:
        messages: dict[str, Actions] = {}
        if self._stale:
            remedies = {
                "Run again": self.discover_requested.emit,
                "Restore settings": self.restore_requested.emit,
            }
            messages["Settings changed since this run."] = {} if self._busy else remedies
        if self._view and (place := self._view.result.settings.rival):
            weight = probability_text(self._view.result.ranking[place].weight)
            text = f"This is rival {place} (weight {weight}). The verdict is about the best model."
            messages[text] = {"Show the best": lambda: self.rival_chosen.emit(0)}
        self.status.set_messages(messages)
