"""New, Open, Save and Recover: their dialogs, their questions and their messages."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, QStandardPaths, Qt, Signal
from PySide6.QtWidgets import QApplication, QFileDialog, QWidget

from gsbl_app import disk
from gsbl_app.autosave import Autosave, Shelter
from gsbl_app.document import Document, Location
from gsbl_app.remembered import recent_projects, set_recent_projects
from gsbl_app.ui.discovery import Discovery
from gsbl_app.ui.questions import ask, confirm_replacing
from gsbl_app.ui.widgets.notice_bar import Actions
from gsbl_engine.core.notices import InputError
from gsbl_engine.project.contents import SUFFIX, Inputs, Project, distinct, is_project

Next = Callable[[], object]
_KINDS = f"GSBL projects (*{SUFFIX})"


def _nothing() -> None:
    pass


class ProjectFiles(QObject):
    """`activity` says what is being read or written. `then` is called only after success."""

    changed = Signal()
    recent_changed = Signal()

    def __init__(self, document: Document, discovery: Discovery, window: QWidget) -> None:
        super().__init__(window)
        self._document, self._discovery, self._window = document, discovery, window
        self._failure: dict[str, Actions] = {}
        self._queued: list[Next] = []
        self.activity = ""
        self.disk = disk.Disk(self)
        self.autosave = Autosave(document, self.disk)
        self.autosave.changed.connect(self.changed)

    @property
    def problems(self) -> dict[str, Actions]:
        unsafe = {self.autosave.problem: {"Save": self.save}} if self.autosave.problem else {}
        return {**self._failure, **unsafe}

    @property
    def offers(self) -> dict[str, Actions]:
        offers: dict[str, Actions] = {}
        for one in self.autosave.left:
            offers[distinct(_offer_text(one), offers)] = {
                "Recover": partial(self._recover, one),
                "Discard": partial(self._discard, one),
            }
        return offers

    def new(self, then: Next = _nothing) -> None:
        def begin() -> None:
            self._document.load(Project(Inputs()))
            self._say({})
            then()

        self.when_safe(begin)

    def choose(self) -> None:
        dialog = self._dialog("Open a project", self.open)
        dialog.setFileMode(QFileDialog.FileMode.ExistingFile)
        dialog.open()

    def open(self, path: Path, then: Next = _nothing) -> None:
        """The file is read first, so one that does not open costs no question and no work."""

        def show(project: Project, location: Location) -> None:
            present = self._document.location
            if present and present.path == location.path and present != before:
                self.open(path, then)  # the answer was to save into this very file
                return
            self._document.load(project, location)
            self._remember(location.path)
            then()

        def failed(error: InputError) -> None:
            forget = {"Remove from recent projects": partial(self._forget, path)}
            self._fail(error, forget if path in recent_projects() else {})

        if self._is_free(partial(self.open, path, then)):
            before, work = self._document.location, partial(disk.read, path)
            self._do("Opening…", work, lambda read: self.when_safe(partial(show, *read)), failed)

    def save(self, then: Next = _nothing) -> None:
        if self._is_free(partial(self.save, then)):
            if location := self._document.location:
                self.save_to(location.path, then)
            else:
                self.save_as(then)

    def save_as(self, then: Next = _nothing) -> None:
        def chosen(path: Path) -> None:
            named = path if is_project(path) else path.with_name(path.name + SUFFIX)
            write = partial(self.save_to, named, then, replace=True)
            if named != path and named.exists():  # the dialog asked about another name
                confirm_replacing(self._window, named, write)
            else:
                write()

        dialog = self._dialog("Save the project", chosen)
        dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
        dialog.setDefaultSuffix(SUFFIX)
        dialog.selectFile(self._document.title + SUFFIX)
        dialog.open()

    def save_to(self, path: Path, then: Next = _nothing, replace: bool = False) -> None:
        """Without `replace`, the project's file is spared if something else has changed it."""

        def saved(location: Location) -> None:
            self._remember(location.path)
            if self._document.loads == loads:  # or the file would be tied to another project
                self._document.mark_saved(project, location)
                then()

        def failed(error: InputError) -> None:
            remedies = {"Save as…": partial(self.save_as, then)}
            if isinstance(error, disk.ChangedElsewhere):
                remedies["Replace it"] = partial(self.save_to, path, then, replace=True)
            self._fail(error, remedies)

        if self._is_free(partial(self.save_to, path, then, replace)):
            commit_typing()
            project, loads = self._document.project, self._document.loads
            known = None if replace else self._document.location
            self._do("Saving…", partial(disk.write, project, path, known), saved, failed)

    @property
    def at_risk(self) -> bool:
        commit_typing()
        return bool(self.activity) or self._document.unsaved or self._discovery.running

    def when_safe(self, then: Next) -> None:
        """Go on to something that ends the open project, once the user has had a say."""
        if not self._is_free(partial(self.when_safe, then)):
            return
        if not self.at_risk:
            then()
        elif self._document.unsaved:
            text = f"Save the changes to “{self._document.title}”?"
            risk = "Its data, settings and runs are otherwise lost."
            if self._document.location:
                risk = "What was done since it was last saved is otherwise lost."
            save = partial(self.save, partial(self.when_safe, then))
            ask(self._window, text, risk, ("Don't save", then), ("Save", save))
        else:
            risk = "What it has not finished will be lost."
            ask(self._window, "A run is still going.", risk, ("Stop it", then))

    def close(self) -> None:
        self.autosave.close()
        self.disk.close()

    def _recover(self, shelter: Shelter) -> None:
        def read(project: Project) -> None:
            self.when_safe(partial(self.autosave.adopt, shelter, project))

        if not self.activity:
            self._do("Recovering…", lambda: shelter.journal.read(), read, self._fail)

    def _discard(self, shelter: Shelter) -> None:
        discard = ("Discard", partial(self.autosave.discard, shelter))
        ask(self._window, "Discard the unsaved work?", "It cannot be recovered later.", discard)

    def _is_free(self, retry: Next) -> bool:
        """While a file is being read or written, the next request waits its turn."""
        if self.activity:
            self._queued.append(retry)
        return not self.activity

    def _do(self, activity: str, work: Next, done: disk.Done, failed: disk.Failed) -> None:
        def end(handle: disk.Done, outcome: object) -> None:
            queued, self._queued, self.activity = self._queued, [], ""
            handle(outcome)
            self.changed.emit()
            for retry in queued:
                retry()

        self.activity = activity
        self._say({})
        self.disk.do(work, partial(end, done), partial(end, failed))

    def _fail(self, error: InputError, remedies: Actions | None = None) -> None:
        self._say({str(error): {**(remedies or {}), "Dismiss": partial(self._say, {})}})

    def _say(self, failure: dict[str, Actions]) -> None:
        self._failure = failure
        self.changed.emit()

    def _remember(self, path: Path) -> None:
        set_recent_projects([path, *recent_projects()])
        self.recent_changed.emit()

    def _forget(self, path: Path) -> None:
        set_recent_projects([one for one in recent_projects() if one != path])
        self.recent_changed.emit()
        self._say({})

    def _dialog(self, title: str, chosen: Callable[[Path], object]) -> QFileDialog:
        location = self._document.location
        near = [location.path] if location else self._document.files or recent_projects()
        documents = QStandardPaths.StandardLocation.DocumentsLocation
        folder = str(near[0].parent) if near else QStandardPaths.writableLocation(documents)
        dialog = QFileDialog(self._window, title, folder, _KINDS)
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        dialog.accepted.connect(lambda: chosen(Path(dialog.selectedFiles()[0])))
        return dialog


def commit_typing() -> None:
    """A field hands over what has been typed in it when it loses the focus."""
    if typing := QApplication.focusWidget():
        typing.clearFocus()


def _offer_text(shelter: Shelter) -> str:
    name = f"“{shelter.location.path.stem}”" if shelter.location else "a new project"
    when = f" on {shelter.date:%d %B at %H:%M:%S}" if shelter.date else ""
    return f"The app ended unexpectedly{when}, with unsaved work on {name}."
