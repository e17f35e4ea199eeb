"""The Compare tab: this run beside earlier ones, and beside the true equations."""

from __future__ import annotations

from collections.abc import Collection

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtGui import QColor, QIcon, QPixmap
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QStackedWidget

from gsbl_app.ui.results import compare_tables
from gsbl_app.ui.results.compare_cards import Cards
from gsbl_app.ui.results.compare_plot import RunsPlot
from gsbl_app.ui.results.controls import Switch
from gsbl_app.ui.results.table import Table
from gsbl_app.ui.results.view import Tab
from gsbl_app.ui.widgets.choice import Choice
from gsbl_app.ui.widgets.parts import STRETCH, column, escaped, label, row, scrolled
from gsbl_engine.core.result import Result
from gsbl_engine.export.comparison import TRUTH, Comparison
from gsbl_engine.export.palette import dataset_colour
from gsbl_engine.project.contents import SavedRun, distinct

EQUATIONS, COEFFICIENTS, PREDICTIONS = "Equations", "Coefficients", "Predictions"
METRICS, SETTINGS = "Metrics", "Settings"
_NUMBER = Qt.ItemDataRole.UserRole
_ALONE = "Change a setting and run again: each run is kept here, to be set beside the others."


class CompareTab(Tab):
    title = "Compare"

    def __init__(self) -> None:
        super().__init__()
        self._saved: tuple[SavedRun, ...] = ()
        self._shown: SavedRun | None = None
        self._ticked: set[int] = set()
        self.runs = QListWidget()
        self.runs.setAccessibleName("Runs to compare")
        self.runs.setFixedWidth(220)
        self.runs.setSpacing(3)
        self.runs.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.modes = Switch([EQUATIONS, COEFFICIENTS, PREDICTIONS, METRICS, SETTINGS])
        self.state, self.hint = Choice("State"), label(role="muted", wrap=True)
        self.cards, self.table, self.plot = Cards(), Table("Comparison"), RunsPlot()
        self._body = QStackedWidget()
        for widget in (scrolled(self.cards), self.plot, self.table):
            self._body.addWidget(widget)

        self.runs.itemChanged.connect(self._tick)
        self.modes.changed.connect(self._show)
        self.state.currentIndexChanged.connect(self._show)
        right = column(row(self.modes, self.state, STRETCH), self._body, self.hint, spacing=6)
        right.setStretch(1, 1)
        left = column(label("Runs", "section"), self.runs, spacing=4)
        self.setLayout(row(left, right, margin=10, spacing=14))

    def set_runs(self, runs: tuple[SavedRun, ...], shown: SavedRun | None) -> None:
        """Call this before the shown run's result is set. A run that comes into view is ticked,
        with the one before it that shares a dataset."""
        before = self._shown
        if (runs, shown) == (self._saved, before):
            return
        self._saved, self._shown = runs, shown
        if shown and (before is None or (before.number, before.date) != (shown.number, shown.date)):
            self._tick_with_a_relative(shown)
        if shown and before and shown.result is before.result:
            self.set_view(self.view)

    def tick(self, numbers: Collection[int]) -> None:
        if self._shown:
            self._ticked = set(numbers)
            if len(numbers) < 2:
                self._tick_with_a_relative(self._shown)
            self.set_view(self.view)

    def refresh(self) -> None:
        with QSignalBlocker(self.runs):
            self.runs.clear()
            for run in reversed(self._saved):
                self.runs.addItem(self._item(run))
        self._show()

    def _tick_with_a_relative(self, run: SavedRun) -> None:
        datasets = set(run.result.model.datasets)
        related = [one.number for one in self._saved if datasets & set(one.result.model.datasets)]
        related.sort(key=lambda number: (number > run.number, abs(number - run.number)))
        self._ticked = set(related[:2])

    def _item(self, run: SavedRun) -> QListWidgetItem:
        traits = _traits(run.result, self._saved[0].result)
        lines = [run.name + " (shown above)" * (run is self._shown), traits]
        swatch = QPixmap(10, 10)
        swatch.fill(QColor(_colour(run)))
        item = QListWidgetItem(QIcon(swatch), "\n".join(lines))
        item.setData(_NUMBER, run.number)
        item.setToolTip(escaped("\n".join(filter(None, [*lines, run.note]))))
        is_ticked = run.number in self._ticked
        item.setCheckState(Qt.CheckState.Checked if is_ticked else Qt.CheckState.Unchecked)
        return item

    def _tick(self, item: QListWidgetItem) -> None:
        self._ticked ^= {item.data(_NUMBER)}
        self._show()

    def _compared(self) -> tuple[Comparison, dict[str, str]]:
        """The ticked runs, or else the one in view, and their colours."""
        ticked = [run for run in self._saved if run.number in self._ticked]
        results: dict[str, Result] = {}
        colours = {}
        for run in ticked or filter(None, [self._shown]):
            name = distinct(run.name, {TRUTH, *results})
            results[name], colours[name] = run.result, _colour(run)
        if not results:
            results, colours = {"This run": self.view.result}, {"This run": dataset_colour(0)}
        return Comparison(results), colours

    def _show(self) -> None:
        comparison, colours = self._compared()
        datasets = comparison.datasets
        if self.view.dataset is not None:
            name = self.view.result.model.datasets[self.view.dataset]
            datasets = [name] if name in datasets else datasets
        has_series = any(one.study.runs for one in comparison.runs.values())
        offered = {EQUATIONS: True, COEFFICIENTS: True, PREDICTIONS: has_series}
        offered |= {METRICS: bool(comparison.metrics), SETTINGS: len(comparison.runs) > 1}
        self.modes.offer([mode for mode, is_offered in offered.items() if is_offered])
        states = [one.model.variables.states for one in comparison.runs.values()]
        self.state.offer(list(dict.fromkeys(state for own in states for state in own)))

        mode = self.modes.current
        self.state.setVisible(mode == PREDICTIONS and self.state.count() > 1)
        self._body.setCurrentIndex({EQUATIONS: 0, PREDICTIONS: 1}.get(mode, 2))
        if mode == EQUATIONS:
            hint = self.cards.show_runs(comparison, datasets[0], colours)
        elif mode == PREDICTIONS:
            hint = self.plot.show_runs(comparison, datasets[0], self.state.currentText(), colours)
        else:
            hint = _TABLES[mode](self.table, comparison, datasets)
        self.hint.setText(f"{hint} {_ALONE * (len(self._saved) == 1)}".strip())


_TABLES = {
    COEFFICIENTS: compare_tables.coefficients,
    METRICS: compare_tables.metrics,
    SETTINGS: compare_tables.settings,
}


def _colour(run: SavedRun) -> str:
    return dataset_colour(run.number - 1)


def _traits(result: Result, oldest: Result) -> str:
    """The method, and what else sets this run apart from the oldest."""
    changed = [
        f"{field.replace('_', ' ')} {values['this']}"
        for field, values in Comparison({"oldest": oldest, "this": result}).settings.items()
        if field != "method"
    ]
    return ", ".join([result.settings.method.capitalize(), *changed])
