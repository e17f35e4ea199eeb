import pytest
from PySide6.QtWidgets import QMessageBox

from gsbl_app.ui.export_dialog import ExportDialog
from gsbl_app.ui.results import layers
from gsbl_engine.core.settings import Settings
from gsbl_engine.export.equations import as_text
from gsbl_engine.export.plots.runs import residuals
from gsbl_engine.pipeline import discover

PATIENCE = 120_000


@pytest.fixture
def result(spirals):
    return discover(spirals[:2], Settings(degree=1, draws=20, effort="quick"))


@pytest.fixture
def dialog(qtbot, result, jobs):
    dialog = ExportDialog(result, jobs)
    qtbot.addWidget(dialog)
    dialog.show()
    return dialog


@pytest.fixture
def until(qtbot):
    return lambda condition: qtbot.waitUntil(condition, timeout=PATIENCE)


@pytest.fixture
def save(dialog, press, until):
    def save(path):
        dialog.path.setText(str(path))
        press(dialog, "Save")
        until(dialog.save.isEnabled)

    return save


def test_one_datasets_equations_are_previewed_and_saved(dialog, result, until, save, tmp_path):
    until(lambda: "Determined." in dialog.preview.page.toPlainText())
    dialog.choose("text")
    dialog.datasets.choose(1)
    until(lambda: dialog.preview.text.toPlainText().startswith(as_text(result.model, 1)))
    save(tmp_path / "run 1.5")
    assert (tmp_path / "run 1.5.txt").read_text("utf-8") == dialog.preview.text.toPlainText()


def test_a_plot_is_saved_at_a_width_and_as_its_numbers(dialog, until, save, tmp_path):
    dialog.choose("plot_prediction")
    dialog.widths.setCurrentText("One column, 85 mm")
    until(lambda: dialog.note.text().startswith("85 × "))
    assert not dialog.preview.picture.pixmap().isNull()
    dialog.formats.setCurrentText("PDF document")
    save(tmp_path / "plot")
    assert (tmp_path / "plot.pdf").read_bytes().startswith(b"%PDF")
    dialog.formats.setCurrentText("CSV table")
    until(dialog.preview.table.isVisible)
    assert dialog.preview.table.horizontalHeaderItem(3).text() == "x_measured"


def test_an_export_that_needs_an_analysis_says_so(dialog):
    dialog.choose("indices")
    assert "Compute them first" in dialog.preview.picture.text()
    assert not dialog.save.isEnabled()


def test_the_screen_and_the_figure_show_the_same_residuals(result):
    for shown in (result, result.choose(0)):
        ((_, on_screen),) = layers.residuals(shown, 1, 0).dots
        assert on_screen.tolist() == residuals(shown, 1).axes[0].lines[0].get_ydata().tolist()


@pytest.mark.parametrize("answer", ["Cancel", "Replace"])
def test_a_file_is_replaced_only_by_consent(dialog, press, until, tmp_path, answer):
    (path := tmp_path / "old.txt").write_text("precious")
    dialog.choose("text")
    dialog.path.setText(str(tmp_path / "old"))
    dialog.save.click()
    press(dialog.findChild(QMessageBox), answer)
    until(dialog.save.isEnabled)
    assert (path.read_text(encoding="utf-8") == "precious") == (answer == "Cancel")


def test_a_failed_write_is_one_plain_message(dialog, save, tmp_path):
    save(path := tmp_path / "missing" / "report.html")
    assert dialog.message.text() == f"Cannot write {path}: its folder does not exist."


def test_a_save_can_be_stopped(dialog, until, tmp_path):
    dialog.path.setText(str(tmp_path / "report"))
    dialog.save.click()
    dialog.leave.click()
    assert dialog.isVisible()
    dialog.choose("text")
    until(dialog.preview.text.isVisible)
    assert not (tmp_path / "report.html").exists()
