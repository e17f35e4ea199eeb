import numpy as np
import pytest
from PySide6.QtCore import QPoint, QPointF, Qt

from gsbl_app.ui.readiness import assess
from gsbl_app.ui.role_table import ROLE, SYMBOL, UNIT
from gsbl_app.ui.steps import Step
from gsbl_app.ui.widgets.traces import thinned
from gsbl_engine.core.dataset import Dataset
from gsbl_engine.project.contents import Entry

LEFT = Qt.MouseButton.LeftButton


@pytest.fixture
def page(filled, qtbot):
    filled.visit(Step.DATA)
    qtbot.wait(60)
    return filled.pages[Step.DATA]


def click_cell(qtbot, table, line, place):
    middle = table.visualItemRect(table.item(line, place)).center()
    qtbot.mouseClick(table.viewport(), LEFT, pos=middle)


def give_role(qtbot, table, line, role):
    click_cell(qtbot, table, line, ROLE)
    action = next(one for one in table.menu.actions() if one.text() == role)
    qtbot.mouseClick(table.menu, LEFT, pos=table.menu.actionGeometry(action).center())


def type_in(qtbot, table, line, place, text):
    click_cell(qtbot, table, line, place)
    editor = table.indexWidget(table.model().index(line, place))
    editor.selectAll()
    qtbot.keyClicks(editor, text)
    qtbot.keyClick(editor, Qt.Key.Key_Return)
    for _ in range(3):  # the editor's commit and the table's edit are queued in turn
        qtbot.wait(5)


def drag(qtbot, overlay, start, stop):
    def at(time):
        return overlay.mapFromScene(overlay.strips[0].vb.mapViewToScene(QPointF(time, 0)))

    qtbot.mousePress(overlay.viewport(), LEFT, pos=at(start))
    for time in np.linspace(start, stop, 4):
        qtbot.wait(15)
        qtbot.mouseMove(overlay.viewport(), at(time))
    qtbot.mouseRelease(overlay.viewport(), LEFT, pos=at(stop))
    qtbot.wait(20)


def test_datasets_are_switched_off_held_out_and_removed(page, qtbot, press):
    document, rows = page.document, page.datasets
    tick = rows.visualRect(rows.model().index(2)).topLeft() + QPoint(10, 21)
    qtbot.mouseClick(rows.viewport(), LEFT, pos=tick)
    assert [one.name for one in document.inputs.datasets] == ["b1", "b2"]
    qtbot.mouseClick(rows.viewport(), LEFT, pos=rows.visualRect(rows.model().index(0)).center())
    press(page, "Hold out")
    assert document.settings.hold_out == ("b1",)
    press(page, "Remove")
    assert [entry.name for entry in document.entries] == ["b2", "b3"]


def test_roles_are_chosen_from_a_menu_and_one_state_must_remain(page, qtbot):
    give_role(qtbot, page.roles, 2, "Stepwise input")
    settings = page.document.settings
    assert (settings.states, settings.inputs, settings.stepwise) == (("x",), ("y",), ("y",))
    with qtbot.waitSignal(page.roles.refused) as refusal:
        give_role(qtbot, page.roles, 1, "Ignored")
    assert "must be a state" in refusal.args[0]
    assert page.document.settings == settings


def test_a_new_symbol_is_used_wherever_the_old_one_was(page, qtbot):
    page.document.change(
        states="x,y", derive="r = x*exp(y)", fix="x_t: x*y = 2", model="y_t = -k*x", units="x = x"
    )
    type_in(qtbot, page.roles, 1, SYMBOL, "prey")
    type_in(qtbot, page.roles, 0, UNIT, "day")
    settings, readiness = page.document.settings, assess(page.document.inputs)
    assert settings.derive + settings.fix == ("r = prey*exp(y)", "prey_t: prey*y = 2")
    assert not readiness.blocked
    assert readiness.variables.states == ("prey", "y")
    assert (readiness.variables.unit("prey"), readiness.variables.unit("t")) == ("x", "day")
    type_in(qtbot, page.roles, 1, SYMBOL, "y")
    assert page.document.settings == settings


def test_dragging_crops_or_holds_out(page, qtbot, press):
    drag(qtbot, page.viewer.overlay, 8, 2)
    qtbot.mouseClick(page.viewer.drags.buttons()[1], LEFT)
    drag(qtbot, page.viewer.overlay, 5, 7)
    assert page.document.settings.crop == pytest.approx((2, 8), abs=0.05)
    assert page.document.settings.hold_out_times == pytest.approx((5, 7), abs=0.05)
    press(page, "Use all times")
    assert page.document.settings.crop is page.document.settings.hold_out_times is None


def test_the_table_shows_derived_columns(page):
    page.document.change(derive="twice = 2*t")
    page.viewer.setCurrentIndex(2)
    numbers = page.viewer.numbers.model()
    assert (numbers.rowCount(), numbers.index(200, 3).data()) == (201, "20")


def test_a_dataset_with_other_columns_is_named_and_can_be_switched_off(page, press):
    odd = Dataset.from_arrays("odd", [0, 1], {"z": [1, 2]})
    page.document.start_over([*page.document.entries, Entry(odd)])
    assert "odd has no column 'x'" in page.problems.texts[0]
    press(page, "Switch it off")
    assert not page.problems.texts
    page.document.history.undo()
    press(page, "Start over with it")
    assert [entry.name for entry in page.document.entries] == ["odd"]


def test_a_constant_column_is_pointed_out_and_ignored_with_one_click(page, press):
    page.document.change(derive="dose = 0*t + 4")
    assert "dose" in page.notices.texts[0]
    press(page, "Ignore these columns")
    assert (page.document.settings.states, page.notices.texts) == (("x", "y"), [])


@pytest.mark.parametrize("seed", range(5))
def test_thinning_keeps_the_extremes_and_never_joins_runs(seed):
    rng = np.random.default_rng(seed)
    values = np.where(rng.random(20_000) < 0.1, np.nan, rng.standard_cauchy(20_000))
    dataset = Dataset.from_arrays("long", np.arange(20_000) % 5000, {}, range(0, 20_000, 5000))
    trace = thinned(dataset, values, 200)
    assert len(trace.x) <= 204
    assert (trace.y.min(), trace.y.max()) == (np.nanmin(values), np.nanmax(values))
    np.testing.assert_array_equal(trace.joined[:-1], np.diff(trace.x) > 0)


@pytest.mark.parametrize("key", [Qt.Key.Key_Delete, Qt.Key.Key_Backspace])
def test_either_delete_key_removes_a_dataset_but_not_while_it_is_renamed(page, qtbot, key):
    page.activateWindow()
    page.datasets.setFocus()
    qtbot.waitUntil(page.datasets.hasFocus)
    qtbot.keyClick(page.datasets, Qt.Key.Key_F2)
    editor = page.focusWidget()
    qtbot.keyClick(editor, key)
    qtbot.keyClicks(editor, "first")
    qtbot.keyClick(editor, Qt.Key.Key_Return)
    qtbot.waitUntil(page.datasets.hasFocus)
    assert [entry.name for entry in page.document.entries] == ["first", "b2", "b3"]
    qtbot.keyClick(page.datasets, key)
    assert [entry.name for entry in page.document.entries] == ["b2", "b3"]
