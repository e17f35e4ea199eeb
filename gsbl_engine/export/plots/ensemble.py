"""Figures of an ensemble: its histograms, its Bayesian network and its Pareto fronts."""

from __future__ import annotations

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from gsbl_engine.core.ensemble import Ensemble
from gsbl_engine.core.notices import InputError
from gsbl_engine.core.result import Result
from gsbl_engine.export.curves import shortened
from gsbl_engine.export.ensemble import (
    ensemble_of,
    histogram_edges,
    network_layout,
    origin,
    percentage,
)
from gsbl_engine.export.latex import term_latex
from gsbl_engine.export.palette import dataset_colour
from gsbl_engine.export.plots.panels import few_ticks, grid

_MOST_HISTOGRAMS, _MOST_NETWORKS = 24, 6


def histograms(result: Result) -> Figure:
    ensemble = ensemble_of(result)
    titles, datasets = _titles(ensemble), range(len(ensemble.coefficients))
    shown = np.argsort(-ensemble.frequency, kind="stable")[:_MOST_HISTOGRAMS]
    figure, panels = grid(len(shown), 4, 2.2 if len(shown) > 1 else 4.5, 1.6)
    for axes, k in zip(panels, shown, strict=True):
        edges = histogram_edges(ensemble, k, datasets).tolist()
        for g in datasets:
            axes.hist(ensemble.values(g, k), edges, color=dataset_colour(g), alpha=0.7)
        axes.set_title(f"{titles[k]}:  {percentage(ensemble.frequency[k])}", parse_math=True)
        few_ticks(axes)
        axes.yaxis.set_major_locator(MaxNLocator(4, integer=True))
    figure.supxlabel(f"Coefficients and inclusion among {origin(ensemble)}", fontsize=9)
    return figure


def networks(result: Result) -> Figure:
    ensemble = ensemble_of(result)
    titles, shown = _titles(ensemble), ensemble.networks[:_MOST_NETWORKS]
    figure, panels = grid(len(shown), 2, 4.6, 3.2)
    for g, (axes, network) in enumerate(zip(panels, shown, strict=True)):
        places, boxes = network_layout(ensemble, network), {}
        for k, place in places.items():
            width = 2.0 if k == network.nodes[0].column else 0.8
            box = {"boxstyle": "round", "fc": "white", "ec": dataset_colour(g), "lw": width}
            text = axes.text(*place, titles[k], ha="center", va="center", bbox=box, parse_math=True)
            boxes[k] = text.get_bbox_patch()
        for parent, child in network.edges:
            if parent in places and child in places:
                arrow = {"arrowstyle": "-|>", "patchA": boxes[parent], "patchB": boxes[child]}
                axes.annotate("", places[child], places[parent], arrowprops=arrow | {"fc": "k"})
        axes.set(xlim=(-1.4, 1.4), ylim=(-1.2, 1.2), title=shortened(result.model.datasets[g]))
        axes.set_axis_off()
    figure.supxlabel("Arrows lead from parents to children; the root is bold", fontsize=9)
    return figure


def fronts(result: Result) -> Figure:
    ensemble = ensemble_of(result)
    figure, panels = grid(len(ensemble.fronts), 3, 3.2, 2.6)
    for axes, front in zip(panels, ensemble.fronts, strict=True):
        points = np.array([(point.size, point.error) for point in front.points])
        axes.semilogy(*points.T, "o-", color=dataset_colour(0), ms=4, lw=1)
        axes.plot(*points[front.chosen], "o", ms=10, mfc="none", color=dataset_colour(3))
        axes.set_title(f"${term_latex(front.points[0].equation.lhs)}$", parse_math=True)
        axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
        axes.yaxis.set_major_formatter("{x:g}")
        axes.tick_params("y", which="minor", labelleft=False)
        axes.set(xlabel="Number of terms", ylabel="Relative residual")
    return figure


def _titles(ensemble: Ensemble) -> list[str]:
    if not ensemble.labels:
        raise InputError("No member of the ensemble has any term, so there is nothing to plot.")
    return [
        f"${term_latex(term)}$ in ${term_latex(one.lhs)}$".replace(r"\dfrac", r"\frac")
        for one in ensemble.equations
        for term in one.terms
    ]
