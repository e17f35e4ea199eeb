"""Saves a result's report, equations, tables and figures, with a preview of each."""

from __future__ import annotations

from functools import partial
from itertools import groupby
from pathlib import Path

from PySide6.QtCore import QStandardPaths, Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QDialog, QFileDialog, QLineEdit, QListWidget, QListWidgetItem, QWidget

from gsbl_app.jobs import Job, Jobs
from gsbl_app.ui import theme
from gsbl_app.ui.export_preview import ExportPreview
from gsbl_app.ui.questions import confirm_replacing
from gsbl_app.ui.widgets.choice import Choice, DatasetChoice
from gsbl_app.ui.widgets.parts import STRETCH, button, column, frame, label, row, say
from gsbl_engine.core.result import Result
from gsbl_engine.export.catalogue import Export, Kind, within_reach
from gsbl_engine.export.formats import FORMATS, IMAGES, JOURNAL_WIDTHS, ExportOptions, Preview

_WIDTHS: dict[str, int | None] = {
    f"{name}, {width} mm": width for name, width in reversed(JOURNAL_WIDTHS.items())
} | {"As wide as needed": None}
_RESOLUTIONS = {f"{dpi} dpi": dpi for dpi in (300, 600, 150)}
_EXPORT = Qt.ItemDataRole.UserRole


class ExportDialog(QDialog):
    """It stays open after saving, so that several things can be exported in turn. A worker makes
    the previews and the files."""

    _last_folder = ""

    def __init__(
        self, result: Result, jobs: Jobs, dataset: int | None = None, parent: QWidget | None = None
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle("Export")
        self.resize(1040, 640)
        self._result, self._jobs, self._exports = result, jobs, within_reach(result)
        self._previewing: Job | None = None
        self._saving: Job | None = None
        self._kind = Kind.DOCUMENT
        self.items, self.path, self.preview = QListWidget(), QLineEdit(), ExportPreview()
        self.formats, self.datasets = Choice("Format", 15), DatasetChoice()
        self.widths, self.resolutions = Choice("Width", 17), Choice("Resolution", 6)
        self.about, self.note = label(role="muted", wrap=True), label(role="muted", wrap=True)
        self.message = label(wrap=True)
        self.save = button("Save", self._save, "primary")
        self.leave = button("Close", self.reject)
        self._list_exports()
        self._lay_out()
        self.widths.offer(list(_WIDTHS))
        self.resolutions.offer(list(_RESOLUTIONS))
        self.datasets.set_datasets(result.model.datasets)
        self.datasets.choose(dataset)
        self.items.currentRowChanged.connect(self._show_export)
        self.formats.currentIndexChanged.connect(self._show_format)
        for choice in (self.datasets, self.widths):
            choice.currentIndexChanged.connect(self._preview)
        self.choose("report")

    def choose(self, name: str) -> None:
        """Select an export by its name in the catalogue."""
        place = [one.name for one in self._exports].index(name)
        rows = map(self.items.item, range(self.items.count()))
        self.items.setCurrentItem(next(item for item in rows if item.data(_EXPORT) == place))

    def done(self, code: int) -> None:
        """During a save, this stops the save and the dialog stays."""
        if self._saving:
            self._saving.cancel()
            self._end_save("Stopped.", "muted")
            return
        if self._previewing:
            self._previewing.cancel()
        super().done(code)

    def _list_exports(self) -> None:
        for kind, group in groupby(enumerate(self._exports), lambda pair: pair[1].kind):
            heading, font = QListWidgetItem(kind.value, self.items), self.items.font()
            font.setBold(True)
            heading.setFont(font)
            heading.setForeground(QColor(theme.ACCENT))
            heading.setFlags(Qt.ItemFlag.NoItemFlags)
            for place, export in group:
                item = QListWidgetItem(f"   {export.title}", self.items)
                item.setData(_EXPORT, place)
                item.setToolTip(_sentence(export.about))
                if export.unmet(self._result):
                    item.setForeground(QColor(theme.MUTED))

    def _lay_out(self) -> None:
        self.items.setFixedWidth(220)
        self.items.setSpacing(1)
        self.items.setAccessibleName("What to export")
        self.path.setAccessibleName("File")
        self.path.setToolTip("The file to write. Its ending follows the format")
        self.widths.setToolTip("The width in print. The panels and the type are fitted to it.")
        self.message.setMinimumWidth(1)
        self.save.setDefault(True)
        choices = row(self.formats, self.datasets, self.widths, self.resolutions, STRETCH)
        shown = column(self.about, choices, self.preview, self.note)
        shown.setStretch(2, 1)
        where = row(label("Save as"), self.path, button("Browse…", self._browse))
        self._controls = frame(column(row(self.items, shown, spacing=12), where))
        foot = row(self.message, self.leave, self.save)
        foot.setStretch(0, 1)
        self.setLayout(column(self._controls, foot, margin=14))

    @property
    def _export(self) -> Export:
        return self._exports[self.items.currentItem().data(_EXPORT)]

    @property
    def _suffix(self) -> str:
        return self._export.suffixes[self.formats.currentIndex()]

    @property
    def _options(self) -> ExportOptions:
        dataset = self.datasets.dataset
        return ExportOptions(
            dataset=None if dataset is None else self._result.model.datasets[dataset],
            figure_width=_WIDTHS[self.widths.currentText()],
            dpi=_RESOLUTIONS[self.resolutions.currentText()],
        )

    def _show_export(self) -> None:
        export = self._export
        self.about.setText(_sentence(export.about))
        self.formats.offer([FORMATS[suffix] for suffix in export.suffixes])
        if export.kind != self._kind:  # a figure should not open as numbers after a table
            self._kind = export.kind
            self.formats.choose_quietly(0)
        self.save.setEnabled(export.unmet(self._result) is None)
        self.formats.setEnabled(len(export.suffixes) > 1)
        self.datasets.setVisible("dataset" in export.takes and self.datasets.count() > 1)
        documents = QStandardPaths.StandardLocation.DocumentsLocation
        folder = Path(self._last_folder or QStandardPaths.writableLocation(documents))
        if self.path.text():
            folder = Path(self.path.text()).parent
        elif not folder.is_dir():
            folder = Path.home()
        stem = "equations" if export.kind == Kind.EQUATIONS else export.name
        self.path.setText(str(folder / stem))
        self._show_format()

    def _show_format(self) -> None:
        self.path.setText(self._with_suffix(self.path.text()))
        is_picture = self._export.kind == Kind.FIGURE and self._suffix in IMAGES
        self.widths.setVisible(is_picture)
        self.resolutions.setVisible(self._suffix == ".png")
        self.message.clear()
        self._preview()

    def _with_suffix(self, name: str) -> str:
        suffix = Path(name).suffix
        return name.removesuffix(suffix if suffix.lower() in FORMATS else "") + self._suffix

    def _preview(self) -> None:
        if self._previewing:
            self._previewing.cancel()
        self.note.clear()
        if need := self._export.unmet(self._result):
            self.preview.say(_sentence(need.lack))
            return
        self.preview.say("Preparing the preview…")
        wanted = (self._result, self._export.name, self._suffix, self._options)
        self._previewing = job = self._jobs.submit("export_preview", *wanted)
        job.finished.connect(self._show_preview)
        job.failed.connect(self.preview.say)

    def _show_preview(self, preview: Preview) -> None:
        self.note.setText(self.preview.present(preview))

    def _browse(self) -> None:
        # Save asks about replacing a file, once its final name is known.
        name, _ = QFileDialog.getSaveFileName(
            self,
            "Save as",
            self.path.text(),
            f"{FORMATS[self._suffix]} (*{self._suffix})",
            options=QFileDialog.Option.DontConfirmOverwrite,
        )
        if name:
            self.path.setText(self._with_suffix(name))
            self._save()

    def _save(self) -> None:
        if not (typed := self.path.text().strip()):
            say(self.message, "Type a name for the file, or press Browse.", "error")
            return
        try:
            path = Path.home() / Path(self._with_suffix(typed)).expanduser()
            taken = path.exists()
        except (OSError, RuntimeError):
            say(self.message, f"Cannot write {typed}: that name cannot be used.", "error")
            return
        if taken:
            confirm_replacing(self, path, partial(self._write, path))
        else:
            self._write(path)

    def _write(self, path: Path) -> None:
        job = self._jobs.submit("export", self._result, self._export.name, path, self._options)
        job.finished.connect(partial(self._saved, path))
        job.failed.connect(self._failed)
        self._set_saving(job)
        say(self.message, "Saving…")

    def _saved(self, path: Path, _: object) -> None:
        ExportDialog._last_folder = str(path.parent)
        self._end_save(f"Saved {path}", "muted")

    def _failed(self, message: str) -> None:
        self._end_save(message, "error")

    def _end_save(self, text: str, role: str) -> None:
        self._set_saving(None)
        say(self.message, text, role)

    def _set_saving(self, job: Job | None) -> None:
        self._saving = job
        self._controls.setEnabled(job is None)
        self.save.setEnabled(job is None)
        self.leave.setText("Stop" if job else "Close")


def _sentence(words: str) -> str:
    return f"{words[0].upper()}{words[1:].rstrip('.')}."
