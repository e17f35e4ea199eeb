"""The button that saves a simulation's plots and numbers."""

from __future__ import annotations

from functools import partial
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFileDialog, QMenu, QPushButton

from gsbl_app.jobs import Jobs
from gsbl_app.ui.questions import confirm_replacing
from gsbl_engine.core.simulation import Simulation
from gsbl_engine.export.formats import FORMATS, JOURNAL_WIDTHS, ExportOptions
from gsbl_engine.export.simulation import SIMULATION_FILES


class SaveButton(QPushButton):
    """`told` carries a message and its role."""

    told = Signal(str, str)

    def __init__(self, jobs: Jobs) -> None:
        super().__init__("Save")
        self._jobs, self._folder = jobs, Path.home()
        self.set_simulation(None)
        self.setToolTip("Save the plots or the numbers of this simulation")
        menu = QMenu(self)
        for name, file in SIMULATION_FILES.items():
            if not name.startswith("plot_"):
                menu.addAction(f"{file.title}…", partial(self._choose, name, None))
                continue
            widths = menu.addMenu(file.title)
            widths.addAction("Natural size…", partial(self._choose, name, None))
            for title, width in JOURNAL_WIDTHS.items():
                widths.addAction(f"{title} ({width} mm)…", partial(self._choose, name, width))
        self.setMenu(menu)

    def set_simulation(self, simulation: Simulation | None) -> None:
        self._simulation = simulation
        self.setEnabled(simulation is not None)

    def save(self, name: str, path: Path, width: float | None = None) -> None:
        self._folder, options = path.parent, ExportOptions(figure_width=width)
        job = self._jobs.submit("save_simulation", self._simulation, name, path, options)
        job.finished.connect(lambda _: self.told.emit(f"Saved {path}", "muted"))
        job.failed.connect(lambda message, _: self.told.emit(message, "error"))
        self.told.emit("Saving…", "muted")

    def _choose(self, name: str, width: float | None) -> None:
        file = SIMULATION_FILES[name]
        kinds = {f"{FORMATS[suffix]} (*{suffix})": suffix for suffix in file.suffixes}
        stem = "simulation" if name == "json" else name.removeprefix("plot_")
        offered = str(self._folder / stem)
        chosen, kind = QFileDialog.getSaveFileName(self, file.title, offered, ";;".join(kinds))
        if not chosen or self._simulation is None:
            return
        named = Path(chosen).suffix.lower() in file.suffixes
        path = Path(chosen if named else chosen + kinds.get(kind, file.suffixes[0]))
        save = partial(self.save, name, path, width)
        if named or not path.exists():
            save()
        else:  # the dialog asked about the name without its suffix
            confirm_replacing(self, path, save)
