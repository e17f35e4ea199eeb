"""Figures as files, in one style and at any width. Cheap to import."""

from __future__ import annotations

import io
import warnings
from collections.abc import Callable
from contextvars import ContextVar
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gsbl_engine.core.notices import InputError
from gsbl_engine.export.files import write_bytes
from gsbl_engine.export.formats import IMAGES, ExportOptions, format_of

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MILLIMETRES = 25.4  # in an inch
# In inches, while a figure is drawn to a set width. Like matplotlib's own style, it reaches every
# plot without being passed through each.
PAGE_WIDTH: ContextVar[float | None] = ContextVar("PAGE_WIDTH", default=None)

_MOST_PIXELS = 150_000_000
_NARROW = 4.0  # inches
_STYLE: Any = {
    "axes.titlesize": "medium",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.formatter.limits": (-3, 5),
    "axes.formatter.useoffset": False,
    "figure.labelsize": "medium",
    "legend.frameon": False,
    "mathtext.fontset": "stix",
    "pdf.fonttype": 42,
    "svg.hashsalt": "gsbl",  # the same figure gives the same file
    "text.parse_math": False,  # users' names stay text
}
_UNDATED: Any = {".svg": {"Date": None}, ".pdf": {"CreationDate": None}}
# For names in scripts that matplotlib's own font lacks: on Windows, macOS and Linux.
_FURTHER_FONTS = ("Microsoft YaHei", "Malgun Gothic", "Arial Unicode MS", "Noto Sans CJK JP")


def save_drawing(
    draw: Callable[[], Figure], path: Path | str, options: ExportOptions | None = None
) -> None:
    write_bytes(path, rendered(draw, format_of(path, IMAGES), options or ExportOptions()))


def rendered(draw: Callable[[], Figure], suffix: str, options: ExportOptions) -> bytes:
    from matplotlib import style

    width = options.figure_width / MILLIMETRES if options.figure_width else None
    points = 9 if width is None else 7 if width < _NARROW else 8
    fonts = {"font.size": points, "font.family": _families()}
    token, content = PAGE_WIDTH.set(width), io.BytesIO()
    try:
        with style.context(["default", _STYLE | fonts]), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing")
            figure = draw()
            _fit(figure, width, points)
            if figure.get_size_inches().prod() * options.dpi**2 > _MOST_PIXELS:
                raise InputError(f"This figure is too large for {options.dpi} dpi. Choose fewer.")
            metadata = _UNDATED.get(suffix)
            figure.savefig(content, format=suffix[1:], dpi=options.dpi, metadata=metadata)
    finally:
        PAGE_WIDTH.reset(token)
    return content.getvalue()


def _fit(figure: Figure, width: float | None, points: float) -> None:
    """Give the figure its exact width, and keep its captions and keys inside that."""
    if width is not None:
        across, down = figure.get_size_inches()
        figure.set_size_inches(width, down * width / across)
    for text in figure.texts if figure.axes else ():
        # To wrap a line, matplotlib reads what lies between dollar signs as a formula.
        text.set(fontsize=points, wrap=text.get_text().count("$") < 2)
    for legend in list(figure.legends):
        keys: Any = legend.legend_handles
        names = [text.get_text() for text in legend.get_texts()]
        for columns in range(min(len(keys), 6), 0, -1):
            if legend.get_window_extent().width <= figure.bbox.width:
                break
            legend.remove()
            legend = figure.legend(keys, names, loc="outside lower center", ncols=columns)


@cache
def _families() -> list[str]:
    from matplotlib.font_manager import get_font_names

    return ["DejaVu Sans", *(name for name in _FURTHER_FONTS if name in get_font_names())]
