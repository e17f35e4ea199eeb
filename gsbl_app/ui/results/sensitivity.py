"""The Sensitivity tab: which inputs cause a prediction's variance, and if dependence matters."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QStackedWidget, QWidget

from gsbl_app.ui.results.controls import Switch, empty_state
from gsbl_app.ui.results.sensitivity_bars import SettlingIndices, ShareBars
from gsbl_app.ui.results.sensitivity_pictures import Graphs, Maps
from gsbl_app.ui.results.sensitivity_request import Request
from gsbl_app.ui.results.view import Tab
from gsbl_app.ui.widgets.choice import Choice
from gsbl_app.ui.widgets.parts import STRETCH, column, frame, label, row, say, scrolled
from gsbl_engine.core.sensitivity import Dependence, Indices, Points
from gsbl_engine.core.study import Variables
from gsbl_engine.export import sensitivity as words
from gsbl_engine.export import sensitivity_pictures as pictures
from gsbl_engine.export.field_maps import FieldMap
from gsbl_engine.export.latex import label_latex

INDICES, PAIRS, DEPENDENCE = "Indices", "Pairs", "Dependence"
OVER_TIME, OVER_THE_FIELD = "Over time", "Over the field"
_EXPLANATION = (
    "The equations are solved for many draws of their coefficients. That shows which of them make "
    "the prediction uncertain, when they do, and whether their dependence matters."
)


class SensitivityTab(Tab):
    """It shows one dataset at a time: the chosen one, or else the first."""

    title = "Sensitivity"

    def __init__(self) -> None:
        super().__init__()
        self.modes = Switch([INDICES, OVER_TIME, OVER_THE_FIELD, PAIRS, DEPENDENCE])
        self.dataset, self.state = Choice("Dataset", letters=10), Choice("State", letters=5)
        self.kind, self.run = Choice("Kind of index", letters=11), Choice("Run", letters=5)
        self.bars, self.graphs, self.maps = ShareBars(), Graphs(), Maps()
        self.live, self.request, self.first_request = SettlingIndices(), Request(), Request()
        self.conclusion, self.caption = label(wrap=True), label(role="muted", wrap=True)
        self._scrolled = scrolled(self.bars)
        self._empty = empty_state("No sensitivities yet", _EXPLANATION, self.first_request)
        self._stack = QStackedWidget()
        for one in (self._empty, self._scrolled, self.graphs, self.maps, self.live):
            self._stack.addWidget(one)
        self._drawn: tuple[object, tuple[object, ...]] | None = None
        self._settling: Indices | None = None

        self.modes.changed.connect(self.refresh)
        self.dataset.activated.connect(lambda place: self.dataset_chosen.emit(place))
        for choice in (self.state, self.kind, self.run):
            choice.currentIndexChanged.connect(self.refresh)
        self.bars.input_clicked.connect(self._choose_input)
        for request in (self.request, self.first_request):
            request.requested.connect(self.analysis_requested)

        choices = (self.dataset, self.state, self.run, self.kind)
        for choice in (*choices, self.maps.which):
            choice.setMinimumWidth(70)
        self._tools = frame(row(self.modes, *choices, STRETCH, self.maps.tools))
        self._tools.setMinimumWidth(1)  # most of the tools are hidden at any one time
        foot = row(self.caption, self.request, spacing=12)
        foot.setStretch(0, 1)
        layout = column(self._tools, self.conclusion, self._stack, foot, margin=10, spacing=6)
        layout.setStretch(2, 1)
        self.setLayout(layout)

    def show_live(self, value: object) -> None:
        settling = value if isinstance(value, Indices) else None
        if settling is not self._settling:
            self._settling = settling
            self.set_view(self.view)

    def refresh(self) -> None:
        view, result = self.view, self.view.result
        indices = next(iter(words.indices_of(result, view.datasets[0])), None)
        compared = next(iter(words.dependence_of(result, view.datasets[0])), None)
        settling = self._settling if view.busy else None
        for request in (self.request, self.first_request):
            request.set_view(view)
        self._tools.setVisible(bool(indices or compared) and not settling)
        self.conclusion.setText(result.sensitivity.conclusion if result.sensitivity else "")
        self.conclusion.setVisible(bool(compared) and not settling)
        if settling:
            self.live.show_indices(settling)
            self._present(self.live, self.live.title)
        elif found := indices or compared:
            self._offer(indices, compared, found.points)
            if compared and self.modes.current == DEPENDENCE:
                self._show_dependence(compared)
            elif indices:
                self._show_indices(indices)
        else:
            self._present(self._empty, "")

    def _offer(self, indices: Indices | None, compared: Dependence | None, points: Points) -> None:
        result, local = self.view.result, OVER_THE_FIELD if self.view.result.fields else OVER_TIME
        modes = [INDICES, local, *[PAIRS] * bool(indices.pairs)] if indices else []
        self.modes.offer(modes + [DEPENDENCE] * bool(compared))
        self.dataset.offer(result.model.datasets)
        self.dataset.choose_quietly(self.view.datasets[0])
        self.state.offer(result.model.variables.states)
        runs = () if result.fields else points.runs
        self.run.offer([f"Run {result.study.runs[run].number + 1}" for run in runs])
        kept = words.measures(indices).values() if indices else ()
        self.kind.offer([words.TITLES[one.key] for one in kept if one.shares.local.size], default=1)
        has_pictures = self.modes.current in (local, DEPENDENCE)
        for choice, applies in (
            (self.dataset, True),
            (self.state, True),
            (self.run, has_pictures),
            (self.kind, self.modes.current == local),
        ):
            choice.setVisible(applies and choice.count() > 1)
        self.maps.tools.setVisible(has_pictures and result.fields is not None)

    def _show_indices(self, indices: Indices) -> None:
        variables, state = self.view.result.model.variables, self.state.currentIndex()
        each, level = list(words.measures(indices).values()), words.level_text(indices.level)
        if self.modes.current in (INDICES, PAIRS):
            shown = each[:-1] if self.modes.current == INDICES else each[-1:]
            latex = partial(_input_latex, variables)
            self.bars.show_shares(shown, state, None, latex, self.view.term)
            made = max((one.sampling for one in shown), key=lambda one: one.failed)
            page: QWidget = self._scrolled
            said = f"Shares of the variance of {indices.states[state]}, with {level} intervals"
        else:
            measure = each[self.kind.currentIndex()]
            made, given = measure.sampling, (variables, indices, measure, state)
            page = self._draw(indices, pictures.index_graphs, pictures.index_maps, given)
            shading = f"; shading is the {level} interval" * (page is self.graphs)
            said = f"Under the {made.law}{shading}. Gaps have no variance"
        self._present(page, f"{said}. {words.sampling_text(made)}.", bool(made.failed))

    def _show_dependence(self, compared: Dependence) -> None:
        state = self.state.currentIndex()
        given = (self.view.result.model.variables, compared, state)
        page = self._draw(compared, pictures.dependence_graphs, pictures.dependence_maps, given)
        ratio = f"Variance ratio for {compared.states[state]}: {words.ratio_text(compared, state)}"
        failed = compared.independent.failed + compared.dependent.failed
        self._present(page, f"{ratio}. {words.draws_text(compared)}.", bool(failed))

    def _draw(
        self,
        source: object,
        graphs: Callable[..., list[pictures.Graph]],
        maps: Callable[..., list[FieldMap]],
        given: tuple[object, ...],
    ) -> QWidget:
        """Drawing resets the zoom, so it is done only for another subject."""
        is_field, run = self.view.result.fields is not None, self.run.currentIndex()
        choices = (self.state.currentIndex(), self.kind.currentIndex(), run)
        if self._drawn is None or self._drawn[0] is not source or self._drawn[1] != choices:
            self._drawn = (source, choices)
            if is_field:
                self.maps.show_maps(maps(*given))
            else:
                self.graphs.show_graphs(graphs(*given, run))
        return self.maps if is_field else self.graphs

    def _present(self, page: QWidget, caption: str, troubled: bool = False) -> None:
        self._stack.setCurrentWidget(page)
        self.request.setVisible(page is not self._empty)
        say(self.caption, caption, "error" if troubled else "muted")

    def _choose_input(self, name: str) -> None:
        if name in self.view.result.inclusion or name in self.view.result.model.labels:
            self.toggle_term(name)


def _input_latex(variables: Variables, name: str) -> str:
    """Only a term's label is a formula."""
    return label_latex(name, variables) if ": " in name else ""
