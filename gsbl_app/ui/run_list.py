"""The run history under the rail: every run of the project, to show, name, compare or delete."""

from __future__ import annotations

from contextlib import suppress
from datetime import datetime

from PySide6.QtCore import QSignalBlocker, QSize, Qt, Signal
from PySide6.QtGui import QColor, QFont, QPainter
from PySide6.QtWidgets import (
    QDialog,
    QFrame,
    QLineEdit,
    QListWidget,
    QListWidgetItem,
    QMenu,
    QPlainTextEdit,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QWidget,
)

from gsbl_app.document import Document
from gsbl_app.ui import theme
from gsbl_app.ui.widgets.parts import (
    DELETE_KEYS,
    STRETCH,
    Index,
    add_action,
    button,
    column,
    escaped,
    label,
    row,
    write,
)
from gsbl_engine.core.wording import counted
from gsbl_engine.project.contents import SavedRun

_NUMBER, _SUMMARY, _SHOWN = (Qt.ItemDataRole.UserRole + k for k in range(3))
_ROW_HEIGHT = 38
_LONGEST_NAME, _LONGEST_TIP = 80, 400


class RunList(QFrame):
    """Hidden until there is a run. `comparison_wanted` carries the numbers of the runs chosen."""

    run_chosen = Signal()
    comparison_wanted = Signal(list)

    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self._listed: tuple[object, ...] = ()
        self.list = QListWidget()
        self.list.setAccessibleName("Run history")
        self.list.setItemDelegate(_RowDelegate(self.list))
        self.list.setSelectionMode(QListWidget.SelectionMode.ExtendedSelection)
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        self.list.setMinimumHeight(_ROW_HEIGHT + 2)
        add_action(self.list, "Name and note…", self.describe, "F2")
        add_action(self.list, "Restore its settings", document.restore)
        add_action(self.list, "Compare", lambda: self.comparison_wanted.emit(self.chosen))
        add_action(self.list, "Delete", lambda: document.delete_runs(self.chosen), *DELETE_KEYS)
        more = button(
            "Options", lambda: self._menu.popup(more.mapToGlobal(more.rect().bottomLeft()))
        )
        more.setProperty("role", "link")
        more.setToolTip("Name, restore, compare or delete the chosen runs")
        self._menu = QMenu(self)
        self._menu.addActions(self.list.actions())
        heading = row(label("Runs", "section"), STRETCH, more)
        heading.setContentsMargins(4, 0, 4, 0)
        self.setLayout(column(heading, self.list, spacing=3))

        self.list.currentItemChanged.connect(self._show)
        self.list.itemClicked.connect(self.run_chosen)
        self.list.itemDoubleClicked.connect(self.describe)
        document.result_changed.connect(self._refresh)
        self.hide()

    @property
    def chosen(self) -> list[int]:
        """The selected runs, or else the one shown."""
        shown = [run.number for run in filter(None, [self._document.run])]
        return sorted(item.data(_NUMBER) for item in self.list.selectedItems()) or shown

    def describe(self) -> None:
        if run := self._document.run:
            RunDialog(self._document, run, self.window()).open()

    def sizeHint(self) -> QSize:
        return self.minimumSizeHint()

    def _show(self, item: QListWidgetItem | None) -> None:
        if item is not None:
            self._document.show_run(item.data(_NUMBER))

    def _refresh(self) -> None:
        runs, shown = self._document.project.runs[::-1], self._document.run
        self.setVisible(bool(runs))
        with QSignalBlocker(self.list):
            if (listed := tuple(run.number for run in runs)) != self._listed:
                self._listed = listed
                self.list.clear()
                self.list.addItems([""] * len(runs))
            for place, run in enumerate(runs):
                _fill(self.list.item(place), run, run is shown)
                if run is shown and self.list.currentRow() != place:
                    self.list.clearSelection()
                    self.list.setCurrentRow(place)


class RunDialog(QDialog):
    def __init__(self, document: Document, run: SavedRun, parent: QWidget) -> None:
        super().__init__(parent)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setWindowTitle("Name and note")
        self.resize(440, 300)
        self.name, self.note = QLineEdit(maxLength=_LONGEST_NAME), QPlainTextEdit(run.note)
        self.name.setText(run.name)
        self.name.selectAll()
        self.name.setAccessibleName("Name")
        self.note.setAccessibleName("Note")
        self.note.setPlaceholderText("What you tried, and what you made of it")
        self.note.setTabChangesFocus(True)
        keep = button("OK", self.accept, "primary")
        keep.setDefault(True)
        fields = [
            column(label(title, "section"), field, spacing=4)
            for title, field in (("Name", self.name), ("Note", self.note))
        ]
        foot = row(label(_dated(run), "muted"), STRETCH, button("Cancel", self.reject), keep)
        self.setLayout(column(*fields, foot, margin=16, spacing=12))
        self.accepted.connect(
            lambda: document.describe_run(run.number, self.name.text(), self.note.toPlainText())
        )


class _RowDelegate(QStyledItemDelegate):
    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return QSize(0, _ROW_HEIGHT)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        box, font = option.rect, QFont(option.font)
        painter.save()
        if option.state & QStyle.StateFlag.State_Selected:
            painter.fillRect(box, QColor(theme.ACCENT_TINT))
        line = box.adjusted(9, 3, -4, 1 - _ROW_HEIGHT // 2)
        write(painter, line.translated(0, 16), index.data(_SUMMARY), theme.MUTED)
        if index.data(_SHOWN):
            painter.fillRect(box.adjusted(0, 0, 3 - box.width(), 0), QColor(theme.ACCENT))
            font.setWeight(QFont.Weight.DemiBold)
        painter.setFont(font)
        write(painter, line, index.data(), theme.TEXT)
        painter.restore()


def _fill(item: QListWidgetItem, run: SavedRun, shown: bool) -> None:
    result = run.result
    terms = counted(result.model.size - len(result.model.inner), "term")
    found = f"{terms}, {result.verdict.replace('-', ' ')}"
    note = run.note[:_LONGEST_TIP]
    item.setText(run.name)
    item.setData(_NUMBER, run.number)
    item.setData(_SUMMARY, " ".join(note.split()) or found)
    item.setData(_SHOWN, shown)
    item.setToolTip(escaped("\n".join(filter(None, (run.name, _dated(run), found, note)))))


def _dated(run: SavedRun) -> str:
    with suppress(ValueError, OverflowError, OSError):
        return f"{datetime.fromisoformat(run.date).astimezone():%d %B %Y, %H:%M}"
    return ""
