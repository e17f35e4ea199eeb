"""Figures of a simulation: its course in time, and its phase portrait."""

from __future__ import annotations

import math
from typing import Any

from matplotlib.figure import Figure

from gsbl_engine.core.expression import TIME
from gsbl_engine.core.simulation import NEUTRAL, SADDLE, STABLE, UNSTABLE, Simulation
from gsbl_engine.export.curves import axis_label
from gsbl_engine.export.palette import dataset_colour
from gsbl_engine.export.plots.panels import INK, grid, with_legend, wrapped
from gsbl_engine.export.simulation import title

_FAINT, _OUTSIDE = "#a8a8a8", "#d48806"
_OUTSIDE_NAME = "Outside the data's range"
_MARKERS: dict[str, dict[str, Any]] = {
    STABLE: {"marker": "o", "mfc": INK},
    UNSTABLE: {"marker": "o", "mfc": "white"},
    SADDLE: {"marker": "X", "mfc": "white", "ms": 8},
    NEUTRAL: {"marker": "D", "mfc": "white", "ms": 5},
}


def trajectory(simulation: Simulation) -> Figure:
    variables, band, time = simulation.model.variables, simulation.band, simulation.time
    recorded, colour = simulation.recorded, dataset_colour(simulation.recorded.dataset)
    names = (*variables.states, *recorded.drivable)
    figure, panels = grid(len(names), columns := math.ceil(len(names) / 6), 5.6 / columns**0.5, 1.7)
    dots = colour if simulation.comparable else _FAINT
    for j, (name, axes) in enumerate(zip(names, panels, strict=True)):
        if name in variables.inputs:
            axes.plot(time, simulation.inputs[:, variables.inputs.index(name)], color=INK, lw=0.9)
        else:
            axes.plot(recorded.time, recorded.measured[:, j], ".", ms=2, c=dots, label="Recorded")
            axes.plot(time, simulation.path[:, j], color=INK, lw=0.9, label="Simulation")
            shade: Any = {"color": colour, "alpha": 0.3, "label": f"{100 * band.level:g} % band"}
            axes.fill_between(time, band.lower[:, j], band.upper[:, j], lw=0, **shade)
            axes.set_ylim(simulation.limits(j))
        for first, last in simulation.excursions:
            axes.axvspan(first, last, color=_OUTSIDE, alpha=0.13, lw=0, label=_OUTSIDE_NAME)
        axes.set(xlim=time[[0, -1]], ylabel=axis_label(variables, name))
    for axes in panels[-columns:]:
        axes.set_xlabel(axis_label(variables, TIME))
    panels[0].set_title(wrapped(title(simulation), figure))
    return with_legend(figure, 4)


def portrait(simulation: Simulation) -> Figure:
    picture, variables = simulation.portrait, simulation.model.variables
    figure, (axes,) = grid(1, 1, 4.6, 4.2)
    colour = dataset_colour(simulation.recorded.dataset)
    if len(variables.phase) == 1:
        axes.axhline(0, color=_FAINT, lw=0.6)
        axes.plot(*picture.places.T, color=_FAINT, lw=1, label="Rate")
    else:
        lengths: Any = {"angles": "xy", "scale_units": "xy", "scale": 1, "pivot": "middle"}
        axes.quiver(*picture.places.T, *picture.arrows.T, color=_FAINT, width=0.003, **lengths)
        axes.plot(*picture.measured.T, ".", ms=2, color=colour, alpha=0.6, label="Recorded")
    axes.plot(*picture.path.T, color=INK, lw=0.9, label="Simulation")
    if simulation.extrapolated.any():
        axes.plot(*simulation.outside_path.T, color=_OUTSIDE, lw=1.2, label=_OUTSIDE_NAME)
    axes.plot(*picture.path[0], "s", color=colour, ms=5, label="Start")
    if len(picture.continuum):
        resting = picture.in_plane(variables.phase, picture.continuum)
        axes.plot(*resting.T, ".", color=INK, ms=4, label="Continuum of fixed points")
    for point in picture.fixed_points:
        style: Any = {"ls": "", "mec": INK, "label": point.stability.capitalize()}
        place = picture.in_plane(variables.phase, point.place)
        axes.plot(*place.T, **style, **_MARKERS[point.stability])
    across, upward = picture.box.T
    labels = [axis_label(variables, name) for name in picture.axes]
    axes.set(xlim=across, ylim=upward, xlabel=labels[0], ylabel=labels[1])
    axes.set_title(picture.caption.replace(". ", ".\n"), fontsize=7)
    return with_legend(figure, 3)
