"""The menu bar."""

from __future__ import annotations

from functools import partial
from importlib.metadata import version
from typing import TYPE_CHECKING

from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMenu, QMessageBox

from gsbl_app.remembered import recent_projects
from gsbl_app.ui import appearance
from gsbl_app.ui.preferences_dialog import PreferencesDialog
from gsbl_app.ui.steps import Step
from gsbl_app.ui.widgets.parts import add_action
from gsbl_engine.examples import EXAMPLES
from gsbl_engine.project.contents import DEFAULT_SETTINGS

if TYPE_CHECKING:
    from gsbl_app.ui.main_window import MainWindow

_Key = QKeySequence.StandardKey


class Menus:
    """Keeps the actions whose state follows the document."""

    def __init__(self, window: MainWindow) -> None:
        bar, document, importer = window.menuBar(), window.document, window.importer

        file = bar.addMenu("&File")
        add_action(file, "&New project", window.files.new, _Key.New)
        add_action(file, "&Open project…", window.files.choose, _Key.Open)
        recent = file.addMenu("Open &recent")
        file.aboutToShow.connect(partial(_list_recent, recent, window))
        examples = file.addMenu("Open an e&xample")
        for name, example in EXAMPLES.items():
            add_action(examples, example.title, partial(window.welcome.open_example, name))
        file.addSeparator()
        add_action(file, "&Save", window.files.save, _Key.Save)
        add_action(file, "Save &as…", window.files.save_as, "Ctrl+Shift+S")
        file.addSeparator()
        add_action(file, "A&dd files…", importer.choose_files, "Ctrl+I")
        self.export = add_action(file, "&Export…", window.export, "Ctrl+E")
        file.addSeparator()
        add_action(file, "&Quit", window.close, "Ctrl+Q").setMenuRole(QAction.MenuRole.QuitRole)

        edit = bar.addMenu("&Edit")
        undo, redo = (
            document.history.createUndoAction(edit),
            document.history.createRedoAction(edit),
        )
        undo.setShortcuts(_Key.Undo)
        redo.setShortcuts(_Key.Redo)
        edit.addActions([undo, redo])
        edit.addSeparator()
        add_action(edit, "&Paste a table", importer.paste, _Key.Paste)
        add_action(edit, "Reset all &settings", lambda: document.set_settings(DEFAULT_SETTINGS))

        edit.addSeparator()
        preferences = add_action(
            edit, "Pre&ferences…", lambda: PreferencesDialog(window.jobs, window).open(), "Ctrl+,"
        )
        preferences.setMenuRole(QAction.MenuRole.PreferencesRole)

        view = bar.addMenu("&View")
        for number, step in enumerate(Step):
            add_action(view, step, partial(window.visit, step), f"Ctrl+{number}")
        view.addSeparator()
        appearance.add_menu(view)

        self.discover = add_action(
            bar.addMenu("&Run"), "&Discover", window.discover_or_stop, "Ctrl+R"
        )

        guidance = bar.addMenu("&Help")
        tutorial = add_action(
            guidance, "Five-minute &tutorial", partial(_manual, window, "tutorial")
        )
        window.welcome.tutorial_wanted.connect(tutorial.trigger)
        add_action(guidance, "&Manual", lambda: _manual(window, "guide", window.step.lower()), "F1")
        add_action(guidance, "&Keys", partial(_manual, window, "guide", "keys"))
        guidance.addSeparator()
        add_action(guidance, "&About GSBL Workbench", partial(_about, window))


def _list_recent(menu: QMenu, window: MainWindow) -> None:
    menu.clear()
    for path in recent_projects():
        text = f"{path.stem} – {path.parent}".replace("&", "&&")
        add_action(menu, text, partial(window.files.open, path))
    menu.setEnabled(not menu.isEmpty())


def _manual(window: MainWindow, page: str, anchor: str = "") -> None:
    from gsbl_app.ui.manual import show_manual

    show_manual(window, page, anchor)


def _about(window: MainWindow) -> None:
    QMessageBox.about(
        window,
        "About GSBL Workbench",
        f"GSBL Workbench {version('gsbl-workbench')}\n\nFinds the differential equations that "
        "several noisy experiments share, by group sparse Bayesian learning. It works offline.",
    )
