"""The dataset manager."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QPushButton, QStackedWidget

from gsbl_app.document import Document
from gsbl_app.ui.data_viewer import DataViewer
from gsbl_app.ui.dataset_list import DatasetList, DatasetModel
from gsbl_app.ui.importer import Importer
from gsbl_app.ui.page import SECTIONS, Page
from gsbl_app.ui.readiness import assess
from gsbl_app.ui.role_edits import ROLE_FIELDS, Role, roles_of, with_roles, without_roles
from gsbl_app.ui.role_table import RoleTable
from gsbl_app.ui.steps import Step
from gsbl_app.ui.welcome import DropZone
from gsbl_app.ui.widgets.notice_bar import Actions, NoticeBar
from gsbl_app.ui.widgets.parts import (
    DELETE_KEYS,
    STRETCH,
    add_action,
    button,
    column,
    frame,
    label,
    row,
)
from gsbl_engine.core.settings import Settings
from gsbl_engine.project.contents import Entry

_SPANS = ("crop", "hold_out_times")
_PREVIEW = "Import options…"


class DataPage(Page):
    def __init__(self, document: Document, importer: Importer) -> None:
        super().__init__(document)
        self._importer = importer
        self._model = DatasetModel(document)
        self.datasets = DatasetList(self._model)
        self.roles = RoleTable(document)
        self.viewer = DataViewer(document, self._model, self.datasets)
        self.problems, self.notices = NoticeBar(role="problem"), NoticeBar()
        self._refusal = NoticeBar(role="problem")

        self.hold = self._command("Hold out", self._toggle_hold_out)
        self.remove = self._command("Remove", self._remove, *DELETE_KEYS)
        self.reread = self._command(_PREVIEW, lambda: self._correct(self.datasets.chosen))
        self._action("Rename", lambda: self.datasets.edit(self.datasets.currentIndex()), "F2")
        self._action("Switch on", lambda: document.enable(self.datasets.chosen, True))
        self._action("Switch off", lambda: document.enable(self.datasets.chosen, False))

        handled = (*ROLE_FIELDS, *_SPANS, "hold_out")
        self.options = self.form(
            name for name in Settings.declared(*SECTIONS[Step.DATA]) if name not in handled
        )
        self.options.editors["derive"].widget.setProperty("placeholderText", "r = sqrt(x^2 + y^2)")
        self._details = frame(
            column(
                row(self.hold, self.remove, self.reread, spacing=6),
                label("Columns", "heading"),
                self.roles,
                self._refusal,
                self.options,
                spacing=10,
            )
        )
        add = button("Add files…", importer.choose_files, "link")
        side = column(row(label("Datasets", "heading"), STRETCH, add), self.datasets, self._details)
        side.setStretch(1, 1)

        crop, self._held_times = (self.form([name]) for name in _SPANS)
        spans = row(crop, self._held_times, STRETCH, spacing=28)
        self._views = QStackedWidget()
        example = button("Try an example", partial(self.step_wanted.emit, Step.WELCOME))
        self._views.addWidget(DropZone(importer, example))
        self._views.addWidget(frame(column(self.viewer, spans, spacing=10)))
        self.arrange(side, column(self.problems, self.notices, self._views), width=350)

        importer.changed.connect(self._show_problems)
        self.roles.refused.connect(lambda text: self._refusal.set_notices([text] * bool(text)))
        self.roles.time_wanted.connect(
            lambda: self._correct([entry for entry in document.entries if entry.enabled])
        )
        self.datasets.selectionModel().selectionChanged.connect(self._follow_choice)

    def refresh(self) -> None:
        self._model.refresh()
        self.datasets.choose_if_none()
        self._details.setVisible(bool(self.document.entries))
        self._views.setCurrentIndex(bool(self.document.entries))
        is_set = bool(self.document.settings.hold_out_times)
        self._held_times.setVisible(is_set or not self._model.readiness.are_fields)
        self.roles.refresh()
        self.viewer.refresh()
        self._show_problems()
        self._follow_choice()

    def _action(self, text: str, act: Callable[[], object], *keys: str) -> None:
        add_action(self.datasets, text, lambda: act() if self.datasets.chosen else None, *keys)

    def _command(self, text: str, act: Callable[[], object], *keys: str) -> QPushButton:
        self._action(text, act, *keys)
        return button(text, act)

    def _follow_choice(self) -> None:
        chosen = self.datasets.chosen
        self.remove.setEnabled(bool(chosen))
        self.hold.setEnabled(any(entry.enabled for entry in chosen))
        self.hold.setText("Fit again" if self._all_held() else "Hold out")
        self.hold.setToolTip("A held-out dataset is kept out of the search, and then predicted")
        self.reread.setEnabled(any(entry.source for entry in chosen))
        self.reread.setToolTip("See and correct how a file or a pasted table was read")
        self._show_notices()

    def _show_notices(self) -> None:
        notices: dict[str, Actions] = {}
        readiness, settings = assess(self.document.inputs), self.document.settings
        if readiness.constant_states and readiness.changing_states:
            roles = roles_of(self.document.inputs)
            roles |= dict.fromkeys(readiness.constant_states, Role.IGNORED)
            names = ", ".join(readiness.constant_states)
            notices[f"Marked as a state, but constant within each dataset: {names}."] = {
                "Ignore these columns": partial(
                    self.document.set_settings, with_roles(settings, roles)
                )
            }
        for entry in (*self.datasets.chosen, *(one for one in self._model.entries if one.enabled)):
            fix = {_PREVIEW: partial(self._correct, [entry])} if entry.source else {}
            for notice in entry.dataset.notices:
                notices.setdefault(notice.text, fix)
        self.notices.set_messages(notices)

    def _show_problems(self) -> None:
        if not self.isVisible():
            return
        importer, document = self._importer, self.document
        messages: dict[str, Actions] = {}
        for source, text in importer.failures.items():
            fix = {"Fix in the preview…": partial(importer.correct, source)} if source else {}
            messages[text] = {**fix, "Dismiss": partial(importer.dismiss, source)}
        problems = assess(document.inputs).data_problems if document.entries else {}
        plain = without_roles(document.settings)
        for entry in document.entries:
            if entry.name in problems:
                messages[problems[entry.name]] = {
                    "Switch it off": partial(document.enable, [entry], False),
                    "Start over with it": partial(self._keep_only_the_like_of, entry),
                }
        if "" in problems:
            reset = {"Reset the columns": partial(document.set_settings, plain)}
            messages[problems[""]] = reset if plain != document.settings else {}
        self.problems.set_messages(messages)

    def _keep_only_the_like_of(self, wanted: Entry) -> None:
        def symbols(entry: Entry) -> set[tuple[str, int]]:
            return {(one.symbol, one.values.ndim) for one in entry.dataset.columns}

        self.document.start_over(
            entry for entry in self.document.entries if symbols(entry) == symbols(wanted)
        )

    def _all_held(self) -> bool:
        names = {entry.name for entry in self.datasets.chosen if entry.enabled}
        return bool(names) and names <= set(self.document.settings.hold_out)

    def _toggle_hold_out(self) -> None:
        self.document.hold_out(self.datasets.chosen, not self._all_held())

    def _remove(self) -> None:
        self.document.remove(self.datasets.chosen)

    def _correct(self, entries: list[Entry]) -> None:
        if source := next((entry.source for entry in entries if entry.source), None):
            self._importer.correct(source)
