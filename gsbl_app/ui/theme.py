"""The look of the window. Every colour of the interface is named here and nowhere else.

`theme.TEXT` and its like give the colour in the present theme, so never keep one in a constant.
"""

from __future__ import annotations

from functools import cache
from importlib.resources import files
from pathlib import Path
from string import Template

from PySide6.QtGui import QColor, QIcon, QPalette
from PySide6.QtWidgets import QApplication

# Light, then dark. No value occurs twice, so that `recolour` can tell a colour's name from it.
COLOURS = {
    "BACKGROUND": ("#f4f6f9", "#151a21"),
    "SURFACE": ("#ffffff", "#1c222b"),
    "BORDER": ("#d9dee6", "#3a4452"),
    "GRID": ("#e9edf2", "#272f3a"),
    "TEXT": ("#1c2533", "#e4e9f0"),
    "MUTED": ("#5a687b", "#a3afbf"),
    "FAINT": ("#8793a4", "#6f7c8e"),
    "ACCENT": ("#1f63c6", "#6fabff"),
    "ACCENT_DARK": ("#184f9f", "#a1c8ff"),
    "ACCENT_TINT": ("#e6effc", "#21344f"),
    "GOOD": ("#1a7a4a", "#5bcb91"),
    "GOOD_TINT": ("#e4f5eb", "#1b3a2c"),
    "WARNING": ("#8f5b00", "#f0bd63"),
    "WARNING_TINT": ("#fff5dd", "#3a3019"),
    "AMBER": ("#c77d00", "#e3a12b"),
    "ERROR": ("#b7302a", "#ff8d85"),
    "ERROR_TINT": ("#fdebea", "#452426"),
}
RESOURCES = Path(str(files("gsbl_resources")))
is_dark = False


def __getattr__(name: str) -> str:
    if name not in COLOURS:
        raise AttributeError(name)
    return COLOURS[name][is_dark]


def apply(application: QApplication, dark: bool = False) -> None:
    """Style the whole application. The sheet lists the `role` properties that widgets may take."""
    global is_dark
    is_dark = dark
    if not application.styleSheet():
        application.setStyle("Fusion")
        application.setWindowIcon(icon("app"))
    # Qt replaces a sheet several times more slowly than it drops one and sets another.
    application.setStyleSheet("")
    application.setPalette(_palette())
    sheet = Template((RESOURCES / "theme.qss").read_text(encoding="utf-8"))
    icons = (RESOURCES / "icons").as_posix()
    application.setStyleSheet(sheet.substitute(colours(), ICONS=icons, TICK=_tick_name()))


def colours() -> dict[str, str]:
    return {name: pair[is_dark] for name, pair in COLOURS.items()}


@cache
def icon(name: str) -> QIcon:
    return QIcon(str(RESOURCES / "icons" / f"{name}.svg"))


def tick() -> QIcon:
    """In the colour of the surface, to lie on a strong one."""
    return icon(_tick_name())


def translucent(colour: str, opacity: float) -> QColor:
    faded = QColor(colour)
    faded.setAlphaF(opacity)
    return faded


def _tick_name() -> str:
    return "tick-dark" if is_dark else "tick-light"


def _palette() -> QPalette:
    role, now = QPalette.ColorRole, colours()
    palette = QPalette(QColor(now["SURFACE"]), QColor(now["BACKGROUND"]))
    for roles, name in (
        ((role.WindowText, role.Text, role.ButtonText, role.ToolTipText), "TEXT"),
        ((role.Base, role.HighlightedText, role.ToolTipBase), "SURFACE"),
        ((role.Highlight, role.Link, role.Accent), "ACCENT"),
        ((role.AlternateBase,), "BACKGROUND"),
        ((role.PlaceholderText,), "FAINT"),
    ):
        for one in roles:
            palette.setColor(one, QColor(now[name]))
    for one in (role.WindowText, role.Text, role.ButtonText):
        palette.setColor(QPalette.ColorGroup.Disabled, one, QColor(now["FAINT"]))
    return palette
