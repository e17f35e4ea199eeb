"""The Simulate page: sliders at the left, and what the model makes of them at the right."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable

from PySide6.QtWidgets import QStackedLayout

from gsbl_app.document import Document
from gsbl_app.jobs import Jobs
from gsbl_app.ui.importer import Importer
from gsbl_app.ui.page import Hint, Page
from gsbl_app.ui.results.controls import Switch
from gsbl_app.ui.simulate.knobs import Knobs
from gsbl_app.ui.simulate.new_recordings import NewRecordings
from gsbl_app.ui.simulate.portrait import PortraitView
from gsbl_app.ui.simulate.saving import SaveButton
from gsbl_app.ui.simulate.series import SeriesView
from gsbl_app.ui.simulate.simulator import Simulator
from gsbl_app.ui.widgets.choice import Choice
from gsbl_app.ui.widgets.parts import (
    STRETCH,
    button,
    clear,
    column,
    escaped,
    frame,
    label,
    row,
    say,
)
from gsbl_engine.core.bench import Bench, round_within
from gsbl_engine.core.notices import InputError
from gsbl_engine.core.result import Result
from gsbl_engine.core.scenario import NOT_FOR_FIELDS
from gsbl_engine.core.simulation import Simulation

SERIES, PORTRAIT = "Time series", "Phase portrait"
_NO_RUN = "Once there are equations, sliders here change their start, inputs and coefficients."
_FIELD_RESULTS = "\n\nThe solution, its band and a time slider are in Results."
_WITHIN = "The simulation stays within the range of the data."
_APPLY_TIP = "Fit these terms, and no others, to files that you choose. Present data are kept."
_VERDICT_LINES = 3


class SimulatePage(Page):
    def __init__(
        self, document: Document, jobs: Jobs, importer: Importer, discover: Callable[[], None]
    ) -> None:
        super().__init__(document)
        self.simulation: Simulation | None = None
        self.knobs: Knobs | None = None
        self._result: Result | None = None
        self._bench: Bench | None = None
        self.simulator = Simulator(jobs, self)
        self.recordings = NewRecordings(document, importer, discover, self)
        self.runs, self.modes = Choice("Recording to begin from"), Switch([SERIES, PORTRAIT])
        self.up, self.across = Choice("Vertical axis", 5), Choice("Horizontal axis", 5)
        self.series, self.portrait, self.save = SeriesView(), PortraitView(), SaveButton(jobs)
        self.status = label(role="muted", wrap=True)
        self.reset = button("Reset all", self._pick_run, "link")
        self.apply = button("Apply to new recordings…", self.recordings.choose)
        self.apply.setToolTip(escaped(_APPLY_TIP))
        self._lay_out()
        document.result_changed.connect(self.catch_up)
        self.simulator.solved.connect(self._show)
        self.simulator.failed.connect(lambda message, _: self._say(message, "error"))
        self.save.told.connect(self._say)
        self.runs.currentIndexChanged.connect(self._pick_run)
        self.modes.changed.connect(self._draw)
        self.portrait.plot.picked.connect(self._start_from)
        for choice in (self.up, self.across):
            choice.currentIndexChanged.connect(self._solve)

    def refresh(self) -> None:
        result, before = self.document.result, self._result
        self._result = result
        series = result is not None and result.fields is None
        self.apply.setEnabled(result is not None)
        self._controls.setVisible(series)
        self.hint.set_text("" if series else NOT_FOR_FIELDS + _FIELD_RESULTS if result else _NO_RUN)
        if result is None or not series:
            self.simulator.drop()
        elif before is None or (before.model, before.laws) != (result.model, result.laws):
            self.runs.offer(_run_names(result))
            self._pick_run()

    def _lay_out(self) -> None:
        self._knobs, self._views = column(), QStackedLayout()
        self._views.addWidget(self.series)
        self._views.addWidget(self.portrait)
        self._plane = frame(row(self.up, label("against", "muted"), self.across))
        self._plane.hide()
        heading = row(label("Begin from", "section"), STRETCH, self.reset)
        self._controls = frame(column(heading, self.runs, self._knobs, spacing=4))
        # Of a fixed height, so that the plots hold still while a slider moves.
        self.status.setFixedHeight(_VERDICT_LINES * self.fontMetrics().lineSpacing())
        self.status.setMinimumWidth(1)
        tools = row(self.modes, self._plane, STRETCH, self.save)
        content = column(tools, frame(self._views), self.status, margin=10, spacing=6)
        content.setStretch(1, 1)
        self.hint = Hint(frame(content, "card"))
        self.arrange(column(self._controls, STRETCH, self.apply), column(self.hint))

    def _pick_run(self) -> None:
        if self._result is None:
            return
        self.simulator.drop()
        self.simulation = None
        self.save.set_simulation(None)
        self._bench = Bench.of(self._result, self.runs.currentIndex())
        variables = self._bench.model.variables
        self.across.offer(variables.phase)
        self.up.offer(variables.phase, len(variables.states) if variables.order == 2 else 1)
        clear(self._knobs)
        self.knobs = Knobs(self._bench)
        self.knobs.changed.connect(self._solve)
        self._knobs.addWidget(self.knobs)
        self._say("Solving…", "muted")
        self._solve()

    def _solve(self) -> None:
        if self._bench and self.knobs:
            plane = (self.across.currentText(), self.up.currentText())
            try:
                scenario = self.knobs.scenario(plane if self.up.count() > 2 else ())
            except InputError:
                self._refuse("The simulation must end after it starts.")
                return
            self.simulator.ask(self._bench, scenario)

    def _refuse(self, text: str) -> None:
        self.simulator.drop()
        self._say(text, "error")

    def _start_from(self, *place: float) -> None:
        if self.simulation and self.knobs:
            portrait = self.simulation.portrait
            for name, value, (low, high) in zip(portrait.axes, place, portrait.box.T, strict=True):
                if name in self.knobs.starts:
                    self.knobs.starts[name].set_value(round_within(value, (high - low) / 10))

    def _show(self, simulation: Simulation) -> None:
        self.simulation = simulation
        self.save.set_simulation(simulation)
        if self.knobs:
            self.knobs.follow(simulation)
        self._say(" ".join(map(str, simulation.notices)) or _WITHIN, "muted")
        self._draw()

    def _draw(self) -> None:
        view = self.series if self.modes.current == SERIES else self.portrait
        self._views.setCurrentWidget(view)
        self._plane.setVisible(view is self.portrait and self.up.count() > 2)
        if self.simulation:
            view.show_simulation(self.simulation)

    def _say(self, text: str, role: str) -> None:
        say(self.status, text, role)
        self.status.setToolTip(escaped(text))


def _run_names(result: Result) -> list[str]:
    study, seen = result.study, Counter[int]()
    counts, names = Counter(run.dataset for run in study.runs), []
    for run in study.runs:
        seen[run.dataset] += 1
        number = f", run {seen[run.dataset]}" * (counts[run.dataset] > 1)
        names.append(study.datasets[run.dataset] + number)
    return names
