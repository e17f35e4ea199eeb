"""One dataset's fields as heat maps, beside the profile at a chosen time."""

from __future__ import annotations

from collections.abc import Sequence

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from gsbl_app.ui import theme
from gsbl_app.ui.overlay_plot import MOST_PLOTS
from gsbl_app.ui.readiness import assess
from gsbl_app.ui.widgets.field_plot import FieldMaps
from gsbl_app.ui.widgets.field_profile import FieldProfile
from gsbl_app.ui.widgets.parts import row
from gsbl_engine.core.dataset import Dataset
from gsbl_engine.export.field_maps import column_map
from gsbl_engine.library.roles import find_column
from gsbl_engine.project.contents import Inputs


class FieldViewer(QWidget):
    """A drag up or down a map marks a span of time, and a click picks the profile's."""

    marked = Signal(float, float)

    def __init__(self) -> None:
        super().__init__()
        self.maps, self.profile = FieldMaps(across=1), FieldProfile()
        self.maps.marked.connect(self.marked)
        self.maps.time_picked.connect(self.profile.show_time)
        self.profile.time_shown.connect(self.maps.mark_time)
        layout = row(self.maps, self.profile, spacing=8)
        layout.setStretch(0, 3)
        layout.setStretch(1, 2)
        self.setLayout(layout)

    def show_data(self, inputs: Inputs, dataset: Dataset, symbols: Sequence[str]) -> None:
        readiness = assess(inputs)
        own = readiness.columns_of(dataset)
        columns = [column for symbol in symbols if (column := find_column(own, symbol))]
        columns = (columns or list(own.values()))[:MOST_PLOTS]
        maps = [column_map(dataset, column, readiness.variables) for column in columns]
        self.maps.show_maps(maps)
        self.maps.shade(inputs.settings.crop, inputs.settings.hold_out_times)
        self.profile.show_field(maps[0], None, readiness.colours.get(dataset.name, theme.FAINT))
