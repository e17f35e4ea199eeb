from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QGuiApplication

from gsbl_app.ui.results.page import ResultsPage
from gsbl_app.ui.widgets.band_plot import BandPlot, Layers
from gsbl_engine.core.dataset import Dataset
from gsbl_engine.core.settings import Settings
from gsbl_engine.export.equations import as_latex
from gsbl_engine.pipeline import discover

LEFT = Qt.MouseButton.LeftButton


@pytest.fixture
def result(spirals):
    named = [replace(spirals[0], name="<b>"), *spirals[1:]]
    return discover(named, Settings(degree=1, draws=50, hold_out_times=(8, 10)))


@pytest.fixture
def page(qtbot):
    page = ResultsPage()
    qtbot.addWidget(page)
    page.resize(1080, 660)
    page.show()
    return page


def open_tab(page, title):
    page.tabs.setCurrentIndex([page.tabs.tabText(k) for k in range(page.tabs.count())].index(title))
    return page.tabs.currentWidget()


def cells(table, column):
    model = table.model()
    return [model.index(row, column).data() for row in range(model.rowCount())]


def test_the_page_asks_for_what_it_lacks(qtbot, page, result, press):
    with qtbot.waitSignal(page.discover_requested):
        press(page, "Discover")
    page.set_result(result.choose(0))
    with qtbot.waitSignal(page.bands_requested):
        press(page, "Compute bands")
    page.set_stale(True)
    with qtbot.waitSignal(page.restore_requested):
        press(page, "Restore settings")


def test_bands_arrive_without_resetting_the_zoom(page, result, press):
    page.set_result(result.choose(0))
    grid = page.tabs.currentWidget().grid
    press(page, "<b>")
    assert len(grid.plots) == 2
    assert "Recovered signal" in grid.key.text()
    grid.plots[0].setXRange(2, 3, padding=0)
    page.set_result(result)
    assert "95 % band" in grid.key.text()
    assert grid.plots[0].viewRange()[0] == [2, 3]


def test_every_kind_of_plot_shows_the_data(page, result, press):
    page.set_result(result)
    tab = page.tabs.currentWidget()
    for mode in ("Residuals", "Phase plane", "Held out"):
        press(tab, mode)
        assert all(len(plot.dots.data) == 160 for plot in tab.grid.plots)
    assert cells(tab.errors, 2)[0] == f"{result.held_out[0].rmse[0]:.4g}"


def test_a_clicked_term_is_highlighted_in_the_tabs(qtbot, page, result):
    page.set_result(result)
    equations, term = page.header.equations, result.model.labels[-1]
    (box,) = (one.box for one in equations._placed() if one.label == term)
    qtbot.mouseClick(equations, LEFT, pos=box.center().toPoint())
    assert page.tabs.currentWidget().state.currentText() == "y"
    table = open_tab(page, "Coefficients").table
    tints = [table.model().index(k, 0).data(Qt.ItemDataRole.BackgroundRole) for k in range(12)]
    assert {name for name, tint in zip(cells(table, 0), tints, strict=True) if tint} == {term}


def test_coefficients_sort_by_value_and_copy(page, result):
    page.set_result(result)
    page.header.datasets.choose(1)
    table = open_tab(page, "Coefficients").table
    table.sortByColumn(1, Qt.SortOrder.AscendingOrder)
    assert cells(table, 0) == [result.model.labels[k] for k in np.argsort(result.model.mean[1])]
    page.header.copy.menu().actions()[1].trigger()
    assert QGuiApplication.clipboard().text() == as_latex(result.model, 1)
    page.header.copy.menu().actions()[3].trigger()
    assert not QGuiApplication.clipboard().image().isNull()


def test_clicking_a_rival_asks_for_it(qtbot, page, result):
    page.set_result(result)
    table = open_tab(page, "Structure").rivals
    with qtbot.waitSignal(page.rival_chosen) as chosen:
        centre = table.visualRect(table.model().index(1, 0)).center()
        qtbot.mouseClick(table.viewport(), LEFT, pos=centre)
    page.set_result(result.choose(*chosen.args))
    assert "rival 1" in page.status.texts[0]


def test_a_model_without_terms_shows_in_every_tab(page):
    noise = np.random.default_rng(0).standard_normal(200)
    page.set_result(discover([Dataset.from_arrays("noise", range(200), {"x": noise})]))
    assert page.header.badge.text() == "No dynamics"
    titles = ("Prediction", "Structure", "Coefficients")
    assert not any(open_tab(page, title).grab().isNull() for title in titles)
    assert not page.tabs.currentWidget().table.isVisible()


def test_zooming_into_a_long_recording_reveals_every_sample(qtbot):
    plot, time = BandPlot(), np.arange(1e6)
    qtbot.addWidget(plot)
    plot.show_layers(Layers("long", "#0072b2", "t", "x", dots=[(time, np.sin(time))]))
    assert 1000 < len(plot.dots.data) < 5000
    plot.setXRange(500, 600, padding=0)
    assert set(range(500, 601)) <= set(plot.dots.data["x"])
