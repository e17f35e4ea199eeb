"""Small inputs on which equation discovery commonly fails its users."""

from dataclasses import replace

import numpy as np
import pytest
from recordings import (
    SPIRAL_TERMS,
    coefficients,
    dataset,
    noisy,
    notices,
    record,
    solution,
    spiral,
)

from gsbl_engine import Dataset, InputError, Settings, discover, load
from gsbl_engine.core.result import Verdict
from gsbl_engine.export.equations import as_text
from gsbl_engine.search.trajectory import refit

TIME = np.arange(0, 25, 0.05)


def test_units_change_nothing():
    time = np.arange(0, 25, 0.01)
    values = noisy(solution(spiral, [2, 0], time), 0.01, np.random.default_rng(0))
    plain = discover([dataset(time, values)])
    scaled = discover([dataset(time * 3600, values * [0.01, 100])])
    assert set(plain.model.labels) == set(scaled.model.labels) == SPIRAL_TERMS
    factors = np.array([1, 1e-4, 1e4, 1]) / 3600
    assert scaled.model.mean[0] == pytest.approx(plain.model.mean[0] * factors, rel=1e-5)
    assert scaled.model.std[0] == pytest.approx(plain.model.std[0] * factors, rel=1e-2)


def test_coefficients_decades_apart():
    result = discover([record(lambda _, x: x - 1e-6 * x**2, [1e4], np.arange(0, 12, 0.05))])
    assert coefficients(result) == pytest.approx({"x_t: x": 1, "x_t: x**2": -1e-6}, rel=0.02)
    assert "0.000*" not in as_text(result.model, 0)


def test_integer_counts():
    time = np.arange(0, 12, 0.1)
    counts = solution(lambda _, x: x * (1 - x / 200), [3], time).round()
    assert discover([dataset(time, counts)]).model.labels == ("x_t: x", "x_t: x**2")


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("level", "noise"), [(0, 1), (25, 0.1), (25, 0), (0, 0)])
def test_no_dynamics(level, noise, seed):
    values = level + noise * np.random.default_rng(seed).standard_normal((len(TIME), 1 + seed % 2))
    result = discover([dataset(TIME, values)])
    assert (result.verdict, result.model.size) == ("no-dynamics", 0)


@pytest.mark.parametrize("rows", [2, 3, 5])
def test_too_little_data(rows):
    result = discover([record(spiral, [2, 0], np.arange(rows) * 0.2)], Settings(degree=3))
    assert result.verdict == "ambiguous"


@pytest.mark.parametrize("own_noise", [False, True])
def test_twin_and_constant_columns(own_noise):
    base = record(spiral, [2, 0], TIME)
    twin = record(spiral, [2, 0], TIME, seed=int(own_noise)).columns[0].values
    values = np.column_stack([column.values for column in base.columns])
    result = discover([dataset(TIME, values, again=twin, room=25 + 0 * TIME)])
    assert set(result.model.labels) == SPIRAL_TERMS | {"again_t: x", "again_t: y"}
    assert "again repeats x" in notices(result, "twin-columns")
    assert "room" in notices(result, "constant-column")
    assert coefficients(result)["y_t: x"] == pytest.approx(-2, rel=0.01)


def test_conservation():
    def epidemic(_, z):
        return [-0.4 * z[0] * z[1], 0.4 * z[0] * z[1] - 0.1 * z[1], 0.1 * z[1]]

    result = discover([record(epidemic, [0.99, 0.01, 0], np.arange(100.0), 0, names="SIR")])
    assert set(result.model.labels) == {"S_t: I*S", "I_t: I", "I_t: I*S", "R_t: I"}
    assert "S + I + R" in notices(result, "conserved-sum")


def test_truth_outside_the_library():
    data = record(lambda _, z: [z[1], (1 - z[0] ** 2) * z[1] - z[0]], [0.5, 0], TIME)
    result = discover([data], Settings(degree=2))
    assert result.verdict == "poor-fit"
    assert "widen the library" in result.summary
    assert discover([data], Settings(degree=3)).verdict == "determined"


@pytest.mark.parametrize("input_noise", [0, 0.01])
def test_feedback(input_noise):
    time, rng = np.arange(0, 6, 0.02), np.random.default_rng(0)
    x = solution(lambda _, x: -x + 10 * np.tanh(0.5 * x), [0.1], time)
    u = noisy(np.tanh(0.5 * x), input_noise, rng)[:, 0]
    settings = Settings(inputs="u", terms="x; u; tanh(0.5*x)")
    result = discover([dataset(time, noisy(x, 0.01, rng), u=u)], settings)
    assert result.verdict == "ambiguous"
    assert "u and tanh(0.5*x)" in result.summary or "tanh(0.5*x) and u" in result.summary


def test_runs_in_one_file(tmp_path):
    time, rng = np.linspace(0, 6, 40), np.random.default_rng(0)
    runs = [noisy(start * np.exp(-0.5 * time), 0.01, rng) for start in (1, 3, 2, 5, 4)]
    path = tmp_path / "runs.csv"
    table = np.column_stack([np.tile(time, 5), np.concatenate(runs)])
    np.savetxt(path, table, delimiter=",", header="t,x", comments="")
    result = discover(load(path))
    assert len(result.study.runs) == 5
    assert coefficients(result) == pytest.approx({"x_t: x": -0.5}, rel=0.01)


def test_different_grids():
    grids = [np.arange(0, end, step) for step, end in [(0.01, 5), (0.05, 25), (0.1, 12)]]
    result = discover([record(spiral, [2, 0], time, seed=k) for k, time in enumerate(grids)])
    assert set(result.model.labels) == SPIRAL_TERMS
    assert result.model.mean == pytest.approx(np.tile([-0.1, 2, -2, -0.1], (3, 1)), rel=0.1)


def test_many_short_series():
    rng, subjects = np.random.default_rng(0), []
    for number in range(200):
        time, dose = np.sort(rng.uniform(0, 10, 6)), rng.uniform(0.5, 2)
        gut, blood = np.exp(-0.5 * time), (np.exp(-0.2 * time) - np.exp(-0.5 * time)) / 0.6
        values = dose * np.column_stack([gut, blood])
        values += 0.05 * np.array([0.35, 0.22]) * rng.standard_normal(values.shape)
        values[rng.random(values.shape) < 0.3] = np.nan
        subjects.append(dataset(time, values, name=f"subject {number}"))
    model = discover(subjects).model
    assert model.labels == ("x_t: x", "y_t: x", "y_t: y")
    assert model.population.mean == pytest.approx([-0.5, 0.5, -0.2], rel=0.06)
    assert (model.population.spread < 0.05).all()


def test_replicates_sharpen_the_error_bars():
    time = np.linspace(0, 8, 20)
    clean, rng = np.exp(-0.5 * time)[:, None], np.random.default_rng(0)
    single = discover([dataset(time, noisy(clean, 0.05, rng))], Settings(terms="x"))
    repeated = dataset(np.repeat(time, 9), noisy(np.repeat(clean, 9, axis=0), 0.05, rng))
    ratio = single.model.std / discover([repeated], Settings(terms="x")).model.std
    assert ratio == pytest.approx(3, rel=0.35)


def test_awkward_names():
    names = ["lambda", "=1+1"]
    result = discover([record(spiral, [2, 0], TIME, names=names)])
    assert result.model.variables.states == ("lambda_", "c1_1")
    assert result.model.mean[0] == pytest.approx([-0.1, 2, -2, -0.1], rel=0.05)


def test_inputs_are_simulated_only_where_recorded():
    time = np.linspace(5, 5.9, 90)
    data = record(lambda t, x: -x + 3 * np.sin(9 * t), [1], time, u=3 * np.sin(9 * time))
    result = discover([data], Settings(inputs="u", draws=50, until=7))
    assert coefficients(result) == pytest.approx({"x_t: x": -1, "x_t: u": 1}, rel=0.03)
    assert result.predictions[0].time[[0, -1]] == pytest.approx([5, 5.9])
    assert "input" in result.prediction_notices[0].text


def test_a_long_gap_is_not_bridged():
    time = np.r_[np.arange(0, 6, 0.05), np.arange(20, 26, 0.05)]
    assert set(discover([record(spiral, [2, 0], time)]).model.labels) == SPIRAL_TERMS


def test_undefined_terms_are_left_out():
    data = [record(spiral, [2, 0], TIME)]
    settings = Settings(degree=1, functions="log")
    result = discover(data, settings)
    assert set(result.model.labels) == SPIRAL_TERMS
    assert "log(x), log(y)" in notices(result, "undefined-terms")
    with pytest.raises(InputError, match="undefined on these data"):
        discover(data, replace(settings, require="x_t: log(x)"))


def test_a_search_among_crowded_models_that_all_fail_ends_early(monkeypatch):
    def fitted(costly):
        monkeypatch.setattr(refit, "_COSTLY", costly)
        calls, linearise = [], refit.Refitter.linearise
        with monkeypatch.context() as patch:
            patch.setattr(refit.Refitter, "linearise", lambda *a: calls.append(1) or linearise(*a))
            return discover(data, Settings(degree=7, effort="quick")), len(calls)

    def swirl(_, z):
        return [np.tanh(4 * z[1]) + np.sin(5 * z[0]) / 2, np.cos(6 * z[1]) / 2 - np.sin(2 * z[0])]

    data = [record(swirl, [x, 0], TIME, 1e-3, name=str(x)) for x in (0.4, 0.8, 1.2)]
    (whole, many), (stopped, few) = fitted(np.inf), fitted(0)
    assert few < many
    assert stopped.verdict == Verdict.POOR_FIT and "stopped early" in stopped.summary
    assert "stopped early" not in whole.summary


def test_a_huge_library_is_refused():
    with pytest.raises(InputError, match="the limit is"):
        discover([record(spiral, [2, 0], TIME)], Settings(degree=50))


def test_a_missing_column_is_named():
    other = Dataset.from_arrays("second", TIME, {"x": TIME})
    with pytest.raises(InputError, match="second has no column 'y'"):
        discover([record(spiral, [2, 0], TIME), other])
