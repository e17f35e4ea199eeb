import json
import re
import shlex
from dataclasses import replace
from html import unescape
from pathlib import Path

import numpy as np
import pytest
from pypdf import PdfReader

from gsbl_app.cli import main
from gsbl_app.cli.outputs import check_outputs
from gsbl_engine import InputError, Settings, discover, exports, load, save_export
from gsbl_engine.export.report.methods import methods
from gsbl_engine.export.report.repeat import NotRepeatable, command
from gsbl_engine.export.saving import rows
from gsbl_engine.export.summary import result_json

HOSTILE = "<script>&amp; <b>$x^$ 温度"


@pytest.fixture
def files(tmp_path):
    """Two decays, whose time column is not the first."""
    (folder := tmp_path / "lab data").mkdir()
    time, rng = np.linspace(-2, 6, 61), np.random.default_rng(0)
    paths = [folder / "-slow one.csv", folder / "it's $fast.csv"]
    for path, rate in zip(paths, (0.4, 0.9), strict=True):
        table = np.c_[3 * np.exp(-rate * (time + 2)) + rng.normal(0, 0.01, 61), time]
        np.savetxt(path, table, delimiter=",", header="x,age", comments="")
    return paths


def quick(datasets, **settings):
    return discover(datasets, Settings(degree=1, effort="quick", **settings))


def test_the_command_in_the_report_repeats_the_run(files, tmp_path, monkeypatch):
    settings = {"crop": (-5 / 3, 5.5), "terms": "-x^2; sin(x)", "draws": 20, "seed": 7}
    result = quick(load(files, time="age"), keep_glitches=True, **settings)
    save_export(result, "report", tmp_path / "report.html")
    (line,) = re.findall("<pre>(.*)</pre>", (tmp_path / "report.html").read_text("utf-8"))
    program, *words = shlex.split(unescape(line))
    monkeypatch.chdir(files[0].parent)
    assert (program, main([*words, "--json", "again.json", "--workers", "1"])) == ("gsbl", 0)
    again = json.loads(Path("again.json").read_text("utf-8"))
    assert again | {"timings": None} == json.loads(result_json(result)) | {"timings": None}


@pytest.mark.parametrize(
    ("name", "suffix"), [("models", ".csv"), ("workbook", ".xlsx"), ("text", ".txt")]
)
def test_among_data_files_only_an_earlier_export_is_replaced(files, name, suffix):
    data, path = (files[0].with_name(stem + suffix) for stem in ("data", "output"))
    save_export(quick(load(files, time="age")), name, path)
    check_outputs({name: path}, [data])
    path.write_bytes(files[0].read_bytes())
    with pytest.raises(InputError, match="looks like a data file"):
        check_outputs({name: path}, [data])


def test_no_command_is_offered_where_the_files_would_give_another_run(files):
    datasets = load(files, time="age")
    result = quick(datasets)
    assert command(result)[0] == files[0].parent
    with pytest.raises(NotRepeatable, match="did not come from a file"):
        command(quick([replace(datasets[0], source="")]))
    with pytest.raises(NotRepeatable, match="cannot be typed"):
        command(replace(result, settings=Settings(hold_out=["a, b"])))
    files[1].write_text(files[0].read_text("utf-8"))
    with pytest.raises(NotRepeatable, match="have changed"):
        command(result)
    files[1].unlink()
    with pytest.raises(NotRepeatable, match="no longer be read"):
        command(result)


def test_a_table_is_named_from_the_folder_of_the_command(files):
    result = quick(load(files, time="age"))
    (table := files[0].with_name("doses.csv")).write_text("dataset,dose\n", "utf-8")
    settings = replace(result.settings, conditions_table=str(table))
    assert "--conditions-table doses.csv" in command(replace(result, settings=settings))[1]


def test_reports_are_whole_and_keep_names_as_text(typed_result, tmp_path):
    result = typed_result({"x_t": {"x": -0.5}}, "x", [1], range(9), 0.01, None, [HOSTILE], seed=41)
    save_export(result, "report", tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text("utf-8")
    assert not re.search('<script|<b>|<link|href=|src="(?!data:)', page)
    save_export(result, "report", tmp_path / "report.pdf")
    pages = PdfReader(tmp_path / "report.pdf").pages
    printed = " ".join(" ".join(one.extract_text() for one in pages).split())
    assert sum(len(one.images) for one in pages) == page.count("<img") > 3
    wanted = ["Determined", "-0.500 ± 0.010", "seed was 41", "NumPy", "gsbl rerun", "Tipping"]
    for text in (unescape(page), printed):
        assert not [words for words in (*wanted, HOSTILE[:-3]) if words not in text]


def test_a_parameter_inside_a_term_is_reported(files, tmp_path):
    result = quick(load(files, time="age"), model="x_t = -a*exp(-k*t)")
    save_export(result, "plot_correlations", tmp_path / "figure.svg")
    save_export(result, "report", tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text("utf-8")
    assert "<td>k</td>" in page
    assert "the fit estimated k" in page


def test_long_tables_follow_the_methods(typed_result, tmp_path):
    names = [f"well {k}" for k in range(31)]
    result = typed_result({"x_t": {"x": -0.5}}, "x", [1], range(4), 0.01, None, names)
    save_export(result, "report", tmp_path / "report.html")
    before, appendix = (tmp_path / "report.html").read_text("utf-8").split("<h2>Appendix")
    assert "see Table A1" in before
    assert (before.count("well 30"), appendix.count("well 30")) == (0, 2)


@pytest.mark.parametrize(
    ("settings", "said", "unsaid", "export"),
    [
        ({}, ["Kalman", "Tipping", "4 candidates"], ["threshold", "bands", "ensemble"], "models"),
        ({"model": "x_t = -a*x"}, ["was given: x_t = -a*x"], ["candidate"], "by_dataset"),
        (
            {"method": "published", "derivatives": "differences", "threshold": 0.05},
            ["finite differences", "was 0.05 for x_t"],
            ["Kalman", "chosen from the data"],
            "plot_thresholds",
        ),
        (
            {"ensemble": "bootstrap", "members": 10, "draws": 8, "law": "network"},
            ["10 members", "Fasel", "8 solutions", "Bayesian network"],
            ["Sobol"],
            "plot_histograms",
        ),
        ({"sobol": 64, "hold_out_times": "4:"}, ["Sobol", "kept out"], ["Fasel"], "indices"),
    ],
)
def test_the_methods_describe_this_run(files, settings, said, unsaid, export):
    result = quick(load(files, time="age"), terms="x^2; x^3", **settings)
    paragraph, references = methods(result)
    text = " ".join([paragraph, *references])
    assert [words for words in said + unsaid if words in text] == said
    cited = list(dict.fromkeys(map(int, re.findall(r"\[(\d+)\]", paragraph))))
    assert cited == list(range(1, len(references) + 1))
    assert len(list(rows(result, exports(result)[export]))) > 1
