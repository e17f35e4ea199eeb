"""The right side of the data page: plots and numbers, and the spans of time to use."""

from __future__ import annotations

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QButtonGroup, QStackedWidget, QTabWidget

from gsbl_app.document import Document
from gsbl_app.ui.dataset_list import DatasetList, DatasetModel
from gsbl_app.ui.dataset_views import DatasetTiles, NumbersTable
from gsbl_app.ui.field_viewer import FieldViewer
from gsbl_app.ui.overlay_plot import MOST_PLOTS, OverlayPlot
from gsbl_app.ui.readiness import assess
from gsbl_app.ui.role_edits import Role, roles_of
from gsbl_app.ui.widgets.choice import Choice
from gsbl_app.ui.widgets.parts import STRETCH, button, column, frame, label, row
from gsbl_engine.core.dataset import Column, Dataset
from gsbl_engine.core.expression import TIME
from gsbl_engine.library.roles import find_column

_DRAGS = {"Crop": "crop", "Hold out": "hold_out_times", "Pan": ""}


class DataViewer(QTabWidget):
    def __init__(self, document: Document, model: DatasetModel, datasets: DatasetList) -> None:
        super().__init__()
        self._document, self._datasets = document, datasets
        self.overlay, self.tiles, self.numbers = OverlayPlot(), DatasetTiles(model), NumbersTable()
        self.tiles.setSelectionModel(datasets.selectionModel())
        self._symbol = Choice("Columns to plot", 11)
        self._symbol.currentIndexChanged.connect(self.refresh)
        self.setCornerWidget(frame(row(label("Show", "muted"), self._symbol, margin=2)))
        self.fields, self._plots = FieldViewer(), QStackedWidget()
        self._plots.addWidget(self.overlay)
        self._plots.addWidget(self.fields)
        self._symbols: list[str] = []

        self._marked_field = ""
        self.drags = QButtonGroup(self)
        for text, field in _DRAGS.items():
            toggle = button(text, partial(self._drag_sets, field))
            toggle.setCheckable(True)
            self.drags.addButton(toggle)
        self.drags.buttons()[0].click()
        self._whole = button("Use all times", self._use_all_times, "link")
        zoom = button("Reset zoom", self._show_all, "link")
        zoom.setToolTip("The wheel zooms in on a time")
        tools = row(label("Drag to", "muted"), *self.drags.buttons(), STRETCH, self._whole, zoom)
        tools.insertSpacing(tools.count() - 1, 8)

        self.addTab(frame(column(tools, self._plots, margin=8, spacing=6)), "Overlaid")
        self.addTab(frame(column(self.tiles, margin=4)), "Tiled")
        self.addTab(frame(column(self.numbers, margin=4)), "Table")
        for plot in (self.overlay, self.fields):
            plot.marked.connect(self._mark, Qt.ConnectionType.QueuedConnection)
        self.currentChanged.connect(self.refresh)
        datasets.selectionModel().selectionChanged.connect(self._show_chosen)

    def refresh(self) -> None:
        inputs = self._document.inputs
        roles = roles_of(inputs)
        used = [symbol for symbol, role in roles.items() if role != Role.IGNORED]
        together = f"First {MOST_PLOTS} variables" if len(used) > MOST_PLOTS else "All variables"
        self._symbol.offer([together, *roles])
        self._symbols = [self._symbol.currentText()] if self._symbol.currentIndex() else used
        self._whole.setVisible(bool(inputs.settings.crop or inputs.settings.hold_out_times))
        self.tiles.show_symbols(self._symbols)
        self._show_chosen()
        if self.overlay.isVisibleTo(self):
            self.overlay.show_data(inputs, self._symbols)

    def _show_chosen(self) -> None:
        """Series are overlaid, but a field fills the view alone."""
        inputs, chosen = self._document.inputs, self._datasets.chosen
        dataset = chosen[0].dataset if chosen else next(iter(inputs.datasets), None)
        is_field = dataset is not None and dataset.space is not None
        was_field = self._plots.currentWidget() is self.fields
        self._plots.setCurrentWidget(self.fields if is_field else self.overlay)
        self.setTabText(0, "Maps" if is_field else "Overlaid")
        self._symbol.setEnabled(is_field or not self.numbers.isVisible())
        hold = self.drags.buttons()[1]
        hold.setVisible(not is_field)
        if is_field and hold.isChecked():
            self.drags.buttons()[0].click()
        if was_field and not is_field:
            self.overlay.show_data(inputs, self._symbols)
        if dataset and self.fields.isVisibleTo(self):
            self.fields.show_data(inputs, dataset, self._symbols)
        if dataset and self.numbers.isVisibleTo(self):
            self._show_numbers(dataset)

    def _show_numbers(self, dataset: Dataset) -> None:
        named = assess(self._document.inputs).columns_of(dataset)
        if dataset.space is None:
            time = Column(dataset.time_name, TIME, dataset.time, dataset.time_unit)
            self.numbers.show_columns([time, *named.values()])
        else:
            wanted = (find_column(named, symbol) for symbol in self._symbols)
            self.numbers.show_field(dataset, next(filter(None, wanted), dataset.columns[0]))

    def _mark(self, start: float, stop: float) -> None:
        self._document.change(**{self._marked_field: (start, stop)})

    def _drag_sets(self, field: str) -> None:
        self._marked_field = field
        self.overlay.set_marking(bool(field))
        self.fields.maps.set_marking(bool(field))

    def _show_all(self) -> None:
        self.overlay.show_all()
        self.fields.maps.show_all()

    def _use_all_times(self) -> None:
        self._document.change(crop=None, hold_out_times=None)
