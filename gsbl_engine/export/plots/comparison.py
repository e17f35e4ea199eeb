"""Figures that compare: the terms kept at each threshold, and the predictions of several runs."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from gsbl_engine.core.expression import TIME
from gsbl_engine.core.notices import InputError
from gsbl_engine.core.result import Result
from gsbl_engine.core.value import Array
from gsbl_engine.export.comparison import Comparison, bands_of
from gsbl_engine.export.curves import axis_label, shortened
from gsbl_engine.export.palette import dataset_colour
from gsbl_engine.export.plots.panels import grid, with_legend

_MOST_PANELS = 24
_DATA, _BAND_OPACITY = "#999999", 0.25


def thresholds(result: Result) -> Figure:
    path = result.thresholds
    assert path is not None
    figure, (kept, missed) = grid(2, 1, 5.5, 2.2)
    for k, curve in enumerate(path.curves):
        for axes, heights in ((kept, curve.counts), (missed, curve.misfit)):
            name, colour = shortened(str(curve.lhs)), dataset_colour(k)
            axes.step(curve.thresholds, heights, where="mid", color=colour, lw=1.2, label=name)
            axes.plot(curve.threshold, heights[curve.chosen], "o", color=colour, mec="white", ms=7)
    kept.set(xscale="log", ylabel="Terms kept", title="Dots mark the thresholds used")
    kept.yaxis.set_major_locator(MaxNLocator(integer=True))
    kept.legend(ncols=math.ceil(len(path.curves) / 5))
    missed.set(xscale="log", yscale="log", xlabel=path.axis_label, ylabel="Relative misfit")
    for axis in (kept.xaxis, missed.xaxis, missed.yaxis):
        axis.set_major_formatter("{x:g}")
        axis.set_minor_formatter("")
    return figure


def predictions(comparison: Comparison) -> Figure:
    """A panel for each dataset and state of the first run, with every run's mean and band."""
    first = next(iter(comparison.runs.values()))
    if not any(one.predictions for one in comparison.runs.values()):
        raise InputError("There is no prediction of a time series to plot. Draw the bands first.")
    study, states = first.study, first.study.variables.states
    places = [(g, j) for g in range(len(study.datasets)) for j in range(len(states))][:_MOST_PANELS]
    figure, panels = grid(len(places), math.ceil(math.sqrt(len(places) / 2)), 3.6, 1.9)
    for axes, (g, j) in zip(panels, places, strict=True):
        for run in (run for run in study.runs if run.dataset == g):
            axes.plot(run.time, run.values[:, j], ".", color=_DATA, ms=2, rasterized=True)
        axes.set_ylim(axes.get_ylim())  # a runaway model must not flatten the data
        for k, (name, result) in enumerate(comparison.runs.items()):
            label = f"{name}, with its {100 * result.settings.level:g} % band"
            overlay(axes, label, bands_of(result, study.datasets[g], states[j]), dataset_colour(k))
        axes.set_title(shortened(study.datasets[g]))
        axes.set_xlabel(axis_label(study.variables, TIME))
        axes.set_ylabel(axis_label(study.variables, states[j]))
    return with_legend(figure, 2)


def overlay(axes: Axes, label: str, bands: Sequence[Sequence[Array]], colour: str) -> None:
    """`bands` are as `bands_of` gives them."""
    for time, *curves in bands:
        mean, lower, upper = np.ma.masked_invalid(curves)
        axes.fill_between(time, lower, upper, color=colour, alpha=_BAND_OPACITY, lw=0)
        axes.plot(time, mean, color=colour, lw=0.9, label=label)
