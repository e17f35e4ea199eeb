import csv
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import openpyxl
import pytest
from PIL import Image
from pypdf import PdfReader

from gsbl_engine import InputError, exports, predict, save_export
from gsbl_engine.export import sheets
from gsbl_engine.export.catalogue import EXPORTS, Kind, within_reach
from gsbl_engine.export.figures import rendered
from gsbl_engine.export.files import write_text
from gsbl_engine.export.formats import ExportOptions
from gsbl_engine.export.plots.panels import grid
from gsbl_engine.export.plots.runs import residuals
from gsbl_engine.export.saving import content, rows

TIME = np.linspace(1, 6, 26)
NAMES = ("=cmd|' /C calc'!A0", '"""\nraise SystemExit(1) # $\\bad{$', "温度", "http://a.b")
FIGURES = sorted({one.name for one in EXPORTS if one.kind == Kind.FIGURE})


@pytest.fixture
def awkward(typed_result):
    sides, units = {"b_t": {"b": -1 / 3, "1": 0.1}}, r"b = $\frac$"
    result = typed_result(sides, ["<b>"], [1], TIME, 0.01, None, NAMES, draws=9, units=units)
    return predict(replace(result, inclusion={"b_t: b": 1, "b_t: 1": 0.9, "b_t: b**2": 0.1}))


def read_csv(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_the_catalogue_offers_what_a_result_holds(awkward):
    assert {"report", "sbml", "drawn", "plot_prediction"} <= exports(awkward).keys()
    assert not {"plot_thresholds", "plot_profiles", "indices"} & exports(awkward).keys()
    bare = awkward.choose(0)
    assert "drawn" not in exports(bare)
    assert "drawn" in [one.name for one in within_reach(bare)]


def test_the_catalogue_is_cheap_to_import():
    code = "import sys, gsbl_engine.export.preview; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"matplotlib", "scipy", "numba", "reportlab", "xlsxwriter"} & set(loaded)


def test_every_table_is_rectangular(awkward):
    for export in exports(awkward).values():
        if ".csv" in export.suffixes:
            header, *lines = rows(awkward, export)
            assert {len(line) for line in lines} == {len(header)}, export.name


def test_csv_keeps_full_precision_and_holds_no_formula(awkward, tmp_path):
    for name in ("coefficients", "prediction", "covariances"):
        save_export(awkward, name, tmp_path / f"{name}.csv")
        names = {row["dataset"] for row in read_csv(tmp_path / f"{name}.csv")}
        assert names == {f"'{NAMES[0]}", *NAMES[1:]}
    means = [float(row["mean"]) for row in read_csv(tmp_path / "coefficients.csv")]
    assert means == awkward.model.mean.ravel().tolist()
    last = read_csv(tmp_path / "prediction.csv")[-1]
    assert float(last["b_upper"]) == awkward.predictions[-1].upper[-1, 0]
    last = read_csv(tmp_path / "covariances.csv")[-1]
    assert float(last["b_t: 1"]) == awkward.model.covariance[-1, 1, 1]


def test_text_and_latex_files_hold_every_digit(awkward):
    for name, suffix in (("text", ".txt"), ("latex", ".tex")):
        assert repr(-1 / 3) in content(awkward, exports(awkward)[name], suffix, ExportOptions())


def test_the_workbook_keeps_text_as_text(awkward, tmp_path):
    save_export(awkward, "workbook", tmp_path / "all.xlsx")
    book = openpyxl.load_workbook(tmp_path / "all.xlsx")
    assert {"Summary", "Coefficients", "Covariances", "Draws"} <= set(book.sheetnames)
    names, means, *_ = book["Coefficients by dataset"].iter_cols(min_row=2)
    assert [(cell.value, cell.data_type, cell.hyperlink) for cell in names] == [
        (name, "s", None) for name in NAMES
    ]
    assert [cell.value for cell in means] == pytest.approx([-1 / 3] * 4, rel=1e-15)


def test_the_draws_are_those_behind_the_band(typed_result):
    result = predict(typed_result({"x_t": {"x": -1}}, "x", [2], TIME, 0.1, draws=1500))
    _, *lines = rows(result, exports(result)["drawn"])
    rate, start = np.array([line[3:] for line in lines]).T
    assert len(rate) == 1500
    assert np.mean(start * np.exp(5 * rate)) == pytest.approx(result.predictions[0].mean[-1], 1e-4)


def test_a_figure_of_residuals_agrees_with_its_numbers(awkward):
    options = ExportOptions(dataset=NAMES[2])
    header, *lines = rows(awkward, exports(awkward)["plot_residuals"], options)
    numbers = [line[header.index("b_residual")] for line in lines]
    assert residuals(awkward, 2).axes[0].lines[0].get_ydata().tolist() == numbers
    assert numbers[-1] == 1 - awkward.predictions[2].mean[-1, 0]


def test_names_stay_text_in_figures(awkward, tmp_path):
    for name in exports(awkward).keys() & FIGURES:
        save_export(awkward, name, tmp_path / "figure.SVG", dataset=NAMES[1])
        assert b"<svg" in (tmp_path / "figure.SVG").read_bytes()


def test_a_name_stays_text_in_a_wrapped_caption():
    def draw():
        figure, _ = grid(1, 1, 3, 2)
        figure.supxlabel(NAMES[1])
        return figure

    assert b"<svg" in rendered(draw, ".svg", ExportOptions(figure_width=85))


def test_figures_of_an_empty_model_and_of_many_datasets(typed_result, tmp_path):
    names = [f"subject {k}" for k in range(40)]
    result = predict(typed_result({"x_t": {}}, "x", [1], TIME, datasets=names, draws=2))
    for name in exports(result).keys() & FIGURES:
        save_export(result, name, tmp_path / "figure.png", figure_width=127, dpi=50)
        assert Image.open(tmp_path / "figure.png").width == 250


def test_a_pdf_has_the_width_of_the_column(awkward, tmp_path):
    save_export(awkward, "plot_prediction", tmp_path / "figure.pdf", figure_width=85)
    (page,) = PdfReader(tmp_path / "figure.pdf").pages
    assert float(page.mediabox.width) == pytest.approx(85 / 25.4 * 72, abs=0.01)


@pytest.mark.parametrize(
    ("name", "file", "options", "cause"),
    [
        ("plot_scores", "figure.doc", {}, r"\.png, \.svg, \.pdf, \.csv or \.xlsx"),
        ("plot_prediction", "figure.png", {}, "no prediction"),
        ("plot_profiles", "figure.png", {}, "for fields"),
        ("picture", "figure.png", {}, "no export 'picture'"),
        ("sbml", "model.xml", {"dataset": "absent"}, "no dataset 'absent'"),
        ("plot_scores", "figure.png", {"figure_width": 5}, "from 60 to 500"),
        ("text", "absent/a.txt", {}, "folder does not exist"),
        ("text", ".", {}, "is a folder"),
        ("signals", "long.xlsx", {}, "Save it as CSV"),
    ],
)
def test_refusals_leave_no_file(awkward, tmp_path, monkeypatch, name, file, options, cause):
    monkeypatch.setattr(sheets, "_EXCEL_ROWS", 50)
    with pytest.raises(InputError, match=cause):
        save_export(awkward.choose(0), name, tmp_path / file, **options)
    assert not list(tmp_path.iterdir())


def test_a_failed_write_keeps_the_old_file(tmp_path, monkeypatch):
    def fill_the_disk(_):
        raise OSError(28, "No space left on device")

    write_text(tmp_path / "a.txt", "old")
    monkeypatch.setattr("os.fsync", fill_the_disk)
    with pytest.raises(InputError, match=r"a\.txt: the disk is full"):
        write_text(tmp_path / "a.txt", "new")
    assert [path.read_text("utf-8") for path in tmp_path.iterdir()] == ["old"]


def test_a_file_that_is_held_open_for_a_moment_is_still_replaced(tmp_path, monkeypatch):
    refusals, replace = [PermissionError(13, "Access is denied")] * 2, Path.replace

    def as_on_windows(draft, target):
        if refusals:
            raise refusals.pop()
        return replace(draft, target)

    monkeypatch.setattr(Path, "replace", as_on_windows)
    write_text(tmp_path / "a.txt", "new")
    assert [path.read_text("utf-8") for path in tmp_path.iterdir()] == ["new"]
