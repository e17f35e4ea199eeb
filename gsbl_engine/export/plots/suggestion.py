"""The figure of what each rival model expects of the suggested experiment."""

from __future__ import annotations

from textwrap import shorten

import numpy as np
from matplotlib.figure import Figure

from gsbl_engine.core.expression import TIME
from gsbl_engine.core.result import Result
from gsbl_engine.export.curves import axis_label
from gsbl_engine.export.palette import dataset_colour
from gsbl_engine.export.plots.panels import INK, grid, with_legend, wrapped
from gsbl_engine.export.suggestion import contender_names

_MOST_INPUTS = 3


def expectations(result: Result) -> Figure:
    """The most telling state, and again as its difference from the best model; then the inputs."""
    found, variables = result.suggestion, result.model.variables
    assert found is not None
    j, inputs, time = found.state, variables.inputs[:_MOST_INPUTS], found.bands[0].time
    bases = np.zeros(len(time)), found.bands[0].mean[:, j]
    figure, panels = grid(2 + len(inputs), 1, 5.8, 1.9)
    for k, (band, name) in enumerate(zip(found.bands, contender_names(result, found), strict=True)):
        colour, label = dataset_colour(k), shorten(name, 50, placeholder="…")
        for axes, base in zip(panels, bases, strict=False):
            lower, upper = band.lower[:, j] - base, band.upper[:, j] - base
            axes.fill_between(time, lower, upper, color=colour, alpha=0.15, lw=0)
            axes.plot(time, band.mean[:, j] - base, color=colour, lw=1, label=label)
    for side in (-1, 1):
        panels[1].axhline(side * found.noise[j], c=INK, lw=0.6, ls=":", label="Noise of a sample")
    for axes, base in zip(panels, bases, strict=False):
        axes.set_ylim(*np.clip(np.array(axes.get_ylim()), *found.limits(base)))
    panels[0].set_ylabel(axis_label(variables, variables.states[j]))
    panels[1].set_ylabel("Less the best model")
    for k, (name, axes) in enumerate(zip(inputs, panels[2:], strict=True)):
        axes.plot(time, found.inputs[:, k], color=INK, lw=0.9)
        axes.set_ylabel(axis_label(variables, name))
    panels[-1].set_xlabel(axis_label(variables, TIME))
    title = f"{found.sentence} Shading: {100 * found.bands[0].level:g} % bands."
    panels[0].set_title(wrapped(title, figure))
    return with_legend(figure, 2)
