"""The predictions of several runs, laid over the data."""

from __future__ import annotations

from dataclasses import replace

from gsbl_app.ui import theme
from gsbl_app.ui.widgets.band_plot import BandPlot, Layers, Overlay, prediction_layers
from gsbl_app.ui.widgets.parts import key_entry
from gsbl_engine.export.comparison import Comparison, bands_of


class RunsPlot(BandPlot):
    def show_runs(
        self, comparison: Comparison, dataset: str, state: str, colours: dict[str, str]
    ) -> str:
        """Returns a line to go with the plot."""
        overlays, key, lacking = [], [], []
        for name, result in comparison.runs.items():
            if bands := bands_of(result, dataset, state):
                overlays += [Overlay(colours[name], *band) for band in bands]
                text = f"{name}, with its {100 * result.settings.level:g} % band"
                key.append(key_entry("━", colours[name], text))
            else:
                lacking.append(name)
        self.show_layers(replace(_measured(comparison, dataset, state), overlays=overlays))
        self.show_key(*key)
        missing = f" There is no prediction of it from {', '.join(lacking)}." * bool(lacking)
        return f"{state} in {dataset}.{missing}"


def _measured(comparison: Comparison, dataset: str, state: str) -> Layers:
    """The data of the latest run that has them."""
    for result in reversed(list(comparison.runs.values())):
        study, states = result.study, result.study.variables.states
        if dataset in study.datasets and state in states:
            place = study.datasets.index(dataset), states.index(state)
            return replace(prediction_layers(study, (), *place), colour=theme.FAINT)
    return Layers(None, theme.FAINT, "", "")
