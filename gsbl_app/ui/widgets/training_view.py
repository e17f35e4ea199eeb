"""The denoising network as it trains: its loss, the cleaned signal and the noise estimate."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from PySide6.QtWidgets import QWidget

from gsbl_app.ui import theme
from gsbl_app.ui.widgets.band_plot import BandPlot, Layers
from gsbl_app.ui.widgets.parts import column, row
from gsbl_app.ui.widgets.plot import Plot
from gsbl_engine.core.expression import TIME
from gsbl_engine.core.training import Training
from gsbl_engine.export.curves import axis_label
from gsbl_engine.export.palette import dataset_colour

_AXIS_WIDTH = 64
# The usual nine labels a decade run into each other.
_LOSS_TICKS = [
    (np.log10(digit) + power, f"{digit * 10.0**power:g}")
    for power in range(-12, 6)
    for digit in (1, 3)
]


class TrainingView(QWidget):
    """`title` says in plain text what is shown."""

    def __init__(self) -> None:
        super().__init__()
        self.title = ""
        self.signal, self.noise = BandPlot(), BandPlot()
        self.noise.setXLink(self.signal)
        self.loss = Plot("Loss against gradient step")
        self.loss.setLabels(left="Loss", bottom="Gradient step")
        self.loss.setLogMode(y=True)
        self.loss.getAxis("left").setTicks([_LOSS_TICKS])
        self.losses = self.loss.plot(pen=theme.ACCENT)
        self._total = 0
        for plot in (self.signal, self.noise, self.loss):
            plot.getAxis("left").setWidth(_AXIS_WIDTH)
        layout = row(column(self.signal, self.noise, spacing=0), self.loss)
        layout.setStretch(0, 2)
        layout.setStretch(1, 1)
        self.setLayout(layout)

    def show_training(self, training: Training, dataset: int = 0, state: int = 0) -> None:
        name, symbol = training.datasets[dataset], training.variables.states[state]
        self.title = f"The network is cleaning {symbol} of {name}"
        own = [run for run in training.runs if run.dataset == dataset]
        blank = Layers((name, symbol), dataset_colour(dataset), "", "")
        cleaned = replace(
            blank,
            y_label=axis_label(training.variables, symbol),
            dots=[(run.time, run.values[:, state]) for run in own],
            lines=[(run.time, run.smooth[:, state]) for run in own],
            line_name="Cleaned signal",
        )
        noise = replace(
            blank,
            x_label=axis_label(training.variables, TIME),
            y_label="Noise estimate",
            dots=[(run.time, run.noise[:, state]) for run in own],
        )
        self.signal.show_layers(cleaned)
        self.noise.show_layers(noise)
        self.signal.show_key()
        self._show_loss(training)

    def _show_loss(self, training: Training) -> None:
        if training.total != self._total:  # only once, so that the user's zoom lasts
            self._total = training.total
            self.loss.setXRange(0, training.total)
        self.losses.setData(np.arange(1, len(training.losses) + 1), training.losses)
        self.loss.set_caption(f"q = {training.reach} each way")
