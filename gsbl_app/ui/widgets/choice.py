"""The combo box for choosing among the names that the data bring."""

from __future__ import annotations

from collections.abc import Sequence

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtGui import QPaintEvent
from PySide6.QtWidgets import QComboBox, QStyle, QStyleOptionComboBox, QStylePainter

_ALL_DATASETS = "All datasets"


class Choice(QComboBox):
    """A list of names that long ones cannot widen, and whose choice survives a refill."""

    def __init__(self, name: str, letters: int = 8) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setToolTip(name)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setMinimumContentsLength(letters)
        self.setMaxVisibleItems(20)
        self._names: list[str] = []

    def offer(self, names: Sequence[str], default: int = 0) -> None:
        if list(names) == self._names:
            return
        chosen, self._names = self.currentText(), list(names)
        with QSignalBlocker(self):
            self.clear()
            self.addItems(self._names)
        self.choose_quietly(names.index(chosen) if chosen in names else default)

    def paintEvent(self, event: QPaintEvent) -> None:
        """A long name loses its middle, since datasets mostly differ at the end of theirs."""
        option, box = QStyleOptionComboBox(), QStyle.ComplexControl.CC_ComboBox
        self.initStyleOption(option)
        field = QStyle.SubControl.SC_ComboBoxEditField
        room = self.style().subControlRect(box, option, field, self).width() - 2
        middle = Qt.TextElideMode.ElideMiddle
        option.currentText = self.fontMetrics().elidedText(self.currentText(), middle, room)
        with (painter := QStylePainter(self)):
            painter.drawComplexControl(box, option)
            painter.drawControl(QStyle.ControlElement.CE_ComboBoxLabel, option)

    def choose_quietly(self, index: int) -> None:
        with QSignalBlocker(self):
            self.setCurrentIndex(index)


class DatasetChoice(Choice):
    """One dataset, or None for all of several."""

    def __init__(self) -> None:
        super().__init__("Dataset", letters=13)
        self._first = 0

    def set_datasets(self, names: Sequence[str]) -> None:
        self._first = int(len(names) > 1)
        self.offer([*[_ALL_DATASETS] * self._first, *names])

    @property
    def dataset(self) -> int | None:
        return None if self.currentIndex() < self._first else self.currentIndex() - self._first

    def choose(self, dataset: int | None) -> None:
        self.setCurrentIndex(0 if dataset is None else dataset + self._first)
