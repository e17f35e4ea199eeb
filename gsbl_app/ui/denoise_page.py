"""The first smoothing: data, recovered signal, derivative and residual."""

from __future__ import annotations

import math
from dataclasses import replace
from functools import partial

from PySide6.QtCore import QSignalBlocker, Qt, QTimer
from PySide6.QtGui import QHideEvent
from PySide6.QtWidgets import QSlider, QStackedWidget

from gsbl_app.document import Document
from gsbl_app.jobs import Job, Jobs
from gsbl_app.ui.denoise_layers import noise_in_words, signal_layers
from gsbl_app.ui.page import SECTIONS, Hint, Page
from gsbl_app.ui.rail import Activity
from gsbl_app.ui.readiness import assess
from gsbl_app.ui.steps import Step
from gsbl_app.ui.widgets.band_plot import BandPlot
from gsbl_app.ui.widgets.choice import Choice
from gsbl_app.ui.widgets.editors import ignore_wheel
from gsbl_app.ui.widgets.field_stages import RecoveredField
from gsbl_app.ui.widgets.notice_bar import NoticeBar, remedies
from gsbl_app.ui.widgets.parts import STRETCH, button, column, frame, label, row
from gsbl_app.ui.widgets.training_control import TrainingControl
from gsbl_app.ui.widgets.training_view import TrainingView
from gsbl_engine.core.progress import Event, Progress
from gsbl_engine.core.settings import Settings
from gsbl_engine.core.signals import Denoised
from gsbl_engine.project.contents import Inputs

_NOTCHES_PER_DECADE = 10
_PAUSE_MS = 150
_PURPOSE = (
    "This first estimate is where the search starts. The equations are then fitted to the "
    "measurements themselves, so the automatic smoothing seldom needs changing."
)


class DenoisePage(Page):
    def __init__(self, document: Document, jobs: Jobs) -> None:
        super().__init__(document)
        self._jobs = jobs
        self._job: Job | None = None
        self._asked = Inputs()
        self.denoised: Denoised | None = None
        self._pause = QTimer(self, singleShot=True, interval=_PAUSE_MS)
        self._pause.timeout.connect(self._submit)

        self.dataset, self.state = Choice("Dataset"), Choice("State")
        for choice in (self.dataset, self.state):
            choice.currentIndexChanged.connect(self._draw)
        self.slider = self._make_slider()
        self._factor, self.noise = label(role="muted"), label(wrap=True)
        self._automatic = button("Back to automatic", partial(document.change, smoothing=1), "link")
        self._activity, self._notices = Activity(), NoticeBar()
        self.network, self.training = TrainingControl(jobs), TrainingView()
        self.network.changed.connect(self._draw_training)
        self.network.finished.connect(self._show)
        self.network.failed.connect(self._report_training)
        names = [name for name in Settings.declared(*SECTIONS[Step.DENOISE]) if name != "smoothing"]
        side = column(
            label("Denoise", "heading"),
            label(_PURPOSE, "muted", wrap=True),
            column(label("Dataset"), self.dataset, spacing=3),
            column(label("State"), self.state, spacing=3),
            column(row(label("Smoothing"), STRETCH, self._factor), self.slider, self._automatic),
            self.form(names),
            self.network,
            frame(column(label("Noise", "section"), self.noise, margin=10, spacing=4), "info"),
            STRETCH,
            self._activity,
            spacing=14,
        )

        self.plots = [BandPlot() for _ in range(3)]
        stacked = column(*self.plots, margin=8, spacing=0)
        for place, plot in enumerate(self.plots):
            plot.getAxis("left").setWidth(64)
            stacked.setStretch(place, 3 if place else 5)
            if place:
                plot.setXLink(self.plots[0])
        self._to_data = button("Go to Data", partial(self.step_wanted.emit, Step.DATA))
        self._views = QStackedWidget()
        self._views.addWidget(frame(stacked, "card"))
        self._views.addWidget(frame(column(self.training, margin=8), "card"))
        self.field = RecoveredField()
        self._views.addWidget(frame(column(self.field, margin=8), "card"))
        self._hint = Hint(self._views, self._to_data)
        self.arrange(side, column(self._notices, self._hint))

    def refresh(self) -> None:
        inputs, smoothing = self.document.inputs, self.document.settings.smoothing
        with QSignalBlocker(self.slider):
            self.slider.setValue(round(_NOTCHES_PER_DECADE * math.log10(smoothing)))
        self._show_factor()
        self._automatic.setVisible(smoothing != 1)
        if inputs.entries and _denoise_alike(inputs, self._asked):
            return
        self.network.withdraw()
        if self._job:
            self._job.cancel()
        self._pause.stop()
        self._asked = inputs
        if problems := assess(inputs).data_problems:
            first = next(iter(problems.values()))
            self._explain(first if inputs.entries else "Add data to preview the smoothing.")
            return
        if self.denoised is None:
            self._explain("Recovering the signals…", busy=True)
        self._activity.set_text("Recovering the signals…")
        self._pause.start()

    def hideEvent(self, event: QHideEvent) -> None:
        """An unfinished preview would only take time from a run."""
        if self._job and not self._activity.isHidden():
            self._job.cancel()
            self._pause.stop()
            self._asked = Inputs()

    def _make_slider(self) -> QSlider:
        option = Settings.declared()["smoothing"]
        slider = QSlider(Qt.Orientation.Horizontal)
        slider.setTracking(False)
        slider.setPageStep(2)
        ends = (round(_NOTCHES_PER_DECADE * math.log10(end)) for end in (option.low, option.high))
        slider.setRange(*ends)
        slider.setToolTip(option.help)
        slider.setAccessibleName(option.label)
        slider.sliderMoved.connect(self._show_factor)
        slider.valueChanged.connect(lambda notch: self.document.change(smoothing=_factor(notch)))
        ignore_wheel(slider)
        return slider

    def _show_factor(self) -> None:
        notch = self.slider.sliderPosition()
        self._factor.setText(f"{_factor(notch):g} × automatic" if notch else "Automatic")

    def _submit(self) -> None:
        spline = replace(self._asked.settings, denoise="spline")  # the network waits for its button
        self._job = self._jobs.submit("denoise_signals", self._asked.datasets, spline)
        self._job.progressed.connect(self._follow)
        self._job.finished.connect(self._show_spline)
        self._job.failed.connect(self._explain_failure)

    def _follow(self, event: Event) -> None:
        if isinstance(event, Progress) and event.total:
            self._activity.set_text(f"Recovering the signals: {event.done:,} of {event.total:,}")

    def _explain_failure(self, message: str, details: str) -> None:
        self._asked = Inputs()  # so that the next refresh tries again
        self._explain("The signals could not be recovered.")
        self._notices.set_messages({message: remedies(message, details, self.refresh)})

    def _report_training(self, message: str, details: str) -> None:
        self._notices.set_messages({message: remedies(message, details, self.network.train)})

    def _explain(self, text: str, busy: bool = False) -> None:
        self.denoised = None
        self._hint.set_text(text)
        self._to_data.setVisible(not busy)
        self._activity.set_text("")
        self._notices.set_notices([])
        self.noise.setText("Not estimated yet")

    def _show_spline(self, denoised: Denoised) -> None:
        self._show(denoised)
        if not denoised.fields:
            self.network.offer(self._asked, denoised.study)

    def _show(self, denoised: Denoised) -> None:
        self.denoised = denoised
        self._hint.set_text("")
        self._activity.set_text("")
        self._notices.set_notices(denoised.notices)
        self.dataset.offer(denoised.study.datasets)
        self.state.offer(denoised.study.variables.measured)
        self._draw()

    def _draw(self) -> None:
        if self.denoised is None:
            return
        dataset, state = self.dataset.currentIndex(), self.state.currentIndex()
        if self.denoised.fields:
            self._views.setCurrentIndex(2)
            self.noise.setText(self.field.show_denoised(self.denoised, dataset, state))
            return
        own = [one for one in self.denoised.signals if one.run.dataset == dataset]
        layers = signal_layers(self.denoised, own, dataset, state)
        for plot, one in zip(self.plots, layers, strict=True):
            plot.show_layers(one)
        self.plots[0].show_key()
        unit = self.denoised.study.variables.unit(self.state.currentText())
        self.noise.setText(noise_in_words(own, state, unit))
        self._draw_training()

    def _draw_training(self) -> None:
        if self.denoised and self.denoised.fields:
            return
        training = self.network.training
        self._views.setCurrentIndex(training is not None)
        if training is not None:
            shown = self.dataset.currentIndex(), self.state.currentIndex()
            self.training.show_training(training, *shown)


def _denoise_alike(one: Inputs, other: Inputs) -> bool:
    return (
        one.agrees_with(other, *SECTIONS[Step.DATA], *SECTIONS[Step.DENOISE])
        and one.settings.order == other.settings.order
        and one.settings.seed == other.settings.seed
    )


def _factor(notch: int) -> float:
    return float(f"{10 ** (notch / _NOTCHES_PER_DECADE):.2g}")
