"""Small themed building blocks. Text given to them is never read as markup."""

from __future__ import annotations

import html
from collections.abc import Callable, Sequence

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QRect, QRectF, Qt
from PySide6.QtGui import QAction, QColor, QKeySequence, QPainter
from PySide6.QtWidgets import (
    QBoxLayout,
    QFrame,
    QHBoxLayout,
    QLabel,
    QLayout,
    QMenu,
    QPushButton,
    QScrollArea,
    QVBoxLayout,
    QWidget,
)

from gsbl_app.ui.widgets.tips import tip

STRETCH = None
KEY_GAP = "&nbsp;&nbsp;&nbsp; "  # Qt shrinks an em space to a plain one
DELETE_KEYS = ("Del", "Backspace")  # the key that a Mac labels "delete" is Backspace
CENTRE, RIGHT = Qt.AlignmentFlag.AlignHCenter, Qt.AlignmentFlag.AlignRight
Index = QModelIndex | QPersistentModelIndex
Item = QWidget | QLayout | None
_ARROWS: dict[int, int] = dict.fromkeys((Qt.Key.Key_Left, Qt.Key.Key_Up), -1)
_ARROWS |= dict.fromkeys((Qt.Key.Key_Right, Qt.Key.Key_Down), 1)


def label(text: str = "", role: str = "", wrap: bool = False) -> QLabel:
    made = QLabel()
    made.setTextFormat(Qt.TextFormat.PlainText)
    made.setText(text)
    made.setWordWrap(wrap)
    made.setProperty("role", role)
    return made


def button(text: str, action: Callable[[], object], role: str = "") -> QPushButton:
    made = QPushButton(text)
    made.setProperty("role", role)
    made.setToolTip(tip(text))
    made.setAutoDefault(False)
    made.clicked.connect(lambda: action())
    return made


class WorkButton(QPushButton):
    """Asks for a job, and says so while one is running. It is as low as a combo box."""

    def __init__(self, text: str, action: Callable[[], object]) -> None:
        super().__init__(text)
        self._text = text
        self.setProperty("role", "primary")
        self.setStyleSheet("padding: 5px 14px")
        self.setToolTip(tip(text))
        self.clicked.connect(lambda: action())

    def set_busy(self, busy: bool) -> None:
        self.setEnabled(not busy)
        self.setText("Working…" if busy else self._text)


def add_action(
    owner: QWidget, text: str, act: Callable[[], object], *keys: str | QKeySequence.StandardKey
) -> QAction:
    """The keys of a menu's action work in the whole window, and those of a list's in the list."""
    action = QAction(text, owner)
    action.setShortcuts([QKeySequence(key) for key in keys])
    if not isinstance(owner, QMenu):
        action.setShortcutContext(Qt.ShortcutContext.WidgetShortcut)
    action.triggered.connect(lambda: act())
    owner.addAction(action)
    return action


def escaped(text: str) -> str:
    """`text` for a place that reads markup, such as a tooltip or the label of an axis."""
    return "<span>" + html.escape(text).replace("\n", "<br>") + "</span>" if text else ""


def key_entry(mark: str, colour: str, name: str) -> str:
    """One entry of a plot's key, as markup. Join them with `KEY_GAP`."""
    return f'<nobr><span style="color: {colour}">{mark}</span> {html.escape(name)}</nobr>'


def rate_name(state: str, order: int) -> str:
    square = "²" * (order - 1)
    return f"d{square}{state}/dt{square}"


def write(
    painter: QPainter,
    box: QRect | QRectF,
    text: str,
    colour: str,
    side: Qt.AlignmentFlag = Qt.AlignmentFlag.AlignLeft,
) -> None:
    """Paint one line of text, shortened to fit."""
    painter.setPen(QColor(colour))
    room = int(box.width())
    shortened = painter.fontMetrics().elidedText(text, Qt.TextElideMode.ElideMiddle, room)
    painter.drawText(box, side | Qt.AlignmentFlag.AlignVCenter, shortened)


def stepped(names: Sequence[str], current: str, key: int) -> str | None:
    """The name that an arrow key leads to, with "" between the ends; None for any other key."""
    if key not in _ARROWS:
        return None
    ring = ["", *names]
    return ring[((ring.index(current) if current in ring else 0) + _ARROWS[key]) % len(ring)]


def set_role(widget: QWidget, role: str) -> None:
    if role != widget.property("role"):
        widget.setProperty("role", role)
        widget.style().unpolish(widget)
        widget.style().polish(widget)


def say(words: QLabel, text: str, role: str = "muted") -> None:
    words.setText(text)
    set_role(words, role)


def row(*items: Item, margin: int = 0, spacing: int = 8) -> QBoxLayout:
    return _filled(QHBoxLayout(), items, margin, spacing)


def column(*items: Item, margin: int = 0, spacing: int = 8) -> QBoxLayout:
    return _filled(QVBoxLayout(), items, margin, spacing)


def frame(layout: QLayout, role: str = "") -> QFrame:
    made = QFrame()
    made.setProperty("role", role)
    made.setLayout(layout)
    return made


def scrolled(content: QWidget) -> QScrollArea:
    area = QScrollArea()
    area.setWidgetResizable(True)
    area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    area.setWidget(content)
    return area


def clear(layout: QLayout) -> None:
    """Delete the widgets of a layout."""
    while (item := layout.takeAt(0)) is not None:
        if widget := item.widget():
            widget.hide()
            widget.deleteLater()


def _filled(layout: QBoxLayout, items: tuple[Item, ...], margin: int, spacing: int) -> QBoxLayout:
    layout.setContentsMargins(margin, margin, margin, margin)
    layout.setSpacing(spacing)
    for item in items:
        if item is STRETCH:
            layout.addStretch(1)
        elif isinstance(item, QLayout):
            layout.addLayout(item)
        else:
            layout.addWidget(item)
    return layout
