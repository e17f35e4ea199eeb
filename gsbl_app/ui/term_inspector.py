"""Buttons that say what is known of the chosen terms."""

from __future__ import annotations

from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFrame, QLineEdit, QPushButton

from gsbl_app.ui.term_rules import Marks
from gsbl_app.ui.widgets.parts import STRETCH, button, column, frame, label, row, say
from gsbl_engine.core.notices import InputError
from gsbl_engine.core.options import Option

_FIXED_VALUE = Option("number", "knowledge", "The fixed value", "")
_RULES = {
    "require": ("Required", "Every model has this term"),
    "exclude": ("Excluded", "No model has this term"),
    "positive": ("≥ 0", "The coefficient cannot be negative"),
    "negative": ("≤ 0", "The coefficient cannot be positive"),
    "shared": ("Shared", "One coefficient for all datasets"),
}


class TermInspector(QFrame):
    """`edited` carries the names of the rules to clear, and the marks to add."""

    edited = Signal(object, object)

    def __init__(self) -> None:
        super().__init__()
        self._marks: Marks | None = None
        self.title = label(wrap=True)
        self.title.setMinimumWidth(1)
        self.allowed = button(
            "Allowed", lambda: self.edited.emit(("require", "exclude", "fix"), {})
        )
        self.allowed.setToolTip("The search decides whether the term is in the model")
        self.toggles: dict[str, QPushButton] = {}
        for name, (text, meaning) in _RULES.items():
            self.toggles[name] = button(text, partial(self._toggle, name))
            self.toggles[name].setToolTip(meaning)
        for one in (self.allowed, *self.toggles.values()):
            one.setCheckable(True)
        self.fixed = QLineEdit(placeholderText="Fixed value")
        self.fixed.setAccessibleName("Fixed value")
        self.fixed.setToolTip("The coefficient is this number, and is not fitted")
        self.fixed.setFixedWidth(100)
        self.fixed.editingFinished.connect(self._fix)
        caption = label("Coefficient", "muted")
        caption.setMinimumWidth(1)
        toggles = list(self.toggles.values())
        controls = row(self.allowed, *toggles[:2], STRETCH, caption, spacing=6)
        controls.addLayout(row(*toggles[2:], self.fixed, spacing=6))
        self._controls = frame(controls)
        self.setLayout(column(self.title, self._controls, margin=10))
        self.setProperty("role", "card")

    def show_marks(self, title: str, marks: Marks | None, enabled: bool) -> None:
        self._marks = marks
        say(self.title, title, "section" if enabled else "muted")
        self._controls.setEnabled(enabled)
        self.allowed.setChecked(
            marks is not None and not marks.keys() & {"require", "exclude", "fix"}
        )
        for name, toggle in self.toggles.items():
            toggle.setChecked(name in (marks or {}))
        self.fixed.setText(_FIXED_VALUE.text((marks or {}).get("fix")))

    def _toggle(self, name: str) -> None:
        self.edited.emit((name,), {} if name in (self._marks or {}) else {name: None})

    def _fix(self) -> None:
        if not self.fixed.isModified():
            return
        text = self.fixed.text().strip().replace("−", "-")
        try:
            self.edited.emit(("fix",), {"fix": _FIXED_VALUE.check(text)} if text else {})
        except InputError as error:
            say(self.title, str(error), "error")
