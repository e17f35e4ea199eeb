"""Cards that show the form of each kind of equation. The data decide which can be chosen."""

from __future__ import annotations

from functools import partial
from typing import Any, NamedTuple

from PySide6.QtCore import QRectF, Signal
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QPushButton, QWidget

from gsbl_app.ui import theme
from gsbl_app.ui.widgets.parts import CENTRE, row, write
from gsbl_app.ui.widgets.typeset import paint_in_line
from gsbl_engine.core.settings import Settings

_HEIGHT = 62
_SERIES_ONLY = "These data are fields u(t, x), so their equations are PDEs."
_FIELDS_ONLY = "These data are time series. A PDE needs a field u(t, x), recorded along a line."


class _Kind(NamedTuple):
    forms: tuple[str, str]  # at first and at second order
    about: str
    changes: dict[str, Any]


ODE, IMPLICIT, PDE = "ODE", "Implicit ODE", "PDE"
_KINDS = {
    ODE: _Kind(
        (r"\dot{x} = f(x)", r"\ddot{x} = f(x, \dot{x})"),
        "Each derivative is a weighted sum of the candidate terms.",
        {"implicit": False, "lhs": (), "space_order": None},
    ),
    IMPLICIT: _Kind(
        (r"g(x)\,\dot{x} = f(x)", r"g(x, \dot{x})\,\ddot{x} = f(x, \dot{x})"),
        "Terms may also multiply the derivative, which gives rational laws such as saturation.",
        {"implicit": True, "space_order": None},
    ),
    PDE: _Kind(
        (r"u_t = f(u, u_x, u_{xx}, …)", r"u_{tt} = f(u, u_t, u_x, u_{xx}, …)"),
        "Terms may also multiply a space derivative of a field.",
        {"implicit": False, "lhs": ()},
    ),
}


class _Card(QPushButton):
    def __init__(self, title: str) -> None:
        super().__init__()
        self.form = ""
        self.setAccessibleName(title)
        self.setCheckable(True)
        self.setProperty("role", "card")
        self.setFixedHeight(_HEIGHT)

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        ink = theme.ACCENT_DARK if self.isChecked() else theme.TEXT
        ink = ink if self.isEnabled() else theme.FAINT
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            write(painter, self.rect().adjusted(8, 6, -8, -36), self.accessibleName(), ink, CENTRE)
            box = QRectF(self.rect().adjusted(8, 26, -8, -6))
            paint_in_line(self, painter, box, [(self.form, ink)], 13, centred=True)


class EquationCards(QWidget):
    """`chosen` carries the changes to the settings that a card stands for."""

    chosen = Signal(dict)

    def __init__(self) -> None:
        super().__init__()
        self.cards = {title: _Card(title) for title in _KINDS}
        for title, card in self.cards.items():
            card.clicked.connect(partial(self._choose, title))
        self.setLayout(row(*self.cards.values()))

    def show_settings(self, settings: Settings, are_fields: bool) -> None:
        current = PDE if are_fields else IMPLICIT if settings.implicit else ODE
        for title, card in self.cards.items():
            kind, suits = _KINDS[title], (title == PDE) == are_fields
            card.form = kind.forms[settings.order - 1]
            card.setChecked(title == current)
            card.setEnabled(suits)
            card.setToolTip(kind.about if suits else _SERIES_ONLY if are_fields else _FIELDS_ONLY)
            card.update()

    def _choose(self, title: str, _: bool = False) -> None:
        self.cards[title].setChecked(True)  # a second click does not undo the choice
        self.chosen.emit(_KINDS[title].changes)
