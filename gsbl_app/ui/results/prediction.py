"""The Prediction tab: the data beside what the equations make of them."""

from __future__ import annotations

import math
from functools import partial

from gsbl_app.ui.results import layers
from gsbl_app.ui.results.controls import Switch
from gsbl_app.ui.results.plot_grid import Panel, PlotGrid
from gsbl_app.ui.results.table import Column, Table
from gsbl_app.ui.results.view import Tab, View
from gsbl_app.ui.widgets.choice import Choice
from gsbl_app.ui.widgets.parts import STRETCH, WorkButton, column, label, row, say
from gsbl_engine.core.result import Result
from gsbl_engine.core.wording import counted

SERIES, RESIDUALS, PHASE, HELD_OUT = "Time series", "Residuals", "Phase plane", "Held out"


class PredictionTab(Tab):
    """One dataset gets a plot for each state; all datasets get one each, of the chosen state."""

    title = "Prediction"

    def __init__(self) -> None:
        super().__init__()
        self.modes = Switch([SERIES, RESIDUALS, PHASE, HELD_OUT])
        self.state = Choice("State")
        self.up, self.across = Choice("Vertical axis"), Choice("Horizontal axis")
        self._against = label("against", "muted")
        self.draws = label(role="muted")
        self.compute = WorkButton("Compute bands", self.bands_requested.emit)
        self.grid, self.errors = PlotGrid(), Table("Held-out errors")
        self.method = label(role="muted", wrap=True)
        self._term = ""

        self.modes.changed.connect(self.refresh)
        for choice in (self.state, self.up, self.across):
            choice.currentIndexChanged.connect(self.refresh)
        self.grid.dataset_clicked.connect(self.dataset_chosen)

        choices = (self.state, self.up, self._against, self.across)
        tools = row(self.modes, *choices, STRETCH, self.draws, self.compute)
        self.errors.setFixedWidth(340)
        body = row(self.grid, self.errors)
        foot = row(self.grid.key, STRETCH, self.grid.pager)
        layout = column(tools, body, foot, self.method, margin=10, spacing=4)
        layout.setStretch(1, 1)
        self.setLayout(layout)

    @staticmethod
    def applies(result: Result) -> bool:
        return result.fields is None

    def refresh(self) -> None:
        result = self.view.result
        self.modes.offer([SERIES, RESIDUALS, PHASE, *[HELD_OUT] * bool(result.held_out)])
        self._offer_choices(result)
        mode = self.modes.current
        self.grid.set_panels(self._held_out_panels() if mode == HELD_OUT else self._panels(mode))
        self._show_errors(result, mode == HELD_OUT)
        self._show_draws(self.view)

    def _offer_choices(self, result: Result) -> None:
        variables, mode = result.study.variables, self.modes.current
        states, axes = variables.states, layers.phase_axes(variables)
        self.state.offer(states)
        if self.view.term != self._term and (equation := self.view.equation) is not None:
            self.state.choose_quietly(equation)
        self._term = self.view.term
        self.across.offer(axes)
        self.up.offer(axes, default=1 if variables.order == 1 else len(states))
        several = self.view.dataset is None and len(states) > 1
        self.state.setVisible(several and mode in (SERIES, RESIDUALS))
        for widget in (self.up, self._against, self.across):
            widget.setVisible(mode == PHASE)

    def _panels(self, mode: str) -> list[Panel]:
        view, result = self.view, self.view.result
        draw = layers.residuals if mode == RESIDUALS else layers.time_series
        if mode != PHASE and view.dataset is not None:
            return [
                Panel(partial(draw, result, view.dataset, k), highlighted=k == view.equation)
                for k in range(len(result.study.variables.states))
            ]
        axes = (self.across.currentIndex(), self.up.currentIndex())
        of_dataset = (
            partial(layers.phase_plane, result, axes=axes)
            if mode == PHASE
            else partial(draw, result, state=self.state.currentIndex())
        )
        if view.dataset is not None:
            return [Panel(partial(of_dataset, view.dataset))]
        names = result.study.datasets
        return [Panel(partial(of_dataset, k), name, k) for k, name in enumerate(names)]

    def _held_out_panels(self) -> list[Panel]:
        result = self.view.result
        return [
            Panel(
                partial(layers.held_out, result, place, state),
                result.held_out[place].dataset,
                highlighted=state == self.view.equation,
            )
            for place, state in _held_out_rows(result)
        ]

    def _show_errors(self, result: Result, shown: bool) -> None:
        self.errors.setVisible(shown)
        self.method.setVisible(shown)
        if shown:
            self.errors.show_rows(_error_columns(result), _held_out_rows(result))
            self.method.setText(" ".join(dict.fromkeys(one.method for one in result.held_out)))

    def _show_draws(self, view: View) -> None:
        predictions = [one for one in view.result.predictions if one.dataset in view.datasets]
        draws = sum(one.draws for one in predictions)
        diverged = sum(one.diverged for one in predictions)
        if not predictions:
            text = "No prediction yet"
        elif diverged:
            text = f"{diverged:,} of {counted(draws, 'draw')} diverged and are left out"
        else:
            text = f"{counted(draws, 'draw')}, none diverged"
        say(self.draws, text, "error" if diverged else "muted")
        self.compute.setVisible(not predictions)
        self.compute.set_busy(view.busy)


def _held_out_rows(result: Result) -> list[tuple[int, int]]:
    states = range(len(result.study.variables.measured))
    return [(place, state) for place in range(len(result.held_out)) for state in states]


def _error_columns(result: Result) -> list[Column]:
    held, states = result.held_out, result.study.variables.states

    def measure(title: str, field: str, help: str) -> Column:
        def value(row: tuple[int, int]) -> float:
            return float(getattr(held[row[0]], field)[row[1]])

        def text(row: tuple[int, int]) -> str:
            return f"{value(row):.4g}" if math.isfinite(value(row)) else "–"

        return Column(title, text, 8, value, help=help)

    return [
        Column("Dataset", lambda row: held[row[0]].dataset),
        Column("State", lambda row: states[row[1]], min(max(4, *map(len, states)), 9)),
        measure("RMS error", "rmse", "Root-mean-square error, in the units of the state"),
        measure("R²", "r_squared", "The share of the variance that the prediction explains"),
    ]
