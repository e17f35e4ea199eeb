"""The Ensemble tab: the members' terms and coefficients, their network and the Pareto fronts."""

from __future__ import annotations

from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFileDialog, QStackedLayout, QStackedWidget, QWidget

from gsbl_app.ui.results.controls import Switch, empty_state
from gsbl_app.ui.results.growing_ensemble import FrontView
from gsbl_app.ui.results.histograms import Histograms
from gsbl_app.ui.results.network_graph import NetworkView
from gsbl_app.ui.results.table import Column, Table
from gsbl_app.ui.results.view import Tab, View
from gsbl_app.ui.widgets.choice import Choice
from gsbl_app.ui.widgets.parts import STRETCH, button, column, escaped, frame, label, row, scrolled
from gsbl_engine.core.ensemble import LAWS, Ensemble
from gsbl_engine.core.value import Array
from gsbl_engine.export.ensemble import origin
from gsbl_engine.library.carry import carried_terms
from gsbl_engine.project.contents import DEFAULT_SETTINGS

TERMS, MEMBERS, NETWORK, FRONT = "Terms", "Members", "Network", "Pareto front"
_EXPLANATION = (
    "An ensemble chooses the terms afresh many times over. It shows how often each term is chosen, "
    "how its coefficient scatters, and which coefficients depend on which."
)


class _LawRow(QWidget):
    """Chooses the law that the bands are drawn from, and counts its failures."""

    chosen = Signal(dict)

    def __init__(self) -> None:
        super().__init__()
        self.law, self.outcome = (
            Choice("Law that the bands are drawn from", 18),
            label(role="muted"),
        )
        self.law.offer([name[0].upper() + name[1:] for name in LAWS.values()])
        self.law.activated.connect(self._choose)
        self.setLayout(row(label("Draw the bands from"), self.law, self.outcome, STRETCH))

    def set_view(self, view: View) -> None:
        result = view.result
        self._draws = result.settings.draws or DEFAULT_SETTINGS.draws
        self.law.choose_quietly(list(LAWS).index(result.settings.law))
        self.law.setEnabled(not view.busy)
        bands = result.fields.predictions if result.fields else result.predictions
        counts = [(one.draws, one.diverged) for one in bands if one.dataset in view.datasets]
        draws, failed = (sum(one[k] for one in counts) for k in (0, 1))
        said = (
            f"{draws:,} equations drawn and solved; {f'{failed:,}' if failed else 'none'} failed."
        )
        self.outcome.setText("Working…" if view.busy else said if draws else "None drawn yet.")

    def _choose(self, index: int) -> None:
        self.chosen.emit({"law": list(LAWS)[index], "draws": self._draws})


class EnsembleTab(Tab):
    title = "Ensemble"

    def __init__(self) -> None:
        super().__init__()
        self.histograms, self.members = Histograms(), Table("Members of the ensemble")
        self.network, self.fronts = NetworkView(), FrontView()
        self.histograms.term_clicked.connect(self.toggle_term)
        self.network.graph.term_clicked.connect(self.toggle_term)
        self._views: dict[str, QWidget] = {
            TERMS: scrolled(self.histograms),
            MEMBERS: self.members,
            NETWORK: self.network,
            FRONT: self.fronts,
        }
        self._stack, self.switch = QStackedWidget(), Switch(list(self._views))
        for view in self._views.values():
            self._stack.addWidget(view)
        self.switch.changed.connect(self.refresh)
        self.caption = label(role="muted")
        self.caption.setMinimumWidth(1)
        self.laws = _LawRow()
        self.laws.chosen.connect(self.analysis_requested)

        self._builders = [
            button("Bootstrap", partial(self._build, "bootstrap", None), "primary"),
            button("Evolution", partial(self._build, "evolution", None)),
            button("Import a table…", self._import),
            button("Import a table…", self._import, "link"),
        ]
        top = row(self.switch, self.caption, spacing=12)
        foot = row(self.laws, self._builders[-1])
        top.setStretch(1, 1)
        foot.setStretch(0, 1)
        choices = frame(row(STRETCH, *self._builders[:-1], STRETCH))
        self._pages = QStackedLayout(self)
        self._pages.addWidget(empty_state("No ensemble yet", _EXPLANATION, choices))
        self._pages.addWidget(frame(column(top, self._stack, foot, margin=10)))

    def refresh(self) -> None:
        ensemble = self.view.result.ensemble
        for one in self._builders:
            one.setEnabled(not self.view.busy)
        self._pages.setCurrentIndex(ensemble is not None)
        if ensemble is not None:
            self.switch.offer([name for name in self._views if name != FRONT or ensemble.fronts])
            self._stack.setCurrentWidget(self._views[self.switch.current])
            self.caption.setText(self._show(ensemble, self.switch.current))
            self.caption.setToolTip(escaped(self.caption.text()))
            self.laws.set_view(self.view)

    def _show(self, ensemble: Ensemble, name: str) -> str:
        """Fill one view, and give its caption."""
        view, dataset = self.view, self.view.datasets[0]
        datasets = view.result.model.datasets
        which = f"{datasets[dataset]}: " * (len(datasets) > 1)
        if name == FRONT:
            self.fronts.show_ensemble(ensemble)
            return "The best equation of each size. The marked ones balance size and error."
        if name == NETWORK:
            self.network.set_view(view)
            return which + self.network.graph.caption
        if name == MEMBERS:
            self.members.show_rows(_member_columns(ensemble, dataset), range(ensemble.members))
            return f"{which}{origin(ensemble)}. A dash is an absent term."
        self.histograms.set_view(view)
        said = self.histograms.caption if ensemble.labels else "None has any term."
        return f"{origin(ensemble)}. {said}"

    def _build(self, kind: str | None, table: str | None) -> None:
        changes = {"ensemble": kind, "ensemble_table": table}
        self.run_requested.emit(changes | carried_terms(self.view.result))

    def _import(self) -> None:
        kinds = "Tables (*.csv *.tsv *.txt);;All files (*)"
        if path := QFileDialog.getOpenFileName(self, "Import an ensemble", "", kinds)[0]:
            self._build(None, path)


def _member_columns(ensemble: Ensemble, dataset: int) -> list[Column]:
    def coefficient(name: str, values: Array) -> Column:
        def text(member: int) -> str:
            return f"{values[member]:.5g}".replace("-", "−") if values[member] else "–"

        return Column(name, text, max(len(name) + 3, 13), values.item)

    number = Column("Member", lambda member: str(member + 1), 9, int)
    return [number, *map(coefficient, ensemble.labels, ensemble.coefficients[dataset].T)]
