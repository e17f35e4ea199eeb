"""A file's text beside the table that was read from it, with every guess open to correction."""

from __future__ import annotations

from pathlib import Path

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QCheckBox, QDialog, QFrame, QHeaderView, QLayout, QSizePolicy, QWidget

from gsbl_app.jobs import Job, Jobs
from gsbl_app.ui.dataset_views import NumbersTable
from gsbl_app.ui.import_form import ImportForm
from gsbl_app.ui.import_text import RawText
from gsbl_app.ui.widgets.choice import Choice
from gsbl_app.ui.widgets.field_plot import FieldPlot
from gsbl_app.ui.widgets.notice_bar import NoticeBar
from gsbl_app.ui.widgets.parts import STRETCH, button, column, frame, label, row, scrolled
from gsbl_app.ui.widgets.tips import tip
from gsbl_engine.core.dataset import Column
from gsbl_engine.core.reading import ReadOptions
from gsbl_engine.core.wording import counted
from gsbl_engine.export.field_maps import column_map
from gsbl_engine.io.preview import PASTED, Excerpt, Preview

_SIZE = (1160, 640)
_FORM_WIDTH = 310
_CAPTION_HEIGHT = 30
_COLUMNS_THAT_FIT = 3
_SLOW_MS = 200


class ImportDialog(QDialog):
    """`source` is a file or pasted text. After accept, read `options` and `apply_to_all`."""

    def __init__(
        self, jobs: Jobs, source: Path | str, options: ReadOptions, parent: QWidget | None = None
    ) -> None:
        super().__init__(parent)
        self.options = options
        self.preview: Preview | None = None
        self._jobs, self._source = jobs, source
        self._name = source.name if isinstance(source, Path) else PASTED
        self._job: Job | None = None

        self.form = ImportForm(options)
        self.form.edited.connect(self._read)
        self.raw, self.table = RawText(), NumbersTable()
        self.problem, self.notices = NoticeBar(role="problem"), NoticeBar()
        self.datasets = Choice("Dataset shown", 22)
        self.datasets.currentIndexChanged.connect(self._show_dataset)
        self.summary, self._legend = label(role="muted"), label(role="muted")
        self._waiting = label(role="muted", wrap=True)
        self._waiting.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.field = FieldPlot()
        self.field.hide()
        self.table.hide()
        self.datasets.hide()
        self.everywhere = QCheckBox("Apply to all files")
        self.everywhere.setToolTip("Read the other files of the project in the same way")
        self.confirm = button("Import", self.accept, "primary")
        # Quick previews would only make the word flicker.
        self._slow = QTimer(self, singleShot=True, interval=_SLOW_MS)
        self._slow.timeout.connect(lambda: self.summary.setText("Reading…"))

        self.setWindowTitle(f"Import {self._name}")
        self.setLayout(row(self._side(), self._body(), spacing=0))
        self.resize(*_SIZE)
        self.finished.connect(self._stop)
        self._read(options)

    @property
    def apply_to_all(self) -> bool:
        return self.everywhere.isChecked()

    def _side(self) -> QFrame:
        side = frame(column(scrolled(self.form)), "side")
        side.setFixedWidth(_FORM_WIDTH)
        return side

    def _body(self) -> QLayout:
        title = label(self._name, "heading")
        title.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        heading = row(title, self.summary)
        heading.setStretch(0, 1)
        self.table.horizontalHeader().setMinimumSectionSize(96)
        panes = row(spacing=12)
        panes.addLayout(_pane("In the file", self._legend, self.raw), 1)
        panes.addLayout(_pane("As read", self.datasets, self.table, self.field, self._waiting), 1)
        buttons = row(self.everywhere, STRETCH, button("Cancel", self.reject), self.confirm)
        body = column(heading, self.problem, self.notices, panes, buttons, margin=16, spacing=10)
        body.setStretchFactor(panes, 1)
        return body

    def _read(self, options: ReadOptions) -> None:
        self._stop()
        self.options, self.preview = options, None
        # The click on Import may be what ended the typing, so it must still count.
        self.confirm.setEnabled(self.confirm.isEnabled() and self.confirm.hasFocus())
        self._slow.start()
        self._job = self._jobs.submit("preview", self._source, options)
        self._job.finished.connect(self._show)
        self._job.failed.connect(lambda message, _: self._show(Preview(error=message)))

    def _stop(self) -> None:
        self._slow.stop()
        if self._job is not None:
            self._job.cancel()
            self._job = None

    def _show(self, preview: Preview) -> None:
        self._job, self.preview = None, preview
        self._slow.stop()
        self.form.show_guesses(preview)
        self.raw.show_preview(preview)
        skipped = preview.used is not None and len(preview.used) < len(preview.lines)
        self._legend.setText("Grey rows are skipped" if skipped else "")
        self.problem.set_notices(map(self._unprefixed, filter(None, [preview.error])))
        self.notices.set_notices(self._unprefixed(notice.text) for notice in preview.notices)
        self.confirm.setEnabled(not preview.error)
        self.confirm.setToolTip(
            "Correct the problem above first" if preview.error else tip("Import")
        )
        stem = Path(self._name).stem
        self.datasets.offer([one.head.name.removeprefix(f"{stem} ") for one in preview.excerpts])
        self.datasets.setVisible(preview.datasets > 1)
        self._waiting.setVisible(bool(preview.error))
        self._waiting.setText("The table appears here once the problem is solved.")
        self._show_dataset()

    def _show_dataset(self) -> None:
        excerpts = self.preview.excerpts if self.preview else ()
        excerpt = excerpts[self.datasets.currentIndex()] if excerpts else None
        self.table.setVisible(excerpt is not None and not excerpt.places)
        self.field.setVisible(excerpt is not None and bool(excerpt.places))
        if self.preview is None or excerpt is None:
            self.summary.clear()
            return
        sizes = self._show_field(excerpt) if excerpt.places else self._show_series(excerpt)
        datasets, variables = self.preview.datasets, len(excerpt.head.columns)
        counts = [counted(datasets, "dataset"), *sizes, counted(variables, "variable")]
        self.summary.setText(" · ".join(counts))

    def _show_field(self, excerpt: Excerpt) -> list[str]:
        self.field.show_map(column_map(excerpt.head, excerpt.head.columns[0]))
        return [counted(excerpt.rows, "time"), counted(excerpt.places, "place")]

    def _show_series(self, excerpt: Excerpt) -> list[str]:
        head = excerpt.head
        self.table.show_columns((Column("t", "t", head.time, head.time_unit), *head.columns))
        header, modes = self.table.horizontalHeader(), QHeaderView.ResizeMode
        fits = len(head.columns) < _COLUMNS_THAT_FIT
        header.setSectionResizeMode(modes.Stretch if fits else modes.ResizeToContents)
        return [counted(excerpt.rows, "row"), *[counted(excerpt.runs, "run")] * (excerpt.runs > 1)]

    def _unprefixed(self, text: str) -> str:
        """The dialog is about one file, so its messages need not name it."""
        text = text.removeprefix(self._name).lstrip(":, ")
        return text[:1].upper() + text[1:]


def _pane(title: str, corner: QWidget, *views: QWidget) -> QLayout:
    caption = frame(row(label(title, "section"), STRETCH, corner))
    caption.setFixedHeight(_CAPTION_HEIGHT)
    return column(caption, frame(column(*views, margin=3), "card"), spacing=4)
