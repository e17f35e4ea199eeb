"""The Prediction tab for fields: maps of the data and the solution, and a profile at one time."""

from __future__ import annotations

import numpy as np

from gsbl_app.ui.results.controls import Switch
from gsbl_app.ui.results.view import Tab
from gsbl_app.ui.widgets.choice import Choice
from gsbl_app.ui.widgets.field_plot import FieldMaps, FieldPlot
from gsbl_app.ui.widgets.field_profile import FieldProfile
from gsbl_app.ui.widgets.parts import STRETCH, WorkButton, column, label, row, say
from gsbl_engine.core.result import Result
from gsbl_engine.core.wording import counted
from gsbl_engine.export.field_maps import result_maps, solved_prediction
from gsbl_engine.export.palette import dataset_colour

MAPS, SURFACE = "Maps", "Surface"


class FieldTab(Tab):
    """It shows one dataset at a time: the chosen one, or else the first."""

    title = "Prediction"

    def __init__(self) -> None:
        super().__init__()
        self.modes = Switch([MAPS, SURFACE])
        self.dataset, self.state = Choice("Dataset", letters=11), Choice("State")
        self.quantity = Choice("What the surface shows", letters=15)
        self.maps, self.surface, self.profile = FieldMaps(), FieldPlot(), FieldProfile()
        self.draws = label(role="muted")
        self.compute = WorkButton("Compute bands", self.bands_requested.emit)
        self._drawn: tuple[Result, tuple[object, ...]] | None = None

        self.modes.changed.connect(self.refresh)
        self.dataset.activated.connect(self.dataset_chosen.emit)
        for choice in (self.state, self.quantity):
            choice.currentIndexChanged.connect(self.refresh)
        self.maps.time_picked.connect(self.profile.show_time)
        self.profile.time_shown.connect(self.maps.mark_time)

        choices = (self.dataset, self.state, self.quantity)
        tools = row(self.modes, *choices, STRETCH, self.draws, self.compute)
        body = row(self.maps, self.surface, self.profile, spacing=12)
        for place, share in enumerate((5, 5, 3)):
            body.setStretch(place, share)
        self.setLayout(column(tools, body, margin=10, spacing=6))

    @staticmethod
    def applies(result: Result) -> bool:
        return result.fields is not None

    def refresh(self) -> None:
        result, dataset = self.view.result, self.view.dataset or 0
        names, states = result.model.datasets, result.model.variables.states
        self.dataset.offer(names)
        self.dataset.choose_quietly(dataset)
        self.dataset.setVisible(len(names) > 1)
        self.state.offer(states)
        self.state.setVisible(len(states) > 1)
        self._show_draws(result, dataset)
        choices = (
            dataset,
            self.state.currentIndex(),
            self.modes.current,
            self.quantity.currentIndex(),
        )
        if self._drawn is None or self._drawn[0] is not result or self._drawn[1] != choices:
            self._drawn = (result, choices)
            self._draw(result, dataset, self.state.currentIndex())

    def _draw(self, result: Result, dataset: int, state: int) -> None:
        maps, flat = result_maps(result, dataset, state), self.modes.current == MAPS
        self.quantity.offer([one.title.partition(":")[0] for one in maps], default=1)
        self.quantity.setVisible(not flat)
        self.maps.setVisible(flat)
        self.surface.setVisible(not flat)
        if flat:
            self.maps.show_maps(maps)
        else:
            self.surface.show_map(maps[self.quantity.currentIndex()], as_surface=True)
        band = solved_prediction(result, dataset)
        edges = np.stack([band.lower[..., state], band.upper[..., state]]) if band else None
        level = band.level if band else 0.0
        self.profile.show_field(maps[0], maps[1], dataset_colour(dataset), edges, level)

    def _show_draws(self, result: Result, dataset: int) -> None:
        predictions = result.fields.predictions if result.fields else ()
        own = next((one for one in predictions if one.dataset == dataset), None)
        text = "No prediction yet"
        if own:
            ends, draws = (
                "Periodic ends" if own.periodic else "Ends from the data",
                counted(own.draws, "draw"),
            )
            failed = f"{own.diverged:,} of {draws} failed and are left out"
            text = f"{ends} · {failed if own.diverged else f'{draws}, none failed'}"
        say(self.draws, text, "error" if own and own.diverged else "muted")
        self.compute.setVisible(own is None)
        self.compute.set_busy(self.view.busy)
