"""Messages shown in place, beside their cause."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication, QFrame, QSizePolicy, QWidget

from gsbl_app.ui.widgets.parts import button, clear, column, frame, label, row, scrolled
from gsbl_engine.core.notices import Notice

Actions = Mapping[str, Callable[[], object]]
_SHOWN_WHEN_FOLDED = 2
_MOST_SHOWN = 100
_UNFOLDED_HEIGHT = 150


def message(text: str, role: str, actions: Actions | None = None) -> QFrame:
    """A tinted strip with buttons at its end. `role` is info, warning or problem."""
    words = label(text, wrap=True)
    words.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
    # A long word, such as a path, must not widen the window.
    words.setMinimumWidth(1)
    layout = row(words, *(button(*pair, "link") for pair in (actions or {}).items()), spacing=14)
    layout.setStretch(0, 1)
    layout.setContentsMargins(10, 6, 10, 6)
    return frame(layout, role)


def remedies(text: str, details: str, retry: Callable[[], object]) -> Actions:
    """The buttons for a failed job. Bad input comes without details, and gets none."""
    copy = partial(QApplication.clipboard().setText, f"{text}\n\n{details}")
    return {"Retry": retry, "Copy details": copy} if details else {}


class NoticeBar(QWidget):
    """Shows the first notices and folds the others away. It is hidden while it has none."""

    def __init__(self, parent: QWidget | None = None, role: str = "warning") -> None:
        super().__init__(parent)
        self._role = role
        self._entries: list[tuple[str, Actions]] = []
        self._layout = column(spacing=4)
        self.setLayout(self._layout)
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Maximum)
        self.hide()

    @property
    def texts(self) -> list[str]:
        return [text for text, _ in self._entries]

    def set_notices(self, notices: Iterable[Notice | str]) -> None:
        self.set_messages({str(notice): {} for notice in notices})

    def set_messages(self, messages: Mapping[str, Actions]) -> None:
        """Show each text with its own buttons."""
        self._entries = list(messages.items())
        self._fold()
        self.setVisible(bool(self._entries))

    def _fold(self) -> None:
        clear(self._layout)
        shown = self._entries[:_SHOWN_WHEN_FOLDED]
        if hidden := len(self._entries) - len(shown):
            text, actions = shown[-1]
            shown[-1] = text, {**actions, f"{hidden} more": self._unfold}
        for text, actions in shown:
            self._layout.addWidget(message(text, self._role, actions))

    def _unfold(self) -> None:
        clear(self._layout)
        strips = [message(text, self._role, own) for text, own in self._entries[:_MOST_SHOWN]]
        area = scrolled(frame(column(*strips, spacing=4)))
        area.setFixedHeight(_UNFOLDED_HEIGHT)
        self._layout.addWidget(area)
        self._layout.addWidget(button("Show fewer", self._fold, "link"))
