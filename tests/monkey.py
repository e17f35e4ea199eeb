"""A user who does anything: clicks, types, drags and answers at random, with real events."""

import random
from functools import partial
from inspect import isfunction

from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QAction, QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QAbstractScrollArea,
    QAbstractSpinBox,
    QApplication,
    QComboBox,
    QDialog,
    QFileDialog,
    QLabel,
    QLineEdit,
    QMenu,
    QPlainTextEdit,
    QScrollBar,
    QSlider,
    QTabBar,
    QWidget,
)

from gsbl_app.ui.preferences_dialog import PreferencesDialog

TEXTS = (
    *("", " ", "0", "1", "2", "-1", "0.5", "1e999", "nan", "1:4", "4:1", "x", "y", "u", "x, y"),
    *(
        "x*y",
        "sin(x",
        "x^2; y",
        "1/x",
        "r = x + y",
        "x_t = a*x",
        "x_t: x",
        "<b>&%s",
        "θ 温度",
        "True",
    ),
)
KEYS = [getattr(Qt.Key, f"Key_{name}") for name in ("Up", "Down", "Right", "Space", "F2", "Delete")]
LEFT = Qt.MouseButton.LeftButton
# These would end the test, or reach outside it.
SPARED = ("Quit", "Preferences", "About", "Manual", "manual", "Tutorial", "tutorial")
SPARED += ("Intracranial", "blood flow")  # a search of these examples may take minutes


class Monkey:
    """It works in `folder`, and opens only `files`. `log` says what it has done."""

    def __init__(self, window, seed, folder, files):
        self.window, self.seed, self.folder, self.files = window, seed, folder, files
        self.log = []

    def act(self):
        # Afresh each time, so that a widget of another size does not change all later actions.
        self.rng = random.Random(f"{self.seed} {len(self.log)}")
        front = QApplication.activePopupWidget() or QApplication.activeModalWidget()
        name, act = self._choice(front or self.window)
        self.log.append(name)
        act()
        QTest.qWait(1)

    def dismiss(self):
        while front := QApplication.activePopupWidget() or QApplication.activeModalWidget():
            front.close()
            QTest.qWait(10)

    def _choice(self, front):
        rng, roll = self.rng, self.rng.random()
        if isinstance(front, QFileDialog):
            return "choose a file", partial(self._choose_file, front)
        if isinstance(front, QMenu) and (actions := _usable(front.actions())):
            return self._trigger(rng.choice(actions), front)
        if front is not self.window and (roll < 0.2 or not _is_playground(front)):
            return f"close {type(front).__name__}", front.close
        if front is self.window and roll < 0.4:
            return self._of_the_window(roll)
        area = front.pages[front.step] if front is self.window and roll < 0.9 else front
        widgets = [one for one in area.findChildren(QWidget) if _is_usable(one)]
        widget = rng.choice(widgets or [front])
        text = widget.text() if isinstance(widget, QAbstractButton) else ""
        name = f"{type(widget).__name__} {widget.accessibleName() or text}"
        return name, partial(self._use, widget)

    def _of_the_window(self, roll):
        rng, window = self.rng, self.window
        if roll < 0.13:
            step = rng.choice([step for step in window.rail.buttons if step != "Welcome"])
            return f"go to {step}", partial(QTest.mouseClick, window.rail.buttons[step], LEFT)
        if roll < 0.16 or not window.document.entries:
            path = rng.choice(self.files)
            return f"drop {path.name}", partial(window.importer.open_paths, [path])
        if roll < 0.2:
            return "use the run history", partial(self._use, window.runs.list)
        if roll < 0.3 and (bars := [b for b in window.findChildren(QTabBar) if b.isVisible()]):
            return "choose a tab", partial(self._use, rng.choice(bars))
        if 0.3 < roll < 0.31:
            return "resize", partial(window.resize, rng.randint(900, 1500), rng.randint(600, 900))
        if 0.31 < roll < 0.33:
            return "discover or stop", partial(QTest.mouseClick, window.rail.discover, LEFT)
        menu = rng.choice([one.menu() for one in window.menuBar().actions()])
        menu.aboutToShow.emit()
        if actions := _usable(menu.actions()):
            return self._trigger(rng.choice(actions))
        return "undo", window.document.history.undo

    def _trigger(self, action: QAction, menu=None):
        if action.menu() and (inner := _usable(action.menu().actions())):
            action = self.rng.choice(inner)
        return f"menu {action.text()}", lambda: (menu and menu.close(), action.trigger())

    def _choose_file(self, dialog):
        if dialog.acceptMode() == QFileDialog.AcceptMode.AcceptSave:
            path = self.folder / f"saved {len(self.log)}"
        else:
            path = self.rng.choice(self.files)
        dialog.findChild(QLineEdit, "fileNameEdit").setText(str(path))
        dialog.accept()

    def _use(self, widget):
        rng = self.rng
        if isinstance(widget, QComboBox):
            QTest.keyClick(widget, rng.choice(KEYS[:2]))
        elif isinstance(widget, QAbstractButton):
            menu = getattr(widget, "menu", lambda: None)()
            menu.popup(QPoint()) if menu else widget.click()
        elif isinstance(widget, QLineEdit | QPlainTextEdit):
            self._type(widget)
        elif isinstance(widget, QAbstractSpinBox | QSlider):
            QTest.keyClick(widget, rng.choice(KEYS[:2]))
        elif isinstance(widget, QAbstractItemView):
            self._use_list(widget)
        else:
            self._point(widget.viewport() if isinstance(widget, QAbstractScrollArea) else widget)

    def _type(self, field):
        if field.isReadOnly():
            return
        field.setFocus()
        field.selectAll()
        insert = field.insert if isinstance(field, QLineEdit) else field.insertPlainText
        insert(self.rng.choice(TEXTS))
        field.clearFocus()

    def _use_list(self, view):
        roll, port = self.rng.random(), view.viewport()
        if roll < 0.2 and (actions := _usable(view.actions())):
            self.rng.choice(actions).trigger()
        elif roll < 0.4:
            QTest.keyClick(view, self.rng.choice(KEYS))
        else:
            spot = QPoint(self.rng.choice([10, port.width() // 2]), self.rng.randint(0, 180))
            (QTest.mouseClick if roll < 0.9 else QTest.mouseDClick)(port, LEFT, pos=spot)

    def _point(self, widget):
        start, end = (
            QPoint(self.rng.randint(1, widget.width()), self.rng.randint(1, widget.height()))
            for _ in range(2)
        )
        if (roll := self.rng.random()) < 0.2 and not isinstance(widget, QTabBar):
            turn, plain = QPoint(0, self.rng.choice([-600, 600])), Qt.KeyboardModifier.NoModifier
            held = Qt.MouseButton.NoButton, plain, Qt.ScrollPhase.NoScrollPhase, False
            event = QWheelEvent(QPointF(start), QPointF(start), QPoint(), turn, *held)
            QApplication.sendEvent(widget, event)
        elif roll < 0.6:
            QTest.mouseClick(widget, LEFT, pos=start)
        else:
            QTest.mousePress(widget, LEFT, pos=start)
            QTest.mouseMove(widget, end)
            QTest.mouseRelease(widget, LEFT, pos=end)


def _usable(actions):
    able = (one for one in actions if one.isEnabled() and not one.isSeparator())
    return [one for one in able if not any(word in one.text().replace("&", "") for word in SPARED)]


def _is_playground(front):
    return isinstance(front, QDialog) and not isinstance(front, PreferencesDialog)


def _is_usable(widget):
    """Controls, and the app's own widgets that answer the mouse."""
    if not (widget.isVisible() and widget.isEnabled()) or isinstance(widget, QLabel | QScrollBar):
        return False
    if any(word in widget.accessibleName() for word in SPARED):
        return False
    controls = (QAbstractButton, QAbstractItemView, QAbstractSpinBox, QComboBox, QSlider, QTabBar)
    is_own = type(widget).__module__.startswith("gsbl_app") and not widget.size().isEmpty()
    is_own = is_own and isfunction(type(widget).mousePressEvent)
    return is_own or isinstance(widget, (*controls, QLineEdit, QPlainTextEdit))
