"""The Next experiment tab: the start or input that would best tell the rival models apart."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QRectF, Qt
from PySide6.QtWidgets import QLineEdit

from gsbl_app.ui import theme
from gsbl_app.ui.page import Hint
from gsbl_app.ui.results.view import Tab
from gsbl_app.ui.widgets.band_plot import BandPlot, Layers, Overlay
from gsbl_app.ui.widgets.parts import (
    KEY_GAP,
    WorkButton,
    column,
    escaped,
    frame,
    key_entry,
    label,
    row,
    say,
)
from gsbl_engine.core.expression import TIME
from gsbl_engine.core.notices import InputError
from gsbl_engine.core.result import Result
from gsbl_engine.core.settings import Settings
from gsbl_engine.core.study import Variables
from gsbl_engine.core.suggestion import Suggestion, contenders
from gsbl_engine.explore.designs import limits
from gsbl_engine.export.curves import axis_label
from gsbl_engine.export.palette import dataset_colour
from gsbl_engine.export.suggestion import contender_names

_LONGEST_NAME = 44
_INVITATION = "Other models are not ruled out. A run from the right start or input can decide."


class ExpectationPlot(BandPlot):
    """What each model expects of the telling state or, if `relative`, its gap from the best."""

    def __init__(self, relative: bool) -> None:
        super().__init__()
        self._relative = relative
        dotted = pg.mkPen(theme.TEXT, style=Qt.PenStyle.DotLine)
        self._noise = {side: pg.InfiniteLine(0, 0, dotted) for side in (-1, 1) if relative}
        for line in self._noise.values():
            self.addItem(line, ignoreBounds=True)

    def show_suggestion(self, found: Suggestion, variables: Variables) -> None:
        j, time = found.state, found.bands[0].time
        base = found.bands[0].mean[:, j] * self._relative
        name = variables.states[j]
        upward = f"{name} less the best model's" if self._relative else axis_label(variables, name)
        curves = np.array([(one.mean, one.lower, one.upper) for one in found.bands])[..., j] - base
        overlays = [Overlay(dataset_colour(k), time, *own) for k, own in enumerate(curves)]
        ends, noise = np.clip(curves[:, 1:], *found.limits(base)), found.noise[j]
        low, high = np.nanmin(ends, initial=np.inf), np.nanmax(ends, initial=-np.inf)
        labels = axis_label(variables, TIME), upward
        self.show_layers(
            Layers(found.scenario, theme.TEXT, *labels, overlays=overlays),
            QRectF(time[0], low - noise, np.ptp(time), high - low + 2 * noise),
        )
        for side, line in self._noise.items():
            line.setValue(side * noise)


class NextExperimentTab(Tab):
    title = "Next experiment"

    def __init__(self) -> None:
        super().__init__()
        self._drawn: Suggestion | None = None
        self._limits: tuple[str, ...] = ()
        self.within = QLineEdit(placeholderText="half the data's range beyond each of its ends")
        self.within.setAccessibleName("Range to choose from")
        self.within.setToolTip(escaped(Settings.declared()["suggest_within"].help))
        self.suggest = WorkButton("Suggest", self._ask)
        self.sentence, self.key = label(role="section", wrap=True), label(role="muted", wrap=True)
        self.sentence.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.key.setTextFormat(Qt.TextFormat.RichText)
        for words in (self.sentence, self.key):
            words.setMinimumWidth(1)
        self.plots = [ExpectationPlot(relative) for relative in (False, True)]
        found = column(row(*self.plots), self.key, spacing=4)
        found.setStretch(0, 1)
        self.hint = Hint(frame(found))
        tools = row(label("Choose within"), self.within, self.suggest)
        layout = column(tools, self.sentence, self.hint, margin=10, spacing=6)
        layout.setStretch(2, 1)
        self.setLayout(layout)
        self.within.returnPressed.connect(self._ask)

    @staticmethod
    def applies(result: Result) -> bool:
        return result.fields is None and contenders(result) > 1

    def refresh(self) -> None:
        result, found, busy = self.view.result, self.view.result.suggestion, self.view.busy
        if result.settings.suggest_within != self._limits:
            self._limits = result.settings.suggest_within
            self.within.setText("; ".join(self._limits))
        self.suggest.set_busy(busy)
        self._say(found.sentence if found else "", "section")
        self.hint.set_text("" if found else _INVITATION)
        if found and found is not self._drawn:
            self._drawn = found
            for plot in self.plots:
                plot.show_suggestion(found, result.model.variables)
            self._show_key(contender_names(result, found), found.bands[0].level)

    def _show_key(self, names: list[str], level: float) -> None:
        short = [name[:_LONGEST_NAME] + "…" * (len(name) > _LONGEST_NAME) for name in names]
        entries = [key_entry("━", dataset_colour(k), name) for k, name in enumerate(short)]
        entries.append(key_entry("┈", theme.TEXT, "Noise of a sample"))
        self.key.setText(KEY_GAP.join([*entries, f"Shading: {100 * level:g}&nbsp;% bands"]))
        self.key.setToolTip(escaped("\n".join(names)))

    def _ask(self) -> None:
        result = self.view.result
        wanted = replace(result.settings, suggest=True, suggest_within=self.within.text())  # type: ignore[arg-type]
        try:
            limits(wanted.suggest_within, result.model.variables)
        except InputError as error:
            self._say(str(error), "error")
            return
        self.analysis_requested.emit(wanted.values("experiment"))

    def _say(self, text: str, role: str) -> None:
        say(self.sentence, text, role)
        self.sentence.setVisible(bool(text))
