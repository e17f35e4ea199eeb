"""Questions that come before something is lost. None of them holds up the event loop."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QMessageBox, QWidget

Answer = tuple[str, Callable[[], object]]
_Role = QMessageBox.ButtonRole


def ask(parent: QWidget, text: str, risk: str, lose: Answer, keep: Answer | None = None) -> None:
    """Offer a way that loses something, perhaps one that keeps it, and Cancel."""
    box = QMessageBox(QMessageBox.Icon.Warning, "GSBL Workbench", "", parent=parent)
    box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setText(text)
    box.setInformativeText(risk)
    safest = box.addButton(QMessageBox.StandardButton.Cancel)
    acts = {box.addButton(lose[0], _Role.DestructiveRole): lose[1]}
    if keep:
        safest = box.addButton(keep[0], _Role.AcceptRole)
        acts[safest] = keep[1]
    box.setDefaultButton(safest)

    def answered() -> None:
        for one, act in acts.items():
            if one is box.clickedButton():
                act()

    box.finished.connect(answered)
    box.open()


def confirm_replacing(parent: QWidget, path: Path, write: Callable[[], object]) -> None:
    ask(parent, f"{path.name} already exists.", "Saving replaces it.", ("Replace", write))
