"""Small controls that several parts of the results page use."""

from __future__ import annotations

from collections.abc import Collection, Sequence

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QButtonGroup, QPushButton, QWidget

from gsbl_app.ui.widgets.parts import STRETCH, Item, column, frame, label, row
from gsbl_app.ui.widgets.tips import tip


class Switch(QWidget):
    """A row of buttons, one of which is down."""

    changed = Signal()

    def __init__(self, names: Sequence[str]) -> None:
        super().__init__()
        self.buttons = {name: QPushButton(name) for name in names}
        group = QButtonGroup(self)
        for name, one in self.buttons.items():
            one.setCheckable(True)
            one.setToolTip(tip(name))
            group.addButton(one)
        group.buttonClicked.connect(self.changed)
        self.buttons[names[0]].setChecked(True)
        self.setLayout(row(*self.buttons.values(), spacing=4))

    @property
    def current(self) -> str:
        return next(name for name, one in self.buttons.items() if one.isChecked())

    def offer(self, names: Collection[str]) -> None:
        """Show only these buttons."""
        for name, one in self.buttons.items():
            one.setVisible(name in names)
        if self.current not in names:
            self.buttons[next(iter(names))].setChecked(True)


def empty_state(title: str, text: str, action: QWidget | None = None) -> QWidget:
    """Says why there is nothing to show, and what to do next."""
    heading, words = label(title, "heading"), label(text, "muted", wrap=True)
    words.setFixedWidth(460)
    for one in (heading, words):
        one.setAlignment(Qt.AlignmentFlag.AlignCenter)
    middle: list[Item] = [heading, words, *([row(STRETCH, action, STRETCH)] if action else [])]
    return frame(row(STRETCH, column(STRETCH, *middle, STRETCH, spacing=12), STRETCH))
