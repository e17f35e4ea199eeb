"""The layout and the inks that the figures share."""

from __future__ import annotations

import math
from textwrap import fill

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from gsbl_engine.export.figures import PAGE_WIDTH

INK, GREY = "#222222", "#777777"  # of a model's line, and of what belongs to no dataset
_MARGIN, _FOOT = 0.6, 0.7  # inches
_NARROWEST = 0.5  # of a panel's own width
_LETTERS_AN_INCH = 12


def grid(count: int, columns: int, width: float, height: float) -> tuple[Figure, list[Axes]]:
    """A figure of `count` panels, row by row; the sizes are those of one panel, in inches.

    At a set width, rows that do not fit are folded evenly, and the panels shrink or grow.
    """
    columns = min(columns, count)
    if page := PAGE_WIDTH.get():
        columns = max(k for k in range(1, fitting(columns, width) + 1) if not columns % k)
        scale = (page - _MARGIN) / columns / width
        width, height = width * scale, height * min(max(scale, 0.7), 1.15)
    rows = math.ceil(count / columns)
    figure = Figure((width * columns + _MARGIN, height * rows + _FOOT), layout="constrained")
    cells = figure.add_gridspec(rows, columns)
    panels = [figure.add_subplot(cells[divmod(k, columns)]) for k in range(count)]
    for axes in panels:
        axes.locator_params(steps=[1, 2, 5, 10])
    return figure, panels


def few_ticks(axes: Axes) -> None:
    """Precise coefficients have long numbers, of which only two fit under a panel."""
    low, high = axes.get_xlim()
    ticks = [one for one in MaxNLocator(4).tick_values(low, high) if low <= one <= high]
    is_long = max((len(f"{one:.10g}") for one in ticks), default=0) > 3
    axes.set_xticks(ticks[:: max(len(ticks) - 1, 1)] if is_long else ticks)


def fitting(columns: int, width: float) -> int:
    """How many of these panels can stand side by side."""
    page = PAGE_WIDTH.get()
    return max(min(columns, int((page - _MARGIN) / (_NARROWEST * width))), 1) if page else columns


def wrapped(title: str, figure: Figure) -> str:
    return fill(title, round(_LETTERS_AN_INCH * figure.get_figwidth()))


def with_legend(figure: Figure, columns: int) -> Figure:
    """One entry below the panels for each distinct label in them."""
    keys = {
        name: handle
        for axes in figure.axes
        for handle, name in zip(*axes.get_legend_handles_labels(), strict=True)
    }
    figure.legend(keys.values(), keys, loc="outside lower center", ncols=columns, columnspacing=1)
    return figure
