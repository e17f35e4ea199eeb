"""Every screen and export copes with inner parameters, offsets and hidden states."""

import json
import runpy
from dataclasses import replace

import numpy as np
import pytest
from recordings import dataset, noisy, solution

from gsbl_app.ui.readiness import assess
from gsbl_app.ui.results.compare_plot import RunsPlot
from gsbl_app.ui.steps import Step
from gsbl_engine import Comparison, Settings, discover, exports, save_export
from gsbl_engine.project.contents import Entry

TIME = np.linspace(0, 12, 121)
CASES = {
    "inner": (lambda a: lambda _, z: -a * z / (1.5 + z), [8], 0, {}),
    "offset": (lambda a: lambda _, z: -a * z**2, [3], 0.1, {"degree": 2, "offsets": "x"}),
    "hidden": (
        lambda a: lambda _, z: [a * z[1] - 0.2 * z[0], -a * z[1]],
        [0, 10],
        0,
        {"hidden": "gut", "model": "gut_t = -ka*gut; x_t = ka*gut - ke*x"},
    ),
}


@pytest.fixture(scope="module", params=CASES)
def found(request):
    rates, start, offset, options = CASES[request.param]
    rng = np.random.default_rng(0)
    datasets = [
        dataset(TIME, noisy(solution(rates(a), start, TIME)[:, :1], 0.01, rng) + offset, name=name)
        for name, a in {"a": 0.9, "b": 1.2, "c": 1.5, "d": 1.1}.items()
    ]
    settings = Settings(draws=50, sobol=32, hold_out="d", conditions="L = 9, 12, 15, 11", **options)
    result = discover(datasets, replace(settings, suggest=True))
    assert result.model.inner or result.model.variables.hidden
    return datasets, result


def test_every_page_and_tab_shows_it(qtbot, window, found):
    datasets, result = found
    window.document.start_over(map(Entry, datasets), result.settings)
    assert not assess(window.document.inputs).blocked
    window.document.add_run(result, window.document.inputs)
    for step in Step:
        window.visit(step)
        assert not window.grab().isNull()
    qtbot.waitUntil(lambda: not window.pages[Step.SIMULATE].simulator.busy, timeout=120_000)
    window.visit(Step.RESULTS)
    viewers = window.pages[Step.RESULTS].viewers
    for chosen in (None, 1):
        viewers.header.datasets.choose(chosen)
        viewers.header.equations.term_clicked.emit(result.model.labels[-1])
        for place in filter(viewers.tabs.isTabVisible, range(viewers.tabs.count())):
            viewers.tabs.setCurrentIndex(place)
            assert not window.grab().isNull()


def test_every_export_is_written_and_the_script_agrees(found, tmp_path):
    _, result = found
    for name, export in exports(result).items():
        suffix = ".csv" if name.startswith("plot") and name != "plot_prediction" else None
        path = tmp_path / (name + (suffix if suffix in export.suffixes else export.suffixes[0]))
        save_export(result, name, path)
        assert path.stat().st_size
    summary = json.loads((tmp_path / "json.json").read_text("utf-8"))
    assert set(result.model.inner) <= {one["name"] for one in summary["parameters"]}
    terms = [term["term"] for equation in summary["equations"] for term in equation["terms"]]
    assert not any(name in term for name in result.model.inner for term in terms)
    band = result.predictions[0]
    script = runpy.run_path(str(tmp_path / "python.py"))
    solved = script["simulate"](script["RUNS"][0], band.time)
    assert (np.abs(solved - band.mean) < 3 * band.std + 1e-6).all()


def test_the_compare_plot_shows_every_state_as_predicted(qtbot, found):
    _, result = found
    qtbot.addWidget(plot := RunsPlot())
    for state, mean in zip(
        result.model.variables.states, result.predictions[0].mean.T, strict=True
    ):
        plot.show_runs(Comparison({"one": result}), "a", state, {"one": "#0000ff"})
        low, high = plot.viewRange()[1]
        assert plot.overlays[-1].getData()[1] == pytest.approx(mean)
        assert low <= mean.min() and mean.max() <= high
