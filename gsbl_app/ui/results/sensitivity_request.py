"""The few choices behind a sensitivity analysis, with the button that asks for it."""

from __future__ import annotations

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QWidget

from gsbl_app.ui.results.view import View
from gsbl_app.ui.widgets.choice import Choice
from gsbl_app.ui.widgets.parts import WorkButton, row
from gsbl_engine.core.ensemble import LAWS
from gsbl_engine.core.settings import Settings

_SAMPLES = (64, 256, 1024, 4096, 16_384)
_USUAL_SAMPLES, _USUAL_FOR_FIELDS = 1024, 256


class Request(QWidget):
    """The user's choices last until a result comes with other settings."""

    requested = Signal(dict)

    def __init__(self) -> None:
        super().__init__()
        self.law, self.samples = Choice("Law of the coefficients", 16), Choice("Base samples", 11)
        self.starts = QCheckBox("Starts too")
        declared = Settings.declared()
        for name, one in (("law", self.law), ("sobol", self.samples), ("vary_starts", self.starts)):
            one.setToolTip(declared[name].help)
        self.compute = WorkButton("Compute", self._ask)
        self.setLayout(row(self.law, self.samples, self.starts, self.compute))
        self._counts: list[int] = []
        self._shown: object = None

    def set_view(self, view: View) -> None:
        result, settings = view.result, view.result.settings
        self.compute.set_busy(view.busy)
        self.setEnabled(not view.busy)
        samples = settings.sobol or (_USUAL_FOR_FIELDS if result.fields else _USUAL_SAMPLES)
        # Without an ensemble, the posterior stands for the network.
        laws = [law for law in LAWS if result.ensemble or law != "network"]
        if self._shown != (shown := (samples, laws, settings.law, settings.vary_starts)):
            self._shown, self._counts = shown, sorted({*_SAMPLES, samples})
            self.samples.offer([f"{count:,} samples" for count in self._counts])
            self.samples.choose_quietly(self._counts.index(samples))
            self.law.offer([LAWS[law][0].upper() + LAWS[law][1:] for law in laws])
            self.law.choose_quietly(laws.index(settings.law) if settings.law in laws else 0)
            self.starts.setChecked(settings.vary_starts)

    def _ask(self) -> None:
        self.requested.emit(
            {
                "sobol": self._counts[self.samples.currentIndex()],
                "dependence": True,
                "law": list(LAWS)[self.law.currentIndex()],
                "vary_starts": self.starts.isChecked(),
            }
        )
